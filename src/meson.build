# Each folder adds its files and libraries. The order is that of docs/architecture.md.
library_sources = []
library_dependencies = []
program_sources = []

subdir('base')
subdir('input')
subdir('symbols')
subdir('pmu')
subdir('model')
subdir('formats')
subdir('pt')
subdir('load')
subdir('table')
subdir('analysis')
subdir('export')
subdir('compat')
subdir('record')
subdir('api')
subdir('cli')

# The program and the tests link this one, since they use more than the public functions.
weft_internal = static_library(
  'weft-internal',
  library_sources,
  c_args: source_warnings,
  include_directories: source_includes,
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
weft_internal_dep = declare_dependency(
  link_with: weft_internal,
  include_directories: source_includes,
  dependencies: library_dependencies,
)

# The commands without main(), for the program and for all that reads their tables.
weft_cli = static_library(
  'weft-cli',
  program_sources,
  c_args: source_warnings,
  dependencies: weft_internal_dep,
)
weft_cli_dep = declare_dependency(link_with: weft_cli, dependencies: weft_internal_dep)

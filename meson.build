project(
  'weft',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c17', 'buildtype=debugoptimized', 'warning_level=2'],
)

release_date = '2026-12-25'

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  # Tables of declarations leave their trailing fields zero.
  '-Wno-missing-field-initializers',
  language: 'c',
)
# Packing a record's fields into vector registers, only to take them apart again, slows the readers.
add_project_arguments(cc.get_supported_arguments('-fno-tree-slp-vectorize'), language: 'c')
source_warnings = ['-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla']
public_includes = include_directories('include')
source_includes = include_directories('include', 'src')

subdir('src')

weft_program = executable(
  'weft',
  'src/cli/main.c',
  c_args: source_warnings,
  dependencies: weft_cli_dep,
  install: true,
)

symbol_map = meson.current_source_dir() / 'src/api/weft.map'
weft_library = shared_library(
  'weft',
  link_whole: weft_internal,
  include_directories: public_includes,
  link_args: '-Wl,--version-script=' + symbol_map,
  link_depends: symbol_map,
  dependencies: library_dependencies,
  version: meson.project_version(),
  install: true,
)
install_headers('include/weft/weft.h', subdir: 'weft')
import('pkgconfig').generate(
  weft_library,
  description: 'Performance counters, thread by thread',
)

subdir('completion')
subdir('man')
documents = get_option('datadir') / 'doc' / 'weft'
install_data('README.md', install_dir: documents)
install_subdir('docs', install_dir: documents)
install_data('examples/top_threads.c', install_dir: documents / 'examples')
install_data('examples/spark/fleet.py', install_dir: documents / 'examples' / 'spark')
install_subdir('examples/tutorial', install_dir: documents / 'examples')
install_data('scripts/weft-record.ps1', install_dir: get_option('datadir') / 'weft', install_mode: 'rw-r--r--')

weft_example = executable(
  'top_threads',
  'examples/top_threads.c',
  include_directories: public_includes,
  link_with: weft_library,
)

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif

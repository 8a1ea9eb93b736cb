mandir = get_option('mandir')

man_pages = []
man_pages += custom_target(
  'libweft.3',
  input: ['library_page.py', '../include/weft/weft.h', '../examples/top_threads.c'],
  output: 'libweft.3',
  command: [find_program('python3', native: true), '-B', '@INPUT@', meson.project_version(), release_date],
  capture: true,
  install: true,
  install_dir: mandir / 'man3',
)

# The commands' pages come from their tables, which only a program of the host machine can read.
if meson.can_run_host_binaries()
  command_pages = executable(
    'command-pages',
    'command_pages.c',
    c_args: source_warnings,
    dependencies: weft_cli_dep,
  )
  man_pages += custom_target(
    'man1',
    output: 'man1',
    command: [command_pages, '@OUTPUT@', release_date],
    install: true,
    install_dir: mandir,
  )
else
  warning('The man pages of the commands are left out: give the cross file an exe_wrapper to get them.')
endif

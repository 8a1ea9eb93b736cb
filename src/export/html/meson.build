library_sources += files(
  'code.c',
  'describe.c',
  'formulas.c',
  'html.c',
  'json.c',
  'page.c',
  'rows.c',
  'sheet.c',
  'sources.c',
  'topdown.c',
)

# Meson is written in Python, so this needs nothing more than the rest of the build does.
library_sources += custom_target(
  'page-program',
  output: 'page_program.c',
  depfile: 'page_program.d',
  command: [
    import('python').find_installation(),
    files('../../../scripts/embed_web.py'),
    meson.project_source_root() / 'web',
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)

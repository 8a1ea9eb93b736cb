# Only the headers are needed: the library is loaded when an export asks for it.
otf2 = dependency('otf2', version: '>= 3.0', required: get_option('otf2'))
if otf2.found()
  library_sources += files(
    'contexts.c',
    'definitions.c',
    'library.c',
    'locations.c',
    'metrics.c',
    'otf2.c',
    'timeline.c',
  )
  library_dependencies += [
    otf2.partial_dependency(compile_args: true),
    cc.find_library('dl', required: false),
  ]
else
  library_sources += files('absent.c')
endif

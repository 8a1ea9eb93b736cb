library_sources += files('bundle.c', 'files.c', 'modules.c', 'streams.c')

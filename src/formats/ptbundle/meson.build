library_sources += files('description.c', 'files.c', 'ptbundle.c', 'switches.c', 'values.c')

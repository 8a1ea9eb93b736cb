library_sources += files('diffs.c', 'cursors.c', 'errors.c', 'exports.c', 'options.c', 'tables.c', 'traces.c')

library_sources += files('call_tree.c', 'firefox.c', 'meta.c', 'thread.c')

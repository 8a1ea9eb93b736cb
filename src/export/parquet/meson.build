library_sources += files('chunk.c', 'dataset.c', 'file.c', 'thrift.c')

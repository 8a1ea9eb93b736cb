library_sources += files('export.c', 'outfolder.c')
library_sources += files('by_thread.c', 'call_tree.c', 'names.c', 'protobuf.c', 'stack_sums.c')
library_sources += files('outstream.c', 'timeline.c', 'unweighted.c', 'walk.c')
library_sources += files('callgrind.c', 'firefox.c', 'folded.c', 'pprof.c')

library_sources += files('catalog.c')

subdir('bundle')
subdir('html')
subdir('otf2')
subdir('perfetto')
subdir('parquet')
subdir('sql')

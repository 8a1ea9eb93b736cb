library_sources += files(
  'by_thread.c',
  'callgrind.c',
  'catalog.c',
  'export.c',
  'folded.c',
  'names.c',
  'outfolder.c',
  'outstream.c',
  'pprof.c',
  'protobuf.c',
  'stack_sums.c',
  'timeline.c',
  'unweighted.c',
  'walk.c',
)

subdir('bundle')
subdir('firefox')
subdir('html')
subdir('otf2')
subdir('parquet')
subdir('perfetto')
subdir('sql')

library_sources += files(
  'arena.c',
  'buckets.c',
  'error.c',
  'file.c',
  'map.c',
  'nearest.c',
  'outfile.c',
  'pages.c',
  'series.c',
  'strbuf.c',
  'strpool.c',
  'student.c',
  'vec.c',
  'workers.c',
)
library_dependencies += dependency('threads')

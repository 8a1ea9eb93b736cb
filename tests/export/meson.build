unit_tests += [
  'export/bundle',
  'export/files',
  'export/html',
  'export/names',
  'export/otf2',
  'export/parquet',
  'export/profiles',
  'export/query',
  'export/query_cost',
  'export/sqlite',
  'export/timelines',
  'export/totals',
]

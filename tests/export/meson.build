unit_tests += ['export/otf2']
unit_tests += ['export/files', 'export/names', 'export/profiles', 'export/timelines', 'export/totals']
unit_tests += ['export/query']
unit_tests += ['export/parquet', 'export/sqlite']

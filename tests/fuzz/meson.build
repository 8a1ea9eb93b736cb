support_sources += files(
  'ctf_targets.c',
  'etl_target.c',
  'flags_target.c',
  'fuzz.c',
  'perf_target.c',
  'perfstat_target.c',
  'pmclog_target.c',
  'pt_target.c',
  'questions.c',
  'replay.c',
  'symbol_targets.c',
)
unit_tests += ['fuzz/memory', 'fuzz/seeds']

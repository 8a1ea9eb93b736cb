unit_tests += [
  'formats/ctf_counters',
  'formats/ctf_damage',
  'formats/ctf_forms',
  'formats/ctf_schedule',
  'formats/ctf_types',
  'formats/etl_files',
  'formats/etl_samples',
  'formats/etl_switches',
  'formats/etl_symbols',
  'formats/etl_tasks',
  'formats/perf_auxtrace',
  'formats/perf_chains',
  'formats/perf_damage',
  'formats/perf_events',
  'formats/perf_groups',
  'formats/perf_layouts',
  'formats/perf_losses',
  'formats/perf_maps',
  'formats/perf_order',
  'formats/perf_recorded',
  'formats/perf_samples',
  'formats/perf_sharing',
  'formats/perf_stat',
  'formats/perf_switches',
  'formats/perf_threads',
  'formats/perf_writer',
]
unit_tests += ['formats/perfstat']
unit_tests += ['formats/pmclog_layouts', 'formats/pmclog_maps', 'formats/pmclog_threads']
unit_tests += ['formats/pt_writer']
unit_tests += ['formats/agreement']
unit_tests += ['formats/ptbundle']

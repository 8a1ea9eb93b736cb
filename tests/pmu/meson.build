support_sources += files('machine.c')
unit_tests += ['pmu/event_name', 'pmu/event_spec', 'pmu/topdown_events']

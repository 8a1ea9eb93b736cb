unit_tests += ['api/api', 'api/library']
unit_tests += ['api/parallel']
unit_tests += ['api/interface']

unit_tests += ['api/api', 'api/library']
unit_tests += ['api/parallel']

unit_tests += ['api/api', 'api/interface', 'api/library', 'api/parallel']

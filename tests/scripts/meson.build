unit_tests += ['scripts/checks', 'scripts/windows_record']

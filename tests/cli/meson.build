unit_tests += ['cli/usage']
unit_tests += ['cli/commands']
unit_tests += ['cli/tutorial']
unit_tests += ['cli/limits', 'cli/memory', 'cli/special_files']

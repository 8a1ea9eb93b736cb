unit_tests += ['cli/usage']
unit_tests += ['cli/commands']
unit_tests += ['cli/tutorial']

unit_tests += [
  'cli/commands',
  'cli/complete',
  'cli/limits',
  'cli/manual',
  'cli/memory',
  'cli/special_files',
  'cli/tutorial',
  'cli/usage',
]

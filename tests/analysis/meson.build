unit_tests += [
  'analysis/annotate',
  'analysis/call_walk',
  'analysis/diff',
  'analysis/diff_noise',
  'analysis/instructions',
  'analysis/report',
  'analysis/selection',
  'analysis/skip',
  'analysis/threads',
  'analysis/topdown',
  'analysis/tree',
  'analysis/waits',
]

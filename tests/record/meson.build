# A sanitizer would add page faults of its own.
executable(
  'planted',
  'planted.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-optimize-sibling-calls'],
  link_args: '-Wl,--build-id',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none', 'optimization=0'],
)
support_sources += files('recording.c')
unit_tests += [
  'record/child',
  'record/command',
  'record/counts',
  'record/file',
  'record/plan',
]

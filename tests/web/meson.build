test(
  'web/page',
  find_program('run'),
  args: [
    weft_program,
    executable(
      'web_traces',
      'traces.c',
      include_directories: include_directories('..'),
      link_with: test_support,
      dependencies: [weft_internal_dep, cmocka],
    ),
  ],
  timeout: 900,
)

# Each folder lists its tests: 'base/map' is built from base/map_test.c.
unit_tests = []
support_sources = []

subdir('support')

subdir('base')
subdir('input')
subdir('symbols')
subdir('pmu')
subdir('model')
subdir('formats')
subdir('pt')
subdir('table')
subdir('analysis')
subdir('export')
subdir('record')
subdir('compat')
subdir('api')
subdir('cli')
subdir('docs')
subdir('scripts')
subdir('fuzz')

test_support = static_library(
  'test-support',
  support_sources,
  dependencies: [weft_internal_dep, cmocka, libipt, dependency('libzstd')],
)

test_environment = environment()
test_environment.set('WEFT_SOURCE_DIR', meson.project_source_root())
test_environment.set('WEFT_BUILD_DIR', meson.project_build_root())

subdir('web')

foreach name : unit_tests
  test(
    name,
    executable(
      name.underscorify() + '_test',
      name + '_test.c',
      link_with: test_support,
      dependencies: [weft_cli_dep, cmocka, libipt],
    ),
    env: test_environment,
    depends: [weft_program, weft_example, man_pages],
    timeout: 300,
  )
endforeach

if get_option('fuzzer')
  executable(
    'weft-fuzz',
    'fuzz/libfuzzer.c',
    link_args: '-fsanitize=fuzzer',
    link_with: test_support,
    dependencies: [weft_internal_dep, cmocka, libipt],
  )
endif

support_sources += files('stack_names.c')
unit_tests += [
  'model/address_space',
  'model/chains',
  'model/generated_code',
  'model/merger',
  'model/unwind',
  'model/unwind_programs',
]

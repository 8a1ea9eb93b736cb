support_sources += files('stack_text.c')
unit_tests += ['model/generated_code', 'model/unwind', 'model/unwind_programs']
unit_tests += ['model/address_space', 'model/chains', 'model/merger']

support_sources += files('markdown.c', 'stand_ins.c')
unit_tests += ['docs/commands']

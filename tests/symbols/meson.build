support_sources += files('lookup.c', 'windows_programs.c')
unit_tests += [
  'symbols/demangle',
  'symbols/elf_names',
  'symbols/jit',
  'symbols/kernel',
  'symbols/lines',
  'symbols/pdb',
  'symbols/pdb_search',
  'symbols/search',
  'symbols/undecorate',
  'symbols/x86_att',
]

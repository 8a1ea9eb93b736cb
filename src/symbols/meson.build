library_sources += files(
  'build_id.c',
  'candidates.c',
  'cfi_expression.c',
  'cfi_program.c',
  'cfi_table.c',
  'demangle.c',
  'dwarf_file.c',
  'dwarf_names.c',
  'dwarf_places.c',
  'dwarf_split.c',
  'dwarf_units.c',
  'elf_file.c',
  'elf_layout.c',
  'elf_module.c',
  'elf_plt.c',
  'elf_search.c',
  'elf_symbols.c',
  'jit.c',
  'jit_code.c',
  'kallsyms.c',
  'kernel.c',
  'lines.c',
  'mapped_file.c',
  'mini_debug.c',
  'module.c',
  'range_index.c',
  'source_file.c',
  'symbol_server.c',
  'symbol_table.c',
  'symbols.c',
  'unwind_rules.c',
  'unwind_step.c',
  'unwind_stubs.c',
  'x86.c',
)
subdir('windows')
library_dependencies += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  # libiberty is only ever static. Its symbols must not leak out of a shared libweft.
  declare_dependency(
    dependencies: cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
    link_args: '-Wl,--exclude-libs,libiberty.a',
  ),
]

# Only the header is needed: the library is loaded if and when the user asks for a download.
debuginfod = dependency('libdebuginfod', required: get_option('debuginfod'))
if debuginfod.found()
  library_dependencies += declare_dependency(
    compile_args: '-DWEFT_HAVE_DEBUGINFOD',
    dependencies: [
      debuginfod.partial_dependency(compile_args: true),
      cc.find_library('dl', required: false),
    ],
  )
endif

# Likewise: the library is loaded when instructions are decoded. It has no pkg-config file.
zydis = get_option('zydis')
if cc.has_header_symbol('Zydis/Zydis.h', 'ZydisDecoderDecodeFull', required: zydis)
  library_dependencies += declare_dependency(compile_args: '-DWEFT_HAVE_ZYDIS')
  library_sources += files('x86_att.c')
endif

libdeflate = dependency('libdeflate', required: get_option('libdeflate'))
if libdeflate.found()
  library_dependencies += declare_dependency(compile_args: '-DWEFT_HAVE_LIBDEFLATE', dependencies: libdeflate)
endif

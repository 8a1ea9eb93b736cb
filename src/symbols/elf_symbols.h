/// The names in an ELF file's symbol tables and procedure linkage table.
#pragma once

#include "base/arena.h"
#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/// A symbol table section with its strings.
struct elf_symbols {
    Elf_Data *entries;
    int count;
    struct text strings; ///< The last of them is known to end.
};

/// False if the section is no readable symbol table.
bool elf_symbols_open(const struct elf_file *file, Elf_Scn *section, struct elf_symbols *ret);

/// Reads an entry and returns its name, or NULL if it has none.
const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, GElf_Sym *ret);

/// Adds the code symbols of .symtab and .dynsym, with source files as groups. Those of a kernel
/// module count from its load address. Sets `*corrupt` if a table could not be read.
MUST_CHECK struct weft_error *elf_read_symbols(const struct elf_file *file,
                                               struct symbol_table *table, bool *corrupt);

/// Adds the variables of .symtab and .dynsym.
MUST_CHECK struct weft_error *elf_read_variables(const struct elf_file *file,
                                                 struct symbol_table *table);

/// The range that holds all sections of code, as those symbols count. It is empty if there is none.
struct code_range elf_code_range(const struct elf_file *file);

/// The value of the symbol called `name` in .symtab, or UNKNOWN.
uint64_t elf_symbol_value(const struct elf_file *file, const char *name);

/// Adds a symbol "NAME@plt" for each stub. `functions` names the targets of indirect functions.
MUST_CHECK struct weft_error *elf_read_plt(const struct elf_file *file,
                                           const struct symbol_table *functions,
                                           struct arena *names, struct symbol_table *table);

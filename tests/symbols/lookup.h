/// Opening modules and asking them for names, in few words. What is returned lives until exit.
#pragma once

#include "support/shell.h"
#include "symbols/symbols.h"

/// Opens a module with copies of the arguments. Files that perf has cached are out of its sight.
struct module_symbols *open_module(struct module_identity identity, struct symbol_search search);

/// Opens a file in the scratch folder as a trace with no build id would.
struct module_symbols *open_file(const char *name);

/// The build id of a file in the scratch folder, as readelf gives it.
struct build_id id_of(const char *name);

/// The address of a symbol in a file in the scratch folder, as llvm-nm gives it.
uint64_t address_of(const char *name, const char *symbol);

/// Where that address lies in the file, going by readelf's program headers.
uint64_t offset_in(const char *name, uint64_t address);

static inline uint64_t offset_of(const char *name, const char *symbol) {
    return offset_in(name, address_of(name, symbol));
}

/// The function at an offset, or "(none)".
const char *name_at(struct module_symbols *module, uint64_t offset);

/// The module's problem as the user would see it, or "(none)".
const char *problem_of(const struct module_symbols *module);

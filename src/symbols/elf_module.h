/// The back end for ELF files: programs, libraries, the vdso, vmlinux and kernel modules.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/module.h"

/// Attaches this back end if the module's binary or debug file is found.
MUST_CHECK struct weft_error *elf_module_open(struct module_symbols *module);

/// The traced binary, with its code and .eh_frame. NULL if it was not found, or is no ELF file.
const struct elf_file *elf_module_binary(const struct module_symbols *module);

/// The separate debug file, which may hold .debug_frame; or NULL.
const struct elf_file *elf_module_debug(const struct module_symbols *module);

/// The link-time address of an offset in the module, or UNKNOWN.
uint64_t elf_module_address(const struct module_symbols *module, uint64_t offset);

/// The offset in the module of a link-time address, or UNKNOWN.
uint64_t elf_module_offset(const struct module_symbols *module, uint64_t address);

/// The variable at a link-time address. It fails only when memory runs out.
MUST_CHECK struct weft_error *elf_module_variable(struct module_symbols *module, uint64_t address,
                                                  struct raw_symbol *ret);

#include "symbols/elf_module.h"

#include "symbols/build_id.h"
#include "symbols/dwarf_places.h"
#include "symbols/elf_search.h"
#include "symbols/elf_symbols.h"
#include "symbols/mini_debug.h"

static const char supply_intact_copy[] = "supply an intact copy with --symbols DIR";

struct elf_module {
    struct elf_file *main;  ///< The binary, or a debug file if there is none.
    struct elf_file *debug; ///< May be NULL.
    uint64_t kernel_slide;  ///< In the kernel, run-time less link-time addresses.

    // Each is read when it is first needed.
    struct symbol_table functions, stubs, variables;
    bool has_functions, has_stubs, has_variables;
    struct map cold_parts; ///< (hash of NAME, group or 0) to the index of the function NAME.cold.
    bool has_cold_parts;
    struct elf_file *mini_debug;
    struct dwarf_places *dwarf;
    bool sought_dwarf;
};

static const struct symbol_backend elf_backend;

static bool is_in_kernel(const struct module_symbols *module) {
    enum module_kind kind = module->identity->kind;
    return kind == MODULE_KERNEL || kind == MODULE_KERNEL_MODULE;
}

/// Whether offsets in the module are addresses, and not positions in its file.
static bool is_addressed(const struct module_symbols *module) {
    return is_in_kernel(module) || module->identity->kind == MODULE_IMAGE;
}

static const struct elf_module *elf_of(const struct module_symbols *module) {
    return module->backend == &elf_backend ? module->data : NULL;
}

const struct elf_file *elf_module_binary(const struct module_symbols *module) {
    const struct elf_module *elf = elf_of(module);
    return elf && !elf->main->debug_only ? elf->main : NULL;
}

const struct elf_file *elf_module_debug(const struct module_symbols *module) {
    const struct elf_module *elf = elf_of(module);
    if (!elf)
        return NULL;
    return !elf->debug && elf->main->debug_only ? elf->main : elf->debug;
}

uint64_t elf_module_address(const struct module_symbols *module, uint64_t offset) {
    const struct elf_module *elf = elf_of(module);
    if (!elf)
        return UNKNOWN;
    return is_addressed(module) ? offset - elf->kernel_slide : elf_address_of(elf->main, offset);
}

uint64_t elf_module_offset(const struct module_symbols *module, uint64_t address) {
    const struct elf_module *elf = elf_of(module);
    if (!elf)
        return UNKNOWN;
    return is_addressed(module) ? address + elf->kernel_slide : elf_offset_of(elf->main, address);
}

static const struct elf_file *file_with_symbols(const struct elf_module *elf) {
    return elf_has_symtab(elf->debug) ? elf->debug : elf->main;
}

static struct weft_error *report_corrupt_table(struct module_symbols *module, const char *path) {
    return module_report(module, SYMBOLS_CORRUPT, path, supply_intact_copy,
                         "its symbol table is corrupt");
}

static struct weft_error *read_symbols_of(struct module_symbols *module,
                                          const struct elf_file *file) {
    struct elf_module *elf = module->data;
    bool corrupt = false;
    TRY(elf_read_symbols(file, &elf->functions, &corrupt));
    return corrupt ? report_corrupt_table(module, file->path) : NULL;
}

static struct weft_error *read_functions(struct module_symbols *module) {
    struct elf_module *elf = module->data;
    if (elf->has_functions)
        return NULL;
    symbol_table_free(&elf->functions);
    if (elf_has_symtab(elf->debug)) {
        TRY(read_symbols_of(module, elf->debug));
    } else if (has_mini_debug(elf->main)) {
        if (!elf->mini_debug)
            TRY(mini_debug_open(elf->main, &elf->mini_debug));
        TRY(elf->mini_debug ? read_symbols_of(module, elf->mini_debug)
                            : report_corrupt_table(module, module->file));
    }
    TRY(read_symbols_of(module, elf->main));
    TRY_ALLOC(symbol_table_finish(&elf->functions));
    elf->has_functions = true;
    return NULL;
}

/// The function or stub at an address, or NULL.
static struct weft_error *find_symbol(struct module_symbols *module, uint64_t address,
                                      const struct symbol **ret) {
    struct elf_module *elf = module->data;
    TRY(read_functions(module));
    *ret = symbol_table_find(&elf->functions, address);
    if (*ret)
        return NULL;
    if (!elf->has_stubs) {
        symbol_table_free(&elf->stubs);
        TRY(elf_read_plt(elf->main, &elf->functions, &module->strings.arena, &elf->stubs));
        TRY_ALLOC(symbol_table_finish(&elf->stubs));
        elf->has_stubs = true;
    }
    *ret = symbol_table_find(&elf->stubs, address);
    return NULL;
}

static struct raw_symbol raw_symbol_of(const struct symbol *symbol) {
    return symbol ? (struct raw_symbol){symbol->name, {symbol->start, symbol->start + symbol->size}}
                  : (struct raw_symbol){0};
}

struct weft_error *elf_module_variable(struct module_symbols *module, uint64_t address,
                                       struct raw_symbol *ret) {
    struct elf_module *elf = elf_of(module) ? module->data : NULL;
    if (elf && !elf->has_variables) {
        symbol_table_free(&elf->variables);
        TRY(elf_read_variables(file_with_symbols(elf), &elf->variables));
        TRY_ALLOC(symbol_table_finish(&elf->variables));
        elf->has_variables = true;
    }
    *ret = raw_symbol_of(elf ? symbol_table_find(&elf->variables, address) : NULL);
    return NULL;
}

struct weft_error *symbols_find_raw(struct module_symbols *module, uint64_t offset,
                                    struct raw_symbol *ret) {
    uint64_t address = elf_module_address(module, offset);
    const struct symbol *symbol = NULL;
    if (address != UNKNOWN) {
        TRY(read_functions(module));
        symbol = symbol_table_find(&elf_of(module)->functions, address);
    }
    *ret = raw_symbol_of(symbol);
    return NULL;
}

static const char *remedy_or(const struct module_symbols *module, const char *usual) {
    return module->server_remedy ? module->server_remedy : usual;
}

static struct weft_error *open_dwarf(struct module_symbols *module) {
    struct elf_module *elf = module->data;
    const struct elf_file *file = elf_has_dwarf(elf->debug) ? elf->debug : elf->main;
    elf->sought_dwarf = true;
    if (file->header.e_type == ET_REL) // A kernel module's DWARF means nothing until relocated.
        return NULL;
    if (elf_has_dwarf(file))
        return dwarf_places_open(module, file, &elf->functions, &elf->dwarf);
    return module_report(
        module, module->state, file->path,
        remedy_or(module, "build it with -g, or supply its debug file with --symbols DIR"),
        "it has no debug information, so lines and inlined functions are missing");
}

static struct weft_error *find_places(struct module_symbols *module, const struct code_query *query,
                                      struct code_places *ret) {
    struct elf_module *elf = module->data;
    uint64_t address = elf_module_address(module, query->offset);
    if (address == UNKNOWN)
        return NULL;
    const struct symbol *symbol = NULL;
    TRY(find_symbol(module, address, &symbol));
    if (symbol)
        TRY(module_add_place(module, symbol->name, symbol_table_group(&elf->functions, symbol),
                             ret));
    if (query->lines && !elf->sought_dwarf)
        TRY(open_dwarf(module));
    return query->lines && elf->dwarf ? dwarf_places_find(elf->dwarf, address, ret) : NULL;
}

static uint64_t hash_name(const struct elf_module *elf, const char *name, size_t length) {
    return hash_bytes(hash_seed(elf), name, length);
}

/// Backwards, so that the first of several holds.
static struct weft_error *index_cold_parts(struct elf_module *elf) {
    for (size_t i = elf->functions.symbols.count; i-- > 0;) {
        const struct symbol *symbol = &elf->functions.symbols.items[i];
        const char *suffix = strstr(symbol->name, ".cold");
        if (!suffix)
            continue;
        uint64_t key = hash_name(elf, symbol->name, (size_t)(suffix - symbol->name));
        TRY_ALLOC(map_put(&elf->cold_parts, key, symbol->group, (uint32_t)i) &&
                  map_put(&elf->cold_parts, key, 0, (uint32_t)i));
    }
    elf->has_cold_parts = true;
    return NULL;
}

/// The symbol "NAME.cold" for `body`, or NULL. That of a local function is in its source file.
static const struct symbol *cold_part(const struct elf_module *elf, const struct symbol *body) {
    uint64_t key = hash_name(elf, body->name, strlen(body->name));
    uint32_t index = map_get(&elf->cold_parts, key, body->group);
    return index == NO_ID ? NULL : &elf->functions.symbols.items[index];
}

static struct weft_error *find_extent(struct module_symbols *module, uint64_t offset,
                                      struct code_extent *ret) {
    struct elf_module *elf = module->data;
    uint64_t address = elf_module_address(module, offset);
    const struct symbol *body = NULL;
    if (address != UNKNOWN)
        TRY(find_symbol(module, address, &body));
    if (body && !elf->has_cold_parts)
        TRY(index_cold_parts(elf));
    const struct symbol *const parts[] = {body, body ? cold_part(elf, body) : NULL};
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
        uint64_t start = elf_module_offset(module, parts[i]->start);
        if (start != UNKNOWN)
            ret->parts[ret->count++] = (struct code_range){start, start + parts[i]->size};
    }
    return NULL;
}

static struct cursor find_code(const struct module_symbols *module, uint64_t offset) {
    return elf_bytes_at(elf_of(module)->main, elf_module_address(module, offset));
}

static void destroy(void *data) {
    struct elf_module *elf = data;
    if (!elf)
        return;
    dwarf_places_close(elf->dwarf);
    symbol_table_free(&elf->functions);
    symbol_table_free(&elf->stubs);
    symbol_table_free(&elf->variables);
    map_free(&elf->cold_parts);
    elf_file_close(elf->mini_debug);
    elf_file_close(elf->debug);
    elf_file_close(elf->main);
    free(elf);
}

static void elf_module_cleanup(struct elf_module **elf) {
    destroy(*elf);
}

static const struct symbol_backend elf_backend = {.find = find_places,
                                                  .extent = find_extent,
                                                  .code = find_code,
                                                  .link_address = elf_module_address,
                                                  .destroy = destroy};

/// False if it cannot be told where the kernel or its module was loaded.
static bool find_kernel_slide(const struct module_identity *identity, struct elf_module *elf) {
    if (identity->kind == MODULE_KERNEL_MODULE) {
        elf->kernel_slide = identity->anchor;
        return identity->anchor != 0;
    }
    if (!identity->anchor || !identity->anchor_name)
        return false;
    uint64_t linked = elf_symbol_value(file_with_symbols(elf), identity->anchor_name);
    elf->kernel_slide = identity->anchor - linked;
    return linked != UNKNOWN;
}

static struct weft_error *report_shortcomings(struct module_symbols *module) {
    const struct elf_module *elf = module->data;
    const struct elf_file *main = elf->main;
    struct elf_section first = {0};
    if (main->header.e_shoff && !elf_next_section(main, &first))
        return module_report(module, SYMBOLS_CORRUPT, main->path, supply_intact_copy,
                             "it is cut short, or its section headers are corrupt");
    if (!elf_has_symtab(file_with_symbols(elf)) && !has_mini_debug(main))
        return module_report(
            module, SYMBOLS_STRIPPED, main->path,
            remedy_or(module,
                      "install its debug package, or supply its debug file with --symbols DIR"),
            "it is stripped, so only exported functions have names");
    if (module->build_id.size)
        return NULL;
    if (module->identity->kind == MODULE_IMAGE ||
        (module->identity->inode && module->identity->inode == main->status.st_ino)) {
        module->state = SYMBOLS_UNVERIFIED; // As good as it gets, and not worth a warning.
        return NULL;
    }
    return module_report(module, SYMBOLS_UNVERIFIED, main->path,
                         "record with perf record --buildid-mmap to have it checked",
                         "the trace has no build id to show that this is the traced file");
}

static struct weft_error *report_missing(struct module_symbols *module) {
    const char *remedy = module->identity->kind == MODULE_VDSO
                             ? "run perf archive on the traced machine, and pass its unpacked "
                               "folder as --symbols DIR"
                             : "supply it with --symbols DIR, --sysroot DIR or --path-map OLD=NEW";
    return module_report(module, SYMBOLS_MISSING, module->path, remedy_or(module, remedy),
                         "not found%s%s, so its functions have no names",
                         module->build_id.size ? " with build id " : "",
                         build_id_text(&module->build_id).hex);
}

struct weft_error *elf_module_open(struct module_symbols *module) {
    AUTO(elf_module_cleanup) struct elf_module *elf = calloc(1, sizeof *elf);
    TRY_ALLOC(elf);
    TRY(elf_search_binary(module, &elf->main));
    if (!elf->main)
        return is_in_kernel(module) ? NULL : report_missing(module);
    TRY(elf_search_debug(module, elf->main, &elf->debug));
    if (is_in_kernel(module) && !find_kernel_slide(module->identity, elf))
        return NULL;
    module->file = file_with_symbols(elf)->path;
    module->machine = machine_from_elf(elf->main->header.e_machine);
    if (elf->main->status.st_mtime > 0)
        module->modified_at = (uint64_t)elf->main->status.st_mtime;
    module_attach(module, &elf_backend, TAKE(elf));
    return report_shortcomings(module);
}

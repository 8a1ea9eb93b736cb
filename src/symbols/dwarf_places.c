#include "symbols/dwarf_places.h"

#include "symbols/demangle.h"
#include "symbols/dwarf_names.h"
#include "symbols/dwarf_units.h"

#include <dwarf.h>
#include <errno.h>

struct dwarf_places {
    struct module_symbols *module;
    const struct symbol_table *functions;
    struct dwarf_units units;
    struct strbuf scratch;
    bool has_failed;
};

/// Sets `*ret` to the module's copy of the scratch string, or to NULL if that is empty.
static struct weft_error *keep_scratch(struct dwarf_places *dwarf, const char **ret) {
    struct text text = {dwarf->scratch.data, dwarf->scratch.length};
    TRY_ALLOC(!dwarf->scratch.failed);
    *ret = NULL;
    if (text.length)
        TRY_ALLOC(*ret = strpool_intern(&dwarf->module->strings, text));
    strbuf_truncate(&dwarf->scratch, 0);
    return NULL;
}

/// The full path of a file that libdw calls `name` in `unit`.
static struct weft_error *file_path(struct dwarf_places *dwarf, Dwarf_Die *unit, const char *name,
                                    const char **ret) {
    *ret = name ? module_recall(dwarf->module, name, 0) : NULL;
    if (*ret || !name)
        return NULL;
    source_path(die_string(unit, DW_AT_comp_dir), name, &dwarf->scratch);
    TRY(keep_scratch(dwarf, ret));
    return module_remember(dwarf->module, name, 0, *ret);
}

/// The file that an attribute names by its number in the table of the attribute's own unit.
static struct weft_error *numbered_file(struct dwarf_places *dwarf, struct dwarf_unit *unit,
                                        Dwarf_Attribute *attribute, const char **ret) {
    *ret = NULL;
    Dwarf_Word number = 0;
    Dwarf_Half version = 0;
    Dwarf_Die owner;
    if (dwarf_formudata(attribute, &number) != 0 ||
        !dwarf_cu_die(attribute->cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5))
        return NULL;
    if (unit->split) // The skeleton has the table.
        owner = unit->die;
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (dwarf_getsrcfiles(&owner, &files, &count) != 0 || number >= count)
        return NULL;
    return file_path(dwarf, &owner, dwarf_filesrc(files, number, NULL, NULL), ret);
}

/// The symbol of the unit's out-of-line copy of a function, or NULL.
static const char *symbol_of_copy(const struct dwarf_places *dwarf, struct dwarf_unit *unit,
                                  const Dwarf_Die *origin) {
    uint32_t copy = map_get(&unit->copies, (uintptr_t)origin->addr, 0);
    if (copy == NO_ID)
        return NULL;
    uint64_t start = unit->scopes.items[copy].entry;
    const struct symbol *symbol = symbol_table_find(dwarf->functions, start);
    return symbol && symbol->start == start ? symbol->name : NULL;
}

/// Spells a function as the symbol table spells its out-of-line copy, so that both are one row.
static void spell_function(struct dwarf_places *dwarf, struct dwarf_unit *unit, Dwarf_Die *function,
                           const Dwarf_Die *origin) {
    const char *linkage = function_linkage_name(function);
    const char *symbol =
        linkage && is_mangled(linkage) ? NULL : symbol_of_copy(dwarf, unit, origin);
    if (symbol) {
        // The copy may be a clone, such as "parse.constprop.0". What was inlined is "parse".
        size_t stem = strcspn(symbol, ".@");
        AUTO_FREE char *original = strndup(symbol, symbol[stem] == '.' ? stem : strlen(symbol));
        dwarf->scratch.failed |= !original;
        if (original)
            demangle(original, &dwarf->scratch);
    } else if (linkage && is_mangled(linkage)) {
        demangle(linkage, &dwarf->scratch);
    } else {
        function_qualified_name(function, &dwarf->scratch);
    }
}

static struct weft_error *name_scope(struct dwarf_places *dwarf, struct dwarf_unit *unit,
                                     struct dwarf_scope *scope) {
    if (scope->named)
        return NULL;
    // Names are kept by unit, so that none depends on the order in which addresses are asked for.
    uint32_t unit_key = (uint32_t)(unit - dwarf->units.list.items) + 1;
    Dwarf_Die origin = function_origin(&scope->die);
    scope->function = module_recall(dwarf->module, origin.addr, unit_key);
    if (!scope->function) {
        spell_function(dwarf, unit, &scope->die, &origin);
        TRY(keep_scratch(dwarf, &scope->function));
        TRY(module_remember(dwarf->module, origin.addr, unit_key, scope->function));
    }
    Dwarf_Attribute file;
    TRY(numbered_file(dwarf, unit, dwarf_attr_integrate(&scope->die, DW_AT_decl_file, &file),
                      &scope->function_file));
    scope->named = true;
    return NULL;
}

static struct weft_error *find_line(struct dwarf_places *dwarf, struct dwarf_unit *unit,
                                    uint64_t address, struct code_place *place) {
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    errno = 0;
    if (dwarf_getsrclines(&unit->die, &lines, &count) != 0) {
        TRY_ALLOC(errno != ENOMEM);
        return dwarf_units_report_corrupt(dwarf->module, &dwarf->units);
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int number = 0;
    if (!row || dwarf_lineno(row, &number) != 0)
        return NULL;
    place->line = (uint32_t)MAX(number, 0);
    place->column = dwarf_linecol(row, &number) == 0 ? (uint32_t)MAX(number, 0) : 0;
    return file_path(dwarf, &unit->die, dwarf_linesrc(row, NULL, NULL), &place->file);
}

static struct weft_error *find_call_site(struct dwarf_places *dwarf, struct dwarf_unit *unit,
                                         Dwarf_Die *call, struct code_place *place) {
    Dwarf_Attribute attribute;
    uint64_t line = die_number(call, DW_AT_call_line);
    place->line = line <= UINT32_MAX ? (uint32_t)line : 0;
    place->column = 0;
    return numbered_file(dwarf, unit, dwarf_attr(call, DW_AT_call_file, &attribute), &place->file);
}

static struct weft_error *find_places(struct dwarf_places *dwarf, uint64_t address,
                                      struct code_places *places) {
    struct dwarf_unit *unit = NULL;
    TRY(dwarf_units_find(dwarf->module, &dwarf->units, address, &unit));
    if (!unit)
        return NULL;
    struct code_place outermost = places->count ? places->items[0] : (struct code_place){0};
    struct code_place place = {0};
    TRY(find_line(dwarf, unit, address, &place));

    size_t count = 0;
    uint64_t start = 0;
    for (uint32_t id = range_index_find_last(&unit->scope_ranges, address, &start); id != NO_ID;) {
        struct dwarf_scope *scope = &unit->scopes.items[id];
        TRY(name_scope(dwarf, unit, scope));
        place.call = id;
        id = scope->caller;
        if (id == NO_ID) {
            outermost.function = outermost.function ? outermost.function : scope->function;
            if (scope->function_file)
                outermost.function_file = scope->function_file;
            break;
        }
        place.function = scope->function;
        place.function_file = scope->function_file;
        if (place.function && count < INLINE_DEPTH_MAX - 1)
            places->items[count++] = place;
        TRY(find_call_site(dwarf, unit, &scope->die, &place));
    }
    outermost.file = place.file;
    outermost.line = place.line;
    outermost.column = place.column;
    places->into_call = address - start;
    places->items[count] = outermost;
    places->count = outermost.function ? count + 1 : 0;
    return NULL;
}

/// The arguments of a guarded call.
struct call {
    struct dwarf_places *dwarf;
    const struct elf_file *source;
    uint64_t address;
    struct code_places *places;
};

static struct weft_error *call_find(void *context) {
    const struct call *call = context;
    return find_places(call->dwarf, call->address, call->places);
}

static struct weft_error *call_open(void *context) {
    const struct call *call = context;
    return dwarf_units_open(call->dwarf->module, call->source, &call->dwarf->units);
}

struct weft_error *dwarf_places_find(struct dwarf_places *dwarf, uint64_t address,
                                     struct code_places *places) {
    TRY_ALLOC(!dwarf->has_failed);
    struct weft_error *error =
        dwarf_guard(call_find, &(struct call){dwarf, .address = address, .places = places});
    dwarf->has_failed = error != NULL;
    return error;
}

struct weft_error *dwarf_places_open(struct module_symbols *module, const struct elf_file *source,
                                     const struct symbol_table *functions,
                                     struct dwarf_places **ret) {
    struct dwarf_places *dwarf = calloc(1, sizeof *dwarf);
    TRY_ALLOC(dwarf);
    dwarf->module = module;
    dwarf->functions = functions;
    struct weft_error *error = dwarf_guard(call_open, &(struct call){dwarf, source});
    if (error)
        dwarf_places_close(dwarf);
    else
        *ret = dwarf;
    return error;
}

void dwarf_places_close(struct dwarf_places *dwarf) {
    if (!dwarf)
        return;
    dwarf_units_close(&dwarf->units);
    strbuf_free(&dwarf->scratch);
    free(dwarf);
}

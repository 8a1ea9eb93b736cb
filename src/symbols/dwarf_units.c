#include "symbols/dwarf_units.h"

#include "base/headroom.h"
#include "symbols/build_id.h"
#include "symbols/dwarf_names.h"
#include "symbols/elf_search.h"

#include <dwarf.h>

enum {
    NESTING_MAX = 512,
    /// libdw aborts if one of its hash tables cannot grow. They are small, but each unit has some.
    HEADROOM_MIB = 8,
    UNITS_IN_HEADROOM = 64,
};

struct walk {
    const struct dwarf_units *units;
    struct dwarf_unit *unit;
    uint64_t split_base; ///< The skeleton's address, which libdw does not know of in a split unit.
    bool corrupt;
};

struct weft_error *dwarf_units_report_corrupt(struct module_symbols *module,
                                              const struct dwarf_units *units) {
    return module_report(module, SYMBOLS_CORRUPT, units->path,
                         "supply an intact copy with --symbols DIR",
                         "its debug information is corrupt, so lines and inlined functions may "
                         "be missing");
}

static struct weft_error *add_ranges(struct walk *walk, Dwarf_Die *die, struct range_index *index,
                                     size_t id) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        uint64_t shift =
            walk->split_base && !base && dwarf_hasattr(die, DW_AT_ranges) ? walk->split_base : 0;
        if (start + shift >= walk->units->first_code)
            TRY_ALLOC(range_index_add(index, start + shift, end + shift, (uint32_t)id));
    }
    walk->corrupt |= next < 0;
    return NULL;
}

/// Adds a scope for the entry if it has code, and then makes that the `*enclosing` one.
static struct weft_error *add_scope(struct walk *walk, Dwarf_Die *die, uint32_t caller,
                                    uint32_t *enclosing) {
    struct dwarf_unit *unit = walk->unit;
    if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return NULL;
    size_t ranges_before = unit->scope_ranges.ranges.count;
    TRY(add_ranges(walk, die, &unit->scope_ranges, unit->scopes.count));
    bool has_code = unit->scope_ranges.ranges.count > ranges_before;
    if (!has_code && caller == NO_ID)
        return NULL;
    *enclosing = (uint32_t)unit->scopes.count;
    TRY_ALLOC(vec_push(&unit->scopes, (struct dwarf_scope){.die = *die, .caller = caller}));
    if (caller != NO_ID)
        return NULL;
    unit->scopes.items[*enclosing].entry = unit->scope_ranges.ranges.items[ranges_before].start;
    TRY_ALLOC(map_put(&unit->copies, (uintptr_t)function_origin(die).addr, 0, *enclosing));
    return NULL;
}

static struct weft_error *walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t enclosing,
                                        int depth);

static struct weft_error *visit(struct walk *walk, Dwarf_Die *die, uint32_t enclosing, int depth) {
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        enclosing = NO_ID;
        TRY(add_scope(walk, die, NO_ID, &enclosing));
        break;
    case DW_TAG_inlined_subroutine:
        if (enclosing == NO_ID) // In a function that was discarded, or that is only a pattern.
            return NULL;
        TRY(add_scope(walk, die, enclosing, &enclosing));
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        break;
    default:
        return NULL;
    }
    return walk_children(walk, die, enclosing, depth + 1);
}

static struct weft_error *walk_children(struct walk *walk, Dwarf_Die *parent, uint32_t enclosing,
                                        int depth) {
    Dwarf_Die die;
    int status = depth < NESTING_MAX ? dwarf_child(parent, &die) : -1;
    while (status == 0) {
        TRY(visit(walk, &die, enclosing, depth));
        const void *previous = die.addr;
        status = dwarf_siblingof(&die, &die);
        if (status == 0 && die.addr <= previous)
            status = -1;
    }
    walk->corrupt |= status < 0;
    return NULL;
}

static struct weft_error *index_unit(struct module_symbols *module, struct dwarf_units *units,
                                     struct dwarf_unit *unit) {
    TRY_ALLOC(has_headroom(HEADROOM_MIB));
    uint8_t type = 0;
    unit->indexed = true;
    if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton)
        TRY(split_unit_open(module, &units->splits, &unit->die, &unit->split));
    struct walk walk = {.units = units, .unit = unit};
    if (unit->split)
        dwarf_lowpc(&unit->die, &walk.split_base);
    struct weft_error *error =
        walk_children(&walk, unit->split ? &unit->split->die : &unit->die, NO_ID, 0);
    range_index_finish(&unit->scope_ranges);
    return !error && walk.corrupt ? dwarf_units_report_corrupt(module, units) : error;
}

struct weft_error *dwarf_units_find(struct module_symbols *module, struct dwarf_units *units,
                                    uint64_t address, struct dwarf_unit **ret) {
    // Where several units claim one copy of an inline function, the linker kept the first's.
    uint32_t id = range_index_find(&units->ranges, address, 0);
    *ret = id == NO_ID ? NULL : &units->list.items[id];
    return *ret && !(*ret)->indexed ? index_unit(module, units, *ret) : NULL;
}

static uint64_t first_code_address(const struct elf_file *file) {
    uint64_t first = UNKNOWN;
    for (struct elf_section section = {0}; elf_next_section(file, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            first = MIN(first, section.header.sh_addr);
    return first;
}

static struct weft_error *attach_shared_file(struct module_symbols *module,
                                             const struct elf_file *source,
                                             struct dwarf_units *units) {
    struct elf_section section;
    if (!elf_find_section(source, ".gnu_debugaltlink", &section))
        return NULL;
    struct cursor link = elf_section_bytes(source, &section);
    const char *name = cursor_string(&link).data;
    if (link.overrun)
        return dwarf_units_report_corrupt(module, units);
    struct build_id id = build_id_of(link.at, cursor_left(&link));
    TRY(elf_search_shared_debug(module, source, name, &id, &units->shared_source));
    if (units->shared_source) {
        TRY(dwarf_file_load(&units->shared, units->shared_source));
        TRY(dwarf_file_begin(&units->shared));
    }
    if (!units->shared.dwarf)
        return module_report(module, SYMBOLS_CORRUPT, source->path, "supply it with --symbols DIR",
                             "inlined functions are missing, since part of its debug information "
                             "is in %s, which is absent or corrupt",
                             name);
    dwarf_setalt(units->file.dwarf, units->shared.dwarf);
    return NULL;
}

struct weft_error *dwarf_units_open(struct module_symbols *module, const struct elf_file *source,
                                    struct dwarf_units *ret) {
    ret->path = source->path;
    ret->splits = (struct split_source){.path = source->path, .skeletons = &ret->file};
    TRY(dwarf_file_load(&ret->file, source));
    TRY_ALLOC(has_headroom(HEADROOM_MIB));
    TRY(dwarf_file_begin(&ret->file));
    if (!ret->file.dwarf)
        return dwarf_units_report_corrupt(module, ret);
    TRY(attach_shared_file(module, source, ret));
    ret->first_code = first_code_address(source);

    // The units' own ranges are read, since clang writes no .debug_aranges.
    struct walk walk = {.units = ret};
    Dwarf_CU *handle = NULL;
    Dwarf_Die die;
    uint8_t type = 0;
    int status = 0;
    while ((status = dwarf_get_units(ret->file.dwarf, handle, &handle, NULL, &type, &die, NULL)) ==
           0) {
        walk.corrupt |= !die.addr || dwarf_tag(&die) == DW_TAG_invalid;
        if (!die.addr || (type != DW_UT_compile && type != DW_UT_skeleton))
            continue;
        TRY_ALLOC(vec_push(&ret->list, (struct dwarf_unit){.die = die}));
        TRY_ALLOC(ret->list.count % UNITS_IN_HEADROOM || has_headroom(HEADROOM_MIB));
        TRY(add_ranges(&walk, &die, &ret->ranges, ret->list.count - 1));
    }
    range_index_finish(&ret->ranges);
    return walk.corrupt || status < 0 || !ret->list.count ? dwarf_units_report_corrupt(module, ret)
                                                          : NULL;
}

void dwarf_units_close(struct dwarf_units *units) {
    for (size_t i = 0; i < units->list.count; i++) {
        struct dwarf_unit *unit = &units->list.items[i];
        vec_free(&unit->scopes);
        range_index_free(&unit->scope_ranges);
        map_free(&unit->copies);
        split_unit_close(unit->split);
    }
    vec_free(&units->list);
    range_index_free(&units->ranges);
    split_source_close(&units->splits);
    dwarf_file_close(&units->file);
    dwarf_file_close(&units->shared);
    elf_file_close(units->shared_source);
}

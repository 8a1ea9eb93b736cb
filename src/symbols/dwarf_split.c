#include "symbols/dwarf_split.h"

#include "symbols/candidates.h"

#include <dwarf.h>

void split_unit_close(struct split_unit *unit) {
    if (!unit)
        return;
    dwarf_file_close(&unit->file);
    elf_file_close(unit->dwo);
    free(unit);
}

static void unit_cleanup(struct split_unit **unit) {
    split_unit_close(*unit);
}

void split_source_close(struct split_source *source) {
    dwarf_file_close(&source->package_sections);
    elf_file_close(source->package);
}

static uint64_t unit_id(Dwarf_CU *unit) {
    uint64_t id = 0;
    return dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 ? id : 0;
}

/// Adds the skeleton's part of the binary's tables to `*opened`, and moves that to `*ret` if it
/// holds the skeleton's unit.
static struct weft_error *join(const struct split_source *source, Dwarf_Die *skeleton,
                               struct split_unit **opened, struct split_unit **ret) {
    struct split_unit *unit = *opened;
    const struct cursor *tables = source->skeletons->sections;
    uint64_t addresses =
        die_number(skeleton, DW_AT_addr_base) | die_number(skeleton, DW_AT_GNU_addr_base);
    unit->file.sections[DEBUG_ADDR] = cursor_from(tables[DEBUG_ADDR], addresses);
    unit->file.sections[DEBUG_RANGES] =
        cursor_from(tables[DEBUG_RANGES], die_number(skeleton, DW_AT_GNU_ranges_base));
    TRY(dwarf_file_begin(&unit->file));

    Dwarf_CU *handle = NULL;
    uint8_t type = 0;
    while (unit->file.dwarf && !*ret &&
           dwarf_get_units(unit->file.dwarf, handle, &handle, NULL, &type, &unit->die, NULL) == 0)
        if (type == DW_UT_split_compile && unit_id(handle) == unit_id(skeleton->cu))
            *ret = TAKE(*opened);
    return NULL;
}

/// Takes the hash table from a package's index, and returns the unit's row there, or 0.
static uint32_t take_row(struct cursor *index, uint32_t slots, uint64_t id) {
    struct cursor ids = cursor_take_array(index, slots, 8);
    struct cursor rows = cursor_take_array(index, slots, 4);
    uint32_t step = (uint32_t)(id >> 32) | 1; // As DWARF prescribes. `slots` is a power of two.
    for (uint32_t i = 0; i < slots; i++) {
        uint64_t slot = ((uint32_t)id + i * step) & (slots - 1);
        struct cursor found_id = cursor_from(ids, slot * 8);
        struct cursor found_row = cursor_from(rows, slot * 4);
        uint32_t row = cursor_u32(&found_row);
        if (!row || cursor_u64(&found_id) == id)
            return row;
    }
    return 0;
}

/// Narrows a package's sections to one unit's parts of them. False if it has no such unit.
static bool narrow_to_unit(struct cursor index, uint64_t id, struct cursor *sections) {
    // In version 2 of the index, kind 8 is macros; its units do not look for range lists.
    static const struct {
        uint32_t kind;
        enum debug_section section;
    } kinds[] = {{1, DEBUG_INFO},
                 {3, DEBUG_ABBREV},
                 {4, DEBUG_LINE},
                 {6, DEBUG_STR_OFFSETS},
                 {8, DEBUG_RNGLISTS}};
    cursor_skip(&index, 4); // The version.
    uint32_t columns = cursor_u32(&index);
    uint32_t units = cursor_u32(&index);
    uint32_t row = take_row(&index, cursor_u32(&index), id);
    uint64_t row_size = (uint64_t)columns * 4;
    struct cursor heading = cursor_take(&index, row_size);
    struct cursor offsets = cursor_take_array(&index, units, row_size);
    struct cursor sizes = cursor_take_array(&index, units, row_size);
    if (index.overrun || row == 0 || row > units)
        return false;
    cursor_skip(&offsets, (row - 1) * row_size);
    cursor_skip(&sizes, (row - 1) * row_size);
    while (cursor_left(&heading)) {
        uint32_t kind = cursor_u32(&heading);
        uint32_t offset = cursor_u32(&offsets);
        uint32_t size = cursor_u32(&sizes);
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (kinds[i].kind != kind)
                continue;
            struct cursor rest = cursor_from(sections[kinds[i].section], offset);
            sections[kinds[i].section] = cursor_take(&rest, size);
        }
    }
    return true;
}

static struct weft_error *open_package(const struct module_symbols *module,
                                       struct split_source *source) {
    source->sought_package = true;
    AUTO(candidates_free) struct candidates paths = {0};
    const char *traced = arena_printf(&paths.arena, "%s.dwp", module->path);
    TRY_ALLOC(traced);
    candidates_add(&paths, CLAIM_NONE, "%s.dwp", source->path);
    candidates_add_path(&paths, module->search, traced, CLAIM_NONE);
    TRY_ALLOC(!paths.failed);
    for (size_t i = 0; i < paths.list.count && !source->package; i++)
        TRY(elf_file_open(paths.list.items[i].path, &source->package));
    source->package_sections.split = true;
    return source->package ? dwarf_file_load(&source->package_sections, source->package) : NULL;
}

static struct weft_error *try_package(const struct split_source *source, Dwarf_Die *skeleton,
                                      struct split_unit **ret) {
    struct elf_section index;
    if (!source->package || !elf_find_section(source->package, ".debug_cu_index", &index))
        return NULL;
    AUTO(unit_cleanup) struct split_unit *unit = calloc(1, sizeof *unit);
    TRY_ALLOC(unit);
    unit->file.split = true;
    memcpy(unit->file.sections, source->package_sections.sections, sizeof unit->file.sections);
    if (!narrow_to_unit(elf_section_bytes(source->package, &index), unit_id(skeleton->cu),
                        unit->file.sections))
        return NULL;
    return join(source, skeleton, &unit, ret);
}

static struct weft_error *try_dwo(const struct split_source *source, Dwarf_Die *skeleton,
                                  const char *path, struct split_unit **ret) {
    AUTO(unit_cleanup) struct split_unit *unit = calloc(1, sizeof *unit);
    TRY_ALLOC(unit);
    TRY(elf_file_open(path, &unit->dwo));
    if (!unit->dwo)
        return NULL;
    unit->file.split = true;
    TRY(dwarf_file_load(&unit->file, unit->dwo));
    return join(source, skeleton, &unit, ret);
}

static struct weft_error *try_dwo_paths(const struct module_symbols *module,
                                        const struct split_source *source, Dwarf_Die *skeleton,
                                        const char *name, struct split_unit **ret) {
    AUTO(candidates_free) struct candidates paths = {0};
    const char *unit_dir = name[0] == '/' ? NULL : die_string(skeleton, DW_AT_comp_dir);
    const char *built = unit_dir ? arena_printf(&paths.arena, "%s/%s", unit_dir, name) : name;
    TRY_ALLOC(built);
    candidates_add_path(&paths, module->search, built, CLAIM_NONE);
    int folder = (int)(path_base(source->path) - source->path);
    candidates_add(&paths, CLAIM_NONE, "%.*s%s", folder, source->path, name);
    candidates_add(&paths, CLAIM_NONE, "%.*s%s", folder, source->path, path_base(name));
    TRY_ALLOC(!paths.failed);
    for (size_t i = 0; i < paths.list.count && !*ret; i++)
        TRY(try_dwo(source, skeleton, paths.list.items[i].path, ret));
    return NULL;
}

struct weft_error *split_unit_open(struct module_symbols *module, struct split_source *source,
                                   Dwarf_Die *skeleton, struct split_unit **ret) {
    const char *name = die_string(skeleton, DW_AT_dwo_name);
    if (!name)
        name = die_string(skeleton, DW_AT_GNU_dwo_name);
    if (!source->sought_package)
        TRY(open_package(module, source));
    TRY(try_package(source, skeleton, ret));
    if (name && !*ret)
        TRY(try_dwo_paths(module, source, skeleton, name, ret));
    if (*ret)
        return NULL;
    return module_report(module, SYMBOLS_CORRUPT, source->path,
                         "supply the .dwo files or the .dwp file with --symbols DIR",
                         "inlined functions are missing, since %s is absent or from another build",
                         name ? name : "a .dwo file");
}

#include "symbols/windows/pdb_unit.h"

#include "base/bisect.h"
#include "symbols/windows/codeview.h"
#include "symbols/windows/pdb.h"

enum {
    SIGNATURE_SIZE = 4,
    PART_LINES = 0xf2,
    PART_FILES = 0xf4,
    PART_INLINEES = 0xf6,
    LINE_MASK = 0xffffff,
    // Not lines, but hints to a debugger about code that the compiler made up.
    LINE_STEP_OVER = 0xfeefee,
    LINE_STEP_INTO = 0xf00f00,
};

static uint64_t read_address(const struct pdb *pdb, struct cursor *record) {
    uint32_t offset = cursor_u32(record);
    return pdb_address(pdb, cursor_u16(record), offset);
}

/// Reads what follows the links to other records, and returns the size of the code.
static uint32_t read_procedure(const struct pdb *pdb, uint16_t kind, struct cursor *record,
                               struct pdb_procedure *ret) {
    uint32_t size = 0;
    if (kind == S_SEPCODE) {
        size = cursor_u32(record);
        cursor_skip(record, 4);
        uint32_t offset = cursor_u32(record);
        uint32_t body_offset = cursor_u32(record);
        ret->range.start = pdb_address(pdb, cursor_u16(record), offset);
        ret->entry_point = pdb_address(pdb, cursor_u16(record), body_offset);
        return size;
    }
    cursor_skip(record, 4);
    if (kind == S_THUNK32) {
        ret->range.start = read_address(pdb, record);
        size = cursor_u16(record);
    } else {
        size = cursor_u32(record);
        cursor_skip(record, 12);
        ret->range.start = read_address(pdb, record);
    }
    cursor_skip(record, 1);
    ret->name = cursor_string(record).data;
    ret->entry_point = ret->range.start;
    return size;
}

static bool is_procedure(uint16_t kind) {
    return kind == S_GPROC32 || kind == S_LPROC32 || kind == S_GPROC32_ID || kind == S_LPROC32_ID ||
           kind == S_THUNK32 || kind == S_SEPCODE;
}

static bool read_procedures(struct pdb *pdb, struct pdb_unit *unit) {
    unit->symbols = msf_range(&pdb->msf, unit->stream, 0, unit->symbols_size);
    struct cursor records = cursor_from(unit->symbols, MIN(SIGNATURE_SIZE, unit->symbols_size));
    while (cursor_left(&records)) {
        struct cursor record;
        uint16_t kind = codeview_next(&records, &record);
        if (!is_procedure(kind))
            continue;
        cursor_skip(&record, 4);
        struct cursor end = cursor_from(unit->symbols, cursor_u32(&record));
        struct pdb_procedure procedure = {.records = records};
        uint32_t size = read_procedure(pdb, kind, &record, &procedure);
        if (record.overrun || end.overrun)
            return false;
        if (procedure.range.start == UNKNOWN || !size) // The linker has dropped it.
            continue;
        procedure.range.end = procedure.range.start + size;
        procedure.records.end = MAX(end.at, records.at);
        uint32_t id = (uint32_t)unit->procedures.count;
        if (!msf_allocated(&pdb->msf,
                           vec_push(&unit->procedures, procedure) &&
                               range_index_add(&unit->procedure_index, procedure.range.start,
                                               procedure.range.end, id)))
            return false;
    }
    range_index_finish(&unit->procedure_index);
    return !records.overrun;
}

static void name_cold_parts(struct pdb_unit *unit) {
    for (size_t i = 0; i < unit->procedures.count; i++) {
        struct pdb_procedure *part = &unit->procedures.items[i];
        const struct pdb_procedure *body =
            part->name ? NULL : pdb_procedure_at(unit, part->entry_point);
        if (body)
            part->name = body->name;
    }
}

static bool read_line_block(struct pdb *pdb, struct pdb_unit *unit, struct cursor *part,
                            struct code_range code) {
    uint32_t file = cursor_u32(part);
    uint32_t count = cursor_u32(part);
    struct cursor block = cursor_take(part, cursor_u32(part) - UINT64_C(12));
    struct cursor entries = cursor_take_array(&block, count, 8); // Columns may follow.
    while (!entries.overrun && cursor_left(&entries)) {
        struct pdb_line line = {.address = code.start + cursor_u32(&entries),
                                .order = (uint32_t)unit->lines.count + 1};
        uint32_t number = cursor_u32(&entries) & LINE_MASK;
        bool is_hint = number == LINE_STEP_OVER || number == LINE_STEP_INTO;
        line.position = (struct pdb_position){file, is_hint ? 0 : number};
        if (line.address < code.end && !msf_allocated(&pdb->msf, vec_push(&unit->lines, line)))
            return false;
    }
    return !entries.overrun;
}

static bool read_lines(struct pdb *pdb, struct pdb_unit *unit, struct cursor part) {
    struct code_range code = {.start = read_address(pdb, &part)};
    cursor_skip(&part, 2);
    code.end = code.start + cursor_u32(&part);
    if (part.overrun || code.start == UNKNOWN)
        return !part.overrun;
    while (cursor_left(&part)) {
        if (!read_line_block(pdb, unit, &part, code))
            return false;
    }
    return msf_allocated(&pdb->msf, vec_push(&unit->lines, (struct pdb_line){.address = code.end}));
}

static bool read_inlinees(struct pdb *pdb, struct pdb_unit *unit, struct cursor part) {
    bool lists_more_files = cursor_u32(&part) == 1;
    while (cursor_left(&part)) {
        uint32_t id = cursor_u32(&part);
        struct pdb_position start = {0};
        start.file = cursor_u32(&part);
        start.line = cursor_u32(&part);
        if (lists_more_files)
            cursor_take_array(&part, cursor_u32(&part), 4);
        uint32_t index = (uint32_t)unit->inlinees.count;
        if (!msf_allocated(&pdb->msf, vec_push(&unit->inlinees, start) &&
                                          map_put(&unit->inlinee_index, id, 0, index)))
            return false;
    }
    return !part.overrun;
}

static int compare_lines(const void *left, const void *right) {
    const struct pdb_line *a = left;
    const struct pdb_line *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->order, b->order);
}

static bool read_line_parts(struct pdb *pdb, struct pdb_unit *unit) {
    struct cursor parts = msf_range(&pdb->msf, unit->stream, unit->lines_offset, unit->lines_size);
    unit->files = cursor_over(NULL, 0, false);
    while (cursor_left(&parts)) {
        uint32_t kind = cursor_u32(&parts);
        struct cursor part = cursor_take(&parts, cursor_u32(&parts));
        codeview_align(&parts, cursor_left(&part));
        if (kind == PART_FILES)
            unit->files = part;
        if ((kind == PART_LINES && !read_lines(pdb, unit, part)) ||
            (kind == PART_INLINEES && !read_inlinees(pdb, unit, part)))
            return false;
    }
    vec_sort(&unit->lines, compare_lines);
    return !parts.overrun;
}

bool pdb_unit_read(struct pdb *pdb, struct pdb_unit *unit) {
    if (unit->is_read)
        return !unit->is_corrupt;
    unit->is_read = true;
    unit->is_corrupt =
        !msf_expect(&pdb->msf, read_procedures(pdb, unit),
                    "an object file's symbols are corrupt") ||
        !msf_expect(&pdb->msf, read_line_parts(pdb, unit), "an object file's lines are corrupt");
    if (!unit->is_corrupt)
        name_cold_parts(unit);
    return !unit->is_corrupt;
}

const struct pdb_procedure *pdb_procedure_at(const struct pdb_unit *unit, uint64_t address) {
    // Of identical functions that the linker has folded, the first.
    uint32_t id = range_index_find(&unit->procedure_index, address, 0);
    return id != NO_ID && unit->procedures.items[id].name ? &unit->procedures.items[id] : NULL;
}

struct code_extent pdb_procedure_extent(const struct pdb_unit *unit,
                                        const struct pdb_procedure *procedure) {
    const struct pdb_procedure *body = pdb_procedure_at(unit, procedure->entry_point);
    if (body && body != procedure)
        return (struct code_extent){{body->range, procedure->range}, 2};
    for (size_t i = 0; i < unit->procedures.count; i++) {
        const struct pdb_procedure *part = &unit->procedures.items[i];
        if (part->entry_point == procedure->range.start && part->range.start != part->entry_point)
            return (struct code_extent){{procedure->range, part->range}, 2};
    }
    return (struct code_extent){{procedure->range}, 1};
}

const struct pdb_position *pdb_line_at(const struct pdb_unit *unit, uint64_t address) {
    const struct pdb_line *lines = unit->lines.items;
    size_t after = BISECT(at, 0, unit->lines.count, lines[at].address <= address);
    if (!after || !lines[after - 1].order)
        return NULL;
    // Of several lines at one address the last has the code, but an entry point keeps the line on
    // which its function opens.
    size_t first = after - 1;
    while (first > 0 && lines[first - 1].order && lines[first - 1].address == address)
        first--;
    bool is_entry_point = first == 0 || !lines[first - 1].order;
    return &lines[is_entry_point ? first : after - 1].position;
}

void pdb_unit_free(struct pdb_unit *unit) {
    vec_free(&unit->procedures);
    range_index_free(&unit->procedure_index);
    vec_free(&unit->lines);
    vec_free(&unit->inlinees);
    map_free(&unit->inlinee_index);
}

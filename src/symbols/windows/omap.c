#include "symbols/windows/omap.h"

#include "base/bisect.h"

enum {
    ENTRY_SIZE = 8,
};

struct entry {
    uint32_t from, to; ///< `to` is 0 if the code has no counterpart.
};

static size_t count_of(struct cursor table) {
    return cursor_left(&table) / ENTRY_SIZE;
}

static struct entry entry_of(struct cursor table, size_t index) {
    cursor_skip(&table, index * ENTRY_SIZE);
    struct entry entry = {0};
    entry.from = cursor_u32(&table);
    entry.to = cursor_u32(&table);
    return entry;
}

static bool is_sorted(struct cursor table) {
    for (size_t i = 1; i < count_of(table); i++) {
        if (entry_of(table, i - 1).from > entry_of(table, i).from)
            return false;
    }
    return cursor_left(&table) % ENTRY_SIZE == 0;
}

bool omap_is_sound(const struct omap *omap) {
    return is_sorted(omap->to_linked) && is_sorted(omap->from_linked) &&
           !count_of(omap->to_linked) == !count_of(omap->from_linked);
}

static size_t count_up_to(struct cursor table, uint64_t address) {
    return BISECT(i, 0, count_of(table), entry_of(table, i).from <= address);
}

static uint64_t translate(struct cursor table, uint64_t address) {
    size_t count = count_up_to(table, address);
    struct entry entry = count ? entry_of(table, count - 1) : (struct entry){0};
    return entry.to ? entry.to + (address - entry.from) : UNKNOWN;
}

uint64_t omap_to_linked(const struct omap *omap, uint64_t rva) {
    return count_of(omap->to_linked) ? translate(omap->to_linked, rva) : rva;
}

static bool holds(struct code_range range, uint64_t address) {
    return address >= range.start && address < range.end;
}

/// The part of the image that an entry takes from `linked`. It is empty if there is none.
static struct code_range moved_part(struct cursor table, size_t index, struct code_range linked) {
    struct entry entry = entry_of(table, index);
    uint64_t next = index + 1 < count_of(table) ? entry_of(table, index + 1).from : UINT32_MAX;
    uint64_t start = MAX(entry.to, linked.start);
    uint64_t end = MIN(entry.to + (next - entry.from), linked.end);
    if (!entry.to || start >= end)
        return (struct code_range){0};
    return (struct code_range){entry.from + (start - entry.to), entry.from + (end - entry.to)};
}

/// The unbroken piece of the image around `rva` that comes from `linked`.
static struct code_range piece_at(struct cursor table, uint64_t rva, struct code_range linked) {
    size_t count = count_up_to(table, rva);
    if (!count)
        return (struct code_range){0};
    struct code_range piece = moved_part(table, count - 1, linked);
    for (size_t i = count - 1; i > 0 && piece.end; i--) {
        struct code_range before = moved_part(table, i - 1, linked);
        if (!before.end || before.end != piece.start)
            break;
        piece.start = before.start;
    }
    for (size_t i = count; i < count_of(table) && piece.end; i++) {
        struct code_range after = moved_part(table, i, linked);
        if (after.start != piece.end)
            break;
        piece.end = after.end;
    }
    return piece;
}

void omap_move_extent(const struct omap *omap, uint64_t rva, struct code_extent *extent) {
    if (!count_of(omap->to_linked) || !extent->count)
        return;
    struct code_range body = extent->parts[0];
    struct code_range around = holds(body, omap_to_linked(omap, rva)) ? body : extent->parts[1];
    uint64_t entry_point = translate(omap->from_linked, body.start);
    struct code_range first = piece_at(omap->to_linked, entry_point, body);
    extent->count = 0;
    if (holds(first, entry_point))
        extent->parts[extent->count++] = first;
    if (!extent->count || !holds(first, rva))
        extent->parts[extent->count++] = piece_at(omap->to_linked, rva, around);
}

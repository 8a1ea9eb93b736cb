#include "table/hierarchy.h"

static struct weft_error *make_room(const struct weft_table *table, struct positions *ret) {
    *ret = (struct positions){.items = array_new(table->row_count, sizeof *ret->items)};
    TRY_ALLOC(ret->items);
    return NULL;
}

struct weft_error *hierarchy_parents(const struct weft_table *table, struct positions *ret) {
    size_t column = 0;
    TRY(table_require_column(table, table->depth_column, &column));
    TRY(make_room(table, ret));
    uint32_t last = NO_ID;
    uint64_t path_length = 0; // From the root down to `last`.
    for (uint32_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "following the tree", i));
        struct weft_cell depth = table_cell(table, table_row_id(table, i), column);
        for (; path_length > (depth.type == WEFT_NULL ? 0 : depth.natural); path_length--)
            last = ret->items[last];
        ret->items[ret->count++] = last;
        last = i;
        path_length++;
    }
    return NULL;
}

/// Marks a position and its ancestors, and returns how many of them were not yet marked.
static size_t mark_path(const struct positions *parents, bool *marks, uint32_t position) {
    size_t count = 0;
    for (; position != NO_ID && !marks[position]; position = parents->items[position], count++)
        marks[position] = true;
    return count;
}

static struct weft_error *list_marked(const struct weft_table *table, const bool *marks,
                                      struct positions *ret) {
    TRY(make_room(table, ret));
    for (uint32_t i = 0; i < table->row_count; i++)
        if (marks[i])
            ret->items[ret->count++] = i;
    return NULL;
}

struct weft_error *hierarchy_filter(const struct weft_table *table, const struct expr *condition,
                                    struct positions *ret) {
    AUTO(positions_free) struct positions parents = {0};
    TRY(hierarchy_parents(table, &parents));
    AUTO_FREE bool *marks = array_new(table->row_count, sizeof *marks);
    TRY_ALLOC(marks);
    for (uint32_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "filtering", i));
        if (expr_holds(condition, table, table_row_id(table, i)))
            mark_path(&parents, marks, i);
    }
    return list_marked(table, marks, ret);
}

struct weft_error *hierarchy_top(const struct weft_table *table, size_t limit,
                                 struct positions *ret) {
    AUTO(positions_free) struct positions parents = {0};
    TRY(hierarchy_parents(table, &parents));
    AUTO(positions_free) struct positions order = {0};
    bool sorted = table->order.column != WEFT_NO_COLUMN;
    TRY(sort_positions(table, &table->order, sorted, sorted ? limit : 0, &order));
    AUTO_FREE bool *marks = array_new(table->row_count, sizeof *marks);
    TRY_ALLOC(marks);

    size_t count = 0;
    uint32_t last = NO_ID;
    for (size_t i = 0; i < order.count && count < limit; i++) {
        last = order.items[i];
        count += mark_path(&parents, marks, last);
    }
    for (; count > limit; count--, last = parents.items[last]) // The last path may be too long.
        marks[last] = false;
    return list_marked(table, marks, ret);
}

/// Lists all positions so that siblings are in sorted order. Most rows of a call tree have no
/// sibling, and are spared the sorting.
static struct weft_error *sort_siblings(const struct weft_table *table,
                                        const struct positions *parents,
                                        const struct sort_key *keys, size_t key_count,
                                        struct positions *ret) {
    // By position plus one, so that the roots' NO_ID comes first.
    AUTO_FREE bool *branches = array_new(parents->count + 1, sizeof *branches);
    TRY_ALLOC(branches);
    for (uint32_t i = 0; i < parents->count; i++) // A first child follows its parent.
        branches[parents->items[i] + 1] |= parents->items[i] + 1 != i;

    TRY(make_room(table, ret));
    struct positions siblings = {ret->items};
    size_t end = ret->count = parents->count;
    for (uint32_t i = 0; i < parents->count; i++)
        ret->items[branches[parents->items[i] + 1] ? siblings.count++ : --end] = i;
    return sort_some_positions(table, keys, key_count, siblings);
}

struct weft_error *hierarchy_sort(const struct weft_table *table, const struct sort_key *keys,
                                  size_t key_count, struct positions *ret) {
    AUTO(positions_free) struct positions parents = {0};
    TRY(hierarchy_parents(table, &parents));
    TRY(sort_siblings(table, &parents, keys, key_count, ret));

    // Chain each row's children in sorted order, by adding them to the front from the last on.
    AUTO_FREE struct links {
        uint32_t child, sibling;
    } *links = array_new(table->row_count, sizeof *links);
    TRY_ALLOC(links);
    memset(links, 0xff, table->row_count * sizeof *links);
    uint32_t root = NO_ID;
    for (size_t i = ret->count; i-- > 0;) {
        uint32_t position = ret->items[i];
        uint32_t parent = parents.items[position];
        uint32_t *first = parent == NO_ID ? &root : &links[parent].child;
        links[position].sibling = *first;
        *first = position;
    }

    ret->count = 0;
    for (uint32_t at = root; at != NO_ID;) {
        ret->items[ret->count++] = at;
        uint32_t next = links[at].child;
        for (; next == NO_ID && at != NO_ID; at = parents.items[at])
            next = links[at].sibling;
        at = next;
    }
    return NULL;
}

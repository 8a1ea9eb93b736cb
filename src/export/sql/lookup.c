#include "export/sql/lookup.h"

#include "base/bisect.h"
#include "base/digest.h"
#include "table/cell.h"

enum {
    PROBES = 200,
};

/// The order of sort_positions(), with truth values as the numbers that SQL has for them.
static int compare_values(struct weft_cell a, struct weft_cell b) {
    if (a.type == WEFT_NULL || b.type == WEFT_NULL)
        return COMPARE(a.type == WEFT_NULL, b.type == WEFT_NULL);
    if (a.type == WEFT_TEXT && a.text == b.text)
        return 0;
    return cell_compare(a.type == WEFT_BOOL ? cell_int(a.boolean) : a,
                        b.type == WEFT_BOOL ? cell_int(b.boolean) : b);
}

static struct weft_cell cell_at(const struct weft_table *table, size_t position, size_t column) {
    return table_cell(table, table_row_id(table, position), column);
}

static size_t position_of(const struct lookup *lookup, size_t at) {
    const struct row_index *index = lookup->index;
    return index && index->state == INDEX_BUILT && !lookup->filters ? index->order.items[at] : at;
}

size_t lookup_position(const struct lookup *lookup) {
    return position_of(lookup, lookup->at);
}

/// Below, at or above 0 as a row comes before, among or after those that are wanted.
static int locate(struct lookup *lookup, size_t at) {
    const struct wanted_rows *wanted = &lookup->wanted;
    const struct sort_key *keys = lookup->index->keys;
    size_t position = position_of(lookup, at);
    lookup->rows_read++;
    for (size_t i = 0; i < wanted->equal_count; i++) {
        int order =
            compare_values(cell_at(lookup->table, position, keys[i].column), wanted->equal[i]);
        if (order)
            return order;
    }
    if (wanted->least.type == WEFT_NULL && wanted->most.type == WEFT_NULL)
        return 0;
    struct weft_cell value = cell_at(lookup->table, position, keys[wanted->equal_count].column);
    if (wanted->least.type != WEFT_NULL && compare_values(value, wanted->least) < 0)
        return -1;
    return value.type == WEFT_NULL || compare_values(value, wanted->most) > 0;
}

/// The first place from `low` to `high` for which locate() gives at least `order`.
static size_t search(struct lookup *lookup, size_t low, size_t high, int order) {
    return BISECT(i, low, high, locate(lookup, i) < order);
}

/// Joins mostly want few rows, so the end is sought in growing steps from the start.
static size_t search_end(struct lookup *lookup) {
    size_t low = lookup->at;
    size_t step = 1;
    for (; step <= lookup->end - low && locate(lookup, low + step - 1) <= 0; step *= 2)
        low += step;
    return search(lookup, low, MIN(low + step - 1, lookup->end), 1);
}

static bool is_in_order(struct lookup *lookup) {
    const struct row_index *index = lookup->index;
    struct weft_cell previous[MOST_KEYS] = {0};
    for (size_t position = 0; position < lookup->end; position++, lookup->rows_read++) {
        int order = position ? 0 : 1;
        for (size_t i = 0; i < index->key_count; i++) {
            struct weft_cell value = cell_at(lookup->table, position, index->keys[i].column);
            order = order ? order : compare_values(value, previous[i]);
            previous[i] = value;
        }
        if (order < 0)
            return false;
    }
    return true;
}

static void skip_unwanted(struct lookup *lookup) {
    while (lookup->filters && lookup->at < lookup->end && locate(lookup, lookup->at) != 0)
        lookup->at++;
}

struct weft_error *lookup_start(struct lookup *lookup, struct row_index *index) {
    lookup->index = index;
    lookup->at = 0;
    lookup->end = lookup->table->row_count;
    lookup->filters = false;
    if (!index)
        return NULL;
    if (index->state == INDEX_UNUSED) {
        index->state = is_in_order(lookup) ? INDEX_NEEDLESS : INDEX_SCANNED;
    } else if (index->state == INDEX_SCANNED) {
        TRY(sort_positions(lookup->table, index->keys, index->key_count, 0, &index->order));
        index->state = INDEX_BUILT;
        lookup->rows_read += lookup->end;
    }
    lookup->filters = index->state == INDEX_SCANNED;
    skip_unwanted(lookup);
    if (!lookup->filters) {
        lookup->at = search(lookup, 0, lookup->end, 0);
        lookup->end = search_end(lookup);
    }
    return NULL;
}

void lookup_next(struct lookup *lookup) {
    lookup->at++;
    lookup->rows_read += !lookup->filters;
    skip_unwanted(lookup);
}

double lookup_rows_per_value(const struct weft_table *table, size_t column) {
    size_t count = MIN(table->row_count, PROBES);
    if (count < 2)
        return 1;
    struct weft_cell values[PROBES];
    size_t equal_pairs = 0;
    size_t stride = table->row_count / count;
    for (size_t i = 0; i < count; i++) {
        values[i] = cell_at(table, i * stride + digest_word(0, i) % stride, column);
        for (size_t j = 0; j < i && values[i].type != WEFT_NULL; j++)
            equal_pairs += compare_values(values[i], values[j]) == 0;
    }
    double pairs = (double)(count * (count - 1)) / 2;
    return 1 + (double)equal_pairs / pairs * (double)(table->row_count - 1);
}

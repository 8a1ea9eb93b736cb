/// Finds the time order of rows that a reader could not report in order.
#include "model/builder_state.h"

struct keyed_row {
    uint64_t key;
    uint32_t id;
};

static int compare_rows(const void *left, const void *right) {
    const struct keyed_row *a = left;
    const struct keyed_row *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->id, b->id);
}

static inline struct keyed_row row_at(struct series times, const struct series *otherwise,
                                      uint32_t id) {
    uint64_t time = series_get(&times, id);
    return (struct keyed_row){time == UNKNOWN && otherwise ? series_get(otherwise, id) : time, id};
}

struct weft_error *order_rows(struct series times, const struct series *otherwise, size_t count,
                              uint32_t **ret) {
    *ret = NULL;
    AUTO_VEC(struct keyed_row) late = {0};
    uint64_t newest = 0;
    for (uint32_t id = 0; id < count; id++) {
        struct keyed_row row = row_at(times, otherwise, id);
        if (row.key < newest)
            TRY_ALLOC(vec_push(&late, row));
        newest = MAX(newest, row.key);
    }
    if (!late.count)
        return NULL;

    // Only the late rows are sorted; the others are merged with them.
    vec_sort(&late, compare_rows);
    uint32_t *order = array_new(count, sizeof *order);
    TRY_ALLOC(order);
    size_t placed = 0;
    size_t next_late = 0;
    newest = 0;
    for (uint32_t id = 0; id < count; id++) {
        struct keyed_row row = row_at(times, otherwise, id);
        if (row.key < newest)
            continue;
        newest = row.key;
        while (next_late < late.count && compare_rows(&late.items[next_late], &row) < 0)
            order[placed++] = late.items[next_late++].id;
        order[placed++] = id;
    }
    *ret = order;
    return NULL;
}

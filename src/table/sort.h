/// Stable sorting of row positions by columns, with nulls last in either direction.
#pragma once

#include "table/table.h"

/// Positions in a table's present order.
struct positions {
    uint32_t *items; ///< From malloc.
    size_t count;
};

static inline void positions_free(struct positions *positions) {
    free(positions->items);
}

/// Gives the table's positions in sorted order. If `limit` is not 0, it may leave out some of
/// those that would come after the first `limit`. The caller frees `ret`, also on failure.
MUST_CHECK struct weft_error *sort_positions(const struct weft_table *table,
                                             const struct sort_key *keys, size_t key_count,
                                             uint64_t limit, struct positions *ret);

/// Sorts any of the table's positions in place.
MUST_CHECK struct weft_error *sort_some_positions(const struct weft_table *table,
                                                  const struct sort_key *keys, size_t key_count,
                                                  struct positions positions);

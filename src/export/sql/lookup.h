/// Finds the rows of any table that have certain values, without reading all of it each time.
///
/// Rows that are in order of the keys are searched as they are. Others are scanned the first time,
/// and sorted into an index the second time, which is when a join shows itself.
#pragma once

#include "table/sort.h"

enum {
    MOST_KEYS = 4,
};

/// Rows whose first keys equal certain values, and whose next key may lie in a range.
/// Bounds are included. A null among `equal` matches null; as a bound, it is none.
struct wanted_rows {
    struct weft_cell equal[MOST_KEYS];
    size_t equal_count;
    struct weft_cell least, most;
};

enum index_state {
    INDEX_UNUSED,
    INDEX_SCANNED,
    INDEX_NEEDLESS, ///< The table is in order.
    INDEX_BUILT,
};

struct row_index {
    struct sort_key keys[MOST_KEYS]; ///< All ascending.
    size_t key_count;
    enum index_state state;
    struct positions order;
};

struct lookup {
    const struct weft_table *table;
    const struct row_index *index; ///< NULL for all rows.
    struct wanted_rows wanted;
    size_t at, end;
    bool filters;       ///< Some rows from `at` to `end` are not wanted.
    uint64_t rows_read; ///< Adds up over all uses.
};

/// Goes to the first row of `lookup->wanted` in `lookup->table`. `index` may be NULL.
MUST_CHECK struct weft_error *lookup_start(struct lookup *lookup, struct row_index *index);

void lookup_next(struct lookup *lookup);

/// The position in the table of the row that it is at.
size_t lookup_position(const struct lookup *lookup);

/// Estimates, from a few rows, how many share a value of the column.
double lookup_rows_per_value(const struct weft_table *table, size_t column);

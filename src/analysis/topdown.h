/// What the files of the table "topdown" share.
#pragma once

#include "analysis/grouping.h"
#include "analysis/topdown_sums.h"

/// What a row stands for, beside its kind of core. Fields that the keys do not determine are 0.
struct topdown_item {
    uint32_t group;
    uint32_t place; ///< Any one in the function, or NO_ID.
    uint32_t execution;
    uint32_t interval;
};

/// The table's data. A row id is an entry of `sums`.
struct topdown_rows {
    struct grouping grouping;
    struct topdown_sums sums;
    unsigned level;
    uint64_t interval, first_time; ///< The length of a time slice, or 0, and the start of slice 0.
    VEC(struct topdown_item) items;
    struct map by_function;     ///< (group, function) to subject.
    struct series by_execution; ///< Likewise, an execution.
    struct map item_ids; ///< (subject, interval) to item. With no intervals, a subject is an item.
    struct strpool bars;
    uint32_t cached_row; ///< Plus one. A row's cells are mostly read in turn.
    struct shares cached;
};

// topdown_notes.c

/// Warns of events that are missing, and of what distorts the shares.
MUST_CHECK struct weft_error *topdown_add_warnings(struct weft_table *table);

/// Says why a trace gives no shares, and what to do about it.
ERROR_RESULT struct weft_error *topdown_no_model(const struct weft_trace *trace,
                                                 const struct topdown_setup *setup,
                                                 const char *models);

/// Adds what only people need: a bar for each row, and what the largest share means. Where the
/// table must fit `width` columns, the shares get shorter headings.
MUST_CHECK struct weft_error *topdown_dress_for_text(struct weft_table *table, size_t width);

/// The columns that depend on a trace's events.
#pragma once

#include "model/trace.h"
#include "table/table.h"

static inline enum unit event_unit(const struct event *event) {
    return event->is_clock ? UNIT_NS : UNIT_COUNT;
}

/// False if very many events make the rows too large for memory. A small file can ask for that,
/// since the cost is the product of two things that it lists.
bool table_size_fits(size_t rows, size_t events);

/// Fails unless the size fits.
MUST_CHECK struct weft_error *check_table_size(size_t rows, size_t events);

/// Adds `column` under the name of the event followed by `suffix`.
MUST_CHECK struct weft_error *add_event_column(struct weft_table *table, const struct event *event,
                                               const char *suffix, struct column column);

/// Adds a column for each of `events`, named after it, whose `arg` is the event's id; and then
/// the ratios between them.
MUST_CHECK struct weft_error *
add_counter_columns(struct weft_table *table, const struct event_list *events, column_getter *get);

struct ratio_columns {
    const char *operand_suffix; ///< Of the columns that are divided: "_self".
    const char *name_suffix;
    unsigned flags;
};

/// Adds `ipc` and each other ratio whose two events have columns, unless its name is taken.
/// Both must count the same modes: user instructions over all cycles would be no IPC.
MUST_CHECK struct weft_error *add_ratio_columns(struct weft_table *table,
                                                const struct event_list *events,
                                                struct ratio_columns how);

/// Has the table answer the name of a count or ratio that it lacks with how to record it.
void explain_absent_counts(struct weft_table *table, const struct weft_trace *trace);

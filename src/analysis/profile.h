/// What `report`, `tree` and `callers` share: samples added up by stack, and rows that have a
/// self and a total for each event.
#pragma once

#include "analysis/grouping.h"
#include "base/strbuf.h"

/// The events that a profile shows, the primary one first: cycles, else a clock, else the most
/// sampled. Events that were sampled at switches are among them only if the user named them.
struct profile_events {
    uint32_t *ids; ///< Into the trace's `source_events`.
    size_t count;
};

MUST_CHECK struct weft_error *profile_events_find(const struct selection *selection,
                                                  struct profile_events *ret);
void profile_events_free(struct profile_events *events);

/// All selected samples of one event that have one stack and one group.
struct stack_count {
    uint32_t stack, group;
    uint32_t event; ///< A position in the profile's `events`.
    uint32_t samples;
    uint64_t weight; ///< 0 if the weights are unknown.
};

struct profile_cell {
    uint64_t self, total;
    uint32_t self_samples, total_samples;
};

/// About one event, over all selected samples.
struct profile_sum {
    uint64_t weight, samples;
    bool has_weights, has_stacks, from_reads, is_traced;
};

/// A table that uses add_profile_columns() starts its data with this.
struct profile {
    struct grouping grouping;
    /// Set before profile_init() if nothing finer than functions will be asked for. One stack then
    /// stands for all that differ from it only in the address within their leaf function.
    bool whole_functions;
    struct profile_events events;
    struct profile_sum *sums;
    VEC(struct stack_count) counts;

    VEC(uint32_t) places;           ///< By row, a place that it stands for, or NO_ID.
    VEC(struct profile_cell) cells; ///< By row and event.
};

/// Adds up the selected samples. The profile is the caller's to free, also on failure.
MUST_CHECK struct weft_error *profile_init(struct profile *profile, const struct weft_trace *trace,
                                           const struct weft_table_options *options, unsigned keys);

/// Call this before walking the stack of each count in turn. Now and then it reports progress, and
/// walks the next stacks side by side so that their cache misses overlap.
MUST_CHECK struct weft_error *profile_before_walk(const struct profile *profile, size_t index);

/// Appends a row with nothing in it yet.
MUST_CHECK struct weft_error *profile_add_row(struct profile *profile, uint32_t place);

/// Adds a count to a row's total, and if the row is where the samples were, to its self too.
static inline void profile_charge(struct profile *profile, uint32_t row,
                                  const struct stack_count *count, bool is_self) {
    struct profile_cell *cell = &profile->cells.items[row * profile->events.count + count->event];
    cell->total = add_known(cell->total, count->weight);
    cell->total_samples += count->samples;
    if (is_self) {
        cell->self = add_known(cell->self, count->weight);
        cell->self_samples += count->samples;
    }
}

enum profile_focus {
    FOCUS_SELF_ONLY,
    FOCUS_SELF,  ///< Text shows the primary event's self and total, and the others' self.
    FOCUS_TOTAL, ///< The other way round.
};

/// Adds the columns of each event and their ratios.
MUST_CHECK struct weft_error *add_count_columns(struct weft_table *table, enum profile_focus focus);

/// Likewise, and sorts by the primary event.
MUST_CHECK struct weft_error *add_profile_columns(struct weft_table *table,
                                                  enum profile_focus focus);

/// Adds the columns that name a row's place, as far as the BY_CODE keys determine them.
MUST_CHECK struct weft_error *add_place_columns(struct weft_table *table, unsigned keys);

/// Warns if no selected source has call stacks.
MUST_CHECK struct weft_error *profile_warn_if_flat(struct weft_table *table);

/// Warns, once for each, of the modules whose rows lack lines.
MUST_CHECK struct weft_error *profile_warn_of_lines(struct weft_table *table);

/// Frees what only the making of rows needs, and warns of what the rows cannot show.
MUST_CHECK struct weft_error *profile_finish(struct weft_table *table,
                                             const struct weft_table_options *options);

void profile_free(struct profile *profile);

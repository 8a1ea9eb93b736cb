/// Adds up top-down counts into the rows of a table, apart for each kind of core.
#pragma once

#include "analysis/selection.h"
#include "analysis/topdown_setup.h"

/// What one execution, interval or sample counted on one kind of core.
struct topdown_piece {
    size_t core;
    uint32_t thread, cpu, execution, stack;
    struct slice slice;
    enum quality quality;
    struct {
        enum term term;
        uint64_t value; ///< Over the whole of the slice's interval.
    } counts[TERMS];
    size_t count;
    uint64_t uncounted; ///< The terms whose events the trace has, but that were not counted here.
};

static inline uint64_t term_bit(enum term term) {
    return (uint64_t)1 << term;
}

/// An entry holds one item on one kind of core. What an item is, is up to the table.
struct topdown_sums {
    struct topdown_setup setup;
    enum count_view view;
    struct series counts[TERMS]; ///< By entry.
    /// By entry: the part of a term's count that has no cycles or slots to be divided by, and the
    /// cycles or slots during which the term was not counted.
    struct series unmatched[TERMS], missed[TERMS];
    bool has_gaps;         ///< Else those two are empty.
    struct series quality; ///< By entry; unknown if nothing was added to it.
    uint32_t cached_item;  ///< Plus one.
    struct shares cached;
};

static inline size_t topdown_entry(const struct topdown_sums *sums, size_t item, size_t core) {
    return item * sums->setup.count + core;
}

/// The sums are the caller's to free, also on failure.
MUST_CHECK struct weft_error *topdown_sums_init(struct topdown_sums *sums,
                                                const struct weft_trace *trace, const char *models,
                                                enum count_view preferred);

typedef struct weft_error *topdown_visitor(void *context, const struct topdown_piece *piece);

/// Visits all that is selected. With `in_executions`, only what was counted inside one is wanted.
MUST_CHECK struct weft_error *topdown_walk(const struct topdown_sums *sums,
                                           const struct selection *selection, bool in_executions,
                                           topdown_visitor *visit, void *context);

/// Adds the part of a piece that `slice` covers to an item.
MUST_CHECK struct weft_error *topdown_add(struct topdown_sums *sums, size_t item,
                                          const struct topdown_piece *piece,
                                          const struct slice *slice);

/// The worst among the counts of an entry to which something was added.
enum quality topdown_entry_quality(const struct topdown_sums *sums, size_t entry);

struct shares topdown_entry_shares(const struct topdown_sums *sums, size_t entry);

/// One share of an item over all kinds of core, each weighted by its slots.
struct weft_cell topdown_item_cell(struct topdown_sums *sums, uint32_t item, size_t share);

/// The column of one share; its `arg` is the enum share.
struct column topdown_column(const struct topdown_sums *sums, enum share share, column_getter *get);

/// Whether any of the cores has a share for its SMT sibling.
bool topdown_has_contention(const struct topdown_setup *setup);

/// Adds a column for each share that the trace has the events for.
MUST_CHECK struct weft_error *add_known_share_columns(struct weft_table *table,
                                                      const struct topdown_sums *sums,
                                                      column_getter *get);

void topdown_sums_free(struct topdown_sums *sums);

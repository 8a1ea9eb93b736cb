/// Which threads and items of an Intel PT trace the user asked for.
#pragma once

#include "analysis/selection.h"
#include "pt/cursor.h"

struct traced_threads {
    struct selection selection;
    /// For pt_thread_at(). Those without items are left out, unless --tid names them.
    VEC(uint32_t) indexes;
};

/// A trace without Intel PT has no such threads. The caller frees them, also on failure.
MUST_CHECK struct weft_error *traced_threads_init(struct traced_threads *threads,
                                                  const struct weft_trace *trace,
                                                  const struct weft_table_options *options);

/// Fails, naming the threads that were traced, if none is selected.
MUST_CHECK struct weft_error *traced_threads_require(const struct traced_threads *threads);

/// Adds a warning to an empty table that says why it is.
MUST_CHECK struct weft_error *traced_threads_explain_empty(const struct traced_threads *threads,
                                                           struct weft_table *table);

void traced_threads_free(struct traced_threads *threads);

static inline uint32_t traced_tid(const struct weft_trace *trace, uint32_t index) {
    return trace->threads.items[pt_thread_at(trace, index)->thread].tid;
}

/// Goes over the selected items of one thread:
///
///     while (item_walk_find(&walk))
///         use(pt_cursor_item(walk.cursor)), item_walk_pass(&walk, 1);
///     TRY(item_walk_finish(&walk));
struct item_walk {
    const struct selection *selection;
    struct weft_cursor *cursor;
    uint32_t thread;           ///< In the model.
    uint64_t first_id, end_id; ///< Of the selected time.
    bool events, instructions; ///< They are shown. Errors always are.
    uint64_t left;             ///< Instructions that may yet be shown.
    uint64_t steps;
    struct weft_error *cancellation;
};

/// Follows the options `forwards`, `id`, `skip`, `count`, `events` and `only_events`. The caller
/// frees the walk, also on failure.
MUST_CHECK struct weft_error *item_walk_init(struct item_walk *walk,
                                             const struct traced_threads *threads, uint32_t index,
                                             const struct weft_table_options *options);

/// Whether the cursor is on an item of the selected time.
static inline bool item_walk_is_inside(const struct item_walk *walk) {
    return weft_cursor_id(walk->cursor) - walk->first_id < walk->end_id - walk->first_id;
}

/// Reports progress now and then, for a loop that moves the cursor itself. False once the walk is
/// cancelled.
bool item_walk_goes_on(struct item_walk *walk);

/// Whether --cpu, --comm and --during select the current item.
bool item_walk_admits(const struct item_walk *walk);

/// Moves on to an item that is shown, unless it is on one. False if there is none.
bool item_walk_find(struct item_walk *walk);

/// Moves past that item, and perhaps some that follow and are shown too: `most` at most in all.
/// Returns how many.
uint64_t item_walk_pass(struct item_walk *walk, uint64_t most);

/// Why one of the cursor's moves failed, or NULL.
MUST_CHECK struct weft_error *check_moves(const struct weft_cursor *cursor);

/// Why the walk ended early, or NULL.
MUST_CHECK struct weft_error *item_walk_finish(struct item_walk *walk);

void item_walk_free(struct item_walk *walk);

/// Reaches items in any order, keeping cursors for a few threads. One with only `trace` is empty.
struct item_finder {
    const struct weft_trace *trace;
    struct weft_cursor *cursors[16];
    uint32_t owners[16];
};

/// Borrows a cursor that stands on the item, which must exist. NULL if it cannot be decoded.
struct weft_cursor *item_finder_go(struct item_finder *finder, uint32_t index, uint64_t id);

void item_finder_free(struct item_finder *finder);

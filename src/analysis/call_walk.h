/// The calls that one thread of an Intel PT trace made, as a stream. Memory follows the depth of
/// the calls, and not their number.
///
/// Calls form trees, and whatever hides instructions ends a tree. A tail call lies inside the
/// function that made it, and inlined code is a call too. A function that is only returned into is
/// a call whose start was not seen: it holds all of its tree that came before.
#pragma once

#include "analysis/traced_code.h"
#include "analysis/traced_items.h"

struct traced_call {
    uint32_t index; ///< Of the thread, for pt_thread_at().
    uint32_t scope; ///< In the walk's `code`.
    uint32_t depth; ///< From 0.
    bool start_seen;
    uint64_t first_id;
    uint64_t time; ///< Of the beginning or the end, on the trace's clock; or UNKNOWN.

    // Known at its end.
    bool end_seen;
    uint64_t last_id;
    uint64_t instructions, self; ///< With and without those of the calls in it.
};

/// Instructions of the innermost call, with no other call between them.
struct call_segment {
    uint64_t first_id, last_id;
    uint32_t first_site, last_site;
};

/// Any function may be NULL. An error from one ends the walk.
struct call_visitor {
    struct weft_error *(*begin)(void *context, const struct traced_call *call);
    struct weft_error *(*end)(void *context, const struct traced_call *call);
    struct weft_error *(*segment)(void *context, const struct call_segment *segment);
    /// Errors with no instruction between them. No call is open.
    struct weft_error *(*errors)(void *context, uint64_t first_id, uint64_t last_id);
    void *context;
    bool wants_times;      ///< Else they are UNKNOWN, which is faster.
    bool cpus_split_trees; ///< A change of CPU ends a tree, as it does in LLDB.
};

/// Walks the selected part of the thread at `index` of pt_thread_at(), oldest first.
MUST_CHECK struct weft_error *call_walk(const struct traced_threads *threads, uint32_t index,
                                        struct traced_code *code,
                                        const struct call_visitor *visitor);

/// When the instruction under the cursor was over, or UNKNOWN. It moves the cursor.
uint64_t call_end_time(struct weft_cursor *cursor);

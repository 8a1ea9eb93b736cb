/// Sums one recording by the trace's own ids, and only then looks up the diff's rows by name.
#pragma once

#include "analysis/diff_state.h"
#include "analysis/selection.h"

/// All of one measure that one thread name has at one stack or function.
struct piece {
    uint32_t thread, measure;
    uint32_t code; ///< A stack if the diff is inclusive, and else a function; or NO_ID.
    struct amount amount;
};

struct pieces {
    struct diff *diff;
    const struct weft_trace *trace;
    const struct progress *progress;
    // Names plus one, as far as they have been looked up, so that NO_ID is stored as 0.
    struct series threads, modules, functions;

    struct map ids;
    VEC(struct piece) list;
    struct route *routes; ///< By function plus one, so that NO_ID comes first.
};

/// The pieces are the caller's to free, also on failure.
MUST_CHECK struct weft_error *pieces_init(struct pieces *pieces, struct diff *diff,
                                          const struct selection *s);

MUST_CHECK struct weft_error *pieces_add_known(struct pieces *pieces, uint32_t measure,
                                               uint32_t thread, uint32_t code, uint64_t value);

/// Adds one value, which may be UNKNOWN, of a measure, which may be NO_ID.
MUST_CHECK static inline struct weft_error *pieces_add(struct pieces *pieces, uint32_t measure,
                                                       uint32_t thread, uint32_t code,
                                                       uint64_t value) {
    return measure == NO_ID || !value || value == UNKNOWN
               ? NULL
               : pieces_add_known(pieces, measure, thread, code, value);
}

/// Moves all that has been added to the diff's rows, as one recording of a side.
MUST_CHECK struct weft_error *pieces_end_recording(struct pieces *pieces, enum side side);

void pieces_free(struct pieces *pieces);

/// The selected rows of a trace, thread by thread.
#pragma once

#include "analysis/selection.h"

/// The ids of some rows of the trace, sorted by thread and otherwise in their own order.
struct by_thread {
    uint32_t *ids;
    size_t *starts; ///< Thread N has the ids from starts[N] up to starts[N + 1].
};

enum row_kind {
    ROWS_EXECUTIONS,
    ROWS_SAMPLES,
    ROWS_TALLIES,
};

/// The caller frees the rows, also on failure.
MUST_CHECK struct weft_error *by_thread_init(struct by_thread *rows, const struct selection *s,
                                             enum row_kind kind);

void by_thread_free(struct by_thread *rows);

struct thread_rows {
    const uint32_t *at, *end;
};

static inline struct thread_rows ids_of(const struct by_thread *rows, uint32_t thread) {
    return (struct thread_rows){rows->ids + rows->starts[thread],
                                rows->ids + rows->starts[thread + 1]};
}

/// The selected rows of a trace, thread by thread.
#pragma once

#include "analysis/selection.h"
#include "base/buckets.h"

enum row_kind {
    ROWS_EXECUTIONS,
    ROWS_SAMPLES,
    ROWS_TALLIES,
};

/// The caller frees the rows, also on failure.
MUST_CHECK struct weft_error *by_thread_init(struct buckets *rows, const struct selection *s,
                                             enum row_kind kind);

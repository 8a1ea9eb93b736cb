/// The caller's progress callback, which is also how long work gets cancelled.
#pragma once

#include "base/error.h"

enum {
    PROGRESS_STEP = 1 << 16, ///< Rows.
};

struct progress {
    weft_progress_fn *callback; ///< May be NULL.
    void *context;
};

MUST_CHECK static inline struct weft_error *
progress_report(const struct progress *progress, const char *stage, uint64_t done, uint64_t total) {
    if (!progress->callback || progress->callback(progress->context, stage, done, total))
        return NULL;
    return error_create(WEFT_ERROR_CANCELLED, NULL, "cancelled while %s", stage);
}

/// The same for a loop to call at each row: it reports only now and then.
MUST_CHECK static inline struct weft_error *
progress_step(const struct progress *progress, const char *stage, uint64_t done, uint64_t total) {
    return UNLIKELY((done + 1) % PROGRESS_STEP == 0) ? progress_report(progress, stage, done, total)
                                                     : NULL;
}

/// The selected samples, or the waits, added up by stack and thread: what the formats without a
/// time line hold.
#pragma once

#include "export/walk.h"

/// An event's weight, or the number of its samples.
struct measure {
    const char *name;
    bool is_time;        ///< It counts nanoseconds.
    bool counts_samples; ///< Or waits.
};

struct stack_sum {
    uint32_t stack; ///< May be NO_ID.
    uint32_t thread;
};

/// A zeroed one is empty.
struct stack_sums {
    VEC(struct measure) measures; ///< The one to show by default comes first.
    VEC(struct stack_sum) rows;   ///< In order of first appearance.
    VEC(uint64_t) values;         ///< By row and measure.
    struct arena strings;
};

/// Having nothing to add up is an error. The caller frees the sums, also on failure.
MUST_CHECK struct weft_error *stack_sums_init(struct stack_sums *sums, struct export_job *job,
                                              enum walk_scope scope);

/// A value for each measure.
static inline uint64_t *stack_sums_values(const struct stack_sums *sums, size_t row) {
    return &sums->values.items[row * sums->measures.count];
}

/// Call this before walking the stack of each row in turn; see stacks_prefetch().
void stack_sums_look_ahead(const struct stack_sums *sums, const struct code *code, size_t row);

void stack_sums_free(struct stack_sums *sums);

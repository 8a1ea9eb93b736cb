/// How long a thread waited, and where in its code it was.
#pragma once

#include "analysis/selection.h"

struct wait_sites {
    const struct code *code;
    struct series stacks; ///< By execution: of the wait before it.
    struct series places; ///< By stack, as far as they have been asked for.
};

/// The sites are the caller's to free, also on failure.
MUST_CHECK struct weft_error *wait_sites_init(struct wait_sites *sites,
                                              const struct weft_trace *trace);

/// The stack of the wait before an execution, or NO_ID.
static inline uint32_t wait_stack(const struct wait_sites *sites, uint32_t execution) {
    return series_id(&sites->stacks, execution);
}

/// The one place that says most about a waiting stack. Every stack ends in the scheduler, so this
/// is the innermost place in the program itself; failing that, in a library, or in the kernel.
MUST_CHECK struct weft_error *wait_place(struct wait_sites *sites, uint32_t stack, uint32_t *ret);

void wait_sites_free(struct wait_sites *sites);

/// The selected length of the wait before an execution, or UNKNOWN. A wait that is left out since
/// the thread may have run during it is counted in `*unseen`.
static inline uint64_t selected_wait(const struct selection *s, uint32_t id, uint64_t *unseen) {
    const struct executions *all = &s->trace->executions;
    if (!selection_admits_execution(s, id))
        return UNKNOWN;
    struct slice slice =
        selection_slice(s, execution_gap(s->trace, id).left, series_get(&all->start, id));
    *unseen += slice.selected && execution_follows_unseen(all, id);
    return slice.selected ? slice.length : UNKNOWN;
}

MUST_CHECK struct weft_error *warn_of_unseen_waits(struct warnings *warnings, uint64_t count);

/// Merges runs of events that are each in time order. A reader keeps one cursor for each run,
/// so input that is nearly in order costs almost nothing. A zeroed merger is empty.
///
/// The runs play a tournament. Unlike a heap, that takes the same steps whichever of them wins,
/// which matters because no processor can guess which CPU's event is next.
#pragma once

#include "base/base.h"

struct merger_entry {
    uint64_t time; ///< Of the run's next event.
    void *run;
};

struct merger_match {
    uint64_t time;
    size_t seat; ///< The winner's. Runs that were added earlier have lower ones, and win ties.
};

struct merger {
    struct merger_entry first;
    struct merger_match *tree; ///< The final is at 1, and the seats are from `seats` on.
    void **runs;               ///< By seat; NULL once the run has ended.
    size_t seats, taken;
};

/// False if memory ran out. `run` is not NULL.
MUST_CHECK bool merger_add(struct merger *merger, uint64_t time, void *run);

/// The run whose event is next, or NULL.
static inline const struct merger_entry *merger_first(const struct merger *merger) {
    return merger->first.run ? &merger->first : NULL;
}

/// Until this time, the first run's events come before those of all others.
uint64_t merger_horizon(const struct merger *merger);

/// Says that the first run's next event is now at `time`.
void merger_advance(struct merger *merger, uint64_t time);

/// Says that the first run has ended.
void merger_remove(struct merger *merger);

void merger_free(struct merger *merger);

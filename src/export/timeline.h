/// What the formats with a time line share: its range, and what they say about an execution.
#pragma once

#include "export/by_thread.h"
#include "export/export.h"

/// A zeroed one is empty.
struct timeline {
    struct export_job *job;
    uint64_t start, end; ///< Of the selection, on the trace's clock.
    struct buckets executions, tallies;
    struct weft_table *table; ///< The executions.
    VEC(size_t) details;      ///< Its columns that a time line does not show by itself.
    bool lacks_times;         ///< timeline_time() was asked for an unknown one.
};

/// The caller frees the time line, also on failure.
MUST_CHECK struct weft_error *timeline_init(struct timeline *timeline, struct export_job *job);

/// A time as it is written. An unknown one is put at the start.
static inline uint64_t timeline_time(struct timeline *timeline, uint64_t time) {
    uint64_t origin = timeline->job->selection.origin;
    timeline->lacks_times |= time == UNKNOWN;
    time = time == UNKNOWN ? timeline->start : time;
    return time < origin ? 0 : time - origin;
}

/// When a thread's track begins: at its birth, if the time line has that. `thread` may be NO_ID.
static inline uint64_t timeline_birth(const struct timeline *timeline, uint32_t thread) {
    uint64_t birth = thread == NO_ID ? UNKNOWN : timeline->job->trace->threads.items[thread].birth;
    return birth > timeline->start && birth <= timeline->end ? birth : timeline->start;
}

static inline const struct column *timeline_detail(const struct timeline *timeline, size_t index) {
    return &timeline->table->columns.items[timeline->details.items[index]];
}

static inline struct weft_cell timeline_cell(const struct timeline *timeline, uint32_t execution,
                                             size_t index) {
    return table_cell(timeline->table, execution, timeline->details.items[index]);
}

/// Warns of what had no time.
MUST_CHECK struct weft_error *timeline_finish(struct timeline *timeline);

void timeline_free(struct timeline *timeline);

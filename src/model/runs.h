/// Runs of records that wait in a merger, each holding on to its chunk of the input.
#pragma once

#include "input/chunks.h"
#include "model/merger.h"

/// Consecutive records of one chunk, in time order.
struct run {
    struct chunk *chunk;
    size_t position, end;
    uint64_t last_time; ///< Of its last record, for a reader that has a use for it.
};

/// Adds a run whose first record is at `time`.
MUST_CHECK struct weft_error *runs_add(struct merger *merger, uint64_t time, struct run run);

/// Says that the first run has ended.
void runs_drop_first(struct merger *merger, struct chunk_store *store);

/// Frees the merger and the runs that are left in it.
void runs_free(struct merger *merger, struct chunk_store *store);

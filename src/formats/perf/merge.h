/// Applies the records of runs in time order.
#pragma once

#include "formats/perf/reader.h"

/// Set `reader` and `total`, and zero the rest.
struct merge {
    struct perf_reader *reader;
    struct merger merger;
    uint64_t scanned, total, waiting; ///< Bytes, for the progress bar.
};

/// Adds a run of whole records, of which the first is at `time`.
MUST_CHECK struct weft_error *merge_add(struct merge *merge, uint64_t time, struct run run);

/// Applies the records that are not after `limit`.
MUST_CHECK struct weft_error *merge_until(struct merge *merge, uint64_t limit);

MUST_CHECK struct weft_error *merge_report_progress(const struct merge *merge);

void merge_free(struct merge *merge);

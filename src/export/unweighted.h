/// For a format that cannot hold weights, and a walk of one event.
#pragma once

#include "export/walk.h"

/// Traced events come in pieces of any size, whose number means nothing, so they must be sampled
/// anew. Returns how many events a new sample is to stand for, or 0 if the event is not traced.
uint64_t resampling_period(const struct sample_walk *walk);

/// Warns of the function whose share of the samples is furthest from its share of the weights, if
/// that is far.
MUST_CHECK struct weft_error *warn_of_skew(struct export_job *job, const struct sample_walk *walk);

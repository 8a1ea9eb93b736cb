/// For a format that cannot hold weights: how far counting the samples misleads.
#pragma once

#include "export/walk.h"

/// Warns of the function whose share of the samples is furthest from its share of the weights, if
/// that is far. The walk is of one event.
MUST_CHECK struct weft_error *warn_of_skew(struct export_job *job, const struct sample_walk *walk);

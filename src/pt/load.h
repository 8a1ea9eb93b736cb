/// The stage of loading that decodes Intel PT.
#pragma once

#include "model/builder.h"

/// Decodes the streams that the reader has left in the trace, if any, and reports counts, samples
/// and losses. The builder must be settled. A build that cannot decode only warns.
MUST_CHECK struct weft_error *pt_load(struct builder *builder,
                                      const struct weft_open_options *options);

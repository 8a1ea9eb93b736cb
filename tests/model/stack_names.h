/// Loads traces and spells their stacks. What is returned lives until exit.
#pragma once

#include "model/trace.h"
#include "support/perf_writer.h"

/// A writer whose trace may use the files, and the vdso, that are found here.
struct pw *trace_of_this_host(const char *architecture);

const struct weft_trace *load_stacks(const char *path);

/// A sample's functions from the root to the leaf, between spaces. C++ parameters are left out,
/// and code with no name is "?". Unless `own` is NULL, a run of frames in any other module is that
/// module's name.
const char *spell_stack(const struct weft_trace *trace, uint32_t sample, const char *own);

/// How many of the trace's warnings hold `part`.
size_t count_warnings(const struct weft_trace *trace, const char *part);

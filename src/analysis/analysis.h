/// The questions that can be asked of a trace.
#pragma once

#include "table/document.h"

/// The name of the table at `index`, or NULL past the last one.
const char *analysis_name(size_t index);

/// The parts of a trace (bits of enum weft_skip) that this table, with these options, never reads.
unsigned analysis_skip(const char *name, const struct weft_table_options *options);

/// Whether it needs debug information even when inlined functions are folded.
bool analysis_needs_lines(const char *name, const struct weft_table_options *options);

/// Whether the table is about one function, which its options must name.
bool analysis_needs_function(const char *name);

/// Applies the options for rows and columns to any table.
MUST_CHECK struct weft_error *analysis_shape(struct weft_table *table,
                                             const struct weft_table_options *options);

/// Computes the table called `name` and applies all of `options`, which must be whole.
MUST_CHECK struct weft_error *analysis_table(const struct weft_trace *trace, const char *name,
                                             const struct weft_table_options *options,
                                             struct weft_table **ret);

/// The table with no rows and only the columns that every trace has, for help texts.
MUST_CHECK struct weft_error *analysis_describe(const char *name, struct weft_table **ret);

/// The same with the columns that `by` and `level` give. Other options are ignored.
MUST_CHECK struct weft_error *analysis_describe_with(const char *name,
                                                     const struct weft_table_options *options,
                                                     struct weft_table **ret);

/// What the trace is and holds. The document is the caller's to free, also on failure.
MUST_CHECK struct weft_error *analysis_info(const struct weft_trace *trace,
                                            const struct weft_table_options *options,
                                            struct document *document);

/// One screen on where the time went, how far to trust the trace, and what to run next.
MUST_CHECK struct weft_error *analysis_summary(const struct weft_trace *trace,
                                               const struct weft_table_options *options,
                                               struct document *document);

/// The tables of a trace as databases see them: all of them, whole, with the columns for joins.
#pragma once

#include "export/export.h"

/// The selection of `options`, and `argument` as the table's function or else its --by keys.
struct weft_table_options catalog_options(const char *name, const char *argument,
                                          const struct weft_table_options *options);

/// Computes a table of the part of the trace that `options` selects, and shows the columns that a
/// database gets. If the trace lacks what the table needs, it has no rows, and a warning says why.
/// `argument` may be NULL. With no `trace`, the table has only the columns that every trace has.
MUST_CHECK struct weft_error *catalog_open(const struct weft_trace *trace, const char *name,
                                           const char *argument,
                                           const struct weft_table_options *options,
                                           struct weft_table **ret);

/// The name of the next table that exports hold, or NULL. `*index` starts at 0.
const char *catalog_next(size_t *index);

struct table_stage {
    char text[48];
};

/// What the progress callback is told of the work on such a table: "exporting samples".
struct table_stage catalog_stage(const char *action, const char *name);

/// Computes such a table, and adds to the job's warnings those that bear on an export.
/// It fails if the selection holds nothing.
MUST_CHECK struct weft_error *catalog_open_for_export(struct export_job *job, const char *name,
                                                      struct weft_table **ret);

/// Copies the warnings that `list` lacks, except those of the kind `except` (0 for none).
MUST_CHECK struct weft_error *catalog_copy_warnings(const struct weft_table *table,
                                                    enum weft_error_code except,
                                                    struct warnings *list);

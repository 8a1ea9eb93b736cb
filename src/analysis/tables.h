/// The makers of each table. Each applies the selection and gives its default order; analysis.c
/// checks what the table needs beforehand, and applies the user's shape afterwards.
#pragma once

#include "model/trace.h"
#include "table/table.h"

/// Gives a table that has nothing yet its data, rows and columns.
typedef struct weft_error *table_maker(const struct weft_trace *trace,
                                       const struct weft_table_options *options,
                                       struct weft_table *table);

/// The table as `make` gives it, with no check of needs and without the user's shape.
MUST_CHECK struct weft_error *make_table(table_maker *make, const struct weft_trace *trace,
                                         const struct weft_table_options *options,
                                         struct weft_table **ret);

MUST_CHECK table_maker threads_table, executions_table, samples_table, waits_table,
    migrations_table;
MUST_CHECK table_maker report_table, tree_table, callers_table, annotate_table;
MUST_CHECK table_maker machine_table, sources_table, counters_table, losses_table, modules_table;
MUST_CHECK table_maker topdown_table, instructions_table, calls_table;
MUST_CHECK table_maker stacks_table, frames_table;

/// The build id of each module as text, or NULL, in the table's arena. NULL if memory ran out.
const char *const *spell_build_ids(struct weft_table *table, const struct code *code);

/// The bits of enum weft_skip for the table "topdown".
unsigned topdown_skip(const struct weft_table_options *options);

/// Says what the trace lacks for a table, and how to record it; NULL if it lacks nothing.
typedef struct weft_error *table_need(const struct weft_trace *trace,
                                      const struct weft_table_options *options);

MUST_CHECK table_need need_executions, need_cpus, need_samples, need_profile, need_topdown, need_pt;

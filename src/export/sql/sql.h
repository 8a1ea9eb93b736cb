/// SQL over a trace's tables, and their export as an SQLite database (docs/query.md).
#pragma once

#include "export/export.h"

extern const struct export_format sqlite_export;

/// What a query has cost.
struct sql_work {
    size_t tables;      ///< Computed.
    uint64_t rows;      ///< Handed to SQLite.
    uint64_t rows_read; ///< Those, and all that were read to find them or to build an index.
};

struct sql_request {
    const char *text;
    /// The selection applies to the tables that are read, the fields for rows to the result.
    const struct weft_table_options *options;
    struct sql_work *work; ///< May be NULL.
};

/// Does the checks that need no trace.
MUST_CHECK struct weft_error *sql_check(const char *text);

/// The parts of a trace (bits of enum weft_skip) that a query never reads.
unsigned sql_skip(const char *text, const struct weft_table_options *selection);

/// Whether the statement itself limits the rows of its result.
bool sql_has_limit(const char *text);

/// Runs one statement that only reads. The result borrows nothing from the trace.
MUST_CHECK struct weft_error *sql_query(const struct weft_trace *trace,
                                        const struct sql_request *request, struct weft_table **ret);

/// A table with a row for each column of each table. With no trace, those that all traces have.
MUST_CHECK struct weft_error *sql_schema(const struct weft_trace *trace,
                                         const struct weft_table_options *options,
                                         struct weft_table **ret);

/// Tables and documents as text for people, or as CSV and JSON for programs (docs/output.md).
#pragma once

#include "table/document.h"

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_CSV,
    OUTPUT_JSON,
    OUTPUT_JSONL,
};

struct output_style {
    enum output_format format;
    struct progress progress; ///< Hears of the lines that a table has taken so far.

    // For text only.
    size_t width; ///< In terminal columns; 0 is unlimited.
    bool colour;
};

/// The name of the format whose value is `index`, or NULL past the last one.
const char *output_format_name(size_t index);

/// The format called `name`, or an error that gives the nearest.
MUST_CHECK struct weft_error *output_format_parse(const char *name, enum output_format *ret);

enum {
    WRITE_SIZE = 1 << 16, ///< As much text as is worth gathering before it is written.
};

/// Writes and flushes all of `text`, and empties it.
MUST_CHECK struct weft_error *write_gathered(struct strbuf *text, FILE *file);

/// Writes the rows and the shown columns, and flushes `file`.
MUST_CHECK struct weft_error *table_write(const struct weft_table *table,
                                          const struct output_style *style, FILE *file);

/// Writes every section, and flushes `file`.
MUST_CHECK struct weft_error *document_write(const struct document *document,
                                             const struct output_style *style, FILE *file);

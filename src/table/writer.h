/// What the writers of all formats share. Each appends to `out`, and ends lines through here.
#pragma once

#include "base/strbuf.h"
#include "table/write.h"

struct writer {
    const struct output_style *style;
    FILE *file;
    struct strbuf out;    ///< What has not yet gone to `file`.
    uint64_t lines, rows; ///< Written so far, and about how many there will be.
};

/// Adds a newline, and passes the text on if enough has gathered.
MUST_CHECK struct weft_error *writer_end_line(struct writer *writer);

/// The column at `index` among those that come out.
static inline const struct column *shown_column(const struct weft_table *table, size_t index) {
    return &table->columns.items[table->shown.items[index]];
}

/// The cell at a position in output order, in that column.
static inline struct weft_cell shown_cell(const struct weft_table *table, size_t position,
                                          size_t index) {
    return table_cell(table, table_row_id(table, position), table->shown.items[index]);
}

MUST_CHECK struct weft_error *text_write_table(struct writer *writer,
                                               const struct weft_table *table);
MUST_CHECK struct weft_error *text_write_document(struct writer *writer,
                                                  const struct document *document);

MUST_CHECK struct weft_error *csv_write_table(struct writer *writer,
                                              const struct weft_table *table);
MUST_CHECK struct weft_error *csv_write_document(struct writer *writer,
                                                 const struct document *document);

/// These two also write JSON lines.
MUST_CHECK struct weft_error *json_write_table(struct writer *writer,
                                               const struct weft_table *table);
MUST_CHECK struct weft_error *json_write_document(struct writer *writer,
                                                  const struct document *document);

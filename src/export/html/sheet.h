/// A table of integers that goes into the page, a compressed block for each column.
/// web/data/blocks.js reads them.
#pragma once

#include "export/export.h"

/// What is subtracted from a value before it is stored, since small numbers take less room.
enum relative_to {
    RELATIVE_TO_NOTHING,
    RELATIVE_TO_PREVIOUS, ///< The last known value in the column.
    RELATIVE_TO_FIRST,    ///< The row's value in the sheet's first column.
};

struct sheet_column {
    const char *name;
    enum relative_to relative_to;
};

/// The columns past the named ones go by their number among themselves. Failure sticks.
struct sheet {
    const char *name;
    const struct sheet_column *named;
    size_t named_count;
    bool is_in_order; ///< Rows come bin by bin, so the keys of earlier bins can be forgotten.

    VEC(struct series) columns;
    uint32_t rows;
    struct map parts; ///< Numbers the first halves of keys.
    struct map merged;
    uint32_t last_bin;
    bool failed;
};

/// What rows must have in common to be added up into one.
struct merge_key {
    uint32_t bin; ///< NO_ID for a row that stays by itself.
    uint32_t thread, cpu, first, second;
};

/// The row that has the key, or else a new one.
uint32_t sheet_row(struct sheet *sheet, struct merge_key key);

/// A new row.
static inline uint32_t sheet_append(struct sheet *sheet) {
    return sheet_row(sheet, (struct merge_key){NO_ID});
}

uint64_t sheet_get(const struct sheet *sheet, uint32_t row, size_t column);
void sheet_set(struct sheet *sheet, uint32_t row, size_t column, uint64_t value);

/// These three leave the cell as it is if `value` is UNKNOWN.
void sheet_add(struct sheet *sheet, uint32_t row, size_t column, uint64_t value);
void sheet_keep_least(struct sheet *sheet, uint32_t row, size_t column, uint64_t value);
void sheet_keep_most(struct sheet *sheet, uint32_t row, size_t column, uint64_t value);

/// Writes each column that has a known value.
MUST_CHECK struct weft_error *sheet_write(const struct sheet *sheet, struct export_job *job);

/// Writes bytes as a block. Encoded so, no text from a trace can be taken for markup.
MUST_CHECK struct weft_error *block_write(const char *attributes, const void *bytes, size_t size,
                                          struct export_job *job);

/// Empties the sheet, which can then be filled again.
void sheet_free(struct sheet *sheet);

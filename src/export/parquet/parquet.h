/// Apache Parquet: one table as a file, and a trace as a part of a data set (docs/datasets.md).
#pragma once

#include "export/export.h"

extern const struct export_format parquet_export;

enum {
    /// A row group ends at whichever comes first.
    PARQUET_GROUP_ROWS = 1 << 17,
    PARQUET_GROUP_BYTES = 1 << 26,
};

/// A column of the file.
struct parquet_field {
    const char *name;
    enum weft_type type;
    /// A map from the names of `columns` to those of their cells that are not null. Otherwise it
    /// is the first of `columns`, or null if there is none.
    bool is_map;
    VEC(size_t) columns; ///< Indexes into the table's, which have the field's type.
};

struct parquet_file {
    const struct weft_table *table;
    const struct parquet_field *fields;
    size_t field_count;
    FILE *file;
    const char *path; ///< For errors.
    struct progress progress;
    const char *stage;
};

MUST_CHECK struct weft_error *parquet_write(const struct parquet_file *file);

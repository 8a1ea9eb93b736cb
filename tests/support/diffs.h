/// Assertions over weft_diff(). What they return is freed at exit.
#pragma once

#include "support/tables.h"

#define DIFF_OPTIONS(...)                                                                          \
    ((struct weft_diff_options){.size = sizeof(struct weft_diff_options), __VA_ARGS__})

/// A diff's rows as rows_with() gives them, or the message of its error.
const char *diff_rows_with(const char *const *before, const char *const *after,
                           struct weft_diff_options options,
                           const struct weft_table_options *table);

/// Fields of the table's options may follow the columns.
#define diff_rows(before, after, names, ...)                                                       \
    diff_rows_with(before, after, DIFF_OPTIONS(), TABLE_OPTIONS(.columns = names, __VA_ARGS__))

/// The messages of a diff's warnings, a line each. An error fails the test.
const char *diff_warnings(const char *const *before, const char *const *after, const char *by);

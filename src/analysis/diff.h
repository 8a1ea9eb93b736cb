/// What changed between two sets of recordings (docs/diff.md).
#pragma once

#include "table/document.h"

/// Reads the traces one after another and gives the table of changes. Each list ends with NULL.
/// `options` must be whole, and so must the options that it points to.
MUST_CHECK struct weft_error *diff_table(const char *const *before, const char *const *after,
                                         const struct weft_diff_options *options,
                                         struct weft_table **ret);

/// That table with no rows and the columns of every --by key, for help texts.
MUST_CHECK struct weft_error *diff_describe(struct weft_table **ret);

/// Puts such a table between the totals and notes on how to read it, for text output. With
/// `most_rows`, it keeps at most that many, and few that are within noise. The document owns
/// `table` even if this fails, and is the caller's to free.
MUST_CHECK struct weft_error *diff_document(struct weft_table *table, size_t most_rows,
                                            struct document *document);

/// Adds a line to `lines` for each of the first rows that passed the limit, whether or not the
/// table shows them, and then one that counts them all. It adds none if no row did.
MUST_CHECK struct weft_error *diff_list_failures(const struct weft_table *table,
                                                 struct warnings *lines);

/// Decides which of a table's rows and columns text shows, and how wide each column is.
#pragma once

#include "table/guides.h"
#include "table/labels.h"
#include "table/write.h"

enum {
    COLUMN_GAP = 2,
    SHARE_WIDTH = 7, ///< " 100.0%"
};

struct text_column {
    const struct column *column;
    size_t index;         ///< In the table's `columns`.
    size_t width;         ///< With the heading and any share.
    bool indented;        ///< By the tree.
    bool dropped;         ///< For lack of room.
    struct labels labels; ///< For a column of text.
};

struct layout {
    const struct weft_table *table;
    VEC(struct text_column) columns;
    struct guides guides;
};

/// Lays a table out in `width` columns (0 is unlimited), inside a utf8_scope. The caller frees
/// `layout`, also on failure.
MUST_CHECK struct weft_error *layout_init(struct layout *layout, const struct weft_table *table,
                                          size_t width);

/// The text that stands for a cell in a column of text, before it is escaped and shortened.
const char *layout_name(const struct text_column *column, struct weft_cell cell);

void layout_free(struct layout *layout);

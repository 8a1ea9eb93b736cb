#include "table/layout.h"

#include "table/quantity.h"
#include "table/utf8.h"

#define STAGE "measuring columns"

enum {
    /// Text is cut no shorter than this to save another column from being dropped.
    READABLE_SYMBOL = 28,
    READABLE_TEXT = 16,
    /// With no limit on the width, names still lose their lists beyond this.
    LONGEST_SYMBOL = 100,
    /// A tree's indent takes at most this part of the width, at two columns a level.
    INDENT_SHARE = 3,
    FEWEST_LEVELS = 4,
};

const char *layout_name(const struct text_column *column, struct weft_cell cell) {
    if (cell.type == WEFT_TEXT)
        return cell.text;
    if (column->column->flags & COLUMN_CODE)
        return "";
    return column->column->flags & COLUMN_SYMBOL ? "[unknown]" : "-";
}

/// The columns that the heading takes.
static size_t heading_width(const struct text_column *column) {
    return utf8_width(column->column->name) + !!(column->column->flags & COLUMN_ESTIMATE);
}

/// Finds the width that the column would like, and whether it has any value.
static struct weft_error *measure(const struct layout *layout, struct text_column *column,
                                  bool *has_value) {
    const struct weft_table *table = layout->table;
    bool is_text = column->column->type == WEFT_TEXT;
    AUTO(strbuf_free) struct strbuf scratch = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, STAGE, i));
        struct weft_cell cell = table_cell(table, table_row_id(table, i), column->index);
        *has_value |= cell.type != WEFT_NULL;
        strbuf_truncate(&scratch, 0);
        if (column->indented)
            guides_add(&scratch, &layout->guides, i);
        if (is_text) {
            size_t indent = utf8_width(strbuf_text(&scratch));
            TRY(labels_add(&column->labels, layout_name(column, cell), indent));
        } else {
            quantity_format_in(&scratch, table, column->column, table_row_id(table, i), cell);
            column->width = MAX(column->width, scratch.length);
        }
    }
    TRY_ALLOC(!scratch.failed);
    for (size_t i = 0; i < column->labels.list.count; i++) {
        const struct label *label = &column->labels.list.items[i];
        column->width = MAX(column->width, label->indent + utf8_width(label->name));
    }
    if (column->column->whole && !is_text)
        column->width += SHARE_WIDTH;
    column->width = MAX(column->width, heading_width(column));
    return NULL;
}

static bool is_symbol(const struct column *column) {
    return column->flags & COLUMN_SYMBOL && column->type == WEFT_TEXT;
}

/// The index of the column that a tree indents, or WEFT_NO_COLUMN.
static size_t indented_column(const struct weft_table *table) {
    for (size_t i = 0; table->depth_column && i < table->shown.count; i++)
        if (is_symbol(&table->columns.items[table->shown.items[i]]))
            return table->shown.items[i];
    return WEFT_NO_COLUMN;
}

static struct weft_error *choose_columns(struct layout *layout) {
    const struct weft_table *table = layout->table;
    size_t indented = indented_column(table);
    for (size_t i = 0; i < table->shown.count; i++) {
        size_t index = table->shown.items[i];
        const struct column *column = &table->columns.items[index];
        bool wanted = table->columns_chosen || column->flags & COLUMN_METRIC;
        bool is_detail = column->flags & COLUMN_DETAIL && !(column->flags & COLUMN_SORTED);
        bool is_depth =
            indented != WEFT_NO_COLUMN && strcmp(column->name, table->depth_column) == 0;
        if (!wanted && (is_detail || is_depth))
            continue;

        struct text_column added = {
            .column = column, .index = index, .indented = index == indented};
        if (column->flags & (COLUMN_PATH | COLUMN_CODE))
            added.labels.kind = column->flags & COLUMN_PATH ? LABEL_PATH : LABEL_CODE;
        TRY_ALLOC(vec_push(&layout->columns, added));
        struct text_column *last = &layout->columns.items[layout->columns.count - 1];
        bool has_value = false;
        TRY(measure(layout, last, &has_value));
        if (!has_value && !wanted && !is_symbol(column)) {
            labels_free(&last->labels);
            layout->columns.count--;
        }
    }
    return NULL;
}

/// The width of a column when text may take `extra` columns more than it needs to be readable.
static size_t squeezed(const struct text_column *column, size_t extra) {
    if (column->column->type != WEFT_TEXT)
        return column->width;
    size_t indent = 0;
    for (size_t i = 0; column->indented && i < column->labels.list.count; i++)
        indent = MAX(indent, column->labels.list.items[i].indent);
    size_t least = is_symbol(column->column) && !indent ? READABLE_SYMBOL : READABLE_TEXT + indent;
    if (column->column->flags & COLUMN_CODE)
        least = READABLE_SYMBOL;
    return MIN(column->width, MAX(least + extra, heading_width(column)));
}

static size_t line_width(const struct layout *layout, size_t extra) {
    size_t total = 0;
    for (size_t i = 0; i < layout->columns.count; i++)
        if (!layout->columns.items[i].dropped)
            total += (total ? COLUMN_GAP : 0) + squeezed(&layout->columns.items[i], extra);
    return total;
}

static void drop_columns(struct layout *layout, size_t width) {
    if (layout->table->columns_chosen)
        return;
    for (size_t i = layout->columns.count; i-- > 1 && line_width(layout, 0) > width;) {
        struct text_column *column = &layout->columns.items[i];
        column->dropped = !(column->column->flags & (COLUMN_SYMBOL | COLUMN_SORTED | COLUMN_METRIC |
                                                     COLUMN_KEPT | COLUMN_CODE));
    }
}

/// With nothing left to drop, takes `excess` columns from the widest text.
static void squeeze_further(struct layout *layout, size_t excess) {
    for (; excess; excess--) {
        struct text_column *widest = NULL;
        for (size_t i = 0; i < layout->columns.count; i++) {
            struct text_column *column = &layout->columns.items[i];
            if (!column->dropped && column->column->type == WEFT_TEXT &&
                column->width > MAX(heading_width(column), READABLE_TEXT) &&
                (!widest || column->width > widest->width))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void share_width(struct layout *layout, size_t width) {
    drop_columns(layout, width);
    size_t extra = 0;
    while (extra < width && line_width(layout, extra + 1) <= width)
        extra++;
    size_t total = line_width(layout, extra);
    for (size_t i = 0; i < layout->columns.count; i++)
        layout->columns.items[i].width = squeezed(&layout->columns.items[i], extra);
    squeeze_further(layout, total - MIN(total, width));
}

struct weft_error *layout_init(struct layout *layout, const struct weft_table *table,
                               size_t width) {
    layout->table = table;
    if (table->depth_column) {
        size_t levels = width ? MAX(width / INDENT_SHARE / 2, FEWEST_LEVELS) : SIZE_MAX;
        TRY(guides_init(&layout->guides, table, levels));
    }
    TRY(choose_columns(layout));
    if (width)
        share_width(layout, width);

    for (size_t i = 0; i < layout->columns.count; i++) {
        struct text_column *column = &layout->columns.items[i];
        if (column->dropped || column->column->type != WEFT_TEXT)
            continue;
        size_t room = !width && is_symbol(column->column) ? LONGEST_SYMBOL : column->width;
        TRY(labels_fit(&column->labels, room, width != 0));
        column->width = MAX(column->labels.width, heading_width(column));
    }
    return progress_report(&table->progress, STAGE, 1, 1); // The end, before any row is shown.
}

void layout_free(struct layout *layout) {
    for (size_t i = 0; i < layout->columns.count; i++)
        labels_free(&layout->columns.items[i].labels);
    vec_free(&layout->columns);
    guides_free(&layout->guides);
}

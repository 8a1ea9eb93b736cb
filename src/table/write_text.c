#include "table/cell.h"
#include "table/escape.h"
#include "table/layout.h"
#include "table/number.h"
#include "table/quantity.h"
#include "table/utf8.h"
#include "table/wrap.h"
#include "table/writer.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define UNDERLINED "\033[4m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

enum {
    SECTION_MARGIN = 2,
    HOT_PERCENT = 20,
    WARM_PERCENT = 5,
};

/// Spaces are owed rather than written, so that no line ends with any.
struct page {
    struct writer *writer;
    size_t margin;
    size_t spaces;
    struct strbuf scratch;
    struct utf8_scope locale;
};

static void page_free(struct page *page) {
    page->writer->out.failed |= page->scratch.failed;
    strbuf_free(&page->scratch);
    utf8_leave(&page->locale);
}

/// The page's scratch string, emptied.
static struct strbuf *fresh(struct page *page) {
    strbuf_truncate(&page->scratch, 0);
    return &page->scratch;
}

/// Writes escaped text. `colour` may be NULL.
static void put(struct page *page, const char *colour, const char *text) {
    struct strbuf *out = &page->writer->out;
    if (!*text)
        return;
    strbuf_repeat(out, ' ', page->spaces);
    page->spaces = 0;
    if (colour && page->writer->style->colour)
        strbuf_printf(out, "%s%s" PLAIN, colour, text);
    else
        strbuf_add(out, text);
}

/// Writes text that ends `width` columns from here.
static void put_right(struct page *page, const char *colour, const char *text, size_t width) {
    page->spaces += width - MIN(utf8_width(text), width);
    put(page, colour, text);
}

static void put_left(struct page *page, const char *colour, const char *text, size_t width) {
    put(page, colour, text);
    page->spaces += width - MIN(utf8_width(text), width);
}

static struct weft_error *end_line(struct page *page) {
    page->spaces = page->margin;
    return writer_end_line(page->writer);
}

/// Writes any text as the rest of a line of which `used` columns are taken, and of further lines.
static struct weft_error *put_paragraph(struct page *page, const char *colour, const char *text,
                                        size_t used, size_t indent) {
    AUTO(strbuf_free) struct strbuf escaped = {0};
    escape_text(&escaped, text);
    TRY_ALLOC(!escaped.failed);
    // A command stays on one line, to be copied.
    size_t width = starts_with(text + strspn(text, " "), "weft ") ? 0 : page->writer->style->width;
    wrap_text(fresh(page), strbuf_text(&escaped), page->margin + used, page->margin + indent,
              width);
    put(page, colour, strbuf_text(&page->scratch));
    return end_line(page);
}

static void put_heading(struct page *page, const struct text_column *column) {
    const struct column *declared = column->column;
    strbuf_printf(fresh(page), "%s%s", declared->flags & COLUMN_ESTIMATE ? "~" : "",
                  declared->name);
    const char *colour = page->margin ? UNDERLINED : BOLD UNDERLINED;
    if (declared->type == WEFT_TEXT)
        put_left(page, colour, strbuf_text(&page->scratch), column->width);
    else
        put_right(page, colour, strbuf_text(&page->scratch), column->width);
}

static void put_share(struct page *page, struct weft_cell cell, uint64_t whole) {
    double percent = type_is_number(cell.type) ? 100 * cell_to_real(cell) / (double)whole : 0;
    fresh(page);
    if (percent != 0)
        quantity_format(&page->scratch, percent, UNIT_PERCENT);
    const char *colour = percent >= WARM_PERCENT ? YELLOW : FAINT;
    page->spaces++;
    put_right(page, percent >= HOT_PERCENT ? RED : colour, strbuf_text(&page->scratch),
              SHARE_WIDTH - 1);
}

static void put_cell(struct page *page, const struct layout *layout,
                     const struct text_column *column, size_t position) {
    const struct column *declared = column->column;
    uint32_t row = table_row_id(layout->table, position);
    struct weft_cell cell = table_cell(layout->table, row, column->index);
    const char *colour = cell.type == WEFT_NULL ? FAINT : NULL;
    struct strbuf *text = fresh(page);
    if (declared->type == WEFT_TEXT) {
        if (column->indented)
            guides_add(text, &layout->guides, position);
        put(page, FAINT, strbuf_text(text));
        put_left(page, colour, labels_get(&column->labels, layout_name(column, cell)),
                 column->width - utf8_width(strbuf_text(text)));
        return;
    }
    bool is_nothing =
        cell.type == WEFT_NULL || (declared->unit != UNIT_NONE && cell_to_real(cell) == 0);
    if (!is_nothing || !layout->table->is_listing)
        quantity_format_in(text, layout->table, declared, row, cell);
    put_right(page, colour, strbuf_text(text), column->width - (declared->whole ? SHARE_WIDTH : 0));
    if (declared->whole)
        put_share(page, cell, declared->whole);
}

/// Writes what comes before a row of a listing: a new heading, or the mark of a gap.
static struct weft_error *put_break(struct page *page, const struct weft_table *table,
                                    size_t position) {
    uint32_t row = table_row_id(table, position);
    const char *heading = table->heading(table->data, row);
    uint32_t previous = position ? table_row_id(table, position - 1) : row;
    if (!position || strcmp(heading, table->heading(table->data, previous)) != 0)
        return put_paragraph(page, BOLD, heading, 0, 2);
    if (!table->is_listing || row == previous + 1 || table->order.column != WEFT_NO_COLUMN)
        return NULL;
    put(page, FAINT, ELLIPSIS);
    return end_line(page);
}

static struct weft_error *put_rows(struct page *page, const struct layout *layout) {
    for (size_t line = 0; line <= layout->table->row_count; line++) {
        if (line && layout->table->heading)
            TRY(put_break(page, layout->table, line - 1));
        for (size_t i = 0; i < layout->columns.count; i++) {
            const struct text_column *column = &layout->columns.items[i];
            if (column->dropped)
                continue;
            if (line)
                put_cell(page, layout, column, line - 1);
            else
                put_heading(page, column);
            page->spaces += COLUMN_GAP;
        }
        TRY(end_line(page));
    }
    return NULL;
}

/// Appends "30 of 4,096".
static void add_row_counts(struct strbuf *out, const struct weft_table *table) {
    number_add_grouped(out, table->row_count);
    strbuf_add(out, " of ");
    number_add_grouped(out, table->rows_before_limit);
}

/// Appends what the table does not show, and what its marks mean. A section's title counts its
/// rows, and the flags that would choose its rows and columns do not apply to it.
static void add_notes(struct strbuf *notes, const struct layout *layout, bool is_section) {
    if (!is_section && table_is_cut(layout->table)) {
        const struct sort_key *order = &layout->table->order;
        strbuf_add(notes, order->column == WEFT_NO_COLUMN || order->ascending ? "First " : "Top ");
        add_row_counts(notes, layout->table);
        strbuf_add(notes, " rows; --limit 0 shows all.\n");
    }
    size_t dropped = 0;
    bool estimates = false;
    bool numbered = false;
    for (size_t i = 0; i < layout->columns.count; i++) {
        const struct text_column *column = &layout->columns.items[i];
        if (column->dropped)
            strbuf_printf(notes, "%s%s", dropped++ ? ", " : "No room for ", column->column->name);
        estimates |= !column->dropped && column->column->flags & COLUMN_ESTIMATE;
        numbered |= column->labels.numbered;
    }
    if (dropped)
        strbuf_add(notes, is_section ? ".\n" : "; choose with --columns.\n");
    if (estimates)
        strbuf_add(notes, "~ marks an estimate.\n");
    if (numbered)
        strbuf_add(notes, "#N tells shortened names apart; --format csv has them whole.\n");
    if (layout->table->note)
        strbuf_add(notes, layout->table->note);
}

static struct weft_error *put_table(struct page *page, const struct layout *layout,
                                    bool is_section) {
    TRY(put_rows(page, layout));
    AUTO(strbuf_free) struct strbuf notes = {0};
    add_notes(&notes, layout, is_section);
    TRY_ALLOC(!notes.failed);
    if (!notes.length)
        return NULL;
    if (!is_section)
        TRY(end_line(page));
    strbuf_truncate(&notes, notes.length - 1); // The last note's newline.
    for (char *rest = notes.data; rest;)
        TRY(put_paragraph(page, FAINT, strsep(&rest, "\n"), 0, 2));
    return NULL;
}

struct weft_error *text_write_table(struct writer *writer, const struct weft_table *table) {
    AUTO(page_free) struct page page = {.writer = writer, .locale = utf8_enter()};
    if (!table->row_count)
        return put_paragraph(&page, FAINT, "No rows.", 0, 0);
    AUTO(layout_free) struct layout layout = {0};
    TRY(layout_init(&layout, table, writer->style->width));
    return put_table(&page, &layout, false);
}

static bool field_is_shown(const struct weft_table *table, size_t index) {
    return shown_cell(table, 0, index).type != WEFT_NULL &&
           (table->columns_chosen || !(shown_column(table, index)->flags & COLUMN_DETAIL));
}

static struct weft_error *put_fields(struct page *page, const struct weft_table *table) {
    size_t width = 0;
    for (size_t i = 0; i < table->shown.count; i++)
        if (field_is_shown(table, i))
            width = MAX(width, utf8_width(shown_column(table, i)->name) + COLUMN_GAP);

    for (size_t i = 0; i < table->shown.count; i++) {
        if (!field_is_shown(table, i))
            continue;
        const struct column *column = shown_column(table, i);
        AUTO(strbuf_free) struct strbuf value = {0};
        strbuf_add(&value, column->flags & COLUMN_ESTIMATE ? "~" : "");
        quantity_format_cell(&value, shown_cell(table, 0, i), column->unit);
        TRY_ALLOC(!value.failed);
        put_left(page, FAINT, column->name, width);
        TRY(put_paragraph(page, NULL, strbuf_text(&value), width, width));
    }
    return NULL;
}

/// Writes the title, if there is one, and indents what follows under it.
static struct weft_error *put_title(struct page *page, const struct section *section) {
    if (!section->title)
        return NULL;
    escape_text(fresh(page), section->title);
    put(page, BOLD, strbuf_text(&page->scratch));
    if (section->table && table_is_cut(section->table)) {
        strbuf_add(fresh(page), " (");
        add_row_counts(&page->scratch, section->table);
        strbuf_add(&page->scratch, ")");
        put(page, FAINT, strbuf_text(&page->scratch));
    }
    page->margin = SECTION_MARGIN;
    return end_line(page);
}

static struct weft_error *put_section(struct page *page, const struct section *section) {
    TRY(put_title(page, section));
    if (section->kind == SECTION_ROWS) {
        const struct output_style *style = page->writer->style;
        size_t width = style->width - (style->width > SECTION_MARGIN ? SECTION_MARGIN : 0);
        AUTO(layout_free) struct layout layout = {0};
        TRY(layout_init(&layout, section->table, width));
        return put_table(page, &layout, true);
    }
    if (section->kind == SECTION_FIELDS)
        return put_fields(page, section->table);
    for (size_t i = 0; i < section->lines.count; i++)
        TRY(put_paragraph(page, NULL, section->lines.items[i], 0, 2));
    return NULL;
}

struct weft_error *text_write_document(struct writer *writer, const struct document *document) {
    AUTO(page_free) struct page page = {.writer = writer, .locale = utf8_enter()};
    size_t written = 0;
    for (size_t i = 0; i < document->sections.count; i++) {
        const struct section *section = &document->sections.items[i];
        if (!(section->kind == SECTION_LINES ? section->lines.count : section->table->row_count))
            continue;
        page.margin = page.spaces = 0;
        if (written++)
            TRY(end_line(&page));
        TRY(put_section(&page, section));
    }
    return NULL;
}

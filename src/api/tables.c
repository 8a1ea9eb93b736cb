/// The public functions for tables. Callers see only the shown columns, and rows by position.
#include "analysis/analysis.h"
#include "api/options.h"
#include "export/sql/sql.h"
#include "table/cell.h"
#include "table/quantity.h"
#include "table/write.h"

const char *weft_table_name(size_t index) {
    return analysis_name(index);
}

struct weft_error *weft_table_open(const struct weft_trace *trace, const char *name,
                                   const struct weft_table_options *options,
                                   struct weft_table **ret) {
    if (!trace || !name || !ret)
        return error_usage(NULL,
                           "weft_table_open() needs a trace, a name and a place for its result");
    struct weft_table_options whole;
    TRY(options_copy(options, &whole, sizeof whole));
    return analysis_table(trace, name, &whole, ret);
}

struct weft_error *weft_query(const struct weft_trace *trace, const char *sql,
                              const struct weft_table_options *options, struct weft_table **ret) {
    if (!trace || !sql || !ret)
        return error_usage(NULL, "weft_query() needs a trace, a query and a place for its result");
    struct weft_table_options whole;
    TRY(options_copy(options, &whole, sizeof whole));
    return sql_query(trace, &(struct sql_request){sql, &whole}, ret);
}

void weft_table_close(struct weft_table *table) {
    table_destroy(table);
}

const struct weft_error *weft_table_warning(const struct weft_table *table, size_t index) {
    return warnings_get(&table->warnings, index);
}

size_t weft_table_row_count(const struct weft_table *table) {
    return table->row_count;
}

size_t weft_table_column_count(const struct weft_table *table) {
    return table->shown.count;
}

static const struct column *shown_column(const struct weft_table *table, size_t column) {
    static const struct column none = {.type = WEFT_NULL};
    return column < table->shown.count ? &table->columns.items[table->shown.items[column]] : &none;
}

size_t weft_table_find_column(const struct weft_table *table, const char *name) {
    for (size_t i = 0; i < table->shown.count; i++) {
        if (strcmp(shown_column(table, i)->name, name) == 0)
            return i;
    }
    return WEFT_NO_COLUMN;
}

const char *weft_table_column_name(const struct weft_table *table, size_t column) {
    return shown_column(table, column)->name;
}

enum weft_type weft_table_column_type(const struct weft_table *table, size_t column) {
    return shown_column(table, column)->type;
}

const char *weft_table_column_unit(const struct weft_table *table, size_t column) {
    return column < table->shown.count ? unit_name(shown_column(table, column)->unit) : NULL;
}

const char *weft_table_column_help(const struct weft_table *table, size_t column) {
    return shown_column(table, column)->help;
}

struct weft_cell weft_table_cell(const struct weft_table *table, size_t row, size_t column) {
    if (row >= table->row_count || column >= table->shown.count)
        return cell_null();
    return table_cell(table, table_row_id(table, row), table->shown.items[column]);
}

struct weft_error *weft_table_write(const struct weft_table *table, const char *format,
                                    FILE *file) {
    struct output_style style = {0};
    TRY(output_format_parse(format, &style.format));
    return table_write(table, &style, file);
}

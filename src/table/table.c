#include "table/table.h"

#include "base/nearest.h"
#include "table/cell.h"
#include "table/expr.h"

struct weft_error *table_create(void *data, void (*free_data)(void *), size_t row_count,
                                struct weft_table **ret) {
    struct weft_table *table = row_count < NO_ID ? malloc(sizeof *table) : NULL;
    if (!table) {
        if (free_data)
            free_data(data);
        TRY_ALLOC(row_count >= NO_ID);
        return error_create(WEFT_ERROR_LIMIT, NULL, "a table cannot have %zu rows", row_count);
    }
    *table = (struct weft_table){
        .data = data,
        .free_data = free_data,
        .row_count = row_count,
        .rows_before_limit = row_count,
        .order.column = WEFT_NO_COLUMN,
    };
    *ret = table;
    return NULL;
}

void *table_new_data(struct weft_table *table, size_t size, void (*release)(void *data)) {
    table->data = arena_alloc(&table->arena, size);
    table->free_data = table->data ? release : NULL;
    return table->data;
}

void table_destroy(struct weft_table *table) {
    if (!table)
        return;
    if (table->free_data)
        table->free_data(table->data);
    vec_free(&table->columns);
    vec_free(&table->shown);
    free(table->rows);
    arena_free(&table->arena);
    warnings_free(&table->warnings);
    free(table);
}

struct weft_error *table_add_columns(struct weft_table *table, const struct column *columns,
                                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)table->columns.count;
        TRY_ALLOC(vec_push(&table->columns, columns[i]));
        if (!(columns[i].flags & (COLUMN_OPT_IN | COLUMN_JOINS)))
            TRY_ALLOC(vec_push(&table->shown, index));
    }
    return NULL;
}

/// A column has one type, so that of an integer formula is the one that holds all of its values.
static struct weft_error *widen_type(const struct weft_table *table, struct column *column) {
    bool negative = false;
    bool large = false;
    for (size_t i = 0; i < table->row_count && column->type != WEFT_REAL; i++) {
        TRY(table_step(table, "computing a column", i));
        struct weft_cell value = expr_evaluate(column->formula, table, table_row_id(table, i));
        if (type_is_integer(value.type)) {
            negative |= cell_to_wide(value) < 0;
            large |= cell_to_wide(value) > INT64_MAX;
        }
        if (value.type == WEFT_REAL || (negative && large))
            column->type = WEFT_REAL;
        else if (large)
            column->type = WEFT_UINT;
    }
    return NULL;
}

struct weft_error *table_add_formula(struct weft_table *table, const struct column *column,
                                     const char *expression) {
    struct column added = *column;
    TRY(expr_compile(table, expression, &added.formula));
    added.type = added.formula->type;
    if (added.type == WEFT_INT)
        TRY(widen_type(table, &added));
    for (size_t i = 0; i < table->columns.count; i++)
        if (expr_uses(added.formula, i))
            added.flags |= table->columns.items[i].flags & COLUMN_ESTIMATE;
    return table_add_columns(table, &added, 1);
}

size_t table_find_column(const struct weft_table *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcmp(table->columns.items[i].name, name) == 0)
            return i;
    return WEFT_NO_COLUMN;
}

struct weft_error *table_require_column(const struct weft_table *table, const char *name,
                                        size_t *ret) {
    *ret = table_find_column(table, name);
    if (*ret != WEFT_NO_COLUMN)
        return NULL;
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < table->columns.count; i++)
        nearest_offer(&nearest, table->columns.items[i].name);
    AUTO(strbuf_free) struct strbuf remedy = {0};
    if (table->absence.explain && !nearest.best)
        table->absence.explain(table->absence.context, name, &remedy);
    if (!remedy.length)
        return nearest_error(&nearest, "column");
    nearest_free(&nearest);
    return error_usage(remedy.data, "unknown column '%s'", name);
}

void table_set_rows(struct weft_table *table, uint32_t *rows, size_t count) {
    free(table->rows);
    table->rows = rows;
    table->row_count = count;
    if (!table->limited)
        table->rows_before_limit = count;
}

struct weft_error *table_keep_rows(struct weft_table *table,
                                   bool (*keep)(void *data, uint32_t row)) {
    AUTO_FREE uint32_t *rows = NULL; // Until a row goes, the table's own list will do.
    size_t count = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "selecting rows", i));
        uint32_t row = table_row_id(table, i);
        if (keep(table->data, row)) {
            if (rows)
                rows[count++] = row;
        } else if (!rows) {
            TRY_ALLOC(rows = array_new(table->row_count, sizeof *rows));
            for (; count < i; count++)
                rows[count] = table_row_id(table, count);
        }
    }
    if (rows)
        table_set_rows(table, TAKE(rows), count);
    return NULL;
}

struct weft_cell table_formula_cell(const struct weft_table *table, uint32_t row,
                                    const struct column *column) {
    struct weft_cell value = expr_evaluate(column->formula, table, row);
    if (value.type == WEFT_NULL)
        return value;
    if (column->type == WEFT_REAL)
        return cell_real(cell_to_real(value));
    value.type = column->type; // The kinds of integer agree on every value that they share.
    return value;
}

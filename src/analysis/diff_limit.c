/// --fail-if: which rows of a diff pass the limit, and how to say so.
#include "analysis/diff.h"
#include "analysis/diff_state.h"
#include "base/nearest.h"
#include "table/cell.h"
#include "table/expr.h"
#include "table/quantity.h"

enum {
    MOST_LISTED = 10,
};

/// Whether an expression reads one of some columns, itself or through a metric.
static bool reads(const struct weft_table *table, const struct expr *expr,
                  const char *const *names) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (!expr_uses(expr, i))
            continue;
        if (column->formula && reads(table, column->formula, names))
            return true;
        for (const char *const *name = names; *name; name++) {
            if (strcmp(column->name, *name) == 0)
                return true;
        }
    }
    return false;
}

/// Noise excuses a change, unless the expression has its own view of noise or is not about change.
static bool noise_excuses(const struct weft_table *table, const struct expr *limit) {
    static const char *const of_change[] = {"change", "percent", "percent_of_all", "before", NULL};
    static const char *const of_noise[] = {"noise", "verdict", "significant", "p_value", NULL};
    return reads(table, limit, of_change) && !reads(table, limit, of_noise);
}

/// Fails unless some row can have this value in the column `measure` or `event`.
static struct weft_error *check_value(const struct diff *diff, const char *column,
                                      const char *value) {
    AUTO(nearest_free) struct nearest nearest = {.wanted = value};
    bool is_event = strcmp(column, "event") == 0;
    if (!is_event && strcmp(column, "measure") != 0)
        return NULL;
    for (size_t i = 0; i < diff->measures.count; i++) {
        const struct measure *measure = &diff->measures.items[i];
        const char *name = is_event ? measure->event : measure->name;
        if (!name || !measure_is_shared(measure) || !(measure->has_rows || diff->by == DIFF_BY_ALL))
            continue;
        if (strcmp(name, value) == 0)
            return NULL;
        nearest_offer(&nearest, name);
    }
    return nearest_error(&nearest, column);
}

/// A limit on a measure that is mistyped, or was not recorded, would pass for ever.
static struct weft_error *check_values(const struct weft_table *table, const struct expr *expr) {
    const struct expr *first = expr->operands;
    bool is_match = (expr->op == OP_EQUAL || expr->op == OP_IN) && first->op == OP_COLUMN;
    for (const struct expr *item = first; item; item = item->next) {
        if (is_match && item->op == OP_CONSTANT && item->constant.type == WEFT_TEXT)
            TRY(check_value(table->data, table->columns.items[first->column].name,
                            item->constant.text));
        TRY(check_values(table, item));
    }
    return NULL;
}

struct weft_error *diff_apply_limit(struct weft_table *table) {
    struct diff *diff = table->data;
    const struct expr *limit = NULL;
    TRY(expr_compile_condition(table, diff->limit, &limit));
    if (!diff->measures.count) // Only the expression is being checked.
        return NULL;
    TRY(check_values(table, limit));
    if (!table->row_count)
        return error_create(WEFT_ERROR_NO_DATA,
                            &(struct error_context){.remedy = "run without --fail-if to see why"},
                            "there are no rows to hold to the limit");

    bool excuses = noise_excuses(table, limit);
    diff->judging_limit = true;
    for (size_t i = 0; i < table->row_count; i++) {
        uint32_t id = table_row_id(table, i);
        struct diff_row *row = &diff->rows.items[id];
        if (!expr_holds(limit, table, id))
            continue;
        row->failed = !excuses || row->standing != WITHIN_NOISE;
        diff->excused += !row->failed;
        TRY_ALLOC(!row->failed || vec_push(&diff->failures, id));
    }
    diff->judging_limit = false;
    return NULL;
}

static struct weft_cell cell_named(const struct weft_table *table, uint32_t row, const char *name) {
    size_t column = table_find_column(table, name);
    return column == WEFT_NO_COLUMN ? cell_null() : table_cell(table, row, column);
}

static void add_figure(struct strbuf *out, const struct weft_table *table, uint32_t row,
                       const char *lead, const char *name) {
    size_t column = table_find_column(table, name);
    struct weft_cell cell = table_cell(table, row, column);
    if (cell.type == WEFT_NULL)
        return;
    strbuf_add(out, lead);
    quantity_format_in(out, table, &table->columns.items[column], row, cell);
}

/// Appends "cycles_self of parse in app went from 1.20G to 1.50G: +300M, +25.0%, noise 52.1M".
static void describe(struct strbuf *out, const struct weft_table *table, uint32_t row) {
    static const char *const keys[] = {"function", "module", "comm"};
    strbuf_add(out, cell_named(table, row, "measure").text);
    bool first = true;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct weft_cell name = cell_named(table, row, keys[i]);
        if (name.type == WEFT_NULL && (i || table_find_column(table, keys[i]) == WEFT_NO_COLUMN))
            continue;
        strbuf_printf(out, " %s %s%s", first ? "of" : "in", i == 2 ? "thread " : "",
                      name.type == WEFT_NULL ? "[unknown]" : name.text);
        first = false;
    }
    add_figure(out, table, row, " went from ", "before");
    add_figure(out, table, row, " to ", "after");
    add_figure(out, table, row, ": ", "change");
    add_figure(out, table, row, ", ", "percent");
    add_figure(out, table, row, ", noise ", "noise");
    if (cell_named(table, row, "noise").type == WEFT_NULL)
        strbuf_add(out, ", noise unknown");
}

struct weft_error *diff_list_failures(const struct weft_table *table, struct warnings *lines) {
    const struct diff *diff = table->data;
    size_t count = diff->failures.count;
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++) {
        AUTO(strbuf_free) struct strbuf text = {0};
        describe(&text, table, diff->failures.items[i]);
        TRY_ALLOC(!text.failed);
        TRY(warnings_add(lines, error_create(WEFT_ERROR_LIMIT, NULL, "%s", text.data)));
    }
    if (!count)
        return NULL;
    struct error_context context = {
        .remedy = count > MOST_LISTED ? "the column 'failed' marks them all" : NULL};
    return warnings_add(lines, error_create(WEFT_ERROR_LIMIT, &context,
                                            "%zu %s passed the limit of --fail-if \"%s\"", count,
                                            count == 1 ? "row" : "rows", diff->limit));
}

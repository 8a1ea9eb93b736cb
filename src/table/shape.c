/// table_apply(): metrics, the filter, the order, the limit and the choice of columns.
#include "base/nearest.h"
#include "table/hierarchy.h"
#include "table/no_match.h"

#include <fnmatch.h>

/// A shape with its names resolved, so that mistakes show before any long work.
struct plan {
    const struct expr *condition;
    VEC(struct sort_key) keys;
    VEC(uint32_t) columns;
};

static void plan_free(struct plan *plan) {
    vec_free(&plan->keys);
    vec_free(&plan->columns);
}

/// Cuts the spaces off both ends of `text`, in place.
static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text;
}

static struct weft_error *add_metric(struct weft_table *table, const char *metric) {
    char *rest = arena_copy(&table->arena, metric, strlen(metric));
    TRY_ALLOC(rest);
    const char *name = trim(strsep(&rest, "="));
    if (!rest || *rest == '=' || !expr_is_name(name))
        return error_usage("write NAME=EXPRESSION, with a name of letters, digits and _, as in "
                           "'cpi=cycles/instructions'",
                           "the metric \"%s\" does not start with a name", metric);
    if (table_find_column(table, name) != WEFT_NO_COLUMN)
        return error_usage("give the metric another name", "there is already a column '%s'", name);
    struct column column = {
        .name = name,
        .unit = ends_with(name, "_ns") ? UNIT_NS : UNIT_NONE,
        .help = trim(rest),
        .flags = COLUMN_METRIC,
    };
    return table_add_formula(table, &column, column.help);
}

static struct weft_error *plan_key(const struct weft_table *table, char *item, struct plan *plan) {
    struct sort_key key = {0};
    TRY(table_require_column(table, trim(strsep(&item, ":")), &key.column));
    const char *direction = item ? trim(item) : "desc";
    key.ascending = strcmp(direction, "asc") == 0;
    if (!key.ascending && strcmp(direction, "desc") != 0) {
        struct nearest nearest = {.wanted = direction};
        nearest_offer(&nearest, "asc");
        nearest_offer(&nearest, "desc");
        return nearest_error(&nearest, "sort direction");
    }
    TRY_ALLOC(vec_push(&plan->keys, key));
    return NULL;
}

static struct weft_error *choose_once(struct plan *plan, size_t column) {
    for (size_t i = 0; i < plan->columns.count; i++)
        if (plan->columns.items[i] == column)
            return NULL;
    TRY_ALLOC(vec_push(&plan->columns, (uint32_t)column));
    return NULL;
}

static struct weft_error *plan_columns(const struct weft_table *table, char *item,
                                       struct plan *plan) {
    bool found = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        if (fnmatch(item, table->columns.items[i].name, 0) == 0) {
            TRY(choose_once(plan, i));
            found = true;
        }
    }
    size_t column = 0;
    if (found)
        return NULL;
    TRY(table_require_column(table, item, &column));
    return choose_once(plan, column);
}

/// Calls `add` for each item of a list with commas. NULL is an empty list.
static struct weft_error *
plan_list(const struct weft_table *table, const char *list, struct plan *plan,
          struct weft_error *(*add)(const struct weft_table *, char *item, struct plan *)) {
    if (!list)
        return NULL;
    AUTO_FREE char *copy = strdup(list);
    TRY_ALLOC(copy);
    for (char *rest = copy; rest;) {
        char *item = trim(strsep(&rest, ","));
        if (!*item)
            return error_usage("separate names with one comma", "a column is missing in \"%s\"",
                               list);
        TRY(add(table, item, plan));
    }
    return NULL;
}

static struct weft_error *make_plan(struct weft_table *table, const struct table_shape *shape,
                                    struct plan *plan) {
    if (shape->where)
        TRY(expr_compile_condition(table, shape->where, &plan->condition));
    TRY(plan_list(table, shape->sort, plan, plan_key));
    return plan_list(table, shape->columns, plan, plan_columns);
}

/// Makes the rows at `positions` the table's rows, and takes the array over.
static void adopt(struct weft_table *table, struct positions *positions) {
    for (size_t i = 0; table->rows && i < positions->count; i++)
        positions->items[i] = table->rows[positions->items[i]];
    table_set_rows(table, TAKE(positions->items), positions->count);
}

static struct weft_error *find_matches(const struct weft_table *table, const struct plan *plan,
                                       struct positions *ret) {
    if (table->depth_column)
        return hierarchy_filter(table, plan->condition, ret);
    ret->items = array_new(table->row_count, sizeof *ret->items);
    TRY_ALLOC(ret->items);
    for (uint32_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "filtering", i));
        if (expr_holds(plan->condition, table, table_row_id(table, i)))
            ret->items[ret->count++] = i;
    }
    return NULL;
}

static struct weft_error *filter(struct weft_table *table, const struct plan *plan,
                                 const char *text) {
    AUTO(positions_free) struct positions matches = {0};
    TRY(find_matches(table, plan, &matches));
    if (!matches.count && table->row_count)
        TRY(warn_of_no_match(table, plan->condition, text));
    adopt(table, &matches);
    return NULL;
}

static struct weft_error *sort(struct weft_table *table, const struct plan *plan, uint64_t limit) {
    AUTO(positions_free) struct positions order = {0};
    if (table->depth_column)
        TRY(hierarchy_sort(table, plan->keys.items, plan->keys.count, &order));
    else
        TRY(sort_positions(table, plan->keys.items, plan->keys.count, limit, &order));
    table->limited |= order.count < table->row_count;
    adopt(table, &order);

    table->order = plan->keys.items[0];
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].flags &= ~(unsigned)COLUMN_SORTED;
    for (size_t i = 0; i < plan->keys.count; i++)
        table->columns.items[plan->keys.items[i].column].flags |= COLUMN_SORTED;
    return NULL;
}

static struct weft_error *cut(struct weft_table *table, size_t limit) {
    table->limited = true;
    if (table->depth_column) {
        AUTO(positions_free) struct positions top = {0};
        TRY(hierarchy_top(table, limit, &top));
        adopt(table, &top);
    }
    table->row_count = limit;
    return NULL;
}

static struct weft_error *show(struct weft_table *table, const struct plan *plan) {
    table->shown.count = 0;
    for (size_t i = 0; i < plan->columns.count; i++)
        TRY_ALLOC(vec_push(&table->shown, plan->columns.items[i]));
    table->columns_chosen = true;
    return NULL;
}

struct weft_error *table_apply(struct weft_table *table, const struct table_shape *shape) {
    for (const char *const *metric = shape->metrics; metric && *metric; metric++)
        TRY(add_metric(table, *metric));
    AUTO(plan_free) struct plan plan = {0};
    TRY(make_plan(table, shape, &plan));

    if (!table->limited)
        table->rows_before_limit = table->row_count;
    if (plan.condition)
        TRY(filter(table, &plan, shape->where));
    if (plan.keys.count)
        TRY(sort(table, &plan, shape->limit));
    if (shape->limit && shape->limit < table->row_count)
        TRY(cut(table, shape->limit));
    if (plan.columns.count)
        TRY(show(table, &plan));
    TRY_ALLOC(!table->out_of_memory);
    return NULL;
}

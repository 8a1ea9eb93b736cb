/// One function with its callers and callees, and the weight that passes through each call.
#include "analysis/function_match.h"
#include "analysis/profile.h"
#include "analysis/tables.h"

enum relation {
    CALLER,
    FUNCTION,
    CALLEE,
    RELATIONS,
};

struct neighbour {
    enum relation relation;
    uint32_t charged; ///< The last count that was added to its row, plus one.
};

struct neighbourhood {
    struct profile profile;
    VEC(struct neighbour) neighbours; ///< By row.
    struct map rows;                  ///< (function, relation) to row.
};

/// A stack adds to a row once, however often a recursion makes the same call. The walk starts at
/// the leaf, so the call that is the row's self comes first.
static struct weft_error *charge(struct neighbourhood *all, uint32_t index, uint32_t place,
                                 enum relation relation, bool is_self) {
    const struct code *code = &all->profile.grouping.selection.trace->code;
    uint32_t row = map_intern(&all->rows, code->places.items[place].function, relation);
    if (row >= all->neighbours.count) {
        TRY(profile_add_row(&all->profile, place));
        TRY_ALLOC(row != NO_ID && vec_push(&all->neighbours, (struct neighbour){relation}));
    }
    if (all->neighbours.items[row].charged != index + 1)
        profile_charge(&all->profile, row, &all->profile.counts.items[index], is_self);
    all->neighbours.items[row].charged = index + 1;
    return NULL;
}

static struct weft_error *add_stack(struct neighbourhood *all, uint32_t index, const bool *meant) {
    const struct code *code = &all->profile.grouping.selection.trace->code;
    uint32_t callee = NO_ID;
    struct walk at = walk_start(code, all->profile.counts.items[index].stack);
    for (size_t height = 0; at.place != NO_ID; height++) {
        uint32_t place = at.place;
        walk_next(code, &at);
        if (meant[code->places.items[place].function]) {
            TRY(charge(all, index, place, FUNCTION, height == 0));
            if (callee != NO_ID)
                TRY(charge(all, index, callee, CALLEE, height == 1));
            if (at.place != NO_ID)
                TRY(charge(all, index, at.place, CALLER, height == 0));
        }
        callee = place;
    }
    return NULL;
}

/// Puts the callers above the function and the callees below, each still in order of weight.
static struct weft_error *order_by_relation(struct weft_table *table,
                                            const struct neighbourhood *all) {
    uint32_t *rows = array_new(table->row_count, sizeof *rows);
    TRY_ALLOC(rows);
    size_t count = 0;
    for (enum relation relation = CALLER; relation < RELATIONS; relation++) {
        for (size_t i = 0; i < table->row_count; i++) {
            if (all->neighbours.items[table_row_id(table, i)].relation == relation)
                rows[count++] = table_row_id(table, i);
        }
    }
    table_set_rows(table, rows, count);
    return NULL;
}

static struct weft_cell get_relation(void *data, uint32_t row, size_t arg) {
    (void)arg;
    static const char *const names[RELATIONS] = {"caller", "function", "callee"};
    return cell_text(names[((const struct neighbourhood *)data)->neighbours.items[row].relation]);
}

static const struct column relation_column = {
    "relation", WEFT_TEXT, UNIT_NONE,
    "caller, function or callee; the counts are those of that call", get_relation};

static void free_data(void *data) {
    struct neighbourhood *all = data;
    profile_free(&all->profile);
    vec_free(&all->neighbours);
    map_free(&all->rows);
}

struct weft_error *callers_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    AUTO_FREE bool *meant = NULL;
    if (trace->samples.count)
        TRY(function_match(&trace->code, options->function, &meant));
    struct neighbourhood *all = table_new_data(table, sizeof *all, free_data);
    TRY_ALLOC(all);
    all->profile.whole_functions = true;
    TRY(profile_init(&all->profile, trace, options, BY_FUNCTION));
    for (uint32_t i = 0; meant && i < all->profile.counts.count; i++) {
        TRY(profile_before_walk(&all->profile, i));
        TRY(add_stack(all, i, meant));
    }
    table_set_rows(table, NULL, all->neighbours.count);

    TRY(table_add_columns(table, &relation_column, 1));
    TRY(add_place_columns(table, BY_FUNCTION));
    TRY(add_profile_columns(table, FOCUS_TOTAL));
    // The limit comes first, so that many callers cannot crowd out the function and its callees.
    if (!options->where && !options->sort)
        TRY(table_apply(table, &(struct table_shape){.limit = options->limit}));
    TRY(order_by_relation(table, all));
    TRY(profile_warn_if_flat(table));
    return profile_finish(table, options);
}

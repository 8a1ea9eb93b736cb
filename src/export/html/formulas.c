#include "export/html/formulas.h"

#include "pmu/topdown_formulas.h"

struct assignment {
    const char *name; ///< NULL ends a list.
    const char *value;
};

#define QUOTE(text) #text
#define TEXT_OF(value) QUOTE(value)
#define LET(name, value) {#name, TEXT_OF(value)},
#define RATIO(part, whole) ((part) / (whole))
#define ONLY_ZERO(value) (0 * (value) / (1 - coalesce((value) / (value), 0)))

#define NAME(id, name) [id] = #name,
#define DECLARE(name) LET(name, 0 / 0)
#define DECLARE_SHARE(share, name) DECLARE(name)
#define LIST(formula, steps) [formula] = (const struct assignment[]){steps{NULL}},
#define CONSTANT(name) {#name, arena_printf(&table->arena, "%u", model->name)},
#define PERCENTAGE(share, fraction)                                                                \
    {share_descriptions[share].name, TEXT_OF(100 * CLAMP(fraction))},

const char *formula_term_name(enum term term) {
    static const char *const names[TERMS] = {EACH_TERM(NAME)};
    return names[term];
}

static const struct assignment first_steps[] = {EACH_SHARE(DECLARE_SHARE){NULL}};
static const struct assignment *const formulas[] = {EACH_FORMULA(LIST)};
static const struct assignment last_steps[] = {LAST_STEPS{NULL}};

/// Each step is a column. One that sets a variable again takes the name from the earlier one.
static struct weft_error *add_steps(struct weft_table *table, const struct assignment *step) {
    for (; step->name; step++) {
        TRY_ALLOC(step->value);
        size_t earlier = table_find_column(table, step->name);
        TRY(table_add_formula(table, &(struct column){step->name}, step->value));
        if (earlier != WEFT_NO_COLUMN)
            table->columns.items[earlier].name = "";
    }
    return NULL;
}

struct weft_error *formulas_add(struct weft_table *table, const struct topdown_model *model) {
    TRY(add_steps(table, (const struct assignment[]){EACH_CONSTANT(CONSTANT){NULL}}));
    TRY(add_steps(table, first_steps));
    TRY(add_steps(table, formulas[model->formula]));
    TRY(add_steps(table, last_steps));
    return add_steps(table, (const struct assignment[]){EACH_SHARE(PERCENTAGE){NULL}});
}

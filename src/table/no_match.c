#include "table/no_match.h"

#include "table/cell.h"
#include "table/quantity.h"

enum {
    MOST_EXAMPLES = 8
};

/// What a column holds.
struct survey {
    struct weft_cell least, most;
    struct weft_cell examples[MOST_EXAMPLES + 1]; ///< Distinct. One more shows that there are more.
    size_t example_count;
};

static void survey_add(struct survey *survey, struct weft_cell cell) {
    if (!survey->example_count || cell_compare(cell, survey->least) < 0)
        survey->least = cell;
    if (!survey->example_count || cell_compare(cell, survey->most) > 0)
        survey->most = cell;
    if (survey->example_count > MOST_EXAMPLES)
        return;
    for (size_t i = 0; i < survey->example_count; i++)
        if (cell_compare(cell, survey->examples[i]) == 0)
            return;
    survey->examples[survey->example_count++] = cell;
}

static struct weft_error *describe(struct strbuf *out, const struct weft_table *table,
                                   size_t index) {
    struct survey survey = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "filtering", i));
        struct weft_cell cell = table_cell(table, table_row_id(table, i), index);
        if (cell.type != WEFT_NULL)
            survey_add(&survey, cell);
    }

    const struct column *column = &table->columns.items[index];
    strbuf_printf(out, "%s is ", column->name);
    if (!survey.example_count) {
        strbuf_add(out, "always null");
    } else if (column->type == WEFT_TEXT) {
        for (size_t i = 0; i < MIN(survey.example_count, MOST_EXAMPLES); i++)
            strbuf_printf(out, "%s'%.80s'", i ? ", " : "one of ", survey.examples[i].text);
        strbuf_add(out, survey.example_count > MOST_EXAMPLES ? ", ..." : "");
    } else if (survey.example_count == 1) {
        strbuf_add(out, "only ");
        quantity_format_cell(out, survey.least, column->unit);
    } else {
        strbuf_add(out, "from ");
        quantity_format_cell(out, survey.least, column->unit);
        strbuf_add(out, " to ");
        quantity_format_cell(out, survey.most, column->unit);
    }
    return NULL;
}

struct weft_error *warn_of_no_match(struct weft_table *table, const struct expr *condition,
                                    const char *text) {
    AUTO(strbuf_free) struct strbuf values = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        if (expr_uses(condition, i)) {
            strbuf_separate(&values, "; ");
            TRY(describe(&values, table, i));
        }
    }
    TRY_ALLOC(!values.failed);
    struct error_context context = {.remedy = values.data};
    return warnings_add(&table->warnings,
                        error_create(WEFT_ERROR_NO_DATA, &context, "no row matches \"%s\"", text));
}

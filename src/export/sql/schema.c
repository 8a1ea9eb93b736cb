/// The table that describes all others.
#include "analysis/analysis.h"
#include "export/catalog.h"
#include "export/sql/sql.h"
#include "table/quantity.h"

enum field {
    TABLE,
    COLUMN,
    TYPE,
    UNIT,
    MEANING,
    FIELDS,
};

struct schema {
    VEC(const char *) cells; ///< By row and field.
};

static void free_data(void *data) {
    vec_free(&((struct schema *)data)->cells);
    free(data);
}

static struct weft_cell get_field(void *data, uint32_t row, size_t field) {
    return cell_text(((const struct schema *)data)->cells.items[(size_t)row * FIELDS + field]);
}

static const struct column columns[] = {
    {"table", WEFT_TEXT, UNIT_NONE, "the table", get_field, TABLE},
    {"column", WEFT_TEXT, UNIT_NONE, "one of its columns", get_field, COLUMN, COLUMN_KEPT},
    {"type", WEFT_TEXT, UNIT_NONE, "integer, real, text, boolean or address", get_field, TYPE},
    {"unit", WEFT_TEXT, UNIT_NONE, "ns, count or percent", get_field, UNIT, COLUMN_DETAIL},
    {"meaning", WEFT_TEXT, UNIT_NONE, "what it holds", get_field, MEANING, COLUMN_CODE},
};

static struct weft_error *add_rows(struct weft_table *result, const char *name,
                                   const struct weft_table *table) {
    static const char *const types[] = {
        [WEFT_INT] = "integer", [WEFT_UINT] = "integer", [WEFT_ADDRESS] = "address",
        [WEFT_REAL] = "real",   [WEFT_TEXT] = "text",    [WEFT_BOOL] = "boolean"};
    struct schema *schema = result->data;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        const char *unit = unit_name(column->unit);
        const char *cells[FIELDS] = {name, arena_printf(&result->arena, "%s", column->name),
                                     types[column->type], *unit ? unit : NULL,
                                     arena_printf(&result->arena, "%s", column->help)};
        TRY_ALLOC(cells[COLUMN] && cells[MEANING]);
        for (size_t field = 0; field < FIELDS; field++)
            TRY_ALLOC(vec_push(&schema->cells, cells[field]));
    }
    return NULL;
}

struct weft_error *sql_schema(const struct weft_trace *trace,
                              const struct weft_table_options *options, struct weft_table **ret) {
    struct schema *schema = calloc(1, sizeof *schema);
    TRY_ALLOC(schema);
    AUTO(table_cleanup) struct weft_table *result = NULL;
    TRY(table_create(schema, free_data, 0, &result));
    for (size_t i = 0; analysis_name(i); i++) {
        const char *name = analysis_name(i);
        AUTO(table_cleanup) struct weft_table *table = NULL;
        TRY(catalog_open(analysis_needs_function(name) ? NULL : trace, name, NULL, options,
                         &table));
        TRY(add_rows(result, name, table));
    }
    table_set_rows(result, NULL, schema->cells.count / FIELDS);
    TRY(table_add_columns(result, columns, COUNT_OF(columns)));
    TRY(analysis_shape(result, options));
    *ret = TAKE(result);
    return NULL;
}

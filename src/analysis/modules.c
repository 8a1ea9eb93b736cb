/// The table of the modules that hold sampled code, and how far they could be named.
#include "analysis/tables.h"
#include "symbols/build_id.h"
#include "table/cell.h"

/// A row id is a module id.
struct module_rows {
    const struct code *code;
    const char *const *build_ids;
};

enum module_field {
    MODULE,
    MODULE_SAMPLES,
    SYMBOLS,
    PATH,
    BUILD_ID,
    SYMBOL_FILE,
    PROBLEM,
};

static struct weft_cell get_module(void *data, uint32_t row, size_t field) {
    static const char *const states[] = {
        [SYMBOLS_FOUND] = "found",           [SYMBOLS_UNVERIFIED] = "unverified",
        [SYMBOLS_STRIPPED] = "stripped",     [SYMBOLS_CORRUPT] = "corrupt",
        [SYMBOLS_MISMATCHED] = "mismatched", [SYMBOLS_MISSING] = "missing"};
    const struct module_rows *rows = data;
    const struct module *module = rows->code->modules.items[row];
    switch (field) {
    case MODULE:
        return cell_text(module->name);
    case MODULE_SAMPLES:
        return cell_uint(module->samples);
    case SYMBOLS:
        return cell_text(module->searched ? states[module->state] : NULL);
    case PATH:
        return cell_text(module->identity.path);
    case BUILD_ID:
        return cell_text(rows->build_ids[row]);
    case SYMBOL_FILE:
        return cell_text(module->symbol_file);
    default:
        return cell_text(module->problem);
    }
}

static const struct column module_columns[] = {
    {"module", WEFT_TEXT, UNIT_NONE, "the base name", get_module, MODULE},
    {"samples", WEFT_UINT, UNIT_COUNT, "samples whose own address is in it", get_module,
     MODULE_SAMPLES},
    {"symbols", WEFT_TEXT, UNIT_NONE, "found, unverified, stripped, corrupt, mismatched or missing",
     get_module, SYMBOLS},
    {"path", WEFT_TEXT, UNIT_NONE, "on the traced machine", get_module, PATH},
    {"build_id", WEFT_TEXT, UNIT_NONE, "as the trace gives it", get_module, BUILD_ID},
    {"symbol_file", WEFT_TEXT, UNIT_NONE, "the file that its names come from", get_module,
     SYMBOL_FILE, COLUMN_DETAIL},
    {"problem", WEFT_TEXT, UNIT_NONE, "what is missing or wrong, and the remedy", get_module,
     PROBLEM, COLUMN_DETAIL},
};

static bool is_used(void *data, uint32_t row) {
    const struct module *module = ((const struct module_rows *)data)->code->modules.items[row];
    return module->samples || module->searched;
}

const char *const *spell_build_ids(struct weft_table *table, const struct code *code) {
    const char **texts = arena_alloc(&table->arena, code->modules.count * sizeof *texts);
    for (size_t i = 0; texts && i < code->modules.count; i++) {
        struct build_id id = build_id_trim(&code->modules.items[i]->identity.build_id);
        if (id.size && !(texts[i] = arena_printf(&table->arena, "%s", build_id_text(&id).hex)))
            return NULL;
    }
    return texts;
}

struct weft_error *modules_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    (void)options;
    struct module_rows *rows = table_new_data(table, sizeof *rows, NULL);
    TRY_ALLOC(rows);
    rows->code = &trace->code;
    TRY_ALLOC(rows->build_ids = spell_build_ids(table, rows->code));
    table_set_rows(table, NULL, rows->code->modules.count);
    TRY(table_add_columns(table, module_columns, COUNT_OF(module_columns)));
    TRY(table_keep_rows(table, is_used));
    return table_apply(table, &(struct table_shape){.sort = "samples"});
}

#include "export/html/json.h"

#include "table/escape.h"
#include "table/expr.h"
#include "table/number.h"

void json_separate(struct strbuf *json) {
    if (json->length && !strchr("[{", json->data[json->length - 1]))
        strbuf_add_char(json, ',');
}

static void add_text(struct strbuf *json, const char *text) {
    if (text)
        escape_json(json, text);
    else
        strbuf_add(json, "null");
}

void json_add_text(struct strbuf *json, const char *text) {
    json_separate(json);
    add_text(json, text);
}

void json_add_member(struct strbuf *json, const char *key, const char *text) {
    json_add_text(json, key);
    strbuf_add_char(json, ':');
    add_text(json, text);
}

/// Ratios and top-down formulas use only these. Compiling bounds the depth.
static void add_tree(struct strbuf *json, const struct expr *expr) {
    static const char *const operators[] = {
        [OP_ADD] = "+",   [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*",        [OP_DIVIDE] = "/",
        [OP_MIN] = "min", [OP_MAX] = "max",    [OP_COALESCE] = "coalesce",
    };
    if (expr->op == OP_CONSTANT) {
        number_add(json, expr->constant);
    } else if (expr->op == OP_COLUMN) {
        strbuf_printf(json, "{\"column\":%zu}", expr->column);
    } else {
        strbuf_add_char(json, '{');
        json_add_member(json, "op", operators[expr->op]);
        strbuf_add(json, ",\"operands\":[");
        for (const struct expr *operand = expr->operands; operand; operand = operand->next) {
            json_separate(json);
            add_tree(json, operand);
        }
        strbuf_add(json, "]}");
    }
}

void json_add_formulas(struct strbuf *json, const struct weft_table *table) {
    strbuf_add_char(json, '[');
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (!column->formula)
            continue;
        json_separate(json);
        strbuf_add_char(json, '{');
        json_add_member(json, "name", column->name);
        json_add_member(json, "help", column->help);
        strbuf_add(json, ",\"tree\":");
        add_tree(json, column->formula);
        strbuf_add_char(json, '}');
    }
    strbuf_add_char(json, ']');
}

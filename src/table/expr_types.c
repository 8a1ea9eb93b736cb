#include "table/cell.h"
#include "table/expr.h"

/// What the operands of a node have in common.
struct operand_types {
    bool numbers, texts, conditions; ///< All are of this kind.
    bool alike;                      ///< All are of one kind.
    bool same;                       ///< All are of one type.
    enum weft_type type;             ///< That type.
    bool real;                       ///< At least one is.
};

static struct operand_types survey(const struct expr *node) {
    struct operand_types all = {.numbers = true, .texts = true, .conditions = true, .same = true};
    for (const struct expr *operand = node->operands; operand; operand = operand->next) {
        all.numbers &= type_is_number(operand->type);
        all.texts &= operand->type == WEFT_TEXT;
        all.conditions &= operand->type == WEFT_BOOL;
        all.same &= operand->type == node->operands->type;
        all.type = operand->type;
        all.real |= operand->type == WEFT_REAL;
    }
    all.alike = all.numbers || all.same;
    return all;
}

const char *expr_infer_type(struct expr *node) {
    for (const struct expr *operand = node->operands; operand; operand = operand->next)
        node->depth = MAX(node->depth, operand->depth + 1);

    struct operand_types all = survey(node);
    enum weft_type number = all.real || node->op == OP_DIVIDE ? WEFT_REAL : WEFT_INT;
    node->type = WEFT_BOOL;
    switch (node->op) {
    case OP_NEGATE:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_REMAINDER:
    case OP_ABS:
        node->type = number;
        return all.numbers ? NULL : "arithmetic needs numbers";
    case OP_MIN:
    case OP_MAX:
    case OP_COALESCE:
        node->type = all.same ? all.type : number;
        return all.alike ? NULL : "the arguments must be all numbers or all text";
    case OP_MATCH:
    case OP_NOT_MATCH:
        return all.texts ? NULL : "a glob match needs text on both sides";
    case OP_NOT:
    case OP_AND:
    case OP_OR:
        return all.conditions ? NULL : "'and', 'or' and 'not' need conditions, such as tid == 7,";
    case OP_IS_NULL:
    case OP_IS_NOT_NULL:
        return NULL;
    default:
        return all.alike ? NULL
                         : "cannot compare a number, a text or a condition with another kind";
    }
}

struct weft_error *expr_compile_condition(struct weft_table *table, const char *text,
                                          const struct expr **ret) {
    TRY(expr_compile(table, text, ret));
    if ((*ret)->type == WEFT_BOOL)
        return NULL;
    return error_usage("compare it with something, as in 'x > 5'", "\"%s\" is not a condition",
                       text);
}

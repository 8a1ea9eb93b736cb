/// Expressions over a table's columns, as docs/expressions.md describes them.
#pragma once

#include "table/table.h"

enum expr_op {
    OP_CONSTANT,
    OP_COLUMN,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_MATCH,
    OP_NOT_MATCH,
    OP_IN,
    OP_NOT_IN,
    OP_IS_NULL,
    OP_IS_NOT_NULL,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_ABS,
    OP_MIN,
    OP_MAX,
    OP_COALESCE,
};

/// How deep an expression may be. It bounds the recursion of all that walks one.
enum {
    EXPR_MAX_DEPTH = 200
};

/// A node of a compiled expression.
struct expr {
    enum expr_op op;
    /// Arithmetic on integers is WEFT_INT, though its values grow into the other kinds of number.
    enum weft_type type;
    unsigned depth;        ///< Of the nodes below it, through formulas too.
    struct expr *operands; ///< The first of them.
    struct expr *next;     ///< The parent's next operand.
    struct weft_cell constant;
    size_t column;
};

/// Parses `text` and checks its names and types. The result lives as long as the table.
MUST_CHECK struct weft_error *expr_compile(struct weft_table *table, const char *text,
                                           const struct expr **ret);

/// The same for an expression that must give a truth value.
MUST_CHECK struct weft_error *expr_compile_condition(struct weft_table *table, const char *text,
                                                     const struct expr **ret);

/// The value for a row id.
struct weft_cell expr_evaluate(const struct expr *expr, const struct weft_table *table,
                               uint32_t row);

/// Whether a condition is true for a row id. Null is not.
static inline bool expr_holds(const struct expr *expr, const struct weft_table *table,
                              uint32_t row) {
    struct weft_cell value = expr_evaluate(expr, table, row);
    return value.type == WEFT_BOOL && value.boolean;
}

/// Whether the expression names that column.
bool expr_uses(const struct expr *expr, size_t column);

/// Whether an expression could name a column that is called `name`.
bool expr_is_name(const char *name);

/// Sets the type and depth of a node from its operands. Returns NULL, or why they do not suit it.
const char *expr_infer_type(struct expr *node);

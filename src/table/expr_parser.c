/// Precedence climbing. Each node is typed as it is made, so that errors have a place.
#include "base/nearest.h"
#include "table/cell.h"
#include "table/expr.h"
#include "table/expr_lexer.h"

#include <assert.h>

/// From the loosest binding to the tightest.
enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN
};

static const struct infix {
    const char *symbol;
    enum expr_op op;
    enum level level;
} infixes[] = {
    {"or", OP_OR, LEVEL_OR},           {"and", OP_AND, LEVEL_AND},
    {"==", OP_EQUAL, LEVEL_COMPARE},   {"!=", OP_NOT_EQUAL, LEVEL_COMPARE},
    {"<", OP_LESS, LEVEL_COMPARE},     {"<=", OP_LESS_EQUAL, LEVEL_COMPARE},
    {">", OP_GREATER, LEVEL_COMPARE},  {">=", OP_GREATER_EQUAL, LEVEL_COMPARE},
    {"~", OP_MATCH, LEVEL_COMPARE},    {"!~", OP_NOT_MATCH, LEVEL_COMPARE},
    {"in", OP_IN, LEVEL_COMPARE},      {"not", OP_NOT_IN, LEVEL_COMPARE},
    {"is", OP_IS_NULL, LEVEL_COMPARE}, {"+", OP_ADD, LEVEL_SUM},
    {"-", OP_SUBTRACT, LEVEL_SUM},     {"*", OP_MULTIPLY, LEVEL_PRODUCT},
    {"/", OP_DIVIDE, LEVEL_PRODUCT},   {"%", OP_REMAINDER, LEVEL_PRODUCT},
};

static const struct function {
    const char *name;
    enum expr_op op;
    bool unary; ///< The others take two arguments or more.
} functions[] = {
    {"abs", OP_ABS, true},
    {"min", OP_MIN, false},
    {"max", OP_MAX, false},
    {"coalesce", OP_COALESCE, false},
};

struct parser {
    struct lexer lexer;
    struct weft_table *table;
    unsigned nesting;
};

static struct weft_error *parse(struct parser *p, enum level level, struct expr **ret);

ERROR_RESULT static struct weft_error *fail(const struct parser *p, const char *place,
                                            const char *cause, const char *remedy) {
    return lexer_locate(&p->lexer, place, error_usage(remedy, "%s", cause));
}

ERROR_RESULT static struct weft_error *too_deep(const struct parser *p, const char *place) {
    return fail(p, place, "the expression is nested too deeply",
                "simplify it; 'tid in (1, 2, 3)' can replace a long chain of 'or'");
}

static struct weft_error *expect(struct parser *p, const char *symbol) {
    if (lexer_at(&p->lexer, symbol))
        return lexer_advance(&p->lexer);
    return lexer_locate(&p->lexer, p->lexer.token.start,
                        error_usage(NULL, "expected '%s'", symbol));
}

static struct weft_error *make_node(struct parser *p, struct expr node, const char *place,
                                    struct expr **ret) {
    const char *fault = node.operands ? expr_infer_type(&node) : NULL;
    if (fault)
        return fail(p, place, fault, NULL);
    if (node.depth > EXPR_MAX_DEPTH)
        return too_deep(p, place);
    struct expr *copy = arena_alloc(&p->table->arena, sizeof *copy);
    TRY_ALLOC(copy);
    *copy = node;
    *ret = copy;
    return NULL;
}

static const struct function *find_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    return NULL;
}

/// Where text is due, anything else is most likely text whose quotes the shell has removed.
static struct weft_error *check_quoted(const struct parser *p) {
    const struct token *token = &p->lexer.token;
    bool known = token->kind == TOKEN_NAME &&
                 (table_find_column(p->table, token->value.text) != WEFT_NO_COLUMN ||
                  find_function(token->value.text));
    bool text = token->kind == TOKEN_LITERAL && token->value.type == WEFT_TEXT;
    int length = (int)strcspn(token->start, " \t\r\n,()");
    if (known || text || !length || lexer_at(&p->lexer, "null"))
        return NULL;
    const char *remedy =
        arena_printf(&p->table->arena, "to mean the text, quote it: '%.*s'", length, token->start);
    TRY_ALLOC(remedy);
    return fail(p, token->start, "expected text or a column", remedy);
}

/// Parses "(A, B, ...)" into a chain that starts at `*first`.
static struct weft_error *parse_list(struct parser *p, bool of_text, struct expr **first) {
    TRY(expect(p, "("));
    for (struct expr *last = NULL;;) {
        if (of_text)
            TRY(check_quoted(p));
        struct expr *item = NULL;
        TRY(parse(p, LEVEL_OR, &item));
        *(last ? &last->next : first) = item;
        last = item;
        if (!lexer_at(&p->lexer, ","))
            return expect(p, ")");
        TRY(lexer_advance(&p->lexer));
    }
}

static struct weft_error *parse_call(struct parser *p, const struct token *name,
                                     struct expr **ret) {
    const struct function *function = find_function(name->value.text);
    if (!function) {
        struct nearest nearest = {.wanted = name->value.text};
        for (size_t i = 0; i < COUNT_OF(functions); i++)
            nearest_offer(&nearest, functions[i].name);
        return lexer_locate(&p->lexer, name->start, nearest_error(&nearest, "function"));
    }
    struct expr call = {.op = function->op};
    TRY(parse_list(p, false, &call.operands));
    if (function->unary && call.operands->next)
        return fail(p, name->start, "the function takes one argument", NULL);
    if (!function->unary && !call.operands->next)
        return fail(p, name->start, "the function takes two arguments or more",
                    "it works within a row; to find the top row, use --sort and --limit");
    return make_node(p, call, name->start, ret);
}

static struct weft_error *parse_name(struct parser *p, struct expr **ret) {
    struct token name = p->lexer.token;
    TRY(lexer_advance(&p->lexer));
    if (lexer_at(&p->lexer, "("))
        return parse_call(p, &name, ret);

    struct expr node = {.op = OP_COLUMN};
    struct weft_error *err = table_require_column(p->table, name.value.text, &node.column);
    if (err)
        return lexer_locate(&p->lexer, name.start, err);
    const struct column *column = &p->table->columns.items[node.column];
    node.type = column->type;
    node.depth = column->formula ? column->formula->depth + 1 : 0;
    return make_node(p, node, name.start, ret);
}

static struct weft_error *parse_prefixed(struct parser *p, enum expr_op op, enum level level,
                                         struct expr **ret) {
    const char *place = p->lexer.token.start;
    struct expr node = {.op = op};
    TRY(lexer_advance(&p->lexer));
    TRY(parse(p, level, &node.operands));
    return make_node(p, node, place, ret);
}

static struct weft_error *parse_operand(struct parser *p, struct expr **ret) {
    struct token token = p->lexer.token;
    if (token.kind == TOKEN_NAME)
        return parse_name(p, ret);
    if (token.kind == TOKEN_LITERAL) {
        struct expr node = {.op = OP_CONSTANT, .type = token.value.type, .constant = token.value};
        TRY(make_node(p, node, token.start, ret));
        return lexer_advance(&p->lexer);
    }
    if (lexer_at(&p->lexer, "-"))
        return parse_prefixed(p, OP_NEGATE, LEVEL_SIGN, ret);
    if (lexer_at(&p->lexer, "not"))
        return parse_prefixed(p, OP_NOT, LEVEL_NOT, ret);
    if (lexer_at(&p->lexer, "null"))
        return fail(p, token.start, "null is not a value", "write 'is null' or 'is not null'");
    if (!lexer_at(&p->lexer, "("))
        return fail(p, token.start, "expected a column, a number or quoted text", NULL);
    TRY(lexer_advance(&p->lexer));
    TRY(parse(p, LEVEL_OR, ret));
    return expect(p, ")");
}

/// Parses what follows an operator into `node`, which has its left operand.
static struct weft_error *parse_right(struct parser *p, const struct infix *infix,
                                      struct expr *node) {
    struct expr *left = node->operands;
    assert(left);
    bool of_text = infix->level == LEVEL_COMPARE && left->type == WEFT_TEXT;
    if (node->op == OP_IS_NULL) {
        if (lexer_at(&p->lexer, "not")) {
            node->op = OP_IS_NOT_NULL;
            TRY(lexer_advance(&p->lexer));
        }
        return expect(p, "null");
    }
    if (node->op == OP_NOT_IN)
        TRY(expect(p, "in"));
    if (node->op == OP_IN || node->op == OP_NOT_IN)
        return parse_list(p, of_text, &left->next);
    if (node->op == OP_REMAINDER && (p->lexer.token.kind == TOKEN_END || lexer_at(&p->lexer, ")") ||
                                     lexer_at(&p->lexer, "and") || lexer_at(&p->lexer, "or")))
        return fail(p, p->lexer.token.start, "expected a divisor after '%'",
                    "write a percentage as a plain number: 60 for 60%");
    if (of_text)
        TRY(check_quoted(p));
    return parse(p, infix->level + 1, &left->next);
}

static const struct infix *infix_at(const struct parser *p, enum level level) {
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].level >= level && lexer_at(&p->lexer, infixes[i].symbol))
            return &infixes[i];
    return NULL;
}

/// Parses an operand and the operators after it that bind at least as tightly as `level`.
static struct weft_error *parse(struct parser *p, enum level level, struct expr **ret) {
    if (++p->nesting > EXPR_MAX_DEPTH)
        return too_deep(p, p->lexer.token.start);
    TRY(parse_operand(p, ret));
    bool compared = false;
    for (const struct infix *infix = infix_at(p, level); infix; infix = infix_at(p, level)) {
        const char *place = p->lexer.token.start;
        if (compared && infix->level == LEVEL_COMPARE)
            return fail(p, place, "comparisons cannot be chained", "write 'a < b and b < c'");
        compared = infix->level == LEVEL_COMPARE;

        struct expr node = {.op = infix->op, .operands = *ret};
        TRY(lexer_advance(&p->lexer));
        TRY(parse_right(p, infix, &node));
        TRY(make_node(p, node, place, ret));
    }
    p->nesting--;
    return NULL;
}

struct weft_error *expr_compile(struct weft_table *table, const char *text,
                                const struct expr **ret) {
    struct parser p = {.lexer = {.text = text, .arena = &table->arena}, .table = table};
    struct expr *root = NULL;
    TRY(lexer_advance(&p.lexer));
    TRY(parse(&p, LEVEL_OR, &root));
    if (lexer_at(&p.lexer, ")"))
        return fail(&p, p.lexer.token.start, "unmatched ')'", NULL);
    if (p.lexer.token.kind != TOKEN_END)
        return fail(&p, p.lexer.token.start, "expected an operator",
                    "join conditions with 'and' or 'or', and write no space before a unit");
    *ret = root;
    return NULL;
}

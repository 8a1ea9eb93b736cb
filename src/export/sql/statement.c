#include "export/sql/statement.h"

#include "analysis/analysis.h"
#include "base/nearest.h"
#include "export/catalog.h"
#include "export/sql/library.h"
#include "export/sql/sql.h"
#include "export/sql/tokens.h"
#include "table/number.h"
#include "table/quantity.h"
#include "table/utf8.h"

#include <ctype.h>

enum {
    EXCERPT_WIDTH = 24,
};

struct weft_error *statement_error(const struct statement *statement, const char *place,
                                   const char *remedy, const char *format, ...) {
    AUTO(strbuf_free) struct strbuf cause = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&cause, format, args);
    va_end(args);
    TRY_ALLOC(!cause.failed);
    if (!place)
        return error_usage(remedy, "%s", strbuf_text(&cause));
    if (!*place)
        return error_usage(remedy, "%s at the end of the query", strbuf_text(&cause));

    size_t line = 1;
    size_t column = 1;
    for (const char *at = statement->original; at < place;) {
        bool is_newline = utf8_next(&at) == '\n';
        line += is_newline;
        column = is_newline ? 1 : column + 1;
    }
    size_t rest = strcspn(place, "\r\n");
    size_t shown = MIN(rest, utf8_prefix(place, EXCERPT_WIDTH));
    return error_usage(remedy, "%s at line %zu, column %zu (%.*s%s)", strbuf_text(&cause), line,
                       column, (int)shown, place, shown < rest ? "..." : "");
}

/// The last pair of offsets that is known to agree, up to an offset in the rewritten text.
static struct text_mark mark_before(const struct statement *statement, size_t offset) {
    size_t count = statement->marks.count;
    while (count > 0 && statement->marks.items[count - 1].rewritten > offset)
        count--;
    return count ? statement->marks.items[count - 1] : (struct text_mark){0, 0};
}

const char *statement_place(const struct statement *statement, size_t offset) {
    struct text_mark mark = mark_before(statement, offset);
    return statement->original +
           strnlen(statement->original, mark.original + offset - mark.rewritten);
}

static struct weft_error *check_form(const struct statement *statement) {
    static const char *const starts[] = {"SELECT", "WITH", "VALUES", "EXPLAIN", NULL};
    struct sql_token first = sql_first_token(statement->original);
    if (first.kind == SQL_END)
        return error_usage("try \"SELECT * FROM threads\"", "the query is empty");
    if (!sql_token_is_among(first, starts)) {
        AUTO_FREE char *word = strndup(first.start, first.length);
        TRY_ALLOC(word);
        AUTO(nearest_free) struct nearest nearest = {.wanted = word};
        nearest_offer(&nearest, "SELECT");
        if (sqlite->keyword_check(word, (int)first.length))
            return statement_error(statement, first.start, "start it with SELECT or WITH",
                                   "a query can only read, but this is no SELECT");
        return statement_error(statement, first.start,
                               nearest.best ? "did you mean 'SELECT'?"
                                            : "start it with SELECT or WITH",
                               "syntax error");
    }
    struct sql_token after = sql_find_token(first.start, ";");
    while (sql_token_is(after, ";"))
        after = sql_next_token(after);
    return after.kind == SQL_END ? NULL
                                 : statement_error(statement, after.start, "run one at a time",
                                                   "a second statement starts");
}

/// Copies the original text up to `place`.
static void copy_up_to(struct statement *statement, const char *place) {
    const char *from = statement->original + mark_before(statement, SIZE_MAX).original;
    strbuf_add_bytes(&statement->rewritten, from, (size_t)(place - from));
}

/// Says that what has been written stands for the original text up to the end of `last`.
static struct weft_error *end_replacement(struct statement *statement, struct sql_token last) {
    struct text_mark mark = {(size_t)(last.start + last.length - statement->original),
                             statement->rewritten.length};
    TRY_ALLOC(vec_push(&statement->marks, mark));
    return NULL;
}

static struct weft_error *rewrite_number(struct statement *statement, struct sql_token token) {
    char last = token.start[token.length - 1];
    if (is_digit(last) || strchr(".eE", last) || !strncasecmp(token.start, "0x", 2))
        return NULL;
    struct quantity quantity = {0};
    AUTO(error_cleanup) struct weft_error *err = quantity_scan(token.start, &quantity);
    if (err && err->code != WEFT_ERROR_USAGE)
        return TAKE(err);
    if (err)
        return statement_error(statement, token.start, err->remedy, "%s", err->cause);
    copy_up_to(statement, token.start);
    number_add(&statement->rewritten, quantity.value);
    return end_replacement(statement, token);
}

/// The text of a string, without its quotes.
static const char *unquote(struct arena *arena, struct sql_token string) {
    char *text = arena_alloc(arena, string.length);
    for (size_t from = 1, to = 0; text && from + 1 < string.length; from++) {
        text[to++] = string.start[from];
        from += string.start[from] == '\'';
    }
    return text;
}

static bool starts_alias(struct sql_token token) {
    return token.kind == SQL_QUOTED_NAME || sql_token_is(token, "AS") ||
           (token.kind == SQL_WORD && !sqlite->keyword_check(token.start, (int)token.length));
}

/// An argument can change a table's columns, which SQLite's own table-valued functions cannot.
static struct weft_error *add_use(struct statement *statement, const char *name,
                                  struct sql_token token) {
    struct table_use use = {name, name};
    struct sql_token opening = sql_next_token(token);
    struct sql_token argument = sql_next_token(opening);
    struct sql_token closing = sql_next_token(argument);
    if (sql_token_is(opening, "(") && argument.kind == SQL_STRING && sql_token_is(closing, ")")) {
        use.sql_name = arena_printf(&statement->arena, "%s_%zu", name, statement->uses.count + 1);
        use.argument = unquote(&statement->arena, argument);
        TRY_ALLOC(use.sql_name && use.argument);
        copy_up_to(statement, token.start);
        strbuf_printf(&statement->rewritten, "%s ", use.sql_name);
        if (!starts_alias(sql_next_token(closing)))
            strbuf_printf(&statement->rewritten, "%s ", name);
        TRY(end_replacement(statement, closing));
    }
    for (size_t i = 0; i < statement->uses.count; i++) {
        if (statement->uses.items[i].sql_name == use.sql_name)
            return NULL;
    }
    TRY_ALLOC(vec_push(&statement->uses, use));
    return NULL;
}

/// SQLite takes a string for a name where only a name can stand.
static const char *table_named(struct sql_token token, struct sql_token previous) {
    static const char *const before_tables[] = {"FROM", "JOIN", NULL};
    if (token.kind == SQL_STRING && sql_token_is_among(previous, before_tables))
        token.kind = SQL_QUOTED_NAME;
    size_t index = 0;
    while (analysis_name(index) && !sql_token_is(token, analysis_name(index)))
        index++;
    return analysis_name(index);
}

struct weft_error *statement_init(struct statement *statement, const char *text) {
    static const char *const before_stars[] = {"SELECT", "DISTINCT", "ALL", ",", ".", NULL};
    *statement = (struct statement){.original = text};
    TRY(sqlite_load());
    TRY(check_form(statement));
    struct sql_token previous = {SQL_END};
    struct sql_token token = sql_first_token(text);
    for (; token.kind != SQL_END; previous = token, token = sql_next_token(token)) {
        const char *name = table_named(token, previous);
        if (name)
            TRY(add_use(statement, name, token));
        if (token.kind == SQL_NUMBER)
            TRY(rewrite_number(statement, token));
        statement->has_star |=
            sql_token_is(token, "*") && sql_token_is_among(previous, before_stars);
    }
    copy_up_to(statement, token.start);
    TRY_ALLOC(!statement->rewritten.failed);
    return NULL;
}

void statement_free(struct statement *statement) {
    strbuf_free(&statement->rewritten);
    vec_free(&statement->marks);
    vec_free(&statement->uses);
    arena_free(&statement->arena);
}

struct weft_error *sql_check(const char *text) {
    AUTO(statement_free) struct statement statement = {0};
    return statement_init(&statement, text);
}

unsigned sql_skip(const char *text, const struct weft_table_options *selection) {
    AUTO(statement_free) struct statement statement = {0};
    AUTO(error_cleanup) struct weft_error *err = statement_init(&statement, text);
    AUTO_FREE char *words = strdup(text);
    if (err || !words)
        return 0;
    for (char *at = words; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    bool uses_any = statement.has_star || sql_find_token(text, "NATURAL").kind != SQL_END;

    // Each bit here also implies those that it covers, so that tables can agree on the lesser one.
    const unsigned no_code = WEFT_SKIP_CODE | WEFT_SKIP_STACKS | WEFT_SKIP_NAMES | WEFT_SKIP_LINES;
    unsigned common = no_code;
    for (size_t i = 0; i < statement.uses.count; i++) {
        const struct table_use *use = &statement.uses.items[i];
        struct weft_table_options options = catalog_options(use->name, use->argument, selection);
        options.columns = uses_any ? NULL : ""; // Only those that its words may name.
        options.where = words;
        unsigned skip = analysis_skip(use->name, &options);
        common &= skip & WEFT_SKIP_CODE ? skip | no_code : skip;
    }
    return common;
}

bool sql_has_limit(const char *text) {
    long depth = 0;
    for (struct sql_token at = sql_first_token(text); at.kind != SQL_END; at = sql_next_token(at)) {
        depth += sql_token_is(at, "(") - sql_token_is(at, ")");
        if (depth == 0 && at.kind == SQL_WORD && sql_token_is(at, "LIMIT"))
            return true;
    }
    return false;
}

/// Turns SQLite's complaints into errors that give the place and a remedy.
#include "analysis/analysis.h"
#include "base/nearest.h"
#include "export/sql/session.h"
#include "export/sql/tokens.h"

#include <ctype.h>
#include <strings.h>

#define SEE_SCHEMA "'weft query --schema' lists them"

struct complaint {
    struct session *session;
    const char *name;  ///< That SQLite does not know, with no table before it.
    const char *place; ///< May be NULL.
    struct strbuf remedy;
};

static void complaint_free(struct complaint *complaint) {
    strbuf_free(&complaint->remedy);
}

/// Frees `nearest`.
static bool suggest(struct complaint *complaint, struct nearest *nearest) {
    if (nearest->best)
        strbuf_printf(&complaint->remedy, "did you mean '%s'?", nearest->best);
    nearest_free(nearest);
    return complaint->remedy.length > 0;
}

static void advise_on_table(struct complaint *complaint) {
    struct nearest nearest = {.wanted = complaint->name};
    for (size_t i = 0; analysis_name(i); i++)
        nearest_offer(&nearest, analysis_name(i));
    if (!nearest.best)
        strbuf_printf(&complaint->remedy, "choose from %s", strbuf_text(&nearest.choices));
    suggest(complaint, &nearest);
}

/// Names the tables that have the column in every trace.
static bool name_owners(struct complaint *complaint) {
    for (size_t i = 0; analysis_name(i); i++) {
        AUTO(table_cleanup) struct weft_table *table = NULL;
        error_destroy(analysis_describe(analysis_name(i), &table));
        if (table && table_find_column(table, complaint->name) != WEFT_NO_COLUMN)
            strbuf_printf(&complaint->remedy, "%s%s",
                          complaint->remedy.length ? ", " : "it is a column of ", analysis_name(i));
    }
    return complaint->remedy.length > 0;
}

static void advise_on_column(struct complaint *complaint) {
    const struct session *session = complaint->session;
    if (name_owners(complaint))
        return;
    struct nearest nearest = {.wanted = complaint->name};
    for (size_t i = 0; i < session->columns.count; i++) {
        if (strcasecmp(session->columns.items[i]->name, complaint->name) != 0)
            nearest_offer(&nearest, session->columns.items[i]->name);
    }
    if (suggest(complaint, &nearest))
        return;
    for (size_t i = 0; i < session->tables.count && !complaint->remedy.length; i++) {
        const struct weft_table *table = session->tables.items[i].table;
        if (table && table->absence.explain)
            table->absence.explain(table->absence.context, complaint->name, &complaint->remedy);
    }
    bool is_quoted = complaint->place && *complaint->place == '"';
    if (!complaint->remedy.length)
        strbuf_add(&complaint->remedy, is_quoted ? "write text in single quotes" : SEE_SCHEMA);
}

static void advise_on_function(struct complaint *complaint) {
    sqlite3 *db = complaint->session->db;
    AUTO(arena_free) struct arena names = {0};
    AUTO(sqlite_statement_cleanup) sqlite3_stmt *list = NULL;
    struct nearest nearest = {.wanted = complaint->name};
    sqlite->set_authorizer(db, NULL, NULL); // The user's statement is over.
    sqlite->prepare_v2(db, "PRAGMA function_list", -1, &list, NULL);
    while (list && sqlite->step(list) == SQLITE_ROW) {
        const char *name = (const char *)sqlite->column_text(list, 0);
        if (name && (name = arena_copy(&names, name, strlen(name))))
            nearest_offer(&nearest, name);
    }
    suggest(complaint, &nearest);
}

static void advise_on_ambiguity(struct complaint *complaint) {
    strbuf_add(&complaint->remedy, "put its table's name and a dot before it");
}

/// A mistyped keyword may pass for a name, so that the complaint is about the word after it.
static void advise_on_syntax(struct complaint *complaint) {
    static const char *const keywords[] = {"SELECT", "FROM",   "WHERE",    "GROUP", "ORDER",
                                           "LIMIT",  "HAVING", "JOIN",     "USING", "BETWEEN",
                                           "LIKE",   "DESC",   "DISTINCT", "UNION"};
    struct sql_token previous = {SQL_END};
    struct sql_token token = sql_first_token(complaint->session->statement.original);
    for (; token.kind != SQL_END && token.start < complaint->place; token = sql_next_token(token))
        previous = token;
    const struct sql_token suspects[] = {token, previous};
    for (size_t i = 0; i < COUNT_OF(suspects) && !complaint->remedy.length; i++) {
        struct sql_token suspect = suspects[i];
        if (suspect.kind != SQL_WORD || sqlite->keyword_check(suspect.start, (int)suspect.length))
            continue;
        AUTO_FREE char *word = strndup(suspect.start, suspect.length);
        for (char *at = word; at && *at; at++)
            *at = (char)toupper((unsigned char)*at);
        struct nearest nearest = {.wanted = word};
        for (size_t k = 0; word && k < COUNT_OF(keywords); k++)
            nearest_offer(&nearest, keywords[k]);
        if (suggest(complaint, &nearest))
            complaint->place = suspect.start;
    }
}

static const struct {
    const char *message, *cause;
    void (*advise)(struct complaint *complaint);
} about_names[] = {
    {"no such table: ", "unknown table", advise_on_table},
    {"no such column: ", "unknown column", advise_on_column},
    {"no such function: ", "unknown function", advise_on_function},
    {"ambiguous column name: ", "several tables have the column", advise_on_ambiguity},
};

static struct weft_error *name_error(struct complaint *complaint, size_t kind, char *name) {
    const struct statement *statement = &complaint->session->statement;
    if (*name == '"' && strchr(name + 1, '"')) // Newer releases quote it, and add a question.
        *strchr(++name, '"') = '\0';
    complaint->name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    struct sql_token token = sql_find_token(statement->original, complaint->name);
    if (!complaint->place && token.kind != SQL_END)
        complaint->place = token.start;
    about_names[kind].advise(complaint);
    return statement_error(statement, complaint->place, complaint->remedy.data, "%s '%s'",
                           about_names[kind].cause, name);
}

/// The place of a syntax error, where SQLite is too old to say: `near "WORD": syntax error`.
static const char *guess_place(const struct statement *statement, char *message) {
    char *end = strrchr(message, '"');
    if (!starts_with(message, "near \"") || !end)
        return NULL;
    *end = '\0';
    return sql_find_token(statement->original, message + strlen("near \"")).start;
}

struct weft_error *session_error(struct session *session) {
    if (session->failure)
        return TAKE(session->failure);
    int code = sqlite->errcode(session->db);
    AUTO_FREE char *message = strdup(sqlite->errmsg(session->db));
    TRY_ALLOC(message && code != SQLITE_NOMEM);
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN) {
        struct error_context context = {.remedy = "set TMPDIR to a folder with more room"};
        return error_create(WEFT_ERROR_SYSTEM, &context, "cannot write a temporary file: %s",
                            message);
    }
    if (code == SQLITE_AUTH || strstr(message, "may not be modified"))
        return error_usage(NULL, "a query can only read the trace's tables");

    const struct statement *statement = &session->statement;
    int offset = sqlite->error_offset ? sqlite->error_offset(session->db) : -1;
    AUTO(complaint_free) struct complaint complaint = {.session = session};
    complaint.place = offset < 0 ? NULL : statement_place(statement, (size_t)offset);
    for (size_t i = 0; i < COUNT_OF(about_names); i++) {
        if (starts_with(message, about_names[i].message))
            return name_error(&complaint, i, message + strlen(about_names[i].message));
    }
    if (strcmp(message, "incomplete input") == 0)
        return statement_error(statement, "", NULL, "something is missing");
    if (ends_with(message, "syntax error")) {
        complaint.place = complaint.place ? complaint.place : guess_place(statement, message);
        if (complaint.place)
            advise_on_syntax(&complaint);
        return statement_error(statement, complaint.place, complaint.remedy.data, "syntax error");
    }
    bool overflows = strcmp(message, "integer overflow") == 0;
    return statement_error(statement, complaint.place,
                           overflows ? "total() sums beyond 2^63, approximately" : NULL, "%s",
                           message);
}

struct weft_error *session_check_addresses(const struct session *session) {
    static const char *const operators[] = {"+", "-", "*",  "/",  "%", "&",
                                            "|", "~", "<<", ">>", NULL};
    static const char *const functions[] = {"abs", "avg", "cast", "hex", "sum", "total", NULL};
    struct sql_token before[2] = {{SQL_END}, {SQL_END}};
    struct sql_token token = sql_first_token(session->statement.original);
    for (; token.kind != SQL_END; token = sql_next_token(token)) {
        struct sql_token next = sql_next_token(token);
        if (sql_token_is(token, ".") || sql_token_is(next, "."))
            continue;
        size_t quote = token.kind == SQL_QUOTED_NAME && token.length > 1;
        const struct column *column =
            session_column(session, (struct text){token.start + quote, token.length - 2 * quote});
        bool is_argument = sql_token_is_among(before[1], functions) &&
                           sql_token_is(before[0], "(") &&
                           (sql_token_is(next, ")") || sql_token_is(next, "as"));
        if (column && column->type == WEFT_ADDRESS &&
            (is_argument || sql_token_is_among(before[0], operators) ||
             sql_token_is_among(next, operators)))
            return statement_error(&session->statement, token.start,
                                   "compute with to_integer() of it, and show the result with "
                                   "to_address()",
                                   "an address is text, but is used as a number");
        before[1] = before[0];
        before[0] = token;
    }
    return NULL;
}

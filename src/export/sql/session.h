/// What the files that run a query share.
#pragma once

#include "export/sql/library.h"
#include "export/sql/lookup.h"
#include "export/sql/sql.h"
#include "export/sql/statement.h"

/// Compares texts as the unsigned numbers that they spell. SQLite's own integers end at 2^63, so
/// addresses, and counts beyond that, are text.
#define UNSIGNED_ORDER "unsigned"

/// One of the statement's uses of a table.
struct session_table {
    struct session *session;
    const struct table_use *use;
    struct weft_table *table; ///< NULL until SQLite asks for it.
    double *rows_per_value;   ///< By column; 0 until it is estimated.
    VEC(struct row_index *) indexes;
};

struct session {
    const struct weft_trace *trace;
    const struct sql_request *request;
    struct statement statement;
    sqlite3 *db;
    VEC(struct session_table) tables;
    /// Every column that was declared. Its type ends with its index here, as in "TEXT(12)".
    VEC(const struct column *) columns;
    struct weft_error *failure; ///< Ours, which made SQLite give up.
    struct sql_work work;
};

/// Keeps the first failure, and gives the status that tells SQLite of it. `err` may be NULL.
static inline int session_status(struct session *session, struct weft_error *err) {
    if (!err)
        return SQLITE_OK;
    if (session->failure)
        error_destroy(err);
    else
        session->failure = err;
    return SQLITE_ERROR;
}

// virtual_table.c

/// A module whose only table has the module's name. Its context is a struct session_table.
extern const sqlite3_module session_table_module;

/// "INTEGER", "REAL" or "TEXT".
const char *sql_type_name(enum weft_type type);

// functions.c

/// Adds UNSIGNED_ORDER and our SQL functions. Returns SQLite's status.
int add_sql_functions(sqlite3 *db);

/// Reads "0x1f", "31", or a negative number as the unsigned one with the same bits.
bool parse_unsigned(struct text text, uint64_t *ret);

/// The same for an integer or a text.
bool value_to_unsigned(sqlite3_value *value, uint64_t *ret);

void result_from_cell(sqlite3_context *context, struct weft_cell cell);

// errors.c

/// Says why SQLite has just failed, and where.
ERROR_RESULT struct weft_error *session_error(struct session *session);

/// Fails if the statement computes with an address, whose text SQLite would take for 0.
MUST_CHECK struct weft_error *session_check_addresses(const struct session *session);

// result.c

/// The column of that name in any table that has been computed, or NULL.
const struct column *session_column(const struct session *session, struct text name);

/// Runs the statement. If `most_rows` is not 0, it stops there, and a note says so.
MUST_CHECK struct weft_error *session_result(struct session *session, sqlite3_stmt *prepared,
                                             uint64_t most_rows, struct weft_table **ret);

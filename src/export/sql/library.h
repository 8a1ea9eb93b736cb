/// libsqlite3, which is loaded only for a query or an export, so that no other command pays for it.
#pragma once

#include "base/error.h"

#include <sqlite3.h>

// clang-format off
#define SQLITE_FUNCTIONS(X) \
    X(aggregate_context) X(bind_double) X(bind_int64) X(bind_null) X(bind_text) X(close) \
    X(column_blob) X(column_bytes) X(column_count) X(column_decltype) X(column_double) \
    X(column_int64) X(column_name) X(column_text) X(column_type) X(create_collation) \
    X(create_function) X(create_module) X(db_config) X(declare_vtab) X(errcode) X(errmsg) X(exec) \
    X(finalize) X(free) X(keyword_check) X(limit) X(mprintf) X(open_v2) X(prepare_v2) \
    X(progress_handler) X(reset) X(result_double) X(result_error) X(result_error_nomem) \
    X(result_int64) X(result_text) X(set_authorizer) X(step) X(stmt_readonly) X(system_errno) \
    X(value_bytes) X(value_double) X(value_int64) X(value_text) X(value_type) X(vtab_collation)
// clang-format on

struct sqlite_library {
#define DECLARE(name) __typeof__(sqlite3_##name) *(name);
    SQLITE_FUNCTIONS(DECLARE)
#undef DECLARE
    int (*error_offset)(sqlite3 *db); ///< NULL before SQLite 3.38.
};

/// The functions, once sqlite_load() has succeeded. They never change afterwards. SQLite gives a
/// user's SQL function no way to reach a context other than by calling one of them.
extern const struct sqlite_library *const sqlite;

MUST_CHECK struct weft_error *sqlite_load(void);

static inline void sqlite_cleanup(sqlite3 **db) {
    if (*db)
        sqlite->close(*db);
}

static inline void sqlite_statement_cleanup(sqlite3_stmt **statement) {
    if (*statement)
        sqlite->finalize(*statement);
}

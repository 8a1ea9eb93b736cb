/// Runs a statement in a private database that has nothing but the trace's tables.
#include "analysis/analysis.h"
#include "export/catalog.h"
#include "export/sql/session.h"

#include <strings.h>

enum {
    STEPS_BETWEEN_REPORTS = 100000,
};

static void session_free(struct session *session) {
    sqlite_cleanup(&session->db);
    for (size_t i = 0; i < session->tables.count; i++) {
        struct session_table *source = &session->tables.items[i];
        for (size_t k = 0; k < source->indexes.count; k++) {
            positions_free(&source->indexes.items[k]->order);
            free(source->indexes.items[k]);
        }
        vec_free(&source->indexes);
        free(source->rows_per_value);
        table_destroy(source->table);
    }
    vec_free(&session->tables);
    vec_free(&session->columns);
    statement_free(&session->statement);
    error_destroy(session->failure);
    if (session->request->work)
        *session->request->work = session->work;
}

/// Allows reading alone. SQLite also asks whether it may note a virtual table in its own schema,
/// so the prepared statement is checked as well.
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *trigger) {
    (void)context, (void)database, (void)trigger;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return SQLITE_OK;
    case SQLITE_FUNCTION:
        return strcasecmp(second, "load_extension") != 0 &&
                       strcasecmp(second, "fts3_tokenizer") != 0
                   ? SQLITE_OK
                   : SQLITE_DENY;
    case SQLITE_UPDATE:
        return strcmp(first, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
        return SQLITE_DENY;
    }
}

static int report_progress(void *context) {
    struct session *session = context;
    const struct weft_table_options *options = session->request->options;
    struct progress progress = {options->progress, options->progress_context};
    return session_status(session, progress_report(&progress, "querying", session->work.rows, 0));
}

static struct weft_error *open_database(struct session *session) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY | SQLITE_OPEN_NOMUTEX;
    TRY_ALLOC(sqlite->open_v2("query", &session->db, flags, NULL) == SQLITE_OK);
    sqlite3 *db = session->db;
    sqlite->limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite->db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL); // Or a mistyped "name" is a text.
    sqlite->set_authorizer(db, authorize, NULL);
    sqlite->progress_handler(db, STEPS_BETWEEN_REPORTS, report_progress, session);
    TRY_ALLOC(add_sql_functions(db) == SQLITE_OK);

    TRY_ALLOC(vec_extend(&session->tables, session->statement.uses.count));
    for (size_t i = 0; i < session->tables.count; i++) {
        struct session_table *source = &session->tables.items[i];
        source->session = session;
        source->use = &session->statement.uses.items[i];
        TRY_ALLOC(sqlite->create_module(db, source->use->sql_name, &session_table_module, source) ==
                  SQLITE_OK);
    }
    return NULL;
}

/// A wrong selection is an error, even if no table that heeds it is read.
static struct weft_error *check_selection(const struct session *session) {
    AUTO(selection_free) struct selection selection = {0};
    return selection_init(&selection, session->trace, session->request->options);
}

static struct weft_error *run(struct session *session, struct weft_table **ret) {
    AUTO(sqlite_statement_cleanup) sqlite3_stmt *prepared = NULL;
    const char *text = strbuf_text(&session->statement.rewritten);
    if (sqlite->prepare_v2(session->db, text, -1, &prepared, NULL) != SQLITE_OK)
        return session_error(session);
    if (!sqlite->stmt_readonly(prepared))
        return error_usage(NULL, "a query can only read the trace's tables");
    TRY(session_check_addresses(session));
    const struct weft_table_options *options = session->request->options;
    return session_result(session, prepared, options->where || options->sort ? 0 : options->limit,
                          ret);
}

struct weft_error *sql_query(const struct weft_trace *trace, const struct sql_request *request,
                             struct weft_table **ret) {
    AUTO(session_free) struct session session = {.trace = trace, .request = request};
    TRY(statement_init(&session.statement, request->text));
    TRY(check_selection(&session));
    TRY(open_database(&session));
    AUTO(table_cleanup) struct weft_table *result = NULL;
    TRY(run(&session, &result));
    for (size_t i = 0; i < session.tables.count; i++) {
        const struct weft_table *table = session.tables.items[i].table;
        TRY_ALLOC(!table || !table->out_of_memory);
        if (table)
            TRY(catalog_copy_warnings(table, 0, &result->warnings));
    }
    TRY(analysis_shape(result, request->options));
    *ret = TAKE(result);
    return NULL;
}

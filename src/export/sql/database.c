/// All tables as an SQLite database. SQLite needs a file that it can read back, so the database is
/// built in one that has no name, and then passed on.
#include "base/file.h"
#include "export/catalog.h"
#include "export/sql/session.h"
#include "table/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_COLUMNS = 2000, ///< That SQLite reads, as it is usually built.
    STEPS_BETWEEN_REPORTS = 100000,
    BLOCK_SIZE = 1 << 20,
    VALUES_PER_INSERT = 256, ///< Starting a statement costs SQLite more than a row does.
};

struct database {
    struct export_job *job;
    sqlite3 *db;
    int fd;
    char *folder; ///< That holds the file.
    struct strbuf text;
    struct table_stage stage;
    uint64_t done, total; ///< Of that stage.
    uint64_t rounded;     ///< Integers that are too large for SQLite.
    struct weft_error *cancellation;
};

static void database_free(struct database *database) {
    sqlite_cleanup(&database->db);
    fd_cleanup(&database->fd);
    free(database->folder);
    strbuf_free(&database->text);
    error_destroy(database->cancellation);
}

static struct weft_error *check(struct database *database, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return NULL;
    if (database->cancellation)
        return TAKE(database->cancellation);
    TRY_ALLOC(status != SQLITE_NOMEM);
    int number = status == SQLITE_FULL ? ENOSPC : sqlite->system_errno(database->db);
    if (number && (status == SQLITE_FULL || status == SQLITE_IOERR))
        return error_system(number, database->folder, "write the database");
    return error_create(WEFT_ERROR_SYSTEM, &(struct error_context){.file = database->folder},
                        "cannot write the database: %s", sqlite->errmsg(database->db));
}

static PRINTF_LIKE(2, 3) struct weft_error *execute(struct database *database, const char *format,
                                                    ...) {
    AUTO(strbuf_free) struct strbuf sql = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&sql, format, args);
    va_end(args);
    TRY_ALLOC(!sql.failed);
    return check(database, sqlite->exec(database->db, sql.data, NULL, NULL, NULL));
}

static int report_progress(void *context) {
    struct database *database = context;
    if (!database->cancellation)
        database->cancellation = progress_report(&database->job->progress, database->stage.text,
                                                 database->done, database->total);
    return database->cancellation != NULL;
}

/// The output's own folder, which must have room for it anyway; for a pipe, the temporary one.
static char *choose_folder(const struct export_job *job) {
    struct stat status;
    if (job->file != stdout && fstat(fileno(job->file), &status) == 0 && status.st_nlink == 0 &&
        S_ISREG(status.st_mode)) {
        AUTO_FREE char *copy = strdup(job->path);
        const char *folder = copy ? dirname(copy) : NULL;
        if (!folder || access(folder, W_OK) == 0)
            return folder ? strdup(folder) : NULL;
    }
    const char *folder = secure_getenv("TMPDIR");
    return strdup(folder && *folder ? folder : "/tmp");
}

static struct weft_error *open_database(struct database *database) {
    TRY_ALLOC(database->folder = choose_folder(database->job));
    AUTO(strbuf_free) struct strbuf path = {0};
    // SQLite would take a name that starts with "file:" for a URI.
    strbuf_printf(&path, "%s%s/.weft-XXXXXX", *database->folder == '/' ? "" : "./",
                  database->folder);
    TRY_ALLOC(!path.failed);
    database->fd = mkostemp(path.data, O_CLOEXEC);
    if (database->fd < 0)
        return error_system(errno, database->folder, "create a temporary file");
    // No one else can open it, and not every file system has locks.
    int status = sqlite->open_v2(path.data, &database->db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
    unlink(path.data);
    TRY(check(database, status));
    sqlite->progress_handler(database->db, STEPS_BETWEEN_REPORTS, report_progress, database);
    // An index is sorted in runs of the cache's size, during which SQLite reports nothing.
    return execute(database,
                   "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
                   "PRAGMA cache_size = -4096; BEGIN");
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

static int bind_cell(struct database *database, sqlite3_stmt *insert, int place,
                     struct weft_cell cell) {
    struct strbuf *text = &database->text;
    if (cell.type == WEFT_NULL)
        return sqlite->bind_null(insert, place);
    if (cell.type == WEFT_TEXT && is_ascii(cell.text))
        return sqlite->bind_text(insert, place, cell.text, -1, SQLITE_STATIC);
    if (cell.type == WEFT_TEXT || cell.type == WEFT_ADDRESS) {
        strbuf_truncate(text, 0);
        if (cell.type == WEFT_TEXT)
            utf8_add_valid(text, cell.text);
        else // All have one length, so that the order of the texts is that of the numbers.
            strbuf_printf(text, "0x%016" PRIx64, cell.natural);
        return text->failed
                   ? SQLITE_NOMEM
                   : sqlite->bind_text(insert, place, strbuf_text(text), -1, SQLITE_TRANSIENT);
    }
    bool is_too_large = cell.type == WEFT_UINT && cell.natural > INT64_MAX;
    database->rounded += is_too_large;
    if (cell.type == WEFT_REAL || is_too_large)
        return sqlite->bind_double(insert, place, cell_to_real(cell));
    return sqlite->bind_int64(insert, place, cell.type == WEFT_BOOL ? cell.boolean : cell.integer);
}

static struct weft_error *prepare_insert(struct database *database, const char *name, size_t width,
                                         size_t rows, sqlite3_stmt **ret) {
    AUTO(strbuf_free) struct strbuf sql = {0};
    strbuf_printf(&sql, "INSERT INTO \"%s\" VALUES (?", name);
    for (size_t i = 1; i < rows * width; i++)
        strbuf_add(&sql, i % width ? ", ?" : "), (?");
    strbuf_add(&sql, ")");
    TRY_ALLOC(!sql.failed);
    return check(database, sqlite->prepare_v2(database->db, sql.data, -1, ret, NULL));
}

/// Inserts the table's next rows, `batch` at a time, while it has so many left.
static struct weft_error *insert_batches(struct database *database, const char *name,
                                         const struct weft_table *table, size_t batch) {
    AUTO(sqlite_statement_cleanup) sqlite3_stmt *insert = NULL;
    TRY(prepare_insert(database, name, table->shown.count, batch, &insert));
    for (; table->row_count - database->done >= batch; database->done += batch) {
        int place = 1;
        for (size_t k = 0; k < batch; k++) {
            uint32_t row = table_row_id(table, (size_t)database->done + k);
            for (size_t i = 0; i < table->shown.count; i++)
                TRY(check(database, bind_cell(database, insert, place++,
                                              table_cell(table, row, table->shown.items[i]))));
        }
        TRY(check(database, sqlite->step(insert)));
        sqlite->reset(insert);
    }
    return NULL;
}

static void start_stage(struct database *database, struct table_stage stage, uint64_t total) {
    database->stage = stage;
    database->done = 0;
    database->total = total;
}

static struct weft_error *insert_rows(struct database *database, const char *name,
                                      const struct weft_table *table) {
    start_stage(database, catalog_stage("exporting", name), table->row_count);
    size_t batch = VALUES_PER_INSERT / table->shown.count;
    if (batch > 1 && batch <= table->row_count)
        TRY(insert_batches(database, name, table, batch));
    TRY(insert_batches(database, name, table, 1));
    TRY_ALLOC(!table->out_of_memory);
    return NULL;
}

/// The comments stay in the database, where the sqlite3 shell's .schema shows them.
static struct weft_error *create_table(struct database *database, const char *name,
                                       const struct weft_table *table) {
    AUTO(strbuf_free) struct strbuf columns = {0};
    for (size_t i = 0; i < table->shown.count; i++) {
        const struct column *column = &table->columns.items[table->shown.items[i]];
        strbuf_printf(&columns, "  \"%s\" %s%s -- %.*s\n", column->name,
                      sql_type_name(column->type), i + 1 < table->shown.count ? "," : "",
                      (int)strcspn(column->help, "\n"), column->help);
    }
    TRY_ALLOC(!columns.failed);
    return execute(database, "CREATE TABLE \"%s\" (\n%s)", name, strbuf_text(&columns));
}

static struct weft_error *create_indexes(struct database *database, const char *name,
                                         const struct weft_table *table) {
    // A column to index, and the first that the table has of those to follow it.
    static const char *const indexes[][3] = {
        {"id"},        {"thread", "time_ns", "start_ns"},
        {"time_ns"},   {"start_ns"},
        {"execution"}, {"stack_id", "depth"},
        {"frame_id"},
    };
    start_stage(database, catalog_stage("indexing", name), COUNT_OF(indexes));
    for (size_t i = 0; i < COUNT_OF(indexes); i++, database->done++) {
        const char *const *keys = indexes[i];
        if (table_find_column(table, keys[0]) == WEFT_NO_COLUMN)
            continue;
        const char *second = NULL;
        for (size_t k = COUNT_OF(indexes[i]); k-- > 1;)
            second =
                keys[k] && table_find_column(table, keys[k]) != WEFT_NO_COLUMN ? keys[k] : second;
        TRY(execute(database, "CREATE INDEX \"%s_by_%s\" ON \"%s\" (%s%s%s)", name, keys[0], name,
                    keys[0], second ? ", " : "", second ? second : ""));
    }
    return NULL;
}

static struct weft_error *write_table(struct database *database, const char *name) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(catalog_open_for_export(database->job, name, &table));
    struct error_context context = {.remedy = "export it as parquet"};
    if (table->shown.count > MOST_COLUMNS)
        return error_create(WEFT_ERROR_LIMIT, &context,
                            "the trace's events give '%s' more than SQLite's %d columns", name,
                            MOST_COLUMNS);
    TRY(create_table(database, name, table));
    TRY(insert_rows(database, name, table));
    return create_indexes(database, name, table);
}

static struct weft_error *pass_on(const struct database *database) {
    AUTO_FREE char *block = malloc(BLOCK_SIZE);
    TRY_ALLOC(block);
    uint64_t total = (uint64_t)lseek(database->fd, 0, SEEK_END);
    for (uint64_t at = 0;; at += BLOCK_SIZE) {
        int64_t size = file_read_at(database->fd, at, block, BLOCK_SIZE);
        if (size <= 0)
            return size ? error_system(errno, database->folder, "read a temporary file") : NULL;
        // Where the file system can free what has been read, the database is never there twice.
        fallocate(database->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at, BLOCK_SIZE);
        TRY(export_write(database->job, block, (size_t)size));
        TRY(progress_report(&database->job->progress, "exporting", at, total));
    }
}

static struct weft_error *write_sqlite(struct export_job *job) {
    AUTO(database_free) struct database database = {.job = job, .fd = -1};
    TRY(open_database(&database));
    const char *name = NULL;
    for (size_t index = 0; (name = catalog_next(&index));)
        TRY(write_table(&database, name));
    start_stage(&database, catalog_stage("analysing", "the indexes"), 1);
    TRY(execute(&database, "ANALYZE; COMMIT"));
    TRY(pass_on(&database));
    if (!database.rounded)
        return NULL;
    struct error_context context = {.remedy = "parquet keeps them exact"};
    return warnings_add(&job->warnings,
                        error_create(WEFT_ERROR_INEXACT, &context,
                                     "SQLite has no integers from 2^63 on, so %" PRIu64
                                     " values are rounded to reals",
                                     database.rounded));
}

const struct export_format sqlite_export = {
    .name = "sqlite",
    .ending = ".sqlite",
    .patterns = (const char *const[]){"*.db", "*.sqlite3", NULL},
    .is_binary = true,
    .check = sqlite_load,
    .write = write_sqlite,
};

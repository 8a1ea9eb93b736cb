/// Any of our tables as an SQLite virtual table. Cells are read where they are.
#include "analysis/analysis.h"
#include "export/catalog.h"
#include "export/sql/session.h"

#include <strings.h>

enum {
    FEW_ROWS = 32, ///< A further key would cost more than it saves.
    // How many times fewer rows a range is taken to have.
    ONE_BOUND_GAIN = 4,
    TWO_BOUNDS_GAIN = 64,
};

struct virtual_table {
    sqlite3_vtab base;
    struct session_table *source;
};

struct virtual_cursor {
    sqlite3_vtab_cursor base;
    struct session_table *source;
    struct lookup lookup;
    struct strbuf texts[MOST_KEYS + 1]; ///< A scan outlives the values that SQLite gives it.
};

// Declaring --------------------------------------------------------------------------------------

const char *sql_type_name(enum weft_type type) {
    if (type == WEFT_TEXT || type == WEFT_ADDRESS)
        return "TEXT";
    return type == WEFT_REAL ? "REAL" : "INTEGER";
}

static struct weft_error *compute(struct session_table *source) {
    struct session *session = source->session;
    const struct table_use *use = source->use;
    TRY(catalog_open(session->trace, use->name, use->argument, session->request->options,
                     &source->table));
    session->work.tables++;
    TRY_ALLOC(source->rows_per_value = array_new(source->table->columns.count, sizeof(double)));
    return NULL;
}

static struct weft_error *declare(struct session_table *source, sqlite3 *db) {
    struct session *session = source->session;
    const struct table_use *use = source->use;
    if (!use->argument && analysis_needs_function(use->name))
        return error_usage("name it in brackets, as in callers('main')",
                           "the table '%s' is about one function", use->name);
    if (!source->table)
        TRY(compute(source));
    AUTO(strbuf_free) struct strbuf columns = {0};
    for (size_t i = 0; i < source->table->columns.count; i++) {
        const struct column *column = &source->table->columns.items[i];
        bool is_unsigned = column->type == WEFT_UINT || column->type == WEFT_ADDRESS;
        strbuf_add(&columns, i ? ", " : "CREATE TABLE x(");
        strbuf_printf(&columns, "\"%s\" %s%s(%zu)%s", column->name,
                      column->flags & COLUMN_OPT_IN ? "HIDDEN " : "", sql_type_name(column->type),
                      session->columns.count, is_unsigned ? " COLLATE " UNSIGNED_ORDER : "");
        TRY_ALLOC(vec_push(&session->columns, column));
    }
    strbuf_add(&columns, ")");
    TRY_ALLOC(!columns.failed);
    if (sqlite->declare_vtab(db, columns.data) == SQLITE_OK)
        return NULL;
    return error_create(WEFT_ERROR_LIMIT, NULL, "SQLite cannot hold the table '%s': %s", use->name,
                        sqlite->errmsg(db));
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **ret, char **message) {
    (void)argc, (void)argv, (void)message;
    struct session_table *source = context;
    if (source->session->failure || session_status(source->session, declare(source, db)))
        return SQLITE_ERROR;
    struct virtual_table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->source = source;
    *ret = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

// Planning ---------------------------------------------------------------------------------------

/// A plan's text names each constraint that it takes, in the order of their values, as in
/// "thread= time_ns> time_ns< ". So EXPLAIN QUERY PLAN shows it.
enum relation {
    NO_RELATION = 0,
    EQUALS = '=',
    IS = '~', ///< Null equals null.
    AT_LEAST = '>',
    AT_MOST = '<',
};

struct planner {
    struct session_table *source;
    sqlite3_index_info *info;
    struct row_index index;
    struct strbuf text;
    int taken;
    double rows;
};

static void planner_free(struct planner *planner) {
    strbuf_free(&planner->text);
}

static size_t column_of(const struct planner *planner, int constraint) {
    return (size_t)planner->info->aConstraint[constraint].iColumn;
}

/// What a lookup can make of a constraint. SQLite checks it again, so bounds need not be strict.
static enum relation relation_of(const struct planner *planner, int constraint) {
    const struct sqlite3_index_constraint *given = &planner->info->aConstraint[constraint];
    if (!given->usable || given->iColumn < 0)
        return NO_RELATION;
    for (size_t i = 0; i < planner->index.key_count; i++) {
        if (planner->index.keys[i].column == (size_t)given->iColumn)
            return NO_RELATION;
    }
    enum relation relation = NO_RELATION;
    if (given->op == SQLITE_INDEX_CONSTRAINT_EQ || given->op == SQLITE_INDEX_CONSTRAINT_IS)
        relation = given->op == SQLITE_INDEX_CONSTRAINT_EQ ? EQUALS : IS;
    else if (given->op == SQLITE_INDEX_CONSTRAINT_GT || given->op == SQLITE_INDEX_CONSTRAINT_GE)
        relation = AT_LEAST;
    else if (given->op == SQLITE_INDEX_CONSTRAINT_LT || given->op == SQLITE_INDEX_CONSTRAINT_LE)
        relation = AT_MOST;

    enum weft_type type = planner->source->table->columns.items[given->iColumn].type;
    if (!relation || (type != WEFT_TEXT && type != WEFT_ADDRESS))
        return relation;
    const char *order = sqlite->vtab_collation(planner->info, constraint);
    bool is_ours = strcasecmp(order, type == WEFT_TEXT ? "BINARY" : UNSIGNED_ORDER) == 0;
    return is_ours ? relation : NO_RELATION;
}

static double rows_per_value(struct session_table *source, size_t column) {
    if (source->rows_per_value[column] == 0)
        source->rows_per_value[column] = lookup_rows_per_value(source->table, column);
    return source->rows_per_value[column];
}

static void take(struct planner *planner, int constraint) {
    planner->info->aConstraintUsage[constraint].argvIndex = ++planner->taken;
    strbuf_printf(&planner->text, "%s%c ",
                  planner->source->table->columns.items[column_of(planner, constraint)].name,
                  relation_of(planner, constraint));
}

static void add_key(struct planner *planner, size_t column, double gain) {
    planner->index.keys[planner->index.key_count++] = (struct sort_key){column, true};
    planner->rows /= gain;
}

/// Takes the equality that leaves the fewest rows, if there is one.
static bool take_equality(struct planner *planner) {
    int best = -1;
    double fewest = 0;
    for (int i = 0; i < planner->info->nConstraint; i++) {
        enum relation relation = relation_of(planner, i);
        if (relation != EQUALS && relation != IS)
            continue;
        double rows = rows_per_value(planner->source, column_of(planner, i));
        if (best < 0 || rows < fewest) {
            best = i;
            fewest = rows;
        }
    }
    if (best < 0)
        return false;
    take(planner, best);
    add_key(planner, column_of(planner, best),
            MAX((double)planner->source->table->row_count / fewest, 2));
    return true;
}

static int find_bound(const struct planner *planner, size_t column, enum relation relation) {
    for (int i = 0; i < planner->info->nConstraint; i++) {
        if (relation_of(planner, i) == relation && column_of(planner, i) == column)
            return i;
    }
    return -1;
}

/// Takes the bounds of one column, if possible of one that has both.
static void take_range(struct planner *planner) {
    int first = -1;
    int second = -1;
    for (int i = 0; i < planner->info->nConstraint && second < 0; i++) {
        enum relation relation = relation_of(planner, i);
        if (relation != AT_LEAST && relation != AT_MOST)
            continue;
        second =
            find_bound(planner, column_of(planner, i), relation == AT_MOST ? AT_LEAST : AT_MOST);
        first = first < 0 || second >= 0 ? i : first;
    }
    if (first < 0)
        return;
    take(planner, first);
    if (second >= 0)
        take(planner, second);
    add_key(planner, column_of(planner, first), second >= 0 ? TWO_BOUNDS_GAIN : ONE_BOUND_GAIN);
}

static bool has_same_keys(const struct row_index *a, const struct row_index *b) {
    bool same = a->key_count == b->key_count;
    for (size_t i = 0; same && i < a->key_count; i++)
        same = a->keys[i].column == b->keys[i].column;
    return same;
}

/// The number of the index with these keys, counted from 1; or 0 if memory ran out.
static int number_index(struct session_table *source, const struct row_index *wanted) {
    for (size_t i = 0; i < source->indexes.count; i++) {
        if (has_same_keys(source->indexes.items[i], wanted))
            return (int)i + 1;
    }
    struct row_index *added = malloc(sizeof *added);
    if (!added || !vec_push(&source->indexes, added)) {
        free(added);
        return 0;
    }
    *added = *wanted;
    return (int)source->indexes.count;
}

static int plan(sqlite3_vtab *base, sqlite3_index_info *info) {
    struct session_table *source = ((struct virtual_table *)base)->source;
    double all_rows = (double)source->table->row_count;
    AUTO(planner_free) struct planner planner = {.source = source, .info = info, .rows = all_rows};
    bool goes_on = true;
    while (goes_on && planner.index.key_count < MOST_KEYS - 1)
        goes_on = take_equality(&planner) && planner.rows > FEW_ROWS;
    if (!planner.taken || planner.rows > FEW_ROWS)
        take_range(&planner);

    info->estimatedRows = (sqlite3_int64)planner.rows + 1;
    info->estimatedCost = planner.rows + 2;
    if (!planner.taken)
        return SQLITE_OK;
    info->estimatedCost += log2(all_rows + 1) / 4; // A step of a search is cheaper than a row.
    info->idxNum = number_index(source, &planner.index);
    info->idxStr = sqlite->mprintf("%s", strbuf_text(&planner.text));
    info->needToFreeIdxStr = true;
    return info->idxNum && info->idxStr && !planner.text.failed ? SQLITE_OK : SQLITE_NOMEM;
}

// Reading ----------------------------------------------------------------------------------------

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **ret) {
    struct virtual_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    cursor->source = ((struct virtual_table *)base)->source;
    cursor->lookup.table = cursor->source->table;
    *ret = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    struct virtual_cursor *cursor = (struct virtual_cursor *)base;
    cursor->source->session->work.rows_read += cursor->lookup.rows_read;
    for (size_t i = 0; i < COUNT_OF(cursor->texts); i++)
        strbuf_free(&cursor->texts[i]);
    free(cursor);
    return SQLITE_OK;
}

/// A value as a cell to compare a column with. False if SQLite would first convert one of them.
static bool comparable(sqlite3_value *value, enum weft_type type, struct strbuf *copy,
                       struct weft_cell *ret) {
    int kind = sqlite->value_type(value);
    *ret = (struct weft_cell){.type = kind == SQLITE_NULL ? WEFT_NULL : type};
    if (kind == SQLITE_NULL)
        return true;
    if (type == WEFT_ADDRESS)
        return value_to_unsigned(value, &ret->natural);
    if (type == WEFT_TEXT) {
        const char *text = kind == SQLITE_TEXT ? (const char *)sqlite->value_text(value) : NULL;
        strbuf_truncate(copy, 0);
        strbuf_add(copy, text ? text : "");
        ret->text = strbuf_text(copy);
        return text && !copy->failed;
    }
    if (kind == SQLITE_INTEGER)
        *ret = cell_int(sqlite->value_int64(value));
    else if (kind == SQLITE_FLOAT)
        *ret = cell_real(sqlite->value_double(value));
    return kind == SQLITE_INTEGER ||
           (kind == SQLITE_FLOAT && ret->type == WEFT_REAL && ret->real < (double)INT64_MAX);
}

/// Fills in what the plan's values ask for, as far as they can be used. False if no row can match.
static bool read_constraints(struct virtual_cursor *cursor, const struct row_index *index,
                             const char *plan_text, sqlite3_value **values) {
    struct wanted_rows *wanted = &cursor->lookup.wanted;
    *wanted = (struct wanted_rows){0};
    struct strbuf *copy = cursor->texts;
    for (const char *end = plan_text; (end = strchr(end, ' ')); end++, values++, copy++) {
        enum relation relation = (enum relation)end[-1];
        size_t column = index->keys[wanted->equal_count].column;
        struct weft_cell value;
        if (!comparable(*values, cursor->lookup.table->columns.items[column].type, copy, &value))
            break;
        if (value.type == WEFT_NULL && relation != IS)
            return false;
        if (relation == AT_LEAST || relation == AT_MOST)
            *(relation == AT_LEAST ? &wanted->least : &wanted->most) = value;
        else
            wanted->equal[wanted->equal_count++] = value;
    }
    return true;
}

static int start_rows(sqlite3_vtab_cursor *base, int number, const char *plan_text, int count,
                      sqlite3_value **values) {
    (void)count;
    struct virtual_cursor *cursor = (struct virtual_cursor *)base;
    struct row_index *index = number ? cursor->source->indexes.items[number - 1] : NULL;
    cursor->lookup.at = cursor->lookup.end = 0;
    if (index && !read_constraints(cursor, index, plan_text, values))
        return SQLITE_OK;
    return session_status(cursor->source->session, lookup_start(&cursor->lookup, index));
}

static int next_row(sqlite3_vtab_cursor *base) {
    struct virtual_cursor *cursor = (struct virtual_cursor *)base;
    cursor->source->session->work.rows++;
    lookup_next(&cursor->lookup);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    const struct lookup *lookup = &((struct virtual_cursor *)base)->lookup;
    return lookup->at >= lookup->end;
}

static int read_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const struct lookup *lookup = &((struct virtual_cursor *)base)->lookup;
    uint32_t row = table_row_id(lookup->table, lookup_position(lookup));
    result_from_cell(context, table_cell(lookup->table, row, (size_t)column));
    return lookup->table->out_of_memory ? SQLITE_NOMEM : SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *ret) {
    *ret = (sqlite3_int64)lookup_position(&((struct virtual_cursor *)base)->lookup);
    return SQLITE_OK;
}

const sqlite3_module session_table_module = {
    .xConnect = connect_table,
    .xDisconnect = disconnect_table,
    .xBestIndex = plan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_rows,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = read_cell,
    .xRowid = read_row_id,
};

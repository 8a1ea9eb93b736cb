/// The rows that a statement gives, as an ordinary table. SQL values have types, but its columns
/// have none, and no units: both are found here.
#include "export/sql/session.h"
#include "export/sql/tokens.h"
#include "table/escape.h"
#include "table/number.h"

#include <strings.h>

/// A column, in as few bytes as its values allow. A text is its number in the pool.
struct stored_column {
    struct series types, bits;
};

struct result {
    VEC(struct stored_column) columns;
    size_t rows;
    struct strpool texts;
};

static void free_data(void *data) {
    struct result *result = data;
    for (size_t i = 0; i < result->columns.count; i++) {
        series_free(&result->columns.items[i].types);
        series_free(&result->columns.items[i].bits);
    }
    vec_free(&result->columns);
    strpool_free(&result->texts);
    free(result);
}

static struct weft_cell get_cell(void *data, uint32_t row, size_t column) {
    const struct result *result = data;
    uint64_t type = series_get(&result->columns.items[column].types, row);
    uint64_t bits = series_get(&result->columns.items[column].bits, row);
    if (type == UNKNOWN)
        return cell_null();
    if (type == WEFT_TEXT)
        return cell_text(result->texts.strings.items[bits].data);
    return type == WEFT_BOOL ? cell_bool(bits)
                             : (struct weft_cell){.type = (enum weft_type)type, .natural = bits};
}

/// A text is copied.
static struct weft_error *set_cell(struct result *result, size_t row, size_t column,
                                   struct weft_cell cell) {
    if (cell.type == WEFT_NULL)
        return NULL;
    uint64_t bits = cell.type == WEFT_BOOL ? cell.boolean : cell.natural;
    if (cell.type == WEFT_TEXT)
        TRY_ALLOC((bits = strpool_number(&result->texts, text_of(cell.text))) != NO_ID);
    struct stored_column *stored = &result->columns.items[column];
    TRY_ALLOC(series_set(&stored->types, row, cell.type) && series_set(&stored->bits, row, bits));
    return NULL;
}

static struct weft_error *read_blob(struct result *result, sqlite3_stmt *prepared, int column) {
    const uint8_t *bytes = sqlite->column_blob(prepared, column);
    AUTO(strbuf_free) struct strbuf hex = {0};
    for (int i = 0; bytes && i < sqlite->column_bytes(prepared, column); i++)
        strbuf_printf(&hex, "%02x", bytes[i]);
    TRY_ALLOC(!hex.failed);
    return set_cell(result, result->rows, (size_t)column, cell_text(strbuf_text(&hex)));
}

static struct weft_error *read_cell(struct result *result, sqlite3_stmt *prepared, int column) {
    struct weft_cell cell = cell_null();
    int kind = sqlite->column_type(prepared, column);
    if (kind == SQLITE_BLOB)
        return read_blob(result, prepared, column);
    if (kind == SQLITE_INTEGER)
        cell = cell_int(sqlite->column_int64(prepared, column));
    else if (kind == SQLITE_FLOAT)
        cell = cell_real(sqlite->column_double(prepared, column));
    else if (kind == SQLITE_TEXT)
        TRY_ALLOC((cell = cell_text((const char *)sqlite->column_text(prepared, column))).type !=
                  WEFT_NULL);
    return set_cell(result, result->rows, (size_t)column, cell);
}

// Types ------------------------------------------------------------------------------------------

/// What a cell stands for, given the type of the column that it is likely to come from.
static struct weft_cell restore(struct weft_cell cell, enum weft_type origin) {
    if (origin == WEFT_BOOL && cell.type == WEFT_INT && (cell.integer == 0 || cell.integer == 1))
        return cell_bool(cell.integer);
    uint64_t number = 0;
    if (cell.type != WEFT_TEXT || origin == WEFT_TEXT ||
        !parse_unsigned(text_of(cell.text), &number))
        return cell;
    if (origin == WEFT_ADDRESS && starts_with(cell.text, "0x"))
        return (struct weft_cell){.type = WEFT_ADDRESS, .natural = number};
    return number > INT64_MAX && *cell.text > '0' ? cell_from_wide(number) : cell;
}

/// The first type that holds every cell of a column.
static enum weft_type common_type(struct result *result, size_t column, enum weft_type origin) {
    unsigned types = 0;
    bool has_negative = false;
    for (uint32_t row = 0; row < result->rows; row++) {
        struct weft_cell cell = restore(get_cell(result, row, column), origin);
        types |= cell.type == WEFT_NULL ? 0 : 1U << cell.type;
        has_negative |= cell.type == WEFT_INT && cell.integer < 0;
    }
    if (!types)
        return origin == WEFT_NULL ? WEFT_TEXT : origin;
    if (types == 1U << WEFT_ADDRESS || types == 1U << WEFT_BOOL)
        return origin;
    if (types & (1U << WEFT_TEXT | 1U << WEFT_ADDRESS))
        return WEFT_TEXT;
    if (types & 1U << WEFT_REAL || (types & 1U << WEFT_UINT && has_negative))
        return WEFT_REAL;
    return types & 1U << WEFT_UINT || (origin == WEFT_UINT && !has_negative) ? WEFT_UINT : WEFT_INT;
}

static struct weft_error *convert_cells(struct result *result, size_t column, enum weft_type type) {
    AUTO(strbuf_free) struct strbuf text = {0};
    for (uint32_t row = 0; row < result->rows; row++) {
        struct weft_cell cell = get_cell(result, row, column);
        if (cell.type == WEFT_NULL || cell.type == type)
            continue;
        if (type == WEFT_TEXT) {
            strbuf_truncate(&text, 0);
            number_add(&text, cell);
            TRY_ALLOC(!text.failed);
            cell = cell_text(text.data);
        } else {
            cell = restore(cell, type);
            cell = type == WEFT_REAL ? cell_real(cell_to_real(cell)) : cell;
            cell.type = type;
        }
        TRY(set_cell(result, row, column, cell));
    }
    return NULL;
}

// Names and units --------------------------------------------------------------------------------

const struct column *session_column(const struct session *session, struct text name) {
    for (size_t i = 0; i < session->columns.count; i++) {
        const struct column *column = session->columns.items[i];
        if (strlen(column->name) == name.length &&
            !strncasecmp(column->name, name.data, name.length))
            return column;
    }
    return NULL;
}

/// The column in a heading such as "sum(e.duration_ns)", whose unit the result has too; or NULL.
static const struct column *aggregated_column(const struct session *session, const char *heading) {
    static const char *const functions[] = {"sum", "total",  "min",        "max",
                                            "avg", "median", "percentile", NULL};
    struct sql_token function = sql_first_token(heading);
    struct sql_token opening = sql_next_token(function);
    struct sql_token name = sql_next_token(opening);
    if (sql_token_is(sql_next_token(name), "."))
        name = sql_next_token(sql_next_token(name));
    struct sql_token closing = sql_next_token(name);
    if (sql_token_is(closing, ","))
        closing = sql_next_token(sql_next_token(closing));
    bool matches = sql_token_is_among(function, functions) && sql_token_is(opening, "(") &&
                   sql_token_is(closing, ")") && sql_next_token(closing).kind == SQL_END;
    return matches ? session_column(session, (struct text){name.start, name.length}) : NULL;
}

/// The column of a table that a column of the result comes from, or else something like it.
static struct column find_origin(const struct session *session, sqlite3_stmt *prepared, int index,
                                 const char *heading) {
    const char *declared = sqlite->column_decltype(prepared, index);
    const char *bracket = declared ? strchr(declared, '(') : NULL;
    size_t number = bracket ? strtoul(bracket + 1, NULL, 10) : SIZE_MAX;
    if (number < session->columns.count)
        return *session->columns.items[number];

    const struct column *like = aggregated_column(session, heading);
    like = like ? like : session_column(session, text_of(heading));
    if (like) // The sum of truth values is a count.
        return (struct column){.type = like->type == WEFT_BOOL ? WEFT_NULL : like->type,
                               .unit = like->unit,
                               .flags = like->flags};
    bool is_name = sql_next_token(sql_first_token(heading)).kind == SQL_END;
    if (is_name && ends_with(heading, "_ns"))
        return (struct column){.unit = UNIT_NS};
    return (struct column){.unit =
                               is_name && ends_with(heading, "percent") ? UNIT_PERCENT : UNIT_NONE};
}

/// A heading is the text of its expression. It becomes one printable line that no other column has.
static const char *make_name(struct weft_table *table, const char *heading) {
    AUTO(strbuf_free) struct strbuf line = {0};
    for (const char *at = heading; *(at += strspn(at, " \t\r\n")); at += strcspn(at, " \t\r\n")) {
        strbuf_separate(&line, " ");
        strbuf_add_bytes(&line, at, strcspn(at, " \t\r\n"));
    }
    AUTO(strbuf_free) struct strbuf name = {0};
    escape_text(&name, strbuf_text(&line));
    size_t length = name.length;
    for (size_t n = 2;
         !name.failed && table_find_column(table, strbuf_text(&name)) != WEFT_NO_COLUMN; n++) {
        strbuf_truncate(&name, length);
        strbuf_printf(&name, "_%zu", n);
    }
    return line.failed || name.failed ? NULL
                                      : arena_copy(&table->arena, strbuf_text(&name), name.length);
}

static struct weft_error *add_column(const struct session *session, sqlite3_stmt *prepared,
                                     int index, struct weft_table *table) {
    const char *heading = sqlite->column_name(prepared, index);
    TRY_ALLOC(heading);
    struct column origin = find_origin(session, prepared, index, heading);
    struct column column = {
        .name = make_name(table, heading),
        .type = common_type(table->data, (size_t)index, origin.type),
        .help = arena_printf(&table->arena, "%s", origin.help ? origin.help : ""),
        .get = get_cell,
        .arg = (size_t)index,
        .flags = origin.flags & (COLUMN_SYMBOL | COLUMN_ESTIMATE | COLUMN_PATH | COLUMN_CODE),
    };
    TRY_ALLOC(column.name && column.help);
    column.unit = type_is_number(column.type) ? origin.unit : UNIT_NONE;
    TRY(convert_cells(table->data, column.arg, column.type));
    return table_add_columns(table, &column, 1);
}

static struct weft_error *read_rows(struct session *session, sqlite3_stmt *prepared,
                                    uint64_t most_rows, struct weft_table *table) {
    struct result *result = table->data;
    int status = sqlite->step(prepared);
    for (; status == SQLITE_ROW && (!most_rows || result->rows < most_rows); result->rows++) {
        if (result->rows == NO_ID - 1)
            return error_create(WEFT_ERROR_LIMIT, NULL, "the result has too many rows");
        for (int i = 0; i < (int)result->columns.count; i++)
            TRY(read_cell(result, prepared, i));
        status = sqlite->step(prepared);
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return session_error(session);
    if (status == SQLITE_ROW)
        table->note = "There are more rows; --limit 0 shows all.\n";
    table_set_rows(table, NULL, result->rows);
    return NULL;
}

struct weft_error *session_result(struct session *session, sqlite3_stmt *prepared,
                                  uint64_t most_rows, struct weft_table **ret) {
    struct result *result = calloc(1, sizeof *result);
    TRY_ALLOC(result);
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(result, free_data, 0, &table));
    size_t width = (size_t)sqlite->column_count(prepared);
    TRY_ALLOC(vec_extend(&result->columns, width));
    TRY(read_rows(session, prepared, most_rows, table));
    for (int i = 0; i < (int)width; i++)
        TRY(add_column(session, prepared, i, table));
    table->columns_chosen = !session->statement.has_star;
    *ret = TAKE(table);
    return NULL;
}

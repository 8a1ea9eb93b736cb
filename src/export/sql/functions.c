/// Values between our cells and SQLite, and the functions that SQLite lacks.
#include "base/rank.h"
#include "export/sql/session.h"

#include <errno.h>

enum {
    LONGEST_NUMBER = 24,
};

bool parse_unsigned(struct text text, uint64_t *ret) {
    char copy[LONGEST_NUMBER] = "";
    if (!text.length || text.length >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.length);
    if (!strchr("-0123456789", *copy))
        return false;
    char *end = NULL;
    errno = 0;
    *ret = strtoull(copy, &end, starts_with(copy, "0x") || starts_with(copy, "0X") ? 16 : 10);
    if (end == copy + text.length)
        return !errno;
    // To compare a real such as 1e9 with an address, SQLite spells it as "1000000000.0".
    double real = strtod(copy, &end);
    bool is_whole = end == copy + text.length && real >= 0 && real < 0x1p64 && real == floor(real);
    *ret = is_whole ? (uint64_t)real : 0;
    return is_whole;
}

bool value_to_unsigned(sqlite3_value *value, uint64_t *ret) {
    if (sqlite->value_type(value) == SQLITE_INTEGER) {
        *ret = (uint64_t)sqlite->value_int64(value);
        return true;
    }
    const char *text =
        sqlite->value_type(value) == SQLITE_TEXT ? (const char *)sqlite->value_text(value) : NULL;
    return text && parse_unsigned((struct text){text, (size_t)sqlite->value_bytes(value)}, ret);
}

/// Numbers come before all other texts.
static int compare_unsigned(void *context, int a_size, const void *a, int b_size, const void *b) {
    (void)context;
    uint64_t x = 0;
    uint64_t y = 0;
    bool a_is_number = parse_unsigned((struct text){a, (size_t)a_size}, &x);
    bool b_is_number = parse_unsigned((struct text){b, (size_t)b_size}, &y);
    if (a_is_number || b_is_number)
        return a_is_number && b_is_number ? COMPARE(x, y) : COMPARE(b_is_number, a_is_number);
    int order = a_size && b_size ? memcmp(a, b, (size_t)MIN(a_size, b_size)) : 0;
    return order ? order : COMPARE(a_size, b_size);
}

void result_from_cell(sqlite3_context *context, struct weft_cell cell) {
    if (cell.type == WEFT_ADDRESS || (cell.type == WEFT_UINT && cell.natural > INT64_MAX)) {
        char *text = sqlite->mprintf(cell.type == WEFT_ADDRESS ? "0x%llx" : "%llu",
                                     (sqlite3_uint64)cell.natural);
        if (text)
            sqlite->result_text(context, text, -1, sqlite->free);
        else
            sqlite->result_error_nomem(context);
    } else if (cell.type == WEFT_INT || cell.type == WEFT_UINT || cell.type == WEFT_BOOL) {
        sqlite->result_int64(context, cell.type == WEFT_BOOL ? cell.boolean : cell.integer);
    } else if (cell.type == WEFT_REAL) {
        sqlite->result_double(context, cell.real);
    } else if (cell.type == WEFT_TEXT) {
        sqlite->result_text(context, cell.text, -1, SQLITE_STATIC);
    }
}

static void convert(sqlite3_context *context, sqlite3_value *value, enum weft_type type) {
    struct weft_cell cell = {.type = type};
    if (value_to_unsigned(value, &cell.natural))
        result_from_cell(context, cell);
    else if (sqlite->value_type(value) != SQLITE_NULL)
        sqlite->result_error(context, "to_integer() and to_address() take an address or an integer",
                             -1);
}

static void to_integer(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    convert(context, values[0], WEFT_INT);
}

static void to_address(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    convert(context, values[0], WEFT_ADDRESS);
}

struct percentile {
    VEC(struct weft_cell) values;
    double percent;
};

static bool is_number(sqlite3_value *value) {
    return sqlite->value_type(value) == SQLITE_INTEGER || sqlite->value_type(value) == SQLITE_FLOAT;
}

static void add_to_percentile(sqlite3_context *context, int count, sqlite3_value **values) {
    int kind = sqlite->value_type(values[0]);
    if (kind == SQLITE_NULL)
        return;
    struct weft_cell cell = {.type = WEFT_UINT};
    if (kind == SQLITE_INTEGER)
        cell = cell_int(sqlite->value_int64(values[0]));
    else if (kind == SQLITE_FLOAT)
        cell = (struct weft_cell){.type = WEFT_REAL, .real = sqlite->value_double(values[0])};
    double percent = count == 1 ? 50 : sqlite->value_double(values[1]);
    if ((cell.type == WEFT_UINT && !value_to_unsigned(values[0], &cell.natural)) ||
        (count > 1 && !is_number(values[1])) || percent < 0 || percent > 100) {
        sqlite->result_error(context, "a percentile takes numbers, and a share from 0 to 100", -1);
        return;
    }
    struct percentile *state = sqlite->aggregate_context(context, sizeof *state);
    if (state && vec_push(&state->values, cell))
        state->percent = percent;
    else
        sqlite->result_error_nomem(context);
}

/// Tells 1 from 1.0, so that the result is the same in every run.
static int compare_numbers(struct weft_cell a, struct weft_cell b) {
    int order = cell_compare(a, b);
    return order ? order : COMPARE(a.type, b.type);
}

/// By nearest rank, as in the table of waits.
static void finish_percentile(sqlite3_context *context) {
    struct percentile *state = sqlite->aggregate_context(context, 0);
    if (!state || !state->values.count)
        return;
    double rank = ceil(state->percent * (double)state->values.count / 100);
    struct weft_cell found = ITEM_AT_RANK(state->values.items, state->values.count,
                                          MAX((size_t)rank, 1) - 1, compare_numbers);
    result_from_cell(context, found);
    vec_free(&state->values);
}

int add_sql_functions(sqlite3 *db) {
    static const struct {
        const char *name;
        int arguments;
        void (*scalar)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {{"to_integer", 1, to_integer},
                     {"to_address", 1, to_address},
                     {"percentile", 2},
                     {"median", 1}};
    int status = sqlite->create_collation(db, UNSIGNED_ORDER, SQLITE_UTF8, NULL, compare_unsigned);
    for (size_t i = 0; i < COUNT_OF(functions) && status == SQLITE_OK; i++) {
        bool is_scalar = functions[i].scalar != NULL;
        status = sqlite->create_function(db, functions[i].name, functions[i].arguments,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                         functions[i].scalar, is_scalar ? NULL : add_to_percentile,
                                         is_scalar ? NULL : finish_percentile);
    }
    return status;
}

/// Assertions over the public API. The traces, errors and strings they return are freed at exit.
#pragma once

#include "base/strbuf.h"
#include "support/test.h"
#include "weft/weft.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OPEN_OPTIONS(...)                                                                          \
    (&(struct weft_open_options){.size = sizeof(struct weft_open_options), __VA_ARGS__})
#define TABLE_OPTIONS(...)                                                                         \
    (&(struct weft_table_options){.size = sizeof(struct weft_table_options), __VA_ARGS__})

/// Opens a trace, or fails the test. Fields of the options may follow the path.
#define open_trace(path, ...) open_trace_with(path, OPEN_OPTIONS(__VA_ARGS__))
const struct weft_trace *open_trace_with(const char *path, const struct weft_open_options *options);

/// The error from opening a trace. Success fails the test.
#define open_error(path, ...) open_error_with(path, OPEN_OPTIONS(__VA_ARGS__))
const struct weft_error *open_error_with(const char *path, const struct weft_open_options *options);

/// Appends a cell as the functions below show it.
void add_cell_text(struct strbuf *text, struct weft_cell cell);

/// A table's rows, joined by " | ", with commas between the cells and "-" for null. If the table
/// fails, the text is the error's message. Fields of the options may follow the columns.
#define rows_of(trace, table, names, ...)                                                          \
    rows_with(trace, table, TABLE_OPTIONS(.columns = names, __VA_ARGS__))
const char *rows_with(const struct weft_trace *trace, const char *name,
                      const struct weft_table_options *options);

///     assert_rows(trace, "samples", "tid,weight", "7,100 | 8,-", .cpu = "1");
#define assert_rows(trace, table, names, expected, ...)                                            \
    assert_string_equal(rows_of(trace, table, names, __VA_ARGS__), expected)

/// Likewise the result of an SQL query. `options` may be NULL.
const char *answer_with(const struct weft_trace *trace, const char *sql,
                        const struct weft_table_options *options);

/// The error from opening a table, or else its first warning. Having neither fails the test.
#define table_problem(trace, table, ...)                                                           \
    table_problem_with(trace, table, TABLE_OPTIONS(__VA_ARGS__))
const struct weft_error *table_problem_with(const struct weft_trace *trace, const char *name,
                                            const struct weft_table_options *options);

/// The trace's first warning of a kind, or NULL.
const struct weft_error *find_warning(const struct weft_trace *trace, enum weft_error_code code);

/// Asserts an error's kind and a part of its message.
#define assert_problem(error, kind, part)                                                          \
    do {                                                                                           \
        const struct weft_error *problem = (error);                                                \
        assert_contains(problem ? weft_error_message(problem) : NULL, part);                       \
        assert_int_equal(weft_error_code(problem), kind);                                          \
    } while (0)

static inline void close_trace(struct weft_trace **trace) {
    weft_trace_close(*trace);
}

static inline void close_table(struct weft_table **table) {
    weft_table_close(*table);
}

#include "support/tables.h"

#include "base/strbuf.h"
#include "base/vec.h"
#include "support/diffs.h"

#include <inttypes.h>

/// One thing to free at exit.
struct kept {
    struct weft_trace *trace;
    struct weft_table *table;
    struct weft_error *error;
    char *text;
};

static VEC(struct kept) all_kept;

static void free_kept(void) {
    while (all_kept.count) {
        struct kept *last = &all_kept.items[--all_kept.count];
        weft_table_close(last->table);
        weft_trace_close(last->trace);
        weft_error_destroy(last->error);
        free(last->text);
    }
    vec_free(&all_kept);
}

static void keep(struct kept kept) {
    if (!all_kept.count)
        assert_int_equal(atexit(free_kept), 0);
    assert_true(vec_push(&all_kept, kept));
}

const struct weft_trace *open_trace_with(const char *path,
                                         const struct weft_open_options *options) {
    struct weft_trace *trace = NULL;
    assert_ok(weft_trace_open(path, options, &trace));
    keep((struct kept){.trace = trace});
    return trace;
}

const struct weft_error *open_error_with(const char *path,
                                         const struct weft_open_options *options) {
    struct kept kept = {0};
    kept.error = weft_trace_open(path, options, &kept.trace);
    keep(kept);
    if (!kept.error)
        fail_msg("%s was opened without an error", path);
    assert_null(kept.trace);
    return kept.error;
}

void add_cell_text(struct strbuf *text, struct weft_cell cell) {
    switch (cell.type) {
    case WEFT_NULL:
        strbuf_add(text, "-");
        break;
    case WEFT_INT:
        strbuf_printf(text, "%" PRId64, cell.integer);
        break;
    case WEFT_UINT:
        strbuf_printf(text, "%" PRIu64, cell.natural);
        break;
    case WEFT_ADDRESS:
        strbuf_printf(text, "0x%" PRIx64, cell.natural);
        break;
    case WEFT_REAL:
        strbuf_printf(text, "%g", cell.real);
        break;
    case WEFT_TEXT:
        strbuf_add(text, cell.text);
        break;
    case WEFT_BOOL:
        strbuf_add(text, cell.boolean ? "true" : "false");
        break;
    }
}

static const char *rows_or_error(const struct weft_table *table, struct weft_error *error) {
    if (error) {
        keep((struct kept){.error = error});
        return weft_error_message(error);
    }

    struct strbuf text = {0};
    for (size_t row = 0; row < weft_table_row_count(table); row++) {
        strbuf_add(&text, row ? " | " : "");
        for (size_t column = 0; column < weft_table_column_count(table); column++) {
            strbuf_add(&text, column ? "," : "");
            add_cell_text(&text, weft_table_cell(table, row, column));
        }
    }
    keep((struct kept){.text = text.data});
    return strbuf_text(&text);
}

const char *rows_with(const struct weft_trace *trace, const char *name,
                      const struct weft_table_options *options) {
    AUTO(close_table) struct weft_table *table = NULL;
    struct weft_error *error = weft_table_open(trace, name, options, &table);
    return rows_or_error(table, error);
}

const char *answer_with(const struct weft_trace *trace, const char *sql,
                        const struct weft_table_options *options) {
    AUTO(close_table) struct weft_table *table = NULL;
    struct weft_error *error = weft_query(trace, sql, options, &table);
    return rows_or_error(table, error);
}

const char *diff_rows_with(const char *const *before, const char *const *after,
                           struct weft_diff_options options,
                           const struct weft_table_options *table) {
    options.table = table;
    AUTO(close_table) struct weft_table *diff = NULL;
    struct weft_error *error = weft_diff(before, after, &options, &diff);
    return rows_or_error(diff, error);
}

const char *diff_warnings(const char *const *before, const char *const *after, const char *by) {
    AUTO(close_table) struct weft_table *diff = NULL;
    assert_ok(weft_diff(before, after, &DIFF_OPTIONS(.table = TABLE_OPTIONS(.by = by)), &diff));
    struct strbuf text = {0};
    for (size_t i = 0; weft_table_warning(diff, i); i++)
        strbuf_printf(&text, "%s\n", weft_error_message(weft_table_warning(diff, i)));
    keep((struct kept){.text = text.data});
    return strbuf_text(&text);
}

const struct weft_error *table_problem_with(const struct weft_trace *trace, const char *name,
                                            const struct weft_table_options *options) {
    struct kept kept = {0};
    kept.error = weft_table_open(trace, name, options, &kept.table);
    keep(kept);
    const struct weft_error *problem = kept.error ? kept.error : weft_table_warning(kept.table, 0);
    if (!problem)
        fail_msg("the table \"%s\" has no error and no warning", name);
    return problem;
}

const struct weft_error *find_warning(const struct weft_trace *trace, enum weft_error_code code) {
    const struct weft_error *warning = NULL;
    for (size_t i = 0; (warning = weft_trace_warning(trace, i)); i++)
        if (weft_error_code(warning) == code)
            break;
    return warning;
}

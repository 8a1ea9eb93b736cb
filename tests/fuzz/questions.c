/// What is asked of a trace once it has loaded.
#include "fuzz/fuzz.h"

#include "analysis/analysis.h"
#include "export/export.h"
#include "pt/cursor.h"
#include "support/scratch.h"
#include "support/tables.h"
#include "table/write.h"

#include <inttypes.h>

/// Every table is also asked for with no options but `idle`.
static const struct question {
    const char *table;
    struct weft_table_options options;
} questions[] = {
    {"threads", {.by = "process", .target = true}},
    {"threads", {.by = "cpu", .time = "100ns..2us"}},
    {"executions", {.time = "100ns..2us", .sort = "duration_ns", .absolute_time = true}},
    {"samples", {.columns = "time_ns,stack,execution", .cpu = "0-1"}},
    {"waits", {.by = "stack"}},
    {"report", {.by = "module,line,thread", .during = "duration_ns > 1"}},
    {"tree", {.inverted = true}},
    {"callers", {.function = "a"}},
    {"annotate", {.function = "a"}},
    {"annotate", {.function = "a", .instructions = true}},
    {"topdown", {.by = "function", .level = 2}},
    {"topdown", {.interval = "1s"}},
};

typedef struct weft_error *document_maker(const struct weft_trace *trace,
                                          const struct weft_table_options *options,
                                          struct document *document);

struct asking {
    const struct fuzz_job *job;
    const struct weft_trace *trace;
    size_t offered;
};

/// Whether to ask the next question.
static bool is_chosen(struct asking *asking) {
    assert_true(asking->offered < FUZZ_QUESTIONS);
    return fuzz_asks(asking->job, asking->offered++);
}

/// The formats take turns.
static const char *format_for(const struct asking *asking) {
    return output_format_name((asking->offered + cursor_left(&asking->job->input)) % 4);
}

struct weft_error *fuzz_table(const struct fuzz_job *job, const struct weft_trace *trace,
                              const char *name, const struct weft_table_options *options,
                              const char *format) {
    struct weft_table_options whole = *options;
    whole.size = sizeof whole;
    AUTO(close_table) struct weft_table *table = NULL;
    TRY(fuzz_report(job, weft_table_open(trace, name, &whole, &table)));
    for (size_t i = 0; table && weft_table_warning(table, i); i++)
        fprintf(job->out, "%s\n", weft_table_warning(table, i)->message);
    return table ? fuzz_report(job, weft_table_write(table, format, job->out)) : NULL;
}

static struct weft_error *ask_tables(struct asking *a) {
    for (size_t i = 0; weft_table_name(i); i++) {
        if (is_chosen(a))
            TRY(fuzz_table(a->job, a->trace, weft_table_name(i), TABLE_OPTIONS(.idle = true),
                           format_for(a)));
    }
    for (const struct question *q = questions; q < questions + COUNT_OF(questions); q++) {
        if (is_chosen(a))
            TRY(fuzz_table(a->job, a->trace, q->table, &q->options, format_for(a)));
    }
    return NULL;
}

static struct weft_error *write_document(const struct asking *a, document_maker *make,
                                         const char *columns) {
    AUTO(document_free) struct document document = {0};
    TRY(make(a->trace, TABLE_OPTIONS(.columns = columns), &document));
    return document_write(&document, &(struct output_style){.width = 80, .colour = true},
                          a->job->out);
}

static struct weft_error *write_export(const struct asking *a, const struct export_format *format) {
    struct fuzz_path path = fuzz_path("export");
    struct weft_error *error = weft_export(a->trace, format->name, path.text, NULL);
    if (!error)
        scratch_remove(path.text);
    return error;
}

/// Walks a thread's items one way, and then the other. Both must meet all that loading counted.
static struct weft_error *walk_items(const struct asking *a, size_t thread) {
    AUTO(pt_cursor_cleanup) struct weft_cursor *cursor = NULL;
    TRY(pt_cursor_open(a->trace, thread, &cursor));
    uint64_t sums[2] = {0};
    for (int forwards = 0; forwards < 2; forwards++) {
        weft_cursor_set_forwards(cursor, forwards);
        weft_cursor_seek(cursor, 0, forwards ? WEFT_SEEK_BEGINNING : WEFT_SEEK_END);
        uint64_t count = 0;
        for (; weft_cursor_has_value(cursor); weft_cursor_next(cursor), count++)
            sums[forwards] += weft_cursor_address(cursor) * weft_cursor_id(cursor) +
                              weft_cursor_tsc(cursor) + weft_cursor_kind(cursor);
        const struct weft_error *failure = weft_cursor_failure(cursor);
        TRY_ALLOC(!failure || failure->code != WEFT_ERROR_NO_MEMORY);
        assert_int_equal(count, weft_cursor_item_count(cursor));
    }
    assert_int_equal(sums[0], sums[1]);
    fprintf(a->job->out, "%" PRIx64 "\n", sums[0]);
    return NULL;
}

static struct weft_error *ask_of_pt(const struct asking *a) {
    TRY(pt_require(a->trace));
    for (size_t i = 0; pt_thread_at(a->trace, i); i++)
        TRY(walk_items(a, i));
    return NULL;
}

static struct weft_error *ask(struct asking *a) {
    TRY(ask_tables(a));
    // A section that lacks the chosen columns is made again without them, but no other that fails.
    const char *const columns[] = {NULL, "*"};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (is_chosen(a))
            TRY(fuzz_report(a->job, write_document(a, analysis_info, columns[i])));
        if (is_chosen(a))
            TRY(fuzz_report(a->job, write_document(a, analysis_summary, columns[i])));
    }
    if (is_chosen(a))
        TRY(fuzz_report(a->job, ask_of_pt(a)));
    for (size_t i = 0; export_format_at(i); i++) {
        if (is_chosen(a))
            TRY(fuzz_report(a->job, write_export(a, export_format_at(i))));
    }
    return NULL;
}

struct weft_error *fuzz_trace(const struct fuzz_job *job, const char *path, const char *sysroot) {
    AUTO(close_trace) struct weft_trace *trace = NULL;
    const struct weft_open_options *options =
        OPEN_OPTIONS(.jobs = job->jobs, .sysroot = sysroot ? sysroot : scratch_folder());
    TRY(fuzz_report(job, weft_trace_open(path, options, &trace)));
    assert_seed_served(job, trace && trace->threads.count);
    if (!trace)
        return NULL;
    for (size_t i = 0; weft_trace_warning(trace, i); i++)
        fprintf(job->out, "%s\n", weft_trace_warning(trace, i)->message);
    return ask(&(struct asking){job, trace});
}

struct weft_error *fuzz_trace_file(const struct fuzz_job *job) {
    struct fuzz_path path = fuzz_path("input");
    fuzz_write(path.text, job->input);
    return fuzz_trace(job, path.text, NULL);
}

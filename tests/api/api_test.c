/// The promises of the public header.
#include "support/perf_writer_example.h"
#include "support/schedule.h"
#include "support/scratch.h"
#include "support/tables.h"
#include "support/topdown_example.h"

#include <pthread.h>

/// Many threads, modules and stacks, in several compressed files.
static const char *make_busy_trace(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .flags = PW_SWITCHES);
    pw_compress(w, PW_COMPRESSED, 30000);
    for (uint64_t i = 0; i < 20; i++)
        pw_mmap(w, scratch_path("lib%d.so", (int)i), 0x1000 * (i + 1), 0x1000, .time = 1, .tid = 7);
    for (uint32_t cpu = 0; cpu < PW_CPUS; cpu++) {
        pw_next_file(w);
        for (uint64_t i = 1; i <= 5000; i++) {
            int32_t tid = (int32_t)(100 * cpu + 7 + i % 9);
            uint64_t ip = 0x1000 + i * 7919 % 20000;
            pw_in(w, .time = 10 * i, .pid = 7, .tid = tid, .cpu = cpu);
            pw_sample(w, .time = 10 * i + 1, .pid = 7, .tid = tid, .cpu = cpu, .ip = ip,
                      .chain = WORDS(PERF_CONTEXT_USER, ip, 0x1001 + i % 20 * 0x1000));
            pw_out(w, .time = 10 * i + 5, .pid = 7, .tid = tid, .cpu = cpu);
        }
    }
    return pw_save(w);
}

/// Every table that needs no options, as CSV, for the caller to free. Safe in any thread.
static void *dump_tables(void *trace) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    const char *name = NULL;
    for (size_t i = 0; (name = weft_table_name(i)); i++) {
        AUTO(close_table) struct weft_table *table = NULL;
        AUTO(error_cleanup) struct weft_error *error = weft_table_open(trace, name, NULL, &table);
        if (!error)
            error = weft_table_write(table, "csv", file);
        if (error)
            fputs(weft_error_message(error), file);
    }
    fclose(file);
    return text;
}

TEST(results_depend_neither_on_jobs_nor_on_other_threads_that_share_the_trace) {
    const char *path = make_busy_trace();
    AUTO_FREE char *expected = dump_tables((void *)open_trace(path, .jobs = 1));
    assert_true(strlen(expected) > 1000000);

    void *trace = (void *)open_trace(path, .jobs = 7);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, dump_tables, trace), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        AUTO_FREE void *text = NULL;
        assert_int_equal(pthread_join(threads[i], &text), 0);
        assert_int_equal(strcmp(text, expected), 0);
    }
}

struct watcher {
    pthread_t thread;
    size_t calls, cancel_at;
    bool misbehaved;
};

static bool watch(void *context, const char *stage, uint64_t done, uint64_t total) {
    struct watcher *watcher = context;
    watcher->misbehaved |=
        !pthread_equal(watcher->thread, pthread_self()) || !*stage || done > total;
    return ++watcher->calls != watcher->cancel_at;
}

TEST(progress_comes_on_the_callers_thread_and_any_call_can_cancel) {
    const char *path = make_busy_trace();
    struct watcher whole = {.thread = pthread_self()};
    open_trace(path, .jobs = 4, .progress = watch, .progress_context = &whole);
    assert_true(whole.calls > 0 && !whole.misbehaved);

    const size_t calls[] = {1, (whole.calls + 1) / 2, whole.calls};
    struct watcher counted = {.thread = pthread_self()};
    open_trace(path, .jobs = 1, .progress = watch, .progress_context = &counted);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        struct watcher watcher = {.cancel_at = MIN(calls[i], counted.calls)};
        const struct weft_error *error =
            open_error(path, .jobs = 1, .progress = watch, .progress_context = &watcher);
        assert_int_equal(weft_error_code(error), WEFT_ERROR_CANCELLED);
        assert_int_equal(watcher.calls, watcher.cancel_at);
    }
}

static bool cancel_stage(void *context, const char *stage, uint64_t done, uint64_t total) {
    assert_true(done <= total);
    return strcmp(stage, *(const char **)context) != 0;
}

TEST(putting_what_was_read_in_order_reports_progress_and_can_be_cancelled) {
    const char *stages[] = {"ordering executions", "ordering samples", "placing samples"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        struct weft_open_options options = {.progress = cancel_stage,
                                            .progress_context = &stages[i]};
        struct builder *b = NULL;
        assert_ok(builder_create("made", &options, &b));
        uint32_t source = builder_add_source(b, &(struct source){.name = "cycles"});
        for (uint32_t cpu = 0; cpu < 2; cpu++) { // One after the other, and so out of order.
            uint32_t thread = schedule_thread(b, cpu + 1, "busy");
            for (uint64_t time = 0; time < 400000; time += 10) {
                schedule_in(b, time, cpu, thread);
                builder_add_sample(
                    b, &(struct sample_event){
                           .time = time + 1, .cpu = cpu, .thread = thread, .source = source});
                schedule_out(b, time + 5, cpu, thread, END_SLEEPING);
            }
        }
        struct weft_trace *trace = NULL;
        AUTO(error_cleanup) struct weft_error *err = builder_finish(b, &trace);
        assert_problem(err, WEFT_ERROR_CANCELLED, stages[i]);
        builder_destroy(b);
    }
}

TEST(making_a_large_table_reports_progress_and_can_be_cancelled) {
    struct builder *b = schedule_start();
    uint32_t thread = schedule_thread(b, 1, "busy");
    for (uint64_t time = 0; time < 1400000; time += 10) {
        schedule_in(b, time, 0, thread);
        schedule_out(b, time + 5, 0, thread, END_SLEEPING);
    }
    AUTO(trace_cleanup) struct weft_trace *trace = schedule_finish(b, 1400000);
    const struct {
        const char *name;
        struct weft_table_options options;
        const char *stage;
    } cases[] = {
        {"threads", {0}, "adding up executions"},
        {"migrations", {0}, "adding up executions"},
        {"waits", {0}, "adding up waits"},
        {"waits", {0}, "ranking waits"},
        {"executions", {0}, "selecting rows"},
        {"executions", {.metrics = LIST("twice=2*duration_ns")}, "computing a column"},
        {"executions", {.where = "tid == 1"}, "filtering"},
        {"executions", {.sort = "start_ns"}, "sorting"},
        {"executions", {.sort = "start_ns", .limit = 3}, "sorting"},
        {"threads", {.during = "tid == 1"}, "filtering"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct weft_table_options options = cases[i].options;
        options.size = sizeof options;
        options.progress = cancel_stage;
        options.progress_context = &(const char *){cases[i].stage};
        struct weft_table *table = NULL;
        AUTO(error_cleanup)
        struct weft_error *err = weft_table_open(trace, cases[i].name, &options, &table);
        assert_problem(err, WEFT_ERROR_CANCELLED, cases[i].stage);
    }
}

TEST(options_may_be_null_or_from_an_older_release) {
    const struct weft_trace *trace = open_trace_with(pw_example(), NULL);
    struct weft_table_options older = {.size = offsetof(struct weft_table_options, pid),
                                       .tid = "20",
                                       .pid = "past the end, and never read"};
    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(weft_table_open(trace, "executions", &older, &table));
    assert_int_equal(weft_table_row_count(table), 1);
}

TEST(options_from_a_newer_release_are_refused_only_if_they_are_used) {
    struct {
        struct weft_open_options known;
        uint64_t future;
    } newer = {.known.size = sizeof newer};
    assert_string_equal(weft_trace_format(open_trace_with(pw_example(), &newer.known)), "perf");
    newer.future = 1;
    assert_int_equal(weft_error_code(open_error_with(pw_example(), &newer.known)),
                     WEFT_ERROR_USAGE);
}

TEST(options_without_a_size_are_refused) {
    assert_problem(open_error_with(pw_example(), &(struct weft_open_options){.strict = true}),
                   WEFT_ERROR_USAGE, "size");
}

TEST(skipped_parts_are_null_and_the_rest_is_the_same) {
    const char *path = pw_example();
    assert_rows(open_trace(path), "samples", "weight,address,function,stack",
                "100,0x2010,parse,main;parse", .limit = 1);
    assert_rows(open_trace(path, .skip = WEFT_SKIP_STACKS), "samples", "weight,address,function",
                "100,0x2010,parse", .limit = 1);
    assert_rows(open_trace(path, .skip = WEFT_SKIP_CODE), "samples", "weight,address,function",
                "100,-,-", .limit = 1);
    assert_rows(open_trace(path, .skip = WEFT_SKIP_SAMPLE_TIMES), "samples",
                "weight,time_ns,cpu,function", "100,-,-,-", .limit = 1);
    assert_rows(open_trace(path, .skip = WEFT_SKIP_CODE), "sources", "samples,stacks", "7,7",
                .where = "event == 'cycles'");
}

static void assert_column_is_sound(const struct weft_table *table, size_t column) {
    assert_int_equal(weft_table_find_column(table, weft_table_column_name(table, column)), column);
    assert_true(strlen(weft_table_column_help(table, column)) > 0);
    assert_non_null(weft_table_column_unit(table, column));
    for (size_t row = 0; row < weft_table_row_count(table); row++) {
        enum weft_type type = weft_table_cell(table, row, column).type;
        assert_true(type == WEFT_NULL || type == weft_table_column_type(table, column));
    }
}

TEST(every_column_has_a_name_of_its_own_a_help_and_one_type) {
    const struct weft_trace *trace = open_trace(pw_example());
    const char *name = NULL;
    for (size_t i = 0; (name = weft_table_name(i)); i++) {
        if (strcmp(name, "instructions") == 0 || strcmp(name, "calls") == 0)
            continue; // They need Intel PT, and have tests of their own.
        AUTO(close_table) struct weft_table *table = NULL;
        const char *function =
            strcmp(name, "callers") == 0 || strcmp(name, "annotate") == 0 ? "walk" : NULL;
        const struct weft_trace *asked =
            strcmp(name, "topdown") == 0 ? open_trace(topdown_example(true)) : trace;
        assert_ok(weft_table_open(asked, name, TABLE_OPTIONS(.function = function), &table));
        for (size_t column = 0; column < weft_table_column_count(table); column++)
            assert_column_is_sound(table, column);
    }
}

TEST(what_does_not_exist_is_null_or_an_error) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_problem(table_problem(trace, "thread"), WEFT_ERROR_USAGE, "did you mean 'threads'");
    assert_null(weft_trace_warning(trace, SIZE_MAX));

    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(weft_table_open(trace, "threads", NULL, &table));
    assert_int_equal(weft_table_find_column(table, "zebra"), WEFT_NO_COLUMN);
    assert_int_equal(weft_table_cell(table, 0, WEFT_NO_COLUMN).type, WEFT_NULL);
    assert_int_equal(weft_table_cell(table, 3, 0).type, WEFT_NULL);
    assert_int_equal(weft_table_column_type(table, WEFT_NO_COLUMN), WEFT_NULL);
    assert_null(weft_table_column_name(table, WEFT_NO_COLUMN));
    AUTO(error_cleanup) struct weft_error *error = weft_table_write(table, "xml", stdout);
    assert_problem(error, WEFT_ERROR_USAGE, "xml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_depend_neither_on_jobs_nor_on_other_threads_that_share_the_trace),
        cmocka_unit_test(progress_comes_on_the_callers_thread_and_any_call_can_cancel),
        cmocka_unit_test(putting_what_was_read_in_order_reports_progress_and_can_be_cancelled),
        cmocka_unit_test(making_a_large_table_reports_progress_and_can_be_cancelled),
        cmocka_unit_test(options_may_be_null_or_from_an_older_release),
        cmocka_unit_test(options_from_a_newer_release_are_refused_only_if_they_are_used),
        cmocka_unit_test(options_without_a_size_are_refused),
        cmocka_unit_test(skipped_parts_are_null_and_the_rest_is_the_same),
        cmocka_unit_test(every_column_has_a_name_of_its_own_a_help_and_one_type),
        cmocka_unit_test(what_does_not_exist_is_null_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

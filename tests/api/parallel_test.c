/// Threads that name code at the same time. .ci/run repeats this under ThreadSanitizer.
#include "support/modules_example.h"
#include "support/scratch.h"
#include "support/tables.h"

#include <pthread.h>

struct reading {
    const char *path, *kallsyms;
    unsigned jobs;
    const struct weft_trace *trace; ///< If it is open already.
    char *text;
    size_t size;
};

static void write_tables(const struct weft_trace *trace, FILE *out) {
    for (size_t i = 0; weft_trace_warning(trace, i); i++)
        fputs(weft_error_message(weft_trace_warning(trace, i)), out);
    for (size_t i = 0; weft_table_name(i); i++) {
        // Annotating opens a module's files again.
        AUTO(close_table) struct weft_table *table = NULL;
        AUTO(error_cleanup)
        struct weft_error *error = weft_table_open(
            trace, weft_table_name(i), TABLE_OPTIONS(.function = "outer@lib2.so"), &table);
        if (!error)
            error = weft_table_write(table, "csv", out);
        fputs(error ? weft_error_message(error) : "", out);
    }
}

static void *read_all(void *context) {
    struct reading *r = context;
    AUTO(close_trace) struct weft_trace *own = NULL;
    if (!r->trace)
        weft_error_destroy(
            weft_trace_open(r->path, OPEN_OPTIONS(.jobs = r->jobs, .kallsyms = r->kallsyms), &own));
    FILE *out = open_memstream(&r->text, &r->size);
    if (r->trace || own)
        write_tables(own ? own : r->trace, out);
    fclose(out);
    return NULL;
}

TEST(output_is_the_same_at_any_jobs_while_traces_are_opened_and_shared_at_once) {
    struct reading alone = {modules_example(20000), scratch_path("kallsyms"), .jobs = 1};
    read_all(&alone);
    AUTO_FREE char *expected = alone.text;
    static const char *const parts[] = {"inner", "schedule", "third", "sink = 1"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!strstr(expected, parts[i]))
            fail_msg("%s is missing", parts[i]);

    const struct weft_trace *shared = open_trace(alone.path, .kallsyms = alone.kallsyms);
    struct reading readings[] = {{.jobs = 2}, {.jobs = 16}, {.trace = shared}, {.trace = shared}};
    pthread_t threads[COUNT_OF(readings)];
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        readings[i].path = alone.path;
        readings[i].kallsyms = alone.kallsyms;
        assert_int_equal(pthread_create(&threads[i], NULL, read_all, &readings[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        AUTO_FREE char *text = readings[i].text;
        assert_int_equal(strcmp(text, expected), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_the_same_at_any_jobs_while_traces_are_opened_and_shared_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

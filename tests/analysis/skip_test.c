/// The command line loads only the parts of a trace that a table needs. That changes no answer.
#include "support/perf_writer.h"
#include "support/perf_writer_example.h"
#include "support/tables.h"
#include "support/topdown_example.h"

#include "analysis/analysis.h"

static const struct weft_table_options variants[] = {
    {0},
    {.by = "process"},
    {.by = "comm"},
    {.by = "cpu"},
    {.by = "thread,cpu"},
    {.by = "execution"},
    {.by = "function"},
    {.by = "module"},
    {.by = "state"},
    {.self = true},
    {.interval = "600ns"},
    {.time = "..500ns"},
    {.during = "duration_ns > 900"},
    {.cpu = "1"},
    {.comm = "walker"},
    {.tid = "7"},
};

/// A variant that does not suit a table must give the same error.
static void assert_skipping_changes_nothing(const char *path) {
    const struct weft_trace *whole = open_trace(path);
    const struct weft_trace *by_skip[2 * WEFT_SKIP_SAMPLE_TIMES] = {whole};
    const char *table = NULL;
    for (size_t i = 0; (table = analysis_name(i)); i++) {
        for (size_t variant = 0; variant < COUNT_OF(variants); variant++) {
            struct weft_table_options options = variants[variant];
            options.size = sizeof options;
            unsigned skip = analysis_skip(table, &options);
            assert_true(skip < COUNT_OF(by_skip));
            if (!by_skip[skip])
                by_skip[skip] = open_trace(path, .skip = skip);
            const char *expected = rows_with(whole, table, &options);
            const char *found = rows_with(by_skip[skip], table, &options);
            if (strcmp(found, expected) != 0)
                fail_msg("%s, variant %zu: \"%s\", not \"%s\"", table, variant, found, expected);
        }
    }
}

TEST(tables_of_samples_and_switches_are_the_same) {
    assert_skipping_changes_nothing(pw_example());
}

TEST(top_down_shares_are_the_same_from_switches_and_from_samples) {
    assert_skipping_changes_nothing(topdown_example(true));
    assert_skipping_changes_nothing(topdown_example(false));
}

TEST(a_sample_keeps_the_name_that_its_thread_had_then) {
    static const char *const names[] = {"slots", "topdown-retiring", "topdown-bad-spec",
                                        "topdown-fe-bound", "topdown-be-bound"};
    struct pw *w = pw_new();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        pw_event(w, names[i], .type = PERF_TYPE_RAW, .config = i ? 0x7f00 + 0x100 * i : 0x400);
    for (uint64_t time = 100; time <= 200; time += 100) {
        pw_comm(w, time == 100 ? "walker" : "lexer", .time = time, .tid = 7);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            pw_sample(w, .event = i, .time = time + 1, .tid = 7, .period = i ? time : 4 * time);
    }
    const char *path = pw_save(w);
    assert_rows(open_trace(path), "topdown", "slots", "400", .comm = "walker");
    assert_skipping_changes_nothing(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_of_samples_and_switches_are_the_same),
        cmocka_unit_test(top_down_shares_are_the_same_from_switches_and_from_samples),
        cmocka_unit_test(a_sample_keeps_the_name_that_its_thread_had_then),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Every format holds the numbers of `report`, for every kind of input and selection.
#include "support/ctf_writer.h"
#include "support/etl_example.h"
#include "support/exports.h"
#include "support/pmclog_writer.h"

static const char *const formats[] = {"folded", "pprof", "firefox", "perfetto", "callgrind"};

/// The measure under which a format holds an event's weights.
static const char *weights_in(const char *format, const char *event) {
    return strcmp(format, "folded") == 0 || strcmp(format, "firefox") == 0 ? "weight" : event;
}

/// One column of `report` by function, as the decoders give it.
static const char *reported(const struct weft_trace *trace, const char *event, const char *kind,
                            struct weft_table_options options) {
    char columns[64];
    char where[64];
    snprintf(columns, sizeof columns, "function,%s_%s", event, kind);
    snprintf(where, sizeof where, "%s_%s > 0", event, kind);
    options.columns = columns;
    options.where = where;
    options.sort = "function:asc";
    return rows_with(trace, "report", &options);
}

/// `self` is known beforehand, so that two wrong answers cannot agree.
static void check_all(const struct weft_trace *trace, const char *event, const char *self,
                      const struct weft_table_options *selection) {
    assert_string_equal(reported(trace, event, "self", *selection), self);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export_with(trace, formats[i], EXPORT_OPTIONS(.selection = selection));
        assert_string_equal(decoded("self %s", weights_in(formats[i], event)), self);
        assert_string_equal(decoded("total %s", weights_in(formats[i], event)),
                            reported(trace, event, "total", *selection));
    }
}

TEST(inlines_and_recursion_count_as_in_report) {
    check_all(example_with_lines(), "cycles", "main,50 | mix,500 | parse,125 | walk,400",
              TABLE_OPTIONS());
}

TEST(the_selection_flags_choose_the_samples) {
    const struct weft_trace *trace = open_trace(pw_example());
    check_all(trace, "cycles", "hash,300 | walk,400",
              TABLE_OPTIONS(.during = "cache_misses > 100"));
    check_all(trace, "cycles", "hash,200 | parse,25",
              TABLE_OPTIONS(.comm = "a*", .time = "150ns.."));
    check_all(trace, "cycles", "rest,1000", TABLE_OPTIONS(.cpu = "2", .idle = true));
    check_all(trace, "page_faults", "hash,5", TABLE_OPTIONS(.sources = LIST("page-faults")));
}

TEST(samples_at_switches_count_only_if_they_are_named) {
    const struct weft_trace *trace = open_trace(pw_example());
    write_export(trace, "pprof");
    assert_null(strstr(decoded("types"), "cache_misses"));
    check_all(trace, "cache_misses", "rest,580", TABLE_OPTIONS(.sources = LIST("cache_misses")));
}

TEST(a_group_delta_counts_from_the_start_of_its_execution_under_during) {
    struct pw *w = pw_new();
    pw_event(w, "context-switches", PW_SOFTWARE(CONTEXT_SWITCHES), .sample_type = PW_READS,
             .read_format = PW_GROUP, .members = 2, .flags = PW_SWITCHES);
    pw_event(w, "cycles", .sample_type = PW_READS, .read_format = PW_GROUP);
    pw_ksymbol(w, "work", 0x1000, 0x100, false, .made_up = true);
    const uint64_t cycles[][2] = {{100, 160}, {200, 230}}; // At a sample, and at the next switch.
    for (uint64_t run = 0; run < 2; run++) {
        uint64_t start = 100 * (run + 1);
        pw_in(w, .time = start, .tid = 7);
        pw_sample(w, .event = 1, .time = start + 5, .tid = 7, .ip = 0x1000,
                  .misc = PERF_RECORD_MISC_KERNEL, .values = WORDS(run, cycles[run][0]));
        pw_sample(w, .time = start + 9, .tid = 7, .values = WORDS(run + 1, cycles[run][1]));
        pw_out(w, .time = start + 10, .tid = 7);
    }
    const struct weft_trace *trace = open_trace(pw_save(w));
    check_all(trace, "cycles", "work,200", TABLE_OPTIONS());
    check_all(trace, "cycles", "work,40", TABLE_OPTIONS(.during = "id == 1"));
}

TEST(a_freebsd_log_is_exported) {
    struct lw w = {'D'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, LW_ANY_CPU, LW_CYCLES, 0);
    lw_map_in(&w, 7, 0x401000, "/bin/demo");
    lw_sample(&w, (struct lw_sample){pmc, 7, 9, 0, false, LW_CHAIN(0x401010, 0x401210)});
    lw_sample(&w, (struct lw_sample){pmc, 7, 9, 0, false, LW_CHAIN(0x401210)});
    check_all(open_trace(lw_save(&w), .sysroot = lw_sysroot()), "cycles", "leaf,1000 | main,1000",
              TABLE_OPTIONS());
}

TEST(a_windows_trace_is_exported_with_unnamed_code_under_its_module) {
    WRITER w = {0};
    etl_example(&w);
    etl_sample(etl_at(&w, 100, 0), 0, MAIN, APP + 0x10);
    etl_sample(etl_at(&w, 200, 1), 0, WORKER, APP + 0x20);
    const struct weft_trace *trace = open_trace(etl_save(&w, "trace.etl"));
    assert_rows(trace, "report", "module,function,timer_self", "app.exe,-,2000000");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export(trace, formats[i]);
        assert_string_equal(decoded("self %s", weights_in(formats[i], "timer")),
                            "[app.exe],2000000");
    }
}

TEST(an_lttng_trace_is_exported_as_executions_and_waits) {
    struct ctf_writer *w = cw_create("lttng");
    cw_switch(w, 1000, 0, 7, "");
    cw_switch(w, 1300, 7, 8, "");
    cw_switch(w, 1350, 8, 7, "");
    cw_switch(w, 1400, 7, 0, "");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    write_export(trace, "firefox");
    assert_decoded("Execution", "7,0,300 | 7,350,400 | 8,300,350");
    write_export(trace, "perfetto");
    assert_decoded("CPUs/CPU 0", "0,300,t7 (7) | 300,350,t8 (8) | 350,400,t7 (7)");
    write_export_with(trace, "folded", EXPORT_OPTIONS(.waits = true));
    assert_decoded("stacks weight", "t7;[unknown],50");
    AUTO(error_cleanup)
    struct weft_error *err = weft_export(trace, "folded", scratch_path("none"), NULL);
    assert_problem(err, WEFT_ERROR_NO_DATA, "no samples; export its waits with --waits, or ");
}

TEST(the_counts_of_perf_stat_are_exported_where_there_is_a_time_line) {
    const char text[] = "0.000000100,5,,cycles,9,100.00\n0.000000200,7,,cycles,9,100.00\n";
    const struct weft_trace *trace = open_trace(scratch_write("stat.csv", text, strlen(text)));
    write_export(trace, "perfetto");
    assert_decoded("counters", "cycles,12");
    write_export(trace, "firefox");
    assert_decoded("Count", "unknown,0,100 | unknown,100,200");
    assert_decoded("Count details",
                   "event=cycles,count=5,counts=exact | event=cycles,count=7,counts=exact");
    AUTO(error_cleanup)
    struct weft_error *err = weft_export(trace, "pprof", scratch_path("none"), NULL);
    assert_problem(err, WEFT_ERROR_NO_DATA, "the trace has no samples");
}

TEST(unknown_weights_and_ids_are_not_made_up) {
    struct lw w = {'A'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, LW_ANY_CPU, LW_CYCLES, 0);
    lw_sample(&w, (struct lw_sample){pmc, 7, 9, 0, false, LW_CHAIN(0x401010)});
    const struct weft_trace *trace = open_trace(lw_save(&w));
    assert_rows(trace, "samples", "tid,weight", "-,-");
    assert_contains(write_export(trace, "folded"), "the lines count samples");
    assert_decoded("stacks weight", "[unknown];[unknown],1");
    write_export(trace, "pprof");
    assert_decoded("types", "cycles_samples,count");
    assert_decoded("labels cycles_samples", "7,-,[unknown],1");
    write_export(trace, "callgrind");
    assert_decoded("summary", "cycles_samples,1");
    write_export(trace, "firefox");
    assert_decoded("samples", "unknown,0,-");
    write_export(trace, "perfetto");
    assert_true(ends_with(decoded("samples cycles"), ",-"));
}

TEST(a_trace_that_was_read_without_its_code_keeps_its_totals) {
    const struct weft_trace *trace = open_trace(pw_example(), .skip = WEFT_SKIP_CODE);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export(trace, formats[i]);
        assert_string_equal(decoded("self %s", weights_in(formats[i], "cycles")), "[unknown],1075");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlines_and_recursion_count_as_in_report),
        cmocka_unit_test(the_selection_flags_choose_the_samples),
        cmocka_unit_test(samples_at_switches_count_only_if_they_are_named),
        cmocka_unit_test(a_group_delta_counts_from_the_start_of_its_execution_under_during),
        cmocka_unit_test(a_freebsd_log_is_exported),
        cmocka_unit_test(a_windows_trace_is_exported_with_unnamed_code_under_its_module),
        cmocka_unit_test(an_lttng_trace_is_exported_as_executions_and_waits),
        cmocka_unit_test(the_counts_of_perf_stat_are_exported_where_there_is_a_time_line),
        cmocka_unit_test(unknown_weights_and_ids_are_not_made_up),
        cmocka_unit_test(a_trace_that_was_read_without_its_code_keeps_its_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

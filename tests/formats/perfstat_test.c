/// The text of perf stat, as perf prints it and as people save it.
#include "support/shell.h"
#include "support/tables.h"

static const char *file_of(const char *text) {
    return write_text("stat.txt", text);
}

static const struct weft_trace *trace_of(const char *text) {
    return open_trace(file_of(text), .strict = true);
}

TEST(any_separator_and_either_decimal_mark_give_the_same_counts) {
    const char *const files[] = {
        "1.57,msec,task-clock,15,100.00,0.010,CPUs utilized\n12345,,page-faults,15,100.00,,\n",
        "1,57,msec,task-clock,15,100,00,0,010,CPUs utilized\n12345,,page-faults,15,100,00,,\n",
        "# started on "
        "Monday\n\n1,57;msec;task-clock;15;100,00;;\r\n12.345;;page-faults;15;100,00\r\n",
        "\xef\xbb\xbf"
        "1.57\tmsec\ttask-clock\t15\t100.00\n12,345\t\tpage-faults\t15\t100.00",
        "1.57 msec task-clock 15 100.00 0.010 CPUs utilized\n12345  page-faults 15 100.00  \n",
        "1.57-msec-task-clock-15-100.00--\n12345--page-faults-15-100.00--\n",
        "1.57::MSEC::task-clock::15::100.00\n12345::::page-faults::15::100.00\n",
        "\"1.57\",\"msec\",\"task-clock\",\"15\",\"100.00\"\n\"12,345\",\"\",\"page-faults\","
        "\"15\",\"100\"\n",
        "1.57,msec,task-clock,7.97%,15,100.00,,\n,,,,,0.5,stalls\n12345,,page-faults,0.10%,15,100."
        "00,,\n",
        "1,57,msec,task-clock,7,97%,15,100,00,,\n12345,,page-faults,0,10%,15,100,00,,\n",
        "1.57,msec,task-clock\n12345,,page-faults\n",
        "{\"counter-value\" : \"1,570000\", \"unit\" : \"msec\", \"event\" : \"task-clock\", "
        "\"pcnt-running\" : 100,00}\n"
        "{\"metric-value\" : 1.5}\n{\"counter-value\" : \"12345.000000\", \"event\" : "
        "\"page-faults\"}\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_rows(trace_of(files[i]), "threads", "tid,task_clock,page_faults,counts",
                    "-,1570000,12345,exact");
}

TEST(what_was_not_counted_is_null_and_what_was_scaled_is_an_estimate) {
    assert_rows(trace_of("<not counted>,,cycles,0,0.00,,\n<not "
                         "supported>,,branches,0,100.00,,\n8,,instructions,5,49.90,,\n"),
                "threads", "cycles,branches,instructions,counts", "-,-,8,estimated");
    assert_rows(trace_of("1.2E+09,,cycles,5,100\n"), "threads", "cycles,counts",
                "1200000000,estimated");
}

TEST(a_name_may_hold_the_separator) {
    assert_rows(trace_of("a,b-c-12,5,,cpu/event=0x3c,umask=1/,9,100.00,,\n"), "threads",
                "tid,comm,event_0x3c_umask_1", "12,a,b-c,5");
}

TEST(intervals_threads_and_cpus_are_kept_apart) {
    const struct weft_trace *trace = trace_of("     0.100000000;a-1;10;;cycles;9;100.00;;\n"
                                              "     0.100000000;b-2;20;;cycles;9;100.00;;\n"
                                              "     0.200000000;a-1;40;;CYCLES;9;100.00;;\n"
                                              "         summary;a-1;50;;cycles;9;100.00;;\n");
    assert_rows(trace, "threads", "comm,cycles", "a,50 | b,20");
    assert_rows(trace, "threads", "comm,cycles", "a,40", .time = "100ms..");
    assert_rows(trace_of("CPU0,3,,cycles,9,100.00,,\nCPU1,4,,cycles,9,100.00,,\n"), "threads",
                "cpu,cycles", "1,4 | 0,3", .by = "cpu");
    assert_rows(trace_of("{\"interval\" : 0.5, \"cpu\" : \"3\", \"counter-value\" : \"7.000000\", "
                         "\"event\" : \"cycles\"}"),
                "threads", "cpu,cycles", "3,7", .by = "cpu", .time = "..500ms");
}

TEST(cores_and_appended_runs_add_up_but_repeated_events_do_not) {
    assert_rows(trace_of("S0-D0-C0,2,3,,cycles,9,100,00,,\nS0-D0-C1,2,4,,cycles,9,100,00,,\n"),
                "threads", "cycles", "7");
    assert_rows(trace_of("# started on Monday\n3,,cycles,9,100.00\n4,,cycles,9,100.00\n# started "
                         "on Tuesday\n10,,cycles,9,100.00\n"),
                "threads", "cycles,cycles_2", "13,4");
}

TEST(intervals_of_perf_stat_give_top_down_over_time) {
    const struct weft_trace *trace =
        trace_of("1.000000000,100,,slots,9,100.00\n1.000000000,10,,topdown-retiring,9,100.00\n"
                 "2.000000000,300,,slots,9,100.00\n2.000000000,150,,topdown-retiring,9,100.00\n");
    assert_rows(trace, "topdown", "retiring", "40");
    assert_rows(trace, "topdown", "start_ns,retiring", "0,10 | 1000000000,50", .interval = "1s");
    assert_rows(trace, "topdown", "slots,counts", "250,estimated | 150,estimated",
                .interval = "1.5s");
}

TEST(other_lines_are_counted_and_the_first_is_named) {
    const char *path = file_of(
        "hello\n3,,cycles,9,100.00,,\n99999999999999999999999,,branches,9,100.00\n4,,instruc");
    const struct weft_trace *trace = open_trace(path);
    assert_rows(trace, "counters", "name", "cycles");
    assert_problem(find_warning(trace, WEFT_ERROR_DAMAGED), WEFT_ERROR_DAMAGED,
                   "line 1 is not a count of perf stat (3 such");
    assert_problem(open_error(path, .strict = true), WEFT_ERROR_DAMAGED, "line 1");
}

TEST(a_damaged_value_does_not_make_the_time_a_count) {
    static const char *const files[] = {
        "1.0,CPU0,3,,cycles,9,100.00,,\n1.0,CPU0,n/a,msec,task-clock,9,100.00,,\n",
        "1.0,a-1,3,,cycles,9,100.00,,\n1.0,a-1,#DIV/0!,msec,task-clock,9,100.00,,\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct weft_trace *trace = open_trace(file_of(files[i]));
        assert_rows(trace, "counters", "name", "cycles");
        assert_problem(find_warning(trace, WEFT_ERROR_DAMAGED), WEFT_ERROR_DAMAGED, "line 2");
    }
}

TEST(the_layout_for_people_and_other_tables_are_refused) {
    assert_problem(
        open_error(file_of("\n Performance counter stats for 'ls':\n\n  1,234  cycles\n")),
        WEFT_ERROR_UNSUPPORTED, "with -x");
    assert_problem(open_error(file_of("id,name,town\n1,Ann,Rome\n")), WEFT_ERROR_UNSUPPORTED,
                   "not a trace");
}

TEST(no_cut_of_a_file_is_misread) {
    const char *const files[] = {
        "0.1,a-1,123,,cycles,9,100.00,,\n0.2,a-1,456,,cycles,9,100.00,,\n",
        "{\"counter-value\" : \"123\", \"event\" : \"cycles\"}\n{\"event\" : \"cycles\", "
        "\"interval\" : 1, \"counter-value\" : \"456\"}\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (size_t size = strcspn(files[i], "\n"); size < strlen(files[i]); size++) {
            const char *count =
                rows_of(open_trace(scratch_write("cut.txt", files[i], size)), "threads", "cycles");
            if (strcmp(count, "123") != 0)
                assert_string_equal(count, "579");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_separator_and_either_decimal_mark_give_the_same_counts),
        cmocka_unit_test(what_was_not_counted_is_null_and_what_was_scaled_is_an_estimate),
        cmocka_unit_test(a_name_may_hold_the_separator),
        cmocka_unit_test(intervals_threads_and_cpus_are_kept_apart),
        cmocka_unit_test(cores_and_appended_runs_add_up_but_repeated_events_do_not),
        cmocka_unit_test(intervals_of_perf_stat_give_top_down_over_time),
        cmocka_unit_test(other_lines_are_counted_and_the_first_is_named),
        cmocka_unit_test(a_damaged_value_does_not_make_the_time_a_count),
        cmocka_unit_test(the_layout_for_people_and_other_tables_are_refused),
        cmocka_unit_test(no_cut_of_a_file_is_misread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

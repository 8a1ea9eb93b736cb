/// Executions, from each kind of evidence.
#include "support/perf_writer.h"
#include "support/tables.h"

#define SPAN_COLUMNS "tid,cpu,start_ns,end_ns,duration_ns,span,end_state"

static struct pw *with_switch_records(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_SWITCHES);
    return w;
}

static struct pw *with_tracepoint(struct pw *w, uint64_t flags, unsigned padding) {
    pw_sched_switch_event(w, (struct pw_event){.name = "sched:sched_switch", .flags = flags},
                          padding);
    return w;
}

static const char *executions(struct pw *w, const char *columns) {
    return rows_of(open_trace(pw_save(w), .strict = true), "executions", columns,
                   .absolute_time = true);
}

TEST(every_span_is_told_apart_and_no_end_is_invented) {
    struct pw *w = with_switch_records();
    pw_out(w, .time = 10, .tid = 7);
    pw_in(w, .time = 20, .tid = 7, .cpu = 1);
    pw_preempt(w, .time = 50, .tid = 7, .cpu = 1);
    pw_in(w, .time = 60, .tid = 7, .cpu = 1);
    pw_exit(w, .time = 100, .tid = 7, .cpu = 1);
    pw_in(w, .time = 110, .tid = 8, .cpu = 1);
    assert_string_equal(executions(w, SPAN_COLUMNS),
                        "7,0,-,10,-,no-start,blocked | 7,1,20,50,30,complete,preempted | "
                        "7,1,60,100,40,exit,exited | 8,1,110,-,-,no-end,-");
    assert_rows(open_trace(pw_save(w)), "losses", "cause", "");
}

TEST(the_gap_before_an_execution_is_a_wait_or_time_spent_ready) {
    struct pw *w = with_switch_records();
    pw_in(w, .time = 10, .tid = 7);
    pw_preempt(w, .time = 20, .tid = 7);
    pw_in(w, .time = 25, .tid = 7, .cpu = 2);
    pw_out(w, .time = 45, .tid = 7, .cpu = 2);
    pw_in(w, .time = 145, .tid = 7, .cpu = 2);
    pw_out(w, .time = 150, .tid = 7, .cpu = 2);
    assert_string_equal(executions(w, "wait_ns,ready_ns,previous_cpu"), "-,-,- | 0,5,0 | 100,-,2");
    assert_rows(open_trace(pw_save(w)), "threads",
                "executions,on_cpu_ns,wait_ns,ready_ns,migrations", "3,35,100,5,1");
}

TEST(a_missed_switch_breaks_two_executions_and_is_counted) {
    struct pw *w = with_switch_records();
    pw_in(w, .time = 10, .tid = 7);
    pw_in(w, .time = 20, .tid = 8);
    pw_out(w, .time = 30, .tid = 8);
    pw_out(w, .time = 40, .tid = 7, .cpu = 1);
    assert_string_equal(executions(w, "tid,duration_ns,span"),
                        "7,-,no-end | 8,10,complete | 7,-,no-start");
    assert_contains(rows_of(open_trace(pw_save(w)), "losses", "cause"), "missed_switches");
}

TEST(switches_need_no_cpu) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_SWITCHES, .sample_type = PW_BASIC & ~PERF_SAMPLE_CPU);
    pw_in(w, .time = 10, .tid = 7);
    pw_in(w, .time = 15, .tid = 8);
    pw_out(w, .time = 20, .tid = 7);
    pw_out(w, .time = 45, .tid = 8);
    assert_string_equal(executions(w, "tid,cpu,duration_ns"), "7,-,10 | 8,-,30");
    assert_rows(open_trace(pw_save(w)), "threads", "migrations", "- | -");
}

TEST(a_sample_knows_its_execution) {
    struct pw *w = with_switch_records();
    for (uint64_t start = 10; start <= 30; start += 20) {
        pw_in(w, .time = start, .tid = 7);
        pw_sample(w, .time = start + 5, .tid = 7);
        pw_out(w, .time = start + 10, .tid = 7);
    }
    assert_string_equal(executions(w, "id"), "0 | 1");
    assert_rows(open_trace(pw_save(w)), "samples", "execution", "0 | 1");
}

static void switch_cpu(struct pw *w, uint64_t time, int32_t from, int32_t to) {
    pw_record(w, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(pw_pair(w, to, to)), .time = time, .tid = from,
              .misc = PERF_RECORD_MISC_SWITCH_OUT);
    pw_record(w, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(pw_pair(w, from, from)), .time = time + 1,
              .tid = to);
}

TEST(a_cpu_wide_switch_is_about_the_thread_in_its_trailer) {
    struct pw *w = with_switch_records();
    switch_cpu(w, 10, 0, 7);
    switch_cpu(w, 20, 7, 8);
    pw_exit(w, .time = 45, .tid = 8);
    switch_cpu(w, 50, -1, 0); // By now the thread has lost its id.
    assert_string_equal(executions(w, SPAN_COLUMNS),
                        "7,0,11,20,9,complete,blocked | 8,0,21,50,29,complete,exited");
}

TEST(sched_switch_is_read_by_the_offsets_in_its_format) {
    for (int i = 0; i < 8; i++) {
        struct pw *w = with_tracepoint(pw_new(.pipe = i & 1, .big_endian = i & 2), 0, i & 4);
        pw_sched_switch(w, 0, 0, 7, .time = 10, .tid = 0, .cpu = 1);
        pw_sched_switch(w, 7, 1, 8, .time = 20, .tid = 7, .cpu = 1);
        pw_sched_switch(w, 8, 2, 0, .time = 50, .tid = 8, .cpu = 1);
        assert_string_equal(executions(w, "comm," SPAN_COLUMNS),
                            "t7,7,1,10,20,10,complete,sleeping | "
                            "t8,8,1,20,50,30,complete,uninterruptible");
    }
}

TEST(sched_switch_says_why_an_execution_ended) {
    const uint64_t states[] = {0, 0x100, 1, 2, 4, 0x10, 0x20, 0x80};
    struct pw *w = with_tracepoint(pw_new(), 0, 0);
    for (int32_t i = 0; i < (int32_t)COUNT_OF(states); i++)
        pw_sched_switch(w, 10 + i, states[i], 11 + i, .time = 10 + i, .tid = 10 + i);
    assert_string_equal(executions(w, "end_state"),
                        "preempted | preempted | sleeping | uninterruptible | stopped | exited | "
                        "exited | idle | -");
}

TEST(a_per_task_sched_switch_gives_only_the_switch_outs) {
    struct pw *w = with_tracepoint(pw_new(), PW_INHERIT, 0);
    pw_sched_switch(w, 7, 1, 0, .time = 10, .tid = 7);
    pw_sched_switch(w, 7, 1, 99, .time = 50, .tid = 7);
    assert_rows(open_trace(pw_save(w)), "executions", "duration_ns,span", "-,no-start | -,no-start",
                .tid = "7");
}

TEST(beside_switch_records_sched_switch_adds_no_executions) {
    struct pw *w = with_tracepoint(pw_new(), PW_SWITCHES | PW_INHERIT, 0);
    pw_in(w, .time = 10, .tid = 7);
    pw_sched_switch(w, 7, 2, 99, .time = 18, .tid = 7);
    pw_out(w, .time = 20, .tid = 7);
    assert_string_equal(executions(w, SPAN_COLUMNS), "7,0,10,20,10,complete,uninterruptible");
}

TEST(a_trace_without_switches_says_how_to_record_them) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_sample(w, .time = 1, .tid = 7);
    pw_exit(w, .time = 2, .tid = 7);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_problem(table_problem(trace, "executions"), WEFT_ERROR_NO_DATA, "--switch-events");
    assert_rows(trace, "threads", "samples,executions,on_cpu_ns,wait_ns", "1,-,-,-");
}

TEST(a_kernel_that_does_not_mark_preemption_gives_no_end_state) {
    struct pw *w = with_switch_records();
    pw_string_feature(w, PW_HAS_RELEASE, "4.9.0");
    pw_in(w, .time = 10, .tid = 7);
    pw_out(w, .time = 20, .tid = 7);
    assert_string_equal(executions(w, "duration_ns,end_state"), "10,-");
}

static void add_tracepoint(struct pw *w, const char *name, uint64_t id) {
    pw_event(w, name, .type = PERF_TYPE_TRACEPOINT, .config = id,
             .sample_type = PW_BASIC | PERF_SAMPLE_RAW);
}

TEST(a_wake_up_divides_the_gap_and_names_the_waker) {
    struct pw *w = with_switch_records();
    add_tracepoint(w, "sched:sched_waking", 55);
    pw_tracing_data(w, "sched",
                    "name: sched_waking\nID: 55\nformat:\n"
                    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                    "\tfield:pid_t pid;\toffset:4;\tsize:4;\tsigned:1;\n");
    pw_out(w, .time = 10, .tid = 7);
    pw_sample(w, .event = 1, .time = 70, .tid = 8, .cpu = 1, .raw = BYTES("7\0\0\0\7\0\0\0"));
    pw_in(w, .time = 75, .tid = 7);
    pw_out(w, .time = 80, .tid = 7);
    // An interrupt does the waking, and thread 8 merely happens to be on that CPU.
    pw_sample(w, .event = 1, .time = 90, .tid = 8, .cpu = 1, .raw = BYTES("7\0\x08\0\7\0\0\0"));
    pw_in(w, .time = 92, .tid = 7);
    assert_string_equal(executions(w, "wait_ns,ready_ns,waker_tid"), "-,-,- | 60,5,8 | 10,2,-");
}

TEST(a_thread_that_is_woken_before_it_has_left_keeps_its_waker) {
    struct pw *w = with_switch_records();
    add_tracepoint(w, "sched:sched_waking", 55);
    add_tracepoint(w, "sched:sched_wakeup", 56);
    pw_tracing_data(w, "sched",
                    "name: sched_waking\nID: 55\nformat:\n"
                    "\tfield:pid_t pid;\toffset:4;\tsize:4;\tsigned:1;\n",
                    "name: sched_wakeup\nID: 56\nformat:\n"
                    "\tfield:pid_t pid;\toffset:4;\tsize:4;\tsigned:1;\n");
    pw_in(w, .time = 5, .tid = 7);
    pw_sample(w, .event = 1, .time = 9, .tid = 8, .cpu = 1, .raw = BYTES("7\0\0\0\7\0\0\0"));
    pw_out(w, .time = 10, .tid = 7);
    pw_sample(w, .event = 2, .time = 12, .tid = 9, .cpu = 2, .raw = BYTES("8\0\0\0\7\0\0\0"));
    pw_in(w, .time = 20, .tid = 7);
    assert_string_equal(executions(w, "wait_ns,ready_ns,waker_tid"), "-,-,- | 2,8,8");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_span_is_told_apart_and_no_end_is_invented),
        cmocka_unit_test(the_gap_before_an_execution_is_a_wait_or_time_spent_ready),
        cmocka_unit_test(a_missed_switch_breaks_two_executions_and_is_counted),
        cmocka_unit_test(switches_need_no_cpu),
        cmocka_unit_test(a_sample_knows_its_execution),
        cmocka_unit_test(a_cpu_wide_switch_is_about_the_thread_in_its_trailer),
        cmocka_unit_test(sched_switch_is_read_by_the_offsets_in_its_format),
        cmocka_unit_test(sched_switch_says_why_an_execution_ended),
        cmocka_unit_test(a_per_task_sched_switch_gives_only_the_switch_outs),
        cmocka_unit_test(beside_switch_records_sched_switch_adds_no_executions),
        cmocka_unit_test(a_trace_without_switches_says_how_to_record_them),
        cmocka_unit_test(a_kernel_that_does_not_mark_preemption_gives_no_end_state),
        cmocka_unit_test(a_wake_up_divides_the_gap_and_names_the_waker),
        cmocka_unit_test(a_thread_that_is_woken_before_it_has_left_keeps_its_waker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

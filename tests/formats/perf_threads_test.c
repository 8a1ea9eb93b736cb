/// Who a thread is, and what it is called when.
#include "support/perf_writer.h"
#include "support/tables.h"

static struct pw *start(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_COMM_EXEC);
    return w;
}

static const char *threads(struct pw *w) {
    return rows_of(open_trace(pw_save(w)), "threads", "pid,tid,comm,samples",
                   .where = "samples > 0", .sort = "tid:asc,samples:asc");
}

TEST(a_sample_has_the_name_of_its_time_and_a_thread_its_last) {
    struct pw *w = start();
    pw_comm(w, "perf-exec", .made_up = true, .tid = 7);
    pw_sample(w, .time = 1, .tid = 7);
    pw_exec(w, "app", .time = 2, .tid = 7);
    pw_sample(w, .time = 3, .tid = 7);
    pw_comm(w, "renamed", .time = 4, .tid = 7);
    assert_rows(open_trace(pw_save(w)), "samples", "comm", "perf-exec | app");
    assert_string_equal(threads(w), "7,7,renamed,2");
}

TEST(a_child_has_the_name_that_its_parent_had_then) {
    struct pw *w = start();
    pw_comm(w, "parent", .time = 1, .tid = 7);
    pw_fork(w, 7, .time = 2, .pid = 7, .tid = 8);
    pw_fork(w, 7, .time = 3, .tid = 9);
    pw_comm(w, "later", .time = 4, .tid = 7);
    pw_sample(w, .time = 5, .pid = 7, .tid = 8);
    pw_sample(w, .time = 6, .tid = 9);
    assert_string_equal(threads(w), "7,8,parent,1 | 9,9,parent,1");
}

TEST(a_thread_outlives_its_exit_until_its_tid_is_reused) {
    struct pw *w = start();
    pw_comm(w, "shell", .time = 1, .tid = 7);
    pw_comm(w, "first", .time = 2, .tid = 8);
    pw_mmap(w, "/none/a", 0x1000, 0x1000, .time = 3, .tid = 8);
    pw_sample(w, .time = 4, .tid = 8, .ip = 0x1000);
    pw_exit(w, .time = 5, .tid = 8);
    pw_exit(w, .time = 6, .tid = 8);
    pw_sample(w, .time = 7, .tid = 8, .ip = 0x1000);
    pw_fork(w, 7, .time = 8, .tid = 8);
    pw_sample(w, .time = 9, .tid = 8, .ip = 0x1000);
    assert_string_equal(threads(w), "8,8,shell,1 | 8,8,first,2");
    assert_rows(open_trace(pw_save(w)), "samples", "module", "a | a | -");
}

TEST(a_fork_that_is_written_twice_makes_one_thread) {
    struct pw *w = start();
    pw_fork(w, 7, .time = 1, .tid = 8);
    pw_fork(w, 7, .time = 2, .tid = 8);
    pw_sample(w, .time = 3, .tid = 8);
    assert_rows(open_trace(pw_save(w)), "threads", "samples", "1", .tid = "8");
}

TEST(a_thread_may_appear_unannounced) {
    struct pw *w = start();
    pw_sample(w, .time = 1, .pid = 7, .tid = 8);
    assert_string_equal(threads(w), "7,8,-,1");
}

TEST(a_released_task_has_no_tid) {
    struct pw *w = start();
    pw_sample(w, .time = 1, .tid = -1);
    assert_rows(open_trace(pw_save(w)), "samples", "pid,tid", "-,-");
}

TEST(each_cpu_has_an_idle_thread_which_is_left_out_unless_asked_for) {
    struct pw *w = start();
    pw_sample(w, .time = 1, .tid = 0, .cpu = 0, .misc = PERF_RECORD_MISC_KERNEL);
    pw_sample(w, .time = 2, .tid = 0, .cpu = 1, .misc = PERF_RECORD_MISC_KERNEL);
    pw_sample(w, .time = 3, .tid = 7);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_rows(trace, "threads", "tid", "7");
    assert_rows(trace, "threads", "tid,samples", "0,1 | 0,1 | 7,1", .idle = true,
                .sort = "tid:asc");
    assert_rows(trace, "sources", "samples", "3");
}

TEST(in_a_pid_namespace_the_kernels_tids_win) {
    struct pw *w = pw_new();
    pw_sched_switch_event(w, (struct pw_event){.name = "sched:sched_switch"}, 0);
    pw_event(w, "cycles");
    pw_comm(w, "inside", .time = 1, .tid = 2);
    pw_mmap(w, "/none/a", 0x1000, 0x1000, .time = 2, .tid = 2);
    pw_sched_switch(w, 0, 0, 5002, .time = 10, .tid = 0);
    pw_sample(w, .event = 1, .time = 15, .tid = 2, .ip = 0x1000);
    pw_sched_switch(w, 5002, 1, 900, .time = 20, .tid = 2);
    pw_sample(w, .event = 1, .time = 25, .tid = 0); // Outside the namespace, and not idle.
    pw_sched_switch(w, 900, 1, 0, .time = 40, .tid = 0);
    pw_sample(w, .event = 1, .time = 45, .tid = 0);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_rows(trace, "executions", "tid,duration_ns", "5002,10 | 900,20");
    assert_rows(trace, "samples", "tid,module", "5002,a | 900,-", .sources = LIST("cycles"));
}

TEST(tid_zero_in_user_mode_is_not_idle) {
    struct pw *w = start();
    pw_sample(w, .time = 1, .tid = 0, .period = 9);
    assert_rows(open_trace(pw_save(w)), "samples", "tid,weight", "-,9");
}

TEST(switch_records_never_take_over_from_the_tracepoint_in_a_namespace) {
    struct pw *w = pw_new();
    pw_sched_switch_event(w, (struct pw_event){.name = "sched:sched_switch"}, 0);
    pw_event(w, "dummy", PW_SOFTWARE(DUMMY), .flags = PW_SWITCHES);
    for (uint64_t time = 100; time <= 500000; time += 100) { // Too long to be merged at once.
        pw_sched_switch(w, 0, 0, 900, .time = time, .tid = 0);
        pw_in(w, .event = 1, .time = time + 1, .tid = 0);
        pw_sched_switch(w, 900, 1, 0, .time = time + 10, .tid = 0);
        pw_out(w, .event = 1, .time = time + 11, .tid = 0);
        pw_round(w);
    }
    assert_rows(open_trace(pw_save(w)), "threads", "tid,executions,on_cpu_ns", "900,5000,50000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_has_the_name_of_its_time_and_a_thread_its_last),
        cmocka_unit_test(a_child_has_the_name_that_its_parent_had_then),
        cmocka_unit_test(a_thread_outlives_its_exit_until_its_tid_is_reused),
        cmocka_unit_test(a_fork_that_is_written_twice_makes_one_thread),
        cmocka_unit_test(a_thread_may_appear_unannounced),
        cmocka_unit_test(a_released_task_has_no_tid),
        cmocka_unit_test(each_cpu_has_an_idle_thread_which_is_left_out_unless_asked_for),
        cmocka_unit_test(in_a_pid_namespace_the_kernels_tids_win),
        cmocka_unit_test(tid_zero_in_user_mode_is_not_idle),
        cmocka_unit_test(switch_records_never_take_over_from_the_tracepoint_in_a_namespace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

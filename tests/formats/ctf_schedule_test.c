/// What LTTng's scheduler events say about threads, their waits and their wakers.
#include "model/trace.h"
#include "support/ctf_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

TEST(an_execution_knows_what_came_before_it) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 100, 7, 8, "prev_state=2");
    cw_event(w, 150, "sched_waking", "comm=t7 tid=7");
    cw_event(w, 160, "sched_wakeup", "comm=t7 tid=7");
    cw_switch(w, 180, 8, 7, "prev_state=256 next_prio=-51");
    cw_switch(w, 200, 7, 8, "prev_state=32");
    assert_rows(open_trace(cw_finish(w)), "executions",
                "tid,replaced_tid,priority,previous_state,wait_ns,ready_ns,waker_tid,end_state",
                "7,8,-51,uninterruptible,50,30,8,exited | 8,7,20,preempted,0,20,-,-",
                .where = "start_ns > 0");
}

/// Thread 7 sleeps, is woken while 8 runs, between two events if they are given, and runs again.
static const struct weft_trace *woken_between(struct cw_options options, const char *before,
                                              const char *after) {
    struct ctf_writer *w = cw_create_with("trace", options);
    cw_switch(w, 100, 7, 8, "");
    cw_select(w, options.contexts[1] != NULL, 0);
    if (before)
        cw_event(w, 110, before, " ");
    if (after)
        cw_event(w, 130, after, " ");
    cw_select(w, 0, 0);
    cw_event(w, 120 + (options.contexts[1] ? 0 : 20), "sched_waking", "comm=t7 tid=7");
    cw_switch(w, 200, 8, 7, "");
    return open_trace(cw_finish(w));
}

#define assert_waker(trace, expected)                                                              \
    assert_rows(trace, "executions", "waker_kind,waker_tid", expected,                             \
                .where = "tid == 7 and start_ns > 0")

TEST(the_thread_that_an_interrupt_lands_on_is_no_waker) {
    const struct cw_options one = {0};
    const struct cw_options two = {.contexts = {"", ""}};
    assert_waker(woken_between(one, "irq_handler_entry", NULL), "interrupt,-");
    assert_waker(woken_between(one, "timer_hrtimer_expire_entry", NULL), "interrupt,-");
    assert_waker(woken_between(one, "irq_softirq_entry", "irq_softirq_exit"), "thread,8");
    assert_waker(woken_between(one, "irq_softirq_exit", "irq_handler_entry"), "interrupt,-");
    assert_waker(woken_between(two, "irq_softirq_entry", "irq_softirq_exit"), "interrupt,-");
    assert_false(woken_between(one, NULL, NULL)->guesses_wakers);
    assert_true(
        woken_between((struct cw_options){.no_interrupts = true}, NULL, NULL)->guesses_wakers);
}

TEST(a_switch_ends_an_interrupt_whose_exit_was_lost) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_event(w, 90, "irq_handler_entry", "name=nvme");
    cw_switch(w, 100, 7, 8, "");
    cw_event(w, 150, "sched_waking", "tid=7");
    cw_switch(w, 200, 8, 7, "");
    assert_rows(open_trace(cw_finish(w)), "executions", "waker_tid", "- | - | 8");
}

TEST(a_waker_is_an_interrupt_on_an_idle_cpu_and_unknown_without_evidence) {
    static const struct {
        int running;
        uint64_t discarded;
        const char *event, *contexts, *waker;
    } cases[] = {
        {0, 0, "sched_waking", "", "interrupt,-"},
        {8, 0, "sched_wakeup", "", "-,-"},
        {8, 3, "sched_waking", "", "-,-"},
        {8, 3, "sched_waking", "i32:tid", "thread,9"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ctf_writer *w = cw_create("trace", .contexts = {cases[i].contexts});
        cw_switch(w, 100, 7, cases[i].running, "");
        cw_flush(w, 150, cases[i].discarded);
        cw_event(w, 150, cases[i].event, "tid=7 @tid=9");
        cw_switch(w, 200, cases[i].running, 7, "");
        assert_waker(open_trace(cw_finish(w)), cases[i].waker);
    }
}

TEST(a_thread_that_is_woken_before_it_has_left_keeps_its_waker) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 10, 0, 7, "");
    cw_switch(w, 100, 7, 0, "");
    cw_event(w, 105, "sched_wakeup", "tid=7");
    cw_switch(w, 200, 0, 7, "");
    cw_select(w, 0, 1);
    cw_switch(w, 20, 0, 8, "");
    cw_event(w, 95, "sched_waking", "tid=7");
    assert_rows(open_trace(cw_finish(w)), "executions", "wait_ns,ready_ns,waker_tid", "5,95,8",
                .where = "start_ns > 50");
}

TEST(waits_warns_if_a_waker_may_be_a_bystander) {
    const struct weft_trace *trace =
        woken_between((struct cw_options){.no_interrupts = true}, NULL, NULL);
    assert_problem(table_problem(trace, "waits"), WEFT_ERROR_INEXACT, "not all interrupts");
}

/// On CPU 0, threads 6 and 7 sleep from 50 and 100, and 7 runs from 900 to 910 and from 950 to
/// 1000. CPU 1, which is left selected, runs thread 8 from 200.
static struct ctf_writer *sleepers(uint64_t woken) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 0, 0, 6, "");
    cw_switch(w, 50, 6, 7, "");
    cw_switch(w, 100, 7, 0, "");
    cw_event(w, woken, "sched_waking", "comm=t7 tid=7");
    cw_switch(w, 900, 0, 7, "");
    cw_switch(w, 910, 7, 0, "");
    cw_switch(w, 950, 0, 7, "");
    cw_switch(w, 1000, 7, 0, "");
    cw_select(w, 0, 1);
    cw_switch(w, 200, 0, 8, "");
    return w;
}

#define assert_gaps(trace, expected)                                                               \
    assert_rows(trace, "executions", "previous_state,wait_ns,ready_ns,waker_kind", expected,       \
                .tid = "7", .where = "start_ns > 100")

TEST(no_wait_is_known_across_a_missed_switch_on_any_cpu) {
    struct ctf_writer *w = sleepers(150);
    cw_switch(w, 500, 9, 0, "");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    assert_gaps(trace, "-,-,-,- | sleeping,40,-,-");
    assert_rows(trace, "threads", "on_cpu_ns,sleeping_ns,unknown_ns", "110,40,850", .tid = "7");
    assert_rows(trace, "threads", "on_cpu_ns,sleeping_ns,unknown_ns", "50,150,800", .tid = "6");
    assert_rows(trace, "waits", "count,total_ns", "1,40", .tid = "7");
    assert_problem(table_problem(trace, "waits", .tid = "7"), WEFT_ERROR_INEXACT,
                   "1 wait is left out");
    assert_rows(trace, "migrations", "other_executions", "1", .tid = "7");
}

TEST(a_wake_up_after_lost_events_still_gives_the_time_ready) {
    struct ctf_writer *w = sleepers(870);
    cw_flush(w, 300, 2);
    cw_switch(w, 500, 8, 0, "");
    assert_gaps(open_trace(cw_finish(w)), "-,-,30,interrupt | sleeping,40,-,-");
}

TEST(lost_events_cast_no_doubt_on_the_waits_after_them) {
    struct ctf_writer *w = sleepers(870);
    cw_flush(w, 300, 2);
    cw_event(w, 300, "irq_softirq_exit", " ");
    cw_switch(w, 990, 8, 0, "");
    assert_gaps(open_trace(cw_finish(w)), "-,-,30,interrupt | sleeping,40,-,-");
}

TEST(a_new_thread_is_never_woken_by_an_interrupt) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 100, 0, 8, "");
    cw_event(w, 110, "irq_handler_entry", "name=nvme");
    cw_event(w, 150, "sched_wakeup_new", "tid=7");
    cw_switch(w, 200, 8, 7, "");
    assert_waker(open_trace(cw_finish(w)), "thread,8");
}

TEST(no_wait_is_known_across_a_pause) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 100, 7, 0, "");
    cw_flush(w, 1000000, 0);
    cw_event(w, 9000000, "lttng_statedump_start", " ");
    cw_switch(w, 9000100, 0, 7, "");
    assert_gaps(open_trace(cw_finish(w)), "-,-,-,-");
}

TEST(no_wait_is_known_before_every_stream_of_a_snapshot_has_begun) {
    struct ctf_writer *w = sleepers(150);
    cw_lose_packet(w);
    cw_switch(w, 500, 8, 0, "");
    assert_gaps(open_trace(cw_finish(w)), "-,-,-,- | sleeping,40,-,-");
}

TEST(process_ids_come_from_a_late_dump_a_fork_or_a_context) {
    struct ctf_writer *w = cw_create("trace", .contexts = {"i32:pid"});
    cw_switch(w, 100, 0, 7, "");
    cw_event(w, 110, "sched_process_fork", "parent_tid=7 parent_pid=-1 child_tid=8 child_pid=8");
    cw_switch(w, 200, 7, 8, "@pid=-1");
    cw_switch(w, 300, 8, 9, "@pid=8");
    cw_switch(w, 400, 9, 10, "@pid=3");
    cw_event(w, 900, "lttng_statedump_process_state", "tid=7 pid=5 name=renamed");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    assert_rows(trace, "executions", "pid,tid,comm", "5,7,t7 | 8,8,t8 | 3,9,t9 | -,10,t10");
    assert_rows(trace, "threads", "comm", "renamed", .tid = "7");
}

TEST(a_fork_starts_a_new_thread_under_an_old_tid) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 100, 1, 7, "");
    cw_event(w, 190, "sched_process_exit", "comm=t7 tid=7");
    cw_switch(w, 200, 7, 1, "prev_state=16");
    cw_event(w, 250, "sched_process_fork", "parent_tid=1 parent_pid=1 child_tid=7 child_pid=7");
    cw_event(w, 260, "sched_wakeup_new", "comm=t7 tid=7");
    cw_switch(w, 300, 1, 7, "");
    cw_switch(w, 330, 7, 1, "");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    assert_rows(trace, "threads", "executions,on_cpu_ns", "1,100 | 1,30", .tid = "7");
    assert_rows(trace, "executions", "span,waker_tid", "complete,- | complete,1", .tid = "7");
}

TEST(a_thread_that_takes_over_its_leaders_tid_at_exec_breaks_no_chain) {
    struct ctf_writer *w = cw_create("trace", 0);
    cw_switch(w, 50, 0, 7, "");
    cw_switch(w, 100, 7, 8, "prev_state=32");
    cw_event(w, 150, "sched_process_exec", "filename=/bin/new tid=7 old_tid=8");
    cw_switch(w, 300, 7, 0, "prev_comm=new");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    assert_rows(trace, "executions", "tid,comm,duration_ns,end_state",
                "7,t7,50,exited | 7,new,200,sleeping");
    assert_int_equal(trace_loss_count(trace, LOSS_MISSED_SWITCH), 0);
}

TEST(the_form_of_states_goes_by_later_values_and_else_by_versions) {
    static const struct {
        const char *release;
        unsigned minor, patch;
        const char *first, *later, *meaning;
    } cases[] = {
        {"6.1.0", 13, 0, "128", "1", "idle"},       {"4.15.0", 10, 8, "128", "1", "exited"},
        {"4.18.0", 11, 0, "128", "1026", "exited"}, {"4.18.0", 10, 8, "128", "256", "idle"},
        {"4.15.0", 10, 12, "128", "1", "idle"},     {"3.10.0", 5, 0, "64", "1", "exited"},
        {"4.4.0", 8, 0, "2048", "1", "preempted"},  {"3.10.0", 5, 0, "130", "1", "uninterruptible"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ctf_writer *w = cw_create("trace", .release = cases[i].release,
                                         .minor = cases[i].minor, .patch = cases[i].patch);
        cw_event(w, 100, "sched_switch", "prev_tid=7 prev_state=%s", cases[i].first);
        cw_select(w, 0, 1);
        cw_event(w, 200, "sched_switch", "prev_tid=8 prev_state=%s", cases[i].later);
        assert_rows(open_trace(cw_finish(w)), "executions", "end_state", cases[i].meaning,
                    .tid = "7");
    }
}

TEST(call_stacks_at_a_switch_are_samples_of_the_thread_that_leaves) {
    struct ctf_writer *w = cw_create("trace", .contexts = {"stack:callstack_kernel"});
    cw_switch(w, 100, 0, 7, "");
    cw_switch(w, 200, 7, 0, "@callstack_kernel=1,2,3,0xffffffff81000010,0xffffffff81000110");
    static const char symbols[] = "ffffffff81000000 T schedule\nffffffff81000100 T futex_wait\n"
                                  "ffffffff81000200 T _etext\n";
    const struct weft_trace *trace = open_trace(
        cw_finish(w), .kallsyms = scratch_write("kallsyms", symbols, sizeof symbols - 1));
    assert_rows(trace, "samples", "tid,source,function,execution", "7,sched_switch,schedule,1");
    assert_rows(trace, "report", "function", "schedule | futex_wait",
                .sources = LIST("sched_switch"));
}

TEST(a_trace_that_perf_converted_has_its_own_names_and_no_counters) {
    struct ctf_writer *w = cw_create("trace", .perf = true);
    const char *name = "sched:sched_switch";
    cw_event(w, 100, name, "perf_cpu=3 perf_tid=7 perf_pid=5 prev_pid=7 prev_state=1 next_pid=8");
    cw_event(w, 150, "sched:sched_waking", "perf_cpu=3 perf_tid=8 common_flags=8 pid=7");
    cw_event(w, 200, name, "perf_cpu=1 next_pid=7 next_comm=seven next_prio=120");
    cw_event(w, 260, name, "perf_cpu=1 prev_pid=7 perf_period=1");
    const struct weft_trace *trace = open_trace(cw_finish(w));
    assert_rows(trace, "executions", "cpu,pid,tid,comm,duration_ns,priority,waker_kind",
                "1,5,7,seven,60,20,interrupt", .where = "span == 'complete'");
    assert_int_equal(trace->counters.count, 0);
}

TEST(a_trace_with_no_switches_says_how_to_record_them) {
    struct ctf_writer *w = cw_create("trace", .user = true);
    cw_event(w, 100, "app:step", " ");
    assert_problem(table_problem(open_trace(cw_finish(w)), "threads"), WEFT_ERROR_NO_DATA,
                   "enable-event -k sched_switch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_execution_knows_what_came_before_it),
        cmocka_unit_test(the_thread_that_an_interrupt_lands_on_is_no_waker),
        cmocka_unit_test(a_switch_ends_an_interrupt_whose_exit_was_lost),
        cmocka_unit_test(a_waker_is_an_interrupt_on_an_idle_cpu_and_unknown_without_evidence),
        cmocka_unit_test(a_thread_that_is_woken_before_it_has_left_keeps_its_waker),
        cmocka_unit_test(waits_warns_if_a_waker_may_be_a_bystander),
        cmocka_unit_test(no_wait_is_known_across_a_missed_switch_on_any_cpu),
        cmocka_unit_test(a_wake_up_after_lost_events_still_gives_the_time_ready),
        cmocka_unit_test(lost_events_cast_no_doubt_on_the_waits_after_them),
        cmocka_unit_test(a_new_thread_is_never_woken_by_an_interrupt),
        cmocka_unit_test(no_wait_is_known_across_a_pause),
        cmocka_unit_test(no_wait_is_known_before_every_stream_of_a_snapshot_has_begun),
        cmocka_unit_test(process_ids_come_from_a_late_dump_a_fork_or_a_context),
        cmocka_unit_test(a_fork_starts_a_new_thread_under_an_old_tid),
        cmocka_unit_test(a_thread_that_takes_over_its_leaders_tid_at_exec_breaks_no_chain),
        cmocka_unit_test(the_form_of_states_goes_by_later_values_and_else_by_versions),
        cmocka_unit_test(call_stacks_at_a_switch_are_samples_of_the_thread_that_leaves),
        cmocka_unit_test(a_trace_that_perf_converted_has_its_own_names_and_no_counters),
        cmocka_unit_test(a_trace_with_no_switches_says_how_to_record_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

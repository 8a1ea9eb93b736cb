/// What firefox and perfetto hold beside their totals.
#include "support/exports.h"
#include "support/pt_writer.h"
#include "support/schedule.h"
#include "support/topdown_example.h"

TEST(firefox_has_threads_with_their_samples_and_executions) {
    const struct weft_trace *trace = open_trace(pw_example());
    write_export(trace, "firefox");
    assert_contains(decoded("meta"), "24,");
    assert_contains(decoded("meta"), " (cycles),1000000,variable CPU cycles");
    assert_decoded("threads", "10,app,10,app | 10,app,11,worker-1 | 20,other,20,other");
    assert_decoded("samples", "10,100,100 | 10,200,200 | 10,1300,25 | 11,500,400 | 11,600,300 | "
                              "20,1000,50");
    assert_decoded("Execution", "10,0,300 | 10,1200,1400 | 11,400,800 | 20,900,1100");

    write_export(trace, "firefox", .tid = "10", .time = "5001300ns..", .absolute_time = true);
    assert_decoded("Execution", "10,5001300,5001400");
    assert_decoded("Execution details", "id=3,cpu=1,cache_misses=5,counts=estimated,"
                                        "end_state=blocked,wait_ns=900,span=complete");
    assert_decoded("frames", "main,[bpf],Kernel | parse,[bpf],Kernel");
}

TEST(firefox_takes_its_interval_from_a_clock) {
    struct pw *w = pw_new();
    pw_event(w, "cpu-clock", PW_SOFTWARE(CPU_CLOCK));
    pw_sample(w, .time = 1, .tid = 7, .period = 250000);
    write_export(open_trace(pw_save(w)), "firefox");
    assert_contains(decoded("meta"), " (cpu_clock),250000,ns");
}

static const char *firefox_warnings(uint64_t long_period) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_ksymbol(w, "light", 0x1000, 16, false, .made_up = true);
    pw_ksymbol(w, "other", 0x2000, 16, false, .made_up = true);
    pw_ksymbol(w, "heavy", 0x3000, 16, false, .made_up = true);
    for (uint64_t i = 1; i <= 3; i++)
        pw_sample(w, .time = i, .tid = 7, .ip = 0x1000 * i, .period = i == 3 ? long_period : 100,
                  .misc = PERF_RECORD_MISC_KERNEL);
    return write_export(open_trace(pw_save(w)), "firefox");
}

TEST(firefox_warns_if_counting_samples_misleads) {
    assert_contains(firefox_warnings(800), "heavy has 33% of the samples and 80% of the cycles");
    assert_string_equal(firefox_warnings(110), "");
}

TEST(firefox_has_a_sample_for_each_traced_instruction) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 1234);
    assert_string_equal(write_export(open_trace(ptw_save_bundle(w)), "firefox"), "");
    assert_contains(decoded("meta"), " (traced_instructions, 1 a sample)");
    assert_contains(decoded("threads samples"), ",1234");
    assert_contains(decoded("threads weight"), ",1234");
}

TEST(perfetto_has_tracks_for_cpus_threads_and_counters) {
    write_export(example_with_lines(), "perfetto");
    assert_decoded("CPUs/CPU 0", "0,300,app (10) | 900,1100,other (20)");
    assert_decoded("CPUs/CPU 1", "400,800,worker-1 (11) | 1200,1400,app (10)");
    assert_decoded("app 10/app 10", "0,300,running | 300,1200,blocked | 1200,1400,running");
    assert_decoded("details app 10/worker-1 11",
                   "id=1,cpu=1,cache_misses=500,counts=exact,end_state=blocked,span=complete");
    assert_decoded("app 10/app 10/cache_misses", "0,0 | 300,50 | 1200,50 | 1400,60");
    assert_decoded("counters", "cache_misses,580 | context_switches,4");
    assert_decoded("samples instructions", "150,0,10,300 | 550,1,11,200");
    assert_decoded(
        "lines cycles",
        "main main.c:10,50 | mix mix.h:7,500 | parse parse.c:20,125 | walk walk.c:30,400");
}

TEST(perfetto_cuts_slices_and_counts_at_the_selected_time) {
    write_export(open_trace(pw_example()), "perfetto", .tid = "10", .time = "150ns..1000ns");
    assert_decoded("app 10/app 10", "150,300,running | 300,1000,blocked");
    assert_decoded("app 10/app 10/cache_misses", "150,0 | 300,25");
    assert_decoded("CPUs/CPU 1", "");
}

TEST(an_execution_carries_its_ratios_and_shares) {
    const struct weft_trace *trace = open_trace(topdown_example(true));
    write_export(trace, "perfetto", .tid = "8");
    assert_contains(decoded("details walker 7/lexer 8"), "retiring=40.0,");
    write_export(trace, "firefox", .tid = "8");
    assert_contains(decoded("Execution details"), "retiring=40.0,");
}

TEST(a_wait_is_split_at_its_wake_up_and_a_missing_switch_is_not_made_up) {
    struct builder *b = schedule_start();
    uint32_t first = schedule_thread(b, 1, "first");
    uint32_t second = schedule_thread(b, 2, "second");
    schedule_in(b, 10, 0, first);
    schedule_out(b, 20, 0, first, END_SLEEPING);
    schedule_in(b, 20, 0, second);
    builder_wake(b, 25, first, WAKER_THREAD, second);
    schedule_out(b, 30, 0, second, END_PREEMPTED);
    schedule_in(b, 30, 0, first);
    AUTO(trace_cleanup) struct weft_trace *trace = schedule_finish(b, 50);

    write_export(trace, "perfetto");
    assert_decoded("first 1/first 1",
                   "10,20,running | 20,25,sleeping | 25,30,ready | 30,-,running");
    assert_decoded("CPUs/CPU 0", "10,20,first (1) | 20,30,second (2) | 30,-,first (1)");
    assert_contains(decoded("details first 1/first 1"),
                    "waker_tid=2,span=no-end,waker_comm=second");
    write_export(trace, "firefox");
    assert_decoded("Execution", "1,10,20 | 1,30,- | 2,20,30");
}

TEST(samples_with_no_time_are_kept_and_the_user_is_told) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD);
    pw_sample(w, .tid = 7, .period = 5);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_contains(write_export(trace, "perfetto"), "have no time");
    assert_decoded("samples cycles", "0,-,7,5");
    assert_contains(write_export(trace, "firefox"), "have no time");
    assert_decoded("samples", "7,0,5");
}

TEST(perfetto_has_a_slice_for_each_traced_call) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 7, 7, ptw_program("once", 64, "-O1", "int main(void) { return 0; }"));
    ptw_execute(w, 7, 0, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_perf(w, 0), .sysroot = "/");
    write_export(trace, "perfetto");
    assert_rows(trace, "calls", "function", "_start | main");
    const char *slices = decoded("once 7/once 7/calls");
    assert_contains(slices, rows_of(trace, "calls", "start_ns,end_ns,function", .depth = 1));
    const char *both = rows_of(trace, "calls", "start_ns,end_ns,function");
    assert_contains(slices, strrchr(both, ' ') + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(firefox_has_threads_with_their_samples_and_executions),
        cmocka_unit_test(firefox_takes_its_interval_from_a_clock),
        cmocka_unit_test(firefox_warns_if_counting_samples_misleads),
        cmocka_unit_test(firefox_has_a_sample_for_each_traced_instruction),
        cmocka_unit_test(perfetto_has_tracks_for_cpus_threads_and_counters),
        cmocka_unit_test(perfetto_cuts_slices_and_counts_at_the_selected_time),
        cmocka_unit_test(perfetto_has_a_slice_for_each_traced_call),
        cmocka_unit_test(an_execution_carries_its_ratios_and_shares),
        cmocka_unit_test(a_wait_is_split_at_its_wake_up_and_a_missing_switch_is_not_made_up),
        cmocka_unit_test(samples_with_no_time_are_kept_and_the_user_is_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

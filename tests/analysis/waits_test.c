/// Time off the CPU: the states of a lifetime, the ranking of waits, and the cost of migrations.
#include "support/schedule.h"
#include "support/tables.h"

#define PARTS "lifetime_ns,on_cpu_ns,ready_ns,sleeping_ns,uninterruptible_ns,unknown_ns"

/// Runs 100-200, sleeps until woken at 260, runs 300-400, is preempted until 450, runs to 500,
/// waits for a disk until 700, runs 710-800, and sleeps to the end at 1000.
static struct weft_trace *every_state(void) {
    struct builder *b = schedule_start();
    uint32_t worker = schedule_thread(b, 7, "worker");
    uint32_t holder = schedule_thread(b, 8, "holder");
    schedule_in(b, 100, 0, worker);
    schedule_out(b, 200, 0, worker, END_SLEEPING);
    builder_wake(b, 260, worker, WAKER_THREAD, holder);
    builder_wake(b, 270, worker, WAKER_UNKNOWN, NO_ID);
    schedule_in(b, 300, 0, worker);
    builder_wake(b, 350, worker, WAKER_THREAD, holder);
    schedule_out(b, 400, 0, worker, END_PREEMPTED);
    schedule_in(b, 450, 1, worker);
    schedule_out(b, 500, 1, worker, END_UNINTERRUPTIBLE);
    builder_wake(b, 700, worker, WAKER_INTERRUPT, holder);
    schedule_in(b, 710, 1, worker);
    schedule_out(b, 800, 1, worker, END_SLEEPING);
    return schedule_finish(b, 1000);
}

TEST(an_execution_knows_the_wait_before_it_and_who_ended_it) {
    AUTO(trace_cleanup) struct weft_trace *trace = every_state();
    assert_rows(trace, "executions", "previous_state,wait_ns,ready_ns,waker_kind,waker_tid",
                "-,-,-,-,- | sleeping,60,40,thread,8 | preempted,0,50,-,- | "
                "uninterruptible,200,10,interrupt,-");
}

TEST(the_parts_of_a_lifetime_add_up) {
    AUTO(trace_cleanup) struct weft_trace *trace = every_state();
    assert_rows(trace, "threads", PARTS, "1000,340,100,260,200,100", .tid = "7");
    assert_rows(trace, "threads", PARTS, "350,150,90,10,100,0", .tid = "7", .time = "250ns..600ns");
    assert_rows(trace, "threads", PARTS, "1000,-,-,-,-,1000", .tid = "8");
}

TEST(waits_are_ranked_by_state_and_waker) {
    AUTO(trace_cleanup) struct weft_trace *trace = every_state();
    assert_rows(trace, "waits", "state,waker,count,total_ns,wait_ns,ready_ns",
                "uninterruptible,[interrupt],1,210,200,10 | sleeping,holder,1,100,60,40 | "
                "preempted,-,1,50,0,50");
    assert_rows(trace, "waits", "tid,count,total_ns,median_ns,max_ns", "7,3,360,100,210",
                .by = "thread");
    assert_rows(trace, "waits", "count,total_ns", "2,70", .by = "thread", .time = "250ns..420ns");
}

static void map_function(struct builder *b, uint32_t thread, uint64_t start, const char *module,
                         const char *name) {
    builder_map(b, &(struct mapping_event){.thread = thread,
                                           .start = start,
                                           .size = 0x100,
                                           .module.path = builder_string(b, text_of(module)),
                                           .only_function = builder_string(b, text_of(name))});
}

/// Waits `length` ns each, from 1 to 200, under `take_lock`; then once for 5 ns under `nap`.
static struct weft_trace *blocking_stacks(bool stack_at_switch_in) {
    struct builder *b = schedule_start();
    uint32_t thread = schedule_thread(b, 7, "worker");
    uint32_t source = builder_add_source(b, &(struct source){.name = "switch", .at_switch = true});
    map_function(b, NO_ID, 0x9000, "[kernel]", "schedule");
    map_function(b, thread, 0x1000, "/lib/libc.so.6", "futex_wait");
    map_function(b, thread, 0x2000, "/app", "take_lock");
    map_function(b, thread, 0x3000, "/app", "nap");
    uint64_t time = 10;
    schedule_in(b, time, 0, thread);
    for (uint64_t length = 1; length <= 201; length++) {
        uint64_t user[] = {0x1010, length <= 200 ? 0x2010 : 0x3010};
        uint64_t kernel = 0x9010;
        uint32_t stack = builder_stack(b, thread, &(struct chain){MODE_USER, user, 2}, NO_ID);
        uint64_t left = time + 10;
        time = left + (length <= 200 ? length : 5);
        builder_add_sample(b, &(struct sample_event){
                                  .time = stack_at_switch_in ? time : left,
                                  .thread = thread,
                                  .source = source,
                                  .mode = MODE_KERNEL,
                                  .address = kernel,
                                  .weight = 1,
                                  .has_chain = true,
                                  .stack = builder_stack(
                                      b, thread, &(struct chain){MODE_KERNEL, &kernel, 1}, stack)});
        schedule_out(b, left, 0, thread, END_SLEEPING);
        schedule_in(b, time, 0, thread);
    }
    return schedule_finish(b, time);
}

TEST(a_wait_is_named_by_the_programs_own_function) {
    for (int at_switch_in = 0; at_switch_in < 2; at_switch_in++) {
        AUTO(trace_cleanup) struct weft_trace *trace = blocking_stacks(at_switch_in);
        assert_rows(trace, "waits", "function,count,total_ns,median_ns,p99_ns,max_ns,stack",
                    "take_lock,200,20100,100,198,200,take_lock;futex_wait;schedule | "
                    "nap,1,5,5,5,5,nap;futex_wait;schedule");
    }
}

TEST(migrated_executions_are_compared_by_their_sums) {
    const struct {
        uint32_t cpu;
        uint64_t length, totals[2];
    } runs[] = {{0, 10, {9000, 9000}},
                {0, 10, {100, 300}},
                {1, 40, {400, 200}},
                {1, 30, {300, 500}},
                {0, 20, {200, 100}}};
    struct builder *b = schedule_start();
    uint32_t thread = schedule_thread(b, 7, "worker");
    builder_add_counter(b, "cycles", "cycles");
    builder_add_counter(b, "instructions", "instructions");
    uint64_t totals[2] = {0};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        uint64_t end = 100 * i + runs[i].length;
        schedule_in(b, 100 * i, runs[i].cpu, thread);
        for (uint32_t counter = 0; counter < 2; counter++) {
            totals[counter] += runs[i].totals[counter];
            struct reading reading = {.gauge = counter,
                                      .from_zero = true,
                                      .value = totals[counter],
                                      .time = end,
                                      .cpu = runs[i].cpu,
                                      .thread = thread};
            builder_read_at_switch(b, &reading, counter, false);
        }
        schedule_out(b, end, runs[i].cpu, thread, END_PREEMPTED);
    }
    AUTO(trace_cleanup) struct weft_trace *trace = schedule_finish(b, 1000);
    assert_rows(
        trace, "migrations", "counter,migrated_executions,other_executions,migrated,other,percent",
        "duration_ns,2,2,30,20,50 | cycles,2,2,300,200,50 | instructions,2,2,150,400,-62.5 | "
        "ipc,2,2,0.5,2,-75");
}

TEST(percentiles_hold_for_lengths_in_any_order_and_with_ties) {
    struct builder *b = schedule_start();
    uint32_t threads[] = {schedule_thread(b, 7, "spread"), schedule_thread(b, 8, "even")};
    uint64_t time = 10;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        for (uint64_t step = 0; step <= 1000; step++) {
            schedule_in(b, time, 0, threads[i]);
            schedule_out(b, ++time, 0, threads[i], END_SLEEPING);
            uint64_t rank = step * 379 % 1000 + 1; // Each from 1 to 1000 once.
            time += i ? 64 : rank * rank;
        }
    }
    AUTO(trace_cleanup) struct weft_trace *trace = schedule_finish(b, time);
    assert_rows(trace, "waits", "tid,count,median_ns,p99_ns,max_ns",
                "7,1000,250000,980100,1000000 | 8,1000,64,64,64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_execution_knows_the_wait_before_it_and_who_ended_it),
        cmocka_unit_test(the_parts_of_a_lifetime_add_up),
        cmocka_unit_test(waits_are_ranked_by_state_and_waker),
        cmocka_unit_test(a_wait_is_named_by_the_programs_own_function),
        cmocka_unit_test(migrated_executions_are_compared_by_their_sums),
        cmocka_unit_test(percentiles_hold_for_lengths_in_any_order_and_with_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Real runs, encoded by libipt in every way, decode to the instructions that ran.
#include "model/trace.h"
#include "support/pt_cases.h"

static struct ptw *one_thread(struct ptw_options options, unsigned bits) {
    struct ptw *w = ptw_create(options);
    ptw_thread(w, 10, 11, ptw_example(bits));
    ptw_execute(w, 11, 0, PTW_ALL);
    return w;
}

/// Two threads of one process and one of another take short turns on three CPUs.
static struct ptw *migrating(struct ptw_options options) {
    options.per_cpu = true;
    struct ptw *w = ptw_create(options);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_thread(w, 10, 12, ptw_example(64));
    ptw_thread(w, 20, 21, ptw_example(32));
    for (uint32_t turn = 0; turn < 40; turn++) {
        ptw_execute(w, 11, turn % 3, 37 + turn);
        ptw_execute(w, 12, turn / 2 % 3, 61);
        ptw_execute(w, 99, turn % 3, 10);
        ptw_execute(w, 21, turn / 3 % 3, 29);
    }
    return w;
}

TEST(every_encoding_gives_the_true_instructions) {
    static const struct ptw_options encodings[] = {
        {0},
        {.no_return_compression = true},
        {.psb_period = 40, .interrupt_every = 7},
        {.psb_period = 1 << 20, .long_tnt = true},
        {.full_addresses = true, .other_packets = true},
        {.mtc = true, .cyc = true, .interrupt_every = 101},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(encodings); i++) {
        struct ptw *w = one_thread(encodings[i / 2], i % 2 ? 32 : 64);
        assert_int_equal(assert_true_instructions(open_trace(ptw_save_bundle(w)), w, 11), 0);
        assert_int_equal(assert_true_instructions(open_here(ptw_save_perf(w, 50)), w, 11), 0);
    }
}

TEST(threads_keep_every_instruction_when_no_psb_follows_a_switch) {
    static const struct ptw_options clocks[] = {
        {.psb_period = 1 << 20},
        {.psb_period = 100},
        {.psb_at_switch = true},
        {.mtc = true, .tsc_in_psb_only = true},
    };
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        struct ptw *w = migrating(clocks[i]);
        const char *path = clocks[i].mtc || i % 2 ? ptw_save_perf(w, 64) : ptw_save_bundle(w);
        const struct weft_trace *trace = open_here(path);
        assert_int_equal(assert_true_instructions(trace, w, 11), 0);
        assert_int_equal(assert_true_instructions(trace, w, 12), 0);
        assert_int_equal(assert_true_instructions(trace, w, 21), 0);
    }
}

TEST(each_execution_has_its_exact_count) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 500);
    ptw_execute(w, 99, 0, 10);
    ptw_execute(w, 11, 0, 0);
    ptw_execute(w, 11, 0, 30);
    ptw_execute(w, 11, 2, 7);
    const struct weft_trace *trace = open_here(ptw_save_perf(w, 0));
    assert_int_equal(weft_cursor_event(first_item(trace, 11)), WEFT_EVENT_CPU_CHANGED);
    assert_rows(trace, "executions", "tid,cpu,traced_instructions,counts",
                "11,0,500,exact | 99,0,-,- | 11,0,0,exact | 11,0,30,exact | 11,2,7,exact");
    assert_rows(trace, "threads", "traced_instructions,migrations", "537,1", .tid = "11");
}

TEST(an_overflow_is_an_error_a_loss_and_an_inexact_count) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_overflow(w, 11, 600, 200);
    ptw_execute(w, 11, 0, 500);
    ptw_execute(w, 11, 0, 400);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_true(assert_true_instructions(trace, w, 11) >= 1);
    assert_rows(trace, "executions", "traced_instructions,counts", "500,exact | 400,estimated");
    assert_rows(trace, "losses", "count,meaning", "1,time the processor dropped Intel PT packets",
                .where = "cause == 'pt_overflows'");
}

TEST(times_are_near_the_truth_and_never_go_back) {
    struct ptw *w = migrating((struct ptw_options){.mtc = true, .cyc = true});
    const struct weft_trace *trace = open_here(ptw_save_perf(w, 0));
    const struct ptw_instruction *truth = ptw_truth(w, 11).items;
    uint64_t last = 0;
    for (struct weft_cursor *c = first_item(trace, 11); weft_cursor_has_value(c);
         weft_cursor_next(c)) {
        assert_in_range(weft_cursor_time(c), last, WEFT_UNKNOWN - 1);
        last = weft_cursor_time(c);
        if (weft_cursor_kind(c) != WEFT_ITEM_INSTRUCTION)
            continue;
        assert_in_range(weft_cursor_tsc(c), truth->tsc - 200, truth->tsc + 200);
        truth++;
    }
}

TEST(a_kernel_bundle_has_a_thread_for_each_cpu) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 1, 300);
    ptw_execute(w, 11, 3, 200);
    const struct weft_trace *trace = open_trace(ptw_save_kernel_bundle(w));
    assert_int_equal(weft_cursor_cpu(first_item(trace, 3)), 3);
    assert_rows(trace, "threads", "pid,tid,traced_instructions", "1,1,300 | 1,3,200",
                .sort = "tid:asc");
}

/// A bundle of thread 11 whose stream is long enough for several workers and many checkpoints.
static const char *long_bundle(size_t *instructions) {
    enum {
        REPEATS = 1500
    };
    struct ptw *w = one_thread((struct ptw_options){.psb_period = 1 << 20}, 64);
    struct pw_bytes packets = ptw_packets(w, 11);
    AUTO_FREE void *copy = memcpy(malloc(packets.size), packets.data, packets.size);
    for (int i = 1; i < REPEATS; i++)
        ptw_append(w, 11, (struct pw_bytes){copy, packets.size});
    *instructions = REPEATS * ptw_truth(w, 11).count;
    return ptw_save_bundle(w);
}

TEST(results_do_not_depend_on_the_number_of_jobs) {
    size_t instructions = 0;
    const char *paths[] = {ptw_save_bundle(migrating((struct ptw_options){0})),
                           long_bundle(&instructions)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct weft_trace *one = open_trace(paths[i], .jobs = 1);
        const struct weft_trace *many = open_trace(paths[i], .jobs = 4);
        assert_int_equal(weft_cursor_item_count(first_item(one, 11)),
                         weft_cursor_item_count(first_item(many, 11)));
        assert_string_equal(rows_of(one, "samples", NULL), rows_of(many, "samples", NULL));
    }
    const char *count = rows_of(open_trace(paths[1]), "threads", "traced_instructions");
    assert_int_equal(strtoull(count, NULL, 10), instructions);
}

TEST(hot_code_gives_the_same_instructions_as_cold) {
    size_t instructions = 0;
    struct weft_cursor *c = first_item(open_trace(long_bundle(&instructions)), 11);
    const struct ptw_run *run = ptw_example(64);
    size_t count = 0;
    while (weft_cursor_has_value(c)) {
        uint64_t addresses[1000];
        size_t got = weft_cursor_read(c, addresses, COUNT_OF(addresses));
        for (size_t i = 0; i < got; i++, count++) {
            if (addresses[i] != run->steps[count % run->count].address)
                fail_msg("instruction %zu is wrong", count);
        }
        if (!got)
            weft_cursor_next(c);
    }
    assert_int_equal(count, instructions);
}

TEST(stored_samples_follow_distinct_stacks_and_not_instructions) {
    size_t instructions = 0;
    const struct weft_trace *trace = open_trace(long_bundle(&instructions));
    first_item(trace, 11);
    assert_in_range(trace->samples.count, 100, 2000);
    assert_int_equal(strtoull(rows_of(trace, "sources", "weight"), NULL, 10), instructions);
}

static bool stop_at(void *stage_to_stop, const char *stage, uint64_t done, uint64_t total) {
    assert_true(done <= total);
    return strcmp(stage, stage_to_stop) != 0;
}

TEST(both_passes_can_be_cancelled) {
    const char *path = ptw_save_bundle(one_thread((struct ptw_options){0}, 64));
    first_item(open_trace(path), 11);
    char *stages[] = {"decoding instructions", "counting instructions"};
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        assert_problem(
            open_error(path, .jobs = 1, .progress = stop_at, .progress_context = stages[i]),
            WEFT_ERROR_CANCELLED, stages[i]);
}

TEST(damaged_packets_give_a_cursor_that_agrees_with_the_first_pass) {
    struct ptw *w =
        migrating((struct ptw_options){.psb_period = 200, .mtc = true, .other_packets = true});
    struct pw_bytes packets = ptw_packets(w, 0);
    uint8_t *bytes = (uint8_t *)packets.data;
    uint32_t random = 1;
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 3; i++) {
            random = random * 1664525 + 1013904223;
            bytes[(random >> 8) % packets.size] = (uint8_t)(random >> 24);
        }
        struct weft_cursor *c = first_item(open_here(ptw_save_perf(w, 0)), 11);
        uint64_t count = 0;
        for (; weft_cursor_has_value(c); weft_cursor_next(c))
            count++;
        assert_int_equal(count, weft_cursor_item_count(c));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_true_instructions),
        cmocka_unit_test(threads_keep_every_instruction_when_no_psb_follows_a_switch),
        cmocka_unit_test(each_execution_has_its_exact_count),
        cmocka_unit_test(an_overflow_is_an_error_a_loss_and_an_inexact_count),
        cmocka_unit_test(times_are_near_the_truth_and_never_go_back),
        cmocka_unit_test(a_kernel_bundle_has_a_thread_for_each_cpu),
        cmocka_unit_test(results_do_not_depend_on_the_number_of_jobs),
        cmocka_unit_test(hot_code_gives_the_same_instructions_as_cold),
        cmocka_unit_test(stored_samples_follow_distinct_stacks_and_not_instructions),
        cmocka_unit_test(both_passes_can_be_cancelled),
        cmocka_unit_test(damaged_packets_give_a_cursor_that_agrees_with_the_first_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Records are applied in the order of their times.
#include "support/perf_writer.h"
#include "support/tables.h"

static struct pw *start(struct pw_event event) {
    struct pw *w = pw_new();
    pw_add_event(w, event);
    return w;
}

static const char *names(struct pw *w) {
    return rows_of(open_trace(pw_save(w), .strict = true), "samples", "time_ns,comm",
                   .absolute_time = true);
}

TEST(a_record_may_be_overtaken_by_those_of_the_round_before) {
    for (int rounds = 0; rounds < 2; rounds++) {
        struct pw *w = start((struct pw_event){0});
        pw_comm(w, "old", .time = 1, .tid = 7);
        pw_sample(w, .time = 30, .tid = 7);
        if (rounds)
            pw_round(w);
        pw_sample(w, .time = 10, .tid = 7, .cpu = 1);
        pw_comm(w, "new", .time = 20, .tid = 7, .cpu = 1);
        if (rounds)
            pw_round(w);
        pw_sample(w, .time = 40, .tid = 7);
        assert_string_equal(names(w), "10,old | 30,new | 40,new");
    }
}

TEST(a_sample_that_comes_rounds_too_late_is_still_in_its_place) {
    struct pw *w = start((struct pw_event){0});
    for (uint64_t time = 10; time <= 40; time += 10) {
        pw_sample(w, .time = time, .tid = 7);
        pw_round(w);
    }
    pw_sample(w, .time = 5, .tid = 7);
    assert_rows(open_trace(pw_save(w)), "samples", "time_ns", "0 | 5 | 15 | 25 | 35");
}

TEST(side_records_of_one_size_may_be_out_of_order_among_themselves) {
    struct pw *w = start((struct pw_event){0});
    pw_comm(w, "a", .time = 10, .tid = 7);
    pw_comm(w, "c", .time = 30, .tid = 8);
    pw_mmap(w, "/none/a", 0x1000, 0x1000, .time = 40, .tid = 8);
    pw_mmap(w, "/none/b", 0x2000, 0x1000, .time = 50, .tid = 8);
    pw_mmap(w, "/none/c", 0x3000, 0x1000, .time = 15, .tid = 7, .cpu = 1);
    pw_sample(w, .time = 20, .tid = 7, .cpu = 1, .ip = 0x3000);
    assert_rows(open_trace(pw_save(w)), "samples", "comm,module", "a,c");
}

TEST(ties_keep_the_order_of_the_file) {
    struct pw *w = start((struct pw_event){0});
    pw_sample(w, .time = 9, .tid = 7, .ip = 0x1003);
    pw_sample(w, .time = 5, .tid = 7, .ip = 0x1001);
    pw_mmap(w, "/none/a", 0x1000, 0x1000, .time = 5, .tid = 7);
    pw_sample(w, .time = 9, .tid = 7, .ip = 0x1004);
    pw_sample(w, .time = 5, .tid = 7, .ip = 0x1002);
    assert_rows(open_trace(pw_save(w)), "samples", "address,module",
                "0x1001,- | 0x1002,a | 0x1003,a | 0x1004,a");
}

TEST(a_backward_file_has_its_start_up_records_last) {
    struct pw *w = start((struct pw_event){.flags = PW_BACKWARD});
    for (uint64_t time = 40; time; time -= 10) {
        pw_sample(w, .time = time, .tid = 7, .ip = 0x1000);
        pw_round(w);
    }
    pw_comm(w, "app", .made_up = true, .tid = 7);
    pw_mmap(w, "/none/a", 0x1000, 0x1000, .made_up = true, .tid = 7);
    assert_rows(open_trace(pw_save(w)), "samples", "time_ns,comm,module",
                "0,app,a | 10,app,a | 20,app,a | 30,app,a");
}

TEST(side_records_without_a_time_apply_in_the_order_of_the_file) {
    struct pw *w = start((struct pw_event){.no_sample_id_all = true});
    pw_comm(w, "old", .tid = 7);
    pw_sample(w, .time = 10, .tid = 7);
    pw_comm(w, "new", .tid = 7);
    pw_sample(w, .time = 20, .tid = 7);
    assert_string_equal(names(w), "10,old | 20,new");
}

/// Over 20 MB, more than the reader keeps in memory: one CPU's records after another's, with no
/// rounds. The thread moves at each sample, and its counter's deltas are right only in time order.
static void assert_large_file_is_sorted(struct pw *w) {
    enum {
        SAMPLES = 80000
    };
    static const char ballast[200];
    pw_event(w, "cycles", .sample_type = PW_READS | PERF_SAMPLE_RAW);
    for (uint32_t cpu = 0; cpu < PW_CPUS; cpu++)
        for (uint64_t i = PW_CPUS - cpu; i <= SAMPLES; i += PW_CPUS)
            pw_sample(w, .time = i, .tid = 7, .cpu = cpu, .id = pw_id(0, 0), .ip = i,
                      .values = WORDS(i * (i + 1) / 2), .raw = {ballast, sizeof ballast});

    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(weft_table_open(open_trace(pw_save(w), .strict = true), "samples",
                              TABLE_OPTIONS(.columns = "address,weight"), &table));
    assert_int_equal(weft_table_row_count(table), SAMPLES);
    for (size_t row = 0; row < SAMPLES; row++) {
        assert_int_equal(weft_table_cell(table, row, 0).natural, row + 1);
        assert_int_equal(weft_table_cell(table, row, 1).natural, row + 1);
    }
}

TEST(a_large_file_that_is_out_of_order_is_sorted) {
    assert_large_file_is_sorted(pw_new());
}

TEST(a_large_compressed_file_that_is_out_of_order_is_sorted) {
    struct pw *w = pw_new();
    pw_compress(w, PW_COMPRESSED, 300001);
    assert_large_file_is_sorted(w);
}

/// More threads than the builder first has room for, each of which runs once on two of the CPUs.
TEST(switches_of_many_threads_and_cpus_are_paired) {
    enum {
        CPUS = 100,
        TURNS = 50,
        THREADS = CPUS * TURNS,
    };
    struct pw *w = start((struct pw_event){.flags = PW_SWITCHES});
    for (int round = 0; round < 2; round++) {
        for (int run = 0; run < THREADS; run++) {
            uint32_t cpu = (uint32_t)(run / TURNS);
            int32_t tid = 1 + (run + round * TURNS) % THREADS;
            uint64_t time = 1 + cpu + 1000 * (uint64_t)(round * TURNS + run % TURNS);
            pw_in(w, .time = time, .tid = tid, .cpu = cpu, .id = pw_id(0, 0));
            pw_out(w, .time = time + tid % 700, .tid = tid, .cpu = cpu, .id = pw_id(0, 0));
        }
        pw_round(w);
    }
    const struct weft_trace *trace = open_trace(pw_save(w), .strict = true);
    assert_rows(trace, "threads", "tid,executions,on_cpu_ns,migrations", "4899,2,1398,1",
                .tid = "4899");
    assert_rows(trace, "threads", "tid", "",
                .where = "not (on_cpu_ns == 2 * (tid % 700) and migrations == 1)");
    assert_rows(trace, "threads", "threads,executions", "100,100", .by = "cpu", .cpu = "99");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_may_be_overtaken_by_those_of_the_round_before),
        cmocka_unit_test(a_sample_that_comes_rounds_too_late_is_still_in_its_place),
        cmocka_unit_test(side_records_of_one_size_may_be_out_of_order_among_themselves),
        cmocka_unit_test(ties_keep_the_order_of_the_file),
        cmocka_unit_test(a_backward_file_has_its_start_up_records_last),
        cmocka_unit_test(side_records_without_a_time_apply_in_the_order_of_the_file),
        cmocka_unit_test(a_large_file_that_is_out_of_order_is_sorted),
        cmocka_unit_test(a_large_compressed_file_that_is_out_of_order_is_sorted),
        cmocka_unit_test(switches_of_many_threads_and_cpus_are_paired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

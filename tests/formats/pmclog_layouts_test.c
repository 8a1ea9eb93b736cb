/// The layouts of hwpmc logs, their clocks, and damage.
#include "support/pmclog_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

static uint32_t start(struct lw *w) {
    lw_start(w);
    return lw_sampler(w, 1, LW_ANY_CPU, LW_CYCLES, 0);
}

static void sample_at(struct lw *w, uint32_t pmc, uint64_t time, uint32_t cpu) {
    w->time = time;
    lw_sample(w, (struct lw_sample){pmc, 7, 100001, cpu, false, LW_CHAIN(0x401010, 0x401210)});
}

TEST(every_layout_size_and_byte_order_gives_the_same_sample) {
    for (unsigned variant = 0; variant < 16; variant++) {
        struct lw w = {(char)('A' + variant / 4), variant & 1, variant & 2};
        uint32_t pmc = start(&w);
        uint32_t counter = lw_counter(&w, 2, LW_INSTRUCTIONS);
        lw_map_in(&w, 7, 0x401000, "/bin/demo");
        sample_at(&w, pmc, 250, 3);
        lw_switch(&w, counter, 7, 100001, 5000000000);
        const struct weft_trace *trace =
            open_trace(lw_save(&w), .sysroot = lw_sysroot(), .skip = WEFT_SKIP_LINES);
        assert_null(weft_trace_warning(trace, 0));
        assert_rows(trace, "samples", "time_ns,cpu,pid,source,stack",
                    "1500000000000000250,3,7,CPU_CLK_UNHALTED_CORE,main;leaf",
                    .absolute_time = true);
        assert_rows(trace, "samples", "tid,weight",
                    w.layout == 'A'   ? "-,-"
                    : w.layout == 'B' ? "100001,-"
                                      : "100001,1000");
        assert_rows(trace, "executions", "pid,instructions", "7,5000000000");
    }
}

TEST(switches_alone_tell_whether_an_old_log_has_thread_ids) {
    for (int layout = 'A'; layout <= 'B'; layout++) {
        struct lw w = {(char)layout};
        lw_start(&w);
        lw_switch(&w, lw_counter(&w, 1, LW_INSTRUCTIONS), 7, 100001, 9);
        assert_rows(open_trace(lw_save(&w)), "executions", "tid", layout == 'A' ? "-" : "100001");
    }
}

TEST(a_log_without_thread_ids_explains_why_tid_cannot_work) {
    struct lw w = {'A'};
    sample_at(&w, start(&w), 1, 0);
    const struct weft_trace *trace = open_trace(lw_save(&w));
    assert_rows(trace, "threads", "pid,tid,samples", "7,-,1", .pid = "7");
    assert_problem(table_problem(trace, "report", .tid = "7"), WEFT_ERROR_NO_DATA,
                   "thread ids only since FreeBSD 12");
}

TEST(a_pc_sample_has_an_address_and_its_pmcs_cpu) {
    struct lw w = {'B'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, 2, LW_CYCLES, 0);
    lw_words(&w, 4, 7, 0x1234, 8, pmc, 1, 100001, 0);
    assert_rows(open_trace(lw_save(&w)), "samples", "tid,cpu,mode,address",
                "100001,2,user,0x800001234");
}

TEST(nanoseconds_that_were_cut_to_28_bits_are_repaired) {
    struct lw w = {'A'};
    uint32_t pmc = start(&w);
    const uint64_t times[] = {200, 300, 500, 700, 900, 1100};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        sample_at(&w, pmc, times[i] * 1000000, 0);
    assert_rows(open_trace(lw_save(&w)), "samples", "time_ns",
                "200000000 | 300000000 | 500000000 | 700000000 | 900000000 | 1100000000");
}

TEST(a_mapping_in_a_late_buffer_names_samples_that_were_written_before_it) {
    struct lw w = {'D'};
    uint32_t pmc = start(&w);
    for (uint64_t i = 0; i < 200000; i++) // More than stays in memory.
        sample_at(&w, pmc, 100 + i, 0);
    lw_record(&w, 1, NULL, 0); // Other buffers may follow the closing record.
    sample_at(&w, pmc, 10, 1);
    w.time = 50;
    lw_map_in(&w, 7, 0x401000, "/bin/demo");
    assert_rows(open_trace(lw_save(&w), .sysroot = lw_sysroot()), "report", "module,cycles_samples",
                "demo,200000 | -,1", .by = "module");
}

TEST(a_clock_with_no_rate_gives_no_times) {
    struct lw w = {'C', .no_tick_rate = true};
    uint32_t pmc = start(&w);
    sample_at(&w, pmc, 20, 0);
    sample_at(&w, pmc, 10, 1);
    const struct weft_trace *trace = open_trace(lw_save(&w), .skip = WEFT_SKIP_CODE);
    assert_rows(trace, "samples", "time_ns,cpu", "-,1 | -,0");
    assert_problem(weft_trace_warning(trace, 0), WEFT_ERROR_INEXACT, "rate of its clock");
}

TEST(the_prefix_of_pmc_record_describes_the_machine) {
    struct lw w = {'D'};
    strbuf_add_bytes(&w.bytes, "LCMP\0\0\1\0\1?\xc0\0????", 16);
    const char names[3][64] = {"Some CPU", "16.0-CURRENT"};
    strbuf_add_bytes(&w.bytes, names, sizeof names);
    strbuf_add_bytes(&w.bytes, "\0?\0\0????", 8);
    sample_at(&w, start(&w), 5, 0);
    lw_save(&w);
    const char *info = scratch_shell("cat log | \"$WEFT_BUILD_DIR/weft\" info - --format json").out;
    assert_contains(info, "16.0-CURRENT");
    assert_contains(info, "amd64");
    assert_contains(info, "CPU_CLK_UNHALTED_CORE");
}

TEST(the_payloads_of_a_multipart_sample_are_not_frames) {
    struct lw w = {'D', .version = 0x0a010000};
    uint32_t pmc = start(&w);
    lw_map_in(&w, 7, 0x401000, "/bin/demo");
    lw_words(&w, 16, 7, 9, pmc, 3, 0x00010203, 0, 1, 1, 0x401110, 0, 0x401010, 0, 0x401210, 0);
    lw_words(&w, 16, 7, 9, pmc, 3, 0x00000203, 0, 1, 1, 0x401110, 0);
    assert_rows(open_trace(lw_save(&w), .sysroot = lw_sysroot()), "samples", "stack",
                "main;leaf | middle");
}

TEST(the_versions_of_mid_2018_are_refused) {
    struct lw w = {'C', .version = 0x06000000};
    start(&w);
    assert_problem(open_error(lw_save(&w)), WEFT_ERROR_UNSUPPORTED, "version 0x6000000");
}

TEST(unknown_short_and_cut_records_are_counted_and_the_rest_is_read) {
    struct lw w = {'D'};
    uint32_t pmc = start(&w);
    lw_words(&w, 77, 1, 2, 3);
    lw_words(&w, 16, 7);
    lw_record(&w, 2, NULL, 0);
    sample_at(&w, lw_sampler(&w, 2, LW_ANY_CPU, 0x10080, 0), 4, 0);
    sample_at(&w, pmc, 5, 0);
    sample_at(&w, pmc + 8, 6, 0);
    sample_at(&w, pmc, 7, 0);
    size_t last = w.record;
    strbuf_truncate(&w.bytes, last + 21);
    const char *path = lw_save(&w);
    const struct weft_trace *trace = open_trace(path);
    assert_rows(trace, "samples", "source", "event_0x10080 | CPU_CLK_UNHALTED_CORE | unallocated");
    assert_rows(trace, "losses", "cause,count",
                "lost_records,1 | malformed_records,1 | unknown_events,2 | unknown_records,1 | "
                "unread_bytes,21",
                .sort = "cause:asc");
    assert_int_equal(weft_error_offset(open_error(path, .strict = true)), last);
}

TEST(no_cut_and_no_changed_byte_does_harm) {
    for (int layout = 'A'; layout <= 'D'; layout++) {
        struct lw w = {(char)layout};
        uint32_t pmc = start(&w);
        lw_exec(&w, 7, "/bin/demo", 0x800001100, 0);
        lw_words(&w, 11, 7, 8);
        lw_thread(&w, 8, 100002, 0, "child");
        lw_map_out(&w, 7, 0x1000, 0x2000);
        sample_at(&w, pmc, 5, 0);
        lw_switch(&w, pmc, 7, 100001, 5);
        lw_exit_value(&w, pmc, 7, 9);
        for (size_t i = 0; i < 2 * w.bytes.length; i++) {
            w.bytes.data[i / 2] ^= -1;
            const char *path = scratch_replace("log", w.bytes.data, i % 2 ? i / 2 : w.bytes.length);
            w.bytes.data[i / 2] ^= -1;
            AUTO(close_trace) struct weft_trace *trace = NULL;
            AUTO(error_cleanup) struct weft_error *err = weft_trace_open(path, NULL, &trace);
            assert_true(!err || err->code == WEFT_ERROR_DAMAGED ||
                        err->code == WEFT_ERROR_UNSUPPORTED);
        }
        strbuf_free(&w.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_size_and_byte_order_gives_the_same_sample),
        cmocka_unit_test(switches_alone_tell_whether_an_old_log_has_thread_ids),
        cmocka_unit_test(a_log_without_thread_ids_explains_why_tid_cannot_work),
        cmocka_unit_test(a_pc_sample_has_an_address_and_its_pmcs_cpu),
        cmocka_unit_test(nanoseconds_that_were_cut_to_28_bits_are_repaired),
        cmocka_unit_test(a_mapping_in_a_late_buffer_names_samples_that_were_written_before_it),
        cmocka_unit_test(a_clock_with_no_rate_gives_no_times),
        cmocka_unit_test(the_prefix_of_pmc_record_describes_the_machine),
        cmocka_unit_test(the_payloads_of_a_multipart_sample_are_not_frames),
        cmocka_unit_test(the_versions_of_mid_2018_are_refused),
        cmocka_unit_test(unknown_short_and_cut_records_are_counted_and_the_rest_is_read),
        cmocka_unit_test(no_cut_and_no_changed_byte_does_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

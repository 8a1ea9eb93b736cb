/// The fields of a sample, and its weight.
#include "support/perf_writer.h"
#include "support/tables.h"

#define SAMPLE_COLUMNS "time_ns,cpu,pid,tid,address,weight"

static const char *one_sample(struct pw_event event, bool big_endian) {
    struct pw *w = pw_new(.big_endian = big_endian);
    pw_add_event(w, event);
    pw_sample(w, .time = 50, .cpu = 3, .pid = 6, .tid = 7, .ip = 0x1234, .period = 900,
              .chain = WORDS(PERF_CONTEXT_USER, 0x1234), .raw = BYTES("abcde"),
              .branches = WORDS(1, 2, 3), .regs = WORDS(4, 5), .stack = BYTES("12345678"));
    const struct weft_trace *trace = open_trace(pw_save(w), .strict = true);
    assert_rows(trace, "losses", "cause", "");
    return rows_of(trace, "samples", SAMPLE_COLUMNS, .absolute_time = true);
}

TEST(a_missing_field_is_null) {
    const struct {
        uint64_t missing;
        const char *row;
    } cases[] = {
        {0, "50,3,6,7,0x1234,900"},
        {PERF_SAMPLE_IP, "50,3,6,7,-,900"},
        {PERF_SAMPLE_TID, "50,3,-,-,0x1234,900"},
        {PERF_SAMPLE_TIME, "-,3,6,7,0x1234,900"},
        {PERF_SAMPLE_CPU, "50,-,6,7,0x1234,900"},
        {PW_BASIC & ~PERF_SAMPLE_PERIOD, "-,-,-,-,-,900"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pw_event event = {.sample_type = PW_BASIC & ~cases[i].missing};
        assert_string_equal(one_sample(event, false), cases[i].row);
    }
}

TEST(no_other_field_disturbs_them_and_a_latency_is_no_weight) {
    struct pw_event event = {.user_regs = 3,
                             .intr_regs = 0x15,
                             .user_stack = 32,
                             .branch_type = PERF_SAMPLE_BRANCH_HW_INDEX | PW_BRANCH_COUNTERS};
    for (unsigned i = 0; i < 2 * 26; i++) {
        uint64_t fields = i / 2 < 25 ? 1ULL << i / 2 : PERF_SAMPLE_WEIGHT_STRUCT - 1;
        event.sample_type = (PW_BASIC | fields) & ~(uint64_t)PERF_SAMPLE_READ;
        assert_string_equal(one_sample(event, i & 1), "50,3,6,7,0x1234,900");
    }
}

TEST(without_a_period_a_sample_weighs_the_attrs_unless_that_is_a_frequency) {
    struct pw_event event = {.sample_type = PW_BASIC & ~PERF_SAMPLE_PERIOD, .period = 4000};
    assert_string_equal(one_sample(event, false), "50,3,6,7,0x1234,4000");
    event.flags = PW_FREQ;
    assert_string_equal(one_sample(event, false), "50,3,6,7,0x1234,-");
    assert_string_equal(one_sample(event, true), "50,3,6,7,0x1234,-");
}

TEST(the_mode_comes_from_the_header_and_never_from_the_address) {
    struct pw *w = pw_new(.arch = "i686");
    pw_event(w, "cycles");
    for (uint16_t mode = 1; mode <= 5; mode++)
        pw_sample(w, .time = mode, .tid = 7, .ip = 0x81000000,
                  .misc = mode | PERF_RECORD_MISC_EXACT_IP);
    assert_rows(open_trace(pw_save(w)), "samples", "mode",
                "kernel | user | hypervisor | guest-kernel | guest-user");
}

TEST(large_values_are_exact) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_sample(w, .time = 1, .tid = 7, .ip = 1);
    pw_sample(w, .time = 0x7000000000000001, .tid = INT32_MAX, .ip = 0xffffffff81000001,
              .period = (1ULL << 53) + 1);
    assert_rows(open_trace(pw_save(w)), "samples", "time_ns,tid,address,weight",
                "0,7,0x1,1 | 8070450532247928832,2147483647,0xffffffff81000001,9007199254740993");
}

#define TIME_OF_TOTALS 0xffffffff00000000

static struct pw *with_off_cpu(uint64_t sample_type) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_event(w, "offcpu-time", PW_SOFTWARE(BPF_OUTPUT), .sample_type = sample_type);
    pw_sample(w, .time = 10, .tid = 7);
    pw_sample(w, .time = 50, .tid = 7);
    return w;
}

TEST(totals_of_time_off_the_cpu_have_no_time_and_no_cpu) {
    struct pw *w = with_off_cpu(PW_CHAINS);
    pw_sample(w, .event = 1, .time = TIME_OF_TOTALS + 1, .tid = 7, .ip = 0x1234, .period = 900,
              .chain = WORDS(PERF_CONTEXT_USER, 0x1234));
    const struct weft_trace *trace = open_trace(pw_save(w), .strict = true);
    assert_rows(trace, "samples", SAMPLE_COLUMNS, "-,-,7,7,0x1234,900",
                .sources = LIST("offcpu-time"));
    assert_rows(trace, "machine", "duration_ns", "40");
}

TEST(time_off_the_cpu_that_bpf_wrote_belongs_to_the_thread_in_its_payload) {
    struct pw *w = with_off_cpu(PW_BASIC | PERF_SAMPLE_RAW);
    const uint64_t payload[] = {pw_pair(w, 6, 8), 900, 3, PERF_CONTEXT_USER, 0x1234, 0x5678, 0};
    pw_sample(w, .event = 1, .time = 60, .cpu = 2, .tid = 7, .misc = PERF_RECORD_MISC_KERNEL,
              .raw = {payload, sizeof payload});
    pw_sample(w, .event = 1, .time = TIME_OF_TOTALS, .raw = {payload, sizeof payload});
    pw_sample(w, .event = 1, .time = TIME_OF_TOTALS, .raw = {payload, 4 * sizeof *payload});
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_rows(trace, "samples", SAMPLE_COLUMNS ",mode",
                "50,2,6,8,0x1234,900,user | -,-,6,8,0x1234,900,user",
                .sources = LIST("offcpu-time"));
    assert_rows(trace, "losses", "cause,count", "malformed_records,1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_field_is_null),
        cmocka_unit_test(no_other_field_disturbs_them_and_a_latency_is_no_weight),
        cmocka_unit_test(without_a_period_a_sample_weighs_the_attrs_unless_that_is_a_frequency),
        cmocka_unit_test(the_mode_comes_from_the_header_and_never_from_the_address),
        cmocka_unit_test(large_values_are_exact),
        cmocka_unit_test(totals_of_time_off_the_cpu_have_no_time_and_no_cpu),
        cmocka_unit_test(time_off_the_cpu_that_bpf_wrote_belongs_to_the_thread_in_its_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

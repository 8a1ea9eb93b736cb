#include "support/pt_cases.h"
#include "support/shell.h"

// Descriptions are written with ' in place of ".
#define HEAD                                                                                       \
    "{'type': 'intel-pt', 'cpuInfo': {'vendor': 'GenuineIntel', 'family': 6, 'model': 1, "         \
    "'stepping': 1}, "
#define CLOCK(zero)                                                                                \
    "'tscPerfZeroConversion': {'timeMult': 1, 'timeShift': 0, 'timeZero': " zero "}, "
#define CPUS "'cpus': [{'id': 5, 'iptTrace': 'stream', 'contextSwitchTrace': 'switches'}], "
#define PROCESS(threads, module)                                                                   \
    "'processes': [{'pid': 1, 'threads': [" threads                                                \
    "], 'modules': [{'systemPath': '/opt/app', " module "}]}]}"
#define CODE "'file': 'code', 'loadAddress': 4194304"
#define THREAD "{'tid': 1, 'iptTrace': 'stream'}"

/// Writes a description beside one system call at TSC 0x500, and switches that make it thread 3's.
static const char *described(const char *text) {
    case_bundle(BYTES("\x0f\x05"), BYTES(PSB TSC("\5") FUP("\0") PSB_END DISABLE));
    static const uint32_t switches[][8] = {
        {15, 32 << 16, 0, 0, 1, 3, 100},           {99, 32 << 16},
        {15, 32 << 16 | 0x6000, 0, 0, 1, 3, 2000}, {15, 32 << 16, 1, 3, 1, 2, 2100},
        {15, 32 << 16 | 0x2000, 0, 0, 1, 2, 2500},
    };
    scratch_write("case/switches", switches, sizeof switches);
    return write_quoted("case/trace.json", text);
}

TEST(a_bundle_is_its_description_its_folder_or_an_archive) {
    const char *path = described(HEAD "'kernel': null, 'cpus': null, " PROCESS(THREAD, CODE));
    assert_string_equal(weft_trace_format(open_trace(path)), "ptbundle");
    assert_string_equal(items_of(open_trace(scratch_path("case")), 1), "0 (hw)");
    run("tar cf bundle.tar case && rm -r case");
    assert_string_equal(items_of(open_trace(scratch_path("bundle.tar")), 1), "0 (hw)");
}

TEST(more_threads_than_are_profiled_at_once_are_all_counted) {
    AUTO(strbuf_free) struct strbuf threads = {0};
    for (int tid = 1; tid <= 600; tid++) {
        strbuf_separate(&threads, ", ");
        strbuf_printf(&threads, "{'tid': %d, 'iptTrace': 'stream'}", tid);
    }
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_printf(&text, HEAD PROCESS("%s", CODE), strbuf_text(&threads));
    const struct weft_trace *trace = open_trace(described(strbuf_text(&text)));
    assert_string_equal(items_of(trace, 600), "0 (hw)");
    assert_rows(trace, "report", "traced_instructions_self", "600");
}

TEST(numbers_may_be_strings_and_above_63_bits) {
    static const char *const texts[] = {
        HEAD CPUS CLOCK("18446744073709551000") PROCESS("", CODE),
        HEAD CPUS CLOCK("'18446744073709551000'")
            PROCESS("", "'file': '../case/code', 'loadAddress': '4194304'"),
        HEAD CPUS CLOCK("'0xfffffffffffffd98'")
            PROCESS("", "'file': 'code', 'loadAddress': '0x400000'"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct weft_trace *trace = open_trace(described(texts[i]));
        assert_string_equal(items_of(trace, 3), "(cpu 5) 0 (hw)");
        assert_int_equal(weft_cursor_time(first_item(trace, 3)), 0x500 - 616 - 100);
    }
}

TEST(threads_that_only_the_switches_show_are_appended) {
    const struct weft_trace *trace =
        open_trace(described(HEAD CPUS CLOCK("0") PROCESS("{'tid': 9}", CODE)));
    assert_rows(trace, "executions", "tid,cpu,duration_ns,end_state",
                "3,5,1900,preempted | 2,5,400,blocked");
    assert_string_equal(items_of(trace, 9), "");
    assert_int_equal(weft_trace_traced_tid(trace, 0), 9);
    assert_int_equal(weft_trace_traced_tid(trace, 1), 3);
    assert_int_equal(weft_trace_traced_tid(trace, 2), 2);
}

TEST(each_cpu_pairs_its_own_switches_even_if_they_overlap) {
    const char *path = described(
        HEAD "'cpus': [{'id': 5, 'iptTrace': 'stream', 'contextSwitchTrace': 'switches'}, "
             "{'id': 6, 'iptTrace': 'stream', 'contextSwitchTrace': 'switches'}], " CLOCK("0")
                 PROCESS("", CODE));
    assert_rows(open_trace(path), "executions", "cpu,duration_ns", "5,1900 | 6,1900", .tid = "3");
}

static const struct weft_trace *with_stream(struct pw_bytes packets) {
    const char *path = described(HEAD CPUS CLOCK("0") PROCESS("", CODE) " \r\n\n");
    scratch_write("case/stream", packets.data, packets.size);
    return open_trace(path);
}

#define ENABLE_UNMAPPED "\x71\0\0\x50\0\0\0"

TEST(each_execution_in_missing_code_has_its_own_error) {
    const struct weft_trace *trace = with_stream(BYTES(PSB TSC(
        "\5") PSB_END ENABLE_UNMAPPED TAKEN DISABLE TSC("\x09") ENABLE_UNMAPPED TIP("\0") DISABLE));
    assert_contains(items_of(trace, 2), "(cpu 5) [no memory mapped");
    assert_rows(trace, "executions", "tid,traced_instructions,counts",
                "3,-,estimated | 2,1,estimated");
}

TEST(packets_that_fit_no_execution_are_warned_of) {
    const struct weft_trace *trace = with_stream(BYTES(PSB FUP("\0") PSB_END DISABLE));
    assert_string_equal(items_of(trace, 3), "(cpu 5)");
    assert_problem(find_warning(trace, WEFT_ERROR_NO_DATA), WEFT_ERROR_NO_DATA, "to a thread");
    assert_problem(table_problem(trace, "report"), WEFT_ERROR_NO_DATA, "could be decoded");
}

TEST(a_faulty_description_names_the_place) {
    static const char *const cases[][2] = {
        {HEAD "'processes': [3]}", "expected object at traceBundle.processes[0]"},
        {HEAD "'processes': [{'pid': 1, 'threads': [], 'modules': []}, {}]}",
         "missing value at traceBundle.processes[1].pid"},
        {"{'type': 'intel-pt', 'processes': [], 'cpuInfo': {'vendor': '', 'family': '6'}}",
         "expected integer at traceBundle.cpuInfo.family"},
        {"{'type': 'other', 'cpuInfo': {}}", "at traceBundle.type"},
        {HEAD PROCESS("{'tid': -1}", CODE), "at traceBundle.processes[0].threads[0].tid"},
        {HEAD PROCESS("", "'loadAddress': '12x'"), "processes[0].modules[0].loadAddress"},
        {HEAD PROCESS("", "'loadAddress': 99999999999999999999"), "modules[0].loadAddress"},
        {HEAD PROCESS("", CODE ", 'uuid': 'ABC'"), "modules[0].uuid"},
        {HEAD CPUS PROCESS("", CODE), "missing value at traceBundle.tscPerfZeroConversion"},
        {HEAD "'kernel': {'file': 'code'}}", "\"cpus\" is required"},
        {HEAD CPUS CLOCK("0") "'kernel': {'file': 'code'}, " PROCESS("", CODE), "must be empty"},
        {HEAD "'processes': [", "not JSON: it is cut short"},
        {HEAD "'processes': []}\n" HEAD "'processes': []}", "other text follows"},
        {HEAD "'processes': [], 'tscPerfZeroConversion': {'timeMult': 0, 'timeShift': 0}}",
         "above 0 at traceBundle.tscPerfZeroConversion.timeMult"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_problem(open_error(described(cases[i][0])), WEFT_ERROR_DAMAGED, cases[i][1]);
    assert_problem(open_error(described(HEAD PROCESS("{'tid': 1, 'iptTrace': 'gone'}", CODE))),
                   WEFT_ERROR_SYSTEM, "case/gone");
}

TEST(a_module_with_another_build_id_is_not_decoded) {
    const struct weft_trace *trace =
        open_trace(described(HEAD PROCESS(THREAD, CODE ", 'uuid': '01234567-89AB-CDEF'")));
    assert_contains(items_of(trace, 1), "[no memory mapped");
    assert_problem(find_warning(trace, WEFT_ERROR_SYMBOLS), WEFT_ERROR_SYMBOLS, "0123456789abcdef");
}

TEST(cut_switch_records_keep_the_whole_ones) {
    const char *path = described(HEAD CPUS CLOCK("0") PROCESS("", CODE));
    run("truncate -s 100 case/switches");
    const struct weft_trace *trace = open_trace(path);
    assert_rows(trace, "executions", "tid,duration_ns", "3,1900");
    assert_int_equal(weft_error_offset(find_warning(trace, WEFT_ERROR_DAMAGED)), 96);
    assert_problem(open_error(path, .strict = true), WEFT_ERROR_DAMAGED, "switches");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundle_is_its_description_its_folder_or_an_archive),
        cmocka_unit_test(more_threads_than_are_profiled_at_once_are_all_counted),
        cmocka_unit_test(numbers_may_be_strings_and_above_63_bits),
        cmocka_unit_test(threads_that_only_the_switches_show_are_appended),
        cmocka_unit_test(each_cpu_pairs_its_own_switches_even_if_they_overlap),
        cmocka_unit_test(each_execution_in_missing_code_has_its_own_error),
        cmocka_unit_test(packets_that_fit_no_execution_are_warned_of),
        cmocka_unit_test(a_faulty_description_names_the_place),
        cmocka_unit_test(a_module_with_another_build_id_is_not_decoded),
        cmocka_unit_test(cut_switch_records_keep_the_whole_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// `weft instructions` and `weft calls` in LLDB's layouts, from the shell.
#include "support/lldb.h"
#include "support/pt_writer.h"
#include "support/scratch.h"
#include "support/test.h"

static const char *bundle;

static struct shell_result weft(const char *arguments) {
    return scratch_shell("w() { c=$1; shift; \"$WEFT_BUILD_DIR/weft\" $c '%s' \"$@\"; }; w %s",
                         bundle, arguments);
}

static const char *output(const char *arguments) {
    struct shell_result result = weft(arguments);
    if (result.status != 0)
        fail_msg("'weft %s' failed with %d: %s", arguments, result.status, result.err);
    return result.out;
}

/// `main` is at 0x401000. Thread 11 moves from CPU 1 to CPU 3 in `leaf`.
static void save_small(bool per_cpu) {
    struct ptw *w = ptw_new(.per_cpu = per_cpu);
    const struct ptw_run *run =
        ptw_program("small", 64, "",
                    "__asm__(\".globl main; .type main, @function; main: mov $1000, %ecx\\n\"\n"
                    "        \"call leaf; ret; .type leaf, @function; leaf: nop; ret\");");
    ptw_thread(w, 10, 11, run);
    ptw_thread(w, 10, 12, run);
    ptw_execute(w, 11, 1, 4);
    ptw_execute(w, 11, 3, PTW_ALL);
    ptw_execute(w, 12, 1, 1);
    bundle = ptw_save_bundle(w);
}

TEST(the_text_has_events_places_and_comments) {
    save_small(true);
    assert_string_equal(output("instructions --tid 11 --forwards --events --count 3"),
                        "thread #1: tid = 11\n"
                        "    0: (event) CPU core changed [new CPU=1]\n"
                        "    1: (event) HW clock tick [1099511629976]\n"
                        "    2: (event) trace synchronization point [offset = 0x0x0]\n"
                        "  small`_start\n"
                        "    3: 0x000000000040100d    callq  0x401000                  ; main\n"
                        "  small`main\n"
                        "    4: 0x0000000000401000    movl   $0x3e8, %ecx              ; "
                        "imm = 0x3E8 \n"
                        "    5: 0x0000000000401005    callq  0x40100b                  ; leaf\n");
    assert_string_equal(output("instructions --tid 11 -frs3 -c1 --tsc"),
                        "thread #1: tid = 11\n"
                        "    3: [tsc=1099511629976] 0x000000000040100d\n");
    assert_contains(output("instructions --tid 11 -eti1"), "    1: [0.000 ns] (event)");
    assert_contains(output("instructions --tid 11 -eti1 -j --absolute-time"),
                    "\"timestamp_ns\":\"1000001100.000000\"");
    assert_contains(output("instructions --tid 11 -kc1"), "    far call    syscall \n");
    assert_contains(output("instructions --tid 11 -E"), "[new CPU=1]\n    no more data\n");
}

TEST(what_the_trace_does_not_say_is_unavailable) {
    save_small(false);
    assert_string_equal(output("instructions --tid 12 --raw --timestamps --tsc"),
                        "thread #2: tid = 12\n"
                        "    1: [unavailable] [tsc=unavailable] 0x000000000040100d\n"
                        "    no more data\n");
    assert_string_equal(output("instructions --tid 12 -jrt --tsc"),
                        "[{\"id\":1,\"timestamp_ns\":null,\"tsc\":null,"
                        "\"loadAddress\":\"0x40100d\"}]\n");
}

TEST(the_json_has_lldbs_keys) {
    save_small(true);
    assert_string_equal(output("instructions --tid 11 --id 0 --events --pretty-json"),
                        "[\n  {\n    \"id\": 0,\n    \"event\": \"CPU core changed\",\n"
                        "    \"cpuId\": 1\n  }\n]\n");
    assert_string_equal(output("instructions --tid 11 -i 4 -c 1 --json --kind"),
                        "[{\"id\":4,\"loadAddress\":\"0x401000\",\"module\":\"small\",\"symbol\":"
                        "\"main\",\"mnemonic\":\"movl\",\"controlFlowKind\":\"other\"}]\n");
    assert_string_equal(output("instructions --tid 11 -i 1 -J"), "[]\n");
}

TEST(without_a_tid_every_thread_is_shown) {
    save_small(false);
    assert_string_equal(output("instructions -frc1"),
                        "thread #1: tid = 11\n    1: 0x000000000040100d\n\n"
                        "thread #2: tid = 12\n    1: 0x000000000040100d\n");
    assert_string_equal(output("instructions -frjc1"),
                        "[{\"tid\":11,\"id\":1,\"loadAddress\":\"0x40100d\"},"
                        "{\"tid\":12,\"id\":1,\"loadAddress\":\"0x40100d\"}]\n");
}

TEST(twenty_instructions_are_shown_but_a_table_has_them_all) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 100);
    bundle = ptw_save_bundle(w);
    assert_string_equal(output("instructions -r | grep -c 0x"), "20\n");
    assert_string_equal(output("instructions -r --all | grep -c 0x"), "100\n");
    assert_string_equal(output("instructions --format jsonl | wc -l"), "100\n");
    assert_string_equal(output("instructions -c 7 -F some.csv && wc -l <some.csv"), "8\n");
    assert_contains(output("instructions --columns id"), "First 30 of 100 rows");
}

TEST(info_gives_the_statistics_as_text_or_json) {
    save_small(true);
    const char *text = output("instructions --info --tid 11");
    assert_contains(text, "\nthread #1: tid = 11\n\n  Trace technology: intel-pt\n");
    assert_contains(text, "      CPU core changed: 2\n");
    assert_contains(text, "    Total number of continuous executions found: 3\n"
                          "    Number of continuous executions for this thread: 2\n"
                          "    Total number of PSB blocks found: 2\n");
    const char *json = output("instructions --info --tid 11 --format json");
    assert_contains(json, "{\n  \"traceTechnology\": \"intel-pt\",\n  \"threadStats\": {\n");
    assert_contains(json, "\"libiptErrors\": {},");
    assert_contains(json, "\"continuousExecutions\": 2,");
    assert_contains(output("instructions --info -j"), "[\n  {\n");
}

TEST(the_forest_has_a_line_for_each_segment) {
    save_small(true);
    assert_string_equal(output("calls --tid 11 --segments"),
                        "thread #1: tid = 11\n\n"
                        "[call tree #0]\n"
                        "small`_start to <+0>  [3, 3]\n"
                        "  small`main to <+5>  [4, 5]\n"
                        "    small`leaf to <+0>  [6, 6]\n\n"
                        "[call tree #1]\n"
                        "small`_start\n"
                        "  small`main\n"
                        "    small`leaf + 1 to <+1>  [11, 11]\n"
                        "  small`main + 10 to <+10>  [12, 12]\n"
                        "small`_start + 5 to <+12>  [13, 15]\n");
    assert_contains(output("calls --tid 11 --json"),
                    "{\"untracedPrefixSegment\":{\"nestedCall\":{\"tracedSegments\":[{"
                    "\"firstInstructionId\":\"11\",\"lastInstructionId\":\"11\"}]}},"
                    "\"tracedSegments\":[{\"firstInstructionId\":\"12\",");
}

TEST(wrong_flags_are_explained) {
    save_small(true);
    const char *const cases[][2] = {
        {"instructions --json --format csv", "--format shapes the table"},
        {"instructions --count 0", "--all shows every instruction"},
        {"instructions --tid 11 --id 500", "invalid instruction id"},
        {"instructions --info --format csv", "text or json"},
        {"calls --segments --depth 2", "--depth shapes the table"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result = weft(cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_string_equal(result.out, "");
        assert_int_equal(result.status, 2);
    }
}

TEST(summary_and_info_point_to_these_commands) {
    save_small(true);
    assert_contains(output("summary"), "weft calls");
    assert_contains(output("info"), "'weft instructions'");
}

TEST(lldb_prints_the_same_bytes) {
    struct ptw *w = ptw_new(.psb_period = 1 << 20, .interrupt_every = 301);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 1000);
    bundle = ptw_save_bundle(w);
    assert_string_equal(output("instructions -a -f -e -k"),
                        lldb_output(bundle, "thread trace dump instructions -a -f -e -k"));
    assert_string_equal(output("instructions -J -k -s 9 -c 150"),
                        lldb_output(bundle, "thread trace dump instructions -J -k -s 9 -c 150"));
    save_small(false);
    assert_string_equal(output("calls --tid 11 -J"),
                        lldb_output(bundle, "thread trace dump function-calls -J 1"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_has_events_places_and_comments),
        cmocka_unit_test(what_the_trace_does_not_say_is_unavailable),
        cmocka_unit_test(the_json_has_lldbs_keys),
        cmocka_unit_test(without_a_tid_every_thread_is_shown),
        cmocka_unit_test(twenty_instructions_are_shown_but_a_table_has_them_all),
        cmocka_unit_test(info_gives_the_statistics_as_text_or_json),
        cmocka_unit_test(the_forest_has_a_line_for_each_segment),
        cmocka_unit_test(wrong_flags_are_explained),
        cmocka_unit_test(summary_and_info_point_to_these_commands),
        cmocka_unit_test(lldb_prints_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Intel PT inside perf.data: its pieces, its mappings, and whose instructions they are.
#include "support/pt_cases.h"

/// 0: nop; 1: jz 0; 3: syscall; 5: syscall
#define LOOP "\x90\x74\xfd\x0f\x05\x0f\x05"
#define ROUND(at) SYNC(at) NOT_TAKEN DISABLE
#define AT(time)                                                                                   \
    PSB TSC(time)                                                                                  \
    MODE_64 PSB_END
#define CALL_AT(at) ENABLE(at) DISABLE

enum {
    UNIT = 256, ///< The nanoseconds in a unit of TSC().
};

static struct pw *with_loop(struct pw_options options, bool snapshot) {
    const char *program = case_program("loop", BYTES(LOOP), CODE_ADDRESS);
    struct pw *w = case_perf(options, snapshot);
    case_map(w, program, .tid = 7);
    return w;
}

static void run_on(struct pw *w, uint32_t cpu, int32_t tid, uint64_t from, uint64_t to) {
    pw_in(w, .cpu = cpu, .tid = tid, .time = from * UNIT);
    pw_out(w, .cpu = cpu, .tid = tid, .time = to * UNIT);
}

#define assert_items(w, tid, expected)                                                             \
    assert_string_equal(items_of(open_here(pw_save(w)), tid), expected)

TEST(pieces_join_without_their_padding_even_inside_a_packet) {
    for (int pipe = 0; pipe < 2; pipe++) {
        struct pw *w = with_loop((struct pw_options){.pipe = pipe}, false);
        case_piece(w, -1, 7, 100, BYTES(SYNC_OFF "\x71\0"));
        case_piece(w, -1, 7, 122, BYTES("\x10\x40\0\0\0" NOT_TAKEN DISABLE));
        assert_items(w, 7, "0 1 3 (hw)");
    }
}

TEST(lost_data_is_an_error_and_decoding_resumes_at_the_next_psb) {
    for (int flagged = 0; flagged < 2; flagged++) {
        struct pw *w = with_loop((struct pw_options){0}, false);
        if (flagged)
            pw_record(w, PERF_RECORD_AUX, WORDS(0, 28, PERF_AUX_FLAG_TRUNCATED), .tid = 7);
        case_piece(w, -1, 7, 0, BYTES(SYNC("\0") TAKEN));
        case_piece(w, -1, 7, flagged ? 28 : 4096, BYTES(TAKEN ROUND("\1")));
        assert_items(w, 7, "0 1 [trace data was lost] 1 3 (hw)");
        assert_rows(open_here(pw_save(w)), "losses", "cause,count", "pt_lost_data,1");
    }
}

TEST(snapshots_that_overlap_count_once) {
    struct pw *w = with_loop((struct pw_options){0}, true);
    case_piece(w, -1, 7, 0, BYTES(ROUND("\1") SYNC("\0") TAKEN));
    case_piece(w, -1, 7, 0, BYTES(DISABLE SYNC("\0") TAKEN NOT_TAKEN DISABLE));
    case_piece(w, -1, 7, 0, BYTES(SYNC("\5") DISABLE));
    assert_items(w, 7, "1 3 (hw) 0 1 0 1 3 (hw) [trace data was lost] 5 (hw)");
}

TEST(code_is_that_which_was_mapped_at_the_time) {
    const char *other = case_program("other", BYTES("\x90\x90\x0f\x05"), CODE_ADDRESS);
    for (int exec = 0; exec < 2; exec++) {
        struct pw *w = with_loop((struct pw_options){0}, false);
        pw_comm(w, "before", .tid = 7, .time = 3 * UNIT);
        if (exec)
            pw_exec(w, "other", .tid = 7, .time = 10 * UNIT);
        case_map(w, other, .tid = 7, .time = 11 * UNIT);
        case_piece(w, -1, 7, 0,
                   BYTES(AT("\5") ENABLE("\0") NOT_TAKEN DISABLE TSC("\x0c") CALL_AT("\0")));
        assert_items(w, 7, "0 1 3 (hw) 0 1 2 (hw)");
        assert_rows(open_here(pw_save(w)), "report", "module,traced_instructions_self",
                    "loop,3 | other,3", .by = "module", .sort = "module:asc");
    }
}

TEST(a_clock_that_lags_still_finds_new_code) {
    const char *program = case_program("loop", BYTES(LOOP), CODE_ADDRESS);
    struct pw *w = case_perf((struct pw_options){0}, false);
    case_map(w, program, .tid = 7, .time = 50 * UNIT);
    case_piece(w, -1, 7, 0, BYTES(AT("\5") CALL_AT("\3")));
    assert_items(w, 7, "3 (hw)");
}

TEST(user_code_is_never_the_idle_threads) {
    struct pw *w = with_loop((struct pw_options){0}, false);
    run_on(w, 0, 0, 1, 9);
    run_on(w, 0, 7, 10, 20);
    case_piece(w, 0, -1, 0, BYTES(AT("\5") CALL_AT("\3") TSC("\x0f") CALL_AT("\5")));
    assert_items(w, 7, "(cpu 0) 3 (hw) 5 (hw)");
}

TEST(what_ran_wholly_before_an_execution_is_not_given_to_it) {
    struct pw *w = with_loop((struct pw_options){0}, false);
    run_on(w, 0, 7, 10, 20);
    case_piece(w, 0, -1, 0, BYTES(AT("\5") CALL_AT("\3") TSC("\6") TSC("\x0f") CALL_AT("\5")));
    assert_items(w, 7, "(cpu 0) 5 (hw)");
    assert_rows(open_here(pw_save(w)), "losses", "cause", "pt_unattributed_bytes");
}

TEST(executions_from_before_the_data_have_no_count) {
    struct pw *w = with_loop((struct pw_options){0}, true);
    run_on(w, 0, 7, 1, 4);
    run_on(w, 0, 7, 10, 20);
    run_on(w, 0, 7, 30, 40);
    case_piece(w, 0, -1, 0,
               BYTES(PSB TSC("\x0f") FUP("\3") PSB_END DISABLE TSC("\x20") CALL_AT("\5")));
    const struct weft_trace *trace = open_here(pw_save(w));
    first_item(trace, 7);
    assert_rows(trace, "executions", "traced_instructions,counts", "-,- | 1,estimated | 1,exact");
}

TEST(code_that_could_not_be_decoded_at_all_has_no_count) {
    for (int has_switches = 0; has_switches < 2; has_switches++) {
        struct pw *w = with_loop((struct pw_options){0}, false);
        if (has_switches)
            run_on(w, 2, 7, 1, 9);
        case_piece(w, -1, 7, 0, BYTES(AT("\5") CALL_AT("\x80")));
        assert_rows(open_here(pw_save(w)), "threads", "tid,traced_instructions", "7,-");
    }
}

TEST(a_thread_with_only_events_has_no_count) {
    struct pw *w = with_loop((struct pw_options){0}, false);
    run_on(w, 2, 7, 1, 9);
    case_piece(w, -1, 7, 0, BYTES(AT("\5") ENABLE("\3") FUP("\3") DISABLE));
    assert_items(w, 7, "(cpu 2) (sw)");
    assert_rows(open_here(pw_save(w)), "threads", "tid,traced_instructions", "7,-");
}

TEST(a_threads_cpu_becomes_unknown_outside_its_executions) {
    struct pw *w = with_loop((struct pw_options){0}, false);
    run_on(w, 2, 7, 1, 9);
    case_piece(w, -1, 7, 0, BYTES(AT("\5") CALL_AT("\3") TSC("\x0f") CALL_AT("\5")));
    assert_items(w, 7, "(cpu 2) 3 (hw) (cpu -1) 5 (hw)");
    assert_contains(scratch_shell("\"$WEFT_BUILD_DIR/weft\" instructions -fE '%s'", pw_save(w)).out,
                    "(event) CPU core changed [new CPU=unavailable]\n");
    assert_rows(open_here(pw_save(w)), "threads", "traced_instructions", "2");
}

TEST(with_no_switches_the_starts_of_tracing_name_the_threads) {
    struct pw *w = with_loop((struct pw_options){0}, false);
    pw_record(w, PERF_RECORD_ITRACE_START, WORDS(pw_pair(w, 7, 7)), .tid = 7, .time = 1 * UNIT);
    pw_record(w, PERF_RECORD_ITRACE_START, WORDS(pw_pair(w, 7, 8)), .tid = 8, .pid = 7,
              .time = 9 * UNIT);
    case_piece(w, 0, -1, 0, BYTES(AT("\5") CALL_AT("\3") TSC("\x0f") CALL_AT("\5")));
    assert_items(w, 7, "(cpu 0) 3 (hw)");
    assert_items(w, 8, "(cpu 0) 5 (hw)");
}

TEST(threads_change_inside_a_traced_kernel) {
    // 0: jz 2; 2: jz 4; 4: sysret
    case_program("traced/kcore_dir/kcore", BYTES("\x74\0\x74\0\x0f\x07"), KERNEL_CODE_ADDRESS);
    struct pw *w = with_loop((struct pw_options){0}, false);
    pw_mmap(w, "[kernel.kallsyms]_text", KERNEL_CODE_ADDRESS, 0x1000, .pid = -1);
    case_map(w, scratch_path("loop"), .tid = 8);
    run_on(w, 0, 7, 1, 9);
    run_on(w, 0, 8, 10, 20);
    case_piece(w, 0, -1, 0,
               BYTES(AT("\5") ENABLE("\3") KERNEL_TIP("\0") TAKEN TSC("\x0b") TAKEN TIP("\0")
                         FUP("\1") KERNEL_TIP("\4") TIP("\1") NOT_TAKEN DISABLE));
    scratch_write("traced/data", pw_contents(w).data, pw_contents(w).size);
    const struct weft_trace *trace = open_here(scratch_path("traced"));
    assert_string_equal(items_of(trace, 7), "(cpu 0) 3 k0");
    assert_string_equal(items_of(trace, 8), "(cpu 0) k2 k4 0 k4 1 3 (hw)");
    assert_rows(trace, "report", "module,traced_instructions_total", "loop,4 | [kernel.kallsyms],3",
                .by = "module", .tid = "8", .sort = "traced_instructions_total");
}

TEST(a_missing_file_is_named_whatever_is_skipped) {
    struct pw *w = case_perf((struct pw_options){0}, false);
    case_map(w, "/nowhere/program", .tid = 7);
    case_piece(w, -1, 7, 0, BYTES(ROUND("\0")));
    assert_items(w, 7, "[no memory mapped at this address: 0x0000000000401000]");
    assert_problem(find_warning(open_here(pw_save(w), .skip = WEFT_SKIP_CODE), WEFT_ERROR_SYMBOLS),
                   WEFT_ERROR_SYMBOLS, "/nowhere/program");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_join_without_their_padding_even_inside_a_packet),
        cmocka_unit_test(lost_data_is_an_error_and_decoding_resumes_at_the_next_psb),
        cmocka_unit_test(snapshots_that_overlap_count_once),
        cmocka_unit_test(code_is_that_which_was_mapped_at_the_time),
        cmocka_unit_test(a_clock_that_lags_still_finds_new_code),
        cmocka_unit_test(user_code_is_never_the_idle_threads),
        cmocka_unit_test(what_ran_wholly_before_an_execution_is_not_given_to_it),
        cmocka_unit_test(executions_from_before_the_data_have_no_count),
        cmocka_unit_test(code_that_could_not_be_decoded_at_all_has_no_count),
        cmocka_unit_test(a_thread_with_only_events_has_no_count),
        cmocka_unit_test(a_threads_cpu_becomes_unknown_outside_its_executions),
        cmocka_unit_test(with_no_switches_the_starts_of_tracing_name_the_threads),
        cmocka_unit_test(threads_change_inside_a_traced_kernel),
        cmocka_unit_test(a_missing_file_is_named_whatever_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

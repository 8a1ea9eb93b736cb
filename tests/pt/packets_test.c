/// Each rule of decoding, on code and packets that are spelled out.
#include "support/pt_cases.h"

#define NOP "\x90"
#define RET "\xc3"
#define SYSCALL "\x0f\x05"
#define JUMP_RAX "\xff\xe0"
#define JZ(distance) "\x74" distance
#define JMP(distance) "\xeb" distance
#define CALL(distance) "\xe8" distance "\0\0\0"

/// 0: nop; 1: jz 0; 3: syscall
#define LOOP NOP JZ("\xfd") SYSCALL

TEST(an_interrupt_means_the_first_time_after_all_outcomes) {
    assert_decodes(LOOP, SYNC("\0") TAKEN FUP("\1") DISABLE ENABLE("\1") NOT_TAKEN DISABLE,
                   "0 1 0 (sw) 1 3 (hw)");
}

TEST(a_deferred_target_follows_later_outcomes) {
    // 0: jmp rax; 2: the loop. The outcomes are taken, not taken.
    assert_decodes(JUMP_RAX LOOP, SYNC("\0") "\x0c" TIP("\2") DISABLE, "0 2 3 2 3 5 (hw)");
}

TEST(every_form_of_address_is_expanded) {
    assert_decodes(JUMP_RAX JUMP_RAX JUMP_RAX JUMP_RAX SYSCALL,
                   SYNC("\0") "\x2d\2\x10"
                              "\x4d\4\x10\x40\0"
                              "\x8d\6\x10\x40\0\0\0"
                              "\xcd\x08\x10\x40\0\0\0\0\0" DISABLE,
                   "0 2 4 6 8 (hw)");
}

TEST(packets_of_other_kinds_are_skipped_with_their_fups) {
    // Payloads are full of bytes that would be taken branches.
    assert_decodes(LOOP,
                   SYNC("\0") "\2\x12\6\6\6\6"                   // PTW
                              "\2\xb2\6\6\6\6\6\6\6\6" FUP("\1") // PTW
                   "\2\xe2" FUP("\1")                            // EXSTOP
                   "\2\xc2\6\6\6\6\6\6\6\6"                      // MWAIT
                   "\2\x22\6\6"                                  // PWRE
                   "\2\xa2\6\6\6\6\6"                            // PWRX
                   "\2\xc3\x88\6\6\6\6\6\6\6\6"                  // MNT
                   "\2\x43\6\6\6\6\6\6"                          // PIP
                   "\2\xc8\6\6\6\6\6"                            // VMCS
                   "\2\x53\6\6\6\6\6\6\6\6\6"                    // EVD
                   "\2\x13\x86\6" FUP("\1")                      // CFE
                   "\2\x63\x80\x0c\6\6\6\6\2\xb3" FUP("\1")      // BBP, BIP, BEP
                   "\2\x63\0\x0c\6\6\6\6\6\6\6\6\2\x33"          // The same, wider
                   "\xd9\x40\6\6\6"                              // TRIG
                   "\x07\x07\6" NOT_TAKEN DISABLE,               // CYC
                   "0 1 3 (hw)");
}

TEST(a_transaction_commits_in_place_and_aborts_by_a_jump) {
    // 0: xbegin b; 6: nop; 7: xend; a: nop; b: syscall
#define TRANSACTION "\xc7\xf8\5\0\0\0" NOP "\x0f\x01\xd5" NOP SYSCALL
    assert_decodes(TRANSACTION, SYNC("\0") "\x99\x21" FUP("\0") "\x99\x20" FUP("\7") DISABLE,
                   "0 6 7 a b (hw)");
    assert_decodes(TRANSACTION,
                   SYNC("\0") "\x99\x21" FUP("\0") "\x99\x22" FUP("\7") TIP("\x0b") DISABLE,
                   "0 6 b (hw)");
}

TEST(the_mode_changes_at_the_target_of_a_far_jump) {
    // 0x40 is a prefix in 64-bit code, and an instruction in 32-bit code.
    assert_decodes("\x40" NOP "\xff\x28", SYNC("\0") MODE_32 TIP("\0") DISABLE, "0 2 0 1 2 (hw)");
}

TEST(a_return_with_a_target_still_pops_its_call) {
    // 0: call 7; 5: syscall; 7: call d; c: ret; d: ret
    assert_decodes(CALL("\2") SYSCALL CALL("\1") RET RET, SYNC("\0") TIP("\x0c") TAKEN DISABLE,
                   "0 7 d c 5 (hw)");
}

TEST(a_direct_jump_may_leave_an_address_filter) {
    assert_decodes(NOP JMP("\1") NOP LOOP, SYNC("\0") "\x61" USER("\4"), "0 1 (hw)");
}

TEST(a_fup_before_enabling_is_no_start_of_its_own) {
    assert_decodes(LOOP, SYNC("\0") ENABLE("\0") NOT_TAKEN DISABLE, "0 1 3 (hw)");
}

TEST(a_ring_starts_and_ends_anywhere) {
    assert_decodes(LOOP, "\0\0\6\x55\2\x82" SYNC("\0") NOT_TAKEN DISABLE TAKEN, "0 1 3 (hw)");
    assert_decodes(LOOP, SYNC("\0") TAKEN "\x7d\1", "0 1");
}

TEST(a_block_runs_up_to_the_address_of_the_next) {
    assert_decodes(LOOP, SYNC("\0") TAKEN SYNC("\1") NOT_TAKEN DISABLE, "0 1 0 1 3 (hw)");
}

TEST(decoding_resumes_at_the_first_address_after_unmapped_code) {
    assert_decodes(JUMP_RAX LOOP,
                   SYNC("\0") TIP("\x80") TAKEN TIP("\x90") TAKEN TIP("\2") NOT_TAKEN DISABLE,
                   "0 [no memory mapped at this address: 0x0000000000401080] 2 3 5 (hw)");
}

TEST(an_overflow_loses_only_what_came_after_the_last_packet) {
    assert_decodes(LOOP, SYNC("\0") TAKEN OVERFLOW FUP("\1") NOT_TAKEN DISABLE,
                   "0 1 [overflow] 1 3 (hw)");
    assert_decodes(LOOP, SYNC("\0") OVERFLOW ENABLE("\3") DISABLE, "[overflow] 3 (hw)");
}

TEST(each_error_is_an_item_and_decoding_goes_on) {
    assert_decodes(LOOP, SYNC("\0") TIP("\3") DISABLE,
                   "[the trace does not match the code: 0x0000000000401001] 3 (hw)");
    assert_decodes(RET SYSCALL, SYNC("\0") TAKEN TIP("\1") DISABLE,
                   "0 [compressed return without call: 0x0000000000401000] 1 (hw)");
    assert_decodes(NOP "\6" SYSCALL, SYNC("\0") TAKEN TIP("\2") DISABLE,
                   "0 [unknown instruction: 0x0000000000401001] 2 (hw)");
    assert_decodes(LOOP, SYNC_OFF TAKEN ENABLE("\3") DISABLE,
                   "[expected tracing enabled event] 3 (hw)");
    assert_decodes(LOOP, SYNC("\0") TAKEN "\2\xff" TAKEN SYNC("\3") DISABLE,
                   "0 1 [unknown packet] 3 (hw)");
}

TEST(an_endless_loop_ends) {
    assert_decodes(NOP JMP("\xfd") SYSCALL, SYNC("\0") TAKEN TIP("\3") DISABLE,
                   "[endless loop of direct jumps: 0x0000000000401000] 3 (hw)");
    assert_decodes(NOP JMP("\xfd") SYSCALL, SYNC("\0") FUP("\3") DISABLE,
                   "[endless loop of direct jumps: 0x0000000000401000]");
    assert_decodes(NOP JMP("\xfd"), SYNC("\0") FUP("\1") DISABLE, "0 (sw)");
    assert_decodes("\xe8\xfb\xff\xff\xff", SYNC("\0") DISABLE,
                   "[endless loop of direct jumps: 0x0000000000401000]");
}

TEST(the_clock_follows_tsc_mtc_and_cyc) {
    // An MTC period is 512 crystal ticks, or 768 of the TSC; a cycle is 2. The TMA comes 32 crystal
    // ticks and 5 more of the TSC into a period, and lacks the top bit of the first MTC.
    const struct weft_trace *trace = open_trace(
        case_bundle(BYTES(JZ("\xfe")),
                    BYTES(PSB TSC("\x10") "\2\x73\x20\xfe\0\5\0"
                                          "\2\3\x0a\0" FUP("\0") PSB_END TAKEN
                          "\x59\x80" TAKEN "\x53" TAKEN "\x59\x82" TAKEN TSC("\x40") TAKEN)));
    const uint64_t period = 4096 - 5 - 48;
    const uint64_t expected[] = {4096, period + 768, period + 768 + 20, period + 2304, 16384};
    size_t count = 0;
    for (struct weft_cursor *c = first_item(trace, 1); weft_cursor_has_value(c);
         weft_cursor_next(c)) {
        if (weft_cursor_kind(c) != WEFT_ITEM_INSTRUCTION)
            continue;
        assert_int_equal(weft_cursor_tsc(c), expected[count]);
        assert_in_range(weft_cursor_time(c), expected[count] - 4096,
                        expected[MIN(count + 1, 4)] - 4096);
        count++;
    }
    assert_int_equal(count, 5);
}

TEST(data_with_no_sync_point_is_reported) {
    const struct weft_trace *trace = open_trace(case_bundle(BYTES(LOOP), BYTES(TAKEN TAKEN)));
    assert_string_equal(items_of(trace, 1), "");
    assert_problem(find_warning(trace, WEFT_ERROR_NO_DATA), WEFT_ERROR_NO_DATA, "(PSB)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupt_means_the_first_time_after_all_outcomes),
        cmocka_unit_test(a_deferred_target_follows_later_outcomes),
        cmocka_unit_test(every_form_of_address_is_expanded),
        cmocka_unit_test(packets_of_other_kinds_are_skipped_with_their_fups),
        cmocka_unit_test(a_transaction_commits_in_place_and_aborts_by_a_jump),
        cmocka_unit_test(the_mode_changes_at_the_target_of_a_far_jump),
        cmocka_unit_test(a_return_with_a_target_still_pops_its_call),
        cmocka_unit_test(a_direct_jump_may_leave_an_address_filter),
        cmocka_unit_test(a_fup_before_enabling_is_no_start_of_its_own),
        cmocka_unit_test(a_ring_starts_and_ends_anywhere),
        cmocka_unit_test(a_block_runs_up_to_the_address_of_the_next),
        cmocka_unit_test(decoding_resumes_at_the_first_address_after_unmapped_code),
        cmocka_unit_test(an_overflow_loses_only_what_came_after_the_last_packet),
        cmocka_unit_test(each_error_is_an_item_and_decoding_goes_on),
        cmocka_unit_test(an_endless_loop_ends),
        cmocka_unit_test(the_clock_follows_tsc_mtc_and_cyc),
        cmocka_unit_test(data_with_no_sync_point_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

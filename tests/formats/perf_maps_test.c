/// Which file an address lies in, and where.
#include "support/perf_writer.h"
#include "support/tables.h"

#define KERNEL 0xffffffff81000000

/// Process 7, with the file `a` at 0x1000 to 0x5000.
static struct pw *start(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_COMM_EXEC);
    pw_mmap(w, "/none/a", 0x1000, 0x4000, .time = 1, .tid = 7, .pgoff = 0x10000);
    return w;
}

static const char *places(struct pw *w) {
    return rows_of(open_trace(pw_save(w)), "samples", "stack");
}

static const char *modules(struct pw *w) {
    return rows_of(open_trace(pw_save(w)), "samples", "module");
}

TEST(a_mapping_holds_its_first_byte_and_not_its_end) {
    struct pw *w = start();
    pw_mmap(w, "/none/old", 0x8000, 0x1000, .time = 1, .tid = 7, .old_mmap = true);
    const uint64_t addresses[] = {0xfff, 0x1000, 0x4fff, 0x5000, 0x8000};
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        pw_sample(w, .time = 2, .tid = 7, .ip = addresses[i]);
    assert_string_equal(modules(w), "- | a | a | - | old");
}

TEST(code_compiled_before_the_recording_does_not_move_its_start) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, "/none/cache", 0x1000, 0x1000, .time = 5, .tid = 7, .is_jit = true);
    pw_sample(w, .time = 9000, .tid = 7, .ip = 0x1010);
    pw_sample(w, .time = 9100, .tid = 7, .ip = 0x1010);
    assert_rows(open_trace(pw_save(w)), "samples", "time_ns,module", "0,cache | 100,cache");
}

TEST(a_new_mapping_leaves_both_sides_of_the_old_one) {
    struct pw *w = start();
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x2010);
    pw_mmap(w, "/none/b", 0x2000, 0x1000, .time = 3, .tid = 7);
    for (uint64_t ip = 0x1010; ip < 0x4000; ip += 0x1000)
        pw_sample(w, .time = 4, .tid = 7, .ip = ip);
    assert_string_equal(places(w), "a+0x11010 | a+0x10010 | b+0x10 | a+0x12010");
}

TEST(the_same_chain_is_resolved_again_after_a_new_mapping) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PW_CHAINS);
    for (uint64_t time = 1; time <= 2; time++) {
        pw_mmap(w, time == 1 ? "/none/a" : "/none/b", 0x1000, 0x1000, .time = time, .tid = 7);
        pw_sample(w, .time = time, .tid = 7, .ip = 0x1010,
                  .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x1021));
    }
    assert_string_equal(places(w), "a+0x20;a+0x10 | b+0x20;b+0x10");
}

TEST(threads_share_mappings_and_a_child_process_has_a_copy) {
    struct pw *w = start();
    pw_fork(w, 7, .time = 2, .pid = 7, .tid = 8);
    pw_fork(w, 7, .time = 2, .tid = 9);
    pw_mmap(w, "/none/parents", 0x1000, 0x1000, .time = 3, .tid = 7);
    pw_mmap(w, "/none/childs", 0x2000, 0x1000, .time = 3, .tid = 9);
    for (uint64_t ip = 0x1000; ip <= 0x2000; ip += 0x1000) {
        pw_sample(w, .time = 4, .pid = 7, .tid = 8, .ip = ip);
        pw_sample(w, .time = 4, .tid = 9, .ip = ip);
    }
    assert_string_equal(modules(w), "parents | a | a | childs");
}

TEST(a_made_up_fork_copies_nothing) {
    struct pw *w = start();
    pw_fork(w, 7, .time = 2, .tid = 9, .misc = PERF_RECORD_MISC_FORK_EXEC);
    pw_sample(w, .time = 3, .tid = 9, .ip = 0x1000);
    assert_string_equal(modules(w), "-");
}

TEST(an_exec_empties_the_mappings_and_a_rename_does_not) {
    struct pw *w = start();
    pw_comm(w, "renamed", .time = 2, .tid = 7);
    pw_sample(w, .time = 3, .tid = 7, .ip = 0x1000);
    pw_exec(w, "other", .time = 4, .tid = 7);
    pw_sample(w, .time = 5, .tid = 7, .ip = 0x1000);
    assert_string_equal(modules(w), "a | -");
}

TEST(the_kernel_and_its_modules_are_mapped_for_every_process) {
    struct pw *w = start();
    pw_mmap(w, "[kernel.kallsyms]_stext", KERNEL, 0x1000, .pid = -1, .pgoff = KERNEL,
            .made_up = true, .old_mmap = true);
    pw_mmap(w, "/none/ext4.ko", KERNEL + 0x8000, 0x1000, .pid = -1, .made_up = true);
    pw_sample(w, .time = 2, .tid = 7, .ip = KERNEL, .misc = PERF_RECORD_MISC_KERNEL);
    pw_sample(w, .time = 3, .tid = 9, .ip = KERNEL + 0x8000, .misc = PERF_RECORD_MISC_KERNEL);
    const char *rows = modules(w);
    assert_true(starts_with(rows, "[kernel"));
    assert_contains(rows, "ext4");
    // This machine's symbols say nothing about another kernel.
    assert_rows(open_trace(pw_save(w)), "samples", "function", "- | -");
}

TEST(a_kernel_symbol_holds_until_it_is_removed) {
    struct pw *w = start();
    for (uint64_t time = 2; time <= 3; time++) {
        pw_ksymbol(w, "bpf_prog_1", KERNEL, 0x100, time == 3, .time = time);
        pw_sample(w, .time = time, .tid = 7, .ip = KERNEL + 4, .misc = PERF_RECORD_MISC_KERNEL);
    }
    assert_rows(open_trace(pw_save(w)), "samples", "function", "bpf_prog_1 | -");
}

TEST(a_guests_address_is_not_looked_up_in_the_host) {
    struct pw *w = start();
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x1000, .misc = PERF_RECORD_MISC_GUEST_USER);
    assert_string_not_equal(modules(w), "a");
}

TEST(build_ids_come_from_mappings_or_from_their_own_list) {
    for (int i = 0; i < 4; i++) {
        struct pw *w = pw_new(.pipe = i & 1, .big_endian = i & 2);
        pw_event(w, "cycles");
        pw_build_id(w, "/none/a", BYTES("\x01\x02\x03\x04\x05\x06\x07\x00"));
        pw_mmap(w, "/none/a", 0x1000, 0x1000, .time = 1, .tid = 7);
        pw_mmap(w, "/none/b", 0x2000, 0x1000, .time = 1, .tid = 7, .build_id = BYTES("\xab\xcd"));
        pw_sample(w, .time = 2, .tid = 7, .ip = 0x1000);
        pw_sample(w, .time = 3, .tid = 7, .ip = 0x2000);
        const struct weft_trace *trace = open_trace(pw_save(w));
        assert_rows(trace, "modules", "path,build_id", "/none/a,0102030405060700 | /none/b,abcd",
                    .sort = "path:asc");
        assert_non_null(find_warning(trace, WEFT_ERROR_SYMBOLS));
    }
}

TEST(a_kernel_with_no_mapping_does_not_hide_its_modules) {
    struct pw *w = start();
    pw_mmap(w, "/none/ext4.ko", KERNEL + 0x8000, 0x1000, .pid = -1, .made_up = true);
    pw_sample(w, .time = 2, .tid = 7, .ip = KERNEL + 0x8000, .misc = PERF_RECORD_MISC_KERNEL);
    assert_contains(modules(w), "ext4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_holds_its_first_byte_and_not_its_end),
        cmocka_unit_test(code_compiled_before_the_recording_does_not_move_its_start),
        cmocka_unit_test(a_new_mapping_leaves_both_sides_of_the_old_one),
        cmocka_unit_test(the_same_chain_is_resolved_again_after_a_new_mapping),
        cmocka_unit_test(threads_share_mappings_and_a_child_process_has_a_copy),
        cmocka_unit_test(a_made_up_fork_copies_nothing),
        cmocka_unit_test(an_exec_empties_the_mappings_and_a_rename_does_not),
        cmocka_unit_test(the_kernel_and_its_modules_are_mapped_for_every_process),
        cmocka_unit_test(a_kernel_symbol_holds_until_it_is_removed),
        cmocka_unit_test(a_guests_address_is_not_looked_up_in_the_host),
        cmocka_unit_test(build_ids_come_from_mappings_or_from_their_own_list),
        cmocka_unit_test(a_kernel_with_no_mapping_does_not_hide_its_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Unwinds real programs, whose calls are known, as compilers and linkers build them.
#include "model/programs/snapshot.h"
#include "model/stack_names.h"
#include "support/perf_writer.h"
#include "support/tables.h"
#include "symbols/lookup.h"

#include <stdio.h>

#define PROGRAMS "\"$WEFT_SOURCE_DIR\"/tests/model/programs"
#define MAIN "_start libc.so.6 main"
#define HANDLER MAIN " interrupted libc.so.6 handler"

enum {
    PID = 7,
    DUMP_SIZE = 1 << 14,
};

static const uint64_t x86_64_registers = 0xff01ff;
static const uint64_t arm64_registers = 0x1ffffffff;

static struct pw *start_trace(const char *architecture, uint64_t registers) {
    struct pw *w = trace_of_this_host(architecture);
    pw_event(w, "cycles", .sample_type = PW_CHAINS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
             .user_regs = registers, .user_stack = DUMP_SIZE);
    return w;
}

/// Each line is "START END OFFSET PATH".
static void add_mappings(struct pw *w, const char *lines) {
    for (char *next = NULL; *lines; lines = strchr(next, '\n') + 1) {
        uint64_t start = strtoull(lines, &next, 16);
        uint64_t end = strtoull(next, &next, 16);
        uint64_t offset = strtoull(next, &next, 16);
        char path[4096];
        snprintf(path, sizeof path, "%.*s", (int)strcspn(next + 1, "\n"), next + 1);
        pw_mmap(w, path, start, end - start, .tid = PID, .pgoff = offset);
    }
}

static const struct weft_trace *load_snapshots(struct pw *w, uint64_t registers) {
    static char stack[DUMP_SIZE];
    FILE *file = fopen(scratch_path("snapshots"), "rb");
    assert_non_null(file);
    struct snapshot snapshot;
    for (uint64_t time = 1; fread(&snapshot, sizeof snapshot, 1, file) == 1; time++) {
        size_t size = MIN(snapshot.stack_size, sizeof stack);
        assert_int_equal(fread(stack, 1, size, file), snapshot.stack_size);
        pw_sample(w, .time = time, .tid = PID, .ip = snapshot.pc, .stack = {stack, size},
                  .regs = {snapshot.registers, (size_t)__builtin_popcountll(registers)});
    }
    fclose(file);
    return load_stacks(pw_save(w));
}

/// Every sample has one of the stacks, and each of them occurs. One that starts with '?' need not.
static void assert_stacks(const struct weft_trace *trace, const char *const *expected) {
    uint64_t seen = 0;
    for (uint32_t sample = 0; sample < trace->samples.count; sample++) {
        const char *text = spell_stack(trace, sample, "app");
        size_t i = 0;
        while (expected[i] && strcmp(expected[i] + (*expected[i] == '?'), text) != 0)
            i++;
        if (!expected[i])
            fail_msg("sample %u has the stack \"%s\"", sample, text);
        seen |= (uint64_t)1 << i;
    }
    for (size_t i = 0; expected[i]; i++) {
        if (*expected[i] != '?' && !(seen >> i & 1))
            fail_msg("no sample has the stack \"%s\"", expected[i]);
    }
}

static void check_every_instruction(const char *compiler) {
#ifndef __x86_64__
    skip_because("the program steps through itself by x86-64's trap flag");
#endif
    need_programs("gcc g++ clang ld.lld");
    run("%s -D_GNU_SOURCE " PROGRAMS "/stepper.c -o app; ./app >snapshots 2>maps", compiler);
    struct pw *w = start_trace("x86_64", x86_64_registers);
    add_mappings(w, run("awk '$2 ~ /x/ { sub(/-/, \" \", $1); print $1, $3, $6 }' maps"));
    assert_stacks(load_snapshots(w, x86_64_registers),
                  LIST(MAIN, MAIN " recurse", MAIN " recurse recurse",
                       MAIN " recurse recurse realigned", MAIN " recurse recurse realigned leaf",
                       MAIN " ask_clock", MAIN " ask_clock clock_getres@plt",
                       MAIN " ask_clock libc.so.6", MAIN " ask_clock libc.so.6 [vdso]", HANDLER,
                       HANDLER " leaf", MAIN " interrupted libc.so.6",
                       // These bind the function at its first call.
                       "?" MAIN " ask_clock ?", "?" MAIN " ask_clock ld-linux-x86-64.so.2",
                       "?" MAIN " ask_clock ld-linux-x86-64.so.2 libc.so.6"));
}

TEST(gcc_c_unwinds_at_every_instruction) {
    check_every_instruction("gcc -O0 -Wl,-z,now");
    check_every_instruction("gcc -O2 -Wl,-z,now");
}

TEST(gcc_cxx_unwinds_at_every_instruction) {
    check_every_instruction("g++ -x c++ -O0 -Wl,-z,now");
    check_every_instruction("g++ -x c++ -O2 -Wl,-z,now -no-pie");
}

TEST(clang_c_unwinds_at_every_instruction) {
    check_every_instruction("clang -O0 -Wl,-z,now");
    check_every_instruction("clang -O2 -Wl,-z,now");
}

TEST(clang_cxx_unwinds_at_every_instruction) {
    check_every_instruction("clang -x c++ -fno-exceptions -O0 -Wl,-z,now");
    check_every_instruction("clang -x c++ -fno-exceptions -O2 -Wl,-z,now -fuse-ld=lld");
}

TEST(lazy_binding_unwinds_with_and_without_rules_for_the_plt) {
    check_every_instruction("gcc -O2 -Wl,-z,lazy");
    check_every_instruction("clang -O2 -Wl,-z,lazy -fuse-ld=lld");
}

TEST(compressed_debug_frame_stands_in_for_eh_frame) {
    check_every_instruction("gcc -O2 -g -gz -fno-asynchronous-unwind-tables -Wl,-z,now");
}

static void check_arm64(const char *flags) {
    need_programs("clang ld.lld readelf qemu-aarch64");
    run("clang --target=aarch64-linux-gnu -ffreestanding -nostdlib -static -fuse-ld=lld "
        "-funwind-tables %s " PROGRAMS "/arm64.c -o app; qemu-aarch64 ./app >snapshots",
        flags);
    struct pw *w = start_trace("aarch64", arm64_registers);
    uint64_t start = address_of("app", "_start");
    pw_mmap(w, scratch_path("app"), start - offset_in("app", start), 1 << 16, .tid = PID);
    assert_stacks(load_snapshots(w, arm64_registers),
                  LIST("_start run middle leaf", "_start run middle",
                       "_start run interrupted call_kernel restorer handler leaf"));
}

TEST(arm64_unwinds_through_leaves_and_signals) {
    check_arm64("-O0");
    check_arm64("-O2 -fomit-frame-pointer");
}

TEST(arm64_return_addresses_lose_their_signatures) {
    check_arm64("-O2 -mbranch-protection=pac-ret+leaf+b-key");
}

TEST(a_recording_by_perf_unwinds_to_the_root) {
    need_programs("gcc perf");
    write_text("spin.c", "volatile long sink;\n"
                         "__attribute__((noinline)) void spin(void) {\n"
                         "    while (++sink < 100000000) {}\n"
                         "}\n"
                         "__attribute__((noinline)) void outer(void) { spin(); sink++; }\n"
                         "int main(void) { outer(); return 0; }\n");
    run("gcc -O2 -fomit-frame-pointer spin.c -o app");
    if (scratch_shell("perf record -N -e cpu-clock:u --call-graph dwarf -o real.data ./app").status)
        skip_because("perf may not record here");
    const struct weft_trace *trace = load_stacks(scratch_path("real.data"));
    size_t in_spin = 0;
    for (uint32_t sample = 0; sample < trace->samples.count; sample++) {
        const char *text = spell_stack(trace, sample, "app");
        if (ends_with(text, "spin")) {
            assert_string_equal(text, MAIN " outer spin");
            in_spin++;
        }
    }
    assert_true(in_spin > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_c_unwinds_at_every_instruction),
        cmocka_unit_test(gcc_cxx_unwinds_at_every_instruction),
        cmocka_unit_test(clang_c_unwinds_at_every_instruction),
        cmocka_unit_test(clang_cxx_unwinds_at_every_instruction),
        cmocka_unit_test(lazy_binding_unwinds_with_and_without_rules_for_the_plt),
        cmocka_unit_test(compressed_debug_frame_stands_in_for_eh_frame),
        cmocka_unit_test(arm64_unwinds_through_leaves_and_signals),
        cmocka_unit_test(arm64_return_addresses_lose_their_signatures),
        cmocka_unit_test(a_recording_by_perf_unwinds_to_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

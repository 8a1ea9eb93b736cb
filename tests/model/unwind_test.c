/// Unwinds stacks that are built by hand, over functions whose rules are written by hand.
#include "model/stack_names.h"
#include "support/perf_writer.h"
#include "symbols/lookup.h"

enum {
    PID = 7,
    BASE = 0x400000, ///< Where the file "app" is mapped.
    GENERATED = 0x500000,
    DATA = 0x600000,
    SP = 0x7000000,
};

/// A processor, and functions for it as "NAME DIRECTIVES" on each line.
struct target {
    const char *triple, *architecture;
    uint64_t registers; ///< The frame pointer or link register, the stack pointer, and the counter.
    const char *functions;
};

static const struct target x86_64 = {
    "x86_64-linux-gnu", "x86_64", 0x1c0,
    "_start .cfi_undefined rip\n"
    "leaf\n"
    "framed .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16\n"
    "popped .cfi_offset rbp, -16\n"
    "stuck .cfi_def_cfa_offset 0; .cfi_offset rip, 0\n"
    "endless .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n"
    "circular .cfi_signal_frame; .cfi_def_cfa_offset 0; .cfi_offset rip, 0\n"
    // 2 * 3 + 2 above the stack pointer, with some shuffling.
    "computed .cfi_escape 0x0f, 11, 0x32, 0x12, 0x08, 3, 0x1e, 0x77, 0, 0x17, 0x22, 0x16, 0x22\n"
    "bare\n"};

/// Here the frame pointer and the link register are both recorded.
static const struct target arm64 = {
    "aarch64-linux-gnu", "aarch64", 0x1e0000000,
    "_start .cfi_undefined x30\n"
    "leaf\n"
    "framed .cfi_def_cfa_offset 48; .cfi_offset x29, -48; .cfi_offset x30, -40\n"
    "bare\n"};

static const struct target x86_32 = {"i386-linux-gnu", "x86_64", 0x1c0,
                                     "_start .cfi_undefined eip\n"
                                     "leaf\n"
                                     "framed .cfi_def_cfa ebp, 8; .cfi_offset ebp, -8\n"};

static const struct target arm = {"armv7-linux-gnueabi", "armv7l", 0xe000,
                                  "_start .cfi_sections .debug_frame; .cfi_undefined lr\n"
                                  "leaf\n"
                                  "framed .cfi_def_cfa_offset 8; .cfi_offset lr, -4\n"};

/// The function called "bare" gets no rule.
static void build(const struct target *target) {
    need_programs("clang ld.lld llvm-nm readelf");
    write_text("functions", target->functions);
    run("while read -r name rules; do echo \".globl $name; .type $name, %%function; $name:\"; "
        "[ $name = bare ] || echo \".cfi_startproc; $rules; .space 16; .cfi_endproc\"; "
        "echo \".space 16; .size $name, 32\"; done <functions >app.s; "
        "clang --target=%s -nostdlib -static -fuse-ld=lld -Wl,--eh-frame-hdr app.s -o app",
        target->triple);
}

/// An address inside a function of "app".
static uint64_t in(const char *function) {
    return BASE + offset_of("app", function) + 8;
}

static struct pw *start_trace(const char *architecture, uint64_t registers, uint64_t fields) {
    struct pw *w = trace_of_this_host(architecture);
    pw_event(w, "cycles", .sample_type = PW_CHAINS | fields, .user_regs = registers,
             .user_stack = 256);
    pw_mmap(w, scratch_path("app"), BASE, 1 << 16, .tid = PID);
    pw_mmap(w, "//anon", GENERATED, 4096, .tid = PID);
    pw_mmap(w, "[heap]", DATA, 4096, .tid = PID,
            .misc = PERF_RECORD_MISC_MMAP_DATA | PERF_RECORD_MISC_USER);
    return w;
}

static struct pw *start_dumps(const struct target *target) {
    build(target);
    return start_trace(target->architecture, target->registers,
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
}

static struct pw_bytes bytes_of(struct pw_words words) {
    return (struct pw_bytes){words.items, words.count * sizeof *words.items};
}

/// The last register is the program counter.
static void add_dump(struct pw *w, struct pw_words registers, struct pw_words stack) {
    pw_sample(w, .tid = PID, .ip = registers.items[registers.count - 1], .regs = registers,
              .stack = bytes_of(stack));
}

static const char *last_stack(struct pw *w) {
    const struct weft_trace *trace = load_stacks(pw_save(w));
    return spell_stack(trace, (uint32_t)trace->samples.count - 1, NULL);
}

static const char *unwind(struct pw *w, struct pw_words registers, struct pw_words stack) {
    add_dump(w, registers, stack);
    return last_stack(w);
}

TEST(a_stack_that_ends_early_says_why) {
    struct pw *w = start_dumps(&x86_64);
    assert_string_equal(
        unwind(w, WORDS(SP + 8, SP, in("leaf")), WORDS(in("framed"), 0, in("_start"))),
        "_start framed leaf");
    assert_string_equal(unwind(w, WORDS(SP + 8, SP, in("leaf")), WORDS(in("framed"), 0)),
                        "[cut: dump too small] framed leaf");
    assert_string_equal(unwind(w, WORDS(1, SP, in("leaf")), WORDS(in("bare"))),
                        "[cut: no unwind rule] bare leaf");
    assert_string_equal(unwind(w, WORDS(0, SP, in("leaf")), WORDS(DATA + 8)),
                        "[cut: bad address] leaf");
    assert_string_equal(unwind(w, WORDS(8, SP, in("framed")), WORDS(0)),
                        "[cut: bad address] framed");
    add_dump(w, WORDS(0, SP, in("leaf")), WORDS(in("_start")));
    run("rm app");
    assert_string_equal(last_stack(w), "[cut: no file to unwind] ?");
}

TEST(loops_end) {
    struct pw *w = start_dumps(&x86_64);
    assert_string_equal(unwind(w, WORDS(0, SP, in("stuck")), WORDS(in("stuck"))),
                        "[cut: bad address] stuck stuck");
    assert_string_equal(unwind(w, WORDS(SP, SP, in("bare")), WORDS(SP, in("bare"))),
                        "[cut: no unwind rule] bare bare");
    assert_string_equal(unwind(w, WORDS(0, SP, in("endless")), WORDS(0)),
                        "[cut: no unwind rule] endless");
    assert_true(starts_with(unwind(w, WORDS(0, SP, in("circular")), WORDS(in("circular"))),
                            "[cut: too deep] circular circular"));
}

TEST(expressions_and_stale_epilogue_rules_are_followed) {
    struct pw *w = start_dumps(&x86_64);
    assert_string_equal(unwind(w, WORDS(0, SP, in("computed")), WORDS(in("_start"))),
                        "_start computed");
    assert_string_equal(
        unwind(w, WORDS(SP + 8, SP, in("popped")), WORDS(in("framed"), 0, in("_start"))),
        "_start framed popped");
}

TEST(generated_code_is_crossed_by_its_frame_pointers) {
    write_text("perf-7.map", "500000 100 jitted\n");
    struct pw *w = start_dumps(&x86_64);
    assert_string_equal(unwind(w, WORDS(SP + 16, SP, in("leaf")),
                               WORDS(GENERATED + 8, 0, 0, in("leaf"), in("_start"))),
                        "_start leaf jitted leaf");
    assert_string_equal(unwind(w, WORDS(SP, SP, GENERATED), WORDS(0, DATA + 8)),
                        "[cut: no unwind rule] jitted");

    // Its frame record need not lie at the top of its frame.
    w = start_dumps(&arm64);
    assert_string_equal(
        unwind(w, WORDS(SP, 0, SP, GENERATED), WORDS(SP + 32, in("framed"), 1, 2, 0, in("_start"))),
        "_start framed jitted");
}

TEST(a_kernel_chain_is_joined_to_the_unwound_user_part) {
    struct pw *w = start_dumps(&x86_64);
    const uint64_t kernel = 0xffffffff81000000;
    pw_sample(w, .tid = PID, .misc = PERF_RECORD_MISC_KERNEL, .ip = kernel,
              .chain = WORDS(PERF_CONTEXT_KERNEL, kernel), .regs = WORDS(0, SP, in("leaf")),
              .stack = bytes_of(WORDS(in("_start"))));
    assert_string_equal(spell_stack(load_stacks(pw_save(w)), 0, "app"),
                        "_start leaf [kernel.kallsyms]");
}

TEST(a_chain_that_the_recorder_unwound_is_kept) {
    struct pw *w = start_dumps(&x86_64);
    pw_sample(w, .tid = PID, .ip = in("leaf"), .regs = WORDS(0, SP, in("leaf")),
              .chain = WORDS(PERF_CONTEXT_USER, in("leaf"), in("framed"), in("_start")));
    assert_string_equal(last_stack(w), "_start framed leaf");
    assert_false(sample_lacks_caller(load_stacks(pw_save(w)), 0));
}

TEST(the_modules_show_an_architecture_that_the_trace_does_not_name) {
    const uint64_t fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    build(&arm64);
    uint64_t all[33] = {[30] = in("_start"), [31] = SP, [32] = in("leaf")};
    all[8] = in("framed"); // Where x86 has its program counter.
    struct pw_words registers = {all, COUNT_OF(all)};
    assert_string_equal(unwind(start_trace("", 0x1ffffffff, fields), registers, WORDS(0)),
                        "_start leaf");
    assert_string_equal(unwind(start_trace("riscv64", 0x1ffffffff, fields), registers, WORDS(0)),
                        "[cut: not unwound] ?");
}

TEST(programs_of_32_bits_are_unwound) {
    struct pw *w = start_dumps(&x86_32);
    const uint32_t pushed[] = {(uint32_t)in("framed"), 0, (uint32_t)in("_start"), 0};
    pw_sample(w, .tid = PID, .ip = in("leaf"), .regs = WORDS(SP + 4, SP, in("leaf")),
              .regs_32 = true, .stack = {pushed, sizeof pushed});
    assert_string_equal(last_stack(w), "_start framed leaf");

    w = start_dumps(&arm);
    const uint32_t saved[] = {0, (uint32_t)in("_start") | 1};
    pw_sample(w, .tid = PID, .ip = in("leaf"), .regs = WORDS(SP, in("framed"), in("leaf")),
              .regs_32 = true, .stack = {saved, sizeof saved});
    assert_string_equal(last_stack(w), "_start framed leaf");
}

TEST(a_file_with_no_section_headers_is_unwound) {
    struct pw *w = start_dumps(&x86_64);
    add_dump(w, WORDS(0, SP, in("leaf")), WORDS(in("_start")));
    run("llvm-objcopy --strip-sections app");
    assert_string_equal(last_stack(w), "? ?");
}

/// Makes "app" a copy of "intact", as old as it, with one byte changed.
static void spoil(size_t offset) {
    run("cp intact app; printf '\\377' | dd of=app bs=1 seek=%zu conv=notrunc; touch -r intact app",
        offset);
}

TEST(corrupt_rules_cost_only_the_unwinding) {
    struct pw *w = start_dumps(&x86_64);
    add_dump(w, WORDS(SP + 8, SP, in("leaf")), WORDS(in("framed"), 0, in("_start")));
    add_dump(w, WORDS(0, SP, in("computed")), WORDS(in("_start")));
    const char *path = pw_save(w);
    char *rest = NULL;
    size_t start = strtoul(run("cp -p app intact; readelf -SW app | sed -n 's/.*\\.eh_frame  "
                               "*[A-Z0-9_]*  *[0-9a-f]* //p'"),
                           &rest, 16);
    size_t size = strtoul(rest, NULL, 16);
    size_t reported = 0;
    for (size_t i = 0; i < size; i++) {
        spoil(start + i);
        const struct weft_trace *trace = load_stacks(path);
        assert_true(ends_with(spell_stack(trace, 0, NULL), "leaf"));
        assert_in_range(count_warnings(trace, "its unwind rules are corrupt"), 0, 1);
        reported += count_warnings(trace, "its unwind rules are corrupt");
    }
    assert_true(reported > 0);

    spoil(start + 3);
    assert_string_equal(spell_stack(load_stacks(path), 0, NULL), "[cut: no file to unwind] leaf");
}

TEST(a_walk_by_frame_pointers_lacks_the_caller_of_a_leaf_with_no_frame) {
    build(&x86_64);
    struct pw *w = start_trace("x86_64", 0, 0);
    const char *const leaves[] = {"leaf", "popped", "framed", "bare", "_start"};
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        pw_sample(w, .tid = PID, .ip = in(leaves[i]),
                  .chain = WORDS(PERF_CONTEXT_USER, in(leaves[i]), in("_start")));
    const uint64_t kernel = 0xffffffff81000000;
    pw_sample(w, .tid = PID, .misc = PERF_RECORD_MISC_KERNEL, .ip = kernel,
              .chain = WORDS(PERF_CONTEXT_KERNEL, kernel, PERF_CONTEXT_USER, in("leaf")));
    pw_sample(w, .tid = PID, .ip = in("leaf"));

    const struct weft_trace *trace = load_stacks(pw_save(w));
    const bool expected[] = {true, true, false, false, false, true, false};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(sample_lacks_caller(trace, i), expected[i]);
    assert_contains(run("\"$WEFT_BUILD_DIR\"/weft summary %s", pw_save(w)),
                    "50% of the stacks lack the caller");
}

TEST(the_link_register_supplies_the_caller_of_a_leaf) {
    build(&arm64);
    struct pw *w = start_trace("aarch64", 1U << 30, PERF_SAMPLE_REGS_USER);
    const uint64_t signature = (uint64_t)0x2a << 48;
    pw_sample(w, .tid = PID, .ip = in("leaf"), .regs = WORDS(in("framed") | signature),
              .chain = WORDS(PERF_CONTEXT_USER, in("leaf"), in("_start")));
    pw_sample(w, .tid = PID, .ip = in("framed"), .regs = WORDS(in("bare")),
              .chain = WORDS(PERF_CONTEXT_USER, in("framed"), in("_start")));
    pw_sample(w, .tid = PID, .ip = in("leaf"),
              .chain = WORDS(PERF_CONTEXT_USER, in("leaf"), in("_start")));

    const struct weft_trace *trace = load_stacks(pw_save(w));
    assert_string_equal(spell_stack(trace, 0, NULL), "_start framed leaf");
    assert_string_equal(spell_stack(trace, 1, NULL), "_start framed");
    for (uint32_t i = 0; i < 3; i++)
        assert_int_equal(sample_lacks_caller(trace, i), i == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_that_ends_early_says_why),
        cmocka_unit_test(loops_end),
        cmocka_unit_test(expressions_and_stale_epilogue_rules_are_followed),
        cmocka_unit_test(generated_code_is_crossed_by_its_frame_pointers),
        cmocka_unit_test(a_kernel_chain_is_joined_to_the_unwound_user_part),
        cmocka_unit_test(a_chain_that_the_recorder_unwound_is_kept),
        cmocka_unit_test(the_modules_show_an_architecture_that_the_trace_does_not_name),
        cmocka_unit_test(programs_of_32_bits_are_unwound),
        cmocka_unit_test(a_file_with_no_section_headers_is_unwound),
        cmocka_unit_test(corrupt_rules_cost_only_the_unwinding),
        cmocka_unit_test(a_walk_by_frame_pointers_lacks_the_caller_of_a_leaf_with_no_frame),
        cmocka_unit_test(the_link_register_supplies_the_caller_of_a_leaf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

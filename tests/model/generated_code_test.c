/// Names the code of JIT compilers, from the trace to the stacks.
#include "model/stack_names.h"
#include "support/perf_writer.h"
#include "support/shell.h"

enum {
    PID = 7,
    REUSED = 0x1000,
    STEADY = 0x2000,
};

struct load_record {
    uint32_t kind, size;
    uint64_t time, task, address, start, code_size, index;
    char name[8], code[16];
};

static struct load_record load_of(char name, uint64_t start, uint64_t time) {
    return (struct load_record){.size = sizeof(struct load_record),
                                .time = time,
                                .start = start,
                                .code_size = 16,
                                .index = time,
                                .name = {name}};
}

/// Functions "a", "b" and "c" lie at one address in turn. Each is sampled, and then calls "s".
static const struct weft_trace *load_reuse(bool monotonic) {
    const struct {
        uint32_t header[10];
        struct load_record loads[4];
    } dump = {{0x4a695444, 1, 40, 62, 0, PID},
              {load_of('s', STEADY, 50), load_of('a', REUSED, 100), load_of('b', REUSED, 200),
               load_of('c', REUSED, 300)}};
    scratch_write("jit-7.dump", &dump, sizeof dump);

    struct pw *w = pw_new(.pipe = false);
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .monotonic = monotonic);
    pw_mmap(w, "//anon", REUSED, 0x2000, .tid = PID);
    pw_mmap(w, "/elsewhere/jit-7.dump", 0x9000, 0x1000, .tid = PID);
    for (uint64_t time = 150; time <= 350; time += 100) {
        pw_sample(w, .time = time, .tid = PID, .ip = REUSED);
        pw_sample(w, .time = time + 1, .tid = PID, .ip = STEADY,
                  .chain = WORDS(PERF_CONTEXT_USER, STEADY, REUSED + 8, STEADY + 8));
    }
    return load_stacks(pw_save(w));
}

TEST(each_sample_names_the_function_of_its_time) {
    const struct weft_trace *trace = load_reuse(true);
    const char *const expected[] = {"a", "s a s", "b", "s b s", "c", "s c s"};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(spell_stack(trace, i, NULL), expected[i]);
    assert_int_equal(trace->warnings.list.count, 0);
}

TEST(another_clock_names_the_last_function_and_warns) {
    const struct weft_trace *trace = load_reuse(false);
    assert_string_equal(spell_stack(trace, 0, NULL), "c");
    assert_int_equal(count_warnings(trace, "perf record -k mono"), 1);
}

TEST(each_process_has_its_own_map) {
    write_text("perf-8.map", "1000 10 eight\n");
    write_text("perf-9.map", "1000 10 nine\n");
    struct pw *w = pw_new(.pipe = false);
    pw_event(w, "cycles");
    for (int32_t pid = 8; pid <= 9; pid++) {
        pw_mmap(w, "//anon", REUSED, 0x1000, .tid = pid);
        pw_sample(w, .tid = pid, .ip = REUSED);
    }
    const struct weft_trace *trace = load_stacks(pw_save(w));
    assert_string_equal(spell_stack(trace, 0, NULL), "eight");
    assert_string_equal(spell_stack(trace, 1, NULL), "nine");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_names_the_function_of_its_time),
        cmocka_unit_test(another_clock_names_the_last_function_and_warns),
        cmocka_unit_test(each_process_has_its_own_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

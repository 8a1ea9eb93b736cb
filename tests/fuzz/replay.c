#include "fuzz/replay.h"

#include "base/arena.h"
#include "support/shell.h"

static ssize_t take_output(void *context, const char *bytes, size_t size) {
    struct replay *result = context;
    for (size_t i = 0; i < size; i++)
        result->hash = (result->hash ^ (uint8_t)bytes[i]) * 0x100000001b3;
    result->size += size;
    return (ssize_t)size;
}

struct replay replay(const struct fuzz_target *target, struct fuzz_job job) {
    // One stream serves all runs, so that a run allocates only what its target does.
    static struct replay result;
    static char buffer[BUFSIZ];
    static FILE *out;
    if (!out) {
        assert_non_null(
            out = fopencookie(&result, "w", (cookie_io_functions_t){.write = take_output}));
        setbuf(out, buffer);
    }
    result = (struct replay){0};
    job.out = out;
    AUTO(error_cleanup) struct weft_error *error = target->run(&job);
    fflush(out);
    result.out_of_memory = error != NULL;
    return result;
}

size_t test_effort(void) {
    const char *text = getenv("WEFT_TEST_EFFORT");
    return text ? MAX(strtoul(text, NULL, 10), 1) : 1;
}

struct target_test {
    const struct fuzz_target *target;
    seed_check *check;
    struct fuzz_seeds seeds;
};

static void check_target(void **state) {
    struct target_test *test = *state;
    if (test->target->programs)
        need_programs(test->target->programs);
    test->target->seed(&test->seeds);
    for (size_t i = 0; i < test->seeds.list.count; i++)
        test->check(test->target, &test->seeds.list.items[i]);
}

int check_every_seed(const char *behaviour, seed_check *check) {
    struct target_test states[32];
    struct CMUnitTest tests[COUNT_OF(states)];
    AUTO(arena_free) struct arena names = {0};
    size_t count = 0;
    for (; count < COUNT_OF(states) && fuzz_targets[count]; count++) {
        states[count] = (struct target_test){fuzz_targets[count], check};
        tests[count] = (struct CMUnitTest){
            arena_printf(&names, "%s: %s", fuzz_targets[count]->name, behaviour), check_target,
            .initial_state = &states[count]};
    }
    cmocka_set_test_filter(getenv("WEFT_TEST_FILTER"));
    int failed = _cmocka_run_group_tests(behaviour, tests, count, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        fuzz_seeds_free(&states[i].seeds);
    return failed;
}

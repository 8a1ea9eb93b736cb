/// Chains become stacks in batches, and through what is remembered of earlier ones.
#include "support/schedule.h"

enum {
    SAMPLES = 3000,
    DEEPEST = 150,
    BASE = 0x1000,
};

/// Sample `id`'s chain, leaf first. Chains of any depth share their outer parts, and some recur.
static size_t make_chain(uint32_t id, uint64_t *addresses) {
    uint32_t route = id % 1000 * 2654435761U;
    size_t count = 1 + route % DEEPEST;
    for (size_t level = 0; level < count; level++)
        addresses[count - 1 - level] =
            BASE + 2 * level + (level % 12 == 11 && route >> level / 12 & 1);
    return count;
}

static void add_sample(struct builder *b, uint32_t thread, uint32_t id) {
    uint64_t addresses[DEEPEST];
    struct chain chain = {MODE_USER, addresses, make_chain(id, addresses)};
    struct sample_event sample = {.time = id,
                                  .thread = thread,
                                  .mode = MODE_USER,
                                  .address = addresses[0],
                                  .stack = NO_ID,
                                  .has_chain = true};
    if (id % 7)
        sample.innermost = chain;
    else
        sample.stack = builder_stack(b, thread, &chain, NO_ID);
    assert_int_equal(builder_add_sample(b, &sample), id);
}

TEST(each_sample_has_its_own_chain_and_equal_chains_have_one_stack) {
    struct builder *b = schedule_start();
    builder_add_source(b, &(struct source){.name = "cycles", .spelling = "cycles"});
    uint32_t thread = schedule_thread(b, 1, "main");
    for (uint32_t id = 0; id < SAMPLES; id++)
        add_sample(b, thread, id);
    AUTO(trace_cleanup) struct weft_trace *trace = schedule_finish(b, SAMPLES);

    for (uint32_t id = 0; id < SAMPLES; id++) {
        uint32_t stack = series_id(&trace->samples.stack, id);
        assert_int_equal(stack, series_id(&trace->samples.stack, id % 1000));
        uint64_t addresses[DEEPEST];
        for (size_t i = 0, count = make_chain(id, addresses); i < count; i++) {
            assert_int_not_equal(stack, NO_ID);
            assert_int_equal(stack_frame(&trace->code, stack)->offset, addresses[i] - (i > 0));
            stack = trace->code.stacks.items[stack].parent;
        }
        assert_int_equal(stack, NO_ID);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_has_its_own_chain_and_equal_chains_have_one_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

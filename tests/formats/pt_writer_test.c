/// The Intel PT writer is right if other decoders find the true instructions in what it writes.
#include "base/strbuf.h"
#include "support/pt_writer.h"
#include "support/shell.h"

#include <inttypes.h>

/// No process can have these ids. perf would look for the code in a live one's mount namespace.
enum {
    PID = 5000010,
    OTHER_PID = 5000020,
};

static const struct ptw_options variants[] = {
    {0},
    {.no_return_compression = true, .full_addresses = true},
    {.psb_period = 64, .long_tnt = true, .interrupt_every = 97},
    {.mtc = true, .cyc = true, .other_packets = true, .psb_period = 300},
};

static void assert_perf_finds_the_truth(struct ptw *w, const char *path, int32_t tid) {
    AUTO(strbuf_free) struct strbuf expected = {0};
    struct ptw_truth truth = ptw_truth(w, tid);
    for (size_t i = 0; i < truth.count; i++)
        strbuf_printf(&expected, "%" PRIx64 "\n", truth.items[i].address);
    scratch_write("expected", expected.data, expected.length);
    struct shell_result result = scratch_shell(
        "perf script -i '%s' --itrace=i1ie -F tid,ip | awk '$1 == %d {print $2}' | diff - expected",
        path, tid);
    assert_string_equal(result.out, "");
    assert_true(truth.count > 3000);
}

TEST(perf_decodes_each_variant) {
    need_programs("perf");
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        struct ptw *w = ptw_create(variants[i]);
        ptw_thread(w, PID, PID + 1, ptw_example(64));
        ptw_execute(w, PID + 1, 0, PTW_ALL);
        assert_perf_finds_the_truth(w, ptw_save_perf(w, 0), PID + 1);
    }
}

TEST(perf_follows_threads_over_cpus) {
    need_programs("perf");
    struct ptw *w = ptw_new(.per_cpu = true, .mtc = true, .psb_period = 256);
    ptw_thread(w, PID, PID, ptw_example(64));
    ptw_thread(w, OTHER_PID, OTHER_PID, ptw_example(32));
    for (uint32_t i = 0; i < 12; i++) {
        ptw_execute(w, PID, i % 3, 700);
        ptw_execute(w, OTHER_PID, i % 2, 700);
    }
    const char *path = ptw_save_perf(w, 0);
    assert_perf_finds_the_truth(w, path, PID);
    assert_perf_finds_the_truth(w, path, OTHER_PID);
}

TEST(the_example_has_every_kind_of_flow) {
    for (unsigned bits = 32; bits <= 64; bits += 32) {
        const struct ptw_run *example = ptw_example(bits);
        unsigned seen = 0;
        for (size_t i = 0; i < example->count; i++)
            seen |= 1U << example->steps[i].flow;
        assert_int_equal(seen, (2U << PTW_SYSTEM_CALL) - 1);
        assert_int_equal(example->steps[0].address, ptw_symbol(example, "_start"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_decodes_each_variant),
        cmocka_unit_test(perf_follows_threads_over_cpus),
        cmocka_unit_test(the_example_has_every_kind_of_flow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Runs the commands of docs/tutorial.md: record, edit, rebuild, record, diff.
#include "record/recording.h"

TEST(the_tutorial_finds_the_problem_and_proves_the_fix) {
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_because("stack dumps are recorded only on x86-64 and arm64");
#endif
    if (!have_program("cc") || !have_program("patch"))
        skip_because("cc or patch is not installed");
    if (!can_record("inherit") && !can_record("ptrace"))
        need_mode("user");
    struct shell_result result = scratch_shell(
        "ln -s \"$WEFT_SOURCE_DIR/examples\" examples && "
        "sed -n 's/^    \\$ //p' \"$WEFT_SOURCE_DIR/docs/tutorial.md\" >commands && "
        "PATH=\"$WEFT_BUILD_DIR:$PATH\" PERF_BUILDID_DIR=\"$PWD/cache\" sh -e commands");
    if (result.status != 0)
        fail_msg("a command failed: %s", result.err);
    assert_contains(result.out, "while (order->id != id)");
    assert_contains(result.out, "_self, beyond noise:\n  price_of ");
    // The first program is gone by now, so this name can only have come from the cache.
    assert_contains(result.err, "_self of price_of in shop went from ");
    assert_contains(result.out, "status 4\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tutorial_finds_the_problem_and_proves_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

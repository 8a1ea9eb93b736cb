/// The program under ever looser limits on memory, which also starve the libraries that it uses.
#include "support/capped.h"
#include "support/ctf_writer.h"
#include "support/modules_example.h"
#include "symbols/lookup.h"

static void assert_fails_clearly_until_it_works(const char *arguments) {
#ifdef UNDER_ADDRESS_SANITIZER
    skip_because("AddressSanitizer cannot run with a limit on address space");
#endif
    const int cannot_start = 127;
    unsigned mib = 4;
    while (mib < 100 && run_capped(mib, "--version").status != 0)
        mib++;
    struct shell_result whole = run_capped(4000, arguments);
    assert_int_equal(whole.status, 0);

    size_t failures = 0;
    for (struct shell_result result = {cannot_start}; result.status; mib += 1 + mib / 32) {
        result = run_capped(mib, arguments);
        bool is_right = result.status == 0 && strcmp(result.out, whole.out) == 0 &&
                        strcmp(result.err, whole.err) == 0;
        bool is_clear = result.status == 1 && strstr(result.err, "weft: out of memory; ");
        if (!is_right && !is_clear)
            fail_msg("with %u MiB, status %d: %s", mib, result.status, result.err);
        failures += is_clear;
    }
    assert_true(failures > 0);
}

TEST(loading_and_naming_code) {
    run("mv '%s' perf.data", modules_example(100000));
    assert_fails_clearly_until_it_works("report --kallsyms kallsyms --by function,line --jobs 1");
    assert_fails_clearly_until_it_works("summary --kallsyms kallsyms --jobs 4");
    assert_fails_clearly_until_it_works("executions --sort tid,end_ns --limit 9");
}

TEST(unpacking_an_archive_of_json) {
    need_programs("tar xz");
    struct ctf_writer *w = cw_create("trace", .json = true);
    cw_switch(w, 100, 0, 7, "");
    cw_finish(w);
    run("tar c trace | xz >trace.tar.xz");
    assert_fails_clearly_until_it_works("threads trace.tar.xz");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_and_naming_code),
        cmocka_unit_test(unpacking_an_archive_of_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// What folded, pprof and callgrind hold beside their totals.
#include "support/exports.h"

static const char *exported_text(void) {
    return scratch_shell("cat export").out;
}

TEST(folded_has_a_line_for_each_stack_of_the_primary_event) {
    const char *warnings = write_export(example_with_lines(), "folded");
    assert_string_equal(exported_text(), "app;main;parse 125\n"
                                         "app;main;parse;hash;mix 200\n"
                                         "worker-1;main;walk;walk;walk 400\n"
                                         "worker-1;main;walk;hash;mix 300\n"
                                         "other;main 50\n");
    assert_string_equal(warnings, "folded holds the samples of one event, here cycles; --source "
                                  "chooses another: 'instructions', 'page-faults'\n");
}

TEST(folded_takes_one_source_and_no_more) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_string_equal(write_export(trace, "folded", .sources = LIST("instructions")), "");
    assert_string_equal(exported_text(), "app;main;parse 300\nworker-1;main;walk 200\n");
    AUTO(error_cleanup)
    struct weft_error *err = weft_export(
        trace, "folded", scratch_path("none"),
        EXPORT_OPTIONS(.selection = TABLE_OPTIONS(.sources = LIST("cycles", "instructions"))));
    assert_problem(err, WEFT_ERROR_USAGE, "give --source once");
}

/// Thread 7 waits in `lock` from 100 to 400 and from 500 to 550, and in `read` from 600 to 1600.
static const struct weft_trace *waiting_trace(void) {
    struct pw *w = pw_new();
    pw_event(w, "context-switches", PW_SOFTWARE(CONTEXT_SWITCHES), .sample_type = PW_CHAINS,
             .flags = PW_SWITCHES);
    pw_ksymbol(w, "main", 0x1000, 0x100, false, .made_up = true);
    pw_ksymbol(w, "lock", 0x2000, 0x100, false, .made_up = true);
    pw_ksymbol(w, "read", 0x3000, 0x100, false, .made_up = true);
    pw_comm(w, "app", .made_up = true, .tid = 7);
    const uint64_t runs[][3] = {
        {0, 100, 0x2010}, {400, 500, 0x2020}, {550, 600, 0x3010}, {1600, 1700, 0x3010}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        pw_in(w, .time = 1000 + runs[i][0], .tid = 7);
        pw_sample(w, .time = 999 + runs[i][1], .tid = 7, .ip = runs[i][2],
                  .misc = PERF_RECORD_MISC_KERNEL,
                  .chain = WORDS(PERF_CONTEXT_KERNEL, runs[i][2], 0x1010));
        pw_out(w, .time = 1000 + runs[i][1], .tid = 7);
    }
    return open_trace(pw_save(w));
}

TEST(waits_are_weighed_by_their_length_as_in_their_table) {
    const struct weft_trace *trace = waiting_trace();
    write_export_with(trace, "folded", EXPORT_OPTIONS(.waits = true));
    assert_string_equal(exported_text(), "app;main;lock 350\napp;main;read 1000\n");
    write_export_with(trace, "pprof", EXPORT_OPTIONS(.waits = true));
    assert_decoded("types", "wait,nanoseconds | wait_count,count");
    assert_decoded("self wait_count", "lock,2 | read,1");

    write_export_with(
        trace, "callgrind",
        EXPORT_OPTIONS(.waits = true, .selection = TABLE_OPTIONS(.time = "300ns..700ns")));
    assert_decoded("self wait", "lock,150 | read,100");
    assert_rows(trace, "waits", "function,total_ns", decoded("self wait"), .time = "300ns..700ns");
}

TEST(pprof_has_every_event_as_a_type_and_the_primary_one_as_its_default) {
    write_export(open_trace(pw_example()), "pprof");
    assert_decoded("types", "cycles,count | cycles_samples,count | instructions,count | "
                            "instructions_samples,count | page_faults,count | "
                            "page_faults_samples,count");
    assert_decoded("header", "cycles,1500");
    assert_decoded("stacks instructions", "app;main;parse,300 | worker-1;main;walk,200");
    assert_decoded("self cycles_samples", "hash,2 | main,1 | parse,2 | walk,1");
    assert_decoded("labels cycles", "10,10,app,325 | 10,11,worker-1,700 | 20,20,other,50");
}

TEST(pprof_and_callgrind_have_lines_and_inlines) {
    const char *const formats[] = {"pprof", "callgrind"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export(example_with_lines(), formats[i]);
        assert_decoded("lines cycles", "main main.c:10,50 | mix mix.h:7,500 | "
                                       "parse parse.c:20,125 | walk walk.c:30,400");
        assert_decoded("lines page_faults", "mix mix.h:7,5");
    }
}

TEST(pprof_names_the_program_first_and_keeps_huge_weights_positive) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_build_id(w, "/none/app", BYTES("\x12\x34\x56\x78"));
    pw_mmap(w, "/none/libc.so.6", 0x1000, 0x1000, .time = 1, .tid = 7);
    pw_mmap(w, "/none/app", 0x2000, 0x1000, .time = 1, .tid = 7);
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x1010, .period = UINT64_MAX - 5);
    pw_sample(w, .time = 3, .tid = 7, .ip = 0x2010);
    write_export(open_trace(pw_save(w)), "pprof");
    assert_decoded("mappings", "/none/app,12345678 | /none/libc.so.6,");
    assert_decoded("self cycles", "[app],1 | [libc.so.6],9223372036854775807");
}

TEST(callgrind_charges_a_recursion_once_and_starts_each_stack_at_its_thread) {
    write_export(example_with_lines(), "callgrind", .tid = "11");
    assert_decoded("calls cycles", "[thread worker-1] ???:0>main,700 | hash hash.c:40>mix,300 | "
                                   "main main.c:10>walk,700 | walk walk.c:30>hash,300");
    assert_decoded("summary", "cycles,700 | cycles_samples,2 | instructions,200 | "
                              "instructions_samples,1 | page_faults,5 | page_faults_samples,1");
}

TEST(callgrind_annotate_finds_the_totals) {
    if (!have_program("callgrind_annotate"))
        skip_because("it needs callgrind_annotate");
    write_export(example_with_lines(), "callgrind");
    struct shell_result result = scratch_shell(
        "callgrind_annotate --inclusive=yes --auto=no --show=cycles --show-percs=no export | "
        "awk '/[.][ch]:/ {print $2, $1}' | LC_ALL=C sort");
    assert_string_equal(result.err, "");
    assert_string_equal(result.out, "hash.c:hash 500\nmain.c:main 1,075\nmix.h:mix 500\n"
                                    "parse.c:parse 325\nwalk.c:walk 700\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folded_has_a_line_for_each_stack_of_the_primary_event),
        cmocka_unit_test(folded_takes_one_source_and_no_more),
        cmocka_unit_test(waits_are_weighed_by_their_length_as_in_their_table),
        cmocka_unit_test(pprof_has_every_event_as_a_type_and_the_primary_one_as_its_default),
        cmocka_unit_test(pprof_and_callgrind_have_lines_and_inlines),
        cmocka_unit_test(pprof_names_the_program_first_and_keeps_huge_weights_positive),
        cmocka_unit_test(callgrind_charges_a_recursion_once_and_starts_each_stack_at_its_thread),
        cmocka_unit_test(callgrind_annotate_finds_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// What a diff compares with what, and its limit. diff_noise_test.c has the statistics.
#include "analysis/diff_names.h"
#include "support/diffs.h"
#include "support/etl_example.h"
#include "support/perf_writer_example.h"
#include "support/pt_writer.h"
#include "support/scratch.h"

/// Samples of one function, which is a kernel symbol so that the trace itself can name it.
struct work {
    const char *function; ///< NULL ends a list.
    unsigned samples;
    const char *thread; ///< "app" by default.
};

#define WORK(...) ((const struct work[]){__VA_ARGS__, {0}})

/// Every function is called by main.
static const char *profile_of(const char *event, uint64_t period, const struct work *work) {
    struct pw *w = pw_new();
    pw_event(w, event, .sample_type = PW_CHAINS);
    pw_ksymbol(w, "main", 0x1000, 0x1000, false, .made_up = true);
    for (int i = 0; work[i].function; i++) {
        uint64_t address = 0x1000 * ((uint64_t)i + 2);
        pw_ksymbol(w, work[i].function, address, 0x1000, false, .made_up = true);
        pw_comm(w, work[i].thread ? work[i].thread : "app", .made_up = true, .tid = 10 + i);
        for (unsigned n = 0; n < work[i].samples; n++)
            pw_sample(w, .time = 1 + n, .tid = 10 + i, .ip = address, .period = period,
                      .misc = PERF_RECORD_MISC_KERNEL,
                      .chain = WORDS(PERF_CONTEXT_KERNEL, address, 0x1010));
    }
    return pw_save(w);
}

#define PROFILE(...) profile_of("cycles", 10, WORK(__VA_ARGS__))
#define SIDE(...) LIST(PROFILE(__VA_ARGS__))

TEST(unchanged_code_does_not_seem_to_improve) {
    assert_string_equal(diff_rows(SIDE({"parse", 500}, {"hash", 500}),
                                  SIDE({"parse", 500}, {"hash", 1500}),
                                  "function,measure,before,after,change,percent,percent_of_all,"
                                  "verdict,unit,after_count"),
                        "hash,cycles_self,5000,15000,10000,200,100,more,count,1500 | "
                        "parse,cycles_self,5000,5000,0,0,0,noise,count,500");
}

TEST(a_small_sure_change_ranks_before_a_large_one_within_noise) {
    assert_string_equal(diff_rows(SIDE({"big", 10000}, {"old", 60}),
                                  SIDE({"big", 10150}, {"young", 50}),
                                  "function,change,percent,verdict"),
                        "old,-600,-100,gone | young,500,-,new | big,1500,1.5,noise");
}

/// So many instructions of one program, in ten executions.
static const char *traced(size_t instructions) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    for (int i = 0; i < 10; i++)
        ptw_execute(w, 11, 0, instructions / 10);
    return ptw_save_bundle(w);
}

TEST(traced_instructions_are_not_taken_for_random_samples) {
    const char *const *before = LIST(traced(1000));
    const char *const *after = LIST(traced(1100));
    const char *columns = "measure,change,noise,verdict";
    assert_string_equal(diff_rows(before, after, columns, .by = "module"),
                        "traced_instructions_self,100,-,unknown");
    assert_string_equal(diff_rows(before, after, columns, .by = "thread", .where = "event ~ '*'"),
                        "traced_instructions,100,-,unknown");
    assert_string_equal(diff_rows(LIST(*before, traced(1000)), LIST(*after, traced(1100)),
                                  "change,verdict", .by = "module"),
                        "100,more");
}

TEST(the_noise_is_where_the_verdict_turns) {
    // One row has 0.8 of the 2% chance: 2.4089 standard errors of 10 * sqrt(1000 + 1110).
    assert_string_equal(diff_rows(SIDE({"f", 1000}), SIDE({"f", 1110}), "change,noise,significant"),
                        "1100,1107,false");
    assert_string_equal(diff_rows(SIDE({"f", 1000}), SIDE({"f", 1111}), "change,noise,significant"),
                        "1110,1107,true");
}

TEST(several_recordings_give_their_mean_and_their_spread) {
    const char *const *steady =
        LIST(PROFILE({"f", 2000}), PROFILE({"f", 2010}), PROFILE({"f", 1990}));
    const char *const *wild =
        LIST(PROFILE({"f", 1000}), PROFILE({"f", 2000}), PROFILE({"f", 3000}));
    const char *const *after = LIST(PROFILE({"f", 2400}), PROFILE({"f", 2600}));
    assert_string_equal(diff_rows(steady, after, "before,after,verdict"), "20000,25000,more");
    assert_string_equal(diff_rows(wild, after, "before,after,verdict"), "20000,25000,noise");
    assert_string_equal(diff_rows(steady, SIDE({"f", 2500}), "verdict"), "more");
}

TEST(a_total_counts_a_function_and_its_clones_once) {
    assert_string_equal(diff_rows_with(SIDE({"main.cold", 100}, {"walk", 100}),
                                       SIDE({"walk.isra.0", 200}, {"walk.constprop.3", 200}),
                                       DIFF_OPTIONS(.total = true),
                                       TABLE_OPTIONS(.columns = "function,measure,before,after")),
                        "walk,cycles_total,1000,4000 | main,cycles_total,2000,4000");
}

static void assert_patterns(enum name_kind kind, const char *const *pairs) {
    for (; *pairs; pairs += 2) {
        AUTO(strbuf_free) struct strbuf pattern = {0};
        name_pattern(&pattern, kind, pairs[0]);
        assert_string_equal(strbuf_text(&pattern), pairs[1] ? pairs[1] : pairs[0]);
    }
}

TEST(functions_lose_what_the_compiler_and_the_linker_added) {
    assert_patterns(NAME_FUNCTION,
                    LIST("f.cold", "f", "f.cold.12", "f", "f.part.0.isra.1.cold", "f", //
                         "f.llvm.1234567", "f", "f.lto_priv.0", "f", "f.localalias", "f",
                         "a::f(int) [clone .constprop.0] [clone .cold]", "a::f(int)",
                         "memcpy@@GLIBC_2.14", "memcpy", "memcpy@plt", NULL, //
                         "pkg.coldStart", NULL, "pkg.part.Size", NULL, "f._omp_fn.0", NULL,
                         "f() [clone ._omp_fn.1]", NULL, "?f@@YAXXZ", NULL, ".cold", NULL,
                         "f [clone .", NULL, "", NULL));
}

TEST(modules_lose_their_versions) {
    assert_patterns(NAME_MODULE,
                    LIST("libz.so.1.2.13", "libz.so", "libc-2.31.so", "libc.so", //
                         "libpython3.11.so.1.0", "libpython.so", "python3.12", "python",
                         "libstd-0123456789abcdef.so", "libstd.so", "ext4.ko.xz", "ext4.ko",
                         "App.EXE", "app", "KERNEL32.DLL", "kernel32.dll", //
                         "perf-123.map", "perf-*.map", "libx264.so", NULL, "sha256", NULL,
                         "a.socket", NULL, "1.2", NULL, "[vdso]", NULL, "", NULL));
}

TEST(numbered_threads_are_one_pool) {
    assert_patterns(NAME_THREAD, LIST("kworker/u16:2", "kworker/u*:*", "app2.exe", "app*"));
    const char *const *before = SIDE({"f", 300, "pool-1"}, {"f", 100, "pool-2"}, {"f", 9, "x264"});
    const char *const *after = SIDE({"f", 400, "pool-17"}, {"f", 9, "x264"});
    assert_string_equal(diff_rows(before, after, "comm,measure,before,after", .by = "thread"),
                        "pool-*,cycles_weight,4000,4000 | x264,cycles_weight,90,90");
    assert_string_equal(
        diff_rows_with(before, after, DIFF_OPTIONS(.exact_names = true),
                       TABLE_OPTIONS(.by = "thread,function", .columns = "comm,function,verdict")),
        "pool-17,f,new | pool-1,f,gone | pool-2,f,gone | x264,f,noise");
}

TEST(a_renamed_program_is_noticed_and_can_be_matched) {
    const char *const *before = SIDE({"f", 100, "app-old"});
    const char *const *after = SIDE({"f", 100, "app"});
    assert_contains(diff_warnings(before, after, "thread"), "--rename 'app-old=app'");
    const struct weft_table_options *table =
        TABLE_OPTIONS(.by = "thread", .columns = "comm,change");
    assert_string_equal(
        diff_rows_with(before, after, DIFF_OPTIONS(.renames = LIST("app-old=app")), table),
        "app,0");
    assert_contains(diff_rows_with(before, after, DIFF_OPTIONS(.renames = LIST("app")), table),
                    "write OLD=NEW");
}

/// Samples in generated code, which has a name only if a map file gives one.
static const char *generated_code(int pid, bool named, unsigned samples) {
    static const char map[] = "1000 100 compiled\n";
    char name[32];
    snprintf(name, sizeof name, "tmp/perf-%d.map", pid);
    if (named)
        scratch_write(name, map, strlen(map));
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, "//anon", 0x1000, 0x1000, .time = 1, .tid = pid);
    for (unsigned i = 0; i < samples; i++)
        pw_sample(w, .time = 2 + i, .tid = pid, .ip = 0x1010);
    return pw_save(w);
}

TEST(a_module_with_names_on_one_side_only_is_compared_whole) {
    struct weft_diff_options how = DIFF_OPTIONS(.open = OPEN_OPTIONS(.sysroot = scratch_path(".")));
    const struct weft_table_options *table = TABLE_OPTIONS(.columns = "function,before,after");
    const char *const *named = LIST(generated_code(70001, true, 200));
    const char *const *unnamed = LIST(generated_code(70002, false, 210));
    assert_string_equal(diff_rows_with(named, named, how, table), "compiled,200,200");
    assert_string_equal(diff_rows_with(unnamed, unnamed, how, table), "-,210,210");
    assert_string_equal(diff_rows_with(named, unnamed, how, table), "[all],200,210");
}

TEST(another_period_changes_nothing_but_the_noise) {
    const char *const *fine = LIST(profile_of("cycles:pp", 1, WORK({"f", 5000}, {"rare", 100})));
    const char *const *coarse = LIST(profile_of("cpu-cycles", 100, WORK({"f", 50})));
    // The coarse side expects one sample of the rare function, so having none proves nothing.
    assert_string_equal(diff_rows(fine, coarse, "function,before,after,verdict"),
                        "rare,100,0,noise | f,5000,5000,noise");
}

TEST(sources_that_do_not_match_are_named) {
    const char *const *cycles = SIDE({"f", 9});
    assert_contains(diff_rows(cycles, LIST(profile_of("cpu-clock", 10, WORK({"f", 9}))), "change"),
                    "nothing in common: only before has cycles_self, and only after has "
                    "cpu_clock_self");
    assert_contains(diff_warnings(cycles, LIST(profile_of("cycles:u", 10, WORK({"f", 9}))), NULL),
                    "does not count the same modes");
    assert_contains(diff_warnings(LIST(pw_example()), cycles, NULL), "instructions_self");
    assert_string_equal(diff_rows(LIST(pw_example()), cycles, "before,after,change", .by = "all",
                                  .where = "event == 'instructions'"),
                        "500,-,-");
}

TEST(a_measure_that_one_recording_lacks_is_the_mean_of_the_others) {
    const char *const *before = LIST(PROFILE({"f", 9}), profile_of("branches", 1, WORK({"f", 9})));
    assert_string_equal(diff_rows(before, SIDE({"f", 9}), "before,after"), "90,90");
    assert_contains(diff_warnings(before, SIDE({"f", 9}), NULL), "in only 2 of the 3 recordings");
}

TEST(linux_is_compared_with_windows) {
    struct pw *linux_run = pw_new();
    pw_event(linux_run, "cpu-clock", PW_SOFTWARE(CPU_CLOCK));
    pw_comm(linux_run, "worker", .time = 1, .tid = 7);
    pw_mmap(linux_run, "/none/app", 0x1000, 0x1000, .time = 1, .tid = 7);
    for (unsigned i = 0; i < 400; i++)
        pw_sample(linux_run, .time = 2 + i, .tid = 7, .ip = 0x1010, .period = 250000);

    AUTO(etl_writer_free) struct etl_writer windows = {0};
    etl_example(&windows);
    for (unsigned i = 0; i < 200; i++) { // Of 1 ms each.
        etl_sample(etl_at(&windows, 10000 * ((uint64_t)i + 1), 0), 0, WORKER, APP + 0x10);
        etl_flush(&windows);
    }
    assert_string_equal(diff_rows(LIST(pw_save(linux_run)), LIST(etl_save(&windows, "run.etl")),
                                  "comm,module,measure,before,after,unit,verdict",
                                  .by = "thread,module"),
                        "worker,app,cpu_time_self,100000000,200000000,ns,more");
}

TEST(threads_have_their_schedule_counters_and_sources) {
    const char *const *example = LIST(pw_example());
    assert_string_equal(diff_rows(example, example, "measure,before,change", .by = "thread",
                                  .comm = "app", .sort = "measure:asc"),
                        "cache_misses,60,0 | context_switches,2,0 | cycles_weight,325,0 | "
                        "executions,2,0 | instructions_weight,300,0 | on_cpu_ns,500,0 | "
                        "wait_ns,900,0");
    assert_string_equal(diff_rows(example, example, "function,before", .sources = LIST("cycles"),
                                  .during = "cache_misses > 100", .sort = "before"),
                        "walk,400 | hash,300");
}

/// A thread that waits 100 times in `lock` for about that long, and as often in `read`.
static const char *waits_of(uint64_t lock_ns, bool has_stacks) {
    struct pw *w = pw_new();
    pw_event(w, "context-switches", PW_SOFTWARE(CONTEXT_SWITCHES), .flags = PW_SWITCHES,
             .sample_type = has_stacks ? PW_CHAINS : PW_BASIC);
    pw_ksymbol(w, "lock", 0x1000, 0x1000, false, .made_up = true);
    pw_ksymbol(w, "read", 0x2000, 0x1000, false, .made_up = true);
    pw_comm(w, "app", .made_up = true, .tid = 7);
    uint64_t time = 1;
    for (unsigned i = 0; i < 200; i++) {
        uint64_t address = i % 2 ? 0x1010 : 0x2010;
        pw_in(w, .time = time, .tid = 7);
        pw_sample(w, .time = time + 9, .tid = 7, .ip = address, .misc = PERF_RECORD_MISC_KERNEL,
                  .chain = WORDS(PERF_CONTEXT_KERNEL, address));
        pw_out(w, .time = time + 10, .tid = 7);
        time += 10 + (i % 2 ? lock_ns : 500) + (i % 4 < 2 ? 20 : 0);
    }
    pw_in(w, .time = time, .tid = 7);
    return pw_save(w);
}

TEST(waits_are_matched_by_thread_and_function) {
    const char *const *before = LIST(waits_of(100, true));
    assert_string_equal(diff_rows(before, LIST(waits_of(120, true)),
                                  "comm,function,measure,change,verdict", .by = "wait"),
                        "app,lock,wait_ns,2000,more | app,read,wait_ns,0,noise | "
                        "app,read,waits,0,noise | app,lock,waits,0,noise");
    assert_string_equal(diff_rows(before, LIST(waits_of(120, false)), "function,measure,change",
                                  .by = "wait", .sort = "change"),
                        "[all],wait_ns,2000 | [all],waits,0");
    assert_contains(diff_rows(before, SIDE({"f", 1}), "change", .by = "wait"),
                    "no context switches");
}

static const char *counts_of(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

#define RUN(count) "# started on Monday\n\n" #count ",,instructions,15,100.00,,\n"

TEST(bare_counts_have_no_noise_unless_there_are_several_runs) {
    const char *columns = "measure,before,after,verdict";
    assert_string_equal(diff_rows(LIST(counts_of("a", RUN(1000))), LIST(counts_of("b", RUN(2000))),
                                  "measure,change,noise,verdict"),
                        "instructions,1000,-,unknown");
    assert_string_equal(diff_rows(LIST(counts_of("a", RUN(990) RUN(1000) RUN(1010))),
                                  LIST(counts_of("b", RUN(1090) RUN(1110))), columns),
                        "instructions,1000,1100,more");
}

static const char *failures(const char *limit) {
    return diff_rows_with(
        SIDE({"slower", 1000}, {"rare", 2}), SIDE({"slower", 1500}, {"rare", 4}, {"added", 100}),
        DIFF_OPTIONS(.fail_if = limit),
        TABLE_OPTIONS(.metrics = LIST("ratio = after / before"), .columns = "failed"));
}

TEST(a_limit_excuses_noise_unless_it_has_its_own_view) {
    assert_string_equal(failures("percent > 10"), "true | true | false"); // slower, added, rare
    assert_string_equal(failures("percent > 60"), "false | true | false");
    assert_string_equal(failures("ratio > 1.1"), "true | false | false");
    assert_string_equal(failures("percent > 60 and verdict != 'new'"), "false | false | true");
    assert_string_equal(failures("after < 100"), "false | false | true");
    assert_contains(failures("measure == 'cycles' and percent > 1"), "did you mean 'cycles_self'");
    assert_contains(failures("percent"), "not a condition");
}

static struct shell_result weft(const char *arguments) {
    return scratch_shell("cp '%s' a && cp '%s' b && cp a a2 && cp b b2 && "
                         "COLUMNS=80 \"$WEFT_BUILD_DIR/weft\" diff %s",
                         PROFILE({"parse", 500}, {"hash", 500}),
                         PROFILE({"parse", 510}, {"hash", 1500}), arguments);
}

TEST(text_puts_the_changes_under_the_totals_and_says_what_the_noise_is) {
    struct shell_result result = weft("a b");
    assert_int_equal(result.status, 0);
    assert_contains(result.out, "Before: a\nAfter:  b\n\nTotals\n");
    assert_contains(result.out, "cycles_self, beyond noise:\n  hash ");
    assert_contains(result.out, "5000  15.0k  +10.0k  +200.0%");
    assert_contains(result.out, "cycles_self, within noise:\n  parse ");
    assert_contains(result.out, "With one recording a side");
    assert_contains(weft("a a2 --vs b b2").out, "the mean of 2 recordings (b, b2)");
    assert_contains(weft("a a2").out, "none beyond noise");
    assert_string_equal(weft("a - --format csv --columns function,change --limit 1 <b").out,
                        "function,change\nhash,10000\n");
}

TEST(a_limit_that_is_passed_gives_status_4_and_names_the_rows) {
    struct shell_result result = weft("a b -q --fail-if 'percent > 1' --sort change:asc --limit 1 "
                                      "--columns function -o out.csv; echo $?; cat out.csv");
    assert_string_equal(result.out, "4\nfunction\nparse\n");
    assert_contains(result.err, "cycles_self of hash in ");
    assert_contains(result.err, "went from 5000 to 15.0k: +10.0k, +200.0%, noise ");
    assert_contains(result.err, "1 row passed the limit");
    assert_int_equal(weft("b a --fail-if 'percent > 1'").status, 0);
    assert_int_equal(weft("a b --fail-if 'percent > 1' --where \"function != 'hash'\"").status, 0);
    assert_int_equal(weft("a b --fail-if 'percent > 1' --comm nobody").status, 1);
}

TEST(mistakes_are_usage_errors_and_show_before_any_trace_is_read) {
    const char *const cases[][2] = {
        {"a a2 b", "put --vs between them"},
        {"a b --vs", "has no trace"},
        {"a --vs b --vs b2", "given twice"},
        {"a a --vs b", "on one side twice"},
        {"- -", "only one trace"},
        {"a b -o b", "would overwrite"},
        {"x y --by fnction", "did you mean 'function'"},
        {"x y --by wait,module", "stand alone"},
        {"x y --by thread --total", "only for code"},
        {"x y --fail-if 'prcent > 1'", "did you mean 'percent'"},
        {"a b --source branches", "a: unknown source"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result = weft(cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
    assert_int_equal(scratch_shell("head -c 2000 b >cut").status, 0);
    assert_int_equal(weft("a cut --strict").status, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unchanged_code_does_not_seem_to_improve),
        cmocka_unit_test(a_small_sure_change_ranks_before_a_large_one_within_noise),
        cmocka_unit_test(traced_instructions_are_not_taken_for_random_samples),
        cmocka_unit_test(the_noise_is_where_the_verdict_turns),
        cmocka_unit_test(several_recordings_give_their_mean_and_their_spread),
        cmocka_unit_test(a_total_counts_a_function_and_its_clones_once),
        cmocka_unit_test(functions_lose_what_the_compiler_and_the_linker_added),
        cmocka_unit_test(modules_lose_their_versions),
        cmocka_unit_test(numbered_threads_are_one_pool),
        cmocka_unit_test(a_renamed_program_is_noticed_and_can_be_matched),
        cmocka_unit_test(a_module_with_names_on_one_side_only_is_compared_whole),
        cmocka_unit_test(another_period_changes_nothing_but_the_noise),
        cmocka_unit_test(sources_that_do_not_match_are_named),
        cmocka_unit_test(a_measure_that_one_recording_lacks_is_the_mean_of_the_others),
        cmocka_unit_test(linux_is_compared_with_windows),
        cmocka_unit_test(threads_have_their_schedule_counters_and_sources),
        cmocka_unit_test(waits_are_matched_by_thread_and_function),
        cmocka_unit_test(bare_counts_have_no_noise_unless_there_are_several_runs),
        cmocka_unit_test(a_limit_excuses_noise_unless_it_has_its_own_view),
        cmocka_unit_test(text_puts_the_changes_under_the_totals_and_says_what_the_noise_is),
        cmocka_unit_test(a_limit_that_is_passed_gives_status_4_and_names_the_rows),
        cmocka_unit_test(mistakes_are_usage_errors_and_show_before_any_trace_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

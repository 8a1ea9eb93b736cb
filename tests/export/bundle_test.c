/// `weft bundle`: what it saves reads back the same, in weft and in LLDB.
#include "support/lldb.h"
#include "support/perf_writer_example.h"
#include "support/pt_cases.h"

#define WEFT "\"$WEFT_BUILD_DIR/weft\""

/// Saves into the scratch folder `out`, and returns the path of the description.
static const char *save(const char *trace, const char *flags) {
    struct shell_result result =
        scratch_shell("rm -rf out && " WEFT " bundle '%s' --sysroot / -o out %s", trace, flags);
    if (result.status)
        fail_msg("%s", result.err);
    return scratch_path("out/trace.json");
}

static const char *saved_files(void) {
    return scratch_shell("cd out && find . ! -type d | LC_ALL=C sort | cut -c3- | xargs").out;
}

static void assert_same(const char *trace, const char *saved, const char *table,
                        const char *columns) {
    const char *expected =
        rows_of(open_trace(trace, .sysroot = "/"), table, columns, .forwards = true);
    assert_contains(expected, " | ");
    assert_string_equal(rows_of(open_trace(saved), table, columns, .forwards = true), expected);
}

/// Processes 10 and 20, which is a 32-bit one, share CPUs 0 and 1. CPU 2 runs only thread 99.
static struct ptw *two_processes(struct ptw_options options) {
    struct ptw *w = ptw_create(options);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_thread(w, 20, 21, ptw_example(32));
    for (uint32_t i = 0; i < 4; i++) {
        ptw_execute(w, 11, i % 2, 300);
        ptw_execute(w, 99, i % 3, 50);
        ptw_execute(w, 21, 0, 200);
    }
    return w;
}

TEST(perf_data_and_bundles_read_back_the_same) {
    for (int per_cpu = 0; per_cpu < 2; per_cpu++) {
        struct ptw *w = two_processes((struct ptw_options){per_cpu, .mtc = true, .cyc = true});
        const char *const traces[] = {ptw_save_perf(w, 100), ptw_save_bundle(w)};
        for (size_t i = 0; i < COUNT_OF(traces); i++) {
            const char *saved = save(traces[i], "");
            assert_same(traces[i], saved, "instructions", "id,tid,cpu,tsc,address,function");
            const char *columns = "cpu,tid,start_ns,end_ns,span";
            if (per_cpu)
                assert_rows(open_trace(saved), "executions", columns,
                            rows_of(open_trace(traces[i], .sysroot = "/"), "executions", columns,
                                    .cpu = "0,1"),
                            .cpu = "0,1");
        }
    }
}

TEST(the_files_have_lldbs_names) {
    save(ptw_save_bundle(two_processes((struct ptw_options){0})), "");
    assert_string_equal(saved_files(), "modules/opt/example modules/opt/example32 "
                                       "threads/11.intelpt_trace threads/21.intelpt_trace "
                                       "trace.json\n");
}

TEST(a_compact_bundle_drops_other_processes_and_their_cpus) {
    const char *trace = ptw_save_bundle(two_processes((struct ptw_options){.per_cpu = true}));
    const char *saved = save(trace, "--compact");
    assert_same(trace, saved, "instructions", "id,tid,cpu,address");
    assert_rows(open_trace(saved), "threads", "tid,executions", "11,4 | 21,4", .sort = "tid:asc");

    saved = save(trace, "--compact --pid 20");
    assert_string_equal(saved_files(), "cpus/0.intelpt_trace cpus/0.perf_context_switch_trace "
                                       "modules/opt/example32 trace.json\n");
    assert_rows(open_trace(saved), "threads", "tid,traced_instructions", "21,800", .pid = "20");
}

TEST(a_kernel_bundle_stays_one) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 2, 400);
    const char *trace = ptw_save_kernel_bundle(w);
    const char *saved = save(trace, "--compact");
    assert_same(trace, saved, "instructions", "id,pid,tid,address,function");
    assert_contains(lldb_output(saved, "thread trace dump instructions -f -c 1"), "`_start");
}

TEST(lldb_finds_the_true_instructions_in_what_was_perf_data) {
    for (int per_cpu = 0; per_cpu < 2; per_cpu++) {
        struct ptw *w = ptw_new(.per_cpu = per_cpu, .psb_at_switch = per_cpu);
        ptw_thread(w, 10, 11, ptw_example(64));
        for (uint32_t i = 0; i < 3; i++)
            ptw_execute(w, 11, i % 2, 400);
        const char *text = lldb_output(save(ptw_save_perf(w, 0), "--compact"),
                                       "thread trace dump instructions -f -a -r");
        struct ptw_truth truth = ptw_truth(w, 11);
        size_t count = 0;
        for (const char *line = text; (line = strstr(line, "\n    "));) {
            char *rest = NULL;
            strtoul(++line, &rest, 10);
            if (starts_with(rest, ": 0x") && count++ < truth.count)
                assert_int_equal(strtoull(rest + 2, NULL, 16), truth.items[count - 1].address);
        }
        assert_int_equal(count, truth.count);
    }
}

TEST(no_description_makes_it_write_outside_its_folder) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 100);
    const char *trace = ptw_save_bundle(w);
    struct shell_result made = scratch_shell(
        "mkdir -p guarded && echo precious >guarded/file && ln -s \"$PWD/guarded\" link && "
        "d=$(dirname '%s') && ln -s example $d/alias && n=0 && for p in .. / '' ../../guarded/file "
        "$PWD/guarded/new $PWD/link/file ../trace.json a a/b ./a opt/example '\\\\u0001\\\\\"' "
        "$(printf %%0300d 0) $(seq -s/ 900); do n=$((n + 1)); "
        "printf '{\"systemPath\": \"%%s\", \"file\": \"alias\", \"loadAddress\": %%d00000000},' "
        "\"$p\" $n; done >modules && sed -i \"s|\\\"modules\\\": .|&$(cat modules)|\" '%s'",
        trace, trace);
    assert_string_equal(made.err, "");

    static const char listing[] = "find . -path ./out -prune -o -name '.*' -o -print | sort";
    scratch_shell("rm -rf out");
    const char *before = scratch_shell(listing).out;
    const char *saved = save(trace, "");
    assert_string_equal(scratch_shell(listing).out, before);
    assert_string_equal(scratch_shell("cat guarded/file").out, "precious\n");
    assert_string_equal(scratch_shell("find out -type l; grep -c '\"file\"' out/trace.json").out,
                        "15\n");
    assert_same(trace, saved, "instructions", "address,function");
}

TEST(it_appears_whole_or_not_at_all) {
    const char *trace = ptw_save_bundle(two_processes((struct ptw_options){0}));
    struct shell_result result = scratch_shell(
        "mkdir -p full used && echo mine >used/trace.json; " WEFT " bundle '%s' -o used; " WEFT
        " bundle '%s' -o full/none; (trap '' XFSZ; ulimit -f 4; " WEFT
        " bundle '%s' -o full/cut); cat used/trace.json; ls -A full",
        trace, pw_example(), trace);
    assert_string_equal(result.out, "mine\n");
    assert_contains(result.err, "is not an empty folder");
    assert_contains(result.err, "perf record -e intel_pt//u");
    assert_contains(result.err, "File too large");
}

TEST(what_a_bundle_cannot_hold_is_reported) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 10, ptw_example(64));
    ptw_execute(w, 10, 0, 100);
    struct pw *perf = ptw_perf(w, (struct pw_options){0}, 0);
    pw_mmap(perf, ptw_example(32)->path, PTW_LOAD_ADDRESS, 0x10000, .event = 1, .tid = 10,
            .time = 2000000000);
    assert_contains(scratch_shell(WEFT " bundle '%s' --sysroot / -o replaced", pw_save(perf)).err,
                    "process 10 replaced example with other code");
}

TEST(data_that_the_recorder_lost_becomes_an_overflow) {
    ptw_new(); // It skips the test in a build that cannot decode.
    struct pw *w = case_perf((struct pw_options){0}, false);
    case_map(w, case_program("loop", BYTES("\x90\x74\xfd\x0f\x05"), CODE_ADDRESS), .tid = 7);
    case_piece(w, -1, 7, 0, BYTES(SYNC("\0") TAKEN));
    case_piece(w, -1, 7, 4096, BYTES(TAKEN SYNC("\1") NOT_TAKEN DISABLE));
    assert_string_equal(items_of(open_trace(save(pw_save(w), "")), 7), "0 1 [overflow] 1 3 (hw)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_data_and_bundles_read_back_the_same),
        cmocka_unit_test(the_files_have_lldbs_names),
        cmocka_unit_test(a_compact_bundle_drops_other_processes_and_their_cpus),
        cmocka_unit_test(a_kernel_bundle_stays_one),
        cmocka_unit_test(lldb_finds_the_true_instructions_in_what_was_perf_data),
        cmocka_unit_test(no_description_makes_it_write_outside_its_folder),
        cmocka_unit_test(it_appears_whole_or_not_at_all),
        cmocka_unit_test(what_a_bundle_cannot_hold_is_reported),
        cmocka_unit_test(data_that_the_recorder_lost_becomes_an_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

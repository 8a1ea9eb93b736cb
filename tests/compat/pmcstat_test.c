/// weft pmcstat, from the shell to its files.
#include "support/pmclog_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

#include "compat/pmcstat/pmcstat.h"
#include "input/input.h"

/// Thread 1 has three samples on CPU 0. Thread 2 has three on CPU 1, one of them in no mapping.
static void write_log(char layout) {
    struct lw w = {layout};
    lw_sysroot();
    lw_start(&w);
    uint32_t first = lw_sampler(&w, 1, 0, LW_CYCLES, 0x80);
    uint32_t second = lw_sampler(&w, 1, 1, LW_CYCLES, 0x80);
    lw_exec(&w, 7, "/bin/demo", 0x800001100, 0);
    lw_map_in(&w, 7, 0x900000000, "/lib/libwork.so");
    lw_sample(&w,
              (struct lw_sample){first, 7, 1, 0, false, LW_CHAIN(0x401010, 0x401100, 0x401210)});
    lw_sample(&w,
              (struct lw_sample){first, 7, 1, 0, false, LW_CHAIN(0x401020, 0x401100, 0x401210)});
    lw_sample(&w, (struct lw_sample){first, 7, 1, 0, false, LW_CHAIN(0x900000004, 0x5, 0x401310)});
    lw_sample(&w, (struct lw_sample){second, 7, 2, 1, false, LW_CHAIN(0x401404)});
    lw_sample(&w, (struct lw_sample){second, 7, 2, 1, false, LW_CHAIN(0x401404)});
    lw_sample(&w, (struct lw_sample){second, 7, 2, 1, false, LW_CHAIN(0x5, 0x401210)});
    lw_save(&w);
}

static struct shell_result pmcstat(const char *arguments) {
    return scratch_shell("\"$WEFT_BUILD_DIR/weft\" pmcstat %s", arguments);
}

static const char *output(const char *arguments) {
    write_log('C');
    struct shell_result result = pmcstat(arguments);
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    return result.out;
}

#define SECOND_CPU                                                                                 \
    "@ CPU_CLK_UNHALTED_CORE [2 samples]\n\n"                                                      \
    "100.0%  [2]        0x401404 @ root/bin/demo\n\n"
#define FIRST_CPU                                                                                  \
    "@ CPU_CLK_UNHALTED_CORE [3 samples]\n\n"                                                      \
    "66.67%  [2]        leaf @ root/bin/demo\n"                                                    \
    " 100.0%  [2]         middle\n"                                                                \
    "  100.0%  [2]          main\n\n"                                                              \
    "33.33%  [1]        work @ root/lib/libwork.so\n"                                              \
    " 100.0%  [1]         _Z3foov @ root/bin/demo\n\n"

TEST(the_call_graph_has_a_section_for_each_pmc_and_then_statistics) {
    assert_string_equal(output("-R log -r root -G -"),
                        SECOND_CPU FIRST_CPU "CONVERSION STATISTICS:\n"
                                             " #exec/elf                                1\n"
                                             " #samples/total                           6\n"
                                             " #samples/unknown-function                2\n"
                                             " #callchain/dubious-frames                1\n");
    assert_contains(output("-v -R log -r root -G graph"),
                    "#exec/a.out                              0\n");
}

TEST(samples_are_selected_by_thread_cpu_and_depth) {
    assert_string_equal(output("-qR log -r root -L 1 -z100 -G graph && cat graph"), FIRST_CPU);
    assert_string_equal(output("-q -R - -r root -i 1 -i 0x2 -G - <log"), SECOND_CPU);
    assert_string_equal(output("-q -R log -r root -c '1, 3' -G -"), SECOND_CPU);
    assert_string_equal(output("-q -R log -r root -c0 -z2 -G - | grep -c %"), "3\n");
    assert_string_equal(output("-q -R log -r root -I -G - | grep -c leaf"), "2\n");
}

TEST(listings_have_run_time_addresses) {
    assert_string_equal(output("-q -R log -r root -m -"), "0x401010 leaf 0x401000 0x401100\n"
                                                          "0x401020 leaf 0x401000 0x401100\n"
                                                          "0x900000004 work 0x1000 0x1100\n");
    assert_contains(output("-q -R log -r root -z1 -a -"),
                    "--\n0x900000004 work ??:0\n0x5 <unknown> ??:0\n0x401310 _Z3foov ??:0\n--\n");
}

TEST(callgrind_annotate_reads_the_callgrind_file) {
    assert_contains(output("-q -R log -r root -F calls && cat calls"),
                    "events: CPU_CLK_UNHALTED_CORE_0 CPU_CLK_UNHALTED_CORE_1\nsummary: 3 2\n");
    if (!have_program("callgrind_annotate"))
        skip_because("valgrind is not installed");
    struct shell_result result =
        scratch_shell("callgrind_annotate --threshold=100 --inclusive=yes --auto=no calls | "
                      "sed 's/([^)]*)//g' | tr -s ' '");
    assert_string_equal(result.err, "");
    assert_contains(result.out, "3 2 PROGRAM TOTALS");
    assert_contains(result.out, "2 0 ???:main [root/bin/demo]");
    assert_contains(result.out, "1 0 ???:work [root/lib/libwork.so]");
}

TEST(the_pmcs_of_one_event_share_a_gmon_file) {
    assert_string_equal(
        output("-q -R log -r root -g -M -"),
        "MAP:\n"
        " \"/bin/demo\" => \"demo.gmon\" CPU_CLK_UNHALTED_CORE/2 CPU_CLK_UNHALTED_CORE/2\n"
        " \"/libexec/ld-elf.so.1\" => \"ld-elf.so.1.gmon\"\n"
        " \"/lib/libwork.so\" => \"libwork.so.gmon\" CPU_CLK_UNHALTED_CORE/1\n");
    // The header; buckets 1, 2 and 64 of 80; and two arcs.
    assert_string_equal(
        scratch_shell("od -An -v -w2 -tx2 CPU_*/demo.gmon | grep -vn 0000 | tr -d ' ' | xargs").out,
        "1:1000 2:0040 5:1500 6:0040 9:00c8 11:1879 12:0005 22:0001 23:0001 85:0002 "
        "101:1100 102:0040 105:1000 106:0040 109:0002 113:1200 114:0040 117:1100 118:0040 "
        "121:0002\n");
    assert_string_equal(output("-q -R log -r root -ge -D root && cat root/CPU_*/demo.gmon | wc -c"),
                        "728\n");
}

TEST(the_kernel_is_found_where_k_says) {
    struct lw w = {'C'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, 0, 205, 0);
    lw_map_in(&w, LW_KERNEL, 0xffffffff80000000, "libwork.so");
    lw_sample(&w, (struct lw_sample){pmc, 0, 1, 0, true, LW_CHAIN(0xffffffff80000008)});
    lw_save(&w);
    lw_sysroot();
    assert_string_equal(pmcstat("-q -R log -r root -k /lib --event-name 205=ticks -G -").out,
                        "@ ticks [1 samples]\n\n100.0%  [1]        work @ root/lib/libwork.so\n\n");
    assert_contains(pmcstat("-R log -r root -G -").err,
                    "root/boot/kernel/libwork.so: no usable file");
}

TEST(the_dump_has_a_line_for_each_record_and_escapes_their_text) {
    struct lw w = {'D'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, 2, LW_CYCLES, 0x80);
    lw_exec(&w, 7, "/bin/\033[2J", 0x10, 0x20);
    lw_thread(&w, 7, 9, 0x14, "worker");
    lw_sample(&w, (struct lw_sample){pmc, 7, 9, 2, true, LW_CHAIN(0xab, 0xcd)});
    lw_switch(&w, pmc, 7, 9, 55);
    lw_map_out(&w, LW_KERNEL, 1, 2);
    lw_words(&w, 99, 0);
    lw_save(&w);
    assert_string_equal(pmcstat("-R log -o dump && cat dump").out,
                        "initlog   0xa000000 \"INTEL_SKYLAKE\"\n"
                        "allocate  0x200001 \"CPU_CLK_UNHALTED_CORE\" 0x80\n"
                        "exec      0xffffffff 7 0x10 0x20 \"/bin/\\x1b[2J\"\n"
                        "thr-create 9 7 14 \"worker\"\n"
                        "callchain 7 0x200001 2 2 s\n...       0xab\n...       0xcd\n"
                        "cswval    0x200001 7 55\n"
                        "map-out   -1 0x1 0x2\n"
                        "unknown event (type 99).\n");
}

TEST(the_dump_warns_once_of_a_guessed_name) {
    struct lw w = {'C', .cpu_id = "GenuineIntel-6-56-3"};
    lw_start(&w);
    lw_sampler(&w, 1, 0, 205, 0);
    lw_sampler(&w, 1, 1, 205, 0);
    lw_save(&w);
    const char *warning = "weft: warning: log: cpu_clk_unhalted.thread_p is a guess: it is what "
                          "index 205 means in FreeBSD 12.2; give the right name with "
                          "--event-name 205=NAME\n";
    assert_string_equal(pmcstat("-R log").err, warning);
    assert_string_equal(pmcstat("-R log --event-name 205=ticks").err, "");
    assert_string_equal(pmcstat("-R log -o dump -G graph 2>&1 | grep -c 'a guess'").out, "1\n");
}

TEST(records_that_were_not_read_are_reported_even_with_q) {
    struct lw w = {'D'};
    lw_start(&w);
    lw_words(&w, 99, 0);
    lw_words(&w, 98, 0);
    lw_words(&w, 12, 7, 0);
    lw_save(&w);
    scratch_shell("truncate -s -4 log");
    struct shell_result result = pmcstat("-q -R log -G graph");
    assert_contains(result.err, "records of unknown type were skipped: 2");
    assert_contains(result.err, "the last record is cut short");
    assert_int_equal(result.status, 0);
}

TEST(gmon_files_stay_in_their_folder_and_apart) {
    struct lw w = {'C'};
    lw_sysroot();
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 1, 0, LW_CYCLES, 0);
    lw_map_in(&w, 7, 0x100000, "/lib/.a.so");
    lw_map_in(&w, 7, 0x200000, "/lib/_a.so");
    lw_sample(&w, (struct lw_sample){pmc, 7, 1, 0, false, LW_CHAIN(0x100004)});
    lw_sample(&w, (struct lw_sample){pmc, 7, 1, 0, false, LW_CHAIN(0x200004)});
    lw_save(&w);
    scratch_shell("mkdir out && cd root/lib && cp libwork.so .a.so && cp libwork.so _a.so");
    assert_string_equal(pmcstat("-q -R log -r root -g -D out --event-name cycles=../up && "
                                "find out -type f | LC_ALL=C sort")
                            .out,
                        "out/_._up/_a.so.gmon\nout/_._up/_a.so~001.gmon\n");
}

TEST(what_cannot_be_done_is_refused_with_pmcstats_statuses) {
    const char *const cases[][2] = {
        {"-R log -T", "weft report"},
        {"-S cycles -O out", "-S is for recording"},
        {"-R log sleep 1", "runs no commands"},
        {"-G graph", "-R FILE"},
        {"-R log -m leaves -G graph", "cannot be combined"},
        {"-R log -c 0-3 -G graph", "-c cannot be '0-3'"},
        {"-R log -L", "-L needs a value"},
        {"-R log -G log", "would overwrite the trace"},
        {"-R log -g -D ''", "-D cannot be empty"},
        {"-R log -G graph -o ./graph", "two outputs would go to 'graph'"},
        {"-R log -G new -M new", "two outputs would go to 'new'"},
        {"-R log -L 1 -G graph", "thread ids only since FreeBSD 12"},
    };
    write_log('A');
    scratch_write("graph", "kept", 4);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result = pmcstat(cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 64);
    }
    assert_int_equal(pmcstat("-R build-root -G graph").status, 65);
    assert_string_equal(scratch_shell("cat graph").out, "kept");
}

static bool cancel_in(void *wanted, const char *stage, uint64_t done, uint64_t total) {
    assert_true(done <= total);
    return strcmp(stage, wanted) != 0;
}

TEST(each_long_phase_reports_progress_and_can_be_cancelled) {
    static struct {
        enum pmcstat_analysis analysis;
        char stage[32];
    } cases[] = {
        {PMCSTAT_NONE, "listing records"},
        {PMCSTAT_LEAVES, "reading"},
        {PMCSTAT_CALLGRIND, "adding up call chains"},
        {PMCSTAT_CALL_GRAPH, "writing"},
    };
    write_log('C');
    AUTO(input_cleanup) struct input *input = NULL;
    assert_ok(input_open(scratch_path("log"), &(struct input_options){pmclog_recognise}, &input));
    struct pmclog log;
    assert_ok(pmclog_open(input, &log));
    FILE *file = fopen(scratch_path("result"), "w");
    assert_non_null(file);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct progress progress = {cancel_in, cases[i].stage};
        struct pmcstat_options options = {cases[i].analysis, lw_sysroot(), .tid = NO_ID,
                                          .depth = 16, .progress = progress};
        struct pmcstat_files files = {file, .progress = progress};
        AUTO(warnings_free) struct warnings warnings = {0};
        AUTO(error_cleanup)
        struct weft_error *err = options.analysis
                                     ? pmcstat_analyse(&log, &options, &files, &warnings)
                                     : pmcstat_dump(&log, &options, file, &warnings);
        assert_problem(err, WEFT_ERROR_CANCELLED, cases[i].stage);
    }
    assert_int_equal(fclose(file), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_call_graph_has_a_section_for_each_pmc_and_then_statistics),
        cmocka_unit_test(samples_are_selected_by_thread_cpu_and_depth),
        cmocka_unit_test(listings_have_run_time_addresses),
        cmocka_unit_test(callgrind_annotate_reads_the_callgrind_file),
        cmocka_unit_test(the_pmcs_of_one_event_share_a_gmon_file),
        cmocka_unit_test(the_kernel_is_found_where_k_says),
        cmocka_unit_test(the_dump_has_a_line_for_each_record_and_escapes_their_text),
        cmocka_unit_test(the_dump_warns_once_of_a_guessed_name),
        cmocka_unit_test(records_that_were_not_read_are_reported_even_with_q),
        cmocka_unit_test(gmon_files_stay_in_their_folder_and_apart),
        cmocka_unit_test(what_cannot_be_done_is_refused_with_pmcstats_statuses),
        cmocka_unit_test(each_long_phase_reports_progress_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

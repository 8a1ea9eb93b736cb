/// OTF2 archives, as otf2-print reads them back.
#include "support/exports.h"
#include "support/topdown_example.h"

#include "base/strbuf.h"
#include "export/export.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void need_otf2(void) {
    const struct export_format *format = NULL;
    AUTO(error_cleanup)
    struct weft_error *absent = export_prepare("otf2", scratch_path("none"), &format);
    bool can_run = !absent && have_program("otf2-print");
    error_destroy(TAKE(absent));
    if (!can_run)
        skip_because("it needs libotf2 and otf2-print");
}

/// Exports, and leaves what otf2-print makes of it in the file "printed".
static void export(const struct weft_trace *trace, const struct weft_table_options *selection) {
    need_otf2();
    scratch_shell("rm -rf out");
    assert_ok(
        weft_export(trace, "otf2", scratch_path("out"), EXPORT_OPTIONS(.selection = selection)));
    struct shell_result result = scratch_shell("otf2-print -A -Werror out/traces.otf2 >printed");
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    assert_string_equal(scratch_shell("grep INVALID printed").out, "");
}

/// What an awk program prints for the lines that were read back, joined as rows_of() joins rows.
static const char *printed(const char *program) {
    return scratch_shell(
               "awk '%s' printed | awk '{printf \"%%s%%s\", (NR > 1 ? \" | \" : \"\"), $0}'",
               program)
        .out;
}

/// "TIME,VALUE" for each event that has the metric.
static const char *metric(const char *name) {
    AUTO(strbuf_free) struct strbuf program = {0};
    strbuf_printf(&program,
                  "$1 == \"METRIC\" && sub(/.*\"%s\" <[0-9]+>; [A-Z0-9]+; /, $3 \",\") "
                  "{sub(/[)].*/, \"\"); print}",
                  name);
    return printed(program.data);
}

TEST(executions_and_shares_equal_the_table) {
    const struct weft_trace *trace = open_trace(topdown_example(true));
    export(trace, NULL);
    assert_rows(trace, "executions", "start_ns",
                printed("/^CALLING_CONTEXT_ENTER/ && ++n % 2 {print $3}"));
    assert_rows(trace, "executions", "end_ns",
                printed("/^CALLING_CONTEXT_LEAVE/ && ++n % 2 {print $3}"), .sort = "end_ns:asc");
    assert_rows(trace, "executions", "end_ns,backend_bound", metric("backend_bound"),
                .sort = "end_ns:asc");
    assert_string_equal(metric("retiring"), "900,40 | 1000,10 | 2000,40");
    assert_string_equal(metric("CPU"), "0,0 | 100,1 | 900,-1 | 1000,-1 | 1200,0 | 2000,-1");
}

TEST(counters_are_running_totals_that_rest_between_executions) {
    const struct weft_trace *trace = open_trace(topdown_example(true));
    export(trace, TABLE_OPTIONS(.tid = "7"));
    assert_string_equal(metric("slots"), "0,0 | 1000,2000 | 1200,2000 | 2000,8000");
    assert_rows(trace, "threads", "slots", "8000", .tid = "7");
    assert_contains(printed("/^METRIC_MEMBER.*Name: \"slots\"/"), "Unit: \"uops\"");
    assert_contains(printed("/^METRIC_MEMBER.*Name: \"retiring\"/"), "ABSOLUTE_LAST");
    assert_contains(printed("/^LOCATION .*Type: METRIC/"), "\"metrics for thread 7\"");
    assert_contains(printed("/^METRIC_INSTANCE/"), "Scope: LOCATION \"walker (7)\"");
}

TEST(a_reading_of_a_group_is_one_sample_with_its_stack_under_its_thread) {
    const struct weft_trace *trace = open_trace(topdown_example(true));
    export(trace, NULL);
    assert_rows(trace, "samples", "time_ns,function",
                printed("/^CALLING_CONTEXT_SAMPLE/ {split($0, q, \"\\\"\"); print $3 \",\" q[2]}"),
                .sources = LIST("cycles"));
    assert_string_equal(
        printed("/^CALLING_CONTEXT / {split($0, q, \"\\\"\"); print q[2] \"<\" q[4]}"),
        "walker (7)< | walker (7)<walker (7) | main<walker (7) | chase<main | parse<main | "
        "lexer (8)<walker (7) | main<lexer (8) | parse<main");
    assert_contains(printed("/^CALLING_CONTEXT_SAMPLE/"),
                    "Unwind Distance: 3, Interrupt Generator: \"cycles\"");
}

TEST(the_selection_flags_choose_and_cut_executions) {
    const struct weft_trace *trace = open_trace(topdown_example(true));
    export(trace, TABLE_OPTIONS(.during = "backend_bound > 60", .time = "500ns.."));
    assert_string_equal(metric("slots"), "500,0 | 1000,1000");
    AUTO(error_cleanup)
    struct weft_error *err = weft_export(trace, "otf2", scratch_path("nothing"),
                                         EXPORT_OPTIONS(.selection = TABLE_OPTIONS(.tid = "99")));
    assert_problem(err, WEFT_ERROR_NO_DATA, "is selected");
}

TEST(traces_without_executions_have_their_counts_too) {
    export(open_trace(topdown_example(false)), TABLE_OPTIONS(.tid = "7"));
    assert_string_equal(metric("slots"), "0,1000 | 400,2000 | 1200,8000");
    assert_string_equal(metric("backend_bound"), "0,80 | 400,80 | 1200,10");

    const char text[] = "0.000000100,5,,cycles,9,100.00\n0.000000200,7,,cycles,9,100.00\n";
    export(open_trace(scratch_write("stat.csv", text, strlen(text))), NULL);
    assert_string_equal(metric("cycles"), "0,0 | 100,5 | 100,5 | 200,12");
}

TEST(each_process_is_a_group_in_the_system_tree) {
    export(open_trace(pw_example()), NULL);
    assert_string_equal(
        printed("/^LOCATION .*CPU_THREAD/ {split($0, q, \"\\\"\"); print q[2] \" in \" q[4]}"),
        "app (10) in app (10) | worker-1 (11) in app (10) | other (20) in other (20)");
    assert_contains(printed("/^SYSTEM_TREE_NODE .*Name: \"cpu 1\"/"), "machine::testhost");
}

TEST(unnamed_code_is_its_module_in_one_pair_of_brackets) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_mmap(w, "/none/app", 0x1000, 0x1000, .time = 1, .tid = 7);
    pw_mmap(w, "[vdso]", 0x2000, 0x1000, .time = 1, .tid = 7);
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x1010);
    pw_sample(w, .time = 3, .tid = 7, .ip = 0x2010);
    export(open_trace(pw_save(w)), NULL);
    assert_string_equal(printed("/^REGION .*SAMPLING/ {split($0, q, \"\\\"\"); print q[2]}"),
                        "[app] | [vdso]");
}

static struct shell_result export_to(const char *before, const char *output) {
    need_otf2();
    return scratch_shell("%s; \"$WEFT_BUILD_DIR/weft\" export '%s' --format otf2 -o %s", before,
                         topdown_example(true), output);
}

TEST(an_existing_folder_is_left_alone_unless_it_is_empty) {
    struct shell_result result = export_to("mkdir full && echo mine >full/traces.otf2", "full");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "not an empty folder");
    assert_string_equal(scratch_shell("ls -A full; cat full/*").out, "traces.otf2\nmine\n");

    assert_int_equal(export_to("mkdir empty && cd empty", ".").status, 0);
    assert_string_equal(scratch_shell("LC_ALL=C ls -A empty").out,
                        "traces\ntraces.def\ntraces.otf2\n");
    assert_int_equal(export_to("true", "-").status, 2);
}

TEST(names_are_escaped_and_code_with_none_is_called_by_its_module) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_comm(w, "a\033[2J", .made_up = true, .tid = 7);
    pw_mmap(w, "/none/lib\n.so", 0x1000, 0x1000, .time = 1, .tid = 7);
    pw_sample(w, .time = 2, .tid = 7, .ip = 0x1010);
    export(open_trace(pw_save(w)), NULL);
    assert_contains(printed("/^REGION/"), "Name: \"[lib\\n.so]\"");
    assert_contains(printed("/^STRING/"), "a\\x1b[2J");
}

static nlink_t most_links; ///< 0 leaves the limit to the real file system.

/// Takes the place of libc's, to act as a file system that limits the links to a file.
int link(const char *from, const char *to) {
    struct stat status;
    if (!most_links || stat(from, &status) != 0 || status.st_nlink < most_links)
        return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
    errno = most_links == 1 ? EPERM : EMLINK;
    return -1;
}

TEST(definitions_are_copied_where_they_cannot_be_linked) {
    static const char *const links_of_each[] = {"1 1 1 1 1\n", "2 2 2 2 1\n"};
    need_otf2();
    if (scratch_shell("touch plain && ln plain linked").status != 0)
        skip_because("this file system has no hard links");
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (int32_t tid = 1; tid <= 5; tid++)
        pw_sample(w, .time = 1, .tid = tid, .ip = 0x1000);
    const struct weft_trace *trace = open_trace(pw_save(w));
    for (size_t i = 0; i < COUNT_OF(links_of_each); i++) {
        most_links = i + 1;
        export(trace, NULL);
        most_links = 0;
        assert_string_equal(scratch_shell("echo $(stat -c %%h out/traces/*.def)").out,
                            links_of_each[i]);
        assert_int_equal(scratch_shell("cmp out/traces/0.def out/traces/4.def").status, 0);
    }
}

static bool cancel_midway(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)context, (void)stage;
    return done == 0 || done == total;
}

static const char *one_busy_thread(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (uint64_t time = 1; time <= 10000; time++)
        pw_sample(w, .time = time, .tid = 7, .ip = 0x1000);
    return pw_save(w);
}

TEST(a_failed_or_cancelled_export_leaves_nothing) {
    struct shell_result result = export_to("mkdir limited && ulimit -f 1", "limited/out");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "cannot write the archive");
    AUTO(error_cleanup)
    struct weft_error *err =
        weft_export(open_trace(one_busy_thread()), "otf2", scratch_path("limited/out"),
                    EXPORT_OPTIONS(.progress = cancel_midway));
    assert_problem(err, WEFT_ERROR_CANCELLED, "exporting");
    assert_string_equal(scratch_shell("ls -A limited").out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(executions_and_shares_equal_the_table),
        cmocka_unit_test(counters_are_running_totals_that_rest_between_executions),
        cmocka_unit_test(a_reading_of_a_group_is_one_sample_with_its_stack_under_its_thread),
        cmocka_unit_test(the_selection_flags_choose_and_cut_executions),
        cmocka_unit_test(traces_without_executions_have_their_counts_too),
        cmocka_unit_test(each_process_is_a_group_in_the_system_tree),
        cmocka_unit_test(unnamed_code_is_its_module_in_one_pair_of_brackets),
        cmocka_unit_test(an_existing_folder_is_left_alone_unless_it_is_empty),
        cmocka_unit_test(names_are_escaped_and_code_with_none_is_called_by_its_module),
        cmocka_unit_test(definitions_are_copied_where_they_cannot_be_linked),
        cmocka_unit_test(a_failed_or_cancelled_export_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

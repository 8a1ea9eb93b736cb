/// How an export of one file reaches its place, or fails to.
#include "support/exports.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>

#define WEFT "\"$WEFT_BUILD_DIR/weft\" "

static const char *const formats[] = {"folded", "pprof", "firefox", "perfetto", "callgrind"};

/// Every export of it is larger than a pipe's buffer.
static const char *large_trace(void) {
    static const char *path;
    if (path)
        return path;
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (uint32_t i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "function_%08x", i * 2654435761U);
        pw_ksymbol(w, name, 0x1000 + 16 * i, 16, false, .made_up = true);
        pw_sample(w, .time = i + 1, .tid = 7, .ip = 0x1000 + 16 * i,
                  .misc = PERF_RECORD_MISC_KERNEL);
    }
    return path = pw_save(w);
}

static struct shell_result export(const char *arguments) {
    return scratch_shell(WEFT "export '%s' -q %s", pw_example(), arguments);
}

TEST(the_format_follows_from_the_name_and_gz_compresses) {
    const char *const cases[][2] = {
        {"a.folded", "folded"},       {"a.pprof", "pprof"},
        {"a.pb.gz", "pprof"},         {"a.json", "firefox"},
        {"a.json.gz", "firefox"},     {"a.pftrace", "perfetto"},
        {"a.callgrind", "callgrind"}, {"./callgrind.out.12", "callgrind"},
    };
    const char *trace = pw_example();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *name = cases[i][0];
        struct shell_result result = scratch_shell(WEFT "export '%s' -o %s && " WEFT
                                                        "export '%s' --format %s | gzip -dcf >plain"
                                                        " && gzip -dcf %s | cmp - plain",
                                                   trace, name, trace, cases[i][1], name);
        assert_int_equal(result.status, 0);
    }
    assert_int_equal(scratch_shell("gzip -t a.json.gz a.pb.gz && gzip -t <a.pprof").status, 0);
}

TEST(folded_goes_to_standard_output_with_samples_or_waits) {
    assert_string_equal(export("--format folded --tid 20").out, "other;main 50\n");
    assert_string_equal(export("--format folded --waits").out, "app;[unknown] 900\n");
}

TEST(what_cannot_work_fails_before_the_trace_is_read) {
    const struct {
        const char *arguments;
        int status;
        const char *message;
    } cases[] = {
        {"", 2, "--format is needed, and is one of: folded, pprof"},
        {"-o out.txt", 2, "--format is needed"},
        {"--format prof", 2, "did you mean 'pprof'"},
        {"--waits -o out.json", 2, "firefox does not take --waits"},
        {"--waits --source cycles -o out.folded", 2, "leave one of them out"},
        {"-o absent/out.folded", 1, "absent/out.folded: cannot create"},
        {"--format pprof -o .", 1, "Is a directory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result = scratch_shell(WEFT "export no.data %s", cases[i].arguments);
        assert_contains(result.err, cases[i].message);
        assert_int_equal(result.status, cases[i].status);
    }
}

TEST(a_binary_format_refuses_a_terminal) {
    AUTO(fd_cleanup) int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip_because("there are no pseudo-terminals");
    const char *const cases[] = {"pprof >", "perfetto -o ", "folded >"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "--format %s%s", cases[i], ptsname(terminal));
        struct shell_result result = export(arguments);
        bool is_text = starts_with(cases[i], "folded");
        assert_int_equal(result.status, is_text ? 0 : 2);
        assert_contains(result.err, is_text ? "" : "is binary, and the output is a terminal");
    }
}

TEST(the_trace_is_never_overwritten) {
    struct shell_result result = scratch_shell(
        "cp '%s' mine.data && " WEFT "export mine.data --format pprof -o mine.data", pw_example());
    assert_contains(result.err, "would overwrite the trace");
    assert_int_equal(scratch_shell(WEFT "info mine.data").status, 0);
}

static void start_with_old_file(void) {
    scratch_shell("rm -rf kept && mkdir kept && echo old >kept/out");
}

static void assert_old_file_is_alone(void) {
    assert_string_equal(scratch_shell("ls -A kept; cat kept/out").out, "out\nold\n");
}

TEST(an_empty_selection_is_explained_and_writes_nothing) {
    start_with_old_file();
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "--format %s --comm zebra -o kept/out", formats[i]);
        struct shell_result result = export(arguments);
        assert_contains(result.err, "nothing matches --comm 'zebra'; the trace has thread names");
        assert_int_equal(result.status, 1);
    }
    assert_old_file_is_alone();
}

TEST(a_full_disk_is_reported_and_the_old_file_stays) {
    start_with_old_file();
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct shell_result result = scratch_shell(
            "ulimit -f 8; " WEFT "export '%s' --format %s -o kept/out", large_trace(), formats[i]);
        assert_contains(result.err, "kept/out: cannot write the file: File too large");
        assert_int_equal(result.status, 1);
        const char *traces[] = {large_trace(), pw_example()}; // One fails early, one at its end.
        for (size_t j = 0; j < COUNT_OF(traces); j++) {
            result =
                scratch_shell(WEFT "export '%s' --format %s >/dev/full", traces[j], formats[i]);
            assert_contains(result.err, "cannot write the output: No space left on device");
            assert_int_equal(result.status, 1);
        }
    }
    assert_old_file_is_alone();
}

TEST(a_closed_pipe_ends_it_quietly) {
    for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
        struct shell_result result = scratch_shell(
            "{ " WEFT "export '%s' --format %s %s; echo $? >status; } | head -c 1 >/dev/null; "
            "cat status",
            large_trace(), formats[i / 2], i % 2 ? "-o /dev/stdout" : "");
        assert_string_equal(result.err, "");
        assert_int_equal(strtol(result.out, NULL, 10), 128 + SIGPIPE);
    }
}

/// The reader takes one byte and no more, so the export is under way, and cannot finish.
/// `timeout` passes the request on just once, and kills an export that outlives it. The FIFO is
/// opened both ways, which does not wait for a writer that may never come.
TEST(a_request_to_stop_ends_it_even_if_its_reader_is_stuck) {
    struct shell_result result = scratch_shell(
        "mkfifo slow; timeout --foreground -k 30 120 " WEFT "export '%s' --format folded -o slow & "
        "exec 3<>slow; timeout 60 head -c 1 <&3 >byte; kill -TERM $!; wait $! 2>/dev/null; "
        "status=$?; test -s byte && echo $status",
        large_trace());
    assert_int_equal(strtol(result.out, NULL, 10), 128 + SIGTERM);
}

struct watcher {
    unsigned reports, cancel_at;
    unsigned midway; ///< Reports from inside a stage.
};

static bool watch(void *context, const char *stage, uint64_t done, uint64_t total) {
    struct watcher *watcher = context;
    assert_non_null(stage);
    assert_true(done <= total || !total);
    watcher->midway += done > 0 && done < total;
    return ++watcher->reports != watcher->cancel_at;
}

static void check_progress(const char *format, const char *last_stage) {
    const struct weft_trace *trace = open_trace(large_trace());
    struct watcher whole = {0};
    assert_ok(weft_export(trace, format, scratch_path("whole"),
                          EXPORT_OPTIONS(.progress = watch, .context = &whole)));
    assert_true(whole.midway >= 4);
    struct watcher late = {.cancel_at = whole.reports};
    AUTO(error_cleanup)
    struct weft_error *err = weft_export(trace, format, scratch_path("kept/out"),
                                         EXPORT_OPTIONS(.progress = watch, .context = &late));
    assert_problem(err, WEFT_ERROR_CANCELLED, last_stage);
}

TEST(progress_is_reported_and_cancelling_leaves_the_old_file) {
    start_with_old_file();
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        check_progress(formats[i], "exporting");
    check_progress("sqlite", "exporting");
    check_progress("html", "writing the page");
    assert_old_file_is_alone();
}

TEST(an_export_of_many_pieces_is_whole) {
    const struct weft_trace *trace = open_trace(large_trace());
    const char *const measures[] = {"weight", "cycles", "weight", "cycles", "cycles"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        write_export(trace, formats[i]);
        assert_string_equal(decoded("threads %s", measures[i]), "[unknown],20000");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_follows_from_the_name_and_gz_compresses),
        cmocka_unit_test(folded_goes_to_standard_output_with_samples_or_waits),
        cmocka_unit_test(what_cannot_work_fails_before_the_trace_is_read),
        cmocka_unit_test(a_binary_format_refuses_a_terminal),
        cmocka_unit_test(the_trace_is_never_overwritten),
        cmocka_unit_test(an_empty_selection_is_explained_and_writes_nothing),
        cmocka_unit_test(a_full_disk_is_reported_and_the_old_file_stays),
        cmocka_unit_test(a_closed_pipe_ends_it_quietly),
        cmocka_unit_test(a_request_to_stop_ends_it_even_if_its_reader_is_stuck),
        cmocka_unit_test(progress_is_reported_and_cancelling_leaves_the_old_file),
        cmocka_unit_test(an_export_of_many_pieces_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// The many forms of one trace: encodings, pieces, folders and archives.
#include "base/strbuf.h"
#include "support/ctf_writer.h"
#include "support/shell.h"
#include "support/tables.h"

#include <inttypes.h>

#define COLUMNS "cpu,tid,comm,start_ns,end_ns,instructions"
#define CONTEXTS "u16:odd stack:callstack_user u64:perf_cpu_instructions"

enum {
    SWITCHES = 600,
    FORM_BITS = 5,
};

/// Steps of up to 9 s, so that short times wrap, and some need the extended header.
static uint64_t time_of(uint64_t i) {
    return 1000 + i * 50000017 + i / 100 * 9000000000;
}

static int tid_of(uint64_t i) {
    return (int)(100 + 10 * (i % 2) + i / 2 % 7);
}

/// Two CPUs take turns. Switch i starts an execution that switch i + 2 ends.
static const char *write_schedule(const char *folder, struct cw_options options) {
    options.contexts[0] = CONTEXTS;
    options.clock_offset = 1700000000123456789;
    struct ctf_writer *w = cw_create_with(folder, options);
    for (uint64_t i = 2; i < SWITCHES; i++) {
        cw_select(w, 0, i % 2);
        cw_event(w, time_of(i) - 2, "syscall_entry_openat", "filename=%.*s", (int)(i % 9),
                 "/a/b/c/d/e");
        cw_event(w, time_of(i) - 1, "timer_hrtimer_expire_exit", "@callstack_user=1,2");
        AUTO(strbuf_free) struct strbuf more = {0};
        strbuf_printf(&more, "@perf_cpu_instructions=%" PRIu64, (i * i) << 30);
        cw_switch(w, time_of(i), tid_of(i - 2), tid_of(i), more.data);
    }
    return cw_finish(w);
}

static const char *complete_runs(const char *path) {
    return rows_of(open_trace(path, .strict = true), "executions", COLUMNS, .absolute_time = true,
                   .where = "span == 'complete'");
}

static void assert_schedule(const char *path) {
    AUTO(strbuf_free) struct strbuf rows = {0};
    for (uint64_t i = 2; i + 2 < SWITCHES; i++) {
        strbuf_separate(&rows, " | ");
        strbuf_printf(&rows, "%" PRIu64 ",%d,t%d,%" PRIu64 ",%" PRIu64 ",%" PRIu64, i % 2,
                      tid_of(i), tid_of(i), 1700000000123456789 + time_of(i),
                      1700000000123456789 + time_of(i + 2), (4 * i + 4) << 30);
    }
    assert_string_equal(complete_runs(path), rows.data);
}

static struct cw_options form_number(unsigned bits) {
    return (struct cw_options){.big_endian = bits & 1,
                               .aligned = bits & 2,
                               .large_headers = bits & 4,
                               .metadata_packets = bits & 8,
                               .json = bits & 16};
}

TEST(every_encoding_gives_the_same_executions) {
    for (unsigned bits = 0; bits < 1 << FORM_BITS; bits++)
        assert_schedule(write_schedule("trace", form_number(bits)));
    assert_schedule(write_schedule("trace", (struct cw_options){.no_signature = true}));
}

/// Pairs the switches in Babeltrace's text, and prints the rows that weft should.
static const char pairing[] =
    "function field(name) { match($0, name \" = [^ ,]*\"); "
    "  return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3) }\n"
    "/ sched_switch: / { cpu = field(\"cpu_id\"); time = $1; gsub(/[^0-9]/, \"\", time);\n"
    "  total = field(\"perf_cpu_instructions\"); name = field(\"prev_comm\"); gsub(/\"/, \"\", "
    "name);\n"
    "  if (cpu in start) printf \"%s%s,%s,%s,%s,%s,%.0f\", rows++ ? \" | \" : \"\", cpu, "
    "    field(\"prev_tid\"), name, start[cpu], time, total - before[cpu];\n"
    "  start[cpu] = time; before[cpu] = total }\n";

/// Babeltrace 2.0 reads no CTF 2, whose stream files are the same bytes.
TEST(babeltrace_agrees_on_every_encoding_of_ctf_1) {
    need_programs("babeltrace2");
    write_text("pair.awk", pairing);
    for (unsigned bits = 0; bits < 1 << (FORM_BITS - 1); bits++) {
        const char *path = write_schedule("trace", form_number(bits));
        struct shell_result peer =
            scratch_shell("babeltrace2 --clock-seconds trace | awk -f pair.awk");
        assert_string_equal(peer.err, "");
        assert_contains(peer.out, " | ");
        assert_string_equal(complete_runs(path), peer.out);
    }
}

TEST(a_folder_above_or_an_archive_gives_the_same) {
    assert_schedule(write_schedule("up/session/kernel", (struct cw_options){0}));
    scratch_write("up/session/kernel/index/channel0_0.idx", "x", 1);
    scratch_write("up/session/kernel/.DS_Store", "x", 1);
    scratch_write("up/other/metadata", "not a trace", 11);
    run("tar cJf up.tar.xz up && zip -qr up.ctf up && "
        "tar czf flat.tgz -C up/session/kernel .");
    for (const char *const *name = LIST("up/", "up.tar.xz", "up.ctf", "flat.tgz"); *name; name++)
        assert_schedule(scratch_path("%s", *name));
}

TEST(a_packet_or_an_event_can_be_larger_than_what_is_read_at_once) {
    assert_schedule(
        write_schedule("trace", (struct cw_options){.aligned = true, .packet_size = 1 << 30}));
    struct ctf_writer *w = cw_create("trace", .packet_size = 1 << 30);
    cw_switch(w, 100, 0, 7, "");
    cw_event(w, 150, "syscall_entry_openat", "filename=%0300000d", 0);
    cw_switch(w, 200, 7, 0, "");
    assert_rows(open_trace(cw_finish(w), .strict = true), "executions", "duration_ns", "100");
}

/// Three packets, of which the first two are in files whose names suggest the other order.
static const char *write_pieces(const char *folder) {
    struct ctf_writer *w = cw_create(folder, 0);
    for (int i = 0; i < 3; i++) {
        cw_switch(w, 100 * (uint64_t)(i * i + 1), 7 + i, 8 + i, "");
        cw_flush(w, 100 * (uint64_t)(i * i + 1), 0);
        if (i < 2)
            cw_rotate(w, i ? "channel0_0_0" : "channel0_0_1");
    }
    return cw_finish(w);
}

static void assert_pieces_join(const char *path) {
    const struct weft_trace *trace = open_trace(path);
    assert_rows(trace, "executions", "tid,duration_ns", "7,- | 8,100 | 9,300 | 10,-");
    assert_null(weft_trace_warning(trace, 0));
}

TEST(rotated_files_join_by_their_content) {
    assert_pieces_join(write_pieces("trace"));
}

TEST(chunks_of_a_rotated_session_join_and_repeated_packets_count_once) {
    write_pieces("chunks/b");
    run("cd chunks && cp -r b a && echo '/* longer */' >>a/metadata && "
        "rm a/channel0_0_1 b/channel0_0");
    assert_pieces_join(scratch_path("chunks"));
}

TEST(traces_that_are_not_of_one_session_are_named) {
    cw_finish(cw_create("two/first", .uuid = 1));
    cw_finish(cw_create("two/second", .uuid = 2));
    assert_problem(open_error(scratch_path("two")), WEFT_ERROR_UNSUPPORTED,
                   "2 separate traces: first, second");
    cw_finish(cw_create("two/second", .uuid = 2, .user = true, .boot = 1));
    assert_problem(open_error(scratch_path("two")), WEFT_ERROR_UNSUPPORTED, "separate");
}

TEST(one_file_of_a_trace_asks_for_the_folder) {
    write_pieces("trace");
    for (const char *const *name = LIST("metadata", "channel0_0"); *name; name++)
        assert_problem(open_error(scratch_path("trace/%s", *name)), WEFT_ERROR_UNSUPPORTED,
                       "whole folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_executions),
        cmocka_unit_test(babeltrace_agrees_on_every_encoding_of_ctf_1),
        cmocka_unit_test(a_folder_above_or_an_archive_gives_the_same),
        cmocka_unit_test(a_packet_or_an_event_can_be_larger_than_what_is_read_at_once),
        cmocka_unit_test(rotated_files_join_by_their_content),
        cmocka_unit_test(chunks_of_a_rotated_session_join_and_repeated_packets_count_once),
        cmocka_unit_test(traces_that_are_not_of_one_session_are_named),
        cmocka_unit_test(one_file_of_a_trace_asks_for_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/parquet_reader.h"
#include "support/perf_writer_example.h"
#include "support/schedule.h"
#include "support/scratch.h"
#include "support/server_example.h"
#include "support/tables.h"
#include "support/topdown_example.h"

#include "export/catalog.h"
#include "export/parquet/parquet.h"

#define WEFT "\"$WEFT_BUILD_DIR/weft\""

/// Exports into a new data set.
static void export(const struct weft_trace *trace, const char *folder,
                   const struct weft_table_options *selection) {
    scratch_shell("rm -rf %s", folder);
    struct weft_export_options options = {sizeof options, selection};
    assert_ok(weft_export(trace, "parquet", scratch_path("%s", folder), &options));
}

/// The file of a table, in a data set of one trace.
static const char *file_of(const char *folder, const char *table) {
    return scratch_path(
        "%s", scratch_shell("printf %%s %s/host=*/trace=*/%s.parquet", folder, table).out);
}

/// A trace of one sample, in a thread and a function that have the host's name.
static const char *trace_on(const char *host) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_string_feature(w, 3, host); // HEADER_HOSTNAME
    pw_ksymbol(w, host, 0xffffffff81000000, 0x1000, false, .made_up = true);
    pw_comm(w, host, .made_up = true, .tid = 1);
    pw_sample(w, .time = 1, .tid = 1, .ip = 0xffffffff81000010, .period = 18000000000000000001U,
              .misc = PERF_RECORD_MISC_KERNEL);
    return pw_save(w);
}

static void assert_file_equals_table(const struct weft_trace *trace, const char *name) {
    AUTO(close_table) struct weft_table *common = NULL;
    assert_ok(catalog_open(NULL, name, NULL, TABLE_OPTIONS(), &common));
    const char *file = file_of("set", name);
    for (size_t i = 0; i < weft_table_column_count(common); i++) {
        const char *column = weft_table_column_name(common, i);
        if (weft_table_column_type(common, i) == WEFT_ADDRESS)
            continue;
        char sql[128];
        snprintf(sql, sizeof sql, "SELECT \"%s\" FROM %s", column, name);
        assert_string_equal(parquet_column(file, strcmp(column, "host") ? column : "host_name"),
                            answer_with(trace, sql, NULL));
    }
}

TEST(every_table_has_the_values_that_a_query_gives) {
    AUTO(close_trace) struct weft_trace *server = server_example();
    const struct weft_trace *traces[] = {server, open_trace(topdown_example(true))};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        export(traces[i], "set", NULL);
        const char *name = NULL;
        for (size_t index = 0; (name = catalog_next(&index));)
            assert_file_equals_table(traces[i], name);
    }
}

TEST(nulls_stay_null_and_events_are_in_maps) {
    AUTO(close_trace) struct weft_trace *trace = server_example();
    export(trace, "set", TABLE_OPTIONS(.comm = "main"));
    const char *file = file_of("set", "executions");
    assert_string_equal(parquet_column(file, "ready_ns"), "- | 2000000");
    assert_string_equal(parquet_column(file, "waker_comm"), "- | worker-1");
    assert_string_equal(parquet_column(file, "events.key"),
                        "cycles,instructions | cycles,instructions");
    assert_string_equal(parquet_column(file, "events.value"), "4000,8000 | 1000,3000");
    assert_string_equal(parquet_column(file, "ratios.value"), "2 | 3");
    export(open_trace(pw_example()), "set", NULL);
    assert_string_equal(parquet_column(file_of("set", "executions"), "ratios.key"),
                        "- | - | - | -");
}

TEST(traces_with_different_events_have_one_schema) {
    export(open_trace(pw_example()), "a", NULL);
    export(open_trace(topdown_example(true)), "b", NULL);
    export(open_trace(trace_on("plain")), "c", NULL);
    const char *name = NULL;
    for (size_t index = 0; (name = catalog_next(&index));) {
        const char *schema = parquet_schema(file_of("a", name));
        assert_string_equal(parquet_schema(file_of("b", name)), schema);
        assert_string_equal(parquet_schema(file_of("c", name)), schema);
    }
    assert_string_equal(parquet_schema(file_of("a", "stacks")),
                        "stack_id:int depth:int frame_id:int repeated:bool");
}

TEST(equal_stacks_have_equal_keys_in_different_traces) {
    // Both have main;parse, at other addresses.
    export(open_trace(pw_example()), "a", TABLE_OPTIONS(.time = "1300ns..1301ns"));
    export(open_trace(topdown_example(false)), "b", TABLE_OPTIONS(.tid = "8"));
    const char *keys = parquet_column(file_of("a", "stacks"), "stack_id");
    assert_string_equal(parquet_column(file_of("b", "stacks"), "stack_id"), keys);
    assert_contains(keys, parquet_column(file_of("a", "samples"), "stack_id"));
    export(open_trace(pw_example()), "c", TABLE_OPTIONS(.tid = "20"));
    assert_null(strstr(keys, parquet_column(file_of("c", "samples"), "stack_id")));
}

TEST(a_long_table_is_cut_into_row_groups) {
    struct builder *b = schedule_start();
    builder_trace(b)->format = "made";
    const uint32_t threads[] = {schedule_thread(b, 1, "one"), schedule_thread(b, 2, "two")};
    uint64_t time = 0;
    for (uint64_t i = 0; i < PARQUET_GROUP_ROWS + 3; i++) {
        uint32_t thread = threads[i / 50 % 3 ? 0 : i % 2]; // Runs, between stretches with none.
        schedule_in(b, time, 0, thread);
        schedule_out(b, time += 1 + i * i % 1009, 0, thread, END_SLEEPING);
    }
    AUTO(close_trace) struct weft_trace *trace = schedule_finish(b, time);
    export(trace, "set", NULL);
    const char *file = file_of("set", "executions");
    assert_string_equal(parquet_groups(file, "comm"), "131072d 3d");
    assert_string_equal(parquet_groups(file, "duration_ns"), "131072d 3");
    assert_string_equal(parquet_groups(file, "start_ns"), "131072 3");
    const char *const columns[] = {"comm", "duration_ns", "start_ns", "previous_end_ns"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        assert_int_equal(
            strcmp(parquet_column(file, columns[i]), rows_of(trace, "executions", columns[i])), 0);
}

TEST(odd_names_stay_text_and_large_numbers_exact) {
    export(open_trace(trace_on("=\"a';\n\xff\xc3\xa9")), "set", NULL);
    const char *valid = "=\"a';\n\ufffd\u00e9";
    const char *samples = file_of("set", "samples");
    assert_string_equal(parquet_column(samples, "comm"), valid);
    assert_string_equal(parquet_column(file_of("set", "frames"), "function"), valid);
    assert_string_equal(parquet_column(file_of("set", "machine"), "host_name"), valid);
    assert_string_equal(parquet_column(samples, "weight"), "18000000000000000001");
    assert_string_equal(parquet_column(samples, "address"), "18446744071578845200");
}

static struct shell_result add_to(const char *folder, const char *trace, const char *flags) {
    return scratch_shell(WEFT " export %s --format parquet -o %s %s", trace, folder, flags);
}

TEST(each_host_gets_a_folder_of_its_own_inside_the_data_set) {
    char long_name[300] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    const char *const hosts[] = {"web-1", "../../out", "..", "a/b",    "a_b",
                                 "a=b",   "NULL",      "",   long_name};
    scratch_shell("mkdir -p deep/er");
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        assert_int_equal(add_to("deep/er/fleet", trace_on(hosts[i]), "").status, 0);
    assert_string_equal(
        scratch_shell("find deep -name samples.parquet | LC_ALL=C sort | sed -E "
                      "'s|deep/er/fleet/host=(.*)/trace=perf-[0-9a-f]{16}/samples.parquet|\\1|; "
                      "s/-[0-9a-f]{8}$/-#/; s/x{128}/X/' | xargs")
            .out,
        ".. .._.._out-# NULL-# a_b-# a_b-# a_b unknown web-1 X-#\n");
}

TEST(a_trace_is_added_once_and_never_replaced) {
    const char *trace = pw_example();
    assert_string_equal(add_to("twice", trace, "").err, "");
    const char *listing = "find twice -type f | sort | xargs cksum";
    const char *before = scratch_shell("%s", listing).out;
    struct shell_result again = scratch_shell("gzip -c %s >copy.gz && " WEFT " export copy.gz "
                                              "--format parquet -o twice/",
                                              trace);
    assert_int_equal(again.status, 0);
    assert_contains(again.err, "has this trace already");
    struct shell_result narrower = add_to("twice", trace, "--tid 10");
    assert_int_equal(narrower.status, 1);
    assert_contains(narrower.err, "to replace it, remove that folder");
    assert_string_equal(scratch_shell("%s", listing).out, before);

    assert_int_equal(add_to("twice", topdown_example(true), "").status, 0);
    assert_string_equal(scratch_shell("ls -A twice/* | cut -c1-11").out,
                        "trace=perf-\ntrace=perf-\n");
}

TEST(exports_at_the_same_time_leave_one_copy) {
    assert_string_equal(scratch_shell("for i in 1 2 3 4; do (" WEFT
                                      " export %s -q --format parquet -o race; "
                                      "echo $?) & done; wait; ls -A race/* | wc -l",
                                      pw_example())
                            .out,
                        "0\n0\n0\n0\n1\n");
}

static bool cancel_late(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)stage, (void)done, (void)total;
    return ++*(int *)context < 8;
}

TEST(a_failed_or_cancelled_export_leaves_the_data_set_as_it_was) {
    const char *trace = pw_example();
    struct shell_result full =
        scratch_shell("ulimit -f 4; " WEFT " export %s --format parquet -o full", trace);
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "full: cannot write the");
    assert_int_equal(scratch_shell("test -e full").status, 1);

    export(open_trace(trace_on("first")), "set", NULL);
    const char *before = scratch_shell("find set | sort").out;
    int calls = 0;
    struct weft_export_options options = {sizeof options, .progress = cancel_late,
                                          .context = &calls};
    AUTO(error_cleanup)
    struct weft_error *err =
        weft_export(open_trace(trace), "parquet", scratch_path("set"), &options);
    assert_problem(err, WEFT_ERROR_CANCELLED, "exporting");
    assert_string_equal(scratch_shell("find set | sort").out, before);

    assert_contains(add_to("-", trace, "").err, "is written as a folder");
    scratch_write("file", "kept", 4);
    assert_contains(add_to("file", trace, "").err, "cannot create the folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_has_the_values_that_a_query_gives),
        cmocka_unit_test(nulls_stay_null_and_events_are_in_maps),
        cmocka_unit_test(traces_with_different_events_have_one_schema),
        cmocka_unit_test(equal_stacks_have_equal_keys_in_different_traces),
        cmocka_unit_test(a_long_table_is_cut_into_row_groups),
        cmocka_unit_test(odd_names_stay_text_and_large_numbers_exact),
        cmocka_unit_test(each_host_gets_a_folder_of_its_own_inside_the_data_set),
        cmocka_unit_test(a_trace_is_added_once_and_never_replaced),
        cmocka_unit_test(exports_at_the_same_time_leave_one_copy),
        cmocka_unit_test(a_failed_or_cancelled_export_leaves_the_data_set_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

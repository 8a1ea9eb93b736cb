/// The answers and errors of SQL queries. query_cost_test.c has the work that they take.
#include "support/perf_writer_example.h"
#include "support/pt_writer.h"
#include "support/schedule.h"
#include "support/scratch.h"
#include "support/server_example.h"
#include "support/tables.h"

#define assert_answer(trace, sql, expected, ...)                                                   \
    assert_string_equal(answer_with(trace, sql, TABLE_OPTIONS(__VA_ARGS__)), expected)

#define WEFT "\"$WEFT_BUILD_DIR/weft\""

TEST(the_ten_queries_of_the_manual_give_their_known_answers) {
    static const char *const answers[] = {
        "worker,2,1000000,3000000 | main,1,2000000,2000000",
        "worker-1,worker-2,1",
        "worker-2,compress,400",
        "main,worker-1,memcpy,300 | main,worker-1,parse,150 | main,worker-1,handle,50",
        "1,worker-1,10000000,parse | 0,main,4000000,accept | 2,worker-2,2000000,compress",
        "1000000,4000000,5,1.7 | 10000000,10000000,1,0.2",
        "compress,libc.so,500 | parse,libc.so,300",
        ("handle,50,1600 | main,0,1600 | compress,400,900 | memcpy,800,800 | parse,350,650"),
        "0,parse,46.6667 | 10000000,memcpy,52.6316",
        "compress,0,400 | memcpy,300,500 | handle,0,50",
    };
    AUTO(close_trace) struct weft_trace *trace = server_example();
    const char *page = scratch_shell("cat \"$WEFT_SOURCE_DIR/docs/query.md\"").out;
    size_t count = 0;
    for (; (page = strstr(page, "```sql\n")); count++) {
        page += strlen("```sql\n");
        AUTO_FREE char *sql = strndup(page, (size_t)(strstr(page, "```") - page));
        assert_in_range(count, 0, COUNT_OF(answers) - 1);
        assert_answer(trace, sql, answers[count]);
    }
    assert_int_equal(count, COUNT_OF(answers));
}

TEST(a_table_that_the_trace_cannot_fill_is_empty_and_says_why) {
    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(weft_query(open_trace(pw_example()), "SELECT tid, slots FROM topdown", NULL, &table));
    assert_int_equal(weft_table_row_count(table), 0);
    assert_problem(weft_table_warning(table, 0), WEFT_ERROR_NO_DATA, "weft record --topdown");
}

TEST(stacks_and_frames_give_the_totals_of_the_report) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_answer(trace,
                  "SELECT f.function, sum(weight) FROM samples JOIN stacks USING (stack_id) "
                  "JOIN frames f USING (frame_id) WHERE event = 'cycles' AND NOT repeated "
                  "GROUP BY 1 ORDER BY 2 DESC",
                  "main,1075 | walk,700 | hash,500 | parse,325");
    assert_answer(trace,
                  "SELECT depth, function, repeated FROM stacks JOIN frames USING (frame_id) "
                  "ORDER BY depth",
                  "0,walk,false | 1,walk,true | 2,walk,true | 3,main,false",
                  .time = "500ns..501ns");
}

TEST(stacks_are_keyed_by_their_names_and_not_by_addresses) {
    AUTO(close_trace) struct weft_trace *trace = server_example();
    assert_answer(trace,
                  "SELECT count(DISTINCT address), count(DISTINCT stack_id) FROM samples "
                  "WHERE function = 'parse'",
                  "2,1");
    // These must never change: a data set may hold the exports of several releases.
    assert_answer(trace, "SELECT stack_id, frame_id FROM stacks WHERE depth = 0",
                  "2385868726747247174,2931753352634654141", .comm = "main");
}

TEST(threads_join_although_their_tid_is_reused) {
    struct builder *b = schedule_start();
    uint32_t parent = schedule_thread(b, 1, "parent");
    for (uint64_t i = 1; i <= 2; i++) {
        uint32_t child = builder_fork(b, 100 * i, parent, (struct task){1, 7});
        schedule_in(b, 100 * i, 0, child);
        builder_exit(b, 110 * i, 0, child);
    }
    AUTO(close_trace) struct weft_trace *trace = schedule_finish(b, 300);
    assert_answer(trace,
                  "SELECT t.tid, duration_ns, on_cpu_ns FROM executions JOIN threads t "
                  "USING (thread) ORDER BY id",
                  "7,10,10 | 7,20,20");
}

TEST(traced_instructions_join_their_executions_and_threads) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 500);
    ptw_execute(w, 11, 3, 300);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_answer(trace,
                  "SELECT t.tid, e.cpu, count(*) FROM executions e JOIN threads t USING (thread) "
                  "JOIN instructions i ON i.execution = e.id AND i.thread = t.thread "
                  "WHERE kind = 'instruction' GROUP BY e.id",
                  "11,0,500 | 11,3,300");
}

TEST(addresses_and_counts_beyond_63_bits_keep_their_values_and_order) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_sample(w, .time = 1, .tid = 1, .ip = 0xffffffff81000010, .period = 18000000000000000001U);
    pw_sample(w, .time = 2, .tid = 1, .ip = 0x900, .period = 7);
    pw_sample(w, .time = 3, .tid = 1, .ip = 0x1000, .period = 9300000000000000001U);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_answer(trace, "SELECT address, weight FROM samples ORDER BY address",
                  "0x900,7 | 0x1000,9300000000000000001 | 0xffffffff81000010,18000000000000000001");
    assert_answer(trace,
                  "SELECT max(weight), min(weight), median(weight), max(address) FROM samples",
                  "18000000000000000001,7,9300000000000000001,0xffffffff81000010");
    assert_answer(trace, "SELECT time_ns FROM samples WHERE address >= 0xffff800000000000", "0");
    assert_answer(trace, "SELECT time_ns FROM samples WHERE address < 4096", "1");
    assert_answer(trace, "SELECT time_ns FROM samples WHERE address = '0x00001000'", "2");
    assert_answer(trace, "SELECT time_ns FROM samples WHERE weight > 8 ORDER BY weight", "2 | 0");
    assert_answer(trace, "SELECT time_ns FROM samples WHERE weight > 1e19", "0");
    assert_answer(trace, "SELECT to_address(to_integer(address) & ~0xfff) FROM samples",
                  "0xffffffff81000000 | 0x0 | 0x1000");
    assert_contains(answer_with(trace, "SELECT 1 + s.address FROM samples s", NULL),
                    "to_integer()");
    assert_contains(answer_with(trace, "SELECT sum(address) FROM samples", NULL), "to_integer()");
    assert_answer(trace, "SELECT sum(address >= 0xffff800000000000) FROM samples", "1");
    assert_answer(trace, "SELECT sum(address > 3e3), sum(address > 1e19) FROM samples", "2,1");
}

TEST(the_result_has_names_types_and_units) {
    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(
        weft_query(open_trace(pw_example()),
                   "SELECT tid, tid, sum(\n e.duration_ns), 1.5 AS gap_ns, 3 AS idle_percent, "
                   "NULL AS nothing_, iif(tid = 10, 'a', 2) AS mixed, iif(tid = 10, 1, 0.5) AS r "
                   "FROM executions e GROUP BY tid",
                   NULL, &table));
    AUTO(strbuf_free) struct strbuf text = {0};
    for (size_t i = 0; i < weft_table_column_count(table); i++) {
        strbuf_printf(&text, "%s:%c%s ", weft_table_column_name(table, i),
                      "-iuartb"[weft_table_column_type(table, i)],
                      weft_table_column_unit(table, i));
        for (size_t row = 0; row < 3 && i != 5; row++)
            assert_int_equal(weft_table_cell(table, row, i).type, weft_table_column_type(table, i));
    }
    assert_string_equal(text.data, "tid:u tid_2:u sum( e.duration_ns):uns gap_ns:rns "
                                   "idle_percent:ipercent nothing_:t mixed:t r:r ");
}

TEST(the_selection_applies_to_the_tables_and_the_shape_to_the_result) {
    const struct weft_trace *trace = open_trace(pw_example());
    const char *sql = "SELECT tid, duration_ns AS d FROM executions";
    assert_answer(trace, sql, "10,200 | 10,100", .tid = "10", .time = "100ns..1300ns");
    assert_answer(trace, sql, "11 | 10", .sort = "d", .limit = 2, .columns = "tid");
    assert_answer(trace, sql, "10,300", .limit = 1);
    assert_contains(answer_with(trace, "SELECT 1", TABLE_OPTIONS(.time = "soon")), "--time");
}

TEST(units_and_arguments_are_understood_outside_texts_and_comments) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_answer(trace, "SELECT 1.5ms, 2k, '1ms; it''s', 1e3, 0x1e /* 5xs; */; -- 5xs",
                  "1500000,2000,1ms; it's,1000,30");
    assert_answer(trace,
                  "SELECT threads.pid, b.tid FROM threads('process') JOIN threads('thread') b "
                  "USING (pid) ORDER BY 2",
                  "10,10 | 10,11 | 20,20");
    assert_answer(trace, "SELECT function FROM callers('hash') WHERE relation = 'caller'",
                  "walk | parse");
    assert_answer(trace,
                  "SELECT percentile(column1, 0), median(column1), percentile(column1, 76) "
                  "FROM (VALUES (4), (NULL), (1), (3), (2))",
                  "1,2,4");
}

TEST(percentiles_are_found_among_many_values_with_repeats) {
    assert_answer(open_trace(pw_example()),
                  "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999) "
                  "SELECT percentile(x, 0), median(x), percentile(x, 99), percentile(x, 100) "
                  "FROM (SELECT i * 7919 % 1000 - 1 AS x FROM n)",
                  "-1,498,988,998");
}

TEST(errors_give_the_place_and_a_near_name) {
    static const char *const cases[][2] = {
        {"SELECT 1ms,\n  2s, duraton_ns FROM executions",
         "unknown column 'duraton_ns' at line 2, column 7 (duraton_ns FROM executio...); "
         "did you mean 'duration_ns'?"},
        {"SELECT * FROM sample", "at line 1, column 15 (sample); did you mean 'samples'?"},
        {"SELECT cont(*)",
         "unknown function 'cont' at line 1, column 8 (cont(*)); did you mean 'count'?"},
        {"SELECT tid form threads",
         "syntax error at line 1, column 12 (form threads); did you mean 'FROM'?"},
        {"SELCT 1", "did you mean 'SELECT'?"},
        {"SELECT weight FROM threads", "it is a column of samples"},
        {"SELECT ipc FROM executions", "it takes counts of both instructions and cycles"},
        {"SELECT 1 FROM threads WHERE comm = \"app\"", "write text in single quotes"},
        {"SELECT tid FROM threads, samples", "several tables have the column 'tid'"},
        {"SELECT (1", "at the end of the query"},
        {"SELECT 'a", "column 8"},
        {"SELECT 5xs", "cannot read the number '5xs' at line 1, column 8"},
        {"SELECT * FROM callers", "callers('main')"},
        {"SELECT percentile(1, 101)", "from 0 to 100"},
        {" -- nothing", "the query is empty"},
    };
    const struct weft_trace *trace = open_trace(pw_example());
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(answer_with(trace, cases[i][0], NULL), cases[i][1]);
}

TEST(a_query_cannot_write_or_attach) {
    static const char *const cases[][2] = {
        {"ATTACH 'made.db' AS other", "can only read"},
        {"VACUUM INTO 'made.db'", "can only read"},
        {"CREATE TABLE t(x)", "can only read"},
        {"EXPLAIN PRAGMA temp_store = 1", "can only read"},
        {"WITH t AS (SELECT 1) DELETE FROM samples", "can only read"},
        {"WITH t AS (SELECT 1) UPDATE sqlite_master SET sql = 1", "can only read"},
        {"SELECT 1; ATTACH 'made.db' AS other", "a second statement starts"},
        {"SELECT load_extension('made.db')", "not authorized"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result =
            scratch_shell(WEFT " query %s \"%s\"", pw_example(), cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
    assert_int_equal(scratch_shell("test -e made.db").status, 1);
}

#define ENDLESS                                                                                    \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"

static bool cancel(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)context, (void)stage, (void)done, (void)total;
    return false;
}

TEST(an_endless_query_can_be_stopped) {
    struct weft_table *table = NULL;
    AUTO(error_cleanup)
    struct weft_error *err =
        weft_query(open_trace(pw_example()), ENDLESS, TABLE_OPTIONS(.progress = cancel), &table);
    assert_problem(err, WEFT_ERROR_CANCELLED, "querying");
    assert_string_equal(scratch_shell("timeout --preserve-status -s INT -k 60 0.3 " WEFT
                                      " query %s '" ENDLESS
                                      "' -o never.csv; echo $?; ls -A | grep -e never -e .weft",
                                      pw_example())
                            .out,
                        "130\n");
}

static struct shell_result run_query(const char *words) {
    return scratch_shell("cp %s perf.data && " WEFT " query %s", pw_example(), words);
}

TEST(the_command_writes_the_result_like_any_table) {
    assert_string_equal(run_query("'SELECT comm, 10 * on_cpu_ns AS t_ns FROM threads LIMIT 1'").out,
                        "comm    t_ns\napp   5.00us\n");
    assert_string_equal(
        run_query("\"SELECT '=1' AS f, 'a' || char(27) AS e\" -o r.csv && cat r.csv").out,
        "f,e\n'=1,a\\x1b\n");
    assert_contains(run_query("'SELECT 1 FROM samples a, samples b'").out, "--limit 0 shows all");
    assert_string_equal(run_query("'SELECT 1 FROM samples a, samples b LIMIT 50' | wc -l").out,
                        "51\n");
    assert_string_equal(run_query("'-- one\r\nSELECT 1 AS n\r\n' --format csv").out, "n\n1\n");
    assert_string_equal(run_query("'\ufeffSELECT 1 AS n' --format csv").out, "n\n1\n");
    assert_contains(run_query("perf.data").err, "there is no query");
}

TEST(the_schema_has_the_traces_own_columns_and_needs_no_trace) {
    assert_contains(run_query("--schema --format csv").out,
                    "\nexecutions,cache_misses,integer,count,");
    const char *common = scratch_shell("rm perf.data; " WEFT " query --schema --format csv").out;
    assert_contains(common, "\nframes,module_offset,address,,");
    assert_null(strstr(common, "cache_misses"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ten_queries_of_the_manual_give_their_known_answers),
        cmocka_unit_test(a_table_that_the_trace_cannot_fill_is_empty_and_says_why),
        cmocka_unit_test(stacks_and_frames_give_the_totals_of_the_report),
        cmocka_unit_test(stacks_are_keyed_by_their_names_and_not_by_addresses),
        cmocka_unit_test(threads_join_although_their_tid_is_reused),
        cmocka_unit_test(traced_instructions_join_their_executions_and_threads),
        cmocka_unit_test(addresses_and_counts_beyond_63_bits_keep_their_values_and_order),
        cmocka_unit_test(the_result_has_names_types_and_units),
        cmocka_unit_test(the_selection_applies_to_the_tables_and_the_shape_to_the_result),
        cmocka_unit_test(units_and_arguments_are_understood_outside_texts_and_comments),
        cmocka_unit_test(percentiles_are_found_among_many_values_with_repeats),
        cmocka_unit_test(errors_give_the_place_and_a_near_name),
        cmocka_unit_test(a_query_cannot_write_or_attach),
        cmocka_unit_test(an_endless_query_can_be_stopped),
        cmocka_unit_test(the_command_writes_the_result_like_any_table),
        cmocka_unit_test(the_schema_has_the_traces_own_columns_and_needs_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// What a query loads, computes and reads.
#include "support/perf_writer_example.h"
#include "support/schedule.h"
#include "support/tables.h"

#include "export/sql/sql.h"

enum {
    MANY = 4000, ///< Executions in the busy trace, each with two samples.
    THREADS = 20,
};

static struct weft_trace *make_busy_trace(void) {
    struct builder *b = schedule_start();
    builder_add_source(b, &(struct source){.name = "cycles"});
    for (uint32_t i = 0; i < THREADS; i++)
        schedule_thread(b, 100 + i, i % 2 ? "odd" : "even");
    for (uint64_t i = 0; i < MANY; i++) {
        uint32_t thread = builder_find_thread(b, 100 + i % THREADS);
        schedule_in(b, 100 * i, 0, thread);
        for (uint64_t k = 1; k <= 2; k++) {
            const uint64_t addresses[] = {0x10000 + 2 * i + k, 0x100 + i % 7};
            uint32_t stack =
                builder_stack(b, thread, &(struct chain){MODE_USER, addresses, 2}, NO_ID);
            builder_add_sample(b, &(struct sample_event){.time = 100 * i + 10 * k,
                                                         .thread = thread,
                                                         .mode = MODE_USER,
                                                         .address = addresses[0],
                                                         .weight = i % 3 ? i % 11 : UNKNOWN,
                                                         .weight_in_execution = UNKNOWN,
                                                         .stack = stack,
                                                         .has_chain = true});
        }
        schedule_out(b, 100 * i + 50, 0, thread, END_SLEEPING);
    }
    return schedule_finish(b, 100 * MANY);
}

/// Runs a query whose answer is one known number.
static struct sql_work work_of(const struct weft_trace *trace, const char *sql, int64_t expected) {
    struct sql_work work = {0};
    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(sql_query(trace, &(struct sql_request){sql, TABLE_OPTIONS(), .work = &work}, &table));
    assert_int_equal(weft_table_cell(table, 0, 0).integer, expected);
    return work;
}

TEST(every_table_is_there_with_the_rows_that_the_library_gives) {
    const struct weft_trace *trace = open_trace(pw_example());
    const char *name = NULL;
    for (size_t i = 0; (name = weft_table_name(i)); i++) {
        bool has_function = !strcmp(name, "callers") || !strcmp(name, "annotate");
        AUTO(close_table) struct weft_table *table = NULL;
        error_destroy(weft_table_open(
            trace, name, TABLE_OPTIONS(.function = has_function ? "walk" : NULL), &table));
        char sql[128];
        snprintf(sql, sizeof sql, "SELECT count(*) FROM %s%s", name,
                 has_function ? "('walk')" : "");
        assert_int_equal(work_of(trace, sql, table ? (int64_t)table->row_count : 0).tables, 1);
    }
    assert_int_equal(work_of(trace, "SELECT 1 AS threads, 'samples' AS tree", 1).tables, 0);
}

TEST(constraints_on_time_thread_and_id_are_pushed_down) {
    AUTO(close_trace) struct weft_trace *trace = make_busy_trace();
    assert_int_equal(work_of(trace, "SELECT count(*) FROM samples", 2 * MANY).rows, 2 * MANY);
    assert_int_equal(
        work_of(trace, "SELECT count(*) FROM samples WHERE time_ns BETWEEN 1us AND 2us", 20).rows,
        20);
    assert_int_equal(
        work_of(trace, "SELECT count(*) FROM samples WHERE tid IN (101, 102)", 800).rows, 800);
    assert_int_equal(work_of(trace, "SELECT count(*) FROM executions WHERE id = 77", 1).rows, 1);
    assert_int_equal(
        work_of(trace, "SELECT count(*) FROM executions WHERE tid = 101 AND start_ns < 10us", 5)
            .rows,
        5);
    assert_contains(answer_with(trace,
                                "EXPLAIN QUERY PLAN SELECT * FROM samples WHERE thread = 3 "
                                "AND time_ns > 5 AND time_ns < 9",
                                NULL),
                    "thread= time_ns> time_ns<");
}

TEST(joins_are_not_quadratic) {
    static const struct {
        const char *tables;
        int64_t rows;
    } joins[] = {
        {"samples s JOIN executions e ON e.id = s.execution", 2 * MANY},
        {"executions e LEFT JOIN samples s ON e.id = s.execution", 2 * MANY},
        {"threads LEFT JOIN executions USING (thread)", MANY},
        {"samples JOIN stacks USING (stack_id) JOIN frames USING (frame_id)", 4 * MANY},
        {"frames LEFT JOIN stacks USING (frame_id) LEFT JOIN samples USING (stack_id)", 4 * MANY},
        {"samples JOIN stacks USING (stack_id) WHERE depth = 1 AND event = 'cycles'", 2 * MANY},
        {"executions e JOIN samples s ON s.time_ns BETWEEN start_ns AND end_ns", 2 * MANY},
        {"samples s JOIN executions e ON s.tid = e.tid AND time_ns BETWEEN start_ns AND end_ns",
         2 * MANY},
        {"samples a JOIN samples b USING (address)", 2 * MANY},
    };
    AUTO(close_trace) struct weft_trace *trace = make_busy_trace();
    for (size_t i = 0; i < COUNT_OF(joins); i++) {
        char sql[256];
        snprintf(sql, sizeof sql, "SELECT count(*) FROM %s", joins[i].tables);
        struct sql_work work = work_of(trace, sql, joins[i].rows);
        assert_in_range(work.rows, joins[i].rows, 12 * MANY);
        assert_in_range(work.rows_read, joins[i].rows, 200 * MANY); // All pairs would be 8000.
    }
}

/// A unary plus keeps SQLite from pushing a constraint down, and a cast gives the affinity back.
TEST(pushing_down_changes_no_answer) {
    static const char *const columns[][2] = {
        {"time_ns", "INTEGER"}, {"weight", "INTEGER"}, {"comm", "TEXT"}, {"at_switch", "INTEGER"}};
    static const char *const relations[] = {"=", "IS", "<", ">="};
    AUTO(close_trace) struct weft_trace *trace = make_busy_trace();
    for (size_t i = 0; i < COUNT_OF(columns) * COUNT_OF(relations); i++) {
        const char *const *column = columns[i / COUNT_OF(relations)];
        const char *answers[2];
        for (size_t plain = 0; plain < 2; plain++) {
            AUTO(strbuf_free) struct strbuf sql = {0};
            strbuf_add(&sql,
                       "SELECT (SELECT count(*) || ':' || total(time_ns) FROM samples WHERE ");
            strbuf_printf(&sql, plain ? "CAST(+%s AS %s)" : "%s /* %s */", column[0], column[1]);
            strbuf_printf(&sql,
                          " %s column1) FROM (VALUES (5), (0), (-1), (110), (4.5), (10.0), "
                          "(NULL), ('10'), ('odd'), (''), (x'00'), (1e30), (1e999))",
                          relations[i % COUNT_OF(relations)]);
            answers[plain] = answer_with(trace, sql.data, TABLE_OPTIONS(.time = "..20us"));
        }
        assert_contains(answers[0], ".0 | ");
        assert_string_equal(answers[0], answers[1]);
    }
}

TEST(only_what_a_query_can_use_is_loaded) {
    assert_true(sql_skip("SELECT * FROM threads JOIN executions USING (thread)", TABLE_OPTIONS()) &
                WEFT_SKIP_CODE);
    assert_int_equal(sql_skip("SELECT count(*) FROM samples, threads", TABLE_OPTIONS()),
                     WEFT_SKIP_STACKS | WEFT_SKIP_NAMES);
    assert_int_equal(sql_skip("SELECT FUNCTION FROM Samples", TABLE_OPTIONS()), WEFT_SKIP_STACKS);
    assert_int_equal(sql_skip("SELECT s.* FROM \"samples\" s", TABLE_OPTIONS()), 0);
    assert_int_equal(sql_skip("SELECT stack_id FROM samples", TABLE_OPTIONS()), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_there_with_the_rows_that_the_library_gives),
        cmocka_unit_test(constraints_on_time_thread_and_id_are_pushed_down),
        cmocka_unit_test(joins_are_not_quadratic),
        cmocka_unit_test(pushing_down_changes_no_answer),
        cmocka_unit_test(only_what_a_query_can_use_is_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

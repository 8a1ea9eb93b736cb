#include "support/perf_writer_example.h"
#include "support/scratch.h"
#include "support/tables.h"

#include "export/catalog.h"
#include "export/sql/library.h"

#define WEFT "\"$WEFT_BUILD_DIR/weft\""

static int add_row(void *text, int count, char **values, char **names) {
    (void)names;
    strbuf_separate(text, " | ");
    for (int i = 0; i < count; i++)
        strbuf_printf(text, "%s%s", i ? "," : "", values[i] ? values[i] : "-");
    return 0;
}

/// The answer that SQLite alone gives from run.db. It lasts until the next call.
static const char *ask(const char *sql) {
    static char answer[4096];
    assert_ok(sqlite_load());
    AUTO(sqlite_cleanup) sqlite3 *db = NULL;
    assert_int_equal(sqlite->open_v2(scratch_path("run.db"), &db, SQLITE_OPEN_READONLY, NULL), 0);
    AUTO(strbuf_free) struct strbuf text = {0};
    if (sqlite->exec(db, sql, add_row, &text, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite->errmsg(db));
    snprintf(answer, sizeof answer, "%s", strbuf_text(&text));
    return answer;
}

static struct shell_result export(const char *trace, const char *words) {
    return scratch_shell(WEFT " export %s %s", trace, words);
}

TEST(the_database_has_all_tables_and_indexes_for_their_joins) {
    assert_int_equal(export(pw_example(), "-o run.db").status, 0);
    assert_string_equal(ask("PRAGMA integrity_check"), "ok");
    const struct weft_trace *trace = open_trace(pw_example());
    const char *name = NULL;
    for (size_t index = 0; (name = catalog_next(&index));) {
        char sql[128];
        snprintf(sql, sizeof sql, "SELECT count(*) FROM %s", name);
        assert_string_equal(ask(sql), answer_with(trace, sql, NULL));
    }
    assert_string_equal(ask("SELECT tid, duration_ns, cache_misses, wait_ns FROM executions"),
                        "10,300,50,- | 11,400,500,- | 20,200,20,- | 10,200,10,900");
    assert_string_equal(ask("SELECT depth, f.function FROM samples JOIN stacks USING (stack_id) "
                            "JOIN frames f USING (frame_id) WHERE time_ns = 600 ORDER BY depth"),
                        "0,hash | 1,walk | 2,main");
    assert_contains(
        ask("EXPLAIN QUERY PLAN SELECT * FROM samples WHERE thread = 1 AND time_ns > 5"),
        "samples_by_thread (thread=? AND time_ns>?)");
}

TEST(the_selection_applies_and_a_pipe_gets_the_same_database) {
    assert_int_equal(export(pw_example(), "--format sqlite --tid 20 | cat >run.db").status, 0);
    assert_string_equal(
        ask("SELECT comm FROM threads UNION ALL SELECT function FROM frames ORDER BY 1"),
        "main | other | rest");
    assert_int_equal(export(pw_example(), "-o run.db --tid 99").status, 1);
    assert_string_equal(ask("SELECT comm FROM threads"), "other");
}

TEST(odd_names_stay_text_and_large_numbers_keep_their_order) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_comm(w, "=\"');\n\xff", .made_up = true, .tid = 1);
    pw_comm(w, "007", .made_up = true, .tid = 2);
    pw_sample(w, .time = 1, .tid = 1, .ip = 0xffffffff81000010, .period = 18000000000000000000U);
    pw_sample(w, .time = 2, .tid = 2, .ip = 0x900, .period = 7);
    assert_contains(export(pw_save(w), "-o run.db").err, "are rounded to reals");
    assert_string_equal(ask("SELECT comm, address, weight > 1e19 FROM samples ORDER BY address"),
                        "007,0x0000000000000900,0 | =\"');\n\ufffd,0xffffffff81000010,1");
}

TEST(a_long_table_has_all_its_rows_in_order) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (uint64_t i = 1; i <= 1009; i++) // A prime, so that the last batch is not full.
        pw_sample(w, .time = i, .tid = 1, .ip = i, .period = i);
    assert_int_equal(export(pw_save(w), "-o run.db").status, 0);
    assert_string_equal(ask("SELECT count(*), sum(weight = rowid), "
                            "sum(address = printf('0x%016x', rowid)) FROM samples"),
                        "1009,1009,1009");
}

TEST(a_full_disk_is_reported_and_the_old_file_stays) {
    struct shell_result result =
        scratch_shell("mkdir small && echo old >small/run.db && ulimit -f 8 && " WEFT
                      " export %s -o small/run.db",
                      pw_example());
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "cannot write the database");
    assert_string_equal(scratch_shell("ls -A small; cat small/run.db").out, "run.db\nold\n");
    result = export(pw_example(), "--format sqlite >/dev/full");
    assert_int_equal(result.status, 1);
    assert_contains(result.err, "No space left on device");
}

TEST(a_closed_pipe_ends_the_export_quietly) {
    struct shell_result result =
        scratch_shell("mkdir spare && TMPDIR=spare " WEFT " export %s --format sqlite "
                      "| head -c 6; ls -A spare",
                      pw_example());
    assert_string_equal(result.out, "SQLite");
    assert_string_equal(result.err, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_database_has_all_tables_and_indexes_for_their_joins),
        cmocka_unit_test(the_selection_applies_and_a_pipe_gets_the_same_database),
        cmocka_unit_test(odd_names_stay_text_and_large_numbers_keep_their_order),
        cmocka_unit_test(a_long_table_has_all_its_rows_in_order),
        cmocka_unit_test(a_full_disk_is_reported_and_the_old_file_stays),
        cmocka_unit_test(a_closed_pipe_ends_the_export_quietly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// The page as a file, and the command that writes it. tests/web has what the page does.
#include "export/html/formulas.h"
#include "export/html/html.h"
#include "support/perf_writer_example.h"
#include "support/scratch.h"
#include "support/test.h"
#include "table/cell.h"

#define WEFT "\"$WEFT_BUILD_DIR/weft\""

static struct weft_cell get_count(void *counts, uint32_t row, size_t term) {
    (void)row;
    uint64_t count = ((const uint64_t *)counts)[term];
    return count == UNKNOWN ? cell_null() : cell_real((double)count);
}

/// Now and then a count is unknown or 0. Cycles and slots are mostly the largest.
static void make_counts(uint64_t counts[TERMS], uint64_t *state) {
    for (enum term term = 0; term < TERMS; term++) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        uint64_t count = (*state >> 33) % (term <= TERM_SLOTS ? 3000000 : 1000000);
        counts[term] = count % 16 > 1 ? count : count % 16 - 1;
    }
}

static void assert_same(const struct weft_table *table, const char *name, double expected,
                        const struct topdown_model *model) {
    struct weft_cell cell = table_cell(table, 0, table_find_column(table, name));
    double found = cell.type == WEFT_NULL ? NAN : cell_to_real(cell);
    if (isnan(found) != isnan(expected) || fabs(found - expected) > 1e-5)
        fail_msg("%s of %s is %f, not %f", name, model->name, found, expected);
}

TEST(the_pages_formulas_equal_those_of_every_model) {
    uint64_t counts[TERMS];
    uint64_t seed = 1;
    for (const struct topdown_model *model = topdown_models; model->name; model++) {
        AUTO(table_cleanup) struct weft_table *table = NULL;
        assert_ok(table_create(counts, NULL, 1, &table));
        for (enum term term = 0; term < TERMS; term++) {
            struct column input = {
                formula_term_name(term), WEFT_REAL, UNIT_NONE, "", get_count, term};
            assert_ok(table_add_columns(table, &input, 1));
        }
        assert_ok(formulas_add(table, model));
        for (int round = 0; round < 2000; round++) {
            make_counts(counts, &seed);
            struct shares expected = topdown_compute(model, counts);
            assert_same(table, "slots", expected.slots, model);
            for (enum share share = 0; share < SHARES; share++)
                assert_same(table, share_descriptions[share].name, expected.percent[share], model);
        }
    }
}

TEST(the_library_and_both_commands_write_the_same_page) {
    const char *path = pw_example();
    struct weft_trace *trace = NULL;
    assert_ok(weft_trace_open(path, NULL, &trace));
    assert_ok(weft_export(trace, "html", scratch_path("library.html"), NULL));
    weft_trace_close(trace);
    struct shell_result result = scratch_shell(
        WEFT " view '%s' -o - | cmp - library.html && " WEFT
             " export '%s' -o export.html && cmp export.html library.html && head -2 export.html",
        path, path);
    assert_string_equal(result.out, HTML_SIGNATURE);
}

TEST(the_default_name_replaces_only_an_earlier_page) {
    const char *path = pw_example();
    struct shell_result result = scratch_shell(
        "cp '%s' run.data && " WEFT " view run.data && " WEFT " view ./run.data", path);
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "wrote run.data.html");
    result = scratch_shell("echo mine >run.data.html; " WEFT " view run.data; cat run.data.html");
    assert_contains(result.err, "is not a page that weft wrote");
    assert_string_equal(result.out, "mine\n");
    assert_int_not_equal(scratch_shell(WEFT " view run.data -o run.data").status, 0);
}

TEST(a_browser_is_opened_only_for_a_person) {
    if (!have_program("script"))
        skip_because("'script' is not installed, to provide a terminal");
    const char *path = pw_example();
    const char *browser = "#!/bin/sh\necho \"$1\" >opened\n";
    scratch_write("browser", browser, strlen(browser));
    const char *setup =
        "chmod +x browser; export BROWSER=absent:./browser DISPLAY= WAYLAND_DISPLAY=";
    assert_contains(scratch_shell("%s; " WEFT " view '%s' -o a.html", setup, path).err,
                    "open it in a browser");
    const char *const refusals[][2] = {{"", "--no-open"}, {"BROWSER=", ""}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_contains(scratch_shell("%s; %s script -qc '" WEFT " view %s %s -o a.html' /dev/null",
                                      setup, refusals[i][0], path, refusals[i][1])
                            .out,
                        "open it in a browser");
    struct shell_result result =
        scratch_shell("%s; mkfifo opened; script -qc '" WEFT
                      " view %s -o b.html' /dev/null; timeout 60 cat opened",
                      setup, path);
    assert_contains(result.out, "opening it");
    assert_contains(result.out, "/b.html\n");
}

TEST(passing_the_limit_is_a_warning) {
    const char *path = pw_example();
    assert_contains(scratch_shell(WEFT " view '%s' --limit 3 -o a.html", path).err, "holds bins");
    assert_null(strstr(scratch_shell(WEFT " view '%s' --limit 9 -o a.html", path).err, "bins"));
}

TEST(a_selection_of_nothing_is_a_warning) {
    const char *path = pw_example();
    assert_contains(scratch_shell(WEFT " view '%s' --comm ap -o a.html", path).err,
                    "nothing matches --comm 'ap'");
    assert_null(strstr(scratch_shell(WEFT " view '%s' --comm app -o a.html", path).err, "nothing"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pages_formulas_equal_those_of_every_model),
        cmocka_unit_test(the_library_and_both_commands_write_the_same_page),
        cmocka_unit_test(the_default_name_replaces_only_an_earlier_page),
        cmocka_unit_test(a_browser_is_opened_only_for_a_person),
        cmocka_unit_test(passing_the_limit_is_a_warning),
        cmocka_unit_test(a_selection_of_nothing_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

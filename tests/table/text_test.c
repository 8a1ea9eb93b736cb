#include "base/strbuf.h"
#include "table/grid.h"
#include "table/utf8.h"

static struct weft_table *profile(const char *rows) {
    static const struct column columns[] = {
        {"function", WEFT_TEXT, .flags = COLUMN_SYMBOL},
        {"self", WEFT_UINT, UNIT_COUNT, .whole = 2000000},
        {"samples", WEFT_UINT, UNIT_COUNT, .flags = COLUMN_DETAIL},
        {"time_ns", WEFT_UINT, UNIT_NS},
        {"ipc", WEFT_REAL, .flags = COLUMN_ESTIMATE},
        {0},
    };
    return grid(columns, rows);
}

#define THREE_ROWS "main|1500000|3|1250000|0.5\nnull|500|2|null|2\nidle|0|1|40|null"

TEST(columns_are_aligned_scaled_and_marked) {
    assert_string_equal(grid_write(profile(THREE_ROWS), STYLE(OUTPUT_TEXT)),
                        "function           self  time_ns  ~ipc\n"
                        "main       1.50M  75.0%   1.25ms  0.50\n"
                        "[unknown]    500  <0.1%        -  2.00\n"
                        "idle           0            40ns     -\n"
                        "\n"
                        "~ marks an estimate.\n");
}

TEST(empty_and_detailed_columns_show_only_when_asked_for) {
    struct weft_table *table = profile("f|null|3");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_TEXT)), "function\nf\n");
    assert_ok(table_apply(table, &SHAPE(METRICS("m=self"), .sort = "samples")));
    assert_string_equal(grid_write(table, STYLE(OUTPUT_TEXT)),
                        "function  samples  m\nf               3  -\n");
    assert_ok(table_apply(table, &SHAPE(.columns = "time_ns")));
    assert_string_equal(grid_write(table, STYLE(OUTPUT_TEXT)), "time_ns\n      -\n");
}

TEST(hidden_rows_are_counted) {
    struct weft_table *table = profile(THREE_ROWS);
    assert_ok(table_apply(table, &SHAPE(.limit = 2)));
    assert_contains(grid_write(table, STYLE(OUTPUT_TEXT)),
                    "First 2 of 3 rows; --limit 0 shows all.");
    assert_ok(table_apply(table, &SHAPE(.sort = "self", .limit = 1)));
    assert_contains(grid_write(table, STYLE(OUTPUT_TEXT)), "Top 1 of 3 rows");
}

TEST(a_narrow_terminal_drops_columns_from_the_right_but_not_the_sort_key) {
    struct weft_table *table = profile(THREE_ROWS);
    assert_contains(grid_write(table, STYLE(.width = 30)), "No room for time_ns, ipc;");
    assert_ok(table_apply(table, &SHAPE(.sort = "ipc")));
    assert_contains(grid_write(table, STYLE(.width = 30)), "No room for time_ns;");
    assert_ok(table_apply(table, &SHAPE(.columns = "*")));
    assert_null(strstr(grid_write(table, STYLE(.width = 30)), "No room"));
}

static const char *names_in(const char *rows, size_t width) {
    return strchr(grid_write(profile(rows), STYLE(.width = width)), '\n') + 1;
}

TEST(names_lose_their_lists_before_anything_else) {
    const char *name = "std::vector<std::pair<int, long>>::push_back(std::pair<int, long> const&)";
    assert_contains(names_in(name, 80), name);
    assert_string_equal(names_in(name, 70),
                        "std::vector<std::pair<…>>::push_back(std::pair<int, long> const&)\n");
    assert_string_equal(names_in(name, 50), "std::vector<…>::push_back(std::pair<…> const&)\n");
    assert_string_equal(names_in(name, 30), "std::vector<…>::push_back(…)\n");
    assert_string_equal(names_in(name, 21), "std::…>::push_back(…)\n");
}

TEST(brackets_that_are_part_of_a_name_stay) {
    assert_string_equal(names_in("(anonymous namespace)::Log::operator<<(char const*)", 45),
                        "(anonymous namespace)::Log::operator<<(…)\n");
    assert_string_equal(names_in("<alloc::vec::Vec<u8, Global> as core::Drop>::drop", 45),
                        "<alloc::vec::Vec<…> as core::Drop>::drop\n");
}

TEST(different_names_never_look_the_same) {
    assert_contains(names_in("sort<unsigned long long, Ascending>\n"
                             "sort<unsigned long long, Descending>\n"
                             "sort<unsigned long long, Ascending>\n"
                             "find<unsigned long long, Ascending>",
                             24),
                    "sort<…> #1\nsort<…> #2\nsort<…> #1\nfind<…>\n\n#N tells");
}

TEST(wide_and_unsafe_characters_keep_columns_aligned) {
    AUTO(utf8_leave) struct utf8_scope scope = utf8_enter();
    if (!scope.own)
        skip_because("there is no C.UTF-8 locale");
    assert_string_equal(names_in("日本語|null|1|1\ne\xcc\x81|null|1|2\n\033[m|null|1|3", 0),
                        "日本語        1ns\n"
                        "e\xcc\x81             2ns\n"
                        "\\x1b[m        3ns\n");
}

TEST(every_line_fits_at_every_width) {
    AUTO(utf8_leave) struct utf8_scope scope = utf8_enter();
    struct weft_table *table =
        profile("a<b<c<d, e>, f>>::operator()(int, (((|1|1|1|1\n"
                "日本語日本語日本語日本語日本語日本語日本語日本語1日本語日本語日本語|2|2|2|2\n"
                "日本語日本語日本語日本語日本語日本語日本語日本語2日本語日本語日本語|3|3|3|3\n");
    for (size_t width = 16; width < 120; width++) {
        AUTO_FREE char *text = strdup(grid_write(table, STYLE(.width = width)));
        for (char *rest = text; rest;)
            assert_in_range(utf8_width(strsep(&rest, "\n")), 0, width);
    }
}

static struct weft_table *tree(const char *rows) {
    static const struct column columns[] = {{"depth", WEFT_UINT},
                                            {"function", WEFT_TEXT, .flags = COLUMN_SYMBOL},
                                            {"total", WEFT_UINT},
                                            {0}};
    struct weft_table *table = grid(columns, rows);
    table->depth_column = "depth";
    return table;
}

TEST(a_tree_is_drawn_with_guides) {
    struct weft_table *table = tree("0|main|9\n1|a|5\n2|x|1\n1|b|4\n2|y|3\n0|other|2");
    assert_string_equal(grid_write(table, STYLE(OUTPUT_TEXT)), "function  total\n"
                                                               "main          9\n"
                                                               "├ a           5\n"
                                                               "│ └ x         1\n"
                                                               "└ b           4\n"
                                                               "  └ y         3\n"
                                                               "other         2\n");
    assert_ok(table_apply(table, &SHAPE(.sort = "total", .limit = 3)));
    assert_contains(grid_write(table, STYLE(OUTPUT_TEXT)),
                    "├ a           5\n└ b           4\n\nTop 3 of 6");
}

TEST(a_deep_tree_starts_again_at_the_left) {
    AUTO(strbuf_free) struct strbuf rows = {0};
    for (int depth = 0; depth < 1000; depth++)
        strbuf_printf(&rows, "%d|f%d\n", depth, depth);
    assert_contains(grid_write(tree(strbuf_text(&rows)), STYLE(.width = 60)),
                    "\n+990 └ f991\n+990   └ f992\n");
}

TEST(colour_is_used_only_when_asked_for) {
    assert_null(strchr(grid_write(profile(THREE_ROWS), STYLE(OUTPUT_TEXT)), '\033'));
    assert_contains(grid_write(profile(THREE_ROWS), STYLE(.colour = true)), "\033[31m75.0%\033[0m");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_aligned_scaled_and_marked),
        cmocka_unit_test(empty_and_detailed_columns_show_only_when_asked_for),
        cmocka_unit_test(hidden_rows_are_counted),
        cmocka_unit_test(a_narrow_terminal_drops_columns_from_the_right_but_not_the_sort_key),
        cmocka_unit_test(names_lose_their_lists_before_anything_else),
        cmocka_unit_test(brackets_that_are_part_of_a_name_stay),
        cmocka_unit_test(different_names_never_look_the_same),
        cmocka_unit_test(wide_and_unsafe_characters_keep_columns_aligned),
        cmocka_unit_test(every_line_fits_at_every_width),
        cmocka_unit_test(a_tree_is_drawn_with_guides),
        cmocka_unit_test(a_deep_tree_starts_again_at_the_left),
        cmocka_unit_test(colour_is_used_only_when_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

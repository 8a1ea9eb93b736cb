/// The call tree, and the callers and callees of a function.
#include "support/perf_writer_example.h"
#include "support/tables.h"

#define TREE_COLUMNS "depth,function,cycles_total,cycles_self"
#define CALLERS_COLUMNS "relation,function,cycles_total"
#define CYCLES .sources = LIST("cycles")

TEST(a_tree_lists_each_path_depth_first_with_the_heaviest_child_first) {
    assert_rows(open_trace(pw_example()), "tree", TREE_COLUMNS,
                "0,main,1075,50 | 1,walk,700,0 | 2,walk,400,0 | 3,walk,400,400 | 2,hash,300,300 | "
                "1,parse,325,125 | 2,hash,200,200",
                CYCLES);
}

TEST(depth_limits_the_levels_and_keeps_the_totals) {
    assert_rows(open_trace(pw_example()), "tree", "function,cycles_total",
                "main,1075 | walk,700 | parse,325", CYCLES, .depth = 2);
}

TEST(an_inverted_tree_starts_from_the_leaves) {
    assert_rows(open_trace(pw_example()), "tree", "depth,function,cycles_total",
                "0,hash,500 | 1,walk,300 | 1,parse,200 | 0,walk,400 | 1,walk,400 | 0,parse,125 | "
                "1,main,125 | 0,main,50",
                CYCLES, .inverted = true, .depth = 2);
}

TEST(a_sample_without_a_stack_is_a_root) {
    assert_rows(open_trace(pw_example()), "tree", "depth,function,cycles_total,page_faults_total",
                "0,main,1075,0 | 0,hash,0,5", .depth = 1);
}

TEST(callers_and_callees_get_the_weight_that_passes_through_them) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_rows(trace, "callers", CALLERS_COLUMNS,
                "caller,walk,300 | caller,parse,200 | function,hash,500", .function = "hash");
    assert_rows(trace, "callers", CALLERS_COLUMNS,
                "function,main,1075 | callee,walk,700 | callee,parse,325", .function = "main");
}

TEST(a_recursive_function_counts_each_sample_once_in_each_row) {
    assert_rows(open_trace(pw_example()), "callers", CALLERS_COLUMNS,
                "caller,main,700 | caller,walk,400 | function,walk,700 | callee,walk,400 | "
                "callee,hash,300",
                .function = "walk");
}

TEST(a_function_goes_by_a_part_that_only_its_name_has) {
    const struct weft_trace *trace = open_trace(pw_example());
    assert_rows(trace, "callers", "function", "main | parse | hash", .function = "ars");
    assert_problem(table_problem(trace, "callers", .function = "a"), WEFT_ERROR_USAGE, "parse");
    assert_contains(weft_error_message(table_problem(trace, "callers", .function = "prase")),
                    "did you mean 'parse'");
    assert_problem(table_problem(trace, "callers"), WEFT_ERROR_USAGE, "function");
}

TEST(a_function_goes_by_its_name_without_a_symbol_version) {
    static const char *const names[] = {"sys_nap", "nap@plt", "nap@GLIBC_2.2.5"};
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (uint64_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t address = 0x1000 * (i + 1);
        pw_ksymbol(w, names[i], address, 0x1000, false, .made_up = true);
        pw_sample(w, .time = 10 + i, .tid = 7, .ip = address, .misc = PERF_RECORD_MISC_KERNEL);
    }
    assert_rows(open_trace(pw_save(w)), "callers", "function", names[2], .function = "nap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_lists_each_path_depth_first_with_the_heaviest_child_first),
        cmocka_unit_test(depth_limits_the_levels_and_keeps_the_totals),
        cmocka_unit_test(an_inverted_tree_starts_from_the_leaves),
        cmocka_unit_test(a_sample_without_a_stack_is_a_root),
        cmocka_unit_test(callers_and_callees_get_the_weight_that_passes_through_them),
        cmocka_unit_test(a_recursive_function_counts_each_sample_once_in_each_row),
        cmocka_unit_test(a_function_goes_by_a_part_that_only_its_name_has),
        cmocka_unit_test(a_function_goes_by_its_name_without_a_symbol_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

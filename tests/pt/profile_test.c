/// Profiles count instructions by function, under call stacks rebuilt from calls and returns.
#include "support/pt_cases.h"
#include "table/table.h"

/// Assembly, so that the counts are known. `jumper` returns past its caller, as longjmp() does.
static const struct ptw_run *program(void) {
    return ptw_program("calls", 64, "",
                       "#define F(name, body) __asm__(\".text; .globl \" #name \"; .type \" #name "
                       "\", @function;\" \\\n"
                       "    #name \":\" body \"; .size \" #name \", . - \" #name)\n"
                       "F(leaf, \"nop; ret\");\n"
                       "F(middle, \"call leaf; call 1f; 1: pop %rax; call leaf; ret\");\n"
                       "F(jumper, \"pop %rax; ret\");\n"
                       "F(skipped, \"call jumper; ud2\");\n"
                       "F(main, \"call middle; call skipped; call leaf; ret\");\n");
}

static const struct weft_trace *traced(struct ptw_options options, size_t first_turn) {
    struct ptw *w = ptw_create(options);
    ptw_thread(w, 10, 11, program());
    ptw_execute(w, 11, 0, first_turn);
    ptw_execute(w, 11, 1, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    first_item(trace, 11);
    return trace;
}

#define COUNTS "function,traced_instructions_self,traced_instructions_total"

TEST(stacks_last_across_interrupts_blocks_and_cpus) {
    for (size_t turn = 1; turn < 20; turn++) {
        struct ptw_options options = {.per_cpu = true,
                                      .no_return_compression = true,
                                      .psb_period = 30,
                                      .interrupt_every = turn % 4};
        assert_rows(traced(options, turn), "report", COUNTS,
                    "_start,4,22 | jumper,2,2 | leaf,6,6 | main,4,18 | middle,5,9 | skipped,1,3",
                    .sort = "function:asc");
    }
}

TEST(a_function_counts_under_each_of_its_callers) {
    const struct weft_trace *trace = traced((struct ptw_options){.no_return_compression = true}, 5);
    assert_rows(trace, "tree", "depth,traced_instructions_total", "0,22 | 1,18 | 2,9 | 3,4 | 2,2",
                .where = "function == 'leaf'");
}

TEST(selections_by_execution_cpu_and_time_count_their_own_instructions) {
    const struct weft_trace *trace =
        traced((struct ptw_options){.per_cpu = true, .no_return_compression = true}, 4);
    const char *first = "_start,1,4 | leaf,1,1 | main,1,3 | middle,1,2";
    assert_rows(trace, "report", COUNTS, first, .sort = "function:asc", .cpu = "0");
    assert_rows(trace, "report", COUNTS, first, .sort = "function:asc",
                .during = "traced_instructions < 10");
    assert_rows(trace, "report", COUNTS, first, .sort = "function:asc", .time = "..2us");
}

static bool is_estimate(const struct weft_trace *trace, const char *time) {
    AUTO(close_table) struct weft_table *table = NULL;
    assert_null(weft_table_open(trace, "report", TABLE_OPTIONS(.time = time), &table));
    size_t column = table_find_column(table, "traced_instructions_self");
    return table->columns.items[column].flags & COLUMN_ESTIMATE;
}

TEST(a_range_of_time_makes_the_counts_estimates) {
    const struct weft_trace *trace =
        traced((struct ptw_options){.per_cpu = true, .no_return_compression = true}, 4);
    assert_problem(table_problem(trace, "report", .time = "..2us"), WEFT_ERROR_INEXACT, "--time");
    assert_problem(table_problem(trace, "tree", .time = "2us.."), WEFT_ERROR_INEXACT, "--time");
    assert_true(is_estimate(trace, "..2us"));
    assert_false(is_estimate(trace, "0s..1s"));
    assert_false(is_estimate(trace, NULL));
}

TEST(totals_do_not_depend_on_what_is_skipped) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, 1234);
    static const unsigned skips[] = {0, WEFT_SKIP_STACKS, WEFT_SKIP_CODE};
    for (size_t i = 0; i < COUNT_OF(skips); i++) {
        const struct weft_trace *trace = open_here(ptw_save_perf(w, 0), .skip = skips[i]);
        first_item(trace, 11);
        assert_rows(trace, "report", "traced_instructions_self,traced_instructions_samples",
                    "1234,1234", .by = "thread");
        assert_rows(trace, "sources", "samples,weight", "1234,1234", .where = "weight > 0");
        assert_rows(trace, "machine", "samples", "1234");
    }
}

TEST(each_instruction_counts_as_a_sample) {
    const struct weft_trace *trace = traced((struct ptw_options){.no_return_compression = true}, 5);
    assert_rows(trace, "report", "traced_instructions_samples,traced_instructions_hits", "5,9",
                .where = "function == 'middle'");
    assert_rows(trace, "modules", "samples", "22");
    assert_rows(trace, "sources", "samples,stacks", "22,22");
}

TEST(recursion_past_the_depth_limit_unwinds_to_the_right_caller) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 11,
               ptw_program("deep", 64, "",
                           "__asm__(\".text; .type down, @function; down: dec %edi; jz 1f;\"\n"
                           "  \"call down; 1: nop; ret; .size down, . - down; .globl main;\"\n"
                           "  \".type main, @function; main: mov $1100, %edi; call down; nop;\"\n"
                           "  \"ret; .size main, . - main\");\n"));
    ptw_execute(w, 11, 0, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_int_equal(assert_true_instructions(trace, w, 11), 0);
    assert_rows(trace, "report", COUNTS, "down,5499,5499 | _start,4,5507 | main,4,5503",
                .sort = "traced_instructions_self,function:asc");
}

TEST(a_signal_handler_is_a_root_and_the_stack_goes_on_after_it) {
    // 0: call 7; 5: syscall; 7: nop; 8: ret; 9: the handler's nop; a: its sigreturn
    const struct weft_trace *trace = open_trace(case_bundle(
        BYTES("\xe8\2\0\0\0\x0f\x05\x90\xc3\x90\x0f\x05"),
        BYTES(SYNC("\0") FUP("\x08") DISABLE ENABLE("\x09") DISABLE ENABLE("\x08") TAKEN DISABLE)));
    assert_string_equal(items_of(trace, 1), "0 7 (sw) 9 a (hw) 8 5 (hw)");
    assert_rows(trace, "tree", "depth,traced_instructions_self", "0,4 | 1,2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_handler_is_a_root_and_the_stack_goes_on_after_it),
        cmocka_unit_test(stacks_last_across_interrupts_blocks_and_cpus),
        cmocka_unit_test(a_function_counts_under_each_of_its_callers),
        cmocka_unit_test(selections_by_execution_cpu_and_time_count_their_own_instructions),
        cmocka_unit_test(a_range_of_time_makes_the_counts_estimates),
        cmocka_unit_test(totals_do_not_depend_on_what_is_skipped),
        cmocka_unit_test(each_instruction_counts_as_a_sample),
        cmocka_unit_test(recursion_past_the_depth_limit_unwinds_to_the_right_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// The table of an Intel PT trace's items.
#include "support/perf_writer_example.h"
#include "support/pt_writer.h"
#include "support/tables.h"

/// Thread 11 runs 12 instructions: 5 on CPU 0, and after thread 21, the rest on CPU 3.
static const struct weft_trace *small_trace(void) {
    const struct ptw_run *run =
        ptw_program("small", 64, "",
                    "__asm__(\".globl main; .type main, @function\\n\"\n"
                    "        \"main: mov $3, %ecx; 1: dec %ecx; jnz 1b\\n\"\n"
                    "        \"ret; .size main, . - main\");");
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, run);
    ptw_thread(w, 20, 21, run);
    ptw_execute(w, 11, 0, 5);
    ptw_execute(w, 21, 0, 2);
    ptw_execute(w, 11, 3, PTW_ALL);
    return open_trace(ptw_save_bundle(w));
}

static struct weft_cell cell_at(const struct weft_table *table, size_t row, const char *column) {
    return weft_table_cell(table, row, weft_table_find_column(table, column));
}

TEST(the_rows_are_the_true_instructions_in_either_direction_and_any_order) {
    struct ptw *w = ptw_new(.per_cpu = true, .psb_period = 100, .interrupt_every = 333);
    ptw_thread(w, 10, 11, ptw_example(64));
    for (uint32_t i = 0; i < 9; i++)
        ptw_execute(w, 11, i % 3, 700);
    struct ptw_truth truth = ptw_truth(w, 11);
    const struct weft_trace *trace = open_trace(ptw_save_perf(w, 0), .sysroot = "/");
    for (int forwards = 0; forwards < 2; forwards++) {
        AUTO(close_table) struct weft_table *table = NULL;
        assert_ok(
            weft_table_open(trace, "instructions", TABLE_OPTIONS(.forwards = forwards), &table));
        assert_int_equal(weft_table_row_count(table), truth.count);
        for (size_t i = 0; i < truth.count; i++) {
            size_t row = i * 7919 % truth.count;
            const struct ptw_instruction *real =
                &truth.items[forwards ? row : truth.count - 1 - row];
            assert_int_equal(cell_at(table, row, "address").natural, real->address);
            assert_int_equal(cell_at(table, row, "cpu").natural, real->cpu);
        }
    }
}

TEST(instructions_have_names_and_text) {
    assert_rows(small_trace(), "instructions", "module,function,mnemonic,flow",
                "small,_start,callq,call | small,main,movl,other | small,main,decl,other | "
                "small,main,jne,cond jump",
                .tid = "11", .forwards = true, .count = 4);
    assert_rows(small_trace(), "instructions", "tid,mnemonic,operands",
                "11,syscall, | 21,movl,$0x3, %ecx", .count = 1);
}

TEST(the_first_item_is_the_change_of_cpu_and_events_are_not_counted) {
    const struct weft_trace *trace = small_trace();
    assert_rows(trace, "instructions", "id,kind,event,cpu",
                "0,event,CPU core changed,0 | 1,event,HW clock tick,0 | "
                "2,event,trace synchronization point,0 | 3,instruction,-,0",
                .tid = "11", .forwards = true, .events = true, .count = 1);
    assert_rows(trace, "instructions", "tid,cpu", "11,0 | 11,3 | 21,0", .forwards = true,
                .only_events = true, .where = "event == 'CPU core changed'");
}

TEST(id_and_skip_choose_where_to_start) {
    const struct weft_trace *trace = small_trace();
    assert_rows(trace, "instructions", "id", "5 | 4 | 3", .tid = "11", .id = "5");
    assert_rows(trace, "instructions", "id", "4 | 3", .tid = "11", .id = "0x6", .skip = 2);
    assert_rows(trace, "instructions", "id", "4", .tid = "11", .forwards = true, .skip = 4,
                .count = 1);
    assert_problem(table_problem(trace, "instructions", .tid = "11", .skip = UINT64_MAX),
                   WEFT_ERROR_NO_DATA, "no traced instruction is selected");
    assert_problem(table_problem(trace, "instructions", .tid = "11", .id = "99"), WEFT_ERROR_USAGE,
                   "invalid instruction id 99");
    assert_problem(table_problem(trace, "instructions", .tid = "11", .id = "-1"), WEFT_ERROR_USAGE,
                   "not '-1'");
    assert_problem(table_problem(trace, "instructions", .id = "1"), WEFT_ERROR_USAGE,
                   "choose one with --tid");
}

TEST(the_shared_selection_holds) {
    const struct weft_trace *trace = small_trace();
    assert_rows(trace, "instructions", "tid,function", "21,main | 21,_start", .pid = "20");
    assert_rows(trace, "instructions", "cpu", "0 | 0 | 0 | 0 | 0", .tid = "11", .cpu = "0");
    assert_rows(trace, "instructions", "tid", "21 | 21", .during = "traced_instructions == 2");
    // The first execution lasts 2005 ns.
    assert_rows(trace, "instructions", "cpu", "0 | 0 | 0 | 0 | 0", .time = "..2050ns");
    assert_rows(trace, "instructions", "cpu", "3", .tid = "11", .time = "2050ns..",
                .forwards = true, .count = 1);
    assert_problem(table_problem(trace, "instructions", .tid = "5"), WEFT_ERROR_NO_DATA,
                   "the traced tids are 11, 21");
}

TEST(an_error_is_a_row_and_what_is_unknown_is_null) {
    struct ptw *w = ptw_new();
    ptw_thread(w, 10, 11, ptw_example(32));
    ptw_overflow(w, 11, 500, 100);
    ptw_execute(w, 11, 0, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_rows(trace, "instructions", "error,cpu,tsc,time_ns,mnemonic", "overflow,-,-,-,-",
                .where = "kind == 'error'");
    assert_rows(trace, "instructions", "mnemonic,operands", "int,$0x80", .count = 1);
    assert_problem(table_problem(trace, "instructions", .time = "1ms.."), WEFT_ERROR_NO_DATA,
                   "has no clock");
}

TEST(a_trace_without_intel_pt_says_how_to_record_it) {
    assert_problem(table_problem(open_trace(pw_example()), "instructions"), WEFT_ERROR_NO_DATA,
                   "perf record -e intel_pt//u");
    assert_problem(table_problem(open_trace(pw_example()), "calls"), WEFT_ERROR_NO_DATA,
                   "perf record -e intel_pt//u");
}

static bool cancel(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)context;
    assert_true(done < total);
    return strcmp(stage, "following instructions") != 0;
}

TEST(a_long_walk_reports_progress_and_can_be_cancelled) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, ptw_example(64));
    ptw_execute(w, 11, 0, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_problem(table_problem(trace, "instructions", .cpu = "1", .progress = cancel),
                   WEFT_ERROR_CANCELLED, "following instructions");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rows_are_the_true_instructions_in_either_direction_and_any_order),
        cmocka_unit_test(instructions_have_names_and_text),
        cmocka_unit_test(the_first_item_is_the_change_of_cpu_and_events_are_not_counted),
        cmocka_unit_test(id_and_skip_choose_where_to_start),
        cmocka_unit_test(the_shared_selection_holds),
        cmocka_unit_test(an_error_is_a_row_and_what_is_unknown_is_null),
        cmocka_unit_test(a_trace_without_intel_pt_says_how_to_record_it),
        cmocka_unit_test(a_long_walk_reports_progress_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

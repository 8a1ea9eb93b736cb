/// The calls of an Intel PT trace. The programs are in assembly, so every count is known.
#include "analysis/call_walk.h"
#include "base/strbuf.h"
#include "support/pt_writer.h"
#include "support/tables.h"

/// `_start` has one instruction before `main`, and three after it.
static const struct ptw_run *assemble(const char *name, const char *code) {
    AUTO(strbuf_free) struct strbuf source = {0};
    strbuf_printf(&source,
                  "__asm__(\".macro fn name; .globl \\\\name; .type \\\\name, @function; "
                  "\\\\name: ; .endm; %s\");",
                  code);
    return ptw_program(name, 64, "", source.data);
}

static struct ptw *writer_of(const struct ptw_run *run) {
    struct ptw *w = ptw_new(.per_cpu = true);
    ptw_thread(w, 10, 11, run);
    return w;
}

static const struct weft_trace *trace_of(const struct ptw_run *run) {
    struct ptw *w = writer_of(run);
    ptw_execute(w, 11, 0, PTW_ALL);
    return open_trace(ptw_save_bundle(w));
}

static const struct ptw_run *nested(void) {
    return assemble("nested", "fn main; call outer; call leaf; ret; "
                              "fn outer; call leaf; jmp last; "
                              "fn leaf; jz 1f; 1: ret; "
                              "fn last; nop; nop; ret");
}

#define COUNTS "depth,function,instructions,self"
#define NESTED_CALLS                                                                               \
    "0,_start,16,4 | 1,main,12,3 | 2,outer,7,2 | 3,leaf,2,2 | 3,last,3,3 | 2,leaf,2,2"

TEST(calls_nest_and_a_tail_call_lies_in_its_maker) {
    const struct weft_trace *trace = trace_of(nested());
    assert_rows(trace, "calls", COUNTS, NESTED_CALLS);
    assert_rows(trace, "calls", "function,first_id,last_id,span",
                "_start,3,18,no-end | main,4,15,complete", .depth = 2);
}

TEST(a_change_of_cpu_breaks_no_call_and_its_duration_includes_the_wait) {
    struct ptw *w = writer_of(nested());
    ptw_execute(w, 11, 0, 4);
    ptw_execute(w, 11, 1, PTW_ALL);
    const struct weft_trace *trace = open_trace(ptw_save_bundle(w));
    assert_rows(trace, "calls", COUNTS, NESTED_CALLS);
    assert_rows(trace, "calls", "function", "_start | main | outer | leaf",
                .where = "duration_ns > 1us and function == 'leaf'");
    assert_rows(trace, "calls", "function,instructions,span",
                "_start,12,middle | main,9,no-start | outer,5,no-start | leaf,1,no-start | "
                "last,3,complete | leaf,2,complete",
                .cpu = "1");
}

TEST(a_limit_keeps_the_largest_calls_in_the_order_of_time) {
    assert_rows(trace_of(nested()), "calls", "function", "_start | main | outer | last",
                .limit = 4);
    assert_rows(trace_of(ptw_example(64)), "calls", "depth,function",
                "0,_start | 1,main | 2,recurse | 2,recurse", .limit = 4);
}

TEST(each_level_of_a_recursion_is_a_call) {
    const struct ptw_run *run =
        assemble("recursion", "fn main; mov $3, %ecx; call down; ret; "
                              "fn down; dec %ecx; jz 1f; call down; 1: ret");
    assert_rows(trace_of(run), "calls", COUNTS,
                "0,_start,18,4 | 1,main,14,3 | 2,down,11,4 | 3,down,7,4 | 4,down,3,3");
}

TEST(loops_cold_parts_and_calls_to_the_next_instruction_nest_nothing) {
    const struct ptw_run *run = assemble("plain", "fn main; mov $2, %ecx; call spin; ret; "
                                                  "fn spin; dec %ecx; jnz spin; call 1f; "
                                                  "1: pop %rax; jmp cold; 2: ret; "
                                                  "fn cold; jmp 2b");
    assert_rows(trace_of(run), "calls", COUNTS,
                "0,_start,16,4 | 1,main,12,3 | 2,spin,9,8 | 3,cold,1,1");
}

TEST(functions_that_jump_to_each_other_do_not_nest_for_ever) {
    const struct ptw_run *run = assemble("mutual", "fn main; mov $2, %ecx; call ping; ret; "
                                                   "fn ping; jmp pong; "
                                                   "fn pong; dec %ecx; jnz ping; ret");
    assert_rows(trace_of(run), "calls", "depth,function",
                "0,_start | 1,main | 2,ping | 3,pong | 2,ping | 3,pong");
}

TEST(a_retpoline_and_a_long_jump_keep_the_stack_right) {
    const struct ptw_run *run =
        assemble("unusual", "fn main; mov %rsp, %rbx; call thunk; 3: call leaf; ret; "
                            "fn thunk; call 1f; pause; 1: movq $away, (%rsp); ret; "
                            "fn away; mov %rbx, %rsp; jmp 3b; "
                            "fn leaf; ret");
    assert_rows(trace_of(run), "calls", "depth,function",
                "0,_start | 1,main | 2,thunk | 3,thunk | 3,away | 2,leaf");
}

TEST(after_an_error_the_functions_returned_into_hold_what_came_before) {
    struct ptw *w = writer_of(nested());
    ptw_overflow(w, 11, 3, 3); // From the branch in `leaf` to the second instruction of `last`.
    ptw_execute(w, 11, 0, PTW_ALL);
    assert_rows(open_trace(ptw_save_bundle(w)), "calls", "depth,function,instructions,span",
                "0,_start,4,no-end | 1,main,3,no-end | 2,outer,2,no-end | 3,leaf,1,no-end | "
                "0,_start,9,middle | 1,main,6,no-start | 2,last,2,no-start | 2,leaf,2,complete");
}

TEST(inlined_code_is_a_call_unless_it_is_folded) {
    const struct ptw_run *run = ptw_program(
        "inlining", 64, "-O1",
        "static inline __attribute__((always_inline)) void inner(void) { __asm__(\"nop; nop\"); }\n"
        "int main(void) { __asm__(\"nop\"); inner(); __asm__(\"nop\"); inner(); return 0; }");
    struct ptw *w = writer_of(run);
    ptw_execute(w, 11, 0, PTW_ALL);
    const char *path = ptw_save_bundle(w);
    assert_rows(open_trace(path), "calls", "depth,function,self",
                "0,_start,4 | 1,main,4 | 2,inner,2 | 2,inner,2", .where = "inlined");
    assert_rows(open_trace(path, .no_inline = true), "calls", "function,self", "_start,4 | main,8");
}

struct sums {
    uint64_t open, deepest, instructions, time;
};

static struct weft_error *count_begin(void *context, const struct traced_call *call) {
    struct sums *sums = context;
    assert_int_equal(call->depth, sums->open++);
    assert_in_range(call->time, sums->time, UNKNOWN - 1);
    sums->time = call->time;
    sums->deepest = MAX(sums->deepest, call->depth);
    return NULL;
}

static struct weft_error *count_end(void *context, const struct traced_call *call) {
    struct sums *sums = context;
    assert_int_equal(call->depth, --sums->open);
    assert_in_range(call->time, sums->time, UNKNOWN - 1);
    sums->time = call->time;
    sums->instructions += call->self;
    return NULL;
}

static struct sums walk(const struct weft_trace *trace) {
    struct sums sums = {0};
    AUTO(traced_threads_free) struct traced_threads threads = {0};
    AUTO(traced_code_free) struct traced_code code = traced_code_of(trace);
    assert_ok(traced_threads_init(&threads, trace, TABLE_OPTIONS()));
    struct call_visitor visitor = {count_begin, count_end, .context = &sums, .wants_times = true};
    assert_ok(call_walk(&threads, 0, &code, &visitor));
    assert_int_equal(sums.open, 0);
    return sums;
}

TEST(the_stream_of_calls_holds_every_instruction_once_and_time_never_goes_back) {
    struct ptw *w = ptw_new(.per_cpu = true, .mtc = true, .psb_period = 64, .interrupt_every = 41);
    ptw_thread(w, 10, 11, ptw_example(64));
    for (uint32_t i = 0; i < 12; i++)
        ptw_execute(w, 11, i % 4, 900);
    struct sums sums = walk(open_trace(ptw_save_perf(w, 0), .sysroot = "/"));
    assert_int_equal(sums.instructions, ptw_example(64)->count);
    assert_int_equal(sums.deepest, 2 + 80);
}

TEST(calls_may_nest_without_bound) {
    // One round is stepped through, and the others are made from it.
    const struct ptw_run *once = assemble("endless", "fn main; xor %ecx, %ecx; call down; ret; "
                                                     "fn down; jz 1f; call down; 1: ret");
    enum {
        ROUNDS = 300000,
    };
    uint64_t down = ptw_symbol(once, "down");
    AUTO_FREE struct ptw_step *steps = array_new(2 * ROUNDS, sizeof *steps);
    assert_non_null(steps);
    for (size_t i = 0; i < ROUNDS; i++) {
        steps[2 * i] = (struct ptw_step){down, 0, PTW_NOT_TAKEN};
        steps[2 * i + 1] = (struct ptw_step){down + 2, down + 7, PTW_CALL};
    }
    struct ptw_run run = {once->path, 64, steps, 2 * ROUNDS};
    struct ptw *w = writer_of(&run);
    ptw_execute(w, 11, 0, run.count - 1);
    assert_int_equal(walk(open_trace(ptw_save_bundle(w))).deepest, ROUNDS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_nest_and_a_tail_call_lies_in_its_maker),
        cmocka_unit_test(a_change_of_cpu_breaks_no_call_and_its_duration_includes_the_wait),
        cmocka_unit_test(a_limit_keeps_the_largest_calls_in_the_order_of_time),
        cmocka_unit_test(each_level_of_a_recursion_is_a_call),
        cmocka_unit_test(loops_cold_parts_and_calls_to_the_next_instruction_nest_nothing),
        cmocka_unit_test(functions_that_jump_to_each_other_do_not_nest_for_ever),
        cmocka_unit_test(a_retpoline_and_a_long_jump_keep_the_stack_right),
        cmocka_unit_test(after_an_error_the_functions_returned_into_hold_what_came_before),
        cmocka_unit_test(inlined_code_is_a_call_unless_it_is_folded),
        cmocka_unit_test(the_stream_of_calls_holds_every_instruction_once_and_time_never_goes_back),
        cmocka_unit_test(calls_may_nest_without_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

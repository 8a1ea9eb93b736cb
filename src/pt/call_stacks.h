/// Counts one thread's instructions by call stack, which it rebuilds from calls and returns.
///
/// Each distinct stack is stored once, and each distinct (stack, block) pair has a counter, so the
/// cost in memory does not follow the number of instructions.
#pragma once

#include "pt/decoder.h"

/// A place in the code, under its callers.
struct call_node {
    uint32_t parent; ///< Or NO_ID.
    uint32_t module;
    uint64_t offset;  ///< In the module.
    uint64_t address; ///< Of the instruction.
    uint64_t weight;  ///< How often it has run since the last call_stacks_collect().
    uint16_t depth;
    uint8_t length; ///< Of a call or a system call; 0 for an instruction that was interrupted.
    bool is_far;    ///< The callee was entered by a system call or an interrupt.
};

/// How the next block is reached.
enum arrival {
    ARRIVAL_PLAIN,
    ARRIVAL_CALL,
    ARRIVAL_RETURN,
    ARRIVAL_UNSEEN, ///< After a far branch, or code that is not in the trace.
};

/// A block that has run under one stack.
struct visit {
    uint64_t times; ///< Since the last call_stacks_collect().
    uint32_t count; ///< Of its instructions.
    uint32_t other; ///< Another with the same start, which an interrupt cut elsewhere.
    size_t first_leaf;
    uint32_t caller;  ///< After it.
    uint8_t too_deep; ///< How many of its calls that leaves out.
    uint8_t arrival;
};

/// Set it with call_stacks_start().
struct call_stacks {
    const struct weft_trace *trace;
    bool wants_callers;
    VEC(struct call_node) nodes; ///< A parent comes before its children.
    struct map frame_ids, node_ids, visit_ids;
    VEC(struct visit) visits;
    VEC(uint32_t) leaves; ///< The nodes of each visit's instructions.
    VEC(uint32_t) busy_visits;
    VEC(uint32_t) busy_nodes; ///< Those with a weight.

    struct code_context context;
    uint32_t caller; ///< The node of the innermost call, or NO_ID.
    uint64_t too_deep;
    uint32_t suspended[4]; ///< The callers that signals have set aside, the oldest first.
    size_t suspended_count;
    enum arrival arrival;
};

struct call_stacks call_stacks_start(const struct weft_trace *trace, bool wants_callers);

/// Counts the instructions of the decoder's segment, which follows the one before in its thread.
MUST_CHECK struct weft_error *call_stacks_add(struct call_stacks *stacks, const struct decoder *d);

/// Moves the counts to the weights of `busy_nodes`, which the caller takes and clears.
MUST_CHECK struct weft_error *call_stacks_collect(struct call_stacks *stacks);

void call_stacks_free(struct call_stacks *stacks);

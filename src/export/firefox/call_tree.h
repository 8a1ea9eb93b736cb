/// Stacks as a tree of functions, in which inlined ones have nodes of their own, and the part of
/// that tree which one thread uses.
#pragma once

#include "base/trie.h"
#include "export/walk.h"

/// A node that the thread uses. Its number, and its function's, are their positions in the lists.
struct used_call {
    uint32_t node;
    uint32_t parent, function; ///< Their numbers.
};

struct call_tree {
    const struct code *code;
    struct trie calls;       ///< Its labels are functions.
    uint32_t *node_of_stack; ///< Plus one.
    VEC(struct used_call) used_calls;
    VEC(uint32_t) used_functions;
    VEC(uint32_t) number_of_node; ///< Plus one.
    uint32_t *number_of_function; ///< Likewise.
    VEC(uint32_t) pending;        ///< Stacks or nodes whose callers must be dealt with first.
    struct steps steps;
};

/// The caller frees the tree, also on failure.
MUST_CHECK struct weft_error *call_tree_init(struct call_tree *tree, const struct code *code);

/// Gives the thread's number for the node of a stack, which may be NO_ID. Its callers get lower
/// ones.
MUST_CHECK struct weft_error *call_tree_use(struct call_tree *tree, uint32_t stack, uint32_t *ret);

/// Like stacks_prefetch(), for stacks that are about to be used.
void call_tree_prefetch(const struct call_tree *tree, uint32_t *lanes, size_t count);

/// Starts the numbers anew.
void call_tree_next_thread(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);

/// Stacks as a tree of functions, in which inlined ones have nodes of their own.
#pragma once

#include "export/walk.h"

struct call_node {
    uint32_t parent; ///< NO_ID for a root. It is lower than the node's own id.
    uint32_t function;
    uint32_t first_child;
};

struct call_tree {
    const struct code *code;
    VEC(struct call_node) nodes;
    uint32_t *node_of_stack;   ///< Plus one.
    struct map other_children; ///< By parent and function.
    VEC(uint32_t) new_stacks;
    struct steps steps;
};

/// The caller frees the tree, also on failure.
MUST_CHECK struct weft_error *call_tree_init(struct call_tree *tree, const struct code *code);

/// The node of a stack's leaf. `stack` may be NO_ID. Returns NO_ID if memory ran out.
uint32_t call_tree_find(struct call_tree *tree, uint32_t stack);

void call_tree_free(struct call_tree *tree);

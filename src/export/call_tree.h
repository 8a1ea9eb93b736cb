/// Stacks as a tree of functions, in which inlined ones have nodes of their own, and the part of
/// that tree which one thread uses.
#pragma once

#include "export/walk.h"

struct call_node {
    uint32_t parent; ///< NO_ID for a root. It is lower than the node's own id.
    uint32_t function;
    uint32_t first_child;
};

/// Numbers, from 0, those of some ids that one thread uses.
struct local_ids {
    VEC(uint32_t) list;
    VEC(uint32_t) positions; ///< By id. Those of earlier threads are told by not matching the list.
};

/// The number of an id, or NO_ID.
static inline uint32_t local_ids_find(const struct local_ids *ids, uint32_t id) {
    uint32_t position = id < ids->positions.count ? ids->positions.items[id] : NO_ID;
    return position < ids->list.count && ids->list.items[position] == id ? position : NO_ID;
}

struct call_tree {
    const struct code *code;
    VEC(struct call_node) nodes;
    uint32_t *node_of_stack;   ///< Plus one.
    struct map other_children; ///< By parent and function.
    struct local_ids used_nodes, used_functions;
    VEC(uint32_t) pending; ///< Stacks or nodes whose callers must be dealt with first.
    struct steps steps;
};

/// The caller frees the tree, also on failure.
MUST_CHECK struct weft_error *call_tree_init(struct call_tree *tree, const struct code *code);

/// Gives the thread's number for the node of a stack, which may be NO_ID. Its callers get lower
/// ones.
MUST_CHECK struct weft_error *call_tree_use(struct call_tree *tree, uint32_t stack, uint32_t *ret);

/// Starts the numbers anew.
static inline void call_tree_next_thread(struct call_tree *tree) {
    tree->used_nodes.list.count = tree->used_functions.list.count = 0;
}

void call_tree_free(struct call_tree *tree);

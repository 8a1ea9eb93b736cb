/// A tree in which the children of a node are told apart by their labels. A zeroed one is empty.
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct trie_node {
    uint32_t parent; ///< NO_ID for a root. It is lower than the node's own id.
    uint32_t label;
};

struct trie {
    VEC(struct trie_node) nodes;
    struct map branches; ///< The nodes that do not come right after their parent.
};

/// The child of a node, or a root if `parent` is NO_ID. A new one gets the next id. NO_ID if memory
/// ran out.
///
/// Paths are mostly new from some node on. Such nodes are found by position, and never reach the
/// map.
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label) {
    const struct trie_node *nodes = trie->nodes.items;
    uint32_t next = parent + 1;
    uint32_t added = (uint32_t)trie->nodes.count;
    if (next != added) {
        bool follows = nodes[next].parent == parent && nodes[next].label == label;
        uint32_t known = follows ? next : map_get(&trie->branches, parent, label);
        if (known != NO_ID)
            return known;
    }
    bool is_kept = added != NO_ID && vec_push(&trie->nodes, (struct trie_node){parent, label}) &&
                   (next == added || map_put(&trie->branches, parent, label, added));
    return is_kept ? added : NO_ID;
}

static inline void trie_free(struct trie *trie) {
    vec_free(&trie->nodes);
    map_free(&trie->branches);
}

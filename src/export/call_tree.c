#include "export/call_tree.h"

#include "base/pages.h"

struct weft_error *call_tree_init(struct call_tree *tree, const struct code *code) {
    tree->code = code;
    TRY_ALLOC(tree->node_of_stack =
                  prefer_huge_pages(array_new(code->stacks.count, sizeof *tree->node_of_stack)));
    return NULL;
}

/// Most nodes have one child, and so never reach the map.
static uint32_t find_child(struct call_tree *tree, uint32_t parent, uint32_t function) {
    uint32_t first = parent == NO_ID ? NO_ID : tree->nodes.items[parent].first_child;
    if (first != NO_ID && tree->nodes.items[first].function == function)
        return first;
    bool is_first = parent != NO_ID && first == NO_ID;
    uint32_t id = is_first ? NO_ID : map_get(&tree->other_children, parent, function);
    if (id != NO_ID)
        return id;

    id = (uint32_t)tree->nodes.count;
    if (id == NO_ID || !vec_push(&tree->nodes, (struct call_node){parent, function, NO_ID}))
        return NO_ID;
    if (is_first)
        tree->nodes.items[parent].first_child = id;
    return is_first || map_put(&tree->other_children, parent, function, id) ? id : NO_ID;
}

/// The node that the leaf frame of a stack leads to from the node of its caller.
static uint32_t descend(struct call_tree *tree, uint32_t node, uint32_t stack) {
    const struct code *code = tree->code;
    if (!steps_read(&tree->steps, code, stack, caller_stack(code, stack)))
        return NO_ID;
    for (size_t i = tree->steps.list.count; i-- > 0;) {
        uint32_t function = code->places.items[tree->steps.list.items[i].place].function;
        node = find_child(tree, node, function);
        if (node == NO_ID)
            break;
    }
    return node;
}

/// The node of a stack's leaf, or NO_ID if memory ran out.
static uint32_t find_node(struct call_tree *tree, uint32_t stack) {
    if (stack == NO_ID)
        return descend(tree, NO_ID, NO_ID);
    tree->pending.count = 0;
    for (; stack != NO_ID && !tree->node_of_stack[stack];
         stack = tree->code->stacks.items[stack].parent) {
        if (!vec_push(&tree->pending, stack))
            return NO_ID;
    }
    uint32_t node = stack == NO_ID ? NO_ID : tree->node_of_stack[stack] - 1;
    for (size_t i = tree->pending.count; i-- > 0;) {
        node = descend(tree, node, tree->pending.items[i]);
        if (node == NO_ID)
            break;
        tree->node_of_stack[tree->pending.items[i]] = node + 1;
    }
    return node;
}

static bool local_ids_add(struct local_ids *ids, uint32_t id) {
    if (local_ids_find(ids, id) != NO_ID)
        return true;
    if (!vec_extend(&ids->positions, (size_t)id + 1))
        return false;
    ids->positions.items[id] = (uint32_t)ids->list.count;
    return vec_push(&ids->list, id);
}

struct weft_error *call_tree_use(struct call_tree *tree, uint32_t stack, uint32_t *ret) {
    uint32_t leaf = find_node(tree, stack);
    TRY_ALLOC(leaf != NO_ID);
    const struct call_node *nodes = tree->nodes.items;
    tree->pending.count = 0;
    for (uint32_t node = leaf; node != NO_ID && local_ids_find(&tree->used_nodes, node) == NO_ID;
         node = nodes[node].parent)
        TRY_ALLOC(vec_push(&tree->pending, node));
    for (size_t i = tree->pending.count; i-- > 0;) {
        uint32_t node = tree->pending.items[i];
        TRY_ALLOC(local_ids_add(&tree->used_nodes, node) &&
                  local_ids_add(&tree->used_functions, nodes[node].function));
    }
    *ret = local_ids_find(&tree->used_nodes, leaf);
    return NULL;
}

static void local_ids_free(struct local_ids *ids) {
    vec_free(&ids->list);
    vec_free(&ids->positions);
}

void call_tree_free(struct call_tree *tree) {
    vec_free(&tree->nodes);
    free(tree->node_of_stack);
    map_free(&tree->other_children);
    local_ids_free(&tree->used_nodes);
    local_ids_free(&tree->used_functions);
    vec_free(&tree->pending);
    steps_free(&tree->steps);
}

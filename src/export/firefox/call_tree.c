#include "export/firefox/call_tree.h"

#include "base/pages.h"

struct weft_error *call_tree_init(struct call_tree *tree, const struct code *code) {
    tree->code = code;
    TRY_ALLOC(tree->node_of_stack =
                  prefer_huge_pages(array_new(code->stacks.count, sizeof *tree->node_of_stack)));
    TRY_ALLOC(tree->number_of_function = array_new(code->functions.count, sizeof(uint32_t)));
    return NULL;
}

/// The node that the leaf frame of a stack leads to from the node of its caller.
static uint32_t descend(struct call_tree *tree, uint32_t node, uint32_t stack) {
    const struct code *code = tree->code;
    if (!steps_read(&tree->steps, code, stack, caller_stack(code, stack)))
        return NO_ID;
    for (size_t i = tree->steps.list.count; i-- > 0;) {
        uint32_t function = code->places.items[tree->steps.list.items[i].place].function;
        node = trie_child(&tree->calls, node, function);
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

/// Numbers a node whose parent has the number `parent`.
static bool use_node(struct call_tree *tree, uint32_t node, uint32_t parent) {
    uint32_t function = tree->calls.nodes.items[node].label;
    uint32_t *number = &tree->number_of_function[function];
    if (!*number) {
        if (!vec_push(&tree->used_functions, function))
            return false;
        *number = (uint32_t)tree->used_functions.count;
    }
    tree->number_of_node.items[node] = (uint32_t)tree->used_calls.count + 1;
    return vec_push(&tree->used_calls, (struct used_call){node, parent, *number - 1});
}

struct weft_error *call_tree_use(struct call_tree *tree, uint32_t stack, uint32_t *ret) {
    uint32_t node = find_node(tree, stack);
    TRY_ALLOC(node != NO_ID && vec_extend(&tree->number_of_node, tree->calls.nodes.count));
    const uint32_t *numbers = tree->number_of_node.items;
    tree->pending.count = 0;
    for (; node != NO_ID && !numbers[node]; node = tree->calls.nodes.items[node].parent)
        TRY_ALLOC(vec_push(&tree->pending, node));
    *ret = node == NO_ID ? NO_ID : numbers[node] - 1;
    for (size_t i = tree->pending.count; i-- > 0;) {
        TRY_ALLOC(use_node(tree, tree->pending.items[i], *ret));
        *ret = (uint32_t)tree->used_calls.count - 1;
    }
    return NULL;
}

void call_tree_prefetch(const struct call_tree *tree, uint32_t *lanes, size_t count) {
    const struct trie_node *nodes = tree->calls.nodes.items;
    for (size_t i = 0; i < count; i++)
        lanes[i] = lanes[i] == NO_ID ? NO_ID : tree->node_of_stack[lanes[i]] - 1;
    while (count > 1) {
        size_t walking = count;
        count = 0;
        for (size_t i = 0; i < walking; i++) {
            if (lanes[i] == NO_ID || tree->number_of_node.items[lanes[i]])
                continue;
            uint32_t parent = lanes[count++] = nodes[lanes[i]].parent;
            if (parent != NO_ID) {
                prefetch(&nodes[parent]);
                prefetch(&tree->number_of_node.items[parent]);
            }
        }
    }
}

void call_tree_next_thread(struct call_tree *tree) {
    while (tree->used_calls.count)
        tree->number_of_node.items[tree->used_calls.items[--tree->used_calls.count].node] = 0;
    while (tree->used_functions.count)
        tree->number_of_function[tree->used_functions.items[--tree->used_functions.count]] = 0;
}

void call_tree_free(struct call_tree *tree) {
    trie_free(&tree->calls);
    free(tree->node_of_stack);
    vec_free(&tree->used_calls);
    vec_free(&tree->used_functions);
    vec_free(&tree->number_of_node);
    free(tree->number_of_function);
    vec_free(&tree->pending);
    steps_free(&tree->steps);
}

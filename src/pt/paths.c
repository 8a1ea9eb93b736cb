/// Joins the blocks that a few outcomes lead through into paths, where the code is hot.
#include "pt/graph.h"
#include "pt/packet.h"

enum {
    MOST_PATHS = 4096 * PATHS_PER_BLOCK,
    MOST_INSTRUCTIONS = 1 << 21, ///< Of a graph that still gets paths.
};

static struct weft_error *append_block(struct graph *graph, const struct block *block) {
    size_t end = graph->addresses.count;
    TRY_ALLOC(vec_reserve(&graph->addresses, end + block->count + GRAPH_SPARE_ADDRESSES) &&
              vec_reserve(&graph->opcodes, end + block->count));
    memcpy(graph->addresses.items + end, graph->addresses.items + block->first,
           block->count * sizeof(uint64_t));
    memcpy(graph->opcodes.items + end, graph->opcodes.items + block->first,
           block->count * sizeof(struct pt_opcode));
    graph->addresses.count = graph->opcodes.count = end + block->count;
    return NULL;
}

/// Takes the path through its next block, if it can hold that.
static bool extend(struct path *path, const struct block *block, bool taken) {
    bool returns = block->end == BLOCK_RETURN && taken;
    if ((!returns && block->end != BLOCK_CONDITIONAL && block->end != BLOCK_DIRECT) ||
        (block->after_call && path->after_call) || path->count + block->count > LONGEST_BLOCK)
        return false;
    path->count = (uint8_t)(path->count + block->count);
    path->outcomes = (uint8_t)(path->outcomes + (block->end != BLOCK_DIRECT));
    path->after_call |= block->after_call;
    path->next = returns ? path->after_call : block->next[taken && block->end != BLOCK_DIRECT];
    if (returns)
        path->after_call = 0;
    return true;
}

/// Blocks that are still unbuilt end a path: they would be built in the middle of its addresses.
static struct weft_error *fill_path(struct graph *graph, uint32_t id, uint64_t outcomes,
                                    struct path *ret) {
    struct path path = {.first = (uint32_t)graph->addresses.count, .next = id, .is_built = true};
    while (path.next && outcomes << path.outcomes != NO_OUTCOMES &&
           graph->addresses.count < MOST_INSTRUCTIONS) {
        const struct block *block = &graph->blocks.items[path.next];
        if (!extend(&path, block, outcomes << path.outcomes >> 63))
            break;
        TRY(append_block(graph, block));
    }
    *ret = path;
    return NULL;
}

struct weft_error *graph_add_path(struct graph *graph, uint32_t id, uint64_t outcomes) {
    struct block *block = &graph->blocks.items[id];
    if (!block->paths) {
        size_t first = MAX(graph->paths.count, PATHS_PER_BLOCK);
        block->heat = 0;
        if (first == MOST_PATHS)
            return NULL;
        TRY_ALLOC(vec_extend(&graph->paths, first + PATHS_PER_BLOCK));
        block->paths = (uint32_t)(first * sizeof(struct path));
    }
    size_t index = path_index(outcomes);
    return fill_path(graph, id, (uint64_t)index << PATH_SHIFT,
                     &graph->paths.items[block->paths / sizeof(struct path) + index]);
}

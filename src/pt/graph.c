#include "pt/graph.h"

enum {
    /// From this length a block ends at its next jump, so that the blocks of a loop soon repeat.
    LONG_BLOCK = 32,
    LARGE_GRAPH = 1 << 22,
    LARGEST_GRAPH = 1 << 30,
    LONGEST_INSTRUCTION = 15,
};

struct weft_error *graph_find(struct graph *graph, struct code_context context, uint64_t address,
                              uint32_t *ret) {
    uint32_t key = graph_key(context, address);
    if ((*ret = map_get(&graph->ids, address, key)) != NO_ID)
        return NULL;
    *ret = (uint32_t)MAX(graph->blocks.count, 1);
    TRY_ALLOC(*ret < LARGEST_GRAPH && vec_extend(&graph->blocks, (size_t)*ret + 1) &&
              map_put(&graph->ids, address, key, *ret));
    graph->blocks.items[*ret] = (struct block){.end = BLOCK_UNBUILT, .address = address};
    return NULL;
}

/// A block while it is being built.
struct draft {
    struct graph *graph;
    struct code_context context;
    struct block block;
    uint64_t address; ///< Of the next instruction.
    struct cursor code;
};

static struct weft_error *find(const struct draft *draft, uint64_t address, uint32_t *ret) {
    return graph_find(draft->graph, draft->context, address, ret);
}

/// Ends the block before the next instruction. `why` is for a block that is still empty.
static struct weft_error *cut(struct draft *draft, enum block_end why) {
    draft->block.end = (uint8_t)(draft->block.count ? BLOCK_DIRECT : why);
    return draft->block.count ? find(draft, draft->address, &draft->block.next[0]) : NULL;
}

static struct weft_error *append(struct draft *draft, const struct x86_branch *branch) {
    struct graph *graph = draft->graph;
    struct pt_opcode opcode = {(uint8_t)branch->length, (uint8_t)branch->flow};
    TRY_ALLOC(graph->addresses.count < LARGEST_GRAPH &&
              vec_reserve(&graph->addresses, graph->addresses.count + 1 + GRAPH_SPARE_ADDRESSES) &&
              vec_push(&graph->opcodes, opcode));
    graph->addresses.items[graph->addresses.count++] = draft->address;
    draft->block.count++;
    draft->address += branch->length;
    cursor_skip(&draft->code, branch->length);
    return NULL;
}

static struct weft_error *follow(struct draft *draft, const struct x86_branch *branch) {
    struct block *block = &draft->block;
    switch (branch->flow) {
    case X86_FLOW_OTHER:
        return NULL;
    case X86_FLOW_COND_JUMP:
        block->end = BLOCK_CONDITIONAL;
        TRY(find(draft, draft->address, &block->next[0]));
        return find(draft, branch->target, &block->next[1]);
    case X86_FLOW_RETURN:
        block->end = BLOCK_RETURN;
        return NULL;
    case X86_FLOW_CALL:
    case X86_FLOW_JUMP:
        break;
    default:
        block->end = BLOCK_FAR;
        return NULL;
    }
    // A call to the next instruction only fetches its own address, and has no return.
    if (branch->flow == X86_FLOW_CALL && branch->target != draft->address) {
        block->call = (uint8_t)(block->count - 1);
        TRY(find(draft, draft->address, &block->after_call));
    }
    if (branch->target == UNKNOWN) {
        block->end = BLOCK_INDIRECT;
        return NULL;
    }
    draft->address = branch->target;
    draft->code.at = draft->code.end;
    return block->count < LONG_BLOCK ? NULL : cut(draft, BLOCK_DIRECT);
}

static struct weft_error *add_instruction(struct draft *draft) {
    struct pt_program *program = draft->graph->program;
    bool in_kernel = is_kernel_address(draft->address);
    if (draft->block.count == LONGEST_BLOCK || in_kernel != is_kernel_address(draft->block.address))
        return cut(draft, BLOCK_DIRECT);
    if (cursor_left(&draft->code) < LONGEST_INSTRUCTION)
        TRY(program_code(program, draft->context.image, draft->address, &draft->code));
    if (!cursor_left(&draft->code))
        return cut(draft, BLOCK_NO_CODE);

    enum code_machine machine = in_kernel ? MACHINE_X86_64 : draft->context.machine;
    struct x86_branch branch;
    if (machine == MACHINE_UNKNOWN ||
        !x86_decode_flow(machine == MACHINE_X86 ? program->decoder_32 : program->decoder_64,
                         draft->code, draft->address, &branch))
        return cut(draft, BLOCK_BAD_CODE);
    if (branch.flow == X86_FLOW_CALL && draft->block.after_call)
        return cut(draft, BLOCK_DIRECT);
    TRY(append(draft, &branch));
    return follow(draft, &branch);
}

static struct weft_error *build_one(struct graph *graph, struct code_context context, uint32_t id) {
    struct draft draft = {.graph = graph, .context = context, .block = graph->blocks.items[id]};
    draft.address = draft.block.address;
    draft.code = cursor_over(NULL, 0, false);
    draft.block.first = (uint32_t)graph->addresses.count;
    while (draft.block.end == BLOCK_UNBUILT)
        TRY(add_instruction(&draft));
    graph->blocks.items[id] = draft.block;
    return NULL;
}

struct weft_error *graph_build(struct graph *graph, struct code_context context, uint32_t id) {
    // The new chain counts as endless until it has been seen to end, which also finds a cycle.
    size_t length = 0;
    uint32_t last = id;
    for (; graph->blocks.items[last].end == BLOCK_UNBUILT; length++) {
        TRY(build_one(graph, context, last));
        struct block *block = &graph->blocks.items[last];
        if (block->end != BLOCK_DIRECT)
            break;
        block->end = BLOCK_ENDLESS;
        last = block->next[0];
    }
    struct block *blocks = graph->blocks.items;
    if (blocks[last].end == BLOCK_ENDLESS)
        return NULL;
    for (; length > 0; length--, id = blocks[id].next[0])
        blocks[id].end = BLOCK_DIRECT;
    return NULL;
}

void graph_trim(struct graph *graph) {
    if (graph->addresses.count + graph->blocks.count >= LARGE_GRAPH)
        graph_free(graph);
}

void graph_free(struct graph *graph) {
    vec_free(&graph->blocks);
    vec_free(&graph->addresses);
    vec_free(&graph->opcodes);
    vec_free(&graph->paths);
    map_free(&graph->ids);
}

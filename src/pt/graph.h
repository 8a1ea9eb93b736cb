/// The traced code as a graph of blocks, each disassembled once, when it is first reached.
///
/// A block runs through direct jumps, and one direct call, up to the next instruction whose outcome
/// takes a packet. A branch outcome is then one step in an array, and a target one look-up.
/// From a hot block, a whole packet of outcomes is one step, along a path that is kept.
/// What a block holds depends only on its address, so every graph gives the same instructions.
#pragma once

#include "base/map.h"
#include "pt/cursor.h"
#include "pt/program.h"

/// A range of the graph's instructions.
struct pt_step {
    uint32_t first, count;
};

/// How a block ends.
enum block_end {
    BLOCK_CONDITIONAL, ///< `next` is indexed by the outcome.
    BLOCK_RETURN,
    BLOCK_INDIRECT,
    BLOCK_DIRECT, ///< `next[0]` follows without a packet.
    BLOCK_FAR,
    BLOCK_ENDLESS, ///< As BLOCK_DIRECT, but no block that follows ever takes a packet.
    BLOCK_NO_CODE, ///< This and the rest have no instructions.
    BLOCK_BAD_CODE,
    BLOCK_UNBUILT,
};

/// Blocks are numbered from 1, so that 0 is none.
struct block {
    uint32_t first; ///< Among the graph's instructions.
    uint32_t next[2];
    uint32_t after_call; ///< The block that its call returns to, or 0.
    uint32_t paths;      ///< The offset in bytes of its table among the graph's paths, or 0.
    uint8_t count;
    uint8_t end;  ///< An enum block_end.
    uint8_t call; ///< The index of that call among its instructions.
    uint8_t heat; ///< How often it has used an outcome, while it has no paths.
    uint64_t address;
};

/// The blocks that up to six outcomes lead through, with a copy of their instructions.
struct path {
    uint32_t first;
    uint32_t next;       ///< The block after it, or 0 if it ends in a return from an earlier call.
    uint32_t after_call; ///< Of the call that it leaves open, or 0.
    uint8_t count;       ///< Of instructions. If it is 0, only single blocks can go on.
    uint8_t outcomes;    ///< How many it uses.
    bool is_built;
};

/// What gives an address its meaning.
struct code_context {
    uint32_t image;
    enum code_machine machine;
};

enum {
    LONGEST_BLOCK = 255,
    HOT_BLOCK = 128,
    PATHS_PER_BLOCK = 128,
    PATH_SHIFT = 57,
    GRAPH_SPARE_ADDRESSES = 8, ///< So many can be read from any instruction on.
};

/// Set `program`, and zero the rest.
struct graph {
    struct pt_program *program;
    VEC(struct block) blocks;
    VEC(uint64_t) addresses;
    VEC(struct pt_opcode) opcodes;
    VEC(struct path) paths;
    struct map ids; ///< By address and graph_key().
};

/// The kernel's blocks are the same in every process.
static inline uint32_t graph_key(struct code_context context, uint64_t address) {
    return is_kernel_address(address) ? 0 : (context.image + 2) << 2 | context.machine;
}

/// Gives the block at an address, which may be unbuilt.
MUST_CHECK struct weft_error *graph_find(struct graph *graph, struct code_context context,
                                         uint64_t address, uint32_t *ret);

/// Builds a block, unless it is built, and all that follow it without a packet.
MUST_CHECK struct weft_error *graph_build(struct graph *graph, struct code_context context,
                                          uint32_t id);

/// In a block's table, the path for the first six of some outcomes.
static inline size_t path_index(uint64_t outcomes) {
    return outcomes >> PATH_SHIFT | (outcomes << (64 - PATH_SHIFT) != 0);
}

/// Makes a block hot, unless too many are, and builds its path for these outcomes.
MUST_CHECK struct weft_error *graph_add_path(struct graph *graph, uint32_t id, uint64_t outcomes);

/// Empties a graph that has grown large.
void graph_trim(struct graph *graph);

void graph_free(struct graph *graph);

static inline bool block_needs_no_packet(const struct block *block) {
    return block->end == BLOCK_DIRECT || block->end == BLOCK_ENDLESS;
}

/// Turns packets into steps through the block graph, a segment at a time.
///
/// A segment is a short stretch of one PSB block, in one turn and one image. Decoding it depends
/// on nothing but its checkpoint, so the first pass keeps checkpoints, and cursors decode again.
#pragma once

#include "pt/clock.h"
#include "pt/graph.h"
#include "pt/turns.h"

enum flow_state {
    FLOW_OFF,
    FLOW_ON,
    FLOW_INTERRUPTED, ///< A FUP has said where; a TIP or a TIP.PGD will say whither.
    FLOW_LOST,        ///< It is on, but the address is unknown until the next TIP.
    FLOW_OVERFLOWED,  ///< Likewise, until the next FUP or TIP.PGE.
};

/// What is still to be told before the next item.
enum {
    PENDING_READING = 1,
    PENDING_TICK = 2,
    PENDING_SYNC = 4,
};

enum {
    RETURN_STACK_DEPTH = 64,
};

/// The decoder's state between segments, but for the return stack.
struct checkpoint {
    size_t psb, offset, end; ///< The PSB block, and the next packet in it.
    uint64_t outcomes, last_address;
    uint64_t address; ///< Of the next instruction.
    struct pt_clock clock;
    uint32_t stream, turn;
    struct code_context context;
    uint8_t flow, next_machine, pending, item_size;
    uint8_t return_count;
    bool fup_is_bound;   ///< The next FUP is part of another packet, and changes no flow.
    bool is_aborting;    ///< The interruption is the abort of a transaction.
    bool is_quiet;       ///< No instruction has followed the last error, so another adds nothing.
    bool is_starting;    ///< No instruction has followed the PSB.
    bool clock_is_fresh; ///< As in a turn_query.
};

/// A step with this bit in `first` stands for a mark.
#define STEP_MARK ((uint32_t)1 << 31)

/// An event or an error. With WEFT_ITEM_NONE it is an interrupt into traced code, and no item.
struct mark {
    enum weft_item_kind kind;
    enum weft_event event;
    enum pt_error error;
    uint64_t address; ///< For WEFT_EVENT_SYNC_POINT, the offset.
};

/// The clock's value from an item of the segment on.
struct clock_reading {
    uint64_t item, tsc;
};

/// Set `graph.program` and `turns`, and zero the rest.
struct decoder {
    struct graph graph;
    const struct turns *turns; ///< By stream.

    bool by_blocks; ///< Each step is to be one block, or its start, and never a path.

    // The last segment.
    VEC(struct pt_step) steps;
    VEC(struct mark) marks;
    VEC(struct clock_reading) readings;
    uint64_t items;
    uint32_t turn;
    struct code_context context;
    bool block_is_over; ///< It was the last of its PSB block.

    struct checkpoint state;
    uint32_t block;                  ///< At `state.address`, while the flow is on.
    uint32_t returns[UINT8_MAX + 1]; ///< A ring of blocks, with a 0 below the oldest.
    uint8_t top;
    size_t next_reading_offset; ///< `next_reading` holds for the packets before this.
    uint64_t next_reading;
};

/// Decodes one segment. `returns` has the checkpoint's return addresses, the newest first.
MUST_CHECK struct weft_error *decoder_run(struct decoder *decoder, const struct checkpoint *from,
                                          const uint64_t *returns);

/// The checkpoint of the segment that follows, unless `block_is_over`.
void decoder_save(const struct decoder *decoder, struct checkpoint *checkpoint,
                  uint64_t returns[RETURN_STACK_DEPTH]);

void decoder_free(struct decoder *decoder);

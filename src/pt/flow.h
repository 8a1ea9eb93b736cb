/// The decoder's moves through the graph. decoder.c says which packet calls for which.
#pragma once

#include "pt/decoder.h"

/// Follows branch outcomes and near targets for as long as nothing else comes between. It reads no
/// packet from the offset `end` on.
MUST_CHECK struct weft_error *flow_run(struct decoder *d, size_t end);

/// Adds the items that were held back until there was something to put after them.
MUST_CHECK struct weft_error *flow_announce(struct decoder *d);

MUST_CHECK struct weft_error *flow_mark(struct decoder *d, struct mark mark);

/// Adds an error, and forgets the address and the return stack.
MUST_CHECK struct weft_error *flow_fail(struct decoder *d, enum pt_error error, uint64_t address);

/// Fails for the reason that keeps the current block from using the next packet.
MUST_CHECK struct weft_error *flow_fail_here(struct decoder *d);

/// Runs up to an address, unless a branch that needs a packet comes first. Says whether it did.
MUST_CHECK struct weft_error *flow_run_to(struct decoder *d, uint64_t address, bool *ret);

/// The same, but it fails if the address is not reached.
MUST_CHECK struct weft_error *flow_arrive(struct decoder *d, uint64_t address);

/// Runs through the next branch that needs a packet, which may be conditional only if `any`.
MUST_CHECK struct weft_error *flow_branch(struct decoder *d, bool any);

/// Goes on at an address, in what may be another context.
MUST_CHECK struct weft_error *flow_jump(struct decoder *d, struct code_context context,
                                        uint64_t address);

static inline const struct block *flow_block(const struct decoder *d) {
    return &d->graph.blocks.items[d->block];
}

static inline const struct weft_trace *decoder_trace(const struct decoder *d) {
    return d->graph.program->trace;
}

static inline const struct pt_stream *decoder_stream(const struct decoder *d) {
    return &decoder_trace(d)->pt.streams.items[d->state.stream];
}

/// The two steps of interning, which chains.c takes for every address. They are here to be inlined.
#pragma once

#include "model/builder_state.h"

/// The key of an address space among `recent_frames`. `space` may be NULL.
static inline uint32_t space_version(const struct address_space *space) {
    return space ? space->version : NO_ID;
}

/// frame_at() for an address that is not among the recent ones.
uint32_t remember_frame(struct builder *b, const struct address_space *space, uint64_t address);

/// The frame of an address. A profile meets the same few again and again.
static inline uint32_t frame_at(struct builder *b, const struct address_space *space,
                                uint64_t address) {
    uint32_t frame = map_get(&b->recent_frames, address, space_version(space));
    return LIKELY(frame != NO_ID) ? frame : remember_frame(b, space, address);
}

/// The stack of a frame under `parent`, or NO_ID if there is none yet.
///
/// Most stacks are made right after their parent, as part of a chain that is new from some frame
/// on. Those are found by position and never enter the map, which keeps it small.
static inline uint32_t known_stack(const struct builder *b, uint32_t parent, uint32_t frame) {
    const struct code *code = &b->trace->code;
    uint32_t next = parent + 1;
    if (next == code->stacks.count)
        return NO_ID;
    if (code->stacks.items[next].parent == parent && code->stacks.items[next].frame == frame)
        return next;
    return map_get(&b->stack_ids, key_of_pair(parent, frame), 0);
}

/// The same, but it is made if need be.
static inline uint32_t intern_stack(struct builder *b, uint32_t parent, uint32_t frame) {
    uint32_t id = known_stack(b, parent, frame);
    if (id != NO_ID)
        return id;
    struct code *code = &b->trace->code;
    id = (uint32_t)code->stacks.count;
    bool added = id < NO_ID - 1 && vec_push(&code->stacks, (struct stack){parent, frame}) &&
                 (parent + 1 == id || map_put(&b->stack_ids, key_of_pair(parent, frame), 0, id));
    return check(b, added) ? id : NO_ID;
}

/// The two steps of interning, which chains.c takes for every address. They are here to be inlined.
#pragma once

#include "model/builder_state.h"

/// Puts what holds an address into `entry`.
void remember_mapping(const struct builder *b, const struct address_space *space, uint64_t address,
                      struct recent_mapping *entry);

/// Adds a frame that is not yet there.
uint32_t add_frame(struct builder *b, uint64_t offset, uint32_t module);

/// An address, as frames know it.
struct frame_key {
    uint64_t offset;
    uint32_t module;
};

/// `space` may be NULL.
static inline struct frame_key locate_address(struct builder *b, const struct address_space *space,
                                              uint64_t address) {
    if (UNLIKELY(!space))
        return (struct frame_key){address, NO_ID};
    // A profile meets the same few mappings again and again.
    uint64_t hash = ((address >> 20) + ((uint64_t)space->version << 32)) * 0x9e3779b97f4a7c15U;
    struct recent_mapping *entry = &b->recent_mappings[(hash >> 52) % RECENT_MAPPINGS];
    if (UNLIKELY(entry->version != space->version || address - entry->start >= entry->size))
        remember_mapping(b, space, address, entry);
    return (struct frame_key){address + entry->bias, entry->module};
}

static inline uint32_t frame_at(struct builder *b, const struct address_space *space,
                                uint64_t address) {
    struct frame_key key = locate_address(b, space, address);
    uint32_t frame = map_get(&b->frame_ids, key.offset, key.module);
    return LIKELY(frame != NO_ID) ? frame : add_frame(b, key.offset, key.module);
}

static inline void prefetch_frame(struct builder *b, const struct address_space *space,
                                  uint64_t address) {
    struct frame_key key = locate_address(b, space, address);
    map_prefetch(&b->frame_ids, key.offset, key.module);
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
    return map_get(&b->stack_ids, parent, frame);
}

/// The same, but it is made if need be.
static inline uint32_t intern_stack(struct builder *b, uint32_t parent, uint32_t frame) {
    uint32_t id = known_stack(b, parent, frame);
    if (id != NO_ID)
        return id;
    struct code *code = &b->trace->code;
    id = (uint32_t)code->stacks.count;
    bool added = id < NO_ID - 1 && vec_push(&code->stacks, (struct stack){parent, frame}) &&
                 (parent + 1 == id || map_put(&b->stack_ids, parent, frame, id));
    return check(b, added) ? id : NO_ID;
}

/// Turns chains of addresses into stacks.
///
/// Each step of that is a cache miss which depends on the one before. So the chains of samples wait
/// until there is a batch, and then take each step together, which lets their misses overlap.
#include "model/stack_ids.h"

static const struct address_space *space_of_lookup(const struct chain_lookup *lookup) {
    return lookup->space.version == NO_ID ? NULL : &lookup->space;
}

/// Whole chains of callers are remembered by a fingerprint of 96 bits, a sum of products as in the
/// NH hash. With secret keys, two chains of any trace share one less often than memory fails.
static void take_fingerprint(const struct builder *b, const struct chain *chain,
                             struct chain_lookup *lookup) {
    __extension__ typedef unsigned __int128 wide;
    const uint64_t *keys = b->chain_keys;
    uint64_t first = key_of_pair(lookup->stack, lookup->space.version);
    uint64_t second = chain->count;
    for (size_t at = 1; at < chain->count;) {
        wide sum = (wide)(first + keys[0]) * (second + keys[1]);
        size_t key = 2;
        for (; key < CHAIN_KEYS && at + 1 < chain->count; key += 2, at += 2)
            sum += (wide)(chain->addresses[at] + keys[key]) *
                   (chain->addresses[at + 1] + keys[key + 1]);
        if (key < CHAIN_KEYS && at < chain->count)
            sum += (wide)(chain->addresses[at++] + keys[key]) * keys[key + 1];
        first = (uint64_t)(sum >> 64);
        second = (uint64_t)sum;
    }
    lookup->print = first;
    lookup->subprint = (uint32_t)(second >> 32);
}

ALWAYS_INLINE void start_lookup(const struct builder *b, const struct address_space *space,
                                const struct chain *chain, uint32_t outer,
                                struct chain_lookup *lookup) {
    lookup->space = space ? *space : (struct address_space){.version = NO_ID};
    lookup->stack = outer;
    lookup->callers_left = chain->count - 1;
    lookup->by_frame_pointer = chain->by_frame_pointer;
    if (lookup->callers_left) {
        take_fingerprint(b, chain, lookup);
        map_prefetch(&b->chain_stacks, lookup->print, lookup->subprint);
    }
}

/// Sets `frame` to the next one to add, from the root down.
ALWAYS_INLINE void find_next_frame(struct builder *b, const uint64_t *addresses,
                                   struct chain_lookup *lookup) {
    // A return address stands for the call before it.
    uint64_t address = addresses[lookup->callers_left] - (lookup->callers_left > 0);
    lookup->frame = frame_at(b, space_of_lookup(lookup), address);
}

ALWAYS_INLINE void recall_callers(struct builder *b, const uint64_t *addresses,
                                  struct chain_lookup *lookup) {
    uint32_t callers =
        lookup->callers_left ? map_get(&b->chain_stacks, lookup->print, lookup->subprint) : NO_ID;
    if (callers != NO_ID) {
        lookup->stack = callers;
        lookup->callers_left = 0;
    }
    lookup->is_new = lookup->callers_left > 0;
    find_next_frame(b, addresses, lookup);
    if (lookup->stack != NO_ID)
        prefetch(&b->trace->code.stacks.items[lookup->stack + 1]);
}

/// Moves on by one caller, if an earlier chain went the same way.
static bool follow_known_caller(struct builder *b, const uint64_t *addresses,
                                struct chain_lookup *lookup) {
    uint32_t known = known_stack(b, lookup->stack, lookup->frame);
    if (known == NO_ID)
        return false;
    lookup->stack = known;
    lookup->callers_left--;
    find_next_frame(b, addresses, lookup);
    prefetch(&b->trace->code.stacks.items[known + 1]);
    map_prefetch(&b->stack_ids, known, lookup->frame);
    return lookup->callers_left > 0;
}

/// Without stacks every sample has one of these, so they have a small table of their own.
static inline uint32_t root_stack(struct builder *b, uint32_t frame) {
    uint32_t stack = series_id(&b->root_stacks, frame);
    if (UNLIKELY(stack == NO_ID)) {
        stack = intern_stack(b, NO_ID, frame);
        put(b, &b->root_stacks, frame, widen_id(stack));
    }
    return stack;
}

ALWAYS_INLINE uint32_t finish_lookup(struct builder *b, const uint64_t *addresses,
                                     struct chain_lookup *lookup) {
    while (lookup->callers_left) {
        lookup->stack = intern_stack(b, lookup->stack, lookup->frame);
        lookup->callers_left--;
        find_next_frame(b, addresses, lookup);
    }
    if (lookup->is_new)
        check(b, lookup->stack != NO_ID &&
                     map_put(&b->chain_stacks, lookup->print, lookup->subprint, lookup->stack));
    if (lookup->by_frame_pointer && !b->out_of_memory)
        b->trace->code.frames.items[lookup->frame].starts_walk = true;
    return lookup->stack == NO_ID ? root_stack(b, lookup->frame)
                                  : intern_stack(b, lookup->stack, lookup->frame);
}

uint32_t stack_in_space(struct builder *b, const struct address_space *space,
                        const struct chain *chain, uint32_t outer) {
    if (!chain->count)
        return outer;
    struct chain_lookup lookup;
    start_lookup(b, space, chain, outer, &lookup);
    recall_callers(b, chain->addresses, &lookup);
    return finish_lookup(b, chain->addresses, &lookup);
}

void chains_flush(struct builder *b) {
    struct chain_batch *batch = &b->batch;
    const uint64_t *addresses = batch->addresses.items;
    struct chain_lookup *const end = batch->lookups + batch->count;
    struct chain_lookup *walking[CHAIN_BATCH_SIZE];
    size_t walkers = 0;
    for (struct chain_lookup *lookup = batch->lookups; lookup < end; lookup++) {
        recall_callers(b, addresses + lookup->first_address, lookup);
        if (lookup->is_new)
            walking[walkers++] = lookup;
    }
    while (walkers > 1) {
        size_t count = walkers;
        walkers = 0;
        for (size_t i = 0; i < count; i++) {
            if (follow_known_caller(b, addresses + walking[i]->first_address, walking[i]))
                walking[walkers++] = walking[i];
        }
    }
    for (struct chain_lookup *lookup = batch->lookups; lookup < end; lookup++)
        put(b, &b->trace->samples.stack, lookup->sample,
            widen_id(finish_lookup(b, addresses + lookup->first_address, lookup)));
    batch->count = batch->addresses.count = 0;
}

void chains_add_sample(struct builder *b, uint32_t sample, const struct sample_event *event) {
    struct chain_batch *batch = &b->batch;
    const struct chain alone = {event->mode, &event->address, 1};
    const struct chain *chain = event->innermost.count ? &event->innermost : &alone;
    if (chain == &alone && (event->stack != NO_ID || event->address == UNKNOWN)) {
        put(b, &b->trace->samples.stack, sample,
            event->stack != NO_ID ? event->stack : widen_id(root_stack(b, FRAME_NO_ADDRESS)));
        return;
    }
    if (!check(b, vec_reserve(&batch->addresses, batch->addresses.count + chain->count)))
        return;

    struct chain_lookup *lookup = &batch->lookups[batch->count++];
    start_lookup(b, space_of(b, event->thread, chain->mode), chain, event->stack, lookup);
    lookup->sample = sample;
    lookup->first_address = batch->addresses.count;
    uint64_t *copy = batch->addresses.items + batch->addresses.count;
    copy[0] = chain->addresses[0];
    if (chain->count > 1)
        memcpy(copy + 1, chain->addresses + 1, (chain->count - 1) * sizeof *copy);
    batch->addresses.count += chain->count;
    if (batch->count == CHAIN_BATCH_SIZE)
        chains_flush(b);
}

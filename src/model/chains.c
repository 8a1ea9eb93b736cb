/// Turns chains of addresses into stacks.
///
/// Each step of that is a cache miss which depends on the one before. So the chains of samples wait
/// until there is a batch, and then take each step together, which lets their misses overlap.
#include "model/stack_ids.h"

enum {
    SHORTEST_TRUNK = 8,
};

static const struct address_space *space_of_lookup(const struct chain_lookup *lookup) {
    return lookup->space.version == NO_ID ? NULL : &lookup->space;
}

__extension__ typedef unsigned __int128 wide;

/// An odd word at the end is paired with a zero.
static inline wide sum_of_products(const uint64_t *words, const uint64_t *keys, size_t count) {
    wide sum = count % 2 ? (wide)(words[count - 1] + keys[count - 1]) * keys[count] : 0;
    for (size_t i = count & ~(size_t)1; i; i -= 2)
        sum += (wide)(words[i - 2] + keys[i - 2]) * (words[i - 1] + keys[i - 1]);
    return sum;
}

/// Whole chains of callers are remembered by a fingerprint of 96 bits, a sum of products as in the
/// NH hash. With secret keys, two chains of any trace share one less often than memory fails.
static struct fingerprint fingerprint_of(const struct builder *b, const struct chain_lookup *lookup,
                                         const uint64_t *callers, size_t count) {
    const uint64_t *keys = b->chain_keys;
    uint64_t first = key_of_pair(lookup->stack, lookup->space.version);
    uint64_t second = count;
    for (size_t at = 0; at < count;) {
        wide sum = (wide)(first + keys[0]) * (second + keys[1]);
        size_t length = MIN(count - at, (size_t)CHAIN_KEYS - 2);
        sum += sum_of_products(callers + at, keys + 2, length);
        at += length;
        first = (uint64_t)(sum >> 64);
        second = (uint64_t)sum;
    }
    return (struct fingerprint){first, (uint32_t)(second >> 32)};
}

ALWAYS_INLINE void start_lookup(struct builder *b, const struct address_space *space,
                                const struct chain *chain, uint32_t outer,
                                struct chain_lookup *lookup) {
    lookup->space = space ? *space : (struct address_space){.version = NO_ID};
    lookup->stack = outer;
    lookup->callers_left = chain->count - 1;
    lookup->by_frame_pointer = chain->by_frame_pointer;
    prefetch_frame(b, space, chain->addresses[0]);
    if (lookup->callers_left) {
        lookup->print = fingerprint_of(b, lookup, chain->addresses + 1, lookup->callers_left);
        map_prefetch(&b->chain_stacks, lookup->print.key, lookup->print.subkey);
    }
}

/// Sets `frame` to the next one to add, from the root down.
ALWAYS_INLINE void find_next_frame(struct builder *b, const uint64_t *addresses,
                                   struct chain_lookup *lookup) {
    // A return address stands for the call before it.
    uint64_t address = addresses[lookup->callers_left] - (lookup->callers_left > 0);
    lookup->frame = frame_at(b, space_of_lookup(lookup), address);
}

/// Starts to fetch both places where known_stack() looks.
ALWAYS_INLINE void prefetch_next_stack(const struct builder *b, const struct chain_lookup *lookup) {
    prefetch(&b->trace->code.stacks.items[lookup->stack + 1]);
    map_prefetch(&b->stack_ids, lookup->stack, lookup->frame);
}

/// Moves on by `count` callers, if they are known by their fingerprint.
static inline bool recall(const struct builder *b, struct fingerprint print, size_t count,
                          struct chain_lookup *lookup) {
    uint32_t stack = map_get(&b->chain_stacks, print.key, print.subkey);
    if (stack == NO_ID)
        return false;
    lookup->stack = stack;
    lookup->callers_left -= count;
    return true;
}

static void remember(struct builder *b, struct fingerprint print, uint32_t stack) {
    check(b, stack != NO_ID && map_put(&b->chain_stacks, print.key, print.subkey, stack));
}

/// A new chain mostly shares its outer half with earlier ones. That trunk's length is a power of
/// two, so that chains of different depths agree on it.
static void find_trunk(const struct builder *b, const uint64_t *addresses,
                       struct chain_lookup *lookup) {
    size_t length = SHORTEST_TRUNK;
    while (3 * length <= lookup->callers_left)
        length *= 2;
    if (2 * lookup->callers_left < 3 * length)
        return;
    lookup->inside_trunk = lookup->callers_left - length;
    lookup->trunk_print = fingerprint_of(b, lookup, addresses + 1 + lookup->inside_trunk, length);
    map_prefetch(&b->chain_stacks, lookup->trunk_print.key, lookup->trunk_print.subkey);
}

ALWAYS_INLINE void start_walk(struct builder *b, const uint64_t *addresses,
                              struct chain_lookup *lookup) {
    find_next_frame(b, addresses, lookup);
    if (lookup->stack != NO_ID)
        prefetch_next_stack(b, lookup);
}

/// Leaves only the leaf to add, unless the chain is new. Then recall_trunk() comes next.
ALWAYS_INLINE void recall_callers(struct builder *b, const uint64_t *addresses,
                                  struct chain_lookup *lookup) {
    lookup->is_new =
        lookup->callers_left && !recall(b, lookup->print, lookup->callers_left, lookup);
    lookup->inside_trunk = SIZE_MAX;
    if (lookup->is_new)
        find_trunk(b, addresses, lookup);
    else
        start_walk(b, addresses, lookup);
}

static void recall_trunk(struct builder *b, const uint64_t *addresses,
                         struct chain_lookup *lookup) {
    if (lookup->inside_trunk != SIZE_MAX &&
        recall(b, lookup->trunk_print, lookup->callers_left - lookup->inside_trunk, lookup))
        lookup->inside_trunk = SIZE_MAX;
    for (size_t i = lookup->callers_left; i > 0; i--)
        prefetch_frame(b, space_of_lookup(lookup), addresses[i] - 1);
    start_walk(b, addresses, lookup);
}

/// Moves on by one caller, whose stack is given.
ALWAYS_INLINE void pass_caller(struct builder *b, const uint64_t *addresses, uint32_t stack,
                               struct chain_lookup *lookup) {
    lookup->stack = stack;
    if (--lookup->callers_left == lookup->inside_trunk)
        remember(b, lookup->trunk_print, stack);
    find_next_frame(b, addresses, lookup);
}

/// The same, if an earlier chain went the same way.
static bool follow_known_caller(struct builder *b, const uint64_t *addresses,
                                struct chain_lookup *lookup) {
    uint32_t known = known_stack(b, lookup->stack, lookup->frame);
    if (known == NO_ID)
        return false;
    pass_caller(b, addresses, known, lookup);
    prefetch_next_stack(b, lookup);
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
    while (lookup->callers_left)
        pass_caller(b, addresses, intern_stack(b, lookup->stack, lookup->frame), lookup);
    if (lookup->is_new)
        remember(b, lookup->print, lookup->stack);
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
    if (lookup.is_new)
        recall_trunk(b, chain->addresses, &lookup);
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
    for (size_t i = 0; i < walkers; i++)
        recall_trunk(b, addresses + walking[i]->first_address, walking[i]);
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

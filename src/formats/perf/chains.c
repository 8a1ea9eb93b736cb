/// Makes stacks from the several ways in which a sample can hold its call chain.
#include "formats/perf/reader.h"

enum {
    DEFAULT_MAX_STACK = 127,
    LBR_DEPTH = 32,
    MOST_PARTS = 8,
    LEAF_ROOM = 1, ///< The addresses start this far into their buffer, so that one can go before.
};

/// A chain, leaf first, cut where the mode changes.
struct parts {
    struct chain items[MOST_PARTS + 1];
    size_t count;
    uint64_t *end; ///< Of the addresses so far.
    enum stack_cut cut;
};

static bool is_marker(uint64_t entry) {
    return entry >= (uint64_t)MARKER_LOWEST;
}

static enum mode mode_after(uint64_t marker) {
    switch ((int64_t)marker) {
    case MARKER_KERNEL:
        return MODE_KERNEL;
    case MARKER_USER:
        return MODE_USER;
    case MARKER_HYPERVISOR:
        return MODE_HYPERVISOR;
    case MARKER_GUEST_KERNEL:
        return MODE_GUEST_KERNEL;
    case MARKER_GUEST_USER:
        return MODE_GUEST_USER;
    default:
        return MODE_UNKNOWN;
    }
}

static void add_part(struct parts *parts, enum mode mode, const uint64_t *start) {
    if (parts->end > start && parts->count < MOST_PARTS)
        parts->items[parts->count++] =
            (struct chain){.mode = mode, .addresses = start, .count = (size_t)(parts->end - start)};
}

static bool is_too_deep(const struct attr *attr, size_t depth) {
    // A limit of 0 is the system's, which is rarely changed.
    return attr->max_stack ? depth >= attr->max_stack : depth == DEFAULT_MAX_STACK;
}

/// Copies addresses until a marker, a zero or the end, and returns where its copies end.
ALWAYS_INLINE uint64_t *copy_addresses(struct cursor *chain, bool swap, uint64_t *end) {
    size_t count = 0;
    for (size_t most = cursor_left(chain) / 8; count < most; count++) {
        const uint8_t *at = chain->at + 8 * count;
        uint64_t entry = cursor_u64(&(struct cursor){at, at + 8, swap});
        if (UNLIKELY(entry - 1 >= (uint64_t)MARKER_LOWEST - 1))
            break;
        end[count] = entry;
    }
    chain->at += 8 * count;
    return end + count;
}

static void split_chain(const struct attr *attr, struct cursor chain, enum mode mode,
                        struct parts *parts, uint64_t *cookie) {
    const uint64_t *first = parts->end;
    const uint64_t *start = first;
    for (;;) {
        parts->end = UNLIKELY(chain.swap) ? copy_addresses(&chain, true, parts->end)
                                          : copy_addresses(&chain, false, parts->end);
        if (!cursor_left(&chain))
            break;
        uint64_t marker = cursor_u64(&chain);
        if (!marker) // A walk that ran off the stack leaves zeros.
            continue;
        add_part(parts, mode, start);
        start = parts->end;
        mode = mode_after(marker);
        if (marker == (uint64_t)MARKER_USER_DEFERRED)
            *cookie = cursor_u64(&chain);
    }
    add_part(parts, mode, start);
    if (is_too_deep(attr, (size_t)(parts->end - first)))
        parts->cut = CUT_TOO_DEEP;
}

static bool ends_in_user_mode(const struct parts *parts) {
    return parts->count && parts->items[parts->count - 1].mode == MODE_USER;
}

/// The processor's own call stack replaces all of the user part but its leaf.
static void use_branches(const struct perf_sample *sample, struct parts *parts) {
    uint64_t leaf = sample->mode == MODE_USER ? sample->ip : UNKNOWN;
    if (ends_in_user_mode(parts))
        leaf = parts->items[--parts->count].addresses[0];
    uint64_t *start = parts->end;
    if (leaf != UNKNOWN)
        *parts->end++ = leaf;
    for (struct cursor entries = sample->branches; cursor_left(&entries);) {
        struct cursor entry = cursor_take(&entries, BRANCH_ENTRY_SIZE);
        *parts->end++ = cursor_u64(&entry) + 1; // It is the call itself, not a return address.
    }
    add_part(parts, MODE_USER, start);
    parts->cut =
        cursor_left(&sample->branches) / BRANCH_ENTRY_SIZE >= LBR_DEPTH ? CUT_TOO_DEEP : CUT_NONE;
}

static void use_dump(struct perf_reader *r, const struct attr *attr,
                     const struct perf_sample *sample, uint32_t thread, struct parts *parts) {
    uint64_t *start = parts->end;
    size_t count = 0;
    enum stack_cut cut = perf_unwind(r, attr, sample, thread, start, &count);
    parts->end += count;
    add_part(parts, MODE_USER, start);
    parts->cut = cut;
}

/// The kernel walked the user part by frame pointers, which miss the caller of a leaf with no
/// frame. On arm64 the link register may supply it.
static void use_frame_pointers(struct perf_reader *r, uint64_t link, uint32_t thread,
                               struct parts *parts) {
    struct chain *user = &parts->items[parts->count - 1];
    uint64_t caller = link == UNKNOWN
                          ? UNKNOWN
                          : builder_caller_in_link(r->builder, thread, user->addresses[0], link);
    user->by_frame_pointer = caller == UNKNOWN;
    if (caller == UNKNOWN || user->addresses + user->count != parts->end)
        return;
    uint64_t *callers = parts->end++ - user->count + 1;
    memmove(callers + 1, callers, (user->count++ - 1) * sizeof *callers);
    *callers = caller;
}

/// Completes the user part from whatever else the sample holds.
static void finish_user_part(struct perf_reader *r, const struct attr *attr,
                             const struct perf_sample *sample, uint32_t thread,
                             struct parts *parts) {
    // simpleperf unwinds while it records, and leaves the dump empty.
    bool asked_for_dump = attr->sample_type & HAS_STACK_USER;
    if (attr->branch_sample_type & BRANCH_CALL_STACK)
        use_branches(sample, parts);
    else if (ends_in_user_mode(parts) && !asked_for_dump)
        use_frame_pointers(r, perf_link_register(attr, sample), thread, parts);

    if (!sample->user_abi || ends_in_user_mode(parts))
        return;
    if (asked_for_dump && builder_wants(r->builder, WEFT_SKIP_STACKS))
        use_dump(r, attr, sample, thread, parts);
    else
        parts->cut = CUT_NO_USER_PART;
}

/// Makes the sampled address the leaf, so that self and total agree about where the sample was.
/// `buffer` is the start of the memory that the parts point into.
static void start_at_ip(const struct attr *attr, const struct sample_event *sample,
                        uint64_t *buffer, struct parts *parts) {
    // A precise sample is of an instruction some time before the interrupt that walked the stack.
    while (sample->mode == MODE_USER && parts->count && parts->items[0].mode == MODE_KERNEL)
        memmove(parts->items, parts->items + 1, --parts->count * sizeof *parts->items);
    if (!parts->count || parts->items[0].mode != sample->mode) {
        memmove(parts->items + 1, parts->items, parts->count++ * sizeof *parts->items);
        parts->items[0] =
            (struct chain){.mode = sample->mode, .addresses = &sample->address, .count = 1};
        return;
    }
    struct chain *first = &parts->items[0];
    if (first->addresses[0] != sample->address && !attr_precision(attr)) {
        first->addresses--;
        first->count++;
    }
    buffer[first->addresses - buffer] = sample->address;
}

/// False if memory ran out.
static bool start_parts(struct perf_reader *r, size_t bytes, struct parts *parts) {
    if (!vec_reserve(&r->chains.addresses, LEAF_ROOM + 1 + bytes / 8 + UNWIND_DEPTH_MAX))
        return false;
    parts->count = 0;
    parts->end = r->chains.addresses.items + LEAF_ROOM;
    parts->cut = CUT_NONE;
    return true;
}

static bool has_address(struct cursor chain) {
    while (cursor_left(&chain)) {
        uint64_t entry = cursor_u64(&chain);
        if (entry == (uint64_t)MARKER_USER_DEFERRED || !is_marker(entry))
            return true;
    }
    return false;
}

struct weft_error *perf_read_chain(struct perf_reader *r, const struct attr *attr,
                                   const struct perf_sample *sample, struct sample_event *event,
                                   uint64_t *cookie) {
    bool has_branches =
        (attr->branch_sample_type & BRANCH_CALL_STACK) && cursor_left(&sample->branches);
    bool has_dump = cursor_left(&sample->user_stack) && sample->user_abi;
    event->has_chain = has_address(sample->chain) || has_branches || has_dump;
    bool wanted = builder_wants(r->builder, WEFT_SKIP_STACKS);
    if (!event->has_chain || (!wanted && event->address != UNKNOWN))
        return NULL;

    struct parts parts;
    uint64_t deferred = UNKNOWN;
    TRY_ALLOC(start_parts(r, cursor_left(&sample->chain) + cursor_left(&sample->branches), &parts));
    split_chain(attr, sample->chain, sample->mode, &parts, &deferred);
    if (deferred == UNKNOWN)
        finish_user_part(r, attr, sample, event->thread, &parts);
    event->by_frame_pointer =
        deferred != UNKNOWN || (parts.count && parts.items[parts.count - 1].by_frame_pointer);
    if (parts.count && (event->address == UNKNOWN || event->mode == MODE_UNKNOWN))
        event->mode = parts.items[0].mode;
    if (parts.count && event->address == UNKNOWN)
        event->address = parts.items[0].addresses[0];
    if (!wanted)
        return NULL;

    if (deferred != UNKNOWN)
        parts.cut = CUT_NONE; // Nothing can be joined to a root that marks a cut.
    if (event->address != UNKNOWN)
        start_at_ip(attr, event, r->chains.addresses.items, &parts);
    event->stack = builder_cut_stack(r->builder, parts.cut);
    // The builder is quicker with a chain that it may take its time over, but a group's samples
    // share theirs.
    size_t left_to_builder = parts.count && !cursor_left(&sample->reads.values);
    while (parts.count > left_to_builder)
        event->stack =
            builder_stack(r->builder, event->thread, &parts.items[--parts.count], event->stack);
    if (left_to_builder)
        event->innermost = parts.items[0];
    *cookie = deferred;
    return NULL;
}

struct weft_error *perf_defer(struct perf_reader *r, const struct sample_event *event,
                              uint32_t sample, uint64_t cookie) {
    struct chains *chains = &r->chains;
    uint32_t id = chains->first_free;
    if (id == NO_ID) {
        id = (uint32_t)chains->deferred.count;
        TRY_ALLOC(vec_extend(&chains->deferred, (size_t)id + 1));
    } else {
        chains->first_free = chains->deferred.items[id].next;
    }
    chains->deferred.items[id] =
        (struct deferred_sample){.cookie = cookie,
                                 .in_user_mode = event->mode == MODE_USER,
                                 .sample = sample,
                                 .next = series_id(&chains->first_deferred, event->thread)};
    TRY_ALLOC(series_set(&chains->first_deferred, event->thread, id));
    return NULL;
}

/// A sample in user mode has its leaf already, which the chain repeats.
static uint32_t deferred_stack(struct perf_reader *r, uint32_t thread, const struct parts *parts,
                               bool in_user_mode) {
    struct chain user = parts->items[0];
    uint32_t stack = builder_cut_stack(r->builder, parts->cut);
    for (size_t i = user.count; i-- > in_user_mode;) {
        uint64_t address = user.addresses[i] - (i > 0);
        struct chain one = {MODE_USER, &address, 1, .by_frame_pointer = i == 0};
        stack = builder_stack(r->builder, thread, &one, stack);
    }
    return stack;
}

/// Completes the thread's waiting samples. A thread returns to user mode between any two
/// cookies, so the samples that have another one will never get their part.
static struct weft_error *complete_deferred(struct perf_reader *r, uint32_t thread, uint64_t cookie,
                                            const struct parts *parts) {
    struct chains *chains = &r->chains;
    uint32_t stacks[2] = {0}; // Any number of samples may wait for one chain.
    bool is_made[2] = {0};
    for (uint32_t id = series_id(&chains->first_deferred, thread); id != NO_ID;) {
        struct deferred_sample waiting = chains->deferred.items[id];
        chains->deferred.items[id].next = chains->first_free;
        chains->first_free = id;
        id = waiting.next;
        if (waiting.cookie != cookie || !parts->count) {
            builder_extend_sample(r->builder, waiting.sample,
                                  builder_cut_stack(r->builder, CUT_NO_USER_PART));
            continue;
        }

        if (!is_made[waiting.in_user_mode])
            stacks[waiting.in_user_mode] = deferred_stack(r, thread, parts, waiting.in_user_mode);
        is_made[waiting.in_user_mode] = true;
        builder_extend_sample(r->builder, waiting.sample, stacks[waiting.in_user_mode]);
    }
    TRY_ALLOC(series_set(&chains->first_deferred, thread, UNKNOWN));
    return NULL;
}

struct weft_error *perf_deferred_record(struct perf_reader *r, const struct attr *attr,
                                        struct record *record, const struct stamp *stamp) {
    uint64_t cookie = cursor_u64(&record->body);
    struct cursor chain = cursor_take_array(&record->body, cursor_u64(&record->body), 8);
    if (record->body.overrun)
        return NULL;
    struct parts parts;
    uint64_t nested = UNKNOWN;
    TRY_ALLOC(start_parts(r, cursor_left(&chain), &parts));
    split_chain(attr, chain, MODE_USER, &parts, &nested);
    return complete_deferred(r, perf_thread(r, stamp->pid, stamp->tid, stamp), cookie, &parts);
}

struct weft_error *perf_finish_chains(struct perf_reader *r) {
    for (uint32_t thread = 0; thread < r->chains.first_deferred.count; thread++)
        TRY(complete_deferred(r, thread, UNKNOWN, &(struct parts){0}));
    return NULL;
}

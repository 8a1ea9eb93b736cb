#include "pt/flow.h"

/// What the inner loop keeps in registers.
struct runner {
    const uint8_t *at, *end;
    uint64_t outcomes, items;
    struct pt_step *step;
    uint32_t block;
    uint8_t top;
};

enum run_end {
    RUN_IS_OVER,
    RUN_NEEDS_BLOCK,
    RUN_NEEDS_PATH,
    RUN_NEEDS_STEPS,
};

/// Takes the TNT packet that comes next, if one does.
ALWAYS_INLINE bool refill(struct runner *r) {
    for (; r->at < r->end; r->at++) {
        if (LIKELY(is_short_tnt(*r->at))) {
            r->outcomes = tnt_outcomes(*r->at++ | 1U);
            return true;
        }
        if (*r->at) // Not padding.
            break;
    }
    return false;
}

ALWAYS_INLINE bool has_target(const struct runner *r) {
    return r->end - r->at > (ptrdiff_t)sizeof(uint64_t) && (*r->at & HEADER_MASK) == HEADER_TIP;
}

/// Takes the TIP that comes next, if one does and its target has been seen. Else it gives 0.
ALWAYS_INLINE uint32_t take_target(struct decoder *d, struct runner *r) {
    if (!has_target(r))
        return 0;
    unsigned form = *r->at >> IP_FORM_SHIFT;
    uint64_t payload = 0;
    memcpy(&payload, r->at + 1, sizeof payload);
    uint64_t address = expand_address(d->state.last_address, le64toh(payload), form);
    uint32_t block = map_probe(&d->graph.ids, address, graph_key(d->state.context, address))->entry;
    if (UNLIKELY(!block || !address_size(form)))
        return 0;
    d->state.last_address = address;
    r->at += 1 + address_size(form);
    return block - 1;
}

/// The block that follows, or 0 if that takes more than this loop knows. A call is already pushed.
ALWAYS_INLINE uint32_t next_block(struct decoder *d, struct runner *r, const struct block *block) {
    bool has_outcome = r->outcomes != NO_OUTCOMES;
    if (has_outcome && block->end == BLOCK_CONDITIONAL) {
        uint32_t next = block->next[r->outcomes >> 63];
        r->outcomes <<= 1;
        return next;
    }
    if (has_outcome && block->end == BLOCK_RETURN) {
        uint32_t next = r->outcomes >> 63 ? d->returns[r->top--] : 0;
        r->outcomes <<= next != 0;
        return next;
    }
    if (block->end == BLOCK_DIRECT)
        return has_outcome || has_target(r) ? block->next[0] : 0;
    if (block->end != BLOCK_INDIRECT && block->end != BLOCK_RETURN)
        return 0;
    if (block->end == BLOCK_RETURN && d->returns[r->top])
        r->top--;
    return take_target(d, r);
}

ALWAYS_INLINE void add_run(struct runner *r, struct pt_step step, uint32_t next) {
    *r->step++ = step;
    r->items += step.count;
    r->block = next;
}

ALWAYS_INLINE bool take_block(struct decoder *d, struct runner *r, const struct block *block) {
    uint8_t top = r->top;
    d->returns[(uint8_t)(top + 1)] = block->after_call;
    r->top = (uint8_t)(top + (block->after_call != 0));
    uint32_t next = next_block(d, r, block);
    if (LIKELY(next))
        add_run(r, (struct pt_step){block->first, block->count}, next);
    else
        r->top = top;
    return next != 0;
}

ALWAYS_INLINE bool take_path(struct decoder *d, struct runner *r, const struct path *path) {
    uint32_t next = path->next;
    if (UNLIKELY(!path->count))
        return false;
    if (next) {
        d->returns[(uint8_t)(r->top + 1)] = path->after_call;
        r->top = (uint8_t)(r->top + (path->after_call != 0));
    } else if (LIKELY(next = d->returns[r->top])) {
        r->top--;
    } else {
        return false;
    }
    r->outcomes <<= path->outcomes;
    add_run(r, (struct pt_step){path->first, path->count}, next);
    return true;
}

/// The inner loop. It allocates nothing, so it stops whenever something has to grow.
ALWAYS_INLINE enum run_end run(struct decoder *d, struct runner *r, bool by_paths) {
    struct block *blocks = d->graph.blocks.items;
    const struct path *paths = d->graph.paths.items;
    for (const struct pt_step *last = d->steps.items + d->steps.capacity; r->step < last;) {
        struct block *block = &blocks[r->block];
        bool has_outcome = r->outcomes != NO_OUTCOMES || refill(r);
        if (by_paths && has_outcome && LIKELY(block->paths)) {
            const struct path *path =
                (const void *)((const char *)&paths[path_index(r->outcomes)] + block->paths);
            if (LIKELY(take_path(d, r, path)))
                continue;
            if (!path->is_built)
                return RUN_NEEDS_PATH;
        } else if (by_paths && has_outcome && UNLIKELY(++block->heat == HOT_BLOCK)) {
            return RUN_NEEDS_PATH;
        }
        if (UNLIKELY(!take_block(d, r, block)))
            return block->end == BLOCK_UNBUILT ? RUN_NEEDS_BLOCK : RUN_IS_OVER;
    }
    return RUN_NEEDS_STEPS;
}

static enum run_end run_until(struct decoder *d, size_t end) {
    struct checkpoint *s = &d->state;
    const uint8_t *bytes = decoder_stream(d)->bytes.items;
    struct runner r = {.at = bytes + s->offset,
                       .end = bytes + end,
                       .outcomes = s->outcomes,
                       .step = d->steps.items + d->steps.count,
                       .block = d->block,
                       .top = d->top};
    enum run_end why = d->by_blocks ? run(d, &r, false) : run(d, &r, true);
    s->offset = (size_t)(r.at - bytes);
    s->outcomes = r.outcomes;
    if (r.items)
        s->is_quiet = s->is_starting = false;
    d->block = r.block;
    d->top = r.top;
    d->steps.count = (size_t)(r.step - d->steps.items);
    d->items += r.items;
    return why;
}

struct weft_error *flow_run(struct decoder *d, size_t end) {
    for (;;) {
        TRY_ALLOC(vec_reserve(&d->steps, d->steps.count + 1));
        enum run_end why = run_until(d, end);
        if (why == RUN_IS_OVER)
            return NULL;
        if (why == RUN_NEEDS_BLOCK)
            TRY(graph_build(&d->graph, d->state.context, d->block));
        else if (why == RUN_NEEDS_PATH)
            TRY(graph_add_path(&d->graph, d->block, d->state.outcomes));
    }
}

static struct weft_error *add_step(struct decoder *d, struct pt_step step) {
    TRY_ALLOC(vec_push(&d->steps, step));
    d->items += step.count;
    return NULL;
}

static struct weft_error *add_mark(struct decoder *d, struct mark mark) {
    struct pt_step step = {STEP_MARK | (uint32_t)d->marks.count, mark.kind != WEFT_ITEM_NONE};
    TRY_ALLOC(vec_push(&d->marks, mark));
    return add_step(d, step);
}

static struct weft_error *add_event(struct decoder *d, enum weft_event event, uint64_t value) {
    return add_mark(d, (struct mark){.kind = WEFT_ITEM_EVENT, .event = event, .address = value});
}

struct weft_error *flow_announce(struct decoder *d) {
    struct checkpoint *s = &d->state;
    if (s->pending & PENDING_READING)
        TRY_ALLOC(vec_push(&d->readings, (struct clock_reading){d->items, s->clock.tsc}));
    if (s->pending & PENDING_TICK)
        TRY(add_event(d, WEFT_EVENT_CLOCK_TICK, UNKNOWN));
    if (s->pending & PENDING_SYNC)
        TRY(add_event(d, WEFT_EVENT_SYNC_POINT, s->psb));
    s->pending = 0;
    return NULL;
}

struct weft_error *flow_mark(struct decoder *d, struct mark mark) {
    TRY(flow_announce(d));
    return add_mark(d, mark);
}

struct weft_error *flow_fail(struct decoder *d, enum pt_error error, uint64_t address) {
    struct checkpoint *s = &d->state;
    bool loses_packets =
        error == PT_ERROR_OVERFLOW || error == PT_ERROR_LOST_DATA || error == PT_ERROR_BAD_PACKET;
    if (!s->is_quiet || loses_packets)
        TRY(flow_mark(d,
                      (struct mark){.kind = WEFT_ITEM_ERROR, .error = error, .address = address}));
    if (s->flow == FLOW_ON)
        s->address = flow_block(d)->address;
    s->is_quiet = true;
    s->flow = FLOW_LOST;
    s->outcomes = NO_OUTCOMES;
    d->returns[d->top] = 0;
    return NULL;
}

/// Runs the first `count` instructions of the current block.
static struct weft_error *take(struct decoder *d, uint32_t count) {
    const struct block *block = flow_block(d);
    if (!count)
        return NULL;
    TRY(flow_announce(d));
    if (block->after_call && block->call < count)
        d->returns[++d->top] = block->after_call;
    d->state.is_quiet = d->state.is_starting = false;
    return add_step(d, (struct pt_step){block->first, count});
}

static struct weft_error *take_and_go_on(struct decoder *d) {
    TRY(take(d, flow_block(d)->count));
    d->block = flow_block(d)->next[0];
    return NULL;
}

static struct weft_error *take_direct_blocks(struct decoder *d) {
    TRY(graph_build(&d->graph, d->state.context, d->block));
    while (flow_block(d)->end == BLOCK_DIRECT)
        TRY(take_and_go_on(d));
    return NULL;
}

struct weft_error *flow_fail_here(struct decoder *d) {
    TRY(take_direct_blocks(d));
    const struct block *block = flow_block(d);
    switch (block->end) {
    case BLOCK_NO_CODE:
        return flow_fail(d, PT_ERROR_NO_CODE, block->address);
    case BLOCK_BAD_CODE:
        return flow_fail(d, PT_ERROR_BAD_INSTRUCTION, block->address);
    case BLOCK_ENDLESS:
        return flow_fail(d, PT_ERROR_ENDLESS_LOOP, block->address);
    default:
        break;
    }
    // A taken bit shows that the return ran, though not where it went.
    bool has_returned = block->end == BLOCK_RETURN && d->state.outcomes > NO_OUTCOMES;
    uint64_t branch = d->graph.addresses.items[block->first + block->count - 1];
    if (has_returned)
        TRY(take(d, block->count));
    return flow_fail(d, has_returned ? PT_ERROR_BAD_RETURN : PT_ERROR_MISMATCH, branch);
}

/// How many of the block's instructions come before the address, or NO_ID.
static uint32_t position_in(const struct graph *graph, const struct block *block,
                            uint64_t address) {
    if (block->address == address)
        return 0;
    for (uint32_t i = 1; i < block->count; i++) {
        if (graph->addresses.items[block->first + i] == address)
            return i;
    }
    return NO_ID;
}

/// The block with the address that `id` reaches without a packet, or 0. Brent's test ends a cycle.
static uint32_t block_with(const struct graph *graph, uint32_t id, uint64_t address) {
    uint32_t landmark = 0;
    for (uint64_t steps = 1; id != landmark; steps++) {
        const struct block *block = &graph->blocks.items[id];
        if (position_in(graph, block, address) != NO_ID)
            return id;
        if (!block_needs_no_packet(block))
            break;
        if (!(steps & (steps - 1)))
            landmark = id;
        id = block->next[0];
    }
    return 0;
}

struct weft_error *flow_run_to(struct decoder *d, uint64_t address, bool *ret) {
    TRY(graph_build(&d->graph, d->state.context, d->block));
    uint32_t last = block_with(&d->graph, d->block, address);
    *ret = last != 0;
    if (!last)
        return NULL;
    while (d->block != last)
        TRY(take_and_go_on(d));
    return take(d, position_in(&d->graph, flow_block(d), address));
}

struct weft_error *flow_arrive(struct decoder *d, uint64_t address) {
    bool arrived = false;
    TRY(flow_run_to(d, address, &arrived));
    return arrived ? NULL : flow_fail_here(d);
}

struct weft_error *flow_branch(struct decoder *d, bool any) {
    TRY(take_direct_blocks(d));
    enum block_end end = flow_block(d)->end;
    if (end > BLOCK_FAR || (end == BLOCK_CONDITIONAL && !any))
        return flow_fail_here(d);
    TRY(take(d, flow_block(d)->count));
    if (end == BLOCK_RETURN && d->returns[d->top])
        d->top--;
    return NULL;
}

struct weft_error *flow_jump(struct decoder *d, struct code_context context, uint64_t address) {
    struct checkpoint *s = &d->state;
    // The processor's return stack holds addresses, whichever thread pushed them.
    if (context.image != s->context.image || context.machine != s->context.machine) {
        uint8_t i = d->top;
        for (; d->returns[i] && (uint8_t)(d->top - i) < RETURN_STACK_DEPTH; i--)
            TRY(graph_find(&d->graph, context, d->graph.blocks.items[d->returns[i]].address,
                           &d->returns[i]));
        d->returns[i] = 0;
    }
    s->context = context;
    s->flow = FLOW_ON;
    return graph_find(&d->graph, context, address, &d->block);
}

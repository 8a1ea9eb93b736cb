#include "pt/flow.h"
#include "pt/sync.h"

enum {
    /// Bounds the time that a cursor takes to reach any item.
    SEGMENT_BYTES = 3000,
};

/// Looks ahead for the next reading of the clock, as far as the next PSB's.
static uint64_t next_time(void *decoder) {
    struct decoder *d = decoder;
    const struct checkpoint *s = &d->state;
    const struct pt_recording *pt = &decoder_trace(d)->pt;
    const struct pt_stream *stream = decoder_stream(d);
    if (s->offset < d->next_reading_offset)
        return d->next_reading;

    struct cursor bytes = stream_bytes(stream, s->offset, s->end);
    struct pt_clock clock = s->clock;
    struct packet packet = {.type = PACKET_OTHER};
    bool found = false;
    for (unsigned item_size = s->item_size; !found && packet.type > PACKET_CUT_SHORT;) {
        packet = packet_read(&bytes, item_size);
        item_size = packet_item_size(&packet, item_size);
        found = clock_advance(&clock, &packet, &pt->rates, stream->reference);
    }
    size_t limit = stream_piece_end(stream, s->psb);
    if (!found)
        clock =
            s->end < limit ? checkpoint_between(pt, s->stream, s->end, limit).clock : CLOCK_UNSET;
    d->next_reading_offset = s->end - cursor_left(&bytes);
    return d->next_reading = tsc_to_ns(&pt->conversion, clock.tsc);
}

/// Goes on at an address, in the image of the turn's process.
static struct weft_error *go_to(struct decoder *d, uint64_t address) {
    const struct checkpoint *s = &d->state;
    const struct weft_trace *trace = decoder_trace(d);
    uint64_t time = tsc_to_ns(&trace->pt.conversion, s->clock.tsc);
    uint32_t thread = decoder_stream(d)->thread;
    if (s->turn != NO_ID) {
        const struct turn *turn = &d->turns[s->stream].list.items[s->turn];
        thread = turn->is_traced ? turn->thread : NO_ID;
        time = MAX(time, turn->start);
    }
    uint32_t process = thread == NO_ID ? NO_ID : trace->threads.items[thread].process;
    struct code_context context = {program_image(trace, process, time, address), s->next_machine};
    return flow_jump(d, context, address);
}

static void find_turn(struct decoder *d, uint64_t address) {
    struct checkpoint *s = &d->state;
    const struct weft_trace *trace = decoder_trace(d);
    struct turn_query query = {.time = tsc_to_ns(&trace->pt.conversion, s->clock.tsc),
                               .is_fresh = s->clock_is_fresh,
                               .address = address,
                               .current = s->turn,
                               .next_time = next_time,
                               .context = d};
    s->turn = turns_find(trace, &d->turns[s->stream], &query);
    if (s->turn != query.current) // Each execution is told of the instructions that it lacks.
        s->is_quiet = false;
}

/// Goes on at an address before which the thread may have changed.
static struct weft_error *resume_at(struct decoder *d, uint64_t address) {
    find_turn(d, address);
    return go_to(d, address);
}

static struct weft_error *on_time(struct decoder *d, const struct packet *packet) {
    struct checkpoint *s = &d->state;
    uint64_t before = s->clock.tsc;
    if (!clock_advance(&s->clock, packet, &decoder_trace(d)->pt.rates,
                       decoder_stream(d)->reference))
        return NULL;
    s->clock_is_fresh = true;
    if (s->clock.tsc != before)
        s->pending |= PENDING_READING | (packet->type == PACKET_TSC ? PENDING_TICK : 0);
    // Threads change only in the kernel.
    bool may_switch = s->flow == FLOW_ON && is_kernel_address(flow_block(d)->address) &&
                      s->next_machine == s->context.machine;
    return may_switch ? resume_at(d, flow_block(d)->address) : NULL;
}

static struct weft_error *on_outcomes(struct decoder *d, uint64_t outcomes) {
    struct checkpoint *s = &d->state;
    if (s->flow == FLOW_ON)
        s->outcomes = outcomes;
    else if (s->flow == FLOW_INTERRUPTED)
        return flow_fail(d, PT_ERROR_MISMATCH, s->address);
    // A ring buffer may end in a stray byte.
    else if (s->flow == FLOW_OFF && s->offset < decoder_stream(d)->bytes.count)
        return flow_fail(d, PT_ERROR_NOT_ENABLED, UNKNOWN);
    return NULL;
}

static struct weft_error *on_target(struct decoder *d, uint64_t address) {
    struct checkpoint *s = &d->state;
    if (s->flow == FLOW_ON) {
        s->address = flow_block(d)->address;
        TRY(flow_branch(d, false));
    } else if (s->flow == FLOW_OFF) {
        TRY(flow_fail(d, PT_ERROR_NOT_ENABLED, UNKNOWN));
    } else if (s->flow == FLOW_INTERRUPTED && !s->is_aborting) {
        TRY(flow_mark(d, (struct mark){.kind = WEFT_ITEM_NONE, .address = s->address}));
    }
    if (address == UNKNOWN)
        return flow_fail(d, PT_ERROR_MISMATCH, UNKNOWN);
    // flow_run() takes this branch in the same way once it knows the target.
    if (s->flow == FLOW_ON && flow_block(d)->end != BLOCK_FAR &&
        s->next_machine == s->context.machine)
        return flow_jump(d, s->context, address);
    bool stays_in_thread =
        !is_kernel_address(s->address | address) && s->turn != NO_ID && s->flow != FLOW_OVERFLOWED;
    s->address = address;
    return stays_in_thread ? go_to(d, address) : resume_at(d, address);
}

static struct weft_error *on_enable(struct decoder *d, uint64_t address) {
    struct checkpoint *s = &d->state;
    // Broadwell has a FUP after a PSB even when tracing is yet to be enabled.
    if (s->flow == FLOW_ON && !s->is_starting)
        TRY(flow_fail(d, PT_ERROR_MISMATCH, flow_block(d)->address));
    s->address = address;
    return address == UNKNOWN ? flow_fail(d, PT_ERROR_MISMATCH, UNKNOWN) : resume_at(d, address);
}

static struct weft_error *on_disable(struct decoder *d, uint64_t address) {
    struct checkpoint *s = &d->state;
    struct mark mark = {
        .kind = WEFT_ITEM_EVENT, .event = WEFT_EVENT_DISABLED_HW, .address = UNKNOWN};
    if (s->flow == FLOW_INTERRUPTED) {
        mark.event = WEFT_EVENT_DISABLED_SW;
        mark.address = s->address;
    } else if (s->flow == FLOW_ON) {
        // Even a direct branch can leave the range of an address filter.
        bool has_left = false;
        if (address != UNKNOWN)
            TRY(flow_run_to(d, address, &has_left));
        if (!has_left)
            TRY(flow_branch(d, true));
    }
    if (s->flow != FLOW_OFF && !s->is_quiet)
        TRY(flow_mark(d, mark));
    s->flow = FLOW_OFF;
    s->outcomes = NO_OUTCOMES;
    s->clock_is_fresh = false;
    return NULL;
}

static struct weft_error *on_fup(struct decoder *d, uint64_t address) {
    struct checkpoint *s = &d->state;
    if (address == UNKNOWN)
        return NULL;
    if (s->flow == FLOW_OVERFLOWED) {
        s->address = address;
        return resume_at(d, address);
    }
    if (s->fup_is_bound || s->flow != FLOW_ON)
        return NULL;
    TRY(flow_arrive(d, address));
    s->address = address;
    if (s->flow == FLOW_ON)
        s->flow = FLOW_INTERRUPTED;
    return NULL;
}

static struct weft_error *on_overflow(struct decoder *d) {
    TRY(flow_fail(d, PT_ERROR_OVERFLOW, UNKNOWN));
    d->state.flow = FLOW_OVERFLOWED;
    d->state.clock_is_fresh = false;
    return NULL;
}

static uint64_t address_in(struct checkpoint *s, const struct packet *packet) {
    if (!packet->extra)
        return UNKNOWN;
    return s->last_address = expand_address(s->last_address, packet->value, packet->extra);
}

static struct weft_error *on_flow_packet(struct decoder *d, const struct packet *packet) {
    struct checkpoint *s = &d->state;
    // Only a TIP may have been deferred until after later outcomes.
    if (s->outcomes != NO_OUTCOMES && packet->type != PACKET_TIP)
        TRY(flow_fail_here(d));
    switch (packet->type) {
    case PACKET_TNT:
        return on_outcomes(d, packet->value);
    case PACKET_TIP:
        return on_target(d, address_in(s, packet));
    case PACKET_ENABLE:
        return on_enable(d, address_in(s, packet));
    case PACKET_DISABLE:
        return on_disable(d, address_in(s, packet));
    default:
        return on_fup(d, address_in(s, packet));
    }
}

static struct weft_error *on_bad_packet(struct decoder *d, const struct packet *packet) {
    struct checkpoint *s = &d->state;
    s->offset = s->end;
    if (packet->type == PACKET_CUT_SHORT && s->end == stream_piece_end(decoder_stream(d), s->psb))
        return NULL; // Buffers end anywhere.
    return flow_fail(d, PT_ERROR_BAD_PACKET, UNKNOWN);
}

static struct weft_error *take_packet(struct decoder *d) {
    struct checkpoint *s = &d->state;
    struct cursor bytes = stream_bytes(decoder_stream(d), s->offset, s->end);
    struct packet packet = packet_read(&bytes, s->item_size);
    s->offset = s->end - cursor_left(&bytes);
    s->item_size = (uint8_t)packet_item_size(&packet, s->item_size);
    switch (packet.type) {
    case PACKET_UNKNOWN:
    case PACKET_CUT_SHORT:
        return on_bad_packet(d, &packet);
    case PACKET_TNT:
    case PACKET_TIP:
    case PACKET_ENABLE:
    case PACKET_DISABLE:
    case PACKET_FUP:
        TRY(on_flow_packet(d, &packet));
        s->fup_is_bound = false;
        s->is_aborting = s->is_aborting && s->flow == FLOW_INTERRUPTED;
        return NULL;
    case PACKET_MODE:
        s->next_machine = (uint8_t)packet.value;
        s->fup_is_bound = true;
        return NULL;
    case PACKET_ANNOTATION:
    case PACKET_BLOCK_END:
        s->fup_is_bound = packet.type == PACKET_ANNOTATION || packet.value;
        return NULL;
    case PACKET_ABORT:
        s->is_aborting = true;
        return NULL;
    case PACKET_OVERFLOW:
        return on_overflow(d);
    case PACKET_STOP:
        s->flow = FLOW_OFF;
        s->outcomes = NO_OUTCOMES;
        return NULL;
    default:
        return on_time(d, &packet);
    }
}

/// The instructions up to the next PSB's address belong to this block.
static struct weft_error *finish_block(struct decoder *d) {
    const struct checkpoint *s = &d->state;
    const struct pt_stream *stream = decoder_stream(d);
    d->block_is_over = true;
    size_t limit = stream_piece_end(stream, s->psb);
    if (s->end == limit)
        return stream_gap_after(stream, s->psb) < stream->gaps.count
                   ? flow_fail(d, PT_ERROR_LOST_DATA, UNKNOWN)
                   : NULL;
    if (s->flow != FLOW_ON)
        return NULL;
    if (s->outcomes != NO_OUTCOMES)
        return flow_fail_here(d);
    struct checkpoint next = checkpoint_between(&decoder_trace(d)->pt, s->stream, s->end, limit);
    return next.flow == FLOW_ON ? flow_arrive(d, next.address) : NULL;
}

static bool has_reached(const struct checkpoint *s, size_t limit) {
    return s->offset >= limit && s->outcomes == NO_OUTCOMES;
}

/// Runs as far as flow_run() can, and then takes one packet, unless that lies beyond `limit`.
static struct weft_error *advance(struct decoder *d, size_t limit) {
    struct checkpoint *s = &d->state;
    if (s->flow == FLOW_ON) {
        TRY(graph_build(&d->graph, s->context, d->block));
        if (s->outcomes != NO_OUTCOMES && !(s->is_quiet && !flow_block(d)->count))
            TRY(flow_announce(d));
        bool is_plain = !s->pending && !s->fup_is_bound && !s->is_aborting && !s->item_size &&
                        s->next_machine == s->context.machine;
        TRY(flow_run(d, is_plain ? MIN(s->end, limit) : s->offset));
        if (has_reached(s, limit))
            return NULL;
        enum block_end end = flow_block(d)->end;
        if (s->outcomes != NO_OUTCOMES && end != BLOCK_INDIRECT && end != BLOCK_FAR)
            return flow_fail_here(d);
    }
    return s->offset < s->end ? take_packet(d) : finish_block(d);
}

static struct weft_error *restore(struct decoder *d, const struct checkpoint *from,
                                  const uint64_t *returns) {
    graph_trim(&d->graph);
    d->steps.count = d->marks.count = d->readings.count = d->items = d->next_reading_offset = 0;
    d->block_is_over = false;
    d->state = *from;
    d->returns[d->top = 0] = 0;
    for (size_t i = from->return_count; i-- > 0;)
        TRY(graph_find(&d->graph, from->context, returns[i], &d->returns[++d->top]));
    if (from->turn == NO_ID && from->is_starting) // Even an error needs an owner.
        find_turn(d, from->address == UNKNOWN ? 0 : from->address);
    if (from->flow != FLOW_ON)
        return NULL;
    return from->is_starting ? go_to(d, from->address) : flow_jump(d, from->context, from->address);
}

struct weft_error *decoder_run(struct decoder *d, const struct checkpoint *from,
                               const uint64_t *returns) {
    TRY(restore(d, from, returns));
    const struct checkpoint *s = &d->state;
    size_t limit = from->offset + SEGMENT_BYTES;
    while (!d->block_is_over && !has_reached(s, limit)) {
        if (!d->steps.count) {
            d->turn = s->turn;
            d->context = s->context;
        } else if (s->turn != d->turn || s->context.image != d->context.image ||
                   s->context.machine != d->context.machine) {
            break;
        }
        uint8_t flow = s->flow;
        TRY(advance(d, limit));
        if (s->flow == FLOW_OVERFLOWED && flow != FLOW_OVERFLOWED)
            break; // So that the time of the loss is known.
    }
    return NULL;
}

void decoder_save(const struct decoder *d, struct checkpoint *checkpoint,
                  uint64_t returns[RETURN_STACK_DEPTH]) {
    *checkpoint = d->state;
    if (d->state.flow == FLOW_ON)
        checkpoint->address = flow_block(d)->address;
    uint8_t count = 0;
    for (uint8_t i = d->top; count < RETURN_STACK_DEPTH && d->returns[i]; i--)
        returns[count++] = d->graph.blocks.items[d->returns[i]].address;
    checkpoint->return_count = count;
}

void decoder_free(struct decoder *d) {
    graph_free(&d->graph);
    vec_free(&d->steps);
    vec_free(&d->marks);
    vec_free(&d->readings);
}

/// Tells the model how many instructions each execution ran, and what was lost.
#include "pt/index.h"

static const enum loss_cause loss_causes[PT_ERROR_KINDS] = {
    [PT_ERROR_OVERFLOW] = LOSS_PT_OVERFLOW,     [PT_ERROR_LOST_DATA] = LOSS_PT_DATA,
    [PT_ERROR_NO_CODE] = LOSS_PT_NO_CODE,       [PT_ERROR_BAD_INSTRUCTION] = LOSS_PT_DECODING,
    [PT_ERROR_MISMATCH] = LOSS_PT_DECODING,     [PT_ERROR_BAD_RETURN] = LOSS_PT_DECODING,
    [PT_ERROR_ENDLESS_LOOP] = LOSS_PT_DECODING, [PT_ERROR_NOT_ENABLED] = LOSS_PT_DECODING,
    [PT_ERROR_BAD_PACKET] = LOSS_PT_BAD_PACKET,
};

/// The state of going through one stream's segments.
struct counting {
    struct loading *loading;
    uint32_t counter;
    const bool *was_traced; ///< By thread. Any other may simply not have been traced.
    const struct turns *turns;
    size_t next_turn;   ///< The first that the segments so far have not reached.
    bool follows_break; ///< Packets are missing since the last instruction.
    struct tally tally; ///< Of the segments in no execution.
};

uint64_t segment_time(const struct weft_trace *trace, const struct segment *segment, uint64_t tsc) {
    uint64_t time = tsc_to_ns(&trace->pt.conversion, tsc);
    if (segment->execution == NO_ID)
        return time;
    uint64_t start = series_get(&trace->executions.start, segment->execution);
    if (start != UNKNOWN && (time < start || time == UNKNOWN))
        return start;
    return MIN(time, series_get(&trace->executions.end, segment->execution));
}

static void note_loss(const struct counting *c, const struct segment *segment,
                      enum loss_cause cause, uint64_t count) {
    uint64_t time = segment_time(c->loading->trace, segment, segment->last_tsc);
    builder_loss(c->loading->builder, &(struct loss_event){.cause = cause,
                                                           .count = count,
                                                           .time = time,
                                                           .cpu = segment->cpu,
                                                           .source = NO_ID,
                                                           .offset = UNKNOWN});
}

static bool ends_in_break(const struct segment *segment) {
    return segment->errors[PT_ERROR_OVERFLOW] || segment->errors[PT_ERROR_LOST_DATA] ||
           segment->errors[PT_ERROR_BAD_PACKET];
}

static bool has_errors(const struct segment *segment) {
    for (enum pt_error error = 0; error < PT_ERROR_KINDS; error++) {
        if (segment->errors[error])
            return true;
    }
    return false;
}

static void count_losses(const struct counting *c, const struct segment *segment) {
    for (enum pt_error error = 0; error < PT_ERROR_KINDS; error++) {
        bool of_packets =
            loss_causes[error] != LOSS_PT_NO_CODE && loss_causes[error] != LOSS_PT_DECODING;
        if (segment->errors[error] && (of_packets || segment->thread != NO_ID))
            note_loss(c, segment, loss_causes[error], segment->errors[error]);
    }
    if (segment->thread == NO_ID && segment->items)
        note_loss(c, segment, LOSS_PT_UNATTRIBUTED, segment->size);
}

/// A turn that passed while packets were being recorded, and has none, ran no traced instruction.
/// Returns whether the segment begins in a turn.
static bool pass_turns(struct counting *c, const struct segment *segment) {
    const struct tsc_conversion *conversion = &c->loading->trace->pt.conversion;
    uint64_t first = tsc_to_ns(conversion, segment->start.clock.tsc);
    uint64_t last = tsc_to_ns(conversion, segment->last_tsc);
    const struct turn *turns = c->turns->list.items;
    bool is_inside = c->next_turn > 0 && first < turns[c->next_turn - 1].end;
    for (; last != UNKNOWN && c->next_turn < c->turns->list.count; c->next_turn++) {
        const struct turn *turn = &turns[c->next_turn];
        if (turn->start > last)
            break;
        is_inside |= turn->start <= first && first < turn->end;
        if (c->was_traced[turn->thread] && turn->execution != NO_ID && !c->follows_break)
            builder_count_execution(c->loading->builder, turn->execution, c->counter, 0,
                                    QUALITY_EXACT);
    }
    return is_inside;
}

static void end_tally(struct counting *c) {
    if (c->tally.value || c->tally.quality == QUALITY_EXACT)
        builder_add_tally(c->loading->builder, &c->tally);
    c->tally = (struct tally){.quality = QUALITY_UNKNOWN};
}

static void add_to_tally(struct counting *c, const struct segment *segment, enum quality quality) {
    const struct weft_trace *trace = c->loading->trace;
    if (c->tally.thread != segment->thread)
        end_tally(c);
    if (c->tally.quality == QUALITY_UNKNOWN)
        c->tally = (struct tally){.start = segment_time(trace, segment, segment->start.clock.tsc),
                                  .thread = segment->thread,
                                  .cpu = segment->cpu,
                                  .counter = c->counter};
    c->tally.end = segment_time(trace, segment, segment->last_tsc);
    c->tally.value += segment->instructions;
    c->tally.quality = MAX(c->tally.quality, quality);
}

static void count_segment(struct counting *c, const struct segment *segment) {
    struct builder *b = c->loading->builder;
    builder_note_time(b, segment_time(c->loading->trace, segment, segment->start.clock.tsc));
    builder_note_time(b, segment_time(c->loading->trace, segment, segment->last_tsc));
    bool joins_midway = c->follows_break && segment->start.flow != FLOW_OFF;
    bool is_whole = !has_errors(segment) && !segment->is_cut && !joins_midway;
    enum quality quality = is_whole ? QUALITY_EXACT : QUALITY_ESTIMATED;
    count_losses(c, segment);
    if (segment->thread == NO_ID || !segment->items || !c->was_traced[segment->thread])
        return;
    if (segment->execution != NO_ID)
        builder_count_execution(b, segment->execution, c->counter, segment->instructions, quality);
    else
        add_to_tally(c, segment, quality);
}

static void count_block(struct counting *c, const struct segment *first, size_t count) {
    struct pt_totals *totals = &c->loading->index->totals;
    const struct tsc_conversion *conversion = &c->loading->trace->pt.conversion;
    bool is_attributed = false;
    for (const struct segment *segment = first; segment < first + count; segment++) {
        if (c->follows_break) // Up to where the packets go on.
            pass_turns(c, &(struct segment){.start = segment->start,
                                            .last_tsc = segment->start.clock.tsc});
        count_segment(c, segment);
        c->follows_break = c->follows_break && segment != first && !segment->items;
        is_attributed |= pass_turns(c, segment) && segment == first;
        is_attributed |= segment->thread != NO_ID && (segment->items || !totals->per_cpu);
        c->follows_break |= ends_in_break(segment);
    }
    totals->psb_blocks++;
    totals->unattributed_blocks += !is_attributed;
    totals->first_time = MIN(totals->first_time, tsc_to_ns(conversion, first->start.clock.tsc));
}

static size_t block_length(const struct segments *all, size_t first) {
    const struct checkpoint *start = &all->list.items[first].start;
    size_t end = first + 1;
    while (end < all->list.count && all->list.items[end].start.stream == start->stream &&
           all->list.items[end].start.psb == start->psb)
        end++;
    return end - first;
}

/// By thread, whether it has an instruction or an error. Events alone may be a neighbour's, from
/// just after a switch. NULL if memory ran out.
static bool *find_traced_threads(const struct loading *loading) {
    const struct segments *all = &loading->index->segments;
    bool *was_traced = array_new(loading->trace->threads.count, sizeof *was_traced);
    for (size_t i = 0; was_traced && i < all->list.count; i++) {
        const struct segment *segment = &all->list.items[i];
        if (segment->thread != NO_ID && (segment->instructions || has_errors(segment)))
            was_traced[segment->thread] = true;
    }
    return was_traced;
}

struct weft_error *report_counts(struct loading *loading) {
    const struct pt_index *index = loading->index;
    const struct segments *all = &index->segments;
    const char *name = builder_string(loading->builder, text_of(TRACED_INSTRUCTIONS));
    uint32_t counter = builder_add_counter(loading->builder, name, name);
    TRY_ALLOC(counter != NO_ID);
    loading->trace->counters.items[counter].has_gaps = true;
    AUTO_FREE bool *was_traced = find_traced_threads(loading);
    TRY_ALLOC(was_traced);

    for (size_t i = 0; i < all->list.count;) {
        uint32_t stream = all->list.items[i].start.stream;
        struct counting c = {loading, counter, was_traced, &index->turns[stream],
                             .follows_break = true};
        for (size_t length = 0; i < all->list.count && all->list.items[i].start.stream == stream;
             i += length) {
            length = block_length(all, i);
            count_block(&c, &all->list.items[i], length);
        }
        end_tally(&c);
    }
    return NULL;
}

#include "pt/sync.h"

#include "base/bisect.h"

size_t stream_gap_after(const struct pt_stream *stream, size_t offset) {
    return BISECT(i, 0, stream->gaps.count, stream->gaps.items[i] <= offset);
}

size_t stream_piece_end(const struct pt_stream *stream, size_t offset) {
    size_t gap = stream_gap_after(stream, offset);
    return gap < stream->gaps.count ? stream->gaps.items[gap] : stream->bytes.count;
}

size_t stream_next_psb(const struct pt_stream *stream, size_t from, size_t to) {
    while (from < to) {
        size_t end = MIN(stream_piece_end(stream, from), to + 2 * (size_t)PSB_SIZE);
        from = packet_find_psb(stream->bytes.items, from, end);
        if (from < end)
            return from;
    }
    return to;
}

/// Reads the packets that follow a PSB, and describe the state there.
static void read_status(const struct pt_recording *pt, struct checkpoint *s) {
    const struct pt_stream *stream = &pt->streams.items[s->stream];
    struct cursor bytes = stream_bytes(stream, s->offset, s->end);
    for (;; s->offset = s->end - cursor_left(&bytes)) {
        struct packet packet = packet_read(&bytes, 0);
        if (packet.type == PACKET_FUP && packet.extra) {
            s->address = s->last_address = expand_address(0, packet.value, packet.extra);
            s->flow = FLOW_ON;
        } else if (packet.type == PACKET_MODE) {
            s->next_machine = (uint8_t)packet.value;
        } else if (clock_advance(&s->clock, &packet, &pt->rates, stream->reference)) {
            s->pending |= PENDING_READING | PENDING_TICK;
        } else if (packet.type < PACKET_TSC && packet.type != PACKET_OTHER &&
                   packet.type != PACKET_ANNOTATION && packet.type != PACKET_ABORT) {
            return; // Mostly at PSBEND, which is then read again to no effect.
        }
    }
}

struct checkpoint checkpoint_between(const struct pt_recording *pt, uint32_t stream, size_t psb,
                                     size_t end) {
    struct checkpoint s = {.psb = psb,
                           .offset = psb + PSB_SIZE,
                           .end = end,
                           .outcomes = NO_OUTCOMES,
                           .address = UNKNOWN,
                           .clock = CLOCK_UNSET,
                           .stream = stream,
                           .turn = NO_ID,
                           .context = {NO_ID, MACHINE_X86_64},
                           .next_machine = MACHINE_X86_64,
                           .pending = PENDING_SYNC,
                           .is_starting = true,
                           .clock_is_fresh = true};
    read_status(pt, &s);
    return s;
}

struct checkpoint checkpoint_at_psb(const struct weft_trace *trace, uint32_t stream, size_t psb) {
    const struct pt_stream *bytes = &trace->pt.streams.items[stream];
    return checkpoint_between(
        &trace->pt, stream, psb,
        packet_find_psb(bytes->bytes.items, psb + PSB_SIZE, stream_piece_end(bytes, psb)));
}

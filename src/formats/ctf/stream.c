#include "formats/ctf/stream.h"

#include <inttypes.h>

#define PACKET_MAGIC 0xc1fc1fc1

struct ctf_stream ctf_stream_over(const struct input *folder, const struct ctf_file *files,
                                  size_t count) {
    return (struct ctf_stream){.folder = folder, .file = files, .files_end = files + count};
}

struct ctf_stream ctf_stream_scout(const struct ctf_stream *stream) {
    struct ctf_stream scout =
        ctf_stream_over(stream->folder, stream->file, (size_t)(stream->files_end - stream->file));
    scout.next_offset = stream->packet.offset;
    return scout;
}

void ctf_stream_free(struct ctf_stream *stream) {
    ctf_window_free(&stream->window);
    input_close(TAKE(stream->input));
}

// Packets ----------------------------------------------------------------------------------------

static struct weft_error *bad_packet(const struct ctf_stream *s, const char *fault) {
    return input_damage(s->input, s->window.packet_offset, "a packet %s", fault);
}

/// Runs a layout of the packet's start, reading as much as it needs.
static struct weft_error *run_framing(struct ctf_stream *s, const struct ctf_layout *layout) {
    struct ctf_decoder *d = &s->decoder;
    uint64_t start = d->position;
    enum ctf_outcome outcome = OUTCOME_DONE;
    while ((outcome = ctf_run(d, layout->steps)) == OUTCOME_SHORT &&
           ctf_window_can_move(&s->window)) {
        d->position = 0;
        TRY(ctf_window_move(&s->window, d));
        d->position = start;
    }
    if (!outcome)
        return NULL;
    return bad_packet(s, outcome == OUTCOME_SHORT ? "is cut short in its header"
                                                  : "has a corrupt header");
}

static bool has_uuid(const struct ctf_decoder *d, const struct ctf_field *field,
                     const uint8_t *uuid) {
    for (size_t i = 0; i < CTF_UUID_SIZE && ctf_count(d, field) == CTF_UUID_SIZE; i++) {
        if ((uint8_t)ctf_item(d, field, i) != uuid[i])
            return false;
    }
    return true;
}

static struct weft_error *read_packet_header(struct ctf_stream *s) {
    struct ctf_metadata *metadata = s->file->metadata;
    TRY(ctf_compile_packet_header(metadata));
    const struct ctf_layout *layout = metadata->header_layout;
    TRY(run_framing(s, layout));

    struct ctf_field magic = ctf_find_role(metadata, layout, ROLE_MAGIC);
    if (magic.form && (uint32_t)ctf_number(&s->decoder, &magic) != PACKET_MAGIC)
        return bad_packet(s, "should start here, but its magic number is missing");
    struct ctf_field uuid = ctf_find_role(metadata, layout, ROLE_UUID);
    if (metadata->has_uuid && !has_uuid(&s->decoder, &uuid, metadata->uuid))
        return bad_packet(s, "belongs to another trace than the metadata does");
    struct ctf_field id = ctf_find_role(metadata, layout, ROLE_CHANNEL);
    s->channel = id.form ? ctf_find_channel(metadata, ctf_number(&s->decoder, &id))
                         : metadata->channels.items;
    if (!s->channel)
        return bad_packet(s, "is of a stream class that the metadata does not declare");
    return ctf_compile_framing(metadata, s->channel);
}

static uint64_t role_value(const struct ctf_stream *s, enum ctf_role role) {
    return ctf_number(&s->decoder, &s->channel->framing->roles[role]);
}

/// How far a counter that wraps has risen; 0 if it fell or is unknown.
static uint64_t rise(const struct ctf_stream *s, enum ctf_role role, uint64_t before) {
    const struct ctf_field *field = &s->channel->framing->roles[role];
    if (field->form != FORM_INTEGER || before == UNKNOWN)
        return 0;
    uint64_t difference = (role_value(s, role) - before) & field->mask;
    return difference <= field->mask / 2 ? difference : 0;
}

static uint64_t packet_time(const struct ctf_stream *s, enum ctf_role role) {
    const struct ctf_field *field = &s->channel->framing->roles[role];
    if (field->form != FORM_INTEGER)
        return UNKNOWN;
    return ctf_advance_clock(s->decoder.clock, role_value(s, role), field->mask);
}

static struct ctf_packet describe_packet(const struct ctf_stream *s) {
    struct ctf_packet packet = {.file = s->file,
                                .offset = s->window.packet_offset,
                                .instance = role_value(s, ROLE_INSTANCE),
                                .cpu = role_value(s, ROLE_CPU),
                                .begin = packet_time(s, ROLE_BEGIN),
                                .end = packet_time(s, ROLE_END),
                                .sequence = role_value(s, ROLE_SEQUENCE),
                                .discarded_so_far = role_value(s, ROLE_DISCARDED)};
    if (s->packet.file) {
        packet.discarded = rise(s, ROLE_DISCARDED, s->packet.discarded_so_far);
        packet.missing = MAX(rise(s, ROLE_SEQUENCE, s->packet.sequence), 1) - 1;
    } else if (packet.sequence == 0) { // Else they were dropped before this trace begins.
        packet.discarded = rise(s, ROLE_DISCARDED, 0);
    }
    return packet;
}

/// Successive snapshots of a session hold some of the same packets.
static bool is_repeated(const struct ctf_packet *packet, const struct ctf_packet *last) {
    if (!last->file || last->file == packet->file)
        return false;
    if (packet->sequence != UNKNOWN && packet->sequence > last->sequence)
        return false;
    return packet->begin != UNKNOWN && packet->begin <= last->begin;
}

static struct weft_error *read_packet(struct ctf_stream *s) {
    uint64_t offset = s->next_offset;
    ctf_window_open(&s->window, &s->decoder, s->input, offset);
    TRY(read_packet_header(s));
    TRY(run_framing(s, s->channel->framing->packet_context));

    uint64_t content = role_value(s, ROLE_CONTENT_SIZE);
    uint64_t total = role_value(s, ROLE_PACKET_SIZE);
    if (total == UNKNOWN)
        total = content == UNKNOWN ? (s->input->size - offset) * 8 : ctf_align(content, 8);
    content = content == UNKNOWN ? total : content;
    if (total % 8 || !total || content > total || content < s->decoder.position)
        return bad_packet(s, "has impossible sizes");
    ctf_window_limit(&s->window, &s->decoder, content);
    s->next_offset = offset + total / 8;

    struct ctf_packet packet = describe_packet(s);
    if (is_repeated(&packet, &s->packet))
        return NULL;
    s->previous = s->packet;
    s->packet = packet;
    s->in_packet = true;
    if (packet.begin != UNKNOWN)
        s->decoder.clock = packet.begin;
    return NULL;
}

static struct weft_error *close_file(struct ctf_stream *s) {
    struct weft_error *err = NULL;
    if (s->next_offset > s->input->size)
        err = input_damage(s->input, s->input->size, "the file ends inside a packet's padding");
    ctf_stream_free(s);
    s->file++;
    s->next_offset = 0;
    return err;
}

/// Enters the next packet, unless the stream ends.
static struct weft_error *next_packet(struct ctf_stream *s) {
    while (!s->in_packet && s->file < s->files_end) {
        struct weft_error *err = NULL;
        if (!s->input && (err = input_open_nth(s->folder, s->file->member, &s->input))) {
            s->file++;
            return err;
        }
        uint64_t offset = s->next_offset;
        if (offset >= s->input->size) {
            TRY(close_file(s));
            continue;
        }
        if ((err = read_packet(s))) { // Nothing says where the next packet starts.
            s->unread_bytes += s->input->size - offset;
            s->next_offset = s->input->size;
        }
        s->bytes_done += MIN(s->next_offset, s->input->size) - offset;
        TRY(err);
    }
    return NULL;
}

// Events -----------------------------------------------------------------------------------------

/// Where an event ends whose short header starts at `start`; UNKNOWN if that cannot be told here.
static inline uint64_t walk_body(struct ctf_decoder *d, const struct ctf_framing *framing,
                                 const struct ctf_event_class *event, uint64_t start) {
    uint64_t position = start + framing->short_header.bits;
    if (LIKELY(event->is_fixed)) {
        position = ctf_align(position, event->align);
        d->marks[event->mark] = (uint32_t)position;
        return position + event->bits;
    }
    d->marks[framing->event_header->steps->mark] = (uint32_t)start;
    d->position = position;
    bool walked = event->layout && position <= d->end && !ctf_run(d, event->layout->steps);
    return walked ? d->position : UNKNOWN;
}

bool ctf_stream_next_quickly(struct ctf_stream *s) {
    if (UNLIKELY(!s->in_packet || !s->events))
        return false;
    struct ctf_decoder *d = &s->decoder;
    const struct ctf_channel *channel = s->channel;
    const struct ctf_short_header *header = &channel->framing->short_header;
    uint64_t id_limit = MIN(header->id_limit, channel->by_id_count);
    uint64_t position = d->position;
    uint64_t clock = d->clock;
    uint64_t count = 0;
    bool found = false;
    while (!found && id_limit) {
        uint64_t start = ctf_align(position, header->align);
        if (UNLIKELY(start >= d->end))
            break;
        uint64_t word = ctf_word(d->data, start);
        uint64_t id = word & header->id_mask;
        if (UNLIKELY(id >= id_limit))
            break;
        uint64_t end = start + channel->passed_bits[id];
        if (end == start) {
            struct ctf_event_class *event = channel->by_id[id];
            if (UNLIKELY(!event))
                break;
            end = walk_body(d, channel->framing, event, start);
            found = end <= d->end && event->wanted;
            s->event = event;
        }
        if (UNLIKELY(end > d->end))
            break;
        position = end;
        clock = ctf_advance_clock(clock, word >> header->time_offset, header->time_mask);
        count++;
    }
    // The streams take turns, which hides from the processor that each is read in order.
    prefetch(d->data + MIN(position + 8 * 128, d->end) / 8);
    prefetch(d->data + MIN(position + 8 * 192, d->end) / 8);
    d->position = position;
    d->clock = clock;
    s->events += count;
    s->last_clock = count ? clock : s->last_clock;
    return found;
}

/// Walks one event of any sort. If it cannot, the decoder stays before the event, and `s->event`
/// is its class if the header gave one.
static bool walk_one(struct ctf_stream *s, enum ctf_outcome *outcome) {
    struct ctf_decoder *d = &s->decoder;
    const struct ctf_channel *channel = s->channel;
    uint64_t start = d->position;
    uint64_t clock = d->clock;
    d->event_id = 0;
    *outcome = start < d->end ? ctf_run(d, channel->framing->event_header->steps) : OUTCOME_SHORT;
    s->event = *outcome ? NULL : ctf_find_event_class(channel, d->event_id);
    if (!s->event || !s->event->layout || (*outcome = ctf_run(d, s->event->layout->steps)) ||
        d->position == start) {
        d->position = start;
        d->clock = clock;
        return false;
    }
    if (!s->events++)
        s->first_clock = d->clock;
    s->last_clock = d->clock;
    return true;
}

/// Deals with what stopped walk_one(), or says why that cannot be done.
static struct weft_error *clear_way(struct ctf_stream *s, enum ctf_outcome outcome) {
    struct ctf_window *w = &s->window;
    uint64_t position = ctf_window_position(w, &s->decoder);
    uint64_t offset = w->packet_offset + position / 8;
    if (position == w->content_end) {
        s->in_packet = false;
        return NULL;
    }
    if (outcome == OUTCOME_SHORT && ctf_window_can_move(w))
        return ctf_window_move(w, &s->decoder);
    if (outcome == OUTCOME_SHORT)
        return input_damage(s->input, offset, "%s",
                            w->content_end > (s->input->size - w->packet_offset) * 8
                                ? "the stream is cut short"
                                : "an event runs past the end of its packet");
    if (outcome == OUTCOME_NO_OPTION)
        return input_damage(s->input, offset, "an event has a variant whose tag selects nothing");
    if (!s->event)
        return input_damage(s->input, offset, "the metadata declares no event with the id %" PRIu64,
                            s->decoder.event_id);
    if (s->event->layout)
        return input_damage(s->input, offset, "an event takes no room, so its packet never ends");
    return ctf_compile_event(s->file->metadata, s->channel, s->event);
}

static void abandon_packet(struct ctf_stream *s) {
    const struct ctf_window *w = &s->window;
    uint64_t present = s->input->size - w->packet_offset;
    s->unread_bytes += MIN(w->content_end / 8, present) - ctf_window_position(w, &s->decoder) / 8;
    s->next_offset = MIN(s->next_offset, s->input->size);
    s->in_packet = false;
}

struct weft_error *ctf_stream_next(struct ctf_stream *s, enum ctf_item *ret) {
    *ret = ITEM_EVENT;
    while (s->in_packet) {
        if (LIKELY(ctf_stream_next_quickly(s)))
            return NULL;
        enum ctf_outcome outcome = OUTCOME_DONE;
        bool walked = walk_one(s, &outcome);
        if (walked && s->event->wanted)
            return NULL;
        struct weft_error *err = walked ? NULL : clear_way(s, outcome);
        if (err) {
            abandon_packet(s);
            return err;
        }
    }
    TRY(next_packet(s));
    *ret = s->in_packet ? ITEM_PACKET : ITEM_END;
    return NULL;
}

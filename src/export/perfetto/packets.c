/// Packets, interning, and track events.
#include "export/perfetto/writer.h"

void perfetto_start_sequence(struct perfetto *p) {
    p->sequence++;
    p->sequence_is_new = true;
}

struct perfetto_packet perfetto_open(struct perfetto *p, uint64_t time, unsigned field) {
    size_t packet = pb_open(p->out, TRACE_PACKET);
    pb_uint(p->out, PACKET_TIMESTAMP, pb_count(timeline_time(&p->timeline, time)));
    pb_uint(p->out, PACKET_SEQUENCE, p->sequence);
    pb_uint(p->out, PACKET_FLAGS, FLAG_NEEDS_STATE | (p->sequence_is_new ? FLAG_STATE_CLEARED : 0));
    p->sequence_is_new = false;
    return (struct perfetto_packet){packet, pb_open(p->out, field)};
}

void perfetto_close(struct perfetto *p, struct perfetto_packet marks) {
    pb_close(p->out, marks.message);
    if (p->interned.length) {
        pb_bytes(p->out, PACKET_INTERNED_DATA, p->interned.data, p->interned.length);
        strbuf_truncate(&p->interned, 0);
    }
    pb_close(p->out, marks.packet);
    p->out->failed |= p->interned.failed || p->names.failed;
}

bool perfetto_is_new(struct perfetto *p, unsigned field, uint64_t id) {
    if (LIKELY(series_get(&p->sent[field], id) == p->sequence))
        return false;
    p->out->failed |= !series_set(&p->sent[field], id, p->sequence);
    return true;
}

uint64_t perfetto_intern_name(struct perfetto *p, unsigned field, uint32_t name) {
    if (perfetto_is_new(p, field, name)) {
        size_t entry = pb_open(&p->interned, field);
        pb_uint(&p->interned, ENTRY_ID, name + 1);
        pb_string(&p->interned, ENTRY_TEXT, names_text(&p->names, name));
        pb_close(&p->interned, entry);
    }
    return name + 1;
}

struct perfetto_packet perfetto_open_event(struct perfetto *p, enum perfetto_event_type type,
                                           uint64_t track, uint64_t time, uint32_t name) {
    struct perfetto_packet marks = perfetto_open(p, time, PACKET_TRACK_EVENT);
    pb_uint(p->out, EVENT_TYPE, type);
    pb_uint(p->out, EVENT_TRACK, track);
    if (name)
        pb_uint(p->out, EVENT_NAME, perfetto_intern_name(p, INTERNED_EVENT_NAMES, name));
    p->has_events = true;
    return marks;
}

static uint32_t name_of_text(struct perfetto *p, const char *text) {
    uint32_t name = map_get(&p->texts, (uintptr_t)text, 0);
    if (name == NO_ID) {
        name = names_add(&p->names, text);
        p->out->failed |= !map_put(&p->texts, (uintptr_t)text, 0, name);
    }
    return name;
}

static void add_value(struct perfetto *p, struct weft_cell cell) {
    switch (cell.type) {
    case WEFT_TEXT:
        pb_uint(p->out, ANNOTATION_STRING,
                perfetto_intern_name(p, INTERNED_ANNOTATION_STRINGS, name_of_text(p, cell.text)));
        break;
    case WEFT_REAL:
        pb_double(p->out, ANNOTATION_DOUBLE, cell.real);
        break;
    case WEFT_BOOL:
        pb_uint(p->out, ANNOTATION_BOOL, cell.boolean);
        break;
    case WEFT_INT:
        pb_uint(p->out, ANNOTATION_INT, (uint64_t)cell.integer);
        break;
    default:
        pb_uint(p->out, cell.type == WEFT_ADDRESS ? ANNOTATION_POINTER : ANNOTATION_UINT,
                cell.natural);
    }
}

void perfetto_add_argument(struct perfetto *p, uint32_t key, struct weft_cell cell) {
    if (cell.type == WEFT_NULL)
        return;
    size_t annotation = pb_open(p->out, EVENT_ANNOTATION);
    pb_uint(p->out, ANNOTATION_NAME, perfetto_intern_name(p, INTERNED_ANNOTATION_NAMES, key));
    add_value(p, cell);
    pb_close(p->out, annotation);
}

void perfetto_begin(struct perfetto *p, uint64_t track, uint64_t time, uint32_t name) {
    perfetto_close(p, perfetto_open_event(p, PERFETTO_BEGIN, track, time, name));
}

void perfetto_end(struct perfetto *p, uint64_t track, uint64_t time) {
    perfetto_close(p, perfetto_open_event(p, PERFETTO_END, track, time, 0));
}

void perfetto_count(struct perfetto *p, uint64_t track, uint64_t time, uint64_t value) {
    struct perfetto_packet marks = perfetto_open_event(p, PERFETTO_COUNTER, track, time, 0);
    pb_uint(p->out, EVENT_COUNTER_VALUE, pb_count(value));
    perfetto_close(p, marks);
}

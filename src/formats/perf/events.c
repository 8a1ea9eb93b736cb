#include "formats/perf/events.h"

enum {
    MOST_EVENTS = 1 << 14,
};

/// Gives the next 8 bytes to a field, if the record has it.
static uint32_t place(struct places *places, uint64_t present) {
    places->size += present ? 8 : 0;
    return present ? places->size - 8 : ABSENT;
}

/// A trailer has some of a sample's fields in the same order, but its identifier comes last.
static struct places lay_out(uint64_t fields, bool is_sample) {
    struct places places = {0};
    uint32_t identifier = place(&places, is_sample && (fields & HAS_IDENTIFIER));
    places.ip = place(&places, is_sample && (fields & HAS_IP));
    places.task = place(&places, fields & HAS_TID);
    places.time = place(&places, fields & HAS_TIME);
    place(&places, is_sample && (fields & HAS_ADDR));
    places.id = place(&places, fields & HAS_ID);
    place(&places, fields & HAS_STREAM_ID);
    places.cpu = place(&places, fields & HAS_CPU);
    places.period = place(&places, is_sample && (fields & HAS_PERIOD));
    if (fields & HAS_IDENTIFIER)
        places.id = is_sample ? identifier : place(&places, true);
    return places;
}

struct perf_event *events_find_among_many(const struct perf_events *events,
                                          const struct record *record) {
    // Events may differ in layout only if the id is at the very start or end of each record.
    struct perf_event *first = events->list.items;
    bool is_sample = record->type == RECORD_SAMPLE;
    uint32_t offset = is_sample ? first->sample.id : first->trailer.id;
    if (offset == ABSENT)
        return first;
    if (!is_sample)
        offset += (uint32_t)cursor_left(&record->body) - first->trailer.size;
    uint64_t id = cursor_peek_u64(&record->body, offset);
    struct perf_event *event = events_by_id(events, id);
    // The recorder makes up side records, with an id of 0 or with whatever was in its memory.
    return event || (is_sample && id) ? event : first;
}

/// Makes an id known, unless it is.
static struct weft_error *add_id(struct perf_events *events, uint64_t id, uint32_t event) {
    if (events_id_index(events, id) != NO_ID)
        return NULL;
    size_t index = events->ids.count;
    if (!index)
        events->first_id = id;
    uint64_t distance = id - events->first_id;
    TRY_ALLOC(index < NO_ID && vec_push(&events->ids, (struct event_id){event, NO_ID}) &&
              (distance < NEAR_IDS ? series_set(&events->near_ids, distance, index)
                                   : map_put(&events->far_ids, id, 0, (uint32_t)index)));
    return NULL;
}

struct weft_error *events_add(struct perf_events *events, const struct attr *attr,
                              struct cursor ids) {
    uint32_t index = (uint32_t)events->list.count;
    if (index == MOST_EVENTS)
        return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.remedy = "record fewer"},
                            "the trace has more than %d events", MOST_EVENTS);
    struct perf_event event = {.attr = *attr, .sources = {NO_ID, NO_ID}, .counter = NO_ID};
    event.sample = lay_out(attr->sample_type, true);
    event.trailer = lay_out(attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type : 0, false);
    TRY_ALLOC(vec_push(&events->list, event));
    while (cursor_left(&ids) >= 8)
        TRY(add_id(events, cursor_u64(&ids), index));

    const struct perf_event *first = events->list.items;
    events->inherited |= (attr->flags & ATTR_INHERIT) != 0;
    events->overwritten |= (attr->flags & ATTR_WRITE_BACKWARD) != 0;
    events->unordered |= !(attr->flags & ATTR_SAMPLE_ID_ALL);
    events->mixed_layouts |=
        event_time_place(&event).in_sample != event_time_place(first).in_sample ||
        event_time_place(&event).from_end != event_time_place(first).from_end;
    events->mixed_trailers |= memcmp(&event.trailer, &first->trailer, sizeof event.trailer) != 0;
    return NULL;
}

void event_set_name(struct perf_event *event, const char *name, enum name_rank rank) {
    if (event && *name && rank >= event->name_rank) {
        event->name = name;
        event->name_rank = rank;
    }
}

void events_free(struct perf_events *events) {
    vec_free(&events->list);
    vec_free(&events->ids);
    series_free(&events->near_ids);
    map_free(&events->far_ids);
}

/// The recorder's own records. In pipe mode they carry all that a file has in its header.
#include "formats/perf/reader.h"

enum {
    UPDATE_NAME = 2,
    ID_INDEX_ENTRY_SIZE = 32,
};

static struct weft_error *read_attr(struct perf_reader *r, struct cursor *body) {
    struct attr attr = attr_read(body);
    return body->overrun ? NULL : events_add(&r->events, &attr, *body);
}

/// Old files name their tracepoints this way.
static void read_event_type(struct perf_reader *r, struct cursor *body) {
    uint64_t config = cursor_u64(body);
    struct text name = cursor_text(body, cursor_left(body));
    struct perf_event *events = r->events.list.items;
    for (size_t i = 0; i < r->events.list.count; i++) {
        if (events[i].attr.type == TYPE_TRACEPOINT && events[i].attr.config == config) {
            event_set_name(&events[i], builder_string(r->builder, name), NAME_TRACING_DATA);
            return;
        }
    }
}

static struct weft_error *read_tracing_data(struct perf_reader *r, const struct record *record) {
    AUTO_FREE uint8_t *data = NULL;
    size_t size = 0;
    TRY(input_load(record->chunk->input, record->extra_offset, record->extra_size, &data, &size));
    return perf_read_feature(r, FEATURE_TRACING_DATA, cursor_over(data, size, r->big_endian));
}

static void read_id_index(struct perf_reader *r, struct cursor *body) {
    struct cursor entries = cursor_take_array(body, cursor_u64(body), ID_INDEX_ENTRY_SIZE);
    while (cursor_left(&entries) && !entries.overrun) {
        struct event_id *id = events_find_id(&r->events, cursor_u64(&entries));
        cursor_skip(&entries, 8);
        uint32_t cpu = (uint32_t)cursor_u64(&entries);
        uint32_t tid = (uint32_t)cursor_u64(&entries);
        if (!id)
            continue;
        id->cpu = cpu;
        if (r->events.list.items[id->event].attr.type == TYPE_TRACEPOINT) {
            r->known_cpu_wide |= tid == NO_ID;
            r->known_per_task |= tid != NO_ID;
        }
    }
}

static void read_event_update(struct perf_reader *r, struct cursor *body) {
    uint64_t kind = cursor_u64(body);
    struct perf_event *event = events_by_id(&r->events, cursor_u64(body));
    if (!event && r->events.list.count == 1)
        event = r->events.list.items;
    if (kind == UPDATE_NAME)
        event_set_name(event, builder_string(r->builder, cursor_text(body, cursor_left(body))),
                       NAME_UPDATE);
}

struct weft_error *perf_tool_record(struct perf_reader *r, struct record *record) {
    struct cursor *body = &record->body;
    switch (record->type) {
    case RECORD_ATTR:
        TRY(read_attr(r, body));
        break;
    case RECORD_EVENT_TYPE:
        read_event_type(r, body);
        break;
    case RECORD_TRACING_DATA:
        TRY(read_tracing_data(r, record));
        break;
    case RECORD_BUILD_ID:
        perf_read_build_id(r, record->misc, *body);
        break;
    case RECORD_ID_INDEX:
        read_id_index(r, body);
        break;
    case RECORD_AUXTRACE_INFO:
        perf_auxtrace_info(r, body);
        break;
    case RECORD_AUXTRACE:
        TRY(perf_auxtrace_record(r, record));
        break;
    case RECORD_THREAD_MAP:
    case RECORD_STAT:
    case RECORD_STAT_ROUND:
        TRY(perf_stat_record(r, record));
        break;
    case RECORD_EVENT_UPDATE:
        read_event_update(r, body);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(body);
        TRY(perf_read_feature(r, feature, *body));
        break;
    }
    default:
        if (record->type > RECORD_LAST_OF_TOOL)
            perf_skip_unknown(r, record);
    }
    return body->overrun ? perf_malformed(r, record) : NULL;
}

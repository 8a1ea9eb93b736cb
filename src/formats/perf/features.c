/// Reads the descriptions that come with the records: the machine, event names and build ids.
#include "formats/perf/reader.h"

static struct text read_text(struct cursor *c) {
    struct text text = cursor_text(c, cursor_u32(c));
    return c->overrun ? text_of("") : text;
}

/// NULL if it is empty.
static const char *read_string(struct perf_reader *r, struct cursor *c) {
    struct text text = read_text(c);
    return text.length ? builder_string(r->builder, text) : NULL;
}

void perf_read_build_id(struct perf_reader *r, uint16_t misc, struct cursor body) {
    struct build_id id = {.size = BUILD_ID_MAX, .padded = !(misc & MISC_BUILD_ID_SIZE)};
    cursor_skip(&body, 4); // The pid, which tells the host from its guests, as the mode does.
    cursor_copy(&body, id.bytes, sizeof id.bytes);
    uint8_t size = cursor_u8(&body);
    cursor_skip(&body, 3);
    struct text path = cursor_text(&body, cursor_left(&body));
    if (!id.padded)
        id.size = MIN(size, id.size);
    if (!body.overrun && (misc & MISC_MODE_MASK) < MODE_GUEST_KERNEL)
        builder_build_id(r->builder, builder_string(r->builder, path), &id);
}

static struct weft_error *read_build_ids(struct perf_reader *r, struct cursor data) {
    while (cursor_left(&data)) {
        cursor_skip(&data, 4);
        uint16_t misc = cursor_u16(&data);
        struct cursor body = cursor_take(&data, (uint64_t)cursor_u16(&data) - RECORD_HEADER_SIZE);
        perf_read_build_id(r, misc, body);
    }
    return NULL;
}

static struct weft_error *read_tracing_data(struct perf_reader *r, struct cursor data) {
    return tracepoints_read(&r->tracepoints, data);
}

static struct weft_error *read_cpu_count(struct perf_reader *r, struct cursor data) {
    uint32_t available = cursor_u32(&data);
    uint32_t online = cursor_u32(&data);
    if (available && online) { // Some writers have the two the other way round.
        r->trace->machine.cpus = MIN(available, online);
        r->present_cpus = MAX(available, online);
    }
    return NULL;
}

static struct weft_error *read_command_line(struct perf_reader *r, struct cursor data) {
    AUTO(strbuf_free) struct strbuf line = {0};
    for (uint32_t count = cursor_u32(&data); count > 0 && !data.overrun; count--) {
        struct text word = read_text(&data);
        strbuf_separate(&line, " ");
        strbuf_add_bytes(&line, word.data, word.length);
        r->no_rounds |= text_is(word, "--tail-synthesize"); // The start-up records come last.
    }
    TRY_ALLOC(!line.failed);
    if (line.length)
        r->trace->machine.command_line = builder_string(r->builder, text_of(line.data));
    return NULL;
}

static struct weft_error *read_event_names(struct perf_reader *r, struct cursor data) {
    uint32_t count = cursor_u32(&data);
    uint32_t attr_size = cursor_u32(&data);
    for (uint32_t i = 0; i < count && !data.overrun; i++) {
        cursor_skip(&data, attr_size);
        uint32_t id_count = cursor_u32(&data);
        const char *name = read_string(r, &data);
        struct cursor ids = cursor_take_array(&data, id_count, 8);
        struct perf_event *event = id_count ? events_by_id(&r->events, cursor_u64(&ids)) : NULL;
        if (!event && i < r->events.list.count)
            event = &r->events.list.items[i];
        if (name && !data.overrun)
            event_set_name(event, name, NAME_FEATURE);
    }
    return NULL;
}

/// Lists of the CPUs in each package and in each core, and then each CPU's ids, online or not.
static struct weft_error *read_topology(struct perf_reader *r, struct cursor data) {
    struct machine *machine = &r->trace->machine;
    for (uint32_t count = cursor_u32(&data); count > 0 && !data.overrun; count--)
        cursor_skip(&data, cursor_u32(&data));
    for (uint32_t count = cursor_u32(&data); count > 0 && !data.overrun; count--) {
        const char *siblings = read_string(r, &data);
        if (siblings && machine->smt != SMT_ON)
            machine->smt = strpbrk(siblings, ",-") ? SMT_ON : SMT_OFF;
    }
    size_t count = MIN(r->present_cpus, cursor_left(&data) / sizeof(struct cpu_place));
    struct cpu_place *places = arena_alloc(&r->trace->arena, (count + 1) * sizeof *places);
    TRY_ALLOC(places);
    for (size_t cpu = 0; cpu < count; cpu++) {
        places[cpu].core = cursor_u32(&data);
        places[cpu].package = cursor_u32(&data);
    }
    while (count && places[count - 1].core == NO_ID) // It is offline.
        count--;
    machine->places = places;
    machine->place_count = count;
    return NULL;
}

static struct weft_error *read_pmu_names(struct perf_reader *r, struct cursor data) {
    for (uint32_t count = cursor_u32(&data); count > 0 && !data.overrun; count--) {
        struct pmu_name pmu = {0};
        pmu.type = cursor_u32(&data);
        pmu.name = read_string(r, &data);
        if (pmu.name)
            TRY_ALLOC(vec_push(&r->pmus, pmu));
    }
    return NULL;
}

/// simpleperf names its events in lines of "NAME,TYPE,CONFIG", in the order of the attributes.
static void name_simpleperf_tracepoints(struct perf_reader *r, struct text lines) {
    const char *end = lines.data + lines.length;
    const char *line = lines.data;
    for (size_t i = 0; i < r->events.list.count && line; i++) {
        const char *comma = memchr(line, ',', (size_t)(end - line));
        if (!comma)
            return;
        struct perf_event *event = &r->events.list.items[i];
        struct text name = {line, (size_t)(comma - line)};
        if (event->attr.type == TYPE_TRACEPOINT)
            event_set_name(event, builder_string(r->builder, name), NAME_TRACING_DATA);
        line = memchr(comma, '\n', (size_t)(end - comma));
        line = line ? line + 1 : NULL;
    }
}

static struct weft_error *read_simpleperf_info(struct perf_reader *r, struct cursor data) {
    while (cursor_left(&data)) {
        struct text key = cursor_string(&data);
        struct text value = cursor_string(&data);
        if (text_is(key, "event_type_info"))
            name_simpleperf_tracepoints(r, value);
    }
    return NULL;
}

#define MACHINE_STRING(field) .is_string = true, .offset = offsetof(struct machine, field)

static const struct {
    struct weft_error *(*read)(struct perf_reader *r, struct cursor data);
    bool is_string;
    size_t offset;
} features[] = {
    [FEATURE_TRACING_DATA] = {read_tracing_data},
    [FEATURE_BUILD_IDS] = {read_build_ids},
    [FEATURE_HOST] = {MACHINE_STRING(host)},
    [FEATURE_RELEASE] = {MACHINE_STRING(release)},
    [FEATURE_VERSION] = {MACHINE_STRING(recorder)},
    [FEATURE_ARCHITECTURE] = {MACHINE_STRING(architecture)},
    [FEATURE_CPU_COUNT] = {read_cpu_count},
    [FEATURE_CPU_NAME] = {MACHINE_STRING(cpu_name)},
    [FEATURE_CPU_ID] = {MACHINE_STRING(cpu_id)},
    [FEATURE_COMMAND_LINE] = {read_command_line},
    [FEATURE_EVENT_NAMES] = {read_event_names},
    [FEATURE_TOPOLOGY] = {read_topology},
    [FEATURE_PMU_NAMES] = {read_pmu_names},
    [FEATURE_SIMPLEPERF_INFO] = {read_simpleperf_info},
};

bool perf_feature_is_used(uint64_t feature) {
    return feature < COUNT_OF(features) && (features[feature].read || features[feature].is_string);
}

struct weft_error *perf_read_feature(struct perf_reader *r, uint64_t feature, struct cursor data) {
    if (!perf_feature_is_used(feature))
        return NULL;
    if (features[feature].read)
        return features[feature].read(r, data);
    const char *text = read_string(r, &data);
    memcpy((char *)&r->trace->machine + features[feature].offset, &text, sizeof text);
    return NULL;
}

/// Gives sources and counters their events, whose names are the columns of tables.
#include "base/strbuf.h"
#include "model/builder_state.h"
#include "pmu/event_name.h"

/// A counter must not take the name of a column that tables have anyway, or a word of expressions.
static const char *const reserved_names[] = {
    "id",        "cpu",        "pid",          "tid",      "comm",   "span",        "counts",
    "samples",   "executions", "threads",      "ipc",      "and",    "or",          "not",
    "is",        "in",         "null",         "true",     "false",  "waker",       "priority",
    "end_state", "waker_tid",  "previous_cpu", "start_ns", "end_ns", "duration_ns", "wait_ns",
    "ready_ns",  "on_cpu_ns",  "off_cpu_ns",
};

/// Collects the events of one list.
struct namer {
    struct builder *builder;
    struct event_list *events;
    struct map by_identity; ///< (common name, scope and at_switch) to the latest such event.
    struct map core_kinds;  ///< The (core kind, event) pairs that have a member.
    struct map scopes;      ///< (common name, at_switch) to how many events have it.
    struct map taken;       ///< The names that have been given, and the next number for each.
};

static void namer_free(struct namer *namer) {
    map_free(&namer->by_identity);
    map_free(&namer->core_kinds);
    map_free(&namer->scopes);
    map_free(&namer->taken);
}

static uint32_t count_of(const struct map *map, const char *name, uint32_t subkey) {
    uint32_t count = map_get(map, (uintptr_t)name, subkey);
    return count == NO_ID ? 0 : count;
}

/// The event for a source or counter: a new one, unless it is the other half of a hybrid pair.
static uint32_t assign_event(struct namer *namer, const char *spelling, bool at_switch) {
    struct builder *b = namer->builder;
    struct event_name parsed = event_name_parse(spelling);
    struct event event = {.common = builder_string(b, text_of(parsed.common)),
                          .scope = builder_string(b, text_of(parsed.scope)),
                          .is_clock = event_is_clock(parsed.common),
                          .at_switch = at_switch,
                          .counter = NO_ID};
    uintptr_t kind = (uintptr_t)builder_string(b, text_of(parsed.core_kind));
    uintptr_t no_kind = (uintptr_t)builder_string(b, text_of(""));
    uint32_t variant = (uint32_t)hash_bytes(at_switch, parsed.scope, strlen(parsed.scope));

    uint32_t id = map_get(&namer->by_identity, (uintptr_t)event.common, variant);
    bool is_other_half = id != NO_ID && kind != no_kind &&
                         map_get(&namer->core_kinds, kind, id) == NO_ID &&
                         map_get(&namer->core_kinds, no_kind, id) == NO_ID;
    if (!is_other_half) {
        id = (uint32_t)namer->events->list.count;
        check(b, vec_push(&namer->events->list, event) &&
                     map_put(&namer->by_identity, (uintptr_t)event.common, variant, id) &&
                     map_put(&namer->scopes, (uintptr_t)event.common, at_switch,
                             count_of(&namer->scopes, event.common, at_switch) + 1));
    }
    check(b, map_put(&namer->core_kinds, kind, id, 0));
    return id;
}

static void name_event(struct namer *namer, struct event *event) {
    struct builder *b = namer->builder;
    AUTO(strbuf_free) struct strbuf name = {0};
    strbuf_add(&name, event->common);
    if (*event->scope && count_of(&namer->scopes, event->common, event->at_switch) > 1)
        strbuf_printf(&name, "_%s", event->scope);
    if (event->at_switch && count_of(&namer->scopes, event->common, false))
        strbuf_add(&name, "_at_switch");

    const char *stem = builder_string(b, text_of(strbuf_text(&name)));
    size_t stem_length = name.length;
    event->name = stem;
    uint32_t number = MAX(count_of(&namer->taken, stem, 0), 1);
    while (count_of(&namer->taken, event->name, 0) && check(b, !name.failed)) {
        strbuf_truncate(&name, stem_length);
        strbuf_printf(&name, "_%u", ++number);
        event->name = builder_string(b, text_of(strbuf_text(&name)));
    }
    check(b, !name.failed && map_put(&namer->taken, (uintptr_t)event->name, 0, 1) &&
                 map_put(&namer->taken, (uintptr_t)stem, 0, number));
}

static void name_events(struct namer *namer) {
    for (size_t i = 0; i < namer->events->list.count; i++)
        name_event(namer, &namer->events->list.items[i]);
}

struct weft_error *events_finish(struct builder *b) {
    struct weft_trace *trace = b->trace;
    AUTO(namer_free) struct namer sources = {.builder = b, .events = &trace->source_events};
    for (size_t i = 0; i < trace->sources.count; i++) {
        struct source *source = &trace->sources.items[i];
        source->event = assign_event(&sources, source->spelling ? source->spelling : source->name,
                                     source->at_switch);
        if (!source->samples)
            source->weight = 0;
    }
    name_events(&sources);

    // One counter that is read both at switches and in other samples is two sources.
    for (size_t i = 0; i < trace->sources.count && !b->out_of_memory; i++) {
        struct source *source = &trace->sources.items[i];
        const struct event *event = &trace->source_events.list.items[source->event];
        if (source->at_switch && count_of(&sources.scopes, event->common, false))
            TRY_ALLOC(source->name = arena_printf(&trace->arena, "%s@switch", source->name));
    }

    AUTO(namer_free) struct namer counters = {.builder = b, .events = &trace->counter_events};
    for (size_t i = 0; i < COUNT_OF(reserved_names); i++) {
        const char *name = builder_string(b, text_of(reserved_names[i]));
        TRY_ALLOC(map_put(&counters.taken, (uintptr_t)name, 0, 1));
    }
    for (size_t i = 0; i < trace->counters.count; i++) {
        struct counter *counter = &trace->counters.items[i];
        counter->event = assign_event(&counters, counter->spelling, false);
        TRY_ALLOC(!b->out_of_memory);
        struct event *event = &trace->counter_events.list.items[counter->event];
        counter->next = event->counter;
        event->counter = (uint32_t)i;
    }
    name_events(&counters);
    return NULL;
}

/// A thread's metric location: running totals of its counters, and its top-down shares.
///
/// An event holds only the values that are known, so each combination of them is a metric class.
#include "export/otf2/writer.h"

#include <math.h>

enum member_kind {
    MEMBER_CPU,
    MEMBER_COUNT,
    MEMBER_SHARE,
};

/// Goes through the steps in which a thread's counts grew: executions, tallies or samples.
struct steps {
    struct otf2_writer *w;
    const struct thread_scope *scope;
    struct location location;
    const struct event_list *events;
    size_t count;     ///< Of the counters, or of the sources.
    uint64_t *values; ///< By counter or source, in this step.
    uint64_t *deltas; ///< By event, in this step.
    uint64_t *totals; ///< By event, before this step.
};

// Definitions ------------------------------------------------------------------------------------

static const char *unit_of(const struct event *event) {
    if (event->is_clock)
        return "ns";
    bool is_slots = strcmp(event->common, "slots") == 0 || starts_with(event->common, "topdown_");
    return is_slots ? "uops" : "#";
}

struct member {
    const char *name, *description, *unit;
    OTF2_MetricMode mode;
    OTF2_Type type;
};

static void add_value(struct otf2_writer *w, struct metric_values *list, enum member_kind kind,
                      size_t index, const struct member *member, OTF2_MetricValue value) {
    uint32_t id = 0;
    if (otf2_is_new(w, &w->member_ids, index, kind, &id)) {
        OTF2_StringRef name = otf2_string(w, member->name);
        OTF2_StringRef description = otf2_string(w, member->description);
        otf2_check(w, w->otf2.define_metric_member(
                          w->global, id, name, description, OTF2_METRIC_TYPE_OTHER, member->mode,
                          member->type, OTF2_BASE_DECIMAL, 0, otf2_string(w, member->unit)));
    }
    list->members[list->count] = id;
    list->types[list->count] = member->type;
    list->values[list->count++] = value;
}

static uint32_t add_metric(struct otf2_writer *w, struct map *ids, uint64_t key, uint32_t subkey,
                           struct metric metric) {
    uint32_t id = (uint32_t)w->metrics.count;
    return otf2_allocated(w, vec_push(&w->metrics, metric) && map_put(ids, key, subkey, id))
               ? id
               : NO_ID;
}

static uint32_t class_of(struct otf2_writer *w, const struct metric_values *list) {
    size_t size = list->count * sizeof *list->members;
    uint64_t hash = hash_bytes(hash_seed(w), list->members, size);
    uint32_t rank = 0;
    for (uint32_t id = 0; (id = map_get(&w->class_ids, hash, rank)) != NO_ID; rank++) {
        const struct metric *class = &w->metrics.items[id];
        if (class->member_count == list->count &&
            memcmp(&w->class_members.items[class->first_member], list->members, size) == 0)
            return id;
    }
    struct metric class = {(uint32_t)w->class_members.count, (uint32_t)list->count, NO_ID};
    for (size_t i = 0; i < list->count; i++) {
        if (!otf2_allocated(w, vec_push(&w->class_members, list->members[i])))
            return NO_ID;
    }
    return add_metric(w, &w->class_ids, hash, rank, class);
}

void otf2_define_metrics(struct otf2_writer *w) {
    for (uint32_t id = 0; id < w->metrics.count; id++) {
        const struct metric *metric = &w->metrics.items[id];
        if (metric->class != NO_ID)
            otf2_check(w, w->otf2.define_metric_instance(w->global, id, metric->class,
                                                         metric->recorder, OTF2_SCOPE_LOCATION,
                                                         metric->scope));
        else
            otf2_check(w, w->otf2.define_metric_class(w->global, id, (uint8_t)metric->member_count,
                                                      &w->class_members.items[metric->first_member],
                                                      OTF2_METRIC_ASYNCHRONOUS,
                                                      OTF2_RECORDER_KIND_ABSTRACT));
    }
}

// Events -----------------------------------------------------------------------------------------

void otf2_write_cpu(struct otf2_writer *w, struct location *location, uint64_t time, int64_t cpu) {
    static const struct member member = {"CPU", "the CPU that the thread is on, or -1", "cpuid",
                                         OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_INT64};
    struct metric_values list;
    list.count = 0;
    add_value(w, &list, MEMBER_CPU, 0, &member, (OTF2_MetricValue){.signed_int = cpu});
    otf2_check(w, w->otf2.metric(location->events, NULL, time, class_of(w, &list), 1, list.types,
                                 list.values));
}

/// Writes the values, if there are any, and empties the list.
static void write_values(struct steps *s, uint64_t time, struct metric_values *list) {
    struct otf2_writer *w = s->w;
    if (list->count && otf2_stamp(w, &s->location, time, &time)) {
        uint32_t class = class_of(w, list);
        uint32_t instance = map_get(&w->instance_ids, s->location.id, class);
        if (instance == NO_ID)
            instance = add_metric(w, &w->instance_ids, s->location.id, class,
                                  (struct metric){0, 0, class, s->location.id, s->scope->location});
        otf2_check(w, w->otf2.metric(s->location.events, NULL, time, instance, (uint8_t)list->count,
                                     list->types, list->values));
    }
    list->count = 0;
}

static void write_totals(struct steps *s, uint64_t time) {
    struct metric_values list;
    list.count = 0;
    for (size_t i = 0; i < s->events->list.count; i++) {
        const struct event *event = &s->events->list.items[i];
        if (s->deltas[i] == UNKNOWN)
            continue;
        struct member member = {event->name, event->name, unit_of(event),
                                OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64};
        add_value(s->w, &list, MEMBER_COUNT, i, &member,
                  (OTF2_MetricValue){.unsigned_int = s->totals[i]});
        if (list.count == MOST_MEMBERS)
            write_values(s, time, &list);
    }
    write_values(s, time, &list);
}

static void write_shares(struct steps *s, uint64_t time) {
    struct otf2_writer *w = s->w;
    struct shares shares = shares_unknown();
    for (const struct topdown_core *core = w->topdown.cores;
         core < w->topdown.cores + w->topdown.count; core++) {
        uint64_t counts[TERMS];
        for (size_t term = 0; term < TERMS; term++) {
            uint32_t id = core->ids[w->view][term];
            counts[term] = id == NO_ID ? UNKNOWN : 0;
            counts[term] = id < NEVER_MOVED ? s->values[id] : counts[term];
        }
        struct shares part = topdown_compute(core->model, counts);
        shares_merge(&shares, &part);
    }
    struct metric_values list;
    list.count = 0;
    for (size_t i = 0; i < SHARES; i++) {
        struct member member = {share_descriptions[i].name, share_descriptions[i].help, "%",
                                OTF2_METRIC_ABSOLUTE_LAST, OTF2_TYPE_DOUBLE};
        if (!isnan(shares.percent[i]))
            add_value(w, &list, MEMBER_SHARE, i, &member,
                      (OTF2_MetricValue){.floating_point = shares.percent[i]});
    }
    write_values(s, time, &list);
}

/// Writes the totals on both sides of a step, so that their rate is 0 between steps.
static void write_step(struct steps *s, uint64_t start, uint64_t end) {
    const struct weft_trace *trace = s->w->trace;
    if (!otf2_goes_on(s->w))
        return;
    memset(s->deltas, 0xff, s->events->list.count * sizeof *s->deltas);
    for (size_t i = 0; i < s->count; i++) {
        uint32_t event = s->w->view == FROM_COUNTERS ? trace->counters.items[i].event
                                                     : trace->sources.items[i].event;
        s->deltas[event] = add_known(s->deltas[event], s->values[i]);
    }
    if (start != UNKNOWN)
        write_totals(s, start);
    for (size_t i = 0; i < s->events->list.count; i++)
        s->totals[i] = add_known(s->totals[i], s->deltas[i]);
    write_totals(s, end);
    write_shares(s, end);
}

// Steps ------------------------------------------------------------------------------------------

/// The tallies of one interval are one step.
static void write_tallies(struct steps *s, struct bucket *ids) {
    const struct tally *all = s->w->trace->tallies.items;
    const struct tally *first = &all[*ids->at];
    struct slice slice = selection_slice(&s->w->job->selection, first->start, first->end);
    memset(s->values, 0xff, s->count * sizeof *s->values);
    for (; ids->at < ids->end && all[*ids->at].end == first->end && all[*ids->at].run == first->run;
         ids->at++) {
        const struct tally *tally = &all[*ids->at];
        s->values[tally->counter] =
            add_known(s->values[tally->counter], slice_share(&slice, tally->value));
    }
    write_step(s, slice.start == UNKNOWN ? s->w->start : slice.start, MIN(slice.end, s->w->end));
}

static void write_counters(struct steps *s) {
    const struct weft_trace *trace = s->w->trace;
    struct bucket tallies = ids_of(&s->w->tallies, s->scope->thread);
    struct bucket runs = ids_of(&s->w->executions, s->scope->thread);
    for (; runs.at < runs.end; runs.at++) {
        struct slice slice = selection_slice_execution(&s->w->job->selection, *runs.at);
        while (tallies.at < tallies.end &&
               trace->tallies.items[*tallies.at].end <= MIN(slice.start, slice.end))
            write_tallies(s, &tallies);
        for (size_t i = 0; i < s->count; i++)
            s->values[i] =
                slice_share(&slice, series_get(&trace->counters.items[i].deltas, *runs.at));
        write_step(s, MIN(slice.start, slice.end), slice.end);
    }
    while (tallies.at < tallies.end)
        write_tallies(s, &tallies);
}

static bool is_read(const struct source *source) {
    return source->from_reads && !source->at_switch && source->samples;
}

/// The samples of one time are one reading of a group, without the members that did not move.
static void write_readings(struct steps *s) {
    const struct weft_trace *trace = s->w->trace;
    const struct samples *all = &trace->samples;
    for (struct bucket ids = ids_of(&s->w->samples, s->scope->thread); ids.at < ids.end;) {
        uint64_t time = series_get(&all->time, *ids.at);
        for (size_t i = 0; i < s->count; i++)
            s->values[i] = is_read(&trace->sources.items[i]) ? 0 : UNKNOWN;
        bool has_reading = false;
        for (; ids.at < ids.end && series_get(&all->time, *ids.at) == time; ids.at++) {
            uint32_t source = series_id(&all->source, *ids.at);
            if (!is_read(&trace->sources.items[source]))
                continue;
            s->values[source] =
                add_known(s->values[source], selection_weight(&s->w->job->selection, *ids.at));
            has_reading = true;
        }
        if (has_reading)
            write_step(s, UNKNOWN, time);
    }
}

void otf2_write_metrics(struct otf2_writer *w, const struct thread_scope *scope) {
    const struct weft_trace *trace = w->trace;
    bool counted = w->view == FROM_COUNTERS;
    struct steps s = {w, scope, .events = counted ? &trace->counter_events : &trace->source_events,
                      .count = counted ? trace->counters.count : trace->sources.count};
    AUTO_FREE uint64_t *cells = array_new(s.count + 2 * s.events->list.count, sizeof *cells);
    if (!otf2_allocated(w, cells))
        return;
    s.values = cells;
    s.deltas = s.values + s.count;
    s.totals = s.deltas + s.events->list.count;
    if (counted)
        write_counters(&s);
    else
        write_readings(&s);
    if (!s.location.events)
        return;
    uint32_t tid = trace->threads.items[scope->thread].tid;
    OTF2_StringRef name = tid == NO_ID ? otf2_string(w, "metrics for unknown thread")
                                       : otf2_printf(w, "metrics for thread %u", tid);
    otf2_close_location(w, &s.location, name, OTF2_LOCATION_TYPE_METRIC, scope->group);
}

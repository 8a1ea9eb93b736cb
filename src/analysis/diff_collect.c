/// Adds one trace to a diff: its samples, executions, waits and counts, each under its names.
#include "analysis/diff_pieces.h"
#include "analysis/event_columns.h"
#include "analysis/profile.h"
#include "analysis/wait_sites.h"
#include "pt/index.h"

enum figure {
    DURATION,
    ON_CPU,
    WAIT,
    READY,
    EXECUTIONS,
    WAITS,
    FIGURES,
};

static const struct measure figures[FIGURES] = {
    [DURATION] = {"duration_ns", .unit = UNIT_NS, .kind = MEASURE_EXACT},
    [ON_CPU] = {"on_cpu_ns", .unit = UNIT_NS, .kind = MEASURE_EXACT},
    [WAIT] = {"wait_ns", .unit = UNIT_NS, .kind = MEASURE_EXACT},
    [READY] = {"ready_ns", .unit = UNIT_NS, .kind = MEASURE_EXACT},
    [EXECUTIONS] = {"executions", .unit = UNIT_COUNT, .kind = MEASURE_SAMPLED},
    [WAITS] = {"waits", .unit = UNIT_COUNT, .kind = MEASURE_SAMPLED},
};

/// The events that count time on a CPU. The first that a trace has is matched with any of them.
static const char *const cpu_clocks[] = {"task_clock", "cpu_clock", "timer"};

struct collector {
    struct diff *diff;
    const struct weft_trace *trace;
    struct selection selection;
    struct wait_sites sites;
    struct pieces pieces;

    // Measures, or NO_ID for what is not compared.
    uint32_t of_figure[FIGURES];
    struct series of_source_event, of_counter_event;
};

static void collector_free(struct collector *c) {
    selection_free(&c->selection);
    wait_sites_free(&c->sites);
    series_free(&c->of_source_event);
    series_free(&c->of_counter_event);
    pieces_free(&c->pieces);
}

// Measures ---------------------------------------------------------------------------------------

static struct weft_error *add_figure(struct collector *c, enum figure figure) {
    unsigned by = c->diff->by;
    struct measure measure = figures[figure];
    measure.has_rows = !(by & (DIFF_BY_CODE | DIFF_BY_ALL)) && figure != DURATION &&
                       !(figure == ON_CPU && (by & DIFF_BY_WAIT));
    return diff_measure(c->diff, measure.name, measure, &c->of_figure[figure]);
}

static bool is_main_clock(const struct event_list *events, const struct event *event) {
    for (size_t i = 0; event->is_clock && i < COUNT_OF(cpu_clocks); i++) {
        for (size_t id = 0; id < events->list.count; id++) {
            if (strcmp(events->list.items[id].name, cpu_clocks[i]) == 0)
                return &events->list.items[id] == event;
        }
    }
    return false;
}

/// Adds the measure of an event. It is named as its column is in the other tables.
static struct weft_error *add_event(struct collector *c, const struct event_list *events,
                                    uint32_t id, const char *suffix, struct measure measure) {
    const struct event *event = &events->list.items[id];
    bool is_clock = !measure.unweighted && is_main_clock(events, event);
    AUTO(arena_free) struct arena strings = {0};
    const char *identity =
        arena_printf(&strings, "%s%s", is_clock ? CPU_TIME : event->name, suffix);
    TRY_ALLOC(identity && (measure.name = arena_printf(&strings, "%s%s", event->name, suffix)));
    measure.has_rows = c->diff->by != DIFF_BY_ALL;
    measure.event = event->name;
    measure.scope = event->scope;
    measure.unit = measure.unweighted ? UNIT_COUNT : event_unit(event);
    uint32_t added = 0;
    TRY(diff_measure(c->diff, identity, measure, &added));
    bool is_counter = events == &c->trace->counter_events;
    TRY_ALLOC(series_set(is_counter ? &c->of_counter_event : &c->of_source_event, id, added));
    return NULL;
}

static struct weft_error *add_counter(struct collector *c, const struct counter *counter) {
    bool is_traced = strcmp(counter->raw_name, TRACED_INSTRUCTIONS) == 0;
    return add_event(c, &c->trace->counter_events, counter->event, "",
                     (struct measure){.kind = is_traced ? MEASURE_TRACED : MEASURE_EXACT});
}

static enum measure_kind kind_of_samples(const struct weft_trace *trace, uint32_t event) {
    for (size_t i = 0; i < trace->sources.count; i++) {
        if (trace->sources.items[i].event == event && trace->sources.items[i].is_traced)
            return MEASURE_TRACED;
    }
    return MEASURE_SAMPLED;
}

static struct weft_error *add_source(struct collector *c, uint32_t event, bool weighted) {
    const char *weights = !(c->diff->by & DIFF_BY_CODE) ? "_weight"
                          : c->diff->inclusive          ? "_total"
                                                        : "_self";
    struct measure measure = {.kind = kind_of_samples(c->trace, event), .unweighted = !weighted};
    return add_event(c, &c->trace->source_events, event, weighted ? weights : "_samples", measure);
}

/// The primary source comes first. One that took no samples is there too: it measured 0.
static struct weft_error *add_sources(struct collector *c) {
    const struct weft_trace *trace = c->trace;
    AUTO(profile_events_free) struct profile_events events = {0};
    TRY(profile_events_find(&c->selection, &events));
    AUTO_FREE bool *unweighted = array_new(trace->source_events.list.count, sizeof *unweighted);
    TRY_ALLOC(unweighted);
    for (size_t i = 0; i < trace->sources.count; i++)
        unweighted[trace->sources.items[i].event] |= trace->sources.items[i].weight == UNKNOWN;
    for (size_t i = 0; i < events.count; i++)
        TRY(add_source(c, events.ids[i], !unweighted[events.ids[i]]));
    for (size_t i = 0; i < trace->sources.count; i++) {
        uint32_t event = trace->sources.items[i].event;
        if (c->selection.sources[i] && series_id(&c->of_source_event, event) == NO_ID)
            TRY(add_source(c, event, true));
    }
    return NULL;
}

/// Whether rows stand for threads or for all, and so every measure has them.
static bool takes_everything(const struct diff *diff) {
    return !(diff->by & (DIFF_BY_CODE | DIFF_BY_WAIT));
}

static struct weft_error *add_measures(struct collector *c) {
    const struct weft_trace *trace = c->trace;
    unsigned by = c->diff->by;
    if (trace->start < trace->end && trace->end != UNKNOWN)
        TRY(add_figure(c, DURATION));
    for (enum figure figure = ON_CPU; figure <= READY && trace->executions.start.count; figure++)
        TRY(add_figure(c, figure));
    if (by & DIFF_BY_WAIT)
        return add_figure(c, WAITS);
    for (size_t i = 0; i < trace->counters.count && takes_everything(c->diff); i++) {
        if (trace->counters.items[i].deltas.count)
            TRY(add_counter(c, &trace->counters.items[i]));
    }
    TRY(add_sources(c));
    return trace->executions.count && takes_everything(c->diff) ? add_figure(c, EXECUTIONS) : NULL;
}

// Adding up --------------------------------------------------------------------------------------

static struct weft_error *add_samples(struct collector *c) {
    const struct weft_trace *trace = c->trace;
    const struct samples *all = &trace->samples;
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&c->selection.progress, "counting samples", id, all->count));
        if (!selection_has_sample(&c->selection, id))
            continue;
        uint32_t event = trace->sources.items[series_id(&all->source, id)].event;
        uint32_t measure = series_id(&c->of_source_event, event);
        uint32_t code = c->diff->by & DIFF_BY_CODE ? series_id(&all->stack, id) : NO_ID;
        if (code != NO_ID && !c->diff->inclusive)
            code = trace->code.places.items[stack_frame(&trace->code, code)->place].function;
        bool unweighted = c->diff->measures.items[measure].unweighted;
        TRY(pieces_add(&c->pieces, measure, series_id(&all->thread, id), code,
                       unweighted ? 1 : selection_weight(&c->selection, id)));
    }
    return NULL;
}

/// Adds the time off the CPU before an execution.
static struct weft_error *add_gap(struct collector *c, uint32_t id, uint32_t thread) {
    const struct selection *s = &c->selection;
    uint32_t function = NO_ID;
    uint32_t stack = wait_stack(&c->sites, id);
    if (stack != NO_ID) {
        uint32_t place = NO_ID;
        TRY(wait_place(&c->sites, stack, &place));
        function = c->trace->code.places.items[place].function;
    }
    struct gap gap = execution_gap(c->trace, id);
    uint64_t start = series_get(&c->trace->executions.start, id);
    uint64_t blocked = selection_overlap(s, gap.left, gap_wait_end(gap, start));
    TRY(pieces_add(&c->pieces, c->of_figure[WAIT], thread, function, blocked));
    TRY(pieces_add(&c->pieces, c->of_figure[READY], thread, function,
                   selection_overlap(s, gap.ready, start)));
    uint64_t length = selection_overlap(s, gap.left, start);
    return pieces_add(&c->pieces, c->of_figure[WAITS], thread, function,
                      length && length != UNKNOWN);
}

static struct weft_error *add_execution(struct collector *c, uint32_t id) {
    const struct weft_trace *trace = c->trace;
    uint32_t thread = series_id(&trace->executions.thread, id);
    TRY(add_gap(c, id, thread));
    struct slice slice = selection_slice_execution(&c->selection, id);
    if (!slice.selected)
        return NULL;
    TRY(pieces_add(&c->pieces, c->of_figure[ON_CPU], thread, NO_ID, slice.length));
    TRY(pieces_add(&c->pieces, c->of_figure[EXECUTIONS], thread, NO_ID, 1));
    for (size_t i = 0; i < trace->counters.count && c->of_counter_event.count; i++) {
        const struct counter *counter = &trace->counters.items[i];
        TRY(pieces_add(&c->pieces, series_id(&c->of_counter_event, counter->event), thread, NO_ID,
                       slice_share(&slice, series_get(&counter->deltas, id))));
    }
    return NULL;
}

static struct weft_error *add_tally(struct collector *c, const struct tally *tally) {
    const struct selection *s = &c->selection;
    const struct counter *counter = &c->trace->counters.items[tally->counter];
    if (tally->value == UNKNOWN || s->during)
        return NULL;
    uint32_t measure = series_id(&c->of_counter_event, counter->event);
    if (measure == NO_ID || !c->diff->measures.items[measure].present)
        TRY(add_counter(c, counter));
    struct slice slice = selection_slice_tally(s, tally);
    if (!slice.selected)
        return NULL;
    return pieces_add(&c->pieces, series_id(&c->of_counter_event, counter->event), tally->thread,
                      NO_ID, slice_share(&slice, tally->value));
}

/// A file with the counts of several runs of a program is that many recordings.
static bool has_runs(const struct weft_trace *trace) {
    return trace->tallies.count && trace->tallies.items[trace->tallies.count - 1].run;
}

static struct weft_error *add_tallies(struct collector *c, enum side side) {
    const struct weft_trace *trace = c->trace;
    for (size_t i = 0; i < trace->tallies.count && takes_everything(c->diff); i++) {
        if (i && trace->tallies.items[i].run != trace->tallies.items[i - 1].run)
            TRY(pieces_end_recording(&c->pieces, side));
        TRY(add_tally(c, &trace->tallies.items[i]));
    }
    return NULL;
}

static struct weft_error *warn_of_emptiness(struct collector *c,
                                            const struct weft_table_options *options,
                                            struct warnings *warnings) {
    AUTO(error_cleanup) struct weft_error *why = selection_why_empty(&c->selection, options);
    return warnings_add(warnings, diff_error_about(why, c->trace->path));
}

struct weft_error *diff_collect(struct diff *diff, const struct weft_trace *trace,
                                const struct weft_table_options *options, enum side side,
                                struct warnings *warnings) {
    AUTO(collector_free) struct collector c = {.diff = diff, .trace = trace};
    memset(c.of_figure, 0xff, sizeof c.of_figure);
    TRY(selection_init(&c.selection, trace, options));
    TRY(pieces_init(&c.pieces, diff, &c.selection));
    selection_drop_switch_sources(&c.selection);
    for (size_t i = 0; i < trace->sources.count && takes_everything(diff); i++)
        c.selection.sources[i] &= !trace->sources.items[i].is_traced; // Its counter has the total.
    if (!has_runs(trace))
        TRY(add_measures(&c));

    if (diff->by & DIFF_BY_WAIT)
        TRY(wait_sites_init(&c.sites, trace));
    else
        TRY(add_samples(&c));
    for (uint32_t id = 0; id < trace->executions.count; id++) {
        TRY(progress_step(&c.selection.progress, "adding up executions", id,
                          trace->executions.count));
        if (selection_admits_execution(&c.selection, id))
            TRY(add_execution(&c, id));
    }
    TRY(add_tallies(&c, side));
    if (trace->executions.start.count)
        *(trace->executions.woken.count ? &diff->with_wakeups : &diff->without_wakeups) = true;

    if (!c.pieces.list.count)
        TRY(warn_of_emptiness(&c, options, warnings));
    TRY(pieces_add(&c.pieces, c.of_figure[DURATION], NO_ID, NO_ID,
                   selection_overlap(&c.selection, trace->start, trace->end)));
    return pieces_end_recording(&c.pieces, side);
}

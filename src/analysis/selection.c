#include "analysis/selection.h"

#include "analysis/analysis.h"
#include "base/nearest.h"
#include "pmu/event_name.h"
#include "table/quantity.h"

#include <fnmatch.h>

/// Leaves `*time` as it is if the text is blank.
static struct weft_error *parse_bound(const struct selection *s, struct text text, uint64_t *time) {
    AUTO_FREE char *bound = strndup(text.data, text.length);
    TRY_ALLOC(bound);
    if (!bound[strspn(bound, " ")])
        return NULL;
    TRY(quantity_parse_ns(bound, time));
    *time = add_known(*time, s->origin);
    return NULL;
}

static struct weft_error *select_time(struct selection *s, const char *text) {
    s->to = UNKNOWN;
    s->has_time = text != NULL;
    if (!text)
        return NULL;
    const char *dots = strstr(text, "..");
    if (!dots)
        return error_usage("give a range, as in 1.5s..2s, 1.5s.. or ..2s", "--time cannot be '%s'",
                           text);
    TRY(parse_bound(s, (struct text){text, (size_t)(dots - text)}, &s->from));
    TRY(parse_bound(s, text_of(dots + 2), &s->to));
    return s->from < s->to
               ? NULL
               : error_usage("give the start first", "--time '%s' is an empty range", text);
}

static struct weft_error *select_threads(struct selection *s,
                                         const struct weft_table_options *options) {
    const struct weft_trace *trace = s->trace;
    if (options->tid && trace->why_no_tids)
        return error_create(WEFT_ERROR_NO_DATA,
                            &(struct error_context){.file = trace->path,
                                                    .remedy = "select whole processes with --pid"},
                            "--tid cannot work: %s", trace->why_no_tids);
    TRY(id_list_parse(options->tid, "--tid", &s->tids));
    TRY(id_list_parse(options->pid, "--pid", &s->pids));
    if (options->target && !trace->has_target)
        return error_create(WEFT_ERROR_NO_DATA,
                            &(struct error_context){.file = trace->path,
                                                    .remedy = "choose one with --pid or --comm"},
                            "the trace does not say which process it was recorded for");
    TRY_ALLOC(s->threads = array_new(trace->threads.count, sizeof *s->threads));
    for (uint32_t id = 0; id < trace->threads.count; id++) {
        const struct thread *thread = &trace->threads.items[id];
        s->threads[id] = (options->idle || !thread->idle) && id_list_has(&s->tids, thread->tid) &&
                         id_list_has(&s->pids, trace_pid(trace, id));
        if (options->target)
            s->threads[id] &=
                thread->process != NO_ID && trace->processes.items[thread->process].is_target;
    }
    if (!options->comm)
        return NULL;

    // A name such as "Relay[1]" means itself too, and not only the glob that it looks like.
    TRY_ALLOC(s->names = array_new(trace->thread_names.count, sizeof *s->names));
    for (size_t i = 0; i < trace->thread_names.count; i++) {
        const char *name = trace->thread_names.items[i].name;
        s->names[i] = !strcmp(options->comm, name) || !fnmatch(options->comm, name, 0);
    }
    return NULL;
}

/// How well a name fits a source; 0 if not at all. Only the best fits are selected.
static int source_fit(const struct weft_trace *trace, const struct source *source,
                      const char *name) {
    const struct event *event = &trace->source_events.list.items[source->event];
    struct event_name parsed = event_name_parse(name);
    if (strcmp(source->name, name) == 0)
        return 4;
    if (strcmp(event->name, name) == 0)
        return 3;
    if (strcmp(event->common, parsed.common) != 0 || *parsed.core_kind ||
        (*parsed.scope && strcmp(event->scope, parsed.scope) != 0))
        return 0;
    return event->at_switch ? 1 : 2;
}

static struct weft_error *select_source(struct selection *s, const char *name) {
    const struct weft_trace *trace = s->trace;
    int best = 0;
    for (size_t i = 0; i < trace->sources.count; i++)
        best = MAX(best, source_fit(trace, &trace->sources.items[i], name));
    for (size_t i = 0; best && i < trace->sources.count; i++)
        s->sources[i] |= source_fit(trace, &trace->sources.items[i], name) == best;
    if (best)
        return NULL;

    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < trace->sources.count; i++)
        nearest_offer(&nearest, trace->sources.items[i].name);
    for (size_t i = 0; i < trace->source_events.list.count; i++) {
        struct nearest common = {.wanted = name};
        nearest_offer(&common, trace->source_events.list.items[i].name);
        nearest_free(&common);
        nearest.best = nearest.best ? nearest.best : common.best;
    }
    return nearest_error(&nearest, "source");
}

static struct weft_error *select_sources(struct selection *s, const char *const *names) {
    size_t count = s->trace->sources.count;
    TRY_ALLOC(s->sources = array_new(count, sizeof *s->sources));
    s->sources_named = names && *names;
    for (size_t i = 0; i < count && !s->sources_named; i++)
        s->sources[i] = true;
    for (; names && *names; names++)
        TRY(select_source(s, *names));
    return NULL;
}

/// The condition sees whole executions, whatever else is selected.
static struct weft_error *select_during(struct selection *s,
                                        const struct weft_table_options *options) {
    if (!options->during)
        return NULL;
    struct weft_table_options all = {.idle = options->idle,
                                     .absolute_time = options->absolute_time,
                                     .model = options->model,
                                     .where = options->during,
                                     .progress = options->progress,
                                     .progress_context = options->progress_context};
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(analysis_table(s->trace, "executions", &all, &table));
    TRY_ALLOC(s->during = array_new(s->trace->executions.count, sizeof *s->during));
    for (size_t i = 0; i < table->row_count; i++)
        s->during[table_row_id(table, i)] = true;
    s->during_warnings = table->warnings;
    table->warnings = (struct warnings){0};
    return NULL;
}

struct weft_error *selection_init(struct selection *s, const struct weft_trace *trace,
                                  const struct weft_table_options *options) {
    *s = (struct selection){.trace = trace,
                            .progress = {options->progress, options->progress_context}};
    s->origin = options->absolute_time || trace->start == UNKNOWN ? 0 : trace->start;
    TRY(select_time(s, options->time));
    TRY(id_list_parse(options->cpu, "--cpu", &s->cpus));
    TRY(select_threads(s, options));
    TRY(select_sources(s, options->sources));
    return select_during(s, options);
}

void selection_free(struct selection *s) {
    id_list_free(&s->tids);
    id_list_free(&s->pids);
    id_list_free(&s->cpus);
    free(s->threads);
    free(s->names);
    free(s->sources);
    free(s->during);
    warnings_free(&s->during_warnings);
}

void selection_drop_switch_sources(struct selection *s) {
    for (size_t i = 0; i < s->trace->sources.count && !s->sources_named; i++)
        s->sources[i] = !s->trace->sources.items[i].at_switch;
}

bool selection_cuts_samples(const struct selection *s) {
    const struct weft_trace *trace = s->trace;
    bool cuts = (s->from > trace->start && s->from <= trace->end) ||
                (s->to > trace->start && s->to <= trace->end);
    for (size_t i = 0; s->has_time && cuts && i < trace->sources.count; i++) {
        if (s->sources[i] && trace->sources.items[i].is_traced)
            return true;
    }
    return false;
}

struct weft_error *selection_warn_of_cuts(const struct selection *s, struct warnings *warnings) {
    if (!selection_cuts_samples(s))
        return NULL;
    struct error_context context = {.remedy = "'weft calls' and 'weft instructions' cut at the "
                                              "very instruction"};
    return warnings_add(warnings,
                        error_create(WEFT_ERROR_INEXACT, &context,
                                     "with --time, a profile of traced instructions is an "
                                     "estimate: it takes the stretches that begin in the range, "
                                     "each about 1%% of the trace long"));
}

struct slice selection_slice_cut(const struct selection *s, uint64_t start, uint64_t end) {
    struct slice slice = {.start = start, .end = end, .length = UNKNOWN, .whole = UNKNOWN};
    if (start > end || end == UNKNOWN) {
        // Only one end is known, and that decides. The other may lie beyond the selected time.
        uint64_t known = MIN(start, end);
        slice.selected = known >= s->from && known < s->to;
        slice.cut = end == UNKNOWN ? s->to <= s->trace->end : s->from > s->trace->start;
        return slice;
    }
    slice.whole = end - start;
    slice.selected = start < s->to && (end > s->from || start == s->from);
    if (slice.selected) {
        slice.start = MAX(start, s->from);
        slice.end = MIN(end, s->to);
        slice.length = slice.end - slice.start;
        slice.cut = slice.length != slice.whole;
    }
    return slice;
}

struct slice selection_slice_tally(const struct selection *s, const struct tally *tally) {
    struct slice slice = selection_slice(s, tally->start, tally->end);
    slice.selected &= !s->during && selection_has_thread(s, tally->thread, tally->end) &&
                      id_list_has(&s->cpus, tally->cpu);
    return slice;
}

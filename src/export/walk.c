#include "export/walk.h"

enum {
    MOST_LISTED = 6,
};

static struct weft_error *list_events(struct sample_walk *walk) {
    const struct selection *s = walk->selection;
    const struct weft_trace *trace = s->trace;
    AUTO(profile_events_free) struct profile_events found = {0};
    TRY(profile_events_find(s, &found));
    AUTO_FREE uint32_t *positions = array_new(trace->source_events.list.count, sizeof *positions);
    TRY_ALLOC(positions && vec_extend(&walk->events, found.count));
    TRY_ALLOC(walk->event_of_source = array_new(trace->sources.count, sizeof(uint32_t)));
    for (uint32_t i = 0; i < found.count; i++) {
        positions[found.ids[i]] = i;
        walk->events.items[i].event = &trace->source_events.list.items[found.ids[i]];
    }
    for (size_t i = trace->sources.count; i-- > 0;) {
        const struct source *source = &trace->sources.items[i];
        walk->event_of_source[i] = positions[source->event];
        if (!s->sources[i] || !(source->samples || s->sources_named))
            continue;
        struct walked_event *event = &walk->events.items[positions[source->event]];
        event->source = source->name;
        event->has_weights |= source->samples && source->weight != UNKNOWN;
    }
    return NULL;
}

static struct weft_error *keep_primary_event(struct sample_walk *walk, struct export_job *job) {
    const struct walked_event *events = walk->events.items;
    if (job->selection.sources_named && job->options->sources[1])
        return error_usage("give --source once; pprof, callgrind and perfetto hold several",
                           "%s holds the samples of one event", job->format->name);
    AUTO(strbuf_free) struct strbuf remedy = {0};
    for (size_t i = 1; i < MIN(walk->events.count, MOST_LISTED); i++)
        strbuf_printf(&remedy, "%s'%s'", i == 1 ? "--source chooses another: " : ", ",
                      events[i].source);
    if (walk->events.count > MOST_LISTED)
        strbuf_printf(&remedy, " and %zu more", walk->events.count - MOST_LISTED);

    for (size_t i = 0; i < job->trace->sources.count; i++)
        job->selection.sources[i] &= walk->event_of_source[i] == 0;
    walk->events.count = 1;
    return warnings_add(&job->warnings, error_create(WEFT_ERROR_NO_DATA,
                                                     &(struct error_context){.remedy = remedy.data},
                                                     "%s holds the samples of one event, here %s",
                                                     job->format->name, events[0].event->name));
}

struct weft_error *sample_walk_init(struct sample_walk *walk, struct export_job *job,
                                    enum walk_scope scope) {
    walk->selection = &job->selection;
    selection_drop_switch_sources(&job->selection);
    TRY(list_events(walk));
    return scope == WALK_ONE_EVENT && walk->events.count > 1 ? keep_primary_event(walk, job) : NULL;
}

void sample_walk_free(struct sample_walk *walk) {
    vec_free(&walk->events);
    free(walk->event_of_source);
}

bool steps_read(struct steps *steps, const struct code *code, uint32_t stack, uint32_t until) {
    steps->list.count = 0;
    do {
        struct step step = {.frame = leaf_frame(code, stack)};
        step.place = code->frames.items[step.frame].place;
        for (; step.place != NO_ID; step.place = code->places.items[step.place].caller) {
            if (!vec_push(&steps->list, step))
                return false;
        }
        stack = caller_stack(code, stack);
    } while (stack != until);
    return true;
}

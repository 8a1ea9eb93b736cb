/// A thread's location: it is inside its own calling context for as long as it is on a CPU.
#include "export/otf2/writer.h"

struct timeline {
    struct otf2_writer *w;
    const struct thread_scope *scope;
    struct location location;
    struct bucket samples;
    bool is_entered; ///< The last event left the thread inside its context.
};

/// Stamps an event, and makes sure that the first is ThreadBegin.
static bool stamp(struct timeline *t, uint64_t time, uint64_t *ret) {
    struct otf2_writer *w = t->w;
    if (!t->location.events) {
        uint64_t birth = w->trace->threads.items[t->scope->thread].birth;
        if (otf2_stamp(w, &t->location, MIN(birth, time), ret))
            otf2_check(w, w->otf2.thread_begin(t->location.events, NULL, *ret, t->scope->group,
                                               t->location.id));
    }
    return otf2_stamp(w, &t->location, time, ret);
}

/// One reading of a group is a sample of each member, but only one interrupt.
static bool is_shown(const struct otf2_writer *w, uint32_t sample) {
    const struct selection *s = &w->job->selection;
    uint32_t id = series_id(&w->trace->samples.source, sample);
    const struct source *source = &w->trace->sources.items[id];
    return s->sources[id] &&
           (s->sources_named || !source->from_reads || source->event == w->profile_event);
}

static void write_sample(struct timeline *t, uint32_t sample) {
    struct otf2_writer *w = t->w;
    const struct samples *all = &w->trace->samples;
    uint64_t time = 0;
    w->rows_done++;
    if (!otf2_goes_on(w) || !is_shown(w, sample) ||
        !stamp(t, series_get(&all->time, sample), &time))
        return;
    struct stack_context leaf =
        otf2_stack_context(w, series_id(&all->stack, sample), t->scope->context);
    // Nothing says that a frame has stayed since the last sample, so all count as new.
    uint32_t new_contexts = leaf.depth + (t->is_entered ? 0 : 2);
    otf2_check(w, w->otf2.calling_context_sample(
                      t->location.events, NULL, time, leaf.context, new_contexts + 1,
                      otf2_generator(w, series_id(&all->source, sample))));
    t->is_entered = true;
}

static bool next_is_in(const struct timeline *t, uint32_t execution) {
    return t->samples.at < t->samples.end &&
           series_id(&t->w->trace->samples.execution, *t->samples.at) == execution;
}

static uint64_t next_time(const struct timeline *t) {
    return t->samples.at < t->samples.end ? series_get(&t->w->trace->samples.time, *t->samples.at)
                                          : UNKNOWN;
}

/// Where a switch is missing, the execution reaches as far as its samples show.
static void write_execution(struct timeline *t, uint32_t id) {
    struct otf2_writer *w = t->w;
    struct slice slice = selection_slice_execution(&w->job->selection, id);
    while (!next_is_in(t, id) && next_time(t) < MIN(slice.start, slice.end))
        write_sample(t, *t->samples.at++);
    if (slice.start == UNKNOWN)
        slice.start = next_is_in(t, id) ? MIN(next_time(t), slice.end) : slice.end;

    const uint32_t contexts[] = {w->groups.items[t->scope->group].context, t->scope->context};
    uint64_t cpu = series_get(&w->trace->executions.cpu, id);
    uint64_t time = 0;
    if (!stamp(t, slice.start, &time))
        return;
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        otf2_check(w,
                   w->otf2.calling_context_enter(t->location.events, NULL, time, contexts[i], 2));
    if (cpu != UNKNOWN)
        otf2_write_cpu(w, &t->location, time, (int64_t)cpu);
    t->is_entered = true;

    while (next_is_in(t, id) || (slice.end != UNKNOWN && next_time(t) < slice.end))
        write_sample(t, *t->samples.at++);
    if (!stamp(t, slice.end, &time))
        return;
    if (cpu != UNKNOWN)
        otf2_write_cpu(w, &t->location, time, -1);
    for (size_t i = COUNT_OF(contexts); i-- > 0;)
        otf2_check(w, w->otf2.calling_context_leave(t->location.events, NULL, time, contexts[i]));
    t->is_entered = false;
}

static OTF2_StringRef thread_name(struct otf2_writer *w, uint32_t thread) {
    uint32_t tid = w->trace->threads.items[thread].tid;
    const char *name = trace_thread_name(w->trace, thread, UNKNOWN);
    if (tid == NO_ID)
        return otf2_string(w, "unknown thread");
    return name ? otf2_printf(w, "%s (%u)", name, tid) : otf2_printf(w, "thread %u", tid);
}

void otf2_write_timeline(struct otf2_writer *w, struct thread_scope *scope) {
    struct process_group *group = &w->groups.items[scope->group];
    OTF2_StringRef name = thread_name(w, scope->thread);
    scope->context = otf2_task_context(w, name, group->context);

    struct timeline t = {w, scope, .samples = ids_of(&w->samples, scope->thread)};
    struct bucket runs = ids_of(&w->executions, scope->thread);
    for (; runs.at < runs.end && otf2_goes_on(w); w->rows_done++)
        write_execution(&t, *runs.at++);
    while (t.samples.at < t.samples.end)
        write_sample(&t, *t.samples.at++);

    // A thread that only has counts lasts as long as the trace.
    uint64_t time = 0;
    uint64_t end = w->trace->threads.items[scope->thread].exit;
    if ((t.location.events || stamp(&t, w->start, &time)) && stamp(&t, MIN(end, w->end), &time))
        otf2_check(w,
                   w->otf2.thread_end(t.location.events, NULL, time, scope->group, t.location.id));
    otf2_close_location(w, &t.location, name, OTF2_LOCATION_TYPE_CPU_THREAD, scope->group);
    scope->location = t.location.id;
    otf2_allocated(w, vec_push(&group->ranks, w->thread_locations.count) &&
                          vec_push(&w->thread_locations, t.location.id));
}

#include "model/trace.h"

#include "base/bisect.h"

void samples_list_series(struct samples *s, struct series *list[SAMPLE_SERIES]) {
    struct series *all[SAMPLE_SERIES] = {
        &s->time,    &s->cpu,   &s->thread, &s->source,    &s->weight,
        &s->address, &s->stack, &s->flags,  &s->execution, &s->weight_in_execution};
    memcpy(list, all, sizeof all);
}

void executions_list_series(struct executions *e, struct series *list[EXECUTION_SERIES]) {
    struct series *all[EXECUTION_SERIES] = {
        &e->thread,     &e->cpu,      &e->start,    &e->end,       &e->span,
        &e->end_state,  &e->quality,  &e->previous, &e->woken,     &e->waker,
        &e->waker_kind, &e->replaced, &e->priority, &e->unseen_gap};
    memcpy(list, all, sizeof all);
}

void trace_destroy(struct weft_trace *trace) {
    if (!trace)
        return;
    struct series *list[SAMPLE_SERIES + EXECUTION_SERIES];
    samples_list_series(&trace->samples, list);
    executions_list_series(&trace->executions, list + SAMPLE_SERIES);
    for (size_t i = 0; i < SAMPLE_SERIES + EXECUTION_SERIES; i++)
        series_free(list[i]);
    for (size_t i = 0; i < trace->counters.count; i++)
        series_free(&trace->counters.items[i].deltas);

    vec_free(&trace->processes);
    vec_free(&trace->threads);
    vec_free(&trace->thread_names);
    vec_free(&trace->sources);
    vec_free(&trace->source_events.list);
    vec_free(&trace->counters);
    vec_free(&trace->counter_events.list);
    vec_free(&trace->tallies);
    vec_free(&trace->losses);
    pt_recording_free(&trace->pt);
    code_free(&trace->code);
    warnings_free(&trace->warnings);
    strpool_free(&trace->strings);
    arena_free(&trace->arena);
    free(trace);
}

uint32_t trace_name_id(const struct weft_trace *trace, uint32_t thread, uint64_t time) {
    const struct thread *owner = &trace->threads.items[thread];
    if (!owner->name_count)
        return NO_ID;
    const struct thread_name *names = trace->thread_names.items + owner->first_name;
    return owner->first_name + (uint32_t)BISECT(i, 1, owner->name_count, names[i].time <= time) - 1;
}

const char *trace_thread_name(const struct weft_trace *trace, uint32_t thread, uint64_t time) {
    uint32_t id = trace_name_id(trace, thread, time);
    return id == NO_ID ? NULL : trace->thread_names.items[id].name;
}

uint64_t trace_loss_count(const struct weft_trace *trace, enum loss_cause cause) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->losses.count; i++) {
        if (trace->losses.items[i].cause == cause)
            count = add_known(count, trace->losses.items[i].count);
    }
    return count;
}

const char *mode_name(enum mode mode) {
    static const char *const names[SAMPLE_MODE_MASK + 1] = {
        NULL, "kernel", "user", "hypervisor", "guest-kernel", "guest-user"};
    return names[mode];
}

const char *quality_name(enum quality quality) {
    static const char *const names[] = {NULL, "exact", "estimated", "upper-bound"};
    return names[quality];
}

const char *span_name(enum span span) {
    static const char *const names[] = {"no-end", "complete", "exit", "no-start"};
    return names[span];
}

const char *end_state_name(enum end_state state) {
    static const char *const names[] = {
        NULL,      "preempted", "blocked", "sleeping", "uninterruptible",
        "stopped", "parked",    "idle",    "exited"};
    return names[state];
}

const char *waker_kind_name(enum waker_kind kind) {
    static const char *const names[] = {NULL, "thread", "interrupt"};
    return names[kind];
}

uint64_t trace_count_samples(const struct weft_trace *trace) {
    uint64_t count = 0;
    for (size_t i = 0; i < trace->sources.count; i++) {
        const struct source *source = &trace->sources.items[i];
        count += source->is_traced && source->samples ? source->weight : source->samples;
    }
    return count;
}

bool sample_lacks_caller(const struct weft_trace *trace, uint32_t sample) {
    if (!(series_get(&trace->samples.flags, sample) & SAMPLE_BY_FRAME_POINTER))
        return false;
    const struct code *code = &trace->code;
    uint32_t stack = series_id(&trace->samples.stack, sample);
    while (stack != NO_ID && !stack_frame(code, stack)->starts_walk)
        stack = code->stacks.items[stack].parent;
    return stack != NO_ID && stack_frame(code, stack)->frameless;
}

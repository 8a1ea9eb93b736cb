/// The `perf_*` contexts: running totals of a CPU in kernel traces, of a thread in user space.
#include "formats/ctf/threads.h"
#include "pmu/event_name.h"

#define THREAD_PREFIX "perf_thread_"

enum {
    MOST_COUNTERS = 256,
};

static bool is_counter(const struct ctf_member *member, bool of_thread) {
    return member->type->kind == KIND_INTEGER && starts_with(member->name, "perf_") &&
           starts_with(member->name, THREAD_PREFIX) == of_thread;
}

size_t ctf_count_counters(const struct ctf_channel *channel, bool of_thread) {
    const struct ctf_type *context = channel->common_context;
    size_t count = 0;
    for (size_t i = 0; context && i < context->member_count; i++)
        count += is_counter(&context->members[i], of_thread);
    return count;
}

/// The event in "perf_cpu_EVENT", "perf_thread_raw_rNNNN_EVENT" or the old "perf_EVENT".
static const char *spelling_of(const char *name) {
    const char *rest = name + strlen("perf_");
    if (starts_with(name, THREAD_PREFIX))
        rest = name + strlen(THREAD_PREFIX);
    else if (starts_with(rest, "cpu_") && strcmp(rest, "cpu_clock") != 0)
        rest += strlen("cpu_");
    const char *own_name = starts_with(rest, "raw_r") ? strchr(rest + strlen("raw_r"), '_') : NULL;
    return own_name ? own_name + 1 : rest;
}

static bool is_event(const char *spelling, const char *common) {
    return strcmp(event_name_parse(spelling).common, common) == 0;
}

/// Whether a counter of the CPUs has the column that this spelling would get.
static bool is_taken(const struct ctf_reader *r, const char *spelling) {
    struct event_name name = event_name_parse(spelling);
    const struct counter *counters = r->trace->counters.items;
    size_t of_cpus = r->switches ? ctf_count_counters(r->switches->channel, false) : 0;
    for (size_t i = 0; i < MIN(of_cpus, r->trace->counters.count); i++) {
        if (is_event(counters[i].spelling, name.common))
            return true;
    }
    return false;
}

static uint32_t counter_named(struct ctf_reader *r, const char *field) {
    const char *name = builder_string(r->builder, text_of(field));
    uint32_t id = map_get(&r->counter_ids, (uintptr_t)name, 0);
    if (id != NO_ID || !*name)
        return id;
    const char *spelling = spelling_of(name);
    if (starts_with(name, THREAD_PREFIX) && is_taken(r, spelling))
        spelling = name + strlen("perf_");
    id = builder_add_counter(r->builder, name, spelling);
    return id != NO_ID && map_put(&r->counter_ids, (uintptr_t)name, 0, id) ? id : NO_ID;
}

struct weft_error *ctf_add_counters(struct ctf_reader *r, const struct ctf_channel *channel,
                                    bool of_thread) {
    if (ctf_count_counters(channel, of_thread) > MOST_COUNTERS)
        return error_create(
            WEFT_ERROR_LIMIT,
            &(struct error_context){.file = r->trace->path, .remedy = "record fewer"},
            "a channel has more than %d counters", MOST_COUNTERS);
    const struct ctf_type *context = channel->common_context;
    for (size_t i = 0; context && i < context->member_count; i++) {
        if (is_counter(&context->members[i], of_thread))
            TRY_ALLOC(counter_named(r, context->members[i].name) != NO_ID);
    }
    return NULL;
}

struct weft_error *ctf_bind_counters(struct ctf_reader *r, struct ctf_binding *binding,
                                     const struct ctf_layout *layout) {
    // Every switch must give the same totals, whichever chunk of the session it is in.
    const struct ctf_node *root = layout->roots[SCOPE_COMMON_CONTEXT];
    const struct ctf_type *context = root ? root->type : NULL;
    if (binding->in_kernel)
        context = r->switches->channel->common_context;
    if (!context || !context->member_count)
        return NULL;
    size_t most = context->member_count;
    TRY_ALLOC(binding->counter_fields = arena_alloc(&r->arena, most * sizeof(struct ctf_field)));
    TRY_ALLOC(binding->readings = arena_alloc(&r->arena, most * sizeof(struct cpu_reading)));
    for (const struct ctf_member *m = context->members; m < context->members + most; m++) {
        if (!is_counter(m, !binding->in_kernel))
            continue;
        struct cpu_reading *reading = &binding->readings[binding->counter_count];
        reading->counter = counter_named(r, m->name);
        reading->counts_switches = is_event(spelling_of(m->name), "context_switches");
        TRY_ALLOC(reading->counter != NO_ID);
        binding->counter_fields[binding->counter_count++] =
            ctf_find_field(layout, SCOPE_COMMON_CONTEXT, m->name);
    }
    return NULL;
}

void ctf_read_counters(const struct ctf_event *event) {
    const struct ctf_binding *binding = event->binding;
    const struct ctf_decoder *d = &event->stream->decoder;
    const struct ctf_field *field = binding->counter_fields;
    struct cpu_reading *reading = binding->readings;
    for (size_t left = binding->counter_count; left; left--)
        reading++->value = ctf_number(d, field++);
}

/// The ids in user space are those of a pid namespace, so the switches know the thread better.
static uint32_t emitting_thread(struct ctf_reader *r, const struct ctf_event *event,
                                struct task task) {
    uint32_t thread = builder_certain_thread(r->builder, event->cpu);
    if (thread != NO_ID && !r->trace->threads.items[thread].idle)
        return thread;
    if (task.tid == UNKNOWN)
        return NO_ID;
    thread = builder_find_thread(r->builder, task.tid);
    uint32_t pid = thread == NO_ID ? NO_ID : trace_pid(r->trace, thread);
    if (r->switches && pid != NO_ID && task.pid != UNKNOWN && pid != task.pid)
        task = (struct task){task.pid | LOCAL_ID, task.tid | LOCAL_ID};
    thread = builder_thread(r->builder, task);
    ctf_forget_thread(r, task.tid);
    builder_rename(r->builder, event->time, thread, ctf_event_text(event, FIELD_OWN_NAME));
    return thread;
}

void ctf_report_user_event(struct ctf_reader *r, const struct ctf_event *event) {
    const struct ctf_binding *binding = event->binding;
    struct task task = {ctf_event_id(event, FIELD_OWN_PID), ctf_event_id(event, FIELD_OWN_TID)};
    struct reading reading = {.gauge = hash_pair(event->stream->file->trace,
                                                 hash_pair(event->stream->channel->id, task.tid)),
                              .per_thread = true,
                              .time = event->time,
                              .cpu = event->cpu,
                              .thread = emitting_thread(r, event, task)};
    r->has_ownerless_readings |= reading.thread == NO_ID && task.tid == UNKNOWN;
    ctf_read_counters(event);
    for (size_t i = 0; reading.thread != NO_ID && i < binding->counter_count; i++) {
        reading.value = binding->readings[i].value;
        builder_read_in_thread(r->builder, &reading, binding->readings[i].counter);
    }
}

/// Only a PMU's counter can be without a place, and those that the kernel keeps often stay 0.
static bool is_suspect(const struct counter *counter) {
    struct event_name name = event_name_parse(counter->spelling);
    if (ends_with(name.common, "_fault") || ends_with(name.common, "_faults") ||
        !strcmp(name.common, "cpu_migrations"))
        return false;
    for (size_t i = 0; i < counter->deltas.count; i++) {
        if (add_known(0, series_get(&counter->deltas, i)))
            return false;
    }
    return counter->deltas.count > 0;
}

struct weft_error *ctf_warn_of_counters(struct ctf_reader *r) {
    struct error_context context = {.file = r->trace->path,
                                    .remedy = "the PMU may have had no room for it; record fewer"};
    for (size_t i = 0; i < r->trace->counters.count; i++) {
        const struct counter *counter = &r->trace->counters.items[i];
        if (is_suspect(counter))
            TRY(builder_warn(r->builder, error_create(WEFT_ERROR_INEXACT, &context,
                                                      "%s never counts", counter->raw_name)));
    }
    if (!r->has_ownerless_readings)
        return NULL;
    context.remedy = "record with 'lttng add-context -u -t vtid -t vpid'";
    return builder_warn(r->builder, error_create(WEFT_ERROR_INEXACT, &context,
                                                 "perf:thread counters do not say whose they are"));
}

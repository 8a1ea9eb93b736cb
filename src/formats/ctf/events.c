/// Knows the events that say something about scheduling, and the names of their fields.
#include "formats/ctf/reader.h"

struct known_event {
    const char *name; ///< Without the "system:" that perf puts before it.
    enum event_kind kind;
    const char *fields[2][PAYLOAD_FIELDS]; ///< As LTTng names them, and as perf does.
};

// clang-format off
#define ONE_THREAD {{"tid", NULL, "comm"}, {"pid", NULL, "comm"}}

static const struct known_event known_events[] = {
    {"sched_switch", EVENT_SWITCH,
     {{"next_tid", NULL, "next_comm", "prev_tid", NULL, "prev_comm", "prev_state", "next_prio"},
      {"next_pid", NULL, "next_comm", "prev_pid", NULL, "prev_comm", "prev_state", "next_prio"}}},
    {"sched_waking", EVENT_WAKING, ONE_THREAD},
    {"sched_wakeup_new", EVENT_WAKING_NEW, ONE_THREAD},
    {"sched_wakeup", EVENT_WOKEN, ONE_THREAD},
    {"sched_process_fork", EVENT_FORK,
     {{"child_tid", "child_pid", "child_comm", "parent_tid", "parent_pid", "parent_comm"},
      {"child_pid", NULL, "child_comm", "parent_pid", NULL, "parent_comm"}}},
    {"sched_process_exec", EVENT_EXEC,
     {{"tid", NULL, NULL, "old_tid"}, {"pid", NULL, NULL, "old_pid"}}},
    {"sched_process_exit", EVENT_EXIT, ONE_THREAD},
    {"lttng_statedump_start", EVENT_DUMP_START},
    {"lttng_statedump_process_state", EVENT_DUMP_THREAD, {{"tid", "pid", "name"}}},
};
// clang-format on

enum interrupt_kind {
    INTERRUPT_HANDLER = 1,
    INTERRUPT_SOFT = 2,
    INTERRUPT_TIMER = 4, ///< On x86 the timer's interrupt has no handler event.
    EVERY_INTERRUPT = 7,
};

/// Each is followed by "entry" or "exit".
static const struct {
    const char *stem;
    unsigned kind;
} interrupts[] = {
    {"irq_handler_", INTERRUPT_HANDLER},  {"irq_softirq_", INTERRUPT_SOFT},
    {"softirq_", INTERRUPT_SOFT},         {"timer_hrtimer_expire_", INTERRUPT_TIMER},
    {"hrtimer_expire_", INTERRUPT_TIMER}, {"x86_irq_vectors_local_timer_", INTERRUPT_TIMER},
    {"x86_irq_vectors_call_function_"},   {"x86_irq_vectors_call_function_single_"},
    {"x86_irq_vectors_irq_work_"},
};

static const struct {
    const char *kernel, *user, *perf;
} context_names[FIELDS] = {
    [FIELD_OWN_TID] = {"tid", "vtid", "perf_tid"}, [FIELD_OWN_PID] = {"pid", "vpid", "perf_pid"},
    [FIELD_OWN_NAME] = {"procname", "procname"},   [FIELD_CPU] = {"cpu_id", "cpu_id", "perf_cpu"},
    [FIELD_FLAGS] = {.perf = "common_flags"},      [FIELD_KERNEL_STACK] = {"callstack_kernel"},
    [FIELD_USER_STACK] = {"callstack_user"},
};

static const char *bare_name(const struct ctf_event_class *event) {
    const char *colon = strchr(event->name, ':');
    return colon ? colon + 1 : event->name;
}

static bool declares(const struct ctf_channel *channel, const char *stem, const char *ending) {
    for (size_t i = 0; i < channel->event_count; i++) {
        const char *name = bare_name(&channel->events[i]);
        if (starts_with(name, stem) && !strcmp(name + strlen(stem), ending))
            return true;
    }
    return false;
}

bool ctf_has_switches(const struct ctf_reader *r, const struct ctf_file *file) {
    return r->switches && file->trace == r->switches->trace &&
           file->channel->id == r->switches->channel->id;
}

/// If two channels have the switches, each execution would count twice.
static void choose_switches(struct ctf_reader *r) {
    size_t most = 0;
    for (size_t i = 0; i < r->session.files.count; i++) {
        const struct ctf_file *file = &r->session.files.items[i];
        size_t score = 1 + ctf_count_counters(file->channel, false);
        if (score > most && ctf_is_kernel(file->metadata) &&
            declares(file->channel, "sched_switch", "")) {
            most = score;
            r->switches = file;
        }
    }
}

static struct weft_error *want(struct ctf_reader *r, struct ctf_event_class *event,
                               struct ctf_binding binding) {
    TRY_ALLOC(event->binding = arena_alloc(&r->arena, sizeof binding));
    *event->binding = binding;
    event->wanted = true;
    return NULL;
}

static struct weft_error *want_kernel_event(struct ctf_reader *r, const struct ctf_file *file,
                                            struct ctf_event_class *event, unsigned paired) {
    const char *name = bare_name(event);
    for (size_t i = 0; i < COUNT_OF(known_events); i++) {
        const struct known_event *known = &known_events[i];
        if (!strcmp(name, known->name) &&
            (known->kind != EVENT_SWITCH || ctf_has_switches(r, file)))
            return want(r, event, (struct ctf_binding){known->kind, known, true});
    }
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        if (!(paired >> i & 1) || !starts_with(name, interrupts[i].stem))
            continue;
        const char *ending = name + strlen(interrupts[i].stem);
        if (!strcmp(ending, "entry"))
            return want(r, event, (struct ctf_binding){EVENT_INTERRUPT_ENTRY, NULL, true});
        if (!strcmp(ending, "exit"))
            return want(r, event, (struct ctf_binding){EVENT_INTERRUPT_EXIT, NULL, true});
    }
    return NULL;
}

/// Adds to `*seen` the kinds of interrupt whose start and end the channel has.
static struct weft_error *want_kernel_events(struct ctf_reader *r, const struct ctf_file *file,
                                             unsigned *seen) {
    const struct ctf_channel *channel = file->channel;
    unsigned paired = 0;
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        if (declares(channel, interrupts[i].stem, "entry") &&
            declares(channel, interrupts[i].stem, "exit")) {
            paired |= 1U << i;
            *seen |= interrupts[i].kind;
        }
    }
    for (size_t i = 0; i < channel->event_count; i++)
        TRY(want_kernel_event(r, file, &channel->events[i], paired));
    return NULL;
}

static struct weft_error *want_user_events(struct ctf_reader *r,
                                           const struct ctf_channel *channel) {
    if (!ctf_count_counters(channel, true))
        return NULL;
    TRY(ctf_add_counters(r, channel, true));
    for (size_t i = 0; i < channel->event_count; i++)
        TRY(want(r, &channel->events[i], (struct ctf_binding){EVENT_OTHER}));
    return NULL;
}

static bool has_stream_per_cpu(const struct ctf_reader *r) {
    for (size_t i = 0; i < r->session.files.count; i++) {
        const struct ctf_file *file = &r->session.files.items[i];
        if (ctf_is_kernel(file->metadata) && !ctf_has_switches(r, file))
            return false;
    }
    return r->switches && r->switches->channel->framing->roles[ROLE_CPU].form;
}

struct weft_error *ctf_choose_events(struct ctf_reader *r) {
    choose_switches(r);
    if (r->switches) {
        builder_expect_switches(r->builder);
        TRY(ctf_add_counters(r, r->switches->channel, false));
    }
    AUTO(map_free) struct map done = {0};
    unsigned seen = 0;
    for (size_t i = 0; i < r->session.files.count; i++) {
        const struct ctf_file *file = &r->session.files.items[i];
        if (map_get(&done, (uintptr_t)file->channel, 0) != NO_ID)
            continue;
        TRY_ALLOC(map_put(&done, (uintptr_t)file->channel, 0, 0));
        TRY(ctf_is_kernel(file->metadata) ? want_kernel_events(r, file, &seen)
                                          : want_user_events(r, file->channel));
    }
    r->stream_per_cpu = has_stream_per_cpu(r);
    r->sees_interrupts = seen == EVERY_INTERRUPT || r->from_perf;
    return NULL;
}

static struct ctf_field find(const struct ctf_layout *layout, enum ctf_scope scope,
                             const char *name) {
    return name ? ctf_find_field(layout, scope, name) : (struct ctf_field){0};
}

struct weft_error *ctf_bind(struct ctf_reader *r, const struct ctf_event_class *event) {
    struct ctf_binding *binding = event->binding;
    const struct ctf_layout *layout = event->layout;
    for (size_t i = 0; binding->known && i < PAYLOAD_FIELDS; i++)
        binding->fields[i] = find(layout, SCOPE_PAYLOAD, binding->known->fields[r->from_perf][i]);
    for (size_t i = PAYLOAD_FIELDS; i < FIELDS; i++) {
        const char *name = binding->in_kernel ? context_names[i].kernel : context_names[i].user;
        binding->fields[i] = r->from_perf ? find(layout, SCOPE_PAYLOAD, context_names[i].perf)
                                          : find(layout, SCOPE_COMMON_CONTEXT, name);
    }
    binding->is_bound = true;
    bool has_counters = binding->kind == EVENT_SWITCH || !binding->in_kernel;
    return has_counters ? ctf_bind_counters(r, binding, layout) : NULL;
}

#include "formats/ctf/ctf.h"

#include "formats/ctf/reader.h"

#include <inttypes.h>

static bool recognise(const struct input *input) {
    return input->is_folder && ctf_session_exists(input);
}

/// A setting by LTTng's name for it, or else by perf's.
static const char *setting(struct ctf_reader *r, const char *name, const char *perf_name) {
    const char *value = ctf_setting(r->session.main, name);
    value = value || !perf_name ? value : ctf_setting(r->session.main, perf_name);
    return value ? builder_string(r->builder, text_of(value)) : NULL;
}

static struct weft_error *describe_machine(struct ctf_reader *r) {
    struct machine *machine = &r->trace->machine;
    machine->host = setting(r, "hostname", "host");
    machine->system = setting(r, "sysname", NULL);
    machine->release = setting(r, "kernel_release", "release");
    machine->architecture = setting(r, "machine", NULL);
    machine->recorder = setting(r, "tracer_name", NULL);
    r->from_perf = machine->recorder && !strcmp(machine->recorder, "perf");
    const char *major = setting(r, "tracer_major", "version");
    const char *minor = setting(r, "tracer_minor", NULL);
    if (machine->recorder && major)
        TRY_ALLOC(machine->recorder = arena_printf(&r->trace->arena, "%s %s%s%s", machine->recorder,
                                                   major, minor ? "." : "", minor ? minor : ""));
    return NULL;
}

static struct weft_error *add_runs(struct ctf_reader *r) {
    const struct ctf_session *session = &r->session;
    for (size_t first = 0, count = 0; first < session->files.count; first += count) {
        const struct ctf_file *file = &session->files.items[first];
        count = ctf_session_stream_length(session, first);
        struct run run = {.stream = ctf_stream_over(session->folder, file, count),
                          .clock = file->channel->clock,
                          .in_kernel = ctf_is_kernel(file->metadata),
                          .has_switches = ctf_has_switches(r, file),
                          .loss = UNKNOWN,
                          .pause = UNKNOWN};
        TRY_ALLOC(vec_push(&r->runs, run));
    }
    return NULL;
}

static struct weft_error *describe_variant(struct ctf_reader *r) {
    uint64_t events = 0;
    for (size_t i = 0; i < r->runs.count; i++)
        events += r->runs.items[i].stream.events;
    TRY_ALLOC(r->trace->variant = arena_printf(
                  &r->trace->arena, "CTF %s, %" PRIu64 " event%s in %zu stream%s",
                  r->session.main->version == 2 ? "2" : "1.8", events, events == 1 ? "" : "s",
                  r->runs.count, r->runs.count == 1 ? "" : "s"));
    return NULL;
}

static void reader_free(struct ctf_reader *r) {
    for (size_t i = 0; i < r->runs.count; i++)
        ctf_stream_free(&r->runs.items[i].stream);
    vec_free(&r->runs);
    ctf_session_free(&r->session);
    arena_free(&r->arena);
    map_free(&r->counter_ids);
    vec_free(&r->addresses);
    vec_free(&r->interrupt_depths);
}

static struct weft_error *read_trace(const struct input *input, struct builder *builder) {
    AUTO(reader_free) struct ctf_reader r = {0};
    r.builder = builder;
    r.trace = builder_trace(builder);
    r.stack_source = NO_ID;
    TRY(ctf_session_open(&r.session, input, builder));
    TRY(describe_machine(&r));
    TRY(ctf_choose_events(&r));
    TRY(add_runs(&r));
    TRY(ctf_find_state_form(&r));
    TRY(ctf_merge(&r));
    TRY(ctf_warn_of_counters(&r));
    return describe_variant(&r);
}

const struct format ctf_format = {
    .name = "ctf",
    .title = "LTTng traces (CTF)",
    .recognise = recognise,
    .read = read_trace,
    .advice = {.for_switches = "record with 'lttng enable-event -k sched_switch'",
               .for_samples = "record samples with 'perf record', since LTTng takes none; "
                              "executions need 'lttng enable-event -k sched_switch'",
               .for_stacks = "record with 'lttng add-context -k -t callstack-kernel'",
               .for_wait_stacks = "record with 'lttng add-context -k -t callstack-kernel'",
               .for_counters = "record with 'lttng add-context -k -t perf:cpu:instructions "
                               "-t perf:cpu:cpu-cycles'",
               .for_wakeups = "record with 'lttng enable-event -k sched_waking,sched_wakeup'",
               .for_interrupts = "record the events irq_handler_*, irq_softirq_e* and "
                                 "timer_hrtimer_expire_* too"},
};

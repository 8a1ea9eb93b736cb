/// The packets of each thread or CPU, and each CPU's switches as perf's ring buffer holds them.
#include "export/bundle/writer.h"

#include <endian.h>

#define PSB "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
#define OVF "\2\363"

enum {
    TYPE_SWITCH = 15,
    MISC_OUT = 0x2000,
    MISC_PREEMPTED = 0x4000,
    SWITCH_SIZE = 32,
};

/// A bundle cannot say that the recorder lost bytes, but it can say that the processor did.
static void add_packets(struct strbuf *out, const struct pt_stream *stream) {
    const uint8_t *bytes = stream->bytes.items;
    size_t start = 0;
    for (size_t i = 0; bytes && i <= stream->gaps.count; i++) {
        size_t end = i < stream->gaps.count ? stream->gaps.items[i] : stream->bytes.count;
        const uint8_t *first = i ? memmem(bytes + start, end - start, PSB, strlen(PSB)) : bytes;
        if (first)
            strbuf_add_bytes(out, first, (size_t)(bytes + end - first));
        if (first && i < stream->gaps.count)
            strbuf_add(out, OVF);
        start = end;
    }
}

/// Writes some streams as one file, named after their CPU or thread.
static struct weft_error *add_streams(struct bundle *b, struct bucket ids, const char *folder,
                                      uint32_t number) {
    if (ids.at == ids.end)
        return NULL;
    AUTO(strbuf_free) struct strbuf packets = {0};
    for (; ids.at < ids.end; ids.at++)
        add_packets(&packets, &b->trace->pt.streams.items[*ids.at]);
    const char *name = arena_printf(&b->arena, "%s/%u.intelpt_trace", folder, number);
    TRY_ALLOC(name && !packets.failed);
    TRY(bundle_put(b, name, strbuf_text(&packets), packets.length, &name));
    strbuf_printf(&b->json, ", \"iptTrace\": \"%s\"", name);
    return NULL;
}

struct weft_error *bundle_add_thread_stream(struct bundle *b, uint32_t thread) {
    if (pt_totals(b->trace)->per_cpu)
        return NULL;
    return add_streams(b, ids_of(&b->streams, thread), "threads",
                       b->trace->threads.items[thread].tid);
}

struct switches {
    const struct bundle *bundle;
    struct strbuf bytes;
    uint64_t last_time;
    bool has_saved_process;
};

static void switches_free(struct switches *s) {
    strbuf_free(&s->bytes);
}

/// The word that holds a pid and a tid.
static uint64_t task_of(const struct weft_trace *trace, uint32_t thread) {
    if (thread == NO_ID)
        return UINT64_MAX;
    const struct thread *known = &trace->threads.items[thread];
    return known->idle ? 0 : key_of_pair(known->tid, trace_pid(trace, thread));
}

static void add_switch(struct switches *s, uint64_t misc, uint32_t thread, uint32_t other,
                       uint64_t time) {
    const struct bundle *b = s->bundle;
    if (time == UNKNOWN)
        return;
    // LLDB refuses a switch that is not at least a tick after the one before.
    const struct tsc_conversion *clock = &b->trace->pt.conversion;
    if (s->bytes.length) {
        uint64_t tick = ((uint64_t)clock->mult >> clock->shift) + 1;
        time = MAX(time, s->last_time + tick);
    }
    s->last_time = time;
    uint64_t words[] = {htole64(TYPE_SWITCH | misc << 32 | (uint64_t)SWITCH_SIZE << 48),
                        htole64(task_of(b->trace, b->compact ? NO_ID : other)),
                        htole64(task_of(b->trace, thread)), htole64(time)};
    strbuf_add_bytes(&s->bytes, words, sizeof words);
}

static void add_execution(struct switches *s, uint32_t id) {
    const struct executions *all = &s->bundle->trace->executions;
    uint32_t thread = series_id(&all->thread, id);
    bool is_preempted = execution_end_state(all, id) == END_PREEMPTED;
    add_switch(s, 0, thread, series_id(&all->replaced, id), series_get(&all->start, id));
    add_switch(s, MISC_OUT | (is_preempted ? MISC_PREEMPTED : 0), thread, NO_ID,
               series_get(&all->end, id));
}

static enum fate fate_of(const struct bundle *b, uint32_t thread) {
    uint32_t process = b->trace->threads.items[thread].process;
    return process == NO_ID ? NOT_TRACED : b->processes[process];
}

static void gather_switches(struct switches *s, const struct pt_stream *stream,
                            struct bucket executions) {
    const struct bundle *b = s->bundle;
    const struct executions *all = &b->trace->executions;
    bool has_executions = executions.at < executions.end;
    // Without it, the last packets of a process that is left out would pass for the next one's.
    uint32_t left_out = NO_ID;
    for (; executions.at < executions.end; executions.at++) {
        uint32_t id = *executions.at;
        enum fate fate = fate_of(b, series_id(&all->thread, id));
        s->has_saved_process |= fate == SAVED;
        if (b->compact && fate != SAVED) {
            left_out = fate == LEFT_OUT ? id : left_out;
            continue;
        }
        if (left_out != NO_ID)
            add_execution(s, left_out);
        left_out = NO_ID;
        add_execution(s, id);
    }
    for (size_t i = 0; i < stream->starts.count && !has_executions; i++) {
        const struct pt_start *start = &stream->starts.items[i];
        s->has_saved_process |= fate_of(b, start->thread) == SAVED;
        add_switch(s, 0, start->thread, NO_ID, start->time);
    }
}

/// The CPUs that have streams are numbered in the order of their first ones.
struct cpus {
    const struct weft_trace *trace;
    struct map numbers;
    struct buckets streams, executions; ///< By that number.
    size_t saved;
};

static void cpus_free(struct cpus *cpus) {
    map_free(&cpus->numbers);
    buckets_free(&cpus->streams);
    buckets_free(&cpus->executions);
}

static uint32_t cpu_of_stream(const void *context, uint32_t id) {
    const struct cpus *cpus = context;
    return map_get(&cpus->numbers, cpus->trace->pt.streams.items[id].cpu, 0);
}

static uint32_t cpu_of_execution(const void *context, uint32_t id) {
    const struct cpus *cpus = context;
    return map_get(&cpus->numbers, series_id(&cpus->trace->executions.cpu, id), 0);
}

static struct weft_error *sort_by_cpu(struct cpus *cpus, const struct progress *progress) {
    const struct weft_trace *trace = cpus->trace;
    for (size_t i = 0; i < trace->pt.streams.count; i++) {
        uint32_t cpu = trace->pt.streams.items[i].cpu;
        TRY_ALLOC(cpu == NO_ID || map_intern(&cpus->numbers, cpu, 0) != NO_ID);
    }
    struct bucket_source streams = {trace->pt.streams.count, cpus->numbers.count, cpu_of_stream,
                                    cpus};
    struct bucket_source executions = {trace->executions.count, cpus->numbers.count,
                                       cpu_of_execution, cpus};
    TRY(buckets_init(&cpus->streams, streams, progress));
    return buckets_init(&cpus->executions, executions, progress);
}

static struct weft_error *add_cpu(struct bundle *b, struct cpus *cpus, uint32_t number) {
    struct bucket streams = ids_of(&cpus->streams, number);
    const struct pt_stream *stream = &b->trace->pt.streams.items[*streams.at];
    AUTO(switches_free) struct switches switches = {b};
    gather_switches(&switches, stream, ids_of(&cpus->executions, number));
    if (b->compact && !switches.has_saved_process && !b->trace->pt.is_kernel_bundle)
        return NULL;
    strbuf_printf(&b->json, "%s\n    {\"id\": %u", cpus->saved++ ? "," : "", stream->cpu);
    TRY(add_streams(b, streams, "cpus", stream->cpu));
    const char *name = arena_printf(&b->arena, "cpus/%u.perf_context_switch_trace", stream->cpu);
    TRY_ALLOC(name && !switches.bytes.failed);
    TRY(bundle_put(b, name, strbuf_text(&switches.bytes), switches.bytes.length, &name));
    strbuf_printf(&b->json, ",\n     \"contextSwitchTrace\": \"%s\"}", name);
    return NULL;
}

struct weft_error *bundle_add_cpus(struct bundle *b) {
    const struct pt_recording *pt = &b->trace->pt;
    if (!pt_totals(b->trace)->per_cpu && !pt->is_kernel_bundle)
        return NULL;
    if (!pt->conversion.mult)
        return error_create(
            WEFT_ERROR_NO_DATA,
            &(struct error_context){.file = b->trace->path, .remedy = "record with --per-thread"},
            "a bundle of CPUs needs a clock, and the trace has none");
    AUTO(cpus_free) struct cpus cpus = {b->trace};
    TRY(sort_by_cpu(&cpus, &b->job->progress));
    strbuf_add(&b->json, ",\n  \"cpus\": [");
    for (uint32_t number = 0; number < cpus.numbers.count; number++)
        TRY(add_cpu(b, &cpus, number));
    strbuf_add(&b->json, "\n  ]");
    return NULL;
}

/// The description, `trace.json`.
#include "export/bundle/bundle.h"

#include "analysis/traced_items.h"
#include "export/bundle/writer.h"

#include <inttypes.h>

static uint32_t process_of(const void *context, uint32_t index) {
    const struct weft_trace *trace = context;
    return trace->threads.items[pt_thread_at(trace, index)->thread].process;
}

static uint32_t thread_of_stream(const void *trace, uint32_t id) {
    const struct pt_stream *stream = &((const struct weft_trace *)trace)->pt.streams.items[id];
    return stream->cpu == NO_ID ? stream->thread : NO_ID;
}

static struct weft_error *sort_threads_and_streams(struct bundle *b) {
    const struct weft_trace *trace = b->trace;
    struct bucket_source threads = {0, trace->processes.count, process_of, trace};
    while (pt_thread_at(trace, threads.count))
        threads.count++;
    struct bucket_source streams = {trace->pt.streams.count, trace->threads.count, thread_of_stream,
                                    trace};
    TRY(buckets_init(&b->threads, threads, &b->job->progress));
    return buckets_init(&b->streams, streams, &b->job->progress);
}

/// A bundle keeps all of its processes; perf.data has many that were never traced.
static struct weft_error *choose_processes(struct bundle *b) {
    AUTO(traced_threads_free) struct traced_threads threads = {0};
    TRY(traced_threads_init(&threads, b->trace, b->job->options));
    if (!b->trace->pt.lists_threads || b->job->options->pid)
        TRY(traced_threads_require(&threads));
    const struct pt_thread *thread = NULL;
    for (uint32_t i = 0; (thread = pt_thread_at(b->trace, i)); i++) {
        if (trace_pid(b->trace, thread->thread) == NO_ID ||
            (!thread->items && !b->trace->pt.lists_threads))
            continue;
        enum fate *fate = &b->processes[process_of(b->trace, i)];
        *fate = threads.selection.threads[thread->thread] ? SAVED : MAX(*fate, LEFT_OUT);
    }
    return NULL;
}

static struct weft_error *add_process(struct bundle *b, uint32_t process) {
    strbuf_printf(&b->json, "\n    {\n      \"pid\": %u,\n      \"threads\": [",
                  b->trace->processes.items[process].pid);
    const char *comma = "";
    for (struct bucket ids = ids_of(&b->threads, process); ids.at < ids.end; ids.at++) {
        uint32_t i = *ids.at;
        if (traced_tid(b->trace, i) == NO_ID)
            continue;
        strbuf_printf(&b->json, "%s\n        {\"tid\": %u", comma, traced_tid(b->trace, i));
        TRY(bundle_add_thread_stream(b, pt_thread_at(b->trace, i)->thread));
        strbuf_add_char(&b->json, '}');
        comma = ",";
    }
    strbuf_add(&b->json, "\n      ]");
    TRY(bundle_add_modules(b, process));
    strbuf_add(&b->json, "\n    }");
    return NULL;
}

static struct weft_error *add_processes(struct bundle *b) {
    const char *comma = "";
    strbuf_add(&b->json, ",\n  \"processes\": [");
    for (uint32_t i = 0; pt_thread_at(b->trace, i); i++) {
        uint32_t process = process_of(b->trace, i);
        if (process == NO_ID || b->processes[process] != SAVED ||
            *ids_of(&b->threads, process).at != i)
            continue;
        strbuf_add(&b->json, comma);
        TRY(add_process(b, process));
        comma = ",";
    }
    strbuf_add(&b->json, "\n  ]");
    return NULL;
}

static struct weft_error *add_cpu_info(struct bundle *b) {
    static const struct pt_cpu_info skylake = {true, true, 6, 85, 4};
    const struct pt_cpu_info *cpu = b->trace->pt.cpu_info.known ? &b->trace->pt.cpu_info : &skylake;
    strbuf_printf(&b->json,
                  ",\n  \"cpuInfo\": {\"vendor\": \"%s\", \"family\": %u, \"model\": %u, "
                  "\"stepping\": %u}",
                  cpu->is_intel ? "GenuineIntel" : "Unknown", cpu->family, cpu->model,
                  cpu->stepping);
    return cpu != &skylake ? NULL
                           : bundle_warn(b, "put the true one in its cpuInfo",
                                         "the trace does not name its processor and LLDB needs "
                                         "one, so the bundle says Skylake");
}

static void add_clocks(struct bundle *b) {
    const struct tsc_conversion *clock = &b->trace->pt.conversion;
    const struct pt_rates *rates = &b->trace->pt.rates;
    if (clock->mult)
        strbuf_printf(&b->json,
                      ",\n  \"tscPerfZeroConversion\": {\"timeMult\": %u, \"timeShift\": %u, "
                      "\"timeZero\": \"%" PRIu64 "\"}",
                      clock->mult, clock->shift, clock->zero);
    if (rates->ctc_numerator || rates->non_turbo_ratio)
        strbuf_printf(&b->json,
                      ",\n  \"clockRates\": {\"mtcShift\": %u, \"tscPerCtcNumerator\": %u, "
                      "\"tscPerCtcDenominator\": %u, \"nonTurboRatio\": %u}",
                      rates->mtc_shift, rates->ctc_numerator, rates->ctc_denominator,
                      rates->non_turbo_ratio);
}

static void bundle_free(struct bundle *b) {
    free(b->processes);
    buckets_free(&b->threads);
    buckets_free(&b->streams);
    free(b->modules);
    strbuf_free(&b->json);
    arena_free(&b->arena);
}

static struct weft_error *write_bundle(struct export_job *job) {
    const struct weft_trace *trace = job->trace;
    TRY(pt_require(trace));
    AUTO(bundle_free) struct bundle b = {job, trace, job->format == &compact_bundle_export};
    TRY_ALLOC(b.processes = array_new(trace->processes.count, sizeof *b.processes));
    TRY_ALLOC(b.modules = array_new(trace->code.modules.count, sizeof *b.modules));
    TRY(choose_processes(&b));
    TRY(sort_threads_and_streams(&b));

    strbuf_add(&b.json, "{\n  \"type\": \"intel-pt\"");
    TRY(add_cpu_info(&b));
    add_clocks(&b);
    TRY(bundle_add_cpus(&b));
    TRY(trace->pt.is_kernel_bundle ? bundle_add_kernel(&b) : add_processes(&b));
    strbuf_add(&b.json, "\n}\n");
    TRY_ALLOC(!b.json.failed);
    const char *name = NULL;
    return bundle_put(&b, "trace.json", b.json.data, b.json.length, &name);
}

#define BUNDLE_FORMAT                                                                              \
    {                                                                                              \
        .name = "bundle", .is_folder = true, .skip = WEFT_SKIP_STACKS | WEFT_SKIP_LINES,           \
        .write = write_bundle                                                                      \
    }

const struct export_format bundle_export = BUNDLE_FORMAT;
const struct export_format compact_bundle_export = BUNDLE_FORMAT;

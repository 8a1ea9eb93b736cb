/// `thread trace dump info`
#include "base/monotonic.h"
#include "compat/lldb/dump.h"

#include <inttypes.h>

#define THREAD_TASK "Decoding instructions"
#define GLOBAL_TASK "Context switch and Intel PT traces correlation"

/// In the order in which LLDB lists them.
static const enum weft_event events[] = {WEFT_EVENT_DISABLED_SW, WEFT_EVENT_DISABLED_HW,
                                         WEFT_EVENT_SYNC_POINT, WEFT_EVENT_CPU_CHANGED,
                                         WEFT_EVENT_CLOCK_TICK};

struct facts {
    const struct pt_thread *thread;
    const struct pt_totals *totals;
    uint64_t events, errors, memory;
    double memory_per_item, seconds, global_seconds;
};

/// Loading decodes all threads at once, so one thread's time is measured by decoding it again.
static struct weft_error *time_decoding(const struct dump *d, double *seconds) {
    double start = (double)monotonic_ns() / 1e9;
    AUTO(item_walk_free) struct item_walk walk = {0};
    TRY(item_walk_init(&walk, &d->threads, d->index,
                       &(struct weft_table_options){.forwards = true}));
    while (item_walk_find(&walk))
        item_walk_pass(&walk, UNKNOWN);
    *seconds = (double)monotonic_ns() / 1e9 - start;
    return item_walk_finish(&walk);
}

static void write_counts(struct strbuf *out, const struct facts *f) {
    strbuf_printf(out, "\n  Events:\n    Number of individual events: %" PRIu64 "\n", f->events);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (f->thread->events[events[i]])
            strbuf_printf(out, "      %s: %" PRIu64 "\n", pt_event_name(events[i]),
                          f->thread->events[events[i]]);
    }
    strbuf_printf(out,
                  "\n  Errors:\n    Number of individual errors: %" PRIu64 "\n"
                  "      Number of fatal errors: 0\n",
                  f->errors);
    for (enum pt_error kind = 0; kind < PT_ERROR_KINDS; kind++) {
        if (f->thread->errors[kind])
            strbuf_printf(out, "      Number of errors of kind [%s]: %" PRIu64 "\n",
                          pt_error_name(kind), f->thread->errors[kind]);
    }
    strbuf_add(out, "      Number of other errors: 0\n");
}

static void write_text(struct dump *d, const struct facts *f) {
    struct strbuf *out = &d->out;
    strbuf_add_char(out, '\n');
    dump_heading(d);
    strbuf_printf(out,
                  "\n  Trace technology: intel-pt\n"
                  "\n  Total number of trace items: %" PRIu64 "\n"
                  "\n  Memory usage:\n",
                  f->thread->items);
    if (!f->totals->per_cpu)
        strbuf_printf(out, "    Raw trace size: %" PRIu64 " KiB\n", f->thread->raw_bytes / 1024);
    strbuf_printf(out, "    Total approximate memory usage (excluding raw trace): %.2f KiB\n",
                  (double)f->memory / 1024);
    if (f->thread->items)
        strbuf_printf(out, "    Average memory usage per item (excluding raw trace): %.2f bytes\n",
                      f->memory_per_item);
    strbuf_printf(out,
                  "\n  Timing for this thread:\n    " THREAD_TASK ": %.2fs\n"
                  "\n  Timing for global tasks:\n",
                  f->seconds);
    if (f->totals->per_cpu)
        strbuf_printf(out, "    " GLOBAL_TASK ": %.2fs\n", f->global_seconds);
    write_counts(out, f);
    if (f->totals->per_cpu)
        strbuf_printf(out,
                      "\n  Multi-cpu decoding:\n"
                      "    Total number of continuous executions found: %" PRIu64 "\n"
                      "    Number of continuous executions for this thread: %" PRIu64 "\n"
                      "    Total number of PSB blocks found: %" PRIu64 "\n"
                      "    Number of PSB blocks for this thread: %" PRIu64 "\n"
                      "    Total number of unattributed PSB blocks found: %" PRIu64 "\n",
                      f->totals->executions, f->thread->executions, f->totals->psb_blocks,
                      f->thread->psb_blocks, f->totals->unattributed_blocks);
}

static void add_timing(struct dump *d, const char *task, double seconds) {
    dump_open(d, "timingInSeconds", '{');
    if (task) {
        dump_key(d, task);
        strbuf_printf(&d->out, "%.6f", seconds);
    }
    dump_close(d, '}');
}

static void add_json_counts(struct dump *d, const struct facts *f) {
    dump_open(d, "events", '{');
    dump_number(d, "totalCount", f->events);
    dump_open(d, "individualCounts", '{');
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (f->thread->events[events[i]])
            dump_number(d, pt_event_name(events[i]), f->thread->events[events[i]]);
    }
    dump_close(d, '}');
    dump_close(d, '}');

    dump_open(d, "errors", '{');
    dump_number(d, "totalCount", f->errors);
    dump_open(d, "libiptErrors", '{');
    for (enum pt_error kind = 0; kind < PT_ERROR_KINDS; kind++) {
        if (f->thread->errors[kind])
            dump_number(d, pt_error_name(kind), f->thread->errors[kind]);
    }
    dump_close(d, '}');
    dump_number(d, "fatalErrors", 0);
    dump_number(d, "otherErrors", 0);
    dump_close(d, '}');
}

static void add_json_thread(struct dump *d, const struct facts *f) {
    dump_open(d, "threadStats", '{');
    dump_number(d, "tid", traced_tid(d->trace, d->index));
    dump_number(d, "traceItemsCount", f->thread->items);
    dump_open(d, "memoryUsage", '{');
    dump_digits(d, "totalInBytes", f->memory);
    dump_key(d, "avgPerItemInBytes");
    strbuf_printf(&d->out, f->thread->items ? "%.6f" : "null", f->memory_per_item);
    dump_close(d, '}');
    add_timing(d, THREAD_TASK, f->seconds);
    add_json_counts(d, f);
    if (f->totals->per_cpu) {
        dump_number(d, "continuousExecutions", f->thread->executions);
        dump_number(d, "PSBBlocks", f->thread->psb_blocks);
    }
    dump_close(d, '}');
}

static void write_json(struct dump *d, const struct facts *f) {
    dump_open(d, NULL, '{');
    dump_string(d, "traceTechnology", "intel-pt");
    add_json_thread(d, f);
    dump_open(d, "globalStats", '{');
    add_timing(d, f->totals->per_cpu ? GLOBAL_TASK : NULL, f->global_seconds);
    if (f->totals->per_cpu) {
        dump_number(d, "totalUnattributedPSBBlocks", f->totals->unattributed_blocks);
        dump_number(d, "totalCountinuosExecutions", f->totals->executions); // LLDB has both.
        dump_number(d, "totalPSBBlocks", f->totals->psb_blocks);
        dump_number(d, "totalContinuousExecutions", f->totals->executions);
    }
    dump_close(d, '}');
    dump_close(d, '}');
}

static struct weft_error *write_thread(struct dump *d) {
    struct facts f = {pt_thread_at(d->trace, d->index), pt_totals(d->trace)};
    for (size_t i = 0; i < PT_EVENT_KINDS; i++)
        f.events += f.thread->events[i];
    for (size_t i = 0; i < PT_ERROR_KINDS; i++)
        f.errors += f.thread->errors[i];
    f.memory = f.thread->memory - f.thread->packet_bytes;
    f.memory_per_item = (double)f.memory / (double)MAX(f.thread->items, 1);
    f.global_seconds = (double)f.totals->decoding_ns / 1e9;
    TRY(time_decoding(d, &f.seconds));
    (d->options.json ? write_json : write_text)(d, &f);
    return dump_flow(d);
}

struct weft_error *lldb_dump_info(const struct weft_trace *trace,
                                  const struct weft_table_options *selection,
                                  const struct lldb_options *options, FILE *file) {
    struct lldb_options always_pretty = {.pretty = options->json || options->pretty};
    return dump_threads(trace, selection, &always_pretty, file,
                        (struct dump_kind){write_thread, .is_object = true});
}

/// Executions as slices of their CPUs and threads, and the waits between them.
#include "export/perfetto/writer.h"

#include <inttypes.h>

/// The names that are needed again and again.
struct schedule {
    struct perfetto *p;
    uint32_t running, ready, waits[END_EXITED + 1];
    uint32_t *details;
    uint32_t *threads; ///< "NAME (TID)", or 0 until it is needed.
};

static void schedule_free(struct schedule *s) {
    free(s->details);
    free(s->threads);
}

static uint32_t thread_label(struct schedule *s, uint32_t thread) {
    struct perfetto *p = s->p;
    if (s->threads[thread])
        return s->threads[thread];
    AUTO(strbuf_free) struct strbuf label = {0};
    strbuf_add(&label, names_text(&p->names, names_of_thread(&p->names, p->trace, thread)));
    if (p->trace->threads.items[thread].tid != NO_ID)
        strbuf_printf(&label, " (%" PRIu32 ")", p->trace->threads.items[thread].tid);
    p->out->failed |= label.failed;
    return s->threads[thread] = names_add(&p->names, label.data);
}

static void write_interval(struct perfetto *p, uint32_t thread, uint64_t start, uint64_t end,
                           uint32_t name) {
    struct slice slice = selection_slice(&p->job->selection, start, end);
    if (!slice.selected || slice.length == UNKNOWN || slice.length == 0)
        return;
    uint64_t track = perfetto_thread_track(p, thread);
    perfetto_begin(p, track, slice.start, name);
    perfetto_end(p, track, slice.end);
}

static void write_wait_before(struct schedule *s, uint32_t id, uint32_t thread) {
    const struct executions *all = &s->p->trace->executions;
    struct gap gap = execution_gap(s->p->trace, id);
    uint64_t start = series_get(&all->start, id);
    enum end_state state = execution_end_state(all, series_id(&all->previous, id));
    if (gap.left != UNKNOWN && gap.ready < gap.left) // The clocks of two CPUs may differ so.
        gap.ready = gap.left;
    write_interval(s->p, thread, gap.left, MIN(gap_wait_end(gap, start), start), s->waits[state]);
    write_interval(s->p, thread, gap.ready, start, s->ready);
}

/// An execution that has only one known end is an instant there.
static void write_execution(struct schedule *s, uint32_t id, uint64_t track, uint32_t name,
                            bool with_details) {
    struct perfetto *p = s->p;
    struct slice slice = selection_slice_execution(&p->job->selection, id);
    bool is_whole = slice.length != UNKNOWN;
    struct perfetto_packet marks = perfetto_open_event(
        p, is_whole ? PERFETTO_BEGIN : PERFETTO_INSTANT, track, MIN(slice.start, slice.end), name);
    for (size_t i = 0; with_details && i < p->timeline.details.count; i++)
        perfetto_add_argument(p, s->details[i], timeline_cell(&p->timeline, id, i));
    perfetto_close(p, marks);
    if (is_whole)
        perfetto_end(p, track, slice.end);
}

static struct weft_error *schedule_init(struct schedule *s) {
    struct perfetto *p = s->p;
    TRY_ALLOC(s->threads = array_new(p->trace->threads.count, sizeof *s->threads));
    TRY_ALLOC(s->details = array_new(p->timeline.details.count, sizeof *s->details));
    for (size_t i = 0; i < p->timeline.details.count; i++)
        s->details[i] = names_add(&p->names, timeline_detail(&p->timeline, i)->name);
    s->running = names_add(&p->names, "running");
    s->ready = names_add(&p->names, "ready");
    for (size_t state = 0; state < COUNT_OF(s->waits); state++) {
        const char *name = end_state_name((enum end_state)state);
        s->waits[state] = names_add(&p->names, name ? name : "off CPU");
    }
    return NULL;
}

struct weft_error *perfetto_write_schedule(struct perfetto *p) {
    const struct executions *all = &p->trace->executions;
    const struct selection *selection = &p->job->selection;
    AUTO(schedule_free) struct schedule s = {.p = p};
    TRY(schedule_init(&s));
    // In order of time, so that a slice has ended before the next one begins at the same time.
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(outstream_step(&p->stream, id, all->count));
        if (!selection_admits_execution(selection, id))
            continue;
        uint32_t thread = series_id(&all->thread, id);
        write_wait_before(&s, id, thread);
        if (!selection_slice_execution(selection, id).selected)
            continue;
        write_execution(&s, id, perfetto_thread_track(p, thread), s.running, true);
        uint32_t cpu = series_id(&all->cpu, id);
        if (cpu != NO_ID)
            write_execution(&s, id, perfetto_cpu_track(p, cpu), thread_label(&s, thread), false);
    }
    return NULL;
}

/// Each thread's counts as running totals, which rest between its executions.
#include "export/perfetto/writer.h"

/// A count, and the interval that it lies in.
struct rise {
    uint64_t start, end, count;
};

struct rises {
    VEC(struct rise) list;
};

static void rises_free(struct rises *rises) {
    vec_free(&rises->list);
}

static bool add_rise(struct rises *rises, struct slice slice, uint64_t count) {
    uint64_t end = slice.end != UNKNOWN ? slice.end : slice.start;
    return count == UNKNOWN ||
           vec_push(&rises->list, (struct rise){slice.start, end, slice_share(&slice, count)});
}

/// What has no time comes first, since it is put at the start.
static int compare_rises(const void *left, const void *right) {
    const struct rise *a = left;
    const struct rise *b = right;
    return a->end != b->end ? COMPARE(a->end + 1, b->end + 1) : COMPARE(a->start, b->start);
}

static struct weft_error *find_rises(struct perfetto *p, uint32_t thread, uint32_t event,
                                     struct rises *rises) {
    const struct selection *s = &p->job->selection;
    rises->list.count = 0;
    for (struct bucket ids = ids_of(&p->timeline.executions, thread); ids.at < ids.end; ids.at++)
        TRY_ALLOC(add_rise(rises, selection_slice_execution(s, *ids.at),
                           execution_count(p->trace, *ids.at, event)));
    size_t in_order = rises->list.count;
    for (struct bucket ids = ids_of(&p->timeline.tallies, thread); ids.at < ids.end;) {
        const struct tally *tally = &p->trace->tallies.items[*ids.at++];
        if (p->trace->counters.items[tally->counter].event == event)
            TRY_ALLOC(add_rise(rises, selection_slice(s, tally->start, tally->end), tally->value));
    }
    if (rises->list.count > in_order)
        vec_sort(&rises->list, compare_rises);
    return NULL;
}

static struct weft_error *write_rises(struct perfetto *p, uint32_t thread, uint32_t event,
                                      const struct rises *rises) {
    const struct rise *list = rises->list.items;
    uint64_t total = 0;
    uint64_t written = UNKNOWN; // The time of the last value.
    for (size_t i = 0; i < rises->list.count; i++) {
        uint64_t track = perfetto_counter_track(p, thread, event);
        if (list[i].start < list[i].end && (written == UNKNOWN || list[i].start > written))
            perfetto_count(p, track, written = list[i].start, total);
        total = add_known(total, list[i].count);
        if (i + 1 == rises->list.count || list[i + 1].end != list[i].end)
            perfetto_count(p, track, written = list[i].end, total);
        TRY(outstream_step(&p->stream, thread, p->trace->threads.count));
    }
    return NULL;
}

struct weft_error *perfetto_write_counters(struct perfetto *p) {
    AUTO(rises_free) struct rises rises = {0};
    for (uint32_t thread = 0; thread < p->trace->threads.count; thread++) {
        for (uint32_t event = 0; event < p->trace->counter_events.list.count; event++) {
            TRY(find_rises(p, thread, event, &rises));
            TRY(write_rises(p, thread, event, &rises));
        }
    }
    return NULL;
}

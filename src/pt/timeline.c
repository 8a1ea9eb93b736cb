/// Joins the segments of all streams into one sequence of items for each thread.
#include "pt/index.h"

static struct weft_error *add_thread(struct pt_index *index, struct series *indexes,
                                     uint32_t thread) {
    if (series_id(indexes, thread) == NO_ID)
        TRY_ALLOC(series_set(indexes, thread, index->threads.count) &&
                  vec_push(&index->threads, (struct pt_thread){.thread = thread}));
    return NULL;
}

/// The listed threads, and then the others that have segments, as the model orders them.
static struct weft_error *list_threads(const struct loading *loading, struct series *indexes) {
    const struct weft_trace *trace = loading->trace;
    struct pt_index *index = loading->index;
    for (size_t i = 0; i < trace->pt.threads.count; i++)
        TRY(add_thread(index, indexes, trace->pt.threads.items[i]));
    AUTO_FREE bool *has_segments = array_new(trace->threads.count, sizeof *has_segments);
    TRY_ALLOC(has_segments);
    for (size_t i = 0; i < index->segments.list.count; i++)
        has_segments[index->segments.list.items[i].thread] = true;
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        if (has_segments[thread])
            TRY(add_thread(index, indexes, thread));
    }
    return NULL;
}

/// Drops the segments that give no thread an item.
static void drop_empty_segments(struct segments *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        const struct segment *segment = &all->list.items[i];
        if (segment->thread != NO_ID && (segment->items || segment->changes_cpu) && kept++ != i)
            all->list.items[kept - 1] = *segment;
    }
    all->list.count = kept;
}

/// A thread changes its CPU even where it runs nothing that is traced, so each of its turns gets
/// an empty segment, which sorts before the others of that turn.
static struct weft_error *add_turns(const struct loading *loading, const struct series *indexes) {
    struct pt_index *index = loading->index;
    for (uint32_t stream = 0; stream < index->stream_count; stream++) {
        const struct turns *turns = &index->turns[stream];
        bool of_cpu = loading->trace->pt.streams.items[stream].thread == NO_ID;
        index->totals.executions += turns->list.count;
        for (uint32_t i = 0; i < turns->list.count; i++) {
            const struct turn *turn = &turns->list.items[i];
            uint32_t thread = series_id(indexes, turn->thread);
            if (thread == NO_ID)
                continue;
            index->threads.items[thread].executions++;
            struct segment empty = {.start = {.stream = stream, .psb = SIZE_MAX},
                                    .order = turn->order,
                                    .thread = turn->thread,
                                    .turn = i,
                                    .execution = turn->execution,
                                    .cpu = turn->cpu,
                                    .first_reading = {UNKNOWN, UNKNOWN},
                                    .last_reading = {UNKNOWN, UNKNOWN}};
            empty.start.clock.tsc = ns_to_tsc(&loading->trace->pt.conversion, turn->order);
            if (of_cpu)
                TRY_ALLOC(vec_push(&index->segments.list, empty));
        }
    }
    return NULL;
}

static int compare_segments(const void *left, const void *right) {
    const struct segment *a = left;
    const struct segment *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    if (a->start.stream != b->start.stream)
        return COMPARE(a->start.stream, b->start.stream);
    if (!a->items != !b->items)
        return a->items ? 1 : -1;
    return a->items ? COMPARE(a->position, b->position) : COMPARE(a->turn, b->turn);
}

static bool is_sorted(const struct segments *all) {
    for (size_t i = 1; i < all->list.count; i++) {
        if (compare_segments(&all->list.items[i - 1], &all->list.items[i]) > 0)
            return false;
    }
    return true;
}

static bool same_turn(const struct segment *a, const struct segment *b) {
    return a->thread == b->thread && a->start.stream == b->start.stream && a->turn == b->turn;
}

/// An empty segment that others of its turn follow leaves the change to them, as its time is
/// only that of the switch.
static void mark_cpu_changes(struct segments *all) {
    uint32_t cpu = NO_ID;
    for (size_t i = 0; i < all->list.count; i++) {
        struct segment *segment = &all->list.items[i];
        if (i > 0 && segment[-1].thread != segment->thread)
            cpu = NO_ID;
        if (!segment->items && i + 1 < all->list.count && same_turn(segment, segment + 1))
            continue;
        segment->changes_cpu = segment->cpu != cpu;
        cpu = segment->cpu;
    }
}

static void number_items(struct pt_index *index, const struct series *indexes) {
    struct segments *all = &index->segments;
    for (size_t i = 0; i < all->list.count; i++) {
        struct segment *segment = &all->list.items[i];
        struct pt_thread *thread = &index->threads.items[series_id(indexes, segment->thread)];
        if (!thread->segment_count++)
            thread->first_segment = i;
        segment->first_id = thread->items;
        thread->items += segment->items + segment->changes_cpu;
        thread->instructions += segment->instructions;
        thread->events[WEFT_EVENT_CPU_CHANGED] += segment->changes_cpu;
        for (size_t kind = 0; kind < PT_EVENT_KINDS; kind++)
            thread->events[kind] += segment->events[kind];
        for (size_t kind = 0; kind < PT_ERROR_KINDS; kind++)
            thread->errors[kind] += segment->errors[kind];
        thread->packet_bytes += segment->size;
        thread->memory +=
            sizeof *segment + segment->size + segment->start.return_count * sizeof(uint64_t);
    }
}

/// Counts the blocks of each thread, while the segments are still in the order of the streams.
static struct weft_error *count_blocks(const struct loading *loading,
                                       const struct series *indexes) {
    struct pt_index *index = loading->index;
    AUTO_FREE const struct checkpoint **last =
        array_new(index->threads.count, sizeof(const struct checkpoint *));
    TRY_ALLOC(last);
    for (size_t i = 0; i < index->segments.list.count; i++) {
        const struct checkpoint *start = &index->segments.list.items[i].start;
        uint32_t thread = series_id(indexes, index->segments.list.items[i].thread);
        if (!last[thread] || last[thread]->stream != start->stream ||
            last[thread]->psb != start->psb)
            index->threads.items[thread].psb_blocks++;
        last[thread] = start;
    }
    for (size_t i = 0; i < index->stream_count; i++) {
        const struct pt_stream *stream = &loading->trace->pt.streams.items[i];
        uint32_t thread = series_id(indexes, stream->thread);
        if (thread != NO_ID)
            index->threads.items[thread].raw_bytes += stream->bytes.count;
    }
    return NULL;
}

static struct anchor in_thread(const struct segment *segment, struct anchor reading) {
    return (struct anchor){segment->first_id + segment->changes_cpu + reading.id, reading.time};
}

static void set_anchors(const struct weft_trace *trace, struct segments *all) {
    struct segment *list = all->list.items;
    for (size_t i = 0; i < all->list.count; i++) {
        struct segment *segment = &list[i];
        if (i == 0 || !same_turn(segment - 1, segment))
            segment->before = (struct anchor){
                segment->first_id, segment->first_reading.id == 0
                                       ? segment->first_reading.time
                                       : segment_time(trace, segment, segment->start.clock.tsc)};
        else if (segment[-1].last_reading.id == UNKNOWN)
            segment->before = segment[-1].before;
        else
            segment->before = in_thread(segment - 1, segment[-1].last_reading);
    }
    for (size_t i = all->list.count; i-- > 0;) {
        struct segment *segment = &list[i];
        if (i + 1 == all->list.count || !same_turn(segment, segment + 1))
            segment->after = in_thread(
                segment, (struct anchor){segment->items,
                                         series_get(&trace->executions.end, segment->execution)});
        else if (segment[1].first_reading.id == UNKNOWN)
            segment->after = segment[1].after;
        else
            segment->after = in_thread(segment + 1, segment[1].first_reading);
    }
}

static struct weft_error *index_tids(const struct weft_trace *trace, struct pt_index *index) {
    const struct pt_thread *threads = index->threads.items;
    for (uint32_t i = 0; i < index->threads.count; i++) {
        uint64_t tid = trace->threads.items[threads[i].thread].tid;
        uint32_t best = map_get(&index->thread_ids, tid, 0);
        if (best == NO_ID || threads[i].items > threads[best].items)
            TRY_ALLOC(map_put(&index->thread_ids, tid, 0, i));
    }
    return NULL;
}

struct weft_error *build_timelines(struct loading *loading) {
    struct segments *all = &loading->index->segments;
    AUTO(series_free) struct series indexes = {0}; // By the model's thread.
    drop_empty_segments(all);
    TRY(list_threads(loading, &indexes));
    TRY(count_blocks(loading, &indexes));
    TRY(add_turns(loading, &indexes));
    if (!is_sorted(all))
        vec_sort(&all->list, compare_segments);
    mark_cpu_changes(all);
    drop_empty_segments(all);
    number_items(loading->index, &indexes);
    set_anchors(loading->trace, all);
    return index_tids(loading->trace, loading->index);
}

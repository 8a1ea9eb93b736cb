#include "pt/turns.h"

#include "base/bisect.h"
#include "base/map.h"
#include "pt/program.h"
#include "pt/pt.h"

enum {
    MOST_CANDIDATES = 64,
};

/// The subkeys by which a stream is found.
enum {
    BY_CPU,
    BY_THREAD,
};

static struct weft_error *add_turn(struct turns *turns, struct turn turn) {
    turn.order = turn.start != UNKNOWN ? turn.start : turn.end;
    struct turn *last = turns->list.count ? &turns->list.items[turns->list.count - 1] : NULL;
    if (turn.start == UNKNOWN)
        turn.start = !last ? 0 : last->end != UNKNOWN ? last->end : last->start;
    if (last) {
        turn.start = MAX(turn.start, last->start);
        last->end = MIN(last->end, turn.start);
    }
    turn.end = MAX(turn.end, turn.start);
    TRY_ALLOC(vec_push(&turns->list, turn));
    return NULL;
}

static struct weft_error *add_executions(const struct weft_trace *trace, const bool *traced,
                                         struct turns *lists) {
    AUTO(map_free) struct map streams = {0};
    for (uint32_t i = 0; i < trace->pt.streams.count; i++) {
        const struct pt_stream *stream = &trace->pt.streams.items[i];
        TRY_ALLOC(stream->thread == NO_ID ? map_put(&streams, stream->cpu, BY_CPU, i)
                                          : map_put(&streams, stream->thread, BY_THREAD, i));
    }
    const struct executions *all = &trace->executions;
    for (uint32_t id = 0; id < all->count; id++) {
        struct turn turn = {.start = series_get(&all->start, id),
                            .end = series_get(&all->end, id),
                            .thread = series_id(&all->thread, id),
                            .cpu = series_id(&all->cpu, id),
                            .execution = id};
        turn.is_traced = traced[turn.thread];
        uint32_t stream = map_get(&streams, turn.thread, BY_THREAD);
        if (stream == NO_ID)
            stream = map_get(&streams, turn.cpu, BY_CPU);
        if (stream != NO_ID)
            TRY(add_turn(&lists[stream], turn));
    }
    return NULL;
}

static struct weft_error *add_starts(const struct pt_stream *stream, struct turns *turns) {
    for (size_t i = 0; i < stream->starts.count; i++) {
        TRY(add_turn(turns, (struct turn){.start = stream->starts.items[i].time,
                                          .end = UNKNOWN,
                                          .thread = stream->starts.items[i].thread,
                                          .cpu = stream->cpu,
                                          .execution = NO_ID,
                                          .is_traced = true}));
    }
    return NULL;
}

struct weft_error *turns_collect(const struct weft_trace *trace, struct turns *lists) {
    const struct pt_recording *pt = &trace->pt;
    AUTO_FREE bool *traced = array_new(trace->threads.count, sizeof *traced);
    TRY_ALLOC(traced);
    memset(traced, !pt->lists_threads, trace->threads.count);
    for (size_t i = 0; i < pt->threads.count; i++)
        traced[pt->threads.items[i]] = true;

    TRY(add_executions(trace, traced, lists));
    for (size_t i = 0; i < pt->streams.count; i++) {
        if (!lists[i].list.count)
            TRY(add_starts(&pt->streams.items[i], &lists[i]));
    }
    return NULL;
}

/// The first turn that has not ended by the query's time; the count if there is none.
static uint32_t first_unfinished(const struct turns *turns, const struct turn_query *query) {
    size_t low = query->current == NO_ID ? 0 : query->current;
    if (query->time < turns->list.items[low].end)
        return (uint32_t)low;
    return (uint32_t)BISECT(i, low, turns->list.count, turns->list.items[i].end <= query->time);
}

/// The kernel also runs between one thread's switch-out and the next one's switch-in.
static uint32_t nearest_turn(const struct turns *turns, uint32_t next,
                             const struct turn_query *query) {
    const struct turn *all = turns->list.items;
    if (next == turns->list.count)
        return next - 1;
    if (next == 0 || next == query->current || all[next].start <= query->time)
        return next;
    return query->time - all[next - 1].end < all[next].start - query->time ? next - 1 : next;
}

static bool has_code(const struct weft_trace *trace, const struct turn *turn,
                     const struct turn_query *query) {
    uint32_t image = program_image(trace, trace->threads.items[turn->thread].process,
                                   MAX(query->time, turn->start), query->address);
    return turn->is_traced && pt_find_mapping(trace, image, query->address);
}

/// User code ran at some time before the clock's next reading, in no idle thread, and most likely
/// in a process that has it mapped.
static uint32_t user_turn(const struct weft_trace *trace, const struct turns *turns, uint32_t first,
                          const struct turn_query *query) {
    uint32_t fallback = NO_ID;
    for (uint32_t i = first; i < turns->list.count && i - first < MOST_CANDIDATES; i++) {
        const struct turn *turn = &turns->list.items[i];
        bool has_begun = turn->start <= query->time;
        if (!has_begun && i != query->current && turn->start > query->next_time(query->context))
            break;
        if (trace->threads.items[turn->thread].idle)
            continue;
        if ((has_begun && query->is_fresh) || has_code(trace, turn, query))
            return i;
        fallback = MIN(fallback, i);
    }
    return fallback;
}

uint32_t turns_find(const struct weft_trace *trace, const struct turns *turns,
                    const struct turn_query *query) {
    if (!turns->list.count || query->time == UNKNOWN)
        return turns->list.count == 1 ? 0 : NO_ID;
    uint32_t first = first_unfinished(turns, query);
    return is_kernel_address(query->address) ? nearest_turn(turns, first, query)
                                             : user_turn(trace, turns, first, query);
}

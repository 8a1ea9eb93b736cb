#include "analysis/thread_totals.h"

#include "analysis/event_columns.h"

/// A zeroed one does not exist, and its state is END_UNKNOWN.
struct last_execution {
    uint64_t left;
    uint32_t cpu;
    enum end_state state;
    bool exists;
};

/// What is known of one thread so far.
struct thread_so_far {
    struct last_execution last;
    uint32_t row; ///< The last that it was counted in, plus one.
};

/// What the totals need to know about the trace and each thread, beside the rows themselves.
struct summing {
    struct thread_totals *totals;
    const struct selection *selection;
    const struct weft_trace *trace;
    bool has_deltas;
    struct map members; ///< The (thread, row) pairs that have been counted.
    struct thread_so_far *threads;
};

static void summing_free(struct summing *summing) {
    map_free(&summing->members);
    free(summing->threads);
}

ALWAYS_INLINE void add(uint64_t *total, uint64_t value) {
    *total = add_known(*total, value);
}

/// Totals that count rows of the trace start at 0, if the trace has such rows at all.
static bool start_row(const struct summing *summing) {
    const struct weft_trace *trace = summing->trace;
    struct thread_totals *totals = summing->totals;
    if (!vec_extend(&totals->cells, totals->cells.count + totals->width))
        return false;
    uint64_t *row = &totals->cells.items[totals->cells.count - totals->width];
    memset(row, 0xff, totals->width * sizeof *row);
    row[TOTAL_QUALITY] = 0;
    if (trace->executions.count)
        row[TOTAL_EXECUTIONS] = row[TOTAL_PARTIAL] = 0;
    if (trace->executions.cpu.count)
        row[TOTAL_MIGRATIONS] = 0;
    if (summing->has_deltas)
        row[TOTAL_UNCOUNTED] = 0;
    for (size_t i = 0; i < trace->sources.count; i++) {
        if (trace->sources.items[i].is_traced) // Its counter has the total.
            continue;
        row[TOTAL_SAMPLES] = 0;
        uint64_t *pair = &row[total_of_source(trace, trace->sources.items[i].event)];
        pair[0] = 0;
        if (trace->sources.items[i].samples && trace->sources.items[i].weight != UNKNOWN)
            pair[1] = 0;
    }
    return true;
}

static struct weft_error *find_row(struct summing *summing, uint32_t thread, uint32_t cpu) {
    const struct weft_trace *trace = summing->trace;
    struct thread_totals *totals = summing->totals;
    uint32_t id = grouping_find(&totals->grouping, thread, cpu);
    size_t members = summing->members.count;
    TRY_ALLOC(id != NO_ID && map_intern(&summing->members, thread, id) != NO_ID);
    if (id * totals->width == totals->cells.count) {
        TRY(check_table_size((size_t)id + 1,
                             trace->counter_events.list.count + trace->source_events.list.count));
        TRY_ALLOC(start_row(summing));
    }
    if (trace->threads.items[thread].tid != NO_ID) // Else it stands for any number of threads.
        add(&totals->cells.items[id * totals->width + TOTAL_THREADS],
            summing->members.count - members);
    summing->threads[thread].row = id + 1;
    return NULL;
}

/// The row for what a thread did on a CPU, valid until the next call.
ALWAYS_INLINE struct weft_error *row_for(struct summing *summing, uint32_t thread, uint32_t cpu,
                                         uint64_t **ret) {
    struct thread_totals *totals = summing->totals;
    if (UNLIKELY(!summing->threads[thread].row || (totals->grouping.keys & BY_CPU)))
        TRY(find_row(summing, thread, cpu));
    *ret = &totals->cells.items[(summing->threads[thread].row - 1) * totals->width];
    return NULL;
}

/// With many threads, each execution or sample takes two cache misses in turn: for its thread, and
/// for that thread's row. Both can be started while earlier ones are added.
ALWAYS_INLINE void look_ahead(const struct summing *summing, const struct series *threads,
                              size_t id) {
    enum {
        NEAR = 12,
        FAR = 24,
    };
    if (LIKELY(summing->trace->threads.count <= CACHED_THREADS) || id + FAR >= threads->count)
        return;
    const struct thread_totals *totals = summing->totals;
    prefetch(&summing->threads[series_id(threads, id + FAR)]);
    uint32_t row = summing->threads[series_id(threads, id + NEAR)].row;
    if (row)
        prefetch_bytes(&totals->cells.items[(row - 1) * totals->width],
                       MIN(totals->width, 2 * TOTAL_FIXED) * sizeof *totals->cells.items);
}

ALWAYS_INLINE void add_blocked(uint64_t *row, enum end_state state, uint64_t length) {
    if (state < END_BLOCKED || state == END_EXITED)
        return;
    add(&row[TOTAL_SLEEPING], state == END_UNINTERRUPTIBLE ? 0 : length);
    if (state != END_BLOCKED)
        add(&row[TOTAL_UNINTERRUPTIBLE], state == END_UNINTERRUPTIBLE ? length : 0);
}

static void add_deltas(const struct weft_trace *trace, uint32_t id, struct slice slice,
                       uint64_t *row) {
    bool counted = false;
    const struct counter *counter = trace->counters.items;
    for (size_t left = trace->counters.count; left; left--, counter++) {
        uint64_t delta = series_get(&counter->deltas, id);
        counted |= delta != UNKNOWN;
        add(&row[total_of_counter(counter->event)], slice_share(&slice, delta));
    }
    row[TOTAL_UNCOUNTED] += !counted;
}

/// The loop over executions is compiled twice. If whole threads are selected, nothing is cut.
ALWAYS_INLINE uint64_t selected_length(const struct selection *s, bool whole, uint64_t start,
                                       uint64_t end) {
    return whole ? interval_length(start, end) : selection_overlap(s, start, end);
}

ALWAYS_INLINE struct weft_error *add_execution(struct summing *summing, bool whole, uint32_t id,
                                               uint32_t thread, const struct last_execution *before,
                                               const struct last_execution *now) {
    const struct selection *s = summing->selection;
    const struct executions *all = &summing->trace->executions;
    uint64_t start = series_get(&all->start, id);
    struct slice slice =
        whole ? whole_slice(start, now->left) : selection_slice(s, start, now->left);
    struct gap gap = LIKELY(before->exists && !execution_follows_unseen(all, id))
                         ? gap_after(before->left, before->state, series_get(&all->woken, id))
                         : execution_gap(summing->trace, id);
    // The selected time may hold the gap before an execution, but not the execution.
    uint64_t wait = selected_length(s, whole, gap.left, gap_wait_end(gap, start));
    uint64_t ready = selected_length(s, whole, gap.ready, start);
    if (!slice.selected && !add_known(add_known(0, wait), ready))
        return NULL;

    uint64_t *row = NULL;
    TRY(row_for(summing, thread, now->cpu, &row));
    if (ready != UNKNOWN)
        add(&row[TOTAL_READY], ready);
    if (wait != UNKNOWN) {
        add(&row[TOTAL_WAIT], wait);
        add_blocked(row, before->state, wait);
    }
    if (!slice.selected)
        return NULL;

    row[TOTAL_EXECUTIONS]++;
    if (LIKELY(slice.length != UNKNOWN))
        add(&row[TOTAL_ON_CPU], slice.length);
    else
        row[TOTAL_PARTIAL]++;
    if (now->state != END_UNKNOWN)
        add(&row[TOTAL_PREEMPTIONS], now->state == END_PREEMPTED);
    if (now->cpu != before->cpu)
        row[TOTAL_MIGRATIONS] += before->exists && now->cpu != NO_ID && before->cpu != NO_ID;
    if (summing->has_deltas)
        add_deltas(summing->trace, id, slice, row);
    if (id < all->quality.count)
        row[TOTAL_QUALITY] =
            MAX(row[TOTAL_QUALITY], slice_quality(&slice, execution_quality(all, id)));
    return NULL;
}

ALWAYS_INLINE struct weft_error *add_range(struct summing *summing, bool whole, uint32_t from,
                                           uint32_t to) {
    const struct selection *s = summing->selection;
    const struct executions *all = &summing->trace->executions;
    for (uint32_t id = from; id < to; id++) {
        look_ahead(summing, &all->thread, id);
        uint32_t thread = series_id(&all->thread, id);
        struct last_execution *last = &summing->threads[thread].last;
        struct last_execution now = {series_get(&all->end, id), series_id(&all->cpu, id),
                                     execution_end_state(all, id), true};
        if (whole ? s->threads[thread] : selection_admits_execution(s, id))
            TRY(add_execution(summing, whole, id, thread, last, &now));
        *last = now;
    }
    return NULL;
}

static struct weft_error *add_executions(struct summing *summing) {
    const struct selection *s = summing->selection;
    size_t count = summing->trace->executions.count;
    bool whole = !s->has_time && !selection_splits_threads(s);
    for (size_t from = 0; from < count; from += PROGRESS_STEP) {
        uint32_t to = (uint32_t)MIN(from + PROGRESS_STEP, count);
        TRY(whole ? add_range(summing, true, (uint32_t)from, to)
                  : add_range(summing, false, (uint32_t)from, to));
        TRY(progress_step(&s->progress, "adding up executions", to - 1, count));
    }
    return NULL;
}

static struct weft_error *add_samples(struct summing *summing) {
    const struct weft_trace *trace = summing->trace;
    const struct samples *all = &trace->samples;
    bool by_cpu = summing->totals->grouping.keys & BY_CPU;
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&summing->selection->progress, "counting samples", id, all->count));
        look_ahead(summing, &all->thread, id);
        const struct source *source = &trace->sources.items[series_id(&all->source, id)];
        if (source->is_traced || !selection_has_sample(summing->selection, id))
            continue;
        uint64_t *row = NULL;
        TRY(row_for(summing, series_id(&all->thread, id), by_cpu ? sample_cpu(trace, id) : NO_ID,
                    &row));
        uint64_t *pair = &row[total_of_source(trace, source->event)];
        row[TOTAL_SAMPLES]++;
        pair[0]++;
        add(&pair[1], selection_weight(summing->selection, id));
    }
    return NULL;
}

static struct weft_error *add_tallies(struct summing *summing) {
    const struct weft_trace *trace = summing->trace;
    const struct selection *s = summing->selection;
    for (size_t i = 0; i < trace->tallies.count; i++) {
        const struct tally *tally = &trace->tallies.items[i];
        struct slice slice = selection_slice_tally(s, tally);
        if (!slice.selected)
            continue;
        uint64_t *row = NULL;
        TRY(row_for(summing, tally->thread, tally->cpu, &row));
        add(&row[total_of_counter(trace->counters.items[tally->counter].event)],
            slice_share(&slice, tally->value));
        row[TOTAL_QUALITY] = MAX(row[TOTAL_QUALITY], slice_quality(&slice, tally->quality));
    }
    return NULL;
}

static struct weft_error *add_topdown_piece(void *context, const struct topdown_piece *piece) {
    struct summing *summing = context;
    struct thread_totals *totals = summing->totals;
    uint64_t *row = NULL;
    TRY(row_for(summing, piece->thread, piece->cpu, &row));
    return topdown_add(&totals->topdown, (size_t)(row - totals->cells.items) / totals->width, piece,
                       &piece->slice);
}

/// Adds the thread's lifetime within the trace, and the wait in which the trace leaves it.
static void add_lifetime(const struct summing *summing, uint32_t id, uint64_t *row) {
    const struct weft_trace *trace = summing->trace;
    const struct thread *thread = &trace->threads.items[id];
    const struct last_execution *last = &summing->threads[id].last;
    uint64_t left = last->exists ? last->left : UNKNOWN;
    enum end_state state = last->state;

    uint64_t end = state == END_EXITED ? left : MIN(thread->exit, trace->end);
    end = left != UNKNOWN ? MAX(end, left) : end; // The last switch-out comes after the exit.
    uint64_t start = thread->birth != UNKNOWN ? thread->birth : trace->start;
    add(&row[TOTAL_LIFETIME], selection_overlap(summing->selection, start, end));
    if (left != UNKNOWN)
        add_blocked(row, state,
                    selection_overlap(summing->selection, left, MIN(thread->blocked_until, end)));
}

/// With nothing narrower than threads selected, even a thread that did nothing has a row.
static struct weft_error *add_whole_threads(struct summing *summing) {
    const struct selection *s = summing->selection;
    if (selection_splits_threads(s) || (summing->totals->grouping.keys & BY_CPU))
        return NULL;
    for (uint32_t id = 0; id < summing->trace->threads.count; id++) {
        const struct thread *thread = &summing->trace->threads.items[id];
        bool optional =
            s->has_time || s->sources_named || thread->tid == NO_ID || thread->unfollowed;
        if (!s->threads[id] || (optional && !summing->threads[id].row))
            continue;
        uint64_t *row = NULL;
        TRY(row_for(summing, id, NO_ID, &row));
        if (summing->trace->executions.count)
            add_lifetime(summing, id, row);
    }
    return NULL;
}

struct weft_error *thread_totals_compute(struct thread_totals *totals) {
    struct selection *s = &totals->grouping.selection;
    const struct weft_trace *trace = s->trace;
    totals->width = total_of_source(trace, trace->source_events.list.count);

    // A row shows the thread's last name, so that name selects the whole thread.
    for (uint32_t id = 0; s->names && id < trace->threads.count; id++)
        s->threads[id] = selection_has_thread(s, id, UNKNOWN);
    struct selection by_thread = *s;
    by_thread.names = NULL;

    AUTO(summing_free) struct summing summing = {totals, &by_thread, trace};
    TRY_ALLOC(summing.threads = array_new(trace->threads.count, sizeof *summing.threads));
    for (size_t i = 0; i < trace->counters.count; i++)
        summing.has_deltas |= trace->counters.items[i].deltas.count > 0;
    TRY(add_executions(&summing));
    TRY(add_samples(&summing));
    TRY(add_tallies(&summing));
    TRY(topdown_walk(&totals->topdown, &by_thread, false, add_topdown_piece, &summing));
    return add_whole_threads(&summing);
}

void thread_totals_free(struct thread_totals *totals) {
    grouping_free(&totals->grouping);
    vec_free(&totals->cells);
    topdown_sums_free(&totals->topdown);
}

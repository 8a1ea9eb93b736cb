/// Pairs switches into executions.
///
/// Evidence can be per thread, per CPU or both, and any of it can be missing. So an execution is
/// known to its thread and to its CPU, and when either sees something else begin before the
/// switch-out, it is abandoned: it keeps its start and gets no invented end.
#include "model/builder_state.h"

void builder_expect_switches(struct builder *b) {
    b->expect_switches = true;
}

uint32_t builder_running_thread(const struct builder *b, uint32_t cpu) {
    return cpu < CPU_LIMIT ? b->running_on_cpu[cpu] - 1 : NO_ID;
}

static void leave_cpu(struct builder *b, struct thread_state *state) {
    if (state->cpu != NO_ID)
        b->running_on_cpu[state->cpu] = 0;
    state->running = NO_ID;
    state->announced_end = END_UNKNOWN;
}

/// Gives up waiting for a switch-out. Returns whether one is missing: a thread that is traced on
/// its own has none after its exit.
static bool abandon(struct builder *b, uint32_t thread) {
    if (thread == NO_ID || b->threads.items[thread].running == NO_ID)
        return false;
    struct executions *all = &b->trace->executions;
    struct thread_state *state = &b->threads.items[thread];
    uint64_t exit = b->trace->threads.items[thread].exit;
    bool exited = exit != UNKNOWN && (state->since == UNKNOWN || state->since <= exit);
    if (exited) {
        put(b, &all->end, state->running, exit);
        put_enum(b, &all->span, state->running, SPAN_EXIT);
        put_enum(b, &all->end_state, state->running, END_EXITED);
    }
    leave_cpu(b, state);
    return !exited;
}

/// Something else begins where the thread was thought to be running, or the thread does elsewhere.
static void displace(struct builder *b, uint32_t thread, uint64_t now) {
    struct thread_state *state = &b->threads.items[thread];
    state->displaced = state->running + 1;
    if (!abandon(b, thread))
        return;
    count_loss(b, LOSS_MISSED_SWITCH, now, state->cpu);
    builder_blind_spell(b, state->since, now);
}

/// `start` is UNKNOWN if the switch-in was not seen.
ALWAYS_INLINE uint32_t begin(struct builder *b, uint32_t thread, uint64_t start, uint64_t now,
                             uint32_t cpu) {
    struct executions *all = &b->trace->executions;
    struct thread_state *state = &b->threads.items[thread];
    if (cpu >= CPU_LIMIT)
        cpu = NO_ID;
    if (UNLIKELY(state->running != NO_ID))
        displace(b, thread, now);
    uint32_t other = builder_running_thread(b, cpu);
    if (UNLIKELY(other != NO_ID))
        displace(b, other, now);
    if (!check(b, all->count < NO_ID))
        return NO_ID;

    uint32_t id = (uint32_t)all->count++;
    put(b, &all->thread, id, thread);
    put(b, &all->cpu, id, widen_id(cpu));
    put(b, &all->start, id, start);
    put(b, &all->previous, id, widen_id(state->last));
    if (state->woken != UNKNOWN) {
        put(b, &all->woken, id, state->woken);
        put(b, &all->waker, id, widen_id(state->waker));
        put_enum(b, &all->waker_kind, id, state->waker_kind);
        state->woken = UNKNOWN;
    }
    if (cpu != NO_ID)
        b->running_on_cpu[cpu] = thread + 1;
    state->running = state->last = id;
    state->cpu = cpu;
    state->since = start;
    state->active = true;
    state->woken_early = false;
    return id;
}

/// Whether what the thread does at this time and place can be part of its open execution.
static inline bool continues(const struct thread_state *state, uint64_t time, uint32_t cpu) {
    bool moved = cpu != state->cpu && cpu < CPU_LIMIT && state->cpu != NO_ID;
    return state->running != NO_ID && !moved && (time >= state->since || state->since == UNKNOWN);
}

uint32_t running_execution(struct builder *b, uint32_t thread, uint64_t time, uint32_t cpu) {
    const struct thread_state *state = &b->threads.items[thread];
    return continues(state, time, cpu) ? state->running : begin(b, thread, UNKNOWN, time, cpu);
}

void builder_note_running(struct builder *b, uint64_t time, uint32_t cpu, uint32_t thread) {
    if (!b->out_of_memory && b->expect_switches && time != UNKNOWN)
        running_execution(b, thread, time, cpu);
}

void builder_switch_in(struct builder *b, const struct switch_in *event) {
    if (b->out_of_memory)
        return;
    struct executions *all = &b->trace->executions;
    uint32_t id = begin(b, event->thread, event->time, event->time, event->cpu);
    if (id != NO_ID && event->replaced != NO_ID)
        put(b, &all->replaced, id, event->replaced);
    if (id != NO_ID && event->priority >= -PRIORITY_BIAS)
        put(b, &all->priority, id, (uint64_t)((int64_t)event->priority + PRIORITY_BIAS));
}

/// A thread that is dead by its last switch-out may have lost its id by then.
static uint32_t leaving_thread(const struct builder *b, const struct switch_out *event) {
    const struct thread *threads = b->trace->threads.items;
    if (LIKELY(threads[event->thread].tid != NO_ID))
        return event->thread;
    uint32_t running = builder_running_thread(b, event->cpu);
    return running != NO_ID && !threads[running].idle ? running : event->thread;
}

/// A thread may seem to start on one CPU before it has left another. If that CPU's own records are
/// whole, and show nothing else meanwhile, the late switch-out still ends the execution there.
static bool end_displaced(struct builder *b, struct thread_state *state,
                          const struct switch_out *event) {
    enum {
        MOST_MEANWHILE = 1024,
    };
    struct executions *all = &b->trace->executions;
    uint32_t id = state->displaced - 1;
    bool saw_every_thread = series_id(&all->replaced, id) != NO_ID;
    if (!saw_every_thread || event->cpu == NO_ID || series_id(&all->cpu, id) != event->cpu ||
        execution_span(all, id) != SPAN_NO_END || series_get(&all->start, id) > event->time ||
        all->count - id > MOST_MEANWHILE || trace_loss_count(b->trace, LOSS_RECORDS))
        return false;
    for (size_t later = (size_t)id + 1; later < all->count; later++) {
        if (series_id(&all->cpu, later) == event->cpu)
            return false;
    }
    put(b, &all->end, id, event->time);
    put_enum(b, &all->span, id, SPAN_COMPLETE);
    put_enum(b, &all->end_state, id, event->state);
    return true;
}

void builder_switch_out(struct builder *b, const struct switch_out *event) {
    if (b->out_of_memory)
        return;
    struct executions *all = &b->trace->executions;
    uint32_t thread = leaving_thread(b, event);
    struct thread_state *state = &b->threads.items[thread];
    if (UNLIKELY(!continues(state, event->time, event->cpu)) &&
        (end_displaced(b, state, event) ||
         running_execution(b, thread, event->time, event->cpu) == NO_ID))
        return;

    uint32_t id = state->running;
    enum end_state end_state = state->announced_end ? state->announced_end : event->state;
    if (end_state == END_BLOCKED && b->trace->threads.items[thread].exit != UNKNOWN)
        end_state = END_EXITED;
    put(b, &all->end, id, event->time);
    put_enum(b, &all->span, id, state->since == UNKNOWN ? SPAN_NO_START : SPAN_COMPLETE);
    put_enum(b, &all->end_state, id, end_state);
    if (state->since != UNKNOWN && event->time != UNKNOWN)
        state->on_cpu += event->time - state->since;
    leave_cpu(b, state);
}

void builder_announce_end(struct builder *b, uint32_t thread, enum end_state state) {
    if (thread != NO_ID)
        b->threads.items[thread].announced_end = state;
}

void builder_exit(struct builder *b, uint64_t time, uint32_t cpu, uint32_t thread) {
    if (b->out_of_memory || b->trace->threads.items[thread].exit != UNKNOWN)
        return;
    builder_note_running(b, time, cpu, thread);
    b->trace->threads.items[thread].exit = time;
}

void builder_wake(struct builder *b, uint64_t time, uint32_t thread, enum waker_kind kind,
                  uint32_t waker) {
    if (thread == NO_ID)
        return;
    // A thread that is still on its CPU, or was preempted, is not waiting for anything.
    struct thread_state *state = &b->threads.items[thread];
    if (state->woken != UNKNOWN ||
        execution_end_state(&b->trace->executions, state->last) == END_PREEMPTED)
        return;
    state->woken_early = state->running != NO_ID;
    state->woken = state->woken_early ? UNKNOWN : time;
    state->waker_kind = kind;
    state->waker = kind == WAKER_THREAD ? waker : NO_ID;
}

void builder_finish_wake(struct builder *b, uint64_t time, uint32_t thread) {
    if (thread == NO_ID)
        return;
    struct thread_state *state = &b->threads.items[thread];
    if (state->running == NO_ID)
        builder_wake(b, time, thread, state->woken_early ? state->waker_kind : WAKER_UNKNOWN,
                     state->waker);
    state->woken_early = false;
}

void scheduler_interrupt(struct builder *b) {
    for (uint32_t thread = 0; thread < b->threads.count; thread++) {
        abandon(b, thread);
        b->threads.items[thread].woken = UNKNOWN;
        b->threads.items[thread].woken_early = false;
    }
}

void lower_quality(struct builder *b, uint32_t execution, enum quality quality) {
    struct executions *all = &b->trace->executions;
    if (execution != NO_ID && quality > execution_quality(all, execution))
        put_enum(b, &all->quality, execution, quality);
}

void builder_taint(struct builder *b, uint32_t cpu, uint32_t thread, enum quality quality) {
    if (cpu != NO_ID)
        thread = builder_running_thread(b, cpu);
    if (thread != NO_ID)
        lower_quality(b, b->threads.items[thread].running, quality);
}

static struct weft_error *sort_executions(struct builder *b) {
    struct weft_trace *trace = b->trace;
    struct executions *all = &trace->executions;
    AUTO_FREE uint32_t *order = NULL;
    TRY(order_rows(all->start, &all->end, all->count, &order));
    if (!order)
        return NULL;

    series_free(&all->previous);
    struct series *list[EXECUTION_SERIES];
    executions_list_series(all, list);
    size_t count = EXECUTION_SERIES + trace->counters.count;
    for (size_t i = 0; i < count; i++) {
        TRY(progress_report(&b->progress, "ordering executions", i, count));
        struct series *series =
            i < EXECUTION_SERIES ? list[i] : &trace->counters.items[i - EXECUTION_SERIES].deltas;
        TRY_ALLOC(series_reorder(series, order, all->count));
    }

    for (size_t i = 0; i < b->threads.count; i++)
        b->threads.items[i].last = NO_ID;
    for (uint32_t id = 0; id < all->count; id++) {
        struct thread_state *state = &b->threads.items[series_id(&all->thread, id)];
        TRY_ALLOC(series_set(&all->previous, id, widen_id(state->last)));
        state->last = id;
    }
    return NULL;
}

struct weft_error *scheduler_finish(struct builder *b) {
    for (uint32_t thread = 0; thread < b->threads.count; thread++) {
        abandon(b, thread);
        b->trace->threads.items[thread].blocked_until = b->threads.items[thread].woken;
    }
    TRY_ALLOC(!b->out_of_memory);
    return sort_executions(b);
}

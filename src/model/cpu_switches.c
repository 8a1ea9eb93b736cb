/// Switches that name both threads, and carry running totals of their CPU.
///
/// Each switch should take out the thread that the one before it put in. Only while that chain
/// holds is the difference between two readings the work of one execution.
#include "model/builder_state.h"

ALWAYS_INLINE struct cpu_chain *chain_of(struct builder *b, uint32_t cpu) {
    if (b->out_of_memory || cpu >= CPU_LIMIT)
        return NULL;
    return check(b, vec_extend(&b->chains, (size_t)cpu + 1)) ? &b->chains.items[cpu] : NULL;
}

static void forget_totals(struct cpu_chain *chain) {
    for (size_t i = 0; i < chain->totals.count; i++)
        chain->totals.items[i].is_base = false;
}

/// Moves a total on to a reading, and returns its rise or UNKNOWN.
static inline uint64_t rise_of(struct builder *b, const struct cpu_switch *event,
                               struct cpu_total *total, uint64_t value) {
    bool has_base = total->is_base;
    uint64_t before = total->value;
    if (LIKELY(has_base && value >= before && value != UNKNOWN)) {
        total->value = value;
        return value - before;
    }
    // A counter that has lost its place in the PMU reads 0, and later goes on from where it was.
    total->is_base = value != UNKNOWN && (value || !before);
    if (total->is_base)
        total->value = value;
    if (has_base && value != UNKNOWN)
        count_loss(b, LOSS_COUNTER_FELL, event->time, event->cpu);
    return UNKNOWN;
}

static void count_amount(struct builder *b, const struct cpu_switch *event, enum loss_cause cause,
                         uint64_t count) {
    builder_loss(b, &(struct loss_event){cause, count, event->time, event->cpu, NO_ID, UNKNOWN});
}

/// Gives the deltas to the execution that ran from the last switch to this one.
static void credit_ending(struct builder *b, const struct cpu_switch *event,
                          struct cpu_chain *chain, uint32_t execution) {
    enum quality quality = QUALITY_UNKNOWN;
    struct counter *counters = b->trace->counters.items;
    struct cpu_total *total = chain->totals.items;
    const struct cpu_reading *reading = event->totals;
    for (size_t left = event->total_count; left; left--, reading++, total++) {
        uint64_t delta = rise_of(b, event, total, reading->value);
        if (delta == UNKNOWN)
            continue;
        put(b, &counters[reading->counter].deltas, execution, delta);
        quality = QUALITY_EXACT;
        if (UNLIKELY(reading->counts_switches && delta > 1 && !chain->lost_events))
            chain->lost_events = chain->is_blind = true;
    }
    lower_quality(b, execution, chain->lost_events ? QUALITY_UPPER_BOUND : quality);
}

/// What a CPU did between two switches that do not match goes to the thread that has no ids.
static void credit_nobody(struct builder *b, const struct cpu_switch *event,
                          struct cpu_chain *chain) {
    struct tally tally = {.start = MIN(chain->time, event->time),
                          .end = event->time,
                          .thread = NO_ID,
                          .cpu = event->cpu,
                          .quality = QUALITY_EXACT};
    for (size_t i = 0; i < event->total_count; i++) {
        tally.counter = event->totals[i].counter;
        tally.value = rise_of(b, event, &chain->totals.items[i], event->totals[i].value);
        if (tally.value == UNKNOWN)
            continue;
        tally.thread = builder_thread(b, (struct task){UNKNOWN, UNKNOWN});
        builder_add_tally(b, &tally);
    }
    if (tally.thread != NO_ID)
        count_loss(b, LOSS_UNATTRIBUTED_READ, event->time, event->cpu);
    if (chain->is_linked)
        count_amount(b, event, LOSS_UNATTRIBUTED_TIME, tally.end - tally.start);
    chain->is_blind |= chain->is_linked;
}

void builder_switch(struct builder *b, const struct cpu_switch *event) {
    struct cpu_chain *chain = chain_of(b, event->cpu);
    if (!chain || !check(b, vec_extend(&chain->totals, event->total_count)))
        return;
    if (UNLIKELY(event->totals_restart))
        forget_totals(chain);
    uint32_t ending = event->previous == NO_ID
                          ? NO_ID
                          : running_execution(b, event->previous, event->time, event->cpu);
    if (LIKELY(chain->is_linked && ending == chain->execution && ending != NO_ID))
        credit_ending(b, event, chain, ending);
    else
        credit_nobody(b, event, chain);
    if (UNLIKELY(chain->is_blind))
        builder_blind_spell(b, chain->time, event->time);

    if (LIKELY(event->previous != NO_ID))
        builder_switch_out(
            b, &(struct switch_out){event->time, event->cpu, event->previous, event->state});
    chain->is_linked = event->next != NO_ID;
    chain->lost_events = chain->is_blind = false;
    chain->time = event->time;
    if (UNLIKELY(!chain->is_linked)) {
        forget_totals(chain);
        return;
    }
    builder_switch_in(b, &(struct switch_in){event->time, event->cpu, event->next, event->previous,
                                             event->priority});
    chain->execution = b->threads.items[event->next].running;
}

void builder_may_miss_switches(struct builder *b, uint32_t cpu) {
    struct cpu_chain *chain = chain_of(b, cpu);
    if (chain)
        chain->lost_events = chain->is_blind = true;
}

void builder_may_miss_switches_in(struct builder *b, uint32_t cpu, uint64_t from, uint64_t to) {
    struct cpu_chain *chain = chain_of(b, cpu);
    if (chain)
        chain->lost_events = true;
    builder_blind_spell(b, from, to);
}

uint32_t builder_certain_thread(const struct builder *b, uint32_t cpu) {
    bool doubtful = cpu < b->chains.count && b->chains.items[cpu].lost_events;
    return doubtful ? NO_ID : builder_running_thread(b, cpu);
}

void builder_pause(struct builder *b, uint64_t time) {
    // Each CPU reports the same pause, and each pause takes a walk over all CPUs and threads.
    if (b->executions_at_pause == b->trace->executions.count ||
        !check_limit(b, b->pauses++, MOST_PAUSES, "pauses"))
        return;
    b->executions_at_pause = b->trace->executions.count;
    bool was_tracing = false;
    for (size_t cpu = 0; cpu < b->chains.count; cpu++) {
        struct cpu_chain *chain = &b->chains.items[cpu];
        was_tracing |= chain->is_linked;
        chain->is_linked = false;
        forget_totals(chain);
    }
    if (!was_tracing)
        return;
    scheduler_interrupt(b);
    builder_blind_spell(b, time, time + 1); // No event lies in the rest of it.
    count_loss(b, LOSS_PAUSE, time, NO_ID);
}

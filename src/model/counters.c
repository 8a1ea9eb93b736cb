/// Turns readings of running totals into deltas.
///
/// A total is seen through two views. Executions take the difference from switch to switch, and
/// a profile takes the difference from sample to sample.
#include "model/gauges.h"

uint32_t builder_add_counter(struct builder *b, const char *raw_name, const char *spelling) {
    uint32_t id = (uint32_t)b->trace->counters.count;
    struct counter counter = {.raw_name = raw_name, .spelling = spelling, .event = NO_ID};
    bool has_room = check_limit(b, id, MOST_COUNTERS_IN_TRACE, "counters");
    return has_room && check(b, vec_push(&b->trace->counters, counter)) ? id : NO_ID;
}

void builder_add_tally(struct builder *b, const struct tally *tally) {
    if (!b->out_of_memory && tally->value != UNKNOWN)
        check(b, vec_push(&b->trace->tallies, *tally));
}

void builder_count_execution(struct builder *b, uint32_t execution, uint32_t counter,
                             uint64_t count, enum quality quality) {
    struct series *deltas = &b->trace->counters.items[counter].deltas;
    lower_quality(b, execution, quality);
    uint64_t sum = add_known(series_get(deltas, execution), count);
    // Where some went uncounted, having counted none says nothing.
    bool is_known = sum || execution_quality(&b->trace->executions, execution) == QUALITY_EXACT;
    put(b, deltas, execution, is_known ? sum : UNKNOWN);
}

static uint32_t owner_of(const struct reading *reading) {
    return reading->per_thread ? reading->thread : NO_ID;
}

static struct gauge unread_gauge(const struct reading *reading) {
    struct gauge_view nothing = {.value = reading->from_zero ? 0 : UNKNOWN,
                                 .time = UNKNOWN,
                                 .thread = NO_ID,
                                 .execution = NO_ID};
    return (struct gauge){{nothing, nothing}};
}

struct gauge_view gauge_last_seen(const struct builder *b, const struct reading *reading,
                                  enum view view) {
    uint32_t id = map_get(&b->gauge_ids, reading->gauge, owner_of(reading));
    return id < b->gauges.count ? b->gauges.items[id].views[view]
                                : unread_gauge(reading).views[view];
}

static uint64_t time_on_cpu(const struct thread_state *state, uint64_t now) {
    uint64_t current = state->running == NO_ID ? UNKNOWN : delta_since(state->since, now);
    return add_known(state->on_cpu, current);
}

struct gauge_view gauge_advance(struct builder *b, const struct reading *reading, enum view view) {
    uint32_t id = map_intern(&b->gauge_ids, reading->gauge, owner_of(reading));
    if (!check(b, id != NO_ID &&
                      (id < b->gauges.count || vec_push(&b->gauges, unread_gauge(reading)))))
        return unread_gauge(reading).views[view];

    const struct thread_state *state = &b->threads.items[reading->thread];
    struct gauge_view before = b->gauges.items[id].views[view];
    b->gauges.items[id].views[view] =
        (struct gauge_view){.value = reading->value,
                            .time = reading->time,
                            .on_cpu = time_on_cpu(state, reading->time),
                            .thread = reading->thread,
                            .execution = state->running != NO_ID ? state->running : state->last};
    if (before.value != UNKNOWN && reading->value < before.value)
        count_loss(b, LOSS_COUNTER_FELL, reading->time, reading->cpu);
    return before;
}

void credit_execution(struct builder *b, uint32_t execution, uint32_t counter, uint64_t delta,
                      enum quality quality) {
    if (b->out_of_memory || delta == UNKNOWN || counter == NO_ID)
        return;
    if (UNLIKELY(b->trace->counters.count > FEW_COUNTERS) && !check_room_for_counts(b))
        return;
    struct series *deltas = &b->trace->counters.items[counter].deltas;
    put(b, deltas, execution, add_known(series_get(deltas, execution), delta));
    lower_quality(b, execution, quality);
}

bool builder_count_last_execution(struct builder *b, uint32_t thread, uint32_t counter,
                                  uint64_t delta) {
    uint32_t execution = b->out_of_memory ? NO_ID : b->threads.items[thread].last;
    if (execution == NO_ID ||
        series_get(&b->trace->counters.items[counter].deltas, execution) != UNKNOWN)
        return false;
    credit_execution(b, execution, counter, delta, QUALITY_EXACT);
    return true;
}

uint64_t builder_peek_at_switch(const struct builder *b, const struct reading *reading) {
    return delta_since(gauge_last_seen(b, reading, SWITCH_VIEW).value, reading->value);
}

uint64_t builder_read_at_switch(struct builder *b, const struct reading *reading, uint32_t counter,
                                bool several) {
    if (b->out_of_memory)
        return UNKNOWN;
    uint32_t execution = running_execution(b, reading->thread, reading->time, reading->cpu);
    struct gauge_view before = gauge_advance(b, reading, SWITCH_VIEW);
    uint64_t delta = delta_since(before.value, reading->value);
    if (several && before.thread != NO_ID && before.thread != reading->thread)
        count_loss(b, LOSS_UNATTRIBUTED_READ, reading->time, reading->cpu);
    else
        credit_execution(b, execution, counter, delta,
                         several ? QUALITY_UPPER_BOUND : QUALITY_EXACT);
    return delta;
}

void credit_thread(struct builder *b, const struct reading *reading,
                   const struct gauge_view *before, struct tally tally) {
    tally.start = before->time;
    tally.end = reading->time;
    tally.thread = reading->thread;
    if (tally.value)
        builder_add_tally(b, &tally);
}

uint32_t unread_last_execution(const struct builder *b, uint32_t thread,
                               const struct gauge_view *before, uint32_t gauge_cpu) {
    const struct executions *all = &b->trace->executions;
    const struct thread_state *state = &b->threads.items[thread];
    bool is_open = state->running != NO_ID || execution_span(all, state->last) == SPAN_EXIT;
    // Unless the switches were read too, the delta holds the thread's earlier executions as well.
    uint32_t previous = series_id(&all->previous, state->last);
    bool only_last = previous == NO_ID || before->thread != NO_ID ||
                     execution_quality(all, previous) != QUALITY_UNKNOWN;
    return is_open && only_last && (gauge_cpu == NO_ID || gauge_cpu == state->cpu) ? state->last
                                                                                   : NO_ID;
}

void builder_read_at_exit(struct builder *b, const struct reading *reading, uint32_t counter,
                          uint32_t gauge_cpu) {
    if (b->out_of_memory)
        return;
    struct gauge_view before = gauge_advance(b, reading, SWITCH_VIEW);
    uint64_t delta = delta_since(before.value, reading->value);
    b->threads.items[reading->thread].read_at_exit = true;
    uint32_t last = unread_last_execution(b, reading->thread, &before, gauge_cpu);
    if (last != NO_ID)
        credit_execution(b, last, counter, delta, QUALITY_EXACT);
    else
        credit_thread(
            b, reading, &before,
            (struct tally){
                .value = delta, .cpu = gauge_cpu, .counter = counter, .quality = QUALITY_EXACT});
}

/// The part of a sample's delta that came after the thread's switch-in; UNKNOWN for all of it.
static uint64_t part_in_execution(const struct builder *b, const struct reading *reading,
                                  const struct gauge_view *before, uint64_t delta) {
    const struct thread_state *state = &b->threads.items[reading->thread];
    if (state->running == NO_ID || state->running == before->execution || delta == UNKNOWN)
        return UNKNOWN;
    struct gauge_view at_switch = gauge_last_seen(b, reading, SWITCH_VIEW);
    if (at_switch.thread != NO_ID && !b->has_shared)
        return MIN(delta_since(at_switch.value, reading->value), delta);

    // With no reading at the switch, the delta is shared out by time on the CPU.
    uint64_t inside = delta_since(state->since, reading->time);
    uint64_t whole = before->thread == reading->thread || before->thread == NO_ID
                         ? time_on_cpu(state, reading->time) - before->on_cpu
                         : delta_since(before->time, reading->time);
    return inside < whole && whole != UNKNOWN ? share_of(delta, inside, whole) : UNKNOWN;
}

void builder_read_at_sample(struct builder *b, const struct reading *reading,
                            struct sample_event *sample) {
    if (b->out_of_memory)
        return;
    struct gauge_view before = gauge_advance(b, reading, SAMPLE_VIEW);
    sample->weight = delta_since(before.value, reading->value);
    sample->weight_in_execution = part_in_execution(b, reading, &before, sample->weight);
}

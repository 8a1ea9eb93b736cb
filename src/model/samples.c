/// Stores samples, and at the end sorts them and finds the execution of each.
#include "model/builder_state.h"

uint32_t builder_add_source(struct builder *b, const struct source *source) {
    uint32_t id = (uint32_t)b->trace->sources.count;
    struct source empty = {.name = source->name,
                           .spelling = source->spelling,
                           .event = NO_ID,
                           .at_switch = source->at_switch,
                           .from_reads = source->from_reads,
                           .is_traced = source->is_traced,
                           .weight = UNKNOWN};
    bool has_room = check_limit(b, id, MOST_SOURCES, "sources of samples");
    return has_room && check(b, vec_push(&b->trace->sources, empty)) ? id : NO_ID;
}

uint32_t builder_add_sample(struct builder *b, const struct sample_event *event) {
    struct samples *samples = &b->trace->samples;
    if (!check(b, samples->count < NO_ID))
        return NO_ID;
    uint32_t id = (uint32_t)samples->count++;
    if (!(b->trace->skipped & WEFT_SKIP_SAMPLE_TIMES)) {
        put(b, &samples->time, id, event->time);
        put(b, &samples->cpu, id, widen_id(event->cpu));
        put(b, &samples->weight_in_execution, id, event->weight_in_execution);
    }
    put(b, &samples->thread, id, event->thread);
    put(b, &samples->source, id, event->source);
    put(b, &samples->weight, id, event->weight);
    put(b, &samples->flags, id,
        event->mode | (event->has_chain ? SAMPLE_HAS_CHAIN : 0U) |
            (event->by_frame_pointer ? SAMPLE_BY_FRAME_POINTER : 0U));
    if (!(b->trace->skipped & WEFT_SKIP_CODE)) {
        put(b, &samples->address, id, event->address);
        chains_add_sample(b, id, event);
    }

    struct source *source = &b->trace->sources.items[event->source];
    source->samples++;
    source->stacks += event->has_chain;
    source->weight = add_known(source->weight, event->weight);
    b->threads.items[event->thread].active = true;
    return id;
}

void builder_extend_sample(struct builder *b, uint32_t sample, uint32_t outer) {
    chains_flush(b);
    if (b->out_of_memory)
        return;
    struct samples *samples = &b->trace->samples;
    uint64_t flags = series_get(&samples->flags, sample);
    if (!(flags & SAMPLE_HAS_CHAIN)) {
        b->trace->sources.items[series_id(&samples->source, sample)].stacks++;
        put(b, &samples->flags, sample, flags | SAMPLE_HAS_CHAIN);
    }
    if (outer != NO_ID)
        put(b, &samples->stack, sample,
            builder_join_stacks(b, series_id(&samples->stack, sample), outer));
}

void builder_complete_sample(struct builder *b, uint32_t sample, uint64_t leaf, uint32_t stack) {
    struct samples *samples = &b->trace->samples;
    uint64_t address = series_get(&samples->address, sample);
    bool holds_address = address == leaf || address == UNKNOWN;
    builder_extend_sample(b, sample, holds_address ? NO_ID : stack);
    if (!holds_address || !builder_wants(b, WEFT_SKIP_CODE))
        return;
    put(b, &samples->address, sample, leaf);
    if (stack != NO_ID)
        put(b, &samples->stack, sample, stack);
}

static struct weft_error *sort_samples(struct builder *b) {
    struct samples *samples = &b->trace->samples;
    AUTO_FREE uint32_t *order = NULL;
    TRY(order_rows(samples->time, NULL, samples->count, &order));
    struct series *list[SAMPLE_SERIES];
    samples_list_series(samples, list);
    for (size_t i = 0; order && i < SAMPLE_SERIES; i++) {
        TRY(progress_report(&b->progress, "ordering samples", i, SAMPLE_SERIES));
        TRY_ALLOC(series_reorder(list[i], order, samples->count));
    }
    return NULL;
}

/// Whether a sample can lie in an execution that had begun by its time, as far as is known.
static bool holds(const struct executions *all, uint32_t id, uint64_t time, uint32_t cpu) {
    uint32_t own_cpu = series_id(&all->cpu, id);
    return id != NO_ID && time <= series_get(&all->end, id) &&
           (cpu == own_cpu || cpu == NO_ID || own_cpu == NO_ID);
}

/// Whether a sample at `time` lies before an execution, and so in an earlier one if in any.
static bool comes_before(const struct executions *all, uint32_t id, uint64_t time, bool at_switch) {
    uint64_t start = series_get(&all->start, id);
    if (LIKELY(start != UNKNOWN && start != time))
        return time < start;
    uint64_t left = series_get(&all->end, series_id(&all->previous, id));
    // At the very instant of two switches, a switch sample is of the run that ends.
    return start == time ? at_switch && left == time : left != UNKNOWN && time <= left;
}

/// Walks backwards in time, keeping for each thread its latest execution that can have begun.
static struct weft_error *bind_executions(struct builder *b) {
    const struct executions *all = &b->trace->executions;
    struct samples *samples = &b->trace->samples;
    uint32_t passed = (uint32_t)all->count;
    for (size_t i = samples->count; all->count && i-- > 0;) {
        TRY(progress_step(&b->progress, "placing samples", samples->count - 1 - i, samples->count));
        uint64_t time = series_get(&samples->time, i);
        if (time == UNKNOWN)
            continue;
        // Passing executions in their order costs fewer cache misses than thread by thread.
        for (; passed && series_get(&all->start, passed - 1) > time; passed--) {
            uint32_t *last = &b->threads.items[series_id(&all->thread, passed - 1)].last;
            if (*last == passed - 1 && comes_before(all, *last, time, false))
                *last = series_id(&all->previous, *last);
        }
        const struct source *source = &b->trace->sources.items[series_id(&samples->source, i)];
        uint32_t *id = &b->threads.items[series_id(&samples->thread, i)].last;
        while (*id != NO_ID && comes_before(all, *id, time, source->at_switch))
            *id = series_id(&all->previous, *id);
        if (holds(all, *id, time, series_id(&samples->cpu, i)))
            TRY_ALLOC(series_set(&samples->execution, i, *id));
    }
    return NULL;
}

struct weft_error *samples_finish(struct builder *b) {
    if (!b->trace->samples.time.count)
        return NULL;
    TRY(sort_samples(b));
    return bind_executions(b);
}

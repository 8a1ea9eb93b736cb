/// Turns each thread's instructions into samples, so that every profile and export can count them.
///
/// A sample stands for all the times that one instruction ran under one call stack in one slice.
/// A slice lies within one execution, which makes selections by execution and by CPU exact.
#include "base/workers.h"
#include "pt/call_stacks.h"
#include "pt/index.h"

enum {
    /// A long execution is cut so that the trace has about this many, for selections by time.
    SLICES = 100,
    /// After so many segments of each thread, the samples are handed over and progress is shown.
    ROUND_SEGMENTS = 1024,
    ROUND_THREADS = 256,  ///< At work at once, which bounds the time and the memory of a round.
    ROUND_ROWS = 1 << 18, ///< Or after so many new stacks and samples.
};

struct pending_sample {
    const struct segment *slice; ///< Its first segment.
    uint64_t weight;
    uint32_t node; ///< NO_ID if no code is wanted.
};

struct profiler {
    struct loading *loading;
    const struct segment *next, *end;
    const struct segment *slice;
    uint64_t weight; ///< Of the slice so far.
    size_t done;     ///< Segments, in the last round.
    struct call_stacks stacks;
    VEC(struct pending_sample) samples;
    VEC(uint32_t) stack_ids; ///< In the model, by node.
};

struct profilers {
    VEC(struct profiler) list; ///< Those at work.
    size_t next_thread;        ///< The first that has had none.
    uint64_t done;             ///< Segments.
};

static void profiler_free(struct profiler *p) {
    call_stacks_free(&p->stacks);
    vec_free(&p->samples);
    vec_free(&p->stack_ids);
}

static void profilers_free(struct profilers *all) {
    for (size_t i = 0; i < all->list.count; i++)
        profiler_free(&all->list.items[i]);
    vec_free(&all->list);
}

static bool wants_code(const struct profiler *p) {
    return builder_wants(p->loading->builder, WEFT_SKIP_CODE);
}

static uint64_t start_time(const struct profiler *p, const struct segment *segment) {
    return segment->first_reading.id == 0
               ? segment->first_reading.time
               : segment_time(p->loading->trace, segment, segment->start.clock.tsc);
}

static bool continues_slice(const struct profiler *p, const struct segment *segment) {
    const struct weft_trace *trace = p->loading->trace;
    if (segment->execution != p->slice->execution || segment->cpu != p->slice->cpu)
        return false;
    uint64_t first = start_time(p, p->slice);
    uint64_t time = start_time(p, segment);
    return time <= first || time == UNKNOWN || time - first <= (trace->end - trace->start) / SLICES;
}

static struct weft_error *end_slice(struct profiler *p) {
    struct call_stacks *stacks = &p->stacks;
    if (!wants_code(p) && p->weight)
        TRY_ALLOC(vec_push(&p->samples, (struct pending_sample){p->slice, p->weight, NO_ID}));
    p->weight = 0;
    TRY(call_stacks_collect(stacks));
    for (size_t i = 0; i < stacks->busy_nodes.count; i++) {
        uint32_t node = stacks->busy_nodes.items[i];
        uint64_t *weight = &stacks->nodes.items[node].weight;
        TRY_ALLOC(vec_push(&p->samples, (struct pending_sample){p->slice, *weight, node}));
        *weight = 0;
    }
    stacks->busy_nodes.count = 0;
    return NULL;
}

static size_t waiting_rows(const struct profiler *p) {
    return p->stacks.nodes.count - p->stack_ids.count + p->samples.count;
}

static struct weft_error *profile_round(struct decoder *decoder, void *context) {
    struct profiler *p = context;
    decoder->by_blocks = true;
    const struct segment *last = p->next + MIN(p->end - p->next, ROUND_SEGMENTS);
    for (p->done = 0; p->next < last && waiting_rows(p) < ROUND_ROWS; p->next++, p->done++) {
        if (!continues_slice(p, p->next)) {
            TRY(end_slice(p));
            p->slice = p->next;
        }
        p->weight += p->next->instructions;
        if (p->next->items && wants_code(p)) {
            TRY(decode_again(p->loading->index, decoder, p->next));
            TRY(call_stacks_add(&p->stacks, decoder));
        }
    }
    return p->next == p->end ? end_slice(p) : NULL;
}

static struct weft_error *run_round(void *context, size_t task) {
    struct profiler *p = &((struct profilers *)context)->list.items[task];
    return with_decoder(&p->loading->pool, profile_round, p);
}

static struct weft_error *hand_over(struct profiler *p, uint32_t source) {
    struct builder *b = p->loading->builder;
    const struct call_node *nodes = p->stacks.nodes.items;
    while (p->stack_ids.count < p->stacks.nodes.count) {
        const struct call_node *node = &nodes[p->stack_ids.count];
        uint32_t outer = node->parent == NO_ID ? NO_ID : p->stack_ids.items[node->parent];
        uint32_t stack = builder_stack_in_module(b, node->module, node->offset, outer);
        TRY_ALLOC(stack != NO_ID && vec_push(&p->stack_ids, stack));
    }
    for (size_t i = 0; i < p->samples.count; i++) {
        const struct pending_sample *sample = &p->samples.items[i];
        struct sample_event event = {.time = start_time(p, sample->slice),
                                     .cpu = sample->slice->cpu,
                                     .thread = sample->slice->thread,
                                     .source = source,
                                     .address = UNKNOWN,
                                     .weight = sample->weight,
                                     .weight_in_execution = UNKNOWN,
                                     .stack = NO_ID,
                                     .has_chain = true};
        if (sample->node != NO_ID) {
            event.address = nodes[sample->node].address;
            event.stack = p->stack_ids.items[sample->node];
            event.mode = is_kernel_address(event.address) ? MODE_KERNEL : MODE_USER;
        }
        builder_add_sample(b, &event);
    }
    p->samples.count = 0;
    return builder_check_rows(b);
}

/// Takes the samples in the order of the threads, so that ids do not depend on the workers.
static struct weft_error *end_round(struct profilers *all, uint32_t source) {
    for (size_t i = 0; i < all->list.count; i++)
        TRY(hand_over(&all->list.items[i], source));
    size_t kept = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        struct profiler *p = &all->list.items[i];
        all->done += p->done;
        if (p->next == p->end)
            profiler_free(p);
        else
            all->list.items[kept++] = *p;
    }
    all->list.count = kept;
    return NULL;
}

/// Gives the free places to the next threads that have instructions.
static struct weft_error *admit_threads(struct loading *loading, struct profilers *all) {
    const struct pt_index *index = loading->index;
    bool wants_callers = builder_wants(loading->builder, WEFT_SKIP_STACKS);
    while (all->list.count < ROUND_THREADS && all->next_thread < index->threads.count) {
        const struct pt_thread *thread = &index->threads.items[all->next_thread++];
        if (!thread->instructions)
            continue;
        const struct segment *first = &index->segments.list.items[thread->first_segment];
        struct profiler p = {loading, first, first + thread->segment_count, first};
        p.stacks = call_stacks_start(loading->trace, wants_callers);
        TRY_ALLOC(vec_push(&all->list, p));
    }
    return NULL;
}

struct weft_error *report_profile(struct loading *loading) {
    struct builder *b = loading->builder;
    AUTO(profilers_free) struct profilers all = {0};
    TRY(admit_threads(loading, &all));
    if (!all.list.count)
        return NULL;
    struct source description = {.name = builder_string(b, text_of(TRACED_INSTRUCTIONS)),
                                 .is_traced = true};
    uint32_t source = builder_add_source(b, &description);
    TRY_ALLOC(source != NO_ID);
    while (all.list.count) {
        struct work work = {"counting instructions", all.list.count, run_round, &all};
        TRY(progress_report(&loading->progress, work.stage, all.done,
                            loading->index->segments.list.count));
        TRY(workers_run(&work, loading->jobs, &(struct progress){0}));
        TRY(end_round(&all, source));
        TRY(admit_threads(loading, &all));
    }
    return NULL;
}

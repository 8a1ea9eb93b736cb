/// Decodes every stream once, in parts that start at a PSB and so need nothing of each other.
#include "base/workers.h"
#include "pt/index.h"
#include "pt/sync.h"

enum {
    PART_SIZE = 1 << 18,
};

struct weft_error *with_decoder(struct decoder_pool *pool,
                                struct weft_error *(*use)(struct decoder *decoder, void *context),
                                void *context) {
    pthread_mutex_lock(&pool->lock);
    struct decoder *decoder = pool->idle.count ? pool->idle.items[--pool->idle.count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    if (!decoder) {
        TRY_ALLOC(decoder = calloc(1, sizeof *decoder));
        decoder->graph.program = pool->index->program;
        decoder->turns = pool->index->turns;
    }

    struct weft_error *err = use(decoder, context);
    pthread_mutex_lock(&pool->lock);
    bool is_kept = !err && vec_push(&pool->idle, decoder);
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept) {
        decoder_free(decoder);
        free(decoder);
    }
    return err;
}

void decoder_pool_free(struct decoder_pool *pool) {
    for (size_t i = 0; i < pool->idle.count; i++) {
        decoder_free(pool->idle.items[i]);
        free(pool->idle.items[i]);
    }
    vec_free(&pool->idle);
    pthread_mutex_destroy(&pool->lock);
}

/// The PSB blocks that start in a range of a stream.
struct part {
    struct loading *loading;
    uint32_t stream;
    size_t from, to;
    struct segments segments;
};

struct parts {
    VEC(struct part) list;
};

static void part_free(struct part *part) {
    vec_free(&part->segments.list);
    vec_free(&part->segments.returns);
}

static void parts_free(struct parts *parts) {
    for (size_t i = 0; i < parts->list.count; i++)
        part_free(&parts->list.items[i]);
    vec_free(&parts->list);
}

static void find_owner(const struct weft_trace *trace, const struct decoder *d,
                       struct segment *segment) {
    const struct pt_stream *stream = &trace->pt.streams.items[segment->start.stream];
    segment->thread = stream->thread;
    segment->cpu = stream->cpu;
    segment->execution = NO_ID;
    segment->turn = d->turn;
    if (d->turn == NO_ID)
        return;
    const struct turn *turn = &d->turns[segment->start.stream].list.items[d->turn];
    segment->thread = turn->is_traced ? turn->thread : NO_ID;
    segment->cpu = turn->cpu;
    segment->execution = turn->execution;
    segment->order = stream->thread == NO_ID ? turn->order : 0;
}

static void count_items(const struct decoder *d, struct segment *segment) {
    segment->items = segment->instructions = d->items;
    for (size_t i = 0; i < d->marks.count; i++) {
        const struct mark *mark = &d->marks.items[i];
        segment->instructions -= mark->kind != WEFT_ITEM_NONE;
        if (mark->kind == WEFT_ITEM_EVENT)
            segment->events[mark->event]++;
        else if (mark->kind == WEFT_ITEM_ERROR)
            segment->errors[mark->error]++;
    }
}

static struct anchor anchor_of(const struct weft_trace *trace, const struct decoder *d,
                               const struct segment *segment, size_t index) {
    if (!d->readings.count)
        return (struct anchor){UNKNOWN, UNKNOWN};
    const struct clock_reading *reading = &d->readings.items[index];
    return (struct anchor){reading->item, segment_time(trace, segment, reading->tsc)};
}

static void describe(const struct weft_trace *trace, const struct decoder *d,
                     struct segment *segment) {
    const struct checkpoint *start = &segment->start;
    find_owner(trace, d, segment);
    count_items(d, segment);
    segment->size = d->state.offset - start->offset;
    segment->last_tsc = d->state.clock.tsc;
    segment->first_reading = anchor_of(trace, d, segment, 0);
    segment->last_reading = anchor_of(trace, d, segment, d->readings.count - 1);
    segment->is_cut = d->block_is_over && d->state.flow != FLOW_OFF &&
                      d->state.end == trace->pt.streams.items[start->stream].bytes.count;
}

static struct weft_error *decode_block(struct decoder *d, struct part *part,
                                       struct checkpoint start) {
    struct segments *segments = &part->segments;
    uint64_t returns[RETURN_STACK_DEPTH] = {0};
    for (;;) {
        struct segment segment = {.start = start, .first_return = segments->returns.count};
        for (size_t i = 0; i < start.return_count; i++)
            TRY_ALLOC(vec_push(&segments->returns, returns[i]));
        TRY(decoder_run(d, &start, returns));
        describe(part->loading->trace, d, &segment);
        TRY_ALLOC(vec_push(&segments->list, segment));
        if (d->block_is_over)
            return NULL;
        decoder_save(d, &start, returns);
    }
}

static struct weft_error *decode_part(struct decoder *d, void *context) {
    struct part *part = context;
    const struct weft_trace *trace = part->loading->trace;
    const struct pt_stream *stream = &trace->pt.streams.items[part->stream];
    for (size_t psb = stream_next_psb(stream, part->from, part->to); psb < part->to;) {
        struct checkpoint start = checkpoint_at_psb(trace, part->stream, psb);
        TRY(decode_block(d, part, start));
        psb = stream_next_psb(stream, start.end, part->to);
    }
    return NULL;
}

static struct weft_error *run_part(void *context, size_t task) {
    struct part *part = &((struct parts *)context)->list.items[task];
    return with_decoder(&part->loading->pool, decode_part, part);
}

static struct weft_error *join(struct parts *parts, struct segments *all) {
    size_t count = 0;
    size_t returns = 0;
    for (size_t i = 0; i < parts->list.count; i++) {
        count += parts->list.items[i].segments.list.count;
        returns += parts->list.items[i].segments.returns.count;
    }
    TRY_ALLOC(vec_reserve(&all->list, count) && vec_reserve(&all->returns, returns));
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct segments *some = &parts->list.items[i].segments;
        for (size_t j = 0; j < some->list.count; j++) {
            struct segment *segment = &all->list.items[all->list.count];
            *segment = some->list.items[j];
            segment->first_return += all->returns.count;
            segment->position = all->list.count++;
        }
        for (size_t j = 0; j < some->returns.count; j++)
            all->returns.items[all->returns.count++] = some->returns.items[j];
        part_free(&parts->list.items[i]);
    }
    return NULL;
}

struct weft_error *first_pass(struct loading *loading) {
    const struct pt_recording *pt = &loading->trace->pt;
    AUTO(parts_free) struct parts parts = {0};
    for (uint32_t stream = 0; stream < pt->streams.count; stream++) {
        size_t size = pt->streams.items[stream].bytes.count;
        for (size_t from = 0; from < size; from += PART_SIZE)
            TRY_ALLOC(vec_push(&parts.list,
                               (struct part){loading, stream, from, MIN(from + PART_SIZE, size)}));
    }
    struct work work = {"decoding instructions", parts.list.count, run_part, &parts};
    TRY(workers_run(&work, loading->jobs, &loading->progress));
    return join(&parts, &loading->index->segments);
}

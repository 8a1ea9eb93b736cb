/// Finds what the selected executions, tallies or samples counted of the top-down events.
#include "analysis/topdown_sums.h"

struct topdown_walk {
    const struct topdown_sums *sums;
    const struct selection *selection;
    topdown_visitor *visit;
    void *context;
    /// By counter or source, its core * TERMS + its term.
    struct series places;
};

static void walk_free(struct topdown_walk *walk) {
    series_free(&walk->places);
}

static struct weft_error *walk_executions(const struct topdown_walk *walk) {
    const struct selection *s = walk->selection;
    const struct executions *all = &s->trace->executions;
    const struct topdown_setup *setup = &walk->sums->setup;
    struct topdown_piece piece = {.stack = NO_ID};
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&s->progress, "adding up slots", id, all->count));
        piece.slice = selection_slice_execution(s, id);
        if (!piece.slice.selected || !selection_admits_execution(s, id))
            continue;
        piece.execution = id;
        piece.thread = series_id(&all->thread, id);
        piece.cpu = series_id(&all->cpu, id);
        piece.quality = execution_quality(all, id);
        for (piece.core = 0; piece.core < setup->count; piece.core++) {
            const uint32_t *ids = setup->cores[piece.core].ids[FROM_COUNTERS];
            piece.count = piece.uncounted = 0;
            for (enum term term = 0; term < TERMS; term++) {
                if (ids[term] == NO_ID)
                    continue;
                uint64_t value = series_get(&s->trace->counters.items[ids[term]].deltas, id);
                piece.counts[piece.count].term = term;
                piece.counts[piece.count].value = value;
                piece.count += value != UNKNOWN;
                piece.uncounted |= value == UNKNOWN ? term_bit(term) : 0;
            }
            if (piece.count)
                TRY(walk->visit(walk->context, &piece));
        }
    }
    return NULL;
}

/// The tallies of one interval, as a piece for each thread, CPU and kind of core.
struct interval {
    struct map ids;
    VEC(struct topdown_piece) pieces;
};

static void interval_free(struct interval *interval) {
    map_free(&interval->ids);
    vec_free(&interval->pieces);
}

/// The terms for which a missing tally does not mean 0.
static uint64_t terms_with_gaps(const struct topdown_walk *walk, size_t core) {
    const uint32_t *ids = walk->sums->setup.cores[core].ids[FROM_COUNTERS];
    uint64_t terms = 0;
    for (enum term term = 0; term < TERMS; term++) {
        if (ids[term] != NO_ID && walk->selection->trace->counters.items[ids[term]].has_gaps)
            terms |= term_bit(term);
    }
    return terms;
}

static void add_count(struct topdown_piece *piece, enum term term, uint64_t value) {
    size_t at = 0;
    while (at < piece->count && piece->counts[at].term != term)
        at++;
    if (at == piece->count)
        piece->counts[piece->count++].term = term;
    piece->counts[at].value = add_known(piece->counts[at].value, value);
    piece->uncounted &= ~term_bit(term);
}

static struct weft_error *gather(const struct topdown_walk *walk, const struct tally *tally,
                                 struct interval *interval) {
    uint64_t place = series_get(&walk->places, tally->counter);
    struct slice slice = selection_slice_tally(walk->selection, tally);
    if (place == UNKNOWN || !slice.selected)
        return NULL;
    uint32_t core = (uint32_t)(place / TERMS);
    uint32_t id = map_intern(&interval->ids, key_of_pair(tally->thread, tally->cpu), core);
    TRY_ALLOC(id != NO_ID);
    if (id == interval->pieces.count) {
        struct topdown_piece first = {core,
                                      tally->thread,
                                      tally->cpu,
                                      NO_ID,
                                      NO_ID,
                                      slice,
                                      .uncounted = terms_with_gaps(walk, core)};
        TRY_ALLOC(vec_push(&interval->pieces, first));
    }
    struct topdown_piece *piece = &interval->pieces.items[id];
    piece->quality = MAX(piece->quality, tally->quality);
    add_count(piece, (enum term)(place % TERMS), tally->value);
    return NULL;
}

static bool share_interval(const struct tally *a, const struct tally *b) {
    return a->start == b->start && a->end == b->end && a->run == b->run;
}

static struct weft_error *walk_tallies(const struct topdown_walk *walk) {
    const struct tally *all = walk->selection->trace->tallies.items;
    size_t count = walk->selection->trace->tallies.count;
    for (size_t at = 0; at < count;) {
        AUTO(interval_free) struct interval interval = {0};
        const struct tally *first = &all[at];
        for (; at < count && share_interval(&all[at], first); at++)
            TRY(gather(walk, &all[at], &interval));
        for (size_t i = 0; i < interval.pieces.count; i++)
            TRY(walk->visit(walk->context, &interval.pieces.items[i]));
    }
    return NULL;
}

/// Makes the piece one count of a source. False if that has no part in the formulas.
static bool set_count(const struct topdown_walk *walk, uint32_t id, uint64_t value,
                      struct topdown_piece *piece) {
    uint64_t place = series_get(&walk->places, id);
    piece->core = place / TERMS;
    piece->counts[0].term = (enum term)(place % TERMS);
    piece->counts[0].value = value;
    piece->count = 1;
    return place != UNKNOWN && value != UNKNOWN;
}

static struct weft_error *walk_samples(const struct topdown_walk *walk, bool in_executions) {
    const struct selection *s = walk->selection;
    const struct samples *all = &s->trace->samples;
    struct topdown_piece piece = {.quality = QUALITY_ESTIMATED};
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&s->progress, "adding up slots", id, all->count));
        uint64_t weight = in_executions ? series_get(&all->weight_in_execution, id) : UNKNOWN;
        weight = weight != UNKNOWN ? weight : selection_weight(s, id);
        piece.execution = series_id(&all->execution, id);
        if (!set_count(walk, series_id(&all->source, id), weight, &piece) ||
            !selection_has_sample(s, id) || (in_executions && piece.execution == NO_ID))
            continue;
        uint64_t time = series_get(&all->time, id);
        piece.slice = (struct slice){.selected = true, .start = time, .end = time};
        piece.thread = series_id(&all->thread, id);
        piece.cpu = sample_cpu(s->trace, id);
        piece.stack = series_id(&all->stack, id);
        TRY(walk->visit(walk->context, &piece));
    }
    return NULL;
}

struct weft_error *topdown_walk(const struct topdown_sums *sums, const struct selection *selection,
                                bool in_executions, topdown_visitor *visit, void *context) {
    if (!sums->setup.count)
        return NULL;
    // The formulas need all of their events, whichever of them --source names.
    AUTO_FREE bool *sources = array_new(selection->trace->sources.count, sizeof *sources);
    TRY_ALLOC(sources);
    memset(sources, true, selection->trace->sources.count * sizeof *sources);
    struct selection widened = *selection;
    widened.sources = sources;

    AUTO(walk_free) struct topdown_walk walk = {sums, &widened, visit, context};
    for (size_t place = 0; place < sums->setup.count * TERMS; place++) {
        uint32_t id = sums->setup.cores[place / TERMS].ids[sums->view][place % TERMS];
        if (id < NEVER_MOVED)
            TRY_ALLOC(series_set(&walk.places, id, place));
    }
    if (sums->view == FROM_SAMPLES)
        return walk_samples(&walk, in_executions);
    TRY(walk_executions(&walk));
    return in_executions ? NULL : walk_tallies(&walk);
}

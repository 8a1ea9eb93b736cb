/// Times in which switches went unseen. Any thread may have run in one, on any CPU, so what looks
/// like a single wait across it is not known to be one.
#include "base/bisect.h"
#include "model/builder_state.h"

void builder_blind_spell(struct builder *b, uint64_t from, uint64_t to) {
    check(b, vec_push(&b->blind_spells, (struct blind_spell){MIN(from, to), to}));
}

static int compare_spells(const void *left, const void *right) {
    const struct blind_spell *a = left;
    const struct blind_spell *b = right;
    return COMPARE(a->from, b->from);
}

/// Leaves them in order, and apart.
static void join_spells(struct builder *b) {
    vec_sort(&b->blind_spells, compare_spells);
    struct blind_spell *spells = b->blind_spells.items;
    size_t last = 0;
    for (size_t i = 1; i < b->blind_spells.count; i++) {
        if (spells[i].from <= spells[last].to)
            spells[last].to = MAX(spells[last].to, spells[i].to);
        else
            spells[++last] = spells[i];
    }
    b->blind_spells.count = last + 1;
}

/// Until when, from `time` on, every switch was seen; UNKNOWN if to the end.
static uint64_t seen_until(const struct builder *b, uint64_t time) {
    const struct blind_spell *spells = b->blind_spells.items;
    size_t low = BISECT(i, 0, b->blind_spells.count, spells[i].to <= time);
    return low < b->blind_spells.count ? MAX(spells[low].from, time) : UNKNOWN;
}

static void check_gap(struct builder *b, uint32_t id) {
    struct executions *all = &b->trace->executions;
    uint32_t previous = series_id(&all->previous, id);
    uint64_t since = previous == NO_ID ? b->trace->threads.items[series_id(&all->thread, id)].birth
                                       : series_get(&all->end, previous);
    uint64_t woken = series_get(&all->woken, id);
    uint64_t start = series_get(&all->start, id);
    uint64_t until = start != UNKNOWN ? start : woken;
    if (until == UNKNOWN)
        return;
    if (seen_until(b, since) < until)
        put(b, &all->unseen_gap, id, true);
    if (seen_until(b, woken) < until) { // That wake-up may have led to an unseen execution.
        put(b, &all->woken, id, UNKNOWN);
        put(b, &all->waker, id, UNKNOWN);
        put_enum(b, &all->waker_kind, id, WAKER_UNKNOWN);
    }
}

void blind_spells_finish(struct builder *b) {
    for (size_t cpu = 0; cpu < b->chains.count; cpu++) {
        if (b->chains.items[cpu].is_blind)
            builder_blind_spell(b, b->chains.items[cpu].time, UNKNOWN);
    }
    if (!b->blind_spells.count)
        return;
    join_spells(b);
    const struct executions *all = &b->trace->executions;
    for (uint32_t id = 0; id < all->count; id++)
        check_gap(b, id);
    for (size_t i = 0; i < b->threads.count; i++) {
        struct thread *thread = &b->trace->threads.items[i];
        uint64_t left = series_get(&all->end, b->threads.items[i].last);
        thread->blocked_until = MIN(thread->blocked_until, seen_until(b, left));
    }
}

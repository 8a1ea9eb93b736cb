/// Joins the halves of each sample into its stack, once all keys have had their definitions.
///
/// A tool that filters a trace may drop the records of evicted keys, and keep the last rundown.
/// Earlier uses of a key then seem to be of whatever stack had it last. Where that shows, or where
/// lost records may have had the same effect, such a half counts only from the first sample that
/// confirms it by its own address.
#include "formats/etl/reader.h"

enum {
    SAMPLES_PER_REPORT = 1 << 16,
};

struct joiner {
    struct etl_reader *r;
    uint64_t doubtful_until; ///< The time just after the last sample with a contradicted half.
    struct series confirmed; ///< By half, a time.
    uint64_t missing;
};

static void joiner_free(struct joiner *j) {
    series_free(&j->confirmed);
}

static bool is_defined(const struct half *half) {
    return half->origin == HALF_DEFINED || half->origin == HALF_AFTER_GAP;
}

static struct weft_error *weigh_half(struct joiner *j, uint32_t sample, uint32_t id) {
    if (id == NO_ID)
        return NULL;
    const struct half *half = &j->r->stacks.halves.items[id];
    uint64_t time = series_get(&j->r->stacks.times, sample);
    if (half->origin == HALF_CONTRADICTED && !j->r->stacks.has_evictions)
        j->doubtful_until = MAX(j->doubtful_until, time + 1);
    if (is_defined(half) && half->leaf == series_get(&j->r->stacks.sampled, sample))
        TRY_ALLOC(series_set(&j->confirmed, id, MIN(series_get(&j->confirmed, id), time)));
    return NULL;
}

static bool is_reliable(const struct joiner *j, uint32_t sample, uint32_t id) {
    const struct half *half = &j->r->stacks.halves.items[id];
    if (!is_defined(half))
        return half->origin == HALF_PLAIN;
    uint64_t until =
        MAX(j->doubtful_until, half->origin == HALF_AFTER_GAP ? j->r->stacks.gap_end : 0);
    if (LIKELY(!until))
        return true;
    uint64_t time = series_get(&j->r->stacks.times, sample);
    return time >= until || time >= series_get(&j->confirmed, id);
}

/// The reliable halves of a sample, innermost first.
struct parts {
    uint64_t leaf; ///< UNKNOWN while there is none.
    uint32_t stacks[MOST_KERNEL_HALVES + 1];
    size_t count;
};

static bool add_part(struct joiner *j, uint32_t sample, uint32_t id, struct parts *parts) {
    if (id == NO_ID || !is_reliable(j, sample, id)) {
        j->missing += id != NO_ID;
        return false;
    }
    const struct half *half = &j->r->stacks.halves.items[id];
    if (parts->leaf == UNKNOWN)
        parts->leaf = half->leaf;
    // Two samples of one instant each bring a record of the same stack.
    if (half->stack != NO_ID && (!parts->count || parts->stacks[parts->count - 1] != half->stack))
        parts->stacks[parts->count++] = half->stack;
    return true;
}

static void join_halves(struct joiner *j, uint32_t sample) {
    struct builder *builder = j->r->builder;
    const struct stacks *stacks = &j->r->stacks;
    const struct samples *samples = &j->r->trace->samples;
    struct parts parts = {.leaf = UNKNOWN};
    // The kernel half of a sample in user mode is only the interrupt that took the sample.
    uint32_t half = series_id(&stacks->kernel, sample);
    for (uint32_t rank = 1; half != NO_ID && sample_mode(samples, sample) != MODE_USER; rank++) {
        add_part(j, sample, half, &parts);
        half = map_get(&stacks->further_halves, sample, rank);
    }
    bool has_user_part = add_part(j, sample, series_id(&stacks->user, sample), &parts);
    if (parts.leaf == UNKNOWN)
        return;

    bool is_cut = !has_user_part && parts.count &&
                  stacks->threads.items[series_id(&samples->thread, sample)].leaves_kernel;
    uint32_t stack = is_cut ? builder_cut_stack(builder, CUT_NO_USER_PART) : NO_ID;
    while (parts.count)
        stack = builder_join_stacks(builder, parts.stacks[--parts.count], stack);
    builder_complete_sample(builder, sample, parts.leaf, stack);
}

struct weft_error *etl_join_stacks(struct etl_reader *r) {
    TRY(builder_progress(r->builder, r->bytes_total, r->bytes_total));
    const struct stacks *stacks = &r->stacks;
    AUTO(joiner_free) struct joiner j = {.r = r};
    size_t count = MAX(stacks->kernel.count, stacks->user.count);
    bool has_doubts = stacks->gap_end || (stacks->has_contradictions && !stacks->has_evictions);
    for (uint32_t sample = 0; has_doubts && sample < count; sample++) {
        TRY(weigh_half(&j, sample, series_id(&stacks->kernel, sample)));
        TRY(weigh_half(&j, sample, series_id(&stacks->user, sample)));
    }
    for (uint32_t sample = 0; sample < count; sample++) {
        if (sample % SAMPLES_PER_REPORT == 0)
            TRY(builder_progress(r->builder, r->bytes_total, r->bytes_total));
        join_halves(&j, sample);
    }
    etl_count_loss(r, LOSS_UNDEFINED_STACK, j.missing, NULL);
    return NULL;
}

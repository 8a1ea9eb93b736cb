#include "analysis/topdown_sums.h"

struct weft_error *topdown_sums_init(struct topdown_sums *sums, const struct weft_trace *trace,
                                     const char *models, enum count_view preferred) {
    TRY(topdown_setup_init(&sums->setup, trace, models));
    sums->view = topdown_best_view(&sums->setup, preferred);
    return NULL;
}

/// The term that the others are divided by.
static enum term base_term(const struct topdown_sums *sums, size_t entry) {
    return sums->setup.cores[entry % sums->setup.count].model->width ? TERM_CYCLES : TERM_SLOTS;
}

static bool increase(struct series *series, size_t entry, uint64_t value) {
    return series_set(series, entry, add_known(series_get(series, entry), value));
}

struct weft_error *topdown_add(struct topdown_sums *sums, size_t item,
                               const struct topdown_piece *piece, const struct slice *slice) {
    size_t entry = topdown_entry(sums, item, piece->core);
    enum term base = base_term(sums, entry);
    sums->has_gaps |= piece->uncounted != 0;
    for (size_t i = 0; i < piece->count; i++) {
        enum term term = piece->counts[i].term;
        uint64_t value = slice_share(slice, piece->counts[i].value);
        TRY_ALLOC(increase(&sums->counts[term], entry, value));
        if (piece->uncounted & term_bit(base))
            TRY_ALLOC(increase(&sums->unmatched[term], entry, value));
        for (uint64_t rest = term == base ? piece->uncounted : 0; rest; rest &= rest - 1)
            TRY_ALLOC(increase(&sums->missed[__builtin_ctzll(rest)], entry, value));
    }
    uint64_t before = add_known(series_get(&sums->quality, entry), 0);
    uint64_t quality = slice_quality(slice, piece->quality);
    TRY_ALLOC(series_set(&sums->quality, entry, MAX(before, quality)));
    return NULL;
}

/// A term's sum, as if it had been counted at just the times when the cycles or slots were.
static inline uint64_t matched_count(const struct topdown_sums *sums, size_t entry,
                                     enum term term) {
    uint64_t count = series_get(&sums->counts[term], entry);
    if (!sums->has_gaps)
        return count;
    uint64_t base = series_get(&sums->counts[base_term(sums, entry)], entry);
    if (count == UNKNOWN || base == UNKNOWN || !base)
        return count;
    uint64_t covered = base - add_known(series_get(&sums->missed[term], entry), 0);
    count -= add_known(series_get(&sums->unmatched[term], entry), 0);
    if (covered == base)
        return count;
    double scaled = covered ? (double)count * (double)base / (double)covered : (double)UNKNOWN;
    return scaled < (double)UNKNOWN ? (uint64_t)(scaled + 0.5) : UNKNOWN;
}

enum quality topdown_entry_quality(const struct topdown_sums *sums, size_t entry) {
    enum quality quality = (enum quality)series_get(&sums->quality, entry);
    for (enum term term = 0; term < TERMS && sums->has_gaps; term++) {
        if (matched_count(sums, entry, term) != series_get(&sums->counts[term], entry))
            return MAX(quality, QUALITY_ESTIMATED);
    }
    return quality;
}

struct shares topdown_entry_shares(const struct topdown_sums *sums, size_t entry) {
    if (series_get(&sums->quality, entry) == UNKNOWN)
        return shares_unknown();
    const struct topdown_core *core = &sums->setup.cores[entry % sums->setup.count];
    uint64_t counts[TERMS];
    for (enum term term = 0; term < TERMS; term++) {
        counts[term] = matched_count(sums, entry, term);
        // A count that does not grow leaves no sample.
        if (sums->view == FROM_SAMPLES && core->ids[FROM_SAMPLES][term] != NO_ID)
            counts[term] = add_known(counts[term], 0);
    }
    return topdown_compute(core->model, counts);
}

struct weft_cell topdown_item_cell(struct topdown_sums *sums, uint32_t item, size_t share) {
    if (sums->cached_item != item + 1) {
        sums->cached_item = item + 1;
        sums->cached = shares_unknown();
        for (size_t core = 0; core < sums->setup.count; core++) {
            struct shares part = topdown_entry_shares(sums, topdown_entry(sums, item, core));
            shares_merge(&sums->cached, &part);
        }
    }
    return cell_real(sums->cached.percent[share]);
}

struct column topdown_column(const struct topdown_sums *sums, enum share share,
                             column_getter *get) {
    const struct share_description *about = &share_descriptions[share];
    bool is_estimate = sums->setup.count && sums->view == FROM_SAMPLES;
    return (struct column){about->name,
                           WEFT_REAL,
                           UNIT_PERCENT,
                           about->help,
                           get,
                           share,
                           is_estimate ? COLUMN_ESTIMATE : 0};
}

bool topdown_has_contention(const struct topdown_setup *setup) {
    return setup->count && setup->cores[0].model->formula == FORMULA_ZEN;
}

struct weft_error *add_known_share_columns(struct weft_table *table,
                                           const struct topdown_sums *sums, column_getter *get) {
    unsigned known = 0;
    for (size_t i = 0; i < sums->setup.count; i++)
        known |= topdown_known_shares(&sums->setup.cores[i], sums->view);
    for (enum share share = 0; share < SHARES; share++) {
        struct column column = topdown_column(sums, share, get);
        column.flags |= share >= LEVEL_1_SHARES ? COLUMN_DETAIL : 0;
        if (known >> share & 1 && table_find_column(table, column.name) == WEFT_NO_COLUMN)
            TRY(table_add_columns(table, &column, 1));
    }
    if (!known || !*sums->setup.candidates)
        return NULL;
    struct error_context context = {.remedy = "name its model with --model"};
    return warnings_add(&table->warnings,
                        error_create(WEFT_ERROR_INEXACT, &context,
                                     "the top-down shares leave out what ran on %s",
                                     sums->setup.undecided_kind));
}

void topdown_sums_free(struct topdown_sums *sums) {
    for (size_t term = 0; term < TERMS; term++) {
        series_free(&sums->counts[term]);
        series_free(&sums->unmatched[term]);
        series_free(&sums->missed[term]);
    }
    series_free(&sums->quality);
}

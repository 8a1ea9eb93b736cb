/// A diff's measures and rows, and the sums that outlive each recording.
#include "analysis/diff_state.h"

#include <math.h>

enum {
    FEWEST_TO_TELL_NAMING = 10,
};

/// Recordings whose named shares of some code lie further apart than this are unevenly named.
#define UNEVEN_NAMING 0.5

struct weft_error *diff_find_row(struct diff *diff, struct row_key key, uint32_t *ret) {
    uint32_t place = map_intern(&diff->places, key_of_pair(key.module, key.function), key.level);
    TRY_ALLOC(place != NO_ID);
    *ret = map_intern(&diff->row_ids, key_of_pair(place, key.thread), key.measure);
    TRY_ALLOC(*ret != NO_ID &&
              (*ret < diff->rows.count || vec_push(&diff->rows, (struct diff_row){.key = key})));
    return NULL;
}

struct weft_error *diff_measure(struct diff *diff, const char *identity, struct measure measure,
                                uint32_t *ret) {
    struct strpool *strings = &diff->names.strings;
    TRY_ALLOC(
        (identity = strpool_intern(strings, text_of(identity))) &&
        (measure.name = strpool_intern(strings, text_of(measure.name))) &&
        (measure.scope = strpool_intern(strings, text_of(measure.scope ? measure.scope : ""))));
    TRY_ALLOC(!measure.event || (measure.event = strpool_intern(strings, text_of(measure.event))));
    *ret = map_intern(&diff->measure_ids, (uintptr_t)identity, measure.kind);
    TRY_ALLOC(*ret != NO_ID);
    if (*ret == diff->measures.count) {
        TRY(diff_find_row(diff, (struct row_key){NO_ID, NO_ID, NO_ID, ROW_WHOLE, *ret},
                          &measure.whole));
        TRY_ALLOC(vec_push(&diff->measures, measure));
    }
    struct measure *known = &diff->measures.items[*ret];
    if (known->name != measure.name) { // Clocks that recordings call by different names.
        known->name = identity;
        known->event = CPU_TIME;
    }
    known->mixed_scopes |= known->scope != measure.scope;
    TRY_ALLOC(known->present || vec_push(&diff->present, *ret));
    known->present = true;
    return NULL;
}

/// Counts the current recording's samples or waits in a row as having a function's name, or not.
static struct weft_error *note_naming(struct diff *diff, const struct diff_row *row) {
    struct naming *naming = &diff->wait_naming;
    if (row->key.level != ROW_PLAIN || measure_of(diff, row)->kind == MEASURE_EXACT)
        return NULL;
    if (!(diff->by & DIFF_BY_WAIT)) {
        if (!(diff->by & DIFF_BY_FUNCTION) || row->key.module == NO_ID)
            return NULL;
        TRY_ALLOC(vec_extend(&diff->module_namings, (size_t)row->key.module + 1));
        naming = &diff->module_namings.items[row->key.module];
    }
    naming->all += row->now.count;
    naming->named += row->key.function == NO_ID ? 0 : row->now.count;
    return NULL;
}

static void end_naming(struct naming *naming) {
    if (naming->all >= FEWEST_TO_TELL_NAMING) {
        double share = (double)naming->named / (double)naming->all;
        naming->least = naming->known ? fmin(naming->least, share) : share;
        naming->most = fmax(naming->most, share);
        naming->known = true;
    }
    naming->named = naming->all = 0;
}

bool diff_is_unevenly_named(const struct diff *diff, uint32_t module) {
    const struct naming *naming = diff->by & DIFF_BY_WAIT ? &diff->wait_naming
                                  : module < diff->module_namings.count
                                      ? &diff->module_namings.items[module]
                                      : NULL;
    return naming && naming->most - naming->least > UNEVEN_NAMING;
}

/// The mean weight of the measure's samples in the current recording, or 0 if it has none.
static double period_of(const struct diff *diff, const struct measure *measure) {
    const struct amount *whole = &diff->rows.items[measure->whole].now;
    return whole->sum ? (double)whole->sum / (double)whole->count : 0;
}

struct weft_error *diff_end_recording(struct diff *diff, enum side side) {
    diff->recordings[side]++;
    while (diff->present.count) {
        struct measure *measure = &diff->measures.items[diff->present.items[--diff->present.count]];
        double period = period_of(diff, measure);
        measure->sides[side].recordings++;
        measure->sides[side].sampled += period > 0;
        measure->sides[side].periods += period;
        measure->rates += period > 0 ? 1 / period : 0;
        measure->present = false;
    }
    for (size_t i = 0; i < diff->touched.count; i++) {
        struct diff_row *row = &diff->rows.items[diff->touched.items[i]];
        double period = period_of(diff, measure_of(diff, row));
        TRY(note_naming(diff, row));
        amount_add(&row->sides[side].all, row->now);
        row->sides[side].squared_sums += (long double)row->now.sum * (long double)row->now.sum;
        row->scaled_squares += period > 0 ? row->now.squares / (period * period) : 0;
    }
    while (diff->touched.count)
        diff->rows.items[diff->touched.items[--diff->touched.count]].now = (struct amount){0};
    for (size_t i = 0; i < diff->module_namings.count; i++)
        end_naming(&diff->module_namings.items[i]);
    end_naming(&diff->wait_naming);
    return NULL;
}

uint64_t diff_mean(const struct diff *diff, const struct diff_row *row, enum side side) {
    uint32_t recordings = measure_of(diff, row)->sides[side].recordings;
    return recordings ? share_of(row->sides[side].all.sum, 1, recordings) : UNKNOWN;
}

double diff_change(const struct diff *diff, const struct diff_row *row) {
    const struct measure *measure = measure_of(diff, row);
    if (!measure_is_shared(measure))
        return NAN;
    return (double)((long double)row->sides[AFTER].all.sum / measure->sides[AFTER].recordings -
                    (long double)row->sides[BEFORE].all.sum / measure->sides[BEFORE].recordings);
}

void diff_destroy(void *data) {
    struct diff *diff = data;
    diff_names_free(&diff->names);
    arena_free(&diff->arena);
    map_free(&diff->measure_ids);
    vec_free(&diff->measures);
    vec_free(&diff->present);
    map_free(&diff->places);
    map_free(&diff->row_ids);
    vec_free(&diff->rows);
    vec_free(&diff->touched);
    vec_free(&diff->module_namings);
    vec_free(&diff->failures);
    free(diff);
}

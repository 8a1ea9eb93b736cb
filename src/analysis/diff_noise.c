/// The noise of each change, and which changes lie beyond it. docs/diff.md gives the reasoning.
#include "analysis/diff_state.h"
#include "base/student.h"

#include <math.h>

enum {
    /// Executions or waits that must carry a sum for their scatter to say how it would vary.
    FEWEST_EVENTS = 5,
    /// The degrees of freedom that a row gains if its spread is all explained by sampling.
    SAMPLING_FREEDOM = 8,
};

/// The part of the chance of a false alarm that goes to the totals, if there are other rows.
#define TOTALS_STAKE 0.2
/// A change of unknown noise is slight below this part of its measure.
#define SLIGHT_PART 0.01

static double square(double x) {
    return x * x;
}

static double recordings(const struct measure *measure, enum side side) {
    return measure->sides[side].recordings;
}

static double spare_recordings(const struct measure *measure) {
    return recordings(measure, BEFORE) + recordings(measure, AFTER) - 2;
}

/// The row's mean over all recordings. Under noise alone it says nothing of the change, so the
/// tests may depend on it.
static double level_of(const struct diff *diff, const struct diff_row *row) {
    return ((double)row->sides[BEFORE].all.sum + (double)row->sides[AFTER].all.sum) /
           (spare_recordings(measure_of(diff, row)) + 2);
}

/// The variance of the change if samples come at random: the sum of their squared weights. That is
/// too little for a side that has few samples by bad luck, so it is at least what both sides
/// together lead one to expect at each side's period.
static double sampling_variance(const struct measure *measure, const struct diff_row *row) {
    if (measure->kind != MEASURE_SAMPLED || measure->rates == 0)
        return 0;
    double seen = 0;
    double expected = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        enum side sampled = measure->sides[side].sampled ? side : (enum side)(AFTER - side);
        double period = measure->sides[sampled].periods / measure->sides[sampled].sampled;
        seen += row->sides[side].all.squares / square(recordings(measure, side));
        expected += period * row->scaled_squares / measure->rates / recordings(measure, side);
    }
    return fmax(seen, expected);
}

/// The variance of the change, by the pooled spread of each side's recordings about their mean.
static double spread_variance(const struct measure *measure, const struct diff_row *row) {
    long double squares = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        long double sum = (long double)row->sides[side].all.sum;
        squares += row->sides[side].squared_sums - sum * sum / recordings(measure, side);
    }
    return fmax((double)squares, 0) / spare_recordings(measure) *
           (1 / recordings(measure, BEFORE) + 1 / recordings(measure, AFTER));
}

/// For an exact sum with one recording a side: the scatter of its executions or waits, and of their
/// number. Programs often fix that number, so it counts only as far as the sides do differ in it.
static void estimate_from_events(struct diff_row *row) {
    const struct amount *a = &row->sides[BEFORE].all;
    const struct amount *b = &row->sides[AFTER].all;
    const struct amount *heavier = a->squares > b->squares ? a : b;
    // How many equal events would be as lumpy.
    double effective = heavier->sum ? square((double)heavier->sum) / heavier->squares : 0;
    row->error = NAN;
    if (effective < FEWEST_EVENTS)
        return;
    double variance = 0;
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct amount *amount = &row->sides[side].all;
        double count = (double)amount->count;
        if (amount->count > 1)
            variance += (amount->squares * count - square((double)amount->sum)) / (count - 1);
    }
    double count = (double)a->count + (double)b->count;
    double mean = ((double)a->sum + (double)b->sum) / count;
    variance += fmin(count, square(2 * ((double)a->count - (double)b->count))) * square(mean);
    row->error = sqrt(fmax(variance, count)); // Each value is rounded to a whole number.
    row->freedom = effective - 1;
}

/// What the rows of one measure have in common.
struct peers {
    double level;  ///< The sum of their levels.
    double excess; ///< Their variance beyond sampling, over their level squared; a mean by level.
    bool any;
};

static void add_peer(const struct diff *diff, const struct diff_row *row, struct peers *peers) {
    const struct measure *measure = measure_of(diff, row);
    double level = level_of(diff, row);
    peers->level += level;
    peers->any = true;
    if (spare_recordings(measure) > 0)
        peers->excess += (spread_variance(measure, row) - sampling_variance(measure, row)) / level;
}

static void estimate(const struct diff *diff, struct diff_row *row, const struct peers *peers) {
    const struct measure *measure = measure_of(diff, row);
    double sampling = sampling_variance(measure, row);
    if (spare_recordings(measure) > 0) {
        // This is Student's test. But the variance of sampling is known, so where neither the row
        // nor its peers show more, less depends on a spread that few recordings give poorly.
        double variance = fmax(fmax(spread_variance(measure, row), sampling), 1);
        double excess = peers->any ? peers->excess / peers->level : 0;
        double usual = sampling + excess * square(level_of(diff, row));
        row->error = sqrt(variance);
        row->freedom =
            spare_recordings(measure) + SAMPLING_FREEDOM * square(sampling / fmax(variance, usual));
    } else if (measure->kind == MEASURE_SAMPLED) {
        row->error = sqrt(fmax(sampling, 1));
        row->freedom = INFINITY;
    } else if (measure->kind == MEASURE_EXACT) {
        estimate_from_events(row);
    }
}

double diff_p_value(const struct diff *diff, const struct diff_row *row) {
    if (isnan(row->error))
        return NAN;
    return fmin(student_tails(diff_change(diff, row) / row->error, row->freedom) / row->stake, 1);
}

double diff_noise(const struct diff_row *row) {
    if (isnan(row->error))
        return NAN;
    return row->error * student_critical(FALSE_ALARM_CHANCE * row->stake, row->freedom);
}

static enum standing standing_of(const struct diff *diff, const struct diff_row *row) {
    if (!isnan(row->error))
        return diff_p_value(diff, row) < FALSE_ALARM_CHANCE ? BEYOND_NOISE : WITHIN_NOISE;
    double whole = level_of(diff, &diff->rows.items[measure_of(diff, row)->whole]);
    return fabs(diff_change(diff, row)) > SLIGHT_PART * whole ? NOISE_UNKNOWN : SLIGHT;
}

static bool is_row(const struct diff *diff, const struct diff_row *row) {
    if (!measure_is_shared(measure_of(diff, row)) || level_of(diff, row) == 0)
        return false;
    return row->key.level == ROW_WHOLE ||
           (row->key.level == ROW_COARSE) == diff_is_unevenly_named(diff, row->key.module);
}

/// How many there are to share the chance of a false alarm.
struct census {
    double totals, rows, measures;
};

/// The stakes add up to 1, which is Bonferroni's correction with weights. Half goes by level, so
/// that thousands of tiny rows do not hide a change in a large one.
static double stake_of(const struct diff *diff, const struct diff_row *row,
                       const struct census *census, const struct peers *peers) {
    if (row->key.level == ROW_WHOLE)
        return (census->rows > 0 ? TOTALS_STAKE : 1) / census->totals;
    double by_level = level_of(diff, row) / peers->level / census->measures;
    return (1 - TOTALS_STAKE) * (1 / census->rows + by_level) / 2;
}

struct weft_error *diff_judge(struct diff *diff) {
    AUTO_FREE struct peers *peers = array_new(diff->measures.count, sizeof *peers);
    TRY_ALLOC(peers);
    struct census census = {0};
    for (size_t i = 0; i < diff->rows.count; i++) {
        struct diff_row *row = &diff->rows.items[i];
        row->error = NAN;
        row->standing = is_row(diff, row) ? WITHIN_NOISE : NOT_ROW;
        if (row->standing == NOT_ROW)
            continue;
        if (row->key.level == ROW_WHOLE) {
            census.totals++;
            continue;
        }
        census.rows++;
        census.measures += !peers[row->key.measure].any;
        add_peer(diff, row, &peers[row->key.measure]);
    }
    for (size_t i = 0; i < diff->rows.count; i++) {
        struct diff_row *row = &diff->rows.items[i];
        if (row->standing == NOT_ROW)
            continue;
        estimate(diff, row, &peers[row->key.measure]);
        row->stake = stake_of(diff, row, &census, &peers[row->key.measure]);
        row->standing = standing_of(diff, row);
    }
    return NULL;
}

/// What a diff keeps of its recordings: sums by row, from which the noise can be worked out.
///
///     diff_collect --> diff_pieces --> diff_sums --> diff_noise --> diff_columns --> diff_limit
#pragma once

#include "analysis/diff_names.h"
#include "model/trace.h"
#include "table/table.h"

/// The chance, at most, that a diff of recordings which differ by noise alone flags any row.
#define FALSE_ALARM_CHANCE 0.02

/// The event that the clocks of different systems all count.
#define CPU_TIME "cpu_time"

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

/// What one row stands for, beside its measure.
enum diff_by {
    DIFF_BY_THREAD = 1 << 0,
    DIFF_BY_FUNCTION = 1 << 1,
    DIFF_BY_MODULE = 1 << 2,
    DIFF_BY_WAIT = 1 << 3,
    DIFF_BY_ALL = 1 << 4,

    DIFF_BY_CODE = DIFF_BY_FUNCTION | DIFF_BY_MODULE,
};

/// How a measure's sums come about, which decides what one recording says of their noise.
enum measure_kind {
    MEASURE_SAMPLED, ///< Weights of samples, or a number of events: they come at random.
    MEASURE_EXACT,   ///< Lengths or counts of executions and waits.
    MEASURE_TRACED,  ///< Every event is counted, in pieces whose sizes say nothing of chance.
};

/// In the order of the table.
enum standing {
    BEYOND_NOISE,
    NOISE_UNKNOWN,
    WITHIN_NOISE,
    SLIGHT,  ///< The noise is unknown, but the change is a very small part of its measure.
    NOT_ROW, ///< It cannot be compared, or other rows stand for it.
};

/// One thing that is added up: a source, a counter, or a figure of the schedule.
struct measure {
    const char *name, *event;
    const char *scope; ///< The modes that are counted, in the first recording that has it.
    enum unit unit;
    enum measure_kind kind;
    bool mixed_scopes;
    bool unweighted; ///< It counts samples whose period is unknown.
    bool has_rows;   ///< Else it has only its total.
    bool present;    ///< In the recording that is being read.
    uint32_t whole;  ///< The row of its total.
    struct {
        uint32_t recordings; ///< Those that have it.
        uint32_t sampled;    ///< Those of them that have samples of it.
        double periods;      ///< The sum of their mean weights.
    } sides[SIDES];
    double rates;                  ///< The sum, over both sides, of one over the mean weight.
    const char *headings[NOT_ROW]; ///< For text, by standing.
};

/// Some samples, executions or waits of one recording.
struct amount {
    uint64_t sum, count;
    double squares; ///< Of each one's value.
};

static inline void amount_add(struct amount *amount, struct amount more) {
    amount->sum = add_known(amount->sum, more.sum);
    amount->count += more.count;
    amount->squares += more.squares;
}

static inline struct amount amount_of(uint64_t value) {
    return (struct amount){value, 1, (double)value * (double)value};
}

enum row_level {
    ROW_PLAIN,
    ROW_COARSE, ///< Stands in for several functions, should only some recordings name them.
    ROW_WHOLE,  ///< All of a measure.
};

/// Names are ids in the diff's `names`, or NO_ID.
struct row_key {
    uint32_t thread, module, function;
    enum row_level level;
    uint32_t measure;
};

struct diff_row {
    struct row_key key;
    struct amount now; ///< In the recording that is being read.
    uint64_t visit;    ///< The last that added to `now`.
    struct {
        struct amount all;
        long double squared_sums; ///< Of each recording's sum.
    } sides[SIDES];
    double scaled_squares; ///< Both sides' `squares`, each in units of its recording's mean weight.

    // Set by diff_judge().
    enum standing standing;
    double error;   ///< The standard error of the change, or NAN if it is unknown.
    double freedom; ///< The degrees of freedom of that estimate.
    double stake;   ///< The row's part of FALSE_ALARM_CHANCE, from 0 to 1.
    bool failed;    ///< It passed the limit.
};

/// How much of some code has names, in the recordings that have enough of it to tell.
struct naming {
    uint64_t named, all; ///< In the recording that is being read.
    bool known;
    double least, most; ///< Shares, from 0 to 1.
};

struct diff {
    unsigned by;    ///< Bits of enum diff_by.
    bool inclusive; ///< Code is charged with what it calls.
    struct diff_names names;
    struct arena arena;

    struct map measure_ids;
    VEC(struct measure) measures;
    VEC(uint32_t) present; ///< The measures of the recording that is being read.
    struct map places, row_ids;
    VEC(struct diff_row) rows;
    VEC(uint32_t) touched; ///< The rows that the recording being read has added to.
    uint64_t visit;        ///< Raised for each amount, which a row takes at most once.

    VEC(struct naming) module_namings; ///< By name.
    struct naming wait_naming;

    const char *paths[SIDES]; ///< Joined by commas.
    uint32_t recordings[SIDES];
    bool with_wakeups, without_wakeups; ///< Among the recordings that have executions.

    const char *limit;      ///< The expression, or NULL.
    VEC(uint32_t) failures; ///< The rows that passed it.
    size_t excused;         ///< Rows that would have, but are within noise.
    bool judging_limit;
};

/// Adds the selected part of a trace to one side.
MUST_CHECK struct weft_error *diff_collect(struct diff *diff, const struct weft_trace *trace,
                                           const struct weft_table_options *options, enum side side,
                                           struct warnings *warnings);

/// Finds or adds the measure that recordings share by `identity`, and notes that the current one
/// has it. Its strings are copied.
MUST_CHECK struct weft_error *diff_measure(struct diff *diff, const char *identity,
                                           struct measure measure, uint32_t *ret);

/// Finds or adds a row.
MUST_CHECK struct weft_error *diff_find_row(struct diff *diff, struct row_key key, uint32_t *ret);

/// Adds to a row, unless that has been done since `visit` was raised. False if memory ran out.
MUST_CHECK static inline bool diff_charge(struct diff *diff, uint32_t id, struct amount amount) {
    struct diff_row *row = &diff->rows.items[id];
    if (row->visit == diff->visit)
        return true;
    if (UNLIKELY(!row->now.count) && !vec_push(&diff->touched, id))
        return false;
    row->visit = diff->visit;
    amount_add(&row->now, amount);
    return true;
}

/// Moves what the current recording has added over to a side.
MUST_CHECK struct weft_error *diff_end_recording(struct diff *diff, enum side side);

/// Whether a module's code, or with DIFF_BY_WAIT any wait, has names in only some recordings.
bool diff_is_unevenly_named(const struct diff *diff, uint32_t module);

/// Decides which rows there are, and how each stands to its noise.
MUST_CHECK struct weft_error *diff_judge(struct diff *diff);

/// A row's mean over the recordings of a side, rounded; UNKNOWN if none has its measure.
uint64_t diff_mean(const struct diff *diff, const struct diff_row *row, enum side side);

/// After minus before, or NAN.
double diff_change(const struct diff *diff, const struct diff_row *row);

/// The chance of such a change by noise alone, allowing for the other rows; or NAN.
double diff_p_value(const struct diff *diff, const struct diff_row *row);

/// The least change that would be beyond noise, or NAN.
double diff_noise(const struct diff_row *row);

/// Gives a table over a diff its columns, and its rows in their order: the totals if `by` is
/// DIFF_BY_ALL, and else the others.
MUST_CHECK struct weft_error *diff_fill_table(struct weft_table *table, unsigned by);

/// Warns of what makes the recordings hard to compare, and fails if nothing can be compared.
MUST_CHECK struct weft_error *diff_check(const struct diff *diff, struct warnings *warnings);

/// A copy of an error or a warning that says which recording it is about.
ERROR_RESULT struct weft_error *diff_error_about(const struct weft_error *error, const char *path);

/// Adds such copies to a list.
MUST_CHECK struct weft_error *diff_copy_warnings(const struct warnings *from, const char *path,
                                                 struct warnings *to);

/// Tests the table's rows against the diff's limit.
MUST_CHECK struct weft_error *diff_apply_limit(struct weft_table *table);

/// Frees the diff itself too.
void diff_destroy(void *data);

static inline const struct measure *measure_of(const struct diff *diff,
                                               const struct diff_row *row) {
    return &diff->measures.items[row->key.measure];
}

static inline bool measure_is_shared(const struct measure *measure) {
    return measure->sides[BEFORE].recordings && measure->sides[AFTER].recordings;
}

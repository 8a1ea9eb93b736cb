/// What a change of CPU costs each thread: its executions just after one, against its others.
#include "analysis/event_columns.h"
#include "analysis/grouping.h"
#include "analysis/tables.h"
#include "pmu/event_name.h"

enum side {
    MIGRATED,
    OTHER,
    NEITHER,
};

/// What one row compares: the duration, a counter, or the ratio of two counters.
struct measure {
    const char *name;
    uint32_t event, divisor; ///< NO_ID for the duration, and for no ratio.
    unsigned scale;
};

/// Over the executions in which the measure is known.
struct sums {
    uint64_t executions, total, divisor;
    uint64_t timed_total, time; ///< Over those whose duration is known too.
};

/// Each group has a row for each measure.
struct migrations {
    struct grouping grouping;
    VEC(struct measure) measures;
    VEC(struct sums) sums; ///< By row and side.
};

static uint32_t find_event(const struct event_list *events, const char *name) {
    for (uint32_t id = 0; id < events->list.count; id++) {
        if (strcmp(events->list.items[id].name, name) == 0)
            return id;
    }
    return NO_ID;
}

static struct weft_error *list_measures(struct migrations *all, const struct event_list *events) {
    TRY_ALLOC(vec_push(&all->measures, (struct measure){"duration_ns", NO_ID, NO_ID, 1}));
    for (uint32_t id = 0; id < events->list.count; id++)
        TRY_ALLOC(
            vec_push(&all->measures, (struct measure){events->list.items[id].name, id, NO_ID, 1}));
    for (const struct event_ratio *ratio = event_ratios; ratio->name; ratio++) {
        struct measure measure = {ratio->name, find_event(events, ratio->numerator),
                                  find_event(events, ratio->denominator), ratio->scale};
        if (measure.event != NO_ID && measure.divisor != NO_ID &&
            events->list.items[measure.event].scope == events->list.items[measure.divisor].scope)
            TRY_ALLOC(vec_push(&all->measures, measure));
    }
    return NULL;
}

static void add_execution(const struct weft_trace *trace, uint32_t id, uint64_t duration,
                          const struct measure *measure, struct sums *sums) {
    uint64_t value =
        measure->event == NO_ID ? duration : execution_count(trace, id, measure->event);
    uint64_t divisor = measure->divisor == NO_ID ? 1 : execution_count(trace, id, measure->divisor);
    if (value == UNKNOWN || divisor == UNKNOWN)
        return;
    sums->executions++;
    sums->total = add_known(sums->total, value);
    sums->divisor = add_known(sums->divisor, divisor);
    if (duration != UNKNOWN) {
        sums->timed_total = add_known(sums->timed_total, value);
        sums->time = add_known(sums->time, duration);
    }
}

/// An execution with no known one before it is neither kind, and one that is cut or has lost events
/// says nothing.
static enum side side_of(const struct selection *s, uint32_t id, struct slice slice) {
    const struct executions *executions = &s->trace->executions;
    uint32_t cpu = series_id(&executions->cpu, id);
    uint32_t previous_cpu = series_id(&executions->cpu, series_id(&executions->previous, id));
    if (cpu == NO_ID || previous_cpu == NO_ID || !slice.selected || slice.cut ||
        execution_quality(executions, id) == QUALITY_UPPER_BOUND ||
        execution_follows_unseen(executions, id) || !selection_admits_execution(s, id))
        return NEITHER;
    return cpu == previous_cpu ? OTHER : MIGRATED;
}

static uint32_t group_of(struct migrations *all, uint32_t id) {
    const struct executions *executions = &all->grouping.selection.trace->executions;
    return grouping_find(&all->grouping, series_id(&executions->thread, id),
                         series_id(&executions->cpu, id));
}

/// Refuses a table that is too large before it is filled, which would take gigabytes.
static struct weft_error *check_size(struct migrations *all) {
    const struct selection *s = &all->grouping.selection;
    if (table_size_fits(s->trace->executions.count, all->measures.count))
        return NULL;
    for (uint32_t id = 0; id < s->trace->executions.count; id++) {
        if (side_of(s, id, selection_slice_execution(s, id)) != NEITHER)
            TRY_ALLOC(group_of(all, id) != NO_ID);
    }
    return check_table_size(all->grouping.groups.count, all->measures.count);
}

static struct weft_error *collect(struct migrations *all) {
    const struct selection *s = &all->grouping.selection;
    size_t count = s->trace->executions.count;
    for (uint32_t id = 0; id < count; id++) {
        TRY(progress_step(&s->progress, "adding up executions", id, count));
        struct slice slice = selection_slice_execution(s, id);
        enum side side = side_of(s, id, slice);
        if (side == NEITHER)
            continue;
        uint32_t group = group_of(all, id);
        size_t first = group * all->measures.count;
        TRY_ALLOC(group != NO_ID && vec_extend(&all->sums, 2 * (first + all->measures.count)));
        for (size_t i = 0; i < all->measures.count; i++)
            add_execution(s->trace, id, slice.length, &all->measures.items[i],
                          &all->sums.items[2 * (first + i) + side]);
    }
    for (size_t group = 0, row = 0; group < all->grouping.groups.count; group++) {
        for (size_t i = 0; i < all->measures.count; i++)
            TRY_ALLOC(series_set(&all->grouping.of_row, row++, group));
    }
    return NULL;
}

static const struct measure *measure_of(const struct migrations *all, uint32_t row) {
    return &all->measures.items[row % all->measures.count];
}

static const struct sums *sums_of(const struct migrations *all, uint32_t row, size_t side) {
    return &all->sums.items[2 * (size_t)row + side];
}

static struct weft_cell get_name(void *data, uint32_t row, size_t arg) {
    (void)arg;
    return cell_text(measure_of(data, row)->name);
}

static struct weft_cell get_executions(void *data, uint32_t row, size_t side) {
    return cell_uint(sums_of(data, row, side)->executions);
}

/// The thread's first row is its durations.
static struct weft_cell get_moves(void *data, uint32_t row, size_t arg) {
    const struct migrations *all = data;
    return get_executions(data, row - row % (uint32_t)all->measures.count, arg);
}

static struct weft_cell get_mean(void *data, uint32_t row, size_t side) {
    const struct sums *sums = sums_of(data, row, side);
    return sums->divisor ? cell_real((double)sums->total * measure_of(data, row)->scale /
                                     (double)sums->divisor)
                         : cell_null();
}

static bool is_counter(const struct measure *measure) {
    return measure->event != NO_ID && measure->divisor == NO_ID;
}

static enum unit get_unit(void *data, uint32_t row) {
    const struct measure *measure = measure_of(data, row);
    const struct weft_trace *trace = ((struct migrations *)data)->grouping.selection.trace;
    if (is_counter(measure))
        return event_unit(&trace->counter_events.list.items[measure->event]);
    return measure->event == NO_ID ? UNIT_NS : UNIT_NONE;
}

static struct weft_cell get_rate(void *data, uint32_t row, size_t side) {
    const struct sums *sums = sums_of(data, row, side);
    return is_counter(measure_of(data, row)) && sums->time
               ? cell_real((double)sums->timed_total * 1e6 / (double)sums->time)
               : cell_null();
}

static struct weft_cell get_total(void *data, uint32_t row, size_t side) {
    const struct sums *sums = sums_of(data, row, side);
    return sums->executions && measure_of(data, row)->divisor == NO_ID ? cell_uint(sums->total)
                                                                       : cell_null();
}

static const struct column first_columns[] = {
    {"counter", WEFT_TEXT, UNIT_NONE, "what is compared: the duration, a counter or a ratio",
     get_name},
    {"migrated_executions", WEFT_UINT, UNIT_COUNT, "executions just after a change of CPU",
     get_executions, MIGRATED},
    {"other_executions", WEFT_UINT, UNIT_COUNT, "executions on the same CPU as before",
     get_executions, OTHER},
    {"migrated", WEFT_REAL, UNIT_COUNT, "the mean of the first kind, or the ratio of its sums",
     get_mean, MIGRATED, COLUMN_ROW_UNIT},
    {"other", WEFT_REAL, UNIT_COUNT, "the same for the second kind", get_mean, OTHER,
     COLUMN_ROW_UNIT},
};

static const struct column percent_column = {"percent", WEFT_REAL, UNIT_PERCENT,
                                             "by how many percent the first exceeds the second"};

static const struct column last_columns[] = {
    {"migrated_per_ms", WEFT_REAL, UNIT_COUNT, "the count for each millisecond on a CPU", get_rate,
     MIGRATED},
    {"other_per_ms", WEFT_REAL, UNIT_COUNT, "the same for the second kind", get_rate, OTHER},
    {"migrated_total", WEFT_UINT, UNIT_COUNT, "the sum over the first kind", get_total, MIGRATED,
     COLUMN_DETAIL},
    {"other_total", WEFT_UINT, UNIT_COUNT, "the sum over the second kind", get_total, OTHER,
     COLUMN_DETAIL},
    {"moves", WEFT_UINT, UNIT_COUNT,
     "migrated executions of known length, in all the thread's rows", get_moves, MIGRATED,
     COLUMN_OPT_IN},
};

static void free_data(void *data) {
    struct migrations *all = data;
    grouping_free(&all->grouping);
    vec_free(&all->measures);
    vec_free(&all->sums);
}

struct weft_error *migrations_table(const struct weft_trace *trace,
                                    const struct weft_table_options *options,
                                    struct weft_table *table) {
    unsigned keys = BY_THREAD;
    TRY(by_parse(options->by, BY_OWNER, &keys));
    struct migrations *all = table_new_data(table, sizeof *all, free_data);
    TRY_ALLOC(all);
    TRY(grouping_init(&all->grouping, trace, options, keys));
    TRY(list_measures(all, &trace->counter_events));
    TRY(check_size(all));
    TRY(collect(all));
    table_set_rows(table, NULL, all->sums.count / 2);

    table->row_unit = get_unit;
    TRY(add_group_columns(table, keys));
    TRY(table_add_columns(table, first_columns, COUNT_OF(first_columns)));
    TRY(table_add_formula(table, &percent_column, "100 * (migrated / other - 1)"));
    TRY(table_add_columns(table, last_columns, COUNT_OF(last_columns)));
    // The threads that moved most come first, each with its rows together.
    TRY(table_apply(table, &(struct table_shape){.sort = "moves"}));
    return selection_explain_empty(&all->grouping.selection, options, table);
}

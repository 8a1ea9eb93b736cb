/// The table of threads, or of the processes, names or CPUs that they are folded into.
#include "analysis/event_columns.h"
#include "analysis/profile.h"
#include "analysis/tables.h"
#include "analysis/thread_totals.h"

enum {
    SHOWN_SOURCES = 6, ///< In text.
};

static const uint64_t *row_of(const void *data, uint32_t row) {
    const struct thread_totals *totals = data;
    return &totals->cells.items[row * totals->width];
}

static struct weft_cell get_total(void *data, uint32_t row, size_t total) {
    return cell_uint(row_of(data, row)[total]);
}

static struct weft_cell get_count(void *data, uint32_t row, size_t event) {
    return get_total(data, row, total_of_counter(event));
}

static struct weft_cell get_share(void *data, uint32_t row, size_t share) {
    return topdown_item_cell(&((struct thread_totals *)data)->topdown, row, share);
}

static struct weft_cell get_quality(void *data, uint32_t row, size_t arg) {
    (void)arg;
    return cell_text(quality_name((enum quality)row_of(data, row)[TOTAL_QUALITY]));
}

static struct weft_cell get_unknown_time(void *data, uint32_t row, size_t arg) {
    (void)arg;
    const uint64_t *totals = row_of(data, row);
    uint64_t known = add_known(add_known(0, totals[TOTAL_ON_CPU]), totals[TOTAL_READY]);
    known = add_known(add_known(known, totals[TOTAL_SLEEPING]), totals[TOTAL_UNINTERRUPTIBLE]);
    uint64_t lifetime = totals[TOTAL_LIFETIME];
    return lifetime == UNKNOWN ? cell_null() : cell_uint(lifetime - MIN(known, lifetime));
}

static const struct column fold_column = {
    "threads", WEFT_UINT, UNIT_COUNT, "how many threads the row holds", get_total, TOTAL_THREADS};

static const struct column first_columns[] = {
    {"executions", WEFT_UINT, UNIT_COUNT, "runs on a CPU", get_total, TOTAL_EXECUTIONS},
    {"on_cpu_ns", WEFT_UINT, UNIT_NS, "the length of those whose start and end are known",
     get_total, TOTAL_ON_CPU},
    {"ready_ns", WEFT_UINT, UNIT_NS, "the time runnable before them, waiting for a CPU", get_total,
     TOTAL_READY},
    {"wait_ns", WEFT_UINT, UNIT_NS, "the time blocked before them", get_total, TOTAL_WAIT},
};

static const struct column migrations_column = {
    "migrations", WEFT_UINT,       UNIT_COUNT, "executions on another CPU than the one before",
    get_total,    TOTAL_MIGRATIONS};

static const struct column samples_column = {
    "samples",  WEFT_UINT,
    UNIT_COUNT, "its rows in 'weft samples': of all sources, those taken at switches too",
    get_total,  TOTAL_SAMPLES};

static const struct column last_columns[] = {
    {"counts", WEFT_TEXT, UNIT_NONE, "the worst among its counts: exact, estimated or upper-bound",
     get_quality},
    {"preemptions", WEFT_UINT, UNIT_COUNT, "executions that ended while it was still runnable",
     get_total, TOTAL_PREEMPTIONS, COLUMN_DETAIL},
    {"partial_executions", WEFT_UINT, UNIT_COUNT,
     "executions of unknown length, which on_cpu_ns lacks", get_total, TOTAL_PARTIAL,
     COLUMN_DETAIL},
    {"uncounted_executions", WEFT_UINT, UNIT_COUNT,
     "executions with no deltas, which the counters lack", get_total, TOTAL_UNCOUNTED,
     COLUMN_DETAIL},
    {"lifetime_ns", WEFT_UINT, UNIT_NS,
     "its life within the trace: on_cpu_ns, ready_ns and the next three", get_total, TOTAL_LIFETIME,
     COLUMN_DETAIL},
    {"sleeping_ns", WEFT_UINT, UNIT_NS, "the time blocked, unless known to be uninterruptible",
     get_total, TOTAL_SLEEPING, COLUMN_DETAIL},
    {"uninterruptible_ns", WEFT_UINT, UNIT_NS, "the time blocked uninterruptibly, mostly on I/O",
     get_total, TOTAL_UNINTERRUPTIBLE, COLUMN_DETAIL},
    {"unknown_ns", WEFT_UINT, UNIT_NS, "the time for which the trace gives no state",
     get_unknown_time, 0, COLUMN_DETAIL},
};

static uint64_t column_sum(const struct thread_totals *totals, size_t total) {
    uint64_t sum = 0;
    for (size_t at = total; at < totals->cells.count; at += totals->width)
        sum = add_known(sum, totals->cells.items[at]);
    return sum;
}

/// Whether there are more samples than a profile rests on: those taken at switches, or one for each
/// counter of a group.
static bool samples_are_inflated(const struct selection *s) {
    for (size_t i = 0; i < s->trace->sources.count; i++) {
        const struct source *source = &s->trace->sources.items[i];
        if (s->sources[i] && source->samples && (source->at_switch || source->from_reads))
            return true;
    }
    return false;
}

/// Sampled totals stand in for counters in a trace that has none, and are otherwise a detail.
static struct weft_error *add_source_columns(struct weft_table *table,
                                             const struct thread_totals *totals,
                                             const struct profile_events *events) {
    const struct weft_trace *trace = totals->grouping.selection.trace;
    // Text would mislead with an inflated number, so it shows the primary event's instead.
    bool inflated = samples_are_inflated(&totals->grouping.selection);
    struct column samples = samples_column;
    samples.flags = inflated ? COLUMN_DETAIL : 0;
    TRY(table_add_columns(table, &samples, 1));
    for (size_t i = 0; i < events->count; i++) {
        unsigned flags = trace->counters.count || i >= SHOWN_SOURCES ? COLUMN_DETAIL : 0;
        const struct event *event = &trace->source_events.list.items[events->ids[i]];
        size_t total = total_of_source(trace, events->ids[i]);
        TRY(add_event_column(table, event, "_weight",
                             (struct column){NULL, WEFT_UINT, event_unit(event),
                                             "the weight of this source's samples", get_total,
                                             total + 1, flags, column_sum(totals, total + 1)}));
        TRY(add_event_column(table, event, "_samples",
                             (struct column){NULL, WEFT_UINT, UNIT_COUNT, "their number", get_total,
                                             total, inflated && i == 0 ? 0 : COLUMN_DETAIL}));
    }
    return add_ratio_columns(table, &trace->source_events,
                             (struct ratio_columns){"_weight", "", COLUMN_ESTIMATE});
}

/// The busiest come first, by the best measure that each row has.
static struct weft_error *sort_rows(struct weft_table *table, const struct weft_trace *trace,
                                    const struct profile_events *events) {
    AUTO(strbuf_free) struct strbuf keys = {0};
    if (trace->executions.start.count)
        strbuf_add(&keys, "on_cpu_ns,");
    if (events->count && !(trace->executions.start.count && trace->counters.count))
        strbuf_printf(&keys, "%s_weight,", trace->source_events.list.items[events->ids[0]].name);
    for (size_t i = 0; i < MIN(trace->counter_events.list.count, 2); i++)
        strbuf_printf(&keys, "%s,", trace->counter_events.list.items[i].name);
    strbuf_add(&keys, "samples");
    TRY_ALLOC(!keys.failed);
    return table_apply(table, &(struct table_shape){.sort = keys.data});
}

static struct weft_error *add_columns(struct weft_table *table,
                                      const struct thread_totals *totals) {
    const struct weft_trace *trace = totals->grouping.selection.trace;
    AUTO(profile_events_free) struct profile_events events = {0};
    TRY(profile_events_find(&totals->grouping.selection, &events));
    TRY(add_group_columns(table, totals->grouping.keys));
    if (!(totals->grouping.keys & BY_THREAD))
        TRY(table_add_columns(table, &fold_column, 1));
    TRY(table_add_columns(table, first_columns, COUNT_OF(first_columns)));
    TRY(add_known_share_columns(table, &totals->topdown, get_share));
    explain_absent_counts(table, trace);
    TRY(add_counter_columns(table, &trace->counter_events, get_count));
    TRY(table_add_columns(table, &migrations_column, 1));
    TRY(add_source_columns(table, totals, &events));
    TRY(table_add_columns(table, last_columns, COUNT_OF(last_columns)));
    return sort_rows(table, trace, &events);
}

static void free_data(void *data) {
    thread_totals_free(data);
}

struct weft_error *threads_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    unsigned keys = BY_THREAD;
    TRY(by_parse(options->by, BY_OWNER, &keys));
    struct thread_totals *totals = table_new_data(table, sizeof *totals, free_data);
    TRY_ALLOC(totals);
    TRY(grouping_init(&totals->grouping, trace, options, keys));
    TRY(topdown_sums_init(&totals->topdown, trace, options->model, FROM_COUNTERS));
    TRY(thread_totals_compute(totals));
    table_set_rows(table, NULL, totals->grouping.groups.count);
    TRY(add_columns(table, totals));
    TRY(grouping_warn_of_cpus(table));
    return selection_explain_empty(&totals->grouping.selection, options, table);
}

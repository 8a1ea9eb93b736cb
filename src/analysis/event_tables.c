/// The tables of a trace's sources and counters, with their totals over the selection and idle.
#include "analysis/selection.h"
#include "analysis/tables.h"

struct event_total {
    uint64_t samples, stacks, weight;
    enum quality quality;
};

struct event_totals {
    struct selection selection;
    struct event_total *rows;
};

static void free_data(void *data) {
    struct event_totals *totals = data;
    selection_free(&totals->selection);
    free(totals->rows);
}

static struct weft_error *start_table(const struct weft_trace *trace,
                                      const struct weft_table_options *options, size_t rows,
                                      struct weft_table *table) {
    struct event_totals *totals = table_new_data(table, sizeof *totals, free_data);
    TRY_ALLOC(totals);
    table_set_rows(table, NULL, rows);
    TRY_ALLOC(totals->rows = array_new(rows, sizeof *totals->rows));
    struct weft_table_options with_idle = *options;
    with_idle.idle = true;
    return selection_init(&totals->selection, trace, &with_idle);
}

enum event_field {
    NAME,
    EVENT,
    SAMPLE_COUNT,
    WEIGHT,
    STACKS,
    AT_SWITCH,
    QUALITY,
};

static struct weft_cell get_source(void *data, uint32_t row, size_t field) {
    const struct event_totals *totals = data;
    const struct weft_trace *trace = totals->selection.trace;
    const struct source *source = &trace->sources.items[row];
    switch (field) {
    case NAME:
        return cell_text(source->name);
    case EVENT:
        return cell_text(trace->source_events.list.items[source->event].name);
    case SAMPLE_COUNT:
        return cell_uint(totals->rows[row].samples);
    case WEIGHT:
        return source->weight == UNKNOWN ? cell_null() : cell_uint(totals->rows[row].weight);
    case STACKS:
        return cell_uint(totals->rows[row].stacks);
    default:
        return cell_bool(source->at_switch);
    }
}

static const struct column source_columns[] = {
    {"name", WEFT_TEXT, UNIT_NONE, "as the trace spells it", get_source, NAME},
    {"event", WEFT_TEXT, UNIT_NONE, "the common name, which its columns start with", get_source,
     EVENT},
    {"samples", WEFT_UINT, UNIT_COUNT, "how many samples it has", get_source, SAMPLE_COUNT},
    {"weight", WEFT_UINT, UNIT_COUNT, "the events that they stand for", get_source, WEIGHT},
    {"stacks", WEFT_UINT, UNIT_COUNT, "how many of them have a call chain", get_source, STACKS},
    {"at_switch", WEFT_BOOL, UNIT_NONE, "whether they were taken at context switches", get_source,
     AT_SWITCH},
};

static bool is_selected_source(void *data, uint32_t row) {
    return ((const struct event_totals *)data)->selection.sources[row];
}

static struct weft_error *add_samples(struct event_totals *totals) {
    const struct samples *all = &totals->selection.trace->samples;
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(progress_step(&totals->selection.progress, "counting samples", id, all->count));
        if (!selection_has_sample(&totals->selection, id))
            continue;
        struct event_total *total = &totals->rows[series_id(&all->source, id)];
        uint64_t count = sample_occurrences(totals->selection.trace, id);
        total->samples += count;
        total->stacks += series_get(&all->flags, id) & SAMPLE_HAS_CHAIN ? count : 0;
        total->weight = add_known(total->weight, selection_weight(&totals->selection, id));
    }
    return NULL;
}

struct weft_error *sources_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    TRY(start_table(trace, options, trace->sources.count, table));
    TRY(add_samples(table->data));
    TRY(table_add_columns(table, source_columns, COUNT_OF(source_columns)));
    return table_keep_rows(table, is_selected_source);
}

static void add_count(struct event_total *total, struct slice slice, uint64_t count,
                      enum quality quality) {
    if (!slice.selected || count == UNKNOWN)
        return;
    total->weight = add_known(total->weight, slice_share(&slice, count));
    total->quality = MAX(total->quality, slice_quality(&slice, quality));
}

static struct weft_error *add_counts(struct event_totals *totals) {
    const struct selection *s = &totals->selection;
    const struct weft_trace *trace = s->trace;
    for (size_t i = 0; i < trace->counters.count; i++) {
        const struct series *deltas = &trace->counters.items[i].deltas;
        totals->rows[i].weight = UNKNOWN;
        for (uint32_t id = 0; id < deltas->count; id++) {
            TRY(progress_step(&s->progress, "adding up counts", id, deltas->count));
            if (selection_admits_execution(s, id))
                add_count(&totals->rows[i], selection_slice_execution(s, id),
                          series_get(deltas, id), execution_quality(&trace->executions, id));
        }
    }
    for (size_t i = 0; i < trace->tallies.count; i++) {
        const struct tally *tally = &trace->tallies.items[i];
        add_count(&totals->rows[tally->counter], selection_slice_tally(s, tally), tally->value,
                  tally->quality);
    }
    return NULL;
}

static struct weft_cell get_counter(void *data, uint32_t row, size_t field) {
    const struct event_totals *totals = data;
    const struct weft_trace *trace = totals->selection.trace;
    const struct counter *counter = &trace->counters.items[row];
    switch (field) {
    case NAME:
        return cell_text(counter->raw_name);
    case EVENT:
        return cell_text(trace->counter_events.list.items[counter->event].name);
    case WEIGHT:
        return cell_uint(totals->rows[row].weight);
    default:
        return cell_text(quality_name(totals->rows[row].quality));
    }
}

static const struct column counter_columns[] = {
    {"name", WEFT_TEXT, UNIT_NONE, "the common name, which is its column", get_counter, EVENT},
    {"raw_name", WEFT_TEXT, UNIT_NONE, "as the trace spells it", get_counter, NAME},
    {"total", WEFT_UINT, UNIT_COUNT, "the sum over the selected threads and idle", get_counter,
     WEIGHT},
    {"counts", WEFT_TEXT, UNIT_NONE, "the worst among them: exact, estimated or upper-bound",
     get_counter, QUALITY},
};

struct weft_error *counters_table(const struct weft_trace *trace,
                                  const struct weft_table_options *options,
                                  struct weft_table *table) {
    TRY(start_table(trace, options, trace->counters.count, table));
    TRY(add_counts(table->data));
    return table_add_columns(table, counter_columns, COUNT_OF(counter_columns));
}

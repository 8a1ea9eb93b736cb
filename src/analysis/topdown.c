/// The table of top-down shares for each thread, execution, function, CPU or slice of time.
#include "analysis/topdown.h"

#include "analysis/place_cells.h"
#include "analysis/tables.h"
#include "table/quantity.h"

enum {
    MOST_INTERVALS = 1000000,
    ALLOWED_KEYS = BY_OWNER | BY_FUNCTION | BY_EXECUTION,
};

static struct weft_error *parse_keys(const struct weft_table_options *options, unsigned *keys) {
    *keys = options->interval ? 0 : BY_THREAD;
    TRY(by_parse(options->by, ALLOWED_KEYS, keys));
    if ((*keys & BY_EXECUTION) && ((*keys & BY_FUNCTION) || options->interval))
        return error_usage("choose executions with --during instead",
                           "--by execution cannot be split further");
    *keys |= *keys & BY_EXECUTION ? BY_THREAD | BY_CPU : 0;
    return NULL;
}

unsigned topdown_skip(const struct weft_table_options *options) {
    unsigned keys = 0;
    error_destroy(parse_keys(options, &keys)); // The table will report it.
    if (keys & BY_FUNCTION)
        return WEFT_SKIP_STACKS;
    bool splits_threads = (keys & BY_CPU) || options->interval || options->time ||
                          options->during || options->cpu || options->comm;
    return WEFT_SKIP_CODE | (splits_threads ? 0U : WEFT_SKIP_SAMPLE_TIMES);
}

struct weft_error *need_topdown(const struct weft_trace *trace,
                                const struct weft_table_options *options) {
    unsigned keys = 0;
    TRY(parse_keys(options, &keys));
    struct topdown_setup setup;
    TRY(topdown_setup_init(&setup, trace, options->model));
    if (!setup.count)
        return topdown_no_model(trace, &setup, options->model);
    if (keys & BY_EXECUTION)
        TRY(need_executions(trace, options));
    struct error_context context = {.file = trace->path, .remedy = "run perf stat with -I"};
    if (options->interval && trace->start == UNKNOWN)
        return error_create(WEFT_ERROR_NO_DATA, &context, "the counts have no times");
    context.remedy = "record with 'weft record --topdown'";
    if ((keys & BY_FUNCTION) && topdown_best_view(&setup, FROM_SAMPLES) != FROM_SAMPLES)
        return error_create(WEFT_ERROR_NO_DATA, &context,
                            "the top-down events were not read in samples, so they have no "
                            "functions");
    return NULL;
}

// Rows -------------------------------------------------------------------------------------------

static struct weft_error *set_interval(struct topdown_rows *rows, const char *text) {
    const struct selection *s = &rows->grouping.selection;
    TRY(quantity_parse_ns(text, &rows->interval));
    rows->first_time = MAX(s->from, s->trace->start);
    uint64_t last_time = MAX(MIN(s->to, s->trace->end), rows->first_time);
    if (!rows->interval || (last_time - rows->first_time) / rows->interval >= MOST_INTERVALS)
        return error_usage("give a longer one, or choose a part with --time",
                           "--interval %s would make more than a million slices", text);
    return NULL;
}

static struct weft_error *add_to_item(struct topdown_rows *rows, uint32_t subject,
                                      struct topdown_item item, const struct topdown_piece *piece,
                                      const struct slice *slice) {
    uint32_t id = rows->interval ? map_intern(&rows->item_ids, subject, item.interval) : subject;
    TRY_ALLOC(id < NO_ID / MOST_CORE_KINDS &&
              (id < rows->items.count || vec_push(&rows->items, item)));
    TRY_ALLOC(series_set(&rows->grouping.of_row, topdown_entry(&rows->sums, id, piece->core),
                         item.group));
    return topdown_add(&rows->sums, id, piece, slice);
}

static uint32_t interval_of(const struct topdown_rows *rows, uint64_t time) {
    uint64_t interval = (MAX(time, rows->first_time) - rows->first_time) / rows->interval;
    return (uint32_t)MIN(interval, MOST_INTERVALS);
}

/// Shares a piece out among the slices of time that it lies in.
static struct weft_error *add_to_intervals(struct topdown_rows *rows, uint32_t subject,
                                           struct topdown_item item,
                                           const struct topdown_piece *piece) {
    const struct slice *whole = &piece->slice;
    if (whole->length == UNKNOWN || !whole->length) {
        uint64_t time = MIN(whole->start, whole->end);
        item.interval = interval_of(rows, time);
        return time == UNKNOWN ? NULL : add_to_item(rows, subject, item, piece, whole);
    }
    uint32_t last = interval_of(rows, whole->end - 1);
    for (item.interval = interval_of(rows, whole->start); item.interval <= last; item.interval++) {
        uint64_t start = rows->first_time + item.interval * rows->interval;
        struct slice part = *whole;
        part.length = MIN(whole->end, add_known(start, rows->interval)) - MAX(whole->start, start);
        part.cut = part.length != part.whole;
        TRY(add_to_item(rows, subject, item, piece, &part));
    }
    return NULL;
}

/// Fills in what the piece stands for, and numbers that from 0 in order of appearance, as groups
/// are. NO_ID if memory ran out.
static uint32_t find_subject(struct topdown_rows *rows, const struct topdown_piece *piece,
                             struct topdown_item *item) {
    if (rows->grouping.keys & BY_FUNCTION) {
        const struct code *code = &rows->grouping.selection.trace->code;
        item->place = walk_start(code, piece->stack).place;
        uint32_t function = item->place == NO_ID ? NO_ID : code->places.items[item->place].function;
        return map_intern(&rows->by_function, item->group, function);
    }
    if (!(rows->grouping.keys & BY_EXECUTION))
        return item->group;
    item->execution = piece->execution;
    uint32_t subject =
        MIN(series_id(&rows->by_execution, piece->execution), (uint32_t)rows->items.count);
    return series_set(&rows->by_execution, piece->execution, subject) ? subject : NO_ID;
}

static struct weft_error *add_piece(void *context, const struct topdown_piece *piece) {
    struct topdown_rows *rows = context;
    struct topdown_item item = {.group = grouping_find(&rows->grouping, piece->thread, piece->cpu)};
    uint32_t subject = find_subject(rows, piece, &item);
    TRY_ALLOC(item.group != NO_ID && subject != NO_ID);
    return rows->interval ? add_to_intervals(rows, subject, item, piece)
                          : add_to_item(rows, subject, item, piece, &piece->slice);
}

/// On a hybrid CPU, a thread's counters read 0 on the kind of core where it did not run.
static bool has_counts(void *data, uint32_t row) {
    const struct topdown_sums *sums = &((struct topdown_rows *)data)->sums;
    return series_get(&sums->quality, row) != UNKNOWN &&
           !(sums->setup.is_hybrid && topdown_entry_shares(sums, row).slots == 0);
}

// Columns ----------------------------------------------------------------------------------------

static const struct topdown_item *item_of(const struct topdown_rows *rows, uint32_t row) {
    return &rows->items.items[row / rows->sums.setup.count];
}

static const struct shares *shares_of(struct topdown_rows *rows, uint32_t row) {
    if (rows->cached_row != row + 1) {
        rows->cached_row = row + 1;
        rows->cached = topdown_entry_shares(&rows->sums, row);
    }
    return &rows->cached;
}

static struct weft_cell get_share(void *data, uint32_t row, size_t share) {
    return cell_real(shares_of(data, row)->percent[share]);
}

static struct weft_cell get_place(void *data, uint32_t row, size_t field) {
    const struct topdown_rows *rows = data;
    return place_cell(&rows->grouping.selection.trace->code, item_of(rows, row)->place, field);
}

enum field {
    EXECUTION,
    START,
    DURATION,
    CORE_TYPE,
    MODEL,
    SLOTS,
    COUNTS,
};

static struct weft_cell get_time(void *data, uint32_t row, size_t field) {
    const struct topdown_rows *rows = data;
    const struct selection *s = &rows->grouping.selection;
    if (rows->interval) {
        uint64_t start = rows->first_time + item_of(rows, row)->interval * rows->interval;
        uint64_t left = MAX(MIN(s->to, s->trace->end), start) - start;
        return field == START ? selection_time_cell(s, start)
                              : cell_uint(MIN(rows->interval, left));
    }
    struct slice slice = selection_slice_execution(s, item_of(rows, row)->execution);
    return field == START ? selection_time_cell(s, slice.start) : cell_uint(slice.length);
}

static struct weft_cell get_fact(void *data, uint32_t row, size_t field) {
    const struct topdown_rows *rows = data;
    const struct topdown_setup *setup = &rows->sums.setup;
    switch (field) {
    case EXECUTION:
        return cell_id(item_of(rows, row)->execution);
    case CORE_TYPE:
        return cell_text(setup->is_hybrid ? setup->cores[row % setup->count].kind : NULL);
    case MODEL:
        return cell_text(setup->cores[row % setup->count].model->name);
    case SLOTS: {
        double slots = shares_of(data, row)->slots;
        return slots < (double)UNKNOWN ? cell_uint((uint64_t)(slots + 0.5)) : cell_null();
    }
    default:
        return cell_text(quality_name(topdown_entry_quality(&rows->sums, row)));
    }
}

static const struct column execution_column = {
    "execution", WEFT_UINT, UNIT_NONE, "its id in the table of executions", get_fact, EXECUTION};

static const struct column time_columns[] = {
    {"start_ns", WEFT_UINT, UNIT_TIME, "when it began", get_time, START},
    {"duration_ns", WEFT_UINT, UNIT_NS, "its length", get_time, DURATION, COLUMN_DETAIL},
};

static const struct column function_columns[] = {
    {"function", WEFT_TEXT, UNIT_NONE, "the function; null for all of a module's unnamed code",
     get_place, PLACE_FUNCTION, COLUMN_SYMBOL},
    {"module", WEFT_TEXT, UNIT_NONE, "the program or library", get_place, PLACE_MODULE},
};

static const struct column first_columns[] = {
    {"core_type", WEFT_TEXT, UNIT_NONE, "on a hybrid CPU, the kind of core; each has its own row",
     get_fact, CORE_TYPE},
    {"slots", WEFT_UINT, UNIT_COUNT, "chances to issue a micro-op, which the shares divide",
     get_fact, SLOTS},
};

static const struct column last_columns[] = {
    {"counts", WEFT_TEXT, UNIT_NONE, "the worst among its counts: exact, estimated or upper-bound",
     get_fact, COUNTS, COLUMN_DETAIL},
    {"model", WEFT_TEXT, UNIT_NONE, "whose formulas were used", get_fact, MODEL, COLUMN_DETAIL},
};

/// Shares that were not asked for can still be sorted and filtered by.
static struct weft_error *add_share_columns(struct weft_table *table) {
    const struct topdown_rows *rows = table->data;
    bool is_estimate = false;
    for (size_t i = 0; i < table->row_count && !is_estimate; i++)
        is_estimate = topdown_entry_quality(&rows->sums, table_row_id(table, i)) > QUALITY_EXACT;
    for (enum share share = 0; share < SHARES; share++) {
        struct column column = topdown_column(&rows->sums, share, get_share);
        column.flags |= is_estimate ? COLUMN_ESTIMATE : 0;
        if (share == SHARE_SMT_CONTENTION ? !topdown_has_contention(&rows->sums.setup)
                                          : share >= LEVEL_1_SHARES && rows->level < 2)
            column.flags |= COLUMN_OPT_IN;
        TRY(table_add_columns(table, &column, 1));
    }
    return NULL;
}

static struct weft_error *add_columns(struct weft_table *table) {
    const struct topdown_rows *rows = table->data;
    unsigned keys = rows->grouping.keys;
    if (keys & BY_EXECUTION)
        TRY(table_add_columns(table, &execution_column, 1));
    if ((keys & BY_EXECUTION) || rows->interval)
        TRY(table_add_columns(table, time_columns, COUNT_OF(time_columns)));
    TRY(add_group_columns(table, keys));
    if (keys & BY_FUNCTION)
        TRY(table_add_columns(table, function_columns, COUNT_OF(function_columns)));
    TRY(table_add_columns(table, first_columns, COUNT_OF(first_columns)));
    TRY(add_share_columns(table));
    TRY(table_add_columns(table, last_columns, COUNT_OF(last_columns)));

    const char *order = keys == BY_CPU ? "cpu:asc" : "slots";
    if (rows->interval || (keys & BY_EXECUTION))
        order = rows->interval ? "start_ns:asc,slots" : "execution:asc";
    return table_apply(table, &(struct table_shape){.sort = order});
}

static void free_data(void *data) {
    struct topdown_rows *rows = data;
    grouping_free(&rows->grouping);
    topdown_sums_free(&rows->sums);
    vec_free(&rows->items);
    map_free(&rows->by_function);
    series_free(&rows->by_execution);
    map_free(&rows->item_ids);
    strpool_free(&rows->bars);
}

struct weft_error *topdown_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    unsigned keys = 0;
    TRY(parse_keys(options, &keys));
    if (options->level > 2)
        return error_usage("give 1 or 2", "--level cannot be %u", options->level);
    struct topdown_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    rows->level = options->level;
    TRY(grouping_init(&rows->grouping, trace, options, keys));
    if (options->interval)
        TRY(set_interval(rows, options->interval));

    // Samples tell the parts of a long execution apart, which its deltas cannot.
    bool is_fine = rows->interval || (keys & BY_FUNCTION);
    TRY(topdown_sums_init(&rows->sums, trace, options->model,
                          is_fine ? FROM_SAMPLES : FROM_COUNTERS));
    TRY(topdown_walk(&rows->sums, &rows->grouping.selection, keys & BY_EXECUTION, add_piece, rows));
    table_set_rows(table, NULL, rows->items.count * rows->sums.setup.count);
    TRY(table_keep_rows(table, has_counts));
    TRY(add_columns(table));
    TRY(selection_explain_empty(&rows->grouping.selection, options, table));
    return topdown_add_warnings(table);
}

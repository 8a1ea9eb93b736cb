/// The table of waits: time off the CPU, by who waited, where, and who ended the wait.
#include "analysis/grouping.h"
#include "analysis/place_cells.h"
#include "analysis/stack_text.h"
#include "analysis/tables.h"
#include "analysis/wait_sites.h"
#include "base/rank.h"

enum figure {
    COUNT,
    TOTAL,
    MEDIAN,
    P99,
    LONGEST,
    BLOCKED,
    READY,
    FIGURES,
};

struct wait_row {
    uint32_t execution; ///< The first that followed one of the row's waits.
    uint32_t place;
    const char *stack;
    uint64_t figures[FIGURES];
};

struct waits {
    struct grouping grouping;
    struct stack_texts stacks;
    VEC(struct wait_row) rows;
    uint64_t unseen; ///< Waits that are left out, since the thread may have run during them.
};

struct collector {
    struct waits *waits;
    struct wait_sites sites;
    struct map causes, row_ids;
    struct series rows, lengths; ///< By wait.
};

static void collector_free(struct collector *collector) {
    wait_sites_free(&collector->sites);
    map_free(&collector->causes);
    map_free(&collector->row_ids);
    series_free(&collector->rows);
    series_free(&collector->lengths);
}

static enum end_state state_before(const struct executions *all, uint32_t id) {
    return execution_end_state(all, series_id(&all->previous, id));
}

/// The row of the wait before an execution.
static struct weft_error *find_row(struct collector *collector, uint32_t id, uint32_t *ret) {
    struct waits *waits = collector->waits;
    const struct weft_trace *trace = waits->grouping.selection.trace;
    const struct executions *all = &trace->executions;
    unsigned keys = waits->grouping.keys;
    struct wait_row row = {
        .execution = id, .place = NO_ID, .figures = {[BLOCKED] = UNKNOWN, [READY] = UNKNOWN}};

    uint32_t stack = wait_stack(&collector->sites, id);
    uint64_t where = UNKNOWN;
    if (stack != NO_ID && (keys & (BY_STACK | BY_FUNCTION))) {
        TRY(wait_place(&collector->sites, stack, &row.place));
        where = trace->code.places.items[row.place].function;
    }
    if (stack != NO_ID && (keys & BY_STACK)) {
        TRY_ALLOC(row.stack = stack_text(&waits->stacks, &trace->code, stack));
        where = (uintptr_t)row.stack;
    }
    uint32_t group =
        grouping_find(&waits->grouping, series_id(&all->thread, id), series_id(&all->cpu, id));
    uint32_t how = (keys & BY_STATE ? state_before(all, id) << 8 : 0U) |
                   (keys & BY_WAKER ? execution_waker_kind(all, id) : 0U);
    uint32_t cause = map_intern(&collector->causes, where, how);
    uint32_t waker = keys & BY_WAKER ? series_id(&all->waker, id) : NO_ID;
    *ret = map_intern(&collector->row_ids, key_of_pair(group, waker), cause);
    TRY_ALLOC(group != NO_ID && cause != NO_ID && *ret != NO_ID);
    if (*ret == waits->rows.count)
        TRY_ALLOC(vec_push(&waits->rows, row) && series_set(&waits->grouping.of_row, *ret, group));
    return NULL;
}

static struct weft_error *add_wait(struct collector *collector, uint32_t id) {
    const struct selection *s = &collector->waits->grouping.selection;
    uint64_t length = selected_wait(s, id, &collector->waits->unseen);
    if (length == UNKNOWN)
        return NULL;

    struct gap gap = execution_gap(s->trace, id);
    uint64_t start = series_get(&s->trace->executions.start, id);
    uint32_t row = 0;
    TRY(find_row(collector, id, &row));
    size_t wait = collector->rows.count;
    TRY_ALLOC(series_set(&collector->rows, wait, row) &&
              series_set(&collector->lengths, wait, length));
    uint64_t *figures = collector->waits->rows.items[row].figures;
    figures[COUNT]++;
    figures[TOTAL] = add_known(figures[TOTAL], length);
    figures[LONGEST] = MAX(figures[LONGEST], length);
    figures[BLOCKED] =
        add_known(figures[BLOCKED], selection_overlap(s, gap.left, gap_wait_end(gap, start)));
    figures[READY] = add_known(figures[READY], selection_overlap(s, gap.ready, start));
    return NULL;
}

/// By nearest rank, so that each percentile is the length of a wait that happened.
static uint64_t percentile(uint64_t *lengths, uint64_t count, unsigned percent) {
    return ITEM_AT_RANK(lengths, (size_t)count, (size_t)((count * percent - 1) / 100), COMPARE);
}

static struct weft_error *find_percentiles(const struct collector *collector) {
    const struct progress *progress = &collector->waits->grouping.selection.progress;
    struct wait_row *rows = collector->waits->rows.items;
    size_t row_count = collector->waits->rows.count;
    size_t wait_count = collector->rows.count;
    AUTO_FREE uint64_t *lengths = array_new(wait_count, sizeof *lengths);
    AUTO_FREE size_t *ends = array_new(row_count, sizeof *ends); // Of each row's part of `lengths`.
    TRY_ALLOC(lengths && ends);
    for (size_t row = 1; row < row_count; row++)
        ends[row] = ends[row - 1] + rows[row - 1].figures[COUNT];
    for (size_t wait = 0; wait < wait_count; wait++) {
        TRY(progress_step(progress, "ranking waits", wait, wait_count));
        lengths[ends[series_get(&collector->rows, wait)]++] = series_get(&collector->lengths, wait);
    }
    for (size_t row = 0; row < row_count; row++) {
        uint64_t *figures = rows[row].figures;
        uint64_t *own = lengths + ends[row] - figures[COUNT];
        figures[MEDIAN] = percentile(own, figures[COUNT], 50);
        figures[P99] = percentile(own, figures[COUNT], 99);
    }
    return NULL;
}

static struct weft_error *collect(struct waits *waits) {
    const struct selection *s = &waits->grouping.selection;
    AUTO(collector_free) struct collector collector = {.waits = waits};
    TRY(wait_sites_init(&collector.sites, s->trace));
    for (uint32_t id = 0; id < s->trace->executions.count; id++) {
        TRY(progress_step(&s->progress, "adding up waits", id, s->trace->executions.count));
        TRY(add_wait(&collector, id));
    }
    return find_percentiles(&collector);
}

static const struct wait_row *row_of(const void *data, uint32_t row) {
    return &((const struct waits *)data)->rows.items[row];
}

static const struct weft_trace *trace_of(const void *data) {
    return ((const struct waits *)data)->grouping.selection.trace;
}

static struct weft_cell get_figure(void *data, uint32_t row, size_t figure) {
    return cell_uint(row_of(data, row)->figures[figure]);
}

static struct weft_cell get_place(void *data, uint32_t row, size_t field) {
    return place_cell(&trace_of(data)->code, row_of(data, row)->place, field);
}

enum cause_field {
    STACK,
    STATE,
    WAKER,
    WAKER_KIND,
    WAKER_TID,
};

static struct weft_cell get_cause(void *data, uint32_t row, size_t field) {
    const struct weft_trace *trace = trace_of(data);
    uint32_t id = row_of(data, row)->execution;
    uint32_t waker = series_id(&trace->executions.waker, id);
    enum waker_kind kind = execution_waker_kind(&trace->executions, id);
    switch (field) {
    case STACK:
        return cell_text(row_of(data, row)->stack);
    case STATE:
        return cell_text(end_state_name(state_before(&trace->executions, id)));
    case WAKER_KIND:
        return cell_text(waker_kind_name(kind));
    case WAKER_TID:
        return waker == NO_ID ? cell_null() : cell_id(trace->threads.items[waker].tid);
    default:
        if (kind == WAKER_INTERRUPT)
            return cell_text("[interrupt]");
        return waker == NO_ID ? cell_null() : cell_text(trace_thread_name(trace, waker, UNKNOWN));
    }
}

/// A column is there if the table has one of its keys; with no keys, always.
static const struct {
    unsigned keys;
    struct column column;
} columns[] = {
    {BY_STACK | BY_FUNCTION,
     {"function", WEFT_TEXT, UNIT_NONE,
      "the innermost caller outside the kernel and the system's libraries", get_place,
      PLACE_FUNCTION, COLUMN_SYMBOL}},
    {BY_STATE, {"state", WEFT_TEXT, UNIT_NONE, "why the thread left its CPU", get_cause, STATE}},
    {BY_WAKER,
     {"waker", WEFT_TEXT, UNIT_NONE, "the name of the thread that woke it, or [interrupt]",
      get_cause, WAKER}},
    {0, {"count", WEFT_UINT, UNIT_COUNT, "how many waits", get_figure, COUNT}},
    {0,
     {"total_ns", WEFT_UINT, UNIT_NS, "their length, from switch-out to switch-in", get_figure,
      TOTAL}},
    {0,
     {"median_ns", WEFT_UINT, UNIT_NS, "half of them were no longer than this", get_figure,
      MEDIAN}},
    {0, {"p99_ns", WEFT_UINT, UNIT_NS, "99% of them were no longer than this", get_figure, P99}},
    {0, {"max_ns", WEFT_UINT, UNIT_NS, "the longest", get_figure, LONGEST}},
    {0,
     {"wait_ns", WEFT_UINT, UNIT_NS, "the part of the total spent blocked", get_figure, BLOCKED,
      COLUMN_DETAIL}},
    {0,
     {"ready_ns", WEFT_UINT, UNIT_NS, "the part known to be spent waiting for a CPU", get_figure,
      READY, COLUMN_DETAIL}},
    {BY_WAKER,
     {"waker_tid", WEFT_UINT, UNIT_NONE, "the id of the thread that woke it", get_cause, WAKER_TID,
      COLUMN_DETAIL}},
    {BY_WAKER,
     {"waker_kind", WEFT_TEXT, UNIT_NONE, "thread or interrupt", get_cause, WAKER_KIND,
      COLUMN_DETAIL}},
    {BY_STACK | BY_FUNCTION,
     {"module", WEFT_TEXT, UNIT_NONE, "the module of the function", get_place, PLACE_MODULE,
      COLUMN_DETAIL}},
    {BY_STACK,
     {"stack", WEFT_TEXT, UNIT_NONE, "where it waited, from the root to the leaf, joined by ';'",
      get_cause, STACK, COLUMN_DETAIL}},
};

static struct weft_error *add_columns(struct weft_table *table, unsigned keys, bool has_stacks) {
    TRY(add_group_columns(table, keys));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        struct column column = columns[i].column;
        if (!has_stacks && (column.flags & COLUMN_SYMBOL))
            column.flags = 0; // Text can then drop it like any empty column.
        if (!columns[i].keys || (columns[i].keys & keys))
            TRY(table_add_columns(table, &column, 1));
    }
    return table_apply(table, &(struct table_shape){.sort = "total_ns"});
}

static struct weft_error *warn_of_wakers(struct weft_table *table, const struct weft_trace *trace) {
    if (trace->guesses_wakers && table->row_count) {
        struct error_context context = {.remedy = trace->advice->for_interrupts};
        return warnings_add(&table->warnings,
                            error_create(WEFT_ERROR_INEXACT, &context,
                                         "not all interrupts were traced, so a waker may be only "
                                         "the thread that one landed on"));
    }
    if (trace->executions.woken.count || !table->row_count)
        return NULL;
    struct error_context context = {.remedy = trace->advice->for_wakeups};
    return warnings_add(&table->warnings,
                        error_create(WEFT_ERROR_NO_DATA, &context,
                                     "the trace has no wake-ups, so it names no wakers"));
}

static void free_data(void *data) {
    struct waits *waits = data;
    grouping_free(&waits->grouping);
    stack_texts_free(&waits->stacks);
    vec_free(&waits->rows);
}

struct weft_error *waits_table(const struct weft_trace *trace,
                               const struct weft_table_options *options, struct weft_table *table) {
    unsigned keys = BY_THREAD | BY_STACK | BY_STATE | BY_WAKER;
    TRY(by_parse(options->by, WAIT_KEYS, &keys));
    struct waits *waits = table_new_data(table, sizeof *waits, free_data);
    TRY_ALLOC(waits);
    TRY(grouping_init(&waits->grouping, trace, options, keys));
    TRY(collect(waits));
    table_set_rows(table, NULL, waits->rows.count);

    bool has_stacks = false;
    for (size_t row = 0; row < waits->rows.count; row++)
        has_stacks |= waits->rows.items[row].place != NO_ID;
    TRY(add_columns(table, keys, has_stacks));
    TRY(warn_of_unseen_waits(&table->warnings, waits->unseen));
    if (keys & BY_WAKER)
        TRY(warn_of_wakers(table, trace));
    return selection_explain_empty(&waits->grouping.selection, options, table);
}

/// The page's executions, samples and tallies.
///
/// With bins, all that one thread did on one CPU wholly within one bin is added up into a row.
/// What crosses an edge keeps a row of its own, so totals between any two edges stay exact.
#include "analysis/event_columns.h"
#include "analysis/wait_sites.h"
#include "export/html/page.h"

enum {
    MOST_BINS = 4096,
    FEWEST_BINS = 8,
};

enum execution_column {
    START,
    END,
    LEFT,      ///< The wait before it began.
    UNBLOCKED, ///< That wait stopped counting as blocked.
    WAS_READY, ///< Set if the rest of the wait is known to have been for a CPU.
    THREAD,
    CPU,
    QUALITY,
    MIGRATIONS,
    PREEMPTIONS,
    WAIT_STACK,
    // Of a single execution
    ID,
    END_STATE,
    WAKER,
    WAKER_KIND,
    // Of merged ones, in place of the times of their waits
    MERGED,
    ON_CPU,
    OFF_CPU,
    BLOCKED,
    READY,
    FIRST_COUNTER,
};

static const struct sheet_column execution_columns[FIRST_COUNTER] = {
    {"start", RELATIVE_TO_PREVIOUS},
    {"end", RELATIVE_TO_FIRST},
    {"left", RELATIVE_TO_FIRST},
    {"unblocked", RELATIVE_TO_FIRST},
    {"wasReady"},
    {"thread"},
    {"cpu"},
    {"quality"},
    {"migrations"},
    {"preemptions"},
    {"waitStack"},
    {"id", RELATIVE_TO_PREVIOUS},
    {"endState"},
    {"waker"},
    {"wakerKind"},
    {"merged"},
    {"onCpu"},
    {"offCpu"},
    {"blocked"},
    {"ready"},
};

/// An execution with the wait before it.
struct turn {
    uint32_t id;
    uint64_t start, end;
    struct gap gap;
    uint64_t off_cpu, blocked, ready; ///< Within the selected time.
};

static struct turn find_turn(const struct selection *s, uint32_t id) {
    const struct executions *all = &s->trace->executions;
    struct turn turn = {id, series_get(&all->start, id), series_get(&all->end, id),
                        execution_gap(s->trace, id)};
    turn.off_cpu = selection_overlap(s, turn.gap.left, turn.start);
    turn.blocked = selection_overlap(s, turn.gap.left, gap_wait_end(turn.gap, turn.start));
    turn.ready = selection_overlap(s, turn.gap.ready, turn.start);
    return turn;
}

static void set_single(struct page *page, uint32_t row, const struct turn *turn) {
    const struct executions *all = &page->trace->executions;
    struct sheet *sheet = &page->executions;
    sheet_set(sheet, row, LEFT, page_time(page, turn->gap.left));
    sheet_set(sheet, row, UNBLOCKED, page_time(page, gap_wait_end(turn->gap, turn->start)));
    sheet_set(sheet, row, WAS_READY, turn->gap.ready == UNKNOWN ? UNKNOWN : 1);
    sheet_set(sheet, row, ID, turn->id);
    sheet_set(sheet, row, END_STATE, execution_end_state(all, turn->id));
    sheet_set(sheet, row, WAKER, numbering_get(&page->threads, series_id(&all->waker, turn->id)));
    sheet_set(sheet, row, WAKER_KIND, execution_waker_kind(all, turn->id));
}

static void add_merged(struct sheet *sheet, uint32_t row, const struct turn *turn) {
    sheet_add(sheet, row, MERGED, 1);
    sheet_add(sheet, row, ON_CPU, turn->end - turn->start);
    sheet_add(sheet, row, OFF_CPU, turn->off_cpu);
    sheet_add(sheet, row, BLOCKED, turn->blocked);
    sheet_add(sheet, row, READY, turn->ready);
}

static void add_counts(struct page *page, uint32_t row, uint32_t id) {
    const struct executions *all = &page->trace->executions;
    struct sheet *sheet = &page->executions;
    uint64_t cpu = series_get(&all->cpu, id);
    uint64_t previous_cpu = series_get(&all->cpu, series_id(&all->previous, id));
    enum end_state state = execution_end_state(all, id);
    if (cpu != UNKNOWN)
        sheet_add(sheet, row, MIGRATIONS, previous_cpu != UNKNOWN && previous_cpu != cpu);
    if (state != END_UNKNOWN)
        sheet_add(sheet, row, PREEMPTIONS, state == END_PREEMPTED);
    sheet_keep_most(sheet, row, QUALITY, execution_quality(all, id));
    for (size_t i = 0; i < page->trace->counters.count; i++) {
        const struct counter *counter = &page->trace->counters.items[i];
        sheet_add(sheet, row, FIRST_COUNTER + counter->event, series_get(&counter->deltas, id));
    }
}

static void add_turn(struct page *page, const struct turn *turn, uint32_t stack) {
    const struct executions *all = &page->trace->executions;
    struct sheet *sheet = &page->executions;
    uint64_t first = MIN(turn->start, MIN(turn->gap.left, turn->gap.ready));
    struct merge_key key = {turn->start <= turn->end ? page_bin(page, first, turn->end) : NO_ID,
                            series_id(&all->thread, turn->id), series_id(&all->cpu, turn->id),
                            stack};
    uint32_t row = sheet_row(sheet, key);
    sheet->failed |= !series_set(&page->row_of_execution, turn->id, row);
    sheet_keep_least(sheet, row, START, page_time(page, turn->start));
    sheet_keep_most(sheet, row, END, page_time(page, turn->end));
    sheet_set(sheet, row, THREAD, numbering_get(&page->threads, key.thread));
    sheet_set(sheet, row, CPU, widen_id(key.cpu));
    sheet_set(sheet, row, WAIT_STACK, numbering_get(&page->stacks, stack));
    add_counts(page, row, turn->id);
    if (key.bin == NO_ID)
        set_single(page, row, turn);
    else
        add_merged(sheet, row, turn);
}

/// Stops once the sheet has more than `most` rows.
static struct weft_error *fill_executions(struct page *page, const struct wait_sites *sites,
                                          uint64_t most) {
    const struct selection *s = page->selection;
    struct sheet *sheet = &page->executions;
    for (uint32_t id = 0; id < page->trace->executions.count && sheet->rows <= most; id++) {
        TRY(export_progress(page->job, "adding up executions", id, page->trace->executions.count));
        if (!selection_admits_execution(s, id))
            continue;
        // The selected time may hold the wait before an execution, but not the execution.
        struct turn turn = find_turn(s, id);
        if (selection_slice_execution(s, id).selected ||
            add_known(add_known(0, turn.blocked), turn.ready))
            add_turn(page, &turn, wait_stack(sites, id));
        TRY(check_table_size(sheet->rows, page->trace->counter_events.list.count));
    }
    return NULL;
}

enum sample_column {
    SAMPLE_TIME,
    SAMPLE_THREAD,
    SAMPLE_CPU,
    SAMPLE_SOURCE,
    SAMPLE_STACK,
    SAMPLE_WEIGHT,
    SAMPLE_ROW,    ///< Of its execution.
    SAMPLE_INSIDE, ///< The weight since its execution began, where that is less.
    SAMPLE_MERGED,
    SAMPLE_COLUMNS,
};

static const struct sheet_column sample_columns[SAMPLE_COLUMNS] = {
    {"time", RELATIVE_TO_PREVIOUS},      {"thread"}, {"cpu"},    {"source"}, {"stack"}, {"weight"},
    {"execution", RELATIVE_TO_PREVIOUS}, {"inside"}, {"merged"},
};

static void add_sample(struct page *page, uint32_t id, uint32_t source) {
    const struct samples *all = &page->trace->samples;
    struct sheet *sheet = &page->samples;
    uint64_t time = series_get(&all->time, id);
    struct merge_key key = {page_bin(page, time, time), series_id(&all->thread, id),
                            sample_cpu(page->trace, id), series_id(&all->stack, id), source};
    if (page->bin_ns && time == UNKNOWN)
        key.bin = NO_ID - 1; // Samples with no time are a bin of their own.
    uint32_t row = sheet_row(sheet, key);
    sheet_keep_least(sheet, row, SAMPLE_TIME, page_time(page, time));
    sheet_set(sheet, row, SAMPLE_THREAD, numbering_get(&page->threads, key.thread));
    sheet_set(sheet, row, SAMPLE_CPU, widen_id(key.cpu));
    sheet_set(sheet, row, SAMPLE_SOURCE, source);
    sheet_set(sheet, row, SAMPLE_STACK, numbering_get(&page->stacks, key.first));
    sheet_add(sheet, row, SAMPLE_WEIGHT, selection_weight(page->selection, id));
    if (page->bin_ns) {
        sheet_add(sheet, row, SAMPLE_MERGED, 1);
        return;
    }
    sheet_set(sheet, row, SAMPLE_ROW,
              series_get(&page->row_of_execution, series_id(&all->execution, id)));
    sheet_set(sheet, row, SAMPLE_INSIDE, series_get(&all->weight_in_execution, id));
}

static struct weft_error *fill_samples(struct page *page, uint64_t most) {
    const struct weft_trace *trace = page->trace;
    AUTO(series_free) struct series positions = {0};
    for (size_t i = 0; i < page->events.count; i++)
        TRY_ALLOC(series_set(&positions, page->events.ids[i], i));
    for (uint32_t id = 0; id < trace->samples.count && page->samples.rows <= most; id++) {
        TRY(export_progress(page->job, "adding up samples", id, trace->samples.count));
        uint32_t event = trace->sources.items[series_id(&trace->samples.source, id)].event;
        if (series_id(&positions, event) != NO_ID && selection_has_sample(page->selection, id))
            add_sample(page, id, series_id(&positions, event));
    }
    return NULL;
}

/// The least of 1, 2, 5, 10, 20 and so on that is more than `length`.
static uint64_t round_length_up(uint64_t length) {
    uint64_t round = 1;
    for (size_t step = 0; round <= length && round < UNKNOWN / 5; step++)
        round = step % 3 == 1 ? round / 2 * 5 : round * 2;
    return round;
}

static void start_again(struct page *page) {
    sheet_free(&page->executions);
    sheet_free(&page->samples);
    series_free(&page->row_of_execution);
    numbering_free(&page->threads);
    numbering_free(&page->stacks);
}

/// Whether there are too many different samples, even if all of the time were one bin.
static struct weft_error *try_one_bin(struct page *page, bool *too_many) {
    uint64_t bin_ns = page->bin_ns;
    page->bin_ns = UNKNOWN;
    TRY(fill_samples(page, page->most_rows));
    *too_many = page->samples.rows > page->most_rows;
    page->bin_ns = bin_ns;
    start_again(page);
    return NULL;
}

struct weft_error *page_fill_rows(struct page *page) {
    page->executions = (struct sheet){"executions", execution_columns, FIRST_COUNTER, true};
    page->samples = (struct sheet){"samples", sample_columns, SAMPLE_COLUMNS, true};
    AUTO(wait_sites_free) struct wait_sites sites = {0};
    TRY(wait_sites_init(&sites, page->trace));
    uint64_t length =
        add_known(selection_overlap(page->selection, page->trace->start, page->trace->end), 0);
    bool is_hopeless = false;
    if (page->trace->samples.count > page->most_rows)
        TRY(try_one_bin(page, &is_hopeless));
    for (;; page->bin_ns = round_length_up(MAX(page->bin_ns, length / MOST_BINS))) {
        // The widest bins are kept, however many rows they take.
        bool is_widest = page->bin_ns > length / FEWEST_BINS;
        if (is_hopeless && !is_widest)
            continue;
        uint64_t most = is_widest ? UNKNOWN : page->most_rows;
        TRY(fill_executions(page, &sites, most));
        if (page->executions.rows <= most)
            TRY(fill_samples(page, most));
        if (page->executions.rows <= most && page->samples.rows <= most)
            return NULL;
        start_again(page);
    }
}

struct weft_error *page_write_tallies(struct page *page) {
    static const struct sheet_column columns[] = {
        {"start", RELATIVE_TO_PREVIOUS},
        {"end", RELATIVE_TO_FIRST},
        {"thread"},
        {"cpu"},
        {"counter"},
        {"value"},
        {"quality"},
    };
    const struct selection *s = page->selection;
    AUTO(sheet_free) struct sheet sheet = {"tallies", columns, COUNT_OF(columns)};
    for (size_t i = 0; i < page->trace->tallies.count && !s->during; i++) {
        const struct tally *tally = &page->trace->tallies.items[i];
        if (!selection_slice(s, tally->start, tally->end).selected ||
            !selection_has_thread(s, tally->thread, UNKNOWN) || !id_list_has(&s->cpus, tally->cpu))
            continue;
        const uint64_t cells[COUNT_OF(columns)] = {
            page_time(page, tally->start),
            page_time(page, tally->end),
            numbering_get(&page->threads, tally->thread),
            widen_id(tally->cpu),
            page->trace->counters.items[tally->counter].event,
            tally->value,
            tally->quality,
        };
        uint32_t row = sheet_append(&sheet);
        for (size_t column = 0; column < COUNT_OF(cells); column++)
            sheet_set(&sheet, row, column, cells[column]);
    }
    return sheet_write(&sheet, page->job);
}

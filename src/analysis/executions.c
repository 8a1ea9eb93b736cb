/// The table of executions: a row for each run of a thread on a CPU.
#include "analysis/event_columns.h"
#include "analysis/selection.h"
#include "analysis/tables.h"
#include "analysis/topdown_sums.h"

/// The table's data, which most getters take as its selection. A row id is an execution id.
struct execution_rows {
    struct selection selection;
    struct topdown_sums topdown;
};

static const struct executions *executions_of(const void *data) {
    return &((const struct selection *)data)->trace->executions;
}

/// Which thread a column is about: the series of struct executions that holds it.
#define OWN offsetof(struct executions, thread)
#define WAKER offsetof(struct executions, waker)
#define REPLACED offsetof(struct executions, replaced)

static uint32_t thread_in(const void *data, uint32_t row, size_t series) {
    return series_id((const void *)((const char *)executions_of(data) + series), row);
}

static struct weft_cell get_thread(void *data, uint32_t row, size_t series) {
    return cell_id(thread_in(data, row, series));
}

static struct weft_cell get_tid(void *data, uint32_t row, size_t series) {
    const struct selection *s = data;
    uint32_t thread = thread_in(s, row, series);
    return thread == NO_ID ? cell_null() : cell_id(s->trace->threads.items[thread].tid);
}

static struct weft_cell get_pid(void *data, uint32_t row, size_t series) {
    const struct selection *s = data;
    uint32_t thread = thread_in(s, row, series);
    return thread == NO_ID ? cell_null() : cell_id(trace_pid(s->trace, thread));
}

static struct weft_cell get_comm(void *data, uint32_t row, size_t series) {
    const struct selection *s = data;
    const struct executions *all = executions_of(s);
    uint32_t thread = thread_in(s, row, series);
    uint64_t time = series == OWN ? execution_naming_time(all, row)
                                  : series_get(series == WAKER ? &all->woken : &all->start, row);
    return thread == NO_ID ? cell_null() : cell_text(trace_thread_name(s->trace, thread, time));
}

enum field {
    ID,
    CPU,
    PREVIOUS_CPU,
    PRIORITY,
    SPAN,
    END_STATE,
    PREVIOUS_STATE,
    WAKER_KIND,
    START,
    END,
    DURATION,
    COUNTS,
    PREVIOUS_END,
    WAIT,
    READY,
    OFF_CPU,
};

static struct weft_cell get_fact(void *data, uint32_t row, size_t field) {
    const struct executions *all = executions_of(data);
    switch (field) {
    case ID:
        return cell_id(row);
    case CPU:
        return cell_uint(series_get(&all->cpu, row));
    case PREVIOUS_CPU:
        return cell_uint(series_get(&all->cpu, series_id(&all->previous, row)));
    case PRIORITY: {
        uint64_t priority = series_get(&all->priority, row);
        return priority == UNKNOWN ? cell_null() : cell_int((int64_t)priority - PRIORITY_BIAS);
    }
    case SPAN:
        return cell_text(span_name(execution_span(all, row)));
    case END_STATE:
        return cell_text(end_state_name(execution_end_state(all, row)));
    case PREVIOUS_STATE: {
        const struct selection *s = data;
        uint32_t previous = series_id(&all->previous, row);
        if (execution_follows_unseen(all, row))
            return cell_null();
        if (previous == NO_ID && s->trace->threads.items[thread_in(s, row, OWN)].birth != UNKNOWN)
            return cell_text("new");
        return cell_text(end_state_name(execution_end_state(all, previous)));
    }
    default:
        return cell_text(waker_kind_name(execution_waker_kind(all, row)));
    }
}

static struct weft_cell get_slice(void *data, uint32_t row, size_t field) {
    struct slice slice = selection_slice_execution(data, row);
    if (field == COUNTS)
        return cell_text(
            quality_name(slice_quality(&slice, execution_quality(executions_of(data), row))));
    return field == DURATION ? cell_uint(slice.length)
                             : selection_time_cell(data, field == START ? slice.start : slice.end);
}

static struct weft_cell length_cell(uint64_t start, uint64_t end) {
    return start <= end && end != UNKNOWN ? cell_uint(end - start) : cell_null();
}

static struct weft_cell get_gap(void *data, uint32_t row, size_t field) {
    const struct selection *s = data;
    struct gap gap = execution_gap(s->trace, row);
    uint64_t start = series_get(&s->trace->executions.start, row);
    if (field == PREVIOUS_END)
        return selection_time_cell(s, gap.left);
    if (field == WAIT)
        return length_cell(gap.left, gap_wait_end(gap, start));
    return length_cell(field == READY ? gap.ready : gap.left, start);
}

static struct weft_cell get_count(void *data, uint32_t row, size_t event) {
    const struct selection *s = data;
    uint64_t count = execution_count(s->trace, row, (uint32_t)event);
    if (!s->has_time)
        return cell_uint(count);
    struct slice slice = selection_slice_execution(s, row);
    return cell_uint(slice_share(&slice, count));
}

static struct weft_cell get_share(void *data, uint32_t row, size_t share) {
    return topdown_item_cell(&((struct execution_rows *)data)->topdown, row, share);
}

static struct weft_error *add_topdown_piece(void *sums, const struct topdown_piece *piece) {
    return topdown_add(sums, piece->execution, piece, &piece->slice);
}

static const struct column first_columns[] = {
    {"id", WEFT_UINT, UNIT_NONE, "its number, in order of time", get_fact, ID},
    {"cpu", WEFT_UINT, UNIT_NONE, "the CPU that it ran on", get_fact, CPU},
    {"pid", WEFT_UINT, UNIT_NONE, "the process id", get_pid, OWN, COLUMN_DETAIL},
    {"tid", WEFT_UINT, UNIT_NONE, "the thread id", get_tid, OWN},
    {"comm", WEFT_TEXT, UNIT_NONE, "the thread's name when it ended", get_comm, OWN},
    {"start_ns", WEFT_UINT, UNIT_TIME, "the time of the switch-in", get_slice, START},
    {"end_ns", WEFT_UINT, UNIT_TIME, "the time of the switch-out or exit", get_slice, END,
     COLUMN_DETAIL},
    {"duration_ns", WEFT_UINT, UNIT_NS, "from start to end", get_slice, DURATION},
};

static const struct column last_columns[] = {
    {"counts", WEFT_TEXT, UNIT_NONE,
     "exact, estimated, or upper-bound if events were lost inside it", get_slice, COUNTS},
    {"end_state", WEFT_TEXT, UNIT_NONE,
     "why it ended: preempted, blocked, sleeping, uninterruptible, stopped, parked, idle or exited",
     get_fact, END_STATE},
    {"wait_ns", WEFT_UINT, UNIT_NS,
     "the time blocked before it: up to the wake-up, or to its start if none was seen", get_gap,
     WAIT},
    {"ready_ns", WEFT_UINT, UNIT_NS, "the time runnable before it, waiting for a CPU", get_gap,
     READY},
    {"waker_tid", WEFT_UINT, UNIT_NONE, "the thread that woke it", get_tid, WAKER},
    {"span", WEFT_TEXT, UNIT_NONE, "which switches were seen: complete, exit, no-start or no-end",
     get_fact, SPAN},
    {"previous_cpu", WEFT_UINT, UNIT_NONE, "the CPU of the thread's previous execution", get_fact,
     PREVIOUS_CPU, COLUMN_DETAIL},
    {"previous_end_ns", WEFT_UINT, UNIT_TIME, "when that execution ended", get_gap, PREVIOUS_END,
     COLUMN_DETAIL},
    {"previous_state", WEFT_TEXT, UNIT_NONE, "why it ended, or new for a thread's first", get_fact,
     PREVIOUS_STATE, COLUMN_DETAIL},
    {"off_cpu_ns", WEFT_UINT, UNIT_NS, "the time since it ended", get_gap, OFF_CPU, COLUMN_DETAIL},
    {"waker_kind", WEFT_TEXT, UNIT_NONE, "what woke it: thread or interrupt", get_fact, WAKER_KIND,
     COLUMN_DETAIL},
    {"waker_pid", WEFT_UINT, UNIT_NONE, "the process of the thread that woke it", get_pid, WAKER,
     COLUMN_DETAIL},
    {"waker_comm", WEFT_TEXT, UNIT_NONE, "the name of that thread", get_comm, WAKER, COLUMN_DETAIL},
    {"replaced_tid", WEFT_UINT, UNIT_NONE, "the thread that had the CPU before", get_tid, REPLACED,
     COLUMN_DETAIL},
    {"replaced_pid", WEFT_UINT, UNIT_NONE, "its process", get_pid, REPLACED, COLUMN_DETAIL},
    {"replaced_comm", WEFT_TEXT, UNIT_NONE, "its name", get_comm, REPLACED, COLUMN_DETAIL},
    {"priority", WEFT_INT, UNIT_NONE,
     "at switch-in; on Linux 20 is nice 0, and below 0 is real-time", get_fact, PRIORITY,
     COLUMN_DETAIL},
    {"thread", WEFT_UINT, UNIT_NONE, THREAD_HELP, get_thread, OWN, COLUMN_JOINS},
    {"waker_thread", WEFT_UINT, UNIT_NONE, "that number of the thread that woke it", get_thread,
     WAKER, COLUMN_JOINS},
    {"replaced_thread", WEFT_UINT, UNIT_NONE, "and of the one that had the CPU before", get_thread,
     REPLACED, COLUMN_JOINS},
};

static bool is_selected(void *data, uint32_t row) {
    const struct selection *s = data;
    return selection_admits_execution(s, row) &&
           (!s->has_time || selection_slice_execution(s, row).selected);
}

static void free_data(void *data) {
    struct execution_rows *rows = data;
    selection_free(&rows->selection);
    topdown_sums_free(&rows->topdown);
}

struct weft_error *executions_table(const struct weft_trace *trace,
                                    const struct weft_table_options *options,
                                    struct weft_table *table) {
    struct execution_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    struct selection *selection = &rows->selection;
    table_set_rows(table, NULL, trace->executions.count);
    TRY(selection_init(selection, trace, options));
    TRY(topdown_sums_init(&rows->topdown, trace, options->model, FROM_COUNTERS));
    TRY(topdown_walk(&rows->topdown, selection, true, add_topdown_piece, &rows->topdown));
    TRY(table_add_columns(table, first_columns, COUNT_OF(first_columns)));
    TRY(add_known_share_columns(table, &rows->topdown, get_share));
    explain_absent_counts(table, trace);
    TRY(add_counter_columns(table, &trace->counter_events, get_count));
    TRY(table_add_columns(table, last_columns, COUNT_OF(last_columns)));
    TRY(table_keep_rows(table, is_selected));
    return selection_explain_empty(selection, options, table);
}

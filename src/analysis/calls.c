/// The table of the calls in an Intel PT trace, as a forest.
#include "analysis/call_walk.h"
#include "analysis/tables.h"

struct call_row {
    uint64_t first_id, last_id, instructions, self;
    uint32_t index, scope, depth;
    bool start_seen, end_seen;
};

struct call_rows {
    struct traced_threads threads;
    struct traced_code code;
    VEC(struct call_row) list;
    struct item_finder starts, ends; ///< Apart, since a long call's ends lie far apart.
    struct weft_table *table;
};

/// Gathers the rows. If only the largest will be shown, it drops others as it goes.
struct gatherer {
    struct call_rows *rows;
    uint64_t levels, limit;
    uint64_t seen;
    VEC(size_t) open;      ///< The rows of the calls that have not ended.
    VEC(uint64_t) largest; ///< Counts of instructions, among which are the `limit` largest.
    uint64_t too_small;
};

enum field {
    DEPTH,
    THREAD,
    PID,
    TID,
    FUNCTION,
    MODULE,
    INLINED,
    INSTRUCTIONS,
    SELF,
    FIRST_ID,
    LAST_ID,
    SPAN,
    START,
    END,
    DURATION,
};

static const char *span_of(const struct call_row *call) {
    if (call->start_seen)
        return call->end_seen ? "complete" : "no-end";
    return call->end_seen ? "no-start" : "middle";
}

static struct weft_cell get_fact(void *data, uint32_t row, size_t field) {
    const struct call_rows *rows = data;
    const struct weft_trace *trace = rows->code.trace;
    const struct call_row *call = &rows->list.items[row];
    const struct scope *scope = &rows->code.scopes.items[call->scope];
    switch (field) {
    case DEPTH:
        return cell_uint(call->depth);
    case THREAD:
        return cell_id(pt_thread_at(trace, call->index)->thread);
    case PID:
        return cell_id(trace_pid(trace, pt_thread_at(trace, call->index)->thread));
    case TID:
        return cell_id(traced_tid(trace, call->index));
    case FUNCTION:
        return cell_text(scope->name);
    case MODULE:
        return cell_text(module_name(&trace->code, scope->module));
    case INLINED:
        return scope->name ? cell_bool(scope->depth > 0) : cell_null();
    case INSTRUCTIONS:
        return cell_uint(call->instructions);
    case SELF:
        return cell_uint(call->self);
    case FIRST_ID:
        return cell_uint(call->first_id);
    case LAST_ID:
        return cell_uint(call->last_id);
    default:
        return cell_text(span_of(call));
    }
}

static uint64_t time_of(struct call_rows *rows, const struct call_row *call, bool is_end) {
    struct weft_cursor *cursor = is_end
                                     ? item_finder_go(&rows->ends, call->index, call->last_id)
                                     : item_finder_go(&rows->starts, call->index, call->first_id);
    uint64_t time = !cursor  ? UNKNOWN
                    : is_end ? call_end_time(cursor)
                             : pt_cursor_item(cursor).time;
    rows->table->out_of_memory |= !cursor || weft_cursor_failure(cursor);
    return time;
}

static struct weft_cell get_time(void *data, uint32_t row, size_t field) {
    struct call_rows *rows = data;
    const struct call_row *call = &rows->list.items[row];
    if (!rows->code.trace->pt.conversion.mult)
        return cell_null();
    uint64_t time = time_of(rows, call, field != START);
    if (field != DURATION)
        return selection_time_cell(&rows->threads.selection, time);
    uint64_t start = time_of(rows, call, false);
    return start <= time && time != UNKNOWN ? cell_uint(time - start) : cell_null();
}

static const struct column columns[] = {
    {"depth", WEFT_UINT, UNIT_NONE, "how many calls it lies in", get_fact, DEPTH},
    {"pid", WEFT_UINT, UNIT_NONE, "the process id", get_fact, PID, COLUMN_JOINS},
    {"thread", WEFT_UINT, UNIT_NONE, THREAD_HELP, get_fact, THREAD, COLUMN_JOINS},
    {"tid", WEFT_UINT, UNIT_NONE, "the thread id", get_fact, TID},
    {"first_id", WEFT_UINT, UNIT_NONE, "of its first instruction, for 'weft instructions --id'",
     get_fact, FIRST_ID},
    {"last_id", WEFT_UINT, UNIT_NONE, "of its last", get_fact, LAST_ID, COLUMN_DETAIL},
    {"start_ns", WEFT_UINT, UNIT_TIME, "when it began, estimated between readings of the clock",
     get_time, START, COLUMN_ESTIMATE},
    {"end_ns", WEFT_UINT, UNIT_TIME, "when it ended, likewise", get_time, END,
     COLUMN_ESTIMATE | COLUMN_DETAIL},
    {"duration_ns", WEFT_UINT, UNIT_NS, "the time between them, on a CPU or not", get_time,
     DURATION, COLUMN_ESTIMATE},
    {"instructions", WEFT_UINT, UNIT_COUNT, "those of the call, and of the calls in it", get_fact,
     INSTRUCTIONS},
    {"self", WEFT_UINT, UNIT_COUNT, "its own instructions alone", get_fact, SELF},
    {"span", WEFT_TEXT, UNIT_NONE, "how much was traced: complete, no-start, no-end or middle",
     get_fact, SPAN},
    {"function", WEFT_TEXT, UNIT_NONE, "the function that was called", get_fact, FUNCTION,
     COLUMN_SYMBOL},
    {"module", WEFT_TEXT, UNIT_NONE, "the file that holds it", get_fact, MODULE},
    {"inlined", WEFT_BOOL, UNIT_NONE, "whether the call is inlined", get_fact, INLINED,
     COLUMN_DETAIL},
};

static struct weft_error *begin_call(void *context, const struct traced_call *call) {
    struct gatherer *g = context;
    if (call->depth >= g->levels)
        return NULL;
    g->seen++;
    if (g->rows->list.count == NO_ID - 1)
        return error_create(
            WEFT_ERROR_LIMIT,
            &(struct error_context){.remedy = "take a part with --tid, --time or --depth"},
            "a table cannot have more than %u rows", NO_ID - 1);
    TRY_ALLOC(vec_push(&g->open, g->rows->list.count) &&
              vec_push(&g->rows->list, (struct call_row){0}));
    return NULL;
}

static int largest_first(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static struct weft_error *note_size(struct gatherer *g, uint64_t instructions) {
    TRY_ALLOC(vec_push(&g->largest, instructions));
    if (g->largest.count / 2 >= g->limit) {
        vec_sort(&g->largest, largest_first);
        g->largest.count = (size_t)g->limit;
        g->too_small = g->largest.items[g->limit - 1];
    }
    return NULL;
}

static struct weft_error *end_call(void *context, const struct traced_call *call) {
    struct gatherer *g = context;
    if (call->depth >= g->levels)
        return NULL;
    size_t row = g->open.items[--g->open.count];
    if (call->instructions <= g->too_small && row + 1 == g->rows->list.count) {
        g->rows->list.count--;
        return NULL;
    }
    g->rows->list.items[row] = (struct call_row){
        call->first_id, call->last_id, call->instructions, call->self,    call->index,
        call->scope,    call->depth,   call->start_seen,   call->end_seen};
    return g->limit ? note_size(g, call->instructions) : NULL;
}

static void gatherer_free(struct gatherer *g) {
    vec_free(&g->open);
    vec_free(&g->largest);
}

static struct weft_error *gather(struct call_rows *rows, const struct weft_table_options *options) {
    AUTO(gatherer_free)
    struct gatherer g = {.rows = rows,
                         .levels = options->depth ? options->depth : UNKNOWN,
                         .limit = options->where || options->sort ? 0 : options->limit};
    struct call_visitor visitor = {.begin = begin_call, .end = end_call, .context = &g};
    for (size_t i = 0; i < rows->threads.indexes.count; i++)
        TRY(call_walk(&rows->threads, rows->threads.indexes.items[i], &rows->code, &visitor));
    struct weft_table *table = rows->table;
    table_set_rows(table, NULL, rows->list.count);
    table->limited = g.seen > rows->list.count;
    table->rows_before_limit = (size_t)g.seen;
    return NULL;
}

static void free_data(void *data) {
    struct call_rows *rows = data;
    traced_threads_free(&rows->threads);
    traced_code_free(&rows->code);
    vec_free(&rows->list);
    item_finder_free(&rows->starts);
    item_finder_free(&rows->ends);
}

struct weft_error *calls_table(const struct weft_trace *trace,
                               const struct weft_table_options *options, struct weft_table *table) {
    struct call_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    *rows = (struct call_rows){
        .code = traced_code_of(trace), .starts.trace = trace, .ends.trace = trace};
    rows->table = table;
    table->depth_column = "depth";
    TRY(table_add_columns(table, columns, COUNT_OF(columns)));
    // The rows stay in the order of time, but a limit keeps the largest calls.
    table->order = (struct sort_key){table_find_column(table, "instructions")};
    TRY(traced_threads_init(&rows->threads, trace, options));
    TRY(gather(rows, options));
    return traced_threads_explain_empty(&rows->threads, table);
}

/// The table of samples.
#include "analysis/code_keys.h"
#include "analysis/place_cells.h"
#include "analysis/selection.h"
#include "analysis/stack_text.h"
#include "analysis/tables.h"

/// A row id is a sample id.
struct sample_rows {
    struct selection selection;
    struct stack_texts stacks;
    struct code_keys keys; ///< Computed when they are first read.
    struct weft_table *table;
    uint32_t place_row, place; ///< The row whose place was last read, plus one, and that place.
};

enum field {
    TIME,
    CPU,
    PID,
    TID,
    COMM,
    SOURCE,
    WEIGHT,
    MODE,
    ADDRESS,
    THREAD,
    EVENT,
    AT_SWITCH,
    EXECUTION,
};

static const struct source *source_of(const struct weft_trace *trace, uint32_t row) {
    return &trace->sources.items[series_id(&trace->samples.source, row)];
}

static struct weft_cell get_fact(void *data, uint32_t row, size_t field) {
    const struct selection *s = data;
    const struct weft_trace *trace = s->trace;
    const struct samples *all = &trace->samples;
    switch (field) {
    case TIME:
        return selection_time_cell(s, series_get(&all->time, row));
    case CPU:
        return cell_id(sample_cpu(trace, row));
    case PID:
        return cell_id(trace_pid(trace, series_id(&all->thread, row)));
    case TID:
        return cell_id(trace->threads.items[series_id(&all->thread, row)].tid);
    case COMM:
        return cell_text(
            trace_thread_name(trace, series_id(&all->thread, row), series_get(&all->time, row)));
    case SOURCE:
        return cell_text(source_of(trace, row)->name);
    case WEIGHT:
        return cell_uint(selection_weight(s, row));
    case MODE:
        return cell_text(mode_name(sample_mode(all, row)));
    case ADDRESS:
        return cell_address(series_get(&all->address, row));
    case THREAD:
        return cell_uint(series_get(&all->thread, row));
    case EVENT:
        return cell_text(trace->source_events.list.items[source_of(trace, row)->event].name);
    case AT_SWITCH:
        return cell_bool(source_of(trace, row)->at_switch);
    default:
        return cell_uint(series_get(&all->execution, row));
    }
}

/// A sample's place lies three cache misses away. Rows are mostly read in order, so this starts
/// each of the misses for one of the rows that follow.
static void look_ahead(const struct weft_trace *trace, size_t row) {
    const struct series *stacks = &trace->samples.stack;
    const struct code *code = &trace->code;
    if (row + 3 >= stacks->count)
        return;
    prefetch(&code->stacks.items[series_id(stacks, row + 3)]);
    prefetch(stack_frame(code, series_id(stacks, row + 2)));
    prefetch(&code->places.items[stack_frame(code, series_id(stacks, row + 1))->place]);
}

static struct weft_cell get_place(void *data, uint32_t row, size_t field) {
    struct sample_rows *rows = data;
    const struct weft_trace *trace = rows->selection.trace;
    if (rows->place_row != row + 1) {
        look_ahead(trace, row);
        rows->place_row = row + 1;
        rows->place = walk_start(&trace->code, series_id(&trace->samples.stack, row)).place;
    }
    return place_cell(&trace->code, rows->place, field);
}

static uint32_t loaded_stack(const struct weft_trace *trace, uint32_t row) {
    return trace->skipped & WEFT_SKIP_STACKS ? NO_ID : series_id(&trace->samples.stack, row);
}

static struct weft_cell get_cut(void *data, uint32_t row, size_t arg) {
    (void)arg;
    const struct weft_trace *trace = ((const struct selection *)data)->trace;
    enum stack_cut cut = stack_cut(&trace->code, loaded_stack(trace, row));
    return cut == CUT_NONE ? cell_null() : cell_text(cut_descriptions[cut].name);
}

static struct weft_cell get_stack(void *data, uint32_t row, size_t arg) {
    (void)arg;
    struct sample_rows *rows = data;
    uint32_t stack = loaded_stack(rows->selection.trace, row);
    if (stack == NO_ID)
        return cell_null();
    const char *text = stack_text(&rows->stacks, &rows->selection.trace->code, stack);
    rows->table->out_of_memory |= !text;
    return cell_text(text);
}

static struct weft_cell get_stack_id(void *data, uint32_t row, size_t arg) {
    (void)arg;
    struct sample_rows *rows = data;
    uint32_t stack = loaded_stack(rows->selection.trace, row);
    if (stack != NO_ID && !rows->keys.stacks && !rows->table->out_of_memory) {
        AUTO(error_cleanup)
        struct weft_error *err = code_keys_init(&rows->keys, &rows->selection.trace->code);
        rows->table->out_of_memory = err != NULL;
    }
    return stack != NO_ID && rows->keys.stacks ? cell_int((int64_t)rows->keys.stacks[stack])
                                               : cell_null();
}

static const struct column columns[] = {
    {"time_ns", WEFT_UINT, UNIT_TIME, "when it was taken", get_fact, TIME},
    {"cpu", WEFT_UINT, UNIT_NONE, "the CPU", get_fact, CPU},
    {"pid", WEFT_UINT, UNIT_NONE, "the process id", get_fact, PID, COLUMN_DETAIL},
    {"tid", WEFT_UINT, UNIT_NONE, "the thread id", get_fact, TID},
    {"comm", WEFT_TEXT, UNIT_NONE, "the thread's name at that time", get_fact, COMM},
    {"source", WEFT_TEXT, UNIT_NONE, "the event that made it", get_fact, SOURCE},
    {"weight", WEFT_UINT, UNIT_COUNT, "how many events it stands for", get_fact, WEIGHT},
    {"mode", WEFT_TEXT, UNIT_NONE, "user, kernel, hypervisor, guest-user or guest-kernel", get_fact,
     MODE, COLUMN_DETAIL},
    {"address", WEFT_ADDRESS, UNIT_NONE, "of the sampled instruction", get_fact, ADDRESS,
     COLUMN_DETAIL},
    {"module", WEFT_TEXT, UNIT_NONE, "the file that holds that address", get_place, PLACE_MODULE},
    {"function", WEFT_TEXT, UNIT_NONE, "the function there, inlined or not", get_place,
     PLACE_FUNCTION, COLUMN_SYMBOL},
    {"file", WEFT_TEXT, UNIT_NONE, "the source file", get_place, PLACE_FILE, COLUMN_DETAIL},
    {"line", WEFT_UINT, UNIT_NONE, "the line in it", get_place, PLACE_LINE, COLUMN_DETAIL},
    {"inlined", WEFT_BOOL, UNIT_NONE, "whether the function is inlined there", get_place,
     PLACE_INLINED, COLUMN_DETAIL},
    {"execution", WEFT_UINT, UNIT_NONE, "the id of the execution that it lies in", get_fact,
     EXECUTION},
    {"stack_cut", WEFT_TEXT, UNIT_NONE, "why its stack lacks the outermost frames", get_cut, 0,
     COLUMN_DETAIL},
    {"stack", WEFT_TEXT, UNIT_NONE, "its functions from the root to the leaf, joined by ';'",
     get_stack, 0, COLUMN_OPT_IN},
    {"stack_id", WEFT_INT, UNIT_NONE, "its stack in the table 'stacks'", get_stack_id, 0,
     COLUMN_JOINS},
    {"thread", WEFT_UINT, UNIT_NONE, THREAD_HELP, get_fact, THREAD, COLUMN_JOINS},
    {"event", WEFT_TEXT, UNIT_NONE, "the common name of its source", get_fact, EVENT, COLUMN_JOINS},
    {"at_switch", WEFT_BOOL, UNIT_NONE,
     "whether it was taken at a context switch, which profiles leave out", get_fact, AT_SWITCH,
     COLUMN_JOINS},
};

static bool is_selected(void *data, uint32_t row) {
    return selection_has_sample(data, row);
}

static void free_data(void *data) {
    struct sample_rows *rows = data;
    selection_free(&rows->selection);
    stack_texts_free(&rows->stacks);
    code_keys_free(&rows->keys);
}

struct weft_error *samples_table(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct weft_table *table) {
    struct sample_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    table_set_rows(table, NULL, trace->samples.count);
    rows->table = table;
    TRY(selection_init(&rows->selection, trace, options));
    TRY(table_add_columns(table, columns, COUNT_OF(columns)));
    TRY(table_keep_rows(table, is_selected));
    return selection_explain_empty(&rows->selection, options, table);
}

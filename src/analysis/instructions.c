/// The table of an Intel PT trace's items. It keeps only which ids are shown, and decodes again.
#include "analysis/tables.h"
#include "analysis/traced_code.h"
#include "analysis/traced_items.h"
#include "base/bisect.h"

/// Rows that are items in succession, up to the next stretch's first row.
struct stretch {
    uint64_t first_id;
    uint32_t first_row, index;
};

struct item_rows {
    struct traced_threads threads;
    bool forwards;
    VEC(struct stretch) stretches;
    uint64_t count;
    struct item_finder finder;
    struct traced_code code;
    struct weft_table *table;

    // The row that was last asked for.
    uint32_t row, thread;
    struct weft_cursor *cursor;
    struct pt_item item;
};

enum field {
    ID,
    KIND,
    THREAD,
    PID,
    TID,
    COMM,
    CPU,
    EXECUTION,
    TSC,
    TIME,
    ADDRESS,
    FLOW,
    EVENT,
    ERROR,
    MODULE,
    FUNCTION,
    FILE_NAME,
    LINE,
    COLUMN,
    INLINED,
    MNEMONIC,
    OPERANDS,
};

static uint64_t id_in(const struct item_rows *rows, const struct stretch *stretch, uint64_t row) {
    uint64_t distance = row - stretch->first_row;
    return rows->forwards ? stretch->first_id + distance : stretch->first_id - distance;
}

static bool go_to_row(struct item_rows *rows, uint32_t row) {
    if (rows->cursor && rows->row == row)
        return true;
    size_t low = BISECT(i, 1, rows->stretches.count, rows->stretches.items[i].first_row <= row) - 1;
    const struct stretch *stretch = &rows->stretches.items[low];
    rows->row = row;
    rows->thread = pt_thread_at(rows->finder.trace, stretch->index)->thread;
    rows->cursor = item_finder_go(&rows->finder, stretch->index, id_in(rows, stretch, row));
    if (rows->cursor)
        rows->item = pt_cursor_item(rows->cursor);
    rows->table->out_of_memory |= !rows->cursor;
    return rows->cursor != NULL;
}

static struct weft_cell error_cell(struct item_rows *rows) {
    const char *text = weft_cursor_error(rows->cursor);
    const char *kept = text ? strpool_intern(&rows->code.strings, text_of(text)) : NULL;
    rows->table->out_of_memory |= text && !kept;
    return cell_text(kept);
}

static struct weft_cell get_fact(void *data, uint32_t row, size_t field) {
    static const char *const kinds[] = {[WEFT_ITEM_INSTRUCTION] = "instruction",
                                        [WEFT_ITEM_EVENT] = "event",
                                        [WEFT_ITEM_ERROR] = "error"};
    struct item_rows *rows = data;
    if (!go_to_row(rows, row))
        return cell_null();
    const struct weft_trace *trace = rows->finder.trace;
    const struct pt_item *item = &rows->item;
    switch (field) {
    case ID:
        return cell_uint(item->id);
    case KIND:
        return cell_text(kinds[item->kind]);
    case THREAD:
        return cell_id(rows->thread);
    case PID:
        return cell_id(trace_pid(trace, rows->thread));
    case TID:
        return cell_id(trace->threads.items[rows->thread].tid);
    case COMM:
        return cell_text(trace_thread_name(trace, rows->thread, item->time));
    case CPU:
        return cell_id(item->cpu);
    case EXECUTION:
        return cell_id(item->execution);
    case TSC:
        return cell_uint(item->tsc);
    case TIME:
        return selection_time_cell(&rows->threads.selection, item->time);
    case ADDRESS:
        return cell_address(item->address);
    case FLOW:
        return cell_text(item->kind == WEFT_ITEM_INSTRUCTION ? flow_name(item->opcode.flow) : NULL);
    case EVENT:
        return cell_text(pt_event_name(item->event));
    default:
        return error_cell(rows);
    }
}

static struct weft_cell site_cell(const struct traced_code *code, uint32_t id, size_t field) {
    const struct site *site = &code->sites.items[id];
    const struct scope *scope = site_scope(code, id);
    switch (field) {
    case MODULE:
        return cell_text(module_name(&code->trace->code, scope->module));
    case FUNCTION:
        return cell_text(scope->name);
    case FILE_NAME:
        return cell_text(site->file);
    case LINE:
        return site->line ? cell_uint(site->line) : cell_null();
    case COLUMN:
        return site->column ? cell_uint(site->column) : cell_null();
    case INLINED:
        return scope->name ? cell_bool(scope->depth > 0) : cell_null();
    case MNEMONIC:
        return cell_text(site->mnemonic);
    default:
        return cell_text(site->operands);
    }
}

static struct weft_cell get_code(void *data, uint32_t row, size_t field) {
    struct item_rows *rows = data;
    const struct pt_item *item = &rows->item;
    bool is_text = field == MNEMONIC || field == OPERANDS;
    if (!go_to_row(rows, row) || item->address == UNKNOWN ||
        (is_text && item->kind != WEFT_ITEM_INSTRUCTION))
        return cell_null();
    uint32_t site = NO_ID;
    AUTO(error_cleanup)
    struct weft_error *err = is_text
                                 ? traced_code_disassemble(&rows->code, item, &site)
                                 : traced_code_find(&rows->code, item->image, item->address, &site);
    rows->table->out_of_memory |= err != NULL;
    return err ? cell_null() : site_cell(&rows->code, site, field);
}

static const struct column columns[] = {
    {"id", WEFT_UINT, UNIT_NONE, "its place among the thread's items, from 0", get_fact, ID},
    {"kind", WEFT_TEXT, UNIT_NONE, "instruction, event or error", get_fact, KIND, COLUMN_DETAIL},
    {"pid", WEFT_UINT, UNIT_NONE, "the process id", get_fact, PID, COLUMN_JOINS},
    {"thread", WEFT_UINT, UNIT_NONE, THREAD_HELP, get_fact, THREAD, COLUMN_JOINS},
    {"tid", WEFT_UINT, UNIT_NONE, "the thread id", get_fact, TID},
    {"comm", WEFT_TEXT, UNIT_NONE, "the thread's name", get_fact, COMM, COLUMN_JOINS},
    {"cpu", WEFT_UINT, UNIT_NONE, "the CPU; of a change of CPU, the new one", get_fact, CPU},
    {"tsc", WEFT_UINT, UNIT_NONE, "the last reading of the time stamp counter", get_fact, TSC,
     COLUMN_DETAIL},
    {"time_ns", WEFT_UINT, UNIT_TIME, "when it ran, estimated between readings of the clock",
     get_fact, TIME, COLUMN_ESTIMATE},
    {"address", WEFT_ADDRESS, UNIT_NONE, "of the instruction, or where the error arose", get_fact,
     ADDRESS},
    {"event", WEFT_TEXT, UNIT_NONE, "what happened, as in 'CPU core changed'", get_fact, EVENT},
    {"error", WEFT_TEXT, UNIT_NONE, "why instructions are missing here", get_fact, ERROR},
    {"module", WEFT_TEXT, UNIT_NONE, "the file that holds the address", get_code, MODULE,
     COLUMN_DETAIL},
    {"function", WEFT_TEXT, UNIT_NONE, "the function there, inlined or not", get_code, FUNCTION},
    {"file", WEFT_TEXT, UNIT_NONE, "the source file", get_code, FILE_NAME,
     COLUMN_DETAIL | COLUMN_PATH},
    {"line", WEFT_UINT, UNIT_NONE, "the line in it", get_code, LINE},
    {"column", WEFT_UINT, UNIT_NONE, "the column in that", get_code, COLUMN, COLUMN_OPT_IN},
    {"inlined", WEFT_BOOL, UNIT_NONE, "whether the function is inlined there", get_code, INLINED,
     COLUMN_OPT_IN},
    {"mnemonic", WEFT_TEXT, UNIT_NONE, "in AT&T syntax", get_code, MNEMONIC},
    {"operands", WEFT_TEXT, UNIT_NONE, "likewise", get_code, OPERANDS},
    {"flow", WEFT_TEXT, UNIT_NONE,
     "other, call, return, jump, cond jump, far call, far return or far jump", get_fact, FLOW,
     COLUMN_DETAIL},
    {"execution", WEFT_UINT, UNIT_NONE, "the id of the execution that it lies in", get_fact,
     EXECUTION, COLUMN_DETAIL},
};

static struct weft_error *add_thread(struct item_rows *rows, uint32_t index,
                                     const struct weft_table_options *options) {
    AUTO(item_walk_free) struct item_walk walk = {0};
    TRY(item_walk_init(&walk, &rows->threads, index, options));
    for (uint64_t next = UNKNOWN; item_walk_find(&walk);) {
        struct stretch stretch = {weft_cursor_id(walk.cursor), (uint32_t)rows->count, index};
        if (stretch.first_id != next)
            TRY_ALLOC(vec_push(&rows->stretches, stretch));
        rows->count += item_walk_pass(&walk, UNKNOWN);
        next = id_in(rows, &stretch, rows->count);
        if (rows->count >= NO_ID)
            return error_create(
                WEFT_ERROR_LIMIT,
                &(struct error_context){.remedy = "take a part with --tid, --time or --count"},
                "a table cannot have more than %u rows", NO_ID - 1);
    }
    return item_walk_finish(&walk);
}

static void free_data(void *data) {
    struct item_rows *rows = data;
    traced_threads_free(&rows->threads);
    vec_free(&rows->stretches);
    item_finder_free(&rows->finder);
    traced_code_free(&rows->code);
}

struct weft_error *instructions_table(const struct weft_trace *trace,
                                      const struct weft_table_options *options,
                                      struct weft_table *table) {
    struct item_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    *rows = (struct item_rows){
        .forwards = options->forwards, .finder.trace = trace, .code = traced_code_of(trace)};
    rows->table = table;
    TRY(table_add_columns(table, columns, COUNT_OF(columns)));
    TRY(traced_threads_init(&rows->threads, trace, options));
    for (size_t i = 0; i < rows->threads.indexes.count; i++)
        TRY(add_thread(rows, rows->threads.indexes.items[i], options));
    table_set_rows(table, NULL, (size_t)rows->count);
    return traced_threads_explain_empty(&rows->threads, table);
}

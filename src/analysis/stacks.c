/// The tables of the selected samples' stacks, and of the frames in them.
#include "analysis/code_keys.h"
#include "analysis/place_cells.h"
#include "analysis/selection.h"
#include "analysis/tables.h"
#include "base/bisect.h"

/// One distinct stack or frame.
struct keyed {
    uint64_t key;
    struct walk at;
    uint32_t first_row; ///< Of a stack, which has a row for each frame.
};

struct step {
    struct walk at;
    bool repeated;
};

struct code_rows {
    const struct code *code;
    struct code_keys keys;
    VEC(struct keyed) list; ///< In order of key.

    // For `stacks`.
    size_t current;      ///< The entry of `list` that was read last.
    size_t expanded;     ///< The one that `steps` holds, or SIZE_MAX.
    struct step *steps;  ///< With room for the deepest stack.
    uint32_t *namesakes; ///< By function, a number that is equal where the keys are.
    bool *in_stack;      ///< By that number; all false between uses.

    const char *const *build_ids; ///< For `frames`, by module.
};

static void free_data(void *data) {
    struct code_rows *rows = data;
    code_keys_free(&rows->keys);
    vec_free(&rows->list);
    free(rows->steps);
    free(rows->namesakes);
    free(rows->in_stack);
}

/// Gives the table its data, and marks the stacks of the selected samples in `used`.
static struct weft_error *start_table(const struct weft_trace *trace,
                                      const struct weft_table_options *options, bool **used,
                                      struct weft_table *table) {
    struct code_rows *rows = table_new_data(table, sizeof *rows, free_data);
    TRY_ALLOC(rows);
    rows->code = &trace->code;
    rows->expanded = SIZE_MAX;
    TRY(code_keys_init(&rows->keys, rows->code));

    AUTO(selection_free) struct selection selection = {0};
    TRY(selection_init(&selection, trace, options));
    TRY_ALLOC(*used = array_new(trace->code.stacks.count, sizeof **used));
    for (uint32_t id = 0; id < trace->samples.count && !(trace->skipped & WEFT_SKIP_STACKS); id++) {
        TRY(progress_step(&table->progress, "finding stacks", id, trace->samples.count));
        uint32_t stack = series_id(&trace->samples.stack, id);
        if (stack != NO_ID && selection_has_sample(&selection, id))
            (*used)[stack] = true;
    }
    return NULL;
}

static struct weft_error *add_distinct(struct code_rows *rows, struct map *seen, uint64_t key,
                                       struct walk at) {
    uint32_t id = map_intern(seen, key, 0);
    TRY_ALLOC(id != NO_ID);
    TRY_ALLOC(id < rows->list.count || vec_push(&rows->list, (struct keyed){key, at}));
    return NULL;
}

static int compare_keys(const void *a, const void *b) {
    return COMPARE(((const struct keyed *)a)->key, ((const struct keyed *)b)->key);
}

// Stacks -----------------------------------------------------------------------------------------

static const struct keyed *stack_of_row(struct code_rows *rows, uint32_t row) {
    const struct keyed *list = rows->list.items;
    size_t low = 0;
    size_t high = rows->list.count;
    if (list[rows->current].first_row <= row) { // Rows are mostly read in order.
        low = rows->current;
        if (low + 2 < high && row < list[low + 2].first_row)
            high = low + 2;
    }
    low = BISECT(i, low + 1, high, list[i].first_row <= row) - 1;
    rows->current = low;
    return &list[low];
}

static bool *mark_of(struct code_rows *rows, const struct step *step) {
    return &rows->in_stack[rows->namesakes[rows->code->places.items[step->at.place].function]];
}

/// Rows are mostly read in order; see stacks_prefetch().
static void look_ahead(const struct code_rows *rows) {
    uint32_t lanes[STACK_LANES];
    size_t count = MIN(STACK_LANES, rows->list.count - rows->current);
    for (size_t i = 0; i < count; i++)
        lanes[i] = rows->list.items[rows->current + i].at.stack;
    stacks_prefetch(rows->code, lanes, count);
}

static const struct step *step_of_row(struct code_rows *rows, uint32_t row) {
    const struct keyed *stack = stack_of_row(rows, row);
    if (rows->expanded != rows->current) {
        if (rows->current % STACK_LANES == 0 && rows->expanded + 1 == rows->current)
            look_ahead(rows);
        size_t count = 0;
        for (struct walk at = stack->at; at.place != NO_ID; walk_next(rows->code, &at)) {
            struct step *step = &rows->steps[count++];
            step->at = at;
            step->repeated = *mark_of(rows, step);
            *mark_of(rows, step) = true;
        }
        while (count > 0)
            *mark_of(rows, &rows->steps[--count]) = false;
        rows->expanded = rows->current;
    }
    return &rows->steps[row - stack->first_row];
}

enum stack_field {
    STACK_ID,
    DEPTH,
    FRAME_ID,
    REPEATED,
};

static struct weft_cell get_step(void *data, uint32_t row, size_t field) {
    struct code_rows *rows = data;
    switch (field) {
    case STACK_ID:
        return cell_int((int64_t)stack_of_row(rows, row)->key);
    case DEPTH:
        return cell_int(row - stack_of_row(rows, row)->first_row);
    case FRAME_ID:
        return cell_int(
            (int64_t)code_frame_key(&rows->keys, rows->code, step_of_row(rows, row)->at));
    default:
        return cell_bool(step_of_row(rows, row)->repeated);
    }
}

static const struct column stack_columns[] = {
    {"stack_id", WEFT_INT, UNIT_NONE, "a digest of the stack's frames", get_step, STACK_ID},
    {"depth", WEFT_INT, UNIT_NONE, "0 for the sampled function, 1 for its caller, and so on",
     get_step, DEPTH},
    {"frame_id", WEFT_INT, UNIT_NONE, "the frame at that depth", get_step, FRAME_ID},
    {"repeated", WEFT_BOOL, UNIT_NONE,
     "whether its function is also at a lesser depth; totals leave such rows out", get_step,
     REPEATED},
};

/// Gives each stack its range of rows.
static struct weft_error *number_rows(struct weft_table *table) {
    struct code_rows *rows = table->data;
    const struct code *code = rows->code;
    AUTO_FREE uint64_t *depths = array_new(code->stacks.count, sizeof *depths);
    TRY_ALLOC(depths);
    for (uint32_t id = 0; id < code->stacks.count; id++) {
        uint32_t parent = code->stacks.items[id].parent;
        depths[id] = parent == NO_ID ? 0 : depths[parent];
        for (uint32_t place = stack_frame(code, id)->place; place != NO_ID;
             place = code->places.items[place].caller)
            depths[id]++;
    }
    uint64_t count = 0;
    uint64_t deepest = 0;
    for (size_t i = 0; i < rows->list.count; i++) {
        uint64_t depth = depths[rows->list.items[i].at.stack];
        rows->list.items[i].first_row = (uint32_t)count;
        count += depth;
        deepest = MAX(deepest, depth);
    }
    struct error_context context = {.remedy = "select less, as with --tid or --time"};
    if (count >= NO_ID)
        return error_create(WEFT_ERROR_LIMIT, &context, "the stacks have too many frames to list");
    table_set_rows(table, NULL, (size_t)count);
    TRY_ALLOC(rows->steps = array_new((size_t)deepest, sizeof *rows->steps));
    return NULL;
}

static struct weft_error *find_namesakes(struct code_rows *rows) {
    size_t count = rows->code->functions.count;
    TRY_ALLOC(rows->namesakes = array_new(count, sizeof *rows->namesakes));
    TRY_ALLOC(rows->in_stack = array_new(count, sizeof *rows->in_stack));
    AUTO(map_free) struct map numbers = {0};
    for (size_t id = 0; id < count; id++)
        TRY_ALLOC((rows->namesakes[id] = map_intern(&numbers, rows->keys.functions[id], 0)) !=
                  NO_ID);
    return NULL;
}

struct weft_error *stacks_table(const struct weft_trace *trace,
                                const struct weft_table_options *options,
                                struct weft_table *table) {
    AUTO_FREE bool *used = NULL;
    TRY(start_table(trace, options, &used, table));
    struct code_rows *rows = table->data;
    AUTO(map_free) struct map seen = {0};
    for (uint32_t id = 0; id < trace->code.stacks.count; id++) {
        TRY(progress_step(&table->progress, "listing stacks", id, trace->code.stacks.count));
        if (used[id])
            TRY(add_distinct(rows, &seen, rows->keys.stacks[id], walk_start(rows->code, id)));
    }
    vec_sort(&rows->list, compare_keys);
    TRY(number_rows(table));
    TRY(find_namesakes(rows));
    return table_add_columns(table, stack_columns, COUNT_OF(stack_columns));
}

// Frames -----------------------------------------------------------------------------------------

static struct weft_cell get_place(void *data, uint32_t row, size_t field) {
    const struct code_rows *rows = data;
    return place_cell(rows->code, rows->list.items[row].at.place, field);
}

enum frame_field {
    KEY,
    OFFSET,
    BUILD_ID,
};

static struct weft_cell get_frame(void *data, uint32_t row, size_t field) {
    const struct code_rows *rows = data;
    const struct keyed *entry = &rows->list.items[row];
    if (field == KEY)
        return cell_int((int64_t)entry->key);
    if (get_place(data, row, PLACE_FUNCTION).type != WEFT_NULL)
        return cell_null();
    const struct frame *frame = stack_frame(rows->code, entry->at.stack);
    if (field == OFFSET)
        return cell_address(frame->offset);
    return frame->module == NO_ID ? cell_null() : cell_text(rows->build_ids[frame->module]);
}

static const struct column frame_columns[] = {
    {"frame_id", WEFT_INT, UNIT_NONE, "a digest of the other columns", get_frame, KEY},
    {"function", WEFT_TEXT, UNIT_NONE, "its name", get_place, PLACE_FUNCTION, COLUMN_SYMBOL},
    {"module", WEFT_TEXT, UNIT_NONE, "the file that holds its code", get_place, PLACE_MODULE},
    {"file", WEFT_TEXT, UNIT_NONE, "the source file", get_place, PLACE_FILE, COLUMN_PATH},
    {"line", WEFT_UINT, UNIT_NONE, "the line in it; for a caller, that of the call", get_place,
     PLACE_LINE},
    {"inlined", WEFT_BOOL, UNIT_NONE, "whether it is inlined into its caller", get_place,
     PLACE_INLINED},
    {"defined_in", WEFT_TEXT, UNIT_NONE, "the function's own file, which tells namesakes apart",
     get_place, PLACE_FUNCTION_FILE, COLUMN_PATH},
    {"module_offset", WEFT_ADDRESS, UNIT_NONE,
     "for code with no name: its offset in the module, or with no module its address", get_frame,
     OFFSET},
    {"build_id", WEFT_TEXT, UNIT_NONE, "for code with no name: the build of its module", get_frame,
     BUILD_ID},
};

struct weft_error *frames_table(const struct weft_trace *trace,
                                const struct weft_table_options *options,
                                struct weft_table *table) {
    AUTO_FREE bool *used = NULL;
    TRY(start_table(trace, options, &used, table));
    struct code_rows *rows = table->data;
    const struct code *code = rows->code;
    AUTO(map_free) struct map seen = {0};
    for (uint32_t id = (uint32_t)code->stacks.count; id-- > 0;) { // Children before parents.
        TRY(progress_step(&table->progress, "listing frames", code->stacks.count - id,
                          code->stacks.count));
        if (!used[id])
            continue;
        struct walk at = walk_start(code, id);
        for (; at.stack == id && at.place != NO_ID; walk_next(code, &at))
            TRY(add_distinct(rows, &seen, code_frame_key(&rows->keys, code, at), at));
        if (at.stack != NO_ID)
            used[at.stack] = true;
    }
    vec_sort(&rows->list, compare_keys);
    table_set_rows(table, NULL, rows->list.count);
    TRY_ALLOC(rows->build_ids = spell_build_ids(table, code));
    return table_add_columns(table, frame_columns, COUNT_OF(frame_columns));
}

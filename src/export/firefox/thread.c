/// A thread has tables of its own, which follow its samples and hold only what those use.
#include "export/firefox/writer.h"

/// The start of each thread's strings. Those of its frames follow.
enum marker_name {
    MARKER_EXECUTION,
    MARKER_COUNT,
    MARKER_NAMES,
};

#define MARKER_STRINGS "\"Execution\",\"Count\""

static void start_table(struct firefox *f, const char *name, const char *schema) {
    strbuf_printf(f->out, ",\n\"%s\":{\"schema\":{%s},\"data\":[", name, schema);
    f->is_first = true;
}

static void start_row(struct firefox *f, struct weft_cell first) {
    add_cell(f, f->is_first ? "[" : ",[", first);
    f->is_first = false;
}

static struct weft_error *end_row(struct firefox *f) {
    strbuf_add_char(f->out, ']');
    return outstream_step(&f->stream, f->rows_done, f->rows);
}

/// What has only one known end is an instant there.
static void start_marker(struct firefox *f, enum marker_name name, struct slice slice) {
    bool is_interval = slice.length != UNKNOWN;
    start_row(f, cell_uint(name));
    add_time(f, ",", MIN(slice.start, slice.end));
    if (is_interval)
        add_time(f, ",", slice.end);
    add_cell(f, is_interval ? ",1," : ",null,0,", cell_uint(CATEGORY_OTHER));
    strbuf_add(f->out,
               name == MARKER_EXECUTION ? ",{\"type\":\"Execution\"" : ",{\"type\":\"Count\"");
    f->rows_done++;
}

static void add_execution(struct firefox *f, uint32_t id) {
    start_marker(f, MARKER_EXECUTION, selection_slice_execution(f->walk.selection, id));
    for (size_t i = 0; i < f->timeline.details.count; i++) {
        struct weft_cell cell = timeline_cell(&f->timeline, id, i);
        if (cell.type != WEFT_NULL) {
            strbuf_add(f->out, ",\"");
            strbuf_add(f->out, f->keys[i]);
            add_cell(f, "\":", cell);
        }
    }
    strbuf_add_char(f->out, '}');
}

static void add_tally(struct firefox *f, const struct tally *tally) {
    struct slice slice = selection_slice(f->walk.selection, tally->start, tally->end);
    uint32_t event = f->trace->counters.items[tally->counter].event;
    start_marker(f, MARKER_COUNT, slice);
    add_cell(f, ",\"event\":", cell_text(f->trace->counter_events.list.items[event].name));
    add_if_known(f, ",\"count\":", cell_uint(slice_share(&slice, tally->value)));
    add_if_known(f, ",\"cpu\":", cell_id(tally->cpu));
    add_if_known(f, ",\"counts\":", cell_text(quality_name(slice_quality(&slice, tally->quality))));
    strbuf_add_char(f->out, '}');
}

static struct weft_error *write_markers(struct firefox *f, uint32_t thread) {
    start_table(f, "markers",
                "\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5");
    for (struct bucket ids = ids_of(&f->timeline.executions, thread); ids.at < ids.end;) {
        add_execution(f, *ids.at++);
        TRY(end_row(f));
    }
    for (struct bucket ids = ids_of(&f->timeline.tallies, thread); ids.at < ids.end;) {
        add_tally(f, &f->trace->tallies.items[*ids.at++]);
        TRY(end_row(f));
    }
    strbuf_add(f->out, "]}");
    return NULL;
}

static struct weft_error *write_sample(struct firefox *f, uint32_t id, uint64_t weight) {
    uint32_t stack = NO_ID;
    TRY(call_tree_use(&f->tree, series_id(&f->trace->samples.stack, id), &stack));
    start_row(f, cell_id(stack));
    add_time(f, ",", series_get(&f->trace->samples.time, id));
    add_cell(f, ",null,", cell_uint(weight));
    return end_row(f);
}

static void look_ahead(const struct firefox *f, struct bucket ids) {
    uint32_t lanes[STACK_LANES];
    size_t count = 0;
    while (count < STACK_LANES && ids.at < ids.end)
        lanes[count++] = series_id(&f->trace->samples.stack, *ids.at++);
    call_tree_prefetch(&f->tree, lanes, count);
}

static struct weft_error *write_samples(struct firefox *f, uint32_t thread) {
    // The profiler counts samples, and has no use for "weight". It is there for other readers.
    start_table(f, "samples",
                firefox_cpu_unit(f)
                    ? "\"stack\":0,\"time\":1,\"eventDelay\":2,\"weight\":3,\"threadCPUDelta\":3"
                    : "\"stack\":0,\"time\":1,\"eventDelay\":2,\"weight\":3");
    struct bucket ids = ids_of(&f->samples, thread);
    for (size_t i = 0; ids.at < ids.end; ids.at++, i++) {
        if (i % STACK_LANES == 0)
            look_ahead(f, ids);
        uint64_t weight = selection_weight(f->walk.selection, *ids.at);
        f->rows_done++;
        if (!f->period) {
            TRY(write_sample(f, *ids.at, weight));
            continue;
        }
        for (f->due = add_known(f->due, weight); f->due >= f->period; f->due -= f->period)
            TRY(write_sample(f, *ids.at, f->period));
    }
    strbuf_add(f->out, "]}");
    return NULL;
}

static struct weft_error *write_stacks(struct firefox *f) {
    start_table(f, "stackTable", "\"prefix\":0,\"frame\":1");
    for (size_t i = 0; i < f->tree.used_calls.count; i++) {
        start_row(f, cell_id(f->tree.used_calls.items[i].parent));
        add_cell(f, ",", cell_id(f->tree.used_calls.items[i].function));
        TRY(end_row(f));
    }
    strbuf_add(f->out, "]}");
    return NULL;
}

static enum category category_of(const struct code *code, uint32_t function) {
    uint32_t module = code->functions.items[function].module;
    if (module == NO_ID)
        return CATEGORY_OTHER;
    return code->modules.items[module]->in_kernel ? CATEGORY_KERNEL : CATEGORY_USER;
}

static struct weft_error *write_frames(struct firefox *f) {
    start_table(f, "frameTable",
                "\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,\"implementation\":3,"
                "\"optimizations\":4,\"line\":5,\"column\":6,\"category\":7,\"subcategory\":8");
    for (size_t i = 0; i < f->tree.used_functions.count; i++) {
        enum category category = category_of(&f->trace->code, f->tree.used_functions.items[i]);
        start_row(f, cell_uint(MARKER_NAMES + i));
        add_cell(f, ",false,null,null,null,null,null,", cell_uint(category));
        strbuf_add(f->out, ",0");
        TRY(end_row(f));
    }
    strbuf_add(f->out, "]}");
    return NULL;
}

/// "FUNCTION (in MODULE)". In any other form, a name may be taken for a line of a script.
static void spell_location(struct firefox *f, uint32_t function, struct strbuf *text) {
    const struct code *code = &f->trace->code;
    const char *module = module_name(code, code->functions.items[function].module);
    strbuf_printf(text, "%s (in ",
                  names_text(&f->names, names_of_function(&f->names, code, function)));
    size_t start = text->length;
    escape_text(text, module ? module : UNKNOWN_NAME);
    for (size_t i = start; i < text->length; i++) { // The first ")" ends the module.
        if (text->data[i] == '(' || text->data[i] == ')')
            text->data[i] = text->data[i] == '(' ? '[' : ']';
    }
    strbuf_add_char(text, ')');
}

static struct weft_error *add_location(struct firefox *f, uint32_t function) {
    struct text *known = &f->locations[function];
    if (known->data) {
        strbuf_add_bytes(f->out, known->data, known->length);
        return NULL;
    }
    AUTO(strbuf_free) struct strbuf location = {0};
    spell_location(f, function, &location);
    size_t start = f->out->length;
    escape_json(f->out, strbuf_text(&location));
    TRY_ALLOC(!location.failed && !f->out->failed);
    known->length = f->out->length - start;
    TRY_ALLOC(known->data = arena_copy(&f->arena, f->out->data + start, known->length));
    return NULL;
}

static struct weft_error *write_strings(struct firefox *f) {
    strbuf_add(f->out, ",\n\"stringTable\":[" MARKER_STRINGS);
    for (size_t i = 0; i < f->tree.used_functions.count; i++) {
        strbuf_add_char(f->out, ',');
        TRY(add_location(f, f->tree.used_functions.items[i]));
        TRY(outstream_step(&f->stream, f->rows_done, f->rows));
    }
    strbuf_add_char(f->out, ']');
    return NULL;
}

static void add_name(struct firefox *f, const char *before, uint32_t name) {
    strbuf_add(f->out, before);
    escape_json(f->out, names_text(&f->names, name));
}

static struct weft_cell id_or_unknown(uint32_t id) {
    return id == NO_ID ? cell_text("unknown") : cell_id(id);
}

struct weft_error *firefox_write_thread(struct firefox *f, uint32_t id) {
    const struct thread *thread = &f->trace->threads.items[id];
    const struct timeline *timeline = &f->timeline;
    add_name(f, f->rows_done ? ",\n{\"name\":" : "\n{\"name\":",
             names_of_thread(&f->names, f->trace, id));
    add_name(f, ",\"processType\":\"default\",\"processName\":",
             names_of_process(&f->names, f->trace, thread->process));
    add_cell(f, ",\"tid\":", id_or_unknown(thread->tid));
    add_cell(f, ",\"pid\":", id_or_unknown(trace_pid(f->trace, id)));
    add_time(f, ",\"registerTime\":", timeline_birth(timeline, id));
    if (thread->exit >= timeline->start && thread->exit <= timeline->end)
        add_time(f, ",\"unregisterTime\":", thread->exit);
    else
        strbuf_add(f->out, ",\"unregisterTime\":null");

    call_tree_next_thread(&f->tree);
    TRY(write_markers(f, id));
    TRY(write_samples(f, id));
    TRY(write_stacks(f));
    TRY(write_frames(f));
    TRY(write_strings(f));
    strbuf_add_char(f->out, '}');
    return NULL;
}

/// The Firefox Profiler's Gecko format, version 24. Each thread has tables of its own, which
/// follow its samples and hold only what those use.
#include "export/call_tree.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/timeline.h"
#include "export/unweighted.h"
#include "table/escape.h"
#include "table/number.h"

#include <inttypes.h>

enum {
    NS_PER_MS = 1000000,
    END_MARGIN_NS = 1000, ///< Enough to survive the rounding of times to doubles.
};

enum category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
};

#define CATEGORIES                                                                                 \
    "[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"                      \
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"                      \
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}]"

/// The start of each thread's strings. Those of its frames follow.
enum marker_name {
    MARKER_EXECUTION,
    MARKER_COUNT,
    MARKER_NAMES,
};

#define MARKER_STRINGS "\"Execution\",\"Count\""

struct firefox {
    const struct weft_trace *trace;
    struct outstream stream;
    struct strbuf *out; ///< The stream's bytes.
    struct names names;
    struct timeline timeline;
    struct sample_walk walk;
    struct by_thread samples;
    struct call_tree tree;
    uint64_t period,
        due; ///< If events are sampled anew: how many make a sample, and are left over.
    size_t rows_done, rows;
    bool is_first; ///< Nothing is in the current list yet.
};

static void firefox_free(struct firefox *f) {
    outstream_free(&f->stream);
    names_free(&f->names);
    timeline_free(&f->timeline);
    sample_walk_free(&f->walk);
    by_thread_free(&f->samples);
    call_tree_free(&f->tree);
}

// JSON -------------------------------------------------------------------------------------------

/// Each of these appends `before` as it is, and then a value.
static void add_cell(struct firefox *f, const char *before, struct weft_cell cell) {
    strbuf_add(f->out, before);
    if (cell.type == WEFT_NULL)
        strbuf_add(f->out, "null");
    else if (cell.type == WEFT_TEXT)
        escape_json(f->out, names_text(&f->names, names_add(&f->names, cell.text)));
    else
        number_add(f->out, cell);
}

static void add_name(struct firefox *f, const char *before, uint32_t name) {
    strbuf_add(f->out, before);
    escape_json(f->out, names_text(&f->names, name));
}

static void add_milliseconds(struct firefox *f, const char *before, uint64_t ns) {
    strbuf_printf(f->out, "%s%" PRIu64 ".%06" PRIu64, before, ns / NS_PER_MS, ns % NS_PER_MS);
}

static void add_time(struct firefox *f, const char *before, uint64_t time) {
    add_milliseconds(f, before, timeline_time(&f->timeline, time));
}

static void add_if_known(struct firefox *f, const char *before, struct weft_cell cell) {
    if (cell.type != WEFT_NULL)
        add_cell(f, before, cell);
}

static void start_table(struct firefox *f, const char *name, const char *schema) {
    strbuf_printf(f->out, ",\n\"%s\":{\"schema\":{%s},\"data\":[", name, schema);
    f->is_first = true;
}

/// What opens the next row of a table.
static const char *next_row(struct firefox *f) {
    const char *opening = f->is_first ? "[" : ",[";
    f->is_first = false;
    return opening;
}

static struct weft_error *end_row(struct firefox *f) {
    strbuf_add_char(f->out, ']');
    return outstream_step(&f->stream, f->rows_done, f->rows);
}

// The profile ------------------------------------------------------------------------------------

/// The unit in which the profiler can draw the weights as CPU use, or NULL.
static const char *cpu_unit(const struct firefox *f) {
    const struct walked_event *primary = f->walk.events.items;
    if (!f->walk.events.count || !primary->has_weights || primary->event->at_switch)
        return NULL;
    if (primary->event->is_clock)
        return "ns";
    return strcmp(primary->event->common, "cycles") == 0 ? "variable CPU cycles" : NULL;
}

/// The mean time between samples. The format needs one also where they follow no clock.
static uint64_t interval_ns(const struct firefox *f) {
    size_t count = f->samples.starts[f->trace->threads.count];
    if (!count || !f->walk.events.items[0].event->is_clock)
        return NS_PER_MS;
    uint64_t weight = 0;
    for (size_t i = 0; i < count; i++)
        weight = add_known(weight, sample_walk_read(&f->walk, f->samples.ids[i]).weight);
    return weight < count ? NS_PER_MS : weight / count;
}

/// A marker's data keeps some keys for itself. A counter with such a name gets a "_".
static void add_key(struct firefox *f, const char *before, const struct column *column) {
    const char *name = column->name;
    bool is_taken = !strcmp(name, "type") || !strcmp(name, "stack") || !strcmp(name, "cause");
    strbuf_printf(f->out, "%s\"%s%s\"", before, name, is_taken ? "_" : "");
}

static const char *field_format(const struct column *column) {
    if (column->type == WEFT_REAL)
        return "decimal";
    if (column->unit == UNIT_NONE)
        return "string";
    return column->unit == UNIT_NS ? "nanoseconds" : "integer";
}

static void write_marker_schema(struct firefox *f) {
    strbuf_add(f->out, ",\n\"markerSchema\":[{\"name\":\"Execution\",\"display\":"
                       "[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
                       "\"tableLabel\":\"{marker.data.end_state}\",\"data\":[");
    for (size_t i = 0; i < f->timeline.details.count; i++) {
        const struct column *column = timeline_detail(&f->timeline, i);
        add_key(f, i ? ",{\"key\":" : "{\"key\":", column);
        add_cell(f, ",\"label\":", cell_text(column->name));
        strbuf_printf(f->out, ",\"format\":\"%s\",\"searchable\":true}", field_format(column));
    }
    strbuf_add(f->out, "]},{\"name\":\"Count\",\"display\":[\"marker-chart\",\"marker-table\"],"
                       "\"chartLabel\":\"{marker.data.event}\","
                       "\"tableLabel\":\"{marker.data.event}: {marker.data.count}\",\"data\":["
                       "{\"key\":\"event\",\"format\":\"string\",\"searchable\":true},"
                       "{\"key\":\"count\",\"format\":\"integer\"},"
                       "{\"key\":\"cpu\",\"format\":\"string\"},"
                       "{\"key\":\"counts\",\"format\":\"string\"}]}]");
}

static void write_meta(struct firefox *f) {
    const struct machine *machine = &f->trace->machine;
    AUTO(strbuf_free) struct strbuf product = {0};
    strbuf_add(&product, machine->target ? machine->target : path_base(f->trace->path));
    if (f->period)
        strbuf_printf(&product, " (%s, %" PRIu64 " a sample)", f->walk.events.items[0].event->name,
                      f->period);
    else if (f->walk.events.count)
        strbuf_printf(&product, " (%s)", f->walk.events.items[0].event->name);
    f->out->failed |= product.failed;

    strbuf_add(f->out, "{\"meta\":{\"version\":24,\"presymbolicated\":true,\"processType\":0,"
                       "\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0,"
                       "\"startTime\":0,\"shutdownTime\":null,\"categories\":" CATEGORIES);
    add_milliseconds(f, ",\"interval\":", interval_ns(f));
    if (f->timeline.start < f->timeline.end) {
        add_time(f, ",\"profilingStartTime\":", f->timeline.start);
        // The profiler leaves out a sample that is at the very end.
        add_time(f, ",\"profilingEndTime\":", add_known(f->timeline.end, END_MARGIN_NS));
    }
    add_cell(f, ",\"product\":", cell_text(strbuf_text(&product)));
    add_if_known(f, ",\"oscpu\":", cell_text(machine->system));
    add_if_known(f, ",\"abi\":", cell_text(machine->architecture));
    add_if_known(f, ",\"CPUName\":", cell_text(machine->cpu_name));
    if (machine->cpus)
        add_if_known(f, ",\"logicalCPUs\":", cell_id(machine->cpus));
    if (cpu_unit(f))
        strbuf_printf(f->out,
                      ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
                      "\"threadCPUDelta\":\"%s\"}",
                      cpu_unit(f));
    write_marker_schema(f);
    strbuf_add(f->out, "},\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[");
}

// A thread ---------------------------------------------------------------------------------------

/// What has only one known end is an instant there.
static void start_marker(struct firefox *f, enum marker_name name, struct slice slice) {
    bool is_interval = slice.length != UNKNOWN;
    add_cell(f, next_row(f), cell_uint(name));
    add_time(f, ",", MIN(slice.start, slice.end));
    if (is_interval)
        add_time(f, ",", slice.end);
    strbuf_printf(f->out, "%s,%d,{\"type\":\"%s\"", is_interval ? ",1" : ",null,0", CATEGORY_OTHER,
                  name == MARKER_EXECUTION ? "Execution" : "Count");
    f->rows_done++;
}

static void add_execution(struct firefox *f, uint32_t id) {
    start_marker(f, MARKER_EXECUTION, selection_slice_execution(f->walk.selection, id));
    for (size_t i = 0; i < f->timeline.details.count; i++) {
        struct weft_cell cell = timeline_cell(&f->timeline, id, i);
        if (cell.type != WEFT_NULL) {
            add_key(f, ",", timeline_detail(&f->timeline, i));
            add_cell(f, ":", cell);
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
    for (struct thread_rows ids = ids_of(&f->timeline.executions, thread); ids.at < ids.end;) {
        add_execution(f, *ids.at++);
        TRY(end_row(f));
    }
    for (struct thread_rows ids = ids_of(&f->timeline.tallies, thread); ids.at < ids.end;) {
        add_tally(f, &f->trace->tallies.items[*ids.at++]);
        TRY(end_row(f));
    }
    strbuf_add(f->out, "]}");
    return NULL;
}

static struct weft_error *write_sample(struct firefox *f, uint32_t id, uint64_t weight) {
    uint32_t stack = NO_ID;
    TRY(call_tree_use(&f->tree, series_id(&f->trace->samples.stack, id), &stack));
    add_cell(f, next_row(f), cell_id(stack));
    add_time(f, ",", series_get(&f->trace->samples.time, id));
    add_cell(f, ",null,", cell_uint(weight));
    return end_row(f);
}

static struct weft_error *write_samples(struct firefox *f, uint32_t thread) {
    // The profiler counts samples, and has no use for "weight". It is there for other readers.
    start_table(f, "samples",
                cpu_unit(f)
                    ? "\"stack\":0,\"time\":1,\"eventDelay\":2,\"weight\":3,\"threadCPUDelta\":3"
                    : "\"stack\":0,\"time\":1,\"eventDelay\":2,\"weight\":3");
    for (struct thread_rows ids = ids_of(&f->samples, thread); ids.at < ids.end; ids.at++) {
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
    for (size_t i = 0; i < f->tree.used_nodes.list.count; i++) {
        const struct call_node *node = &f->tree.nodes.items[f->tree.used_nodes.list.items[i]];
        add_cell(f, next_row(f), cell_id(local_ids_find(&f->tree.used_nodes, node->parent)));
        add_cell(f, ",", cell_id(local_ids_find(&f->tree.used_functions, node->function)));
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
    for (size_t i = 0; i < f->tree.used_functions.list.count; i++) {
        strbuf_printf(f->out, "%s%zu,false,null,null,null,null,null,%d,0", next_row(f),
                      MARKER_NAMES + i,
                      category_of(&f->trace->code, f->tree.used_functions.list.items[i]));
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

static struct weft_error *write_strings(struct firefox *f) {
    AUTO(strbuf_free) struct strbuf location = {0};
    strbuf_add(f->out, ",\n\"stringTable\":[" MARKER_STRINGS);
    for (size_t i = 0; i < f->tree.used_functions.list.count; i++) {
        strbuf_truncate(&location, 0);
        spell_location(f, f->tree.used_functions.list.items[i], &location);
        TRY_ALLOC(!location.failed);
        strbuf_add_char(f->out, ',');
        escape_json(f->out, location.data);
        TRY(outstream_step(&f->stream, f->rows_done, f->rows));
    }
    strbuf_add_char(f->out, ']');
    return NULL;
}

static struct weft_cell id_or_unknown(uint32_t id) {
    return id == NO_ID ? cell_text("unknown") : cell_id(id);
}

static struct weft_error *write_thread(struct firefox *f, uint32_t id) {
    const struct thread *thread = &f->trace->threads.items[id];
    const struct timeline *timeline = &f->timeline;
    add_name(f, f->rows_done ? ",\n{\"name\":" : "\n{\"name\":",
             names_of_thread(&f->names, f->trace, id));
    add_name(f, ",\"processType\":\"default\",\"processName\":",
             names_of_process(&f->names, f->trace, thread->process));
    add_cell(f, ",\"tid\":", id_or_unknown(thread->tid));
    add_cell(f, ",\"pid\":", id_or_unknown(trace_pid(f->trace, id)));
    bool born_inside = thread->birth > timeline->start && thread->birth <= timeline->end;
    add_time(f, ",\"registerTime\":", born_inside ? thread->birth : timeline->start);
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

static size_t rows_before(const struct firefox *f, size_t thread) {
    return f->samples.starts[thread] + f->timeline.executions.starts[thread] +
           f->timeline.tallies.starts[thread];
}

static struct weft_error *write_firefox(struct export_job *job) {
    AUTO(firefox_free) struct firefox f = {.trace = job->trace};
    f.out = &f.stream.bytes;
    TRY(sample_walk_init(&f.walk, job, WALK_ONE_EVENT));
    TRY(by_thread_init(&f.samples, &job->selection, ROWS_SAMPLES));
    TRY(timeline_init(&f.timeline, job));
    f.rows = rows_before(&f, f.trace->threads.count);
    if (!f.rows)
        return selection_why_empty(&job->selection, job->options);

    f.period = resampling_period(&f.walk);
    if (!f.period)
        TRY(warn_of_skew(job, &f.walk));
    TRY(call_tree_init(&f.tree, &f.trace->code));
    TRY(outstream_open(&f.stream, job, false));
    write_meta(&f);
    for (uint32_t id = 0; id < f.trace->threads.count; id++) {
        if (rows_before(&f, id) < rows_before(&f, id + 1))
            TRY(write_thread(&f, id));
    }
    strbuf_add(f.out, "]}\n");
    TRY_ALLOC(!f.names.failed);
    TRY(timeline_finish(&f.timeline));
    return outstream_finish(&f.stream);
}

const struct export_format firefox_export = {
    .name = "firefox",
    .ending = ".json",
    .patterns = (const char *const[]){"*.json.gz", NULL},
    .write = write_firefox,
};

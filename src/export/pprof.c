/// pprof's profile.proto, compressed. Ids are those of the model, plus one.
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/protobuf.h"
#include "export/stack_sums.h"
#include "symbols/build_id.h"

/// The fields of each message.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,

    TYPE_NAME = 1,
    TYPE_UNIT = 2,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    LABEL_NUMBER = 3,
    LABEL_UNIT = 4,

    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
    MAPPING_HAS_INLINES = 10,

    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,

    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

/// What the written locations need of a module.
struct mapping {
    uint64_t limit;
    bool is_used, has_lines;
};

struct pprof {
    const struct weft_trace *trace;
    struct outstream stream;
    struct strbuf *out; ///< The stream's bytes.
    struct names names; ///< The string table.
    struct stack_sums sums;
    bool *used_frames;
    struct mapping *mappings; ///< By module.
    struct map function_ids;  ///< By function and file, since pprof's lines have no file.
    VEC(uint32_t) functions;  ///< A place of each.
    struct series labels;     ///< By thread, its name.
    uint32_t thread_key, tid_key, pid_key;
};

static void pprof_free(struct pprof *p) {
    outstream_free(&p->stream);
    names_free(&p->names);
    stack_sums_free(&p->sums);
    free(p->used_frames);
    free(p->mappings);
    map_free(&p->function_ids);
    vec_free(&p->functions);
    series_free(&p->labels);
}

static void add_name(struct pprof *p, unsigned field, const char *text) {
    pb_uint(p->out, field, names_add(&p->names, text));
}

static void write_header(struct pprof *p, const struct selection *s) {
    for (size_t i = 0; i < p->sums.measures.count; i++) {
        size_t type = pb_open(p->out, PROFILE_SAMPLE_TYPE);
        add_name(p, TYPE_NAME, p->sums.measures.items[i].name);
        add_name(p, TYPE_UNIT, p->sums.measures.items[i].is_time ? "nanoseconds" : "count");
        pb_close(p->out, type);
    }
    add_name(p, PROFILE_DEFAULT_TYPE, p->sums.measures.items[0].name);
    uint64_t duration = selection_overlap(s, p->trace->start, p->trace->end);
    if (duration != UNKNOWN)
        pb_uint(p->out, PROFILE_DURATION, pb_count(duration));
    if (p->trace->machine.command_line)
        add_name(p, PROFILE_COMMENT, p->trace->machine.command_line);
    p->thread_key = names_add(&p->names, "thread");
    p->tid_key = names_add(&p->names, "tid");
    p->pid_key = names_add(&p->names, "pid");
}

static void add_id_label(struct pprof *p, uint32_t key, uint32_t id) {
    if (id == NO_ID)
        return;
    size_t label = pb_open(p->out, SAMPLE_LABEL);
    pb_uint(p->out, LABEL_KEY, key);
    pb_uint(p->out, LABEL_NUMBER, id);
    pb_uint(p->out, LABEL_UNIT, key); // Without one, pprof drops a label that is 0.
    pb_close(p->out, label);
}

static struct weft_error *add_labels(struct pprof *p, uint32_t thread) {
    if (series_get(&p->labels, thread) == UNKNOWN)
        TRY_ALLOC(series_set(&p->labels, thread, names_of_thread(&p->names, p->trace, thread)));
    size_t label = pb_open(p->out, SAMPLE_LABEL);
    pb_uint(p->out, LABEL_KEY, p->thread_key);
    pb_uint(p->out, LABEL_TEXT, series_get(&p->labels, thread));
    pb_close(p->out, label);
    add_id_label(p, p->tid_key, p->trace->threads.items[thread].tid);
    add_id_label(p, p->pid_key, trace_pid(p->trace, thread));
    return NULL;
}

static struct weft_error *write_sample(struct pprof *p, size_t row) {
    const struct code *code = &p->trace->code;
    stack_sums_look_ahead(&p->sums, code, row);
    size_t sample = pb_open(p->out, PROFILE_SAMPLE);
    size_t locations = pb_open(p->out, SAMPLE_LOCATIONS);
    uint32_t stack = p->sums.rows.items[row].stack;
    do {
        uint32_t frame = leaf_frame(code, stack);
        p->used_frames[frame] = true;
        varint_add(p->out, frame + 1);
        stack = caller_stack(code, stack);
    } while (stack != NO_ID);
    pb_close(p->out, locations);

    size_t values = pb_open(p->out, SAMPLE_VALUES);
    for (size_t i = 0; i < p->sums.measures.count; i++)
        varint_add(p->out, pb_count(stack_sums_values(&p->sums, row)[i]));
    pb_close(p->out, values);
    TRY(add_labels(p, p->sums.rows.items[row].thread));
    pb_close(p->out, sample);
    return NULL;
}

static const char *file_of(const struct code *code, const struct place *place) {
    return place->file ? place->file : code->functions.items[place->function].file;
}

static struct weft_error *write_location(struct pprof *p, uint32_t id) {
    const struct code *code = &p->trace->code;
    const struct frame *frame = &code->frames.items[id];
    size_t location = pb_open(p->out, PROFILE_LOCATION);
    pb_uint(p->out, LOCATION_ID, id + 1);
    if (frame->offset != UNKNOWN)
        pb_uint(p->out, LOCATION_ADDRESS, frame->offset);
    if (frame->module != NO_ID) {
        struct mapping *mapping = &p->mappings[frame->module];
        mapping->is_used = true;
        mapping->has_lines |= code->places.items[frame->place].line != 0;
        mapping->limit = MAX(mapping->limit, frame->offset + 1);
        pb_uint(p->out, LOCATION_MAPPING, frame->module + 1);
    }
    for (uint32_t at = frame->place; at != NO_ID; at = code->places.items[at].caller) {
        const struct place *place = &code->places.items[at];
        uint32_t function =
            map_intern(&p->function_ids, (uintptr_t)file_of(code, place), place->function);
        TRY_ALLOC(function != NO_ID &&
                  (function < p->functions.count || vec_push(&p->functions, at)));
        size_t line = pb_open(p->out, LOCATION_LINE);
        pb_uint(p->out, LINE_FUNCTION, function + 1);
        pb_uint(p->out, LINE_NUMBER, place->line);
        pb_close(p->out, line);
    }
    pb_close(p->out, location);
    return NULL;
}

/// It has no system name, which pprof would take as leave to shorten the name.
static void write_function(struct pprof *p, size_t id) {
    const struct code *code = &p->trace->code;
    const struct place *place = &code->places.items[p->functions.items[id]];
    size_t function = pb_open(p->out, PROFILE_FUNCTION);
    pb_uint(p->out, FUNCTION_ID, id + 1);
    pb_uint(p->out, FUNCTION_NAME, names_of_function(&p->names, code, place->function));
    add_name(p, FUNCTION_FILE, file_of(code, place));
    pb_close(p->out, function);
}

/// A mapping starts at 0, so addresses are offsets in the module.
static void write_mapping(struct pprof *p, uint32_t id) {
    const struct module *module = p->trace->code.modules.items[id];
    size_t mapping = pb_open(p->out, PROFILE_MAPPING);
    pb_uint(p->out, MAPPING_ID, id + 1);
    pb_uint(p->out, MAPPING_LIMIT, p->mappings[id].limit);
    add_name(p, MAPPING_FILE, module->identity.path);
    struct build_id build_id = build_id_trim(&module->identity.build_id);
    struct build_id_text text = build_id_text(&build_id);
    add_name(p, MAPPING_BUILD_ID, text.hex);
    pb_uint(p->out, MAPPING_HAS_FUNCTIONS, true); // Or pprof would name the code anew.
    pb_uint(p->out, MAPPING_HAS_FILES, p->mappings[id].has_lines);
    pb_uint(p->out, MAPPING_HAS_LINES, p->mappings[id].has_lines);
    pb_uint(p->out, MAPPING_HAS_INLINES, p->mappings[id].has_lines);
    pb_close(p->out, mapping);
}

static bool is_program(const struct module *module) {
    return !module->in_kernel && module->identity.kind != MODULE_ANONYMOUS &&
           *module->name != '[' && !strstr(module->name, ".so") &&
           !strcasestr(module->name, ".dll");
}

/// pprof calls the profile after its first mapping, which is therefore the most sampled program.
static void write_mappings(struct pprof *p) {
    struct module *const *modules = p->trace->code.modules.items;
    uint32_t first = NO_ID;
    for (uint32_t id = 0; id < p->trace->code.modules.count; id++) {
        if (p->mappings[id].is_used && is_program(modules[id]) &&
            (first == NO_ID || modules[id]->samples > modules[first]->samples))
            first = id;
    }
    if (first != NO_ID)
        write_mapping(p, first);
    for (uint32_t id = 0; id < p->trace->code.modules.count; id++) {
        if (p->mappings[id].is_used && id != first)
            write_mapping(p, id);
    }
}

static struct weft_error *write_tables(struct pprof *p) {
    size_t frames = p->trace->code.frames.count;
    for (uint32_t id = 0; id < frames; id++) {
        if (p->used_frames[id])
            TRY(write_location(p, id));
        TRY(outstream_step(&p->stream, 1, 1));
    }
    for (size_t id = 0; id < p->functions.count; id++) {
        write_function(p, id);
        TRY(outstream_step(&p->stream, 1, 1));
    }
    write_mappings(p);
    TRY_ALLOC(!p->names.failed);
    for (uint32_t id = 0; id < names_count(&p->names); id++) {
        pb_string(p->out, PROFILE_STRING, names_text(&p->names, id));
        TRY(outstream_step(&p->stream, 1, 1));
    }
    return NULL;
}

static struct weft_error *write_pprof(struct export_job *job) {
    const struct code *code = &job->trace->code;
    AUTO(pprof_free) struct pprof p = {.trace = job->trace};
    p.out = &p.stream.bytes;
    TRY(stack_sums_init(&p.sums, job, WALK_ALL_EVENTS));
    TRY_ALLOC(p.used_frames = array_new(code->frames.count, sizeof *p.used_frames));
    TRY_ALLOC(p.mappings = array_new(code->modules.count, sizeof *p.mappings));
    TRY(outstream_open(&p.stream, job, true));
    write_header(&p, &job->selection);
    for (size_t row = 0; row < p.sums.rows.count; row++) {
        TRY(write_sample(&p, row));
        TRY(outstream_step(&p.stream, row, p.sums.rows.count));
    }
    TRY(write_tables(&p));
    return outstream_finish(&p.stream);
}

const struct export_format pprof_export = {
    .name = "pprof",
    .ending = ".pprof",
    .patterns = (const char *const[]){"*.pb.gz", "*.pprof.gz", NULL},
    .is_binary = true,
    .has_waits = true,
    .write = write_pprof,
};

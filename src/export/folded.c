/// Folded stacks, for flame graphs: a line "THREAD;ROOT;...;LEAF WEIGHT" for each distinct stack.
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/stack_sums.h"
#include "table/cell.h"
#include "table/number.h"

struct folded {
    struct export_job *job;
    struct outstream stream;
    struct names names;
    struct strbuf scratch;
    uint32_t *of_function, *of_thread; ///< Their names.
    uint32_t *of_frame;                ///< Likewise, or NO_ID if code is inlined there.
    VEC(uint32_t) path;                ///< A line's names from the leaf up, the thread's last.
    struct strpool paths;              ///< The bytes of each distinct path.
    VEC(uint64_t) weights;             ///< By path.
};

static void folded_free(struct folded *f) {
    outstream_free(&f->stream);
    names_free(&f->names);
    strbuf_free(&f->scratch);
    free(f->of_function);
    free(f->of_thread);
    free(f->of_frame);
    vec_free(&f->path);
    strpool_free(&f->paths);
    vec_free(&f->weights);
}

/// Respells a name so that readers take it for one frame, and for nothing else.
static uint32_t frame_name(struct folded *f, uint32_t name, bool starts_line) {
    const char *text = names_text(&f->names, name);
    // A number after a space would pass for a second weight, as in a differential flame graph.
    const char *space = strrchr(text, ' ');
    bool like_weight = !starts_line && space && !space[1 + strspn(space + 1, "0123456789.")];
    strbuf_truncate(&f->scratch, 0);
    if (starts_line && *text && strchr("=+-@#", *text)) // A formula, or a comment.
        strbuf_add_char(&f->scratch, '\'');
    for (const char *at = text; *at; at++) {
        if (at == space && like_weight)
            strbuf_add(&f->scratch, "\\x20");
        else
            strbuf_add_bytes(&f->scratch, *at == ';' ? ":" : at, 1);
    }
    return names_add(&f->names, strbuf_text(&f->scratch));
}

static struct weft_error *name_all(struct folded *f) {
    const struct weft_trace *trace = f->job->trace;
    const struct code *code = &trace->code;
    TRY_ALLOC(f->of_function = array_new(code->functions.count, sizeof *f->of_function));
    TRY_ALLOC(f->of_frame = array_new(code->frames.count, sizeof *f->of_frame));
    TRY_ALLOC(f->of_thread = array_new(trace->threads.count, sizeof *f->of_thread));
    for (uint32_t id = 0; id < code->functions.count; id++)
        f->of_function[id] = frame_name(f, names_of_function(&f->names, code, id), false);
    for (uint32_t id = 0; id < code->frames.count; id++) {
        const struct place *place = &code->places.items[code->frames.items[id].place];
        f->of_frame[id] = place->caller == NO_ID ? f->of_function[place->function] : NO_ID;
    }
    for (uint32_t id = 0; id < trace->threads.count; id++)
        f->of_thread[id] = frame_name(f, names_of_thread(&f->names, trace, id), true);
    TRY_ALLOC(!f->names.failed && !f->scratch.failed);
    return NULL;
}

/// This loop sees every frame of every stack, so it looks at places only where code is inlined.
static struct weft_error *find_path(struct folded *f, struct stack_sum sum) {
    const struct code *code = &f->job->trace->code;
    f->path.count = 0;
    do {
        uint32_t frame = leaf_frame(code, sum.stack);
        uint32_t place = NO_ID;
        if (LIKELY(f->of_frame[frame] != NO_ID))
            TRY_ALLOC(vec_push(&f->path, f->of_frame[frame]));
        else
            place = code->frames.items[frame].place;
        for (; place != NO_ID; place = code->places.items[place].caller)
            TRY_ALLOC(vec_push(&f->path, f->of_function[code->places.items[place].function]));
        sum.stack = caller_stack(code, sum.stack);
    } while (sum.stack != NO_ID);
    TRY_ALLOC(vec_push(&f->path, f->of_thread[sum.thread]));
    return NULL;
}

static struct weft_error *fold(struct folded *f, const struct stack_sums *sums) {
    for (size_t row = 0; row < sums->rows.count; row++) {
        TRY(export_progress(f->job, "folding stacks", row, sums->rows.count));
        stack_sums_look_ahead(sums, &f->job->trace->code, row);
        TRY(find_path(f, sums->rows.items[row]));
        struct text bytes = {(const char *)f->path.items, f->path.count * sizeof *f->path.items};
        uint32_t index = strpool_number(&f->paths, bytes);
        TRY_ALLOC(index != NO_ID && vec_extend(&f->weights, f->paths.strings.count));
        f->weights.items[index] = add_known(f->weights.items[index], *stack_sums_values(sums, row));
    }
    return NULL;
}

static struct weft_error *write_lines(struct folded *f) {
    struct strbuf *out = &f->stream.bytes;
    for (size_t i = 0; i < f->weights.count; i++) {
        struct text path = f->paths.strings.items[i];
        for (size_t end = path.length; end > 0;) {
            uint32_t id = 0;
            end -= sizeof id;
            memcpy(&id, path.data + end, sizeof id);
            struct text name = names_get(&f->names, id);
            strbuf_add_bytes(out, name.data, name.length);
            strbuf_add_char(out, end ? ';' : ' ');
        }
        number_add(out, cell_uint(f->weights.items[i]));
        strbuf_add_char(out, '\n');
        TRY(outstream_step(&f->stream, i, f->weights.count));
    }
    return outstream_finish(&f->stream);
}

static struct weft_error *write_folded(struct export_job *job) {
    AUTO(stack_sums_free) struct stack_sums sums = {0};
    TRY(stack_sums_init(&sums, job, WALK_ONE_EVENT));
    if (sums.measures.count == 1)
        TRY(warnings_add(&job->warnings,
                         error_create(WEFT_ERROR_NO_DATA, NULL,
                                      "the trace gives no weights, so the lines count samples")));
    AUTO(folded_free) struct folded f = {.job = job};
    TRY(outstream_open(&f.stream, job, false));
    TRY(name_all(&f));
    TRY(fold(&f, &sums));
    return write_lines(&f);
}

const struct export_format folded_export = {
    .name = "folded",
    .ending = ".folded",
    .patterns = (const char *const[]){"*.folded.gz", "*.collapsed", NULL},
    .has_waits = true,
    .write = write_folded,
};

/// Folded stacks, for flame graphs: a line "THREAD;ROOT;...;LEAF WEIGHT" for each distinct stack.
///
/// Stacks that differ only in their addresses are one line. A line keeps just one of them, and is
/// spelled from that: the names of all lines would take more memory than the trace.
#include "base/pages.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/stack_sums.h"
#include "table/cell.h"
#include "table/number.h"

/// Names from a leaf up.
struct path {
    VEC(uint32_t) names;
};

struct folded {
    struct export_job *job;
    const struct code *code;
    struct outstream stream;
    struct stack_sums sums; ///< Folding makes a row of each line.
    struct names names;
    struct strbuf scratch;
    uint32_t *of_function, *of_thread; ///< Their names.
    uint32_t *of_frame;                ///< Likewise, or NO_ID if code is inlined there.
    uint32_t *hashes;                  ///< Of the names in each stack, by its id plus one.
    struct path path, other_path;
};

static void folded_free(struct folded *f) {
    outstream_free(&f->stream);
    stack_sums_free(&f->sums);
    names_free(&f->names);
    strbuf_free(&f->scratch);
    free(f->of_function);
    free(f->of_thread);
    free(f->of_frame);
    free(f->hashes);
    vec_free(&f->path.names);
    vec_free(&f->other_path.names);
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
    const struct code *code = f->code;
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

/// Like steps_read(). It sees every frame of every line, so it looks at places only where code is
/// inlined.
ALWAYS_INLINE bool read_path(const struct folded *f, uint32_t stack, uint32_t until,
                             struct path *path) {
    const struct code *code = f->code;
    path->names.count = 0;
    do {
        uint32_t frame = leaf_frame(code, stack);
        uint32_t place = NO_ID;
        if (UNLIKELY(f->of_frame[frame] == NO_ID))
            place = code->frames.items[frame].place;
        else if (!vec_push(&path->names, f->of_frame[frame]))
            return false;
        for (; place != NO_ID; place = code->places.items[place].caller) {
            if (!vec_push(&path->names, f->of_function[code->places.items[place].function]))
                return false;
        }
        stack = caller_stack(code, stack);
    } while (stack != until);
    return true;
}

static struct weft_error *hash_stacks(struct folded *f) {
    size_t count = f->code->stacks.count + 1;
    TRY_ALLOC(f->hashes = prefer_huge_pages(array_new(count, sizeof *f->hashes)));
    uint64_t seed = hash_seed(f);
    for (uint32_t i = 0; i < count; i++) { // NO_ID comes first, and a parent before its children.
        TRY(progress_step(&f->job->progress, "reading stacks", i, count));
        uint32_t parent = caller_stack(f->code, i - 1);
        TRY_ALLOC(read_path(f, i - 1, parent, &f->path));
        uint32_t hash = parent == NO_ID ? 0 : f->hashes[parent + 1];
        for (size_t k = f->path.names.count; k-- > 0;)
            hash = (uint32_t)hash_pair(key_of_pair(hash, f->path.names.items[k]) ^ seed, seed);
        f->hashes[i] = hash;
    }
    return NULL;
}

static struct weft_error *compare_stacks(struct folded *f, uint32_t a, uint32_t b, bool *alike) {
    uint32_t parent = caller_stack(f->code, a);
    uint32_t until = parent == caller_stack(f->code, b) ? parent : NO_ID;
    TRY_ALLOC(read_path(f, a, until, &f->path) && read_path(f, b, until, &f->other_path));
    size_t count = f->path.names.count;
    *alike = count == f->other_path.names.count &&
             !memcmp(f->path.names.items, f->other_path.names.items, count * sizeof(uint32_t));
    return NULL;
}

static uint64_t key_of(const struct folded *f, struct stack_sum sum) {
    return key_of_pair(f->hashes[sum.stack + 1], f->of_thread[sum.thread]);
}

/// `lines` numbers them by key, and by rank among those whose hashes are equal by chance.
static struct weft_error *fold_row(struct folded *f, struct map *lines, size_t row) {
    struct stack_sum *rows = f->sums.rows.items;
    uint64_t weight = *stack_sums_values(&f->sums, row);
    size_t count = lines->count;
    uint32_t line = NO_ID;
    bool alike = false;
    for (uint32_t rank = 0; !alike; rank++) {
        TRY_ALLOC((line = map_intern(lines, key_of(f, rows[row]), rank)) != NO_ID);
        if (line == count) {
            rows[line] = rows[row];
            *stack_sums_values(&f->sums, line) = weight;
            return NULL;
        }
        TRY(compare_stacks(f, rows[line].stack, rows[row].stack, &alike));
    }
    uint64_t *total = stack_sums_values(&f->sums, line);
    *total = add_known(*total, weight);
    return NULL;
}

static struct weft_error *fold(struct folded *f) {
    enum {
        AHEAD = 8,
    };
    TRY(hash_stacks(f));
    AUTO(map_free) struct map lines = {0};
    const struct stack_sum *rows = f->sums.rows.items;
    size_t count = f->sums.rows.count;
    for (size_t row = 0; row < count; row++) {
        TRY(export_progress(f->job, "folding stacks", row, count));
        if (row + AHEAD + AHEAD < count) {
            prefetch(&f->hashes[rows[row + AHEAD + AHEAD].stack + 1]);
            map_prefetch(&lines, key_of(f, rows[row + AHEAD]), 0);
        }
        TRY(fold_row(f, &lines, row));
    }
    f->sums.rows.count = lines.count;
    return NULL;
}

/// Appends the path's names from its root on. One call makes room for all, since names are short.
static void add_path(struct folded *f, struct strbuf *out) {
    const uint32_t *ids = f->path.names.items;
    size_t length = 0;
    for (size_t i = 0; i < f->path.names.count; i++)
        length += 1 + names_get(&f->names, ids[i]).length;
    char *at = strbuf_extend(out, length);
    for (size_t i = f->path.names.count; at && i-- > 0;) {
        struct text name = names_get(&f->names, ids[i]);
        *at++ = ';';
        at = mempcpy(at, name.data, name.length);
    }
}

static struct weft_error *write_lines(struct folded *f) {
    struct strbuf *out = &f->stream.bytes;
    for (size_t row = 0; row < f->sums.rows.count; row++) {
        struct stack_sum line = f->sums.rows.items[row];
        stack_sums_look_ahead(&f->sums, f->code, row);
        TRY_ALLOC(read_path(f, line.stack, NO_ID, &f->path));
        strbuf_add(out, names_text(&f->names, f->of_thread[line.thread]));
        add_path(f, out);
        strbuf_add_char(out, ' ');
        number_add(out, cell_uint(*stack_sums_values(&f->sums, row)));
        strbuf_add_char(out, '\n');
        TRY(outstream_step(&f->stream, row, f->sums.rows.count));
    }
    return outstream_finish(&f->stream);
}

static struct weft_error *write_folded(struct export_job *job) {
    AUTO(folded_free) struct folded f = {.job = job, .code = &job->trace->code};
    TRY(stack_sums_init(&f.sums, job, WALK_ONE_EVENT));
    if (f.sums.measures.count == 1)
        TRY(warnings_add(&job->warnings,
                         error_create(WEFT_ERROR_NO_DATA, NULL,
                                      "the trace gives no weights, so the lines count samples")));
    TRY(outstream_open(&f.stream, job, false));
    TRY(name_all(&f));
    TRY(fold(&f));
    return write_lines(&f);
}

const struct export_format folded_export = {
    .name = "folded",
    .ending = ".folded",
    .patterns = (const char *const[]){"*.folded.gz", "*.collapsed", NULL},
    .has_waits = true,
    .write = write_folded,
};

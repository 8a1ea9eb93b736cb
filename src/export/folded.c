/// Folded stacks, for flame graphs: a line "THREAD;ROOT;...;LEAF WEIGHT" for each distinct stack.
#include "export/call_tree.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/stack_sums.h"
#include "table/cell.h"
#include "table/number.h"

struct line {
    uint32_t thread_name, node;
    uint64_t weight;
};

struct folded {
    struct export_job *job;
    struct outstream stream;
    struct names names; ///< Of functions, they are the keys of the tree.
    struct call_tree tree;
    VEC(struct line) lines;
    struct strbuf scratch;
};

static void folded_free(struct folded *f) {
    outstream_free(&f->stream);
    names_free(&f->names);
    call_tree_free(&f->tree);
    vec_free(&f->lines);
    strbuf_free(&f->scratch);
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

static struct weft_error *find_lines(struct folded *f, const struct stack_sums *sums) {
    const struct weft_trace *trace = f->job->trace;
    TRY(call_tree_init(&f->tree, &trace->code));
    for (uint32_t id = 0; id < trace->code.functions.count; id++)
        f->tree.keys[id] = frame_name(f, names_of_function(&f->names, &trace->code, id), false);
    AUTO_FREE uint32_t *thread_names = array_new(trace->threads.count, sizeof *thread_names);
    TRY_ALLOC(thread_names);
    for (uint32_t id = 0; id < trace->threads.count; id++)
        thread_names[id] = frame_name(f, names_of_thread(&f->names, trace, id), true);
    TRY_ALLOC(!f->names.failed && !f->scratch.failed);

    AUTO(map_free) struct map indexes = {0};
    for (size_t row = 0; row < sums->rows.count; row++) {
        TRY(export_progress(f->job, "folding stacks", row, sums->rows.count));
        struct line key = {thread_names[sums->rows.items[row].thread],
                           call_tree_find(&f->tree, sums->rows.items[row].stack)};
        uint32_t index = map_intern(&indexes, key.node, key.thread_name);
        TRY_ALLOC(key.node != NO_ID && index != NO_ID &&
                  (index < f->lines.count || vec_push(&f->lines, key)));
        struct line *line = &f->lines.items[index];
        line->weight = add_known(line->weight, *stack_sums_values(sums, row));
    }
    return NULL;
}

static struct weft_error *write_lines(struct folded *f) {
    const struct call_node *nodes = f->tree.nodes.items;
    struct strbuf *out = &f->stream.bytes;
    AUTO_VEC(uint32_t) path = {0};
    for (size_t i = 0; i < f->lines.count; i++) {
        const struct line *line = &f->lines.items[i];
        for (uint32_t node = line->node; node != NO_ID; node = nodes[node].parent)
            TRY_ALLOC(vec_push(&path, nodes[node].key));
        strbuf_add(out, names_text(&f->names, line->thread_name));
        while (path.count > 0) {
            struct text name = f->names.texts.items[path.items[--path.count]];
            strbuf_add_char(out, ';');
            strbuf_add_bytes(out, name.data, name.length);
        }
        strbuf_add_char(out, ' ');
        number_add(out, cell_uint(line->weight));
        strbuf_add_char(out, '\n');
        TRY(outstream_step(&f->stream, i, f->lines.count));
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
    TRY(find_lines(&f, &sums));
    return write_lines(&f);
}

const struct export_format folded_export = {
    .name = "folded",
    .ending = ".folded",
    .patterns = (const char *const[]){"*.folded.gz", "*.collapsed", NULL},
    .has_waits = true,
    .write = write_folded,
};

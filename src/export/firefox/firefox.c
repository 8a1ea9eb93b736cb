/// The Firefox Profiler's Gecko format, version 24.
#include "export/firefox/writer.h"
#include "export/formats.h"
#include "export/unweighted.h"

static void firefox_free(struct firefox *f) {
    outstream_free(&f->stream);
    names_free(&f->names);
    timeline_free(&f->timeline);
    sample_walk_free(&f->walk);
    buckets_free(&f->samples);
    call_tree_free(&f->tree);
    free(f->keys);
    free(f->locations);
    arena_free(&f->arena);
}

/// A marker's data keeps some keys for itself. A counter with such a name gets a "_".
static struct weft_error *choose_keys(struct firefox *f) {
    TRY_ALLOC(f->keys = array_new(f->timeline.details.count, sizeof *f->keys));
    for (size_t i = 0; i < f->timeline.details.count; i++) {
        const char *name = timeline_detail(&f->timeline, i)->name;
        bool is_taken = !strcmp(name, "type") || !strcmp(name, "stack") || !strcmp(name, "cause");
        TRY_ALLOC(f->keys[i] = is_taken ? arena_printf(&f->arena, "%s_", name) : name);
    }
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
    TRY(choose_keys(&f));
    TRY_ALLOC(f.locations = array_new(f.trace->code.functions.count, sizeof *f.locations));
    TRY(outstream_open(&f.stream, job, false));
    firefox_write_meta(&f);
    for (uint32_t id = 0; id < f.trace->threads.count; id++) {
        if (rows_before(&f, id) < rows_before(&f, id + 1))
            TRY(firefox_write_thread(&f, id));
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

#include "pt/load.h"

#include "base/monotonic.h"
#include "pt/index.h"

static void index_destroy(struct pt_index *index) {
    error_destroy(index->failure);
    program_destroy(index->program);
    for (size_t i = 0; i < index->stream_count; i++)
        vec_free(&index->turns[i].list);
    free(index->turns);
    vec_free(&index->segments.list);
    vec_free(&index->segments.returns);
    vec_free(&index->threads);
    map_free(&index->thread_ids);
    free(index);
}

static void loading_free(struct loading *loading) {
    decoder_pool_free(&loading->pool);
}

/// A module whose code could not be had has no frames, so naming would never mention it.
static void note_missing_files(const struct loading *loading) {
    const struct code *code = &loading->trace->code;
    for (size_t i = 0; i < code->modules.count; i++) {
        const struct module_symbols *symbols = loading->index->program->modules[i];
        if (symbols)
            builder_note_problem(loading->builder, code->modules.items[i], symbols);
    }
}

/// Changes of CPU do not count: they come from the switches.
static bool has_decoded_items(const struct segments *all) {
    for (size_t i = 0; i < all->list.count; i++) {
        if (all->list.items[i].items)
            return true;
    }
    return false;
}

static struct weft_error *warn_if_empty(const struct loading *loading) {
    const struct weft_trace *trace = loading->trace;
    const struct pt_index *index = loading->index;
    struct error_context context = {.file = trace->path};
    const char *cause = NULL;
    if (!index->totals.psb_blocks) {
        cause =
            "the Intel PT data has no synchronization point (PSB), so none of it can be decoded";
        context.remedy = "record for longer, or with a larger buffer";
    } else if (!has_decoded_items(&index->segments) &&
               trace_loss_count(trace, LOSS_PT_UNATTRIBUTED)) {
        cause = "none of the Intel PT data could be given to a thread";
        context.remedy = "record time stamps and context switches with it, or each thread apart";
    }
    return cause ? builder_warn(loading->builder,
                                error_create(WEFT_ERROR_NO_DATA, &context, "%s", cause))
                 : NULL;
}

static struct weft_error *decode(struct loading *loading) {
    const struct pt_recording *pt = &loading->trace->pt;
    struct pt_index *index = loading->index;
    TRY_ALLOC(index->turns = array_new(pt->streams.count, sizeof *index->turns));
    index->stream_count = pt->streams.count;
    TRY(turns_collect(loading->trace, index->turns));
    index->totals.first_time = UNKNOWN;
    for (size_t i = 0; i < pt->streams.count; i++)
        index->totals.per_cpu |= pt->streams.items[i].thread == NO_ID;

    uint64_t started = monotonic_ns();
    TRY(first_pass(loading));
    index->totals.decoding_ns = monotonic_ns() - started;
    note_missing_files(loading);
    TRY(report_counts(loading));
    TRY(build_timelines(loading));
    TRY(report_profile(loading));
    return warn_if_empty(loading);
}

struct weft_error *pt_load(struct builder *builder, const struct weft_open_options *options) {
    struct weft_trace *trace = builder_trace(builder);
    if (!trace->pt.streams.count && !trace->pt.lists_threads)
        return NULL;
    struct pt_index *index = calloc(1, sizeof *index);
    TRY_ALLOC(index);
    trace->pt.index = index;
    trace->pt.destroy_index = index_destroy;

    index->failure = program_create(trace, &index->program);
    if (index->failure)
        return index->failure->code == WEFT_ERROR_UNSUPPORTED
                   ? builder_warn(builder, pt_require(trace))
                   : TAKE(index->failure);
    AUTO(loading_free)
    struct loading loading = {.builder = builder,
                              .trace = trace,
                              .index = index,
                              .pool = {.index = index, .lock = PTHREAD_MUTEX_INITIALIZER},
                              .jobs = options->jobs,
                              .progress = {options->progress, options->progress_context}};
    return decode(&loading);
}

#include "model/builder_state.h"
#include "pmu/event_name.h"

enum {
    MOST_WARNINGS = 100, ///< Beyond these, damage is only counted.
};

/// What one skipped part implies about the others.
static unsigned complete_skip(unsigned skip) {
    if (skip & WEFT_SKIP_SAMPLE_TIMES)
        skip |= WEFT_SKIP_CODE;
    if (skip & WEFT_SKIP_CODE)
        skip |= WEFT_SKIP_STACKS | WEFT_SKIP_NAMES;
    return skip & WEFT_SKIP_NAMES ? skip | WEFT_SKIP_LINES : skip;
}

struct weft_error *builder_create(const char *path, const struct weft_open_options *options,
                                  struct builder **ret) {
    TRY(event_renames_check(options->event_names));
    AUTO(builder_cleanup) struct builder *b = calloc(1, sizeof *b);
    TRY_ALLOC(b && (b->trace = calloc(1, sizeof *b->trace)));
    b->stored_size = UNKNOWN;
    b->strict = options->strict;
    b->renames = options->event_names;
    b->progress = (struct progress){options->progress, options->progress_context};
    b->kernel_space = address_space_empty(&b->mappings);

    struct weft_trace *trace = b->trace;
    trace->path = builder_string(b, text_of(path));
    trace->skipped = complete_skip(options->skip);
    trace->start = trace->end = UNKNOWN;
    trace->machine.cpus = NO_ID;
    threads_start(b);
    stacks_start(b);
    TRY_ALLOC(!b->out_of_memory);
    *ret = TAKE(b);
    return NULL;
}

struct weft_error *builder_settle(struct builder *b) {
    if (b->is_settled)
        return NULL;
    b->is_settled = true;
    chains_flush(b);
    TRY_ALLOC(!b->out_of_memory);
    TRY(builder_check_rows(b));
    threads_finish(b);
    modules_finish(b);
    coverage_finish(b);
    pt_images_finish(b);
    TRY(scheduler_finish(b));
    blind_spells_finish(b);
    TRY_ALLOC(!b->out_of_memory);
    return NULL;
}

struct weft_error *builder_finish(struct builder *b, struct weft_trace **ret) {
    TRY(builder_settle(b));
    chains_flush(b);
    TRY_ALLOC(!b->out_of_memory);
    TRY(generations_finish(b));
    TRY(samples_finish(b));
    TRY(renames_finish(b));
    TRY(events_finish(b));
    TRY(losses_finish(b));
    TRY_ALLOC(!b->out_of_memory);
    *ret = TAKE(b->trace);
    return NULL;
}

void builder_destroy(struct builder *b) {
    if (!b)
        return;
    struct map *maps[] = {&b->thread_ids,
                          &b->process_ids,
                          &b->module_ids,
                          &b->build_id_ids,
                          &b->frame_ids,
                          &b->stack_ids,
                          &b->chain_stacks,
                          &b->view_ids,
                          &b->thread_total_ids,
                          &b->throttles,
                          &b->gauge_ids,
                          &b->loss_ids,
                          NULL};
    for (struct map **map = maps; *map; map++)
        map_free(*map);
    free(b->thread_cache);
    vec_free(&b->threads);
    vec_free(&b->processes);
    vec_free(&b->build_ids);
    vec_free(&b->views);
    vec_free(&b->batch.addresses);
    vec_free(&b->scratch_frames);
    vec_free(&b->rules);
    vec_free(&b->gauges);
    for (size_t i = 0; i < b->chains.count; i++)
        vec_free(&b->chains.items[i].totals);
    vec_free(&b->chains);
    vec_free(&b->blind_spells);
    vec_free(&b->thread_totals);
    vec_free(&b->pieces);
    mapping_pool_free(&b->mappings);
    series_free(&b->root_stacks);
    series_free(&b->renames_used);
    error_destroy(b->refusal);
    trace_destroy(b->trace);
    free(b);
}

struct weft_trace *builder_trace(struct builder *b) {
    return b->trace;
}

bool builder_wants(const struct builder *b, enum weft_skip part) {
    return !(b->trace->skipped & part);
}

const char *builder_string(struct builder *b, struct text text) {
    const char *copy = strpool_intern(&b->trace->strings, text);
    return check(b, copy != NULL) ? copy : "";
}

struct weft_error *builder_progress(struct builder *b, uint64_t done, uint64_t total) {
    TRY_ALLOC(!b->out_of_memory);
    TRY(builder_check_rows(b));
    return progress_report(&b->progress, "reading", done, total);
}

struct weft_error *builder_warn(struct builder *b, struct weft_error *warning) {
    return warnings_add(&b->trace->warnings, warning);
}

struct weft_error *builder_damage(struct builder *b, struct weft_error *error) {
    if (!error || error->code != WEFT_ERROR_DAMAGED || b->strict)
        return error;
    if (b->trace->warnings.list.count < MOST_WARNINGS)
        return builder_warn(b, error);
    error_destroy(error);
    return NULL;
}

void builder_note_time(struct builder *b, uint64_t time) {
    if (UNLIKELY(time < b->trace->start))
        b->trace->start = time;
    b->trace->end = later_time(b->trace->end, time);
}

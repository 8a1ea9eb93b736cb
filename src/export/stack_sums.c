#include "export/stack_sums.h"

#include "analysis/event_columns.h"
#include "analysis/tables.h"
#include "analysis/wait_sites.h"

enum {
    SAMPLES_AHEAD = 8,
};

struct adder {
    struct stack_sums *sums;
    struct export_job *job;
    uint32_t *first_rows;  ///< By stack, plus one. Most stacks occur in one thread only.
    struct map other_rows; ///< By stack and thread.
};

static void adder_free(struct adder *adder) {
    free(adder->first_rows);
    map_free(&adder->other_rows);
}

/// Gives the values of the row that has this key.
static inline struct weft_error *find_row(struct adder *adder, struct stack_sum key,
                                          uint64_t **ret) {
    struct stack_sums *sums = adder->sums;
    uint32_t *first = &adder->first_rows[key.stack + 1]; // NO_ID comes first.
    uint32_t row = *first - 1;
    if (*first && sums->rows.items[row].thread != key.thread)
        row = map_get(&adder->other_rows, key.stack, key.thread);
    if (row == NO_ID) {
        row = (uint32_t)sums->rows.count;
        TRY(check_table_size(row + 1, sums->measures.count / 2));
        TRY_ALLOC(vec_push(&sums->rows, key) &&
                  vec_extend(&sums->values, sums->rows.count * sums->measures.count));
        if (*first)
            TRY_ALLOC(map_put(&adder->other_rows, key.stack, key.thread, row));
        else
            *first = row + 1;
    }
    *ret = stack_sums_values(sums, row);
    return NULL;
}

/// Fetches what find_row() will read for later samples. The row must wait for its number.
static inline void look_ahead(const struct adder *adder, size_t id) {
    const struct samples *all = &adder->job->trace->samples;
    prefetch(&adder->first_rows[series_id(&all->stack, id + 2 * SAMPLES_AHEAD) + 1]);
    uint32_t stack = series_id(&all->stack, id + SAMPLES_AHEAD);
    if (adder->first_rows[stack + 1]) {
        prefetch(&adder->sums->rows.items[adder->first_rows[stack + 1] - 1]);
        map_prefetch(&adder->other_rows, stack, series_id(&all->thread, id + SAMPLES_AHEAD));
    }
}

/// `counts` gets, for each event, the measure that counts its samples. Its weight is just before.
static struct weft_error *list_measures(struct stack_sums *sums, const struct sample_walk *walk,
                                        size_t *counts) {
    for (size_t i = 0; i < walk->events.count; i++) {
        const struct event *event = walk->events.items[i].event;
        if (walk->events.items[i].has_weights)
            TRY_ALLOC(vec_push(&sums->measures, (struct measure){event->name, event->is_clock}));
        counts[i] = sums->measures.count;
        const char *name = arena_printf(&sums->strings, "%s_samples", event->name);
        TRY_ALLOC(name &&
                  vec_push(&sums->measures, (struct measure){name, .counts_samples = true}));
    }
    return NULL;
}

static struct weft_error *check_for_samples(const struct export_job *job) {
    const struct weft_trace *trace = job->trace;
    AUTO(error_cleanup) struct weft_error *lack = need_profile(trace, job->options);
    if (!lack || !lack->remedy || !trace->executions.previous.count)
        return TAKE(lack);
    AUTO(strbuf_free) struct strbuf remedy = {0};
    strbuf_printf(&remedy, "export its waits with --waits, or %s", lack->remedy);
    TRY_ALLOC(!remedy.failed);
    return error_create(lack->code,
                        &(struct error_context){.file = lack->file, .remedy = remedy.data}, "%s",
                        lack->cause);
}

static struct weft_error *add_samples(struct adder *adder, enum walk_scope scope) {
    struct export_job *job = adder->job;
    TRY(check_for_samples(job));
    AUTO(sample_walk_free) struct sample_walk walk = {0};
    TRY(sample_walk_init(&walk, job, scope));
    AUTO_FREE size_t *counts = array_new(walk.events.count, sizeof *counts);
    TRY_ALLOC(counts);
    TRY(list_measures(adder->sums, &walk, counts));

    size_t total = job->trace->samples.count;
    for (uint32_t id = 0; id < total; id++) {
        TRY(export_progress(job, "adding up samples", id, total));
        if (!selection_has_sample(&job->selection, id))
            continue;
        look_ahead(adder, id);
        struct walked_sample sample = sample_walk_read(&walk, id);
        uint64_t *values = NULL;
        TRY(find_row(adder, (struct stack_sum){sample.stack, sample.thread}, &values));
        uint64_t *count = &values[counts[sample.event]];
        *count += sample_occurrences(job->trace, id);
        if (walk.events.items[sample.event].has_weights)
            count[-1] = add_known(count[-1], sample.weight);
    }
    return NULL;
}

static struct weft_error *add_waits(struct adder *adder) {
    struct export_job *job = adder->job;
    const struct executions *all = &job->trace->executions;
    TRY(need_executions(job->trace, job->options));
    TRY_ALLOC(
        vec_push(&adder->sums->measures, (struct measure){"wait", true}) &&
        vec_push(&adder->sums->measures, (struct measure){"wait_count", .counts_samples = true}));
    AUTO(wait_sites_free) struct wait_sites sites = {0};
    TRY(wait_sites_init(&sites, job->trace));

    uint64_t unseen = 0;
    for (uint32_t id = 0; id < all->count; id++) {
        TRY(export_progress(job, "adding up waits", id, all->count));
        uint64_t length = selected_wait(&job->selection, id, &unseen);
        if (length == UNKNOWN)
            continue;
        uint64_t *values = NULL;
        struct stack_sum key = {wait_stack(&sites, id), series_id(&all->thread, id)};
        TRY(find_row(adder, key, &values));
        values[0] = add_known(values[0], length);
        values[1]++;
    }
    return warn_of_unseen_waits(&job->warnings, unseen);
}

struct weft_error *stack_sums_init(struct stack_sums *sums, struct export_job *job,
                                   enum walk_scope scope) {
    AUTO(adder_free) struct adder adder = {.sums = sums, .job = job};
    TRY_ALLOC(adder.first_rows = array_new(job->trace->code.stacks.count + 1, sizeof(uint32_t)));
    TRY(job->waits ? add_waits(&adder) : add_samples(&adder, scope));
    return sums->rows.count ? NULL : selection_why_empty(&job->selection, job->options);
}

void stack_sums_look_ahead(const struct stack_sums *sums, const struct code *code, size_t row) {
    if (row % STACK_LANES)
        return;
    uint32_t lanes[STACK_LANES];
    size_t count = MIN(STACK_LANES, sums->rows.count - row);
    for (size_t i = 0; i < count; i++)
        lanes[i] = sums->rows.items[row + i].stack;
    stacks_prefetch(code, lanes, count);
}

void stack_sums_free(struct stack_sums *sums) {
    vec_free(&sums->measures);
    vec_free(&sums->rows);
    vec_free(&sums->values);
    arena_free(&sums->strings);
}

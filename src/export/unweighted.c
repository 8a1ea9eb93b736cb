#include "export/unweighted.h"

#include "export/names.h"

#include <math.h>

/// In percentage points.
#define TOLERATED_SKEW 5.0

enum {
    MOST_NEW_SAMPLES = 200000,
};

uint64_t resampling_period(const struct sample_walk *walk) {
    const struct selection *s = walk->selection;
    bool is_traced = false;
    for (size_t i = 0; i < s->trace->sources.count; i++)
        is_traced |= s->sources[i] && s->trace->sources.items[i].is_traced;
    uint64_t total = 0;
    for (uint32_t id = 0; is_traced && id < s->trace->samples.count; id++) {
        if (selection_has_sample(s, id))
            total = add_known(total, selection_weight(s, id));
    }
    return total ? (total - 1) / MOST_NEW_SAMPLES + 1 : 0;
}

struct share {
    double samples, weight;
};

static double skew_of(struct share part, struct share all) {
    return 100 * fabs(part.samples / all.samples - part.weight / all.weight);
}

/// Adds each selected sample to its own function, and to `all`.
static struct weft_error *add_up(const struct sample_walk *walk, struct share *functions,
                                 struct share *all) {
    const struct weft_trace *trace = walk->selection->trace;
    const struct code *code = &trace->code;
    for (uint32_t id = 0; id < trace->samples.count; id++) {
        TRY(progress_step(&walk->selection->progress, "adding up samples", id,
                          trace->samples.count));
        if (!selection_has_sample(walk->selection, id))
            continue;
        struct walked_sample sample = sample_walk_read(walk, id);
        if (sample.weight == UNKNOWN)
            continue;
        uint32_t place = code->frames.items[leaf_frame(code, sample.stack)].place;
        struct share *own = &functions[code->places.items[place].function];
        *own = (struct share){own->samples + 1, own->weight + (double)sample.weight};
        *all = (struct share){all->samples + 1, all->weight + (double)sample.weight};
    }
    return NULL;
}

struct weft_error *warn_of_skew(struct export_job *job, const struct sample_walk *walk) {
    const struct code *code = &job->trace->code;
    AUTO_FREE struct share *functions = array_new(code->functions.count, sizeof *functions);
    TRY_ALLOC(functions);
    struct share all = {0};
    TRY(add_up(walk, functions, &all));
    if (all.weight == 0)
        return NULL;
    uint32_t worst = 0;
    for (uint32_t id = 1; id < code->functions.count; id++)
        worst = skew_of(functions[id], all) > skew_of(functions[worst], all) ? id : worst;
    if (skew_of(functions[worst], all) <= TOLERATED_SKEW)
        return NULL;

    AUTO(names_free) struct names names = {0};
    const char *name = names_text(&names, names_of_function(&names, code, worst));
    TRY_ALLOC(!names.failed);
    struct error_context context = {.remedy = "folded and pprof keep the weights"};
    return warnings_add(&job->warnings,
                        error_create(WEFT_ERROR_INEXACT, &context,
                                     "%s shows numbers of samples, but their weights differ: %s "
                                     "has %.0f%% of the samples and %.0f%% of the %s",
                                     job->format->name, name,
                                     100 * functions[worst].samples / all.samples,
                                     100 * functions[worst].weight / all.weight,
                                     walk->events.items[0].event->name));
}

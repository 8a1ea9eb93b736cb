/// What a trace must hold for each kind of question, and how to record it.
#include "analysis/tables.h"
#include "pt/pt.h"

static struct weft_error *lacks(const struct weft_trace *trace, const char *cause,
                                const char *remedy) {
    return error_create(WEFT_ERROR_NO_DATA,
                        &(struct error_context){.file = trace->path, .remedy = remedy}, "%s",
                        cause);
}

struct weft_error *need_executions(const struct weft_trace *trace,
                                   const struct weft_table_options *options) {
    (void)options;
    return trace->executions.count
               ? NULL
               : lacks(trace, "the trace has no context switches, and so no executions",
                       trace->advice->for_switches);
}

struct weft_error *need_cpus(const struct weft_trace *trace,
                             const struct weft_table_options *options) {
    TRY(need_executions(trace, options));
    return trace->executions.cpu.count
               ? NULL
               : lacks(trace, "the trace does not say on which CPU each execution ran",
                       trace->advice->for_cpus);
}

struct weft_error *need_samples(const struct weft_trace *trace,
                                const struct weft_table_options *options) {
    (void)options;
    if (trace->samples.count)
        return NULL;
    if (!trace->pt.index)
        return lacks(trace, "the trace has no samples", trace->advice->for_samples);
    TRY(pt_require(trace));
    return lacks(trace, "the trace has no samples, and no instruction could be decoded",
                 "'weft instructions' shows why");
}

struct weft_error *need_profile(const struct weft_trace *trace,
                                const struct weft_table_options *options) {
    TRY(need_samples(trace, options));
    const char *at_switch = NULL;
    for (size_t i = 0; i < trace->sources.count; i++) {
        const struct source *source = &trace->sources.items[i];
        if (source->samples && (!source->at_switch || (options->sources && *options->sources)))
            return NULL;
        at_switch = source->samples && !at_switch ? source->name : at_switch;
    }
    AUTO(arena_free) struct arena strings = {0};
    const char *remedy = arena_printf(&strings, "see them with --source '%s', or %s", at_switch,
                                      trace->advice->for_samples);
    TRY_ALLOC(remedy);
    return lacks(trace, "the only samples were taken at context switches, where threads waited",
                 remedy);
}

struct weft_error *need_pt(const struct weft_trace *trace,
                           const struct weft_table_options *options) {
    (void)options;
    return pt_require(trace);
}

/// Says which filter left nothing, and what the trace has instead.
#include "analysis/selection.h"
#include "analysis/tables.h"
#include "table/quantity.h"

enum {
    MOST_LISTED = 12,
};

/// The first distinct values that a filter could have named.
struct offers {
    struct map seen;
    struct strbuf text;
    bool any_selected;
};

static void offers_free(struct offers *offers) {
    map_free(&offers->seen);
    strbuf_free(&offers->text);
}

/// Returns whether the value is one to list.
static bool is_fresh(struct offers *offers, uint64_t value) {
    size_t known = offers->seen.count;
    uint32_t id = map_intern(&offers->seen, value, 0);
    offers->text.failed |= id == NO_ID;
    if (id != known || known >= MOST_LISTED)
        return false;
    strbuf_separate(&offers->text, ", ");
    return true;
}

static void offer_id(struct offers *offers, const struct id_list *list, uint32_t id,
                     const char *name) {
    offers->any_selected |= id_list_has(list, id);
    if (id == NO_ID || !is_fresh(offers, id))
        return;
    strbuf_printf(&offers->text, "%u", id);
    if (name)
        strbuf_printf(&offers->text, " (%s)", name);
}

/// NULL if the filter does select something.
static struct weft_error *unmatched(const struct offers *offers, const char *flag,
                                    const char *value, const char *kind) {
    TRY_ALLOC(!offers->text.failed);
    if (!value || offers->any_selected)
        return NULL;
    AUTO(strbuf_free) struct strbuf remedy = {0};
    strbuf_printf(&remedy, offers->seen.count ? "the trace has %s " : "the trace records no %s",
                  kind);
    strbuf_add(&remedy, strbuf_text(&offers->text));
    if (offers->seen.count > MOST_LISTED)
        strbuf_printf(&remedy, " and %zu more", offers->seen.count - MOST_LISTED);
    TRY_ALLOC(!remedy.failed);
    return error_create(WEFT_ERROR_NO_DATA, &(struct error_context){.remedy = remedy.data},
                        "nothing matches %s '%s'", flag, value);
}

static struct weft_error *check_threads(const struct selection *s,
                                        const struct weft_table_options *options) {
    const struct weft_trace *trace = s->trace;
    AUTO(offers_free) struct offers tids = {0};
    AUTO(offers_free) struct offers pids = {0};
    AUTO(offers_free) struct offers names = {0};
    // Newest first: in a trace of a whole machine, the first threads are the kernel's.
    for (uint32_t id = (uint32_t)trace->threads.count; id-- > 0;) {
        const char *name = trace_thread_name(trace, id, UNKNOWN);
        offer_id(&tids, &s->tids, trace->threads.items[id].tid, name);
        offer_id(&pids, &s->pids, trace_pid(trace, id), NULL);
    }
    for (size_t i = trace->thread_names.count; s->names && i-- > 0;) {
        names.any_selected |= s->names[i];
        if (is_fresh(&names, (uintptr_t)trace->thread_names.items[i].name))
            strbuf_add(&names.text, trace->thread_names.items[i].name);
    }
    TRY(unmatched(&tids, "--tid", options->tid, "thread ids"));
    TRY(unmatched(&pids, "--pid", options->pid, "process ids"));
    return unmatched(&names, "--comm", options->comm, "thread names");
}

static struct weft_error *check_cpus(const struct selection *s, const char *wanted) {
    const struct weft_trace *trace = s->trace;
    AUTO(offers_free) struct offers cpus = {0};
    for (size_t i = 0; wanted && i < trace->samples.cpu.count; i++)
        offer_id(&cpus, &s->cpus, series_id(&trace->samples.cpu, i), NULL);
    for (size_t i = 0; wanted && i < trace->executions.cpu.count; i++)
        offer_id(&cpus, &s->cpus, series_id(&trace->executions.cpu, i), NULL);
    for (size_t i = 0; wanted && i < trace->tallies.count; i++)
        offer_id(&cpus, &s->cpus, trace->tallies.items[i].cpu, NULL);
    return unmatched(&cpus, "--cpu", wanted, "CPUs");
}

static struct weft_error *check_time(const struct selection *s, const char *wanted) {
    const struct weft_trace *trace = s->trace;
    AUTO(offers_free) struct offers range = {0};
    if (trace->start != UNKNOWN && is_fresh(&range, 0)) {
        range.any_selected = s->from <= trace->end && s->to > trace->start;
        strbuf_add(&range.text, "from ");
        quantity_format(&range.text, (double)(trace->start - s->origin), UNIT_NS);
        strbuf_add(&range.text, " to ");
        quantity_format(&range.text, (double)(trace->end - s->origin), UNIT_NS);
    }
    return unmatched(&range, "--time", wanted, "times");
}

struct weft_error *selection_why_empty(struct selection *s,
                                       const struct weft_table_options *options) {
    if (!s->trace->samples.count && !s->trace->executions.count && !s->trace->tallies.count)
        return need_samples(s->trace, options);
    TRY(check_threads(s, options));
    TRY(check_cpus(s, options->cpu));
    TRY(check_time(s, options->time));
    if (s->during_warnings.list.count)
        return s->during_warnings.list.items[--s->during_warnings.list.count];

    bool has_idle = false;
    for (size_t i = 0; i < s->trace->threads.count; i++)
        has_idle |= s->trace->threads.items[i].idle;
    struct error_context context = {
        .remedy = has_idle && !options->idle
                      ? "'weft threads' shows what there is, and --idle adds the idle threads"
                      : "'weft threads' shows what there is"};
    return error_create(WEFT_ERROR_NO_DATA, &context, "the selection holds nothing for this table");
}

struct weft_error *selection_explain_empty(struct selection *selection,
                                           const struct weft_table_options *options,
                                           struct weft_table *table) {
    return table->row_count
               ? NULL
               : warnings_add(&table->warnings, selection_why_empty(selection, options));
}

#include "compat/pmcstat/profile.h"

#include "table/escape.h"

#include <inttypes.h>

const char *pmc_profile_escape(struct pmc_profile *p, const char *text) {
    AUTO(strbuf_free) struct strbuf escaped = {0};
    escape_text(&escaped, text);
    return escaped.failed ? NULL : arena_copy(&p->strings, strbuf_text(&escaped), escaped.length);
}

static struct weft_error *note_path(struct pmc_profile *p, uint32_t module) {
    TRY_ALLOC(vec_extend(&p->paths, (size_t)module + 1));
    if (p->paths.items[module])
        return NULL;
    const char *path = arena_printf(&p->strings, "%s%s", p->options->root ? p->options->root : "",
                                    p->code->modules.items[module]->identity.path);
    TRY_ALLOC(path && (p->paths.items[module] = pmc_profile_escape(p, path)));
    return NULL;
}

static struct weft_error *find_routine(struct pmc_profile *p, uint32_t module, uint64_t address,
                                       uint32_t *ret) {
    struct raw_symbol symbol;
    TRY(module_open(p->code, p->code->modules.items[module]));
    TRY(symbols_find_raw(p->code->modules.items[module]->symbols, address, &symbol));
    struct routine routine = {module,
                              symbol.name ? symbol.range : (struct code_range){address, address},
                              NULL, symbol.name != NULL};
    *ret = map_intern(&p->routine_ids, routine.range.start, module);
    if (*ret < p->routines.count)
        return NULL;
    routine.name = symbol.name ? pmc_profile_escape(p, symbol.name)
                               : arena_printf(&p->strings, "0x%" PRIx64, address);
    TRY_ALLOC(*ret != NO_ID && routine.name && vec_push(&p->routines, routine));
    return note_path(p, module);
}

struct weft_error *pmc_profile_site(struct pmc_profile *p, uint32_t stack, bool is_leaf,
                                    uint32_t *ret) {
    const struct frame *frame = stack_frame(p->code, stack);
    size_t row = 2 * (size_t)p->code->stacks.items[stack].frame + is_leaf;
    *ret = series_id(&p->site_ids, row);
    if (*ret != NO_ID || frame->module == NO_ID)
        return NULL;
    struct site site = {.address = frame->offset + !is_leaf};
    TRY(find_routine(p, frame->module, site.address, &site.routine));
    *ret = (uint32_t)p->sites.count;
    TRY_ALLOC(vec_push(&p->sites, site) && series_set(&p->site_ids, row, *ret));
    return NULL;
}

/// See stacks_prefetch().
static void look_ahead(const struct pmc_profile *p, size_t first) {
    uint32_t lanes[STACK_LANES];
    size_t count = MIN(STACK_LANES, p->counts.count - first);
    for (size_t i = 0; i < count; i++)
        lanes[i] = p->counts.items[first + i].stack;
    stacks_prefetch(p->code, lanes, count);
}

struct weft_error *pmc_profile_walk(struct pmc_profile *p, const struct chain_count *count) {
    size_t index = (size_t)(count - p->counts.items);
    if (index % STACK_LANES == 0)
        look_ahead(p, index);
    if (index % STACK_LANES == 0 || index + 1 == p->counts.count)
        TRY(progress_report(&p->options->progress, "adding up call chains", index + 1,
                            p->counts.count));
    uint32_t stack = count->stack;
    p->chain.count = 0;
    // A cut chain would make its outermost frame seem to be called from the root.
    uint32_t most = p->options->analysis == PMCSTAT_CALLGRIND ? NO_ID : p->options->depth;
    for (uint32_t depth = 0; stack != NO_ID && depth < most; depth++) {
        uint32_t site = NO_ID;
        TRY(pmc_profile_site(p, stack, depth == 0, &site));
        if (site != NO_ID)
            TRY_ALLOC(vec_push(&p->chain, site));
        stack = p->code->stacks.items[stack].parent;
    }
    return NULL;
}

struct weft_error *pmc_profile_place(const struct pmc_profile *p, uint32_t module, uint64_t address,
                                     struct code_place *ret) {
    struct code_places places;
    TRY(module_open(p->code, p->code->modules.items[module]));
    TRY(symbols_find(p->code->modules.items[module]->symbols, address, true, &places));
    *ret = places.count ? places.items[0] : (struct code_place){0};
    if (places.count == 1) // The symbol says that better.
        ret->function = NULL;
    return NULL;
}

static struct weft_error *on_pmc(void *context, const char *name) {
    struct pmc_profile *p = context;
    const char *escaped = pmc_profile_escape(p, name);
    TRY_ALLOC(escaped && vec_push(&p->pmcs, escaped));
    return NULL;
}

static void on_exec(void *context, bool found) {
    ((struct pmc_profile *)context)->statistics[found ? EXEC_ELF : EXEC_ERRORS]++;
}

static struct weft_error *on_sample(void *context, const struct pmclog_sample *sample) {
    struct pmc_profile *p = context;
    const struct pmcstat_options *options = p->options;
    p->statistics[SAMPLES_TOTAL]++;
    if (options->tid != NO_ID && sample->tid != options->tid)
        return NULL;
    if (options->cpus && (sample->cpu >= PMCSTAT_CPUS || !options->cpus[sample->cpu])) {
        p->statistics[SAMPLES_UNCLAIMED]++;
        return NULL;
    }
    if (pmcstat_is_listing(options->analysis))
        TRY(write_listing(p, sample));
    if (!sample->count || stack_frame(p->code, sample->stack)->module == NO_ID) {
        p->statistics[options->analysis == PMCSTAT_CALL_GRAPH ? DUBIOUS_FRAMES : UNKNOWN_OBJECT]++;
        return NULL;
    }
    uint32_t id = map_intern(&p->count_ids, sample->stack, sample->pmc);
    TRY_ALLOC(id != NO_ID &&
              (id < p->counts.count ||
               vec_push(&p->counts, (struct chain_count){sample->stack, sample->pmc})));
    p->counts.items[id].samples++;
    return NULL;
}

struct weft_error *pmc_profile_read(struct pmc_profile *p) {
    const struct progress *progress = &p->options->progress;
    struct weft_open_options options = {.size = sizeof options,
                                        .progress = progress->callback,
                                        .progress_context = progress->context,
                                        .event_names = p->options->event_names};
    AUTO(builder_cleanup) struct builder *builder = NULL;
    TRY(builder_create(p->log->input->path, &options, &builder));
    builder_trace(builder)->code.search.sysroot = p->options->root;
    p->code = &builder_trace(builder)->code;
    struct pmclog_observer observer = {p, p->options->kernel_dir, on_pmc, on_exec, on_sample};
    TRY(pmclog_read(p->log, builder, &observer));
    TRY(builder_finish(builder, &p->trace));
    return progress_report(progress, "reading", 1, 1);
}

void pmc_profile_free(struct pmc_profile *p) {
    trace_destroy(p->trace);
    vec_free(&p->pmcs);
    vec_free(&p->counts);
    vec_free(&p->routines);
    vec_free(&p->sites);
    vec_free(&p->paths);
    vec_free(&p->chain);
    map_free(&p->count_ids);
    map_free(&p->routine_ids);
    series_free(&p->site_ids);
    arena_free(&p->strings);
}

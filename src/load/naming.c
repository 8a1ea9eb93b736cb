#include "load/naming.h"

#include "base/workers.h"
#include "symbols/unwind.h"

/// What a worker finds out about one module, in memory of its own.
struct findings {
    VEC(uint32_t) frames;
    VEC(uint8_t) depths;           ///< For each frame, how many places it has.
    VEC(struct code_place) places; ///< Innermost first for each frame. Their strings are below.
    struct strpool strings;
    const char *file, *problem;
};

struct naming {
    struct weft_trace *trace;
    struct findings *findings; ///< By module.
    struct map files;          ///< Numbers the (source file, module) pairs.
    struct map functions;      ///< (name, number of that pair) to function.
};

static void findings_free(struct findings *findings) {
    vec_free(&findings->frames);
    vec_free(&findings->depths);
    vec_free(&findings->places);
    strpool_free(&findings->strings);
}

static void naming_free(struct naming *naming) {
    for (size_t i = 0; naming->findings && i < naming->trace->code.modules.count; i++)
        findings_free(&naming->findings[i]);
    free(naming->findings);
    map_free(&naming->files);
    map_free(&naming->functions);
}

/// Replaces a string, unless it is NULL, with the pool's copy. False if memory ran out.
static bool move_string(struct strpool *pool, const char **string) {
    return !*string || (*string = strpool_intern(pool, text_of(*string)));
}

static bool move_place(struct strpool *pool, struct code_place *place) {
    return move_string(pool, &place->function) && move_string(pool, &place->function_file) &&
           move_string(pool, &place->file);
}

/// Folded code counts as the real function, at the line from which it was called.
static void fold_inlines(struct code_places *places) {
    if (places->count > 1) {
        places->items[0] = places->items[places->count - 1];
        places->count = 1;
    }
}

static struct weft_error *check_frame_pointer(struct module_symbols *symbols, struct frame *frame) {
    const struct unwind_rule *rule = NULL;
    TRY(symbols_unwind_rule(symbols, frame->offset, &rule));
    frame->frameless = rule_is_frameless(rule, symbols_machine(symbols));
    return NULL;
}

static struct weft_error *search_frames(const struct naming *naming, struct module *module,
                                        struct findings *findings) {
    const struct code *code = &naming->trace->code;
    bool lines = !(naming->trace->skipped & WEFT_SKIP_LINES);
    TRY(module_open(code, module));
    for (size_t i = 0; i < findings->frames.count; i++) {
        struct frame *frame = &code->frames.items[findings->frames.items[i]];
        if (frame->starts_walk)
            TRY(check_frame_pointer(module->symbols, frame));
        struct code_places places;
        TRY(symbols_find_generation(module->symbols, frame->offset, frame->generation, lines,
                                    &places));
        if (naming->trace->folds_inlined)
            fold_inlines(&places);
        TRY_ALLOC(vec_push(&findings->depths, (uint8_t)places.count));
        for (size_t j = 0; j < places.count; j++)
            TRY_ALLOC(move_place(&findings->strings, &places.items[j]) &&
                      vec_push(&findings->places, places.items[j]));
    }

    const struct weft_error *problem = symbols_problem(module->symbols);
    module->searched = true;
    module->state = symbols_state(module->symbols);
    findings->file = symbols_file(module->symbols);
    findings->problem = problem ? problem->message : NULL;
    TRY_ALLOC(move_string(&findings->strings, &findings->file) &&
              move_string(&findings->strings, &findings->problem));
    return NULL;
}

/// Each module is closed as soon as it is done, so that only a few are in memory at once.
static struct weft_error *search_module(void *context, size_t index) {
    const struct naming *naming = context;
    struct module *module = naming->trace->code.modules.items[index];
    struct findings *findings = &naming->findings[index];
    bool wanted = findings->frames.count && !module->only_function;
    struct weft_error *err = wanted ? search_frames(naming, module, findings) : NULL;
    module_close(module);
    return err;
}

/// Adds a place whose strings are the trace's, and makes it the frame's innermost so far.
static struct weft_error *add_place(struct naming *naming, struct frame *frame,
                                    const struct code_place *found) {
    struct code *code = &naming->trace->code;
    uint32_t file = map_intern(&naming->files, (uintptr_t)found->function_file, frame->module);
    uint32_t function = map_intern(&naming->functions, (uintptr_t)found->function, file);
    TRY_ALLOC(file != NO_ID && function != NO_ID && code->places.count < NO_ID);
    if (function == code->functions.count)
        TRY_ALLOC(
            vec_push(&code->functions,
                     (struct function){found->function, found->function_file, frame->module}));
    TRY_ALLOC(vec_push(&code->places, (struct place){.function = function,
                                                     .caller = frame->place,
                                                     .file = found->file,
                                                     .line = found->line}));
    frame->place = (uint32_t)code->places.count - 1;
    return NULL;
}

static struct weft_error *take_findings(struct naming *naming, struct module *module,
                                        struct findings *findings) {
    struct weft_trace *trace = naming->trace;
    module->symbol_file = findings->file;
    if (findings->frames.count)
        module->problem = findings->problem;
    TRY_ALLOC(move_string(&trace->strings, &module->symbol_file) &&
              move_string(&trace->strings, &module->problem));

    size_t first = 0;
    for (size_t i = 0; i < findings->depths.count; i++) {
        struct frame *frame = &trace->code.frames.items[findings->frames.items[i]];
        for (size_t j = findings->depths.items[i]; j-- > 0;) {
            TRY_ALLOC(move_place(&trace->strings, &findings->places.items[first + j]));
            TRY(add_place(naming, frame, &findings->places.items[first + j]));
        }
        first += findings->depths.items[i];
    }
    findings_free(findings);
    return NULL;
}

/// Gives a place to the frames that the modules' files did not name.
static struct weft_error *name_the_rest(struct naming *naming) {
    struct weft_trace *trace = naming->trace;
    for (size_t id = 0; id < trace->code.frames.count; id++) {
        struct frame *frame = &trace->code.frames.items[id];
        struct code_place place = {0};
        if (id < CUT_KINDS)
            place.function = cut_descriptions[id].function;
        else if (frame->module != NO_ID)
            place.function = trace->code.modules.items[frame->module]->only_function;
        if (frame->place == NO_ID)
            TRY(add_place(naming, frame, &place));
    }
    return NULL;
}

static void count_module_samples(struct weft_trace *trace) {
    const struct code *code = &trace->code;
    for (uint32_t i = 0; i < trace->samples.stack.count; i++) {
        const struct frame *frame = stack_frame(code, series_id(&trace->samples.stack, i));
        if (frame->module == NO_ID)
            continue;
        struct module *module = code->modules.items[frame->module];
        uint64_t count = sample_occurrences(trace, i);
        module->samples += count;
        if (module->state == SYMBOLS_STRIPPED &&
            !code->functions.items[code->places.items[frame->place].function].name)
            module->unnamed += count;
    }
}

struct weft_error *name_frames(struct weft_trace *trace, const struct weft_open_options *options) {
    struct code *code = &trace->code;
    AUTO(naming_free) struct naming naming = {.trace = trace};
    trace->folds_inlined = options->no_inline;
    TRY_ALLOC(naming.findings = array_new(code->modules.count, sizeof *naming.findings));
    for (uint32_t id = 0; id < code->frames.count && !(trace->skipped & WEFT_SKIP_NAMES); id++) {
        uint32_t module = code->frames.items[id].module;
        if (module != NO_ID)
            TRY_ALLOC(vec_push(&naming.findings[module].frames, id));
    }

    struct work work = {"naming code", code->modules.count, search_module, &naming};
    TRY(workers_run(&work, options->jobs,
                    &(struct progress){options->progress, options->progress_context}));
    symbol_cache_destroy(TAKE(code->search.cache));

    // In the order of the modules, so that ids do not depend on which worker was first.
    for (size_t i = 0; i < code->modules.count; i++)
        TRY(take_findings(&naming, code->modules.items[i], &naming.findings[i]));
    TRY(name_the_rest(&naming));
    count_module_samples(trace);
    return NULL;
}

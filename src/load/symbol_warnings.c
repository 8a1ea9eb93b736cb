/// Chooses which of the modules' problems the user hears of. `info` lists them all.
#include "load/naming.h"

enum {
    MOST_WARNINGS = 4,
};

/// Where the samples are; then a wrong file, which is a surprise, before a missing one.
static int compare_modules(const void *left, const void *right) {
    const struct module *a = *(const struct module *const *)left;
    const struct module *b = *(const struct module *const *)right;
    bool a_wrong = a->state == SYMBOLS_MISMATCHED || a->state == SYMBOLS_CORRUPT;
    bool b_wrong = b->state == SYMBOLS_MISMATCHED || b->state == SYMBOLS_CORRUPT;
    if (a->samples != b->samples)
        return COMPARE(b->samples, a->samples);
    return a_wrong != b_wrong ? COMPARE(b_wrong, a_wrong) : strcmp(a->problem, b->problem);
}

/// Every system has stripped libraries, which matter only if time is spent in their unnamed code.
static bool is_worth_a_warning(const struct module *module, uint64_t all_samples) {
    if (!module->problem || module->state == SYMBOLS_FOUND) // Then it only lacks lines.
        return false;
    if (module->state == SYMBOLS_MISSING && module->identity.kind == MODULE_ANONYMOUS)
        return module->samples > 0;
    // A PE file's exports have no sizes, so even its names are in doubt.
    bool names_hold = module->state == SYMBOLS_STRIPPED && module->identity.kind != MODULE_PE;
    uint64_t doubtful = names_hold ? module->unnamed : module->samples;
    return module->state > SYMBOLS_STRIPPED || doubtful * 20 >= all_samples;
}

struct weft_error *warn_of_symbols(struct weft_trace *trace) {
    AUTO_VEC(const struct module *) modules = {0};
    uint64_t all_samples = trace_count_samples(trace);
    for (size_t i = 0; i < trace->code.modules.count; i++) {
        if (is_worth_a_warning(trace->code.modules.items[i], all_samples))
            TRY_ALLOC(vec_push(&modules, trace->code.modules.items[i]));
    }
    vec_sort(&modules, compare_modules);

    size_t shown = modules.count <= MOST_WARNINGS ? modules.count : MOST_WARNINGS - 1;
    for (size_t i = 0; i < shown; i++)
        TRY(warnings_add(&trace->warnings,
                         error_create(WEFT_ERROR_SYMBOLS, NULL, "%s", modules.items[i]->problem)));
    if (shown == modules.count)
        return NULL;
    struct error_context context = {.remedy = "weft info lists them"};
    return warnings_add(&trace->warnings,
                        error_create(WEFT_ERROR_SYMBOLS, &context, "%zu more modules lack names",
                                     modules.count - shown));
}

#include "analysis/function_match.h"

#include "base/nearest.h"

enum {
    MOST_CHOICES = 12,
};

/// Only the functions that fit best are considered.
enum fit {
    FIT_NONE,
    FIT_PART_IN_ANY_CASE,
    FIT_PART,
    FIT_LAST_COMPONENT, ///< "parse" for "json::parse(char const*)".
    FIT_WITHOUT_PARAMETERS,
    FIT_WHOLE,
};

/// Whether the rest of a name is only its parameters, or a symbol version such as "@GLIBC_2.2.5".
static bool is_suffix(const char *rest) {
    return *rest == '(' || *rest == '<' || (*rest == '@' && strcmp(rest, "@plt") != 0);
}

static enum fit name_fit(const char *name, const char *wanted) {
    size_t length = strlen(wanted);
    enum fit best = strcasestr(name, wanted) ? FIT_PART_IN_ANY_CASE : FIT_NONE;
    for (const char *at = name; best && (at = strstr(at, wanted)); at++) {
        bool ends = !at[length] || is_suffix(at + length);
        enum fit fit = FIT_PART;
        if (ends && at == name)
            fit = at[length] ? FIT_WITHOUT_PARAMETERS : FIT_WHOLE;
        else if (ends && (at[-1] == ':' || at[-1] == ' ') && at < name + strcspn(name + 1, "("))
            fit = FIT_LAST_COMPONENT;
        best = MAX(best, fit);
    }
    return best;
}

struct query {
    const char *whole;
    const char *name, *place; ///< The two sides of its last "@", or NULL.
};

/// Whether `end` is the path, or its last components.
static bool path_ends_with(const char *path, const char *end) {
    if (!path || !ends_with(path, end))
        return false;
    size_t rest = strlen(path) - strlen(end);
    return !rest || path[rest - 1] == '/';
}

/// `place` is a module, a source file, or "MODULE:FILE".
static bool is_at(const struct code *code, const struct function *function, const char *place) {
    if (function->module == NO_ID)
        return false;
    const struct module *module = code->modules.items[function->module];
    size_t length = strlen(module->name);
    if (starts_with(place, module->name) && place[length] == ':')
        return path_ends_with(function->file, place + length + 1);
    return strcmp(module->name, place) == 0 || path_ends_with(module->identity.path, place) ||
           path_ends_with(function->file, place);
}

static enum fit function_fit(const struct code *code, const struct function *function,
                             const struct query *query) {
    if (!function->name)
        return FIT_NONE;
    enum fit fit = name_fit(function->name, query->whole); // "memcpy@plt" is a name.
    if (fit || !query->place)
        return fit;
    return is_at(code, function, query->place) ? name_fit(function->name, query->name) : FIT_NONE;
}

static struct weft_error *no_such_function(const struct code *code, const char *wanted) {
    AUTO(nearest_free) struct nearest nearest = {.wanted = wanted};
    for (size_t id = 0; id < code->functions.count; id++) {
        if (code->functions.items[id].name)
            nearest_offer(&nearest, code->functions.items[id].name);
    }
    AUTO(strbuf_free) struct strbuf remedy = {0};
    if (nearest.best)
        strbuf_printf(&remedy, "did you mean '%s'?", nearest.best);
    else
        strbuf_add(&remedy, "'weft report' lists those that have samples");
    TRY_ALLOC(!remedy.failed);
    return error_create(WEFT_ERROR_NO_DATA, &(struct error_context){.remedy = remedy.data},
                        "no sampled function is called '%s'", wanted);
}

/// NULL if the functions that are meant all have one name.
static struct weft_error *check_ambiguity(const struct code *code, const char *wanted,
                                          const bool *meant) {
    AUTO(map_free) struct map names = {0};
    AUTO(strbuf_free) struct strbuf choices = {0};
    for (size_t id = 0; id < code->functions.count; id++) {
        const char *name = code->functions.items[id].name;
        size_t known = names.count;
        TRY_ALLOC(!meant[id] || map_intern(&names, (uintptr_t)name, 0) != NO_ID);
        if (names.count > known && known < MOST_CHOICES)
            strbuf_printf(&choices, "%s'%s'", known ? ", " : "choose from ", name);
    }
    if (names.count > MOST_CHOICES)
        strbuf_add(&choices, ", ...");
    TRY_ALLOC(!choices.failed);
    return names.count <= 1
               ? NULL
               : error_usage(choices.data, "'%s' fits %zu functions", wanted, names.count);
}

struct weft_error *function_match(const struct code *code, const char *wanted, bool **ret) {
    if (!wanted || !*wanted)
        return error_usage("'weft report' lists them", "no function is named");
    const char *at = strrchr(wanted, '@');
    AUTO_FREE char *name = at && at > wanted ? strndup(wanted, (size_t)(at - wanted)) : NULL;
    TRY_ALLOC(name || !at || at == wanted);
    struct query query = {wanted, name, name ? at + 1 : NULL};

    enum fit best = FIT_NONE;
    for (size_t id = 0; id < code->functions.count; id++) {
        enum fit fit = function_fit(code, &code->functions.items[id], &query);
        best = MAX(best, fit);
    }
    if (best == FIT_NONE)
        return no_such_function(code, wanted);
    AUTO_FREE bool *meant = array_new(code->functions.count, sizeof *meant);
    TRY_ALLOC(meant);
    for (size_t id = 0; id < code->functions.count; id++)
        meant[id] = function_fit(code, &code->functions.items[id], &query) == best;
    TRY(check_ambiguity(code, wanted, meant));
    *ret = TAKE(meant);
    return NULL;
}

/// Code that lacks debug information has no file, and passes for any namesake in its module.
static bool are_one(const struct function *a, const struct function *b) {
    return a->module == b->module && (a->file == b->file || !a->file || !b->file);
}

static bool tells_apart(const struct code *code, const bool *meant, const struct function *function,
                        const char *place) {
    for (size_t id = 0; place && id < code->functions.count; id++) {
        const struct function *other = &code->functions.items[id];
        if (meant[id] && !are_one(function, other) && is_at(code, other, place))
            return false;
    }
    return place != NULL;
}

/// Appends the simplest "NAME@PLACE" that means this function alone.
static void add_choice(struct strbuf *out, const struct code *code, const bool *meant,
                       const struct function *function) {
    const struct module *module = code->modules.items[function->module];
    const char *file = function->file;
    const char *const places[] = {module->name, file ? path_base(file) : NULL, file,
                                  module->identity.path};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (tells_apart(code, meant, function, places[i])) {
            strbuf_printf(out, "'%s@%s'", function->name, places[i]);
            return;
        }
    }
    strbuf_printf(out, "'%s@%s%s%s'", function->name, module->name, file ? ":" : "",
                  file ? file : "");
    if (module->identity.kind == MODULE_ANONYMOUS)
        strbuf_printf(out, " with --pid %u", module->identity.pid);
}

struct weft_error *function_choose(const struct code *code, const char *wanted, const bool *meant,
                                   const struct function **ret) {
    const struct function *chosen = NULL;
    bool ambiguous = false;
    for (size_t id = 0; id < code->functions.count; id++) {
        const struct function *function = &code->functions.items[id];
        ambiguous |= meant[id] && chosen && !are_one(chosen, function);
        if (meant[id] && (!chosen || !chosen->file))
            chosen = function;
    }
    if (!ambiguous) {
        *ret = chosen;
        return NULL;
    }
    AUTO(strbuf_free) struct strbuf choices = {0};
    size_t count = 0;
    for (size_t id = 0; id < code->functions.count; id++) {
        if (meant[id] && code->functions.items[id].module != NO_ID && count++ < MOST_CHOICES) {
            strbuf_add(&choices, count > 1 ? ", " : "choose from ");
            add_choice(&choices, code, meant, &code->functions.items[id]);
        }
    }
    strbuf_add(&choices, count > MOST_CHOICES ? ", ..." : "");
    return error_usage(choices.data, "'%s' fits %zu functions", wanted, count);
}

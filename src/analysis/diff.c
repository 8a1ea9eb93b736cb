/// The steps of a diff. Only one trace is in memory at a time.
#include "analysis/diff.h"

#include "analysis/analysis.h"
#include "analysis/diff_state.h"
#include "analysis/tables.h"
#include "base/nearest.h"
#include "load/load.h"

static const struct {
    const char *name;
    unsigned by;
    bool is_alias;
} keys[] = {
    {"function", DIFF_BY_FUNCTION},
    {"module", DIFF_BY_MODULE},
    {"thread", DIFF_BY_THREAD},
    {"wait", DIFF_BY_WAIT | DIFF_BY_THREAD},
    {"all", DIFF_BY_ALL},
    {"comm", DIFF_BY_THREAD, true},
    {"symbol", DIFF_BY_FUNCTION, true},
    {"dso", DIFF_BY_MODULE, true},
};

static struct weft_error *parse_key(const char *name, unsigned *by) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(name, keys[i].name) == 0) {
            *by |= keys[i].by;
            return NULL;
        }
    }
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; !keys[i].is_alias; i++)
        nearest_offer(&nearest, keys[i].name);
    return nearest_error(&nearest, "--by key");
}

/// With no text, the keys stay 0 until the first trace is read.
static struct weft_error *parse_by(const char *text, struct diff *diff) {
    char *rest = text ? arena_copy(&diff->arena, text, strlen(text)) : NULL;
    TRY_ALLOC(rest || !text);
    while (rest)
        TRY(parse_key(strsep(&rest, ","), &diff->by));
    if (((diff->by & DIFF_BY_ALL) && diff->by != DIFF_BY_ALL) ||
        ((diff->by & DIFF_BY_WAIT) && (diff->by & DIFF_BY_CODE)))
        return error_usage("'wait' and 'all' stand alone", "cannot compare by '%s'", text);
    if (diff->inclusive && !diff->by)
        diff->by = DIFF_BY_FUNCTION;
    if (diff->inclusive && !(diff->by & DIFF_BY_CODE))
        return error_usage("give --by function or --by module", "--total is only for code");
    return NULL;
}

static unsigned parts_to_skip(const struct diff *diff, const struct weft_open_options *open) {
    unsigned by = diff->by ? diff->by : DIFF_BY_FUNCTION;
    if (!(by & (DIFF_BY_CODE | DIFF_BY_WAIT)))
        return WEFT_SKIP_CODE;
    return (diff->inclusive || (by & DIFF_BY_WAIT) ? 0U : WEFT_SKIP_STACKS) |
           (by & (DIFF_BY_FUNCTION | DIFF_BY_WAIT) ? 0U : WEFT_SKIP_NAMES) |
           (open->no_inline ? WEFT_SKIP_LINES : 0U);
}

/// Fails if the trace lacks what the rows stand for. By default they are the finest it has.
static struct weft_error *check_needs(struct diff *diff, const struct weft_trace *trace,
                                      const struct weft_table_options *options) {
    if (diff->by & DIFF_BY_WAIT)
        return need_executions(trace, options);
    if (diff->by && !(diff->by & DIFF_BY_CODE))
        return NULL;
    AUTO(error_cleanup) struct weft_error *lack = need_profile(trace, options);
    if (!diff->by) {
        diff->by = !lack                       ? DIFF_BY_FUNCTION
                   : trace->thread_names.count ? DIFF_BY_THREAD
                                               : DIFF_BY_ALL;
        return NULL;
    }
    if (!lack)
        return NULL;
    const char *remedy =
        arena_printf(&diff->arena, "%s%scompare --by thread", lack->remedy ? lack->remedy : "",
                     lack->remedy ? "; or " : "");
    return error_create(lack->code, &(struct error_context){.remedy = remedy}, "%s", lack->cause);
}

static struct weft_error *warn_if_flat(const struct weft_trace *trace, struct warnings *warnings) {
    for (size_t i = 0; i < trace->sources.count; i++) {
        if (trace->sources.items[i].stacks)
            return NULL;
    }
    struct error_context context = {.file = trace->path, .remedy = trace->advice->for_stacks};
    return warnings_add(warnings, error_create(WEFT_ERROR_NO_DATA, &context,
                                               "the samples have no call stacks, so each total is "
                                               "only the self"));
}

static struct weft_error *add_trace(struct weft_table *table, const char *path, enum side side,
                                    const struct weft_diff_options *options) {
    struct diff *diff = table->data;
    struct weft_open_options open = *options->open;
    open.skip |= parts_to_skip(diff, &open);
    AUTO(trace_cleanup) struct weft_trace *trace = NULL;
    TRY(load_trace(path, &open, &trace));
    TRY(diff_copy_warnings(&trace->warnings, trace->path, &table->warnings));
    if (diff->inclusive)
        TRY(warn_if_flat(trace, &table->warnings));

    AUTO(error_cleanup) struct weft_error *error = check_needs(diff, trace, options->table);
    if (!error)
        error = diff_collect(diff, trace, options->table, side, &table->warnings);
    return error ? diff_error_about(error, trace->path) : NULL;
}

static struct weft_error *add_side(struct weft_table *table, const char *const *paths,
                                   enum side side, const struct weft_diff_options *options) {
    struct diff *diff = table->data;
    size_t count = 0;
    for (; paths[count]; count++)
        TRY(add_trace(table, paths[count], side, options));
    diff->paths[side] = count == 1 ? arena_printf(&diff->arena, "%s", paths[0])
                                   : arena_printf(&diff->arena, "%s%s%s", paths[0],
                                                  count == 2 ? ", " : " to ", paths[count - 1]);
    TRY_ALLOC(diff->paths[side]);
    return NULL;
}

/// A recording that is given twice would make the spread seem smaller than it is.
static struct weft_error *check_paths(const char *const *paths) {
    if (!*paths)
        return error_usage("name at least one for each", "a side of the diff has no trace");
    for (; *paths; paths++) {
        for (const char *const *other = paths + 1; *other; other++) {
            if (strcmp(*paths, *other) == 0)
                return error_usage("name each recording once", "'%s' is on one side twice", *paths);
        }
    }
    return NULL;
}

/// The limit sees the rows that --where keeps, however few are shown.
static struct weft_error *shape(struct weft_table *table, unsigned by,
                                const struct weft_table_options *options) {
    const struct diff *diff = table->data;
    TRY(diff_fill_table(table, by));
    struct weft_table_options choosing = *options;
    choosing.sort = choosing.columns = NULL;
    choosing.limit = 0;
    TRY(analysis_shape(table, &choosing));
    if (diff->limit)
        TRY(diff_apply_limit(table));
    struct weft_table_options showing = *options;
    showing.metrics = NULL;
    showing.where = NULL;
    return analysis_shape(table, &showing);
}

/// Shapes a table with no rows, so that a mistake shows before the traces are read.
static struct weft_error *rehearse(struct diff *diff, const struct weft_table_options *options) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(diff, NULL, 0, &table));
    return shape(table, diff->by ? diff->by : DIFF_BY_THREAD | DIFF_BY_FUNCTION, options);
}

static struct weft_error *create(struct weft_table **ret) {
    struct diff *diff = calloc(1, sizeof *diff);
    TRY_ALLOC(diff);
    return table_create(diff, diff_destroy, 0, ret);
}

struct weft_error *diff_table(const char *const *before, const char *const *after,
                              const struct weft_diff_options *options, struct weft_table **ret) {
    TRY(check_paths(before));
    TRY(check_paths(after));
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(create(&table));
    struct diff *diff = table->data;
    diff->inclusive = options->total;
    diff->names.exact = options->exact_names;
    diff->names.renames = options->renames;
    TRY_ALLOC(!options->fail_if ||
              (diff->limit = arena_printf(&diff->arena, "%s", options->fail_if)));
    TRY(diff_names_check(&diff->names));
    TRY(parse_by(options->table->by, diff));
    TRY(rehearse(diff, options->table));

    TRY(add_side(table, before, BEFORE, options));
    TRY(add_side(table, after, AFTER, options));
    diff->names.renames = NULL;
    TRY(diff_check(diff, &table->warnings));
    TRY(diff_judge(diff));
    TRY(shape(table, diff->by, options->table));
    *ret = TAKE(table);
    return NULL;
}

struct weft_error *diff_describe(struct weft_table **ret) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(create(&table));
    TRY(diff_fill_table(table, DIFF_BY_THREAD | DIFF_BY_FUNCTION));
    *ret = TAKE(table);
    return NULL;
}

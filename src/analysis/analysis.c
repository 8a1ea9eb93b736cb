#include "analysis/analysis.h"

#include "analysis/diff.h"
#include "analysis/grouping.h"
#include "analysis/tables.h"
#include "base/nearest.h"

static bool holds(const char *text, const char *word) {
    return text && strstr(text, word);
}

/// Whether the options may name a column with this in its name. Any glob may.
static bool mentions(const struct weft_table_options *options, const char *word) {
    for (const char *const *metric = options->metrics; metric && *metric; metric++) {
        if (holds(*metric, word))
            return true;
    }
    return holds(options->columns, word) || holds(options->where, word) ||
           holds(options->sort, word) || (options->columns && strpbrk(options->columns, "*?["));
}

/// Whether a table's output can depend on a column with this in its name.
static bool may_use(const struct weft_table_options *options, const char *word) {
    return !options->columns || mentions(options, word);
}

static unsigned skip_for_threads(const struct weft_table_options *options) {
    bool splits_threads =
        options->time || options->during || options->cpu || holds(options->by, "cpu");
    return WEFT_SKIP_CODE | (splits_threads ? 0U : WEFT_SKIP_SAMPLE_TIMES);
}

static unsigned skip_for_waits(const struct weft_table_options *options) {
    unsigned keys = BY_STACK;
    error_destroy(by_parse(options->by, WAIT_KEYS, &keys)); // The table will report it.
    return keys & (BY_STACK | BY_FUNCTION) ? 0 : WEFT_SKIP_CODE | WEFT_SKIP_SAMPLE_TIMES;
}

static unsigned skip_for_samples(const struct weft_table_options *options) {
    if (may_use(options, "stack"))
        return 0;
    bool names =
        may_use(options, "function") || may_use(options, "file") || may_use(options, "line");
    return WEFT_SKIP_STACKS | (names ? 0U : WEFT_SKIP_NAMES);
}

static unsigned skip_for_report(const struct weft_table_options *options) {
    unsigned keys = BY_FUNCTION;
    error_destroy(by_parse(options->by, BY_OWNER | BY_CODE, &keys)); // The table will report it.
    if (!(keys & BY_CODE))
        return WEFT_SKIP_CODE;
    return (options->self ? WEFT_SKIP_STACKS : 0U) |
           (keys & (BY_FUNCTION | BY_LINE) ? 0U : WEFT_SKIP_NAMES);
}

static const struct analysis {
    const char *name;
    table_maker *make;
    table_need *need; ///< May be NULL.
    unsigned skip;
    unsigned (*skip_for)(const struct weft_table_options *options); ///< In place of `skip`.
} analyses[] = {
    {"threads", threads_table, NULL, .skip_for = skip_for_threads},
    {"executions", executions_table, need_executions, WEFT_SKIP_CODE},
    {"migrations", migrations_table, need_cpus, WEFT_SKIP_CODE},
    {"waits", waits_table, need_executions, .skip_for = skip_for_waits},
    {"samples", samples_table, need_samples, .skip_for = skip_for_samples},
    {"stacks", stacks_table, need_samples},
    {"frames", frames_table, need_samples},
    {"report", report_table, need_profile, .skip_for = skip_for_report},
    {"tree", tree_table, need_profile},
    {"callers", callers_table, need_profile},
    {"annotate", annotate_table, need_profile},
    {"topdown", topdown_table, need_topdown, .skip_for = topdown_skip},
    {"instructions", instructions_table, need_pt, WEFT_SKIP_STACKS},
    {"calls", calls_table, need_pt, WEFT_SKIP_STACKS},
    {"machine", machine_table, NULL, WEFT_SKIP_CODE},
    {"sources", sources_table, NULL, WEFT_SKIP_CODE},
    {"counters", counters_table, NULL, WEFT_SKIP_CODE},
    {"losses", losses_table, NULL, WEFT_SKIP_CODE},
    {"modules", modules_table, NULL, WEFT_SKIP_LINES},
};

const char *analysis_name(size_t index) {
    return index < COUNT_OF(analyses) ? analyses[index].name : NULL;
}

static const struct analysis *find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(analyses); i++) {
        if (strcmp(analyses[i].name, name) == 0)
            return &analyses[i];
    }
    return NULL;
}

static struct weft_error *no_such_table(const char *name) {
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        nearest_offer(&nearest, analyses[i].name);
    return nearest_error(&nearest, "table");
}

unsigned analysis_skip(const char *name, const struct weft_table_options *options) {
    const struct analysis *analysis = find(strcmp(name, "info") == 0 ? "modules" : name);
    if (!analysis)
        return 0;
    return analysis->skip_for ? analysis->skip_for(options) : analysis->skip;
}

bool analysis_needs_lines(const char *name, const struct weft_table_options *options) {
    if (strcmp(name, "samples") == 0)
        return may_use(options, "file") || may_use(options, "line");
    bool is_by_function = strcmp(name, "report") == 0 || strcmp(name, "tree") == 0 ||
                          strcmp(name, "callers") == 0 || strcmp(name, "summary") == 0;
    // The file that defines a function is known from the same debug information.
    return !is_by_function || holds(options->by, "line") || holds(options->function, "@") ||
           mentions(options, "defined_in");
}

bool analysis_needs_function(const char *name) {
    return strcmp(name, "callers") == 0 || strcmp(name, "annotate") == 0;
}

struct weft_error *make_table(table_maker *make, const struct weft_trace *trace,
                              const struct weft_table_options *options, struct weft_table **ret) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(NULL, NULL, 0, &table));
    table->progress = (struct progress){options->progress, options->progress_context};
    TRY(make(trace, options, table));
    table->progress = (struct progress){0};
    *ret = TAKE(table);
    return NULL;
}

struct weft_error *analysis_shape(struct weft_table *table,
                                  const struct weft_table_options *options) {
    table->progress = (struct progress){options->progress, options->progress_context};
    struct weft_error *err =
        table_apply(table, &(struct table_shape){options->metrics, options->where, options->sort,
                                                 options->limit, options->columns});
    table->progress = (struct progress){0};
    return err;
}

struct weft_error *analysis_table(const struct weft_trace *trace, const char *name,
                                  const struct weft_table_options *options,
                                  struct weft_table **ret) {
    const struct analysis *analysis = find(name);
    if (!analysis)
        return no_such_table(name);
    if (analysis->need)
        TRY(analysis->need(trace, options));
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(make_table(analysis->make, trace, options, &table));
    for (size_t i = 0; i < table->columns.count; i++) { // Keys that break ties need not be shown.
        if (i != table->order.column)
            table->columns.items[i].flags &= ~(unsigned)COLUMN_SORTED;
    }
    TRY(analysis_shape(table, options));
    *ret = TAKE(table);
    return NULL;
}

struct weft_error *analysis_describe(const char *name, struct weft_table **ret) {
    return analysis_describe_with(name, &(struct weft_table_options){0}, ret);
}

struct weft_error *analysis_describe_with(const char *name,
                                          const struct weft_table_options *options,
                                          struct weft_table **ret) {
    static const struct recording_advice no_advice = {0};
    static const struct weft_trace nothing = {
        .advice = &no_advice, .start = UNKNOWN, .end = UNKNOWN};
    if (strcmp(name, "diff") == 0)
        return diff_describe(ret);
    const struct analysis *analysis = find(name);
    struct weft_table_options layout = {.by = options->by, .level = options->level};
    return analysis ? make_table(analysis->make, &nothing, &layout, ret) : no_such_table(name);
}

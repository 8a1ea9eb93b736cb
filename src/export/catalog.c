#include "export/catalog.h"

#include "analysis/analysis.h"

/// An event may be called "cpu", but no database has two columns of one name.
static struct weft_error *separate_names(struct weft_table *table) {
    AUTO(strpool_free) struct strpool seen = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        const char **name = &table->columns.items[i].name;
        for (size_t before = seen.strings.count;;) {
            TRY_ALLOC(strpool_intern(&seen, text_of(*name)));
            if (seen.strings.count > before)
                break;
            TRY_ALLOC(*name = arena_printf(&table->arena, "%s_", *name));
        }
    }
    return NULL;
}

static struct weft_error *show_columns(struct weft_table *table) {
    table->shown.count = 0;
    for (uint32_t i = 0; i < table->columns.count; i++) {
        if (!(table->columns.items[i].flags & COLUMN_OPT_IN))
            TRY_ALLOC(vec_push(&table->shown, i));
    }
    return separate_names(table);
}

static struct weft_error *compute(const struct weft_trace *trace, const char *name,
                                  const struct weft_table_options *options,
                                  struct weft_table **table) {
    AUTO(error_cleanup) struct weft_error *err = analysis_table(trace, name, options, table);
    if (!err || err->code != WEFT_ERROR_NO_DATA)
        return TAKE(err);
    TRY(analysis_describe_with(name, options, table));
    table_set_rows(*table, NULL, 0);
    warnings_free(&(*table)->warnings);
    return warnings_add(&(*table)->warnings, TAKE(err));
}

struct weft_table_options catalog_options(const char *name, const char *argument,
                                          const struct weft_table_options *options) {
    struct weft_table_options whole = *options;
    whole.metrics = NULL;
    whole.where = whole.sort = whole.columns = whole.by = whole.function = NULL;
    whole.limit = 0;
    whole.level = 2;
    whole.forwards = whole.events = true;
    *(analysis_needs_function(name) ? &whole.function : &whole.by) = argument;
    return whole;
}

struct weft_error *catalog_open(const struct weft_trace *trace, const char *name,
                                const char *argument, const struct weft_table_options *options,
                                struct weft_table **ret) {
    struct weft_table_options whole = catalog_options(name, argument, options);
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(trace ? compute(trace, name, &whole, &table)
              : analysis_describe_with(name, &whole, &table));
    TRY(show_columns(table));
    *ret = TAKE(table);
    return NULL;
}

const char *catalog_next(size_t *index) {
    const char *name = analysis_name((*index)++);
    return name && analysis_needs_function(name) ? catalog_next(index) : name;
}

static struct weft_error *copy_of(const struct weft_error *error) {
    struct error_context context = {.file = error->file, .remedy = error->remedy};
    return error_create(error->code, &context, "%s", error->cause);
}

static bool has_warning(const struct warnings *list, const struct weft_error *warning) {
    for (size_t i = 0; i < list->list.count; i++) {
        if (strcmp(list->list.items[i]->cause, warning->cause) == 0)
            return true;
    }
    return false;
}

struct weft_error *catalog_copy_warnings(const struct weft_table *table,
                                         enum weft_error_code except, struct warnings *list) {
    for (size_t i = 0; i < table->warnings.list.count; i++) {
        const struct weft_error *warning = table->warnings.list.items[i];
        if (warning->code != except && !has_warning(list, warning))
            TRY(warnings_add(list, copy_of(warning)));
    }
    return NULL;
}

static bool is_narrowed(const struct weft_table_options *options) {
    return options->tid || options->pid || options->cpu || options->comm || options->time ||
           options->during;
}

struct table_stage catalog_stage(const char *action, const char *name) {
    struct table_stage stage;
    snprintf(stage.text, sizeof stage.text, "%s %s", action, name);
    return stage;
}

struct weft_error *catalog_open_for_export(struct export_job *job, const char *name,
                                           struct weft_table **ret) {
    TRY(progress_report(&job->progress, catalog_stage("exporting", name).text, 0, 1));
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(catalog_open(job->trace, name, NULL, job->options, &table));
    // Every trace leaves some tables empty, but only a wrong selection leaves no threads.
    const struct weft_error *why = warnings_get(&table->warnings, 0);
    if (why && !table->row_count && strcmp(name, "threads") == 0 && is_narrowed(job->options))
        return copy_of(why);
    TRY(catalog_copy_warnings(table, WEFT_ERROR_NO_DATA, &job->warnings));
    *ret = TAKE(table);
    return NULL;
}

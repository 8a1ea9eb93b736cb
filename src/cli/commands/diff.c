#include "analysis/diff.h"
#include "cli/output.h"
#include "cli/query.h"
#include "cli/terminal.h"

#include <unistd.h>

struct diff_args {
    struct query_args query;
    struct weft_diff_options diff;
    uint64_t before_count; ///< UNKNOWN unless --vs was given.
};

#define FIELD(field) offsetof(struct diff_args, field)

static const struct diff_args defaults = {
    .query = QUERY_DEFAULTS,
    .diff = {.size = sizeof(struct weft_diff_options)},
    .before_count = UNKNOWN,
};

static const struct cli_option options[] = {
    {"--vs", NULL, OPTION_DIVIDER, FIELD(before_count), "stands between the two sides' recordings"},
    {"--by", "LIST", OPTION_COMMAS, QUERY_FIELD(table.by),
     "of function (the default), module and thread; or wait; or all, for the totals",
     .words = "function module thread wait all"},
    {"--total", NULL, OPTION_SWITCH, FIELD(diff.total), "count code with all that it calls"},
    {"--fail-if", "EXPR", OPTION_ONCE, FIELD(diff.fail_if),
     "exit with status 4 if a row matches; changes within noise do not count",
     .columns_of = OWN_TABLE},
    {"--rename", "OLD=NEW", OPTION_LIST, FIELD(diff.renames),
     "match the thread, module or function OLD with NEW (repeatable)"},
    {"--exact-names", NULL, OPTION_SWITCH, FIELD(diff.exact_names),
     "keep numbered threads, library versions and compiler clones apart"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft diff perf.data.old perf.data", "see which functions changed since the last recording"},
    {"weft diff old-*.data --vs new-*.data --by wait",
     "compare the waits, allowing for how much runs differ"},
    {"weft diff old-*.data --vs new-*.data --fail-if 'percent_of_all > 2'",
     "fail if any function adds over 2% to a total"},
    {0},
};

/// Makes a list of each side's operands.
static struct weft_error *split_sides(struct invocation *invocation, const char *const **before,
                                      const char *const **after) {
    const struct diff_args *args = invocation->args;
    size_t count = invocation->operands.count;
    if (args->before_count == UNKNOWN && count > 2)
        return error_usage("put --vs between them: weft diff A1 A2 --vs B1 B2",
                           "it is not clear which of the %zu traces are on which side", count);
    size_t first = args->before_count == UNKNOWN ? 1 : (size_t)args->before_count;
    const char **paths = arena_alloc(&invocation->arena, (count + 2) * sizeof *paths);
    TRY_ALLOC(paths);
    size_t piped = 0;
    for (size_t i = 0; i < count; i++) {
        const char *path = invocation->operands.items[i];
        paths[i + (i >= first)] = path;
        piped += strcmp(path, "-") == 0;
        TRY(output_protect(args->query.output, path));
    }
    if (piped > 1 || (piped && isatty(STDIN_FILENO)))
        return error_usage("name files instead", "'-' can read only one trace, from a pipe");
    *before = paths;
    *after = paths + first + 1;
    return NULL;
}

static struct weft_error *compare(struct invocation *invocation, const char *const *before,
                                  const char *const *after, struct weft_table **ret) {
    const struct diff_args *args = invocation->args;
    struct weft_table_options table = args->query.table;
    table.limit = table.limit == UNKNOWN ? 0 : table.limit;
    struct weft_diff_options how = args->diff;
    how.open = &args->query.open;
    how.table = &table;
    struct weft_error *err = diff_table(before, after, &how, ret);
    if (err && err->code == WEFT_ERROR_DAMAGED && how.open->strict)
        invocation->status = STATUS_DAMAGED;
    return err;
}

static struct weft_error *run(struct invocation *invocation) {
    struct query_args *args = invocation->args;
    const char *const *before = NULL;
    const char *const *after = NULL;
    TRY(split_sides(invocation, &before, &after));
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, args->output, args->format));
    AUTO(table_cleanup) struct weft_table *table = NULL;
    AUTO(progress_bar_finish) struct progress_bar bar = {0};
    output_watch(&output, query_attach_bar(args, &bar));
    TRY(compare(invocation, before, after, &table));
    progress_bar_finish(&bar);
    if (!args->quiet)
        terminal_warnings(&table->warnings);
    AUTO(warnings_free) struct warnings failures = {0};
    TRY(diff_list_failures(table, &failures));

    if (output.style.format == OUTPUT_TEXT) {
        AUTO(document_free) struct document page = {0};
        TRY(diff_document(TAKE(table), args->table.limit == UNKNOWN ? DEFAULT_ROWS : 0, &page));
        TRY(output_finish(&output, document_write(&page, &output.style, output.file)));
    } else {
        TRY(output_finish(&output, table_write(table, &output.style, output.file)));
    }
    progress_bar_finish(&bar);
    for (size_t i = 0; i < failures.list.count; i++)
        terminal_error(failures.list.items[i]);
    invocation->status = failures.list.count ? STATUS_LIMIT : STATUS_DONE;
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "what changed between recordings, and whether it is noise",
    .description =
        "Compares recordings of any formats by function, module, thread name or wait, in absolute "
        "units. Changes beyond noise come first. With one recording a side, the noise is only that "
        "within a run; with several, it is how much runs differ.",
    .operands = "BEFORE... [--vs] AFTER...",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .groups = groups,
    .examples = examples,
    .table = "diff",
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

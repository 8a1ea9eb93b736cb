#include "cli/query.h"

#include "analysis/analysis.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct query {
    struct query_args *args;
    const char *path;
    struct output output;
    struct weft_trace *trace;
    struct progress_bar bar;
};

static void query_free(struct query *query) {
    progress_bar_finish(&query->bar);
    weft_trace_close(query->trace);
    output_close(&query->output);
}

static struct weft_error *find_trace(struct query *query, const struct invocation *invocation) {
    query->args = invocation->args;
    query->path = invocation->operands.count ? invocation->operands.items[0] : DEFAULT_TRACE;
    if (strcmp(query->path, "-") == 0 && isatty(STDIN_FILENO))
        return error_usage("pipe a trace in, or name a file",
                           "'-' reads the trace from standard input, which is a terminal");
    return output_protect(query->args->output, query->path);
}

/// Draws the query's bar, if the user can see one and wants to.
static struct progress progress_of(struct query *query) {
    bool shows = !query->args->quiet && terminal_is_capable(stderr);
    return (struct progress){shows ? progress_bar_update : NULL, &query->bar};
}

/// Does all that can fail before the trace is read, which may take long.
static struct weft_error *prepare(struct query *query, const struct invocation *invocation) {
    TRY(find_trace(query, invocation));
    TRY(output_open(&query->output, query->args->output, query->args->format));
    query->args->table.progress = progress_of(query).callback;
    query->args->table.progress_context = &query->bar;
    // Rows that go down a pipe may be shown on the same terminal, where a bar would mix with them.
    struct stat status;
    if (fstat(fileno(query->output.file), &status) == 0 && S_ISREG(status.st_mode))
        query->output.style.progress = progress_of(query);
    return NULL;
}

static struct weft_error *load(struct query *query, struct invocation *invocation) {
    if (!invocation->operands.count && access(DEFAULT_TRACE, F_OK) != 0 && errno == ENOENT) {
        struct error_context context = {
            .remedy = "name a trace after the command, or make one with 'weft record -- COMMAND'"};
        return error_create(WEFT_ERROR_SYSTEM, &context, "there is no %s here", DEFAULT_TRACE);
    }
    const struct query_args *args = query->args;
    struct weft_open_options options = args->open;
    options.skip |= analysis_skip(invocation->command->name, &args->table);
    if (options.no_inline && !analysis_needs_lines(invocation->command->name, &args->table))
        options.skip |= WEFT_SKIP_LINES;
    options.progress = progress_of(query).callback;
    options.progress_context = &query->bar;
    struct weft_error *err = weft_trace_open(query->path, &options, &query->trace);
    progress_bar_finish(&query->bar);
    if (err && err->code == WEFT_ERROR_DAMAGED && options.strict)
        invocation->status = STATUS_DAMAGED;
    for (size_t i = 0; !err && !args->quiet && weft_trace_warning(query->trace, i); i++)
        terminal_warning(weft_trace_warning(query->trace, i));
    return err;
}

struct weft_error *query_open(struct invocation *invocation, unsigned skip,
                              struct weft_trace **ret) {
    AUTO(query_free) struct query query = {0};
    TRY(find_trace(&query, invocation));
    query.args->open.skip = skip;
    TRY(load(&query, invocation));
    *ret = TAKE(query.trace);
    return NULL;
}

static void warn_of_table(struct query *query, const struct weft_table *table) {
    progress_bar_finish(&query->bar);
    for (size_t i = 0; table && !query->args->quiet && weft_table_warning(table, i); i++)
        terminal_warning(weft_table_warning(table, i));
}

static struct weft_error *make_own_table(const struct weft_trace *trace,
                                         const struct invocation *invocation,
                                         struct weft_table **ret) {
    const struct query_args *args = invocation->args;
    const char *name = args->table_name ? args->table_name : invocation->command->table;
    return analysis_table(trace, name, &args->table, ret);
}

static struct weft_error *write_table(struct invocation *invocation, uint64_t text_rows,
                                      result_maker *make, table_dresser *dress) {
    AUTO(query_free) struct query query = {0};
    TRY(prepare(&query, invocation));
    struct output *output = &query.output;
    struct weft_table_options *options = &query.args->table;
    if (options->limit == UNKNOWN)
        options->limit = output->style.format == OUTPUT_TEXT ? text_rows : 0;
    TRY(load(&query, invocation));

    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(make(query.trace, invocation, &table));
    warn_of_table(&query, table);
    if (dress && output->style.format == OUTPUT_TEXT)
        TRY(dress(table, output->style.width));
    return output_finish(output, table_write(table, &output->style, output->file));
}

struct weft_error *query_dressed_table(struct invocation *invocation, uint64_t text_rows,
                                       table_dresser *dress) {
    return write_table(invocation, text_rows, make_own_table, dress);
}

struct weft_error *query_made_table(struct invocation *invocation, uint64_t text_rows,
                                    result_maker *make) {
    return write_table(invocation, text_rows, make, NULL);
}

struct weft_error *query_function(struct invocation *invocation, uint64_t text_rows) {
    struct query_args *args = invocation->args;
    args->table.function = invocation->operands.items[--invocation->operands.count];
    if (!invocation->operands.count && ends_with(args->table.function, ".data"))
        return error_usage("name one after the trace; 'weft report' lists them",
                           "no function is named");
    return query_table(invocation, text_rows);
}

struct weft_error *query_table(struct invocation *invocation, uint64_t text_rows) {
    return query_dressed_table(invocation, text_rows, NULL);
}

struct weft_error *query_run(struct invocation *invocation) {
    return query_table(invocation, DEFAULT_ROWS);
}

struct weft_error *query_document(struct invocation *invocation, document_maker *make) {
    AUTO(query_free) struct query query = {0};
    TRY(prepare(&query, invocation));
    struct output *output = &query.output;
    struct weft_table_options *options = &query.args->table;
    if (options->limit == UNKNOWN)
        options->limit = 0;
    TRY(load(&query, invocation));

    AUTO(document_free) struct document document = {0};
    TRY(make(query.trace, options, &document));
    for (size_t i = 0; i < document.sections.count; i++)
        warn_of_table(&query, document.sections.items[i].table);
    return output_finish(output, document_write(&document, &output->style, output->file));
}

struct weft_error *query_write(struct invocation *invocation, result_writer *write,
                               const void *context) {
    AUTO(query_free) struct query query = {0};
    TRY(prepare(&query, invocation));
    TRY(load(&query, invocation));
    return output_finish(&query.output, write(query.trace, invocation, query.output.file, context));
}

#include "cli/query.h"

#include "analysis/analysis.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "model/trace.h"

#include <errno.h>
#include <unistd.h>

struct query {
    struct query_args *args;
    const char *path;
    struct output output;
    struct weft_trace *trace;
    struct progress_bar bar;
    struct progress progress;
};

static void query_free(struct query *query) {
    progress_bar_finish(&query->bar);
    weft_trace_close(query->trace);
    output_close(&query->output);
}

struct progress query_attach_bar(struct query_args *args, struct progress_bar *bar) {
    struct progress progress = progress_bar_attach(bar, args->quiet);
    args->open.progress = args->table.progress = progress.callback;
    args->open.progress_context = args->table.progress_context = progress.context;
    return progress;
}

static struct weft_error *find_trace(struct query *query, const struct invocation *invocation) {
    query->args = invocation->args;
    query->progress = query_attach_bar(query->args, &query->bar);
    query->path = invocation->operands.count ? invocation->operands.items[0] : DEFAULT_TRACE;
    if (strcmp(query->path, "-") == 0 && isatty(STDIN_FILENO))
        return error_usage("pipe a trace in, or name a file",
                           "'-' reads the trace from standard input, which is a terminal");
    return output_protect(query->args->output, query->path);
}

/// Does all that can fail before the trace is read, which may take long.
static struct weft_error *prepare(struct query *query, const struct invocation *invocation) {
    TRY(find_trace(query, invocation));
    TRY(output_open(&query->output, query->args->output, query->args->format));
    output_watch(&query->output, query->progress);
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
    struct weft_error *err = weft_trace_open(query->path, &options, &query->trace);
    progress_bar_finish(&query->bar);
    if (err && err->code == WEFT_ERROR_DAMAGED && options.strict)
        invocation->status = STATUS_DAMAGED;
    if (!err && !args->quiet)
        terminal_warnings(&query->trace->warnings);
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
    if (table && !query->args->quiet)
        terminal_warnings(&table->warnings);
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
    table->progress = query.progress;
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
    return write_table(invocation, text_rows, make_own_table, NULL);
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
    query.args->table.progress = query.output.style.progress.callback; // It writes as it works.
    return output_finish(&query.output, write(query.trace, invocation, query.output.file, context));
}

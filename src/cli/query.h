/// What the commands that ask about one trace share: their options, and the way from the
/// command line to a written result.
#pragma once

#include "cli/command.h"
#include "cli/progress_bar.h"
#include "table/document.h"

#define DEFAULT_TRACE "perf.data"

/// The rows that text shows unless --limit is given.
enum {
    DEFAULT_ROWS = 30,
    DEFAULT_TREE_ROWS = 60,
};

/// A command with further arguments puts this first among them.
struct query_args {
    struct weft_open_options open;
    struct weft_table_options table; ///< `limit` is UNKNOWN unless it was given.
    const char *table_name;          ///< If not the command's own.
    const char *format, *output;
    bool quiet;
};

#define QUERY_FIELD(field) offsetof(struct query_args, field)

#define QUERY_DEFAULTS                                                                             \
    {                                                                                              \
        .open = {.size = sizeof(struct weft_open_options)},                                        \
        .table = {.size = sizeof(struct weft_table_options), .limit = UNKNOWN},                    \
    }

extern const struct query_args query_defaults;
extern const struct option_group selection_options, row_options, output_options, symbol_options,
    running_options;

#define TABLE_OPTIONS                                                                              \
    &row_options, &selection_options, &output_options, &symbol_options, &running_options

/// Has loading and the making of tables draw `bar`, and gives the same callback for other uses.
struct progress query_attach_bar(struct query_args *args, struct progress_bar *bar);

/// For a command that writes no table: reads the trace, without the parts in `skip`.
MUST_CHECK struct weft_error *query_open(struct invocation *invocation, unsigned skip,
                                         struct weft_trace **ret);

/// Writes the command's table for the trace that the first operand names, if there is one.
MUST_CHECK struct weft_error *query_table(struct invocation *invocation, uint64_t text_rows);

/// query_table() for a command whose last operand names a function.
MUST_CHECK struct weft_error *query_function(struct invocation *invocation, uint64_t text_rows);

/// Adds to a table what only text output shows. `width` is the terminal's, or 0.
typedef struct weft_error *table_dresser(struct weft_table *table, size_t width);

/// query_table(), with that done before text is written.
MUST_CHECK struct weft_error *query_dressed_table(struct invocation *invocation, uint64_t text_rows,
                                                  table_dresser *dress);

typedef struct weft_error *result_maker(const struct weft_trace *trace,
                                        const struct invocation *invocation,
                                        struct weft_table **ret);

/// query_table() for the table that `make` gives.
MUST_CHECK struct weft_error *query_made_table(struct invocation *invocation, uint64_t text_rows,
                                               result_maker *make);

/// query_table() with DEFAULT_ROWS.
MUST_CHECK struct weft_error *query_run(struct invocation *invocation);

typedef struct weft_error *document_maker(const struct weft_trace *trace,
                                          const struct weft_table_options *options,
                                          struct document *document);

/// Likewise, writes the document that `make` gives.
MUST_CHECK struct weft_error *query_document(struct invocation *invocation, document_maker *make);

typedef struct weft_error *result_writer(const struct weft_trace *trace,
                                         const struct invocation *invocation, FILE *file,
                                         const void *context);

/// Likewise, for a result with a layout of its own.
MUST_CHECK struct weft_error *query_write(struct invocation *invocation, result_writer *write,
                                          const void *context);

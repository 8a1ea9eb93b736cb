#include "cli/query.h"
#include "cli/output.h"
#include "export/sql/sql.h"
#include "table/write.h"

#include <unistd.h>

struct sql_args {
    struct query_args query;
    bool schema;
    const char *text;
};

static const struct sql_args defaults = {QUERY_DEFAULTS};

static const struct cli_option options[] = {
    {"--schema", NULL, OPTION_SWITCH, offsetof(struct sql_args, schema),
     "list the tables and their columns, in place of a query"},
    {0},
};

static const struct option_group own_options = {"Query", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft query --schema", "see what there is to ask about"},
    {"weft query 'SELECT comm, percentile(ready_ns, 99) FROM executions GROUP BY comm'",
     "how long threads wait for a CPU, at worst"},
    {"weft query run.data 'SELECT function, count(*) FROM samples s JOIN executions e ON e.id = "
     "s.execution WHERE duration_ns > 1ms GROUP BY 1 ORDER BY 2 DESC'",
     "what ran in the long executions"},
    {"weft query \"SELECT * FROM callers('malloc')\" -o callers.csv",
     "a table about one function, as a file"},
    {0},
};

static struct weft_error *make_result(const struct weft_trace *trace,
                                      const struct invocation *invocation,
                                      struct weft_table **ret) {
    const struct sql_args *args = invocation->args;
    if (args->schema)
        return sql_schema(trace, &args->query.table, ret);
    return sql_query(trace, &(struct sql_request){args->text, &args->query.table}, ret);
}

static struct weft_error *write_common_schema(struct invocation *invocation) {
    struct query_args *args = invocation->args;
    args->table.limit = args->table.limit == UNKNOWN ? 0 : args->table.limit;
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, args->output, args->format));
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(make_result(NULL, invocation, &table));
    return output_finish(&output, table_write(table, &output.style, output.file));
}

static struct weft_error *run_schema(struct invocation *invocation) {
    if (invocation->operands.count > 1)
        return error_usage("leave one of them out", "--schema takes the place of a query");
    if (!invocation->operands.count && access(DEFAULT_TRACE, F_OK) != 0)
        return write_common_schema(invocation);
    return query_made_table(invocation, 0, make_result);
}

static struct weft_error *run_query(struct invocation *invocation) {
    struct sql_args *args = invocation->args;
    if (args->schema)
        return run_schema(invocation);
    if (invocation->operands.count)
        args->text = invocation->operands.items[--invocation->operands.count];
    if (!args->text || access(args->text, F_OK) == 0)
        return error_usage("give one last, in quotes; --schema lists the tables",
                           "there is no query");
    TRY(sql_check(args->text));
    args->query.open.skip = sql_skip(args->text, &args->query.table);
    return query_made_table(invocation, sql_has_limit(args->text) ? 0 : DEFAULT_ROWS, make_result);
}

const struct command query_command = {
    .name = "query",
    .summary = "ask in SQL",
    .description =
        "Runs one SQLite SELECT over the trace's tables: those of the other commands, and 'stacks' "
        "and 'frames'. They join by 'thread', 'execution', 'stack_id' and 'frame_id'. Numbers may "
        "have units (100us). The selection applies to the tables, and the options for rows to the "
        "result.",
    .operands = "[TRACE] SQL",
    .most_operands = 2,
    .groups = groups,
    .examples = examples,
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run_query,
};

#include "cli/query.h"

struct threads_args {
    struct query_args query;
    bool migrations;
};

static const struct cli_option options[] = {
    {"--by", "LIST", OPTION_COMMAS, QUERY_FIELD(table.by),
     "a row for each thread (the default), process, comm or cpu; a list combines them",
     .words = "thread process comm cpu"},
    {"--migrations", NULL, OPTION_SWITCH, offsetof(struct threads_args, migrations),
     "compare executions after a change of CPU with the others"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft threads --sort wait_ns", "find the threads that waited longest"},
    {"weft threads --by process", "add up the threads of each process"},
    {"weft threads --metric 'mean_run_ns=on_cpu_ns/executions'", "add a column of your own"},
    {0},
};

static struct weft_error *run_threads(struct invocation *invocation) {
    struct threads_args *args = invocation->args;
    if (args->migrations)
        args->query.table_name = "migrations";
    return query_run(invocation);
}

static const struct threads_args defaults = {QUERY_DEFAULTS};

const struct command threads_command = {
    .name = "threads",
    .summary = "time and counters of each thread",
    .description = "Gives a row for each thread: how long it ran and waited, how often it moved "
                   "between CPUs, its samples, and the total of every counter.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "threads",
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run_threads,
};

#include "cli/traced.h"

static const struct cli_option options[] = {
    {"--depth", "N", OPTION_COUNT, QUERY_FIELD(table.depth), "show at most N levels"},
    {"--segments", NULL, OPTION_SWITCH, TRACED_FIELD(segments),
     "LLDB's text: a line for each unbroken part of a call"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, &lldb_output_options,
                                                    TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft calls --tid 101", "see a thread's largest calls, in the order of time"},
    {"weft calls --time 20ms..21ms --limit 0", "see every call of one millisecond"},
    {"weft calls --where \"function == 'parse'\"", "see each call of parse, under its callers"},
    {"weft calls --segments", "see the forest as LLDB shows it"},
    {0},
};

static const struct traced_args defaults = {QUERY_DEFAULTS};

static struct weft_error *run(struct invocation *invocation) {
    const struct traced_args *args = invocation->args;
    return args->segments || args->lldb.json || args->lldb.pretty
               ? traced_dump(invocation, lldb_dump_calls)
               : query_table(invocation, DEFAULT_TREE_ROWS);
}

const struct command calls_command = {
    .name = "calls",
    .summary = "every function call, from Intel PT",
    .description = "Gives each traced call, under its caller and in the order of time, with its "
                   "instructions and its duration. A limit keeps the largest calls. 'weft tree' "
                   "sums them by function.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "calls",
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

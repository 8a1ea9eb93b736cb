#include "cli/query.h"

static const struct cli_option options[] = {
    {"--by", "LIST", OPTION_COMMAS, QUERY_FIELD(table.by),
     "a row for each function (the default), module, line, thread, process, comm or cpu; a list "
     "combines them",
     .words = "function module line thread process comm cpu"},
    {"--self", NULL, OPTION_SWITCH, QUERY_FIELD(table.self),
     "leave out the totals, which is faster"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft report", "find the hottest functions"},
    {"weft report --by thread,module --self", "see in which binaries each thread ran"},
    {"weft report --during 'ipc < 0.5'", "profile only the executions that stalled"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "the hottest functions, for every event side by side",
    .description = "Gives a row for each function, with every sample source side by side. Self is "
                   "the weight of the samples in the function itself. Total adds those in all that "
                   "it calls, and counts recursion once.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "report",
    .defaults = &query_defaults,
    .args_size = sizeof query_defaults,
    .run = query_run,
};

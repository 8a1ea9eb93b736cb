#include "analysis/topdown.h"
#include "cli/query.h"

static const struct cli_option options[] = {
    {"--by", "LIST", OPTION_COMMAS, QUERY_FIELD(table.by),
     "a row for each thread (the default), execution, function, process, comm or cpu",
     .words = "thread execution function process comm cpu"},
    {"--interval", "TIME", OPTION_TEXT, QUERY_FIELD(table.interval),
     "a row for each slice of time, as in 100ms"},
    {"--level", "N", OPTION_SMALL, QUERY_FIELD(table.level),
     "2 also splits each share into its two parts", .words = "1 2"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft topdown --by function --level 2", "see what holds up each function"},
    {"weft topdown --interval 100ms --comm 'worker*'", "follow the phases of some threads"},
    {"weft topdown stat.csv --model amd-zen4", "read the output of perf stat -x"},
    {0},
};

static struct weft_error *run(struct invocation *invocation) {
    return query_dressed_table(invocation, DEFAULT_ROWS, topdown_dress_for_text);
}

const struct command topdown_command = {
    .name = "topdown",
    .summary = "what the CPU's pipeline did with its slots",
    .description = "Divides the pipeline's slots into those that did useful work, were thrown "
                   "away, or were lost in the front end or the back end. The shares are "
                   "percentages. They are also columns of threads and executions.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "topdown",
    .defaults = &query_defaults,
    .args_size = sizeof query_defaults,
    .run = run,
};

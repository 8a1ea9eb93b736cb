#include "cli/query.h"

static const struct cli_option options[] = {
    {"--by", "LIST", OPTION_COMMAS, QUERY_FIELD(table.by),
     "of thread, process, comm, cpu, stack, function, state and waker",
     .words = "thread process comm cpu stack function state waker"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft waits --comm 'worker*'", "see where the workers waited, and who woke them"},
    {"weft waits --by function,waker --sort max_ns",
     "find the worst waits, whichever thread had them"},
    {"weft waits --columns total_ns,stack", "see the whole stacks"},
    {0},
};

const struct command waits_command = {
    .name = "waits",
    .summary = "where threads waited, and who woke them",
    .description =
        "Ranks the time from each switch-out to the thread's next switch-in, by thread, "
        "blocking stack, state and waker. A wait is selected with the execution that follows it.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "waits",
    .defaults = &query_defaults,
    .args_size = sizeof query_defaults,
    .run = query_run,
};

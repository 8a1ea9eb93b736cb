#include "cli/output.h"
#include "cli/traced.h"

enum {
    DEFAULT_COUNT = 20,
};

static const struct cli_option which[] = {
    {"--count", "N", OPTION_COUNT, QUERY_FIELD(table.count),
     "show N instructions of each thread (default: 20, or all in a table)", 'c'},
    {"--all", NULL, OPTION_SWITCH, TRACED_FIELD(all), "show all of them", 'a'},
    {"--forwards", NULL, OPTION_SWITCH, QUERY_FIELD(table.forwards),
     "go from the oldest to the newest", 'f'},
    {"--id", "N", OPTION_TEXT, QUERY_FIELD(table.id), "start at this item", 'i'},
    {"--skip", "N", OPTION_COUNT, QUERY_FIELD(table.skip), "first skip N items of any kind", 's'},
    {"--events", NULL, OPTION_SWITCH, QUERY_FIELD(table.events),
     "show events too, such as changes of CPU", 'e'},
    {"--only-events", NULL, OPTION_SWITCH, QUERY_FIELD(table.only_events),
     "show events and errors alone", 'E'},
    {"--info", NULL, OPTION_SWITCH, TRACED_FIELD(info), "give statistics in place of items"},
    {0},
};

static const struct cli_option how[] = {
    {"--raw", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.raw), "addresses alone", 'r'},
    {"--kind", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.kind), "add each one's kind of control flow",
     'k'},
    {"--timestamps", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.timestamps),
     "add the time, in nanoseconds since tracing began", 't'},
    {"--tsc", NULL, OPTION_SWITCH, TRACED_FIELD(lldb.tsc), "add the time stamp counter"},
    {0},
};

static const struct option_group which_options = {"Items", which};
static const struct option_group how_options = {"LLDB's layout", how};
static const struct option_group *const groups[] = {&which_options, &how_options,
                                                    &lldb_output_options, TABLE_OPTIONS, NULL};

static const struct example examples[] = {
    {"weft instructions", "see the last 20 instructions of each thread"},
    {"weft instructions --tid 101 -f -i 5000 -c 100 -t", "see 100 from item 5000 on, with times"},
    {"weft instructions --tid 101 -f --only-events", "follow a thread over the CPUs"},
    {"weft instructions --where \"flow == 'far call'\"", "find the system calls"},
    {"weft instructions --info", "count the items, events and errors"},
    {0},
};

static const struct traced_args defaults = {
    .query = {.open.size = sizeof(struct weft_open_options),
              .table = {sizeof(struct weft_table_options), .limit = UNKNOWN, .count = UNKNOWN}}};

static struct weft_error *run_info(struct invocation *invocation, enum output_format format) {
    struct traced_args *args = invocation->args;
    if (format != OUTPUT_TEXT && format != OUTPUT_JSON)
        return error_usage(NULL, "--info comes as text or json, not %s",
                           output_format_name(format));
    args->lldb.json |= format == OUTPUT_JSON;
    args->query.format = NULL;
    return traced_dump(invocation, lldb_dump_info);
}

static struct weft_error *run(struct invocation *invocation) {
    struct traced_args *args = invocation->args;
    struct weft_table_options *table = &args->query.table;
    enum output_format format = OUTPUT_TEXT;
    TRY(output_choose_format(args->query.output, args->query.format, &format));
    if (args->info)
        return run_info(invocation, format);
    if (!table->count)
        return error_usage("--all shows every instruction", "--count must be at least 1");

    bool is_table = !args->lldb.json && !args->lldb.pretty &&
                    (traced_table_flag(args) || format != OUTPUT_TEXT);
    bool is_counted = args->all || table->count != UNKNOWN;
    table->count = args->all ? 0 : is_counted ? table->count : is_table ? 0 : DEFAULT_COUNT;
    return is_table ? query_table(invocation, is_counted ? 0 : DEFAULT_ROWS)
                    : traced_dump(invocation, lldb_dump_instructions);
}

const struct command instructions_command = {
    .name = "instructions",
    .summary = "each thread's instructions, from Intel PT",
    .description = "Lists the instructions, events and errors of each traced thread, newest first, "
                   "as LLDB's 'thread trace dump instructions' does. With --format, or a flag for "
                   "rows and columns, it gives a table of the same items.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .table = "instructions",
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

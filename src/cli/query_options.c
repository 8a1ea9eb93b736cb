#include "cli/query.h"

#include "pmu/topdown.h"
#include "table/write.h"

const struct query_args query_defaults = QUERY_DEFAULTS;

static const char *model_name(size_t index) {
    return topdown_models[index].name;
}

static const struct cli_option selection[] = {
    {"--tid", "LIST", OPTION_COMMAS, QUERY_FIELD(table.tid), "only these threads, as in 12,20-29"},
    {"--pid", "LIST", OPTION_COMMAS, QUERY_FIELD(table.pid), "only these processes"},
    {"--target", NULL, OPTION_SWITCH, QUERY_FIELD(table.target),
     "only the profiled process and its children"},
    {"--cpu", "LIST", OPTION_COMMAS, QUERY_FIELD(table.cpu), "only these CPUs"},
    {"--comm", "GLOB", OPTION_ONCE, QUERY_FIELD(table.comm), "only threads whose name matches"},
    {"--source", "NAME", OPTION_LIST, QUERY_FIELD(table.sources),
     "only samples of this event (repeatable)"},
    {"--time", "FROM..TO", OPTION_ONCE, QUERY_FIELD(table.time),
     "only this time, as in 1.5s..2s or ..300ms"},
    {"--during", "EXPR", OPTION_CONDITION, QUERY_FIELD(table.during),
     "only executions that match, as in 'ipc < 0.5'", .columns_of = "executions"},
    {"--idle", NULL, OPTION_SWITCH, QUERY_FIELD(table.idle), "include the idle threads"},
    {"--model", "NAME", OPTION_COMMAS, QUERY_FIELD(table.model),
     "the CPU's top-down model, if the trace does not say", .name_at = model_name},
    {0},
};

static const struct cli_option rows[] = {
    {"--where", "EXPR", OPTION_CONDITION, QUERY_FIELD(table.where),
     "keep the rows that match an expression", .columns_of = OWN_TABLE},
    {"--metric", "NAME=EXPR", OPTION_LIST, QUERY_FIELD(table.metrics),
     "add a computed column (repeatable)", .columns_of = OWN_TABLE},
    {"--sort", "COLUMN[:asc]", OPTION_COMMAS, QUERY_FIELD(table.sort),
     "sort by these columns, largest first unless :asc", .columns_of = OWN_TABLE},
    {"--limit", "N", OPTION_COUNT, QUERY_FIELD(table.limit),
     "show N rows; 0 shows all, also in text"},
    {"--columns", "LIST", OPTION_COMMAS, QUERY_FIELD(table.columns),
     "show these columns, by name or glob", .columns_of = OWN_TABLE},
    {0},
};

static const struct cli_option output[] = {
    {"--format", "FORMAT", OPTION_TEXT, QUERY_FIELD(format), "text, csv, json or jsonl",
     .name_at = output_format_name},
    {"--output", "FILE", OPTION_TEXT, QUERY_FIELD(output),
     "write to FILE, in the format of its ending", 'o'},
    {"--absolute-time", NULL, OPTION_SWITCH, QUERY_FIELD(table.absolute_time),
     "use the trace's clock, not time since its start"},
    {0},
};

static const struct cli_option symbols[] = {
    {"--sysroot", "DIR", OPTION_TEXT, QUERY_FIELD(open.sysroot),
     "the folder that stands for the traced machine's /"},
    {"--symbols", "DIR", OPTION_LIST, QUERY_FIELD(open.symbol_dirs),
     "a folder of binaries and debug files (repeatable)"},
    {"--kallsyms", "FILE", OPTION_TEXT, QUERY_FIELD(open.kallsyms),
     "a copy of the traced kernel's /proc/kallsyms"},
    {"--path-map", "OLD=NEW", OPTION_LIST, QUERY_FIELD(open.path_maps),
     "files under OLD are now under NEW (repeatable)"},
    {"--event-name", "OLD=NEW", OPTION_LIST, QUERY_FIELD(open.event_names),
     "call the source or counter OLD by the name NEW (repeatable)"},
    {"--no-inline", NULL, OPTION_SWITCH, QUERY_FIELD(open.no_inline),
     "count inlined code as the function that holds it"},
    {"--debuginfod", NULL, OPTION_SWITCH, QUERY_FIELD(open.debuginfod),
     "fetch missing files from DEBUGINFOD_URLS"},
    {0},
};

static const struct cli_option running[] = {
    {"--strict", NULL, OPTION_SWITCH, QUERY_FIELD(open.strict),
     "fail, with status 3, if the trace is damaged"},
    {"--jobs", "N", OPTION_SMALL, QUERY_FIELD(open.jobs),
     "use at most N threads (default: one for each CPU)", 'j'},
    {"--quiet", NULL, OPTION_SWITCH, QUERY_FIELD(quiet), "show no warnings and no progress", 'q'},
    {0},
};

const struct option_group selection_options = {"Selection", selection};
const struct option_group row_options = {"Rows and columns", rows};
const struct option_group output_options = {"Output", output};
const struct option_group symbol_options = {"Symbols", symbols};
const struct option_group running_options = {"Running", running};

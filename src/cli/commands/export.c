#include "cli/exporting.h"

struct export_args {
    struct query_args query;
    bool waits;
};

static const struct export_args defaults = {QUERY_DEFAULTS};

static const struct cli_option options[] = {
    {"--format", "FORMAT", OPTION_TEXT, QUERY_FIELD(format),
     "one of the formats above (default: by the ending of -o)", .name_at = weft_export_format_name},
    {"--output", "PATH", OPTION_TEXT, QUERY_FIELD(output),
     "the file or new folder to write (default: standard output)", 'o'},
    {"--waits", NULL, OPTION_SWITCH, offsetof(struct export_args, waits),
     "write the time off the CPU instead of the samples"},
    {"--absolute-time", NULL, OPTION_SWITCH, QUERY_FIELD(table.absolute_time),
     "use the trace's clock, not time since its start"},
    {0},
};

static const struct option_group own_options = {"Output", options};
static const struct option_group *const groups[] = {&own_options, &selection_options,
                                                    &symbol_options, &running_options, NULL};

static const struct example examples[] = {
    {"weft export --format folded | flamegraph.pl >cpu.svg", "draw a flame graph"},
    {"weft export --waits -o waits.folded", "the stacks in which threads waited"},
    {"weft export -o run.pprof", "for go tool pprof"},
    {"weft export -o run.json.gz --source cycles", "for profiler.firefox.com"},
    {"weft export -o run.pftrace --time 2s..3s", "one second, for ui.perfetto.dev"},
    {"weft export -o callgrind.out --during 'ipc < 0.5'",
     "the stalled executions, for KCachegrind"},
    {"weft export -o run.sqlite", "all tables as a database"},
    {"weft export --format parquet -o fleet", "add them to a data set, for DuckDB or Spark"},
    {"weft export --format otf2 -o run", "write run/traces.otf2, for Vampir"},
    {0},
};

static struct weft_error *run(struct invocation *invocation) {
    const struct export_args *own = invocation->args;
    const struct query_args *args = &own->query;
    const char *path = args->output ? args->output : "-";
    const struct export_format *format = NULL;
    TRY(export_prepare(args->format, path, &format));
    return exporting_run(invocation, format, path,
                         (struct weft_export_options){.waits = own->waits});
}

const struct command export_command = {
    .name = "export",
    .summary = "write the trace in another tool's format",
    .description =
        "Writes the selected part of a trace for another tool. The output appears whole "
        "or not at all. Formats: folded (stacks, for flame graphs), pprof, firefox (for the "
        "Firefox Profiler), perfetto, callgrind (for KCachegrind), sqlite, parquet (a folder, "
        "which many traces can share), otf2 (a folder, for Vampir).",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

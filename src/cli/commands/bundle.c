#include "export/bundle/bundle.h"
#include "cli/exporting.h"
#include "export/outfolder.h"

struct bundle_args {
    struct query_args query;
    bool compact;
};

static const struct cli_option options[] = {
    {"--output", "DIR", OPTION_TEXT, QUERY_FIELD(output), "the new or empty folder to write", 'o'},
    {"--compact", NULL, OPTION_SWITCH, offsetof(struct bundle_args, compact),
     "leave out the switches of other processes, and CPUs that ran only those", 'c'},
    {"--pid", "LIST", OPTION_COMMAS, QUERY_FIELD(table.pid), "only these processes"},
    {0},
};

static const struct option_group own_options = {"Options", options};
static const struct option_group *const groups[] = {&own_options, &symbol_options, &running_options,
                                                    NULL};

static const struct example examples[] = {
    {"weft bundle -o run", "save perf.data for LLDB's 'trace load run/trace.json'"},
    {"weft bundle big/trace.json --compact -o small", "keep only what its processes need"},
    {0},
};

static const struct bundle_args defaults = {QUERY_DEFAULTS};

static struct weft_error *run(struct invocation *invocation) {
    const struct bundle_args *args = invocation->args;
    const char *path = args->query.output;
    if (!path || strcmp(path, "-") == 0)
        return error_usage("name a new one with -o DIR", "a bundle is a folder");
    TRY(outfolder_check(path));
    return exporting_run(invocation, args->compact ? &compact_bundle_export : &bundle_export, path,
                         (struct weft_export_options){0});
}

const struct command bundle_command = {
    .name = "bundle",
    .summary = "save an Intel PT trace, with its binaries, for LLDB",
    .description = "Writes the packets, the switches and the traced binaries into one folder, "
                   "which weft and LLDB read on any machine. It appears whole or not at all.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

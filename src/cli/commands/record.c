#include "record/record.h"

#include "base/file.h"
#include "base/nearest.h"
#include "cli/query.h"
#include "cli/terminal.h"
#include "table/escape.h"
#include "table/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/// As a shell has them.
enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct record_args {
    struct record_options record;
    const char *duration, *mode, *call_graph;
    bool quiet;
};

#define FIELD(field) offsetof(struct record_args, field)

static const struct record_args defaults = {
    .record = {.output = DEFAULT_TRACE, .frequency = UNKNOWN, .period = UNKNOWN}};

static const struct cli_option target[] = {
    {"--pid", "LIST", OPTION_COMMAS, FIELD(record.pids),
     "record these running processes, and what they start", 'p'},
    {"--all-cpus", NULL, OPTION_SWITCH, FIELD(record.all_cpus), "record all that runs", 'a'},
    {"--cpu", "LIST", OPTION_COMMAS, FIELD(record.cpus), "record all that runs on these CPUs", 'C'},
    {"--duration", "TIME", OPTION_TEXT, FIELD(duration),
     "stop after this long, as in 10s, and end the command"},
    {0},
};

static const struct cli_option events[] = {
    {"--counters", "LIST", OPTION_COMMAS, FIELD(record.counters),
     "read these at each switch, beside task-clock and page-faults"},
    {"--topdown", "2", OPTION_LEVEL, FIELD(record.topdown),
     "count this CPU's top-down events, for level 1 or 2", .words = "1 2"},
    {"--event", "EVENT", OPTION_LIST, FIELD(record.events),
     "sample this, in place of cycles (repeatable)", 'e'},
    {"--frequency", "N", OPTION_COUNT, FIELD(record.frequency),
     "take about N samples a second (default: 4000)", 'F'},
    {"--period", "N", OPTION_COUNT, FIELD(record.period), "take a sample every N events", 'c'},
    {"--call-graph", "HOW", OPTION_TEXT, FIELD(call_graph),
     "fp (the default), dwarf, dwarf,BYTES or none", .words = "fp dwarf none"},
    {"--no-wakeups", NULL, OPTION_SWITCH, FIELD(record.no_wakeups), "do not record who woke whom"},
    {"--mode", "MODE", OPTION_TEXT, FIELD(mode),
     "inherit, ptrace or user (default: the first that works)",
     .words = "auto inherit ptrace user"},
    {0},
};

static const struct cli_option output[] = {
    {"--output", "FILE", OPTION_TEXT, FIELD(record.output),
     "write to FILE (default: " DEFAULT_TRACE ")", 'o'},
    {"--compress", NULL, OPTION_SWITCH, FIELD(record.compress), "compress with zstd", 'z'},
    {"--buffer", "BYTES", OPTION_COUNT, FIELD(record.buffer_bytes),
     "the size of each of the kernel's buffers, as in 16M"},
    {"--no-cache", NULL, OPTION_SWITCH, FIELD(record.no_cache),
     "copy no sampled files to ~/.debug"},
    {"--quiet", NULL, OPTION_SWITCH, FIELD(quiet), "show no warnings and no summary", 'q'},
    {0},
};

static const struct option_group target_group = {"What to record", target};
static const struct option_group event_group = {"Events", events};
static const struct option_group output_group = {"Output", output};
static const struct option_group *const groups[] = {&target_group, &event_group, &output_group,
                                                    NULL};

static const struct example examples[] = {
    {"weft record -- make -j8", "record a command, and all that it starts"},
    {"weft record -p 1234 --duration 10s", "record a running process for a while"},
    {"weft record --counters cycles,instructions,LLC-load-misses -- ./server",
     "choose what each execution counts"},
    {"weft record -e cycles -e page-faults/period=10/ --call-graph dwarf -- ./server",
     "sample two events in a program that has no frame pointers"},
    {0},
};

static struct weft_error *parse_mode(const char *name, enum record_mode *ret) {
    AUTO(nearest_free) struct nearest nearest = {.wanted = name};
    for (*ret = RECORD_AUTO; *ret <= RECORD_USER; ++*ret) {
        if (strcmp(name, record_mode_name(*ret)) == 0)
            return NULL;
        nearest_offer(&nearest, record_mode_name(*ret));
    }
    return nearest_error(&nearest, "mode");
}

static struct weft_error *parse_call_graph(const char *text, struct record_options *options) {
    char *end = NULL;
    unsigned long bytes =
        starts_with(text, "dwarf,") ? strtoul(text + strlen("dwarf,"), &end, 10) : 0;
    if (strcmp(text, "dwarf") == 0 || (bytes && !*end))
        options->call_graph = CALL_GRAPH_DWARF;
    else if (strcmp(text, "none") == 0)
        options->call_graph = CALL_GRAPH_NONE;
    else if (strcmp(text, "fp") != 0)
        return error_usage("choose fp, dwarf, dwarf,BYTES or none", "unknown call graph '%s'",
                           text);
    options->stack_bytes = (uint32_t)MIN(bytes, UINT32_MAX);
    return NULL;
}

static struct weft_error *parse_values(struct record_args *args) {
    struct record_options *options = &args->record;
    if (!options->frequency || !options->period)
        return error_usage(NULL, "%s must be at least 1", options->period ? "-F" : "-c");
    options->frequency = options->frequency == UNKNOWN ? 0 : options->frequency;
    options->period = options->period == UNKNOWN ? 0 : options->period;
    if (args->duration)
        TRY(quantity_parse_ns(args->duration, &options->duration_ns));
    if (args->duration && !options->duration_ns)
        return error_usage("leave it out to record until the end", "--duration must be above 0");
    if (options->topdown > 2)
        return error_usage("give 1 or 2", "--topdown cannot be %u", options->topdown);
    if (args->mode)
        TRY(parse_mode(args->mode, &options->mode));
    return args->call_graph ? parse_call_graph(args->call_graph, options) : NULL;
}

/// The words that this process was started with. NULL if they cannot be had.
static const char **own_command_line(struct arena *arena) {
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    error_destroy(file_read_all("/proc/self/cmdline", 1 << 24, &text, &size));
    char *copy = text ? arena_copy(arena, text, size) : NULL;
    const char **words = copy ? arena_alloc(arena, (size + 1) * sizeof *words) : NULL;
    for (size_t at = 0, count = 0; words && at < size; at += strlen(copy + at) + 1)
        words[count++] = copy + at;
    return words;
}

static void show_warning(void *context, const struct weft_error *warning) {
    (void)context;
    terminal_warning(warning);
}

static void add_count(struct strbuf *line, uint64_t count, const char *noun) {
    strbuf_printf(line, "%" PRIu64 " %s%s, ", count, noun, count == 1 ? "" : "s");
}

static void show_summary(const char *path, const struct record_result *result) {
    AUTO(strbuf_free) struct strbuf line = {0};
    add_count(&line, result->threads, "thread");
    add_count(&line, result->executions, "execution");
    add_count(&line, result->samples, "sample");
    strbuf_printf(&line, "%" PRIu64 " lost (%.1f MB); next: weft summary", result->lost,
                  (double)result->bytes / 1e6);
    if (strcmp(path, DEFAULT_TRACE) != 0) {
        strbuf_add(&line, *path == '-' ? " ./" : " ");
        escape_shell(&line, path);
    }
    AUTO(strbuf_free) struct strbuf escaped = {0};
    escape_text(&escaped, strbuf_text(&line));
    fprintf(stderr, "weft: recorded %s\n", strbuf_text(&escaped));
}

/// Dying of the command's signal tells a shell what happened, and stops a loop at Ctrl-C.
static int pass_on(int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); // Any core is the command's.
    signal(WTERMSIG(wait_status), SIG_DFL);
    raise(WTERMSIG(wait_status));
    return STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

/// Or else the recording could get the number of standard error, and a warning would overwrite
/// its header. The command still finds the streams closed.
static void hold_closed_streams(void) {
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    fd_cleanup(&fd);
}

static struct weft_error *run_record(struct invocation *invocation) {
    struct record_args *args = invocation->args;
    struct record_options *options = &args->record;
    TRY(parse_values(args));
    if (invocation->operands.count) {
        TRY_ALLOC(vec_push(&invocation->operands, NULL));
        options->command = invocation->operands.items;
    }
    options->command_line = own_command_line(&invocation->arena);
    options->warn = args->quiet ? NULL : show_warning;

    hold_closed_streams();
    AUTO(record_result_free) struct record_result result = {0};
    struct weft_error *err = record_run(options, &result);
    signal(SIGPIPE, SIG_IGN); // A message that cannot be written must not change the status.
    signal(SIGXFSZ, SIG_IGN);
    if (result.start_failure)
        invocation->status =
            result.start_failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    TRY(err);
    if (!args->quiet)
        show_summary(options->output, &result);
    invocation->status = pass_on(result.wait_status);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "record a command, a process or the machine",
    .description = "Records every context switch with the counters read at it, and samples with "
                   "their stacks, into a perf.data file. With -p, -a or -C, a COMMAND only sets "
                   "how long; with neither it nor --duration, Ctrl-C stops. The exit status is the "
                   "command's. 'weft events' lists the events of this machine.",
    .operands = "[--] [COMMAND...]",
    .most_operands = SIZE_MAX,
    .runs_operands = true,
    .groups = groups,
    .examples = examples,
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run_record,
};

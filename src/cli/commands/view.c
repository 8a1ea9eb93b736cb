#include "cli/browser.h"
#include "cli/exporting.h"
#include "export/html/html.h"
#include "table/escape.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct view_args {
    struct query_args query;
    bool embed_code, no_open;
};

static const struct view_args defaults = {QUERY_DEFAULTS};

static const struct cli_option options[] = {
    {"--output", "FILE", OPTION_TEXT, QUERY_FIELD(output),
     "the page to write (default: the trace's name and .html)", 'o'},
    {"--no-open", NULL, OPTION_SWITCH, offsetof(struct view_args, no_open),
     "do not open the page in a browser"},
    {"--embed-code", NULL, OPTION_SWITCH, offsetof(struct view_args, embed_code),
     "include the source text of the sampled functions"},
    {"--limit", "N", OPTION_COUNT, QUERY_FIELD(table.limit),
     "past N executions or samples, embed bins (default: 2000000)"},
    {0},
};

static const struct option_group own_options = {"Output", options};
static const struct option_group *const groups[] = {&own_options, &selection_options,
                                                    &symbol_options, &running_options, NULL};

static const struct example examples[] = {
    {"weft view", "write perf.data.html, and open it"},
    {"weft view --embed-code -o run.html", "with source lines, for a colleague"},
    {"weft view big.data --time 2s..3s --pid 42", "one second of one process"},
    {0},
};

static bool is_page(const char *path) {
    char start[sizeof HTML_SIGNATURE] = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool whole = fread(start, sizeof start - 1, 1, file) == 1;
    (void)fclose(file);
    return whole && strcmp(start, HTML_SIGNATURE) == 0;
}

static bool is_regular(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

/// In the current folder. The user did not name that file, so only an earlier page is replaced.
static struct weft_error *choose_output(struct invocation *invocation, const char **ret) {
    const char *trace = invocation->operands.count ? invocation->operands.items[0] : DEFAULT_TRACE;
    size_t length = strlen(trace);
    while (length > 1 && trace[length - 1] == '/')
        length--;
    AUTO_FREE char *trimmed = strndup(trace, length);
    TRY_ALLOC(trimmed);
    const char *name = path_base(trimmed);
    TRY_ALLOC(*ret = arena_printf(&invocation->arena, "%s.html",
                                  name[strspn(name, "./-")] ? name : "trace"));
    if (access(*ret, F_OK) != 0 || (is_regular(*ret) && is_page(*ret)))
        return NULL;
    return error_create(WEFT_ERROR_SYSTEM,
                        &(struct error_context){.file = *ret, .remedy = "name the page with -o"},
                        "it exists, and is not a page that weft wrote");
}

static struct weft_error *run(struct invocation *invocation) {
    struct view_args *args = invocation->args;
    if (!args->query.output)
        TRY(choose_output(invocation, &args->query.output));
    const char *path = args->query.output;
    const struct export_format *format = NULL;
    TRY(export_prepare(html_export.name, path, &format));
    TRY(exporting_run(invocation, format, path,
                      (struct weft_export_options){.embed_code = args->embed_code}));
    if (strcmp(path, "-") == 0 || !is_regular(path))
        return NULL;

    bool opened = !args->no_open && isatty(STDOUT_FILENO) && browser_open(path);
    AUTO(strbuf_free) struct strbuf name = {0};
    escape_text(&name, path);
    if (!args->query.quiet)
        (void)fprintf(stderr, "weft: wrote %s; %s\n", strbuf_text(&name),
                      opened ? "opening it" : "open it in a browser");
    return NULL;
}

const struct command view_command = {
    .name = "view",
    .summary = "explore the trace in a browser",
    .description = "Writes one web page with a timeline, a plot of executions, flame graphs and "
                   "tables. It works from disk, with no network, so it can be sent to a colleague. "
                   "It is opened if the output is a terminal and there is a browser.",
    .operands = "[TRACE]",
    .most_operands = 1,
    .groups = groups,
    .examples = examples,
    .defaults = &defaults,
    .args_size = sizeof defaults,
    .run = run,
};

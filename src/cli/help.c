#include "cli/help.h"

#include "analysis/analysis.h"
#include "cli/options.h"
#include "cli/query.h"
#include "cli/terminal.h"
#include "table/wrap.h"
#include "table/write.h"

enum {
    USUAL_WIDTH = 80,
    WIDEST = 100,
    COMMAND_INDENT = 14,
    OPTION_INDENT = 24,
    EXAMPLE_INDENT = 6,
};

const char help_on_traces[] = "TRACE is a file, a folder, an archive, or - for standard input. "
                              "It defaults to " DEFAULT_TRACE ".";

const char help_on_columns[] =
    "A trace's events may add columns; --columns '*' shows all there are. "
    "Expressions have + - * / %, comparisons, ~ for globs, in (...), is null, "
    "and, or, not, 'quoted text' and units (100us, 2M).";

const struct example help_first_steps[] = {
    {"weft perf.data", "see where the time went, and what to run next"},
    {"weft threads", "find who ran, who waited and who moved between CPUs"},
    {"weft executions --where 'duration_ns > 1ms' --sort duration_ns",
     "list the longest runs of any thread on a CPU"},
    {"weft report --during 'page_faults > 100'", "profile only the runs that had many page faults"},
    {0},
};

const char *help_on_status(size_t status) {
    static const char *const meanings[] = {
        [STATUS_DONE] = "done, even with warnings",
        [STATUS_FAILED] = "failed",
        [STATUS_USAGE] = "wrong usage",
        [STATUS_DAMAGED] = "the trace is damaged and --strict was given",
        [STATUS_LIMIT] = "a row of a diff passed the limit of --fail-if",
    };
    return status < COUNT_OF(meanings) ? meanings[status] : NULL;
}

struct help {
    struct strbuf text;
    size_t width;
    bool colour;
};

static void help_free(struct help *help) {
    strbuf_free(&help->text);
}

static void add_heading(struct help *help, const char *title) {
    strbuf_printf(&help->text, help->colour ? "\n\033[1m%s:\033[0m\n" : "\n%s:\n", title);
}

static void add_paragraph(struct help *help, const char *text) {
    strbuf_add_char(&help->text, '\n');
    wrap_text(&help->text, text, 0, 0, help->width);
    strbuf_add_char(&help->text, '\n');
}

/// Adds a term and, from the column `indent` on, its meaning.
static void add_entry(struct help *help, const char *term, const char *meaning, size_t indent) {
    strbuf_printf(&help->text, "  %s", term);
    size_t used = 2 + strlen(term);
    if (used + 2 > indent) {
        strbuf_add_char(&help->text, '\n');
        used = 0;
    }
    strbuf_repeat(&help->text, ' ', indent - used);
    wrap_text(&help->text, meaning, indent, indent, help->width);
    strbuf_add_char(&help->text, '\n');
}

static void add_examples(struct help *help, const struct example *examples) {
    add_heading(help, "Examples");
    for (; examples->line; examples++)
        add_entry(help, examples->line, examples->purpose, EXAMPLE_INDENT);
}

static void add_options(struct help *help, const struct command *command,
                        const struct option_group *group) {
    add_heading(help, group->title);
    for (const struct cli_option *option = group->options; option->name; option++) {
        AUTO(strbuf_free) struct strbuf term = {0};
        if (option_has_letter(command, option))
            strbuf_printf(&term, "-%c, ", option->letter);
        strbuf_add(&term, option->name);
        if (option->value)
            strbuf_printf(&term, option->kind == OPTION_LEVEL ? "[=%s]" : " %s", option->value);
        help->text.failed |= term.failed;
        add_entry(help, strbuf_text(&term), option->help, OPTION_INDENT);
    }
}

static struct weft_error *add_columns(struct help *help, const char *name) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(analysis_describe(name, &table));
    add_heading(help, "Columns");
    for (size_t i = 0; i < table->columns.count; i++)
        add_entry(help, table->columns.items[i].name, table->columns.items[i].help, OPTION_INDENT);
    add_paragraph(help, help_on_columns);
    return NULL;
}

static struct weft_error *add_command(struct help *help, const struct command *command) {
    strbuf_printf(&help->text, "Usage: weft %s [OPTIONS] %s\n", command->name, command->operands);
    add_paragraph(help, command->description);
    add_examples(help, command->examples);
    for (const struct option_group *const *group = command->groups; *group; group++)
        add_options(help, command, *group);
    return command->table ? add_columns(help, command->table) : NULL;
}

static void add_statuses(struct help *help) {
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_add(&text, "Exit status:");
    for (size_t i = 0; help_on_status(i); i++)
        strbuf_printf(&text, " %zu %s%c", i, help_on_status(i), help_on_status(i + 1) ? ';' : '.');
    help->text.failed |= text.failed;
    add_paragraph(help, strbuf_text(&text));
}

static void add_overview(struct help *help) {
    strbuf_add(&help->text, "weft: performance counters, thread by thread\n\n"
                            "Usage: weft COMMAND [OPTIONS] [TRACE]\n"
                            "       weft TRACE             the same as 'weft summary TRACE'\n"
                            "       weft help COMMAND      its options, columns and examples\n"
                            "       weft --version\n");
    add_paragraph(help, help_on_traces);
    add_heading(help, "Commands");
    for (const struct command *const *command = commands; *command; command++)
        add_entry(help, (*command)->name, (*command)->summary, COMMAND_INDENT);
    add_examples(help, help_first_steps);
    add_statuses(help);
}

struct weft_error *help_show(const struct command *command) {
    size_t width = terminal_width(stdout);
    AUTO(help_free)
    struct help help = {
        .width = width ? MIN(width, WIDEST) : USUAL_WIDTH,
        .colour = terminal_has_colour(stdout),
    };
    if (command)
        TRY(add_command(&help, command));
    else
        add_overview(&help);
    return write_gathered(&help.text, stdout);
}

struct weft_error *help_show_version(void) {
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_add(&text, "weft " WEFT_VERSION "\n");
    return write_gathered(&text, stdout);
}

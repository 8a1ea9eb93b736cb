/// Usage: command-pages FOLDER DATE
/// Writes weft.1, and a page for each command, from the tables that drive parsing and help.
#include "analysis/analysis.h"
#include "base/outfile.h"
#include "cli/help.h"
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

enum {
    LINE_LENGTH = 72,
};

static const struct {
    const char *name, *meaning;
} variables[] = {
    {"NO_COLOR", "turns colour off, unless it is empty"},
    {"COLUMNS", "the width to which text is fitted"},
    {"TMPDIR", "where a pipe or a compressed trace is unpacked, to a nameless file"},
    {"PERF_BUILDID_DIR", "the cache of recorded binaries (default: ~/.debug)"},
    {"DEBUGINFOD_URLS", "the servers that --debuginfod asks"},
};

/// Adds text so that it reads, and can be copied, exactly as it is.
static void add_literal(struct strbuf *page, const char *text, size_t length) {
    static const char *const escapes[] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    if (*text == '.' && page->length && page->data[page->length - 1] == '\n')
        strbuf_add(page, "\\&");
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < COUNT_OF(escapes) && escapes[c])
            strbuf_add(page, escapes[c]);
        else
            strbuf_add_char(page, text[i]);
    }
}

/// `font` is B, I or R.
static void add_in_font(struct strbuf *page, char font, const char *text) {
    strbuf_printf(page, "\\f%c", font);
    add_literal(page, text, strlen(text));
    strbuf_add(page, "\\fR");
}

/// Adds running text as whole lines.
static void add_prose(struct strbuf *page, const char *text) {
    for (size_t line = page->length; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (page->length > line) {
            bool breaks = page->length - line + length > LINE_LENGTH;
            strbuf_add_char(page, breaks ? '\n' : ' ');
            line = breaks ? page->length : line;
        }
        add_literal(page, text, length);
        text += length;
    }
    strbuf_add_char(page, '\n');
}

static void add_entry(struct strbuf *page, const char *term, const char *meaning) {
    strbuf_add(page, ".TP\n");
    add_in_font(page, 'B', term);
    strbuf_add_char(page, '\n');
    add_prose(page, meaning);
}

static void add_title(struct strbuf *page, const char *name, const char *summary,
                      const char *date) {
    strbuf_add(page, ".TH ");
    for (const char *c = name; *c; c++)
        strbuf_add_char(page, (char)toupper((unsigned char)*c));
    // A flag that is hyphenated at the end of a line cannot be searched for.
    strbuf_printf(page, " 1 %s \"weft " WEFT_VERSION "\" \"weft manual\"\n.nh\n.ad l\n", date);
    strbuf_printf(page, ".SH NAME\n%s \\- ", name);
    add_prose(page, summary);
}

static void add_examples(struct strbuf *page, const struct example *examples) {
    strbuf_add(page, ".SH EXAMPLES\n");
    for (; examples->line; examples++)
        add_entry(page, examples->line, examples->purpose);
}

static void add_values(struct strbuf *page, const struct cli_option *option) {
    AUTO(strbuf_free) struct strbuf values = {0};
    bool is_news = false;
    for (size_t i = 0; option->name_at && option->name_at(i); i++) {
        strbuf_printf(&values, "%s%s", i ? ", " : "Values: ", option->name_at(i));
        is_news |= !strstr(option->help, option->name_at(i));
    }
    page->failed |= values.failed;
    if (is_news) {
        strbuf_add(page, ".br\n");
        add_prose(page, strbuf_text(&values));
    }
}

static void add_option(struct strbuf *page, const struct command *command,
                       const struct cli_option *option) {
    strbuf_add(page, ".TP\n");
    if (option_has_letter(command, option))
        strbuf_printf(page, "\\fB\\-%c\\fR, ", option->letter);
    add_in_font(page, 'B', option->name);
    if (option->value) {
        bool is_optional = option->kind == OPTION_LEVEL;
        strbuf_add(page, is_optional ? "[=" : " ");
        add_in_font(page, 'I', option->value);
        strbuf_add(page, is_optional ? "]" : "");
    }
    strbuf_add_char(page, '\n');
    add_prose(page, option->help);
    add_values(page, option);
}

static struct weft_error *add_columns(struct strbuf *page, const char *name) {
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(analysis_describe(name, &table));
    strbuf_add(page, ".SH COLUMNS\n");
    add_prose(page, help_on_columns);
    for (size_t i = 0; i < table->columns.count; i++)
        add_entry(page, table->columns.items[i].name, table->columns.items[i].help);
    return NULL;
}

static struct weft_error *add_command(struct strbuf *page, const struct command *command) {
    strbuf_printf(page, ".SH SYNOPSIS\n\\fBweft %s\\fR [OPTIONS] ", command->name);
    add_prose(page, command->operands);
    strbuf_add(page, ".SH DESCRIPTION\n");
    add_prose(page, command->description);
    if (strstr(command->operands, "[TRACE]")) {
        strbuf_add(page, ".PP\n");
        add_prose(page, help_on_traces);
    }
    strbuf_add(page, ".SH OPTIONS\n");
    for (const struct option_group *const *group = command->groups; *group; group++) {
        if (strcmp((*group)->title, "Options") != 0 || group != command->groups)
            strbuf_printf(page, ".SS %s\n", (*group)->title);
        for (const struct cli_option *option = (*group)->options; option->name; option++)
            add_option(page, command, option);
    }
    if (command->table)
        TRY(add_columns(page, command->table));
    add_examples(page, command->examples);
    strbuf_add(page, ".SH SEE ALSO\n.BR weft (1)\n");
    return NULL;
}

static void add_overview(struct strbuf *page) {
    strbuf_add(page, ".SH SYNOPSIS\n.nf\n"
                     "\\fBweft\\fR COMMAND [OPTIONS] [TRACE]\n"
                     "\\fBweft\\fR TRACE\n"
                     "\\fBweft help\\fR [COMMAND]\n"
                     "\\fBweft \\-\\-version\\fR\n"
                     ".fi\n.SH DESCRIPTION\n");
    add_prose(page, "weft tells which thread, in which run on which CPU, spent the cycles or "
                    "missed the cache, in which code, and why it waited. It records on Linux, and "
                    "reads the traces of perf, LTTng, Windows and FreeBSD's hwpmc into one model.");
    strbuf_add(page, ".PP\n");
    add_prose(page, help_on_traces);
    add_prose(page, "'weft TRACE' alone is 'weft summary TRACE'. Results go to standard output, "
                    "and warnings to standard error.");
    strbuf_add(page, ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        strbuf_printf(page, ".TP\n.BR weft\\-%s (1)\n", (*command)->name);
        add_prose(page, (*command)->summary);
    }
    strbuf_add(page, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_entry(page, variables[i].name, variables[i].meaning);
    strbuf_add(page, ".SH EXIT STATUS\n");
    add_prose(page, "'weft record' returns the status of its command, and 'weft pmcstat' those of "
                    "pmcstat. Otherwise:");
    for (size_t i = 0; help_on_status(i); i++) {
        strbuf_printf(page, ".TP\n.B %zu\n", i);
        add_prose(page, help_on_status(i));
    }
    add_examples(page, help_first_steps);
    strbuf_add(page, ".SH SEE ALSO\n.BR perf (1),\n.BR libweft (3)\n.PP\n");
    add_prose(page, "The whole manual is in share/doc/weft under the prefix of the installation, "
                    "and starts at README.md.");
}

/// With no command, writes the overview.
static struct weft_error *write_page(const struct command *command, const char *folder,
                                     const char *date) {
    AUTO(arena_free) struct arena arena = {0};
    const char *name = command ? arena_printf(&arena, "weft-%s", command->name) : "weft";
    const char *path = name ? arena_printf(&arena, "%s/%s.1", folder, name) : NULL;
    TRY_ALLOC(path);

    AUTO(strbuf_free) struct strbuf page = {0};
    add_title(&page, name, command ? command->summary : "performance counters, thread by thread",
              date);
    if (command)
        TRY(add_command(&page, command));
    else
        add_overview(&page);
    TRY_ALLOC(!page.failed);

    AUTO(outfile_close) struct outfile out = {0};
    TRY(outfile_open(&out, path));
    if (fputs(strbuf_text(&page), out.file) < 0)
        return error_system(errno, path, "write");
    return outfile_commit(&out);
}

static struct weft_error *write_pages(const char *folder, const char *date) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_system(errno, folder, "make the folder");
    for (const struct command *const *command = commands; *command; command++)
        TRY(write_page(*command, folder, date));
    return write_page(NULL, folder, date);
}

int main(int argc, char **argv) {
    AUTO(error_cleanup)
    struct weft_error *err = argc == 3 ? write_pages(argv[1], argv[2])
                                       : error_usage(NULL, "the operands are FOLDER and DATE");
    if (err)
        fprintf(stderr, "command-pages: %s\n", err->message);
    return err ? STATUS_FAILED : STATUS_DONE;
}

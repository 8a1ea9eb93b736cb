/// One screen on where the time went, how far to trust the trace, and what to run next.
#include "analysis/analysis.h"
#include "analysis/sections.h"
#include "analysis/trust.h"
#include "pt/pt.h"
#include "table/escape.h"

enum {
    THREAD_ROWS = 6,
    FUNCTION_ROWS = 8,
    WAIT_ROWS = 3,
};

struct summary {
    const struct weft_trace *trace;
    const struct weft_table_options *options;
    struct document *document;
    const struct weft_table *threads, *functions, *waits; ///< NULL if the trace cannot serve one.
};

/// Adds the top of a table, unless the trace lacks what it needs.
static struct weft_error *add_top(struct summary *summary, struct sections *sections,
                                  struct section_title title,
                                  const struct weft_table_options *options,
                                  const struct weft_table **ret) {
    struct weft_table *table = NULL;
    AUTO(error_cleanup) struct weft_error *err = sections_add(sections, title, options, &table);
    if (err)
        return err->code == WEFT_ERROR_NO_DATA && ret != &summary->threads ? NULL : TAKE(err);
    // The first table has said why the selection is empty, if it is.
    if (!table->row_count && ret != &summary->threads)
        warnings_free(&table->warnings);
    table->limited = false; // The title says that these are only the top rows.
    *ret = table->row_count ? table : NULL;
    return NULL;
}

static struct weft_error *add_tables(struct summary *summary) {
    struct weft_table *facts = NULL;
    TRY(analysis_table(summary->trace, "machine",
                       &(struct weft_table_options){.columns = "path,format,duration_ns"}, &facts));
    TRY(document_add_table(summary->document, SECTION_FIELDS, "trace", NULL, facts));

    AUTO(sections_free) struct sections sections = {summary->trace, summary->document};
    struct weft_table_options options = *summary->options;
    uint64_t limit = options.limit;
    options.limit = limit ? limit : THREAD_ROWS;
    TRY(add_top(summary, &sections, (struct section_title){"threads", "threads", "Busiest threads"},
                &options, &summary->threads));
    options.limit = limit ? limit : FUNCTION_ROWS;
    TRY(add_top(summary, &sections,
                (struct section_title){"report", "functions", "Hottest functions"}, &options,
                &summary->functions));
    options.limit = limit ? limit : WAIT_ROWS;
    options.by = summary->trace->executions.woken.count ? "thread,function,state,waker"
                                                        : "thread,function,state";
    TRY(add_top(summary, &sections, (struct section_title){"waits", "waits", "Longest waits"},
                &options, &summary->waits));
    return sections_finish(&sections);
}

/// `operand` is quoted, and may be NULL; `flags` is not.
static struct weft_error *suggest(const struct summary *summary, const char *command,
                                  const char *operand, const char *flags, const char *purpose) {
    enum {
        PURPOSE_COLUMN = 56,
    };
    AUTO(strbuf_free) struct strbuf line = {0};
    strbuf_printf(&line, "weft %s", command);
    const char *path = summary->trace->path;
    if (strcmp(path, "perf.data") != 0) {
        strbuf_add(&line, *path == '-' ? " ./" : " ");
        escape_shell(&line, strcmp(path, "standard input") == 0 ? "-" : path);
    }
    if (operand) {
        strbuf_add_char(&line, ' ');
        escape_shell(&line, operand);
    }
    strbuf_printf(&line, "%s%s", *flags ? " " : "", flags);
    if (summary->options->target && !starts_with(flags, "--tid"))
        strbuf_add(&line, " --target");
    TRY_ALLOC(!line.failed);
    return document_printf(summary->document, "%-*s  # %s", PURPOSE_COLUMN, line.data, purpose);
}

static struct weft_cell top_cell(const struct weft_table *table, const char *column) {
    return table ? table_cell(table, table_row_id(table, 0), table_find_column(table, column))
                 : cell_null();
}

static struct weft_error *suggest_next(const struct summary *summary) {
    enum {
        LONGEST_OPERAND = 60,
    };
    const struct weft_trace *trace = summary->trace;
    bool has_stacks = false;
    for (size_t i = 0; i < trace->sources.count; i++)
        has_stacks |= trace->sources.items[i].stacks && !trace->sources.items[i].at_switch;

    TRY(suggest(summary, "threads", NULL, "", "every thread"));
    struct weft_cell tid = top_cell(summary->threads, "tid");
    char flags[64];
    if (summary->functions && tid.type != WEFT_NULL &&
        snprintf(flags, sizeof flags, "--tid %u", (unsigned)tid.natural) > 0)
        TRY(suggest(summary, "report", NULL, flags, "the busiest one's code"));
    struct weft_cell function = top_cell(summary->functions, "function");
    if (has_stacks && function.type == WEFT_TEXT && strlen(function.text) <= LONGEST_OPERAND)
        TRY(suggest(summary, "callers", function.text, "", "who calls it"));
    else if (has_stacks)
        TRY(suggest(summary, "tree", NULL, "", "the call tree"));
    if (pt_thread_at(trace, 0)) {
        TRY(suggest(summary, "calls", NULL, "", "each traced call"));
        TRY(suggest(summary, "instructions", NULL, "", "each thread's last instructions"));
    }
    if (summary->waits)
        TRY(suggest(summary, "waits", NULL, "", "why threads waited"));
    if (trace->executions.count)
        return suggest(summary, "executions", NULL, "--sort duration_ns", "the longest runs");
    return document_printf(summary->document, "For executions and waits, %s.",
                           trace->advice->for_switches);
}

struct weft_error *analysis_summary(const struct weft_trace *trace,
                                    const struct weft_table_options *options,
                                    struct document *document) {
    // A trace of a whole machine is about its target, unless the user asks for something else.
    struct weft_table_options chosen = *options;
    chosen.target |=
        trace->has_target && !options->tid && !options->pid && !options->comm && !options->idle;
    options = &chosen;
    struct summary summary = {trace, options, document};
    TRY(add_tables(&summary));

    AUTO(selection_free) struct selection selection = {0};
    TRY(selection_init(&selection, trace, options));
    selection_drop_switch_sources(&selection);
    TRY(document_add_lines(document, "trust", "How far to trust it"));
    TRY(describe_trust(&selection, document));
    TRY(document_add_lines(document, "next", "Next"));
    if (options->target)
        TRY(document_printf(document, "This is the profiled process and its children, as --target "
                                      "selects them; --idle shows the whole machine."));
    return suggest_next(&summary);
}

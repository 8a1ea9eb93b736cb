/// What a trace is and holds.
#include "analysis/analysis.h"
#include "analysis/sections.h"
#include "pt/pt.h"

static const struct section_title titles[] = {
    {"sources", "sources", "Sources"},
    {"counters", "counters", "Counters"},
    {"losses", "losses", "Losses"},
    {"modules", "modules", "Modules"},
};

static struct weft_error *describe_pt(const struct weft_trace *trace, struct document *document) {
    TRY(document_add_lines(document, "intel_pt", "Intel PT"));
    return document_printf(document,
                           "Traced per %s. See 'weft instructions' and its --info, 'weft calls' "
                           "and 'weft bundle'.",
                           pt_totals(trace)->per_cpu ? "CPU" : "thread");
}

struct weft_error *analysis_info(const struct weft_trace *trace,
                                 const struct weft_table_options *options,
                                 struct document *document) {
    struct weft_table *table = NULL;
    TRY(analysis_table(trace, "machine", &(struct weft_table_options){0}, &table));
    TRY(document_add_table(document, SECTION_FIELDS, "machine", NULL, table));

    AUTO(sections_free) struct sections sections = {trace, document};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        TRY(sections_add(&sections, titles[i], options, &table));
    TRY(sections_finish(&sections));
    return pt_thread_at(trace, 0) ? describe_pt(trace, document) : NULL;
}

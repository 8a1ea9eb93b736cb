/// What the page says in words: names, definitions, flaws, and how to record what is absent.
#include "analysis/analysis.h"
#include "analysis/event_columns.h"
#include "analysis/tables.h"
#include "analysis/trust.h"
#include "export/html/page.h"
#include "table/cell.h"
#include "table/number.h"
#include "table/write.h"

#include <stdio.h>

static void add_number(struct page *page, const char *key, uint64_t value) {
    page_member(page, key);
    if (value == UNKNOWN)
        strbuf_add(&page->json, "null");
    else
        number_add(&page->json, cell_uint(value));
}

static void describe_extent(struct page *page) {
    const struct selection *s = page->selection;
    add_number(page, "length", page_time(page, page->trace->end));
    add_number(page, "from", s->has_time ? page_time(page, s->from) : UNKNOWN);
    add_number(page, "to", page_time(page, s->to));
    add_number(page, "binLength", page->bin_ns);
    add_number(page, "mostRows", page->most_rows);

    const struct weft_table_options *options = page->job->options;
    const char *const flags[][2] = {
        {"--tid", options->tid},
        {"--pid", options->pid},
        {"--cpu", options->cpu},
        {"--comm", options->comm},
        {"--time", options->time},
        {"--during", options->during},
        {"--target", options->target ? "" : NULL},
        {"--idle", options->idle ? "" : NULL},
    };
    strbuf_add(&page->json, ",\"flags\":{");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (flags[i][1])
            json_add_member(&page->json, flags[i][0], flags[i][1]);
    }
    strbuf_add_char(&page->json, '}');
}

static void describe_threads(struct page *page) {
    strbuf_add(&page->json, ",\"threads\":[");
    for (size_t i = 0; i < page->threads.ids.count; i++) {
        uint32_t id = page->threads.ids.items[i];
        json_separate(&page->json);
        strbuf_add_char(&page->json, '{');
        json_add_member(&page->json, "name", trace_thread_name(page->trace, id, UNKNOWN));
        add_number(page, "tid", widen_id(page->trace->threads.items[id].tid));
        add_number(page, "pid", widen_id(trace_pid(page->trace, id)));
        strbuf_add_char(&page->json, '}');
    }
    strbuf_add_char(&page->json, ']');
}

static void describe_enums(struct strbuf *json) {
    strbuf_add(json, ",\"endStates\":[");
    for (enum end_state state = END_UNKNOWN; state <= END_EXITED; state++)
        json_add_text(json, end_state_name(state));
    strbuf_add(json, "],\"wakerKinds\":[");
    for (enum waker_kind kind = WAKER_UNKNOWN; kind <= WAKER_INTERRUPT; kind++)
        json_add_text(json, waker_kind_name(kind));
    strbuf_add(json, "],\"qualities\":[");
    for (enum quality quality = QUALITY_UNKNOWN; quality <= QUALITY_UPPER_BOUND; quality++)
        json_add_text(json, quality_name(quality));
    strbuf_add_char(json, ']');
}

/// The events, and the ratios between them as any table would have them.
static struct weft_error *describe_events(struct page *page, const char *key,
                                          const struct event_list *events) {
    page_member(page, key);
    strbuf_add(&page->json, "{\"events\":[");
    for (size_t i = 0; i < events->list.count; i++) {
        json_separate(&page->json);
        strbuf_add_char(&page->json, '{');
        json_add_member(&page->json, "name", events->list.items[i].name);
        json_add_member(&page->json, "unit", events->list.items[i].is_clock ? "ns" : "count");
        strbuf_add_char(&page->json, '}');
    }
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(table_create(NULL, NULL, 0, &table));
    TRY(add_counter_columns(table, events, NULL));
    strbuf_add(&page->json, "],\"ratios\":");
    json_add_formulas(&page->json, table);
    strbuf_add_char(&page->json, '}');
    return NULL;
}

static struct weft_error *describe_sources(struct page *page) {
    AUTO_FREE struct event *events = array_new(page->events.count, sizeof *events);
    TRY_ALLOC(events);
    for (size_t i = 0; i < page->events.count; i++)
        events[i] = page->trace->source_events.list.items[page->events.ids[i]];
    return describe_events(page, "sources", &(struct event_list){{events, page->events.count}});
}

/// The sources that count every event, and so repeat a counter.
static void describe_traced(struct page *page) {
    const struct weft_trace *trace = page->trace;
    strbuf_add(&page->json, ",\"traced\":[");
    for (size_t i = 0; i < trace->sources.count; i++) {
        const struct source *source = &trace->sources.items[i];
        if (source->is_traced)
            json_add_text(&page->json, trace->source_events.list.items[source->event].name);
    }
    strbuf_add_char(&page->json, ']');
}

static void add_lack(struct strbuf *json, const char *key, const char *cause, const char *remedy) {
    json_add_text(json, key);
    strbuf_add(json, ":{");
    json_add_member(json, "cause", cause);
    json_add_member(json, "remedy", remedy);
    strbuf_add_char(json, '}');
}

/// What an empty panel says. The page knows by itself when the last few apply.
static struct weft_error *describe_lacks(struct page *page) {
    static const struct {
        const char *key;
        table_need *need;
    } needs[] = {
        {"executions", need_executions}, {"profile", need_profile}, {"topdown", need_topdown}};
    const struct weft_table_options options = {.sources = page->job->options->sources,
                                               .model = page->job->options->model};
    struct strbuf *json = &page->json;
    strbuf_add(json, ",\"lacks\":{");
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        AUTO(error_cleanup) struct weft_error *lack = needs[i].need(page->trace, &options);
        TRY_ALLOC(lack != error_no_memory());
        if (lack)
            add_lack(json, needs[i].key, lack->cause, lack->remedy);
    }
    const struct recording_advice *advice = page->trace->advice;
    add_lack(json, "stacks", "the samples have no call stacks", advice->for_stacks);
    add_lack(json, "counters", "the executions have no counters", advice->for_counters);
    add_lack(json, "waitStacks", "no stacks were recorded at context switches",
             advice->for_wait_stacks);
    strbuf_add_char(json, '}');
    return NULL;
}

static struct weft_error *add_warnings(struct document *document, const struct warnings *warnings) {
    for (size_t i = 0; warnings_get(warnings, i); i++)
        TRY(document_printf(document, "%s", warnings_get(warnings, i)->message));
    return NULL;
}

/// What `weft info` says, and how far to trust the trace.
static struct weft_error *describe_trace(struct page *page) {
    AUTO(document_free) struct document document = {0};
    TRY(analysis_info(page->trace, &(struct weft_table_options){0}, &document));
    TRY(document_add_lines(&document, "trust", NULL));
    TRY(describe_trust(page->selection, &document));
    TRY(document_add_lines(&document, "warnings", NULL));
    TRY(add_warnings(&document, &page->trace->warnings));
    TRY(add_warnings(&document, &page->job->warnings));

    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    TRY_ALLOC(file);
    struct weft_error *err = document_write(&document, &(struct output_style){OUTPUT_JSONL}, file);
    bool closed = fclose(file) == 0;
    TRY(err);
    TRY_ALLOC(closed && text);
    page_member(page, "info");
    strbuf_add(&page->json, text);
    return NULL;
}

struct weft_error *page_describe(struct page *page) {
    TRY_ALLOC(!page->threads.failed);
    describe_extent(page);
    describe_threads(page);
    describe_enums(&page->json);
    TRY(describe_events(page, "counters", &page->trace->counter_events));
    TRY(describe_sources(page));
    describe_traced(page);
    TRY(describe_lacks(page));
    TRY(describe_trace(page));
    strbuf_add_char(&page->json, '}');
    TRY_ALLOC(!page->json.failed);
    return block_write("id=\"description\"", page->json.data, page->json.length, page->job);
}

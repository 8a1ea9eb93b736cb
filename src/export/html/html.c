#include "export/html/html.h"

#include "export/html/page.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_MOST_ROWS = 2000000, ///< Of executions, and of samples. Beyond, the page holds bins.
    MOST_SOURCES = 32,
};

static void page_free(struct page *page) {
    profile_events_free(&page->events);
    numbering_free(&page->threads);
    numbering_free(&page->stacks);
    sheet_free(&page->executions);
    sheet_free(&page->samples);
    series_free(&page->row_of_execution);
    strbuf_free(&page->json);
}

static struct weft_error *choose_sources(struct page *page) {
    selection_drop_switch_sources(&page->job->selection);
    TRY(profile_events_find(page->selection, &page->events));
    size_t count = page->events.count;
    if (count <= MOST_SOURCES)
        return NULL;
    page->events.count = MOST_SOURCES;
    struct error_context context = {.remedy = "choose others with --source"};
    return warnings_add(&page->job->warnings,
                        error_create(WEFT_ERROR_LIMIT, &context,
                                     "the page has only the first %d of %zu sources", MOST_SOURCES,
                                     count));
}

static struct weft_error *write_rows(struct page *page) {
    TRY(page_fill_rows(page));
    TRY(sheet_write(&page->executions, page->job));
    TRY(sheet_write(&page->samples, page->job));
    sheet_free(&page->executions);
    sheet_free(&page->samples);
    if (!page->bin_ns)
        return NULL;
    struct error_context context = {.remedy = "select less, as with --time, or raise --limit"};
    return warnings_add(&page->job->warnings,
                        error_create(WEFT_ERROR_LIMIT, &context,
                                     "there are more than %" PRIu64
                                     " executions or samples, so the page holds bins of time",
                                     page->most_rows));
}

/// The page is still written, since it describes the trace.
static struct weft_error *explain_empty(struct page *page) {
    struct export_job *job = page->job;
    return page->threads.ids.count || page->threads.failed
               ? NULL
               : warnings_add(&job->warnings, selection_why_empty(&job->selection, job->options));
}

static struct weft_error *write_page(struct export_job *job) {
    uint64_t limit = job->options->limit;
    AUTO(page_free)
    struct page page = {job, job->trace, &job->selection, add_known(job->trace->start, 0),
                        .most_rows = limit && limit != UNKNOWN ? limit : DEFAULT_MOST_ROWS};
    strbuf_add_char(&page.json, '{');
    (void)fputs(HTML_SIGNATURE, job->file);
    TRY(export_write(job, page_program, page_program_size));
    TRY(choose_sources(&page));
    TRY(write_rows(&page));
    TRY(page_write_tallies(&page));
    TRY(page_write_topdown(&page));
    TRY(page_write_code(&page));
    TRY(explain_empty(&page));
    return page_describe(&page);
}

const struct export_format html_export = {.name = "html", .ending = ".html", .write = write_page};

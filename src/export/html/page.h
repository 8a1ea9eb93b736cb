/// What the files that write the page share. web/data/trace.js describes the same data as read.
#pragma once

#include "analysis/profile.h"
#include "export/export.h"
#include "export/html/json.h"
#include "export/html/sheet.h"

/// Gives what the page refers to small ids, in order of appearance. A zeroed one is empty.
struct numbering {
    struct series numbers;
    VEC(uint32_t) ids; ///< By number.
    bool failed;
};

/// UNKNOWN for NO_ID, and if memory ran out.
uint64_t numbering_get(struct numbering *numbering, uint32_t id);
void numbering_free(struct numbering *numbering);

struct page {
    struct export_job *job;
    const struct weft_trace *trace;
    const struct selection *selection;
    uint64_t origin;              ///< Of all times in the page.
    struct profile_events events; ///< The sources that the page has.
    uint64_t most_rows;
    uint64_t bin_ns; ///< 0 if executions and samples are kept one by one.

    struct numbering threads, stacks;
    struct sheet executions, samples;
    struct series row_of_execution;
    struct strbuf json; ///< The members of the page's description, so far.
};

static inline uint64_t page_time(const struct page *page, uint64_t time) {
    return time == UNKNOWN ? UNKNOWN : time - MIN(time, page->origin);
}

/// The bin that holds all of an interval, or NO_ID.
uint32_t page_bin(const struct page *page, uint64_t start, uint64_t end);

/// Starts a member of the description.
void page_member(struct page *page, const char *key);

// rows.c

/// Fills the sheets of executions and samples, with the finest bins that keep to `most_rows`.
MUST_CHECK struct weft_error *page_fill_rows(struct page *page);
MUST_CHECK struct weft_error *page_write_tallies(struct page *page);

// Each of these writes its sheets, and adds its members to the description.

MUST_CHECK struct weft_error *page_write_topdown(struct page *page);
MUST_CHECK struct weft_error *page_write_code(struct page *page);
MUST_CHECK struct weft_error *page_describe(struct page *page);

/// Adds the source text around the places, which are ids of the trace.
MUST_CHECK struct weft_error *page_add_sources(struct page *page, const struct numbering *places);

// Made at build time from web/: all that stands before the blocks.
extern const unsigned char page_program[];
extern const size_t page_program_size;

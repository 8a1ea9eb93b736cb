/// What the parts of the Firefox export share.
#pragma once

#include "export/firefox/call_tree.h"
#include "export/names.h"
#include "export/outstream.h"
#include "export/timeline.h"
#include "table/escape.h"
#include "table/number.h"

enum {
    NS_PER_MS = 1000000,
};

/// In the order in which the profile lists them.
enum category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
};

struct firefox {
    const struct weft_trace *trace;
    struct outstream stream;
    struct strbuf *out; ///< The stream's bytes.
    struct names names;
    struct timeline timeline;
    struct sample_walk walk;
    struct buckets samples;
    struct call_tree tree;
    const char **keys;      ///< By detail of the time line, its key in a marker's data.
    struct text *locations; ///< By function, its JSON string once a thread has needed it.
    struct arena arena;
    uint64_t period; ///< If events are sampled anew: how many make a sample,
    uint64_t due;    ///< and how many are left over.
    size_t rows_done, rows;
    bool is_first; ///< Nothing is in the current list yet.
};

// Each of these appends `before` as it is, and then a value.

ALWAYS_INLINE void add_cell(struct firefox *f, const char *before, struct weft_cell cell) {
    strbuf_add(f->out, before);
    if (cell.type == WEFT_NULL)
        strbuf_add(f->out, "null");
    else if (cell.type == WEFT_TEXT)
        escape_json(f->out, names_text(&f->names, names_add(&f->names, cell.text)));
    else
        number_add(f->out, cell);
}

static inline void add_if_known(struct firefox *f, const char *before, struct weft_cell cell) {
    if (cell.type != WEFT_NULL)
        add_cell(f, before, cell);
}

static inline void add_milliseconds(struct firefox *f, const char *before, uint64_t ns) {
    char decimals[] = ".000000";
    for (uint64_t rest = ns % NS_PER_MS, at = sizeof decimals - 2; rest; rest /= 10)
        decimals[at--] = (char)('0' + rest % 10);
    add_cell(f, before, cell_uint(ns / NS_PER_MS));
    strbuf_add_bytes(f->out, decimals, sizeof decimals - 1);
}

static inline void add_time(struct firefox *f, const char *before, uint64_t time) {
    add_milliseconds(f, before, timeline_time(&f->timeline, time));
}

/// The unit in which the profiler can draw the weights as CPU use, or NULL.
const char *firefox_cpu_unit(const struct firefox *f);

/// Writes all that comes before the threads.
void firefox_write_meta(struct firefox *f);

MUST_CHECK struct weft_error *firefox_write_thread(struct firefox *f, uint32_t id);

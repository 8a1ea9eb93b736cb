/// The public functions that open cursors. Those that use one are in pt/cursor.c.
#include "pt/cursor.h"

#include <inttypes.h>

uint64_t weft_trace_traced_tid(const struct weft_trace *trace, size_t index) {
    const struct pt_thread *thread = pt_thread_at(trace, index);
    return thread ? trace->threads.items[thread->thread].tid : WEFT_UNKNOWN;
}

struct weft_error *weft_cursor_open(const struct weft_trace *trace, uint64_t tid,
                                    struct weft_cursor **ret) {
    if (!trace || !ret)
        return error_usage(NULL, "weft_cursor_open() needs a trace and a place for its result");
    TRY(pt_require(trace));
    uint32_t index = pt_find_thread(trace, tid);
    struct error_context context = {.file = trace->path,
                                    .remedy = "weft_trace_traced_tid() lists those that were"};
    if (index == NO_ID)
        return error_create(WEFT_ERROR_NO_DATA, &context, "thread %" PRIu64 " was not traced", tid);
    return pt_cursor_open(trace, index, ret);
}

const char *weft_event_name(enum weft_event event) {
    return pt_event_name(event);
}

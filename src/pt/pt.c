#include "pt/index.h"

const char *pt_event_name(enum weft_event event) {
    static const char *const names[PT_EVENT_KINDS] = {
        [WEFT_EVENT_DISABLED_SW] = "software disabled tracing",
        [WEFT_EVENT_DISABLED_HW] = "hardware disabled tracing",
        [WEFT_EVENT_CPU_CHANGED] = "CPU core changed",
        [WEFT_EVENT_CLOCK_TICK] = "HW clock tick",
        [WEFT_EVENT_SYNC_POINT] = "trace synchronization point",
    };
    return (unsigned)event < COUNT_OF(names) ? names[event] : NULL;
}

const char *pt_error_name(enum pt_error error) {
    static const char *const names[PT_ERROR_KINDS] = {
        [PT_ERROR_OVERFLOW] = "overflow",
        [PT_ERROR_LOST_DATA] = "trace data was lost",
        [PT_ERROR_NO_CODE] = "no memory mapped at this address",
        [PT_ERROR_BAD_INSTRUCTION] = "unknown instruction",
        [PT_ERROR_MISMATCH] = "the trace does not match the code",
        [PT_ERROR_BAD_RETURN] = "compressed return without call",
        [PT_ERROR_ENDLESS_LOOP] = "endless loop of direct jumps",
        [PT_ERROR_NOT_ENABLED] = "expected tracing enabled event",
        [PT_ERROR_BAD_PACKET] = "unknown packet",
    };
    return names[error];
}

struct weft_error *pt_require(const struct weft_trace *trace) {
    const struct pt_index *index = trace->pt.index;
    struct error_context context = {.file = trace->path};
    if (!index) {
        context.remedy = "record with 'perf record -e intel_pt//u', or save a bundle from LLDB";
        return error_create(WEFT_ERROR_NO_DATA, &context, "the trace has no Intel PT data");
    }
    if (!index->failure)
        return NULL;
    context.remedy = index->failure->remedy;
    return error_create(index->failure->code, &context, "its Intel PT data is not decoded: %s",
                        index->failure->cause);
}

const struct pt_totals *pt_totals(const struct weft_trace *trace) {
    return &trace->pt.index->totals;
}

const struct pt_thread *pt_thread_at(const struct weft_trace *trace, size_t index) {
    const struct pt_index *all = trace->pt.index;
    return all && index < all->threads.count ? &all->threads.items[index] : NULL;
}

uint32_t pt_find_thread(const struct weft_trace *trace, uint64_t tid) {
    return map_get(&trace->pt.index->thread_ids, tid, 0);
}

struct weft_error *pt_code_at(const struct weft_trace *trace, uint32_t image, uint64_t address,
                              struct cursor *ret) {
    return program_code(trace->pt.index->program, image, address, ret);
}

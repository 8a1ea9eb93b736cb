#include "export/by_thread.h"

// Each gives the thread of a row, or NO_ID if the row is not selected.

static uint32_t execution_owner(const void *selection, uint32_t id) {
    const struct selection *s = selection;
    return selection_admits_execution(s, id) && selection_slice_execution(s, id).selected
               ? series_id(&s->trace->executions.thread, id)
               : NO_ID;
}

static uint32_t sample_owner(const void *selection, uint32_t id) {
    const struct selection *s = selection;
    return selection_has_sample(s, id) ? series_id(&s->trace->samples.thread, id) : NO_ID;
}

static uint32_t tally_owner(const void *selection, uint32_t id) {
    const struct selection *s = selection;
    const struct tally *tally = &s->trace->tallies.items[id];
    return selection_slice_tally(s, tally).selected ? tally->thread : NO_ID;
}

struct weft_error *by_thread_init(struct buckets *rows, const struct selection *s,
                                  enum row_kind kind) {
    const struct weft_trace *trace = s->trace;
    const struct bucket_source sources[] = {
        [ROWS_EXECUTIONS] = {trace->executions.count, trace->threads.count, execution_owner, s},
        [ROWS_SAMPLES] = {trace->samples.count, trace->threads.count, sample_owner, s},
        [ROWS_TALLIES] = {trace->tallies.count, trace->threads.count, tally_owner, s},
    };
    return buckets_init(rows, sources[kind], &s->progress);
}

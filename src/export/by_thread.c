#include "export/by_thread.h"

/// The thread of a row, or NO_ID if the row is not selected.
typedef uint32_t row_owner(const struct selection *s, uint32_t id);

static uint32_t execution_owner(const struct selection *s, uint32_t id) {
    return selection_admits_execution(s, id) && selection_slice_execution(s, id).selected
               ? series_id(&s->trace->executions.thread, id)
               : NO_ID;
}

static uint32_t sample_owner(const struct selection *s, uint32_t id) {
    return selection_has_sample(s, id) ? series_id(&s->trace->samples.thread, id) : NO_ID;
}

static uint32_t tally_owner(const struct selection *s, uint32_t id) {
    const struct tally *tally = &s->trace->tallies.items[id];
    return !s->during && selection_slice(s, tally->start, tally->end).selected &&
                   selection_has_thread(s, tally->thread, tally->end) &&
                   id_list_has(&s->cpus, tally->cpu)
               ? tally->thread
               : NO_ID;
}

static struct weft_error *sort_by_thread(const struct selection *s, size_t count, row_owner *owner,
                                         struct by_thread *ret) {
    size_t threads = s->trace->threads.count;
    TRY_ALLOC(ret->starts = array_new(threads + 2, sizeof *ret->starts));
    for (uint32_t id = 0; id < count; id++) {
        TRY(progress_step(&s->progress, "sorting by thread", id, 2 * count));
        uint32_t thread = owner(s, id);
        if (thread != NO_ID)
            ret->starts[thread + 2]++;
    }
    for (size_t i = 2; i < threads + 2; i++)
        ret->starts[i] += ret->starts[i - 1];
    TRY_ALLOC(ret->ids = array_new(ret->starts[threads + 1], sizeof *ret->ids));
    for (uint32_t id = 0; id < count; id++) {
        TRY(progress_step(&s->progress, "sorting by thread", count + id, 2 * count));
        uint32_t thread = owner(s, id);
        if (thread != NO_ID)
            ret->ids[ret->starts[thread + 1]++] = id;
    }
    return NULL;
}

struct weft_error *by_thread_init(struct by_thread *rows, const struct selection *s,
                                  enum row_kind kind) {
    if (kind == ROWS_EXECUTIONS)
        return sort_by_thread(s, s->trace->executions.count, execution_owner, rows);
    if (kind == ROWS_SAMPLES)
        return sort_by_thread(s, s->trace->samples.count, sample_owner, rows);
    return sort_by_thread(s, s->trace->tallies.count, tally_owner, rows);
}

void by_thread_free(struct by_thread *rows) {
    free(rows->ids);
    free(rows->starts);
}

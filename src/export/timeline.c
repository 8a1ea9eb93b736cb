#include "export/timeline.h"

#include "analysis/tables.h"

static bool is_detail(const struct column *column) {
    static const char *const shown_anyway[] = {"tid", "comm", "start_ns", "duration_ns"};
    for (size_t i = 0; i < COUNT_OF(shown_anyway); i++) {
        if (strcmp(column->name, shown_anyway[i]) == 0)
            return false;
    }
    return !(column->flags & (COLUMN_DETAIL | COLUMN_OPT_IN | COLUMN_JOINS)) ||
           strcmp(column->name, "waker_comm") == 0;
}

struct weft_error *timeline_init(struct timeline *timeline, struct export_job *job) {
    const struct weft_trace *trace = job->trace;
    const struct selection *s = &job->selection;
    timeline->job = job;
    if (trace->start != UNKNOWN) {
        timeline->start = MAX(trace->start, s->from);
        timeline->end = MAX(MIN(trace->end, s->to), timeline->start);
    }
    TRY(by_thread_init(&timeline->executions, s, ROWS_EXECUTIONS));
    TRY(by_thread_init(&timeline->tallies, s, ROWS_TALLIES));
    TRY(make_table(executions_table, trace, job->options, &timeline->table));
    for (size_t i = 0; i < timeline->table->columns.count; i++) {
        if (is_detail(&timeline->table->columns.items[i]))
            TRY_ALLOC(vec_push(&timeline->details, i));
    }
    return NULL;
}

struct weft_error *timeline_finish(struct timeline *timeline) {
    TRY_ALLOC(!timeline->table->out_of_memory);
    if (!timeline->lacks_times)
        return NULL;
    return warnings_add(&timeline->job->warnings,
                        error_create(WEFT_ERROR_INEXACT, NULL,
                                     "some samples or counts have no time, and are put at the "
                                     "start of the time line"));
}

void timeline_free(struct timeline *timeline) {
    buckets_free(&timeline->executions);
    buckets_free(&timeline->tallies);
    table_destroy(timeline->table);
    vec_free(&timeline->details);
}

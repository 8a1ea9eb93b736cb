/// The part of a trace that the user asked about.
#pragma once

#include "analysis/id_list.h"
#include "model/trace.h"
#include "table/cell.h"
#include "table/table.h"

/// The help of the column `thread`, which is the model's id.
#define THREAD_HELP "the thread's number in this trace, which is unique even if its tid is reused"

struct selection {
    const struct weft_trace *trace;
    uint64_t origin;   ///< Subtracted from the times that are shown.
    uint64_t from, to; ///< `to` is excluded.
    bool has_time;
    struct id_list tids, pids, cpus;
    bool *threads; ///< By thread: tid, pid and idleness.
    bool *names;   ///< By thread name; NULL for all.
    bool *sources; ///< By source.
    bool sources_named;
    bool *during; ///< By execution; NULL for all.
    struct warnings during_warnings;
    struct progress progress; ///< Only for while a table is being made.
};

/// The selection is the caller's to free, also on failure.
MUST_CHECK struct weft_error *selection_init(struct selection *selection,
                                             const struct weft_trace *trace,
                                             const struct weft_table_options *options);

void selection_free(struct selection *selection);

/// Leaves out the samples taken at switches, unless the user named them.
void selection_drop_switch_sources(struct selection *selection);

/// Whether the time range may cut through selected samples that each count a stretch of traced
/// events. Such a sample is taken whole or not at all, so the weights are estimates.
bool selection_cuts_samples(const struct selection *selection);

/// Warns of that, if it is so.
MUST_CHECK struct weft_error *selection_warn_of_cuts(const struct selection *selection,
                                                     struct warnings *warnings);

/// Whether anything is left out that whole threads and a time range do not describe.
static inline bool selection_splits_threads(const struct selection *selection) {
    return selection->during || selection->cpus.ranges.count;
}

/// Whether the thread is selected, under its name at that time.
ALWAYS_INLINE bool selection_has_thread(const struct selection *s, uint32_t thread, uint64_t time) {
    if (!s->threads[thread] || LIKELY(!s->names))
        return s->threads[thread];
    uint32_t name = trace_name_id(s->trace, thread, time);
    return name != NO_ID && s->names[name];
}

ALWAYS_INLINE bool selection_has_sample(const struct selection *s, uint32_t id) {
    const struct samples *all = &s->trace->samples;
    if (!s->sources[series_id(&all->source, id)])
        return false;
    uint64_t time = s->has_time || s->names ? series_get(&all->time, id) : UNKNOWN;
    if (!selection_has_thread(s, series_id(&all->thread, id), time) ||
        (s->has_time && (time < s->from || time >= s->to)))
        return false;
    if (s->cpus.ranges.count && !id_list_has(&s->cpus, sample_cpu(s->trace, id)))
        return false;
    uint32_t execution = s->during ? series_id(&all->execution, id) : NO_ID;
    return !s->during || (execution != NO_ID && s->during[execution]);
}

/// Under --during, a group delta counts only from the start of its execution.
static inline uint64_t selection_weight(const struct selection *s, uint32_t id) {
    const struct samples *all = &s->trace->samples;
    uint64_t inside = s->during ? series_get(&all->weight_in_execution, id) : UNKNOWN;
    return inside != UNKNOWN ? inside : series_get(&all->weight, id);
}

/// Whether the execution is selected by everything but time.
ALWAYS_INLINE bool selection_admits_execution(const struct selection *s, uint32_t id) {
    const struct executions *all = &s->trace->executions;
    return selection_has_thread(s, series_id(&all->thread, id),
                                s->names ? execution_naming_time(all, id) : UNKNOWN) &&
           (!s->cpus.ranges.count || id_list_has(&s->cpus, series_id(&all->cpu, id))) &&
           (!s->during || s->during[id]);
}

/// The part of an interval that lies in the selected time. Either end may be UNKNOWN.
struct slice {
    bool selected;
    bool cut; ///< Some of the interval lies outside, or may.
    uint64_t start, end;
    uint64_t length, whole; ///< Of the slice and of the interval.
};

static inline uint64_t interval_length(uint64_t start, uint64_t end) {
    return start <= end && end != UNKNOWN ? end - start : UNKNOWN;
}

static inline struct slice whole_slice(uint64_t start, uint64_t end) {
    uint64_t length = interval_length(start, end);
    return (struct slice){true, false, start, end, length, length};
}

struct slice selection_slice_cut(const struct selection *s, uint64_t start, uint64_t end);

ALWAYS_INLINE struct slice selection_slice(const struct selection *s, uint64_t start,
                                           uint64_t end) {
    return UNLIKELY(s->has_time) ? selection_slice_cut(s, start, end) : whole_slice(start, end);
}

static inline struct slice selection_slice_execution(const struct selection *s, uint32_t id) {
    const struct executions *all = &s->trace->executions;
    return selection_slice(s, series_get(&all->start, id), series_get(&all->end, id));
}

/// The slice of a tally, by all that is selected. It lies in no execution, so --during leaves it
/// out.
struct slice selection_slice_tally(const struct selection *s, const struct tally *tally);

/// The selected length of an interval: 0 if it lies outside, UNKNOWN if an end is.
ALWAYS_INLINE uint64_t selection_overlap(const struct selection *s, uint64_t start, uint64_t end) {
    if (start > end || end == UNKNOWN)
        return UNKNOWN;
    start = MAX(start, s->from);
    end = MIN(end, s->to);
    return start < end ? end - start : 0;
}

/// The share of an interval's count that falls to the slice, if events came evenly.
static inline uint64_t slice_share(const struct slice *slice, uint64_t count) {
    if (LIKELY(!slice->cut) || count == UNKNOWN)
        return count;
    return slice->whole == UNKNOWN ? count : share_of(count, slice->length, slice->whole);
}

static inline enum quality slice_quality(const struct slice *slice, enum quality quality) {
    return slice->cut && quality == QUALITY_EXACT ? QUALITY_ESTIMATED : quality;
}

static inline struct weft_cell selection_time_cell(const struct selection *s, uint64_t time) {
    return time == UNKNOWN || time < s->origin ? cell_null() : cell_uint(time - s->origin);
}

/// Says which filter left nothing, and what the trace has instead.
ERROR_RESULT struct weft_error *selection_why_empty(struct selection *selection,
                                                    const struct weft_table_options *options);

/// Adds that as a warning to a table that is empty.
MUST_CHECK struct weft_error *selection_explain_empty(struct selection *selection,
                                                      const struct weft_table_options *options,
                                                      struct weft_table *table);

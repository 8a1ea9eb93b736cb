/// What the model counts: sample sources, counters, and the events that they stand for.
#pragma once

#include "base/series.h"
#include "base/vec.h"

/// What one column is about. The halves of an event on a hybrid CPU are two sources, or two
/// counters, but one event.
struct event {
    const char *name;   ///< Unique in its list: the common name, with a suffix if need be.
    const char *common; ///< Without the suffix.
    const char *scope;  ///< The letters of "ukh" that are counted, or "" for all.
    bool is_clock;      ///< It counts nanoseconds.
    bool at_switch;     ///< Its samples say where threads waited, not where they worked.
    uint32_t counter;   ///< Of an event that is counted, one of its counters.
};

struct event_list {
    VEC(struct event) list;
};

struct source {
    const char *name; ///< As the trace spells it.
    uint32_t event;   ///< In the trace's `source_events`.
    bool at_switch;
    bool is_traced;  ///< Weights count every event; see sample_occurrences().
    bool from_reads; ///< Weights are counter deltas since the previous sample.
    uint64_t samples, weight, stacks;
    const char *spelling; ///< The part of `name` that names the event; NULL for all of it.
};

struct counter {
    const char *raw_name; ///< As the trace spells it.
    const char *spelling; ///< The part of it that names the event.
    uint32_t event;       ///< In the trace's `counter_events`.
    uint32_t next;        ///< Another counter of that event, or NO_ID after the last.
    struct series deltas; ///< By execution.
    bool has_gaps;        ///< Where it has no tally, it may not have been counting.
};

/// How far counts can be trusted. Each is worse than the one before.
enum quality {
    QUALITY_UNKNOWN,
    QUALITY_EXACT,
    QUALITY_ESTIMATED,
    QUALITY_UPPER_BOUND,
};

/// "exact", "estimated" or "upper-bound"; NULL for QUALITY_UNKNOWN.
const char *quality_name(enum quality quality);

/// Counts that belong to a thread but to none of its executions.
struct tally {
    uint64_t start, end; ///< The interval that they lie in.
    uint64_t value;
    uint32_t thread, cpu, counter;
    enum quality quality;
    uint32_t run; ///< Tells apart the runs of a program that one file holds.
};

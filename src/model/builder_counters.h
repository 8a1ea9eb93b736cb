/// The part of model/builder.h about counters.
#pragma once

#include "model/builder_code.h"

struct builder;

/// `spelling` is the part of `raw_name` that names the event. Both may be set later.
uint32_t builder_add_counter(struct builder *b, const char *raw_name, const char *spelling);

/// The value of a running total, read while `thread` was on `cpu`.
struct reading {
    uint64_t gauge;  ///< The reader's own name for the total.
    bool per_thread; ///< Each thread has a total of its own under that name.
    bool from_zero;  ///< The trace holds the total from its start, so the first value is a delta.
    uint64_t value, time;
    uint32_t cpu, thread;
};

/// A reading just before a switch-out. Its delta since the previous switch belongs to the
/// execution that is ending; `several` says that switches in between went unread.
/// Returns the delta, or UNKNOWN. With a `counter` of NO_ID, that is all it does.
uint64_t builder_read_at_switch(struct builder *b, const struct reading *reading, uint32_t counter,
                                bool several);

/// The delta that builder_read_at_switch() would find.
uint64_t builder_peek_at_switch(const struct builder *b, const struct reading *reading);

/// A thread's last reading. The delta belongs to its last execution if the gauge counts on the
/// CPU of that execution (`gauge_cpu`; NO_ID for all), and else to the thread alone.
void builder_read_at_exit(struct builder *b, const struct reading *reading, uint32_t counter,
                          uint32_t gauge_cpu);

/// A reading in any other sample. Sets its weights from the delta since the previous such one.
void builder_read_at_sample(struct builder *b, const struct reading *reading,
                            struct sample_event *sample);

/// A reading of a thread's own total, at any of its events. The delta since its previous one
/// belongs to the thread, but to no execution.
void builder_read_in_thread(struct builder *b, const struct reading *reading, uint32_t counter);

/// A reading of a thread's own total, where its switches were not read. The delta is shared,
/// as an estimate, among the thread's executions on `gauge_cpu` since the previous such reading.
void builder_read_between_switches(struct builder *b, const struct reading *reading,
                                   uint32_t counter, uint32_t gauge_cpu);

/// Whether the switch before the thread's latest execution went unread. That happens to a thread
/// that is preempted in its exit, after its counters have been taken away.
bool builder_missed_last_switch(const struct builder *b, uint32_t thread);

/// The sum of all threads' own totals under one name, when the recording ended.
struct total_reading {
    uint64_t gauge, value, time;
    uint32_t cpu; ///< Where the gauge counts, or NO_ID for everywhere.
    uint32_t counter;
    bool switches_were_read;
};

/// Shares what the threads' readings have left of the total among the executions that none of
/// them covered.
void builder_read_total(struct builder *b, const struct total_reading *total);

/// A reading, at a switch-out, of the time for which a group has been counting. If that has not
/// grown by the length of the execution, the execution's counts are estimates.
void builder_read_time_counted(struct builder *b, const struct reading *reading);

/// The same at a thread's exit. Returns whether the group has counted at all since its last switch.
bool builder_read_time_counted_at_exit(struct builder *b, const struct reading *reading);

/// The kernel has stopped a group that sampled too often, or has let it go on. `thread` is NO_ID
/// if all threads share the group.
void builder_throttle(struct builder *b, uint32_t thread, uint32_t gauge_cpu, bool is_on);

/// Whether the group was stopped at any time since the previous call for it.
bool builder_was_throttled(struct builder *b, uint32_t thread, uint32_t gauge_cpu);

/// Gives a delta to the thread's latest execution. False if there is none, or if it has a delta of
/// this counter already.
bool builder_count_last_execution(struct builder *b, uint32_t thread, uint32_t counter,
                                  uint64_t delta);

/// Adds to what a settled execution has of a counter.
void builder_count_execution(struct builder *b, uint32_t execution, uint32_t counter,
                             uint64_t count, enum quality quality);

/// The user's name for the event that goes by any of `names`, or NULL. A reader that calls this
/// does so for all its events; for other readers the builder renames them at the end.
const char *builder_event_name(struct builder *b, const char *const *names, size_t count);

void builder_add_tally(struct builder *b, const struct tally *tally);

/// A schedule that is made at random, and the same one written in each format.
#pragma once

#include "base/base.h"

enum {
    SCHEDULE_CPUS = 4,
    SCHEDULE_THREADS = 7,
    SCHEDULE_FIRST_TID = 101,
    SCHEDULE_SWITCHES = 120,
};

/// Thread 0 is the idle one. 100 ns before each switch, the thread that leaves is sampled.
struct planned_switch {
    uint64_t time; ///< A multiple of 100 ns, and later than that of the one before.
    uint32_t cpu, previous, next;
    bool preempted;
    uint64_t start;        ///< Of the execution that ends here; UNKNOWN at a CPU's first switch.
    uint64_t count, total; ///< Of instructions: in that execution, and on the CPU so far.
};

/// Every CPU begins and ends idle.
struct random_schedule {
    struct planned_switch switches[SCHEDULE_SWITCHES + SCHEDULE_CPUS];
    size_t count;
};

void random_schedule_make(struct random_schedule *schedule, uint64_t seed);

struct schedule_format {
    const char *name;
    /// Returns the path of the trace.
    const char *(*write)(const struct random_schedule *schedule, unsigned variant);
    unsigned variants;
    const char *stream; ///< Of a folder, the member that holds the events of CPU 0.
    bool has_samples;
    bool has_starts; ///< Otherwise executions have neither a start nor a CPU.
};

/// Ends with one that has no name.
extern const struct schedule_format schedule_formats[];

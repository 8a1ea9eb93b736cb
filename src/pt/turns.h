/// Whose turn it was: finds the execution to which a stretch of a stream belongs, by its time.
#pragma once

#include "model/trace.h"

/// An execution, or in a trace with no switches, what follows a start of tracing.
struct turn {
    uint64_t start, end; ///< Where one is unknown, as far as the neighbours allow.
    uint64_t order;      ///< A time within it, which orders one thread's turns across CPUs.
    uint32_t thread, cpu;
    uint32_t execution; ///< Or NO_ID.
    bool is_traced;     ///< Its thread's code is to be decoded.
};

/// Those of one stream, in time order.
struct turns {
    VEC(struct turn) list;
};

/// Fills one list for each of the trace's streams.
MUST_CHECK struct weft_error *turns_collect(const struct weft_trace *trace, struct turns *lists);

/// What is known of the place where flow starts, or passes through the kernel.
struct turn_query {
    uint64_t time; ///< The clock's last reading.
    bool is_fresh; ///< Tracing has not stopped since that reading.
    uint64_t address;
    uint32_t current; ///< The turn so far, or NO_ID. No earlier one is chosen.
    /// The time of the clock's next reading, or UNKNOWN. It is costly, and seldom needed.
    uint64_t (*next_time)(void *context);
    void *context;
};

/// An index of the list, or NO_ID.
uint32_t turns_find(const struct weft_trace *trace, const struct turns *turns,
                    const struct turn_query *query);

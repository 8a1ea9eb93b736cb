/// The times by which records are put in order.
///
/// The two loops that see every record are compiled twice. For a `plain` file they need no byte
/// swaps and no look-up of the record's event.
#pragma once

#include "formats/perf/reader.h"

struct clock {
    const struct perf_events *events;
    struct time_place place; ///< If all events have the same.
    bool big_endian, mixed;
};

static inline bool is_plain(const struct perf_reader *r) {
    return r->big_endian == HOST_IS_BIG_ENDIAN && !r->events.mixed_layouts;
}

ALWAYS_INLINE struct clock clock_of(const struct perf_reader *r, bool plain) {
    return (struct clock){&r->events,
                          event_time_place(r->events.unordered ? NULL : r->events.list.items),
                          plain ? HOST_IS_BIG_ENDIAN : r->big_endian,
                          !plain && r->events.mixed_layouts && !r->events.unordered};
}

/// A record with no time stays behind the one before it.
ALWAYS_INLINE uint64_t sort_time(struct clock clock, const struct record *record,
                                 uint64_t previous) {
    uint64_t time = record_time(
        record, clock.mixed ? event_time_place(events_find(clock.events, record)) : clock.place);
    return time == UNKNOWN ? previous : time;
}

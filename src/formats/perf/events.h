/// The events of a file, and which of them a record belongs to.
#pragma once

#include "base/map.h"
#include "base/series.h"
#include "formats/perf/attr.h"
#include "formats/perf/scanner.h"
#include "formats/perf/tracing_data.h"

/// Where an event's name came from. A later source overrides an earlier one.
enum name_rank {
    NAME_NONE,
    NAME_TRACING_DATA,
    NAME_FEATURE,
    NAME_UPDATE,
};

enum {
    ABSENT = 1 << 20, ///< An offset past the end of any record.
    NEAR_IDS = 1 << 18,
};

/// Where the fields of a fixed size are, in bytes from the first of them.
struct places {
    uint32_t ip, task, time, id, cpu, period;
    uint32_t size;
};

struct perf_event {
    struct attr attr;
    const char *name;
    enum name_rank name_rank;
    const struct tracepoint *tracepoint; ///< NULL unless it is one whose fields are used.
    bool at_switch;                      ///< Its samples are taken as a thread leaves its CPU.
    bool only_schedules; ///< It is a wake-up with no address, and so no source of samples.
    bool is_off_cpu;     ///< It is that of `perf record --off-cpu`.

    struct places sample;  ///< At the start of a sample.
    struct places trailer; ///< At the end of any other record.

    uint32_t sources[2];   ///< In the model, by whether the sample was taken at a switch.
    uint32_t counter;      ///< In the model.
    uint64_t closing_lost; ///< The recorder's own total of lost samples.
};

/// An event is opened once for each CPU or thread, and each of these has an id.
struct event_id {
    uint32_t event;
    uint32_t cpu; ///< NO_ID for any, or not known.
};

struct perf_events {
    VEC(struct perf_event) list;
    VEC(struct event_id) ids;
    // The kernel counts ids up, so nearly all are found by their distance from the first.
    uint64_t first_id;
    struct series near_ids;
    struct map far_ids;

    bool inherited; ///< Some event follows new threads.
    bool mixed_trailers;
    bool mixed_layouts; ///< The time is not at the same place in all events' records.
    bool overwritten;   ///< A ring was overwritten, so the start of the recording is missing.
    bool unordered;     ///< Not all side records have a time, so file order is all there is.
};

/// Adds an event with the ids that fill the cursor.
MUST_CHECK struct weft_error *events_add(struct perf_events *events, const struct attr *attr,
                                         struct cursor ids);

/// An index into `ids`, or NO_ID.
static inline uint32_t events_id_index(const struct perf_events *events, uint64_t id) {
    uint64_t distance = id - events->first_id;
    return LIKELY(distance < NEAR_IDS) ? series_id(&events->near_ids, distance)
                                       : map_get(&events->far_ids, id, 0);
}

/// NULL if no event has the id.
static inline struct event_id *events_find_id(const struct perf_events *events, uint64_t id) {
    uint32_t index = events_id_index(events, id);
    return index == NO_ID ? NULL : &events->ids.items[index];
}

static inline struct perf_event *events_by_id(const struct perf_events *events, uint64_t id) {
    const struct event_id *found = events_find_id(events, id);
    return found ? &events->list.items[found->event] : NULL;
}

struct perf_event *events_find_among_many(const struct perf_events *events,
                                          const struct record *record);

/// The event of a kernel record, or NULL if it names none.
ALWAYS_INLINE struct perf_event *events_find(const struct perf_events *events,
                                             const struct record *record) {
    return events->list.count > 1 ? events_find_among_many(events, record) : events->list.items;
}

/// Where a record's time is: from the start of a sample, or back from the end of any other.
struct time_place {
    uint32_t in_sample, from_end;
};

static inline struct time_place event_time_place(const struct perf_event *event) {
    if (!event || event->trailer.time == ABSENT)
        return (struct time_place){ABSENT, ABSENT};
    return (struct time_place){event->sample.time, event->trailer.size - event->trailer.time};
}

/// UNKNOWN if the record has no time.
ALWAYS_INLINE uint64_t record_time(const struct record *record, struct time_place place) {
    uint32_t size = (uint32_t)cursor_left(&record->body);
    return cursor_peek_u64(&record->body,
                           record->type == RECORD_SAMPLE ? place.in_sample : size - place.from_end);
}

void event_set_name(struct perf_event *event, const char *name, enum name_rank rank);

void events_free(struct perf_events *events);

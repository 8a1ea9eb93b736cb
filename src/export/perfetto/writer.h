/// What the parts of the Perfetto export share. A part is a function that writes one kind of
/// thing, and a line in perfetto.c:
///
///     uint64_t track = perfetto_thread_lane(p, thread, "calls");
///     perfetto_begin(p, track, start, names_of_function(&p->names, &p->trace->code, function));
///     perfetto_end(p, track, end);
///     TRY(outstream_step(&p->stream, done, total));
///
/// Times are on the trace's clock. Perfetto sorts by time, so tracks may be written one after
/// another, but it keeps the order of equal times. The slices of one track must nest. Failure
/// sticks, until outstream_step() reports it.
#pragma once

#include "export/names.h"
#include "export/outstream.h"
#include "export/perfetto/schema.h"
#include "export/protobuf.h"
#include "export/timeline.h"

struct perfetto {
    struct export_job *job;
    const struct weft_trace *trace;
    struct timeline timeline;
    struct names names;
    struct outstream stream;
    struct strbuf *out; ///< The stream's bytes.
    bool has_events;

    uint32_t sequence;
    bool sequence_is_new;
    struct series sent[INTERNED_FIELDS]; ///< By id, the last sequence that has interned it.
    struct strbuf interned;              ///< What the open packet adds to that.
    struct map texts;                    ///< The name of each argument's text, by its address.
    struct map tracks;
};

typedef struct weft_error *perfetto_part(struct perfetto *p);

MUST_CHECK perfetto_part perfetto_write_schedule, perfetto_write_counters, perfetto_write_samples,
    perfetto_write_calls;

// Tracks -----------------------------------------------------------------------------------------

/// Each of these gives a track, and describes it first if it is new. No packet may be open.
uint64_t perfetto_cpu_track(struct perfetto *p, uint32_t cpu);

/// The thread's own track, whose slices are its executions and waits.
uint64_t perfetto_thread_track(struct perfetto *p, uint32_t thread);

/// A further track of the thread, for slices that do not nest with those.
uint64_t perfetto_thread_lane(struct perfetto *p, uint32_t thread, const char *name);

/// The thread's track for one of the trace's `counter_events`.
uint64_t perfetto_counter_track(struct perfetto *p, uint32_t thread, uint32_t event);

/// Perfetto cannot do without ids. Unknown ones are numbers near 2^31, which no system gives out.
uint32_t perfetto_pid(const struct weft_trace *trace, uint32_t thread);
uint32_t perfetto_tid(const struct weft_trace *trace, uint32_t thread);

// Events -----------------------------------------------------------------------------------------

enum perfetto_event_type {
    PERFETTO_BEGIN = 1,
    PERFETTO_END = 2,
    PERFETTO_INSTANT = 3,
    PERFETTO_COUNTER = 4,
};

/// The marks of an open packet, and of the message in it.
struct perfetto_packet {
    size_t packet, message;
};

/// Starts an event, whose `name` is one of `names`, or 0. perfetto_close() ends it.
struct perfetto_packet perfetto_open_event(struct perfetto *p, enum perfetto_event_type type,
                                           uint64_t track, uint64_t time, uint32_t name);

/// Gives the open event an argument, unless the cell is null. `key` is one of `names`.
/// A text must stay at its address, as a table's does.
void perfetto_add_argument(struct perfetto *p, uint32_t key, struct weft_cell cell);

/// Whole events with no arguments. An end belongs to the track's innermost open slice.
void perfetto_begin(struct perfetto *p, uint64_t track, uint64_t time, uint32_t name);
void perfetto_end(struct perfetto *p, uint64_t track, uint64_t time);
void perfetto_count(struct perfetto *p, uint64_t track, uint64_t time, uint64_t value);

// Packets ----------------------------------------------------------------------------------------

/// Starts a sequence of packets, which shares nothing that earlier ones have interned.
void perfetto_start_sequence(struct perfetto *p);

/// Starts a packet, and the message in this field of it.
struct perfetto_packet perfetto_open(struct perfetto *p, uint64_t time, unsigned field);
void perfetto_close(struct perfetto *p, struct perfetto_packet marks);

/// Whether the sequence has yet to intern this id in this field of InternedData. If so, the caller
/// adds it to `interned`. Ids are small numbers.
bool perfetto_is_new(struct perfetto *p, unsigned field, uint64_t id);

/// Interns one of `names` in a field of InternedData, and returns its id there.
uint64_t perfetto_intern_name(struct perfetto *p, unsigned field, uint32_t name);

/// The state that the parts of the CTF reader share.
#pragma once

#include "formats/ctf/session.h"
#include "model/linux_state.h"

enum event_kind {
    EVENT_OTHER,
    EVENT_SWITCH,
    EVENT_WAKING,     ///< In the context of the waker.
    EVENT_WAKING_NEW, ///< In that of the parent, which is never an interrupt.
    EVENT_WOKEN,      ///< In any context.
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_EXIT,
    EVENT_DUMP_START,
    EVENT_DUMP_THREAD,
    EVENT_INTERRUPT_ENTRY,
    EVENT_INTERRUPT_EXIT,
};

enum field_name {
    // What the event is about: the thread that comes in, is woken, is born and so on.
    FIELD_TID,
    FIELD_PID,
    FIELD_NAME,
    // The other thread that it names: the one that leaves, the parent, the tid before an exec.
    FIELD_OTHER_TID,
    FIELD_OTHER_PID,
    FIELD_OTHER_NAME,
    FIELD_STATE,
    FIELD_PRIORITY,
    PAYLOAD_FIELDS,
    // The context in which it happened.
    FIELD_OWN_TID = PAYLOAD_FIELDS,
    FIELD_OWN_PID,
    FIELD_OWN_NAME,
    FIELD_CPU,
    FIELD_FLAGS,
    FIELD_KERNEL_STACK,
    FIELD_USER_STACK,
    FIELD_ABSENT, ///< Is in no event.
    FIELDS,
};

/// What the events of a class mean, and where their fields are.
struct ctf_binding {
    enum event_kind kind;
    const struct known_event *known;
    bool in_kernel;
    bool is_bound; ///< The rest is set when the first event is met.
    struct ctf_field fields[FIELDS];
    size_t counter_count;
    struct ctf_field *counter_fields;
    struct cpu_reading *readings; ///< One for each of those.
};

/// A stream, as the merger sees it.
struct run {
    struct ctf_stream stream;
    struct ctf_clock clock;
    uint64_t origin, plain_cycles; ///< Below that many cycles, a time is their sum with `origin`.
    uint64_t time;                 ///< Of its current event.
    bool in_kernel, has_switches;
    uint64_t loss;     ///< The end of the current packet, in cycles, if events were lost there.
    uint64_t pause;    ///< When tracing stopped, if it did just before the current event.
    uint64_t reported; ///< Bytes that the progress counts already.
};

enum {
    COMM_SIZE = 16,
    KNOWN_THREAD_BITS = 10,
};

/// How the last event to name a thread did so.
struct known_thread {
    uint64_t key, pid;
    uint8_t name[COMM_SIZE];
    uint32_t thread;
};

struct ctf_reader {
    struct builder *builder;
    struct weft_trace *trace;
    struct ctf_session session;
    struct arena arena;
    VEC(struct run) runs;
    uint64_t bytes_done;
    uint32_t cpus; ///< One more than the highest so far.

    bool from_perf;
    const struct ctf_file *switches; ///< A file of the one channel whose switches count, or NULL.
    enum linux_state_form state_form;
    struct map counter_ids;
    bool has_ownerless_readings;
    uint32_t stack_source;
    VEC(uint64_t) addresses;

    bool sees_interrupts;
    VEC(uint32_t) interrupt_depths; ///< By CPU.
    /// Each CPU's kernel events are in one stream, so its interrupts need no merging.
    bool stream_per_cpu;
    struct known_thread known_threads[1 << KNOWN_THREAD_BITS];
};

/// An event that is being reported.
struct ctf_event {
    const struct ctf_binding *binding;
    const struct ctf_stream *stream;
    uint64_t time;
    uint32_t cpu;
};

enum {
    CTF_MOST_CPUS = 1 << 16,
};

static inline uint32_t ctf_cpu(uint64_t number) {
    return number < CTF_MOST_CPUS ? (uint32_t)number : NO_ID;
}

static inline uint64_t ctf_event_number(const struct ctf_event *event, enum field_name name) {
    return ctf_number(&event->stream->decoder, &event->binding->fields[name]);
}

/// A tid or a pid; UNKNOWN if it is absent or impossible.
static inline uint64_t ctf_event_id(const struct ctf_event *event, enum field_name name) {
    uint64_t id = ctf_event_number(event, name);
    return id <= INT32_MAX ? id : UNKNOWN;
}

static inline struct text ctf_event_text(const struct ctf_event *event, enum field_name name) {
    return ctf_text(&event->stream->decoder, &event->binding->fields[name]);
}

// events.c

/// Chooses the channel whose switches count, and marks the classes of events that are wanted.
MUST_CHECK struct weft_error *ctf_choose_events(struct ctf_reader *r);

/// Finds the fields of a class whose layout has been made.
MUST_CHECK struct weft_error *ctf_bind(struct ctf_reader *r, const struct ctf_event_class *event);

/// Whether a file is of the channel whose switches count.
bool ctf_has_switches(const struct ctf_reader *r, const struct ctf_file *file);

// counters.c

/// How many counters a channel's events carry, either of their thread or of their CPU.
size_t ctf_count_counters(const struct ctf_channel *channel, bool of_thread);

/// Adds the model's counters for those, so that they exist, in order, before any event.
MUST_CHECK struct weft_error *ctf_add_counters(struct ctf_reader *r,
                                               const struct ctf_channel *channel, bool of_thread);

MUST_CHECK struct weft_error *ctf_bind_counters(struct ctf_reader *r, struct ctf_binding *binding,
                                                const struct ctf_layout *layout);

/// Fills the binding's readings from the event.
void ctf_read_counters(const struct ctf_event *event);

/// Reports the counters in an event from user space.
void ctf_report_user_event(struct ctf_reader *r, const struct ctf_event *event);

/// Warns of counters that never count, and of readings that have no thread.
MUST_CHECK struct weft_error *ctf_warn_of_counters(struct ctf_reader *r);

// schedule.c

MUST_CHECK struct weft_error *ctf_report_kernel_event(struct ctf_reader *r,
                                                      const struct ctf_event *event);

/// Says that events were lost after the run's last one. `until` is in cycles, or UNKNOWN.
void ctf_report_gap(struct ctf_reader *r, const struct run *run, uint64_t until);

MUST_CHECK struct weft_error *ctf_report_interrupt(struct ctf_reader *r, uint32_t cpu,
                                                   enum event_kind kind);

// stacks.c

/// Reports the call stacks in a switch, which are those of the thread that leaves.
MUST_CHECK struct weft_error *ctf_report_stacks(struct ctf_reader *r, const struct ctf_event *event,
                                                uint32_t thread);

// survey.c

/// Sets `r->state_form`.
MUST_CHECK struct weft_error *ctf_find_state_form(struct ctf_reader *r);

/// Sets the run's `pause` if its current packet is the first since tracing went on again.
MUST_CHECK struct weft_error *ctf_find_pause(struct run *run);

// merge.c

/// Reports the events of all runs, in time order.
MUST_CHECK struct weft_error *ctf_merge(struct ctf_reader *r);

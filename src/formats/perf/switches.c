/// Reports context switches and wake-ups, from switch records and scheduler tracepoints.
#include "formats/perf/reader.h"
#include "model/linux_state.h"

/// The other thread is the one that a CPU-wide record names in its body; its tid is else NO_ID.
ALWAYS_INLINE void report_record(struct perf_reader *r, uint16_t misc, struct stamp stamp,
                                 uint32_t thread, uint32_t other_pid, uint32_t other_tid) {
    if (misc & MISC_SWITCH_OUT) {
        struct switch_out out = {stamp.time, stamp.cpu, thread, END_PREEMPTED};
        if (!(misc & MISC_SWITCH_PREEMPTED))
            out.state = r->knows_preemption ? END_BLOCKED : END_UNKNOWN;
        builder_switch_out(r->builder, &out);
    } else {
        uint32_t replaced =
            other_tid == NO_ID ? NO_ID : perf_thread(r, other_pid, other_tid, &stamp);
        builder_switch_in(r->builder, &(struct switch_in){stamp.time, stamp.cpu, thread, replaced,
                                                          PRIORITY_UNKNOWN});
    }
}

void perf_switch_record(struct perf_reader *r, struct record *record, const struct stamp *stamp) {
    struct cursor other =
        cursor_take(&record->body, record->type == RECORD_SWITCH_CPU_WIDE ? 8 : 0);
    if (!other.overrun && r->evidence == EVIDENCE_RECORDS)
        report_record(r, record->misc, *stamp, perf_thread(r, stamp->pid, stamp->tid, stamp),
                      cursor_peek_u32(&other, 0), cursor_peek_u32(&other, 4));
}

/// The 8 bytes at an offset that is known to lie in the record.
ALWAYS_INLINE struct cursor word_at(const uint8_t *record, uint32_t offset) {
    return (struct cursor){.at = record + offset, .end = record + offset + 8};
}

/// `places` count from the start of the record, and have a task and a time.
ALWAYS_INLINE struct stamp stamp_at(const uint8_t *record, const struct places *places) {
    struct cursor task = word_at(record, places->task);
    struct cursor time = word_at(record, places->time);
    struct cursor cpu = word_at(record, places->cpu < ABSENT ? places->cpu : 0);
    return (struct stamp){.pid = cursor_peek_u32(&task, 0),
                          .tid = cursor_peek_u32(&task, 4),
                          .cpu = places->cpu < ABSENT ? cursor_u32(&cpu) : NO_ID,
                          .time = cursor_u64(&time)};
}

/// They all have one size, which spares most of the work of decoding each.
ALWAYS_INLINE bool take_switches(struct perf_reader *r, struct run **runs, const struct run *end,
                                 uint32_t type) {
    const struct places *own = &r->events.list.items[0].trailer;
    const uint32_t trailer = RECORD_HEADER_SIZE + (type == RECORD_SWITCH_CPU_WIDE ? 8 : 0);
    const struct places places = {.task = trailer + own->task,
                                  .time = trailer + own->time,
                                  .cpu = trailer + own->cpu,
                                  .size = trailer + own->size};
    uint64_t earliest = UNKNOWN;
    uint64_t latest = 0;
    for (struct run *run = *runs; run < end; run++) {
        const uint8_t *record = run->chunk->data + run->position;
        for (const uint8_t *stop = run->chunk->data + run->end; stop - record >= places.size;
             record += places.size) {
            struct cursor header = word_at(record, 0);
            bool same_type = cursor_u32(&header) == type;
            uint16_t misc = cursor_u16(&header);
            struct stamp stamp = stamp_at(record, &places);
            if (!same_type || cursor_u16(&header) != places.size || stamp.time == UNKNOWN)
                break;
            struct cursor other = {record + RECORD_HEADER_SIZE, record + trailer};
            report_record(r, misc, stamp, perf_thread(r, stamp.pid, stamp.tid, &stamp),
                          cursor_peek_u32(&other, 0), cursor_peek_u32(&other, 4));
            earliest = MIN(earliest, stamp.time);
            latest = MAX(latest, stamp.time);
        }
        run->position = (size_t)(record - run->chunk->data);
        *runs = run;
        if (run->position < run->end)
            break;
    }
    if (earliest == UNKNOWN)
        return false;
    builder_note_time(r->builder, earliest);
    builder_note_time(r->builder, latest);
    return true;
}

bool perf_switch_records(struct perf_reader *r, uint32_t type, struct run **run,
                         const struct run *end) {
    const struct perf_event *first = r->events.list.items;
    if (r->evidence != EVIDENCE_RECORDS || !first || r->events.mixed_trailers ||
        first->trailer.task == ABSENT || first->trailer.time == ABSENT)
        return false;
    if (type == RECORD_SWITCH)
        return take_switches(r, run, end, RECORD_SWITCH);
    return type == RECORD_SWITCH_CPU_WIDE && take_switches(r, run, end, RECORD_SWITCH_CPU_WIDE);
}

static uint32_t id_field(const struct perf_event *event, enum field_name name,
                         const struct perf_sample *sample) {
    return (uint32_t)tracepoint_number(event->tracepoint, name, sample->raw);
}

static bool is_switch(const struct perf_event *event) {
    return event->tracepoint && event->tracepoint->kind == TRACEPOINT_SWITCH;
}

uint32_t perf_sample_thread(struct perf_reader *r, const struct perf_event *event,
                            const struct perf_sample *sample) {
    const struct stamp *stamp = &sample->stamp;
    // A tracepoint's ids are kernel-wide, and outlive the task's own.
    uint32_t tid = is_switch(event) ? id_field(event, FIELD_PREV_PID, sample) : NO_ID;
    if (tid == 0)
        return builder_idle_thread(r->builder, stamp->cpu);
    if (tid != NO_ID) {
        uint64_t pid = stamp->pid ? perf_task(r, stamp->pid, NO_ID, stamp->time).pid : UNKNOWN;
        return builder_thread(r->builder, (struct task){pid, tid});
    }
    if (UNLIKELY(stamp->tid == 0 && sample->mode == MODE_USER && !r->survey.in_namespace))
        return perf_thread(r, NO_ID, NO_ID, stamp); // Not idle, but outside the pid namespace.
    return perf_thread(r, stamp->pid, stamp->tid, stamp);
}

/// The thread that a tracepoint's fields name. NO_ID if the trace does not follow that thread.
static uint32_t named_thread(struct perf_reader *r, const struct perf_event *event,
                             const struct perf_sample *sample, enum field_name id_name,
                             enum field_name comm_name) {
    uint32_t tid = id_field(event, id_name, sample);
    if (tid == NO_ID)
        return NO_ID;
    uint32_t thread = builder_find_thread(r->builder, tid);
    if (r->known_cpu_wide || (r->survey.done && !r->survey.per_task))
        thread = tid ? builder_thread(r->builder, (struct task){UNKNOWN, tid})
                     : builder_idle_thread(r->builder, sample->stamp.cpu);
    builder_rename(r->builder, sample->stamp.time, thread,
                   tracepoint_text(event->tracepoint, comm_name, sample->raw));
    return thread;
}

static void report_switch(struct perf_reader *r, const struct perf_event *event,
                          const struct perf_sample *sample, uint32_t thread) {
    const struct stamp *stamp = &sample->stamp;
    struct switch_out out = {stamp->time, stamp->cpu, thread, END_UNKNOWN};
    uint64_t state = tracepoint_number(event->tracepoint, FIELD_PREV_STATE, sample->raw);
    if (state != UNKNOWN)
        out.state =
            linux_end_state(state, r->has_old_states ? LINUX_STATE_RAW_OLD : LINUX_STATE_REPORTED);
    builder_rename(r->builder, stamp->time, thread,
                   tracepoint_text(event->tracepoint, FIELD_PREV_COMM, sample->raw));
    if (r->evidence != EVIDENCE_TRACEPOINT) {
        builder_announce_end(r->builder, thread, out.state);
        return;
    }

    builder_switch_out(r->builder, &out);
    struct switch_in in = {stamp->time, stamp->cpu,
                           named_thread(r, event, sample, FIELD_NEXT_PID, FIELD_NEXT_COMM), thread,
                           PRIORITY_UNKNOWN};
    uint64_t priority = tracepoint_number(event->tracepoint, FIELD_NEXT_PRIO, sample->raw);
    if (priority != UNKNOWN)
        in.priority = (int16_t)priority - LINUX_PRIORITY_BIAS;
    if (in.thread != NO_ID)
        builder_switch_in(r->builder, &in);
}

static void report_wakeup(struct perf_reader *r, const struct perf_event *event,
                          const struct perf_sample *sample, uint32_t thread) {
    uint32_t woken = named_thread(r, event, sample, FIELD_PID, FIELD_COMM);
    if (event->tracepoint->kind == TRACEPOINT_WAKEUP) {
        builder_finish_wake(r->builder, sample->stamp.time, woken);
        return;
    }
    const struct thread *current = &r->trace->threads.items[thread];
    uint64_t flags = tracepoint_number(event->tracepoint, FIELD_COMMON_FLAGS, sample->raw);
    enum waker_kind kind = WAKER_THREAD;
    if (current->tid == NO_ID)
        kind = WAKER_UNKNOWN;
    else if (current->idle || (flags != UNKNOWN && (flags & LINUX_IN_INTERRUPT)))
        kind = WAKER_INTERRUPT;
    builder_wake(r->builder, sample->stamp.time, woken, kind, thread);
}

void perf_schedule(struct perf_reader *r, const struct perf_event *event,
                   const struct perf_sample *sample, uint32_t thread) {
    if (is_switch(event))
        report_switch(r, event, sample, thread);
    else if (event->tracepoint)
        report_wakeup(r, event, sample, thread);
    else if (r->evidence == EVIDENCE_SAMPLES && event == &r->events.list.items[r->switch_event])
        builder_switch_out(r->builder, &(struct switch_out){sample->stamp.time, sample->stamp.cpu,
                                                            thread, END_UNKNOWN});
}

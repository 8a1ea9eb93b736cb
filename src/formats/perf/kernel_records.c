/// Hands each of the kernel's records to its part, and reads those about tasks and losses.
#include "formats/perf/reader.h"

static void count_skipped(struct perf_reader *r, const struct record *record,
                          enum loss_cause cause) {
    builder_loss(r->builder, &(struct loss_event){.cause = cause,
                                                  .count = 1,
                                                  .time = UNKNOWN,
                                                  .cpu = NO_ID,
                                                  .source = NO_ID,
                                                  .offset = record_offset(record)});
}

void perf_skip_unknown(struct perf_reader *r, const struct record *record) {
    count_skipped(r, record, LOSS_UNKNOWN_RECORD);
}

struct weft_error *perf_malformed(struct perf_reader *r, const struct record *record) {
    count_skipped(r, record, LOSS_MALFORMED_RECORD);
    if (r->has_malformed)
        return NULL;
    r->has_malformed = true;
    return builder_damage(r->builder,
                          input_damage(record->chunk->input, record_offset(record),
                                       "a record of type %u and %u bytes does not fit its layout; "
                                       "it and any others like it are counted among the losses",
                                       record->type, record->size));
}

static void read_comm(struct perf_reader *r, struct record *record, const struct stamp *stamp) {
    uint32_t pid = cursor_u32(&record->body);
    uint32_t tid = cursor_u32(&record->body);
    struct text name = cursor_text(&record->body, cursor_left(&record->body));
    if (record->body.overrun || tid == 0 || tid == NO_ID)
        return;
    uint32_t thread = perf_thread(r, pid, tid, stamp);
    if ((record->misc & MISC_COMM_EXEC) && r->reads_per_thread)
        thread = builder_take_over_id(r->builder, thread, stamp->cpu);
    if (record->misc & MISC_COMM_EXEC)
        builder_exec(r->builder, thread);
    builder_rename(r->builder, stamp->time, thread, name);
}

static void read_fork_or_exit(struct perf_reader *r, struct record *record, struct stamp stamp) {
    struct cursor *body = &record->body;
    uint32_t pid = cursor_u32(body);
    uint32_t parent_pid = cursor_u32(body);
    uint32_t tid = cursor_u32(body);
    uint32_t parent_tid = cursor_u32(body);
    uint64_t time = cursor_u64(body);
    if (body->overrun || tid == 0 || tid == NO_ID)
        return;
    if (stamp.time == UNKNOWN && time)
        stamp.time = time;

    if (record->type == RECORD_EXIT) {
        builder_exit(r->builder, stamp.time, stamp.cpu, perf_thread(r, pid, tid, &stamp));
    } else if (record->misc & MISC_FORK_MADE_UP) {
        perf_thread(r, pid, tid, &stamp); // It ran before the recording began.
    } else {
        struct task parent = perf_task(r, parent_pid, parent_tid, stamp.time);
        bool is_known = builder_find_thread(r->builder, parent.tid) != NO_ID;
        // A new process has the mappings of its parent's process, whichever thread forked it.
        uint32_t parent_thread =
            parent_tid && parent_tid != NO_ID && (is_known || parent_pid != parent_tid)
                ? builder_thread(r->builder, parent)
                : NO_ID;
        builder_fork(r->builder, stamp.time, parent_thread, perf_task(r, pid, tid, stamp.time));
    }
}

static void taint(struct perf_reader *r, const struct stamp *stamp, enum quality quality) {
    struct task task = perf_task(r, stamp->pid, stamp->tid, stamp->time);
    builder_taint(r->builder, stamp->cpu, builder_find_thread(r->builder, task.tid), quality);
}

static void read_loss(struct perf_reader *r, struct perf_event *event, struct record *record,
                      const struct stamp *stamp) {
    struct cursor *body = &record->body;
    struct loss_event loss = {.count = 1,
                              .time = stamp->time,
                              .cpu = stamp->cpu,
                              .source = event->sources[event->at_switch],
                              .offset = record_offset(record)};
    if (record->type == RECORD_LOST) {
        cursor_skip(body, 8);
        loss.cause = LOSS_RECORDS;
        loss.count = cursor_u64(body);
        loss.source = NO_ID; // The buffer is shared by all events.
        r->has_lost_records = true;
        taint(r, stamp, QUALITY_UPPER_BOUND);
    } else if (record->type == RECORD_THROTTLE) {
        loss.cause = LOSS_THROTTLED;
        if (event->attr.sample_type & HAS_READ) // The whole group may have stopped counting.
            taint(r, stamp, QUALITY_ESTIMATED);
    } else {
        loss.cause = LOSS_SAMPLES;
        loss.count = record->misc & MISC_LOST_BY_FILTER ? 0 : cursor_u64(body);
        if (stamp->time == UNKNOWN) {
            event->closing_lost = add_known(event->closing_lost, loss.count);
            return;
        }
    }
    if (!body->overrun)
        builder_loss(r->builder, &loss);
}

static struct weft_error *read_side_record(struct perf_reader *r, struct perf_event *event,
                                           struct record *record, struct stamp *stamp) {
    if (stamp->time == 0) // The recorder made the record up.
        stamp->time = UNKNOWN;
    if (r->aux.is_pt) // Code that this record replaces was there until now.
        builder_note_time(r->builder, stamp->time);
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        perf_mmap_record(r, record, stamp);
        break;
    case RECORD_KSYMBOL:
        perf_ksymbol_record(r, record);
        break;
    case RECORD_COMM:
        read_comm(r, record, stamp);
        break;
    case RECORD_FORK:
    case RECORD_EXIT:
        read_fork_or_exit(r, record, *stamp);
        break;
    case RECORD_LOST:
    case RECORD_LOST_SAMPLES:
        read_loss(r, event, record, stamp);
        break;
    case RECORD_THROTTLE:
        read_loss(r, event, record, stamp);
        perf_throttle_record(r, event, record, stamp);
        break;
    case RECORD_UNTHROTTLE:
        perf_throttle_record(r, event, record, stamp);
        break;
    case RECORD_READ:
        perf_read_record(r, event, record, stamp);
        break;
    case RECORD_AUX:
    case RECORD_ITRACE_START:
        return perf_aux_record(r, record, stamp);
    case RECORD_CALLCHAIN_DEFERRED:
        return perf_deferred_record(r, &event->attr, record, stamp);
    default:
        break;
    }
    return NULL;
}

struct weft_error *perf_kernel_record(struct perf_reader *r, struct record *record) {
    if (UNLIKELY(record->type > RECORD_LAST_OF_KERNEL)) {
        perf_skip_unknown(r, record);
        return NULL;
    }
    struct perf_event *event = events_find(&r->events, record);
    if (UNLIKELY(!event))
        return perf_malformed(r, record);

    struct stamp stamp = decode_trailer(event, &record->body);
    if (UNLIKELY(record->body.overrun))
        return perf_malformed(r, record);
    if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE)
        perf_switch_record(r, record, &stamp);
    else
        TRY(read_side_record(r, event, record, &stamp));
    if (UNLIKELY(record->body.overrun))
        return perf_malformed(r, record);
    builder_note_time(r->builder, stamp.time);
    return NULL;
}

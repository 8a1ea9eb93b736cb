#include "model/builder_state.h"

#include <inttypes.h>

const struct loss_description loss_descriptions[LOSS_CAUSES] = {
    [LOSS_RECORDS] = {"lost_records", "record was lost because a buffer was full",
                      "records were lost because a buffer was full",
                      "record with a larger buffer or at a lower rate"},
    [LOSS_PACKETS] = {"lost_packets", "whole packet of events is missing",
                      "whole packets of events are missing",
                      "record with a larger buffer, and copy every file of the trace"},
    [LOSS_BUFFERS] = {"lost_buffers", "whole buffer of events could not be written",
                      "whole buffers of events could not be written",
                      "record with more buffers, or to a faster disk"},
    [LOSS_PAUSE] = {"pauses", "time tracing was stopped and started again",
                    "times tracing was stopped and started again"},
    [LOSS_SAMPLES] = {"lost_samples", "sample was dropped by the kernel or the hardware",
                      "samples were dropped by the kernel or the hardware",
                      "record at a lower rate"},
    [LOSS_THROTTLED] = {"throttled", "time the kernel paused sampling because it cost too much",
                        "times the kernel paused sampling because it cost too much",
                        "record at a lower rate"},
    [LOSS_UNFOLLOWED_THREAD] =
        {"unfollowed_threads", "new thread was not recorded, as it did not inherit the events",
         "new threads were not recorded, as they did not inherit the events",
         "perf does that under --no-inherit, and older ones under :S, so use 'weft record' or -a"},
    [LOSS_MISSED_SWITCH] = {"missed_switches",
                            "context switch is missing, so an execution lacks a start or an end",
                            "context switches are missing, so executions lack a start or an end"},
    [LOSS_UNATTRIBUTED_TIME] =
        {"unattributed_ns",
         "ns on a CPU lies between switches that do not match, and is given to no thread",
         "ns on a CPU lie between switches that do not match, and are given to no thread"},
    [LOSS_COUNTER_FELL] = {"counter_fell", "counter reading fell, so its delta is unknown",
                           "counter readings fell, so their deltas are unknown"},
    [LOSS_UNATTRIBUTED_READ] = {"unattributed_counts",
                                "counter delta spans several threads, and is given to none",
                                "counter deltas span several threads, and are given to none"},
    [LOSS_CORRUPT_COUNTERS] = {"corrupt_counters",
                               "execution has no counts, as its counters were corrupted",
                               "executions have no counts, as their counters were corrupted",
                               "stop other programs that use the counters"},
    [LOSS_FILTERED_SWITCH] = {"filtered_switches",
                              "context switch names a thread that was filtered out of the trace, "
                              "and that gets no execution",
                              "context switches name threads that were filtered out of the trace, "
                              "and those get no executions",
                              "use the unfiltered trace to see them"},
    [LOSS_UNDEFINED_STACK] =
        {"undefined_stacks",
         "part of a stack is missing, as the trace lacks the definition of its key",
         "parts of stacks are missing, as the trace lacks the definitions of their keys"},
    [LOSS_DAMAGED_BUFFER] = {"damaged_buffers", "buffer is damaged, and was skipped",
                             "buffers are damaged, and were skipped"},
    [LOSS_MALFORMED_RECORD] = {"malformed_records",
                               "record does not fit its layout, and was skipped",
                               "records do not fit their layout, and were skipped"},
    [LOSS_UNKNOWN_RECORD] = {"unknown_records", "record of an unknown type was skipped",
                             "records of unknown types were skipped"},
    [LOSS_UNKNOWN_EVENT] = {"unknown_events", "event has no name, and goes by its number",
                            "events have no name, and go by their numbers"},
    [LOSS_UNREAD_BYTES] = {"unread_bytes", "byte after the damage could not be read",
                           "bytes after the damage could not be read"},
    [LOSS_PT_OVERFLOW] = {"pt_overflows", "time the processor dropped Intel PT packets",
                          "times the processor dropped Intel PT packets",
                          "trace less, with address filters or without cycle counts"},
    [LOSS_PT_DATA] = {"pt_lost_data", "time Intel PT data was lost because a buffer was full",
                      "times Intel PT data was lost because a buffer was full",
                      "record with a larger buffer, as with 'perf record -m,64M'"},
    [LOSS_PT_NO_CODE] = {"pt_missing_code",
                         "time traced instructions are missing, as their code is not at hand",
                         "times traced instructions are missing, as their code is not at hand",
                         "supply every traced file, and see 'weft instructions' for the addresses"},
    [LOSS_PT_DECODING] =
        {"pt_decoding_errors",
         "time traced instructions are missing, as the packets could not be followed",
         "times traced instructions are missing, as the packets could not be followed",
         "see 'weft instructions' for where; missing or changed code causes this"},
    [LOSS_PT_BAD_PACKET] =
        {"pt_bad_packets", "Intel PT packet is corrupt, and the rest of its block was skipped",
         "Intel PT packets are corrupt, and the rest of their blocks was skipped",
         "see 'weft instructions' for where"},
    [LOSS_PT_UNATTRIBUTED] = {"pt_unattributed_bytes",
                              "byte of Intel PT data belongs to no thread that was traced",
                              "bytes of Intel PT data belong to no thread that was traced"},
};

void builder_loss(struct builder *b, const struct loss_event *event) {
    struct weft_trace *trace = b->trace;
    if (!event->count)
        return;
    uint32_t id = map_intern(&b->loss_ids, key_of_pair(event->cpu, event->source), event->cause);
    struct loss first = {.cause = event->cause,
                         .cpu = event->cpu,
                         .source = event->source,
                         .first_time = UNKNOWN,
                         .last_time = UNKNOWN,
                         .offset = event->offset};
    if (!check(b, id != NO_ID && (id < trace->losses.count || vec_push(&trace->losses, first))))
        return;

    struct loss *loss = &trace->losses.items[id];
    loss->count = add_known(loss->count, event->count);
    loss->first_time = MIN(loss->first_time, event->time);
    loss->last_time = later_time(loss->last_time, event->time);
}

void count_loss(struct builder *b, enum loss_cause cause, uint64_t time, uint32_t cpu) {
    builder_loss(b, &(struct loss_event){.cause = cause,
                                         .count = 1,
                                         .time = time,
                                         .cpu = cpu,
                                         .source = NO_ID,
                                         .offset = UNKNOWN});
}

struct weft_error *losses_finish(struct builder *b) {
    struct weft_trace *trace = b->trace;
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++) {
        uint64_t count = trace_loss_count(trace, cause);
        const struct loss_description *description = &loss_descriptions[cause];
        struct error_context context = {.file = trace->path, .remedy = description->remedy};
        if (count && description->remedy)
            TRY(builder_warn(b, error_create(WEFT_ERROR_INEXACT, &context, "%" PRIu64 " %s", count,
                                             loss_what(cause, count))));
    }
    return NULL;
}

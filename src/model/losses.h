/// The count of everything that was lost, skipped or left unattributed, by cause.
#pragma once

#include "base/base.h"

enum loss_cause {
    LOSS_RECORDS,
    LOSS_PACKETS,
    LOSS_BUFFERS,
    LOSS_PAUSE,
    LOSS_SAMPLES,
    LOSS_THROTTLED,
    LOSS_UNFOLLOWED_THREAD,
    LOSS_MISSED_SWITCH,
    LOSS_UNATTRIBUTED_TIME,
    LOSS_COUNTER_FELL,
    LOSS_UNATTRIBUTED_READ,
    LOSS_CORRUPT_COUNTERS,
    LOSS_FILTERED_SWITCH,
    LOSS_UNDEFINED_STACK,
    LOSS_DAMAGED_BUFFER,
    LOSS_MALFORMED_RECORD,
    LOSS_UNKNOWN_RECORD,
    LOSS_UNKNOWN_EVENT,
    LOSS_UNREAD_BYTES,
    LOSS_PT_OVERFLOW,
    LOSS_PT_DATA,
    LOSS_PT_NO_CODE,
    LOSS_PT_DECODING,
    LOSS_PT_BAD_PACKET,
    LOSS_PT_UNATTRIBUTED,
    LOSS_CAUSES,
};

struct loss_description {
    const char *name;          ///< An identifier.
    const char *one, *several; ///< What follows the count in a sentence.
    const char *remedy;        ///< If set, the loss is worth a warning.
};

extern const struct loss_description loss_descriptions[LOSS_CAUSES];

static inline const char *loss_what(enum loss_cause cause, uint64_t count) {
    return count == 1 ? loss_descriptions[cause].one : loss_descriptions[cause].several;
}

/// All losses of one cause on one CPU and in one source.
struct loss {
    enum loss_cause cause;
    uint32_t cpu, source;
    uint64_t count;
    uint64_t first_time, last_time;
    uint64_t offset; ///< In the input, of the first one.
};

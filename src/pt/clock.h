/// Follows the time stamp counter through the timing packets of a stream.
#pragma once

#include "model/pt_recording.h"
#include "pt/packet.h"

struct pt_clock {
    uint64_t tsc;     ///< UNKNOWN until a TSC packet.
    uint64_t aligned; ///< The TSC at the MTC from which `periods` counts; UNKNOWN until a TMA.
    uint32_t periods;
    uint32_t spare_cycles; ///< What the last CYC left over, times the non-turbo ratio.
    uint8_t mtc;           ///< The last one's payload.
    uint8_t core_ratio;    ///< Core cycles per bus clock; 0 if unknown.
};

#define CLOCK_UNSET ((struct pt_clock){.tsc = UNKNOWN, .aligned = UNKNOWN})

/// Applies any packet. Returns whether it gave the time. `reference` is the stream's.
bool clock_advance(struct pt_clock *clock, const struct packet *packet,
                   const struct pt_rates *rates, uint64_t reference);

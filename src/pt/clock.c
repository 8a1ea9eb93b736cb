#include "pt/clock.h"

enum {
    TSC_PACKET_BITS = 56,
    TMA_BITS = 16,
    MTC_BITS = 8,
};

/// The value with these low bits that is nearest to the reference.
static uint64_t whole_tsc(uint64_t low, uint64_t reference) {
    const uint64_t period = (uint64_t)1 << TSC_PACKET_BITS;
    if (reference == UNKNOWN || reference < period / 2)
        return low;
    uint64_t least = reference - period / 2;
    return least + ((low - least) & (period - 1));
}

static uint64_t crystal_to_tsc(const struct pt_rates *rates, uint64_t ticks) {
    return share_of(ticks, rates->ctc_numerator, rates->ctc_denominator);
}

static void align(struct pt_clock *clock, const struct packet *tma, const struct pt_rates *rates) {
    if (clock->tsc == UNKNOWN || !rates->ctc_numerator || !rates->ctc_denominator)
        return;
    uint64_t since_mtc = tma->value & ((1U << rates->mtc_shift) - 1);
    clock->aligned = clock->tsc - tma->extra - crystal_to_tsc(rates, since_mtc);
    clock->mtc = (uint8_t)(tma->value >> rates->mtc_shift);
    clock->periods = 0;
}

static bool count_periods(struct pt_clock *clock, uint8_t mtc, const struct pt_rates *rates) {
    if (clock->aligned == UNKNOWN)
        return false;
    // A TMA has too few bits to give the whole payload of a slow MTC.
    unsigned bits =
        clock->periods ? MTC_BITS : (unsigned)MIN(MTC_BITS, TMA_BITS - rates->mtc_shift);
    clock->periods += (unsigned)(mtc - clock->mtc) & ((1U << bits) - 1);
    clock->mtc = mtc;
    uint64_t tsc =
        clock->aligned + crystal_to_tsc(rates, (uint64_t)clock->periods << rates->mtc_shift);
    clock->tsc = MAX(clock->tsc, tsc);
    clock->spare_cycles = 0;
    return true;
}

static bool count_cycles(struct pt_clock *clock, uint64_t cycles, const struct pt_rates *rates) {
    if (clock->tsc == UNKNOWN || !clock->core_ratio || !rates->non_turbo_ratio)
        return false;
    uint64_t scaled = cycles * rates->non_turbo_ratio + clock->spare_cycles;
    clock->tsc = add_known(clock->tsc, scaled / clock->core_ratio);
    clock->spare_cycles = (uint32_t)(scaled % clock->core_ratio);
    return true;
}

bool clock_advance(struct pt_clock *clock, const struct packet *packet,
                   const struct pt_rates *rates, uint64_t reference) {
    switch (packet->type) {
    case PACKET_TSC:
        *clock = (struct pt_clock){.tsc = whole_tsc(packet->value, reference),
                                   .aligned = UNKNOWN,
                                   .core_ratio = clock->core_ratio};
        return true;
    case PACKET_TMA:
        align(clock, packet, rates);
        return false;
    case PACKET_MTC:
        return count_periods(clock, (uint8_t)packet->value, rates);
    case PACKET_CYC:
        return count_cycles(clock, packet->value, rates);
    case PACKET_CBR:
        clock->core_ratio = (uint8_t)packet->value;
        return false;
    default:
        return false;
    }
}

/// What a trace holds of Intel Processor Trace, as its reader found it. `src/pt` decodes it.
#pragma once

#include "base/vec.h"

/// The thread that was running when tracing started on a CPU.
struct pt_start {
    uint64_t time;
    uint32_t thread;
};

/// The packets of one CPU, or of one thread.
struct pt_stream {
    VEC(uint8_t) bytes;
    VEC(size_t) gaps;   ///< The offsets before which bytes were lost, in rising order.
    uint32_t cpu;       ///< NO_ID in the stream of a thread.
    uint32_t thread;    ///< NO_ID in the stream of a CPU. A kernel bundle has both.
    uint64_t reference; ///< A TSC near its own, for the top byte that packets lack; or UNKNOWN.
    VEC(struct pt_start) starts;
};

/// Turns the time stamp counter into the trace's nanoseconds. `mult` is 0 if that is unknown.
struct tsc_conversion {
    uint64_t zero;
    uint32_t mult;
    uint16_t shift; ///< Below 64.
};

/// What MTC and CYC packets count. A bundle has them as the optional object `clockRates`, with the
/// keys `mtcShift`, `tscPerCtcNumerator`, `tscPerCtcDenominator` and `nonTurboRatio`.
struct pt_rates {
    uint32_t ctc_numerator, ctc_denominator; ///< TSC ticks per crystal tick; 0 if unknown.
    uint8_t mtc_shift;                       ///< An MTC comes every 2^this crystal ticks; below 16.
    uint8_t non_turbo_ratio;                 ///< TSC ticks per bus clock; 0 if unknown.
};

struct pt_cpu_info {
    bool known, is_intel;
    uint32_t family, model, stepping;
};

struct pt_recording {
    VEC(struct pt_stream) streams;
    struct tsc_conversion conversion;
    struct pt_rates rates;
    struct pt_cpu_info cpu_info;
    const char *kcore;     ///< The path of a copy of the running kernel's code, or NULL.
    bool is_kernel_bundle; ///< Process 1 stands for the kernel, with a thread for each CPU.
    bool lists_threads;    ///< Only the threads below were traced, not all.
    VEC(uint32_t) threads; ///< In the order of a bundle's description.

    struct pt_images *images; ///< See model/pt_images.h.

    struct pt_index *index; ///< What decoding found: see pt/pt.h.
    void (*destroy_index)(struct pt_index *index);
};

void pt_recording_free(struct pt_recording *pt);

/// UNKNOWN if either the TSC or the conversion is. The arithmetic wraps, as the kernel's does.
static inline uint64_t tsc_to_ns(const struct tsc_conversion *c, uint64_t tsc) {
    if (!c->mult || tsc == UNKNOWN)
        return UNKNOWN;
    uint64_t low = tsc & (((uint64_t)1 << c->shift) - 1);
    return c->zero + (tsc >> c->shift) * c->mult + ((low * c->mult) >> c->shift);
}

static inline uint64_t ns_to_tsc(const struct tsc_conversion *c, uint64_t ns) {
    if (!c->mult || ns == UNKNOWN)
        return UNKNOWN;
    uint64_t time = ns - c->zero;
    return ((time / c->mult) << c->shift) + ((time % c->mult) << c->shift) / c->mult;
}

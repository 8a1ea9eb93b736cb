/// What the files of the Intel PT writer share.
#pragma once

#include "base/strbuf.h"
#include "base/vec.h"
#include "support/pt_writer.h"

enum {
    PTW_TIME_SHIFT = 31,
    PTW_TIME_MULT = 1 << 30,
    PTW_TICKS_PER_CTC = 100,
    PTW_MTC_SHIFT = 3,
    PTW_BUS_RATIO = 20, ///< The core runs at the TSC's rate, so a cycle is a tick.
    PTW_RETURNS = 64,
};

/// Above 2^63, as on real machines.
#define PTW_TIME_ZERO (1000000000 - PTW_FIRST_TSC / 2)

/// The packets of one CPU or thread, and the state of the processor that writes them.
struct ptw_stream {
    uint32_t id;
    const struct ptw_options *options;
    struct strbuf bytes;
    VEC(size_t) ends; ///< Of each packet.
    size_t last_psb;
    uint64_t tsc, last_cyc, last_address;
    unsigned bits;
    bool enabled;
    uint64_t outcomes;
    unsigned outcome_count, other_count;
    uint64_t returns[PTW_RETURNS];
    size_t return_top, return_count;
};

/// Lets time pass until `tsc`.
void ptw_stream_wait(struct ptw_stream *s, uint64_t tsc);

/// Starts a PSB block. `address` is that of the next instruction.
void ptw_stream_sync(struct ptw_stream *s, uint64_t address, unsigned bits);

/// Traces one instruction, after which comes the one at `next`. Returns whether it took a packet.
bool ptw_stream_step(struct ptw_stream *s, const struct ptw_step *step, uint64_t next,
                     unsigned bits);

/// Enters the kernel before the instruction at `address`.
void ptw_stream_interrupt(struct ptw_stream *s, uint64_t address);

void ptw_stream_overflow(struct ptw_stream *s, uint64_t resume_address);

struct ptw_thread {
    int32_t pid, tid;
    const struct ptw_run *run;
    size_t done;
    uint64_t free_tsc;
    size_t overflow_at, overflow_lost;
    VEC(struct ptw_instruction) truth;
};

struct ptw_switch {
    uint64_t tsc;
    uint32_t cpu;
    int32_t pid, tid;
    bool out;
};

struct ptw {
    struct ptw_options options;
    struct ptw_thread threads[16];
    size_t thread_count;
    struct ptw_stream streams[16];
    size_t stream_count;
    uint64_t cpu_free_tsc[PW_CPUS];
    VEC(struct ptw_switch) switches;
    struct ptw *older;
};

/// Whether no earlier thread is of the same process.
static inline bool ptw_leads_process(const struct ptw *w, size_t thread) {
    for (size_t i = 0; i < thread; i++)
        if (w->threads[i].pid == w->threads[thread].pid)
            return false;
    return true;
}

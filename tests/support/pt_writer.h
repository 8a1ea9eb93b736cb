/// Writes Intel PT traces for tests, sharing no code with the decoder: a program is single-stepped,
/// and libipt encodes what a processor would have said about that run.
///
///     struct ptw *w = ptw_new(.per_cpu = true);
///     ptw_thread(w, 10, 11, ptw_example(64));
///     ptw_execute(w, 11, 0, 500);     // 500 instructions on CPU 0,
///     ptw_execute(w, 11, 3, PTW_ALL); // and the rest on CPU 3.
///     const char *path = ptw_save_bundle(w);
///
/// Without libipt, ptrace or an x86-64 machine these skip the test. All is freed at exit.
#pragma once

#include "support/perf_writer.h"

// Runs -------------------------------------------------------------------------------------------

enum ptw_flow {
    PTW_OTHER, ///< Direct jumps too.
    PTW_TAKEN,
    PTW_NOT_TAKEN,
    PTW_CALL,
    PTW_INDIRECT_CALL,
    PTW_INDIRECT_JUMP,
    PTW_RETURN,
    PTW_SYSTEM_CALL,
};

struct ptw_step {
    uint64_t address;
    uint64_t return_address; ///< Of a call.
    enum ptw_flow flow;
};

/// The true sequence of a program's instructions. A string instruction with `rep` is one.
struct ptw_run {
    const char *path;
    unsigned bits;
    const struct ptw_step *steps;
    size_t count;
};

/// Where every program's ELF header lies. An address less this is its offset in the file.
#define PTW_LOAD_ADDRESS 0x400000

/// Builds `source` as the static program `name`, with debug information and no C library, and
/// steps through it. It defines `int main(void)`, and may use `system_call(number)`. `bits` is 32
/// or 64; `flags` are for the compiler. A name is built and run only once.
const struct ptw_run *ptw_program(const char *name, unsigned bits, const char *flags,
                                  const char *source);

/// Some thousands of instructions: loops, recursion 80 deep, calls through pointers, a jump table,
/// a tail call, inlined code, system calls, `rep stosb` and a call to the next instruction.
const struct ptw_run *ptw_example(unsigned bits);

/// The address of a symbol, according to nm.
uint64_t ptw_symbol(const struct ptw_run *run, const char *name);

// Encoding ---------------------------------------------------------------------------------------

/// The clock starts here, which is 1 s on perf's clock. An instruction takes 2 ticks, or 1 ns.
#define PTW_FIRST_TSC (1ULL << 40)
/// The time from a switch-in to the first instruction, and from the last to the switch-out.
#define PTW_SWITCH_NS 1000

static inline uint64_t ptw_ns(uint64_t tsc) {
    return 1000000000 + (tsc - PTW_FIRST_TSC) / 2;
}

struct ptw_options {
    bool per_cpu; ///< A stream for each CPU, not for each thread. Implies `tsc`.
    bool no_return_compression;
    size_t psb_period;  ///< In bytes; 2048 by default.
    bool psb_at_switch; ///< Each execution starts a PSB block, without which LLDB loses it.
    bool tsc;           ///< In each PSB, and wherever tracing starts.
    bool mtc;           ///< Every 800 ticks. Implies `tsc`.
    bool cyc;           ///< Before each packet of control flow. Implies `tsc`.
    bool tsc_in_psb_only;
    bool long_tnt;
    bool full_addresses;    ///< No address is compressed.
    bool other_packets;     ///< Packets that say nothing of control flow lie between the others.
    size_t interrupt_every; ///< In instructions; 0 for never.
};

struct ptw;

struct ptw *ptw_create(struct ptw_options options);
#define ptw_new(...) ptw_create((struct ptw_options){__VA_ARGS__})

/// Adds a thread that will do `run`. The threads of one process run one program.
void ptw_thread(struct ptw *w, int32_t pid, int32_t tid, const struct ptw_run *run);

#define PTW_ALL SIZE_MAX

/// One execution of at most `count` instructions, which starts as soon as both the thread and the
/// CPU are free. CPUs are below PW_CPUS. A tid that was never added runs untraced.
void ptw_execute(struct ptw *w, int32_t tid, uint32_t cpu, size_t count);

/// The processor will lose `lost` instructions of the thread, from the first packet after step
/// number `at` of its run.
void ptw_overflow(struct ptw *w, int32_t tid, size_t at, size_t lost);

struct ptw_instruction {
    uint64_t address, tsc;
    uint32_t cpu;
};

struct ptw_truth {
    const struct ptw_instruction *items;
    size_t count;
};

/// What a decoder should find for a thread: all that it executed, less what overflows lost.
struct ptw_truth ptw_truth(struct ptw *w, int32_t tid);

/// The packets of a CPU, or of a tid unless the writer is per CPU.
struct pw_bytes ptw_packets(struct ptw *w, uint32_t id);

/// Appends bytes to those packets.
void ptw_append(struct ptw *w, uint32_t id, struct pw_bytes bytes);

// Files ------------------------------------------------------------------------------------------

/// Writes an LLDB bundle into the scratch folder, and returns the path of its `trace.json`. Beside
/// that are ID.pt, CPU.switches and a copy of each program, whose system path is /opt/NAME.
const char *ptw_save_bundle(struct ptw *w);

/// The same for a per-CPU writer, with the first thread's program as the kernel.
const char *ptw_save_kernel_bundle(struct ptw *w);

/// Writes perf.data. A thread's name is that of its program. Each stream is cut into AUXTRACE
/// records of about `piece` bytes, or is one record if that is 0.
const char *ptw_save_perf(struct ptw *w, size_t piece);

/// The same, unsaved, so that a test can add records. Event 0 is PT; event 1 has the side records.
struct pw *ptw_perf(struct ptw *w, struct pw_options options, size_t piece);

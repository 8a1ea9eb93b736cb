/// The model that every format is read into, and every analysis works on. It is immutable once
/// the builder has finished it.
///
/// Things refer to each other by 32-bit ids, which are indexes. Times are nanoseconds on the
/// trace's own clock. What the trace does not establish is UNKNOWN, NO_ID or NULL.
#pragma once

#include "model/code.h"
#include "model/events.h"
#include "model/losses.h"
#include "model/pt_recording.h"
#include "model/schedule.h"

#include "base/strpool.h"

/// Whether cores ran two threads at a time.
enum smt {
    SMT_UNKNOWN,
    SMT_OFF,
    SMT_ON,
};

struct cpu_place {
    uint32_t package, core;
};

/// Where and how the trace was recorded.
struct machine {
    const char *host, *system, *release, *architecture, *cpu_name, *cpu_id;
    const char *recorder, *command_line;
    bool command_line_guessed;
    const char *target; ///< The command line of the process that it was recorded for.
    uint32_t cpus;
    enum smt smt;
    const struct cpu_place *places; ///< By CPU, for as many as the trace says.
    size_t place_count;
    bool monotonic_clock; ///< Times are those of CLOCK_MONOTONIC.
};

/// How a user of the trace's system records what a trace lacks. Each is a remedy: "record with...".
struct recording_advice {
    const char *for_switches, *for_samples, *for_stacks, *for_counters, *for_wakeups;
    const char *for_cpus;        ///< NULL if the format always has them.
    const char *for_wait_stacks; ///< NULL if the format cannot have them.
    const char *for_interrupts;  ///< Needed only by a reader that sets `guesses_wakers`.
};

struct process {
    uint32_t pid;
    uint32_t parent;      ///< A process.
    uint32_t main_thread; ///< The one whose tid is the pid, or else the first that was seen.
    bool is_target;       ///< The trace was recorded for it or for an ancestor.
};

enum {
    CACHED_THREADS = 2048, ///< With more than these, it pays to prefetch what is kept by thread.
};

/// A tid and a birth, since tids are reused. Whatever has no tid belongs to a thread whose `tid`
/// is NO_ID, one for each process, so every sample and execution has a thread.
struct thread {
    uint32_t tid;
    uint32_t process;
    uint64_t birth, exit;
    uint64_t blocked_until; ///< After its last execution: a wake-up, or the first unseen switches.
    uint32_t first_name, name_count; ///< A range of the trace's `thread_names`, oldest first.
    bool idle;       ///< It runs when a CPU has no work. Most systems have one each.
    bool local_id;   ///< `tid` is a pid namespace's, although others in the trace are the kernel's.
    bool unfollowed; ///< Only its birth was recorded, so what it did is unknown.
};

/// A thread's first name also holds before its time.
struct thread_name {
    uint32_t thread;
    uint32_t order; ///< Among all names, to keep those of equal time apart.
    uint64_t time;
    const char *name;
};

enum mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
};

enum {
    SAMPLE_MODE_MASK = 7,
    SAMPLE_HAS_CHAIN = 8,         ///< A call chain was recorded, whether or not it was loaded.
    SAMPLE_BY_FRAME_POINTER = 16, ///< Its user part was walked by frame pointers.
};

/// In time order.
struct samples {
    size_t count;
    struct series time, cpu, thread, source, weight, address, execution;
    struct series stack; ///< Its leaf is the sampled address. Unknown with WEFT_SKIP_CODE.
    struct series flags; ///< The mode, and the bits above.
    /// The part of a group delta since the execution began, where that is not all of `weight`.
    struct series weight_in_execution;
};

struct weft_trace {
    const char *path, *format;
    const char *variant;     ///< Of the format: "pipe mode, zstd records".
    const char *compression; ///< Of the input as a whole.
    struct machine machine;
    const struct recording_advice *advice;
    const char *why_no_tids; ///< Set if the trace cannot tell the threads of a process apart.
    uint64_t start, end;     ///< The times of the first and last event.
    bool guesses_wakers; ///< A waker may be only the thread that an untraced interrupt landed on.
    unsigned skipped;    ///< Bits of enum weft_skip: what was not loaded.
    bool folds_inlined;  ///< Inlined code counts as the function that holds it.

    VEC(struct process) processes;
    bool has_target; ///< Among them.
    VEC(struct thread) threads;
    VEC(struct thread_name) thread_names;

    VEC(struct source) sources;
    struct event_list source_events;
    struct samples samples;

    VEC(struct counter) counters;
    struct event_list counter_events;
    struct executions executions;
    VEC(struct tally) tallies;

    struct pt_recording pt;

    struct code code;
    VEC(struct loss) losses;
    struct warnings warnings;

    struct strpool strings; ///< Holds every name, so equal names have equal pointers.
    struct arena arena;
};

/// Accepts NULL.
void trace_destroy(struct weft_trace *trace);

static inline void trace_cleanup(struct weft_trace **trace) {
    trace_destroy(*trace);
}

/// The id in `thread_names` of the thread's name at a time; at UNKNOWN, of its last name.
uint32_t trace_name_id(const struct weft_trace *trace, uint32_t thread, uint64_t time);

/// That name itself, or NULL.
const char *trace_thread_name(const struct weft_trace *trace, uint32_t thread, uint64_t time);

static inline uint32_t trace_pid(const struct weft_trace *trace, uint32_t thread) {
    uint32_t process = trace->threads.items[thread].process;
    return process == NO_ID ? NO_ID : trace->processes.items[process].pid;
}

/// All losses of one cause.
uint64_t trace_loss_count(const struct weft_trace *trace, enum loss_cause cause);

/// The sample's own CPU, or else that of its execution.
static inline uint32_t sample_cpu(const struct weft_trace *trace, uint32_t sample) {
    uint32_t cpu = series_id(&trace->samples.cpu, sample);
    if (cpu != NO_ID)
        return cpu;
    return series_id(&trace->executions.cpu, series_id(&trace->samples.execution, sample));
}

static inline struct gap execution_gap(const struct weft_trace *trace, uint32_t id) {
    const struct executions *all = &trace->executions;
    if (execution_follows_unseen(all, id))
        return (struct gap){UNKNOWN, series_get(&all->woken, id)};
    uint32_t previous = series_id(&all->previous, id);
    struct gap gap = gap_after(series_get(&all->end, previous), execution_end_state(all, previous),
                               series_get(&all->woken, id));
    if (previous == NO_ID && gap.ready == UNKNOWN) // A new thread is born ready.
        gap.ready = trace->threads.items[series_id(&all->thread, id)].birth;
    return gap;
}

/// The count of one of `counter_events` in an execution, or UNKNOWN.
static inline uint64_t execution_count(const struct weft_trace *trace, uint32_t execution,
                                       uint32_t event) {
    uint64_t count = UNKNOWN;
    const struct counter *counters = trace->counters.items;
    for (uint32_t id = trace->counter_events.list.items[event].counter; id != NO_ID;
         id = counters[id].next)
        count = add_known(count, series_get(&counters[id].deltas, execution));
    return count;
}

static inline enum mode sample_mode(const struct samples *samples, uint32_t sample) {
    return (enum mode)(series_get(&samples->flags, sample) & SAMPLE_MODE_MASK);
}

/// How many samples a stored one counts as. Each traced instruction is one, however many of them
/// loading has merged, which depends on what it skips.
static inline uint64_t sample_occurrences(const struct weft_trace *trace, uint32_t sample) {
    const struct samples *all = &trace->samples;
    bool is_traced = trace->sources.items[series_id(&all->source, sample)].is_traced;
    return UNLIKELY(is_traced) ? series_get(&all->weight, sample) : 1;
}

/// The sum of sample_occurrences() over the trace.
uint64_t trace_count_samples(const struct weft_trace *trace);

/// Whether the sample's stack skips the caller of its innermost user function, which had no frame.
bool sample_lacks_caller(const struct weft_trace *trace, uint32_t sample);

/// "user", "kernel" and so on; NULL for MODE_UNKNOWN.
const char *mode_name(enum mode mode);

enum {
    SAMPLE_SERIES = 10,
    EXECUTION_SERIES = 14,
};

/// Lists every series, for what has to be done to each.
void samples_list_series(struct samples *samples, struct series *list[SAMPLE_SERIES]);
void executions_list_series(struct executions *executions, struct series *list[EXECUTION_SERIES]);

/// The builder's state, shared by its trackers. Readers use model/builder.h.
#pragma once

#include "base/map.h"
#include "model/address_space.h"
#include "model/builder.h"

/// Beside each of the trace's threads.
struct thread_state {
    const char *name;
    uint32_t parent;
    bool active; ///< It has a sample or an execution.

    uint32_t running;   ///< Its execution that has not ended, or NO_ID.
    uint32_t displaced; ///< Plus one: the latest that it left without a switch-out.
    uint32_t last;      ///< Its latest execution.
    uint32_t cpu;       ///< Of `running`.
    uint64_t since;     ///< The start of `running`.
    uint64_t on_cpu;    ///< The length of all earlier executions.
    enum end_state announced_end;
    bool read_at_exit;        ///< No final total holds anything more of it.
    uint64_t counted_at_exit; ///< For how long its groups counted since their last switches.

    uint64_t woken;
    enum waker_kind waker_kind;
    uint32_t waker;
    bool woken_early; ///< A wake-up by `waker` began before the thread had left its CPU.
};

/// Beside each of the trace's processes.
struct process_state {
    uint64_t pid;
    struct address_space space;
    const char *jitdump;
};

/// A running total, as one kind of reading last saw it.
struct gauge_view {
    uint64_t value, time;
    uint64_t on_cpu; ///< The reading thread's time on a CPU until then.
    uint32_t thread, execution;
};

enum view {
    SWITCH_VIEW,
    SAMPLE_VIEW,
};

struct gauge {
    struct gauge_view views[2];
};

struct cpu_total {
    uint64_t value;
    bool is_base; ///< It was read at the last switch, and can be trusted.
};

/// What builder_switch() last saw on a CPU.
struct cpu_chain {
    bool is_linked; ///< There was a switch, at `time`, and it began `execution`.
    bool lost_events;
    bool is_blind; ///< Switches may be missing at any time since then.
    uint32_t execution;
    uint64_t time;
    VEC(struct cpu_total) totals;
};

struct blind_spell {
    uint64_t from, to;
};

/// What builder_read_in_thread() last saw of a counter.
struct thread_total {
    uint64_t gauge, value, time;
    uint32_t tally; ///< That ends at this reading, or NO_ID.
};

/// The part of an execution that a delta covers.
struct piece {
    uint32_t execution;
    uint64_t length;
};

enum {
    RECENT_MAPPINGS = 4096,
    CHAIN_BATCH_SIZE = 64,
    CHAIN_KEYS = 64,
    CPU_LIMIT = 1 << 16, ///< Larger numbers are taken as unknown.
    FEW_COUNTERS = 256,
    MOST_COUNTERS_IN_TRACE = 4096,
    MOST_SOURCES = 1 << 14,
    MOST_PAUSES = 4096,
};

/// A zeroed entry is empty.
struct cached_thread {
    struct task task;
    uint32_t entry; ///< The thread plus one.
};

/// A mapping in one version of an address space. A zeroed entry is empty.
struct recent_mapping {
    uint64_t start, size, bias;
    uint32_t module, version;
};

/// The address spaces of one thread at one time.
struct saved_spaces {
    struct address_space kernel, user;
};

/// Stands for a chain of callers in `chain_stacks`.
struct fingerprint {
    uint64_t key;
    uint32_t subkey;
};

/// A chain on its way to being a stack.
struct chain_lookup {
    struct address_space space;            ///< Its version is NO_ID if the chain has none.
    struct fingerprint print, trunk_print; ///< Of all its callers, and of the outer ones.
    size_t inside_trunk; ///< `callers_left` at the end of a trunk that is yet to be remembered.
    uint32_t stack;      ///< Of the frames so far, from the root down.
    uint32_t frame;      ///< The next one.
    uint32_t sample;
    size_t callers_left, first_address;
    bool by_frame_pointer, is_new;
};

/// The samples that wait for their stacks.
struct chain_batch {
    struct chain_lookup lookups[CHAIN_BATCH_SIZE];
    size_t count;
    VEC(uint64_t) addresses;
};

struct builder {
    struct weft_trace *trace;
    struct progress progress;
    bool strict, out_of_memory;
    bool is_settled, expect_pt;
    struct weft_error *refusal; ///< The limit that has set `out_of_memory`, if one has.
    uint64_t stored_size;       ///< Of the input, or UNKNOWN.

    VEC(struct thread_state) threads;
    VEC(struct process_state) processes;
    struct map thread_ids, process_ids;
    struct cached_thread *thread_cache; ///< By the bits of a tid that the mask has.
    size_t thread_cache_mask;

    struct mapping_pool mappings;
    struct address_space kernel_space;
    struct map view_ids; ///< By the versions of both spaces.
    VEC(struct saved_spaces) views;
    struct map module_ids, build_id_ids;
    VEC(struct build_id) build_ids;

    struct map frame_ids, stack_ids, chain_stacks;
    struct series root_stacks; ///< By frame, the stack of that frame alone.
    struct recent_mapping recent_mappings[RECENT_MAPPINGS];
    uint64_t chain_keys[CHAIN_KEYS]; ///< Of the fingerprints in `chain_stacks`.
    struct chain_batch batch;
    VEC(uint32_t) scratch_frames;
    VEC(const struct unwind_rule *) rules; ///< By frame; NULL until it is first unwound.

    bool expect_switches;
    size_t pauses, executions_at_pause;
    VEC(struct blind_spell) blind_spells;
    uint32_t running_on_cpu[CPU_LIMIT]; ///< The thread plus one, so that zeroed memory is none.

    struct map gauge_ids;
    VEC(struct gauge) gauges;
    VEC(struct cpu_chain) chains; ///< By CPU.
    struct map thread_total_ids;
    VEC(struct thread_total) thread_totals;
    struct map throttles;
    VEC(struct piece) pieces; ///< Of the delta that is being shared out.
    uint64_t sharing_steps;
    bool has_shared; ///< Between switches, so SWITCH_VIEW holds no readings at switches.

    struct map loss_ids;

    const char *const *renames; ///< The caller's "OLD=NEW" for events.
    struct series renames_used; ///< By rename, 1 once it has found its event.
    bool reader_renames;        ///< The reader applies them itself.
};

/// Notes a failed allocation. Returns whether the builder may go on.
static inline bool check(struct builder *b, bool allocated) {
    b->out_of_memory |= !allocated;
    return !b->out_of_memory;
}

/// The same for a call that fails only when memory runs out.
static inline bool check_error(struct builder *b, struct weft_error *error) {
    bool succeeded = !error;
    error_destroy(error);
    return check(b, succeeded);
}

/// Stops the builder, as a failed allocation does, unless there is room for one more than `count`.
bool check_limit(struct builder *b, size_t count, size_t most, const char *what);

/// The same for a trace with more than FEW_COUNTERS. Each has a place for every execution, even
/// if the file gives it a single value.
bool check_room_for_counts(struct builder *b);

ALWAYS_INLINE void put(struct builder *b, struct series *series, size_t row, uint64_t value) {
    if (UNLIKELY(!series_set(series, row, value)))
        b->out_of_memory = true;
}

/// Stores an enum for series_enum().
ALWAYS_INLINE void put_enum(struct builder *b, struct series *series, size_t row, unsigned value) {
    put(b, series, row, (uint64_t)value - 1);
}

/// The later of two times, either of which may be unknown.
static inline uint64_t later_time(uint64_t a, uint64_t b) {
    return MAX(a + 1, b + 1) - 1;
}

/// NO_ID if it is unknown, or `thread` is NO_ID.
static inline uint32_t process_of(const struct builder *b, uint32_t thread) {
    return thread == NO_ID ? NO_ID : b->trace->threads.items[thread].process;
}

/// The addresses of a thread in one mode, or NULL if the trace does not describe them.
const struct address_space *space_of(const struct builder *b, uint32_t thread, enum mode mode);

/// The id of the module that equals `wanted`. It is added if there is none.
uint32_t intern_module(struct builder *b, struct module wanted);

/// Gives a range of a space to a mapping.
void map_range(struct builder *b, struct address_space *space, struct mapping mapping);

/// As builder_stack(). `space` may be NULL.
uint32_t stack_in_space(struct builder *b, const struct address_space *space,
                        const struct chain *chain, uint32_t outer);

/// The stack of `scratch_frames`, innermost first, called from `outer`.
uint32_t stack_of_scratch_frames(struct builder *b, uint32_t outer);

/// Gives a sample its stack, now or at the next chains_flush().
void chains_add_sample(struct builder *b, uint32_t sample, const struct sample_event *event);

/// Due before a mapping changes, and before a sample's stack is read or replaced.
void chains_flush(struct builder *b);

/// The thread's execution that has not ended. If there is none, this is evidence of one whose
/// start was not seen.
uint32_t running_execution(struct builder *b, uint32_t thread, uint64_t time, uint32_t cpu);

/// Leaves every execution that is under way without an end, and forgets the wake-ups.
void scheduler_interrupt(struct builder *b);

void lower_quality(struct builder *b, uint32_t execution, enum quality quality);

/// One loss that has no place in the input.
void count_loss(struct builder *b, enum loss_cause cause, uint64_t time, uint32_t cpu);

/// Sorts the ids 0 to `count` - 1 stably by their times. Where one is unknown, that in `otherwise`
/// counts, unless that is NULL. Gives NULL if they are in order already.
MUST_CHECK struct weft_error *order_rows(struct series times, const struct series *otherwise,
                                         size_t count, uint32_t **ret);

/// Keep a process's mappings, if they are about to lose code that may have been traced.
void pt_images_before_map(struct builder *b, uint32_t process, const struct mapping *mapping);
void pt_images_before_exec(struct builder *b, uint32_t process);

// Each tracker's part of creating and finishing.
void threads_start(struct builder *b);
void stacks_start(struct builder *b);
void threads_finish(struct builder *b);
void coverage_finish(struct builder *b);
void blind_spells_finish(struct builder *b);
void modules_finish(struct builder *b);
void pt_images_finish(struct builder *b);
MUST_CHECK struct weft_error *generations_finish(struct builder *b);
MUST_CHECK struct weft_error *scheduler_finish(struct builder *b);
MUST_CHECK struct weft_error *samples_finish(struct builder *b);
MUST_CHECK struct weft_error *renames_finish(struct builder *b);
MUST_CHECK struct weft_error *events_finish(struct builder *b);
MUST_CHECK struct weft_error *losses_finish(struct builder *b);

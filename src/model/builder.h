/// What a reader tells the model. Readers report what happened; the builder derives the rest:
/// thread identity, address spaces, stacks, executions, counter deltas and waits.
///
/// Report events in time order (model/merger.h). Samples and executions that come out of order
/// are sorted at the end, but addresses are resolved, and switches paired, as they come.
///
/// Running out of memory sticks, like a cursor's overrun: later calls do nothing, ids are then
/// NO_ID, and builder_progress() reports it. A time may be UNKNOWN and a CPU NO_ID anywhere.
#pragma once

#include "base/cursor.h"
#include "base/progress.h"
#include "model/trace.h"
#include "symbols/unwind.h"

struct builder;

// The trace as a whole ---------------------------------------------------------------------------

MUST_CHECK struct weft_error *
builder_create(const char *path, const struct weft_open_options *options, struct builder **ret);

/// Ends the reading: threads, mappings and executions, with their ids, are final from here on.
/// Only samples, counts, losses and warnings may follow.
MUST_CHECK struct weft_error *builder_settle(struct builder *b);

/// Binds what arrived late, sorts, and hands over the trace, whose frames are not yet named.
MUST_CHECK struct weft_error *builder_finish(struct builder *b, struct weft_trace **ret);

/// Accepts NULL.
void builder_destroy(struct builder *b);

static inline void builder_cleanup(struct builder **b) {
    builder_destroy(*b);
}

/// The trace so far, for its descriptive fields: format, machine, symbol search, names of
/// sources and counters. They may be set at any time.
struct weft_trace *builder_trace(struct builder *b);

/// Whether the caller needs this part. A reader may save the work of decoding what is not needed.
bool builder_wants(const struct builder *b, enum weft_skip part);

/// A copy of the text that lives as long as the trace.
const char *builder_string(struct builder *b, struct text text);

/// Call this now and then. It fails if memory has run out, the trace has passed a limit, or the
/// user has cancelled.
MUST_CHECK struct weft_error *builder_progress(struct builder *b, uint64_t done, uint64_t total);

/// The size of the input before any unpacking, which limits how large the model may grow.
void builder_set_stored_size(struct builder *b, uint64_t size);

/// Adds to that the size of a file which the input names.
void builder_add_stored_size(struct builder *b, uint64_t size);

/// Fails if the model has outgrown that limit.
MUST_CHECK struct weft_error *builder_check_rows(const struct builder *b);

/// Passing a limit stops the builder as running out of memory does. Given the error with which
/// reading or finishing has ended, or NULL, this returns the one that says what really happened.
MUST_CHECK struct weft_error *builder_explain(struct builder *b, struct weft_error *error);

/// Takes over a warning.
MUST_CHECK struct weft_error *builder_warn(struct builder *b, struct weft_error *warning);

/// Turns WEFT_ERROR_DAMAGED into a warning, unless the caller is strict. Other errors, and NULL,
/// come back as they are.
MUST_CHECK struct weft_error *builder_damage(struct builder *b, struct weft_error *error);

/// Widens the trace's time range to hold an event. The functions below do not do this.
void builder_note_time(struct builder *b, uint64_t time);

struct loss_event {
    enum loss_cause cause;
    uint64_t count, time;
    uint32_t cpu, source;
    uint64_t offset;
};

void builder_loss(struct builder *b, const struct loss_event *event);

// Threads ----------------------------------------------------------------------------------------

/// Marks an id as a pid namespace's, in a trace whose other ids are the kernel's.
#define LOCAL_ID ((uint64_t)1 << 32)

/// Either id may be UNKNOWN. An unknown pid is filled in when a later event has it.
struct task {
    uint64_t pid, tid;
};

/// The thread that has these ids now. It is made if there is none.
uint32_t builder_thread(struct builder *b, struct task task);

/// The same, but NO_ID if there is none.
uint32_t builder_find_thread(const struct builder *b, uint64_t tid);

/// Says that events of these threads are next, so that their cache misses can overlap.
void builder_prefetch_threads(const struct builder *b, const uint32_t *tids, size_t count);

uint32_t builder_idle_thread(struct builder *b, uint32_t cpu);

/// A new thread with its parent's name. If it has another pid it is a new process, with a copy
/// of the parent's mappings. `parent` may be NO_ID.
uint32_t builder_fork(struct builder *b, uint64_t time, uint32_t parent, struct task child);

/// A new process that starts with no mappings, and whose threads are reported on their own. Returns
/// its thread that has no tid, whose name is the process's. `parent` is a thread or NO_ID.
uint32_t builder_spawn(struct builder *b, uint64_t time, uint32_t parent, uint64_t pid);

/// Says that the trace was recorded for the thread's process, and so for its descendants too.
/// `command_line` comes from builder_string(), or is NULL.
void builder_mark_target(struct builder *b, uint32_t thread, const char *command_line);

/// A new process, in a trace that does not say which thread forks or is born. Both processes are
/// given by their threads with no tid. The child may have been mentioned, or forked, just before.
uint32_t builder_fork_process(struct builder *b, uint64_t time, uint32_t parent, uint64_t pid);

/// Says that a thread with an ordinary id runs only when its CPU has no work. It keeps its name.
void builder_mark_idle(struct builder *b, uint32_t thread);

/// The name that the thread has now, or NULL.
const char *builder_thread_name(const struct builder *b, uint32_t thread);

/// Says, after the last event, that new threads did not inherit what was recorded. Unless they
/// were followed in some other way, they are counted as lost.
void builder_note_no_inheritance(struct builder *b);

void builder_rename(struct builder *b, uint64_t time, uint32_t thread, struct text name);

/// For an exec under the id of a main thread that has exited: the thread that runs on `cpu` made
/// the call, and goes by that id from now on. Its execution and its running totals continue.
/// Returns the thread that has the id.
uint32_t builder_take_over_id(struct builder *b, uint32_t thread, uint32_t cpu);

/// The thread's process drops its mappings.
void builder_exec(struct builder *b, uint32_t thread);

/// The thread goes on under another tid, as one that is not its process's first does at an exec.
void builder_change_tid(struct builder *b, uint32_t thread, uint64_t tid);

/// The thread keeps its name and mappings, since events may still follow.
void builder_exit(struct builder *b, uint64_t time, uint32_t cpu, uint32_t thread);

// Code -------------------------------------------------------------------------------------------

struct mapping_event {
    uint32_t thread; ///< Any thread of the process; NO_ID for the kernel.
    uint64_t start, size;
    uint64_t file_offset; ///< For MODULE_FILE.
    /// Its strings come from builder_string(). With no path, the range is unmapped.
    struct module_identity module;
    const char *only_function;
    bool is_data; ///< It is known not to be executable.
};

/// Says that the trace has Intel PT, whose decoding needs every mapping, also the past ones.
/// The time of a mapping or an exec must then be noted before it is reported.
void builder_expect_pt(struct builder *b);

/// The mapping replaces whatever lay in its range.
void builder_map(struct builder *b, const struct mapping_event *event);

/// Reads how the ELF file at `path`, from builder_string(), is loaded. False if it is not found.
bool builder_image_layout(struct builder *b, const char *path, struct image_layout *ret);

/// Maps the code of that file, `slide` above its link-time addresses. `thread` is as in a mapping.
void builder_map_image(struct builder *b, uint32_t thread, const char *path,
                       const struct image_layout *layout, uint64_t slide);

/// Maps the code of an ELF file, a MODULE_IMAGE, whose first segment was loaded at `base`. Of a
/// file that is not found, it maps one byte.
void builder_load_image(struct builder *b, uint32_t thread, const struct module_identity *identity,
                        uint64_t base);

/// Maps a file that was not found from `start` to the next mapping, and marks that as a guess.
void builder_guess_image(struct builder *b, uint32_t thread, const char *path, uint64_t start);

/// Unmaps a range, and what a guess claims beyond it.
void builder_unmap_images(struct builder *b, uint32_t thread, uint64_t start, uint64_t end);

/// Has the user told what is wrong with a module's file, even if no frame comes to lie in it.
void builder_note_problem(struct builder *b, struct module *module,
                          const struct module_symbols *symbols);

/// Whether the kernel has a mapping at the address.
bool builder_in_kernel(const struct builder *b, uint64_t address);

/// The build id of every module at `path`, earlier or later, that comes with none.
void builder_build_id(struct builder *b, const char *path, const struct build_id *id);

/// The file in which the thread's process describes the code that it generates.
void builder_jitdump(struct builder *b, uint32_t thread, const char *path);

/// Addresses that were all executed in one mode. The first is the leaf; the others are return
/// addresses.
struct chain {
    enum mode mode;
    const uint64_t *addresses;
    size_t count;
    bool by_frame_pointer; ///< It is user code, and may lack the caller of its leaf.
};

/// The stack of `chain` called from the stack `outer`, which may be NO_ID.
uint32_t builder_stack(struct builder *b, uint32_t thread, const struct chain *chain,
                       uint32_t outer);

/// What the kernel and the thread's process have mapped now, for addresses that arrive after that
/// may have changed. `thread` may be NO_ID. The same mappings give the same id.
uint32_t builder_view(struct builder *b, uint32_t thread);

/// As builder_stack(), with the mappings of a view.
uint32_t builder_stack_in_view(struct builder *b, uint32_t view, const struct chain *chain,
                               uint32_t outer);

/// The stack of one frame, given by its place in a module, called from `outer`.
uint32_t builder_stack_in_module(struct builder *b, uint32_t module, uint64_t offset,
                                 uint32_t outer);

/// The stack of the frames of `inner` called from `outer`, which may be NO_ID.
uint32_t builder_join_stacks(struct builder *b, uint32_t inner, uint32_t outer);

/// What to use as `outer` when the outermost frames are missing.
uint32_t builder_cut_stack(struct builder *b, enum stack_cut cut);

/// A thread's state in user mode. The program counter and the stack pointer must be known.
struct stack_dump {
    enum code_machine machine; ///< Not MACHINE_UNKNOWN.
    struct registers registers;
    struct cursor stack; ///< From the stack pointer up.
};

enum {
    UNWIND_DEPTH_MAX = 4096,
};

/// Gives the addresses of a chain, at least its leaf, and returns why it ends early or CUT_NONE.
enum stack_cut builder_unwind(struct builder *b, uint32_t thread, const struct stack_dump *dump,
                              uint64_t addresses[UNWIND_DEPTH_MAX], size_t *count);

/// The machine of the file that holds a user address, as far as it can be found.
enum code_machine builder_machine_at(struct builder *b, uint32_t thread, uint64_t address);

/// The return address in arm64's link register, if the code at `leaf` still has it there, so that
/// a walk by frame pointers missed it. Else UNKNOWN.
uint64_t builder_caller_in_link(struct builder *b, uint32_t thread, uint64_t leaf, uint64_t link);

// Samples ----------------------------------------------------------------------------------------

/// `name` may be set later, through builder_trace().
uint32_t builder_add_source(struct builder *b, const struct source *source);

struct sample_event {
    uint64_t time;
    uint32_t cpu, thread, source;
    enum mode mode;
    uint64_t address;
    uint64_t weight;
    uint64_t weight_in_execution; ///< UNKNOWN if it is all of `weight`.
    uint32_t stack;               ///< Whose leaf is `address`; NO_ID for the address alone.
    struct chain innermost;       ///< If it has addresses, `stack` is only what called them.
    bool has_chain;               ///< Also if it was not decoded, because no stacks are wanted.
    bool by_frame_pointer;        ///< As in the chain of its user part.
};

/// Returns an id that holds until the builder finishes.
uint32_t builder_add_sample(struct builder *b, const struct sample_event *event);

/// Gives a sample the outer part of its call chain, which arrived after it.
void builder_extend_sample(struct builder *b, uint32_t sample, uint32_t outer);

/// Gives a sample that has no stack its whole call chain, which starts at the address `leaf`. The
/// sample's own address stays its leaf, unless it has none. `stack` is NO_ID if none are wanted.
void builder_complete_sample(struct builder *b, uint32_t sample, uint64_t leaf, uint32_t stack);

// Scheduling -------------------------------------------------------------------------------------

/// Says that the trace records switches, so that an exit is the end of an execution.
void builder_expect_switches(struct builder *b);

#define PRIORITY_UNKNOWN INT32_MIN

struct switch_in {
    uint64_t time;
    uint32_t cpu, thread;
    uint32_t replaced; ///< The thread that had the CPU, or NO_ID.
    int32_t priority;
};

void builder_switch_in(struct builder *b, const struct switch_in *event);

struct switch_out {
    uint64_t time;
    uint32_t cpu, thread;
    enum end_state state;
};

void builder_switch_out(struct builder *b, const struct switch_out *event);

/// The value of a running total of all that a CPU does.
struct cpu_reading {
    uint64_t value;
    uint32_t counter;
    bool counts_switches; ///< So a delta above 1 shows that some are missing.
};

struct cpu_switch {
    uint64_t time;
    uint32_t cpu;
    uint32_t previous, next;          ///< NO_ID for a thread that is not traced.
    enum end_state state;             ///< Of `previous`.
    int32_t priority;                 ///< Of `next`.
    const struct cpu_reading *totals; ///< The same ones, in the same order, at every switch.
    size_t total_count;
    bool totals_restart; ///< They cannot be compared with those of the last switch.
};

/// A switch-out and a switch-in, in a trace that should hold every switch of the CPU.
void builder_switch(struct builder *b, const struct cpu_switch *event);

/// Says that events were lost, among which may be switches, since the CPU's last builder_switch().
void builder_may_miss_switches(struct builder *b, uint32_t cpu);

/// The same, if the trace says between which times they were lost.
void builder_may_miss_switches_in(struct builder *b, uint32_t cpu, uint64_t from, uint64_t to);

/// The thread that is on a CPU now; NO_ID also if it may have left unseen.
uint32_t builder_certain_thread(const struct builder *b, uint32_t cpu);

/// Says that some switches between two times are not in the trace. No wait is known across them.
void builder_blind_spell(struct builder *b, uint64_t from, uint64_t to);

/// Says that tracing has stopped. No execution, delta or wait reaches across to when it goes on.
void builder_pause(struct builder *b, uint64_t time);

/// Says why the thread is about to leave its CPU, more exactly than the switch itself will.
void builder_announce_end(struct builder *b, uint32_t thread, enum end_state state);

/// The first wake-up after a thread has blocked ends its wait. `waker` is a thread or NO_ID.
void builder_wake(struct builder *b, uint64_t time, uint32_t thread, enum waker_kind kind,
                  uint32_t waker);

/// The end of a wake-up, which does not say who began it. It ends the wait if builder_wake() came
/// too early for that, or not at all.
void builder_finish_wake(struct builder *b, uint64_t time, uint32_t thread);

/// Says that a thread is on a CPU, though its switch-in may be missing. In a trace that has no
/// switches it does nothing.
void builder_note_running(struct builder *b, uint64_t time, uint32_t cpu, uint32_t thread);

/// The thread that is on a CPU now, or NO_ID.
uint32_t builder_running_thread(const struct builder *b, uint32_t cpu);

/// Lowers the quality of the execution that is on the CPU now, or else of the thread's.
void builder_taint(struct builder *b, uint32_t cpu, uint32_t thread, enum quality quality);

// Counters ---------------------------------------------------------------------------------------

/// `spelling` is the part of `raw_name` that names the event. Both may be set later.
uint32_t builder_add_counter(struct builder *b, const char *raw_name, const char *spelling);

/// The value of a running total, read while `thread` was on `cpu`.
struct reading {
    uint64_t gauge;  ///< The reader's own name for the total.
    bool per_thread; ///< Each thread has a total of its own under that name.
    bool from_zero;  ///< The trace holds the total from its start, so the first value is a delta.
    uint64_t value, time;
    uint32_t cpu, thread;
};

/// A reading just before a switch-out. Its delta since the previous switch belongs to the
/// execution that is ending; `several` says that switches in between went unread.
/// Returns the delta, or UNKNOWN. With a `counter` of NO_ID, that is all it does.
uint64_t builder_read_at_switch(struct builder *b, const struct reading *reading, uint32_t counter,
                                bool several);

/// The delta that builder_read_at_switch() would find.
uint64_t builder_peek_at_switch(const struct builder *b, const struct reading *reading);

/// A thread's last reading. The delta belongs to its last execution if the gauge counts on the
/// CPU of that execution (`gauge_cpu`; NO_ID for all), and else to the thread alone.
void builder_read_at_exit(struct builder *b, const struct reading *reading, uint32_t counter,
                          uint32_t gauge_cpu);

/// A reading in any other sample. Sets its weights from the delta since the previous such one.
void builder_read_at_sample(struct builder *b, const struct reading *reading,
                            struct sample_event *sample);

/// A reading of a thread's own total, at any of its events. The delta since its previous one
/// belongs to the thread, but to no execution.
void builder_read_in_thread(struct builder *b, const struct reading *reading, uint32_t counter);

/// A reading of a thread's own total, where its switches were not read. The delta is shared,
/// as an estimate, among the thread's executions on `gauge_cpu` since the previous such reading.
void builder_read_between_switches(struct builder *b, const struct reading *reading,
                                   uint32_t counter, uint32_t gauge_cpu);

/// Whether the switch before the thread's latest execution went unread. That happens to a thread
/// that is preempted in its exit, after its counters have been taken away.
bool builder_missed_last_switch(const struct builder *b, uint32_t thread);

/// The sum of all threads' own totals under one name, when the recording ended.
struct total_reading {
    uint64_t gauge, value, time;
    uint32_t cpu; ///< Where the gauge counts, or NO_ID for everywhere.
    uint32_t counter;
    bool switches_were_read;
};

/// Shares what the threads' readings have left of the total among the executions that none of
/// them covered.
void builder_read_total(struct builder *b, const struct total_reading *total);

/// A reading, at a switch-out, of the time for which a group has been counting. If that has not
/// grown by the length of the execution, the execution's counts are estimates.
void builder_read_time_counted(struct builder *b, const struct reading *reading);

/// The same at a thread's exit. Returns whether the group has counted at all since its last switch.
bool builder_read_time_counted_at_exit(struct builder *b, const struct reading *reading);

/// The kernel has stopped a group that sampled too often, or has let it go on. `thread` is NO_ID
/// if all threads share the group.
void builder_throttle(struct builder *b, uint32_t thread, uint32_t gauge_cpu, bool is_on);

/// Whether the group was stopped at any time since the previous call for it.
bool builder_was_throttled(struct builder *b, uint32_t thread, uint32_t gauge_cpu);

/// Gives a delta to the thread's latest execution. False if there is none, or if it has a delta of
/// this counter already.
bool builder_count_last_execution(struct builder *b, uint32_t thread, uint32_t counter,
                                  uint64_t delta);

/// Adds to what a settled execution has of a counter.
void builder_count_execution(struct builder *b, uint32_t execution, uint32_t counter,
                             uint64_t count, enum quality quality);

/// The user's name for the event that goes by any of `names`, or NULL. A reader that calls this
/// does so for all its events; for other readers the builder renames them at the end.
const char *builder_event_name(struct builder *b, const char *const *names, size_t count);

void builder_add_tally(struct builder *b, const struct tally *tally);

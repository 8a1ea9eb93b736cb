/// The part of model/builder.h about switches and wake-ups.
#pragma once

#include "model/schedule.h"

struct builder;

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

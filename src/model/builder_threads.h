/// The part of model/builder.h about threads and processes.
#pragma once

#include "base/cursor.h"

struct builder;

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

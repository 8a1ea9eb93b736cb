/// Processes and threads.
#pragma once

#include "formats/etl/changes.h"

struct task_record {
    struct moment at;
    enum phase phase;
    uint32_t pid, tid;               ///< `tid` is NO_ID for a process.
    uint32_t parent_pid;             ///< Of a process.
    const char *name, *command_line; ///< Or NULL.
};

/// A process or a thread, from when its id is its own.
struct life {
    uint32_t pid, tid;
    uint32_t owner;        ///< The life of its process, or of a process's parent; or NO_ID.
    uint32_t earlier;      ///< The previous life with this id, or NO_ID.
    uint64_t since, until; ///< 0 if it was there from the start; UNKNOWN if it stays.
    bool born;             ///< `since` is from its start record.
    bool renamed, is_target;
    const char *name, *command_line;
    uint32_t thread; ///< The builder's, once it has begun. A process has one with no tid.
};

struct target {
    uint64_t ticks;
    uint32_t pid;
};

struct tasks {
    VEC(struct task_record) records;
    VEC(struct life) lives;
    struct map latest; ///< (id, whether it is a tid) to its latest life.
    VEC(struct target) targets;
    bool has_threads, has_idle; ///< Among the records.
};

MUST_CHECK struct weft_error *etl_note_process(struct etl_reader *r, struct record *record,
                                               enum phase phase);
MUST_CHECK struct weft_error *etl_note_thread(struct etl_reader *r, struct record *record,
                                              enum phase phase);
MUST_CHECK struct weft_error *etl_plan_tasks(struct etl_reader *r);
/// The life that had a pid at a time. It is made if the pid has none.
MUST_CHECK struct weft_error *etl_process_at(struct etl_reader *r, uint32_t pid, uint64_t ticks,
                                             uint32_t *ret);
bool etl_has_thread_record(const struct etl_reader *r, uint32_t tid);
void etl_change_task(struct etl_reader *r, const struct change *change);

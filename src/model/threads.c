/// Tracks which thread and process each id stands for, and their names.
#include "base/pages.h"
#include "model/builder_state.h"

/// Keys of `thread_ids`: a tid, the pid of threads with no tid, or the CPU of an idle thread.
enum {
    BY_TID,
    BY_PID,
    BY_CPU,
};

enum {
    SMALLEST_THREAD_CACHE = 4096,
};

/// A recorder that listens twice writes each fork twice, microseconds apart.
#define REPEATED_FORK_NS 1000000

static inline struct cached_thread *cached_thread(const struct builder *b, uint64_t tid) {
    return &b->thread_cache[tid & b->thread_cache_mask];
}

/// Tids are mostly consecutive, so with a place for each thread few of them share one.
static void replace_thread_cache(struct builder *b, size_t size) {
    struct cached_thread *cache = prefer_huge_pages(array_new(size, sizeof *cache));
    if (!cache) {
        check(b, false);
        return;
    }
    free(b->thread_cache);
    b->thread_cache = cache;
    b->thread_cache_mask = size - 1;
}

void threads_start(struct builder *b) {
    replace_thread_cache(b, SMALLEST_THREAD_CACHE);
}

static uint32_t add_process(struct builder *b, uint64_t pid) {
    uint32_t id = (uint32_t)b->processes.count;
    struct process process = {.pid = (uint32_t)pid, .parent = NO_ID, .main_thread = NO_ID};
    struct process_state state = {.pid = pid, .space = address_space_empty(&b->mappings)};
    bool added =
        check(b, id < NO_ID && vec_push(&b->trace->processes, process) &&
                     vec_push(&b->processes, state) && map_put(&b->process_ids, pid, 0, id));
    return added ? id : NO_ID;
}

static uint32_t current_process(struct builder *b, uint64_t pid) {
    uint32_t process = map_get(&b->process_ids, pid, 0);
    return process == NO_ID && pid != UNKNOWN ? add_process(b, pid) : process;
}

static void join_process(struct builder *b, uint32_t thread, uint32_t process) {
    if (process == NO_ID)
        return;
    struct thread *member = &b->trace->threads.items[thread];
    struct process *owner = &b->trace->processes.items[process];
    member->process = process;
    cached_thread(b, member->tid)->entry = 0;
    if (owner->main_thread == NO_ID || member->tid == owner->pid)
        owner->main_thread = thread;
}

static uint32_t add_thread(struct builder *b, uint64_t key, uint32_t key_kind, uint64_t tid) {
    uint32_t id = (uint32_t)b->threads.count;
    if (id > b->thread_cache_mask)
        replace_thread_cache(b, 4 * (b->thread_cache_mask + 1));
    cached_thread(b, tid)->entry = 0;
    struct thread thread = {.tid = (uint32_t)tid,
                            .process = NO_ID,
                            .birth = UNKNOWN,
                            .exit = UNKNOWN,
                            .local_id = tid != UNKNOWN && (tid & LOCAL_ID)};
    struct thread_state state = {
        .parent = NO_ID, .running = NO_ID, .last = NO_ID, .woken = UNKNOWN};
    bool added =
        check(b, id < NO_ID && vec_push(&b->trace->threads, thread) &&
                     vec_push(&b->threads, state) && map_put(&b->thread_ids, key, key_kind, id));
    return added ? id : NO_ID;
}

uint32_t builder_find_thread(const struct builder *b, uint64_t tid) {
    return map_get(&b->thread_ids, tid, BY_TID);
}

static uint32_t find_or_add_thread(struct builder *b, struct task task) {
    uint64_t key = task.tid == UNKNOWN ? task.pid : task.tid;
    uint32_t key_kind = task.tid == UNKNOWN ? BY_PID : BY_TID;
    uint32_t id = map_get(&b->thread_ids, key, key_kind);
    if (id != NO_ID) {
        uint32_t process = b->trace->threads.items[id].process;
        if (LIKELY(task.pid == UNKNOWN ||
                   (process != NO_ID && b->processes.items[process].pid == task.pid)))
            return id;
        if (process != NO_ID) // The tid was reused, and its fork was not recorded.
            id = NO_ID;
    }
    if (id == NO_ID)
        id = add_thread(b, key, key_kind, task.tid);
    if (id != NO_ID)
        join_process(b, id, current_process(b, task.pid));
    return id;
}

__attribute__((noinline)) static uint32_t cache_thread(struct builder *b, struct task task) {
    uint32_t id = find_or_add_thread(b, task);
    *cached_thread(b, task.tid) = (struct cached_thread){task, id + 1};
    return id;
}

uint32_t builder_thread(struct builder *b, struct task task) {
    const struct cached_thread *cached = cached_thread(b, task.tid);
    if (LIKELY(cached->entry && cached->task.tid == task.tid && cached->task.pid == task.pid))
        return cached->entry - 1;
    return cache_thread(b, task);
}

void builder_prefetch_threads(const struct builder *b, const uint32_t *tids, size_t count) {
    for (size_t i = 0; i < count; i++)
        prefetch(cached_thread(b, tids[i]));
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = cached_thread(b, tids[i])->entry;
        if (entry) {
            prefetch_bytes(&b->threads.items[entry - 1], sizeof *b->threads.items);
            prefetch_bytes(&b->trace->threads.items[entry - 1], sizeof *b->trace->threads.items);
        }
    }
}

static void set_name(struct builder *b, uint64_t time, uint32_t thread, const char *name) {
    struct thread_name entry = {.thread = thread,
                                .order = (uint32_t)b->trace->thread_names.count,
                                .time = time == UNKNOWN ? b->trace->end + 1 : time,
                                .name = name};
    if (name && check(b, entry.order < NO_ID && vec_push(&b->trace->thread_names, entry)))
        b->threads.items[thread].name = name;
}

uint32_t builder_idle_thread(struct builder *b, uint32_t cpu) {
    uint32_t id = map_get(&b->thread_ids, cpu, BY_CPU);
    if (id == NO_ID && (id = add_thread(b, cpu, BY_CPU, 0)) != NO_ID) {
        b->trace->threads.items[id].idle = true;
        join_process(b, id, current_process(b, 0));
        set_name(b, 0, id, builder_string(b, text_of("[idle]")));
    }
    return id;
}

static uint32_t fork_process(struct builder *b, uint32_t parent, uint64_t pid) {
    uint32_t process = add_process(b, pid);
    if (process != NO_ID && parent != NO_ID) {
        b->trace->processes.items[process].parent = parent;
        b->processes.items[process].space =
            address_space_fork(&b->mappings, &b->processes.items[parent].space);
    }
    return process;
}

uint32_t builder_fork(struct builder *b, uint64_t time, uint32_t parent, struct task child) {
    uint32_t id = builder_find_thread(b, child.tid);
    if (id != NO_ID) {
        const struct thread *known = &b->trace->threads.items[id];
        bool alive = known->exit == UNKNOWN;
        if (alive && known->birth != UNKNOWN && time - known->birth < REPEATED_FORK_NS &&
            b->threads.items[id].parent == parent)
            return id;
        // A thread that has only been mentioned so far is the one that is born now.
        if (!alive || known->birth != UNKNOWN || b->threads.items[id].active)
            id = NO_ID;
    }
    if (id == NO_ID)
        id = child.tid == UNKNOWN ? add_thread(b, child.pid, BY_PID, UNKNOWN)
                                  : add_thread(b, child.tid, BY_TID, child.tid);
    if (id == NO_ID)
        return NO_ID;

    uint32_t parent_process = process_of(b, parent);
    bool same_pid = parent_process != NO_ID && b->processes.items[parent_process].pid == child.pid;
    bool leads = child.pid != UNKNOWN && (child.tid == child.pid || child.tid == UNKNOWN);
    join_process(b, id,
                 leads && !same_pid ? fork_process(b, parent_process, child.pid)
                                    : current_process(b, child.pid));
    b->trace->threads.items[id].birth = time;
    b->threads.items[id].parent = parent;
    if (parent != NO_ID && !b->trace->threads.items[parent].idle)
        set_name(b, time, id, b->threads.items[parent].name);
    return id;
}

uint32_t builder_spawn(struct builder *b, uint64_t time, uint32_t parent, uint64_t pid) {
    uint32_t id = builder_fork(b, time, NO_ID, (struct task){pid, UNKNOWN});
    const struct thread *threads = b->trace->threads.items;
    if (!b->out_of_memory && parent != NO_ID)
        b->trace->processes.items[threads[id].process].parent = threads[parent].process;
    return id;
}

void builder_mark_target(struct builder *b, uint32_t thread, const char *command_line) {
    uint32_t process = process_of(b, thread);
    if (process == NO_ID)
        return;
    b->trace->processes.items[process].is_target = true;
    b->trace->has_target = true;
    if (!b->trace->machine.target)
        b->trace->machine.target = command_line;
}

uint32_t builder_fork_process(struct builder *b, uint64_t time, uint32_t parent, uint64_t pid) {
    uint32_t id = map_get(&b->thread_ids, pid, BY_PID);
    struct thread *known = id == NO_ID ? NULL : &b->trace->threads.items[id];
    if (!known || known->exit != UNKNOWN || known->process == NO_ID || id == parent)
        return builder_fork(b, time, parent, (struct task){pid, UNKNOWN});
    if (known->birth != UNKNOWN)
        return b->threads.items[id].parent == parent && time - known->birth < REPEATED_FORK_NS
                   ? id
                   : builder_fork(b, time, parent, (struct task){pid, UNKNOWN});

    uint32_t from = b->trace->threads.items[parent].process;
    known->birth = time;
    b->threads.items[id].parent = parent;
    b->trace->processes.items[known->process].parent = from;
    if (from != NO_ID)
        b->processes.items[known->process].space =
            address_space_fork(&b->mappings, &b->processes.items[from].space);
    if (!b->threads.items[id].name)
        set_name(b, time, id, b->threads.items[parent].name);
    return id;
}

void builder_mark_idle(struct builder *b, uint32_t thread) {
    if (thread != NO_ID)
        b->trace->threads.items[thread].idle = true;
}

const char *builder_thread_name(const struct builder *b, uint32_t thread) {
    return b->threads.items[thread].name;
}

void builder_note_no_inheritance(struct builder *b) {
    struct thread *threads = b->trace->threads.items;
    for (size_t i = 0; i < b->threads.count; i++) {
        bool was_seen = b->threads.items[i].active || threads[i].exit != UNKNOWN;
        if (threads[i].idle || (threads[i].birth != UNKNOWN && was_seen))
            return;
    }
    for (size_t i = 0; i < b->threads.count; i++) {
        threads[i].unfollowed = threads[i].birth != UNKNOWN;
        if (threads[i].unfollowed)
            count_loss(b, LOSS_UNFOLLOWED_THREAD, threads[i].birth, NO_ID);
    }
}

void builder_rename(struct builder *b, uint64_t time, uint32_t thread, struct text name) {
    if (thread == NO_ID || !name.length || b->trace->threads.items[thread].idle)
        return;
    const char *current = b->threads.items[thread].name;
    if (!current || !text_is(name, current))
        set_name(b, time, thread, builder_string(b, name));
}

uint32_t builder_take_over_id(struct builder *b, uint32_t thread, uint32_t cpu) {
    const struct thread *threads = b->trace->threads.items;
    uint32_t caller = builder_running_thread(b, cpu);
    if (thread == NO_ID || caller == NO_ID || threads[thread].exit == UNKNOWN ||
        threads[caller].exit != UNKNOWN || threads[caller].process != threads[thread].process)
        return thread;
    cached_thread(b, threads[thread].tid)->entry = 0;
    check(b, map_put(&b->thread_ids, threads[thread].tid, BY_TID, caller));
    return caller;
}

void builder_exec(struct builder *b, uint32_t thread) {
    if (thread == NO_ID)
        return;
    struct thread *caller = &b->trace->threads.items[thread];
    caller->exit = UNKNOWN; // When another thread execs, it takes over the dead main thread's id.
    if (caller->process == NO_ID)
        return;
    pt_images_before_exec(b, caller->process);
    b->processes.items[caller->process].space = address_space_empty(&b->mappings);
}

void builder_change_tid(struct builder *b, uint32_t thread, uint64_t tid) {
    if (thread == NO_ID || !check(b, map_put(&b->thread_ids, tid, BY_TID, thread)))
        return;
    b->trace->threads.items[thread].tid = (uint32_t)tid;
    join_process(b, thread, b->trace->threads.items[thread].process);
}

static int compare_names(const void *left, const void *right) {
    const struct thread_name *a = left;
    const struct thread_name *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

void threads_finish(struct builder *b) {
    struct weft_trace *trace = b->trace;
    for (size_t i = 0; i < trace->processes.count; i++) { // Parents come first.
        struct process *process = &trace->processes.items[i];
        if (process->parent != NO_ID)
            process->is_target |= trace->processes.items[process->parent].is_target;
    }
    vec_sort(&trace->thread_names, compare_names);
    for (uint32_t i = 0; i < trace->thread_names.count; i++) {
        struct thread *thread = &trace->threads.items[trace->thread_names.items[i].thread];
        if (!thread->name_count++)
            thread->first_name = i;
    }
}

/// Reads each CPU's context switches, which are bare records from a perf ring buffer.
#include "formats/ptbundle/reader.h"

enum {
    HEADER_SIZE = 8,
    TYPE_LOST = 2,
    TYPE_SWITCH = 15,
    MISC_OUT = 0x2000,
    MISC_PREEMPTED = 0x4000,
    SWITCHES_PER_REPORT = 1 << 16,
};

struct switch_record {
    uint64_t time;
    size_t order;
    uint32_t cpu, pid, tid, other_pid, other_tid;
    uint16_t misc;
};

struct switches {
    VEC(struct switch_record) list;
    bool knows_preemption; ///< Old kernels never set the flag.
};

static void switches_free(struct switches *all) {
    vec_free(&all->list);
}

static void note_loss(struct bundle_reader *r, enum loss_cause cause, uint64_t count,
                      uint32_t cpu) {
    builder_loss(r->builder, &(struct loss_event){cause, count, UNKNOWN, cpu, NO_ID, UNKNOWN});
}

static struct switch_record read_switch(struct cursor *body) {
    struct switch_record record = {0};
    record.other_pid = cursor_u32(body);
    record.other_tid = cursor_u32(body);
    record.pid = cursor_u32(body);
    record.tid = cursor_u32(body);
    record.time = cursor_u64(body);
    return record;
}

static struct weft_error *read_file(struct bundle_reader *r, const struct bundle_cpu *cpu,
                                    struct switches *all) {
    AUTO_FREE uint8_t *data = NULL;
    size_t size = 0;
    TRY(bundle_load(r, cpu->switches, &data, &size));
    for (struct cursor rest = cursor_over(data, size, false); cursor_left(&rest);) {
        size_t left = cursor_left(&rest);
        uint32_t type = cursor_u32(&rest);
        uint16_t misc = cursor_u16(&rest);
        struct cursor body = cursor_take(&rest, (uint64_t)cursor_u16(&rest) - HEADER_SIZE);
        if (type == TYPE_LOST)
            note_loss(r, LOSS_RECORDS, add_known(0, cursor_peek_u64(&body, 8)), cpu->id);
        struct switch_record record =
            type == TYPE_SWITCH ? read_switch(&body) : (struct switch_record){0};
        if (body.overrun || record.time == UNKNOWN) {
            note_loss(r, LOSS_UNREAD_BYTES, left, cpu->id);
            struct error_context context = {cpu->switches, true, size - left};
            return builder_damage(
                r->builder,
                error_create(WEFT_ERROR_DAMAGED, &context,
                             "no whole record starts here, so the rest cannot be read"));
        }
        record.order = all->list.count;
        record.cpu = cpu->id;
        record.misc = misc;
        if (type == TYPE_SWITCH) {
            all->knows_preemption |= (misc & MISC_PREEMPTED) != 0;
            TRY_ALLOC(vec_push(&all->list, record));
        }
    }
    return NULL;
}

static struct weft_error *append_threads(struct description *description,
                                         const struct switches *all) {
    AUTO(map_free) struct map known = {0}; // A process goes by the tid NO_ID.
    for (size_t i = 0; i < description->pids.count; i++)
        TRY_ALLOC(map_put(&known, description->pids.items[i], NO_ID, 0));
    for (size_t i = 0; i < description->threads.count; i++) {
        const struct bundle_thread *thread = &description->threads.items[i];
        TRY_ALLOC(map_put(&known, thread->pid, thread->tid, 0));
    }
    for (size_t i = 0; i < all->list.count; i++) {
        struct bundle_thread thread = {all->list.items[i].pid, all->list.items[i].tid};
        if (thread.tid && map_get(&known, thread.pid, NO_ID) != NO_ID &&
            map_get(&known, thread.pid, thread.tid) == NO_ID)
            TRY_ALLOC(map_put(&known, thread.pid, thread.tid, 0) &&
                      vec_push(&description->threads, thread));
    }
    return NULL;
}

static int compare_switches(const void *left, const void *right) {
    const struct switch_record *a = left;
    const struct switch_record *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static uint32_t thread_of(struct builder *b, uint32_t pid, uint32_t tid, uint32_t cpu) {
    return tid ? builder_thread(b, (struct task){widen_id(pid), widen_id(tid)})
               : builder_idle_thread(b, cpu);
}

static void report(struct builder *b, const struct switch_record *record, bool knows_preemption) {
    uint32_t thread = thread_of(b, record->pid, record->tid, record->cpu);
    builder_note_time(b, record->time);
    if (record->misc & MISC_OUT) {
        enum end_state state = record->misc & MISC_PREEMPTED ? END_PREEMPTED
                               : knows_preemption            ? END_BLOCKED
                                                             : END_UNKNOWN;
        builder_switch_out(b, &(struct switch_out){record->time, record->cpu, thread, state});
        return;
    }
    uint32_t replaced = record->other_tid == NO_ID
                            ? NO_ID
                            : thread_of(b, record->other_pid, record->other_tid, record->cpu);
    builder_switch_in(
        b, &(struct switch_in){record->time, record->cpu, thread, replaced, PRIORITY_UNKNOWN});
}

struct weft_error *bundle_read_switches(struct bundle_reader *r) {
    struct description *description = &r->description;
    AUTO(switches_free) struct switches all = {0};
    for (size_t i = 0; i < description->cpus.count; i++) {
        TRY(read_file(r, &description->cpus.items[i], &all));
        TRY(builder_progress(r->builder, i, description->cpus.count));
    }
    TRY(append_threads(description, &all));
    vec_sort(&all.list, compare_switches);
    builder_expect_switches(r->builder);
    for (size_t i = 0; i < all.list.count; i++) {
        if (i % SWITCHES_PER_REPORT == 0)
            TRY(builder_progress(r->builder, i, all.list.count));
        report(r->builder, &all.list.items[i], all.knows_preemption);
    }
    return NULL;
}

/// The records: samples and side records.
#include "support/perf_writer_state.h"
#include "support/test.h"

#include <sys/mman.h>

/// The value of fields that no test sets. A reader that takes it for another field shows it.
#define FILLER 0x7171717171717171

uint64_t pw_pair(const struct pw *w, uint32_t first, uint32_t second) {
    return w->options.big_endian ? (uint64_t)first << 32 | second : (uint64_t)second << 32 | first;
}

static uint32_t pid_of(const struct pw_fields *f) {
    return (uint32_t)(f->pid ? f->pid : f->tid);
}

static uint64_t task_of(const struct pw *w, const struct pw_fields *f) {
    return pw_pair(w, pid_of(f), (uint32_t)f->tid);
}

static uint64_t id_of(const struct pw_fields *f) {
    return f->id || f->made_up ? f->id : pw_id(f->event, f->cpu);
}

static void add_if(struct pw_buffer *out, uint64_t present, uint64_t word) {
    if (present)
        pw_int(out, word, 8);
}

static size_t leader_of(const struct pw *w, size_t event) {
    for (size_t leader = 0; leader < event; leader++)
        if (event - leader < w->events[leader].members)
            return leader;
    return event;
}

static void add_values(const struct pw *w, struct pw_buffer *out, const struct pw_fields *f) {
    uint64_t format = w->events[f->event].read_format;
    bool group = format & PERF_FORMAT_GROUP;
    size_t first = group ? leader_of(w, f->event) : f->event;
    assert_true(group || f->values.count == 1);
    pw_int(out, group ? f->values.count : f->values.items[0], 8);
    add_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, f->enabled);
    add_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, f->running);
    for (size_t i = 0; i < f->values.count; i++) {
        add_if(out, group, f->values.items[i]);
        add_if(out, format & PERF_FORMAT_ID, pw_id(first + i, f->cpu));
        add_if(out, format & PW_FORMAT_LOST, 0);
    }
}

static void add_branches(struct pw_buffer *out, uint64_t type, struct pw_words from) {
    pw_int(out, from.count, 8);
    add_if(out, type & PERF_SAMPLE_BRANCH_HW_INDEX, FILLER);
    for (size_t i = 0; i < from.count; i++)
        pw_words(out, WORDS(from.items[i], FILLER, 0));
    for (size_t i = 0; i < from.count; i++)
        add_if(out, type & PW_BRANCH_COUNTERS, FILLER);
}

static void add_stack(struct pw_buffer *out, uint32_t size, struct pw_bytes stack) {
    assert_true(stack.size <= size);
    pw_int(out, stack.size ? size : 0, 8);
    if (stack.size) {
        pw_add(out, stack);
        pw_zeros(out, size - stack.size);
        pw_int(out, stack.size, 8);
    }
}

static void add_lists(const struct pw_event *event, struct pw_buffer *out,
                      const struct pw_fields *f) {
    if (event->sample_type & PERF_SAMPLE_CALLCHAIN) {
        pw_int(out, f->chain.count, 8);
        pw_words(out, f->chain);
    }
    if (event->sample_type & PERF_SAMPLE_RAW) {
        size_t padding = -(4 + f->raw.size) % 8;
        pw_int(out, f->raw.size + padding, 4);
        pw_add(out, f->raw);
        pw_zeros(out, padding);
    }
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
        add_branches(out, event->branch_type, f->branches);
    if (event->sample_type & PERF_SAMPLE_REGS_USER) {
        uint64_t abi = f->regs_32 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
        pw_int(out, f->regs.count ? abi : PERF_SAMPLE_REGS_ABI_NONE, 8);
        pw_words(out, f->regs);
    }
    if (event->sample_type & PERF_SAMPLE_STACK_USER)
        add_stack(out, event->user_stack, f->stack);
}

static void add_fillers(const struct pw_event *event, struct pw_buffer *out) {
    uint64_t type = event->sample_type;
    add_if(out, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), FILLER);
    add_if(out, type & PERF_SAMPLE_DATA_SRC, FILLER);
    add_if(out, type & PERF_SAMPLE_TRANSACTION, FILLER);
    add_if(out, type & PERF_SAMPLE_REGS_INTR, PERF_SAMPLE_REGS_ABI_64);
    for (uint64_t mask = event->intr_regs; mask; mask &= mask - 1)
        add_if(out, type & PERF_SAMPLE_REGS_INTR, FILLER);
    add_if(out, type & PERF_SAMPLE_PHYS_ADDR, FILLER);
    add_if(out, type & PERF_SAMPLE_CGROUP, FILLER);
    add_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, FILLER);
    add_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, FILLER);
    if (type & PERF_SAMPLE_AUX)
        pw_words(out, WORDS(8, FILLER));
}

size_t pw_put_sample(struct pw *w, const struct pw_fields *f) {
    PW_BUFFER(body, w);
    const struct pw_event *event = &w->events[f->event];
    uint64_t type = event->sample_type;
    add_if(&body, type & PERF_SAMPLE_IDENTIFIER, id_of(f));
    add_if(&body, type & PERF_SAMPLE_IP, f->ip);
    add_if(&body, type & PERF_SAMPLE_TID, task_of(w, f));
    add_if(&body, type & PERF_SAMPLE_TIME, f->time);
    add_if(&body, type & PERF_SAMPLE_ADDR, FILLER);
    add_if(&body, type & PERF_SAMPLE_ID, id_of(f));
    add_if(&body, type & PERF_SAMPLE_STREAM_ID, FILLER);
    add_if(&body, type & PERF_SAMPLE_CPU, pw_pair(w, f->cpu, 0));
    add_if(&body, type & PERF_SAMPLE_PERIOD, f->period ? f->period : 1);
    if (type & PERF_SAMPLE_READ)
        add_values(w, &body, f);
    add_lists(event, &body, f);
    add_fillers(event, &body);
    return pw_emit(w, PERF_RECORD_SAMPLE, f->misc ? f->misc : PERF_RECORD_MISC_USER,
                   pw_view(&body));
}

static size_t emit_side(struct pw *w, uint32_t record, uint16_t misc, struct pw_buffer *body,
                        const struct pw_fields *f) {
    const struct pw_event *event = &w->events[f->event];
    uint64_t type = record >= PW_ATTR || event->no_sample_id_all ? 0 : event->sample_type;
    add_if(body, type & PERF_SAMPLE_TID, task_of(w, f));
    add_if(body, type & PERF_SAMPLE_TIME, f->time);
    add_if(body, type & PERF_SAMPLE_ID, id_of(f));
    add_if(body, type & PERF_SAMPLE_STREAM_ID, FILLER);
    add_if(body, type & PERF_SAMPLE_CPU, pw_pair(w, f->cpu, 0));
    add_if(body, type & PERF_SAMPLE_IDENTIFIER, id_of(f));
    return pw_emit(w, record, misc | f->misc, pw_view(body));
}

size_t pw_put_record(struct pw *w, uint32_t type, struct pw_words body, const struct pw_fields *f) {
    PW_BUFFER(bytes, w);
    pw_words(&bytes, body);
    return emit_side(w, type, 0, &bytes, f);
}

size_t pw_put_comm(struct pw *w, const char *name, const struct pw_fields *f) {
    PW_BUFFER(body, w);
    pw_int(&body, task_of(w, f), 8);
    pw_text(&body, name, pw_padded(name));
    return emit_side(w, PERF_RECORD_COMM, 0, &body, f);
}

size_t pw_put_mmap(struct pw *w, const char *path, uint64_t start, uint64_t size,
                   const struct pw_fields *f) {
    PW_BUFFER(body, w);
    uint16_t misc = f->pid == -1 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    pw_words(&body, WORDS(task_of(w, f), start, size, f->pgoff));
    if (!f->old_mmap) {
        misc |= f->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
        pw_int(&body, f->build_id.size, 1);
        pw_zeros(&body, 3);
        pw_add(&body, f->build_id);
        pw_zeros(&body, 20 - f->build_id.size);
        uint32_t access = f->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC;
        pw_int(&body, f->is_jit ? 0x4000 : access, 4);
        pw_int(&body, MAP_PRIVATE, 4);
    }
    pw_text(&body, path, pw_padded(path));
    return emit_side(w, f->old_mmap ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, misc, &body, f);
}

size_t pw_put_task(struct pw *w, uint32_t type, int32_t parent, const struct pw_fields *f) {
    // The trailer of a fork names the parent, which was running.
    struct pw_fields trailer = *f;
    if (type == PERF_RECORD_FORK)
        trailer.pid = trailer.tid = parent;
    return pw_put_record(w, type,
                         WORDS(pw_pair(w, pid_of(f), (uint32_t)parent),
                               pw_pair(w, (uint32_t)f->tid, (uint32_t)parent), f->time),
                         &trailer);
}

size_t pw_put_read(struct pw *w, const struct pw_fields *f) {
    PW_BUFFER(body, w);
    pw_int(&body, task_of(w, f), 8);
    add_values(w, &body, f);
    return emit_side(w, PERF_RECORD_READ, 0, &body, f);
}

size_t pw_put_ksymbol(struct pw *w, const char *name, uint64_t start, uint32_t size, bool removed,
                      const struct pw_fields *f) {
    PW_BUFFER(body, w);
    pw_int(&body, start, 8);
    pw_int(&body, size, 4);
    pw_int(&body, PERF_RECORD_KSYMBOL_TYPE_BPF, 2);
    pw_int(&body, removed, 2);
    pw_text(&body, name, pw_padded(name));
    return emit_side(w, PERF_RECORD_KSYMBOL, 0, &body, f);
}

size_t pw_rename_event(struct pw *w, size_t event, const char *name) {
    PW_BUFFER(body, w);
    pw_words(&body, WORDS(2, pw_id(event, 0)));
    pw_text(&body, name, pw_padded(name));
    return pw_emit(w, PW_EVENT_UPDATE, 0, pw_view(&body));
}

/// Describes each track when it is first used.
#include "export/perfetto/writer.h"

enum track_kind {
    OF_ALL_CPUS,
    OF_CPU,
    OF_PROCESS,
    OF_THREAD,
    OF_LANE,
    OF_COUNTER,
};

uint32_t perfetto_pid(const struct weft_trace *trace, uint32_t thread) {
    return MIN(trace_pid(trace, thread), (uint32_t)INT32_MAX);
}

uint32_t perfetto_tid(const struct weft_trace *trace, uint32_t thread) {
    uint32_t tid = trace->threads.items[thread].tid;
    return tid < INT32_MAX ? tid : INT32_MAX - 1 - thread;
}

/// Gives the track of a key, and returns whether it is new.
static bool find_track(struct perfetto *p, enum track_kind kind, uint64_t key, uint64_t *track) {
    size_t count = p->tracks.count;
    uint32_t index = map_intern(&p->tracks, key, kind);
    p->out->failed |= index == NO_ID;
    *track = (uint64_t)index + 1;
    return index == count;
}

/// A thread's tracks date from its birth, which is how Perfetto tells reused ids apart.
static struct perfetto_packet open_track(struct perfetto *p, uint64_t track, uint64_t parent,
                                         uint32_t thread) {
    struct perfetto_packet marks =
        perfetto_open(p, timeline_birth(&p->timeline, thread), PACKET_TRACK);
    pb_uint(p->out, TRACK_UUID, track);
    if (parent)
        pb_uint(p->out, TRACK_PARENT, parent);
    return marks;
}

static uint64_t all_cpus_track(struct perfetto *p) {
    uint64_t track = 0;
    if (find_track(p, OF_ALL_CPUS, 0, &track)) {
        struct perfetto_packet marks = open_track(p, track, 0, NO_ID);
        pb_string(p->out, TRACK_NAME, "CPUs");
        pb_uint(p->out, TRACK_CHILD_ORDERING, ORDERING_EXPLICIT);
        perfetto_close(p, marks);
    }
    return track;
}

uint64_t perfetto_cpu_track(struct perfetto *p, uint32_t cpu) {
    uint64_t track = 0;
    if (find_track(p, OF_CPU, cpu, &track)) {
        char name[sizeof "CPU 4294967295"];
        snprintf(name, sizeof name, "CPU %u", cpu);
        struct perfetto_packet marks = open_track(p, track, all_cpus_track(p), NO_ID);
        pb_string(p->out, TRACK_NAME, name);
        pb_uint(p->out, TRACK_RANK, MIN(cpu, (uint32_t)INT32_MAX));
        perfetto_close(p, marks);
    }
    return track;
}

static uint64_t process_track(struct perfetto *p, uint32_t thread) {
    const struct weft_trace *trace = p->trace;
    uint32_t process =
        trace_pid(trace, thread) == NO_ID ? NO_ID : trace->threads.items[thread].process;
    uint64_t track = 0;
    if (find_track(p, OF_PROCESS, process, &track)) {
        uint32_t main = process == NO_ID ? NO_ID : trace->processes.items[process].main_thread;
        struct perfetto_packet marks = open_track(p, track, 0, main);
        size_t descriptor = pb_open(p->out, TRACK_PROCESS);
        pb_uint(p->out, PROCESS_PID, perfetto_pid(trace, thread));
        pb_string(p->out, PROCESS_NAME,
                  names_text(&p->names, names_of_process(&p->names, trace, process)));
        pb_close(p->out, descriptor);
        perfetto_close(p, marks);
    }
    return track;
}

uint64_t perfetto_thread_track(struct perfetto *p, uint32_t thread) {
    uint64_t track = 0;
    if (!find_track(p, OF_THREAD, thread, &track))
        return track;
    const char *name = names_text(&p->names, names_of_thread(&p->names, p->trace, thread));
    struct perfetto_packet marks = open_track(p, track, process_track(p, thread), thread);
    if (p->trace->threads.items[thread].tid == 0) {
        pb_string(p->out, TRACK_NAME, name); // Each CPU has a thread 0; to Perfetto there is one.
    } else {
        size_t descriptor = pb_open(p->out, TRACK_THREAD);
        pb_uint(p->out, THREAD_PID, perfetto_pid(p->trace, thread));
        pb_uint(p->out, THREAD_TID, perfetto_tid(p->trace, thread));
        pb_string(p->out, THREAD_NAME, name);
        pb_close(p->out, descriptor);
    }
    perfetto_close(p, marks);
    return track;
}

static struct perfetto_packet open_child(struct perfetto *p, uint64_t track, uint32_t thread,
                                         uint32_t name) {
    struct perfetto_packet marks = open_track(p, track, perfetto_thread_track(p, thread), thread);
    pb_string(p->out, TRACK_NAME, names_text(&p->names, name));
    return marks;
}

uint64_t perfetto_thread_lane(struct perfetto *p, uint32_t thread, const char *name) {
    uint32_t id = names_add(&p->names, name);
    uint64_t track = 0;
    if (find_track(p, OF_LANE, key_of_pair(thread, id), &track))
        perfetto_close(p, open_child(p, track, thread, id));
    return track;
}

uint64_t perfetto_counter_track(struct perfetto *p, uint32_t thread, uint32_t event) {
    uint64_t track = 0;
    if (find_track(p, OF_COUNTER, key_of_pair(thread, event), &track)) {
        const struct event *counted = &p->trace->counter_events.list.items[event];
        struct perfetto_packet marks =
            open_child(p, track, thread, names_add(&p->names, counted->name));
        size_t descriptor = pb_open(p->out, TRACK_COUNTER);
        pb_uint(p->out, COUNTER_UNIT, counted->is_clock ? COUNTER_IN_NS : COUNTER_IN_COUNTS);
        pb_close(p->out, descriptor);
        perfetto_close(p, marks);
    }
    return track;
}

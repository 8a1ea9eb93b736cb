/// Intel PT inside perf.data.
#include "support/perf_writer_state.h"
#include "support/pt_writer_state.h"
#include "support/test.h"

enum {
    PMU_TYPE = 8,
    TIME_CONV = 79,
    CPU_WIDE_SWITCHES = 3,
    SIDE_EVENT = 1,
    CPU_ID_FEATURE = 9,

    CONFIG_PT = 0x1,
    CONFIG_CYC = 0x2,
    CONFIG_MTC = 0x200,
    CONFIG_TSC = 0x400,
    CONFIG_NO_RETURN_COMPRESSION = 0x800,
    CONFIG_BRANCH = 0x2000,
    CONFIG_MTC_PERIOD = 0x3c000,
};

static void add_events(struct pw *out, const struct ptw_options *o) {
    uint64_t config = CONFIG_PT | CONFIG_BRANCH | (o->tsc ? CONFIG_TSC : 0) |
                      (o->cyc ? CONFIG_CYC : 0) | (o->mtc ? CONFIG_MTC | PTW_MTC_SHIFT << 14 : 0) |
                      (o->no_return_compression ? CONFIG_NO_RETURN_COMPRESSION : 0);
    uint64_t fields = PW_BASIC & ~(uint64_t)PERF_SAMPLE_PERIOD;
    uint64_t flags = PW_EXCLUDE_KERNEL | PW_EXCLUDE_HV;
    pw_event(out, "intel_pt//u", .type = PMU_TYPE, .config = config, .sample_type = fields,
             .flags = flags);
    pw_event(out, "dummy:u", PW_SOFTWARE(DUMMY), .sample_type = fields,
             .flags = flags | (o->per_cpu ? PW_SWITCHES : 0));

    pw_record(out, TIME_CONV, WORDS(PTW_TIME_SHIFT, PTW_TIME_MULT, PTW_TIME_ZERO));
    pw_record(out, PW_AUXTRACE_INFO,
              WORDS(pw_pair(out, 1, 0), PMU_TYPE, PTW_TIME_SHIFT, PTW_TIME_MULT, PTW_TIME_ZERO, 1,
                    CONFIG_TSC, CONFIG_NO_RETURN_COMPRESSION, o->per_cpu ? CPU_WIDE_SWITCHES : 0, 0,
                    o->per_cpu, CONFIG_MTC, CONFIG_MTC_PERIOD, 2 * PTW_TICKS_PER_CTC, 2, CONFIG_CYC,
                    PTW_BUS_RATIO, 0));
}

static void add_threads(struct pw *out, const struct ptw *w) {
    for (size_t i = 0; i < w->thread_count; i++) {
        const struct ptw_thread *t = &w->threads[i];
        pw_comm(out, path_base(t->run->path), .event = SIDE_EVENT, .pid = t->pid, .tid = t->tid);
        if (ptw_leads_process(w, i))
            pw_mmap(out, t->run->path, PTW_LOAD_ADDRESS, 0x10000, .event = SIDE_EVENT,
                    .pid = t->pid, .tid = t->tid);
    }
}

static int by_time(const void *a, const void *b) {
    const struct ptw_switch *left = a;
    const struct ptw_switch *right = b;
    return left->tsc != right->tsc ? COMPARE(left->tsc, right->tsc)
                                   : COMPARE(left->cpu, right->cpu);
}

static void add_switches(struct pw *out, struct ptw *w) {
    vec_sort(&w->switches, by_time);
    for (size_t i = 0; i < w->switches.count; i++) {
        const struct ptw_switch *s = &w->switches.items[i];
        pw_record(out, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(0), .event = SIDE_EVENT, .cpu = s->cpu,
                  .pid = s->pid, .tid = s->tid, .time = ptw_ns(s->tsc),
                  .misc = s->out ? PERF_RECORD_MISC_SWITCH_OUT : 0);
    }
}

static void add_piece(struct pw *out, const struct ptw *w, uint32_t index, size_t start,
                      size_t end) {
    const struct ptw_stream *s = &w->streams[index];
    uint32_t tid = w->options.per_cpu ? UINT32_MAX : s->id;
    uint32_t cpu = w->options.per_cpu ? s->id : UINT32_MAX;
    size_t padding = -(end - start) % 8; // perf pads each piece with zeros.
    pw_record(out, PW_AUXTRACE,
              WORDS(end - start + padding, start, s->tsc, pw_pair(out, index, tid),
                    pw_pair(out, cpu, 0)));
    pw_append(out, (struct pw_bytes){s->bytes.data + start, end - start});
    pw_append(out, (struct pw_bytes){"\0\0\0\0\0\0\0", padding});
}

static void add_stream(struct pw *out, const struct ptw *w, uint32_t index, size_t piece) {
    const struct ptw_stream *s = &w->streams[index];
    size_t start = 0;
    for (size_t i = 0; piece && i < s->ends.count; i++) {
        if (s->ends.items[i] - start >= piece) {
            add_piece(out, w, index, start, s->ends.items[i]);
            start = s->ends.items[i];
        }
    }
    if (start < s->bytes.length)
        add_piece(out, w, index, start, s->bytes.length);
}

struct pw *ptw_perf(struct ptw *w, struct pw_options options, size_t piece) {
    struct pw *out = pw_create(options);
    pw_string_feature(out, CPU_ID_FEATURE, "GenuineIntel,6,85,4");
    add_events(out, &w->options);
    add_threads(out, w);
    if (w->options.per_cpu)
        add_switches(out, w);
    for (uint32_t i = 0; i < w->stream_count; i++)
        add_stream(out, w, i, piece);
    return out;
}

const char *ptw_save_perf(struct ptw *w, size_t piece) {
    return pw_save(ptw_perf(w, (struct pw_options){0}, piece));
}

/// LLDB's trace bundles.
#include "support/perf_writer_state.h"
#include "support/pt_writer_state.h"
#include "support/scratch.h"
#include "support/test.h"

#include <inttypes.h>

struct bundle {
    struct ptw *w;
    char folder[32];
    struct strbuf json;
};

static void write_file(const struct bundle *b, uint32_t id, const char *suffix,
                       struct pw_bytes bytes) {
    char name[64];
    snprintf(name, sizeof name, "%s/%u.%s", b->folder, id, suffix);
    scratch_write(name, bytes.data, bytes.size);
}

static const char *copy_program(const struct bundle *b, const struct ptw_run *run) {
    const char *name = path_base(run->path);
    const char *copy = scratch_path("%s/%s", b->folder, name);
    assert_int_equal(scratch_shell("cp '%s' '%s'", run->path, copy).status, 0);
    return name;
}

static void write_switches(const struct bundle *b, uint32_t cpu) {
    AUTO(pw_buffer_free) struct pw_buffer records = {0};
    for (size_t i = 0; i < b->w->switches.count; i++) {
        const struct ptw_switch *s = &b->w->switches.items[i];
        uint64_t body[] = {0, (uint64_t)s->tid << 32 | (uint32_t)s->pid, ptw_ns(s->tsc)};
        if (s->cpu == cpu)
            pw_frame(&records, PERF_RECORD_SWITCH_CPU_WIDE,
                     s->out ? PERF_RECORD_MISC_SWITCH_OUT : 0,
                     (struct pw_bytes){body, sizeof body});
    }
    write_file(b, cpu, "switches", pw_view(&records));
}

static void add_cpus(struct bundle *b) {
    strbuf_printf(&b->json,
                  "\"tscPerfZeroConversion\": {\"timeMult\": %d, \"timeShift\": %d, "
                  "\"timeZero\": %" PRIu64 "},\n\"cpus\": [",
                  PTW_TIME_MULT, PTW_TIME_SHIFT, (uint64_t)PTW_TIME_ZERO);
    const char *comma = "";
    for (uint32_t cpu = 0; cpu < PW_CPUS; cpu++) {
        if (b->w->cpu_free_tsc[cpu] == PTW_FIRST_TSC)
            continue;
        write_file(b, cpu, "pt", ptw_packets(b->w, cpu));
        write_switches(b, cpu);
        strbuf_printf(&b->json,
                      "%s{\"id\": %u, \"iptTrace\": \"%u.pt\", "
                      "\"contextSwitchTrace\": \"%u.switches\"}",
                      comma, cpu, cpu, cpu);
        comma = ",\n";
    }
    strbuf_add(&b->json, "],\n");
}

static void add_process(struct bundle *b, const struct ptw_thread *leader) {
    const char *name = copy_program(b, leader->run);
    strbuf_printf(&b->json,
                  "{\"pid\": %d, \"triple\": \"%s-*-linux\", \"modules\": [{\"systemPath\": "
                  "\"/opt/%s\", \"file\": \"%s\", \"loadAddress\": %d}],\n\"threads\": [",
                  leader->pid, leader->run->bits == 32 ? "i386" : "x86_64", name, name,
                  PTW_LOAD_ADDRESS);
    for (const struct ptw_thread *t = leader; t < b->w->threads + b->w->thread_count; t++) {
        if (t->pid != leader->pid)
            continue;
        strbuf_printf(&b->json, "%s{\"tid\": %d", t == leader ? "" : ", ", t->tid);
        if (!b->w->options.per_cpu) {
            write_file(b, (uint32_t)t->tid, "pt", ptw_packets(b->w, (uint32_t)t->tid));
            strbuf_printf(&b->json, ", \"iptTrace\": \"%d.pt\"", t->tid);
        }
        strbuf_add(&b->json, "}");
    }
    strbuf_add(&b->json, "]}");
}

static void add_processes(struct bundle *b) {
    strbuf_add(&b->json, "\"processes\": [");
    for (size_t i = 0; i < b->w->thread_count; i++) {
        if (!ptw_leads_process(b->w, i))
            continue;
        strbuf_add(&b->json, i ? ",\n" : "");
        add_process(b, &b->w->threads[i]);
    }
    strbuf_add(&b->json, "]");
}

static void add_kernel(struct bundle *b) {
    strbuf_printf(&b->json, "\"kernel\": {\"file\": \"%s\", \"loadAddress\": \"%#x\"}",
                  copy_program(b, b->w->threads[0].run), PTW_LOAD_ADDRESS);
}

static const char *save(struct ptw *w, void (*add_code)(struct bundle *)) {
    static unsigned saved;
    struct bundle b = {.w = w};
    snprintf(b.folder, sizeof b.folder, "%u.bundle", ++saved);
    strbuf_add(&b.json, "{\"type\": \"intel-pt\", \"cpuInfo\": {\"vendor\": \"GenuineIntel\", "
                        "\"family\": 6, \"model\": 85, \"stepping\": 4},\n");
    if (w->options.per_cpu)
        add_cpus(&b);
    add_code(&b);
    strbuf_add(&b.json, "}\n");

    char name[64];
    snprintf(name, sizeof name, "%s/trace.json", b.folder);
    const char *path = scratch_write(name, b.json.data, b.json.length);
    strbuf_free(&b.json);
    return path;
}

const char *ptw_save_bundle(struct ptw *w) {
    return save(w, add_processes);
}

const char *ptw_save_kernel_bundle(struct ptw *w) {
    assert_true(w->options.per_cpu);
    return save(w, add_kernel);
}

#include "stand_ins.h"

#include "../symbols/lookup.h"
#include "support/ctf_writer.h"
#include "support/etl_example.h"
#include "support/pmclog_writer.h"
#include "support/pt_writer.h"
#include "support/topdown_example.h"

#include <unistd.h>

#define PERF_NAMES                                                                                 \
    "perf.data perf.data.old run.data big.data old-1.data old-2.data new-1.data new-2.data"
#define BASE 0x70000000U
#define STEP_NS 100000000ULL

/// Returns false if the folder was made before.
static bool make_folder(const char *folder) {
    if (access(scratch_path("%s", folder), F_OK) == 0)
        return false;
    run("mkdir %s && cd %s && mkdir -p build mnt/target srv/symbol-store && "
        "echo '#!/bin/sh' >server && chmod +x server && cp server program",
        folder, folder);
    return true;
}

static void name_trace(const char *folder, const char *names, const char *trace) {
    run("for name in %s; do cp -r '%s' %s/$name; done", names, trace, folder);
}

static const char *write_etl(void) {
    WRITER w = {0};
    etl_example(&w);
    etl_event(&w, ETL_SCRIPT_GUID, 1, "u", PID);
    etl_record(&w, 0x0f30, 2, "uww", 2, u"TotalCycles", u"InstructionRetired");
    w.counters = ETL_LIST(100, 100);
    etl_switch_to(etl_at(&w, 10, 0), 0, ETL_READY, MAIN);
    etl_sample(etl_at(&w, 20, 0), 0, MAIN, APP + 0x10);
    w.counters = ETL_LIST(500, 300);
    etl_switch_to(etl_at(&w, 30, 0), MAIN, ETL_WAITING, 0);
    return etl_save(&w, "stand-in.etl");
}

static const char *write_pmclog(void) {
    struct lw w = {.layout = 'D'};
    lw_start(&w);
    uint32_t pmc = lw_sampler(&w, 0, 0, LW_CYCLES, 0);
    lw_sample(&w, (struct lw_sample){pmc, 10, 100102, .chain = LW_CHAIN(0x401000)});
    return lw_save(&w);
}

static const char *write_ctf(void) {
    struct ctf_writer *w = cw_create(
        "stand-in-ctf", .contexts = {"u64:perf_cpu_instructions u64:perf_cpu_cpu_cycles"});
    cw_switch(w, 100, 0, 7, "next_comm=server @perf_cpu_instructions=10 @perf_cpu_cpu_cycles=10");
    cw_switch(w, 200, 7, 0, "prev_comm=server @perf_cpu_instructions=30 @perf_cpu_cpu_cycles=50");
    return cw_finish(w);
}

const char *stand_ins_of_each_format(void) {
    const char *folder = "formats";
    if (!make_folder(folder))
        return folder;
    name_trace(folder, PERF_NAMES, topdown_example(true));
    name_trace(folder, "trace.etl", write_etl());
    name_trace(folder, "out.pmcstat", write_pmclog());
    name_trace(folder, "run", write_ctf());
    write_text("formats/stat.csv",
               "1000,,ls_not_halted_cyc,500,100.00,,\n"
               "2400,,ex_ret_ops,500,100.00,,\n"
               "3000,,de_src_op_disp.all,500,100.00,,\n"
               "1200,,de_no_dispatch_per_slot.no_ops_from_frontend,500,100.00,,\n"
               "1800,,de_no_dispatch_per_slot.backend_stalls,500,100.00,,\n");
    return folder;
}

enum {
    SWITCHES,
    CYCLES,
    MEMBERS = 7,
};

static void add_events(struct pw *w) {
    static const struct pw_event events[MEMBERS] = {
        {"context-switches", PW_SOFTWARE(CONTEXT_SWITCHES), .members = MEMBERS},
        {"cycles", PW_HARDWARE(CPU_CYCLES)},
        {"instructions", PW_HARDWARE(INSTRUCTIONS), .counting = true},
        {"cache-misses", PW_HARDWARE(CACHE_MISSES), .counting = true},
        {"LLC-load-misses", PERF_TYPE_HW_CACHE, 0x10002, .counting = true},
        {"task-clock", PW_SOFTWARE(TASK_CLOCK), .counting = true},
        {"page-faults", PW_SOFTWARE(PAGE_FAULTS), .counting = true},
    };
    for (size_t i = 0; i < MEMBERS; i++) {
        struct pw_event event = events[i];
        event.sample_type = PW_CHAINS | PERF_SAMPLE_READ;
        event.read_format = PW_GROUP;
        pw_add_event(w, event);
    }
}

/// Two threads take turns. Each execution has one sample, in one of three functions.
static const char *write_program_trace(void) {
    need_programs("cc llvm-nm readelf");
    write_text("util.c", "void *malloc(unsigned long size) { return (void *)size; }\n"
                         "void init(void) { malloc(1); }\n"
                         "void parse(void) { malloc(2); }\n"
                         "int main(void) { init(); parse(); }\n");
    run("cc -g -nostdlib -Wl,--build-id,-e,main util.c -o app");
    const uint64_t functions[] = {offset_of("app", "malloc"), offset_of("app", "init"),
                                  offset_of("app", "parse")};
    uint64_t caller = BASE + offset_of("app", "main") + 4;
    struct build_id id = id_of("app");

    struct pw *w = pw_new();
    add_events(w);
    pw_mmap(w, scratch_path("app"), BASE, 1 << 20, .tid = 42, .build_id = {id.bytes, id.size});
    pw_comm(w, "server", .tid = 42);
    pw_comm(w, "worker-1", .pid = 42, .tid = 1234);
    for (uint64_t step = 1; step <= 40; step++) {
        uint64_t ip = BASE + functions[step % COUNT_OF(functions)];
        struct pw_fields f = {.time = step * STEP_NS, .pid = 42, .tid = step % 2 ? 42 : 1234};
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
        for (size_t half = 0; half < 2; half++) {
            uint64_t n = 2 * step + half - 1;
            f.time += STEP_NS / 4;
            pw_sample(w, .event = half ? SWITCHES : CYCLES, .time = f.time, .pid = 42, .tid = f.tid,
                      .ip = ip, .chain = WORDS(PERF_CONTEXT_USER, ip, caller),
                      .values = WORDS(n / 2, n * 1000, n * 400, n * 9, n, n * 500, n * 200));
        }
        pw_out(w, .time = f.time + 1, .pid = 42, .tid = f.tid);
    }
    return pw_save(w);
}

const char *stand_ins_with_code(void) {
    const char *folder = "code";
    if (!make_folder(folder))
        return folder;
    name_trace(folder, PERF_NAMES " trace.etl", write_program_trace());
    write_text("code/stat.csv", "1000,,slots,500,100.00,,\n"
                                "400,,topdown-retiring,500,100.00,,\n"
                                "100,,topdown-bad-spec,500,100.00,,\n"
                                "200,,topdown-fe-bound,500,100.00,,\n"
                                "300,,topdown-be-bound,500,100.00,,\n");
    return folder;
}

const char *stand_ins_with_instructions(void) {
    const char *folder = "traced";
    if (!make_folder(folder))
        return folder;
    const struct ptw_run *program =
        ptw_program("looper", 64, "-O0",
                    "static void parse(void) { for (int i = 0; i < 1000; i++) ; }\n"
                    "int main(void) { parse(); parse(); return 0; }\n");
    struct ptw *w = ptw_new(.per_cpu = true, .psb_at_switch = true);
    static const int32_t tids[] = {101, 102, 3497497};
    for (size_t i = 0; i < COUNT_OF(tids); i++) {
        ptw_thread(w, 100, tids[i], program);
        ptw_execute(w, tids[i], 0, 500);
        ptw_execute(w, tids[i], 1, PTW_ALL);
    }
    name_trace(folder, PERF_NAMES " run big bundle",
               run("printf %%s \"$(dirname '%s')\"", ptw_save_bundle(w)));
    return folder;
}

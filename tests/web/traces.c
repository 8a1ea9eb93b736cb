/// Writes the traces for the tests of the page into the folder that its argument names.
#include "support/ctf_writer.h"
#include "support/etl_example.h"
#include "support/perf_writer_example.h"
#include "support/pmclog_writer.h"
#include "support/topdown_example.h"

#include <stdio.h>

enum {
    TURNS = 240,
    TURN_NS = 10000,
    THREADS = 5,
    FUNCTIONS = 4,
};

/// Below `limit`, and the same in every run.
static uint64_t pick(uint64_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

enum member {
    CYCLES,
    INSTRUCTIONS,
    SWITCHES,
    MEMBERS,
};

static uint64_t pick_address(void) {
    return 0x2010 + 0x1000 * pick(FUNCTIONS - 1);
}

static void read_group(struct pw *w, struct pw_fields fields, uint64_t *totals) {
    totals[CYCLES] += 1000 + pick(1000);
    totals[INSTRUCTIONS] += 200 + pick(1000 * (uint64_t)(fields.tid - 9));
    totals[SWITCHES] += fields.event == SWITCHES;
    fields.ip = pick_address();
    fields.misc = PERF_RECORD_MISC_KERNEL;
    fields.chain = WORDS(PERF_CONTEXT_KERNEL, fields.ip, pick_address(), pick_address(), 0x1010);
    fields.values = (struct pw_words){totals, MEMBERS};
    pw_put_sample(w, &fields);
}

/// A group that is read in samples and at switches, with recursive stacks. The last thread and the
/// last function have names that are markup.
static const char *write_busy(void) {
    struct pw *w = pw_new();
    uint64_t type = PW_READS | PERF_SAMPLE_CALLCHAIN;
    pw_event(w, "cycles", .sample_type = type, .read_format = PW_GROUP, .members = MEMBERS);
    pw_event(w, "instructions", PW_HARDWARE(INSTRUCTIONS), .counting = true, .sample_type = type,
             .read_format = PW_GROUP);
    pw_event(w, "context-switches", PW_SOFTWARE(CONTEXT_SWITCHES), .sample_type = type,
             .read_format = PW_GROUP);
    const char *functions[FUNCTIONS] = {"main", "parse", "hash", "<img src=x onerror=alert(1)>"};
    for (uint64_t i = 0; i < FUNCTIONS; i++)
        pw_ksymbol(w, functions[i], 0x1000 * (i + 1), 0x1000, false, .made_up = true);
    const char *names[THREADS] = {"app", "io", "worker", "timer",
                                  "</script><img src=x onerror=alert(1)>"};
    for (int32_t i = 0; i < THREADS; i++)
        pw_comm(w, names[i], .made_up = true, .pid = 10, .tid = 10 + i);

    uint64_t totals[2][MEMBERS] = {0};
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        struct pw_fields f = {.time = (100 + turn) * TURN_NS, .pid = 10};
        f.tid = 10 + (int32_t)pick(THREADS);
        f.cpu = (uint32_t)pick(2);
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
        for (uint64_t samples = pick(4); samples; samples--) {
            f.time += 500 + pick(2000);
            read_group(w, f, totals[f.cpu]);
        }
        f.time += 100 + pick(1000);
        f.event = SWITCHES;
        read_group(w, f, totals[f.cpu]);
        f.time++;
        f.misc = PERF_RECORD_MISC_SWITCH_OUT | (pick(3) ? 0 : PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
    }
    return pw_save(w);
}

/// A thread that runs once under each of two names.
static const char *write_renamed(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_comm(w, "shell", .made_up = true, .tid = 10);
    pw_in(w, .time = 1000, .tid = 10);
    pw_out(w, .time = 1100, .tid = 10);
    pw_comm(w, "app", .time = 1200, .tid = 10);
    pw_in(w, .time = 1300, .tid = 10);
    pw_out(w, .time = 1600, .tid = 10);
    return pw_save(w);
}

/// Threads that wake each other in turn, on either of two CPUs; then events are lost.
static const char *write_ctf(void) {
    struct ctf_writer *w = cw_create("ctf", .contexts = {"u64:perf_cpu_instructions"});
    uint64_t instructions = 0;
    for (int turn = 0; turn < TURNS / 4; turn++) {
        uint64_t time = (uint64_t)(1 + turn) * TURN_NS;
        char more[64];
        cw_select(w, 0, (unsigned)turn % 2);
        (void)snprintf(more, sizeof more, "@perf_cpu_instructions=%zu", (size_t)instructions);
        cw_switch(w, time, 0, 20 + turn % 3, more);
        cw_event(w, time + 4000, "sched_waking", "tid=%d %s", 20 + (turn + 1) % 3, more);
        instructions += 1 + pick(9000);
        (void)snprintf(more, sizeof more, "prev_state=1 @perf_cpu_instructions=%zu",
                       (size_t)instructions);
        cw_switch(w, time + 8000, 20 + turn % 3, 0, more);
    }
    cw_flush(w, (uint64_t)(1 + TURNS / 4) * TURN_NS, 7);
    return cw_finish(w);
}

static const char *write_etl(void) {
    WRITER w = {0};
    etl_example(&w);
    for (uint64_t turn = 0; turn < 12; turn++) {
        unsigned tid = turn % 2 ? MAIN : WORKER;
        etl_switch_to(etl_at(&w, 100 + 100 * turn, 0), MAIN + WORKER - tid, ETL_WAITING, tid);
        etl_sample(etl_at(&w, 150 + 100 * turn, 0), 0, tid, turn % 3 ? APP + 16 : KERNEL + 16);
    }
    return etl_save(&w, "trace.etl");
}

static const char *write_pmclog(void) {
    struct lw w = {.layout = 'D'};
    lw_start(&w);
    uint32_t pmcs[] = {lw_sampler(&w, 0, LW_ANY_CPU, LW_CYCLES, 0),
                       lw_sampler(&w, 1, LW_ANY_CPU, LW_INSTRUCTIONS, 0)};
    lw_process(&w, 30, 0, "demo");
    lw_exec(&w, 30, "/bin/demo", 0x401000, 0);
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        w.time += TURN_NS;
        lw_sample(&w, (struct lw_sample){pmcs[pick(2)], 30, 100 + turn % 2, 0, false,
                                         LW_CHAIN(0x401010 + 0x100 * pick(2), 0x401210)});
    }
    return lw_save(&w);
}

static bool keep(const char *path, const char *folder, const char *name) {
    return scratch_shell("cp -r '%s' '%s/%s'", path, folder, name).status == 0;
}

int main(int argc, char **argv) {
    return !(argc == 2 && keep(write_busy(), argv[1], "busy") &&
             keep(write_renamed(), argv[1], "renamed") && keep(pw_example(), argv[1], "example") &&
             keep(topdown_example(true), argv[1], "topdown") &&
             keep(topdown_example(false), argv[1], "topdown-sampled") &&
             keep(write_ctf(), argv[1], "ctf") && keep(write_etl(), argv[1], "etl") &&
             keep(write_pmclog(), argv[1], "pmclog") && keep(lw_sysroot(), argv[1], "root"));
}

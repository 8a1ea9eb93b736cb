/// hwpmc logs, through the model and through pmcstat's layouts.
#include "fuzz/fuzz.h"

#include "compat/pmcstat/pmcstat.h"
#include "support/pmclog_writer.h"
#include "support/scratch.h"

#define KERNEL 0xffffffff80200000

static const char *sysroot;

static const char *write_log(struct lw w) {
    lw_start(&w);
    uint32_t sampler = lw_sampler(&w, 1, 0, LW_CYCLES, 0x100);
    uint32_t indexed = lw_sampler(&w, 2, LW_ANY_CPU, 205, 0x200);
    uint32_t counter = lw_counter(&w, 3, LW_INSTRUCTIONS);
    lw_map_in(&w, LW_KERNEL, KERNEL, "kernel");
    lw_map_in(&w, LW_KERNEL, KERNEL + 0x100000, "net.ko");
    lw_process(&w, 7, 0, "app");
    lw_thread(&w, 7, 100001, 0, "worker");
    lw_exec(&w, 7, "/bin/demo", 0x80001100, 0);
    lw_map_in(&w, 7, 0x90000000, "/lib/libwork.so");
    lw_words(&w, 11, 7, 8);
    w.time = 100;
    lw_sample(&w, (struct lw_sample){sampler, 7, 100001, 0, true, LW_CHAIN(KERNEL + 8, 0x401101)});
    lw_sample(&w, (struct lw_sample){indexed, 8, 100002, 1, false, LW_CHAIN(0x401000, 0x401201)});
    lw_switch(&w, counter, 7, 100001, 30);
    lw_map_out(&w, 7, 0x90000000, 0x90001000);
    lw_exit_value(&w, counter, 7, 50);
    lw_words(&w, 12, 7, 0);
    return lw_save(&w);
}

static void seed(struct fuzz_seeds *seeds) {
    sysroot = lw_sysroot();
    for (int layout = 'A'; layout <= 'D'; layout++)
        append_file(seed_new(seeds), write_log((struct lw){(char)layout}));
    struct lw foreign = {'C', .is_32_bit = true, .big_endian = true, .no_tick_rate = true};
    append_file(seed_new(seeds), write_log(foreign));
}

static struct weft_error *convert(const struct fuzz_job *job, const char *path,
                                  enum pmcstat_analysis analysis) {
    AUTO(input_cleanup) struct input *input = NULL;
    TRY(input_open(path, &(struct input_options){pmclog_recognise}, &input));
    if (!pmclog_recognise(input))
        return NULL;
    struct pmclog log;
    TRY(pmclog_open(input, &log));
    AUTO(warnings_free) struct warnings warnings = {0};
    struct pmcstat_options options = {analysis, sysroot, .tid = NO_ID, .depth = 16};
    if (analysis == PMCSTAT_NONE)
        return pmcstat_dump(&log, &options, job->out, &warnings);
    return pmcstat_analyse(&log, &options, &(struct pmcstat_files){job->out, job->out, job->out},
                           &warnings);
}

static struct weft_error *run(const struct fuzz_job *job) {
    static const enum pmcstat_analysis analyses[] = {
        PMCSTAT_NONE, PMCSTAT_CALL_GRAPH, PMCSTAT_CALLGRIND, PMCSTAT_LEAVES, PMCSTAT_FRAMES};
    struct fuzz_path path = fuzz_path("input");
    fuzz_write(path.text, job->input);
    TRY(fuzz_trace(job, path.text, sysroot));
    for (size_t i = 0; i < COUNT_OF(analyses); i++) {
        if (fuzz_asks(job, FUZZ_QUESTIONS - 1 - i))
            TRY(fuzz_report(job, convert(job, path.text, analyses[i])));
    }
    return NULL;
}

const struct fuzz_target pmclog_target = {"pmclog", seed, run, "clang ld.lld"};

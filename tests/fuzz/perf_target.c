/// perf.data. An input of several parts is a folder, as from `perf record --threads`.
#include "fuzz/fuzz.h"

#include "support/perf_writer_example.h"
#include "support/scratch.h"
#include "support/topdown_example.h"

static void add_process(struct pw *w) {
    pw_mmap(w, "[kernel.kallsyms]_text", 0xffffffff81000000, 1 << 24, .pid = -1, .made_up = true,
            .misc = PERF_RECORD_MISC_KERNEL, .pgoff = 0xffffffff81000000);
    pw_exec(w, "app", .time = 1, .tid = 7);
    pw_mmap(w, "/none/a", 0x1000, 0x2000, .time = 2, .tid = 7, .build_id = BYTES("12345678"));
    pw_mmap(w, "//anon", 0x2000, 0x2000, .time = 2, .tid = 7, .old_mmap = true);
    pw_fork(w, 7, .time = 3, .tid = 8);
    pw_fork(w, 7, .time = 3, .pid = 7, .tid = 9);
}

static struct pw *scheduled(struct pw_options options, enum pw_record_type compression) {
    struct pw *w = pw_create(options);
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .flags = PW_SWITCHES | PW_DEFER_CHAIN);
    uint64_t format = PW_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    struct pw_event leader = {"sched:sched_switch", .sample_type = PW_READS, .read_format = format,
                              .members = 2};
    pw_sched_switch_event(w, leader, 0);
    pw_event(w, "faults", .sample_type = PW_READS, .read_format = format, .counting = true);
    pw_build_id(w, "/none/a", BYTES("12345678"));
    if (compression)
        pw_compress(w, compression, 100);
    add_process(w);
    pw_record(w, PW_ID_INDEX, WORDS(1, pw_id(0, 0), 0, 0, 7));
    pw_round(w);
    for (uint64_t n = 1; n <= 2; n++) {
        int32_t tid = 6 + (int32_t)n;
        pw_in(w, .time = 100 * n, .tid = tid);
        pw_sample(w, .time = 100 * n + 1, .tid = tid, .ip = 0x1010,
                  .chain = WORDS(PERF_CONTEXT_KERNEL, 0xffffffff81000010, PW_CONTEXT_DEFERRED, n));
        pw_record(w, PW_CALLCHAIN_DEFERRED, WORDS(n, 2, 0x1010, 0x2021), .time = 100 * n + 2,
                  .tid = tid);
        pw_sched_switch(w, tid, 1, tid + 1, .event = 1, .time = 100 * n + 20, .tid = tid,
                        .values = WORDS(n, 5 * n), .enabled = 10 * n, .running = 9 * n);
        pw_out(w, .time = 100 * n + 21, .tid = tid);
    }
    pw_record(w, PERF_RECORD_LOST, WORDS(pw_id(0, 0), 3), .time = 300, .tid = 7);
    pw_record(w, PERF_RECORD_THROTTLE, WORDS(301, pw_id(0, 0), 0), .time = 301, .tid = 7);
    pw_rename_event(w, 0, "ticks");
    pw_exit(w, .time = 400, .tid = 8);
    return w;
}

static struct pw *with_every_field(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles:u", .user_regs = 0x1c0, .user_stack = 32, .flags = PW_INHERIT | PW_SWITCHES,
             .branch_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER,
             .read_format = PERF_FORMAT_ID | PW_FORMAT_LOST,
             .sample_type = PW_CHAINS | PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK |
                            PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    add_process(w);
    pw_record(w, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(pw_pair(w, 8, 8)), .time = 9, .tid = 7);
    pw_sample(w, .time = 10, .tid = 7, .ip = 0x2010, .values = WORDS(5), .branches = WORDS(0x1100),
              .regs = WORDS(0x7000, 0x7000, 0x2010),
              .stack = BYTES("\0\0\0\0\0\0\0\0\1\x21\0\0\0\0\0\0"));
    pw_read(w, .time = 11, .tid = 7, .values = WORDS(9));
    return w;
}

static struct pw *with_off_cpu(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_SWITCHES);
    pw_event(w, "offcpu-time", PW_SOFTWARE(BPF_OUTPUT), .sample_type = PW_BASIC | PERF_SAMPLE_RAW);
    add_process(w);
    pw_in(w, .time = 10, .tid = 7);
    pw_sample(w, .time = 20, .tid = 7, .ip = 0x1010);
    const uint64_t payload[] = {pw_pair(w, 7, 7), 900, 2, PERF_CONTEXT_USER, 0x1010, 0};
    pw_sample(w, .event = 1, .time = UINT64_MAX << 32, .raw = {payload, sizeof payload});
    return w;
}

static struct pw *counted(void) {
    struct pw *w = pw_new(.pipe = true);
    pw_event(w, "cycles", .counting = true, .sample_type = PERF_SAMPLE_IDENTIFIER);
    pw_feature(w, PW_HAS_STAT, BYTES(""));
    pw_record(w, PW_THREAD_MAP, WORDS(1, 7, 'a', 0));
    for (uint64_t round = 1; round <= 2; round++) {
        pw_record(w, PW_STAT, WORDS(pw_id(0, 0), pw_pair(w, 0, 0), 100 * round, 2 * round, round));
        pw_record(w, PW_STAT_ROUND, WORDS(round - 1, 1000 * round));
    }
    return w;
}

static void add_folder(struct strbuf *seed) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    add_process(w);
    pw_next_file(w);
    pw_sample(w, .time = 5, .tid = 8, .ip = 0x1010);
    const char *folder = path_base(pw_save(w));
    append_file(seed, scratch_path("%s/data", folder));
    strbuf_add(seed, FUZZ_SEPARATOR);
    append_file(seed, scratch_path("%s/data.0", folder));
}

static void seed(struct fuzz_seeds *seeds) {
    scratch_path("folder/data");
    append_file(seed_new(seeds), pw_save(scheduled((struct pw_options){0}, 0)));
    append_file(seed_new(seeds), pw_example());
    append_file(seed_new(seeds), topdown_example(true));
    append_file(seed_new(seeds), pw_save(with_every_field()));
    append_file(seed_new(seeds), pw_save(with_off_cpu()));
    append_file(seed_new(seeds), pw_save(counted()));
    struct pw_options foreign = {.pipe = true, .big_endian = true, .arch = "s390x"};
    append_file(seed_new(seeds), pw_save(scheduled(foreign, 0)));
    struct pw_options killed = {.unfinished = true};
    append_file(seed_new(seeds), pw_save(scheduled(killed, 0)));
    append_file(seed_new(seeds), pw_save(scheduled((struct pw_options){0}, PW_COMPRESSED2)));
    add_folder(seed_new(seeds));
}

static struct weft_error *run(const struct fuzz_job *job) {
    struct cursor rest = job->input;
    struct cursor first = fuzz_next_part(&rest);
    if (!cursor_left(&rest))
        return fuzz_trace_file(job);
    fuzz_write(fuzz_path("folder/data").text, first);
    fuzz_write(fuzz_path("folder/data.0").text, fuzz_next_part(&rest));
    fuzz_write(fuzz_path("folder/data.1").text, rest);
    return fuzz_trace(job, fuzz_path("folder").text, NULL);
}

const struct fuzz_target perf_target = {"perf", seed, run};

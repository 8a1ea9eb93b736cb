/// Usage: busy-machine TRACE PROGRAM CPUS THREADS EXECUTIONS SAMPLES COUNTERS
///
/// Writes the perf.data that a large, busy machine would give, and prints each thread's time on a
/// CPU as CSV. The stacks are made of addresses in PROGRAM.
#include <elf.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_TID = 1000,
    THREADS_PER_PROCESS = 100,
    POOLS = 50,
    EXECUTIONS_PER_ROUND = 64, ///< On each CPU.
    SLOT_NS = 100000,
    DEPTH = 30,
    CALL_SITES = 8000,
    SAMPLES_PER_ROUTE = 5,
    GENERIC_COUNTERS = 4,
    MOST_COUNTERS = 9, ///< Those, and then Intel's slots and their four shares.
    LOAD_ADDRESS = 0x400000,
    RECORD_ATTR = 64,
    RECORD_FINISHED_ROUND = 68,
    FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
             PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
};

enum event {
    CLOCK,
    SWITCHES,
    FIRST_COUNTER,
};

struct machine {
    FILE *file;
    uint64_t cpus, threads, executions, samples, counters;
    Elf64_Phdr text;
    uint64_t random, samples_due;
    uint64_t *on_cpu_ns; ///< By thread.
    uint64_t *totals;    ///< By CPU and event.
};

/// Who, when and where.
struct stamp {
    uint64_t thread, time, cpu;
};

struct record {
    uint64_t words[600];
    size_t count;
};

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
    return value ^ value >> 29;
}

static uint64_t random_below(struct machine *m, uint64_t limit) {
    return mix(mix(++m->random)) % limit;
}

static uint64_t id_of(const struct machine *m, uint64_t event, uint64_t cpu) {
    return 1 + event * m->cpus + cpu;
}

static uint64_t task_of(uint64_t thread) {
    return (FIRST_TID + thread) << 32 | (FIRST_TID + thread - thread % THREADS_PER_PROCESS);
}

static void add(struct record *r, uint64_t word) {
    r->words[r->count++] = word;
}

static void add_text(struct record *r, const char *text) {
    size_t length = strlen(text) % 4096; // No path is longer.
    r->words[r->count + length / 8] = 0;
    memcpy(r->words + r->count, text, length);
    r->count += length / 8 + 1;
}

static void write_header(const struct machine *m, uint32_t type, uint16_t misc, size_t size) {
    struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + size)};
    fwrite(&header, sizeof header, 1, m->file);
}

static void write_record(const struct machine *m, uint32_t type, uint16_t misc, struct record *r) {
    write_header(m, type, misc, r->count * 8);
    fwrite(r->words, 8, r->count, m->file);
    r->count = 0;
}

static void write_side_record(const struct machine *m, uint32_t type, uint16_t misc,
                              struct record *r, struct stamp at) {
    add(r, task_of(at.thread));
    add(r, at.time);
    add(r, at.cpu);
    add(r, id_of(m, CLOCK, at.cpu));
    write_record(m, type, misc, r);
}

static void write_event(const struct machine *m, uint64_t event, struct perf_event_attr attr) {
    attr.size = sizeof attr;
    attr.sample_id_all = 1;
    write_header(m, RECORD_ATTR, 0, sizeof attr + m->cpus * 8);
    fwrite(&attr, sizeof attr, 1, m->file);
    for (uint64_t cpu = 0; cpu < m->cpus; cpu++)
        fwrite(&(uint64_t){id_of(m, event, cpu)}, 8, 1, m->file);
}

static void write_member(const struct machine *m, uint64_t event, uint32_t type, uint64_t config) {
    write_event(m, event,
                (struct perf_event_attr){.type = type,
                                         .config = config,
                                         .sample_period = event == SWITCHES,
                                         .sample_type = FIELDS | PERF_SAMPLE_READ,
                                         .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID});
}

static void write_events(const struct machine *m) {
    static const uint64_t configs[MOST_COUNTERS] = {0,      1,      2,      3,     0x400,
                                                    0x8000, 0x8100, 0x8200, 0x8300};
    write_event(m, CLOCK,
                (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = SLOT_NS,
                                         .sample_type = FIELDS | PERF_SAMPLE_CALLCHAIN,
                                         .context_switch = 1});
    if (m->counters)
        write_member(m, SWITCHES, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    for (uint64_t i = 0; i < m->counters; i++)
        write_member(m, FIRST_COUNTER + i,
                     i < GENERIC_COUNTERS ? PERF_TYPE_HARDWARE : PERF_TYPE_RAW, configs[i]);
}

static void write_threads(const struct machine *m, const char *program) {
    struct record r;
    r.count = 0;
    for (uint64_t thread = 0; thread < m->threads; thread++) {
        char name[16];
        snprintf(name, sizeof name, "pool%u-%u", (unsigned)(thread / THREADS_PER_PROCESS % POOLS),
                 (unsigned)(thread % THREADS_PER_PROCESS));
        add(&r, task_of(thread));
        add_text(&r, name);
        write_side_record(m, PERF_RECORD_COMM, 0, &r, (struct stamp){.thread = thread});
        if (thread % THREADS_PER_PROCESS)
            continue;
        add(&r, task_of(thread));
        add(&r, LOAD_ADDRESS);
        add(&r, m->text.p_filesz);
        add(&r, m->text.p_offset);
        add_text(&r, program);
        write_side_record(m, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, &r,
                          (struct stamp){.thread = thread});
    }
}

static uint64_t address_of(const struct machine *m, uint64_t site) {
    return LOAD_ADDRESS + 1 + site * (m->text.p_filesz / CALL_SITES);
}

static void start_sample(const struct machine *m, struct record *r, enum event event,
                         uint64_t address, struct stamp at) {
    r->count = 0;
    add(r, id_of(m, event, at.cpu));
    add(r, address);
    add(r, task_of(at.thread));
    add(r, at.time);
    add(r, at.cpu);
    add(r, event == CLOCK ? SLOT_NS : 1);
}

/// Each call site leads to one of two others, as the bits of a route say.
static void write_sample(struct machine *m, struct stamp at) {
    uint64_t route = mix(mix(random_below(m, m->samples / SAMPLES_PER_ROUTE + 1)));
    uint64_t chain[DEPTH];
    for (uint64_t i = DEPTH, site = 0; i-- > 0;
         site = (2 * site + 1 + (route >> i & 1)) % CALL_SITES)
        chain[i] = address_of(m, site);
    struct record r;
    start_sample(m, &r, CLOCK, chain[0], at);
    add(&r, 1 + DEPTH);
    add(&r, PERF_CONTEXT_USER);
    for (size_t i = 0; i < DEPTH; i++)
        add(&r, chain[i]);
    write_record(m, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &r);
}

static void write_readings(struct machine *m, struct stamp at, uint64_t length) {
    struct record r;
    start_sample(m, &r, SWITCHES, address_of(m, random_below(m, CALL_SITES)), at);
    add(&r, 1 + m->counters);
    for (uint64_t event = SWITCHES; event < FIRST_COUNTER + m->counters; event++) {
        uint64_t *total = &m->totals[id_of(m, event, at.cpu)];
        *total += event == SWITCHES ? 1 : length + random_below(m, 3 * length);
        add(&r, *total);
        add(&r, id_of(m, event, at.cpu));
    }
    write_record(m, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &r);
}

static void write_execution(struct machine *m, struct stamp at) {
    struct record r;
    r.count = 0;
    write_side_record(m, PERF_RECORD_SWITCH, 0, &r, at);
    uint64_t length = SLOT_NS / 10 + random_below(m, SLOT_NS * 8 / 10);
    struct stamp sampled = at;
    for (m->samples_due += m->samples; m->samples_due >= m->executions;) {
        m->samples_due -= m->executions;
        sampled.time += sampled.time + 1 < at.time + length;
        write_sample(m, sampled);
    }
    at.time += length;
    m->on_cpu_ns[at.thread] += length;
    if (m->counters)
        write_readings(m, at, length);
    uint16_t preempted = random_below(m, 4) ? 0 : PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    write_side_record(m, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT | preempted, &r, at);
}

/// In one round a thread stays on one CPU, so that none runs twice at once.
static void write_rounds(struct machine *m) {
    for (uint64_t round = 0; round * m->cpus * EXECUTIONS_PER_ROUND < m->executions; round++) {
        for (uint64_t cpu = 0; cpu < m->cpus; cpu++) {
            for (uint64_t slot = 0; slot < EXECUTIONS_PER_ROUND; slot++) {
                uint64_t thread =
                    random_below(m, m->threads / m->cpus) * m->cpus + (cpu + round) % m->cpus;
                uint64_t time = (1 + round * EXECUTIONS_PER_ROUND + slot) * SLOT_NS;
                write_execution(m,
                                (struct stamp){thread, time + random_below(m, SLOT_NS / 10), cpu});
            }
        }
        write_header(m, RECORD_FINISHED_ROUND, 0, 0);
    }
}

/// The program's executable segment; its size is 0 if there is none.
static Elf64_Phdr text_of(const char *program) {
    FILE *file = fopen(program, "rb");
    Elf64_Phdr segment = {0};
    Elf64_Ehdr header;
    if (file && fread(&header, sizeof header, 1, file) == 1) {
        while (!(segment.p_flags & PF_X) && fread(&segment, sizeof segment, 1, file) == 1)
            continue;
    }
    if (file)
        fclose(file);
    return segment.p_flags & PF_X ? segment : (Elf64_Phdr){0};
}

int main(int argc, char **argv) {
    struct machine m = {0};
    uint64_t *numbers[] = {&m.cpus, &m.threads, &m.executions, &m.samples, &m.counters};
    for (int i = 0; argc == 8 && i < 5; i++)
        *numbers[i] = strtoull(argv[3 + i], NULL, 10);
    if (!m.cpus || m.cpus > 4096 || m.threads < m.cpus || m.counters > MOST_COUNTERS) {
        fputs("usage: busy-machine TRACE PROGRAM CPUS THREADS EXECUTIONS SAMPLES COUNTERS\n",
              stderr);
        return 2;
    }
    m.text = text_of(argv[2]);
    m.on_cpu_ns = calloc(m.threads, sizeof *m.on_cpu_ns);
    m.totals = calloc(id_of(&m, FIRST_COUNTER + m.counters, 0), sizeof *m.totals);
    m.file = fopen(argv[1], "wb");
    if (!m.text.p_filesz || !m.on_cpu_ns || !m.totals || !m.file) {
        perror("busy-machine");
        return 1;
    }

    fwrite("PERFILE2\20\0\0\0\0\0\0\0", 16, 1, m.file);
    write_events(&m);
    write_threads(&m, argv[2]);
    write_rounds(&m);
    puts("tid,on_cpu_ns");
    for (uint64_t thread = 0; thread < m.threads; thread++)
        printf("%" PRIu64 ",%" PRIu64 "\n", FIRST_TID + thread, m.on_cpu_ns[thread]);
    return ferror(m.file) || fclose(m.file) != 0;
}

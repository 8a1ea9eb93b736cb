/// Writes perf.data files for tests, sharing no code with the reader.
///
///     struct pw *w = pw_new(.big_endian = true);
///     pw_event(w, "cycles");
///     pw_sample(w, .time = 10, .tid = 7, .ip = 0x1000);
///     const char *path = pw_save(w);
///
/// Declare all events before the first record. Whatever writes a record returns its offset in
/// its file, which means nothing under compression. Writers are freed at exit.
#pragma once

#include "base/base.h"

#include <linux/perf_event.h>

struct pw;

struct pw_words {
    const uint64_t *items;
    size_t count;
};

struct pw_bytes {
    const void *data;
    size_t size;
};

#define WORDS(...)                                                                                 \
    ((struct pw_words){(const uint64_t[]){__VA_ARGS__},                                            \
                       sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)})
#define NO_WORDS ((struct pw_words){0})
#define BYTES(literal) ((struct pw_bytes){literal, sizeof(literal) - 1})

// Constants that <linux/perf_event.h> lacks, or has only lately ----------------------------------

enum pw_record_type {
    PW_CALLCHAIN_DEFERRED = 22,
    PW_ATTR = 64,
    PW_EVENT_TYPE = 65,
    PW_TRACING_DATA = 66,
    PW_BUILD_ID = 67,
    PW_FINISHED_ROUND = 68,
    PW_ID_INDEX = 69,
    PW_AUXTRACE_INFO = 70,
    PW_AUXTRACE = 71,
    PW_THREAD_MAP = 73,
    PW_STAT = 76,
    PW_STAT_ROUND = 77,
    PW_EVENT_UPDATE = 78,
    PW_FEATURE = 80,
    PW_COMPRESSED = 81,
    PW_COMPRESSED2 = 83,
};

enum pw_feature {
    PW_HAS_TRACING_DATA = 1,
    PW_HAS_BUILD_IDS = 2,
    PW_HAS_HOST = 3,
    PW_HAS_RELEASE = 4,
    PW_HAS_ARCH = 6,
    PW_HAS_CPU_COUNT = 7,
    PW_HAS_EVENT_NAMES = 12,
    PW_HAS_TOPOLOGY = 13,
    PW_HAS_GROUPS = 17,
    PW_HAS_STAT = 19,
    PW_HAS_DIRECTORY = 24,
    PW_HAS_COMPRESSION = 27,
    PW_FEATURES = 256,
};

/// Bits of an attr's flag word.
#define PW_INHERIT (1ULL << 1)
#define PW_EXCLUDE_USER (1ULL << 4)
#define PW_EXCLUDE_KERNEL (1ULL << 5)
#define PW_EXCLUDE_HV (1ULL << 6)
#define PW_FREQ (1ULL << 10)
#define PW_PRECISE(level) ((uint64_t)(level) << 15)
#define PW_EXCLUDE_USER_CHAIN (1ULL << 22)
#define PW_COMM_EXEC (1ULL << 24)
#define PW_SWITCHES (1ULL << 26)
#define PW_BACKWARD (1ULL << 27)
#define PW_DEFER_CHAIN (1ULL << 38)

#define PW_FORMAT_LOST (1U << 4)
#define PW_BRANCH_COUNTERS (1U << 19)
#define PW_CONTEXT_DEFERRED ((uint64_t)-640)

/// The default sample_type, and the same with call chains or with counter reads.
#define PW_BASIC                                                                                   \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |                \
     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define PW_CHAINS (PW_BASIC | PERF_SAMPLE_CALLCHAIN)
#define PW_READS (PW_BASIC | PERF_SAMPLE_READ)
#define PW_GROUP (PERF_FORMAT_GROUP | PERF_FORMAT_ID)

/// Each event has an id on each of this many CPUs.
#define PW_CPUS 4

static inline uint64_t pw_id(size_t event, uint32_t cpu) {
    return 100 * (event + 1) + cpu;
}

// The file and its events ------------------------------------------------------------------------

struct pw_options {
    bool pipe, big_endian;
    bool unfinished;    ///< The recorder was killed: no data size and no feature table.
    uint32_t attr_size; ///< 128 by default. Bytes past 144 are junk.
    const char *arch;   ///< "x86_64" by default.
};

struct pw *pw_create(struct pw_options options);
#define pw_new(...) pw_create((struct pw_options){__VA_ARGS__})

/// Frees every writer now, for a test that makes very many. Their files stay.
void pw_free_all(void);

struct pw_event {
    const char *name; ///< Names are stored if the first event has one.
    uint32_t type;
    uint64_t config;
    uint64_t period;      ///< 1 by default.
    bool counting;        ///< It has no period, and so takes no samples.
    uint64_t sample_type; ///< PW_BASIC by default.
    uint64_t read_format, flags, branch_type, user_regs, intr_regs;
    uint32_t user_stack;
    uint16_t max_stack;
    uint32_t members; ///< It leads a group of this many events, itself and those that follow.
    bool no_sample_id_all;
    bool monotonic; ///< Its clock is CLOCK_MONOTONIC.
};

/// Events are numbered from 0 in the order of these calls.
void pw_add_event(struct pw *w, struct pw_event event);
#define pw_event(w, ...) pw_add_event(w, (struct pw_event){.name = __VA_ARGS__})
#define PW_SOFTWARE(name) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name
#define PW_HARDWARE(name) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name

/// Sets a feature's payload, replacing the default one. A pipe takes them before any record.
void pw_feature(struct pw *w, unsigned feature, struct pw_bytes payload);
void pw_string_feature(struct pw *w, unsigned feature, const char *text);
void pw_build_id(struct pw *w, const char *path, struct pw_bytes id);

/// Stores tracing data with the formats of one system's tracepoints.
#define pw_tracing_data(w, system, ...)                                                            \
    pw_tracing_data_with(w, system, (const char *const[]){__VA_ARGS__, NULL})
void pw_tracing_data_with(struct pw *w, const char *system, const char *const *formats);

/// Adds sched:sched_switch as an event, with its format. `padding` moves its fields.
void pw_sched_switch_event(struct pw *w, struct pw_event event, unsigned padding);

/// Packs the records that follow into records of `type`, each with `piece` bytes of them.
void pw_compress(struct pw *w, enum pw_record_type type, size_t piece);

/// Makes the trace a directory, and sends the records that follow to its next `data.N`.
void pw_next_file(struct pw *w);

/// Writes the trace into the scratch folder and returns its path. More records may follow.
const char *pw_save(struct pw *w);

/// The bytes of the main file, until the writer is next used.
struct pw_bytes pw_contents(struct pw *w);

// Records ----------------------------------------------------------------------------------------

/// What a record may hold. Each takes the fields that its type and its event's attr ask for.
struct pw_fields {
    size_t event;
    uint64_t time;
    int32_t tid;
    int32_t pid; ///< The tid by default.
    uint32_t cpu;
    uint16_t misc; ///< A sample is in user mode by default.
    uint64_t id;   ///< That of the event on that CPU by default.
    bool made_up;  ///< Its id is 0.

    uint64_t ip;
    uint64_t period;           ///< 1 by default.
    struct pw_words values;    ///< Of the event, or of each member of its group.
    uint64_t enabled, running; ///< For `values`.
    struct pw_words chain;     ///< With its markers.
    struct pw_bytes raw;
    struct pw_words branches; ///< The `from` of each.
    struct pw_words regs;     ///< One for each bit of `user_regs`, or none.
    bool regs_32;             ///< They are those of a 32-bit program.
    struct pw_bytes stack;    ///< Padded to `user_stack`, unless it is empty.

    uint64_t pgoff;
    struct pw_bytes build_id;
    bool old_mmap; ///< MMAP instead of MMAP2.
    bool is_jit;   ///< A mapping as simpleperf adds it for compiled Java.
};

#define PW_FIELDS(...) (&(struct pw_fields){__VA_ARGS__})

size_t pw_put_sample(struct pw *w, const struct pw_fields *f);
#define pw_sample(w, ...) pw_put_sample(w, PW_FIELDS(__VA_ARGS__))

/// Any record whose body is 64-bit words. A kernel record gets its trailer.
size_t pw_put_record(struct pw *w, uint32_t type, struct pw_words body, const struct pw_fields *f);
#define pw_record(w, type, body, ...) pw_put_record(w, type, body, PW_FIELDS(__VA_ARGS__))
#define pw_in(w, ...) pw_record(w, PERF_RECORD_SWITCH, NO_WORDS, __VA_ARGS__)
#define pw_out(w, ...) pw_in(w, .misc = PERF_RECORD_MISC_SWITCH_OUT, __VA_ARGS__)
#define pw_preempt(w, ...)                                                                         \
    pw_in(w, .misc = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, __VA_ARGS__)

/// The word that holds two 32-bit fields, for pw_record().
uint64_t pw_pair(const struct pw *w, uint32_t first, uint32_t second);

size_t pw_put_comm(struct pw *w, const char *name, const struct pw_fields *f);
#define pw_comm(w, name, ...) pw_put_comm(w, name, PW_FIELDS(__VA_ARGS__))
#define pw_exec(w, name, ...) pw_comm(w, name, .misc = PERF_RECORD_MISC_COMM_EXEC, __VA_ARGS__)

/// A pid of -1 is the kernel.
size_t pw_put_mmap(struct pw *w, const char *path, uint64_t start, uint64_t size,
                   const struct pw_fields *f);
#define pw_mmap(w, path, start, size, ...) pw_put_mmap(w, path, start, size, PW_FIELDS(__VA_ARGS__))

/// The fields name the child; its parent is the main thread of the process `parent`.
size_t pw_put_task(struct pw *w, uint32_t type, int32_t parent, const struct pw_fields *f);
#define pw_fork(w, parent, ...) pw_put_task(w, PERF_RECORD_FORK, parent, PW_FIELDS(__VA_ARGS__))
#define pw_exit(w, ...) pw_put_task(w, PERF_RECORD_EXIT, 1, PW_FIELDS(__VA_ARGS__))

size_t pw_put_read(struct pw *w, const struct pw_fields *f);
#define pw_read(w, ...) pw_put_read(w, PW_FIELDS(__VA_ARGS__))

size_t pw_put_ksymbol(struct pw *w, const char *name, uint64_t start, uint32_t size, bool removed,
                      const struct pw_fields *f);
#define pw_ksymbol(w, name, start, size, removed, ...)                                             \
    pw_put_ksymbol(w, name, start, size, removed, PW_FIELDS(__VA_ARGS__))

/// A sample of the event from pw_sched_switch_event(). Thread N is called "tN" there.
size_t pw_put_sched_switch(struct pw *w, int32_t prev, uint64_t state, int32_t next,
                           const struct pw_fields *f);
#define pw_sched_switch(w, prev, state, next, ...)                                                 \
    pw_put_sched_switch(w, prev, state, next, PW_FIELDS(__VA_ARGS__))

size_t pw_rename_event(struct pw *w, size_t event, const char *name);

/// FINISHED_ROUND, which is never compressed.
size_t pw_round(struct pw *w);

/// Bytes as they are, in place of a record.
size_t pw_append(struct pw *w, struct pw_bytes bytes);

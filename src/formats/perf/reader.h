/// The state of reading one perf.data, and the parts that share it.
#pragma once

#include "formats/format.h"
#include "formats/perf/decode.h"
#include "model/runs.h"

/// What the executions are made from. Several kinds may describe one switch, so only the best
/// that the file has is used.
enum switch_evidence {
    EVIDENCE_NONE,
    EVIDENCE_SAMPLES,    ///< A sample at each switch-out, and nothing more.
    EVIDENCE_TRACEPOINT, ///< sched_switch with its fields.
    EVIDENCE_RECORDS,
};

/// An id of the recorder's pid namespace stood for this kernel-wide id until `last_time`.
struct id_pair {
    uint32_t local, global;
    uint64_t last_time;
};

/// What a first look at the sched_switch samples showed.
struct survey {
    bool done;
    bool per_task;             ///< Only the traced threads' own switch-outs were recorded.
    bool in_namespace;         ///< The ids of records differ from those in tracepoint fields.
    VEC(struct id_pair) pairs; ///< Sorted by local id, then time.
};

/// A sample whose user call chain is yet to come.
struct deferred_sample {
    uint64_t cookie;
    uint32_t sample;
    bool in_user_mode;
    uint32_t next; ///< Of the same thread, or the next free entry.
};

struct chains {
    VEC(uint64_t) addresses;
    VEC(struct deferred_sample) deferred;
    struct series first_deferred; ///< By thread.
    uint32_t first_free;
    const char *architecture; ///< What the modules show it to be, if the trace does not name it.
};

struct stat_total {
    uint64_t value, enabled, running;
};

struct stat_thread {
    uint32_t tid;
    const char *name;
};

struct stat_state {
    VEC(struct stat_thread) threads; ///< By their index in STAT records.
    struct map total_ids;
    VEC(struct stat_total) totals;
    VEC(struct tally) round; ///< These wait for the time at which the interval ends.
    uint64_t round_start;
};

/// Where a piece of an AUX buffer's data lay among all that went through it, and lies in its
/// stream.
struct aux_piece {
    uint64_t position;
    size_t offset;
};

struct aux_buffer {
    uint32_t tid;
    VEC(struct aux_piece) pieces;
};

/// Tracing started with `thread` at the time `value`; or with no thread, data was lost after the
/// position `value`. It may come before or after the data that it is about.
struct aux_notice {
    uint64_t value;
    uint32_t cpu, tid, thread;
};

struct aux_state {
    uint32_t kind;
    bool is_pt, is_snapshot, has_undecoded;
    uint64_t pmu_type, mtc_period_mask;
    struct map stream_ids;
    VEC(struct aux_buffer) buffers; ///< By stream.
    VEC(struct aux_notice) notices;
};

struct pmu_name {
    uint32_t type;
    const char *name;
};

struct perf_reader {
    struct builder *builder;
    struct weft_trace *trace;
    const struct input *input; ///< The file with the header.
    VEC(struct stream) streams;
    VEC(struct input *) members; ///< The open files of a directory.
    struct chunk_store store;
    bool big_endian, is_pipe, is_directory, has_zstd;
    bool no_rounds; ///< FINISHED_ROUND promises nothing about order in this file.

    struct perf_events events;
    struct tracepoints tracepoints;
    VEC(struct pmu_name) pmus;
    uint32_t present_cpus;
    struct map sampled_codes; ///< What the events that take samples count; see perf_is_sampled().
    size_t prepared_events;   ///< How many of the events perf_prepare() has seen.

    enum switch_evidence evidence;
    size_t switch_event; ///< The first that gives this evidence; others would repeat it.
    bool known_cpu_wide, known_per_task; ///< As far as the recorder says how it opened tracepoints.
    bool reads_per_thread;               ///< Samples read totals of which each thread has its own.
    bool reads_switches;                 ///< A group is read at each switch.
    bool has_switch_records, knows_preemption, has_old_states;
    struct survey survey;

    struct chains chains;
    struct stat_state stat;
    struct aux_state aux;
    bool has_kernel_map, has_lost_records, has_throttles, has_malformed;
};

// header.c: everything of a file that is not a record.
MUST_CHECK struct weft_error *perf_read_header(struct perf_reader *r);

// features.c
bool perf_feature_is_used(uint64_t feature);
/// A feature that makes no sense is ignored. It fails only when memory runs out.
MUST_CHECK struct weft_error *perf_read_feature(struct perf_reader *r, uint64_t feature,
                                                struct cursor data);
void perf_read_build_id(struct perf_reader *r, uint16_t misc, struct cursor body);

// order.c: takes the records of all streams in time order.
MUST_CHECK struct weft_error *perf_read_records(struct perf_reader *r);

// tool_records.c, stat.c: these apply at once, in file order.
MUST_CHECK struct weft_error *perf_tool_record(struct perf_reader *r, struct record *record);
MUST_CHECK struct weft_error *perf_stat_record(struct perf_reader *r, struct record *record);
void perf_end_stat_round(struct perf_reader *r, uint64_t time);

// auxtrace.c: these leave an overrun in the record's body if it is malformed.
void perf_auxtrace_info(struct perf_reader *r, struct cursor *body);
MUST_CHECK struct weft_error *perf_auxtrace_record(struct perf_reader *r, struct record *record);
/// Takes an AUX or ITRACE_START record.
MUST_CHECK struct weft_error *perf_aux_record(struct perf_reader *r, struct record *record,
                                              const struct stamp *stamp);
MUST_CHECK struct weft_error *perf_finish_auxtrace(struct perf_reader *r);
void aux_state_free(struct aux_state *aux);

// kernel_records.c
/// Any but a sample.
MUST_CHECK struct weft_error *perf_kernel_record(struct perf_reader *r, struct record *record);
/// Counts a record that does not fit its layout, and warns of the first.
MUST_CHECK struct weft_error *perf_malformed(struct perf_reader *r, const struct record *record);
void perf_skip_unknown(struct perf_reader *r, const struct record *record);

// mappings.c: these leave an overrun in the record's body if it is malformed.
void perf_mmap_record(struct perf_reader *r, struct record *record, struct stamp *stamp);
void perf_ksymbol_record(struct perf_reader *r, struct record *record);
/// For a trace with kernel addresses that never says where the kernel is.
void perf_assume_kernel(struct perf_reader *r);

// sources.c: ties events to the model's sources and counters.
/// Settles how records will be read. Call it before applying any, once events have been added.
MUST_CHECK struct weft_error *perf_prepare(struct perf_reader *r);
uint32_t perf_source(struct perf_reader *r, struct perf_event *event, bool at_switch,
                     bool from_reads);
/// Whether any event that counts the same as this one samples it, outside any group.
bool perf_is_sampled(const struct perf_reader *r, const struct perf_event *event);
uint32_t perf_counter(struct perf_reader *r, struct perf_event *event);
MUST_CHECK struct weft_error *perf_finish_events(struct perf_reader *r);

// samples.c
MUST_CHECK struct weft_error *perf_sample_record(struct perf_reader *r, struct record *record);
void perf_read_record(struct perf_reader *r, struct perf_event *event, struct record *record,
                      const struct stamp *stamp);
/// Takes a THROTTLE or UNTHROTTLE record.
void perf_throttle_record(struct perf_reader *r, const struct perf_event *event,
                          const struct record *record, const struct stamp *stamp);

// off_cpu.c
/// Puts what a sample of `perf record --off-cpu` means into its usual fields. False if it is
/// malformed.
bool perf_unwrap_off_cpu(const struct perf_event *event, struct perf_sample *sample);

// chains.c
/// Sets the sample's `stack` and `has_chain`, and its address if it has none. `*cookie` names the
/// deferred user part, or is UNKNOWN.
MUST_CHECK struct weft_error *perf_read_chain(struct perf_reader *r, const struct attr *attr,
                                              const struct perf_sample *sample,
                                              struct sample_event *event, uint64_t *cookie);
MUST_CHECK struct weft_error *perf_defer(struct perf_reader *r, const struct sample_event *event,
                                         uint32_t sample, uint64_t cookie);
MUST_CHECK struct weft_error *perf_deferred_record(struct perf_reader *r, const struct attr *attr,
                                                   struct record *record,
                                                   const struct stamp *stamp);
MUST_CHECK struct weft_error *perf_finish_chains(struct perf_reader *r);

// dumps.c
/// As builder_unwind(), but there are no addresses if the registers are of no use.
enum stack_cut perf_unwind(struct perf_reader *r, const struct attr *attr,
                           const struct perf_sample *sample, uint32_t thread, uint64_t *addresses,
                           size_t *count);
/// The register that is the link register on arm64, or UNKNOWN if the sample lacks it.
uint64_t perf_link_register(const struct attr *attr, const struct perf_sample *sample);

// switches.c
void perf_switch_record(struct perf_reader *r, struct record *record, const struct stamp *stamp);
/// The same for as many switches of one type as follow each other from `*run` on, in runs of this
/// machine's byte order. Their positions move on, and `*run` to the last that it has looked into.
/// Returns whether it took any: it is only a quicker way, for records in the usual form.
bool perf_switch_records(struct perf_reader *r, uint32_t type, struct run **run,
                         const struct run *end);
uint32_t perf_sample_thread(struct perf_reader *r, const struct perf_event *event,
                            const struct perf_sample *sample);
/// Reports the switch or wake-up that a sample stands for, if any.
void perf_schedule(struct perf_reader *r, const struct perf_event *event,
                   const struct perf_sample *sample, uint32_t thread);

// survey.c
MUST_CHECK struct weft_error *perf_survey(struct perf_reader *r);
/// A record's pid or tid as the model should know it.
uint64_t perf_global_id(const struct survey *survey, uint32_t id, uint64_t time);

ALWAYS_INLINE struct task perf_task(const struct perf_reader *r, uint32_t pid, uint32_t tid,
                                    uint64_t time) {
    if (LIKELY(!r->survey.in_namespace))
        return (struct task){widen_id(pid), widen_id(tid)};
    return (struct task){perf_global_id(&r->survey, pid, time),
                         perf_global_id(&r->survey, tid, time)};
}

/// The thread that a record names.
ALWAYS_INLINE uint32_t perf_thread(struct perf_reader *r, uint32_t pid, uint32_t tid,
                                   const struct stamp *stamp) {
    if (UNLIKELY(tid == 0)) {
        // A pid namespace gives 0 to every task outside it, not only to the idle one.
        if (!r->survey.in_namespace)
            return builder_idle_thread(r->builder, stamp->cpu);
        uint32_t running = builder_running_thread(r->builder, stamp->cpu);
        if (running != NO_ID)
            return running;
    }
    return builder_thread(r->builder, perf_task(r, pid, tid, stamp->time));
}

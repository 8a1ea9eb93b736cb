/// The ETL reader's state, shared by its parts.
///
/// A trace says who ran and what was loaded only after the fact: in rundowns, in end records, or
/// in another file. So a first pass, the survey, collects those records, and works out from them
/// a list of changes. The second pass merges samples, stacks and switches by time, and makes each
/// change when it is due. Times are ticks until they go to the builder.
#pragma once

#include "formats/etl/log_file.h"
#include "model/builder.h"

enum {
    MOST_KERNEL_HALVES = 16, ///< Of one event.
};

/// How a record of a process, a thread or an image stands to its life.
enum phase {
    PHASE_START,
    PHASE_ALIVE,
    PHASE_RENAME,
    PHASE_END,
};

/// Where a record lies in time. Lists that are sorted by time have it as their first member.
struct moment {
    uint64_t ticks;
    size_t order; ///< Keeps records of equal time in the order in which they were met.
};

struct task_record {
    struct moment at;
    enum phase phase;
    uint32_t pid, tid;               ///< `tid` is NO_ID for a process.
    uint32_t parent_pid;             ///< Of a process.
    const char *name, *command_line; ///< Or NULL.
};

/// A process or a thread, from when its id is its own.
struct life {
    uint32_t pid, tid;
    uint32_t owner;        ///< The life of its process, or of a process's parent; or NO_ID.
    uint32_t earlier;      ///< The previous life with this id, or NO_ID.
    uint64_t since, until; ///< 0 if it was there from the start; UNKNOWN if it stays.
    bool born;             ///< `since` is from its start record.
    bool renamed, is_target;
    const char *name, *command_line;
    uint32_t thread; ///< The builder's, once it has begun. A process has one with no tid.
};

struct target {
    uint64_t ticks;
    uint32_t pid;
};

struct tasks {
    VEC(struct task_record) records;
    VEC(struct life) lives;
    struct map latest; ///< (id, whether it is a tid) to its latest life.
    VEC(struct target) targets;
    bool has_threads, has_idle; ///< Among the records.
};

struct image_record {
    struct moment at;
    enum phase phase;
    uint32_t pid;
    uint32_t link_time;
    uint64_t base, size;
    const char *path;
};

/// What merging has added to the image record of the same time, pid and base.
struct image_identity {
    struct pdb_identity pdb;
    uint32_t link_time;
};

/// One image in one address space, from its load to its unload.
struct image {
    uint32_t process;        ///< A life; NO_ID for the kernel.
    uint32_t earlier_unload; ///< The image of this space that was unloaded before this one.
    bool unloaded;
    uint64_t base, size, until;
    struct module_identity module;
};

struct path_prefix {
    const char *from, *to;
};

struct images {
    VEC(struct image_record) records;
    VEC(struct image) list;
    struct map places;       ///< (base, pid) to a number for both.
    struct map identity_ids; ///< (ticks, that number) to an identity.
    VEC(struct image_identity) identities;

    VEC(struct path_prefix) prefixes;
    struct map spelling_ids; ///< A path, as the trace has it or in lower case, to its spelling.
    VEC(const char *) spellings;
    uint64_t kernel_start32; ///< The lowest kernel address, if pointers have 32 bits.
};

struct sample_source {
    uint32_t id;     ///< The builder's.
    uint64_t weight; ///< Of a sample now, or UNKNOWN.
    uint64_t since;  ///< When the first weight was recorded.
};

struct sources {
    struct map ids; ///< By the trace's number.
    VEC(struct sample_source) list;
};

enum half_origin {
    HALF_PLAIN,
    HALF_UNDEFINED, ///< Its key has had no definition so far.
    HALF_DEFINED,
    HALF_AFTER_GAP,    ///< Defined after records were lost, perhaps with an earlier definition.
    HALF_CONTRADICTED, ///< By a definition of the other mode, which must be of a later stack.
};

/// The kernel's or the user's part of a stack.
struct half {
    uint64_t leaf;
    uint32_t stack; ///< NO_ID if no stacks are wanted.
    enum half_origin origin;
};

/// A half that waits for the definition of its key.
struct key_use {
    uint32_t half, view;
    enum mode mode;
    uint32_t next; ///< An earlier use of the key.
};

struct thread_stacks {
    VEC(uint32_t) samples;        ///< In time order.
    VEC(uint32_t) waiting;        ///< Those that have a kernel half and no user half.
    struct switch_in last_switch; ///< That brought it in.
    bool switch_is_bare;          ///< It has no stack so far.
    bool leaves_kernel;           ///< A system thread never does, and so has no user halves.
};

struct stacks {
    VEC(struct thread_stacks) threads;
    VEC(struct half) halves;
    struct series kernel, user; ///< By sample, its halves.
    struct map further_halves;  ///< (sample, rank from 1) to a kernel half after its first.
    struct map key_ids;
    struct series first_use; ///< By the id of a key.
    VEC(struct key_use) uses;
    uint32_t first_free_use;
    bool has_evictions, has_key_rundown, has_contradictions;
    uint64_t gap_start, gap_end; ///< In ns, around all lost records. Both are 0 if none is lost.
    struct series sampled;       ///< By sample, its address; kept only if evictions may be missing.
    uint32_t switch_source;
    VEC(uint64_t) addresses;
};

struct cpu_state {
    uint32_t corruptions; ///< How many reports say that its counters are corrupt now.
    bool spoiled;         ///< They have been since its last switch.
};

struct switches {
    struct map pairs; ///< Of tids that switches name, while the trace may be a filtered one.
    bool filtered;
    const char *counter_names[MOST_COUNTERS];
    uint32_t counters[MOST_COUNTERS]; ///< The builder's.
    size_t counter_count;
    VEC(struct cpu_state) cpus;
};

struct thread_switch {
    uint64_t ticks;
    uint32_t old_tid, new_tid; ///< `new_tid` is NO_ID if it is not known.
    uint32_t state;            ///< Of the old thread, as the kernel numbers them.
    int32_t priority;          ///< Of the new one.
};

/// The ordinary records or the compact switches of one buffer. Either are in time order.
struct run {
    struct buffer buffer;
    uint64_t first_ticks;
    bool compact;
    // Of compact switches, which name only the thread that leaves.
    uint32_t first_tid, next_tid; ///< In this run, and in its CPU's next one.
    int32_t first_priority, next_priority;
};

enum change_kind {
    CHANGE_BEGIN,
    CHANGE_RENAME,
    CHANGE_EXIT,
    CHANGE_MAP,
    CHANGE_UNMAP,
    CHANGE_WEIGHT,
    CHANGE_COUNTERS_CORRUPT,
    CHANGE_COUNTERS_SOUND,
};

struct change {
    struct moment at;
    enum change_kind kind;
    uint32_t subject; ///< A life, an image, a source or a CPU.
    union {
        const char *name;
        uint64_t weight;
    };
};

struct etl_reader {
    struct builder *builder;
    struct weft_trace *trace;
    const struct input *input;
    VEC(struct input *) members;
    VEC(struct log_file) files;
    uint64_t frequency, ns_per_tick; ///< The latter is 0 unless it is a whole number.
    uint64_t bytes_done, bytes_total, bytes_unpacked;
    bool has_compressed, has_malformed;
    struct strbuf text;

    VEC(struct run) runs;
    VEC(struct change) changes;
    struct tasks tasks;
    struct images images;
    struct sources sources;
    struct stacks stacks;
    struct switches switches;
};

static inline uint64_t etl_time(const struct etl_reader *r, uint64_t ticks) {
    uint64_t ns = 0;
    if (LIKELY(r->ns_per_tick && !__builtin_mul_overflow(ticks, r->ns_per_tick, &ns)))
        return MIN(ns, UNKNOWN - 1);
    return share_of(ticks, NS_PER_SECOND, r->frequency);
}

static inline bool etl_is_kernel(const struct etl_reader *r, uint64_t address, size_t size) {
    return size == 8 ? address >> 63U : address >= r->images.kernel_start32;
}

/// The builder's thread for a tid that an event names.
static inline uint32_t etl_thread(struct etl_reader *r, uint32_t tid, uint32_t cpu) {
    return tid ? builder_thread(r->builder, (struct task){UNKNOWN, widen_id(tid)})
               : builder_idle_thread(r->builder, cpu);
}

// Decoders of records leave the payload overrun, and do nothing, if it does not fit its layout.

// reader.c
int etl_compare_moments(const void *left, const void *right);
/// Reads UTF-16 text into a string that lives as long as the trace. NULL if it is empty.
MUST_CHECK struct weft_error *etl_text(struct etl_reader *r, struct cursor *c, const char **ret);
MUST_CHECK struct weft_error *etl_plan(struct etl_reader *r, struct change change);
/// `buffer` may be NULL.
void etl_count_loss(struct etl_reader *r, enum loss_cause cause, uint64_t count,
                    const struct buffer *buffer);
MUST_CHECK struct weft_error *etl_malformed(struct etl_reader *r, const struct buffer *buffer,
                                            const struct record *record);
void etl_reader_free(struct etl_reader *r);

// files.c
bool etl_recognise(const struct input *input);
MUST_CHECK struct weft_error *etl_open_files(struct etl_reader *r);
/// Fails if the surveyed files are not the parts of one recording.
MUST_CHECK struct weft_error *etl_check_files(struct etl_reader *r);

// survey.c, replay.c: the two passes
MUST_CHECK struct weft_error *etl_survey(struct etl_reader *r, struct log_file *file);
MUST_CHECK struct weft_error *etl_replay(struct etl_reader *r);

// notes.c
/// Surveys a record that has a GUID in place of a hook.
MUST_CHECK struct weft_error *etl_note_named(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_machine(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_describe(struct etl_reader *r);

// tasks.c
MUST_CHECK struct weft_error *etl_note_process(struct etl_reader *r, struct record *record,
                                               enum phase phase);
MUST_CHECK struct weft_error *etl_note_thread(struct etl_reader *r, struct record *record,
                                              enum phase phase);
MUST_CHECK struct weft_error *etl_plan_tasks(struct etl_reader *r);
/// The life that had a pid at a time. It is made if the pid has none.
MUST_CHECK struct weft_error *etl_process_at(struct etl_reader *r, uint32_t pid, uint64_t ticks,
                                             uint32_t *ret);
bool etl_has_thread_record(const struct etl_reader *r, uint32_t tid);
void etl_change_task(struct etl_reader *r, const struct change *change);

// images.c, paths.c
MUST_CHECK struct weft_error *etl_note_image(struct etl_reader *r, struct record *record,
                                             enum phase phase);
MUST_CHECK struct weft_error *etl_note_link_time(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_pdb(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_plan_images(struct etl_reader *r);
void etl_change_image(struct etl_reader *r, const struct change *change);
MUST_CHECK struct weft_error *etl_note_prefix(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_folders(struct etl_reader *r, struct record *record);
/// A path as a user would write it, and in one spelling for all that differ only in case.
MUST_CHECK struct weft_error *etl_user_path(struct etl_reader *r, const char *path,
                                            const char **ret);

// samples.c
MUST_CHECK struct weft_error *etl_note_source(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_read_sample(struct etl_reader *r, struct record *record,
                                              uint32_t cpu);

// stacks.c
/// Says that records between two times are lost. `until` may be UNKNOWN.
void etl_note_gap(struct etl_reader *r, uint64_t from, uint64_t until);
/// Adds a sample, which later records may give a stack.
MUST_CHECK struct weft_error *etl_add_sample(struct etl_reader *r,
                                             const struct sample_event *event);
/// Says that a stack may follow for this switch.
MUST_CHECK struct weft_error *etl_expect_stack(struct etl_reader *r,
                                               const struct cpu_switch *event);
MUST_CHECK struct weft_error *etl_read_stack(struct etl_reader *r, struct record *record,
                                             uint32_t cpu);

// joining.c
MUST_CHECK struct weft_error *etl_join_stacks(struct etl_reader *r);

// halves.c
/// The half that is the addresses in `frames`, as `view` shows them.
MUST_CHECK struct weft_error *etl_plain_half(struct etl_reader *r, struct cursor frames,
                                             size_t pointer_size, uint32_t view, uint32_t *ret);
/// The half that the next definition of a key will fill in.
MUST_CHECK struct weft_error *etl_keyed_half(struct etl_reader *r, uint64_t key, enum mode mode,
                                             uint32_t view, uint32_t *ret);
MUST_CHECK struct weft_error *etl_define_key(struct etl_reader *r, struct record *record);

// switches.c
MUST_CHECK struct weft_error *etl_note_switch(struct etl_reader *r,
                                              const struct thread_switch *event);
MUST_CHECK struct weft_error *etl_note_counter_list(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_corruption(struct etl_reader *r, struct record *record);
void etl_detect_filter(struct etl_reader *r);
void etl_change_counters(struct etl_reader *r, const struct change *change);
/// Whether the record fits.
bool etl_decode_switch(struct record *record, struct thread_switch *ret);
MUST_CHECK struct weft_error *etl_switch(struct etl_reader *r, const struct thread_switch *record,
                                         struct cursor counters, uint32_t cpu);
void etl_read_ready(struct etl_reader *r, struct record *record, uint32_t cpu);

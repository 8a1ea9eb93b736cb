/// The ETL reader's state, shared by its parts.
///
/// A trace says who ran and what was loaded only after the fact: in rundowns, in end records, or
/// in another file. So a first pass, the survey, collects those records, and works out from them
/// a list of changes. The second pass merges samples, stacks and switches by time, and makes each
/// change when it is due. Times are ticks until they go to the builder.
#pragma once

#include "formats/etl/images.h"
#include "formats/etl/log_file.h"
#include "formats/etl/samples.h"
#include "formats/etl/stacks.h"
#include "formats/etl/switches.h"
#include "formats/etl/tasks.h"

/// The ordinary records or the compact switches of one buffer. Either are in time order.
struct run {
    struct buffer buffer;
    uint64_t first_ticks;
    bool compact;
    // Of compact switches, which name only the thread that leaves.
    uint32_t first_tid, next_tid; ///< In this run, and in its CPU's next one.
    int32_t first_priority, next_priority;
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
/// Reads UTF-16 text into a string that lives as long as the trace. NULL if it is empty.
MUST_CHECK struct weft_error *etl_text(struct etl_reader *r, struct cursor *c, const char **ret);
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

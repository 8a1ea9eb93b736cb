/// What the first pass keeps of a trace, and the stages of loading that make it.
#pragma once

#include "model/builder.h"
#include "pt/decoder.h"

/// An item whose time is known.
struct anchor {
    uint64_t id, time;
};

struct segment {
    struct checkpoint start;
    size_t first_return; ///< In the list of return addresses.
    size_t size;         ///< Of its packets.
    uint64_t order;      ///< That of its turn, in the stream of a CPU.
    size_t position;     ///< Among all segments, in the order of the streams.
    uint32_t thread;     ///< NO_ID if it is given to none.
    uint32_t turn, execution, cpu;

    uint64_t first_id;
    uint64_t items; ///< Those that decoding gives, and so without a change of CPU.
    uint64_t instructions;
    uint64_t last_tsc; ///< When it ends.
    /// The first and last readings of the clock in it; the ids count from its first decoded item.
    struct anchor first_reading, last_reading;
    struct anchor before, after; ///< The nearest known times around it, in its execution.
    uint16_t events[PT_EVENT_KINDS], errors[PT_ERROR_KINDS];
    bool changes_cpu; ///< An event that says so comes before its other items.
    bool is_cut;      ///< The recording ends in it, while instructions were being traced.
};

struct segments {
    VEC(struct segment) list;
    VEC(uint64_t) returns;
};

struct pt_index {
    struct weft_error *failure; ///< Why nothing could be decoded. All else is then unset.
    struct pt_program *program;
    struct turns *turns; ///< By stream.
    size_t stream_count;
    struct segments segments; ///< In the order of the streams, and later by thread and time.
    VEC(struct pt_thread) threads;
    struct map thread_ids; ///< By tid, what pt_find_thread() gives.
    struct pt_totals totals;
};

/// Decoders for workers to borrow, so that each disassembles the code only once.
struct decoder_pool {
    const struct pt_index *index;
    pthread_mutex_t lock;
    VEC(struct decoder *) idle;
};

/// What every stage works with.
struct loading {
    struct builder *builder;
    struct weft_trace *trace;
    struct pt_index *index;
    struct decoder_pool pool;
    unsigned jobs;
    struct progress progress;
};

/// Calls `use` with a decoder that no other thread has.
MUST_CHECK struct weft_error *
with_decoder(struct decoder_pool *pool,
             struct weft_error *(*use)(struct decoder *decoder, void *context), void *context);

void decoder_pool_free(struct decoder_pool *pool);

/// first_pass.c: cuts every stream into segments, and counts their items.
MUST_CHECK struct weft_error *first_pass(struct loading *loading);

/// counts.c: gives the model its counts, times and losses, while segments are in stream order.
MUST_CHECK struct weft_error *report_counts(struct loading *loading);

/// timeline.c: puts each thread's segments in order, and numbers their items.
MUST_CHECK struct weft_error *build_timelines(struct loading *loading);

/// profile.c: gives the model samples that count instructions by call stack.
MUST_CHECK struct weft_error *report_profile(struct loading *loading);

/// The name of both the counter and the source of samples.
#define TRACED_INSTRUCTIONS "traced_instructions"

static inline MUST_CHECK struct weft_error *
decode_again(const struct pt_index *index, struct decoder *decoder, const struct segment *segment) {
    const uint64_t *returns = index->segments.returns.items;
    return decoder_run(decoder, &segment->start, returns ? returns + segment->first_return : NULL);
}

/// A TSC as a time that lies within the segment's execution, or UNKNOWN.
uint64_t segment_time(const struct weft_trace *trace, const struct segment *segment, uint64_t tsc);

/// The walk over samples and their stacks that all formats share. It counts what `report` counts.
#pragma once

#include "analysis/profile.h"
#include "export/export.h"

struct walked_event {
    const struct event *event;
    const char *source; ///< The name of its first source.
    bool has_weights;
};

/// A zeroed one is empty.
struct sample_walk {
    const struct selection *selection;
    VEC(struct walked_event) events; ///< The primary one first. There may be none.
    uint32_t *event_of_source;
};

enum walk_scope {
    WALK_ALL_EVENTS,
    WALK_ONE_EVENT, ///< The primary one. The user is told of the others.
};

/// Narrows the job's selection to the sources that are walked. The caller frees the walk, also on
/// failure.
MUST_CHECK struct weft_error *sample_walk_init(struct sample_walk *walk, struct export_job *job,
                                               enum walk_scope scope);

void sample_walk_free(struct sample_walk *walk);

struct walked_sample {
    uint32_t thread, stack;
    uint32_t event;  ///< A position in the walk's `events`.
    uint64_t weight; ///< May be UNKNOWN.
};

/// Reads a sample that the selection has.
ALWAYS_INLINE struct walked_sample sample_walk_read(const struct sample_walk *walk, uint32_t id) {
    const struct samples *all = &walk->selection->trace->samples;
    return (struct walked_sample){.thread = series_id(&all->thread, id),
                                  .stack = series_id(&all->stack, id),
                                  .event = walk->event_of_source[series_id(&all->source, id)],
                                  .weight = selection_weight(walk->selection, id)};
}

/// The frame of a stack's leaf. What has no stack is at one frame that has no address.
static inline uint32_t leaf_frame(const struct code *code, uint32_t stack) {
    return stack == NO_ID ? FRAME_NO_ADDRESS : code->stacks.items[stack].frame;
}

static inline uint32_t caller_stack(const struct code *code, uint32_t stack) {
    return stack == NO_ID ? NO_ID : code->stacks.items[stack].parent;
}

struct step {
    uint32_t frame, place;
};

/// The places of one stack from its leaf to its root, inlined ones included.
struct steps {
    VEC(struct step) list;
};

/// Replaces the steps with those of a stack, up to but without its ancestor `until`, which may be
/// NO_ID. False if memory ran out.
MUST_CHECK bool steps_read(struct steps *steps, const struct code *code, uint32_t stack,
                           uint32_t until);

static inline void steps_free(struct steps *steps) {
    vec_free(&steps->list);
}

/// What a reader tells the model. Readers report what happened; the builder derives the rest:
/// thread identity, address spaces, stacks, executions, counter deltas and waits.
///
/// Report events in time order (model/merger.h). Samples and executions that come out of order
/// are sorted at the end, but addresses are resolved, and switches paired, as they come.
///
/// Running out of memory sticks, like a cursor's overrun: later calls do nothing, ids are then
/// NO_ID, and builder_progress() reports it. A time may be UNKNOWN and a CPU NO_ID anywhere.
#pragma once

#include "base/progress.h"
#include "model/builder_code.h"
#include "model/builder_counters.h"
#include "model/builder_schedule.h"
#include "model/builder_threads.h"

MUST_CHECK struct weft_error *
builder_create(const char *path, const struct weft_open_options *options, struct builder **ret);

/// Ends the reading: threads, mappings and executions, with their ids, are final from here on.
/// Only samples, counts, losses and warnings may follow.
MUST_CHECK struct weft_error *builder_settle(struct builder *b);

/// Binds what arrived late, sorts, and hands over the trace, whose frames are not yet named.
MUST_CHECK struct weft_error *builder_finish(struct builder *b, struct weft_trace **ret);

/// Accepts NULL.
void builder_destroy(struct builder *b);

static inline void builder_cleanup(struct builder **b) {
    builder_destroy(*b);
}

/// The trace so far, for its descriptive fields: format, machine, symbol search, names of
/// sources and counters. They may be set at any time.
struct weft_trace *builder_trace(struct builder *b);

/// Whether the caller needs this part. A reader may save the work of decoding what is not needed.
bool builder_wants(const struct builder *b, enum weft_skip part);

/// A copy of the text that lives as long as the trace.
const char *builder_string(struct builder *b, struct text text);

/// Call this now and then. It fails if memory has run out, the trace has passed a limit, or the
/// user has cancelled.
MUST_CHECK struct weft_error *builder_progress(struct builder *b, uint64_t done, uint64_t total);

/// The size of the input before any unpacking, which limits how large the model may grow.
void builder_set_stored_size(struct builder *b, uint64_t size);

/// Adds to that the size of a file which the input names.
void builder_add_stored_size(struct builder *b, uint64_t size);

/// Fails if the model has outgrown that limit.
MUST_CHECK struct weft_error *builder_check_rows(const struct builder *b);

/// Passing a limit stops the builder as running out of memory does. Given the error with which
/// reading or finishing has ended, or NULL, this returns the one that says what really happened.
MUST_CHECK struct weft_error *builder_explain(struct builder *b, struct weft_error *error);

/// Takes over a warning.
MUST_CHECK struct weft_error *builder_warn(struct builder *b, struct weft_error *warning);

/// Turns WEFT_ERROR_DAMAGED into a warning, unless the caller is strict. Other errors, and NULL,
/// come back as they are.
MUST_CHECK struct weft_error *builder_damage(struct builder *b, struct weft_error *error);

/// Widens the trace's time range to hold an event. The functions below do not do this.
void builder_note_time(struct builder *b, uint64_t time);

struct loss_event {
    enum loss_cause cause;
    uint64_t count, time;
    uint32_t cpu, source;
    uint64_t offset;
};

void builder_loss(struct builder *b, const struct loss_event *event);

/// Keys for frames and stacks that depend only on their names, so that they are equal in all
/// traces that have the same code. Each is below 2^63, to fit any database's integers.
#pragma once

#include "base/error.h"
#include "model/code.h"

/// A zeroed one is empty.
struct code_keys {
    uint64_t *functions, *places, *stacks; ///< By the model's ids.
    uint64_t *modules;                     ///< Of the build, on which an offset depends.
};

/// The keys are the caller's to free, also on failure.
MUST_CHECK struct weft_error *code_keys_init(struct code_keys *keys, const struct code *code);

/// The key of one step of a walk: its names and line, or its offset if it has no name.
uint64_t code_frame_key(const struct code_keys *keys, const struct code *code, struct walk at);

void code_keys_free(struct code_keys *keys);

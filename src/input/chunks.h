/// Pieces of a trace that are waiting to be merged by time, within a bounded amount of memory.
///
/// A reader scans ahead to learn the order of records and comes back for them later. While it
/// is not far ahead, its chunks stay in memory. Past a budget they are put aside, and read again
/// when their turn comes: from the input, or from a temporary file if they were decompressed.
#pragma once

#include "input/input.h"

enum {
    CHUNK_SIZE = 1 << 17,
};

struct chunk {
    uint8_t *data; ///< CHUNK_SIZE bytes, or NULL while the chunk is put aside.
    size_t size;
    const struct input *input;
    uint64_t offset; ///< In the input, of the bytes or of what they were decompressed from.
    bool decompressed;
    uint64_t spill_offset;
    size_t users;
};

struct chunk_store {
    size_t resident;       ///< Chunks whose bytes are in memory.
    VEC(uint8_t *) spare;  ///< Buffers for reuse, which saves their page faults.
    uint64_t decompressed; ///< Bytes, in all of its chunks so far.
    bool has_spill;
    int spill;
    uint64_t spill_size;
};

/// An empty chunk with one user.
MUST_CHECK struct weft_error *chunk_create(struct chunk_store *store, const struct input *input,
                                           uint64_t offset, struct chunk **ret);

/// Drops one user, and frees the chunk after the last. Accepts NULL.
void chunk_release(struct chunk_store *store, struct chunk *chunk);

/// The same for the scanner that filled it. If others still need it, it may be put aside.
MUST_CHECK struct weft_error *chunk_leave(struct chunk_store *store, struct chunk *chunk);

/// Brings the bytes of a chunk that was put aside back into memory.
MUST_CHECK struct weft_error *chunk_restore(struct chunk_store *store, struct chunk *chunk);

/// The offset that a message should give for a position in the chunk.
static inline uint64_t chunk_offset(const struct chunk *chunk, size_t position) {
    return chunk->offset + (chunk->decompressed ? 0 : position);
}

/// All chunks must have been released.
void chunk_store_free(struct chunk_store *store);

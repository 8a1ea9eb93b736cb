/// Streaming decompression, with one interface for gzip, zstd and xz.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct codec;
struct unpacker;

extern const struct codec zstd_codec;

/// The codec whose magic number starts these bytes, or NULL.
const struct codec *unpack_recognise(const uint8_t *head, size_t size);

const char *codec_name(const struct codec *codec);

/// NULL if memory ran out.
struct unpacker *unpacker_create(const struct codec *codec);

/// Decodes from `packed` into `buffer` until one of them runs out, and returns how many bytes it
/// wrote. A full buffer means that more may be waiting, even when `packed` is used up.
/// It is for the caller to limit the total.
size_t unpacker_run(struct unpacker *unpacker, struct cursor *packed, uint8_t *buffer, size_t size);

enum unpack_state {
    UNPACK_MORE,
    UNPACK_COMPLETE, ///< The bytes so far end where a stream may end.
    UNPACK_CORRUPT,  ///< This and the next are for good.
    UNPACK_NO_MEMORY,
};

enum unpack_state unpacker_state(const struct unpacker *unpacker);

/// Accepts NULL.
void unpacker_destroy(struct unpacker *unpacker);

/// Where decoding can start: the PSBs of a stream, and the state that each describes.
#pragma once

#include "pt/decoder.h"

static inline struct cursor stream_bytes(const struct pt_stream *stream, size_t from, size_t to) {
    return cursor_over(stream->bytes.items + from, to - from, false);
}

/// The index of the first gap after an offset.
size_t stream_gap_after(const struct pt_stream *stream, size_t offset);

/// Where the bytes that go on unbroken from an offset end.
size_t stream_piece_end(const struct pt_stream *stream, size_t offset);

/// The checkpoint at the PSB that lies at `psb` in a stream.
struct checkpoint checkpoint_at_psb(const struct weft_trace *trace, uint32_t stream, size_t psb);

/// The offset of the first PSB at or after `from`, or one not below `to` if none is before.
size_t stream_next_psb(const struct pt_stream *stream, size_t from, size_t to);

/// The checkpoint at a PSB whose packets reach no further than `end`.
struct checkpoint checkpoint_between(const struct pt_recording *pt, uint32_t stream, size_t psb,
                                     size_t end);

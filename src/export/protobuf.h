/// Writes protocol buffers. Failure sticks in the buffer.
#pragma once

#include "export/varint.h"

/// A field of any integer type but the fixed and the zigzag ones.
void pb_uint(struct strbuf *out, unsigned field, uint64_t value);

void pb_double(struct strbuf *out, unsigned field, double value);
void pb_bytes(struct strbuf *out, unsigned field, const void *bytes, size_t size);
void pb_string(struct strbuf *out, unsigned field, const char *text);

/// Starts a message, or a packed field of bare varints. Its end is pb_close() with the mark that
/// this returns.
size_t pb_open(struct strbuf *out, unsigned field);
void pb_close(struct strbuf *out, size_t mark);

/// A count for a field of type int64, in which a larger one would turn negative.
static inline uint64_t pb_count(uint64_t value) {
    return MIN(value, (uint64_t)INT64_MAX);
}

/// Writes protocol buffers. Failure sticks in the buffer.
#pragma once

#include "export/varint.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
};

/// A field's tag, and the number that follows it. Inline, since the tag is then a constant.
ALWAYS_INLINE void pb_start(struct strbuf *out, unsigned field, enum wire_type type,
                            uint64_t number) {
    unsigned tag = field << 3 | type;
    uint8_t *start = (uint8_t *)strbuf_extend(out, varint_size(tag) + varint_size(number));
    if (start)
        varint_put(start + varint_put(start, tag), number);
}

/// A field of any integer type but the fixed and the zigzag ones.
ALWAYS_INLINE void pb_uint(struct strbuf *out, unsigned field, uint64_t value) {
    pb_start(out, field, WIRE_VARINT, value);
}

void pb_double(struct strbuf *out, unsigned field, double value);
void pb_bytes(struct strbuf *out, unsigned field, const void *bytes, size_t size);
void pb_string(struct strbuf *out, unsigned field, const char *text);

/// Starts a message, or a packed field of bare varints. Its end is pb_close() with the mark that
/// this returns.
ALWAYS_INLINE size_t pb_open(struct strbuf *out, unsigned field) {
    pb_start(out, field, WIRE_SIZED, 0); // Most sizes fit in one byte.
    return out->length;
}

/// pb_close() for any size. It moves the contents to make room for that.
void pb_close_long(struct strbuf *out, size_t mark);

static inline void pb_close(struct strbuf *out, size_t mark) {
    size_t size = out->length - mark;
    if (LIKELY(size < 0x80 && !out->failed))
        out->data[mark - 1] = (char)size;
    else
        pb_close_long(out, mark);
}

/// A count for a field of type int64, in which a larger one would turn negative.
static inline uint64_t pb_count(uint64_t value) {
    return MIN(value, (uint64_t)INT64_MAX);
}

/// Numbers as protocol buffers, Thrift and the page all write them: seven bits at a time, the
/// lowest first.
#pragma once

#include "base/strbuf.h"

enum {
    LONGEST_VARINT = 10,
};

/// Writes at most LONGEST_VARINT bytes, and returns how many.
static inline size_t varint_put(uint8_t *bytes, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return size;
}

static inline size_t varint_size(uint64_t value) {
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static inline void varint_add(struct strbuf *out, uint64_t value) {
    char *start = strbuf_extend(out, varint_size(value));
    if (start)
        varint_put((uint8_t *)start, value);
}

/// A growing string. A zeroed one is empty. Failure sticks, so callers check once at the end.
#pragma once

#include "base/base.h"

#include <stdarg.h>

struct strbuf {
    char *data; ///< Ends with NUL, unless it is NULL.
    size_t length, capacity;
    bool failed; ///< Memory ran out, and something is missing.
};

/// Makes room for `size` more bytes. False if memory ran out.
bool strbuf_grow(struct strbuf *buf, size_t size);

/// Lengthens the string by `size` bytes for the caller to fill. Returns where they start, or NULL.
static inline char *strbuf_extend(struct strbuf *buf, size_t size) {
    if (UNLIKELY(size >= buf->capacity - buf->length) && !strbuf_grow(buf, size))
        return NULL;
    char *start = buf->data + buf->length;
    buf->length += size;
    start[size] = '\0';
    return start;
}

static inline void strbuf_add_char(struct strbuf *buf, char c) {
    char *start = strbuf_extend(buf, 1);
    if (start)
        *start = c;
}

void strbuf_add_bytes(struct strbuf *buf, const void *bytes, size_t size);
void strbuf_add(struct strbuf *buf, const char *text);
void strbuf_repeat(struct strbuf *buf, char c, size_t times);
PRINTF_LIKE(2, 3) void strbuf_printf(struct strbuf *buf, const char *format, ...);
PRINTF_LIKE(2, 0) void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args);

/// Adds `separator` unless the string is empty.
void strbuf_separate(struct strbuf *buf, const char *separator);

/// Shortens the string to at most `length` bytes, keeping its memory.
void strbuf_truncate(struct strbuf *buf, size_t length);

void strbuf_free(struct strbuf *buf);

/// The string so far; never NULL.
static inline const char *strbuf_text(const struct strbuf *buf) {
    return buf->data ? buf->data : "";
}

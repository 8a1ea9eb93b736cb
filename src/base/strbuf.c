#include "base/strbuf.h"

#include "base/vec.h"

#include <stdio.h>

bool strbuf_grow(struct strbuf *buf, size_t size) {
    bool grown =
        size <= SIZE_MAX / 2 && vec_grow(&buf->data, &buf->capacity, buf->length + size + 1, 1);
    buf->failed |= !grown;
    return grown;
}

void strbuf_add_bytes(struct strbuf *buf, const void *bytes, size_t size) {
    char *start = strbuf_extend(buf, size);
    if (start && size)
        memcpy(start, bytes, size);
}

void strbuf_add(struct strbuf *buf, const char *text) {
    strbuf_add_bytes(buf, text, strlen(text));
}

void strbuf_repeat(struct strbuf *buf, char c, size_t times) {
    char *start = strbuf_extend(buf, times);
    if (start)
        memset(start, c, times);
}

void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args) {
    char small[256];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, args);
    if (length < 0) {
        buf->failed = true;
    } else if ((size_t)length < sizeof small) {
        strbuf_add_bytes(buf, small, (size_t)length);
    } else {
        char *start = strbuf_extend(buf, (size_t)length);
        if (start)
            (void)vsnprintf(start, (size_t)length + 1, format, again);
    }
    va_end(again);
}

void strbuf_printf(struct strbuf *buf, const char *format, ...) {
    va_list args;
    va_start(args, format);
    strbuf_vprintf(buf, format, args);
    va_end(args);
}

void strbuf_separate(struct strbuf *buf, const char *separator) {
    if (buf->length)
        strbuf_add(buf, separator);
}

void strbuf_truncate(struct strbuf *buf, size_t length) {
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

void strbuf_free(struct strbuf *buf) {
    free(buf->data);
    *buf = (struct strbuf){0};
}

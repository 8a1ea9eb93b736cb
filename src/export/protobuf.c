#include "export/protobuf.h"

#include <endian.h>

void pb_double(struct strbuf *out, unsigned field, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    varint_add(out, field << 3 | WIRE_FIXED64);
    strbuf_add_bytes(out, &bits, sizeof bits);
}

void pb_bytes(struct strbuf *out, unsigned field, const void *bytes, size_t size) {
    pb_start(out, field, WIRE_SIZED, size);
    strbuf_add_bytes(out, bytes, size);
}

void pb_string(struct strbuf *out, unsigned field, const char *text) {
    pb_bytes(out, field, text, strlen(text));
}

void pb_close_long(struct strbuf *out, size_t mark) {
    size_t size = out->length - mark;
    size_t more = varint_size(size) - 1;
    strbuf_repeat(out, 0, more);
    if (out->failed)
        return;
    char *contents = out->data + mark;
    memmove(contents + more, contents, size);
    varint_put((uint8_t *)contents - 1, size);
}

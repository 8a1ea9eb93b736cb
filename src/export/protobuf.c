#include "export/protobuf.h"

#include <endian.h>

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
};

static void add_tag(struct strbuf *out, unsigned field, enum wire_type type) {
    varint_add(out, field << 3 | type);
}

void pb_uint(struct strbuf *out, unsigned field, uint64_t value) {
    add_tag(out, field, WIRE_VARINT);
    varint_add(out, value);
}

void pb_double(struct strbuf *out, unsigned field, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    add_tag(out, field, WIRE_FIXED64);
    strbuf_add_bytes(out, &bits, sizeof bits);
}

void pb_bytes(struct strbuf *out, unsigned field, const void *bytes, size_t size) {
    add_tag(out, field, WIRE_SIZED);
    varint_add(out, size);
    strbuf_add_bytes(out, bytes, size);
}

void pb_string(struct strbuf *out, unsigned field, const char *text) {
    pb_bytes(out, field, text, strlen(text));
}

size_t pb_open(struct strbuf *out, unsigned field) {
    add_tag(out, field, WIRE_SIZED);
    strbuf_add_char(out, 0); // Most sizes fit in one byte. A larger one moves the contents.
    return out->length;
}

void pb_close(struct strbuf *out, size_t mark) {
    size_t size = out->length - mark;
    uint8_t bytes[LONGEST_VARINT];
    size_t more = varint_put(bytes, size) - 1;
    if (more)
        strbuf_repeat(out, 0, more);
    if (out->failed)
        return;
    char *contents = out->data + mark;
    if (more)
        memmove(contents + more, contents, size);
    memcpy(contents - 1, bytes, more + 1);
}

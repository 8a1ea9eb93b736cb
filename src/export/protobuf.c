#include "export/protobuf.h"

#include <endian.h>

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
};

struct varint {
    uint8_t bytes[10];
    size_t size;
};

static inline struct varint varint_of(uint64_t value) {
    struct varint varint = {0};
    for (; value >= 0x80; value >>= 7)
        varint.bytes[varint.size++] = (uint8_t)(value | 0x80);
    varint.bytes[varint.size++] = (uint8_t)value;
    return varint;
}

void pb_varint(struct strbuf *out, uint64_t value) {
    if (value < 0x80) {
        strbuf_add_char(out, (char)value);
        return;
    }
    struct varint varint = varint_of(value);
    strbuf_add_bytes(out, varint.bytes, varint.size);
}

static void add_tag(struct strbuf *out, unsigned field, enum wire_type type) {
    pb_varint(out, field << 3 | type);
}

void pb_uint(struct strbuf *out, unsigned field, uint64_t value) {
    add_tag(out, field, WIRE_VARINT);
    pb_varint(out, value);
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
    pb_varint(out, size);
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
    struct varint varint = varint_of(size);
    if (varint.size > 1)
        strbuf_repeat(out, 0, varint.size - 1);
    if (out->failed)
        return;
    char *start = out->data + mark - 1;
    if (varint.size > 1)
        memmove(start + varint.size, start + 1, size);
    memcpy(start, varint.bytes, varint.size);
}

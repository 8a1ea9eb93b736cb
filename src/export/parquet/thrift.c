#include "export/parquet/thrift.h"

#include "export/varint.h"

enum {
    LONG_LIST = 15,
};

static void start_field(struct thrift *t, unsigned field, enum thrift_type type) {
    if (field == THRIFT_ELEMENT)
        return;
    strbuf_add_char(&t->out, (char)((field - t->last_field[t->depth]) << 4 | type));
    t->last_field[t->depth] = field;
}

void thrift_bool(struct thrift *t, unsigned field, bool value) {
    start_field(t, field, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_i8(struct thrift *t, unsigned field, uint8_t value) {
    start_field(t, field, THRIFT_I8);
    strbuf_add_char(&t->out, (char)value);
}

void thrift_i32(struct thrift *t, unsigned field, size_t value) {
    start_field(t, field, THRIFT_I32);
    varint_add(&t->out, (uint64_t)value << 1); // The lowest bit is the sign.
}

void thrift_i64(struct thrift *t, unsigned field, uint64_t value) {
    start_field(t, field, THRIFT_I64);
    varint_add(&t->out, value << 1);
}

void thrift_binary(struct thrift *t, unsigned field, struct text bytes) {
    start_field(t, field, THRIFT_BINARY);
    varint_add(&t->out, bytes.length);
    strbuf_add_bytes(&t->out, bytes.data, bytes.length);
}

void thrift_list(struct thrift *t, unsigned field, enum thrift_type type, size_t count) {
    start_field(t, field, THRIFT_LIST);
    strbuf_add_char(&t->out, (char)(MIN(count, LONG_LIST) << 4 | type));
    if (count >= LONG_LIST)
        varint_add(&t->out, count);
}

void thrift_struct(struct thrift *t, unsigned field) {
    start_field(t, field, THRIFT_STRUCT);
    t->last_field[++t->depth] = 0;
}

void thrift_end(struct thrift *t) {
    strbuf_add_char(&t->out, 0);
    t->depth--;
}

void thrift_append(struct thrift *t, const struct thrift *elements) {
    strbuf_add_bytes(&t->out, strbuf_text(&elements->out), elements->out.length);
    t->out.failed |= elements->out.failed;
}

void thrift_free(struct thrift *t) {
    strbuf_free(&t->out);
}

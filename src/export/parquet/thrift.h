/// Writes Thrift's compact protocol, in which Parquet describes its pages and files.
#pragma once

#include "base/cursor.h"
#include "base/strbuf.h"

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_I8 = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

enum {
    THRIFT_DEPTH = 8,
    /// In place of a field's id: the value is an element of a list, or the whole message.
    THRIFT_ELEMENT = 0,
};

/// A zeroed one is empty. The fields of a struct are written in order, at most 15 ids apart.
struct thrift {
    struct strbuf out;
    unsigned last_field[THRIFT_DEPTH];
    size_t depth;
};

void thrift_bool(struct thrift *t, unsigned field, bool value);
void thrift_i8(struct thrift *t, unsigned field, uint8_t value);
void thrift_i32(struct thrift *t, unsigned field, size_t value);
void thrift_i64(struct thrift *t, unsigned field, uint64_t value);
void thrift_binary(struct thrift *t, unsigned field, struct text bytes);

/// Its `count` elements must follow.
void thrift_list(struct thrift *t, unsigned field, enum thrift_type type, size_t count);

/// Starts a struct, which thrift_end() ends.
void thrift_struct(struct thrift *t, unsigned field);
void thrift_end(struct thrift *t);

/// Appends elements that were written apart.
void thrift_append(struct thrift *t, const struct thrift *elements);

void thrift_free(struct thrift *t);

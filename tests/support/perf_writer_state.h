/// What the files of the perf.data writer share.
#pragma once

#include "base/strbuf.h"
#include "support/perf_writer.h"

#include <zstd.h>

/// Bytes that take integers in one byte order.
struct pw_buffer {
    struct strbuf bytes;
    bool big_endian;
};

struct pw {
    struct pw_options options;
    struct pw_event *events;
    size_t event_count, event_capacity;
    struct pw_buffer features[PW_FEATURES];
    bool has_feature[PW_FEATURES];
    unsigned sched_padding;

    struct pw_buffer files[8]; ///< The main file without its features, then each `data.N`.
    size_t current;
    size_t data_offset; ///< 0 until the first record.
    struct pw_buffer whole;

    uint32_t compressed_type; ///< 0 for none.
    size_t piece;
    ZSTD_CStream *stream;
    struct strbuf pending; ///< Records that wait to be compressed.

    struct pw *older;
};

static inline void pw_buffer_free(struct pw_buffer *b) {
    strbuf_free(&b->bytes);
}

/// Declares an empty local buffer in the writer's byte order.
#define PW_BUFFER(name, w)                                                                         \
    AUTO(pw_buffer_free) struct pw_buffer name = {.big_endian = (w)->options.big_endian}

static inline struct pw_bytes pw_view(const struct pw_buffer *b) {
    return (struct pw_bytes){b->bytes.data, b->bytes.length};
}

static inline void pw_add(struct pw_buffer *b, struct pw_bytes bytes) {
    if (bytes.size)
        strbuf_add_bytes(&b->bytes, bytes.data, bytes.size);
}

static inline void pw_zeros(struct pw_buffer *b, size_t count) {
    strbuf_repeat(&b->bytes, 0, count);
}

static inline void pw_int(struct pw_buffer *b, uint64_t value, size_t size) {
    uint8_t bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[b->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    pw_add(b, (struct pw_bytes){bytes, size});
}

static inline void pw_words(struct pw_buffer *b, struct pw_words words) {
    for (size_t i = 0; i < words.count; i++)
        pw_int(b, words.items[i], 8);
}

/// Text in a field of `size` bytes.
static inline void pw_text(struct pw_buffer *b, const char *text, size_t size) {
    strbuf_add(&b->bytes, text);
    pw_zeros(b, size - strlen(text));
}

/// The size of a text with its NUL, in whole words.
static inline size_t pw_padded(const char *text) {
    return (strlen(text) + 8) / 8 * 8;
}

/// Appends a record's header and body.
void pw_frame(struct pw_buffer *out, uint32_t type, uint16_t misc, struct pw_bytes body);

/// Writes a record into the trace.
size_t pw_emit(struct pw *w, uint32_t type, uint16_t misc, struct pw_bytes body);

void pw_add_attr(const struct pw *w, struct pw_buffer *out, const struct pw_event *event);
void pw_add_ids(struct pw_buffer *out, size_t event);

/// Adds the features that follow from the events, unless the test has set them.
void pw_describe_events(struct pw *w);

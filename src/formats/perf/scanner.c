#include "formats/perf/scanner.h"

/// Stack dumps, the most repetitive thing in real traces, shrink some hundred times.
static const struct expansion expansion = {1024, 2000, "record it again without -z"};

/// Whether the window holds a whole record that has a sane header.
static inline bool peek(const struct scanner *s, const struct window *window,
                        struct record *record) {
    if (!window->chunk)
        return false;
    record_at(window->chunk, window->position, s->stream.big_endian, record);
    return !record->body.overrun && record->type - 1 < RECORD_TYPE_LIMIT - 1;
}

static size_t bytes_left(const struct window *window) {
    return window->chunk ? window->chunk->size - window->position : 0;
}

/// Explains why peek() failed, unless more bytes could help.
static struct weft_error *check_header(const struct scanner *s, const struct window *window,
                                       const struct record *record) {
    if (bytes_left(window) < RECORD_HEADER_SIZE ||
        (record->size >= RECORD_HEADER_SIZE && record->type - 1 < RECORD_TYPE_LIMIT - 1))
        return NULL;
    return input_damage(s->stream.input, record_offset(record),
                        "no record starts here (type %u, size %u), so the rest cannot be read",
                        record->type, record->size);
}

/// Gives a window an empty chunk. Whoever still needs the old one keeps it.
static struct weft_error *replace_chunk(struct scanner *s, struct window *window,
                                        struct chunk *fresh) {
    struct chunk *old = window->chunk;
    *window = (struct window){.chunk = fresh};
    return chunk_leave(s->store, old);
}

static struct weft_error *refill_file(struct scanner *s) {
    struct chunk *chunk = NULL;
    TRY(chunk_create(s->store, s->stream.input, s->offset, &chunk));
    TRY(replace_chunk(s, &s->file, chunk));
    return input_read(s->stream.input, s->offset, chunk->data,
                      MIN(s->stream.end - s->offset, (uint64_t)CHUNK_SIZE), &chunk->size);
}

static struct weft_error *unpack_more(struct scanner *s) {
    struct window *window = &s->unpacked;
    if (!window->chunk || window->chunk->size == CHUNK_SIZE) {
        // A record may be cut anywhere, so its start moves to the new chunk.
        struct chunk *chunk = NULL;
        TRY(chunk_create(s->store, s->stream.input, s->packed_offset, &chunk));
        chunk->decompressed = true;
        chunk->size = bytes_left(window);
        if (chunk->size)
            memcpy(chunk->data, window->chunk->data + window->position, chunk->size);
        TRY(replace_chunk(s, window, chunk));
    }
    struct chunk *chunk = window->chunk;
    size_t size =
        unpacker_run(s->unpacker, &s->packed, chunk->data + chunk->size, CHUNK_SIZE - chunk->size);
    TRY_ALLOC(unpacker_state(s->unpacker) != UNPACK_NO_MEMORY);
    chunk->size += size;
    s->unpacking = chunk->size == CHUNK_SIZE;
    s->store->decompressed += size;
    return input_check_expansion(s->stream.input, s->store->decompressed, &expansion);
}

static struct weft_error *start_unpacking(struct scanner *s, struct record *record) {
    if (!s->unpacker)
        TRY_ALLOC(s->unpacker = unpacker_create(&zstd_codec));
    s->packed = record->body;
    if (record->type == RECORD_COMPRESSED2)
        s->packed = cursor_take(&record->body, cursor_u64(&record->body));
    s->packed_offset = record_offset(record);
    s->unpacking = true;
    return s->packed.overrun ? input_damage(s->stream.input, s->packed_offset,
                                            "a compressed record claims more bytes than it has")
                             : NULL;
}

static uint64_t extra_size(struct record record) {
    if (record.type == RECORD_TRACING_DATA)
        return cursor_u32(&record.body);
    // A private build of perf used this type for something else, of another size.
    return record.type == RECORD_AUXTRACE && record.size == AUXTRACE_SIZE ? cursor_u64(&record.body)
                                                                          : 0;
}

static struct weft_error *pass_extra(struct scanner *s, struct record *record) {
    record->extra_offset = s->offset;
    record->extra_size = extra_size(*record);
    if (record->extra_size > MIN(s->stream.end, s->stream.input->size) - s->offset)
        return input_damage(s->stream.input, record_offset(record),
                            "the data that follows this record is cut short");
    s->offset += record->extra_size;
    s->file.position += MIN(record->extra_size, bytes_left(&s->file));
    return NULL;
}

static struct weft_error *end_of_stream(const struct scanner *s) {
    const struct input *input = s->stream.input;
    if (bytes_left(&s->file))
        return input_damage(input, s->offset, "the last record is cut short after %zu bytes",
                            bytes_left(&s->file));
    if (s->offset < s->stream.end)
        return input_damage(input, s->offset, "the file ends before all its records");
    if (bytes_left(&s->unpacked))
        return input_damage(input, s->packed_offset, "the last compressed record is cut short");
    return NULL;
}

/// The next record of the file itself.
static struct weft_error *next_of_file(struct scanner *s, struct record *record) {
    if (UNLIKELY(!peek(s, &s->file, record))) {
        s->offset = MAX(s->offset, s->stream.start);
        TRY(refill_file(s));
        if (!peek(s, &s->file, record)) {
            TRY(check_header(s, &s->file, record));
            record->chunk = NULL;
            return end_of_stream(s);
        }
    }
    s->file.position += record->size;
    s->offset += record->size;
    return UNLIKELY(record->type >= RECORD_FIRST_OF_TOOL) ? pass_extra(s, record) : NULL;
}

struct weft_error *scanner_next(struct scanner *s, struct record *record) {
    for (;;) {
        if (s->unpacker) {
            if (peek(s, &s->unpacked, record)) {
                s->unpacked.position += record->size;
                record->extra_offset = record->extra_size = 0;
                return NULL;
            }
            TRY(check_header(s, &s->unpacked, record));
            if (unpacker_state(s->unpacker) == UNPACK_CORRUPT)
                return input_damage(s->stream.input, s->packed_offset,
                                    "a compressed record is corrupt");
        }
        if (s->unpacking) {
            TRY(unpack_more(s));
            continue;
        }
        TRY(next_of_file(s, record));
        if (!record->chunk ||
            (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2))
            return NULL;
        TRY(start_unpacking(s, record));
    }
}

void scanner_skip(struct scanner *s, const struct chunk *chunk, size_t size) {
    if (chunk->decompressed) {
        s->unpacked.position += size;
    } else {
        s->file.position += size;
        s->offset += size;
    }
}

void scanner_free(struct scanner *s) {
    chunk_release(s->store, s->file.chunk);
    chunk_release(s->store, s->unpacked.chunk);
    unpacker_destroy(s->unpacker);
}

/// The values of one Parquet column in one row group: gathered, then encoded and compressed.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "export/parquet/thrift.h"

#include <zstd.h>

/// A file that is being written.
struct parquet_output {
    FILE *file;
    const char *path; ///< For errors.
    uint64_t size;
    ZSTD_CCtx *compressor;
    struct strbuf page;
    VEC(char) packed;
};

MUST_CHECK struct weft_error *parquet_output_write(struct parquet_output *output,
                                                   const struct strbuf *bytes);

/// Truth values, the first in the lowest bit. A zeroed one is empty.
struct bits {
    VEC(uint64_t) words; ///< Those that are full.
    uint64_t last;
    size_t count;
};

MUST_CHECK ALWAYS_INLINE bool bits_add(struct bits *bits, bool bit) {
    bits->last |= (uint64_t)bit << bits->count % 64;
    if (LIKELY(++bits->count % 64))
        return true;
    uint64_t full = bits->last;
    bits->last = 0;
    return vec_push(&bits->words, full);
}

/// Set the first three fields of a zeroed one.
struct chunk {
    enum weft_type type;
    const char *path[3]; ///< Its name; or for a part of a map, three names.
    bool in_map;

    struct bits defined;  ///< For each entry, whether it has a value.
    struct bits repeated; ///< In a map: whether it is in the same row as the one before.
    VEC(uint64_t) values; ///< Their bits; for a text, its number in the dictionary.

    struct map numbers;       ///< In the dictionary, by a text's address or a value's bits.
    struct strbuf dictionary; ///< As in the file.
    const char *last_text;    ///< Most texts repeat the one before them.
    uint32_t last_number;
    bool is_varied; ///< An earlier row group had too many numbers for a dictionary.
};

/// Makes a text the last one, and puts it in the dictionary if it is new.
MUST_CHECK bool chunk_find_text(struct chunk *chunk, const char *text, size_t *bytes);

/// Adds a cell of the chunk's type, or null. `bytes` grows by the memory that it takes.
/// False if memory ran out.
MUST_CHECK ALWAYS_INLINE bool chunk_add(struct chunk *chunk, struct weft_cell cell,
                                        bool is_repeated, size_t *bytes) {
    *bytes += sizeof *chunk->values.items;
    if (!bits_add(&chunk->defined, cell.type != WEFT_NULL) ||
        (chunk->in_map && !bits_add(&chunk->repeated, is_repeated)))
        return false;
    if (cell.type == WEFT_NULL)
        return true;
    if (cell.type != WEFT_TEXT)
        return vec_push(&chunk->values, cell.type == WEFT_BOOL ? cell.boolean : cell.natural);
    return (cell.text == chunk->last_text || chunk_find_text(chunk, cell.text, bytes)) &&
           vec_push(&chunk->values, chunk->last_number);
}

/// Writes its pages, appends its ColumnChunk to `description`, and empties it. `raw_size` grows by
/// its size before compression.
MUST_CHECK struct weft_error *chunk_write(struct chunk *chunk, struct parquet_output *output,
                                          struct thrift *description, uint64_t *raw_size);

void chunk_free(struct chunk *chunk);

/// Parquet's number for the type that values are stored as.
unsigned parquet_physical_type(enum weft_type type);

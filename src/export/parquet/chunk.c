#include "export/parquet/chunk.h"

#include "export/varint.h"
#include "table/utf8.h"

#include <endian.h>
#include <errno.h>

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
    // Parquet's numbers for page types, encodings and codecs.
    DATA_PAGE = 0,
    DICTIONARY_PAGE = 2,
    PLAIN = 0,
    RLE = 3,
    RLE_DICTIONARY = 8,
    CODEC_ZSTD = 6,

    COMPRESSION_LEVEL = 3,
    GROUP = 8,            ///< Values are bit-packed so many at a time.
    LONGEST_BOUND = 1024, ///< Longer texts would swell the footer, as statistics.
    USES_PER_ENTRY = 4,   ///< A dictionary of numbers pays if each is used so often.
    LENGTH_SIZE = 4,
};

unsigned parquet_physical_type(enum weft_type type) {
    static const unsigned numbers[] = {[WEFT_BOOL] = 0,    [WEFT_INT] = 2,  [WEFT_UINT] = 2,
                                       [WEFT_ADDRESS] = 2, [WEFT_REAL] = 5, [WEFT_TEXT] = 6};
    return numbers[type];
}

struct weft_error *parquet_output_write(struct parquet_output *output, const struct strbuf *bytes) {
    TRY_ALLOC(!bytes->failed);
    if (fwrite(strbuf_text(bytes), 1, bytes->length, output->file) < bytes->length)
        return error_system(errno, output->path, "write the data set");
    output->size += bytes->length;
    return NULL;
}

// Encodings --------------------------------------------------------------------------------------

static void add_word(struct strbuf *out, uint64_t word, size_t size) {
    word = htole64(word);
    strbuf_add_bytes(out, &word, size);
}

static void add_plain(struct strbuf *out, const uint64_t *values, size_t count) {
    if (!HOST_IS_BIG_ENDIAN)
        strbuf_add_bytes(out, values, count * sizeof *values);
    for (size_t i = 0; HOST_IS_BIG_ENDIAN && i < count; i++)
        add_word(out, values[i], sizeof *values);
}

/// Leaves room for the length of what follows, and returns its place for end_length().
static size_t start_length(struct strbuf *out) {
    add_word(out, 0, LENGTH_SIZE);
    return out->length;
}

static void end_length(struct strbuf *out, size_t start) {
    uint32_t length = htole32((uint32_t)(out->length - start));
    if (!out->failed)
        memcpy(out->data + start - LENGTH_SIZE, &length, LENGTH_SIZE);
}

/// Writes whole groups, padded with zeros. Values take whole bytes, so that the compressor can find
/// the sequences that repeat.
static void add_packed(struct strbuf *out, const uint32_t *values, size_t count, size_t size) {
    size_t groups = (count + GROUP - 1) / GROUP;
    varint_add(out, groups << 1 | 1);
    char *at = strbuf_extend(out, count * size);
    for (size_t byte = 0; at && byte < size; byte++) {
        for (size_t i = 0; i < count; i++)
            at[i * size + byte] = (char)(values[i] >> 8 * byte);
    }
    strbuf_repeat(out, 0, (groups * GROUP - count) * size);
}

static size_t run_length(const uint32_t *values, size_t at, size_t end) {
    size_t next = at + 1;
    while (next < end && values[next] == values[at])
        next++;
    return next - at;
}

/// Parquet's hybrid: runs of one value, and bit-packed groups between them.
static void add_runs(struct strbuf *out, const uint32_t *values, size_t count, size_t size) {
    for (size_t at = 0; at < count;) {
        size_t end = at;
        while (end < count && run_length(values, end, MIN(end + 2 * GROUP, count)) < 2 * GROUP)
            end += GROUP;
        if (end > at) {
            add_packed(out, values + at, MIN(end, count) - at, size);
            at = end;
        } else {
            size_t length = run_length(values, at, count);
            varint_add(out, length << 1);
            add_word(out, values[at], size);
            at += length;
        }
    }
}

static void bits_free(struct bits *bits) {
    vec_free(&bits->words);
    *bits = (struct bits){0};
}

static void add_bits(struct strbuf *out, const struct bits *bits) {
    add_plain(out, bits->words.items, bits->words.count);
    add_word(out, bits->last, (bits->count % 64 + 7) / 8);
}

static bool are_all(const struct bits *bits, bool bit) {
    uint64_t word = bit ? UINT64_MAX : 0;
    size_t same = 0;
    while (same < bits->words.count && bits->words.items[same] == word)
        same++;
    return same == bits->words.count && bits->last == (word & ~(UINT64_MAX << bits->count % 64));
}

/// As one run if they are all equal, which readers take fastest; else bit-packed.
static void add_levels(struct strbuf *out, const struct bits *levels) {
    size_t start = start_length(out);
    bool are_set = are_all(levels, true);
    if (are_set || are_all(levels, false)) {
        varint_add(out, levels->count << 1);
        add_word(out, are_set, 1);
    } else {
        varint_add(out, (levels->count + GROUP - 1) / GROUP << 1 | 1);
        add_bits(out, levels);
    }
    end_length(out, start);
}

// Gathering --------------------------------------------------------------------------------------

bool chunk_find_text(struct chunk *chunk, const char *text, size_t *bytes) {
    size_t known = chunk->numbers.count;
    chunk->last_text = text;
    chunk->last_number = map_intern(&chunk->numbers, (uintptr_t)text, 0);
    if (chunk->last_number == known) {
        size_t start = start_length(&chunk->dictionary);
        utf8_add_valid(&chunk->dictionary, text);
        end_length(&chunk->dictionary, start);
        *bytes += chunk->dictionary.length - start;
    }
    return chunk->last_number != NO_ID && !chunk->dictionary.failed;
}

// Statistics -------------------------------------------------------------------------------------

static int compare_bytes(struct text a, struct text b) {
    int order = memcmp(a.data, b.data, MIN(a.length, b.length));
    return order ? order : COMPARE(a.length, b.length);
}

static void describe_text_bounds(const struct chunk *chunk, struct thrift *t) {
    struct cursor entries = cursor_over(chunk->dictionary.data, chunk->dictionary.length, false);
    struct text least = cursor_text(&entries, cursor_u32(&entries));
    struct text most = least;
    while (cursor_left(&entries)) {
        struct text text = cursor_text(&entries, cursor_u32(&entries));
        least = compare_bytes(text, least) < 0 ? text : least;
        most = compare_bytes(text, most) > 0 ? text : most;
    }
    if (MAX(least.length, most.length) <= LONGEST_BOUND) {
        thrift_binary(t, 5, most);
        thrift_binary(t, 6, least);
    }
}

/// A number whose order is that of the value with these bits.
static uint64_t rank_of(enum weft_type type, uint64_t bits) {
    if (type == WEFT_REAL && bits & SIGN_BIT)
        return ~bits;
    return type == WEFT_REAL || type == WEFT_INT ? bits ^ SIGN_BIT : bits;
}

static void describe_number_bounds(const struct chunk *chunk, struct thrift *t) {
    uint64_t least = 0;
    uint64_t most = 0;
    uint64_t least_rank = UINT64_MAX;
    uint64_t most_rank = 0;
    for (size_t i = 0; i < chunk->values.count; i++) {
        uint64_t bits = chunk->values.items[i];
        uint64_t rank = rank_of(chunk->type, bits);
        if (rank <= least_rank)
            least = bits, least_rank = rank;
        if (rank >= most_rank)
            most = bits, most_rank = rank;
    }
    if (chunk->type == WEFT_REAL) { // A zero stands for both of its signs.
        least = least == 0 ? SIGN_BIT : least;
        most = most == SIGN_BIT ? 0 : most;
    }
    const uint64_t bounds[] = {htole64(most), htole64(least)};
    size_t size = chunk->type == WEFT_BOOL ? 1 : sizeof *bounds;
    thrift_binary(t, 5, (struct text){(const char *)&bounds[0], size});
    thrift_binary(t, 6, (struct text){(const char *)&bounds[1], size});
}

static void describe_statistics(const struct chunk *chunk, struct thrift *t) {
    thrift_struct(t, 12);
    thrift_i64(t, 3, chunk->defined.count - chunk->values.count); // null_count
    if (chunk->values.count && chunk->type == WEFT_TEXT)
        describe_text_bounds(chunk, t);
    else if (chunk->values.count)
        describe_number_bounds(chunk, t);
    thrift_end(t);
}

// Pages ------------------------------------------------------------------------------------------

struct pages {
    uint64_t start, data_start, raw_size;
    bool has_dictionary;
};

static struct weft_error *write_page(struct parquet_output *output, const struct strbuf *content,
                                     unsigned type, size_t count, struct pages *pages) {
    TRY_ALLOC(!content->failed);
    size_t room = ZSTD_compressBound(content->length);
    if (room > INT32_MAX)
        return error_create(WEFT_ERROR_LIMIT, NULL, "a text is too long for Parquet");
    TRY_ALLOC(vec_reserve(&output->packed, room));
    size_t size = ZSTD_compressCCtx(output->compressor, output->packed.items, room,
                                    strbuf_text(content), content->length, COMPRESSION_LEVEL);
    TRY_ALLOC(!ZSTD_isError(size));

    AUTO(thrift_free) struct thrift header = {0};
    thrift_struct(&header, THRIFT_ELEMENT);
    thrift_i32(&header, 1, type);
    thrift_i32(&header, 2, content->length);
    thrift_i32(&header, 3, size);
    thrift_struct(&header, type == DATA_PAGE ? 5 : 7);
    thrift_i32(&header, 1, count);
    thrift_i32(&header, 2, type == DATA_PAGE && pages->has_dictionary ? RLE_DICTIONARY : PLAIN);
    if (type == DATA_PAGE) { // The encodings of its two kinds of level.
        thrift_i32(&header, 3, RLE);
        thrift_i32(&header, 4, RLE);
    }
    thrift_end(&header);
    thrift_end(&header);
    pages->raw_size += header.out.length + content->length;
    TRY(parquet_output_write(output, &header.out));
    return parquet_output_write(output, &(struct strbuf){output->packed.items, size});
}

/// Gives each value its place in the dictionary, unless they turn out too varied for one.
static struct weft_error *number_values(struct chunk *chunk, uint32_t *numbers) {
    const uint64_t *values = chunk->values.items;
    bool is_text = chunk->type == WEFT_TEXT;
    for (size_t i = 0; i < chunk->values.count && !chunk->is_varied; i++) {
        if (is_text || (i && values[i] == values[i - 1])) {
            numbers[i] = is_text ? (uint32_t)values[i] : numbers[i - 1];
            continue;
        }
        size_t known = chunk->numbers.count;
        TRY_ALLOC((numbers[i] = map_intern(&chunk->numbers, values[i], 0)) != NO_ID);
        if (numbers[i] == known) {
            add_word(&chunk->dictionary, values[i], sizeof *values);
            chunk->is_varied = known >= MAX(chunk->defined.count / USES_PER_ENTRY, 1);
        }
    }
    return NULL;
}

static struct weft_error *add_truths(struct strbuf *out, const uint64_t *values, size_t count) {
    AUTO(bits_free) struct bits truths = {0};
    for (size_t i = 0; i < count; i++)
        TRY_ALLOC(bits_add(&truths, values[i]));
    add_bits(out, &truths);
    return NULL;
}

static struct weft_error *write_pages(struct chunk *chunk, struct parquet_output *output,
                                      struct pages *pages) {
    size_t count = chunk->values.count;
    AUTO_FREE uint32_t *numbers = array_new(count, sizeof *numbers);
    TRY_ALLOC(numbers);
    if (chunk->type != WEFT_BOOL)
        TRY(number_values(chunk, numbers));
    pages->has_dictionary = chunk->numbers.count && !chunk->is_varied;
    if (pages->has_dictionary)
        TRY(write_page(output, &chunk->dictionary, DICTIONARY_PAGE, chunk->numbers.count, pages));
    pages->data_start = output->size;

    struct strbuf *page = &output->page;
    strbuf_truncate(page, 0);
    if (chunk->in_map)
        add_levels(page, &chunk->repeated);
    add_levels(page, &chunk->defined);
    if (pages->has_dictionary) {
        size_t size = 4 - (size_t)__builtin_clz((unsigned)(chunk->numbers.count - 1) | 1) / 8;
        add_word(page, 8 * size, 1);
        add_runs(page, numbers, count, size);
    } else if (chunk->type == WEFT_BOOL) {
        TRY(add_truths(page, chunk->values.items, count));
    } else {
        add_plain(page, chunk->values.items, count);
    }
    return write_page(output, page, DATA_PAGE, chunk->defined.count, pages);
}

static void describe(const struct chunk *chunk, const struct pages *pages, uint64_t end,
                     struct thrift *t) {
    static const unsigned encodings[] = {PLAIN, RLE, RLE_DICTIONARY};
    size_t encoding_count = pages->has_dictionary ? 3 : 2;
    size_t name_count = chunk->in_map ? COUNT_OF(chunk->path) : 1;
    thrift_struct(t, THRIFT_ELEMENT); // ColumnChunk
    thrift_i64(t, 2, pages->start);
    thrift_struct(t, 3); // ColumnMetaData
    thrift_i32(t, 1, parquet_physical_type(chunk->type));
    thrift_list(t, 2, THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        thrift_i32(t, THRIFT_ELEMENT, encodings[i]);
    thrift_list(t, 3, THRIFT_BINARY, name_count);
    for (size_t i = 0; i < name_count; i++)
        thrift_binary(t, THRIFT_ELEMENT, text_of(chunk->path[i]));
    thrift_i32(t, 4, CODEC_ZSTD);
    thrift_i64(t, 5, chunk->defined.count);
    thrift_i64(t, 6, pages->raw_size);
    thrift_i64(t, 7, end - pages->start);
    thrift_i64(t, 9, pages->data_start);
    if (pages->has_dictionary)
        thrift_i64(t, 11, pages->start);
    describe_statistics(chunk, t);
    thrift_end(t);
    thrift_end(t);
}

struct weft_error *chunk_write(struct chunk *chunk, struct parquet_output *output,
                               struct thrift *description, uint64_t *raw_size) {
    struct pages pages = {.start = output->size};
    TRY(write_pages(chunk, output, &pages));
    describe(chunk, &pages, output->size, description);
    *raw_size += pages.raw_size;
    bits_free(&chunk->defined);
    bits_free(&chunk->repeated);
    chunk->values.count = 0;
    chunk->last_text = NULL;
    map_free(&chunk->numbers);
    strbuf_truncate(&chunk->dictionary, 0);
    return NULL;
}

void chunk_free(struct chunk *chunk) {
    bits_free(&chunk->defined);
    bits_free(&chunk->repeated);
    vec_free(&chunk->values);
    map_free(&chunk->numbers);
    strbuf_free(&chunk->dictionary);
}

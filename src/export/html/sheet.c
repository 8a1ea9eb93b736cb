#include "export/html/sheet.h"

#include "export/varint.h"

#include <stdio.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK = 3 << 12, ///< Whole groups of three bytes, as Base64 takes them.
};

static void forget_keys(struct sheet *sheet) {
    map_free(&sheet->parts);
    map_free(&sheet->merged);
}

uint32_t sheet_row(struct sheet *sheet, struct merge_key key) {
    sheet->failed |= sheet->rows == NO_ID - 1;
    if (sheet->failed)
        return 0;
    if (key.bin == NO_ID)
        return sheet->rows++;
    if (sheet->is_in_order && key.bin != sheet->last_bin)
        forget_keys(sheet);
    sheet->last_bin = key.bin;
    uint32_t part = map_intern(&sheet->parts, key_of_pair(key.thread, key.cpu), key.bin);
    uint64_t rest = key_of_pair(key.first, key.second);
    uint32_t row = map_get(&sheet->merged, rest, part);
    if (row != NO_ID)
        return row;
    sheet->failed = part == NO_ID || !map_put(&sheet->merged, rest, part, sheet->rows);
    return sheet->rows++;
}

uint64_t sheet_get(const struct sheet *sheet, uint32_t row, size_t column) {
    return column < sheet->columns.count ? series_get(&sheet->columns.items[column], row) : UNKNOWN;
}

void sheet_set(struct sheet *sheet, uint32_t row, size_t column, uint64_t value) {
    sheet->failed = sheet->failed || !vec_extend(&sheet->columns, column + 1) ||
                    !series_set(&sheet->columns.items[column], row, value);
}

void sheet_add(struct sheet *sheet, uint32_t row, size_t column, uint64_t value) {
    sheet_set(sheet, row, column, add_known(sheet_get(sheet, row, column), value));
}

void sheet_keep_least(struct sheet *sheet, uint32_t row, size_t column, uint64_t value) {
    if (value < sheet_get(sheet, row, column))
        sheet_set(sheet, row, column, value);
}

void sheet_keep_most(struct sheet *sheet, uint32_t row, size_t column, uint64_t value) {
    if (value + 1 > sheet_get(sheet, row, column) + 1) // UNKNOWN wraps round to the least.
        sheet_set(sheet, row, column, value);
}

static struct weft_error *write_base64(const uint8_t *bytes, size_t size, struct export_job *job) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char text[CHUNK / 3 * 4];
    size_t length = 0;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            text[length++] = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    return export_write(job, text, length);
}

static void deflate_cleanup(z_stream *stream) {
    deflateEnd(stream);
}

struct weft_error *block_write(const char *attributes, const void *bytes, size_t size,
                               struct export_job *job) {
    if (size > UINT_MAX)
        return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.remedy = "lower --limit"},
                            "the page would be too large for a browser");
    // Higher levels take several times as long, and save a few percent of such columns.
    AUTO(deflate_cleanup) z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    TRY_ALLOC(deflateInit(&stream, 3) == Z_OK);
    (void)fprintf(job->file, "<script type=\"text/plain\" %s>", attributes);
    for (int status = Z_OK; status == Z_OK;) {
        uint8_t chunk[CHUNK];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, Z_FINISH);
        TRY(write_base64(chunk, sizeof chunk - stream.avail_out, job));
        TRY(progress_report(&job->progress, "writing the page", job->written, 0));
    }
    (void)fputs("</script>\n", job->file);
    return NULL;
}

/// 0 is unknown. Otherwise the code is the value plus one, or for a difference d, 2d + 1 or -2d.
static uint64_t encode(uint64_t value, uint64_t base, enum relative_to relative_to) {
    if (value == UNKNOWN || relative_to == RELATIVE_TO_NOTHING)
        return value + 1;
    uint64_t distance = MIN(value < base ? base - value : value - base, (uint64_t)INT64_MAX);
    return 2 * distance + (value >= base);
}

/// Returns the number of bytes.
static size_t pack(const struct sheet *sheet, size_t column, enum relative_to relative_to,
                   uint8_t *bytes) {
    uint8_t *at = bytes;
    uint64_t base = 0;
    for (uint32_t row = 0; row < sheet->rows; row++) {
        uint64_t value = sheet_get(sheet, row, column);
        if (relative_to == RELATIVE_TO_FIRST)
            base = add_known(sheet_get(sheet, row, 0), 0);
        at += varint_put(at, encode(value, base, relative_to));
        base = value == UNKNOWN ? base : value;
    }
    return (size_t)(at - bytes);
}

struct weft_error *sheet_write(const struct sheet *sheet, struct export_job *job) {
    AUTO_FREE uint8_t *bytes = array_new(sheet->rows, LONGEST_VARINT);
    TRY_ALLOC(bytes && !sheet->failed);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        if (!sheet->columns.items[i].count)
            continue;
        enum relative_to relative_to = RELATIVE_TO_NOTHING;
        AUTO(strbuf_free) struct strbuf attributes = {0};
        strbuf_printf(&attributes, "data-sheet=\"%s\" data-rows=\"%u\"", sheet->name, sheet->rows);
        if (i < sheet->named_count) {
            relative_to = sheet->named[i].relative_to;
            strbuf_printf(&attributes, " data-column=\"%s\"", sheet->named[i].name);
        } else {
            strbuf_printf(&attributes, " data-column=\"%zu\"", i - sheet->named_count);
        }
        if (relative_to != RELATIVE_TO_NOTHING)
            strbuf_printf(&attributes, " data-base=\"%s\"",
                          relative_to == RELATIVE_TO_FIRST ? sheet->named[0].name : "previous");
        TRY_ALLOC(!attributes.failed);
        TRY(block_write(attributes.data, bytes, pack(sheet, i, relative_to, bytes), job));
    }
    return NULL;
}

void sheet_free(struct sheet *sheet) {
    for (size_t i = 0; i < sheet->columns.count; i++)
        series_free(&sheet->columns.items[i]);
    vec_free(&sheet->columns);
    forget_keys(sheet);
    *sheet = (struct sheet){sheet->name, sheet->named, sheet->named_count, sheet->is_in_order};
}

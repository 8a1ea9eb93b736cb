#include "input/unpack.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define XZ_MEMORY_LIMIT ((uint64_t)1 << 30)

/// One call of a library, which advances `used` and `written`.
struct step {
    const uint8_t *packed;
    size_t packed_size, used;
    uint8_t *buffer;
    size_t size, written;
};

struct unpacker {
    const struct codec *codec;
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        lzma_stream xz;
    };
    enum unpack_state state;
};

struct codec {
    const char *name;
    const char *magic;
    size_t magic_size;
    bool (*start)(struct unpacker *);
    /// After UNPACK_COMPLETE it goes on with the next stream: files may be concatenated.
    enum unpack_state (*step)(struct unpacker *, struct step *);
    void (*stop)(struct unpacker *);
};

static bool gzip_start(struct unpacker *u) {
    return inflateInit2(&u->gzip, MAX_WBITS + 16) == Z_OK; // 16 asks for the gzip wrapper.
}

static enum unpack_state gzip_step(struct unpacker *u, struct step *step) {
    if (u->state == UNPACK_COMPLETE)
        inflateReset(&u->gzip);
    u->gzip.next_in = step->packed;
    u->gzip.avail_in = (uInt)MIN(step->packed_size, UINT32_MAX);
    u->gzip.next_out = step->buffer;
    u->gzip.avail_out = (uInt)MIN(step->size, UINT32_MAX);
    int status = inflate(&u->gzip, Z_NO_FLUSH);
    step->used = (size_t)(u->gzip.next_in - step->packed);
    step->written = (size_t)(u->gzip.next_out - step->buffer);
    if (status == Z_STREAM_END)
        return UNPACK_COMPLETE;
    if (status == Z_MEM_ERROR)
        return UNPACK_NO_MEMORY;
    return status == Z_OK || status == Z_BUF_ERROR ? UNPACK_MORE : UNPACK_CORRUPT;
}

static void gzip_stop(struct unpacker *u) {
    inflateEnd(&u->gzip);
}

static bool zstd_start(struct unpacker *u) {
    u->zstd = ZSTD_createDStream();
    return u->zstd != NULL;
}

static enum unpack_state zstd_step(struct unpacker *u, struct step *step) {
    ZSTD_inBuffer in = {.src = step->packed, .size = step->packed_size};
    ZSTD_outBuffer out = {.dst = step->buffer, .size = step->size};
    size_t status = ZSTD_decompressStream(u->zstd, &out, &in);
    step->used = in.pos;
    step->written = out.pos;
    if (ZSTD_isError(status))
        return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? UNPACK_NO_MEMORY
                                                                         : UNPACK_CORRUPT;
    return status ? UNPACK_MORE : UNPACK_COMPLETE;
}

static void zstd_stop(struct unpacker *u) {
    ZSTD_freeDStream(u->zstd);
}

static bool xz_start(struct unpacker *u) {
    return lzma_stream_decoder(&u->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum unpack_state xz_step(struct unpacker *u, struct step *step) {
    if (u->state == UNPACK_COMPLETE && !xz_start(u))
        return UNPACK_NO_MEMORY;
    u->xz.next_in = step->packed;
    u->xz.avail_in = step->packed_size;
    u->xz.next_out = step->buffer;
    u->xz.avail_out = step->size;
    lzma_ret status = lzma_code(&u->xz, LZMA_RUN);
    step->used = step->packed_size - u->xz.avail_in;
    step->written = step->size - u->xz.avail_out;
    if (status == LZMA_STREAM_END)
        return UNPACK_COMPLETE;
    if (status == LZMA_MEM_ERROR)
        return UNPACK_NO_MEMORY;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? UNPACK_MORE : UNPACK_CORRUPT;
}

static void xz_stop(struct unpacker *u) {
    lzma_end(&u->xz);
}

static const struct codec gzip_codec = {"gzip",     "\x1f\x8b\x08", 3,
                                        gzip_start, gzip_step,      gzip_stop};
static const struct codec xz_codec = {"xz", "\3757zXZ\0", 6, xz_start, xz_step, xz_stop};
const struct codec zstd_codec = {"zstd", "\x28\xb5\x2f\xfd", 4, zstd_start, zstd_step, zstd_stop};

const struct codec *unpack_recognise(const uint8_t *head, size_t size) {
    const struct codec *const codecs[] = {&gzip_codec, &zstd_codec, &xz_codec, NULL};
    for (const struct codec *const *codec = codecs; *codec; codec++) {
        if (size >= (*codec)->magic_size && !memcmp(head, (*codec)->magic, (*codec)->magic_size))
            return *codec;
    }
    // pzstd starts its files with a skippable frame.
    return size >= 4 && !memcmp(head, "\x50\x2a\x4d\x18", 4) ? &zstd_codec : NULL;
}

const char *codec_name(const struct codec *codec) {
    return codec->name;
}

struct unpacker *unpacker_create(const struct codec *codec) {
    AUTO_FREE struct unpacker *unpacker = calloc(1, sizeof *unpacker);
    if (!unpacker || !codec->start(unpacker))
        return NULL;
    unpacker->codec = codec;
    return TAKE(unpacker);
}

size_t unpacker_run(struct unpacker *u, struct cursor *packed, uint8_t *buffer, size_t size) {
    size_t written = 0;
    while (u->state < UNPACK_CORRUPT && written < size) {
        // Zeros may pad the space after a stream.
        while (u->state == UNPACK_COMPLETE && cursor_left(packed) && !*packed->at)
            cursor_skip(packed, 1);
        if (u->state == UNPACK_COMPLETE && !cursor_left(packed))
            break;

        struct step step = {.packed = packed->at,
                            .packed_size = cursor_left(packed),
                            .buffer = buffer + written,
                            .size = size - written};
        u->state = u->codec->step(u, &step);
        cursor_skip(packed, step.used);
        written += step.written;
        if (!cursor_left(packed) && step.written < step.size)
            break;
    }
    return written;
}

enum unpack_state unpacker_state(const struct unpacker *unpacker) {
    return unpacker->state;
}

void unpacker_destroy(struct unpacker *unpacker) {
    if (unpacker)
        unpacker->codec->stop(unpacker);
    free(unpacker);
}

#include "export/outstream.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    PIECE_BYTES = 1 << 16,
    GZIP_WINDOW = 16 + MAX_WBITS, ///< The 16 asks for gzip's header.
    GZIP_MEMORY = 8,
};

struct weft_error *outstream_open(struct outstream *stream, struct export_job *job, bool gzip) {
    stream->job = job;
    if (!gzip && !ends_with(job->path, ".gz"))
        return NULL;
    TRY_ALLOC(stream->gzip = calloc(1, sizeof *stream->gzip));
    TRY_ALLOC(deflateInit2(stream->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                           Z_DEFAULT_STRATEGY) == Z_OK);
    return NULL;
}

static struct weft_error *put_compressed(const struct outstream *stream, const char *bytes,
                                         size_t size, bool is_last) {
    z_stream *gzip = stream->gzip;
    gzip->next_in = (const Bytef *)bytes;
    gzip->avail_in = (uInt)size;
    do {
        Bytef packed[PIECE_BYTES / 4];
        gzip->next_out = packed;
        gzip->avail_out = sizeof packed;
        deflate(gzip, is_last ? Z_FINISH : Z_NO_FLUSH); // It fails only if it is misused.
        TRY(export_write(stream->job, packed, sizeof packed - gzip->avail_out));
    } while (gzip->avail_out == 0);
    return NULL;
}

static struct weft_error *drain(struct outstream *stream) {
    TRY_ALLOC(!stream->bytes.failed);
    const char *bytes = strbuf_text(&stream->bytes);
    size_t length = stream->bytes.length;
    if (!stream->gzip)
        TRY(export_write(stream->job, bytes, length));
    for (size_t at = 0; stream->gzip && at < length; at += PIECE_BYTES)
        TRY(put_compressed(stream, bytes + at, MIN(length - at, PIECE_BYTES), false));
    strbuf_truncate(&stream->bytes, 0);
    return NULL;
}

struct weft_error *outstream_step(struct outstream *stream, uint64_t done, uint64_t total) {
    if (stream->bytes.length >= PIECE_BYTES || stream->bytes.failed)
        TRY(drain(stream));
    return export_progress(stream->job, "exporting", done, total);
}

struct weft_error *outstream_finish(struct outstream *stream) {
    TRY(drain(stream));
    return stream->gzip ? put_compressed(stream, "", 0, true) : NULL;
}

void outstream_free(struct outstream *stream) {
    if (stream->gzip)
        deflateEnd(stream->gzip);
    free(stream->gzip);
    strbuf_free(&stream->bytes);
}

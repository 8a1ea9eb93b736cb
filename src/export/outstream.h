/// An export's bytes on their way to its file. A writer appends to `bytes`, and calls
/// outstream_step() between items.
#pragma once

#include "base/strbuf.h"
#include "export/export.h"

/// A zeroed one is closed.
struct outstream {
    struct export_job *job;
    struct strbuf bytes;
    struct z_stream_s *gzip; ///< NULL unless the output is compressed.
};

/// The output is compressed if `gzip` is set, or if its name ends in ".gz". The caller frees the
/// stream, also on failure.
MUST_CHECK struct weft_error *outstream_open(struct outstream *stream, struct export_job *job,
                                             bool gzip);

/// Writes what has piled up, if that is much, and reports progress. Offsets into `bytes` do not
/// outlast it.
MUST_CHECK struct weft_error *outstream_step(struct outstream *stream, uint64_t done,
                                             uint64_t total);

/// Writes the rest.
MUST_CHECK struct weft_error *outstream_finish(struct outstream *stream);

void outstream_free(struct outstream *stream);

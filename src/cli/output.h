/// Where a command's result goes, and in what form.
#pragma once

#include "base/outfile.h"
#include "table/write.h"

/// A zeroed one is closed.
struct output {
    struct output_style style;
    FILE *file;
    struct outfile outfile; ///< Unused for standard output.
};

/// Fails if writing to `path`, which may be NULL, would destroy all or part of `trace`.
MUST_CHECK struct weft_error *output_protect(const char *path, const char *trace);

/// With no `format`, the path's ending chooses one, or else it is text. Either may be NULL.
MUST_CHECK struct weft_error *output_choose_format(const char *path, const char *format,
                                                   enum output_format *ret);

/// Prepares to write to `path`, or to standard output if that is NULL or "-", in that format.
/// The caller closes `output`, also on failure.
MUST_CHECK struct weft_error *output_open(struct output *output, const char *path,
                                          const char *format);

/// Lets writing report to `progress`, unless the rows may be shown on the terminal, even through
/// a pipe, where a bar would mix with them.
void output_watch(struct output *output, struct progress progress);

/// Completes the output, given the result of writing it. A file appears only if that is NULL.
MUST_CHECK struct weft_error *output_finish(struct output *output, struct weft_error *written);

void output_close(struct output *output);

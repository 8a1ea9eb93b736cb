/// Temporary files, for bytes that can be read only once.
#pragma once

#include "input/input.h"

/// Opens a private file in $TMPDIR that has no name, and so cannot be left behind.
MUST_CHECK struct weft_error *spool_create(int *ret);

/// Appends to such a file.
MUST_CHECK struct weft_error *spool_write(int fd, const void *data, size_t size);

/// Fails if `size` unpacked bytes are more than any trace of the input's stored size holds.
MUST_CHECK struct weft_error *spool_check_expansion(const struct input *input, uint64_t size);

/// Reads `input->fd` to its end, unpacking it if it is compressed, and makes `input` stand for
/// the copy.
MUST_CHECK struct weft_error *spool_input(struct input *input, const struct input_options *options);

/// The same for the bytes of an archive's member. `input` keeps its stored size.
MUST_CHECK struct weft_error *spool_member(struct input *input, const struct input *member,
                                           const struct input_options *options);

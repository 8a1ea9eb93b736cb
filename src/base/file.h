/// Opening and reading files whose names come from a trace, and so may be anything.
#pragma once

#include "base/error.h"

#include <dirent.h>

/// Opens a regular file for reading, and gives its size. Returns -1 and sets errno otherwise:
/// EINVAL for a device, a FIFO or a folder, which are never opened.
int file_open_regular(const char *path, uint64_t *size);

/// Reads at `offset` until `size` bytes or the end of the file. Returns -1 and sets errno.
int64_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size);

/// Writes all `size` bytes. Returns false and sets errno.
bool file_write_all(int fd, const void *data, size_t size);

/// Reads a whole regular file of at most `limit` bytes, also one that claims to be empty, as in
/// /proc. The caller frees `*data`, which has a NUL after its `*size` bytes.
MUST_CHECK struct weft_error *file_read_all(const char *path, size_t limit, char **data,
                                            size_t *size);

/// Closes a descriptor unless it is -1, for AUTO.
void fd_cleanup(int *fd);

/// Closes a folder unless it is NULL, for AUTO.
void folder_cleanup(DIR **folder);

/// A file, or a member of an archive, in memory. Only the pages that are used get read.
#pragma once

#include "base/cursor.h"

struct mapped_file {
    struct cursor bytes;
    void *mapping; ///< NULL if the file is empty.
    size_t mapping_size;
};

/// Maps a range of `fd`, which may then be closed. Returns false and sets errno.
bool mapped_file_open(struct mapped_file *file, int fd, uint64_t start, uint64_t size);

void mapped_file_close(struct mapped_file *file);

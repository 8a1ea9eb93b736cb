/// Output folders that appear whole or not at all, and never take the place of anything.
#pragma once

#include "base/error.h"

/// A zeroed one is closed.
struct outfolder {
    const char *path; ///< Borrowed.
    char *temporary;  ///< The folder to write into.
    bool existed;     ///< `path` is an empty folder, and holds the temporary one.
};

/// Fails unless `path` is free, or an empty folder.
MUST_CHECK struct weft_error *outfolder_check(const char *path);

/// The caller closes `folder`, also on failure.
MUST_CHECK struct weft_error *outfolder_open(struct outfolder *folder, const char *path);

/// The same, but only the commit fails if `path` is taken, even by an empty folder.
MUST_CHECK struct weft_error *outfolder_open_beside(struct outfolder *folder, const char *path);

/// Puts all that was written in place.
MUST_CHECK struct weft_error *outfolder_commit(struct outfolder *folder);

/// Removes what was written unless it was committed.
void outfolder_close(struct outfolder *folder);

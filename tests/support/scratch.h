/// A private folder for one test program. It is removed, and its strings freed, at exit.
#pragma once

#include "base/strbuf.h"

const char *scratch_folder(void);

/// The path of a name inside the folder. Folders on the way are made.
PRINTF_LIKE(1, 2) const char *scratch_path(const char *format, ...);

/// Writes a file there and returns its path.
const char *scratch_write(const char *name, const void *data, size_t size);

/// The same as a new file, for one that is written many times: some file systems flush a file that
/// is overwritten.
const char *scratch_replace(const char *name, const void *data, size_t size);

/// Appends the bytes of a file to `bytes`.
void append_file(struct strbuf *bytes, const char *path);

/// Removes a file, or a folder with all that it holds.
void scratch_remove(const char *path);

struct shell_result {
    int status;
    const char *out, *err;
};

/// Runs a shell command in the folder, with no input, and collects what it writes.
PRINTF_LIKE(1, 2) struct shell_result scratch_shell(const char *format, ...);

/// Whether a program is on PATH.
bool have_program(const char *name);

/// The bytes of a trace, wherever they come from.
///
/// Every input can be read at any offset, and more than once: a pipe or a compressed file is
/// first copied to a temporary file. Formats keep their index at the end, and some facts take
/// a pass of their own, so this spares every reader a second, streaming way of working.
///
/// A zip or tar archive looks like a folder. A folder's members take no descriptor, so any number
/// of them can be open, but they must be closed before it.
#pragma once

#include "base/cursor.h"
#include "base/progress.h"

enum {
    INPUT_HEAD_SIZE = 4096,
};

/// A regular file, at any depth of a folder or an archive. Hidden files are left out.
struct input_member {
    const char *name; ///< With '/' between its parts. Readers ask input_member_name().
    uint64_t size, modified;
    int fd;         ///< Of the file that holds its bytes, or -1 if it is a file of its own.
    uint64_t start; ///< In that file.
    size_t order;   ///< In which it was found.
};

struct input {
    char *path;           ///< For messages, and for finding what lies beside the trace.
    int fd;               ///< -1 for a folder, and for a file in one, which each read opens anew.
    uint64_t start, size; ///< The range of `fd` that is the input.
    uint64_t stored_size; ///< Of the whole trace that it belongs to, before any unpacking.
    uint64_t modified;    ///< Seconds since 1970; 0 if unknown.
    const char *compression;   ///< "gzip", "zstd", "xz" or NULL. Offsets count unpacked bytes.
    const char *archive;       ///< "zip" or "tar", if it is one or lies in one; else NULL.
    struct weft_error *damage; ///< Why some of its bytes or members are missing, or NULL.
    bool is_folder, is_stream, is_member;
    uint8_t head[INPUT_HEAD_SIZE]; ///< The first bytes, by which formats are recognised.
    size_t head_size;

    const struct input_member *members; ///< Of a folder, sorted by name.
    size_t member_count;
    size_t prefix_length;    ///< Of the part of their names that leads to this folder.
    struct listing *listing; ///< Owns the members; NULL in an inner folder.
};

struct input_options {
    /// Asked once `head` is known. An endless or huge stream that is no trace is not copied.
    bool (*is_wanted)(const struct input *input);
    struct progress progress;
};

/// Opens a file, a folder, an archive, or "-" for standard input.
MUST_CHECK struct weft_error *input_open(const char *path, const struct input_options *options,
                                         struct input **ret);

/// Opens a regular file in a folder, as it is. Gives NULL if there is none of that name.
MUST_CHECK struct weft_error *input_open_member(const struct input *folder, const char *name,
                                                struct input **ret);

/// The same for the member at `index`.
MUST_CHECK struct weft_error *input_open_nth(const struct input *folder, size_t index,
                                             struct input **ret);

/// Opens the innermost folder that holds the member at `index`.
MUST_CHECK struct weft_error *input_open_parent(const struct input *folder, size_t index,
                                                struct input **ret);

/// Opens, as input_open() would, a folder's member that is compressed or an archive. Gives NULL if
/// there is none, and fails if there are several. The result may outlive the folder.
MUST_CHECK struct weft_error *input_open_packed(const struct input *folder,
                                                const struct input_options *options,
                                                struct input **ret);

/// The path of a member from the folder: "kernel/metadata".
static inline const char *input_member_name(const struct input *folder, size_t index) {
    return folder->members[index].name + folder->prefix_length;
}

/// The same for an input that was opened from the folder; "." for the folder itself.
const char *input_name_in(const struct input *folder, const struct input *inner);

/// Says that a folder holds `count` traces that do not belong together, and lists `names`.
ERROR_RESULT struct weft_error *input_has_several(const struct input *folder, size_t count,
                                                  const char *names);

/// Reads up to `size` bytes; `*got` is less only at the end of the input.
MUST_CHECK struct weft_error *input_read(const struct input *input, uint64_t offset, void *buffer,
                                         size_t size, size_t *got);

/// Reads as much of a range as the input has, into memory that the caller frees.
MUST_CHECK struct weft_error *input_load(const struct input *input, uint64_t offset, uint64_t size,
                                         uint8_t **data, size_t *got);

/// A WEFT_ERROR_DAMAGED at an offset of the input.
ERROR_RESULT struct weft_error *input_damage(const struct input *input, uint64_t offset,
                                             const char *format, ...) PRINTF_LIKE(3, 4);

/// How far compressed bytes may expand: to `free_mib` always, and beyond that by `ratio`.
struct expansion {
    unsigned free_mib, ratio;
    const char *remedy;
};

/// Fails if `size` unpacked bytes are too many for the trace's stored size. Layers of compression
/// are all held against that one size, so that their ratios do not multiply.
MUST_CHECK struct weft_error *input_check_expansion(const struct input *input, uint64_t size,
                                                    const struct expansion *limit);

/// What an input that is no trace looks like: "an ELF program or library".
const char *input_describe(const struct input *input);

/// Accepts NULL.
void input_close(struct input *input);

static inline void input_cleanup(struct input **input) {
    input_close(*input);
}

static inline struct cursor input_head(const struct input *input, bool big_endian) {
    return cursor_over(input->head, input->head_size, big_endian);
}

static inline bool input_starts_with(const struct input *input, const char *magic, size_t size) {
    return input->head_size >= size && memcmp(input->head, magic, size) == 0;
}

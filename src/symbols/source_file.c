#include "symbols/source_file.h"

#include "base/file.h"
#include "symbols/candidates.h"

#include <ctype.h>
#include <errno.h>

enum {
    LARGEST_SOURCE = 32 << 20,
    /// How many lines may lie between a function's code and its heading or its end.
    WIDEST_MARGIN = 12,
};

/// Compilers end a line at LF, CRLF or a lone CR.
static struct weft_error *split_lines(struct source_file *file) {
    char *at = file->data;
    if (starts_with(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    while (*at) {
        TRY_ALLOC(vec_push(&file->lines, at));
        char *end = at + strcspn(at, "\r\n");
        at = end + (*end != 0) + starts_with(end, "\r\n");
        *end = 0;
    }
    return NULL;
}

/// Sets `*objection` if something is at the path that cannot be used. No more is read than the
/// file's size, which is 0 for those in /proc that never end.
static struct weft_error *read_text(struct source_file *file, const char *path,
                                    const char **objection) {
    uint64_t size = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &size);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            *objection = errno == EINVAL ? "is not a regular file" : "cannot be read";
        return NULL;
    }
    if (!size || size > LARGEST_SOURCE) {
        *objection = size ? "is larger than 32 MiB" : "is empty";
        return NULL;
    }
    AUTO_FREE char *data = calloc(size + 1, 1);
    TRY_ALLOC(data);
    int64_t got = file_read_at(fd, 0, data, size);
    if (got < 0 || strlen(data) != (uint64_t)got) {
        *objection = got < 0 ? "cannot be read" : "is not text";
        return NULL;
    }
    file->data = TAKE(data);
    file->modified_at = (uint64_t)MAX(status.st_mtime, 0);
    TRY_ALLOC(file->path = strdup(path));
    return split_lines(file);
}

struct weft_error *source_file_read(struct source_file *file, const char *path,
                                    const struct symbol_search *search) {
    AUTO(candidates_free) struct candidates candidates = {0};
    candidates_add_path(&candidates, search, path, CLAIM_SAME_PATH);
    if (path[0] != '/')
        candidates_add(&candidates, CLAIM_SAME_PATH, "%s", path);
    TRY_ALLOC(!candidates.failed);

    struct error_context context = {
        .file = path, .remedy = "say where the sources are with --path-map OLD=NEW or --sysroot"};
    const char *cause = NULL;
    for (size_t i = 0; i < candidates.list.count; i++) {
        const char *objection = NULL;
        TRY(read_text(file, candidates.list.items[i].path, &objection));
        if (file->data)
            return NULL;
        if (objection && !cause) {
            cause = objection;
            context.file = candidates.list.items[i].path;
        }
    }
    return error_create(WEFT_ERROR_SYMBOLS, &context, "the source file %s",
                        cause ? cause : "was not found");
}

/// "put" for "geo::box<int>::put(int)": the last word outside angle brackets and parameters.
static struct text plain_name(const char *function) {
    struct text name = {function, 0};
    size_t depth = 0;
    for (const char *at = function; *at && (depth || *at != '(' || at == function); at++) {
        depth += *at == '<';
        depth -= depth && *at == '>';
        if (depth || !(isalnum((unsigned char)*at) || *at == '_'))
            continue;
        if (at != name.data + name.length)
            name = (struct text){at, 0};
        name.length++;
    }
    return name;
}

static size_t indent_of(const char *line) {
    size_t width = 0;
    for (; *line == ' ' || *line == '\t'; line++)
        width += *line == ' ' ? 1 : 8 - width % 8;
    return width;
}

void source_file_widen(const struct source_file *file, const char *function, uint32_t *first,
                       uint32_t *last) {
    struct text name = plain_name(function);
    const char *heading = NULL;
    for (uint32_t up = 0; up < MIN(*first, WIDEST_MARGIN) && !heading; up++) {
        const char *line = source_file_line(file, *first - up);
        if (line && memmem(line, strlen(line), name.data, name.length)) {
            heading = line;
            *first -= up;
        }
    }
    for (uint32_t down = *last == *first; heading && down < WIDEST_MARGIN; down++) {
        const char *line = source_file_line(file, *last + down);
        if (!line)
            return;
        char start = line[strspn(line, " \t")];
        if (start && indent_of(line) <= indent_of(heading)) {
            *last += start == '}' ? down : 0;
            return;
        }
    }
}

void source_file_free(struct source_file *file) {
    free(file->path);
    free(file->data);
    vec_free(&file->lines);
}

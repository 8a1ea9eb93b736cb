/// Names come from the trace. The folder is new and only this file adds to it, so it holds no link,
/// and a path without ".." cannot leave it.
#include "base/file.h"
#include "export/bundle/writer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 200,
    DEEPEST_PATH = 16,
};

static void add_safe_name(struct strbuf *path, const char *name, size_t length) {
    for (size_t i = 0; i < MIN(length, LONGEST_NAME); i++) {
        bool is_plain = isascii(name[i]) && (isalnum(name[i]) || strchr(".+-@", name[i]));
        strbuf_add_bytes(path, is_plain ? &name[i] : "_", 1);
    }
}

/// Leaves out parts that are empty or all dots, and folders that lie too deep.
static void add_safe_path(struct strbuf *path, const char *name) {
    for (size_t depth = 0, length = 0; *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        if (strspn(name, ".") < MIN(length, LONGEST_NAME) &&
            (++depth < DEEPEST_PATH || !name[length])) {
            strbuf_add_char(path, '/');
            add_safe_name(path, name, length);
        }
    }
}

/// Makes the folders of `path` that follow its first `start` bytes.
static int create(char *path, size_t start) {
    for (char *slash = path + start; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, ACCESSPERMS); // If it fails, so does open().
    }
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

struct weft_error *bundle_put(struct bundle *b, const char *name, const void *data, size_t size,
                              const char **ret) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_add(&path, b->job->folder);
    size_t start = path.length;
    add_safe_path(&path, name);
    TRY_ALLOC(!path.failed);
    // A file called "modules" would stand in the way of all the others.
    bool is_folder = strchr(name, '/') && !strchr(path.data + start + 1, '/');
    int fd = is_folder ? -1 : create(path.data, start);
    if (is_folder || (fd < 0 && (errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG))) {
        strbuf_truncate(&path, start);
        strbuf_printf(&path, "/others/%u-", ++b->renamed);
        add_safe_name(&path, path_base(name), strlen(path_base(name)));
        TRY_ALLOC(!path.failed);
        fd = create(path.data, start);
    }
    int failure = fd >= 0 && file_write_all(fd, data, size) ? 0 : errno;
    if (fd >= 0 && close(fd) != 0 && !failure)
        failure = errno;
    if (failure)
        return export_write_error(b->job, failure);
    TRY_ALLOC(*ret = arena_printf(&b->arena, "%s", path.data + start + 1));
    b->job->written += size;
    return progress_report(&b->job->progress, "saving", b->job->written, 0);
}

struct weft_error *bundle_warn(struct bundle *b, const char *remedy, const char *format, ...) {
    va_list args;
    va_start(args, format);
    struct weft_error *warning =
        error_create_v(WEFT_ERROR_INEXACT, &(struct error_context){.remedy = remedy}, format, args);
    va_end(args);
    return warnings_add(&b->job->warnings, warning);
}

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path, uint64_t *size) {
    // Look first, because merely opening a device can have effects; look again, against races.
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    int fd = -1;
    if (S_ISREG(status.st_mode)) {
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            return -1;
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
            *size = (uint64_t)status.st_size;
            return fd;
        }
    }
    fd_cleanup(&fd);
    errno = EINVAL;
    return -1;
}

int64_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size) {
    size_t done = 0;
    while (done < size && offset <= (uint64_t)INT64_MAX - size) {
        ssize_t got = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (int64_t)done;
}

bool file_write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)data + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

struct weft_error *file_read_all(const char *path, size_t limit, char **data, size_t *size) {
    enum {
        STEP = 1 << 16
    };
    uint64_t claimed = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &claimed);
    if (fd < 0 && errno == EINVAL)
        return error_create(WEFT_ERROR_SYSTEM, &(struct error_context){.file = path},
                            "not a regular file");
    if (fd < 0)
        return error_system(errno, path, "open");

    AUTO_VEC(char) bytes = {0};
    for (int64_t got = STEP; got == STEP;) {
        TRY_ALLOC(vec_reserve(&bytes, bytes.count + STEP + 1));
        got = file_read_at(fd, bytes.count, bytes.items + bytes.count, STEP);
        if (got < 0)
            return error_system(errno, path, "read");
        bytes.count += (size_t)got;
        if (MAX(bytes.count, claimed) > limit)
            return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.file = path},
                                "larger than the limit of %zu bytes", limit);
    }
    bytes.items[bytes.count] = '\0';
    *size = bytes.count;
    *data = TAKE(bytes.items);
    return NULL;
}

void fd_cleanup(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void folder_cleanup(DIR **folder) {
    if (*folder)
        closedir(*folder);
}

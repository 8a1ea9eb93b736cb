#include "input/input.h"

#include "base/bisect.h"
#include "base/file.h"
#include "base/strbuf.h"
#include "input/archive.h"
#include "input/listing.h"
#include "input/spool.h"
#include "input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct input *input_new(const char *path) {
    struct input *input = calloc(1, sizeof *input);
    char *copy = strdup(path);
    if (!input || !copy) {
        free(input);
        free(copy);
        return NULL;
    }
    input->path = copy;
    input->fd = -1;
    return input;
}

static struct weft_error *read_head(struct input *input) {
    return input_read(input, 0, input->head, sizeof input->head, &input->head_size);
}

/// Takes the bytes that `input->fd` stands for, through a temporary file where need be.
static struct weft_error *attach(struct input *input, const struct input_options *options) {
    struct stat status;
    if (fstat(input->fd, &status) != 0)
        return error_system(errno, input->path, "read");
    if (S_ISDIR(status.st_mode)) {
        input->is_folder = true;
        fd_cleanup(&input->fd);
        return NULL;
    }
    if (S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0) {
        input->size = input->stored_size = (uint64_t)status.st_size;
        input->modified = (uint64_t)MAX(status.st_mtime, 0);
        TRY(read_head(input));
        if (!unpack_recognise(input->head, input->head_size))
            return NULL;
    }
    return spool_input(input, options);
}

/// Makes a folder or an archive stand for the files in it.
static struct weft_error *list_members(struct input *input, const struct input_options *options) {
    input->archive = archive_recognise(input);
    return input->is_folder || input->archive ? listing_attach(input, &options->progress) : NULL;
}

struct weft_error *input_open(const char *path, const struct input_options *options,
                              struct input **ret) {
    bool is_stream = strcmp(path, "-") == 0;
    AUTO(input_cleanup) struct input *input = input_new(is_stream ? "standard input" : path);
    TRY_ALLOC(input);
    input->is_stream = is_stream;
    input->fd = is_stream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0)
        return error_system(errno, input->path, "open");
    TRY(attach(input, options));
    TRY(list_members(input, options));
    *ret = TAKE(input);
    return NULL;
}

/// An input that lies in `folder`, under the first `length` bytes of `name`.
static struct input *inner_input(const struct input *folder, const char *name, size_t length) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_add(&path, folder->path);
    if (length && !ends_with(folder->path, "/"))
        strbuf_add_char(&path, '/');
    strbuf_add_bytes(&path, name, length);
    struct input *input = path.failed ? NULL : input_new(path.data);
    if (input) {
        input->is_member = true;
        input->archive = folder->archive;
        input->stored_size = folder->stored_size;
    }
    return input;
}

struct weft_error *input_open_nth(const struct input *folder, size_t index, struct input **ret) {
    const struct input_member *member = &folder->members[index];
    const char *name = input_member_name(folder, index);
    AUTO(input_cleanup) struct input *input = inner_input(folder, name, strlen(name));
    TRY_ALLOC(input);
    input->fd = member->fd;
    input->start = member->start;
    input->size = member->size;
    input->modified = member->modified;
    TRY(read_head(input));
    *ret = TAKE(input);
    return NULL;
}

struct weft_error *input_open_member(const struct input *folder, const char *name,
                                     struct input **ret) {
    size_t count = folder->member_count;
    size_t index = BISECT(i, 0, count, strcmp(input_member_name(folder, i), name) < 0);
    *ret = NULL;
    if (index == count || strcmp(input_member_name(folder, index), name) != 0)
        return NULL;
    return input_open_nth(folder, index, ret);
}

struct weft_error *input_open_parent(const struct input *folder, size_t index, struct input **ret) {
    const char *name = input_member_name(folder, index);
    size_t length = (size_t)(path_base(name) - name);
    struct input *parent = inner_input(folder, name, length ? length - 1 : 0);
    TRY_ALLOC(parent);
    size_t first = index;
    size_t end = index;
    while (first > 0 && strncmp(input_member_name(folder, first - 1), name, length) == 0)
        first--;
    while (end < folder->member_count && strncmp(input_member_name(folder, end), name, length) == 0)
        end++;
    parent->is_folder = true;
    parent->members = folder->members + first;
    parent->member_count = end - first;
    parent->prefix_length = folder->prefix_length + length;
    *ret = parent;
    return NULL;
}

static const char *choose_one(const struct input *folder) {
    return folder->archive ? "unpack it, and give one of them" : "give one of them";
}

/// Gives the folder's one member that is compressed or an archive, or NULL if it has none.
static struct weft_error *find_packed(const struct input *folder, struct input **ret) {
    AUTO(input_cleanup) struct input *found = NULL;
    for (size_t i = 0; i < folder->member_count; i++) {
        AUTO(input_cleanup) struct input *member = NULL;
        AUTO(error_cleanup) struct weft_error *unreadable = input_open_nth(folder, i, &member);
        TRY_ALLOC(!unreadable || unreadable->code != WEFT_ERROR_NO_MEMORY);
        if (!member ||
            (!archive_recognise(member) && !unpack_recognise(member->head, member->head_size)))
            continue;
        if (found) {
            struct error_context context = {.file = folder->path, .remedy = choose_one(folder)};
            return error_create(WEFT_ERROR_UNSUPPORTED, &context,
                                "it holds no trace, unless in a packed file such as %s or %s",
                                input_name_in(folder, found), input_name_in(folder, member));
        }
        found = TAKE(member);
    }
    *ret = TAKE(found);
    return NULL;
}

struct weft_error *input_open_packed(const struct input *folder,
                                     const struct input_options *options, struct input **ret) {
    AUTO(input_cleanup) struct input *member = NULL;
    TRY(find_packed(folder, &member));
    *ret = NULL;
    if (!member)
        return NULL;
    if (!folder->archive)
        return input_open(member->path, options, ret);
    AUTO(input_cleanup) struct input *input = input_new(member->path);
    TRY_ALLOC(input);
    input->stored_size = folder->stored_size;
    input->modified = member->modified;
    TRY(spool_member(input, member, options));
    TRY(list_members(input, options));
    *ret = TAKE(input);
    return NULL;
}

const char *input_name_in(const struct input *folder, const struct input *inner) {
    const char *name = inner->path + strlen(folder->path);
    return *name ? name + (*name == '/') : ".";
}

struct weft_error *input_has_several(const struct input *folder, size_t count, const char *names) {
    struct error_context context = {.file = folder->path, .remedy = choose_one(folder)};
    return error_create(WEFT_ERROR_UNSUPPORTED, &context, "it holds %zu separate traces: %s", count,
                        names);
}

struct weft_error *input_read(const struct input *input, uint64_t offset, void *buffer, size_t size,
                              size_t *got) {
    uint64_t size_now = 0;
    AUTO(fd_cleanup) int own = input->fd < 0 ? file_open_regular(input->path, &size_now) : -1;
    if (input->fd < 0 && own < 0)
        return error_system(errno, input->path, "open");
    if (input->is_member)
        size = offset < input->size ? MIN(size, input->size - offset) : 0;
    int64_t done = file_read_at(MAX(input->fd, own), input->start + offset, buffer, size);
    if (done < 0)
        return error_system(errno, input->path, "read");
    *got = (size_t)done;
    return NULL;
}

struct weft_error *input_load(const struct input *input, uint64_t offset, uint64_t size,
                              uint8_t **data, size_t *got) {
    size_t present = offset < input->size ? MIN(size, input->size - offset) : 0;
    AUTO_FREE uint8_t *bytes = array_new(present, 1);
    TRY_ALLOC(bytes);
    TRY(input_read(input, offset, bytes, present, got));
    *data = TAKE(bytes);
    return NULL;
}

struct weft_error *input_damage(const struct input *input, uint64_t offset, const char *format,
                                ...) {
    struct error_context context = {.file = input->path,
                                    .has_offset = true,
                                    .offset = offset,
                                    .remedy = "copy or record the trace again"};
    va_list args;
    va_start(args, format);
    struct weft_error *error = error_create_v(WEFT_ERROR_DAMAGED, &context, format, args);
    va_end(args);
    return error;
}

struct weft_error *input_check_expansion(const struct input *input, uint64_t size,
                                         const struct expansion *limit) {
    if (size >> 20 < limit->free_mib || size / limit->ratio <= input->stored_size)
        return NULL;
    struct error_context context = {.file = input->path, .remedy = limit->remedy};
    return error_create(WEFT_ERROR_LIMIT, &context,
                        "it unpacks to more than %u MiB and %u times its size", limit->free_mib,
                        limit->ratio);
}

void input_close(struct input *input) {
    if (!input)
        return;
    if (!input->is_member)
        fd_cleanup(&input->fd);
    listing_destroy(input->listing);
    error_destroy(input->damage);
    free(input->path);
    free(input);
}

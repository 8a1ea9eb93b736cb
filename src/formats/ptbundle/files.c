/// Finds the files that a description names: beside it, anywhere else, or in its archive.
#include "base/file.h"
#include "base/pages.h"
#include "formats/ptbundle/reader.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    MOST_REPEATED_MIB = 256,
};

/// The path from the working directory, or NULL if memory ran out.
static const char *full_path(const struct bundle_reader *r, const char *name) {
    int folder = name[0] == '/' ? 0 : (int)(path_base(r->path) - r->path);
    const char *path = arena_printf(&r->trace->arena, "%.*s%s", folder, r->path, name);
    return path ? builder_string(r->builder, text_of(path)) : NULL;
}

/// Threads may share a file, but each gets a copy. `place` and `device` tell files apart.
static struct weft_error *count_file(struct bundle_reader *r, uint64_t place, uint64_t device,
                                     uint64_t size) {
    size_t known = r->loaded.count;
    TRY_ALLOC(map_intern(&r->loaded, place, (uint32_t)hash_pair(device, size)) != NO_ID);
    if (r->loaded.count == known)
        r->repeated += size;
    else if (!r->archive)
        builder_add_stored_size(r->builder, size);
    if (r->repeated >> 20 < MOST_REPEATED_MIB)
        return NULL;
    struct error_context context = {.file = r->path, .remedy = "name each file once"};
    return error_create(WEFT_ERROR_LIMIT, &context, "it names more than %d MiB of files again",
                        MOST_REPEATED_MIB);
}

/// Gives no data if the archive has no such member.
static struct weft_error *load_member(struct bundle_reader *r, const char *name, uint8_t **data,
                                      size_t *size) {
    while (starts_with(name, "./"))
        name += 2;
    AUTO(input_cleanup) struct input *member = NULL;
    TRY(input_open_member(r->archive, name, &member));
    if (!member)
        return NULL;
    TRY(count_file(r, member->start, (uint64_t)member->fd, member->size));
    return input_load(member, 0, member->size, data, size);
}

struct weft_error *bundle_load(struct bundle_reader *r, const char *name, uint8_t **data,
                               size_t *size) {
    static const char action[] = "read this file of the bundle";
    const char *path = full_path(r, name);
    TRY_ALLOC(path);
    if (r->archive) {
        TRY(load_member(r, name, data, size));
        return *data ? NULL : error_system(ENOENT, path, action);
    }
    uint64_t length = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &length);
    struct stat status;
    if (fd < 0 && errno == EINVAL)
        return error_create(WEFT_ERROR_SYSTEM, &(struct error_context){.file = path},
                            "not a regular file");
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_system(errno, path, action);
    TRY(count_file(r, status.st_ino, status.st_dev, length));
    TRY_ALLOC(length < SIZE_MAX && (*data = prefer_huge_pages(malloc((size_t)length + 1))));
    int64_t got = file_read_at(fd, 0, *data, (size_t)length);
    *size = (size_t)MAX(got, 0);
    return got < 0 ? error_system(errno, path, action) : NULL;
}

struct weft_error *bundle_find_copy(struct bundle_reader *r, const char *name,
                                    struct module_copy *ret) {
    *ret = (struct module_copy){0};
    TRY_ALLOC(ret->path = full_path(r, name));
    if (!r->archive)
        return NULL;
    uint32_t id = map_intern(&r->copy_ids, (uintptr_t)ret->path, 0);
    TRY_ALLOC(id != NO_ID);
    if (id < r->copies.count) {
        *ret = r->copies.items[id];
        return NULL;
    }
    AUTO_FREE uint8_t *data = NULL;
    TRY(load_member(r, name, &data, &ret->size));
    if (data)
        TRY_ALLOC(ret->bytes = arena_copy(&r->trace->arena, (const char *)data, ret->size));
    TRY_ALLOC(vec_push(&r->copies, *ret));
    return NULL;
}

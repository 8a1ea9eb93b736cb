#include "record/modules.h"

#include "base/bisect.h"
#include "base/file.h"
#include "formats/perf/layout.h"
#include "record/bytes.h"
#include "record/cache.h"
#include "record/identity.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_BITS = 12,
    /// Descriptors are few. Past the first number, only files that our own paths do not reach
    /// are held open.
    HELD_FREELY = 64,
    HELD_AT_MOST = 256,
};

/// Whether the file has the wanted id. With none known yet, it goes by the inode, and sets the id.
static bool is_wanted(int fd, struct build_id *wanted, uint64_t inode) {
    struct build_id found = identity_of_file(fd);
    struct stat status;
    if (wanted->size)
        return build_id_matches(wanted, &found);
    if (fstat(fd, &status) == 0 && status.st_ino == inode)
        *wanted = found;
    return wanted->size;
}

static int open_matching(const char *path, struct build_id *wanted, uint64_t inode) {
    uint64_t size = 0;
    int fd = file_open_regular(path, &size);
    if (fd >= 0 && !is_wanted(fd, wanted, inode))
        fd_cleanup(&fd);
    return fd;
}

/// A container's files, and deleted ones, are reached only through the process while it lives.
static int open_through_process(const struct mapping_record *map, struct mapped_file *file) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_printf(&path, "/proc/%" PRIu32 "/root%s", map->pid, file->path);
    int fd = open_matching(strbuf_text(&path), &file->build_id, map->inode);
    if (fd >= 0)
        return fd;
    strbuf_truncate(&path, 0);
    strbuf_printf(&path, "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
                  map->start + map->size);
    return open_matching(strbuf_text(&path), &file->build_id, map->inode);
}

static void find_file(struct modules *modules, const struct mapping_record *map,
                      struct mapped_file *file) {
    size_t most = HELD_FREELY;
    file->fd = open_matching(file->path, &file->build_id, map->inode);
    if (file->fd < 0) {
        file->fd = open_through_process(map, file);
        most = HELD_AT_MOST;
    }
    if (modules->held >= most)
        fd_cleanup(&file->fd);
    modules->held += file->fd >= 0;
}

struct build_id modules_note_record(struct modules *modules, uint16_t misc, const void *body) {
    struct mapping_record map;
    memcpy(&map, body, sizeof map);
    const char *path = (const char *)body + sizeof map;
    if (path[0] != '/' || path[1] == '/')
        return (struct build_id){0};

    struct mapped_file file = {.path = strpool_intern(&modules->paths, text_of(path)), .fd = -1};
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        file.build_id = build_id_of(map.build_id, map.build_id_size);
    uint32_t version = (uint32_t)hash_bytes(0, map.build_id, sizeof map.build_id);
    uint32_t id = file.path ? map_intern(&modules->file_ids, (uintptr_t)file.path, version) : NO_ID;
    bool is_new = id == modules->files.count;
    struct mapped_range range = {map.start, map.start + map.size, id};
    modules->out_of_memory |= id == NO_ID || (is_new && !vec_push(&modules->files, file)) ||
                              !vec_push(&modules->ranges, range);
    if (modules->out_of_memory)
        return (struct build_id){0};
    if (is_new)
        find_file(modules, &map, &modules->files.items[id]);
    return modules->files.items[id].build_id;
}

void modules_note_addresses(struct modules *modules, const uint64_t *addresses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (addresses[i] >> 63)
            modules->has_kernel_samples |= addresses[i] < (uint64_t)PERF_CONTEXT_MAX;
        else if (map_intern(&modules->sampled_pages, addresses[i] >> PAGE_BITS, 0) == NO_ID)
            modules->out_of_memory = true;
    }
}

static int compare_pages(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct weft_error *mark_sampled(struct modules *modules) {
    const struct map *set = &modules->sampled_pages;
    AUTO_VEC(uint64_t) pages = {0};
    for (size_t i = 0; set->slots && i <= set->mask; i++) {
        if (set->slots[i].entry)
            TRY_ALLOC(vec_push(&pages, set->slots[i].key));
    }
    vec_sort(&pages, compare_pages);

    for (size_t i = 0; i < modules->ranges.count; i++) {
        const struct mapped_range *range = &modules->ranges.items[i];
        size_t low = BISECT(at, 0, pages.count, pages.items[at] < range->start >> PAGE_BITS);
        if (low < pages.count && pages.items[low] << PAGE_BITS < range->end)
            modules->files.items[range->file].is_sampled = true;
    }
    return NULL;
}

static void add_entry(struct strbuf *feature, uint16_t mode, const char *path, struct build_id id) {
    if (!id.size)
        return;
    uint8_t field[BUILD_ID_MAX + 4] = {[BUILD_ID_MAX] = id.size};
    memcpy(field, id.bytes, id.size);
    bytes_header(feature, 0, mode | MISC_BUILD_ID_SIZE,
                 RECORD_HEADER_SIZE + 4 + sizeof field + name_size(path));
    bytes_u32(feature, NO_ID); // The host, as opposed to a guest.
    strbuf_add_bytes(feature, field, sizeof field);
    bytes_name(feature, path);
}

struct weft_error *modules_list_sampled(struct modules *modules, bool take_all,
                                        struct strbuf *feature) {
    TRY(mark_sampled(modules));
    add_entry(feature, PERF_RECORD_MISC_KERNEL, KERNEL_PATH,
              build_id_of_notes_file(RUNNING_KERNEL_NOTES));
    add_entry(feature, PERF_RECORD_MISC_USER, VDSO_PATH, identity_of_vdso().build_id);
    for (size_t i = 0; i < modules->files.count; i++) {
        struct mapped_file *file = &modules->files.items[i];
        file->is_sampled |= take_all;
        if (file->is_sampled)
            add_entry(feature, PERF_RECORD_MISC_USER, file->path, file->build_id);
    }
    return NULL;
}

struct weft_error *modules_cache_sampled(const struct modules *modules) {
    for (size_t i = 0; i < modules->files.count; i++) {
        struct mapped_file file = modules->files.items[i];
        if (!file.is_sampled || !file.build_id.size)
            continue;
        AUTO(fd_cleanup)
        int opened = file.fd < 0 ? open_matching(file.path, &file.build_id, 0) : -1;
        int fd = MAX(file.fd, opened);
        // Writing over a file in place changes even the one that is held open.
        if (fd >= 0 && is_wanted(fd, &file.build_id, 0))
            TRY(cache_add(&(struct cache_entry){file.path, file.build_id, "elf", .fd = fd}));
    }

    struct vdso vdso = identity_of_vdso();
    TRY(cache_add(&(struct cache_entry){VDSO_PATH, vdso.build_id, "vdso", -1, vdso.image}));
    uint64_t size = 0;
    AUTO(fd_cleanup) int symbols = file_open_regular("/proc/kallsyms", &size);
    if (symbols < 0 || !modules->has_kernel_samples || !identity_kernel_address())
        return NULL;
    return cache_add(&(struct cache_entry){
        KERNEL_PATH, build_id_of_notes_file(RUNNING_KERNEL_NOTES), "kallsyms", .fd = symbols});
}

void modules_free(struct modules *modules) {
    for (size_t i = 0; i < modules->files.count; i++)
        fd_cleanup(&modules->files.items[i].fd);
    vec_free(&modules->files);
    vec_free(&modules->ranges);
    map_free(&modules->file_ids);
    map_free(&modules->sampled_pages);
    strpool_free(&modules->paths);
}

#include "pmu/sysfs.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

/// Declares `path`, and formats the function's own variable arguments into it. One that is
/// too long for any file is left empty.
#define FORMAT_PATH(path, format)                                                                  \
    char path[PATH_MAX];                                                                           \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    if (vsnprintf(path, PATH_MAX, format, args) >= PATH_MAX)                                       \
        *(path) = '\0';                                                                            \
    va_end(args)

char *sysfs_read_whole(const char *format, ...) {
    FORMAT_PATH(path, format);
    char *text = NULL;
    size_t size = 0;
    error_destroy(file_read_all(path, 1 << 30, &text, &size));
    return text;
}

struct sysfs_line sysfs_read(const char *format, ...) {
    FORMAT_PATH(path, format);
    struct sysfs_line line = {0};
    uint64_t size = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &size);
    int64_t length = fd < 0 ? 0 : file_read_at(fd, 0, line.text, sizeof line.text - 1);
    if (length > 0 && line.text[length - 1] == '\n')
        line.text[length - 1] = '\0';
    return line;
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

struct weft_error *sysfs_list(struct name_list *list, const char *format, ...) {
    FORMAT_PATH(path, format);
    AUTO(folder_cleanup) DIR *folder = opendir(path);
    if (!folder && (errno == EMFILE || errno == ENFILE))
        return error_system(errno, path, "list the folder");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        const char *name = arena_copy(&list->arena, entry->d_name, strlen(entry->d_name));
        TRY_ALLOC(name && vec_push(&list->names, name));
    }
    vec_sort(&list->names, compare_names);
    return NULL;
}

void name_list_free(struct name_list *list) {
    vec_free(&list->names);
    arena_free(&list->arena);
}

static struct weft_error *add_pmu(struct sysfs *sysfs, const char *devices, const char *name) {
    struct pmu pmu = {.folder = arena_printf(&sysfs->arena, "%s/%s", devices, name)};
    TRY_ALLOC(pmu.folder);
    pmu.name = path_base(pmu.folder);
    struct sysfs_line type = sysfs_read("%s/type", pmu.folder);
    if (!*type.text)
        return NULL;
    pmu.type = (uint32_t)strtoul(type.text, NULL, 10);
    pmu.is_core = cpu_list_parse(sysfs_read("%s/cpus", pmu.folder).text, &pmu.cpus);
    if (!pmu.is_core) {
        pmu.cpus = sysfs->online;
        pmu.is_core = strcmp(name, "cpu") == 0;
    }
    pmu.is_uncore = !pmu.is_core && *sysfs_read("%s/cpumask", pmu.folder).text;
    sysfs->core_kinds += pmu.is_core;
    TRY_ALLOC(vec_push(&sysfs->pmus, pmu));
    return NULL;
}

static struct weft_error *find_tracefs(struct sysfs *sysfs) {
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    // Looking inside debugfs would make the kernel mount tracefs there, unless it is mounted.
    AUTO_FREE char *mounts = sysfs_read_whole("%s/proc/self/mounts", sysfs->root);
    for (size_t i = 0; i < COUNT_OF(places) && !sysfs->tracefs; i++) {
        if (mounts && !strstr(mounts, places[i]))
            continue;
        if (*sysfs_read("%s%s/events/header_page", sysfs->root, places[i]).text)
            TRY_ALLOC(sysfs->tracefs = arena_printf(&sysfs->arena, "%s%s", sysfs->root, places[i]));
    }
    return NULL;
}

/// For a sandbox that hides sysfs.
static void assume_cpus(struct cpu_list *online) {
    char text[32];
    snprintf(text, sizeof text, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    if (!cpu_list_parse(text, online))
        online->words[0] = 1;
}

struct weft_error *sysfs_load(struct sysfs *sysfs, const char *root) {
    *sysfs = (struct sysfs){.root = root};
    if (!cpu_list_parse(sysfs_read("%s/sys/devices/system/cpu/online", root).text, &sysfs->online))
        assume_cpus(&sysfs->online);

    const char *devices = arena_printf(&sysfs->arena, "%s/sys/bus/event_source/devices", root);
    TRY_ALLOC(devices);
    AUTO(name_list_free) struct name_list list = {0};
    TRY(sysfs_list(&list, "%s", devices));
    for (size_t i = 0; i < list.names.count; i++)
        TRY(add_pmu(sysfs, devices, list.names.items[i]));
    return find_tracefs(sysfs);
}

void sysfs_free(struct sysfs *sysfs) {
    vec_free(&sysfs->pmus);
    arena_free(&sysfs->arena);
}

const struct pmu *sysfs_find_pmu(const struct sysfs *sysfs, const char *name) {
    for (size_t i = 0; i < sysfs->pmus.count; i++) {
        if (strcmp(sysfs->pmus.items[i].name, name) == 0)
            return &sysfs->pmus.items[i];
    }
    return NULL;
}

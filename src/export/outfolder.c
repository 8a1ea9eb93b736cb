#include "export/outfolder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_NAMES = 1000,
    OPEN_FOLDERS = 8,
};

static void listing_cleanup(DIR **listing) {
    if (*listing)
        closedir(*listing);
}

/// The next name other than "." and "..", or NULL.
static const char *next_name(DIR *listing) {
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

struct weft_error *outfolder_check(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT && *path ? NULL : error_system(errno, path, "create the folder");
    AUTO(listing_cleanup) DIR *listing = opendir(path);
    if (listing && !next_name(listing))
        return NULL;
    struct error_context context = {.file = path, .remedy = "name a new folder, or remove this"};
    return error_create(WEFT_ERROR_SYSTEM, &context, "it exists, and is not an empty folder");
}

static struct weft_error *make_temporary(struct outfolder *folder) {
    const char *path = folder->path;
    AUTO_FREE char *copy = strdup(path);
    TRY_ALLOC(copy);
    const char *parent = folder->existed ? path : dirname(copy);
    int failure = EEXIST;
    for (int i = 0; i < MOST_NAMES && failure == EEXIST; i++) {
        char *name = NULL;
        TRY_ALLOC(asprintf(&name, "%s/.weft-%d-%d.tmp", parent, (int)getpid(), i) >= 0);
        if (mkdir(name, ACCESSPERMS) == 0) {
            folder->temporary = name;
            return NULL;
        }
        failure = errno;
        free(name);
    }
    return error_system(failure, path, "create the folder");
}

struct weft_error *outfolder_open(struct outfolder *folder, const char *path) {
    *folder = (struct outfolder){.path = path, .existed = access(path, F_OK) == 0};
    TRY(outfolder_check(path));
    return make_temporary(folder);
}

struct weft_error *outfolder_open_beside(struct outfolder *folder, const char *path) {
    *folder = (struct outfolder){.path = path};
    return make_temporary(folder);
}

/// Renames unless the new name is taken. Not every file system can do that in one step.
static bool move(int from_folder, const char *from, int to_folder, const char *to) {
    if (renameat2(from_folder, from, to_folder, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    if (faccessat(to_folder, to, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return renameat(from_folder, from, to_folder, to) == 0;
    errno = EEXIST;
    return false;
}

/// An existing folder keeps its identity: it may be a mount point or someone's working directory.
static struct weft_error *move_contents_up(const struct outfolder *folder) {
    AUTO(listing_cleanup) DIR *target = opendir(folder->path);
    AUTO(listing_cleanup) DIR *listing = target ? opendir(folder->temporary) : NULL;
    if (!listing)
        return error_system(errno, folder->path, "fill the folder");
    for (const char *name = NULL; (name = next_name(listing)); rewinddir(listing)) {
        if (!move(dirfd(listing), name, dirfd(target), name))
            return error_system(errno, folder->path, "fill the folder");
    }
    return NULL;
}

struct weft_error *outfolder_commit(struct outfolder *folder) {
    if (folder->existed)
        return move_contents_up(folder);
    if (!move(AT_FDCWD, folder->temporary, AT_FDCWD, folder->path))
        return error_system(errno, folder->path, "create the folder");
    free(TAKE(folder->temporary));
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void outfolder_close(struct outfolder *folder) {
    if (folder->temporary)
        nftw(folder->temporary, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(TAKE(folder->temporary));
}

#include "input/listing.h"

#include "base/file.h"
#include "base/map.h"
#include "base/strbuf.h"
#include "input/archive.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct weft_error *listing_visit(struct input *input) {
    if (++input->listing->visited <= MOST_MEMBERS)
        return NULL;
    struct error_context context = {.file = input->path, .remedy = "give the trace's own folder"};
    return error_create(WEFT_ERROR_LIMIT, &context, "it holds more than %d files", MOST_MEMBERS);
}

struct weft_error *listing_add(struct listing *listing, struct input_member member) {
    // Only an archive's names can have backslashes for slashes, or parts that lead elsewhere.
    const char *separators = member.fd < 0 ? "/" : "/\\";
    AUTO(strbuf_free) struct strbuf name = {0};
    for (const char *part = member.name; *(part += strspn(part, separators));) {
        size_t length = strcspn(part, separators);
        if (length > 2 || strspn(part, ".") < length) {
            strbuf_separate(&name, "/");
            strbuf_add_bytes(&name, part, length);
        }
        part += length;
    }
    TRY_ALLOC(!name.failed);
    if (!name.length || *path_base(name.data) == '.')
        return NULL;
    member.order = listing->members.count;
    TRY_ALLOC(member.name = arena_copy(&listing->names, name.data, name.length));
    TRY_ALLOC(vec_push(&listing->members, member));
    return NULL;
}

struct walk {
    struct input *input;
    const struct progress *progress;
    struct strbuf path;
    size_t root_length;
    struct map entered; ///< Links can lead to a folder twice, or in a circle.
};

static void walk_free(struct walk *walk) {
    strbuf_free(&walk->path);
    map_free(&walk->entered);
}

/// The rest may still hold a whole trace, so this is damage and no failure.
static void note_unlisted(struct walk *walk, const char *why, const char *remedy) {
    struct error_context context = {.file = walk->path.data, .remedy = remedy};
    if (!walk->input->damage)
        walk->input->damage =
            error_create(WEFT_ERROR_DAMAGED, &context, "cannot list this folder: %s", why);
}

static struct weft_error *walk_folder(struct walk *walk, unsigned depth);

static struct weft_error *walk_entry(struct walk *walk, unsigned depth) {
    struct stat status;
    TRY_ALLOC(!walk->path.failed);
    if (stat(walk->path.data, &status) != 0)
        return NULL; // A dangling link, or a file that has just gone.
    if (S_ISREG(status.st_mode))
        return listing_add(walk->input->listing,
                           (struct input_member){.name = walk->path.data + walk->root_length,
                                                 .size = (uint64_t)status.st_size,
                                                 .modified = (uint64_t)MAX(status.st_mtime, 0),
                                                 .fd = -1});
    uint32_t device = (uint32_t)hash_pair(status.st_dev, 0);
    if (!S_ISDIR(status.st_mode) || map_get(&walk->entered, status.st_ino, device) != NO_ID)
        return NULL;
    TRY_ALLOC(map_put(&walk->entered, status.st_ino, device, 0));
    if (depth <= DEEPEST_FOLDER)
        return walk_folder(walk, depth);
    note_unlisted(walk, "it lies too deep", "give the trace's own folder");
    return NULL;
}

static struct weft_error *walk_folder(struct walk *walk, unsigned depth) {
    TRY(progress_report(walk->progress, "listing", 0, 0));
    AUTO(folder_cleanup) DIR *folder = opendir(walk->path.data);
    if (!folder && !depth)
        return error_system(errno, walk->input->path, "list");
    if (!folder) {
        char text[128];
        note_unlisted(walk, strerror_r(errno, text, sizeof text), "ask its owner for access");
        return NULL;
    }
    size_t length = walk->path.length;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        TRY(listing_visit(walk->input));
        strbuf_printf(&walk->path, "/%s", entry->d_name);
        TRY(walk_entry(walk, depth + 1));
        strbuf_truncate(&walk->path, length);
    }
    return NULL;
}

static struct weft_error *list_folder(struct input *input, const struct progress *progress) {
    AUTO(walk_free) struct walk walk = {.input = input, .progress = progress};
    strbuf_add(&walk.path, input->path);
    walk.root_length = walk.path.length;
    return walk_entry(&walk, 0);
}

static int compare_members(const void *left, const void *right) {
    const struct input_member *a = left;
    const struct input_member *b = right;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : COMPARE(a->order, b->order);
}

struct weft_error *listing_attach(struct input *input, const struct progress *progress) {
    struct listing *listing = input->listing = calloc(1, sizeof *listing);
    TRY_ALLOC(listing);
    listing->unpacked = -1;
    TRY(input->is_folder ? list_folder(input, progress) : archive_list(input, progress));

    // An archive that was appended to has a name twice, and the later one holds.
    vec_sort(&listing->members, compare_members);
    struct input_member *members = listing->members.items;
    for (size_t i = 0; i < listing->members.count; i++) {
        if (i + 1 == listing->members.count || strcmp(members[i].name, members[i + 1].name) != 0)
            members[input->member_count++] = members[i];
    }
    for (size_t i = 0; input->is_folder && i < input->member_count; i++)
        input->stored_size = add_known(input->stored_size, members[i].size);
    input->members = members;
    input->is_folder = true;
    input->head_size = 0;
    return NULL;
}

void listing_destroy(struct listing *listing) {
    if (!listing)
        return;
    vec_free(&listing->members);
    arena_free(&listing->names);
    fd_cleanup(&listing->unpacked);
    free(listing);
}

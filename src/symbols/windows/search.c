#include "symbols/windows/search.h"

#include "base/file.h"
#include "symbols/windows/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    PAGE = 4096,
};

static const char supply_traced_file[] = "supply the traced one with --symbols DIR";

/// A search for one of a module's two files.
struct hunt {
    struct module_symbols *module;
    struct windows_files *files;
    struct found_file *file; ///< The one on trial, and at last the one that passed.
    /// Reports the file unless it is the right one.
    struct weft_error *(*examine)(const struct hunt *hunt, bool *accepted);
};

struct pdb_key pdb_key(const struct pdb_identity *identity) {
    static const uint8_t printed_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct pdb_key key;
    for (size_t i = 0; i < sizeof identity->guid; i++)
        snprintf(key.text + 2 * i, 3, "%02X", identity->guid[printed_order[i]]);
    snprintf(key.text + 32, sizeof key.text - 32, "%" PRIX32, identity->age);
    return key;
}

static bool same_guid(const struct pdb_identity *a, const struct pdb_identity *b) {
    return memcmp(a->guid, b->guid, sizeof a->guid) == 0;
}

static uint64_t pages_in(uint64_t size) {
    return (size + PAGE - 1) / PAGE;
}

static struct weft_error *reject_corrupt(const struct hunt *hunt, const char *why) {
    return module_report(hunt->module, SYMBOLS_CORRUPT, hunt->file->path, supply_traced_file,
                         "not used: %s", why);
}

static struct weft_error *reject_other(const struct hunt *hunt, const char *what, uint32_t found,
                                       uint32_t traced) {
    return module_report(hunt->module, SYMBOLS_MISMATCHED, hunt->file->path, supply_traced_file,
                         "not the traced file: its %s is %" PRIu32 ", and should be %" PRIu32, what,
                         found, traced);
}

static struct weft_error *reject_identity(const struct hunt *hunt, const struct pdb_identity *found,
                                          const struct pdb_identity *traced) {
    if (same_guid(found, traced))
        return reject_other(hunt, "age", found->age, traced->age);
    return module_report(hunt->module, SYMBOLS_MISMATCHED, hunt->file->path, supply_traced_file,
                         "not the traced file: its GUID is %.32s, and should be %.32s",
                         pdb_key(found).text, pdb_key(traced).text);
}

static struct weft_error *examine_image(const struct hunt *hunt, bool *accepted) {
    const struct module_identity *traced = hunt->module->identity;
    struct pe_image image;
    const char *damage = pe_parse(hunt->file->contents.bytes, &image);
    if (damage)
        return reject_corrupt(hunt, damage);
    if (traced->pdb.known && image.pdb.known) {
        if (!same_guid(&image.pdb, &traced->pdb) || image.pdb.age != traced->pdb.age)
            return reject_identity(hunt, &image.pdb, &traced->pdb);
    } else if (traced->link_time && image.link_time != traced->link_time) {
        return reject_other(hunt, "link time", image.link_time, traced->link_time);
    }
    if (traced->image_size && pages_in(image.size) != pages_in(traced->image_size))
        return reject_other(hunt, "size in memory", image.size, traced->image_size);
    hunt->files->image = image;
    *accepted = true;
    return NULL;
}

static struct weft_error *examine_pdb(const struct hunt *hunt, bool *accepted) {
    const struct pdb_identity *wanted = &hunt->files->wanted;
    AUTO(pdb_free) struct pdb pdb = {0};
    bool opened = pdb_open(&pdb, hunt->file->contents.bytes);
    if (opened && (!same_guid(&pdb.identity, wanted) || pdb.identity.age != wanted->age))
        return reject_identity(hunt, &pdb.identity, wanted);
    bool indexed = opened && pdb_index(&pdb);
    TRY_ALLOC(!pdb.msf.failed);
    if (!indexed)
        return reject_corrupt(hunt, pdb.msf.damage);
    hunt->files->pdb = pdb;
    pdb = (struct pdb){0};
    *accepted = true;
    return NULL;
}

static struct weft_error *report_unreadable(const struct hunt *hunt, const char *path, int number) {
    AUTO(error_cleanup) struct weft_error *error = error_system(number, NULL, "read it");
    TRY_ALLOC(error->code != WEFT_ERROR_NO_MEMORY);
    return module_report(hunt->module, SYMBOLS_MISSING, path, supply_traced_file, "%s",
                         error->cause);
}

/// Leaves the hunt's file set if it passes.
static struct weft_error *try_file(const struct hunt *hunt, const char *path, int fd,
                                   struct code_range range, uint64_t modified_at) {
    struct found_file *file = hunt->file;
    TRY_ALLOC(path && (path = strpool_intern(&hunt->module->strings, text_of(path))));
    if (!mapped_file_open(&file->contents, fd, range.start, range.end - range.start))
        return report_unreadable(hunt, path, errno);
    file->path = path;
    file->modified_at = modified_at;
    bool accepted = false;
    struct weft_error *error = hunt->examine(hunt, &accepted);
    if (!accepted) {
        mapped_file_close(&file->contents);
        file->path = NULL;
    }
    return error;
}

static struct weft_error *try_path(const struct hunt *hunt, const char *path) {
    uint64_t size = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &size);
    if (fd < 0)
        return errno == EACCES ? report_unreadable(hunt, path, errno) : NULL;
    struct stat status;
    bool has_time = fstat(fd, &status) == 0 && status.st_mtime > 0;
    return try_file(hunt, path, fd, (struct code_range){0, size},
                    has_time ? (uint64_t)status.st_mtime : UNKNOWN);
}

/// Tries the stores, the places for `path`, the folder `beside`, and then the trace's archive.
static struct weft_error *hunt_for(const struct hunt *hunt, const char *path, const char *key,
                                   const char *beside) {
    const struct symbol_search *search = hunt->module->search;
    const char *name = windows_path_base(path);
    AUTO(candidates_free) struct candidates candidates = {0};
    candidates_add_from_stores(&candidates, search, name, key);
    candidates_add_windows_path(&candidates, search, path);
    if (beside)
        candidates_add_in_any_case(&candidates, beside, name);
    if (search->trace_dir)
        candidates_add_in_any_case(&candidates, search->trace_dir, name);
    if (path[0] == '/') // It was built here, for Windows.
        candidates_add(&candidates, CLAIM_NONE, "%s", path);
    TRY_ALLOC(!candidates.failed);
    for (size_t i = 0; i < candidates.list.count && !hunt->file->path; i++)
        TRY(try_path(hunt, candidates.list.items[i].path));

    const struct symbol_archive *archive = &search->archive;
    struct archived_file member;
    size_t position = 0;
    while (!hunt->file->path && archive->find &&
           archive->find(archive->context, name, &position, &member))
        TRY(try_file(hunt, arena_printf(&candidates.arena, "%s/%s", member.archive, member.name),
                     member.fd, (struct code_range){member.start, member.start + member.size},
                     UNKNOWN));
    return NULL;
}

struct weft_error *windows_search_image(struct module_symbols *module,
                                        struct windows_files *files) {
    char key[8 + 8 + 1];
    snprintf(key, sizeof key, "%08" PRIX32 "%" PRIx32, module->identity->link_time,
             module->identity->image_size);
    struct hunt hunt = {module, files, &files->image_file, examine_image};
    return hunt_for(&hunt, module->path, key, NULL);
}

/// The image's name with ".pdb" for its extension, or NULL if memory ran out.
static const char *usual_pdb_name(struct module_symbols *module) {
    const char *name = windows_path_base(module->path);
    const char *dot = strrchr(name, '.');
    return arena_printf(&module->strings.arena, "%.*s.pdb",
                        (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

struct weft_error *windows_search_pdb(struct module_symbols *module, struct windows_files *files) {
    struct pdb_identity *wanted = &files->wanted;
    *wanted = module->identity->pdb.known ? module->identity->pdb : files->image.pdb;
    if (!wanted->path || !*wanted->path)
        wanted->path = files->image.pdb.path;
    if (!wanted->path || !*wanted->path)
        TRY_ALLOC(wanted->path = usual_pdb_name(module));
    if (!wanted->known)
        return NULL;

    const char *image = files->image_file.path;
    const char *beside = NULL;
    if (image)
        TRY_ALLOC(
            beside = arena_copy(&module->strings.arena, image, (size_t)(path_base(image) - image)));
    struct hunt hunt = {module, files, &files->pdb_file, examine_pdb};
    return hunt_for(&hunt, wanted->path, pdb_key(wanted).text, beside);
}

void windows_files_free(struct windows_files *files) {
    pdb_free(&files->pdb);
    mapped_file_close(&files->pdb_file.contents);
    mapped_file_close(&files->image_file.contents);
}

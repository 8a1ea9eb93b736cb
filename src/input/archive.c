#include "input/archive.h"

#include "base/dynamic.h"
#include "input/listing.h"
#include "input/spool.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1 << 17,
    SMALLEST_ZIP = 22,
    TAR_MAGIC_OFFSET = 257,
};

#define LIBRARY_FUNCTIONS(X)                                                                       \
    X(entry_filetype)                                                                              \
    X(entry_hardlink)                                                                              \
    X(entry_mtime)                                                                                 \
    X(entry_pathname)                                                                              \
    X(entry_size)                                                                                  \
    X(entry_sparse_count)                                                                          \
    X(error_string)                                                                                \
    X(filter_bytes)                                                                                \
    X(read_data)                                                                                   \
    X(read_free)                                                                                   \
    X(read_new)                                                                                    \
    X(read_next_header)                                                                            \
    X(read_open_fd)                                                                                \
    X(read_support_format_tar)                                                                     \
    X(read_support_format_zip)

struct library {
#define DECLARE(name) __typeof__(archive_##name) *name;
    LIBRARY_FUNCTIONS(DECLARE)
};

struct extraction {
    struct library call;
    struct archive *archive;
    struct input *input;
    const struct progress *progress;
    bool is_tar;
    uint64_t unpacked_size;
    uint8_t block[BLOCK_SIZE];
};

const char *archive_recognise(const struct input *input) {
    if (input->head_size < SMALLEST_ZIP)
        return NULL;
    if (input_starts_with(input, "PK\3\4", 4) || input_starts_with(input, "PK\5\6", 4))
        return "zip";
    struct cursor magic = cursor_from(input_head(input, false), TAR_MAGIC_OFFSET);
    struct text text = cursor_text(&magic, 8);
    return text_is(text, "ustar") || text_is(text, "ustar  ") ? "tar" : NULL;
}

/// libarchive brings libxml2, ICU and the C++ library with it.
static bool load_library(struct library *call) {
    void *library = dynamic_open("libarchive.so.13");
#define LOAD(name) &&dynamic_function(library, "archive_" #name, &call->name)
    return library LIBRARY_FUNCTIONS(LOAD);
}

static uint64_t position(const struct extraction *x) {
    return (uint64_t)x->call.filter_bytes(x->archive, 0);
}

static struct weft_error *note_damage(struct extraction *x) {
    TRY_ALLOC(has_headroom(4)); // libarchive does not always tell that from damage.
    struct input *input = x->input;
    const char *why = x->call.error_string(x->archive);
    if (!input->damage)
        input->damage = input_damage(input, MIN(position(x), input->size),
                                     "the %s archive cannot be read: %.*s", input->archive,
                                     why ? (int)strcspn(why, "\n") : 0, why ? why : "");
    return NULL;
}

static struct weft_error *keep_block(struct extraction *x, size_t size) {
    x->unpacked_size += size;
    TRY(spool_check_expansion(x->input, x->unpacked_size));
    TRY(spool_write(x->input->listing->unpacked, x->block, size));
    return progress_report(x->progress, "unpacking", MIN(position(x), x->input->size),
                           x->input->size);
}

/// Appends the current entry's bytes to the listing's temporary file.
static struct weft_error *unpack_member(struct extraction *x, struct archive_entry *entry,
                                        struct input_member *member) {
    struct listing *listing = x->input->listing;
    if (listing->unpacked < 0)
        TRY(spool_create(&listing->unpacked));
    member->fd = listing->unpacked;
    member->start = x->unpacked_size;
    la_ssize_t got = 0;
    while ((got = x->call.read_data(x->archive, x->block, sizeof x->block)) > 0)
        TRY(keep_block(x, (size_t)got));
    if (got < 0) {
        TRY(note_damage(x));
    } else if (x->is_tar) { // libarchive leaves out a hole at the end of a sparse file.
        memset(x->block, 0, sizeof x->block);
        uint64_t end = member->start + (uint64_t)x->call.entry_size(entry);
        while (x->unpacked_size < end)
            TRY(keep_block(x, MIN(end - x->unpacked_size, sizeof x->block)));
    }
    member->size = x->unpacked_size - member->start;
    return NULL;
}

static struct weft_error *add_entry(struct extraction *x, struct archive_entry *entry) {
    struct input *input = x->input;
    TRY(listing_visit(input));
    struct input_member member = {.name = x->call.entry_pathname(entry),
                                  .modified = (uint64_t)MAX(x->call.entry_mtime(entry), 0)};
    if (!member.name || x->call.entry_filetype(entry) != AE_IFREG || x->call.entry_hardlink(entry))
        return NULL;
    if (x->is_tar && !x->call.entry_sparse_count(entry)) { // Its bytes are read where they lie.
        member.fd = input->fd;
        member.start = MIN(position(x), input->size);
        member.size = MIN((uint64_t)x->call.entry_size(entry), input->size - member.start);
    } else {
        TRY(unpack_member(x, entry, &member));
    }
    return listing_add(input->listing, member);
}

static struct weft_error *add_entries(struct extraction *x) {
    if (lseek(x->input->fd, 0, SEEK_SET) != 0)
        return error_system(errno, x->input->path, "read");
    int status = x->is_tar ? x->call.read_support_format_tar(x->archive)
                           : x->call.read_support_format_zip(x->archive);
    if (status == ARCHIVE_OK)
        status = x->call.read_open_fd(x->archive, x->input->fd, BLOCK_SIZE);
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        struct archive_entry *entry = NULL;
        status = x->call.read_next_header(x->archive, &entry);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            TRY(add_entry(x, entry));
    }
    return status == ARCHIVE_EOF ? NULL : note_damage(x);
}

struct weft_error *archive_list(struct input *input, const struct progress *progress) {
    AUTO_FREE struct extraction *x = calloc(1, sizeof *x);
    TRY_ALLOC(x);
    if (!load_library(&x->call)) {
        TRY_ALLOC(dynamic_had_room());
        struct error_context context = {.file = input->path,
                                        .remedy = "install libarchive13, or unpack the archive"};
        return error_create(WEFT_ERROR_UNSUPPORTED, &context,
                            "reading a %s archive needs libarchive", input->archive);
    }
    x->input = input;
    x->progress = progress;
    x->is_tar = strcmp(input->archive, "tar") == 0;
    TRY_ALLOC(x->archive = x->call.read_new());

    // libarchive drops the names that the thread's locale cannot spell.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    struct weft_error *err = add_entries(x);
    x->call.read_free(x->archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return err;
}

/// Loaded images, and their paths.
#pragma once

#include "formats/etl/changes.h"

struct image_record {
    struct moment at;
    enum phase phase;
    uint32_t pid;
    uint32_t link_time;
    uint64_t base, size;
    const char *path;
};

/// What merging has added to the image record of the same time, pid and base.
struct image_identity {
    struct pdb_identity pdb;
    uint32_t link_time;
};

/// One image in one address space, from its load to its unload.
struct image {
    uint32_t process;        ///< A life; NO_ID for the kernel.
    uint32_t earlier_unload; ///< The image of this space that was unloaded before this one.
    bool unloaded;
    uint64_t base, size, until;
    struct module_identity module;
};

struct path_prefix {
    const char *from, *to;
};

struct images {
    VEC(struct image_record) records;
    VEC(struct image) list;
    struct map places;       ///< (base, pid) to a number for both.
    struct map identity_ids; ///< (ticks, that number) to an identity.
    VEC(struct image_identity) identities;

    VEC(struct path_prefix) prefixes;
    struct map spelling_ids; ///< A path, as the trace has it or in lower case, to its spelling.
    VEC(const char *) spellings;
    uint64_t kernel_start32; ///< The lowest kernel address, if pointers have 32 bits.
};

MUST_CHECK struct weft_error *etl_note_image(struct etl_reader *r, struct record *record,
                                             enum phase phase);
MUST_CHECK struct weft_error *etl_note_link_time(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_pdb(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_plan_images(struct etl_reader *r);
void etl_change_image(struct etl_reader *r, const struct change *change);
MUST_CHECK struct weft_error *etl_note_prefix(struct etl_reader *r, struct record *record);
MUST_CHECK struct weft_error *etl_note_folders(struct etl_reader *r, struct record *record);
/// A path as a user would write it, and in one spelling for all that differ only in case.
MUST_CHECK struct weft_error *etl_user_path(struct etl_reader *r, const char *path,
                                            const char **ret);

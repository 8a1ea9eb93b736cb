/// Finds the image and the PDB that belong to a module. Files that are found but cannot be used
/// are reported as the module's problem.
#pragma once

#include "symbols/mapped_file.h"
#include "symbols/module.h"
#include "symbols/windows/pdb.h"

struct found_file {
    const char *path; ///< NULL if none was found. It lives as long as the module.
    struct mapped_file contents;
    uint64_t modified_at; ///< Or UNKNOWN.
};

struct windows_files {
    struct found_file image_file, pdb_file;
    struct pe_image image;
    struct pdb pdb;
    struct pdb_identity wanted; ///< The trace's, or else the image's. It always has a path.
};

/// The GUID and age as a symbol store spells them.
struct pdb_key {
    char text[32 + 8 + 1];
};

struct pdb_key pdb_key(const struct pdb_identity *identity);

MUST_CHECK struct weft_error *windows_search_image(struct module_symbols *module,
                                                   struct windows_files *files);

/// Call it after the search for the image, which may supply the identity.
MUST_CHECK struct weft_error *windows_search_pdb(struct module_symbols *module,
                                                 struct windows_files *files);

void windows_files_free(struct windows_files *files);

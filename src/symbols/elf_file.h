/// One ELF file in memory: its identity, sections and segments.
#pragma once

#include "base/cursor.h"
#include "symbols/symbols.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_segment {
    uint64_t offset, address, size;
};

struct elf_file {
    Elf *elf;
    char *path;
    struct stat status; ///< Zero for an image that came from memory.
    GElf_Ehdr header;
    struct build_id build_id;
    bool debug_only;                  ///< It describes code that it does not hold.
    VEC(struct elf_segment) segments; ///< As they lie in the binary, even if this is not it.
    void *image;                      ///< The bytes, unless libelf has mapped them.
};

/// Sets `*ret` to NULL, and errno, if there is no ELF file at `path`: ENOEXEC if there is
/// something else. It fails only when memory runs out.
MUST_CHECK struct weft_error *elf_file_open(const char *path, struct elf_file **ret);

/// The same for bytes from malloc, which it takes over. `name` stands for the path.
MUST_CHECK struct weft_error *elf_file_adopt(void *image, size_t size, const char *name,
                                             struct elf_file **ret);

/// Accepts NULL.
void elf_file_close(struct elf_file *file);

static inline void elf_file_cleanup(struct elf_file **file) {
    elf_file_close(*file);
}

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name; ///< Never NULL.
};

/// Steps to the next section, starting from a zeroed one. False after the last.
bool elf_next_section(const struct elf_file *file, struct elf_section *section);

/// Finds a section that has contents in this file. `ret` may be NULL.
bool elf_find_section(const struct elf_file *file, const char *name, struct elf_section *ret);

/// A section's bytes as they lie in the file; none if they lie outside it.
struct cursor elf_section_bytes(const struct elf_file *file, const struct elf_section *section);

/// All of the file.
struct cursor elf_file_bytes(const struct elf_file *file);

/// The bytes from a link-time address to the end of its segment; none in a debug-only file.
struct cursor elf_bytes_at(const struct elf_file *file, uint64_t address);

/// The link-time address of an offset in the binary, or UNKNOWN.
uint64_t elf_address_of(const struct elf_file *file, uint64_t offset);

/// The offset in the binary of a link-time address, or UNKNOWN.
uint64_t elf_offset_of(const struct elf_file *file, uint64_t address);

enum code_machine machine_from_elf(uint16_t machine);

static inline bool elf_has_symtab(const struct elf_file *file) {
    return file && elf_find_section(file, ".symtab", NULL);
}

static inline bool elf_has_dwarf(const struct elf_file *file) {
    return file && (elf_find_section(file, ".debug_info", NULL) ||
                    elf_find_section(file, ".zdebug_info", NULL));
}

#include "record/identity.h"

#include "base/file.h"
#include "symbols/vdso.h"

#include <elf.h>
#include <link.h>
#include <stdio.h>

enum {
    MOST_SEGMENTS = 256,
    ANCHOR_WITHIN_LINES = 5000, ///< Reading all of kallsyms takes a tenth of a second.
};

/// The fields of both word sizes, since a 64-bit machine also runs 32-bit programs.
union file_header {
    Elf32_Ehdr narrow;
    Elf64_Ehdr wide;
};

union segment {
    Elf32_Phdr narrow;
    Elf64_Phdr wide;
};

#define FIELD(both, name) (is_wide ? (both).wide.name : (both).narrow.name)

struct build_id identity_of_file(int fd) {
    struct build_id id = {0};
    union file_header header = {0};
    if (file_read_at(fd, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
        return id;
    bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    for (int i = 0; i < FIELD(header, e_phnum) && i < MOST_SEGMENTS && !id.size; i++) {
        union segment segment = {0};
        uint64_t offset = FIELD(header, e_phoff) + (uint64_t)(i * FIELD(header, e_phentsize));
        if (file_read_at(fd, offset, &segment, sizeof segment) > 0 &&
            FIELD(segment, p_type) == PT_NOTE)
            id = build_id_read_notes(fd, FIELD(segment, p_offset), FIELD(segment, p_filesz));
    }
    return id;
}

struct vdso identity_of_vdso(void) {
    struct vdso vdso = {.image = own_vdso_image()};
    const char *start = vdso.image.data;
    const ElfW(Ehdr) *header = (const void *)start;
    for (size_t i = 0; vdso.image.length && i < header->e_phnum && !vdso.build_id.size; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(start + header->e_phoff) + i;
        if (segment->p_type == PT_NOTE)
            vdso.build_id = build_id_from_notes(
                cursor_over(start + segment->p_offset, segment->p_filesz, HOST_IS_BIG_ENDIAN));
    }
    return vdso;
}

uint64_t identity_kernel_address(void) {
    uint64_t address = 0;
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[1024];
    for (int i = 0; symbols && i < ANCHOR_WITHIN_LINES && fgets(line, sizeof line, symbols); i++) {
        if (ends_with(line, " " KERNEL_ANCHOR "\n")) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    if (symbols)
        fclose(symbols);
    return address;
}

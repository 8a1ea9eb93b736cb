#include "symbols/elf_file.h"

#include "base/file.h"
#include "symbols/build_id.h"

#include <errno.h>
#include <pthread.h>

static void announce_version(void) {
    elf_version(EV_CURRENT);
}

static void start_libelf(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, announce_version);
}

struct cursor elf_file_bytes(const struct elf_file *file) {
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return cursor_over(bytes, bytes ? size : 0, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
}

static struct cursor file_range(const struct elf_file *file, uint64_t offset, uint64_t size) {
    struct cursor rest = cursor_from(elf_file_bytes(file), offset);
    struct cursor range = cursor_take(&rest, size);
    if (range.overrun)
        range.at = range.end;
    return range;
}

bool elf_next_section(const struct elf_file *file, struct elf_section *section) {
    section->handle = elf_nextscn(file->elf, section->handle);
    if (!section->handle || !gelf_getshdr(section->handle, &section->header))
        return false;
    size_t names = 0;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, section->header.sh_name)
                           : NULL;
    section->name = name ? name : "";
    return true;
}

bool elf_find_section(const struct elf_file *file, const char *name, struct elf_section *ret) {
    for (struct elf_section section = {0}; elf_next_section(file, &section);) {
        if (section.header.sh_type != SHT_NOBITS && strcmp(section.name, name) == 0) {
            if (ret)
                *ret = section;
            return true;
        }
    }
    return false;
}

struct cursor elf_section_bytes(const struct elf_file *file, const struct elf_section *section) {
    const GElf_Shdr *header = &section->header;
    return file_range(file, header->sh_offset, header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

static void scan_sections(struct elf_file *file) {
    for (struct elf_section section = {0}; elf_next_section(file, &section);) {
        if (section.header.sh_type == SHT_NOTE && !file->build_id.size)
            file->build_id = build_id_from_notes(elf_section_bytes(file, &section));
        if (section.header.sh_type == SHT_NOBITS && strcmp(section.name, ".text") == 0)
            file->debug_only = true;
    }
}

/// objcopy rewrites the offsets in a debug file's program headers. Linkers put each segment at
/// the first free offset that agrees with its address modulo the alignment, which brings them back.
static struct elf_segment original_segment(const struct elf_file *file, const GElf_Phdr *header) {
    uint64_t free_from = 0;
    if (file->segments.count) {
        const struct elf_segment *last = &file->segments.items[file->segments.count - 1];
        free_from = last->offset + last->size;
    }
    uint64_t padding = (header->p_vaddr - free_from) % MAX(header->p_align, 1);
    return (struct elf_segment){free_from + padding, header->p_vaddr, header->p_memsz};
}

static struct weft_error *scan_segments(struct elf_file *file) {
    size_t count = 0;
    if (elf_getphdrnum(file->elf, &count) != 0)
        return NULL;
    GElf_Phdr header;
    for (int i = 0; (size_t)i < MIN(count, PN_XNUM) && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_NOTE && !file->build_id.size)
            file->build_id =
                build_id_from_notes(file_range(file, header.p_offset, header.p_filesz));
        if (header.p_type != PT_LOAD)
            continue;
        struct elf_segment segment = {header.p_offset, header.p_vaddr, header.p_filesz};
        if (file->debug_only && header.p_filesz != header.p_memsz)
            segment = original_segment(file, &header);
        TRY_ALLOC(vec_push(&file->segments, segment));
    }
    return NULL;
}

/// Moves `*opened` to `*ret` if libelf has made an ELF file of it.
static struct weft_error *finish_opening(struct elf_file **opened, const char *path,
                                         struct elf_file **ret) {
    struct elf_file *file = *opened;
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_close(TAKE(*opened));
        errno = ENOEXEC;
        return NULL;
    }
    TRY_ALLOC(file->path = strdup(path));
    scan_sections(file);
    TRY(scan_segments(file));
    *ret = TAKE(*opened);
    return NULL;
}

struct weft_error *elf_file_open(const char *path, struct elf_file **ret) {
    *ret = NULL;
    uint64_t size = 0;
    AUTO(fd_cleanup) int fd = file_open_regular(path, &size);
    if (fd < 0)
        return NULL;
    AUTO(elf_file_cleanup) struct elf_file *file = calloc(1, sizeof *file);
    TRY_ALLOC(file);
    char magic[SELFMAG];
    if (file_read_at(fd, 0, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0 &&
        fstat(fd, &file->status) == 0) {
        start_libelf();
        errno = 0;
        file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
        // This reads the file only if it could not be mapped, and lets go of the descriptor.
        if (file->elf && elf_cntl(file->elf, ELF_C_FDREAD) != 0)
            elf_end(TAKE(file->elf));
        TRY_ALLOC(file->elf || errno != ENOMEM);
    }
    return finish_opening(&file, path, ret);
}

struct weft_error *elf_file_adopt(void *image, size_t size, const char *name,
                                  struct elf_file **ret) {
    *ret = NULL;
    AUTO_FREE void *owned = image;
    AUTO(elf_file_cleanup) struct elf_file *file = calloc(1, sizeof *file);
    TRY_ALLOC(file);
    file->image = TAKE(owned);
    start_libelf();
    errno = 0;
    file->elf = elf_memory(file->image, size);
    TRY_ALLOC(file->elf || errno != ENOMEM);
    return finish_opening(&file, name, ret);
}

void elf_file_close(struct elf_file *file) {
    if (!file)
        return;
    elf_end(file->elf);
    vec_free(&file->segments);
    free(file->image);
    free(file->path);
    free(file);
}

static const struct elf_segment *segment_at(const struct elf_file *file, uint64_t address) {
    for (size_t i = 0; i < file->segments.count; i++)
        if (address - file->segments.items[i].address < file->segments.items[i].size)
            return &file->segments.items[i];
    return NULL;
}

struct cursor elf_bytes_at(const struct elf_file *file, uint64_t address) {
    const struct elf_segment *segment = file->debug_only ? NULL : segment_at(file, address);
    if (!segment)
        return file_range(file, 0, 0);
    return cursor_from(file_range(file, segment->offset, segment->size),
                       address - segment->address);
}

uint64_t elf_address_of(const struct elf_file *file, uint64_t offset) {
    for (size_t i = 0; i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        if (offset - segment->offset < segment->size)
            return offset - segment->offset + segment->address;
    }
    return UNKNOWN;
}

uint64_t elf_offset_of(const struct elf_file *file, uint64_t address) {
    const struct elf_segment *segment = segment_at(file, address);
    return segment ? address - segment->address + segment->offset : UNKNOWN;
}

enum code_machine machine_from_elf(uint16_t machine) {
    switch (machine) {
    case EM_386:
        return MACHINE_X86;
    case EM_X86_64:
        return MACHINE_X86_64;
    case EM_ARM:
        return MACHINE_ARM;
    case EM_AARCH64:
        return MACHINE_ARM64;
    default:
        return MACHINE_UNKNOWN;
    }
}

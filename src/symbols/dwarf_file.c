#include "symbols/dwarf_file.h"

#include "base/pages.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <zstd.h>

#ifdef WEFT_HAVE_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

enum {
    COMPRESSED_WITH_ZSTD = 2, ///< ELFCOMPRESS_ZSTD, which older C libraries lack.
    EXPANSION_MAX = 1 << 11,  ///< Twice the most that zlib achieves.
    NAME_SIZE = 32,
    FIRST_DEBUG_SECTION = 2, ///< After the null section and the names.
};

static const char *const section_names[DEBUG_SECTIONS] = {
    [DEBUG_INFO] = "info",         [DEBUG_ABBREV] = "abbrev",
    [DEBUG_STR] = "str",           [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_LINE] = "line",         [DEBUG_LINE_STR] = "line_str",
    [DEBUG_ADDR] = "addr",         [DEBUG_RANGES] = "ranges",
    [DEBUG_RNGLISTS] = "rnglists", [DEBUG_FRAME] = "frame",
};

struct section_name {
    char text[NAME_SIZE];
};

static struct section_name name_of(const struct dwarf_file *file, const char *prefix,
                                   size_t section) {
    struct section_name name = {0};
    snprintf(name.text, NAME_SIZE, "%s%s%s", prefix, section_names[section],
             file->split ? ".dwo" : "");
    return name;
}

/// Returns how many bytes it wrote, or 0. One sample in the C library is enough to need its debug
/// information, which libdeflate unpacks in less than half of zlib's time.
static size_t inflate_whole(struct cursor packed, uint8_t *bytes, size_t size) {
#ifdef WEFT_HAVE_LIBDEFLATE
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool done = state && libdeflate_zlib_decompress(state, packed.at, cursor_left(&packed), bytes,
                                                    size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return done ? size : 0;
#else
    uLongf got = size;
    return uncompress(bytes, &got, packed.at, cursor_left(&packed)) == Z_OK ? got : 0;
#endif
}

/// Replaces a section's bytes with the `size` that they expand to, or with none.
static struct weft_error *inflate_section(struct dwarf_file *file, size_t section, uint32_t method,
                                          uint64_t size) {
    struct cursor packed = file->sections[section];
    file->sections[section].at = packed.end;
    if (size / EXPANSION_MAX >= cursor_left(&packed))
        return NULL;
    uint8_t *bytes = file->inflated[section] = prefer_huge_pages(array_new(size, 1));
    TRY_ALLOC(bytes);
    size_t got = 0;
    errno = 0;
    if (method == COMPRESSED_WITH_ZSTD)
        got = ZSTD_decompress(bytes, size, packed.at, cursor_left(&packed));
    else if (method == ELFCOMPRESS_ZLIB)
        got = inflate_whole(packed, bytes, size);
    TRY_ALLOC(got == size || errno != ENOMEM);
    if (got == size)
        file->sections[section] = cursor_over(bytes, size, cursor_is_big_endian(&packed));
    return NULL;
}

struct weft_error *dwarf_file_load_section(struct dwarf_file *file, const struct elf_file *source,
                                           size_t section) {
    struct cursor *bytes = &file->sections[section];
    struct elf_section found;
    if (elf_find_section(source, name_of(file, ".debug_", section).text, &found)) {
        *bytes = elf_section_bytes(source, &found);
        if (!(found.header.sh_flags & SHF_COMPRESSED))
            return NULL;
        size_t word = source->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        struct cursor method = cursor_take(bytes, word);
        uint64_t size = cursor_uint(bytes, word);
        cursor_skip(bytes, word); // The alignment.
        return inflate_section(file, section, cursor_u32(&method), size);
    }
    if (elf_find_section(source, name_of(file, ".zdebug_", section).text, &found)) {
        *bytes = cursor_from(elf_section_bytes(source, &found), strlen("ZLIB"));
        struct cursor size = cursor_take(bytes, 8);
        size.swap = !HOST_IS_BIG_ENDIAN;
        return inflate_section(file, section, ELFCOMPRESS_ZLIB, cursor_u64(&size));
    }
    *bytes = cursor_over(NULL, 0, false);
    return NULL;
}

/// libdw trusts that the last string of a section ends.
static void drop_unended_string(struct cursor *strings) {
    const uint8_t *last_end = memrchr(strings->at, '\0', cursor_left(strings));
    strings->end = last_end ? last_end + 1 : strings->at;
}

struct weft_error *dwarf_file_load(struct dwarf_file *file, const struct elf_file *source) {
    for (size_t section = 0; section < DEBUG_FRAME; section++)
        TRY(dwarf_file_load_section(file, source, section));
    drop_unended_string(&file->sections[DEBUG_STR]);
    drop_unended_string(&file->sections[DEBUG_LINE_STR]);
    return NULL;
}

/// An ELF file of nothing but headers, whose sections are then pointed at our bytes.
struct elf_shell {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_DEBUG_SECTION + DEBUG_SECTIONS];
    struct section_name names[DEBUG_SECTIONS];
};

static void put_in_byte_order(void *items, size_t size, Elf_Type type, uint8_t order) {
    Elf_Data data = {.d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size};
    elf64_xlatetof(&data, &data, order);
}

static void fill_shell(const struct dwarf_file *file, struct elf_shell *shell) {
    uint8_t order = cursor_is_big_endian(&file->sections[DEBUG_INFO]) ? ELFDATA2MSB : ELFDATA2LSB;
    shell->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT},
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof shell->header,
        .e_shoff = offsetof(struct elf_shell, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = COUNT_OF(shell->sections),
        .e_shstrndx = 1,
    };
    shell->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_name = NAME_SIZE - 1,
                                      .sh_offset = offsetof(struct elf_shell, names),
                                      .sh_size = sizeof shell->names};
    for (uint32_t i = 0; i < DEBUG_SECTIONS; i++) {
        shell->names[i] = name_of(file, ".debug_", i);
        shell->sections[FIRST_DEBUG_SECTION + i] =
            (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_name = i * NAME_SIZE, .sh_size = 1};
    }
    put_in_byte_order(&shell->header, sizeof shell->header, ELF_T_EHDR, order);
    put_in_byte_order(shell->sections, sizeof shell->sections, ELF_T_SHDR, order);
}

/// Of the thread's call of dwarf_guard(). libdw's handler takes no argument that could hold it.
static _Thread_local jmp_buf *escape;

__attribute__((noreturn)) static void escape_from_libdw(void) {
    longjmp(*escape, 1);
}

struct weft_error *dwarf_guard(struct weft_error *(*work)(void *context), void *context) {
    jmp_buf here;
    escape = &here;
    if (setjmp(here)) {
        escape = NULL;
        return error_no_memory();
    }
    struct weft_error *error = work(context);
    escape = NULL;
    return error;
}

struct weft_error *dwarf_file_begin(struct dwarf_file *file) {
    TRY_ALLOC(file->shell = calloc(1, sizeof *file->shell));
    fill_shell(file, file->shell);
    TRY_ALLOC(file->elf = elf_memory((char *)file->shell, sizeof *file->shell));
    for (size_t i = 0; i < DEBUG_SECTIONS; i++) {
        // Releases of libdw differ in which of the two they ask for.
        Elf_Scn *section = elf_getscn(file->elf, FIRST_DEBUG_SECTION + i);
        Elf_Data *raw = elf_rawdata(section, NULL);
        Elf_Data *translated = elf_getdata(section, NULL);
        TRY_ALLOC(raw && translated);
        raw->d_buf = translated->d_buf = (void *)file->sections[i].at;
        raw->d_size = translated->d_size = cursor_left(&file->sections[i]);
    }
    errno = 0;
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    TRY_ALLOC(file->dwarf || errno != ENOMEM);
    if (file->dwarf)
        dwarf_new_oom_handler(file->dwarf, escape_from_libdw);
    return NULL;
}

void dwarf_file_close(struct dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    free(file->shell);
    for (size_t i = 0; i < DEBUG_SECTIONS; i++)
        free(file->inflated[i]);
    *file = (struct dwarf_file){0};
}

const char *die_string(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text && *text ? text : NULL;
}

uint64_t die_number(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

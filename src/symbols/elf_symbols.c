#include "symbols/elf_symbols.h"

#include <limits.h>

/// Where a section of code lies. The size of any other is 0.
struct code_section {
    uint64_t start, size;
};

struct symbol_reader {
    const struct elf_file *file;
    struct symbol_table *table;
    VEC(struct code_section) sections; ///< By section index.
    size_t source_file;                ///< The group of the local symbols that follow.
};

bool elf_symbols_open(const struct elf_file *file, Elf_Scn *section, struct elf_symbols *ret) {
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return false;
    Elf_Data *entries = elf_getdata(section, NULL);
    Elf_Data *strings = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
    if (!entries || entries->d_type != ELF_T_SYM || !strings || !strings->d_buf)
        return false;
    const char *first = strings->d_buf;
    const char *last_end = memrchr(first, '\0', strings->d_size);
    size_t count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    *ret = (struct elf_symbols){.entries = entries,
                                .count = (int)MIN(count, INT_MAX),
                                .strings = {first, last_end ? (size_t)(last_end - first) : 0}};
    return true;
}

const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, GElf_Sym *ret) {
    *ret = (GElf_Sym){0};
    if (index >= (size_t)symbols->count || !gelf_getsym(symbols->entries, (int)index, ret) ||
        !ret->st_name || ret->st_name >= symbols->strings.length)
        return NULL;
    return symbols->strings.data + ret->st_name;
}

/// Steps to the next section of code, starting from zeroed arguments. A kernel module has no
/// addresses: the kernel lays its lasting code out in section order.
static bool next_code_section(const struct elf_file *file, struct elf_section *section,
                              struct code_section *code) {
    bool relocatable = file->header.e_type == ET_REL;
    uint64_t next = code->start + code->size;
    while (elf_next_section(file, section)) {
        const GElf_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_EXECINSTR) ||
            (relocatable && starts_with(section->name, ".init")))
            continue;
        *code = (struct code_section){header->sh_addr, header->sh_size};
        if (relocatable)
            code->start = next + (0 - next) % MAX(header->sh_addralign, 1);
        return true;
    }
    return false;
}

static struct weft_error *place_sections(struct symbol_reader *reader) {
    struct code_section code = {0};
    for (struct elf_section section = {0}; next_code_section(reader->file, &section, &code);)
        TRY_ALLOC(vec_extend(&reader->sections, elf_ndxscn(section.handle)) &&
                  vec_push(&reader->sections, code));
    return NULL;
}

struct code_range elf_code_range(const struct elf_file *file) {
    struct code_range range = {UINT64_MAX, 0};
    struct code_section code = {0};
    for (struct elf_section section = {0}; next_code_section(file, &section, &code);) {
        range.start = MIN(range.start, code.start);
        range.end = MAX(range.end, code.start + code.size);
    }
    return range;
}

static bool names_code(const GElf_Sym *entry, const char *name) {
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
    case STT_OBJECT:
        return true;
    case STT_NOTYPE:
        // Labels in assembly count. Arm's and RISC-V's marks for code and data ($x, $d), the
        // assembler's own labels and the hidden notes of compiler plug-ins do not.
        return name[0] != '$' && !starts_with(name, ".L") &&
               (entry->st_size || GELF_ST_VISIBILITY(entry->st_other) != STV_HIDDEN);
    default:
        return false;
    }
}

static struct weft_error *add_symbol(struct symbol_reader *reader, const GElf_Sym *entry,
                                     const char *name) {
    if (entry->st_shndx >= MIN(reader->sections.count, SHN_LORESERVE) || !names_code(entry, name))
        return NULL;
    const struct code_section *section = &reader->sections.items[entry->st_shndx];
    const GElf_Ehdr *header = &reader->file->header;
    struct symbol symbol = {.start = entry->st_value, .name = name};
    if (header->e_type == ET_REL)
        symbol.start += section->start;
    if (header->e_machine == EM_ARM && GELF_ST_TYPE(entry->st_info) != STT_NOTYPE)
        symbol.start &= ~(uint64_t)1; // The low bit marks Thumb code.
    uint64_t into = symbol.start - section->start;
    if (into >= section->size)
        return NULL;

    symbol.open_ended = entry->st_size == 0;
    symbol.size = symbol_size(entry->st_size ? entry->st_size : section->size - into);
    if (GELF_ST_BIND(entry->st_info) == STB_LOCAL) {
        symbol.binding = BINDING_LOCAL;
        // A hidden function was global until it was linked, and follows no file of its own.
        if (GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT)
            symbol.group = reader->source_file & SYMBOL_GROUP_MAX;
    } else {
        symbol.binding = GELF_ST_BIND(entry->st_info) == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
    }
    TRY_ALLOC(vec_push(&reader->table->symbols, symbol));
    return NULL;
}

static struct weft_error *add_symbols(struct symbol_reader *reader,
                                      const struct elf_symbols *symbols) {
    struct symbol_table *table = reader->table;
    reader->source_file = 0;
    for (size_t i = 1; i < (size_t)symbols->count; i++) {
        GElf_Sym entry;
        const char *name = elf_symbols_get(symbols, i, &entry);
        bool named = name && *name;
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            if (named)
                TRY_ALLOC(vec_push(&table->groups, name));
            reader->source_file = named ? table->groups.count : 0;
        } else if (named) {
            TRY(add_symbol(reader, &entry, name));
        }
    }
    return NULL;
}

static struct weft_error *add_tables(struct symbol_reader *reader, uint32_t type, bool *corrupt) {
    for (struct elf_section section = {0}; elf_next_section(reader->file, &section);) {
        if (section.header.sh_type != type)
            continue;
        struct elf_symbols symbols;
        if (elf_symbols_open(reader->file, section.handle, &symbols))
            return add_symbols(reader, &symbols);
        *corrupt = true;
    }
    return NULL;
}

struct weft_error *elf_read_symbols(const struct elf_file *file, struct symbol_table *table,
                                    bool *corrupt) {
    struct symbol_reader reader = {.file = file, .table = table};
    struct weft_error *error = place_sections(&reader);
    if (!error)
        error = add_tables(&reader, SHT_SYMTAB, corrupt);
    if (!error)
        error = add_tables(&reader, SHT_DYNSYM, corrupt);
    vec_free(&reader.sections);
    return error;
}

struct weft_error *elf_read_variables(const struct elf_file *file, struct symbol_table *table) {
    for (struct elf_section section = {0}; elf_next_section(file, &section);) {
        struct elf_symbols symbols;
        if ((section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) ||
            !elf_symbols_open(file, section.handle, &symbols))
            continue;
        for (size_t i = 1; i < (size_t)symbols.count; i++) {
            GElf_Sym entry;
            const char *name = elf_symbols_get(&symbols, i, &entry);
            if (name && entry.st_size && GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
                TRY_ALLOC(vec_push(&table->symbols, (struct symbol){entry.st_value, name,
                                                                    symbol_size(entry.st_size)}));
        }
    }
    return NULL;
}

uint64_t elf_symbol_value(const struct elf_file *file, const char *name) {
    struct elf_section section;
    struct elf_symbols symbols;
    if (!elf_find_section(file, ".symtab", &section) ||
        !elf_symbols_open(file, section.handle, &symbols))
        return UNKNOWN;
    for (size_t i = 1; i < (size_t)symbols.count; i++) {
        GElf_Sym entry;
        const char *found = elf_symbols_get(&symbols, i, &entry);
        if (found && strcmp(found, name) == 0)
            return entry.st_value;
    }
    return UNKNOWN;
}

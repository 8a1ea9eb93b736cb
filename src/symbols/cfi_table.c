#include "symbols/cfi_table.h"

#include "base/bisect.h"
#include "base/map.h"
#include "symbols/cfi_numbers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    FORM_MASK = 0x0f, ///< Of an encoding. The other bits say what the number is relative to.
};

static uint64_t read_number(const struct cfi_table *table, struct cursor *c, uint8_t encoding) {
    unsigned form = encoding & FORM_MASK;
    switch (form) {
    case DW_EH_PE_absptr:
        return cursor_uint(c, table->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
    case DW_EH_PE_uleb128:
        return cursor_uleb(c);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_sleb(c);
    case DW_EH_PE_udata2:
    case DW_EH_PE_udata4:
    case DW_EH_PE_udata8:
        return cursor_uint(c, 2U << (form - DW_EH_PE_udata2));
    case DW_EH_PE_sdata2:
    case DW_EH_PE_sdata4:
    case DW_EH_PE_sdata8:
        return (uint64_t)cursor_int(c, 2U << (form - DW_EH_PE_sdata2));
    default:
        cursor_skip(c, UINT64_MAX);
        return 0;
    }
}

uint64_t cfi_read_address(const struct cfi_table *table, struct cursor *c, uint8_t encoding) {
    uint64_t here = table->address + (uint64_t)(c->at - table->bytes.at);
    unsigned relation = encoding & ~(unsigned)FORM_MASK;
    if (relation != DW_EH_PE_absptr && relation != DW_EH_PE_pcrel)
        cursor_skip(c, UINT64_MAX);
    return read_number(table, c, encoding) + (relation == DW_EH_PE_pcrel ? here : 0);
}

/// The bytes between two of libdw's pointers. It is an overrun if they stray from the section.
static struct cursor bytes_between(const struct cfi_table *table, const uint8_t *start,
                                   const uint8_t *end) {
    struct cursor rest = cursor_from(table->bytes, (uintptr_t)start - (uintptr_t)table->bytes.at);
    return cursor_take(&rest, (uintptr_t)end - (uintptr_t)start);
}

/// Returns 0 for an entry, 1 at the end, and -1 for a bad one. `*next` is left as it is if there is
/// no telling where the next one starts.
static int read_entry(const struct cfi_table *table, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry) {
    Elf_Data data = {.d_buf = (void *)table->bytes.at,
                     .d_type = ELF_T_BYTE,
                     .d_size = cursor_left(&table->bytes),
                     .d_version = EV_CURRENT};
    if (offset >= data.d_size)
        return 1;
    return dwarf_next_cfi(table->file->header.e_ident, &data, table->is_eh_frame, offset, next,
                          entry);
}

/// False if the entry makes no sense.
static bool read_common(const struct cfi_table *table, const Dwarf_CIE *cie,
                        struct cfi_common *common) {
    *common = (struct cfi_common){.instructions = bytes_between(table, cie->initial_instructions,
                                                                cie->initial_instructions_end),
                                  .code_factor = cie->code_alignment_factor,
                                  .data_factor = (uint64_t)cie->data_alignment_factor,
                                  .return_register = cie->return_address_register,
                                  .has_extra_data = cie->augmentation[0] == 'z',
                                  .is_signal = strchr(cie->augmentation, 'S') != NULL};
    if (!common->has_extra_data)
        return !common->instructions.overrun;

    struct cursor data = bytes_between(table, cie->augmentation_data, cie->initial_instructions);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            common->address_encoding = cursor_u8(&data);
        else if (*letter == 'L')
            cursor_skip(&data, 1);
        else if (*letter == 'P')
            read_number(table, &data, cursor_u8(&data));
    }
    return !common->instructions.overrun && !data.overrun;
}

/// Sets `*ret` to NO_ID if there is no sound CIE at the offset.
static struct weft_error *find_common(struct cfi_table *table, struct map *ids, Dwarf_Off offset,
                                      uint32_t *ret) {
    *ret = map_get(ids, offset, 0);
    Dwarf_CFI_Entry entry;
    Dwarf_Off next = 0;
    struct cfi_common common;
    if (*ret != NO_ID || read_entry(table, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry) || !read_common(table, &entry.cie, &common))
        return NULL;
    *ret = (uint32_t)table->commons.count;
    TRY_ALLOC(vec_push(&table->commons, common) && map_put(ids, offset, 0, *ret));
    return NULL;
}

static struct weft_error *add_function(struct cfi_table *table, struct map *common_ids,
                                       const Dwarf_FDE *fde) {
    struct cfi_function function = {0};
    TRY(find_common(table, common_ids, fde->CIE_pointer, &function.common));
    if (function.common == NO_ID) {
        table->corrupt = true;
        return NULL;
    }
    const struct cfi_common *common = &table->commons.items[function.common];
    struct cursor c = bytes_between(table, fde->start, fde->end);
    function.start = cfi_read_address(table, &c, common->address_encoding);
    function.size = read_number(table, &c, common->address_encoding);
    if (common->has_extra_data)
        cursor_skip(&c, cursor_uleb(&c));
    function.instructions = c.at;
    function.length = (uint32_t)cursor_left(&c);
    table->corrupt |= c.overrun;
    // Linkers leave the entries of discarded functions at address 0.
    if (!c.overrun && function.start && function.size)
        TRY_ALLOC(vec_push(&table->functions, function));
    return NULL;
}

static int compare_functions(const void *left, const void *right) {
    const struct cfi_function *a = left;
    const struct cfi_function *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(a->instructions, b->instructions);
}

static bool is_terminator(const struct cfi_table *table, Dwarf_Off offset) {
    struct cursor c = cursor_from(table->bytes, offset);
    return cursor_u32(&c) == 0;
}

struct weft_error *cfi_table_index(struct cfi_table *table) {
    AUTO(map_free) struct map common_ids = {0};
    for (Dwarf_Off offset = 0, next = 0; !is_terminator(table, offset); offset = next) {
        Dwarf_CFI_Entry entry;
        int status = read_entry(table, offset, &next, &entry);
        table->corrupt |= status != 0;
        if (status == 0 && !dwarf_cfi_cie_p(&entry))
            TRY(add_function(table, &common_ids, &entry.fde));
        if (next <= offset)
            break;
    }
    vec_sort(&table->functions, compare_functions);
    return NULL;
}

/// The address of .eh_frame as the header that the C library uses gives it, or UNKNOWN.
static uint64_t eh_frame_from_segment(const struct elf_file *binary) {
    GElf_Phdr segment;
    for (int i = 0; i < binary->header.e_phnum && gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        struct cfi_table header = {.file = binary,
                                   .bytes = elf_bytes_at(binary, segment.p_vaddr),
                                   .address = segment.p_vaddr};
        struct cursor c = cursor_from(header.bytes, 1); // The version.
        uint8_t encoding = cursor_u8(&c);
        cursor_skip(&c, 2); // The encodings of its search table.
        uint64_t address = cfi_read_address(&header, &c, encoding);
        return c.overrun ? UNKNOWN : address;
    }
    return UNKNOWN;
}

void cfi_table_find_eh_frame(struct cfi_table *table, const struct elf_file *binary) {
    struct elf_section section;
    table->file = binary;
    table->is_eh_frame = true;
    if (elf_find_section(binary, ".eh_frame", &section)) {
        table->address = section.header.sh_addr;
        table->bytes = elf_section_bytes(binary, &section);
        table->corrupt = table->bytes.overrun;
    } else {
        table->address = eh_frame_from_segment(binary);
        table->bytes = elf_bytes_at(binary, table->address);
    }
}

const struct cfi_function *cfi_table_find(const struct cfi_table *table, uint64_t address) {
    size_t low = BISECT(i, 0, table->functions.count, table->functions.items[i].start <= address);
    const struct cfi_function *function = low ? &table->functions.items[low - 1] : NULL;
    return function && address - function->start < function->size ? function : NULL;
}

void cfi_table_free(struct cfi_table *table) {
    vec_free(&table->commons);
    vec_free(&table->functions);
}

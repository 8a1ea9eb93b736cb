/// What a loader reads in an ELF file, for traces that leave it out.
#include "symbols/elf_module.h"
#include "symbols/elf_symbols.h"

static const char *read_interpreter(const struct elf_file *file, const GElf_Phdr *header) {
    struct cursor rest = cursor_from(elf_file_bytes(file), header->p_offset);
    struct cursor field = cursor_take(&rest, header->p_filesz);
    struct text path = cursor_string(&field);
    return field.overrun || file->debug_only ? "" : path.data;
}

static void read_segments(const struct elf_file *file, struct image_layout *layout) {
    bool has_text = false;
    GElf_Phdr header;
    for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_INTERP)
            layout->interpreter = read_interpreter(file, &header);
        if (header.p_type == PT_LOAD)
            layout->base = MIN(layout->base, header.p_vaddr);
        if (header.p_type != PT_LOAD || !(header.p_flags & PF_X))
            continue;
        if (!has_text) {
            layout->text_base = header.p_vaddr & (0 - MAX(header.p_align, 1));
            layout->code.start = header.p_vaddr;
        }
        layout->code.end = header.p_vaddr + header.p_memsz;
        has_text = true;
    }
}

bool symbols_image_layout(const struct module_symbols *module, struct image_layout *ret) {
    const struct elf_file *file = elf_module_binary(module);
    if (!file && !(file = elf_module_debug(module)))
        return false;
    *ret = (struct image_layout){
        .base = UNKNOWN, .entry = file->header.e_entry, .fixed = file->header.e_type == ET_EXEC};
    read_segments(file, ret);
    struct code_range sections = elf_code_range(file);
    if (sections.start < sections.end) // Segments hold headers too, and serve only without these.
        ret->code = sections;
    return ret->code.start < ret->code.end;
}

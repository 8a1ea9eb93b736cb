/// The ELF file that the kernel has mapped into this process, and so into every one of its word
/// size. The recorder needs it without libelf.
#pragma once

#include "base/cursor.h"

#include <link.h>
#include <sys/auxv.h>

/// It is empty if there is none.
static inline struct text own_vdso_image(void) {
    uintptr_t address = getauxval(AT_SYSINFO_EHDR);
    const ElfW(Ehdr) *header = NULL;
    memcpy(&header, &address, sizeof address);
    if (!header)
        return text_of("");
    // The section headers come last.
    return (struct text){(const char *)header,
                         header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}

/// The build ids of this machine's files, kernel and vdso.
#pragma once

#include "symbols/build_id.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define KERNEL_ANCHOR "_stext"
#define VDSO_PATH "[vdso]"

/// None unless it is an ELF file that has one. Only the headers and notes are read.
struct build_id identity_of_file(int fd);

struct vdso {
    struct text image;
    struct build_id build_id;
};

/// This process's, which is that of every process of the same word size.
struct vdso identity_of_vdso(void);

/// The address of KERNEL_ANCHOR, or 0 if the kernel's addresses are hidden.
uint64_t identity_kernel_address(void);

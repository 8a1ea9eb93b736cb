/// Some libraries crash, or blame their input, when an allocation fails. So before they are called,
/// or once they have failed, weft asks whether memory is about to run out.
#pragma once

#include "base/base.h"

#include <sys/mman.h>

/// Whether that much more could be allocated now. It costs two system calls, and no memory.
static inline bool has_headroom(size_t mib) {
    void *probe = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, mib << 20) == 0;
}

/// What the traced processes had mapped over time, kept since Intel PT is decoded after reading.
#pragma once

#include "model/address_space.h"

/// A process's mappings as they were just before any of its code was replaced, or at the end.
/// Code that was added meanwhile is in it from the start, which forgives a clock that lags.
struct pt_image {
    uint32_t process, order;
    uint64_t until; ///< UNKNOWN for the last.
    struct address_space space;
    bool ends_in_exec;
};

enum {
    MOST_PT_IMAGES = 1 << 28,
};

struct pt_images {
    VEC(struct pt_image) list; ///< By process, then time.
    struct address_space kernel;
    struct mapping_pool mappings;
};

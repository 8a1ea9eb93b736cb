/// Random numbers that are the same in each run, and damage made of them.
#pragma once

#include "base/base.h"

/// `*state` may start as anything. `limit` is not 0.
static inline uint64_t random_below(uint64_t *state, uint64_t limit) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 24) % limit;
}

/// Overwrites from one to four aligned fields, mostly with the values that sizes fear.
static inline void corrupt_bytes(void *bytes, size_t size, uint64_t *state) {
    for (uint64_t left = 1 + random_below(state, 4); left; left--) {
        const int values[] = {0, 0xff, 0x7f, (int)random_below(state, 256)};
        int value = values[random_below(state, COUNT_OF(values))];
        size_t length = (size_t)1 << random_below(state, 4);
        size_t start = random_below(state, size) / length * length;
        memset((char *)bytes + start, value, MIN(length, size - start));
    }
}

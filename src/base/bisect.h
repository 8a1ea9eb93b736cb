/// Binary search, for rows that are ordered by anything that an expression can test.
#pragma once

#include "base/base.h"

/// The first `index` from `low` up to `high` for which `is_before` is false, or `high`. It must be
/// true of all indexes before that one, and of none after.
///
///     size_t started = BISECT(i, 0, count, symbols[i].start <= address);
#define BISECT(index, low, high, is_before)                                                        \
    __extension__({                                                                                \
        size_t bisect_low = (low);                                                                 \
        for (size_t bisect_high = (high); bisect_low < bisect_high;) {                             \
            size_t index = bisect_low + (bisect_high - bisect_low) / 2;                            \
            if (is_before)                                                                         \
                bisect_low = (index) + 1;                                                          \
            else                                                                                   \
                bisect_high = (index);                                                             \
        }                                                                                          \
        bisect_low;                                                                                \
    })

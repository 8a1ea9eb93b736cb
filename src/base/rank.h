/// Finding a percentile without sorting.
#pragma once

#include "base/hash.h"

/// Moves the items for which `is_low`, a test of `item`, is true to the front, and counts them.
#define PARTITION(items, count, item, is_low)                                                      \
    __extension__({                                                                                \
        size_t partition_low = 0;                                                                  \
        for (size_t partition_at = 0; partition_at < (count); partition_at++) {                    \
            __auto_type item = (items)[partition_at];                                              \
            (items)[partition_at] = (items)[partition_low];                                        \
            (items)[partition_low] = item;                                                         \
            partition_low += (is_low);                                                             \
        }                                                                                          \
        partition_low;                                                                             \
    })

/// The item that sorting by `compare(a, b)` would put at `rank`, which is below `count`. It
/// rearranges the items. A file cannot know the pivots, so no order of the input can make it slow;
/// but which of two equal items it gives is left to chance.
#define ITEM_AT_RANK(items, count, rank, compare)                                                  \
    __extension__({                                                                                \
        __auto_type rank_items = (items);                                                          \
        size_t rank_count = (count);                                                               \
        size_t rank_wanted = (rank);                                                               \
        while (rank_count > 1) {                                                                   \
            __auto_type pivot =                                                                    \
                rank_items[hash_pair(hash_seed(rank_items), rank_count) % rank_count];             \
            size_t less = PARTITION(rank_items, rank_count, each, compare(each, pivot) < 0);       \
            if (rank_wanted < less) {                                                              \
                rank_count = less;                                                                 \
                continue;                                                                          \
            }                                                                                      \
            size_t passed = less + PARTITION(rank_items + less, rank_count - less, each,           \
                                             compare(each, pivot) == 0);                           \
            if (rank_wanted < passed)                                                              \
                break;                                                                             \
            rank_items += passed;                                                                  \
            rank_count -= passed;                                                                  \
            rank_wanted -= passed;                                                                 \
        }                                                                                          \
        rank_items[rank_wanted];                                                                   \
    })

/// Ids sorted by a small key, and otherwise left in their own order.
#pragma once

#include "base/progress.h"

struct buckets {
    uint32_t *ids;
    size_t *starts; ///< Key N has the ids from starts[N] up to starts[N + 1].
    size_t keys;
};

/// What is to be sorted: the ids below `count`.
struct bucket_source {
    size_t count, keys;
    /// An id whose key is not below `keys`, such as NO_ID, is left out.
    uint32_t (*key_of)(const void *context, uint32_t id);
    const void *context;
};

/// The caller frees the buckets, also on failure.
MUST_CHECK struct weft_error *buckets_init(struct buckets *buckets, struct bucket_source source,
                                           const struct progress *progress);

void buckets_free(struct buckets *buckets);

struct bucket {
    const uint32_t *at, *end;
};

static inline struct bucket ids_of(const struct buckets *buckets, uint32_t key) {
    if (key >= buckets->keys)
        return (struct bucket){buckets->ids, buckets->ids};
    return (struct bucket){buckets->ids + buckets->starts[key],
                           buckets->ids + buckets->starts[key + 1]};
}

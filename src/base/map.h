/// A hash map from a key of 64 + 32 bits to an id. A zeroed one is empty.
#pragma once

#include "base/hash.h"

struct map_slot {
    uint64_t key;
    uint32_t subkey;
    uint32_t entry; ///< The id plus one, so that zeroed memory is an empty slot.
};

struct map {
    struct map_slot *slots;
    size_t count, mask;
    uint64_t seed;
};

static inline size_t map_hash(const struct map *map, uint64_t key, uint32_t subkey) {
    return hash_pair(key ^ map->seed, subkey ^ map->seed);
}

/// Starts to fetch a key's slot.
static inline void map_prefetch(const struct map *map, uint64_t key, uint32_t subkey) {
    if (map->slots)
        prefetch(&map->slots[map_hash(map, key, subkey) & map->mask]);
}

/// The slot that holds the key, or the empty one where it belongs. The map must have slots.
static inline struct map_slot *map_probe(const struct map *map, uint64_t key, uint32_t subkey) {
    for (size_t i = map_hash(map, key, subkey);; i++) {
        struct map_slot *slot = &map->slots[i & map->mask];
        if (!slot->entry || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

/// The id stored under the key, or NO_ID.
static inline uint32_t map_get(const struct map *map, uint64_t key, uint32_t subkey) {
    return map->slots ? map_probe(map, key, subkey)->entry - 1 : NO_ID;
}

/// Stores `id`, which is not NO_ID, in place of any earlier one. False if memory ran out.
MUST_CHECK bool map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t id);

/// Numbers distinct keys from 0 in order of appearance: a new key gets the id `map->count`.
/// Returns NO_ID if memory ran out.
static inline uint32_t map_intern(struct map *map, uint64_t key, uint32_t subkey) {
    uint32_t id = map_get(map, key, subkey);
    if (id != NO_ID || map->count >= NO_ID)
        return id;
    id = (uint32_t)map->count;
    return map_put(map, key, subkey, id) ? id : NO_ID;
}

void map_free(struct map *map);

/// Two ids as one key.
static inline uint64_t key_of_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

#include "base/strpool.h"

uint32_t strpool_number(struct strpool *pool, struct text text) {
    if (!pool->strings.count)
        pool->seed = hash_seed(pool);
    uint64_t hash = hash_bytes(pool->seed, text.data, text.length);
    uint32_t rank = 0;
    for (uint32_t id = 0; (id = map_get(&pool->by_hash, hash, rank)) != NO_ID; rank++) {
        struct text known = pool->strings.items[id];
        if (known.length == text.length && !memcmp(known.data, text.data, text.length))
            return id;
    }

    const char *copy = arena_copy(&pool->arena, text.data, text.length);
    size_t id = pool->strings.count;
    if (!copy || id >= NO_ID || !vec_push(&pool->strings, (struct text){copy, text.length}))
        return NO_ID;
    return map_put(&pool->by_hash, hash, rank, (uint32_t)id) ? (uint32_t)id : NO_ID;
}

const char *strpool_intern(struct strpool *pool, struct text text) {
    uint32_t id = strpool_number(pool, text);
    return id == NO_ID ? NULL : pool->strings.items[id].data;
}

void strpool_free(struct strpool *pool) {
    arena_free(&pool->arena);
    vec_free(&pool->strings);
    map_free(&pool->by_hash);
}

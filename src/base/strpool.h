/// Strings stored once, so that equal strings have equal pointers. A zeroed pool is empty.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"

struct strpool {
    struct arena arena;
    VEC(struct text) strings;
    struct map by_hash; ///< (hash, rank among the strings with that hash) to index.
    uint64_t seed;
};

/// The pool's copy of `text`, which ends with NUL and lives as long as the pool.
/// NULL if memory ran out.
MUST_CHECK const char *strpool_intern(struct strpool *pool, struct text text);

/// The same, but gives the copy's index in `strings`, or NO_ID.
MUST_CHECK uint32_t strpool_number(struct strpool *pool, struct text text);

void strpool_free(struct strpool *pool);

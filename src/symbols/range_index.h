/// Ranges of addresses that may overlap, each with an id. A zeroed index is empty.
#pragma once

#include "base/vec.h"

struct indexed_range {
    uint64_t start, end;
    uint64_t reach; ///< The highest end in the search tree below and including this range.
    uint32_t id;
};

struct range_index {
    VEC(struct indexed_range) ranges;
};

/// False if memory ran out.
MUST_CHECK bool range_index_add(struct range_index *index, uint64_t start, uint64_t end,
                                uint32_t id);

/// Makes the index ready for look-ups.
void range_index_finish(struct range_index *index);

/// Of the ranges that hold `address`, the highest id below `limit`, or else the lowest id.
/// NO_ID if none holds it.
uint32_t range_index_find(const struct range_index *index, uint64_t address, uint32_t limit);

/// The same with no limit. It also gives where that range starts.
uint32_t range_index_find_last(const struct range_index *index, uint64_t address, uint64_t *start);

void range_index_free(struct range_index *index);

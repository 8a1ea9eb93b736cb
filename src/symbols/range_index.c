// The sorted array is also an interval tree: the middle of each part is that part's root.
#include "symbols/range_index.h"

bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t id) {
    return start >= end ||
           vec_push(&index->ranges, (struct indexed_range){.start = start, .end = end, .id = id});
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const struct indexed_range *)a)->start,
                   ((const struct indexed_range *)b)->start);
}

static uint64_t set_reach(struct indexed_range *ranges, size_t low, size_t high) {
    if (low == high)
        return 0;
    size_t middle = low + (high - low) / 2;
    uint64_t left = set_reach(ranges, low, middle);
    uint64_t right = set_reach(ranges, middle + 1, high);
    uint64_t below = MAX(left, right);
    ranges[middle].reach = MAX(ranges[middle].end, below);
    return ranges[middle].reach;
}

void range_index_finish(struct range_index *index) {
    vec_sort(&index->ranges, compare_starts);
    set_reach(index->ranges.items, 0, index->ranges.count);
}

struct query {
    uint64_t address;
    uint32_t limit, best;
    uint64_t best_start;
};

static bool is_better(const struct query *query, uint32_t id) {
    if (query->best >= query->limit)
        return id < query->best;
    return id < query->limit && id > query->best;
}

static void search(const struct indexed_range *ranges, size_t low, size_t high,
                   struct query *query) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct indexed_range *root = &ranges[middle];
        if (root->reach <= query->address)
            return;
        if (root->start <= query->address) {
            if (query->address < root->end && is_better(query, root->id)) {
                query->best = root->id;
                query->best_start = root->start;
            }
            search(ranges, middle + 1, high, query);
        }
        high = middle;
    }
}

uint32_t range_index_find(const struct range_index *index, uint64_t address, uint32_t limit) {
    struct query query = {.address = address, .limit = limit, .best = NO_ID};
    search(index->ranges.items, 0, index->ranges.count, &query);
    return query.best;
}

uint32_t range_index_find_last(const struct range_index *index, uint64_t address, uint64_t *start) {
    struct query query = {.address = address, .limit = NO_ID, .best = NO_ID};
    search(index->ranges.items, 0, index->ranges.count, &query);
    *start = query.best_start;
    return query.best;
}

void range_index_free(struct range_index *index) {
    vec_free(&index->ranges);
}

/// Each cell is read once and turned into a 64-bit rank. Stable radix sorts of the ranks, from
/// the last key to the first, then give the order.
#include "table/sort.h"

#include "base/map.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
    RADIX_BITS = 11,
    RADIX = 1 << RADIX_BITS,
    /// With a limit below this share of the rows, the rest are weeded out before sorting.
    SHORTLIST_SHARE = 16,
};

struct __attribute__((packed, aligned(4))) entry {
    uint64_t rank;
    uint32_t position;
};

/// A number whose order is that of the cell, unless the cell is text.
static uint64_t rank_of(struct weft_cell cell) {
    switch (cell.type) {
    case WEFT_INT:
        return cell.natural ^ SIGN_BIT;
    case WEFT_REAL:
        if (cell.real < 0)
            return ~cell.natural;
        return cell.natural | SIGN_BIT; // Also makes -0 equal to 0.
    case WEFT_BOOL:
        return cell.boolean;
    default:
        return cell.natural;
    }
}

static uint64_t direction(struct sort_key key) {
    return key.ascending ? 0 : UINT64_MAX;
}

/// The distinct text pointers of a column. Texts are mostly pooled, so there are few to compare.
struct texts {
    struct map ids;
    VEC(const char *) list;
};

static void texts_free(struct texts *texts) {
    map_free(&texts->ids);
    vec_free(&texts->list);
}

static struct weft_error *text_id(struct texts *texts, const char *text, uint64_t *ret) {
    *ret = map_intern(&texts->ids, (uintptr_t)text, 0);
    TRY_ALLOC(*ret != NO_ID && (*ret < texts->list.count || vec_push(&texts->list, text)));
    return NULL;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/// Replaces the text ids in `entries` with ranks.
static struct weft_error *rank_texts(struct texts *texts, struct entry *entries, size_t count) {
    AUTO_FREE uint32_t *ranks = array_new(texts->list.count, sizeof *ranks);
    TRY_ALLOC(ranks);
    vec_sort(&texts->list, compare_texts);
    uint32_t rank = 0;
    for (size_t i = 0; i < texts->list.count; i++) {
        rank += i && strcmp(texts->list.items[i - 1], texts->list.items[i]) != 0;
        ranks[map_get(&texts->ids, (uintptr_t)texts->list.items[i], 0)] = rank;
    }
    for (size_t i = 0; i < count; i++)
        entries[i].rank = ranks[entries[i].rank];
    return NULL;
}

static void radix_pass(const struct entry *from, struct entry *to, size_t count, unsigned shift) {
    uint32_t next[RADIX] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].rank >> shift) % RADIX]++;
    uint32_t start = 0;
    for (size_t digit = 0; digit < RADIX; digit++) {
        uint32_t size = next[digit];
        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].rank >> shift) % RADIX]++] = from[i];
}

/// Sorts `*entries`, which may be swapped for another array.
static struct weft_error *radix_sort(struct entry **entries, size_t count,
                                     const struct progress *progress) {
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= (*entries)[i].rank ^ (*entries)[0].rank;
        sorted &= (*entries)[i - 1].rank <= (*entries)[i].rank;
    }
    if (sorted)
        return NULL;

    AUTO_FREE struct entry *spare = array_new(count, sizeof *spare);
    TRY_ALLOC(spare);
    for (unsigned shift = 0; shift < 64; shift += RADIX_BITS) {
        if ((varying >> shift) % RADIX == 0)
            continue;
        TRY(progress_report(progress, "sorting", shift, 64));
        struct entry *from = *entries;
        radix_pass(from, spare, count, shift);
        *entries = spare;
        spare = from;
    }
    return NULL;
}

static struct weft_error *sort_by(const struct weft_table *table, struct sort_key key,
                                  struct positions *order) {
    AUTO_FREE struct entry *entries = array_new(order->count, sizeof *entries);
    TRY_ALLOC(entries);
    AUTO(texts_free) struct texts texts = {0};
    size_t known = 0;
    size_t nulls = 0;
    for (size_t i = 0; i < order->count; i++) {
        TRY(progress_step(&table->progress, "sorting", i, order->count));
        uint32_t position = order->items[i];
        struct weft_cell cell = table_cell(table, table_row_id(table, position), key.column);
        uint64_t rank = rank_of(cell);
        if (cell.type == WEFT_TEXT)
            TRY(text_id(&texts, cell.text, &rank));
        if (cell.type == WEFT_NULL)
            order->items[nulls++] = position;
        else
            entries[known++] = (struct entry){rank, position};
    }
    if (texts.list.count)
        TRY(rank_texts(&texts, entries, known));
    for (size_t i = 0; i < known; i++)
        entries[i].rank ^= direction(key);
    TRY(radix_sort(&entries, known, &table->progress));

    memmove(order->items + known, order->items, nulls * sizeof *order->items);
    for (size_t i = 0; i < known; i++)
        order->items[i] = entries[i].position;
    return NULL;
}

/// Puts `rank` in the place of the largest of a heap.
static void replace_largest(uint64_t *heap, size_t size, uint64_t rank) {
    size_t at = 0;
    for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= rank)
            break;
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

/// For a column that is not text. The best rows have the lowest ranks.
static uint64_t rank_at(const struct weft_table *table, struct sort_key key, size_t position) {
    struct weft_cell cell = table_cell(table, table_row_id(table, position), key.column);
    return cell.type == WEFT_NULL ? UINT64_MAX : rank_of(cell) ^ direction(key);
}

/// Lists the best `limit` positions by `key`, and those that tie with them.
static struct weft_error *shortlist(const struct weft_table *table, struct sort_key key,
                                    size_t limit, struct positions *order) {
    AUTO_FREE uint64_t *best = array_new(limit, sizeof *best);
    TRY_ALLOC(best);
    memset(best, 0xff, limit * sizeof *best);
    size_t candidates = 0; // Those that are among the best when they are reached.
    for (size_t i = 0; i < table->row_count; i++) {
        TRY(table_step(table, "sorting", i));
        uint64_t rank = rank_at(table, key, i);
        if (rank <= best[0])
            order->items[candidates++] = (uint32_t)i;
        if (rank < best[0])
            replace_largest(best, limit, rank);
    }
    for (size_t i = 0; i < candidates; i++) {
        TRY(progress_step(&table->progress, "sorting", i, candidates));
        if (rank_at(table, key, order->items[i]) <= best[0])
            order->items[order->count++] = order->items[i];
    }
    return NULL;
}

struct weft_error *sort_some_positions(const struct weft_table *table, const struct sort_key *keys,
                                       size_t key_count, struct positions positions) {
    for (size_t i = key_count; i-- > 0;)
        TRY(sort_by(table, keys[i], &positions));
    return NULL;
}

struct weft_error *sort_positions(const struct weft_table *table, const struct sort_key *keys,
                                  size_t key_count, uint64_t limit, struct positions *ret) {
    *ret = (struct positions){.items = array_new(table->row_count, sizeof *ret->items)};
    TRY_ALLOC(ret->items);
    if (limit && limit < table->row_count / SHORTLIST_SHARE &&
        table->columns.items[keys[0].column].type != WEFT_TEXT) {
        TRY(shortlist(table, keys[0], limit, ret));
    } else {
        for (; ret->count < table->row_count; ret->count++)
            ret->items[ret->count] = (uint32_t)ret->count;
    }
    return sort_some_positions(table, keys, key_count, *ret);
}

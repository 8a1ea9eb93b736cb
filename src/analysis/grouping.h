/// What one row of a folded table stands for: the keys of --by.
#pragma once

#include "analysis/selection.h"

enum by {
    BY_THREAD = 1 << 0,
    BY_PROCESS = 1 << 1,
    BY_COMM = 1 << 2,
    BY_CPU = 1 << 3,
    BY_FUNCTION = 1 << 4,
    BY_MODULE = 1 << 5,
    BY_LINE = 1 << 6,
    BY_STACK = 1 << 7,
    BY_STATE = 1 << 8,
    BY_WAKER = 1 << 9,
    BY_EXECUTION = 1 << 10,

    BY_OWNER = BY_THREAD | BY_PROCESS | BY_COMM | BY_CPU,
    BY_CODE = BY_FUNCTION | BY_MODULE | BY_LINE,
    WAIT_KEYS = BY_OWNER | BY_FUNCTION | BY_STACK | BY_STATE | BY_WAKER,
};

/// Parses a list of the keys in `allowed`. `*keys` stays as it is if `text` is NULL.
MUST_CHECK struct weft_error *by_parse(const char *text, unsigned allowed, unsigned *keys);

struct group {
    uint32_t thread; ///< Any one of its threads.
    uint32_t cpu;
};

/// Numbers the combinations of BY_OWNER keys, in order of appearance. A table that uses
/// add_group_columns() starts its data with this.
struct grouping {
    struct selection selection;
    unsigned keys;
    uint32_t *owners; ///< By thread: equal for threads that the keys do not tell apart.
    struct series by_owner;
    struct map by_owner_and_cpu;
    VEC(struct group) groups;
    struct series of_row; ///< Each row's group; a row that is not set is the group of its number.
};

/// The grouping is the caller's to free, also on failure.
MUST_CHECK struct weft_error *grouping_init(struct grouping *grouping,
                                            const struct weft_trace *trace,
                                            const struct weft_table_options *options,
                                            unsigned keys);

uint32_t grouping_add(struct grouping *grouping, uint32_t thread, uint32_t cpu);

/// The group of what a thread did on a CPU. NO_ID if memory ran out.
static inline uint32_t grouping_find(struct grouping *grouping, uint32_t thread, uint32_t cpu) {
    uint32_t id = grouping->keys & BY_CPU
                      ? map_get(&grouping->by_owner_and_cpu, grouping->owners[thread], cpu)
                      : series_id(&grouping->by_owner, grouping->owners[thread]);
    return LIKELY(id != NO_ID) ? id : grouping_add(grouping, thread, cpu);
}

/// Adds those of `cpu`, `pid`, `tid`, `comm` and `thread` that the keys determine.
MUST_CHECK struct weft_error *add_group_columns(struct weft_table *table, unsigned keys);

/// Warns of a table by CPU whose rows have none. Its data starts with the grouping.
MUST_CHECK struct weft_error *grouping_warn_of_cpus(struct weft_table *table);

void grouping_free(struct grouping *grouping);

/// What the first pass plans, and the second does when it is due.
#pragma once

#include "formats/etl/record.h"
#include "model/builder.h"

struct etl_reader;

/// How a record of a process, a thread or an image stands to its life.
enum phase {
    PHASE_START,
    PHASE_ALIVE,
    PHASE_RENAME,
    PHASE_END,
};

/// Where a record lies in time. Lists that are sorted by time have it as their first member.
struct moment {
    uint64_t ticks;
    size_t order; ///< Keeps records of equal time in the order in which they were met.
};

enum change_kind {
    CHANGE_BEGIN,
    CHANGE_RENAME,
    CHANGE_EXIT,
    CHANGE_MAP,
    CHANGE_UNMAP,
    CHANGE_WEIGHT,
    CHANGE_COUNTERS_CORRUPT,
    CHANGE_COUNTERS_SOUND,
};

struct change {
    struct moment at;
    enum change_kind kind;
    uint32_t subject; ///< A life, an image, a source or a CPU.
    union {
        const char *name;
        uint64_t weight;
    };
};

int etl_compare_moments(const void *left, const void *right);

MUST_CHECK struct weft_error *etl_plan(struct etl_reader *r, struct change change);

/// The layouts that FreeBSD's pmcstat writes when it reads a log.
#pragma once

#include "formats/pmclog/log.h"

/// Each is named by its flag.
enum pmcstat_analysis {
    PMCSTAT_NONE = 0,
    PMCSTAT_CALL_GRAPH = 'G',
    PMCSTAT_CALLGRIND = 'F',
    PMCSTAT_GMON = 'g',
    PMCSTAT_LEAVES = 'm',
    PMCSTAT_FRAMES = 'a',
};

/// Whether it writes a line for each sample, rather than sums.
static inline bool pmcstat_is_listing(enum pmcstat_analysis analysis) {
    return analysis == PMCSTAT_LEAVES || analysis == PMCSTAT_FRAMES;
}

enum {
    PMCSTAT_CPUS = 1 << 16,
};

struct pmcstat_options {
    enum pmcstat_analysis analysis;
    const char *root, *kernel_dir; ///< May be NULL.
    const char *gmon_dir;
    const char *const *event_names; ///< "OLD=NEW" each; ends with NULL.
    uint32_t tid;                   ///< NO_ID for all.
    const bool *cpus;               ///< PMCSTAT_CPUS of them, or NULL for all.
    uint32_t depth;                 ///< Frames of each sample, the leaf included.
    bool by_address;                ///< Split the top of the call graph by address.
    bool wide_counters;             ///< In gmon files.
    bool zero_statistics;           ///< List those that are zero too.
    struct progress progress;       ///< Of reading and adding up; it hears of their end.
};

/// Write errors are left in the streams, for whoever closes them.
struct pmcstat_files {
    FILE *result;             ///< Unused for gmon files.
    FILE *map, *statistics;   ///< May be NULL.
    struct progress progress; ///< Of writing a call graph; it hears of the end.
};

/// Writes a line for each record, in file order. Damage becomes a warning. Of the options, it
/// takes the event names and the progress.
MUST_CHECK struct weft_error *pmcstat_dump(const struct pmclog *log,
                                           const struct pmcstat_options *options, FILE *file,
                                           struct warnings *warnings);

MUST_CHECK struct weft_error *pmcstat_analyse(const struct pmclog *log,
                                              const struct pmcstat_options *options,
                                              const struct pmcstat_files *files,
                                              struct warnings *warnings);

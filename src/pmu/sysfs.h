/// What Linux says, in sysfs and tracefs, about the things that count events.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "pmu/cpu_list.h"

struct pmu {
    const char *name;
    const char *folder;
    uint32_t type;
    bool is_core;   ///< It counts inside a CPU.
    bool is_uncore; ///< It counts for a whole package, and so for no thread.
    struct cpu_list cpus;
};

struct sysfs {
    const char *root;     ///< What stands for `/`: "" on this machine.
    const char *tracefs;  ///< NULL unless it is mounted and may be read.
    VEC(struct pmu) pmus; ///< By name.
    size_t core_kinds;    ///< 0 with no PMU, and more than 1 on a hybrid CPU.
    struct cpu_list online;
    struct arena arena; ///< Holds all strings, also those of events that were parsed.
};

/// Reads the list of PMUs under `root`. The caller frees `sysfs`, also on failure.
MUST_CHECK struct weft_error *sysfs_load(struct sysfs *sysfs, const char *root);

void sysfs_free(struct sysfs *sysfs);

/// NULL if there is none of that name.
const struct pmu *sysfs_find_pmu(const struct sysfs *sysfs, const char *name);

/// The start of a small file, without its last newline. Empty if it cannot be read.
struct sysfs_line {
    char text[4096]; ///< A page, which is the most that sysfs gives.
};

PRINTF_LIKE(1, 2) struct sysfs_line sysfs_read(const char *format, ...);

/// All of a file, for the caller to free. NULL if it cannot be read.
MUST_CHECK PRINTF_LIKE(1, 2) char *sysfs_read_whole(const char *format, ...);

/// A sorted list of names. A zeroed one is empty.
struct name_list {
    VEC(const char *) names;
    struct arena arena;
};

/// Adds the names in a folder, other than hidden ones. A folder that cannot be read has none.
MUST_CHECK PRINTF_LIKE(2, 3) struct weft_error *sysfs_list(struct name_list *list,
                                                           const char *format, ...);

void name_list_free(struct name_list *list);

/// The state of reading one bundle, and the parts that share it.
#pragma once

#include "base/map.h"
#include "formats/format.h"

struct bundle_module {
    uint32_t pid;
    const char *system_path, *file; ///< `file` may be NULL.
    uint64_t load_address;
    struct build_id build_id;
};

struct bundle_thread {
    uint32_t pid, tid;
    const char *stream; ///< Or NULL.
};

struct bundle_cpu {
    uint32_t id;
    const char *stream, *switches;
};

enum {
    KERNEL_PID = 1,
};

/// Its strings lie in `json`. Its CPU and clocks go straight to the trace.
struct description {
    struct json_object *json;
    VEC(uint32_t) pids;
    VEC(struct bundle_thread) threads;
    VEC(struct bundle_module) modules;
    VEC(struct bundle_cpu) cpus;
    struct map cpu_ids;
    bool is_per_cpu;
    const char *triple;
};

struct bundle_reader {
    struct builder *builder;
    struct weft_trace *trace;
    const struct input *archive; ///< The folder of the description, if that is in an archive.
    const char *path;            ///< Of the description.
    struct description description;
    struct map loaded;              ///< The files that have been read.
    uint64_t repeated;              ///< The bytes of those that were read again.
    VEC(struct module_copy) copies; ///< From the archive.
    struct map copy_ids;            ///< By path.
};

// description.c
MUST_CHECK struct weft_error *bundle_read_description(struct bundle_reader *r,
                                                      const struct input *file);
void description_free(struct description *description);

// files.c: `name` is a path as the description gives it.
/// Reads a whole file into memory that the caller frees.
MUST_CHECK struct weft_error *bundle_load(struct bundle_reader *r, const char *name, uint8_t **data,
                                          size_t *size);
/// Says where the copy of a module is. It need not exist.
MUST_CHECK struct weft_error *bundle_find_copy(struct bundle_reader *r, const char *name,
                                               struct module_copy *ret);

// switches.c
/// Reports the switches of all CPUs, and appends the listed processes' threads that they show.
MUST_CHECK struct weft_error *bundle_read_switches(struct bundle_reader *r);

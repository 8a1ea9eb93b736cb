/// What the parts of a bundle's writer share.
#pragma once

#include "base/buckets.h"
#include "base/strbuf.h"
#include "export/export.h"
#include "pt/pt.h"

/// A module, once its file has been sought.
struct saved_module {
    bool sought;
    const char *file; ///< Its copy in the bundle; NULL if there is none.
    struct build_id build_id;
    enum code_machine machine;
    uint64_t code_offset; ///< In the module, of its first code,
    uint64_t code_start;  ///< and how far that is loaded from its ELF header.
    uint64_t size;        ///< From the header to the end of the code.
};

enum fate {
    NOT_TRACED,
    LEFT_OUT,
    SAVED,
};

struct bundle {
    struct export_job *job;
    const struct weft_trace *trace;
    bool compact;
    enum fate *processes;         ///< By process.
    struct buckets threads;       ///< The indexes of traced threads, by process.
    struct buckets streams;       ///< Those that have no CPU, by thread.
    struct saved_module *modules; ///< By module.
    unsigned renamed;             ///< Files that could not have the name that they wanted.
    struct strbuf json;
    struct arena arena;
};

/// Writes a new file inside the bundle, whatever `name` holds, and gives its path from there: as
/// near to `name` as is safe and free.
MUST_CHECK struct weft_error *bundle_put(struct bundle *b, const char *name, const void *data,
                                         size_t size, const char **ret);

/// Adds a warning that the bundle is not quite the trace.
MUST_CHECK struct weft_error *bundle_warn(struct bundle *b, const char *remedy, const char *format,
                                          ...) PRINTF_LIKE(3, 4);

// Each of these writes some files, and adds the members that name them to the description.

/// "iptTrace", unless the thread has no stream of its own.
MUST_CHECK struct weft_error *bundle_add_thread_stream(struct bundle *b, uint32_t thread);
/// "cpus", if the streams are theirs.
MUST_CHECK struct weft_error *bundle_add_cpus(struct bundle *b);
/// "triple" and "modules".
MUST_CHECK struct weft_error *bundle_add_modules(struct bundle *b, uint32_t process);
/// "kernel".
MUST_CHECK struct weft_error *bundle_add_kernel(struct bundle *b);

/// Writes a trace in another tool's format. A new format is one file and one line in export.c.
#pragma once

#include "analysis/selection.h"
#include "base/progress.h"

/// One export, as its format's writer sees it.
struct export_job {
    const struct export_format *format;
    const struct weft_trace *trace;
    const struct weft_table_options *options; ///< Their callback is that of `progress`.
    struct selection selection;               ///< Made from the two. The writer may narrow it.
    bool waits;                               ///< They are written in place of the samples.
    bool embed_code;
    struct progress progress;
    unsigned steps;     ///< Calls of export_progress().
    uint64_t written;   ///< Bytes so far.
    const char *path;   ///< As the user named the output, for messages.
    FILE *file;         ///< Where a file is written. Its errors are checked afterwards.
    const char *folder; ///< Or else an empty folder, which is put in place afterwards.
    struct warnings warnings;
};

struct export_format {
    const char *name;
    const char *ending;          ///< Of an output's name that implies this format: ".otf2".
    const char *const *patterns; ///< Globs for other such names, and then NULL. May be NULL.
    bool is_folder;
    bool is_binary; ///< It is never written to a terminal.
    bool has_waits; ///< It can hold them in place of the samples.
    bool is_shared; ///< The folder holds many exports, so the writer adds to `path` by itself.
    unsigned skip;  ///< The parts of a trace (bits of enum weft_skip) that it never reads.
    /// Fails if this build or this machine cannot write the format. May be NULL.
    struct weft_error *(*check)(void);
    struct weft_error *(*write)(struct export_job *job);
};

/// The format at `index`, or NULL past the last one.
const struct export_format *export_format_at(size_t index);

/// Finds the format called `name`, or with no name the one that `path` implies, and does the
/// checks that need no trace.
MUST_CHECK struct weft_error *export_prepare(const char *name, const char *path,
                                             const struct export_format **ret);

/// Fails if the format cannot do what the options ask for.
MUST_CHECK struct weft_error *export_check_options(const struct export_format *format,
                                                   const struct weft_export_options *options);

/// Writes `path` whole or not at all. Both options structs must be whole.
MUST_CHECK struct weft_error *export_run(const struct export_format *format,
                                         const struct weft_trace *trace, const char *path,
                                         const struct weft_export_options *options);

/// Reports progress now and then, so a writer may call it for every item. It fails if the user
/// has cancelled.
MUST_CHECK static inline struct weft_error *
export_progress(struct export_job *job, const char *stage, uint64_t done, uint64_t total) {
    enum {
        STEPS_PER_REPORT = 4096,
    };
    return LIKELY(job->steps++ % STEPS_PER_REPORT)
               ? NULL
               : progress_report(&job->progress, stage, done, total);
}

/// Appends to the job's file.
MUST_CHECK struct weft_error *export_write(struct export_job *job, const void *bytes, size_t size);

/// The error for a write to the job's file that failed with this errno.
ERROR_RESULT struct weft_error *export_write_error(const struct export_job *job, int number);

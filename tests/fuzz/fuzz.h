/// A target feeds one parser any bytes, and then uses what it has made of them. libFuzzer drives
/// the targets through scripts/fuzz; the ordinary tests drive them with their seeds.
#pragma once

#include "base/cursor.h"
#include "base/strbuf.h"
#include "support/test.h"

/// Lies between the parts of an input that stands for several files.
#define FUZZ_SEPARATOR "\n--8<--\n"

enum {
    FUZZ_QUESTIONS = 80, ///< There are fewer, so some numbers only load the trace.
    FUZZ_NO_QUESTION = FUZZ_QUESTIONS,
    FUZZ_EVERY_QUESTION,
};

struct fuzz_job {
    struct cursor input;
    FILE *out;     ///< Takes all results, warnings and refusals.
    unsigned jobs; ///< For loading a trace.
    /// Which one of the tables, exports and so on to ask a trace for; or FUZZ_EVERY_QUESTION.
    size_t question;
    void (*announce)(size_t question); ///< Told before each that is asked. May be NULL.
    bool is_seed;                      ///< The input is sound, and so a refusal is a fault.
};

struct fuzz_seeds {
    VEC(struct strbuf) list;
};

struct fuzz_target {
    const char *name;
    /// Writes sound inputs, and whatever `run` needs beside them. It must be called first.
    void (*seed)(struct fuzz_seeds *seeds);
    /// Bad input is no failure. This fails only when memory runs out.
    struct weft_error *(*run)(const struct fuzz_job *job);
    const char *programs; ///< Those that `seed` needs, separated by spaces; or NULL.
};

extern const struct fuzz_target perf_target, ctf_streams_target, ctf_metadata_target, etl_target,
    pmclog_target, perfstat_target, pt_target, flags_target, symbols_target, windows_target;

/// Ends with NULL.
extern const struct fuzz_target *const fuzz_targets[];

// Seeds ------------------------------------------------------------------------------------------

/// Appends an empty seed, which is valid until the next one is added.
struct strbuf *seed_new(struct fuzz_seeds *seeds);

/// The same, starting with the byte by which its target tells kinds of input apart.
struct strbuf *seed_of_kind(struct fuzz_seeds *seeds, unsigned kind);

void fuzz_seeds_free(struct fuzz_seeds *seeds);

// Running ----------------------------------------------------------------------------------------

struct fuzz_path {
    char text[512];
};

/// The path of a name in the scratch folder.
PRINTF_LIKE(1, 2) struct fuzz_path fuzz_path(const char *format, ...);

/// Replaces a file, in a folder that exists. With no bytes, the file is removed.
void fuzz_write(const char *path, struct cursor bytes);

/// Splits off the bytes up to the next FUZZ_SEPARATOR, or all that are left.
struct cursor fuzz_next_part(struct cursor *input);

/// A string of the bytes, which the caller frees; or NULL.
MUST_CHECK char *fuzz_text(struct cursor bytes);

static inline bool fuzz_asks(const struct fuzz_job *job, size_t question) {
    bool asks = job->question == FUZZ_EVERY_QUESTION || job->question == question;
    if (asks && job->announce)
        job->announce(question);
    return asks;
}

/// Writes a refusal to the job's output and frees it. Running out of memory is handed back.
MUST_CHECK struct weft_error *fuzz_report(const struct fuzz_job *job, struct weft_error *error);

/// Fails if a seed was of no use to its parser: it would lead a fuzzer nowhere.
#define assert_seed_served(job, served) assert_true(!(job)->is_seed || (served))

/// Writes a table in `format`, or its refusal.
MUST_CHECK struct weft_error *fuzz_table(const struct fuzz_job *job, const struct weft_trace *trace,
                                         const char *name, const struct weft_table_options *options,
                                         const char *format);

/// Loads a trace, and runs analyses and exports on it. Its modules are looked for in `sysroot`,
/// or with NULL in a folder that has none.
MUST_CHECK struct weft_error *fuzz_trace(const struct fuzz_job *job, const char *path,
                                         const char *sysroot);

/// The same for a trace that is the job's input as one file.
MUST_CHECK struct weft_error *fuzz_trace_file(const struct fuzz_job *job);

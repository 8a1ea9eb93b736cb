/// Runs one analysis, and says what it could not use.
#include "compat/pmcstat/profile.h"

#include <inttypes.h>

enum {
    MOST_FILE_WARNINGS = 4,
};

static void write_statistics(const struct pmc_profile *p, FILE *file) {
    static const char *const labels[STATISTICS] = {"#exec/a.out",
                                                   "#exec/elf",
                                                   "#exec/unknown",
                                                   "#exec handling errors",
                                                   "#samples/total",
                                                   "#samples/unclaimed",
                                                   "#samples/unknown-object",
                                                   "#samples/unknown-function",
                                                   "#callchain/dubious-frames"};
    (void)fputs("CONVERSION STATISTICS:\n", file);
    for (size_t i = 0; i < STATISTICS; i++) {
        if (p->statistics[i] || p->options->zero_statistics)
            (void)fprintf(file, " %-40s %" PRIu64 "\n", labels[i], p->statistics[i]);
    }
}

static struct weft_error *warn_of_files(const struct pmc_profile *p, struct warnings *warnings) {
    size_t missing = 0;
    for (size_t id = 0; id < p->paths.count; id++) {
        if (!p->paths.items[id] || !p->code->modules.items[id]->is_guess ||
            ++missing > MOST_FILE_WARNINGS)
            continue;
        struct error_context context = {
            .file = p->paths.items[id],
            .remedy = "give -r a folder that holds the traced machine's files"};
        TRY(warnings_add(warnings, error_create(WEFT_ERROR_SYMBOLS, &context,
                                                "no usable file, so it has no names, and which "
                                                "addresses are its own is a guess")));
    }
    if (missing <= MOST_FILE_WARNINGS)
        return NULL;
    return warnings_add(warnings,
                        error_create(WEFT_ERROR_SYMBOLS, NULL, "%zu more files are missing",
                                     missing - MOST_FILE_WARNINGS));
}

/// The statistics have no line for these, and they may have been samples.
static struct weft_error *warn_of_unknown_records(const struct pmc_profile *p,
                                                  struct warnings *warnings) {
    uint64_t count = trace_loss_count(p->trace, LOSS_UNKNOWN_RECORD);
    if (!count)
        return NULL;
    struct error_context context = {.file = p->log->input->path,
                                    .remedy = "with no analysis, weft pmcstat lists them"};
    return warnings_add(warnings,
                        error_create(WEFT_ERROR_UNSUPPORTED, &context,
                                     "records of unknown type were skipped: %" PRIu64, count));
}

static struct weft_error *collect_warnings(struct pmc_profile *p, struct warnings *warnings) {
    struct warnings *own = &p->trace->warnings;
    for (size_t i = 0; i < own->list.count; i++)
        TRY(warnings_add(warnings, TAKE(own->list.items[i])));
    TRY(warn_of_unknown_records(p, warnings));
    if (!p->counts.count && p->statistics[SAMPLES_TOTAL]) {
        struct error_context context = {
            .file = p->log->input->path,
            .remedy = "'weft threads --idle' lists the threads that have samples"};
        TRY(warnings_add(warnings, error_create(WEFT_ERROR_NO_DATA, &context,
                                                "no selected sample lies in a known file")));
    }
    return warn_of_files(p, warnings);
}

struct weft_error *pmcstat_analyse(const struct pmclog *log, const struct pmcstat_options *options,
                                   const struct pmcstat_files *files, struct warnings *warnings) {
    if (options->tid != NO_ID && log->layout == PMCLOG_A)
        return error_create(
            WEFT_ERROR_NO_DATA,
            &(struct error_context){.file = log->input->path,
                                    .remedy = "select a whole process with 'weft tree --pid'"},
            "-L and -i cannot work: " PMCLOG_WHY_NO_TIDS);
    AUTO(pmc_profile_free) struct pmc_profile p = {log, options, files->result};
    TRY(pmc_profile_read(&p));
    if (options->analysis == PMCSTAT_CALL_GRAPH)
        TRY(write_call_graph(&p, &files->progress));
    if (options->analysis == PMCSTAT_CALLGRIND)
        TRY(write_callgrind(&p));
    if (options->analysis == PMCSTAT_GMON || files->map)
        TRY(write_gmon(&p, options->analysis == PMCSTAT_GMON, files->map));
    if (files->statistics)
        write_statistics(&p, files->statistics);
    return collect_warnings(&p, warnings);
}

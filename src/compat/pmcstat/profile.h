/// A log's samples as pmcstat sees them: by PMC, with raw symbols, and with return addresses
/// looked up as they are. Every name here is escaped, and safe to print.
#pragma once

#include "compat/pmcstat/pmcstat.h"
#include "formats/pmclog/pmclog.h"

/// A symbol, or else a single address that no symbol covers.
struct routine {
    uint32_t module;
    struct code_range range;
    const char *name; ///< With no symbol, the address.
    bool has_symbol;
};

/// An address in a module.
struct site {
    uint64_t address; ///< As linked.
    uint32_t routine;
};

struct chain_count {
    uint32_t stack, pmc;
    uint64_t samples;
};

enum statistic {
    EXEC_AOUT,
    EXEC_ELF,
    EXEC_UNKNOWN,
    EXEC_ERRORS,
    SAMPLES_TOTAL,
    SAMPLES_UNCLAIMED,
    UNKNOWN_OBJECT,
    UNKNOWN_FUNCTION,
    DUBIOUS_FRAMES,
    STATISTICS,
};

struct pmc_profile {
    const struct pmclog *log;
    const struct pmcstat_options *options;
    FILE *file;
    const struct code *code;
    struct weft_trace *trace; ///< NULL while the log is being read.

    VEC(const char *) pmcs; ///< Their names, in order of allocation.
    /// The selected samples whose own address is in a module.
    VEC(struct chain_count) counts;
    uint64_t statistics[STATISTICS];

    VEC(struct routine) routines;
    VEC(struct site) sites;
    VEC(const char *) paths; ///< By module, under the root. Set for those that have a routine.
    VEC(uint32_t) chain;     ///< The sites that pmc_profile_walk() found, the leaf first.

    struct map count_ids, routine_ids;
    struct series site_ids; ///< By frame, twice: as a leaf, and as a return address.
    struct arena strings;
};

/// Reads the log. Set the first three fields and zero the rest; free the profile also on failure.
MUST_CHECK struct weft_error *pmc_profile_read(struct pmc_profile *p);

void pmc_profile_free(struct pmc_profile *p);

/// An escaped copy that lives as long as the profile, or NULL if memory ran out.
const char *pmc_profile_escape(struct pmc_profile *p, const char *text);

/// The site of a stack's innermost frame, or NO_ID if that is in no module.
MUST_CHECK struct weft_error *pmc_profile_site(struct pmc_profile *p, uint32_t stack, bool is_leaf,
                                               uint32_t *ret);

/// Fills `chain` for one of `counts`, and reports progress. A frame that is in no module is left
/// out, but uses up depth.
MUST_CHECK struct weft_error *pmc_profile_walk(struct pmc_profile *p,
                                               const struct chain_count *count);

/// The innermost place at an address, or an empty one. Its strings are not escaped.
MUST_CHECK struct weft_error *pmc_profile_place(const struct pmc_profile *p, uint32_t module,
                                                uint64_t address, struct code_place *ret);

/// The routine of the site at a position of `chain`.
static inline uint32_t chain_routine(const struct pmc_profile *p, size_t position) {
    return p->sites.items[p->chain.items[position]].routine;
}

/// Writes what -m or -a has for one sample.
MUST_CHECK struct weft_error *write_listing(struct pmc_profile *p,
                                            const struct pmclog_sample *sample);

MUST_CHECK struct weft_error *write_call_graph(struct pmc_profile *p,
                                               const struct progress *writing);
MUST_CHECK struct weft_error *write_callgrind(struct pmc_profile *p);

/// Writes the gmon files if `write_files` is set, and their list to `map` unless that is NULL.
MUST_CHECK struct weft_error *write_gmon(struct pmc_profile *p, bool write_files, FILE *map);

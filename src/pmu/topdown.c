/// The top-down shares, and their formulas as C, in which what is unknown is NaN.
#include "pmu/topdown.h"

#include "pmu/topdown_formulas.h"

#include <math.h>

const struct share_description share_descriptions[SHARES] = {
    {"frontend_bound", "frontend", "slots for which no instruction had been fetched and decoded",
     "the core is starved of instructions, usually by hot code that outgrows the instruction "
     "caches"},
    {"bad_speculation", "bad_spec", "slots spent on work that was thrown away",
     "work is being thrown away, usually after branches that depend on unpredictable data"},
    {"retiring", "retiring", "slots that did useful work",
     "the core is busy with useful work, so gains usually come from fewer or wider instructions"},
    {"backend_bound", "backend", "slots that the execution units or memory could not take",
     "instructions are waiting, usually for loads that miss the caches, or else for each other"},
    {"smt_contention", "smt", "slots that went to the other thread of the core",
     "the core's other thread takes the slots, so a core of its own would usually help"},
    {"fetch_latency", "fetch_lat", "of frontend_bound: cycles in which nothing was delivered",
     "fetching stalls outright, usually on instruction cache or TLB misses and on taken branches"},
    {"fetch_bandwidth", "fetch_bw", "of frontend_bound: cycles in which too little was delivered",
     "decoding cannot keep up, usually because hot code does not fit the micro-op cache"},
    {"branch_mispredicts", "mispredict", "of bad_speculation: after mispredicted branches",
     "branches are mispredicted, usually because they depend on unpredictable data"},
    {"machine_clears", "clears", "of bad_speculation: after other flushes of the pipeline",
     "the pipeline is flushed, usually by threads that write to the same cache lines"},
    {"heavy_operations", "heavy", "of retiring: instructions of several micro-ops, and microcode",
     "microcode does the work, usually for string instructions, gathers or denormal numbers"},
    {"light_operations", "light", "of retiring: instructions of one micro-op",
     "simple instructions retire quickly, so gains usually come from fewer or wider ones"},
    {"memory_bound", "memory", "of backend_bound: waiting for loads and stores",
     "instructions wait for data, usually because the working set misses the caches"},
    {"core_bound", "core", "of backend_bound: waiting for execution units or earlier results",
     "instructions wait for each other, usually in long chains of dependencies or divisions"},
};

// Unlike fmin() and fmax(), these keep a NaN. The formulas' second values are never one.

static double min(double a, double b) {
    return a > b ? b : a;
}

static double max(double a, double b) {
    return a < b ? b : a;
}

static double coalesce(double a, double b) {
    return isnan(a) ? b : a;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

struct shares shares_unknown(void) {
    struct shares shares = {.slots = NAN};
    for (size_t i = 0; i < SHARES; i++)
        shares.percent[i] = NAN;
    return shares;
}

/// Rounding to a millionth keeps the noise of subtraction out of comparisons such as "> 60".
static double to_percent(double fraction) {
    const double steps = 1e6;
    return isnan(fraction) ? NAN : (double)(uint64_t)(100 * steps * CLAMP(fraction) + 0.5) / steps;
}

#define LET(name, value) name = (value);
#define RATIO ratio
#define ONLY_ZERO(value) ((value) == 0 ? 0 : NAN)

#define READ_TERM(term, name)                                                                      \
    const double name = counts[term] == UNKNOWN ? NAN : (double)counts[term];
#define READ_CONSTANT(name) const double name = model->name;
#define DECLARE(name) double name = NAN;
#define DECLARE_SHARE(share, name) DECLARE(name)
#define APPLY(formula, steps)                                                                      \
    case formula:                                                                                  \
        steps break;
#define STORE(share, name) result.percent[share] = to_percent(name);

struct shares topdown_compute(const struct topdown_model *model, const uint64_t counts[TERMS]) {
    EACH_TERM(READ_TERM)
    EACH_CONSTANT(READ_CONSTANT)
    EACH_SHARE(DECLARE_SHARE)
    EACH_OTHER_VARIABLE(DECLARE)
    switch (model->formula) { EACH_FORMULA(APPLY) }
    LAST_STEPS
    struct shares result = {.slots = slots};
    EACH_SHARE(STORE)
    return result;
}

void shares_merge(struct shares *total, const struct shares *part) {
    if (!(total->slots > 0)) {
        *total = isnan(part->slots) ? *total : *part;
    } else if (part->slots > 0) {
        double slots = total->slots + part->slots;
        for (size_t i = 0; i < SHARES; i++)
            total->percent[i] = to_percent(
                (total->percent[i] * total->slots + part->percent[i] * part->slots) / slots / 100);
        total->slots = slots;
    }
}

#include "analysis/wait_sites.h"

#include <inttypes.h>

/// The libraries through which every program waits, by the start of their names.
static const char *const system_libraries[] = {
    "libc.so", "libc-", "libpthread", "libthr.",     "libstdc++", "libc++",  "libgomp",
    "ld-",     "[vdso", "ntdll.",     "kernelbase.", "kernel32.", "win32u.", "wow64",
};

/// The kernel's own way into the scheduler, and the tracer's, by a part of their names.
static const char *const scheduler_functions[] = {"schedule", "sched_switch",      "perf_",
                                                  "lttng",    "stack_trace",       "SwapContext",
                                                  "KiSwap",   "KiCommitThreadWait"};

/// Each says more than the one before.
enum telling {
    SCHEDULER,
    KERNEL,
    SYSTEM_LIBRARY,
    PROGRAM,
};

struct weft_error *wait_sites_init(struct wait_sites *sites, const struct weft_trace *trace) {
    sites->code = &trace->code;
    const struct samples *samples = &trace->samples;
    const struct executions *all = &trace->executions;
    AUTO(series_free) struct series at_end = {0};
    for (uint32_t id = 0; id < samples->stack.count; id++) {
        uint32_t execution = series_id(&samples->execution, id);
        if (execution == NO_ID ||
            !trace->sources.items[series_id(&samples->source, id)].at_switch ||
            !(series_get(&samples->flags, id) & SAMPLE_HAS_CHAIN))
            continue;
        // Linux takes the stack as the thread leaves its CPU, and Windows as it comes back.
        uint64_t time = series_get(&samples->time, id);
        bool at_start =
            time == series_get(&all->start, execution) && time != series_get(&all->end, execution);
        TRY_ALLOC(series_set(at_start ? &sites->stacks : &at_end, execution,
                             series_get(&samples->stack, id)));
    }
    for (uint32_t id = 0; at_end.count && id < all->count; id++) {
        uint64_t stack = series_get(&at_end, series_id(&all->previous, id));
        if (stack != UNKNOWN)
            TRY_ALLOC(series_set(&sites->stacks, id, stack));
    }
    return NULL;
}

static enum telling how_telling(const struct code *code, struct walk at) {
    const struct function *function = &code->functions.items[code->places.items[at.place].function];
    if (function->module == NO_ID)
        return SCHEDULER;
    const struct module *module = code->modules.items[function->module];
    if (module->in_kernel) {
        for (size_t i = 0; function->name && i < COUNT_OF(scheduler_functions); i++) {
            if (strstr(function->name, scheduler_functions[i]))
                return SCHEDULER;
        }
        return KERNEL;
    }
    for (size_t i = 0; i < COUNT_OF(system_libraries); i++) {
        if (strncasecmp(module->name, system_libraries[i], strlen(system_libraries[i])) == 0)
            return SYSTEM_LIBRARY;
    }
    // Locks and queues of the C++ and Rust libraries are compiled into the program.
    bool is_runtime = function->name && (starts_with(function->name, "std::") ||
                                         starts_with(function->name, "__gthread"));
    return is_runtime ? SYSTEM_LIBRARY : PROGRAM;
}

struct weft_error *wait_place(struct wait_sites *sites, uint32_t stack, uint32_t *ret) {
    *ret = series_id(&sites->places, stack);
    if (*ret != NO_ID)
        return NULL;
    struct walk at = walk_start(sites->code, stack);
    enum telling best = SCHEDULER;
    for (*ret = at.place; at.place != NO_ID && best != PROGRAM; walk_next(sites->code, &at)) {
        enum telling telling = how_telling(sites->code, at);
        if (telling > best) {
            best = telling;
            *ret = at.place;
        }
    }
    TRY_ALLOC(series_set(&sites->places, stack, *ret));
    return NULL;
}

void wait_sites_free(struct wait_sites *sites) {
    series_free(&sites->stacks);
    series_free(&sites->places);
}

struct weft_error *warn_of_unseen_waits(struct warnings *warnings, uint64_t count) {
    if (!count)
        return NULL;
    return warnings_add(
        warnings, error_create(WEFT_ERROR_INEXACT, NULL,
                               "%" PRIu64 " %s left out: switches went unrecorded during %s", count,
                               count == 1 ? "wait is" : "waits are", count == 1 ? "it" : "them"));
}

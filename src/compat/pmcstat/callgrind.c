/// -F: each function's own samples and those of its calls, in Callgrind's format.
#include "compat/pmcstat/profile.h"

#include <ctype.h>
#include <inttypes.h>

/// One line of costs: a site in a routine, or a call that the routine makes.
struct entry {
    uint32_t owner;  ///< The routine plus one; 0 is the root.
    uint32_t target; ///< A site, or the routine that is called.
    bool is_call;
    uint32_t id;       ///< In order of appearance.
    size_t last_count; ///< The chain that it was last charged for, plus one.
    uint64_t samples;
};

struct calls {
    struct pmc_profile *profile;
    VEC(struct entry) entries;
    struct map entry_ids;
    struct map cost_ids; ///< (entry, PMC) to an index of `costs`.
    VEC(uint64_t) costs;
    uint64_t *totals; ///< By PMC.
};

static void calls_free(struct calls *calls) {
    vec_free(&calls->entries);
    map_free(&calls->entry_ids);
    map_free(&calls->cost_ids);
    vec_free(&calls->costs);
    free(calls->totals);
}

/// A recursive chain is charged to a call only once.
static struct weft_error *charge(struct calls *calls, struct entry wanted, size_t index) {
    const struct chain_count *count = &calls->profile->counts.items[index];
    wanted.id =
        map_intern(&calls->entry_ids, key_of_pair(wanted.owner, wanted.target), wanted.is_call);
    TRY_ALLOC(wanted.id != NO_ID &&
              (wanted.id < calls->entries.count || vec_push(&calls->entries, wanted)));
    struct entry *entry = &calls->entries.items[wanted.id];
    if (entry->last_count == index + 1)
        return NULL;
    entry->last_count = index + 1;
    entry->samples += count->samples;
    uint32_t cost = map_intern(&calls->cost_ids, wanted.id, count->pmc);
    TRY_ALLOC(cost != NO_ID && vec_extend(&calls->costs, (size_t)cost + 1));
    calls->costs.items[cost] += count->samples;
    return NULL;
}

static struct weft_error *add_chain(struct calls *calls, size_t index) {
    struct pmc_profile *p = calls->profile;
    const struct chain_count *count = &p->counts.items[index];
    TRY(pmc_profile_walk(p, count));
    calls->totals[count->pmc] += count->samples;
    uint32_t caller = 0;
    for (size_t i = p->chain.count; i-- > 0;) {
        uint32_t routine = chain_routine(p, i);
        TRY(charge(calls, (struct entry){caller, routine, true}, index));
        if (!p->routines.items[routine].has_symbol)
            p->statistics[UNKNOWN_FUNCTION] += count->samples;
        caller = routine + 1;
    }
    return charge(calls, (struct entry){caller, p->chain.items[0], false}, index);
}

/// By owner, whose sites come before its calls.
static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->owner != b->owner)
        return COMPARE(a->owner, b->owner);
    return a->is_call != b->is_call ? COMPARE(a->is_call, b->is_call) : COMPARE(a->id, b->id);
}

/// `id` is NO_ID for a line of zeros.
static void write_costs(const struct calls *calls, uint64_t address, uint32_t line, uint32_t id) {
    FILE *file = calls->profile->file;
    (void)fprintf(file, "0x%" PRIx64 " %u", address, line);
    for (uint32_t pmc = 0; pmc < calls->profile->pmcs.count; pmc++) {
        uint32_t cost = map_get(&calls->cost_ids, id, pmc);
        (void)fprintf(file, " %" PRIu64, cost == NO_ID ? 0 : calls->costs.items[cost]);
    }
    (void)fputc('\n', file);
}

static void write_header(const struct calls *calls) {
    const struct pmc_profile *p = calls->profile;
    (void)fputs("version: 1\ncreator: pmcstat\npositions: instr line\nevents:", p->file);
    for (size_t pmc = 0; pmc < p->pmcs.count; pmc++) {
        (void)fputc(' ', p->file);
        for (const char *c = p->pmcs.items[pmc]; *c; c++)
            (void)fputc(isalnum((unsigned char)*c) ? *c : '_', p->file);
        (void)fprintf(p->file, "_%zu", pmc);
    }
    (void)fputs("\nsummary:", p->file);
    for (size_t pmc = 0; pmc < calls->profile->pmcs.count; pmc++)
        (void)fprintf(p->file, " %" PRIu64, calls->totals[pmc]);
    (void)fputs("\nfl=???\nfn=root\n", p->file);
    write_costs(calls, 0, 1, NO_ID);
}

/// Writes a routine's object, file and name, and gives its first line.
static struct weft_error *write_names(struct pmc_profile *p, const struct routine *routine,
                                      bool is_callee, uint32_t *line) {
    struct code_place place;
    TRY(pmc_profile_place(p, routine->module, routine->range.start, &place));
    const char *file = pmc_profile_escape(p, place.file ? place.file : "???");
    TRY_ALLOC(file);
    const char *mark = is_callee ? "c" : "";
    (void)fprintf(p->file, "%sob=%s\n%s=%s\n%sfn=%s\n", mark, p->paths.items[routine->module],
                  is_callee ? "cfi" : "fl", file, mark, routine->name);
    *line = place.line;
    return NULL;
}

/// `start` and `line` are those of the entry's owner.
static struct weft_error *write_entry(const struct calls *calls, const struct entry *entry,
                                      uint64_t start, uint32_t line) {
    struct pmc_profile *p = calls->profile;
    if (!entry->is_call) {
        const struct site *site = &p->sites.items[entry->target];
        struct code_place place;
        TRY(pmc_profile_place(p, p->routines.items[site->routine].module, site->address, &place));
        write_costs(calls, site->address, place.line, entry->id);
        return NULL;
    }
    const struct routine *callee = &p->routines.items[entry->target];
    uint32_t callee_line = 0;
    TRY(write_names(p, callee, true, &callee_line));
    (void)fprintf(p->file, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", entry->samples,
                  callee->range.start, callee_line);
    write_costs(calls, start, line, entry->id);
    return NULL;
}

/// Goes breadth first from the root. `first` is, by owner, where its entries start.
static struct weft_error *write_routines(const struct calls *calls, const size_t *first) {
    struct pmc_profile *p = calls->profile;
    AUTO_FREE bool *queued = array_new(p->routines.count, sizeof *queued);
    AUTO_VEC(uint32_t) queue = {0};
    TRY_ALLOC(queued && vec_push(&queue, 0));
    for (size_t next = 0; next < queue.count; next++) {
        uint32_t owner = queue.items[next];
        uint64_t start = owner ? p->routines.items[owner - 1].range.start : 0;
        uint32_t line = 0;
        if (owner)
            TRY(write_names(p, &p->routines.items[owner - 1], false, &line));
        for (size_t i = first[owner]; i < calls->entries.count; i++) {
            const struct entry *entry = &calls->entries.items[i];
            if (entry->owner != owner)
                break;
            if (owner && i == first[owner] && entry->is_call)
                write_costs(calls, start, line, NO_ID);
            TRY(write_entry(calls, entry, start, line));
            if (entry->is_call && !queued[entry->target]) {
                queued[entry->target] = true;
                TRY_ALLOC(vec_push(&queue, entry->target + 1));
            }
        }
    }
    return NULL;
}

struct weft_error *write_callgrind(struct pmc_profile *p) {
    AUTO(calls_free) struct calls calls = {.profile = p};
    TRY_ALLOC(calls.totals = array_new(p->pmcs.count, sizeof *calls.totals));
    for (size_t i = 0; i < p->counts.count; i++)
        TRY(add_chain(&calls, i));
    vec_sort(&calls.entries, compare_entries);
    AUTO_FREE size_t *first = array_new(p->routines.count + 1, sizeof *first);
    TRY_ALLOC(first);
    for (size_t i = calls.entries.count; i-- > 0;)
        first[calls.entries.items[i].owner] = i;
    write_header(&calls);
    return write_routines(&calls, first);
}

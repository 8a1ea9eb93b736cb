/// -g and -M: a histogram and arcs for each event and module, in BSD's gmon format.
#include "base/outfile.h"
#include "compat/pmcstat/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum {
    GMON_VERSION = 0x51879,
    MOST_BUCKETS = 1 << 27, ///< Their size has to fit 31 bits.
};

enum hit_kind {
    HIT_BUCKET,
    HIT_ARC,
    HIT_PMC, ///< All samples of one PMC in one module, for the list.
};

struct hit {
    uint32_t event; ///< The first PMC of that name, so that those of all CPUs share a file.
    uint32_t module;
    enum hit_kind kind;
    uint64_t from, to; ///< A sampled address; a caller and a callee; or a PMC.
    uint64_t samples;
};

struct gmon {
    struct pmc_profile *profile;
    VEC(struct hit) hits;
    struct map hit_ids;
    uint32_t *events;        ///< By PMC.
    VEC(const char *) names; ///< By module, of its files; NULL if its own was not found.
};

static void gmon_free(struct gmon *gmon) {
    vec_free(&gmon->hits);
    map_free(&gmon->hit_ids);
    free(gmon->events);
    vec_free(&gmon->names);
}

/// `key` tells the hit from all others of its kind and event.
static struct weft_error *add_hit(struct gmon *gmon, uint64_t key, struct hit hit) {
    uint32_t id = map_intern(&gmon->hit_ids, key, hit.event << 2 | hit.kind);
    TRY_ALLOC(id != NO_ID);
    if (id < gmon->hits.count)
        gmon->hits.items[id].samples += hit.samples;
    else
        TRY_ALLOC(vec_push(&gmon->hits, hit));
    return NULL;
}

static struct weft_error *add_chain(struct gmon *gmon, const struct chain_count *count) {
    struct pmc_profile *p = gmon->profile;
    TRY(pmc_profile_walk(p, count));
    uint32_t event = gmon->events[count->pmc];
    uint32_t leaf = p->chain.items[0];
    uint32_t module = p->routines.items[chain_routine(p, 0)].module;
    TRY(add_hit(
        gmon, leaf,
        (struct hit){event, module, HIT_BUCKET, p->sites.items[leaf].address, 0, count->samples}));
    TRY(add_hit(gmon, key_of_pair(module, count->pmc),
                (struct hit){0, module, HIT_PMC, count->pmc, 0, count->samples}));
    for (size_t i = 1; i < p->chain.count; i++) {
        const struct routine *caller = &p->routines.items[chain_routine(p, i)];
        const struct routine *callee = &p->routines.items[chain_routine(p, i - 1)];
        if (caller->module == callee->module)
            TRY(add_hit(gmon, key_of_pair(chain_routine(p, i), chain_routine(p, i - 1)),
                        (struct hit){event, caller->module, HIT_ARC, caller->range.start,
                                     callee->range.start, count->samples}));
    }
    return NULL;
}

static int compare_hits(const void *left, const void *right) {
    const struct hit *a = left;
    const struct hit *b = right;
    const uint64_t keys[][2] = {{a->module, b->module}, {a->kind == HIT_PMC, b->kind == HIT_PMC},
                                {a->event, b->event},   {a->kind, b->kind},
                                {a->from, b->from},     {a->to, b->to}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(keys) && keys[i][0] == keys[i][1])
        i++;
    return COMPARE(keys[i][0], keys[i][1]);
}

/// A name from the log, made fit to be one part of a path.
static const char *file_name(struct pmc_profile *p, const char *name) {
    char *copy = arena_copy(&p->strings, name, strlen(name));
    for (char *c = copy; c && *c; c++) {
        if (*c == '/' || (c == copy && *c == '.'))
            *c = '_';
    }
    return copy;
}

static bool find_layout(const struct pmc_profile *p, size_t module, struct image_layout *ret) {
    const struct module_symbols *symbols = p->code->modules.items[module]->symbols;
    return symbols && symbols_image_layout(symbols, ret);
}

static struct weft_error *choose_names(struct gmon *gmon) {
    struct pmc_profile *p = gmon->profile;
    AUTO(strpool_free) struct strpool pool = {0};
    AUTO(map_free) struct map firsts = {0};
    for (uint32_t pmc = 0; pmc < p->pmcs.count; pmc++) {
        const char *name = strpool_intern(&pool, text_of(p->pmcs.items[pmc]));
        uint32_t first = MIN(pmc, map_get(&firsts, (uintptr_t)name, 0));
        TRY_ALLOC(name && map_put(&firsts, (uintptr_t)name, 0, first));
        gmon->events[pmc] = first;
    }
    AUTO(map_free) struct map clashes = {0};
    TRY_ALLOC(vec_extend(&gmon->names, p->code->modules.count));
    for (size_t id = 0; id < gmon->names.count; id++) {
        struct image_layout layout;
        if (!find_layout(p, id, &layout))
            continue;
        const char *name = pmc_profile_escape(p, p->code->modules.items[id]->name);
        TRY_ALLOC(name && (name = file_name(p, name)) &&
                  (name = strpool_intern(&pool, text_of(name))));
        uint32_t clash = map_get(&clashes, (uintptr_t)name, 0) + 1;
        TRY_ALLOC(map_put(&clashes, (uintptr_t)name, 0, clash));
        gmon->names.items[id] = clash ? arena_printf(&p->strings, "%s~%03u.gmon", name, clash)
                                      : arena_printf(&p->strings, "%s.gmon", name);
        TRY_ALLOC(gmon->names.items[id]);
    }
    return NULL;
}

/// In the byte order of the traced machine, whose gprof reads it.
static void put_number(const struct pmclog *log, FILE *file, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        (void)fputc((uint8_t)(value >> 8 * (log->big_endian ? size - 1 - i : i)), file);
}

/// `hit` up to `end` are those of one event and one module.
static struct weft_error *write_contents(const struct pmc_profile *p, FILE *file,
                                         const struct hit *hit, const struct hit *end) {
    const struct pmclog *log = p->log;
    struct image_layout layout = {0};
    find_layout(p, hit->module, &layout);
    unsigned width = p->options->wide_counters ? 8 : 2;
    unsigned span = log->word == 8 ? 16 : 4;
    uint64_t buckets = (layout.code.end - layout.code.start - 1) / span + 1;
    if (buckets > MOST_BUCKETS)
        return error_create(WEFT_ERROR_LIMIT, NULL, "%s has too much code for a gmon file",
                            p->paths.items[hit->module]);
    put_number(log, file, layout.code.start, log->word);
    put_number(log, file, layout.code.end, log->word);
    const uint64_t fields[] = {2 * log->word + 24 + buckets * width,
                               GMON_VERSION,
                               0,
                               p->options->wide_counters ? 64 : 0,
                               0,
                               0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put_number(log, file, fields[i], 4);

    for (uint64_t bucket = 0; bucket < buckets; bucket++) {
        uint64_t samples = 0;
        for (; hit < end && hit->kind == HIT_BUCKET &&
               (hit->from - layout.code.start) / span == bucket;
             hit++)
            samples += hit->samples;
        put_number(log, file, width == 2 ? MIN(samples, UINT16_MAX) : samples, width);
    }
    for (; hit < end; hit++) {
        put_number(log, file, hit->from, log->word);
        put_number(log, file, hit->to, log->word);
        put_number(log, file, hit->samples, log->word);
    }
    return NULL;
}

static struct weft_error *write_file(const struct gmon *gmon, const struct hit *first,
                                     const struct hit *end) {
    struct pmc_profile *p = gmon->profile;
    const char *event = file_name(p, p->pmcs.items[first->event]);
    TRY_ALLOC(event);
    const char *folder = arena_printf(&p->strings, "%s/%s", p->options->gmon_dir, event);
    TRY_ALLOC(folder);
    const char *path = arena_printf(&p->strings, "%s/%s", folder, gmon->names.items[first->module]);
    TRY_ALLOC(path);
    if (mkdir(folder, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
        return error_system(errno, folder, "make this folder");
    AUTO(outfile_close) struct outfile outfile = {0};
    TRY(outfile_open(&outfile, path));
    TRY(write_contents(p, outfile.file, first, end));
    return outfile_commit(&outfile);
}

static struct weft_error *write_all_files(const struct gmon *gmon) {
    const struct hit *hits = gmon->hits.items;
    for (size_t first = 0, end = 0; first < gmon->hits.count; first = end) {
        while (end < gmon->hits.count && hits[end].module == hits[first].module &&
               hits[end].event == hits[first].event &&
               (hits[end].kind == HIT_PMC) == (hits[first].kind == HIT_PMC))
            end++;
        if (hits[first].kind != HIT_PMC && gmon->names.items[hits[first].module])
            TRY(write_file(gmon, &hits[first], &hits[end]));
    }
    return NULL;
}

static struct weft_error *write_map(const struct gmon *gmon, FILE *file) {
    struct pmc_profile *p = gmon->profile;
    (void)fputs("MAP:\n", file);
    size_t next = 0;
    for (uint32_t module = 0; module < gmon->names.count; module++) {
        const char *name = gmon->names.items[module];
        const char *path = pmc_profile_escape(p, p->code->modules.items[module]->identity.path);
        TRY_ALLOC(path);
        if (p->log->layout != PMCLOG_D && starts_with(path, "/boot/")) // As the log has it.
            path = path_base(path);
        if (name)
            (void)fprintf(file, " \"%s\" => \"%s\"", path, name);
        for (; next < gmon->hits.count && gmon->hits.items[next].module == module; next++) {
            const struct hit *hit = &gmon->hits.items[next];
            if (name && hit->kind == HIT_PMC)
                (void)fprintf(file, " %s/%" PRIu64, p->pmcs.items[hit->from], hit->samples);
        }
        if (name)
            (void)fputc('\n', file);
    }
    return NULL;
}

struct weft_error *write_gmon(struct pmc_profile *p, bool write_files, FILE *map) {
    AUTO(gmon_free) struct gmon gmon = {.profile = p};
    TRY_ALLOC(gmon.events = array_new(p->pmcs.count, sizeof *gmon.events));
    TRY(choose_names(&gmon));
    for (size_t i = 0; i < p->counts.count; i++)
        TRY(add_chain(&gmon, &p->counts.items[i]));
    vec_sort(&gmon.hits, compare_hits);
    if (write_files)
        TRY(write_all_files(&gmon));
    return map ? write_map(&gmon, map) : NULL;
}

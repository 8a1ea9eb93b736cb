#include "analysis/listing.h"

#include "analysis/function_match.h"

enum {
    /// The most code that is listed, in bytes. Symbols may claim any size.
    LARGEST_LISTING = 1 << 20,
};

/// The innermost place of a frame that is in a function that is meant, or NO_ID.
static uint32_t meant_place(const struct code *code, const struct frame *frame, const bool *meant) {
    uint32_t place = frame->place;
    while (place != NO_ID && !meant[code->places.items[place].function])
        place = code->places.items[place].caller;
    return place;
}

/// Namesakes that the selection never ran do not count, unless it ran none of them.
static struct weft_error *prefer_selected(const struct listing *listing, bool *meant) {
    const struct code *code = listing->code;
    AUTO_FREE bool *ran = array_new(code->functions.count, sizeof *ran);
    TRY_ALLOC(ran);
    bool any = false;
    for (size_t i = 0; i < listing->profile.counts.count; i++) {
        TRY(profile_before_walk(&listing->profile, i));
        struct walk at = walk_start(code, listing->profile.counts.items[i].stack);
        for (; at.place != NO_ID; walk_next(code, &at)) {
            uint32_t function = code->places.items[at.place].function;
            ran[function] = meant[function];
            any |= meant[function];
        }
    }
    if (any)
        memcpy(meant, ran, code->functions.count * sizeof *meant);
    return NULL;
}

static int compare_ranges(const void *left, const void *right) {
    const struct code_range *a = left;
    const struct code_range *b = right;
    return COMPARE(a->start, b->start);
}

/// Drops the ranges that repeat or overlap, and those beyond the limit.
static struct weft_error *tidy_ranges(struct listing *listing) {
    vec_sort(&listing->ranges, compare_ranges);
    size_t kept = 0;
    uint64_t room = LARGEST_LISTING;
    bool too_large = false;
    for (size_t i = 0; i < listing->ranges.count; i++) {
        struct code_range range = listing->ranges.items[i];
        if (kept && range.start < listing->ranges.items[kept - 1].end)
            continue;
        if (range.end - range.start > room) {
            too_large = true;
            continue;
        }
        room -= range.end - range.start;
        listing->ranges.items[kept++] = range;
    }
    listing->ranges.count = kept;
    if (!too_large)
        return NULL;
    return warnings_add(listing->warnings,
                        error_create(WEFT_ERROR_LIMIT, NULL,
                                     "past 1 MiB of code, only what has samples is listed"));
}

static struct weft_error *find_ranges(struct listing *listing) {
    for (size_t i = 0; i < listing->sites.count; i++) {
        const struct frame *frame = &listing->code->frames.items[listing->sites.items[i].frame];
        if (frame->generation) { // Other generated code has since taken its place.
            listing->ranges.count = 0;
            return NULL;
        }
        struct code_extent extent;
        TRY(symbols_extent(listing->symbols, frame->offset, &extent));
        for (size_t part = 0; part < extent.count; part++)
            TRY_ALLOC(vec_push(&listing->ranges, extent.parts[part]));
    }
    return tidy_ranges(listing);
}

struct weft_error *listing_locate(struct listing *listing, const char *wanted) {
    const struct code *code = listing->code;
    AUTO_FREE bool *meant = NULL;
    TRY(function_match(code, wanted, &meant));
    TRY(prefer_selected(listing, meant));
    TRY(function_choose(code, wanted, meant, &listing->function));

    TRY_ALLOC(listing->row_of_frame = array_new(code->frames.count, sizeof(uint32_t)));
    for (uint32_t id = 0; id < code->frames.count; id++) {
        struct site site = {id, meant_place(code, &code->frames.items[id], meant)};
        listing->row_of_frame[id] = NO_ID;
        TRY_ALLOC(site.place == NO_ID || vec_push(&listing->sites, site));
    }
    if (listing->function->module == NO_ID)
        return error_usage("'weft report' lists the functions", "'%s' is a mark, and has no code",
                           listing->function->name);
    listing->module = code->modules.items[listing->function->module];
    TRY(symbols_open(&listing->module->identity, &code->search, &listing->symbols));
    return listing->module->only_function ? NULL : find_ranges(listing);
}

const struct code_place *listing_own_place(const struct listing *listing,
                                           const struct code_places *places) {
    const struct function *function = listing->function;
    for (const struct code_place *p = places->items; p < places->items + places->count; p++) {
        if (p->function && strcmp(p->function, function->name) == 0 &&
            (!p->function_file || !function->file || !strcmp(p->function_file, function->file)))
            return p;
    }
    return NULL;
}

bool listing_keep(struct listing *listing, const char **string) {
    return !*string || (*string = strpool_intern(&listing->strings, text_of(*string)));
}

static struct weft_error *read_source(struct listing *listing, const char *path,
                                      struct source_file *file) {
    struct weft_error *problem = source_file_read(file, path, &listing->code->search);
    if (problem)
        return warnings_add(listing->warnings, problem);
    if (file->modified_at <= symbols_modified_at(listing->symbols))
        return NULL;
    struct error_context context = {.file = file->path,
                                    .remedy = "build and record again, or use --path-map OLD=NEW"};
    return warnings_add(listing->warnings,
                        error_create(WEFT_ERROR_SYMBOLS, &context,
                                     "the source file is newer than %s, so lines may have moved",
                                     listing->module->name));
}

struct weft_error *listing_source(struct listing *listing, const char *path,
                                  const struct source_file **ret) {
    uint32_t id = map_intern(&listing->file_ids, (uintptr_t)path, 0);
    if (id >= listing->files.count) {
        TRY_ALLOC(id != NO_ID && vec_push(&listing->files, (struct source_file){0}));
        if (path)
            TRY(read_source(listing, path, &listing->files.items[id]));
    }
    *ret = &listing->files.items[id];
    return NULL;
}

void listing_finish(struct listing *listing) {
    symbols_close(TAKE(listing->symbols));
    free(TAKE(listing->row_of_frame));
    vec_free(&listing->sites);
    vec_free(&listing->ranges);
    for (size_t i = 0; i < listing->files.count; i++)
        source_file_free(&listing->files.items[i]);
    vec_free(&listing->files);
    map_free(&listing->file_ids);
}

/// Source text for the page: of each sampled function, from its first line to its last. The rest
/// of a file stays out, since the page may be sent to others.
#include "export/html/page.h"
#include "symbols/source_file.h"

struct spot {
    const char *file, *name;
    uint32_t function, line;
};

static int compare_spots(const void *left, const void *right) {
    const struct spot *a = left;
    const struct spot *b = right;
    if (a->file != b->file)
        return strcmp(a->file, b->file);
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->line, b->line);
}

/// Adds the lines of one function, whose spots are `first` to `last`.
static void add_excerpt(struct strbuf *json, const struct source_file *source,
                        const struct spot *first, const struct spot *last) {
    uint32_t from = first->line;
    uint32_t to = last->line;
    source_file_widen(source, first->name, &from, &to);
    json_separate(json);
    strbuf_add_char(json, '{');
    json_add_member(json, "file", first->file);
    json_add_member(json, "name", first->name);
    strbuf_printf(json, ",\"first\":%u,\"lines\":[", from);
    for (uint32_t line = from; line <= to && source_file_line(source, line); line++)
        json_add_text(json, source_file_line(source, line));
    strbuf_add(json, "]}");
}

/// The spots are all in one file. One that cannot be read is no error.
static struct weft_error *add_file(struct page *page, const struct spot *spots, size_t count,
                                   size_t *missing) {
    AUTO(source_file_free) struct source_file source = {0};
    struct weft_error *err = source_file_read(&source, spots->file, &page->trace->code.search);
    if (err && err->code != WEFT_ERROR_SYMBOLS)
        return err;
    if (err && !(*missing)++)
        return warnings_add(&page->job->warnings, err);
    error_destroy(err);
    for (size_t first = 0, end = 0; source.lines.count && first < count; first = end) {
        while (end < count && spots[end].function == spots[first].function)
            end++;
        add_excerpt(&page->json, &source, &spots[first], &spots[end - 1]);
    }
    return NULL;
}

struct weft_error *page_add_sources(struct page *page, const struct numbering *places) {
    const struct code *code = &page->trace->code;
    AUTO_VEC(struct spot) spots = {0};
    for (size_t i = 0; i < places->ids.count; i++) {
        const struct place *place = &code->places.items[places->ids.items[i]];
        struct spot spot = {place->file, code->functions.items[place->function].name,
                            place->function, place->line};
        if (spot.file && spot.name && spot.line)
            TRY_ALLOC(vec_push(&spots, spot));
    }
    vec_sort(&spots, compare_spots);

    size_t missing = 0;
    strbuf_add(&page->json, ",\"excerpts\":[");
    for (size_t first = 0, end = 0; first < spots.count; first = end) {
        while (end < spots.count && spots.items[end].file == spots.items[first].file)
            end++;
        TRY(add_file(page, &spots.items[first], end - first, &missing));
    }
    strbuf_add_char(&page->json, ']');
    if (missing < 2)
        return NULL;
    return warnings_add(&page->job->warnings,
                        error_create(WEFT_ERROR_SYMBOLS, NULL,
                                     "in all, %zu of the source files could not be embedded",
                                     missing));
}

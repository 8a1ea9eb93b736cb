#include "export/html/page.h"

uint64_t numbering_get(struct numbering *numbering, uint32_t id) {
    uint64_t number = series_get(&numbering->numbers, id);
    if (id == NO_ID || number != UNKNOWN)
        return number;
    number = numbering->ids.count;
    numbering->failed |=
        !vec_push(&numbering->ids, id) || !series_set(&numbering->numbers, id, number);
    return numbering->failed ? UNKNOWN : number;
}

void numbering_free(struct numbering *numbering) {
    series_free(&numbering->numbers);
    vec_free(&numbering->ids);
    numbering->failed = false;
}

uint32_t page_bin(const struct page *page, uint64_t start, uint64_t end) {
    const struct selection *s = page->selection;
    if (!page->bin_ns || start > end || start < s->from || end >= s->to)
        return NO_ID;
    uint64_t bin = page_time(page, start) / page->bin_ns;
    // Only differences between the bins of one page matter, and those are small.
    return bin == page_time(page, end) / page->bin_ns ? (uint32_t)(bin % NO_ID) : NO_ID;
}

void page_member(struct page *page, const char *key) {
    json_separate(&page->json);
    strbuf_printf(&page->json, "\"%s\":", key);
}

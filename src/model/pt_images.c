#include "model/pt_images.h"

#include "model/builder_state.h"

void builder_expect_pt(struct builder *b) {
    struct weft_trace *trace = b->trace;
    if (!trace->pt.images)
        trace->pt.images = arena_alloc(&trace->arena, sizeof *trace->pt.images);
    b->expect_pt = check(b, trace->pt.images != NULL);
}

static void keep_image(struct builder *b, uint32_t process, uint64_t until, bool ends_in_exec) {
    struct pt_images *images = b->trace->pt.images;
    struct pt_image image = {.process = process,
                             .order = (uint32_t)images->list.count,
                             .until = until,
                             .ends_in_exec = ends_in_exec};
    image.space = address_space_fork(&b->mappings, &b->processes.items[process].space);
    check(b, images->list.count < MOST_PT_IMAGES && vec_push(&images->list, image));
}

/// Records come in time order, so the latest time is that of the change.
static uint64_t now(const struct builder *b) {
    return b->trace->end == UNKNOWN ? 0 : b->trace->end;
}

static bool replaces_code(const struct mapping_pool *pool, const struct address_space *space,
                          const struct mapping *mapping) {
    for (uint64_t address = mapping->start; address < mapping->end;
         address = address_space_next_start(pool, space, address)) {
        const struct mapping *old = address_space_find(pool, space, address);
        if (old && !old->is_data && (old->module != mapping->module || old->bias != mapping->bias))
            return true;
    }
    return false;
}

void pt_images_before_map(struct builder *b, uint32_t process, const struct mapping *mapping) {
    if (b->expect_pt && process != NO_ID &&
        replaces_code(&b->mappings, &b->processes.items[process].space, mapping))
        keep_image(b, process, now(b), false);
}

void pt_images_before_exec(struct builder *b, uint32_t process) {
    if (b->expect_pt && b->processes.items[process].space.root != NO_ID)
        keep_image(b, process, now(b), true);
}

static int compare_images(const void *left, const void *right) {
    const struct pt_image *a = left;
    const struct pt_image *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process) : COMPARE(a->order, b->order);
}

void pt_images_finish(struct builder *b) {
    struct pt_images *images = b->trace->pt.images;
    if (!b->expect_pt)
        return;
    for (uint32_t process = 0; process < b->processes.count; process++)
        keep_image(b, process, UNKNOWN, false);
    vec_sort(&images->list, compare_images);
    images->kernel = b->kernel_space;
    size_t count = b->mappings.nodes.count;
    if (count && check(b, vec_extend(&images->mappings.nodes, count)))
        memcpy(images->mappings.nodes.items, b->mappings.nodes.items,
               count * sizeof(struct mapping_node));
}

void pt_recording_free(struct pt_recording *pt) {
    if (pt->index)
        pt->destroy_index(pt->index);
    for (size_t i = 0; i < pt->streams.count; i++) {
        vec_free(&pt->streams.items[i].bytes);
        vec_free(&pt->streams.items[i].gaps);
        vec_free(&pt->streams.items[i].starts);
    }
    vec_free(&pt->streams);
    vec_free(&pt->threads);
    if (pt->images) {
        vec_free(&pt->images->list);
        mapping_pool_free(&pt->images->mappings);
    }
}

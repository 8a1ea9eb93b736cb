/// Works out which image lies where at each time, and which PDB belongs to it.
#include "formats/etl/reader.h"

enum {
    MOST_UNLOADS = 1024, ///< Of one address space, that a look-up goes back through.
};

#define KERNEL_START_2GB 0x80000000U
#define KERNEL_START_3GB 0xc0000000U

struct weft_error *etl_note_image(struct etl_reader *r, struct record *record, enum phase phase) {
    struct image_record image = {{record->ticks, r->images.records.count}, phase};
    image.base = record_pointer(record);
    image.size = record_pointer(record);
    image.pid = cursor_u32(&record->payload);
    cursor_skip(&record->payload, sizeof(uint32_t)); // The checksum.
    image.link_time = cursor_u32(&record->payload);
    cursor_skip(&record->payload, 20U + record->pointer_size);
    TRY(etl_text(r, &record->payload, &image.path));
    if (image.path && image.size && image.size <= UINT32_MAX &&
        image.base <= UINT64_MAX - image.size)
        TRY_ALLOC(vec_push(&r->images.records, image));
    return NULL;
}

/// NULL if memory ran out.
static struct image_identity *identity_for(struct images *images, uint64_t ticks, uint32_t pid,
                                           uint64_t base) {
    uint32_t place = map_intern(&images->places, base, pid);
    uint32_t id = place == NO_ID ? NO_ID : map_intern(&images->identity_ids, ticks, place);
    bool added = id != NO_ID && vec_extend(&images->identities, (size_t)id + 1);
    return added ? &images->identities.items[id] : NULL;
}

struct weft_error *etl_note_link_time(struct etl_reader *r, struct record *record) {
    uint64_t base = record_pointer(record);
    record_skip_pointers(record, 1);
    uint32_t pid = cursor_u32(&record->payload);
    uint32_t link_time = cursor_u32(&record->payload);
    if (record->payload.overrun)
        return NULL;
    struct image_identity *identity = identity_for(&r->images, record->ticks, pid, base);
    TRY_ALLOC(identity);
    identity->link_time = link_time;
    return NULL;
}

struct weft_error *etl_note_pdb(struct etl_reader *r, struct record *record) {
    struct pdb_identity pdb = {.known = true};
    uint64_t base = record_pointer(record);
    uint32_t pid = cursor_u32(&record->payload);
    cursor_copy(&record->payload, pdb.guid, sizeof pdb.guid);
    pdb.age = cursor_u32(&record->payload);
    struct text path = cursor_text(&record->payload, cursor_left(&record->payload));
    // An image that was linked with no PDB has no path.
    if (record->payload.overrun || !path.length)
        return NULL;
    pdb.path = builder_string(r->builder, path);
    struct image_identity *identity = identity_for(&r->images, record->ticks, pid, base);
    TRY_ALLOC(identity);
    identity->pdb = pdb;
    return NULL;
}

/// Any of an image's records may be the one that has its identity.
static void identify(const struct images *images, const struct image_record *record,
                     struct module_identity *module) {
    uint32_t place = map_get(&images->places, record->base, record->pid);
    uint32_t id = map_get(&images->identity_ids, record->at.ticks, place);
    if (!module->link_time)
        module->link_time = record->link_time;
    if (id == NO_ID)
        return;
    if (!module->link_time)
        module->link_time = images->identities.items[id].link_time;
    if (!module->pdb.known)
        module->pdb = images->identities.items[id].pdb;
}

struct planner {
    struct etl_reader *r;
    struct map latest;      ///< (base, process) to the latest image there.
    struct map last_unload; ///< By process.
};

static void planner_free(struct planner *p) {
    map_free(&p->latest);
    map_free(&p->last_unload);
}

/// An image whose load is not recorded has been there since its place was last vacated.
static uint64_t earliest_load(const struct planner *p, const struct image *image) {
    uint32_t id = map_get(&p->last_unload, image->process, 0);
    const struct image *images = p->r->images.list.items;
    for (size_t i = 0; images && i < MOST_UNLOADS && id != NO_ID; i++) {
        const struct image *gone = &images[id];
        if (gone->base < image->base + image->size && image->base < gone->base + gone->size)
            return gone->until;
        id = gone->earlier_unload;
    }
    return 0;
}

static struct weft_error *place_image(struct planner *p, const struct image_record *record,
                                      uint32_t process, uint32_t *ret) {
    struct etl_reader *r = p->r;
    struct image image = {.process = process,
                          .base = record->base,
                          .size = record->size,
                          .module = {.kind = MODULE_PE, .image_size = (uint32_t)record->size}};
    TRY(etl_user_path(r, record->path, &image.module.path));
    *ret = map_get(&p->latest, record->base, process);
    const struct image *known = *ret < r->images.list.count ? &r->images.list.items[*ret] : NULL;
    bool occupied = known && !known->unloaded;
    // One file may be spelled in several ways, or renamed while it is loaded.
    if (occupied && record->phase != PHASE_START && known->size == image.size)
        return NULL;

    uint64_t since =
        record->phase == PHASE_START || occupied ? record->at.ticks : earliest_load(p, &image);
    if (process != NO_ID)
        since = MAX(since, r->tasks.lives.items[process].since);
    *ret = (uint32_t)r->images.list.count;
    TRY_ALLOC(*ret < NO_ID && vec_extend(&r->images.list, (size_t)*ret + 1) &&
              r->images.list.items && map_put(&p->latest, record->base, process, *ret));
    r->images.list.items[*ret] = image;
    return etl_plan(r, (struct change){{since}, CHANGE_MAP, *ret});
}

static struct weft_error *plan_image(struct planner *p, const struct image_record *record) {
    struct etl_reader *r = p->r;
    // A driver is loaded in the name of some process, but serves all.
    uint32_t process = NO_ID;
    if (record->pid && !etl_is_kernel(r, record->base, r->files.items[0].pointer_size))
        TRY(etl_process_at(r, record->pid, record->at.ticks, &process));
    uint32_t id = NO_ID;
    TRY(place_image(p, record, process, &id));

    struct image *image = &r->images.list.items[id];
    identify(&r->images, record, &image->module);
    if (record->phase != PHASE_END)
        return NULL;
    image->unloaded = true;
    image->until = record->at.ticks;
    image->earlier_unload = map_get(&p->last_unload, process, 0);
    TRY_ALLOC(map_put(&p->last_unload, process, 0, id));
    return etl_plan(r, (struct change){record->at, CHANGE_UNMAP, id});
}

/// A 32-bit kernel starts at 2 GB, unless it has left 3 GB to user space.
static uint64_t find_kernel_start32(const struct images *images) {
    uint64_t lowest = UNKNOWN;
    for (size_t i = 0; i < images->records.count; i++) {
        const struct image_record *record = &images->records.items[i];
        if (!record->pid && record->base >= KERNEL_START_2GB)
            lowest = MIN(lowest, record->base);
    }
    return lowest >= KERNEL_START_3GB && lowest <= UINT32_MAX ? KERNEL_START_3GB : KERNEL_START_2GB;
}

struct weft_error *etl_plan_images(struct etl_reader *r) {
    struct images *images = &r->images;
    images->kernel_start32 = find_kernel_start32(images);
    vec_sort(&images->records, etl_compare_moments);
    AUTO(planner_free) struct planner planner = {.r = r};
    for (size_t i = 0; i < images->records.count; i++)
        TRY(plan_image(&planner, &images->records.items[i]));
    vec_free(&images->records);
    return NULL;
}

void etl_change_image(struct etl_reader *r, const struct change *change) {
    const struct image *image = &r->images.list.items[change->subject];
    struct mapping_event event = {
        .thread = image->process == NO_ID ? NO_ID : r->tasks.lives.items[image->process].thread,
        .start = image->base,
        .size = image->size};
    if (change->kind == CHANGE_MAP)
        event.module = image->module;
    if (image->process == NO_ID || event.thread != NO_ID)
        builder_map(r->builder, &event);
}

/// Copies the traced binaries. A bundle has one place for each, where perf.data has a history.
#include "base/bisect.h"
#include "export/bundle/writer.h"
#include "model/pt_images.h"
#include "symbols/elf_module.h"
#include "table/escape.h"

#include <inttypes.h>

struct placed {
    uint32_t module;
    uint64_t address; ///< Of its ELF header.
};

struct layout {
    VEC(struct placed) list;
    const char *displaced; ///< A module whose addresses a later one took, or NULL.
};

static void layout_free(struct layout *layout) {
    vec_free(&layout->list);
}

static void symbols_cleanup(struct module_symbols **symbols) {
    symbols_close(*symbols);
}

static struct weft_error *copy_module(struct bundle *b, uint32_t id) {
    const struct module *module = b->trace->code.modules.items[id];
    struct saved_module *saved = &b->modules[id];
    if (saved->sought)
        return NULL;
    saved->sought = true;
    AUTO(symbols_cleanup) struct module_symbols *symbols = NULL;
    TRY(symbols_open(&module->identity, &b->trace->code.search, &symbols));
    const struct elf_file *file = elf_module_binary(symbols);
    struct image_layout image;
    if (!file || !symbols_image_layout(symbols, &image)) {
        return module->problem ? bundle_warn(b, "supply it with --symbols DIR or --sysroot DIR",
                                             "the bundle lacks %s", module->identity.path)
                               : NULL;
    }
    saved->build_id = file->build_id;
    saved->machine = symbols_machine(symbols);
    saved->code_offset = elf_module_offset(symbols, image.code.start);
    saved->code_start = image.code.start - image.base;
    saved->size = image.code.end - image.base;
    const char *name = arena_printf(&b->arena, "modules/%s", module->identity.path);
    TRY_ALLOC(name);
    struct cursor bytes = elf_file_bytes(file);
    return bundle_put(b, name, bytes.at, cursor_left(&bytes), &saved->file);
}

static struct weft_error *place_module(struct bundle *b, const struct mapping *mapping,
                                       struct layout *layout) {
    TRY(copy_module(b, mapping->module));
    const struct saved_module *saved = &b->modules[mapping->module];
    uint64_t code = saved->code_offset - mapping->bias;
    if (!saved->file || code < mapping->start || code >= mapping->end)
        return NULL;
    struct placed placed = {mapping->module, code - saved->code_start};
    for (size_t i = 0; i < layout->list.count; i++) {
        struct placed other = layout->list.items[i];
        if (other.module == placed.module && other.address == placed.address)
            return NULL;
        if (other.address - placed.address < saved->size ||
            placed.address - other.address < b->modules[other.module].size) {
            layout->displaced = module_name(&b->trace->code, placed.module);
            return NULL;
        }
    }
    TRY_ALLOC(vec_push(&layout->list, placed));
    return NULL;
}

static struct weft_error *place_space(struct bundle *b, const struct address_space *space,
                                      struct layout *layout) {
    const struct mapping_pool *pool = &b->trace->pt.images->mappings;
    for (uint64_t address = 0; address != UINT64_MAX;
         address = address_space_next_start(pool, space, address)) {
        const struct mapping *mapping = address_space_find(pool, space, address);
        if (mapping && !mapping->is_data)
            TRY(place_module(b, mapping, layout));
    }
    return NULL;
}

/// The latest image comes first, and so wins. `process` is NO_ID for all of them.
static struct weft_error *lay_out(struct bundle *b, uint32_t process, struct layout *layout) {
    const struct pt_images *images = b->trace->pt.images;
    const struct pt_image *list = images->list.items;
    size_t end = BISECT(i, 0, images->list.count, list[i].process <= process);
    for (size_t i = end; i-- > 0 && (process == NO_ID || list[i].process == process);)
        TRY(place_space(b, &list[i].space, layout));
    return place_space(b, &images->kernel, layout);
}

static void add_place(struct bundle *b, struct placed placed) {
    strbuf_printf(&b->json, "\"file\": \"%s\", \"loadAddress\": \"0x%" PRIx64 "\"",
                  b->modules[placed.module].file, placed.address);
}

static void add_uuid(struct strbuf *json, const struct build_id *id) {
    for (unsigned i = 0; i < id->size; i++) {
        bool has_dash = i == 4 || i == 6 || i == 8 || i == 10 || i == 16;
        strbuf_printf(json, "%s%02X",
                      !i         ? ",\n         \"uuid\": \""
                      : has_dash ? "-"
                                 : "",
                      id->bytes[i]);
    }
    strbuf_add(json, id->size ? "\"" : "");
}

struct weft_error *bundle_add_modules(struct bundle *b, uint32_t process) {
    AUTO(layout_free) struct layout layout = {0};
    TRY(lay_out(b, process, &layout));
    bool is_32 =
        layout.list.count && b->modules[layout.list.items[0].module].machine == MACHINE_X86;
    strbuf_printf(&b->json, ",\n      \"triple\": \"%s-unknown-linux\",\n      \"modules\": [",
                  is_32 ? "i386" : "x86_64");
    for (size_t i = 0; i < layout.list.count; i++) {
        struct placed placed = layout.list.items[i];
        strbuf_printf(&b->json, "%s\n        {\"systemPath\": ", i ? "," : "");
        escape_json(&b->json, b->trace->code.modules.items[placed.module]->identity.path);
        strbuf_add(&b->json, ",\n         ");
        add_place(b, placed);
        add_uuid(&b->json, &b->modules[placed.module].build_id);
        strbuf_add_char(&b->json, '}');
    }
    strbuf_add(&b->json, "\n      ]");
    if (!layout.displaced)
        return NULL;
    return bundle_warn(b, "keep the original trace too",
                       "a bundle cannot say that process %u replaced %s with other code, so what "
                       "ran before that will not decode",
                       b->trace->processes.items[process].pid, layout.displaced);
}

struct weft_error *bundle_add_kernel(struct bundle *b) {
    AUTO(layout_free) struct layout layout = {0};
    TRY(lay_out(b, NO_ID, &layout));
    if (!layout.list.count)
        return error_create(WEFT_ERROR_SYMBOLS,
                            &(struct error_context){.file = b->trace->path,
                                                    .remedy = "supply it with --symbols DIR"},
                            "a kernel's bundle needs its image, which was not found");
    strbuf_add(&b->json, ",\n  \"kernel\": {");
    add_place(b, layout.list.items[0]);
    strbuf_add_char(&b->json, '}');
    return NULL;
}

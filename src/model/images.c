/// Maps ELF images of which a trace gives only one address: the file says how far they reach.
#include "model/builder_state.h"

/// No guess reaches further. Few programs have a tenth as much code.
#define LONGEST_GUESS ((uint64_t)256 << 20)

static struct address_space *space_for(struct builder *b, uint32_t thread) {
    if (thread == NO_ID)
        return &b->kernel_space;
    uint32_t process = b->trace->threads.items[thread].process;
    return process == NO_ID ? NULL : &b->processes.items[process].space;
}

static uint32_t image_module(struct builder *b, const char *path) {
    return intern_module(
        b, (struct module){.identity = {.kind = MODULE_IMAGE, .path = path}, .process = NO_ID});
}

bool builder_image_layout(struct builder *b, const char *path, struct image_layout *ret) {
    uint32_t id = builder_wants(b, WEFT_SKIP_CODE) ? image_module(b, path) : NO_ID;
    if (id == NO_ID)
        return false;
    struct module *module = b->trace->code.modules.items[id];
    return check_error(b, module_open(&b->trace->code, module)) &&
           symbols_image_layout(module->symbols, ret);
}

/// The mapping at an address, if it is a guess.
static const struct mapping *guess_at(const struct builder *b, const struct address_space *space,
                                      uint64_t address) {
    const struct mapping *found = address_space_find(&b->mappings, space, address);
    return found && b->trace->code.modules.items[found->module]->is_guess ? found : NULL;
}

/// Replaces a range. A guess that reaches into it cannot go on beyond it.
static void replace(struct builder *b, struct address_space *space, struct mapping mapping) {
    const struct mapping *guess = guess_at(b, space, mapping.end - 1);
    if (guess && mapping.start < mapping.end)
        map_range(b, space,
                  (struct mapping){.start = mapping.end, .end = guess->end, .module = NO_ID});
    map_range(b, space, mapping);
}

void builder_map_image(struct builder *b, uint32_t thread, const char *path,
                       const struct image_layout *layout, uint64_t slide) {
    struct address_space *space = space_for(b, thread);
    uint32_t id = space && !b->out_of_memory ? image_module(b, path) : NO_ID;
    if (id == NO_ID)
        return;
    b->trace->code.modules.items[id]->in_kernel = thread == NO_ID;
    replace(b, space,
            (struct mapping){.start = layout->code.start + slide,
                             .end = layout->code.end + slide,
                             .bias = 0 - slide,
                             .module = id});
}

void builder_load_image(struct builder *b, uint32_t thread, const struct module_identity *identity,
                        uint64_t base) {
    struct address_space *space = b->out_of_memory ? NULL : space_for(b, thread);
    uint32_t id =
        space ? intern_module(b, (struct module){.identity = *identity, .process = NO_ID}) : NO_ID;
    if (id == NO_ID ||
        !check_error(b, module_open(&b->trace->code, b->trace->code.modules.items[id])))
        return;
    struct module *module = b->trace->code.modules.items[id];
    module->in_kernel = thread == NO_ID;
    struct image_layout layout;
    if (!symbols_image_layout(module->symbols, &layout)) {
        layout = (struct image_layout){.code.end = 1};
        builder_note_problem(b, module, module->symbols);
    }
    uint64_t size = MIN(layout.code.end - MIN(layout.base, layout.code.end), UINT64_MAX - base);
    map_range(b, space, (struct mapping){base, base + size, layout.base - base, id});
}

void builder_guess_image(struct builder *b, uint32_t thread, const char *path, uint64_t start) {
    struct address_space *space = space_for(b, thread);
    uint32_t id = space && builder_wants(b, WEFT_SKIP_CODE) ? image_module(b, path) : NO_ID;
    if (id == NO_ID)
        return;
    struct module *module = b->trace->code.modules.items[id];
    if (!module->is_guess) {
        const char *name = arena_printf(&b->trace->arena, "%s (guess)", module->name);
        if (!check(b, name != NULL))
            return;
        module->name = builder_string(b, text_of(name));
        module->is_guess = true;
        module->in_kernel = thread == NO_ID;
    }
    uint64_t end = start + MIN(LONGEST_GUESS, UINT64_MAX - start);
    end = MIN(end, address_space_next_start(&b->mappings, space, start));
    replace(b, space, (struct mapping){.start = start, .end = end, .module = id});
}

void builder_unmap_images(struct builder *b, uint32_t thread, uint64_t start, uint64_t end) {
    struct address_space *space = space_for(b, thread);
    if (space && !b->out_of_memory && builder_wants(b, WEFT_SKIP_CODE))
        replace(b, space, (struct mapping){.start = start, .end = end, .module = NO_ID});
}

bool builder_in_kernel(const struct builder *b, uint64_t address) {
    return address_space_find(&b->mappings, &b->kernel_space, address) != NULL;
}

/// Tracks the modules of a trace, and where each process has them mapped.
#include "model/builder_state.h"

static bool same_image(const struct module_identity *x, const struct module_identity *y) {
    return x->link_time == y->link_time && x->image_size == y->image_size &&
           x->pdb.known == y->pdb.known && x->pdb.age == y->pdb.age &&
           memcmp(x->pdb.guid, y->pdb.guid, sizeof x->pdb.guid) == 0;
}

static bool same_module(const struct module *a, const struct module *b) {
    const struct module_identity *x = &a->identity;
    const struct module_identity *y = &b->identity;
    return x->path == y->path && x->copy.path == y->copy.path && x->kind == y->kind &&
           x->anchor == y->anchor && a->process == b->process &&
           a->only_function == b->only_function && x->build_id.size == y->build_id.size &&
           memcmp(x->build_id.bytes, y->build_id.bytes, x->build_id.size) == 0 &&
           (x->build_id.size || x->inode == y->inode) && same_image(x, y);
}

static uint64_t hash_module(const struct module *module) {
    const struct module_identity *id = &module->identity;
    uint64_t hash = hash_pair((uintptr_t)id->path ^ id->anchor,
                              (uintptr_t)module->only_function ^ module->process);
    if (id->kind == MODULE_PE)
        return hash_bytes(hash_pair(hash ^ id->pdb.age, key_of_pair(id->link_time, id->image_size)),
                          id->pdb.guid, sizeof id->pdb.guid);
    return id->build_id.size ? hash_bytes(hash, id->build_id.bytes, id->build_id.size)
                             : hash_pair(hash, id->inode);
}

static void fill_build_id(const struct builder *b, struct module_identity *identity) {
    uint32_t known = map_get(&b->build_id_ids, (uintptr_t)identity->path, 0);
    if (!identity->build_id.size && known != NO_ID)
        identity->build_id = b->build_ids.items[known];
}

uint32_t intern_module(struct builder *b, struct module wanted) {
    struct code *code = &b->trace->code;
    fill_build_id(b, &wanted.identity);
    uint64_t hash = hash_module(&wanted);
    uint32_t rank = 0;
    for (uint32_t id = 0; (id = map_get(&b->module_ids, hash, rank)) != NO_ID; rank++) {
        if (same_module(code->modules.items[id], &wanted))
            return id;
    }

    // Open symbols point at the identity, so a module must never move.
    struct module *module = arena_alloc(&b->trace->arena, sizeof *module);
    uint32_t id = (uint32_t)code->modules.count;
    if (!module || id == NO_ID || !vec_push(&code->modules, module)) {
        b->out_of_memory = true;
        return NO_ID;
    }
    *module = wanted;
    const char *path = wanted.identity.path;
    module->name = builder_string(
        b, text_of(wanted.identity.kind == MODULE_PE ? windows_path_base(path) : path_base(path)));
    if (wanted.identity.kind == MODULE_KERNEL)
        code->search.kernel = &module->identity;
    check(b, map_put(&b->module_ids, hash, rank, id));
    return id;
}

static uint64_t bias_of(const struct mapping_event *event) {
    switch (event->module.kind) {
    case MODULE_FILE:
        return event->file_offset - event->start;
    case MODULE_VDSO:
    case MODULE_PE:
        return -event->start;
    default:
        return 0;
    }
}

void map_range(struct builder *b, struct address_space *space, struct mapping mapping) {
    chains_flush(b);
    if (mapping.start < mapping.end)
        check(b, address_space_map(&b->mappings, space, &mapping));
}

void builder_map(struct builder *b, const struct mapping_event *event) {
    uint32_t process = process_of(b, event->thread);
    if (!(builder_wants(b, WEFT_SKIP_CODE) || b->expect_pt) || b->out_of_memory || !event->size ||
        (event->thread != NO_ID && process == NO_ID))
        return;

    struct module module = {.identity = event->module,
                            .only_function = event->only_function,
                            .in_kernel = event->thread == NO_ID,
                            .process = NO_ID};
    if (module.identity.kind == MODULE_ANONYMOUS && process != NO_ID) {
        module.process = process;
        module.identity.pid =
            module.identity.pid ? module.identity.pid : b->trace->processes.items[process].pid;
    }
    struct mapping mapping = {.start = event->start,
                              .end = event->start + MIN(event->size, UINT64_MAX - event->start),
                              .bias = bias_of(event),
                              .is_data = event->is_data,
                              .module = module.identity.path ? intern_module(b, module) : NO_ID};
    struct address_space *space =
        process == NO_ID ? &b->kernel_space : &b->processes.items[process].space;
    pt_images_before_map(b, process, &mapping);
    map_range(b, space, mapping);
}

void builder_build_id(struct builder *b, const char *path, const struct build_id *id) {
    uint32_t index = (uint32_t)b->build_ids.count;
    check(b, index < NO_ID && vec_push(&b->build_ids, *id) &&
                 map_put(&b->build_id_ids, (uintptr_t)path, 0, index));
}

void builder_note_problem(struct builder *b, struct module *module,
                          const struct module_symbols *symbols) {
    if (symbols_state(symbols) <= SYMBOLS_STRIPPED || !symbols_problem(symbols))
        return;
    module->searched = true;
    module->state = symbols_state(symbols);
    module->problem = builder_string(b, text_of(symbols_problem(symbols)->message));
}

void builder_jitdump(struct builder *b, uint32_t thread, const char *path) {
    uint32_t process = process_of(b, thread);
    if (process != NO_ID)
        b->processes.items[process].jitdump = path;
}

const struct address_space *space_of(const struct builder *b, uint32_t thread, enum mode mode) {
    if (mode == MODE_KERNEL)
        return &b->kernel_space;
    uint32_t process = process_of(b, thread);
    return mode == MODE_USER && process != NO_ID ? &b->processes.items[process].space : NULL;
}

void modules_finish(struct builder *b) {
    for (size_t i = 0; i < b->trace->code.modules.count; i++) {
        struct module *module = b->trace->code.modules.items[i];
        bool had_id = module->identity.build_id.size;
        fill_build_id(b, &module->identity);
        if (!had_id && module->identity.build_id.size)
            module_close(module); // A file that was opened for unwinding is yet to be checked.
        if (module->process != NO_ID)
            module->identity.jitdump = b->processes.items[module->process].jitdump;
    }
}

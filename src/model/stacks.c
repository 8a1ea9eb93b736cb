/// Stores each frame and each stack once.
#include "model/stack_ids.h"

void stacks_start(struct builder *b) {
    struct frame reserved = {.offset = UNKNOWN, .module = NO_ID, .place = NO_ID};
    for (uint32_t id = 0; id <= FRAME_NO_ADDRESS; id++)
        check(b, vec_push(&b->trace->code.frames, reserved));
    for (size_t i = 0; i < CHAIN_KEYS; i++)
        b->chain_keys[i] = hash_pair(hash_seed(&b->chain_keys[i]), hash_seed(b));
}

void remember_mapping(const struct builder *b, const struct address_space *space, uint64_t address,
                      struct recent_mapping *entry) {
    const struct mapping *found = address_space_find(&b->mappings, space, address);
    struct mapping mapping = found ? *found : (struct mapping){.module = NO_ID};
    *entry = (struct recent_mapping){.start = mapping.start,
                                     .size = mapping.end - mapping.start,
                                     .bias = mapping.bias,
                                     .module = mapping.module,
                                     .version = space->version};
}

uint32_t add_frame(struct builder *b, uint64_t offset, uint32_t module) {
    struct frame frame = {.offset = offset, .module = module, .place = NO_ID};
    uint32_t id = (uint32_t)b->trace->code.frames.count;
    bool added = check(b, id < NO_ID && vec_push(&b->trace->code.frames, frame) &&
                              map_put(&b->frame_ids, offset, module, id));
    return added ? id : FRAME_NO_ADDRESS;
}

uint32_t builder_stack(struct builder *b, uint32_t thread, const struct chain *chain,
                       uint32_t outer) {
    return stack_in_space(b, space_of(b, thread, chain->mode), chain, outer);
}

uint32_t builder_view(struct builder *b, uint32_t thread) {
    uint32_t process = process_of(b, thread);
    struct address_space none = {.root = NO_ID, .version = NO_ID};
    struct address_space *user = process == NO_ID ? &none : &b->processes.items[process].space;
    uint32_t id = map_intern(&b->view_ids, user->version, b->kernel_space.version);
    if (LIKELY(id < b->views.count))
        return id;
    struct saved_spaces view;
    view.kernel = address_space_fork(&b->mappings, &b->kernel_space);
    view.user = address_space_fork(&b->mappings, user);
    return check(b, id != NO_ID && vec_push(&b->views, view)) ? id : NO_ID;
}

uint32_t builder_stack_in_view(struct builder *b, uint32_t view, const struct chain *chain,
                               uint32_t outer) {
    if (b->out_of_memory)
        return NO_ID;
    const struct saved_spaces *spaces = &b->views.items[view];
    return stack_in_space(b, chain->mode == MODE_KERNEL ? &spaces->kernel : &spaces->user, chain,
                          outer);
}

uint32_t builder_stack_in_module(struct builder *b, uint32_t module, uint64_t offset,
                                 uint32_t outer) {
    uint32_t frame = map_get(&b->frame_ids, offset, module);
    return intern_stack(b, outer, frame != NO_ID ? frame : add_frame(b, offset, module));
}

uint32_t builder_cut_stack(struct builder *b, enum stack_cut cut) {
    b->trace->code.has_cuts |= cut != CUT_NONE;
    return cut == CUT_NONE ? NO_ID : intern_stack(b, NO_ID, cut);
}

uint32_t stack_of_scratch_frames(struct builder *b, uint32_t outer) {
    for (size_t i = b->scratch_frames.count; i-- > 0;)
        outer = intern_stack(b, outer, b->scratch_frames.items[i]);
    return outer;
}

uint32_t builder_join_stacks(struct builder *b, uint32_t inner, uint32_t outer) {
    if (outer == NO_ID)
        return inner;
    const struct code *code = &b->trace->code;
    b->scratch_frames.count = 0;
    for (; inner != NO_ID; inner = code->stacks.items[inner].parent)
        check(b, vec_push(&b->scratch_frames, code->stacks.items[inner].frame));
    return stack_of_scratch_frames(b, outer);
}

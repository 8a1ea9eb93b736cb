#include "analysis/code_keys.h"

#include "base/digest.h"
#include "symbols/build_id.h"

uint64_t code_frame_key(const struct code_keys *keys, const struct code *code, struct walk at) {
    uint64_t key = keys->places[at.place];
    if (!code->functions.items[code->places.items[at.place].function].name) {
        const struct frame *frame = stack_frame(code, at.stack);
        key = digest_word(key, frame->module == NO_ID ? 0 : keys->modules[frame->module]);
        key = digest_word(key, frame->offset);
    }
    return key & INT64_MAX;
}

static void key_names(struct code_keys *keys, const struct code *code) {
    for (size_t id = 0; id < code->modules.count; id++) {
        struct build_id build = build_id_trim(&code->modules.items[id]->identity.build_id);
        keys->modules[id] = digest_text(0, build_id_text(&build).hex);
    }
    for (size_t id = 0; id < code->functions.count; id++) {
        const struct function *function = &code->functions.items[id];
        uint64_t key = digest_text(0, module_name(code, function->module));
        keys->functions[id] = digest_text(digest_text(key, function->name), function->file);
    }
    for (size_t id = 0; id < code->places.count; id++) {
        const struct place *place = &code->places.items[id];
        uint64_t key = digest_text(keys->functions[place->function], place->file);
        keys->places[id] = digest_word(digest_word(key, place->line), place->caller != NO_ID);
    }
}

struct weft_error *code_keys_init(struct code_keys *keys, const struct code *code) {
    TRY_ALLOC(keys->modules = array_new(code->modules.count, sizeof *keys->modules));
    TRY_ALLOC(keys->functions = array_new(code->functions.count, sizeof *keys->functions));
    TRY_ALLOC(keys->places = array_new(code->places.count, sizeof *keys->places));
    TRY_ALLOC(keys->stacks = array_new(code->stacks.count, sizeof *keys->stacks));
    key_names(keys, code);
    for (uint32_t id = 0; id < code->stacks.count; id++) {
        uint32_t parent = code->stacks.items[id].parent;
        uint64_t key = parent == NO_ID ? 0 : keys->stacks[parent];
        for (struct walk at = walk_start(code, id); at.place != NO_ID;
             at.place = code->places.items[at.place].caller)
            key = digest_word(key, code_frame_key(keys, code, at));
        keys->stacks[id] = key & INT64_MAX;
    }
    return NULL;
}

void code_keys_free(struct code_keys *keys) {
    free(keys->modules);
    free(keys->functions);
    free(keys->places);
    free(keys->stacks);
    *keys = (struct code_keys){0};
}

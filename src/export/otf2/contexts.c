/// Regions, and the tree of calling contexts: process, thread, and then frames down to the leaf.
#include "export/otf2/writer.h"

enum {
    NANO = -9,
};

uint32_t otf2_task_context(struct otf2_writer *w, OTF2_StringRef name, uint32_t parent) {
    OTF2_StringRef none = otf2_string(w, NULL);
    otf2_check(w, w->otf2.define_region(w->global, w->region_count, name, name, none,
                                        OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER,
                                        OTF2_REGION_FLAG_NONE, none, 0, 0));
    otf2_check(w, w->otf2.define_calling_context(w->global, w->context_count, w->region_count++,
                                                 OTF2_UNDEFINED_SOURCE_CODE_LOCATION, parent));
    return w->context_count++;
}

/// There is one region for each function and line.
static uint32_t region_of(struct otf2_writer *w, const struct place *place) {
    uint32_t region = map_get(&w->region_ids, place->function, place->line);
    if (region != NO_ID)
        return region;
    region = w->region_count++;
    const struct function *function = &w->trace->code.functions.items[place->function];
    const char *module = module_name(&w->trace->code, function->module);
    OTF2_StringRef name = otf2_name(w, names_of_code(&w->names, function->name, module));
    OTF2_StringRef description = otf2_string(w, module);
    otf2_check(w, w->otf2.define_region(w->global, region, name, name, description,
                                        OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING,
                                        OTF2_REGION_FLAG_NONE, otf2_string(w, place->file),
                                        place->line, place->line));
    otf2_allocated(w, map_put(&w->region_ids, place->function, place->line, region));
    if (module)
        otf2_allocated(w, vec_extend(&w->modules, (size_t)function->module + 1) &&
                              vec_push(&w->modules.items[function->module].regions, region));
    return region;
}

static uint32_t line_of(struct otf2_writer *w, const struct place *place) {
    uint32_t id = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    if (place->file && otf2_is_new(w, &w->line_ids, (uintptr_t)place->file, place->line, &id))
        otf2_check(w, w->otf2.define_source_code_location(
                          w->global, id, otf2_string(w, place->file), place->line));
    return id;
}

/// Adds a frame's places under `outer`, the function that they are inlined in first.
static struct stack_context add_frame(struct otf2_writer *w, const struct frame *frame,
                                      struct stack_context outer) {
    const struct place *places = w->trace->code.places.items;
    size_t base = w->path.count;
    for (uint32_t id = frame->place; id != NO_ID; id = places[id].caller)
        otf2_allocated(w, vec_push(&w->path, id));
    while (w->path.count > base) {
        const struct place *place = &places[w->path.items[--w->path.count]];
        uint32_t region = region_of(w, place);
        otf2_check(w, w->otf2.define_calling_context(w->global, w->context_count, region,
                                                     line_of(w, place), outer.context));
        outer = (struct stack_context){w->context_count++, outer.depth + 1};
    }
    return outer;
}

struct stack_context otf2_stack_context(struct otf2_writer *w, uint32_t stack, uint32_t root) {
    const struct code *code = &w->trace->code;
    struct stack_context outer = {root, 0};
    for (; stack != NO_ID; stack = code->stacks.items[stack].parent) {
        if (w->stack_contexts[stack].context > root) {
            outer = w->stack_contexts[stack];
            break;
        }
        otf2_allocated(w, vec_push(&w->path, stack));
    }
    while (w->path.count) {
        stack = w->path.items[--w->path.count];
        const struct frame *frame = stack_frame(code, stack);
        outer = add_frame(w, frame, outer);
        if (code->stacks.items[stack].frame > FRAME_NO_ADDRESS)
            otf2_check(w, w->otf2.define_calling_context_property(
                              w->global, outer.context, otf2_string(w, "ip"), OTF2_TYPE_UINT64,
                              (OTF2_AttributeValue){.uint64 = frame->offset}));
        w->stack_contexts[stack] = outer;
    }
    return outer;
}

uint32_t otf2_generator(struct otf2_writer *w, uint32_t source) {
    uint32_t id = NO_ID;
    if (!otf2_is_new(w, &w->generator_ids, source, 0, &id))
        return id;
    const struct source *about = &w->trace->sources.items[source];
    bool has_period = about->weight != UNKNOWN;
    bool is_clock = has_period && w->trace->source_events.list.items[about->event].is_clock;
    otf2_check(
        w, w->otf2.define_interrupt_generator(
               w->global, id, otf2_string(w, about->name),
               is_clock ? OTF2_INTERRUPT_GENERATOR_MODE_TIME : OTF2_INTERRUPT_GENERATOR_MODE_COUNT,
               OTF2_BASE_DECIMAL, is_clock ? NANO : 0,
               has_period ? share_of(about->weight, 1, about->samples) : 0));
    return id;
}

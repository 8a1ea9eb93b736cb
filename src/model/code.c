#include "model/code.h"

const struct cut_description cut_descriptions[CUT_KINDS] = {
    [CUT_TOO_DEEP] = {"too_deep", "[cut: too deep]", "reach the depth limit of the recording",
                      "raise kernel.perf_event_max_stack, or record with --call-graph dwarf"},
    [CUT_NO_USER_PART] = {"no_user_part", "[cut: no user stack]", "lack their user part",
                          "record user call chains too, with a larger buffer"},
    [CUT_SHORT_DUMP] = {"short_dump", "[cut: dump too small]",
                        "go beyond the part of the stack that was copied",
                        "copy more, with --call-graph dwarf,65528"},
    [CUT_NO_FILE] = {"no_file", "[cut: no file to unwind]",
                     "end in a module whose file is missing, wrong or corrupt",
                     "supply the traced binary with --symbols DIR or --sysroot DIR"},
    [CUT_NO_RULE] = {"no_rule", "[cut: no unwind rule]",
                     "end in code that has neither an unwind rule nor a frame pointer",
                     "build it with -fasynchronous-unwind-tables, or supply its debug file"},
    [CUT_BAD_ADDRESS] = {"bad_address", "[cut: bad address]",
                         "lead to an address outside all known code",
                         "exec causes a few; if there are many, check for lost records"},
    [CUT_OTHER_MACHINE] = {"other_machine", "[cut: not unwound]",
                           "lack the registers of an x86 or Arm processor",
                           "record with --call-graph fp"},
};

enum stack_cut stack_cut(const struct code *code, uint32_t stack) {
    uint32_t root = NO_ID;
    for (; stack != NO_ID && code->has_cuts; stack = code->stacks.items[stack].parent)
        root = code->stacks.items[stack].frame;
    return root < CUT_KINDS ? (enum stack_cut)root : CUT_NONE;
}

void stacks_prefetch(const struct code *code, uint32_t *lanes, size_t count) {
    const struct stack *stacks = code->stacks.items;
    while (count > 1) {
        size_t walking = count;
        count = 0;
        for (size_t i = 0; i < walking; i++) {
            lanes[count] = lanes[i] == NO_ID ? NO_ID : stacks[lanes[i]].parent;
            if (lanes[count] != NO_ID)
                prefetch(&stacks[lanes[count++]]);
        }
    }
}

struct weft_error *module_open(const struct code *code, struct module *module) {
    return module->symbols ? NULL
                           : symbols_open(&module->identity, &code->search, &module->symbols);
}

void module_close(struct module *module) {
    symbols_close(module->symbols);
    module->symbols = NULL;
}

void code_free(struct code *code) {
    for (size_t i = 0; i < code->modules.count; i++)
        module_close(code->modules.items[i]);
    symbol_cache_destroy(code->search.cache);
    if (code->search.archive.close)
        code->search.archive.close(code->search.archive.context);
    vec_free(&code->modules);
    vec_free(&code->frames);
    vec_free(&code->stacks);
    vec_free(&code->places);
    vec_free(&code->functions);
}

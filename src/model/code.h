/// The model's code: modules, frames, stacks, and the names of all of them.
///
///     stack --> frame --> place --> function --> module
///       '-> parent stack    '-> caller place, if inlined
#pragma once

#include "base/vec.h"
#include "symbols/symbols.h"

struct module {
    struct module_identity identity;
    const char *name;          ///< The base name.
    const char *only_function; ///< Set if the trace itself names all of the module's code.
    bool in_kernel;
    bool is_guess;    ///< Its extent is a guess, as `name` says. Offsets are run-time addresses.
    uint32_t process; ///< Of an anonymous module.

    // Known once frames have been named.
    uint64_t samples; ///< Whose own address is in the module.
    uint64_t unnamed; ///< If it is stripped, those of them that are in no known function.
    bool searched;    ///< Its files were looked for, and the next three fields are set.
    enum symbols_state state;
    const char *symbol_file, *problem;

    struct module_symbols *symbols; ///< Open only while the trace is loading.
};

/// Why a stack lacks its outermost frames. Such a stack's root is the frame with this id.
enum stack_cut {
    CUT_TOO_DEEP,
    CUT_NO_USER_PART,
    CUT_SHORT_DUMP,
    CUT_NO_FILE,
    CUT_NO_RULE,
    CUT_BAD_ADDRESS,
    CUT_OTHER_MACHINE,
    CUT_KINDS,
    CUT_NONE = CUT_KINDS,
};

struct cut_description {
    const char *name;     ///< An identifier.
    const char *function; ///< What stands for the missing frames.
    const char *cause, *remedy;
};

extern const struct cut_description cut_descriptions[CUT_KINDS];

/// The frame of a sample that has no address.
#define FRAME_NO_ADDRESS ((uint32_t)CUT_KINDS)

/// One distinct address. A return address is stored minus one, which is inside the call.
struct frame {
    uint64_t offset; ///< As the module's kind defines it; with no module, the address.
    uint32_t module;
    uint32_t place;      ///< The innermost. Every frame has one, named or not.
    uint32_t generation; ///< Which of the generated functions that have lain there; else 0.
    bool starts_walk;    ///< A walk by frame pointers began here.
    bool frameless; ///< Such a walk misses this function's caller. Known once frames are named.
};

/// A frame and all of its callers. A parent's id is lower than its children's.
struct stack {
    uint32_t parent, frame;
};

struct place {
    uint32_t function;
    uint32_t caller; ///< The place that this one is inlined at, or NO_ID.
    const char *file;
    uint32_t line; ///< 0 if unknown.
};

/// All unnamed code of one module is one function, whose name is NULL.
struct function {
    const char *name, *file;
    uint32_t module;
};

struct code {
    VEC(struct module *) modules;
    VEC(struct frame) frames;
    VEC(struct stack) stacks;
    bool has_cuts; ///< Some stack lacks its outermost frames.
    VEC(struct place) places;
    VEC(struct function) functions;
    struct symbol_search search; ///< How the modules' files are found.
};

static inline const struct frame *stack_frame(const struct code *code, uint32_t stack) {
    return &code->frames.items[code->stacks.items[stack].frame];
}

static inline const char *module_name(const struct code *code, uint32_t module) {
    return module == NO_ID ? NULL : code->modules.items[module]->name;
}

enum stack_cut stack_cut(const struct code *code, uint32_t stack);

enum {
    STACK_LANES = 32, ///< As many stacks as are worth fetching at once.
};

/// Walks stacks side by side, so that their cache misses overlap and walking each in turn is fast.
/// It overwrites `lanes`, in which any may be NO_ID.
void stacks_prefetch(const struct code *code, uint32_t *lanes, size_t count);

/// Walks the places of a stack from the leaf to the root, inlined ones included:
///     for (struct walk w = walk_start(code, stack); w.place != NO_ID; walk_next(code, &w))
struct walk {
    uint32_t stack, place;
};

static inline struct walk walk_start(const struct code *code, uint32_t stack) {
    return (struct walk){stack, stack == NO_ID ? NO_ID : stack_frame(code, stack)->place};
}

static inline void walk_next(const struct code *code, struct walk *walk) {
    walk->place = code->places.items[walk->place].caller;
    if (walk->place == NO_ID)
        *walk = walk_start(code, code->stacks.items[walk->stack].parent);
}

/// Opens the module's symbols unless they are open.
MUST_CHECK struct weft_error *module_open(const struct code *code, struct module *module);

void module_close(struct module *module);

void code_free(struct code *code);

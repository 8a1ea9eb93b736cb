/// Names the addresses of an Intel PT trace when they are first asked for, each once.
#pragma once

#include "base/map.h"
#include "pt/cursor.h"

/// A function, or one inlined call of a function. All unnamed code of a module is one function.
struct scope {
    const char *name;  ///< NULL if it has none.
    uint32_t module;   ///< Or NO_ID.
    uint32_t parent;   ///< The scope that it is inlined into, or NO_ID.
    uint32_t function; ///< The outermost scope, which may be this one.
    uint32_t depth;    ///< Of inlining.
};

/// One address of one image.
struct site {
    uint32_t scope; ///< The innermost.
    /// How many instructions from here on are known to stay in the scope, with no call before the
    /// last. It is 0 until the walk of calls has set it.
    uint32_t stretch;
    uint32_t line, column;  ///< 0 if unknown.
    const char *file;       ///< Or NULL.
    uint64_t into_function; ///< In bytes, or UNKNOWN.
    uint64_t into_call;     ///< Bytes since this piece of inlined code began.
    const char *mnemonic;   ///< NULL until traced_code_disassemble() has been called.
    const char *operands;
    struct x86_notes notes;
    const char *variable; ///< The one that `notes.target` lies in, as "table + 8"; or NULL.
};

/// One with only `trace` and `lines` set is empty. It belongs to one thread at a time.
struct traced_code {
    const struct weft_trace *trace;
    bool lines; ///< Lines and inlined calls are wanted.
    VEC(struct site) sites;
    VEC(struct scope) scopes;
    struct map site_ids, scope_ids;
    VEC(struct module_symbols *) modules;
    struct x86_decoder *decoder_32, *decoder_64;
    struct strpool strings;
};

/// Leaves out what the trace was opened without.
static inline struct traced_code traced_code_of(const struct weft_trace *trace) {
    return (struct traced_code){.trace = trace, .lines = !(trace->skipped & WEFT_SKIP_LINES)};
}

MUST_CHECK struct weft_error *traced_code_add(struct traced_code *code, uint32_t image,
                                              uint64_t address, uint32_t *ret);

/// Gives the index in `sites`.
MUST_CHECK static inline struct weft_error *
traced_code_find(struct traced_code *code, uint32_t image, uint64_t address, uint32_t *ret) {
    *ret = map_get(&code->site_ids, address, image);
    return LIKELY(*ret != NO_ID) ? NULL : traced_code_add(code, image, address, ret);
}

/// traced_code_find() for an instruction, whose site then also has its text.
MUST_CHECK struct weft_error *traced_code_disassemble(struct traced_code *code,
                                                      const struct pt_item *item, uint32_t *ret);

static inline const struct scope *site_scope(const struct traced_code *code, uint32_t site) {
    return &code->scopes.items[code->sites.items[site].scope];
}

/// LLDB's words: "cond jump".
const char *flow_name(enum x86_flow flow);

void traced_code_free(struct traced_code *code);

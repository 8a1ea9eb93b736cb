/// Unwinds a thread's registers and a copy of its stack into a chain of addresses.
#include "model/stack_ids.h"

static struct module_symbols *symbols_of(struct builder *b, uint32_t id) {
    struct module *module = b->trace->code.modules.items[id];
    return check_error(b, module_open(&b->trace->code, module)) ? module->symbols : NULL;
}

static const struct unwind_rule *rule_at(struct builder *b, const struct address_space *space,
                                         uint64_t address) {
    static const struct unwind_rule absent = {.kind = RULE_ABSENT};
    uint32_t id = frame_at(b, space, address);
    if (LIKELY(id < b->rules.count && b->rules.items[id]))
        return b->rules.items[id];

    const struct unwind_rule *rule = &absent;
    const struct frame *frame = &b->trace->code.frames.items[id];
    if (frame->module == NO_ID || !check(b, vec_extend(&b->rules, (size_t)id + 1)))
        return rule;
    // Generated code has no rules, and the files that name it may not be known yet.
    if (b->trace->code.modules.items[frame->module]->identity.kind != MODULE_ANONYMOUS) {
        struct module_symbols *symbols = symbols_of(b, frame->module);
        if (!symbols || !check_error(b, symbols_unwind_rule(symbols, frame->offset, &rule)))
            return &absent;
    }
    return b->rules.items[id] = rule;
}

struct code_finder {
    const struct mapping_pool *pool;
    const struct address_space *space;
    struct code_range recent; ///< Most callers lie in the same mapping as their callee.
};

static inline bool is_code(struct code_finder *finder, uint64_t address) {
    if (LIKELY(address >= finder->recent.start && address < finder->recent.end))
        return true;
    const struct mapping *mapping = address_space_find(finder->pool, finder->space, address);
    if (!mapping || mapping->is_data)
        return false;
    finder->recent = (struct code_range){mapping->start, mapping->end};
    return true;
}

/// A return address without what the machine adds to it, or UNKNOWN if it is not in code.
static inline uint64_t code_address(struct code_finder *finder, enum code_machine machine,
                                    uint64_t address) {
    if (machine == MACHINE_ARM)
        address &= ~(uint64_t)1; // It marks Thumb code.
    if (LIKELY(is_code(finder, address - 1)) || is_code(finder, address))
        return address;
    // A signature fills the bits that addresses leave free. No trace says how many those are.
    static const unsigned arm64_address_bits[] = {52, 48, 47, 42, 39};
    for (size_t i = 0; machine == MACHINE_ARM64 && i < COUNT_OF(arm64_address_bits); i++) {
        uint64_t plain = address & (((uint64_t)1 << arm64_address_bits[i]) - 1);
        if (is_code(finder, plain - 1))
            return plain;
    }
    return UNKNOWN;
}

static enum stack_cut cut_for(enum step step) {
    switch (step) {
    case STEP_PAST_DUMP:
        return CUT_SHORT_DUMP;
    case STEP_NO_RULE:
        return CUT_NO_RULE;
    case STEP_BAD_ADDRESS:
        return CUT_BAD_ADDRESS;
    default:
        return CUT_NONE;
    }
}

enum stack_cut builder_unwind(struct builder *b, uint32_t thread, const struct stack_dump *dump,
                              uint64_t addresses[UNWIND_DEPTH_MAX], size_t *count) {
    const struct machine_registers *roles = machine_registers(dump->machine);
    const struct address_space *space = space_of(b, thread, MODE_USER);
    struct unwind_state state = {.machine = roles,
                                 .registers = dump->registers,
                                 .stack_start = dump->registers.values[roles->sp],
                                 .stack = dump->stack};
    uint64_t *pc = &state.registers.values[roles->pc];
    addresses[0] = *pc;
    *count = 1;
    if (!space || !address_space_find(&b->mappings, space, *pc))
        return CUT_BAD_ADDRESS;

    struct code_finder finder = {.pool = &b->mappings, .space = space};
    for (;; ++*count) {
        const struct unwind_rule *rule = rule_at(b, space, *pc - state.in_call);
        if (rule->kind == RULE_ROOT || rule->kind == RULE_NO_FILE)
            return rule->kind == RULE_ROOT ? CUT_NONE : CUT_NO_FILE;
        if (rule->kind == RULE_SIGNAL && *count > 1)
            addresses[*count - 1] = *pc + 1; // No call precedes the code that a handler returns to.

        bool guessed = rule->kind == RULE_ABSENT;
        enum step step = guessed ? unwind_by_frame_pointer(&state) : unwind_by_rule(&state, rule);
        if (step != STEP_DONE)
            return cut_for(step);
        *pc = code_address(&finder, dump->machine, *pc);
        if (*pc == UNKNOWN)
            return guessed ? CUT_NO_RULE : CUT_BAD_ADDRESS;
        if (*count == UNWIND_DEPTH_MAX)
            return CUT_TOO_DEEP;
        addresses[*count] = *pc + !state.in_call;
    }
}

enum code_machine builder_machine_at(struct builder *b, uint32_t thread, uint64_t address) {
    uint32_t frame = frame_at(b, space_of(b, thread, MODE_USER), address);
    uint32_t module = b->trace->code.frames.items[frame].module;
    if (module == NO_ID || b->trace->code.modules.items[module]->identity.kind == MODULE_ANONYMOUS)
        return MACHINE_UNKNOWN;
    const struct module_symbols *symbols = symbols_of(b, module);
    return symbols ? symbols_machine(symbols) : MACHINE_UNKNOWN;
}

uint64_t builder_caller_in_link(struct builder *b, uint32_t thread, uint64_t leaf, uint64_t link) {
    const struct address_space *space = space_of(b, thread, MODE_USER);
    if (!space || !rule_returns_by_link(rule_at(b, space, leaf), MACHINE_ARM64))
        return UNKNOWN;
    struct code_finder finder = {.pool = &b->mappings, .space = space};
    return code_address(&finder, MACHINE_ARM64, link);
}

/// Decodes x86 instructions, through Zydis, which is loaded when it is first needed.
#pragma once

#include "symbols/symbols.h"

/// It never changes, so threads may share it.
struct x86_decoder;

/// `machine` is MACHINE_X86 or MACHINE_X86_64. Without Zydis this is WEFT_ERROR_UNSUPPORTED.
MUST_CHECK struct weft_error *x86_decoder_create(enum code_machine machine,
                                                 struct x86_decoder **ret);

/// Accepts NULL.
void x86_decoder_destroy(struct x86_decoder *decoder);

static inline void x86_decoder_cleanup(struct x86_decoder **decoder) {
    x86_decoder_destroy(*decoder);
}

struct x86_instruction {
    size_t length;
    uint64_t target; ///< Of a direct call or jump; else UNKNOWN.
    char text[256];  ///< In Intel's syntax.
};

/// Decodes the start of `code`, which lies at `address`. False if that is no instruction.
MUST_CHECK bool x86_decode(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                           struct x86_instruction *ret);

/// What a listing may explain in a comment.
struct x86_notes {
    uint64_t target;    ///< Of a direct branch, or of an operand relative to rip; else UNKNOWN.
    uint64_t immediate; ///< One that is wider than a byte, as it is encoded; else 0.
};

struct x86_att {
    char mnemonic[32]; ///< With `lock` or `rep` before it.
    char operands[128];
    struct x86_notes notes;
};

/// As x86_decode(), in AT&T syntax as LLVM writes it.
MUST_CHECK bool x86_decode_att(const struct x86_decoder *decoder, struct cursor code,
                               uint64_t address, struct x86_att *ret);

/// How an instruction passes control on.
enum x86_flow {
    X86_FLOW_OTHER, ///< To the next one.
    X86_FLOW_CALL,
    X86_FLOW_RETURN,
    X86_FLOW_JUMP,
    X86_FLOW_COND_JUMP,
    X86_FLOW_FAR_CALL, ///< System calls and software interrupts too.
    X86_FLOW_FAR_RETURN,
    X86_FLOW_FAR_JUMP,
};

struct x86_branch {
    size_t length;
    enum x86_flow flow;
    uint64_t target; ///< UNKNOWN unless it is a direct branch.
};

/// As x86_decode(), but only what following a program needs, and several times faster.
MUST_CHECK bool x86_decode_flow(const struct x86_decoder *decoder, struct cursor code,
                                uint64_t address, struct x86_branch *ret);

/// AT&T syntax as LLVM writes it. Zydis has that syntax too, but with Intel's mnemonics, and with
/// a size suffix only where it cannot be left out.
#include "symbols/x86_zydis.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/// Text in the caller's own buffer, so that spelling an instruction cannot run out of memory.
struct line {
    char *data;
    size_t size;
};

PRINTF_LIKE(2, 3) static void line_printf(const struct line *line, const char *format, ...) {
    size_t length = strlen(line->data);
    va_list args;
    va_start(args, format);
    vsnprintf(line->data + length, line->size - length, format, args);
    va_end(args);
}

static void line_add(const struct line *line, const char *text) {
    line_printf(line, "%s", text);
}

struct spelling {
    const struct x86_decoder *decoder;
    ZydisDecodedInstruction in;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t next; ///< The address after the instruction.
    struct line mnemonic, text;
    struct x86_notes notes;
};

static const char *renamed(const char *name, const char *const (*pairs)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(pairs[i][0], name) == 0)
            return pairs[i][1];
    }
    return name;
}

static const char *suffix_of(unsigned bits) {
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static bool is_general(const ZydisDecodedOperand *operand) {
    return operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
           (operand->reg.value >= ZYDIS_REGISTER_AL && operand->reg.value <= ZYDIS_REGISTER_R15);
}

static bool takes_suffix(const struct spelling *s) {
    for (size_t i = 0; i < s->in.operand_count_visible; i++) {
        if (!is_general(&s->operands[i]))
            return false;
    }
    switch (s->in.meta.category) {
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
        return s->in.operand_count_visible > 0;
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
        return s->in.meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return s->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    default:
        return s->in.mnemonic == ZYDIS_MNEMONIC_LEA || s->in.mnemonic == ZYDIS_MNEMONIC_POPCNT ||
               s->in.mnemonic == ZYDIS_MNEMONIC_XADD || s->in.mnemonic == ZYDIS_MNEMONIC_CMPXCHG;
    }
}

/// The length of the name without its condition, if it has one; else all of it.
static size_t stem_length(const struct spelling *s, const char *name) {
    ZydisInstructionCategory category = s->in.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR ? 1
           : category == ZYDIS_CATEGORY_SETCC ? strlen("set")
           : category == ZYDIS_CATEGORY_CMOV  ? strlen("cmov")
                                              : strlen(name);
}

static bool moves_64_bits(const struct spelling *s) {
    return s->in.mnemonic == ZYDIS_MNEMONIC_MOV &&
           (s->in.raw.imm[0].size == 64 || s->in.raw.disp.size == 64);
}

static void spell_x87_name(struct spelling *s, const char *name) {
    static const char *const swapped[][2] = {
        {"fsub", "fsubr"}, {"fsubr", "fsub"}, {"fsubp", "fsubrp"}, {"fsubrp", "fsubp"},
        {"fdiv", "fdivr"}, {"fdivr", "fdiv"}, {"fdivp", "fdivrp"}, {"fdivrp", "fdivp"}};
    const ZydisDecodedOperand *first = &s->operands[0];
    bool in_memory = s->in.operand_count_visible && first->type == ZYDIS_OPERAND_TYPE_MEMORY;
    // AT&T's assembler swapped these where the result is not %st, and all others follow it.
    bool is_swapped = !in_memory && first->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    line_add(&s->mnemonic, is_swapped ? renamed(name, swapped, COUNT_OF(swapped)) : name);
    unsigned bits = in_memory ? first->size : 0;
    if (starts_with(name, "fi"))
        line_add(&s->mnemonic, bits == 16 ? "s" : bits == 32 ? "l" : bits == 64 ? "ll" : "");
    else
        line_add(&s->mnemonic, bits == 32 ? "s" : bits == 64 ? "l" : bits == 80 ? "t" : "");
}

static void spell_name(struct spelling *s) {
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nb", "ae"},
                                                {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
    static const char *const conversions[][2] = {{"cbw", "cbtw"},  {"cwde", "cwtl"},
                                                 {"cdqe", "cltq"}, {"cwd", "cwtd"},
                                                 {"cdq", "cltd"},  {"cqo", "cqto"}};
    const char *name = s->decoder->mnemonic_name(s->in.mnemonic);
    unsigned bits =
        s->in.operand_count_visible && s->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER
            ? s->operands[0].size
            : s->in.operand_width;
    if (starts_with(name, "movzx") || starts_with(name, "movsx")) {
        line_printf(&s->mnemonic, "%.4s%s%s", name, suffix_of(s->operands[1].size),
                    suffix_of(bits));
    } else if (s->in.meta.category == ZYDIS_CATEGORY_X87_ALU) {
        spell_x87_name(s, name);
    } else if (s->in.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        line_printf(&s->mnemonic, "%.4s%s", name, suffix_of(s->operands[0].size));
    } else {
        name = moves_64_bits(s) ? "movabs" : renamed(name, conversions, COUNT_OF(conversions));
        size_t stem = stem_length(s, name);
        line_printf(&s->mnemonic, "%.*s%s%s", (int)stem, name,
                    renamed(name + stem, conditions, COUNT_OF(conditions)),
                    takes_suffix(s) ? suffix_of(bits) : "");
    }
}

static void spell_prefix(struct spelling *s) {
    ZydisInstructionAttributes has = s->in.attributes;
    line_add(&s->mnemonic, has & ZYDIS_ATTRIB_HAS_LOCK                            ? "lock "
                           : has & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE) ? "rep "
                           : has & ZYDIS_ATTRIB_HAS_REPNE                         ? "repne "
                                                                                  : "");
}

static void add_signed(const struct line *out, int64_t value) {
    line_printf(out, "%s0x%" PRIx64, value < 0 ? "-" : "",
                value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void add_register(struct spelling *s, ZydisRegister id) {
    if (id >= ZYDIS_REGISTER_ST0 && id <= ZYDIS_REGISTER_ST7)
        line_printf(&s->text, "%%st(%d)", (int)(id - ZYDIS_REGISTER_ST0));
    else if (id != ZYDIS_REGISTER_NONE)
        line_printf(&s->text, "%%%s", s->decoder->register_name(id));
}

static void add_memory(struct spelling *s, const ZydisDecodedOperandMem *memory) {
    if (s->in.attributes & ZYDIS_ATTRIB_HAS_SEGMENT || memory->segment == ZYDIS_REGISTER_ES) {
        add_register(s, memory->segment);
        line_add(&s->text, ":");
    }
    bool has_registers = memory->base || memory->index;
    if (memory->disp.value || !has_registers)
        add_signed(&s->text, memory->disp.value);
    if (memory->base == ZYDIS_REGISTER_RIP)
        s->notes.target = s->next + (uint64_t)memory->disp.value;
    if (!has_registers)
        return;
    line_add(&s->text, "(");
    add_register(s, memory->base);
    line_add(&s->text, memory->index ? "," : "");
    add_register(s, memory->index);
    if (memory->scale > 1)
        line_printf(&s->text, ",%u", memory->scale);
    line_add(&s->text, ")");
}

static void add_immediate(struct spelling *s, const ZydisDecodedOperand *operand) {
    int64_t value = operand->imm.value.s;
    if (operand->imm.is_relative) {
        uint64_t mask = s->in.stack_width == 64 ? UINT64_MAX : UINT32_MAX;
        s->notes.target = (s->next + (uint64_t)value) & mask;
        line_printf(&s->text, "0x%" PRIx64, s->notes.target);
        return;
    }
    // What is as wide as the operation has no sign, unless it is a byte or a quadword.
    unsigned bits = s->in.raw.imm[0].size;
    if (bits == s->in.operand_width && (bits == 16 || bits == 32))
        value &= ((int64_t)1 << bits) - 1;
    else if (bits == 8 && s->in.operand_width == 8)
        value = ((value & 0xff) ^ 0x80) - 0x80;
    line_add(&s->text, "$");
    add_signed(&s->text, value);
    if (value > 255 || value < -256)
        s->notes.immediate = value == (int16_t)value   ? (uint16_t)value
                             : value == (int32_t)value ? (uint32_t)value
                                                       : (uint64_t)value;
}

static void add_operand(struct spelling *s, const ZydisDecodedOperand *operand) {
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK ||
        (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !s->in.raw.imm[0].size))
        return; // A mask follows the destination, and a shift by one does not say so.
    line_add(&s->text, *s->text.data ? ", " : "");
    if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE && s->in.meta.branch_type)
        line_add(&s->text, "*");
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_ST0 &&
        operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT)
        line_add(&s->text, "%st");
    else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        add_register(s, operand->reg.value);
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        add_memory(s, &operand->mem);
    else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        add_immediate(s, operand);
    else
        line_printf(&s->text, "$0x%x, $0x%x", operand->ptr.segment, operand->ptr.offset);
}

static void spell_operands(struct spelling *s) {
    // A long nop has a register that means nothing.
    size_t count = s->in.meta.category == ZYDIS_CATEGORY_WIDENOP ? 1 : s->in.operand_count_visible;
    if (s->in.meta.category == ZYDIS_CATEGORY_STRINGOP)
        count = 2; // Zydis hides them.
    while (count-- > 0)
        add_operand(s, &s->operands[count]);
    ZydisMaskMode mode = s->in.avx.mask.mode;
    if (mode > ZYDIS_MASK_MODE_DISABLED)
        line_printf(&s->text, " {%%%s}%s", s->decoder->register_name(s->in.avx.mask.reg),
                    mode == ZYDIS_MASK_MODE_ZEROING && s->operands[0].size > 64 ? " {z}" : "");
}

bool x86_decode_att(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                    struct x86_att *ret) {
    *ret = (struct x86_att){0};
    struct spelling s = {decoder, .mnemonic = {ret->mnemonic, sizeof ret->mnemonic},
                         .text = {ret->operands, sizeof ret->operands}, .notes.target = UNKNOWN};
    if (!ZYAN_SUCCESS(
            decoder->decode(&decoder->decoder, code.at, cursor_left(&code), &s.in, s.operands)))
        return false;
    s.next = address + s.in.length;
    spell_prefix(&s);
    spell_name(&s);
    spell_operands(&s);
    ret->notes = s.notes;
    return true;
}

#include "symbols/x86.h"

void x86_decoder_destroy(struct x86_decoder *decoder) {
    free(decoder);
}

#ifdef WEFT_HAVE_ZYDIS

#include "base/dynamic.h"
#include "symbols/x86_zydis.h"

static bool load_functions(struct x86_decoder *d, const char *file) {
    void *library = dynamic_open(file);
    return library && dynamic_function(library, "ZydisDecoderInit", &d->init_decoder) &&
           dynamic_function(library, "ZydisFormatterInit", &d->init_formatter) &&
           dynamic_function(library, "ZydisFormatterSetProperty", &d->set_property) &&
           dynamic_function(library, "ZydisDecoderDecodeFull", &d->decode) &&
           dynamic_function(library, "ZydisDecoderDecodeInstruction", &d->decode_bare) &&
           dynamic_function(library, "ZydisMnemonicGetString", &d->mnemonic_name) &&
           dynamic_function(library, "ZydisRegisterGetString", &d->register_name) &&
           dynamic_function(library, "ZydisFormatterFormatInstruction", &d->format);
}

static bool configure(struct x86_decoder *d, bool is_64) {
    static const ZydisFormatterProperty turned_off[] = {
        ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisMachineMode mode = is_64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32;
    ZydisStackWidth width = is_64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32;
    bool ok = ZYAN_SUCCESS(d->init_decoder(&d->decoder, mode, width)) &&
              ZYAN_SUCCESS(d->init_formatter(&d->formatter, ZYDIS_FORMATTER_STYLE_INTEL));
    for (size_t i = 0; ok && i < COUNT_OF(turned_off); i++)
        ok = ZYAN_SUCCESS(d->set_property(&d->formatter, turned_off[i], 0));
    return ok;
}

struct weft_error *x86_decoder_create(enum code_machine machine, struct x86_decoder **ret) {
    AUTO_FREE struct x86_decoder *decoder = calloc(1, sizeof *decoder);
    TRY_ALLOC(decoder);
    // Its structs change with the minor version, so only that of the header will do.
    char file[32];
    snprintf(file, sizeof file, "libZydis.so.%u.%u", (unsigned)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             (unsigned)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    if (!load_functions(decoder, file) || !configure(decoder, machine == MACHINE_X86_64))
        return error_create(WEFT_ERROR_UNSUPPORTED,
                            &(struct error_context){.remedy = "install Zydis 4 (libzydis-dev)"},
                            "cannot load %s, which decodes instructions", file);
    *ret = TAKE(decoder);
    return NULL;
}

bool x86_decode(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                struct x86_instruction *ret) {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(
            decoder->decode(&decoder->decoder, code.at, cursor_left(&code), &decoded, operands)))
        return false;
    ret->length = decoded.length;
    ret->target = decoded.raw.imm[0].is_relative
                      ? address + decoded.length + (uint64_t)decoded.raw.imm[0].value.s
                      : UNKNOWN;
    return ZYAN_SUCCESS(decoder->format(&decoder->formatter, &decoded, operands,
                                        decoded.operand_count_visible, ret->text, sizeof ret->text,
                                        address, NULL));
}

static enum x86_flow flow_of(const ZydisDecodedInstruction *decoded) {
    bool is_far = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return is_far ? X86_FLOW_FAR_CALL : X86_FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return is_far ? X86_FLOW_FAR_RETURN : X86_FLOW_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return is_far ? X86_FLOW_FAR_JUMP : X86_FLOW_JUMP;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_VMCALL:
        return X86_FLOW_FAR_CALL;
    case ZYDIS_MNEMONIC_SYSRET:
    case ZYDIS_MNEMONIC_SYSEXIT:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_UIRET:
    case ZYDIS_MNEMONIC_RSM:
        return X86_FLOW_FAR_RETURN;
    case ZYDIS_MNEMONIC_VMLAUNCH:
    case ZYDIS_MNEMONIC_VMRESUME:
        return X86_FLOW_FAR_JUMP;
    case ZYDIS_MNEMONIC_XBEGIN: // An abort is traced as an interrupt, not as a branch.
    case ZYDIS_MNEMONIC_XEND:
        return X86_FLOW_OTHER;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_COND_BR ? X86_FLOW_COND_JUMP
                                                                : X86_FLOW_OTHER;
    }
}

bool x86_decode_flow(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                     struct x86_branch *ret) {
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            decoder->decode_bare(&decoder->decoder, NULL, code.at, cursor_left(&code), &decoded)))
        return false;
    *ret = (struct x86_branch){decoded.length, flow_of(&decoded), UNKNOWN};
    if (ret->flow != X86_FLOW_OTHER && decoded.raw.imm[0].is_relative) {
        ret->target = address + decoded.length + (uint64_t)decoded.raw.imm[0].value.s;
        if (decoded.machine_mode != ZYDIS_MACHINE_MODE_LONG_64)
            ret->target &= UINT32_MAX;
    }
    return true;
}

#else

struct weft_error *x86_decoder_create(enum code_machine machine, struct x86_decoder **ret) {
    (void)machine, (void)ret;
    struct error_context context = {.remedy = "install libzydis-dev, and build weft again"};
    return error_create(WEFT_ERROR_UNSUPPORTED, &context,
                        "weft was built without Zydis, which decodes instructions");
}

bool x86_decode(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                struct x86_instruction *ret) {
    (void)decoder, (void)code, (void)address, (void)ret;
    return false;
}

bool x86_decode_flow(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                     struct x86_branch *ret) {
    (void)decoder, (void)code, (void)address, (void)ret;
    return false;
}

bool x86_decode_att(const struct x86_decoder *decoder, struct cursor code, uint64_t address,
                    struct x86_att *ret) {
    (void)decoder, (void)code, (void)address, (void)ret;
    return false;
}

#endif

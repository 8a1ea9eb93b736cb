/// The decoder itself, for the files that call Zydis.
#pragma once

#include "symbols/x86.h"

#include <Zydis/Zydis.h>

struct x86_decoder {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    __typeof__(ZydisDecoderInit) *init_decoder;
    __typeof__(ZydisFormatterInit) *init_formatter;
    __typeof__(ZydisFormatterSetProperty) *set_property;
    __typeof__(ZydisDecoderDecodeFull) *decode;
    __typeof__(ZydisDecoderDecodeInstruction) *decode_bare;
    __typeof__(ZydisFormatterFormatInstruction) *format;
    __typeof__(ZydisMnemonicGetString) *mnemonic_name;
    __typeof__(ZydisRegisterGetString) *register_name;
};

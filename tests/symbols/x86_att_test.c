/// AT&T syntax, spelled as LLVM spells it.
#include "support/test.h"
#include "symbols/x86.h"

#define CODE(bytes) bytes, sizeof(bytes) - 1

struct example {
    const char *bytes;
    size_t size;
    const char *mnemonic, *operands;
    uint64_t immediate;
};

static const struct example examples[] = {
    {CODE("\x48\x89\xe5"), "movq", "%rsp, %rbp"},
    {CODE("\x83\x45\xfc\xff"), "addl", "$-0x1, -0x4(%rbp)"},
    {CODE("\xb8\xff\xff\xff\xff"), "movl", "$0xffffffff, %eax", 0xffffffff},
    {CODE("\x48\x05\x00\xf0\xff\xff"), "addq", "$-0x1000, %rax", 0xf000},
    {CODE("\x48\xb8\x01\0\0\0\x01\0\0\0"), "movabsq", "$0x100000001, %rax", 0x100000001},
    {CODE("\x0f\xb6\x04\x8f"), "movzbl", "(%rdi,%rcx,4), %eax"},
    {CODE("\x48\x63\xc7"), "movslq", "%edi, %rax"},
    {CODE("\x64\x48\x8b\x04\x25\x28\0\0\0"), "movq", "%fs:0x28, %rax"},
    {CODE("\x48\x98"), "cltq", ""},
    {CODE("\x7f\x10"), "jg", "0x1012"},
    {CODE("\x0f\x44\xc1"), "cmovel", "%ecx, %eax"},
    {CODE("\x0f\x97\xc0"), "seta", "%al"},
    {CODE("\xff\x24\xc5\0\x20\0\0"), "jmpq", "*0x2000(,%rax,8)"},
    {CODE("\xd1\xe8"), "shrl", "%eax"},
    {CODE("\x0f\x1f\x40\x00"), "nopl", "(%rax)"},
    {CODE("\xf3\xa4"), "rep movsb", "(%rsi), %es:(%rdi)"},
    {CODE("\xf0\x0f\xb1\x17"), "lock cmpxchgl", "%edx, (%rdi)"},
    {CODE("\xde\xe1"), "fsubp", "%st, %st(1)"},
    {CODE("\xdb\x2f"), "fldt", "(%rdi)"},
    {CODE("\x66\x0f\xef\xc1"), "pxor", "%xmm1, %xmm0"},
    {CODE("\x62\xf1\x7f\xc9\x6f\x07"), "vmovdqu8", "(%rdi), %zmm0 {%k1} {z}"},
};

TEST(mnemonics_have_sizes_and_operands_are_reversed) {
    AUTO(x86_decoder_cleanup) struct x86_decoder *decoder = NULL;
    error_destroy(x86_decoder_create(MACHINE_X86_64, &decoder));
    if (!decoder)
        skip_because("Zydis is not installed");
    for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
        struct x86_att text;
        assert_true(x86_decode_att(decoder, cursor_over(e->bytes, e->size, false), 0x1000, &text));
        assert_string_equal(text.mnemonic, e->mnemonic);
        assert_string_equal(text.operands, e->operands);
        assert_int_equal(text.notes.immediate, e->immediate);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mnemonics_have_sizes_and_operands_are_reversed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

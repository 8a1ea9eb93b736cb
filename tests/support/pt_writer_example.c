/// A program with every kind of control flow that a decoder must follow.
#include "support/pt_writer.h"
#include "support/scratch.h"
#include "support/test.h"

static const char source[] =
    "#define APART __attribute__((noinline, noclone))\n"
    "volatile unsigned sink;\n"
    "char buffer[16];\n"
    "static inline __attribute__((always_inline)) void inlined(unsigned n) {\n"
    "    sink += n;\n"
    "    sink ^= 5;\n"
    "}\n"
    "APART void leaf(unsigned n) { sink += n; }\n"
    "APART void tail(unsigned n) { sink++; leaf(n); }\n"
    "APART void recurse(unsigned n) {\n"
    "    if (n) recurse(n - 1);\n"
    "    sink++;\n"
    "}\n"
    "APART void choose(unsigned n) {\n"
    "    switch (n % 6) {\n"
    "    case 0: sink += 3; break;\n"
    "    case 1: sink ^= 7; break;\n"
    "    case 2: sink *= 9; break;\n"
    "    case 3: leaf(n); sink--; break;\n"
    "    case 4: sink >>= 1; break;\n"
    "    case 5: sink = 0; break;\n"
    "    }\n"
    "}\n"
    "APART void odd(void) {\n"
    "    char *to = buffer;\n"
    "    unsigned long count = sizeof buffer;\n"
    "    __asm__ volatile(\"rep stosb\" : \"+D\"(to), \"+c\"(count) : \"a\"(1) : \"memory\");\n"
    "    __asm__ volatile(\"call 1f; 1: pop %0\" : \"=r\"(to));\n"
    "}\n"
    "void (*volatile table[])(unsigned) = {leaf, tail, choose};\n"
    "int main(void) {\n"
    "    for (unsigned i = 0; i < 120; i++) {\n"
    "        table[i % 3](i / 3);\n"
    "        if (i % 7 < 3) inlined(i);\n"
    "        if (i % 50 == 20) system_call(sizeof(long) == 8 ? 39 : 20);\n" // getpid
    "        if (i % 60 == 30) odd(), recurse(80);\n"
    "    }\n"
    "    return 0;\n"
    "}\n";

const struct ptw_run *ptw_example(unsigned bits) {
    return ptw_program(bits == 32 ? "example32" : "example", bits, "-O2", source);
}

uint64_t ptw_symbol(const struct ptw_run *run, const char *name) {
    const char *line = scratch_shell("nm '%s' | grep ' %s$'", run->path, name).out;
    assert_true(*line);
    return strtoull(line, NULL, 16);
}

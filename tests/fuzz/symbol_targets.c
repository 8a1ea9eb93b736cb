/// The files that name code. An input's first byte says which kind of file the rest is.
#include "fuzz/fuzz.h"

#include "symbols/unwind.h"
#include "symbols/windows/undecorate.h"
#include "symbols/windows_programs.h"

#include <inttypes.h>

#define KERNEL_TEXT 0xffffffff81000000

/// A module, and where its code lies if the file is sound.
struct subject {
    const char *file;
    struct module_identity identity;
    struct code_range code;
};

static struct weft_error *unwind(const struct fuzz_job *job, struct module_symbols *module,
                                 uint64_t offset) {
    static const uint64_t stack[32] = {0x7010, 0x1010, 0x7020, 0x1020};
    const struct unwind_rule *rule = NULL;
    TRY(symbols_unwind_rule(module, offset, &rule));
    struct unwind_state state = {.machine = machine_registers(symbols_machine(module)),
                                 .stack_start = 0x7000,
                                 .stack = cursor_over(stack, sizeof stack, false)};
    if (!state.machine->word_size || (rule->kind != RULE_CALL && rule->kind != RULE_SIGNAL))
        return NULL;
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        register_set(&state.registers, i, 0x7000);
    fprintf(job->out, "%d %d\n", rule_is_frameless(rule, symbols_machine(module)),
            unwind_by_rule(&state, rule));
    return NULL;
}

static struct weft_error *look_up(const struct fuzz_job *job, struct module_symbols *module,
                                  uint64_t offset) {
    struct code_places places;
    TRY(symbols_find_generation(module, offset, symbols_generation(module, offset, 150), true,
                                &places));
    for (const struct code_place *p = places.items; p < places.items + places.count; p++)
        fprintf(job->out, "%s %s:%u\n", p->function ? p->function : "", p->file ? p->file : "",
                p->line);
    struct code_extent extent;
    TRY(symbols_extent(module, offset, &extent));
    struct cursor code = symbols_code(module, offset);
    code = cursor_from(code, cursor_left(&code) - 1);
    fprintf(job->out, "%zu %u %" PRIx64 "\n", extent.count, cursor_u8(&code),
            symbols_link_address(module, offset));
    return unwind(job, module, offset);
}

static void close_module(struct module_symbols **module) {
    symbols_close(*module);
}

static void destroy_cache(struct symbol_cache **cache) {
    symbol_cache_destroy(*cache);
}

static struct weft_error *examine(const struct fuzz_job *job, const struct subject *subject,
                                  struct cursor bytes) {
    const uint64_t places = 16;
    AUTO(destroy_cache) struct symbol_cache *cache = NULL;
    TRY(symbol_cache_create(&cache));
    struct fuzz_path folder = fuzz_path("module");
    struct fuzz_path path = fuzz_path("module/%s", subject->file);
    fuzz_write(path.text, bytes);
    const char *const dirs[] = {folder.text, NULL};
    struct symbol_search search = {.dirs = dirs,
                                   .trace_dir = folder.text,
                                   .kallsyms = path.text,
                                   .host = "elsewhere",
                                   .cache = cache};
    AUTO(close_module) struct module_symbols *module = NULL;
    struct weft_error *error = symbols_open(&subject->identity, &search, &module);
    uint64_t size = subject->code.end - subject->code.start;
    for (uint64_t i = 0; i < places && !error; i++)
        error = look_up(job, module, subject->code.start + size * i / places);
    if (!error) {
        fprintf(job->out, "%s\n", problem_of(module));
        assert_seed_served(job, symbols_state(module) < SYMBOLS_CORRUPT);
    }
    fuzz_write(path.text, cursor_over(NULL, 0, false));
    return error;
}

// Linux ------------------------------------------------------------------------------------------

enum {
    KALLSYMS,
    JIT_MAP,
    JIT_DUMP,
    ELF,
};

static const struct subject linux_subjects[] = {
    [KALLSYMS] = {"kallsyms",
                  {MODULE_KERNEL, "[kernel.kallsyms]", .anchor = KERNEL_TEXT,
                   .anchor_name = "_text"},
                  {KERNEL_TEXT, KERNEL_TEXT + 0x400}},
    [JIT_MAP] = {"perf-7.map", {MODULE_ANONYMOUS, "//anon", .pid = 7}, {0x1000, 0x1100}},
    [JIT_DUMP] = {"jit-7.dump",
                  {MODULE_ANONYMOUS, "//anon", .pid = 7, .jitdump = "/none/jit-7.dump"},
                  {0x1000, 0x1010}},
    [ELF] = {"app", {MODULE_IMAGE, "/none/app"}, {0x1000, 0x1080}},
};

static const char program[] =
    "volatile int sink; void other(void);\n"
    "static inline __attribute__((always_inline)) void leaf(int x) { sink = x; }\n"
    "int outer(int x) { leaf(x); other(); return x; }\n"
    "void framed(int n) { volatile char a[n]; a[0] = 1; other(); }\n"
    "__asm__(\"_Z5rulesv: .cfi_startproc; .cfi_signal_frame; .cfi_remember_state;\"\n"
    "  \".cfi_escape 0x0f, 11, 0x32, 0x12, 0x08, 3, 0x1e, 0x77, 0, 0x17, 0x22, 0x16, 0x22;\"\n"
    "  \".space 16; .cfi_restore_state; .cfi_register 3, 4; .space 16; .cfi_endproc\");\n";

static void add_program(struct fuzz_seeds *seeds, const char *machine, const char *flags) {
    write_text("app.c", program);
    run("clang --target=%s-linux-gnu -O1 %s -fPIC -shared -nostdlib -fuse-ld=lld app.c -o app "
        "-Wl,-Ttext=0x1000,-z,max-page-size=16,--build-id,--eh-frame-hdr",
        machine, flags);
    append_file(seed_of_kind(seeds, ELF), scratch_path("app"));
}

static void add_dump(struct strbuf *seed) {
    const uint64_t size = (uint64_t)1 << 32;
    const uint64_t words[] = {
        0x4a695444 + size,
        40 + 62 * size,
        7 * size,
        0,
        0, // The header.
        2 + 56 * size,
        100,
        0x1000,
        1,
        0x1002,
        12,
        'f', // A line.
        0 + 72 * size,
        100,
        0,
        0x1000,
        0x1000,
        8,
        1,
        'a', // A function,
        0,   // its code,
        1 + 64 * size,
        200,
        0,
        0x1008,
        0x1000,
        0x1008,
        8,
        1, // and a move.
    };
    strbuf_add_bytes(seed, words, sizeof words);
}

static void seed_linux(struct fuzz_seeds *seeds) {
    scratch_path("module/app");
    strbuf_add(
        seed_of_kind(seeds, KALLSYMS),
        "ffffffff81000000 T _text\nffffffff81000100 t schedule\r\nffffffff81000200 T _etext\n"
        "ffffffff81000280 D jiffies\nffffffff81000300 t pcm_write\t[snd_pcm]\n");
    strbuf_add(seed_of_kind(seeds, JIT_MAP), "1000 100 JS:~old a.js:1\n0x1040 0x20 new\r\n");
    add_dump(seed_of_kind(seeds, JIT_DUMP));
    add_program(seeds, "x86_64", "");
    add_program(seeds, "x86_64", "-g");
    add_program(seeds, "aarch64", "-s");
    add_program(seeds, "i386", "-g -fno-asynchronous-unwind-tables");
}

static struct weft_error *run_linux(const struct fuzz_job *job) {
    struct cursor rest = job->input;
    const struct subject *subject = &linux_subjects[cursor_u8(&rest) % COUNT_OF(linux_subjects)];
    return examine(job, subject, rest);
}

const struct fuzz_target symbols_target = {"symbols", seed_linux, run_linux, "clang ld.lld"};

// Windows ----------------------------------------------------------------------------------------

enum {
    PAGE = 4096,
};

static const struct {
    const char *machine, *flags, *source, *file;
} builds[] = {
    {"x86_64", "-O2", "classes.cc", "app.pdb"},
    {"i686", "-O2 -g0", "main.c", "app.pdb"},
    {"x86_64", "-O2", "classes.cc", "app.dll"},
};

/// The kind that follows these is a decorated name.
static struct subject windows_subjects[COUNT_OF(builds)];

/// Each build has an identity of its own, but a finding must be repeatable with the next.
static void fix_identity(struct strbuf *file, struct module_identity *identity) {
    uint8_t *guid = identity->pdb.guid;
    for (char *at = NULL; (at = memmem(file->data, file->length, guid, sizeof identity->pdb.guid));)
        memset(at, 'G', sizeof identity->pdb.guid);
    memset(guid, 'G', sizeof identity->pdb.guid);
    identity->link_time = 0;
}

/// Most of a PDB is the filler of its pages. An input has a part for each page, without that.
static void add_pages(struct strbuf *seed, const struct strbuf *file) {
    for (size_t start = 0; start < file->length; start += PAGE) {
        const uint8_t *page = (const uint8_t *)file->data + start;
        size_t size = MIN(PAGE, file->length - start);
        bool is_free_map = size == PAGE && memcmp(page + PAGE - 8, &(uint64_t){UINT64_MAX}, 8) == 0;
        while (size && (is_free_map || !page[size - 1]))
            size--;
        strbuf_add_bytes(seed, page, size);
        strbuf_add(seed, FUZZ_SEPARATOR);
    }
}

static struct cursor join_pages(struct cursor parts) {
    static uint8_t pages[32][PAGE];
    size_t count = 0;
    for (; count < COUNT_OF(pages) && cursor_left(&parts); count++) {
        struct cursor part = fuzz_next_part(&parts);
        memset(pages[count], 0, PAGE);
        cursor_copy(&part, pages[count], MIN(PAGE, cursor_left(&part)));
    }
    return cursor_over(pages, count * PAGE, false);
}

static void seed_windows(struct fuzz_seeds *seeds) {
    static const char *const names[] = {
        "??$put@PEBD$0BA@$$CBH@?$box@U?$t@H@a@@@geo@@QEAAXP6AHPEAD0ZZAEAY02HP8s@@EBAHH@Z@Z",
        "??R<lambda_1>@?0??f@?A0x1234@@YAXXZ@QEBA@XZ", "??_7s@@6B@", "??Bs@@QEAAHXZ", "@work@12"};
    scratch_path("module/app");
    for (unsigned i = 0; i < COUNT_OF(builds); i++) {
        build_windows("build", builds[i].machine, builds[i].flags, builds[i].source);
        windows_subjects[i] =
            (struct subject){builds[i].file, windows_identity("build"), text_of_image("build")};
        AUTO(strbuf_free) struct strbuf file = {0};
        append_file(&file, scratch_path("build/%s", builds[i].file));
        fix_identity(&file, &windows_subjects[i].identity);
        add_pages(seed_of_kind(seeds, i), &file);
        scratch_remove(scratch_path("build"));
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        strbuf_add(seed_of_kind(seeds, COUNT_OF(builds)), names[i]);
}

static struct weft_error *run_windows(const struct fuzz_job *job) {
    struct cursor rest = job->input;
    size_t kind = cursor_u8(&rest) % (COUNT_OF(builds) + 1);
    if (kind < COUNT_OF(builds))
        return examine(job, &windows_subjects[kind], join_pages(rest));
    AUTO_FREE char *name = fuzz_text(rest);
    TRY_ALLOC(name);
    AUTO(strbuf_free) struct strbuf text = {0};
    undecorate(name, DECORATION_X86_PUBLIC, &text);
    TRY_ALLOC(!text.failed);
    fprintf(job->out, "%s\n", strbuf_text(&text));
    return NULL;
}

const struct fuzz_target windows_target = {"windows", seed_windows, run_windows,
                                           "clang lld-link llvm-pdbutil llvm-readobj"};

#include "symbols/elf_search.h"

#include "symbols/build_id.h"
#include "symbols/candidates.h"
#include "symbols/symbol_server.h"
#include "symbols/vdso.h"

#include <errno.h>
#include <zlib.h>

static const char supply_traced_file[] =
    "supply the traced file with --symbols DIR or --sysroot DIR";

/// The machines whose programs a kernel runs, by how its name for the architecture starts.
static const struct {
    const char *prefix;
    uint16_t machine, compatible;
} architectures[] = {
    {"x86", EM_X86_64, EM_386},    {"amd64", EM_X86_64, EM_386},  {"i386", EM_386, EM_386},
    {"i586", EM_386, EM_386},      {"i686", EM_386, EM_386},      {"aarch64", EM_AARCH64, EM_ARM},
    {"arm64", EM_AARCH64, EM_ARM}, {"armv8", EM_AARCH64, EM_ARM}, {"arm", EM_ARM, EM_ARM},
    {"ppc", EM_PPC64, EM_PPC},     {"powerpc", EM_PPC64, EM_PPC}, {"s390", EM_S390, EM_S390},
    {"riscv", EM_RISCV, EM_RISCV}, {"mips", EM_MIPS, EM_MIPS},
};

static bool suits_architecture(const struct elf_file *file, const char *architecture) {
    for (size_t i = 0; architecture && i < COUNT_OF(architectures); i++)
        if (starts_with(architecture, architectures[i].prefix))
            return file->header.e_machine == architectures[i].machine ||
                   file->header.e_machine == architectures[i].compatible;
    return true;
}

static void add_vmlinux_paths(struct candidates *candidates, const struct symbol_search *search) {
    static const struct {
        const char *before, *after;
    } around_release[] = {
        {"/boot/vmlinux-", ""},
        {"/usr/lib/debug/boot/vmlinux-", ""},
        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
        {"/lib/modules/", "/build/vmlinux"},
    };
    candidates_add_in_dirs(candidates, search, "vmlinux");
    for (size_t i = 0; search->kernel_release && i < COUNT_OF(around_release); i++) {
        const char *path = arena_printf(&candidates->arena, "%s%s%s", around_release[i].before,
                                        search->kernel_release, around_release[i].after);
        candidates->failed |= !path;
        if (path)
            candidates_add_path(candidates, search, path, CLAIM_NONE);
    }
}

static void add_binary_paths(struct candidates *candidates, const struct module_symbols *module,
                             const struct build_id *id) {
    const struct symbol_search *search = module->search;
    enum module_kind kind = module->identity->kind;
    const struct module_copy *copy = &module->identity->copy;
    if (copy->path && !copy->bytes)
        candidates_add(candidates, CLAIM_USER, "%s", copy->path);
    candidates_add_path(candidates, search, module->path,
                        kind == MODULE_KERNEL ? CLAIM_NONE : CLAIM_SAME_PATH);
    if (kind == MODULE_KERNEL)
        add_vmlinux_paths(candidates, search);
    if (kind == MODULE_VDSO)
        candidates_add_in_dirs(candidates, search, "vdso.so");
    candidates_add_by_id(candidates, search, id, "", kind == MODULE_VDSO ? "vdso" : "elf");
}

static void add_debug_paths(struct candidates *candidates, const struct module_symbols *module,
                            const struct build_id *id) {
    const struct symbol_search *search = module->search;
    candidates_add_by_id(candidates, search, id, ".debug", "debug");
    for (const char *const *dir = search->dirs; dir && *dir; dir++)
        candidates_add(candidates, CLAIM_USER, "%s/%s.debug", *dir, path_base(module->path));
    const char *root = search->sysroot ? search->sysroot : "";
    candidates_add(candidates, CLAIM_NONE, "%s/usr/lib/debug%s", root, module->path);
    candidates_add(candidates, CLAIM_NONE, "%s/usr/lib/debug%s.debug", root, module->path);
}

/// Sets `*accepted` if `file` may stand for the traced one, and otherwise reports why not.
static struct weft_error *judge(struct module_symbols *module, const struct elf_file *file,
                                enum candidate_claim claim, bool *accepted) {
    if (module->build_id.size) {
        *accepted = build_id_matches(&module->identity->build_id, &file->build_id);
        if (*accepted || claim == CLAIM_NONE)
            return NULL;
        return module_report(module, SYMBOLS_MISMATCHED, file->path, supply_traced_file,
                             "not the traced file: its build id is %s, and the trace has %s",
                             file->build_id.size ? build_id_text(&file->build_id).hex : "absent",
                             build_id_text(&module->build_id).hex);
    }
    const char *objection =
        claim == CLAIM_SAME_PATH ? same_path_objection(module, &file->status) : NULL;
    if (!suits_architecture(file, module->search->architecture))
        objection = "the file is for another architecture";
    *accepted = !objection;
    if (*accepted)
        return NULL;
    return module_report(module, SYMBOLS_MISMATCHED, file->path, supply_traced_file,
                         "not used, since the trace has no build id for it and %s", objection);
}

static struct weft_error *try_binary(struct module_symbols *module,
                                     const struct candidate *candidate, struct elf_file **ret) {
    if (candidate->claim == CLAIM_NONE && !module->build_id.size)
        return NULL;
    AUTO(elf_file_cleanup) struct elf_file *file = NULL;
    TRY(elf_file_open(candidate->path, &file));
    if (!file && candidate->claim != CLAIM_NONE && (errno == ENOEXEC || errno == EACCES))
        return module_report(module, errno == ENOEXEC ? SYMBOLS_CORRUPT : SYMBOLS_MISSING,
                             candidate->path, supply_traced_file, "%s",
                             errno == ENOEXEC ? "not an ELF file" : "no permission to read it");
    bool accepted = false;
    if (file)
        TRY(judge(module, file, candidate->claim, &accepted));
    if (accepted && (!*ret || !file->debug_only)) {
        elf_file_close(*ret);
        *ret = TAKE(file);
    }
    return NULL;
}

static struct weft_error *open_copy(const void *bytes, size_t size, const char *name,
                                    struct elf_file **ret) {
    void *image = array_new(size, 1);
    TRY_ALLOC(image);
    return elf_file_adopt(memcpy(image, bytes, size), size, name, ret);
}

static struct weft_error *try_archived_copy(struct module_symbols *module, struct elf_file **ret) {
    const struct module_copy *copy = &module->identity->copy;
    AUTO(elf_file_cleanup) struct elf_file *file = NULL;
    TRY(open_copy(copy->bytes, copy->size, copy->path, &file));
    bool accepted = false;
    if (file)
        TRY(judge(module, file, CLAIM_USER, &accepted));
    if (accepted)
        *ret = TAKE(file);
    return NULL;
}

static struct weft_error *try_own_vdso(const struct module_symbols *module, struct elf_file **ret) {
    struct text image = own_vdso_image();
    AUTO(elf_file_cleanup) struct elf_file *file = NULL;
    TRY(open_copy(image.data, image.length, "[vdso]", &file));
    if (!file)
        return NULL;
    if (module->build_id.size
            ? build_id_matches(&module->identity->build_id, &file->build_id)
            : strcmp(module->path, "[vdso]") == 0 && is_this_host_and_release(module->search))
        *ret = TAKE(file);
    return NULL;
}

static struct weft_error *open_if_matching(const char *path, const struct build_id *id,
                                           struct elf_file **ret) {
    AUTO(elf_file_cleanup) struct elf_file *file = NULL;
    TRY(elf_file_open(path, &file));
    if (file && build_id_matches(id, &file->build_id)) {
        elf_file_close(*ret);
        *ret = TAKE(file);
    }
    return NULL;
}

/// Replaces `*ret` with a server's file, if the user has asked for that and a server has one.
static struct weft_error *try_server(struct module_symbols *module, const struct build_id *id,
                                     enum served_file kind, struct elf_file **ret) {
    if (!module->search->debuginfod || !id->size)
        return NULL;
    AUTO_FREE char *path = symbol_server_fetch(id, kind, &module->server_remedy);
    return path ? open_if_matching(path, id, ret) : NULL;
}

struct weft_error *elf_search_binary(struct module_symbols *module, struct elf_file **ret) {
    AUTO(candidates_free) struct candidates candidates = {0};
    add_binary_paths(&candidates, module, &module->identity->build_id);
    add_debug_paths(&candidates, module, &module->identity->build_id);
    TRY_ALLOC(!candidates.failed);

    AUTO(elf_file_cleanup) struct elf_file *best = NULL;
    if (module->identity->kind == MODULE_VDSO)
        TRY(try_own_vdso(module, &best));
    else if (module->identity->copy.bytes)
        TRY(try_archived_copy(module, &best));
    for (size_t i = 0; i < candidates.list.count && (!best || best->debug_only); i++)
        TRY(try_binary(module, &candidates.list.items[i], &best));
    // The kernel's executable is a compressed image, of no use here.
    if ((!best || best->debug_only) && module->identity->kind == MODULE_FILE)
        TRY(try_server(module, &module->build_id, SERVED_BINARY, &best));
    if (!best)
        TRY(try_server(module, &module->build_id, SERVED_DEBUG_FILE, &best));
    *ret = TAKE(best);
    return NULL;
}

/// What .gnu_debuglink says of the debug file.
struct debug_link {
    const char *name; ///< NULL if there is no link.
    uint32_t checksum;
};

static struct debug_link read_debug_link(const struct elf_file *binary) {
    struct elf_section section;
    if (!elf_find_section(binary, ".gnu_debuglink", &section))
        return (struct debug_link){0};
    struct cursor bytes = elf_section_bytes(binary, &section);
    struct text name = cursor_string(&bytes);
    cursor_skip(&bytes, 3 - name.length % 4);
    uint32_t checksum = cursor_u32(&bytes);
    return (struct debug_link){bytes.overrun ? NULL : name.data, checksum};
}

static void add_linked_paths(struct candidates *candidates, const struct module_symbols *module,
                             const char *binary, const char *name) {
    const char *root = module->search->sysroot ? module->search->sysroot : "";
    candidates_add_in_dirs(candidates, module->search, name);
    const char *const beside[] = {binary, module->path};
    for (size_t i = 0; i < COUNT_OF(beside); i++) {
        int folder = (int)(path_base(beside[i]) - beside[i]);
        candidates_add(candidates, CLAIM_NONE, "%.*s%s", folder, beside[i], name);
        candidates_add(candidates, CLAIM_NONE, "%.*s.debug/%s", folder, beside[i], name);
        candidates_add(candidates, CLAIM_NONE, "%s/usr/lib/debug%.*s%s", root, folder, beside[i],
                       name);
    }
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *binary,
                       const struct debug_link *link) {
    if (binary->build_id.size)
        return build_id_matches(&binary->build_id, &debug->build_id);
    struct cursor bytes = elf_file_bytes(debug);
    return link->name && crc32_z(0, bytes.at, cursor_left(&bytes)) == link->checksum;
}

/// How much a file tells: DWARF counts for more than a symbol table.
static int detail_of(const struct elf_file *file) {
    return 2 * elf_has_dwarf(file) + elf_has_symtab(file);
}

struct weft_error *elf_search_debug(struct module_symbols *module, const struct elf_file *binary,
                                    struct elf_file **ret) {
    AUTO(candidates_free) struct candidates candidates = {0};
    struct debug_link link = read_debug_link(binary);
    if (link.name)
        add_linked_paths(&candidates, module, binary->path, link.name);
    add_debug_paths(&candidates, module, &binary->build_id);
    add_binary_paths(&candidates, module, &binary->build_id); // For a copy that is not stripped.
    TRY_ALLOC(!candidates.failed);

    AUTO(elf_file_cleanup) struct elf_file *best = NULL;
    for (size_t i = 0; i < candidates.list.count && !elf_has_dwarf(best ? best : binary); i++) {
        AUTO(elf_file_cleanup) struct elf_file *file = NULL;
        TRY(elf_file_open(candidates.list.items[i].path, &file));
        if (file && detail_of(file) > detail_of(best ? best : binary) &&
            belongs_to(file, binary, &link)) {
            elf_file_close(best);
            best = TAKE(file);
        }
    }
    if (!elf_has_dwarf(best ? best : binary))
        TRY(try_server(module, &binary->build_id, SERVED_DEBUG_FILE, &best));
    *ret = TAKE(best);
    return NULL;
}

struct weft_error *elf_search_shared_debug(struct module_symbols *module,
                                           const struct elf_file *debug, const char *name,
                                           const struct build_id *id, struct elf_file **ret) {
    AUTO(candidates_free) struct candidates candidates = {0};
    // A relative name counts from where the file really is, and .build-id holds links.
    AUTO_FREE char *real = realpath(debug->path, NULL);
    if (real && name[0] != '/')
        candidates_add(&candidates, CLAIM_NONE, "%.*s%s", (int)(path_base(real) - real), real,
                       name);
    candidates_add_path(&candidates, module->search, name, CLAIM_NONE);
    candidates_add_by_id(&candidates, module->search, id, ".debug", NULL);
    TRY_ALLOC(!candidates.failed);
    *ret = NULL;
    for (size_t i = 0; i < candidates.list.count && !*ret; i++)
        TRY(open_if_matching(candidates.list.items[i].path, id, ret));
    return *ret ? NULL : try_server(module, id, SERVED_DEBUG_FILE, ret);
}

#include "symbols/kernel.h"

#include "symbols/build_id.h"
#include "symbols/candidates.h"
#include "symbols/elf_module.h"
#include "symbols/kallsyms.h"

#include <errno.h>

static const char supply_list[] = "copy /proc/kallsyms as root on the traced machine and pass it "
                                  "as --kallsyms FILE, or supply vmlinux with --symbols DIR";

/// One module's view of a list.
struct kernel_view {
    const struct kallsyms *list;
    uint64_t slide; ///< The trace's addresses less the list's, which may be from another boot.
    size_t group;
    bool any_group; ///< The list is of the traced boot, so it also has code that was never mapped.
};

static const struct symbol *symbol_at(const struct kernel_view *view, uint64_t offset) {
    const struct symbol *symbol = symbol_table_find(&view->list->table, offset - view->slide);

    return symbol && (view->any_group || symbol->group == view->group) ? symbol : NULL;
}

static struct weft_error *find_places(struct module_symbols *module, const struct code_query *query,
                                      struct code_places *ret) {
    const struct symbol *symbol = symbol_at(module->data, query->offset);
    return symbol ? module_add_place(module, symbol->name, NULL, ret) : NULL;
}

static struct weft_error *find_extent(struct module_symbols *module, uint64_t offset,
                                      struct code_extent *ret) {
    const struct kernel_view *view = module->data;
    const struct symbol *symbol = symbol_at(view, offset);
    if (symbol) {
        uint64_t start = symbol->start + view->slide;
        ret->parts[ret->count++] = (struct code_range){start, start + symbol->size};
    }
    return NULL;
}

static const struct symbol_backend kernel_backend = {
    .find = find_places, .extent = find_extent, .destroy = free};

static const struct module_identity *kernel_of(const struct module_symbols *module) {
    static const struct module_identity unknown = {.kind = MODULE_KERNEL};
    if (module->identity->kind == MODULE_KERNEL)
        return module->identity;
    return module->search->kernel ? module->search->kernel : &unknown;
}

/// Whether "/lib/modules/6.1/snd-pcm.ko.xz" or "[snd_pcm]" is the module that a list calls `name`.
static bool is_module_named(const char *path, const char *name) {
    const char *base = path_base(path);
    base += *base == '[';
    size_t length = strcspn(base, ".]");
    for (size_t i = 0; i < length; i++)
        if (name[i] != base[i] && !(name[i] == '_' && base[i] == '-'))
            return false;
    return !name[length];
}

/// Narrows a view of the kernel to one of its modules. False if the list lacks that module.
static bool select_module(const struct module_symbols *module, struct kernel_view *view) {
    const uint64_t page_mask = ~(uint64_t)4095;
    const uint64_t unnamed_start_max = 1 << 14;
    const struct kallsyms *list = view->list;
    for (size_t i = 0; i < list->table.groups.count; i++) {
        if (!is_module_named(module->path, list->table.groups.items[i]))
            continue;
        // Each boot loads a module somewhere else, with its code first.
        uint64_t loaded = module->identity->anchor;
        uint64_t listed = list->group_starts.items[i];
        bool moved = loaded && (view->slide || listed - loaded >= unnamed_start_max);
        view->slide = moved ? (loaded & page_mask) - (listed & page_mask) : 0;
        view->group = i + 1;
        return true;
    }
    return false;
}

static struct weft_error *report_useless(struct module_symbols *module,
                                         const struct kallsyms *list) {
    if (list->hidden)
        return module_report(module, SYMBOLS_MISSING, list->path,
                             "run as root, or pass a copy that root made as --kallsyms FILE",
                             "all its addresses are zero: kernel.kptr_restrict or "
                             "kernel.perf_event_paranoid hides them from this user");
    if (list->open_error)
        return module_report(module, SYMBOLS_MISSING, list->path, supply_list, "cannot open: %s",
                             list->open_error == EINVAL ? "not a regular file"
                                                        : strerror(list->open_error));
    return module_report(module, SYMBOLS_CORRUPT, list->path, supply_list,
                         "not a list of kernel symbols");
}

/// What is known of a list before it is read.
enum list_origin {
    LIST_GIVEN,       ///< The user or the trace vouches for it.
    LIST_SAME_BUILD,  ///< Of the traced kernel, but perhaps of another boot. It may not exist.
    LIST_SAME_RELEASE ///< Of the traced machine and release: right if the kernel has not moved.
};

/// Attaches `*view` to the module if the list at `path` serves, and no other has.
static struct weft_error *try_list(struct module_symbols *module, const char *path,
                                   enum list_origin origin, struct kernel_view **view) {
    if (!path || module->backend)
        return NULL;
    const struct kallsyms *list = NULL;
    TRY(kallsyms_get(module->search->cache, path, &list));
    if (!list->table.symbols.count)
        return origin == LIST_GIVEN || list->hidden ? report_useless(module, list) : NULL;

    const struct module_identity *kernel = kernel_of(module);
    uint64_t listed = kernel->anchor && kernel->anchor_name
                          ? kallsyms_address(list, kernel->anchor_name)
                          : UNKNOWN;
    if (listed == UNKNOWN ? origin != LIST_GIVEN
                          : origin == LIST_SAME_RELEASE && listed != kernel->anchor)
        return NULL;
    (*view)->list = list;
    (*view)->slide = listed == UNKNOWN ? 0 : kernel->anchor - listed;
    bool is_kernel = module->identity->kind == MODULE_KERNEL;
    (*view)->any_group = is_kernel && origin != LIST_SAME_BUILD && !(*view)->slide;
    if (!is_kernel && !select_module(module, *view))
        return NULL;
    module->file = list->path;
    module_attach(module, &kernel_backend, TAKE(*view));
    return NULL;
}

static struct weft_error *try_lists_of_this_machine(struct module_symbols *module,
                                                    struct kernel_view **view) {
    const struct build_id *id = &kernel_of(module)->build_id;
    if (!build_id_trim(id).size)
        return is_this_host_and_release(module->search)
                   ? try_list(module, "/proc/kallsyms", LIST_SAME_RELEASE, view)
                   : NULL;

    // A stored copy goes first: the kernel takes far longer to print its list than we to parse it.
    AUTO(candidates_free) struct candidates stored = {0};
    candidates_add_by_id(&stored, module->search, id, "", "kallsyms");
    TRY_ALLOC(!stored.failed);
    for (size_t i = 0; i < stored.list.count; i++)
        TRY(try_list(module, stored.list.items[i].path, LIST_SAME_BUILD, view));
    if (module->backend)
        return NULL;
    struct build_id running = build_id_of_notes_file(RUNNING_KERNEL_NOTES);
    return build_id_matches(id, &running)
               ? try_list(module, "/proc/kallsyms", LIST_SAME_BUILD, view)
               : NULL;
}

static struct weft_error *report_missing(struct module_symbols *module) {
    if (module->identity->kind == MODULE_KERNEL_MODULE)
        return module_report(module, SYMBOLS_MISSING, module->path,
                             "pass the traced machine's /proc/kallsyms as --kallsyms FILE, or "
                             "supply the uncompressed .ko file with --symbols DIR",
                             "found no symbols for this kernel module");
    if (!module->identity->anchor)
        return module_report(module, SYMBOLS_MISSING, module->path,
                             "record as root, or pass a copy of /proc/kallsyms that root made "
                             "during the same boot as --kallsyms FILE",
                             "the trace does not say where the kernel was loaded");
    const char *release = module->search->kernel_release;
    return module_report(module, SYMBOLS_MISSING, module->path, supply_list,
                         "found no symbols for the traced kernel%s%s%s%s", release ? " " : "",
                         release ? release : "", module->build_id.size ? " with build id " : "",
                         build_id_text(&module->build_id).hex);
}

struct weft_error *kernel_open(struct module_symbols *module) {
    const struct symbol_search *search = module->search;
    AUTO_FREE struct kernel_view *view = calloc(1, sizeof *view);
    TRY_ALLOC(view);

    TRY(try_list(module, search->kallsyms, LIST_GIVEN, &view));
    if (module->problem) // The user's own list is of no use, which no other should cover up.
        return NULL;
    // vmlinux has sizes and lines. A .ko file has less than a list, which knows where it lies.
    bool is_kernel = module->identity->kind == MODULE_KERNEL;
    if (!module->backend && is_kernel)
        TRY(elf_module_open(module));
    TRY(try_list(module, search->saved_kallsyms, LIST_GIVEN, &view));
    TRY(try_lists_of_this_machine(module, &view));
    if (!module->backend && !is_kernel)
        TRY(elf_module_open(module));
    return module->backend ? NULL : report_missing(module);
}

/// The names, source lines and unwind rules of one module's code. Knows no trace.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum {
    BUILD_ID_MAX = 20
};

struct build_id {
    uint8_t bytes[BUILD_ID_MAX];
    uint8_t size; ///< 0 if the trace has none.
    bool padded;  ///< The trace lost the size: trailing zeros may not be part of the id.
};

/// The kind decides where a module is looked for, and what an offset in it means.
enum module_kind {
    MODULE_FILE,          ///< A mapped file. Offsets count from the start of the file.
    MODULE_IMAGE,         ///< An ELF file, a kernel too. Offsets are link-time addresses.
    MODULE_VDSO,          ///< Offsets count from the start of the mapping.
    MODULE_KERNEL,        ///< Offsets are run-time addresses.
    MODULE_KERNEL_MODULE, ///< Offsets are run-time addresses.
    MODULE_ANONYMOUS,     ///< One process's generated code. Offsets are run-time addresses.
    MODULE_PE,            ///< A Windows image, the kernel's too. Offsets count from its base: RVAs.
};

/// What ties a Windows image to its PDB.
struct pdb_identity {
    uint8_t guid[16]; ///< As stored, not as printed.
    uint32_t age;
    const char *path; ///< Where the linker wrote the PDB, or NULL.
    bool known;
};

/// A copy of a module's file that came with the trace.
struct module_copy {
    const char *path;  ///< NULL if there is none.
    const void *bytes; ///< Set if it lay in an archive; `path` then only names it.
    size_t size;
};

/// What a trace says about a module. All of it is untrusted.
struct module_identity {
    enum module_kind kind;
    const char *path; ///< As on the traced machine.
    struct module_copy copy;
    struct build_id build_id;
    uint64_t inode; ///< Of a file, or 0. Weaker evidence than a build id.

    /// The kernel's address is random: `anchor` is the run-time address of the symbol called
    /// `anchor_name` (NULL if unknown). For a kernel module, it is where the module was loaded.
    uint64_t anchor;
    const char *anchor_name;

    uint32_t pid;        ///< Of an anonymous module, for its perf-PID.map.
    const char *jitdump; ///< The path of that process's jit-PID.dump, or NULL.

    // Of a Windows image. Each is zero if the trace lacks it.
    struct pdb_identity pdb;
    uint32_t link_time;
    uint32_t image_size;
};

/// A file in the trace's own archive: a range of a descriptor that others may be reading too.
struct archived_file {
    const char *archive, *name; ///< For messages.
    int fd;
    uint64_t start, size;
};

/// Supplies the files that were packed with the trace, for as long as the trace lives.
struct symbol_archive {
    /// Finds the next file, in any folder, whose base name is `name` in any case. `*position`
    /// starts at 0. Threads may call it at once. NULL if the trace is not in an archive.
    bool (*find)(const void *context, const char *name, size_t *position,
                 struct archived_file *ret);
    void (*close)(void *context);
    void *context;
};

/// What the modules of one trace share, so that the kernel's list of symbols is parsed once.
/// Threads may use it at once. It must outlive the modules.
struct symbol_cache;

MUST_CHECK struct weft_error *symbol_cache_create(struct symbol_cache **ret);

/// Accepts NULL.
void symbol_cache_destroy(struct symbol_cache *cache);

/// Where to look for files, and what is known of the traced machine. Any field but `cache` may be
/// zero.
struct symbol_search {
    const char *sysroot;
    const char *const *dirs;      ///< Ends with NULL.
    const char *const *path_maps; ///< "OLD=NEW" each; ends with NULL.
    const char *kallsyms;         ///< The user's word that this list is the traced kernel's.
    const char *saved_kallsyms;   ///< A list that was stored with the trace.
    const char *trace_dir;        ///< The folder that holds the trace, for JIT side files.
    struct symbol_archive archive;
    bool debuginfod;

    const char *host, *kernel_release, *architecture;
    bool other_system;    ///< It does not run Linux, so none of this machine's files is its own.
    uint64_t recorded_at; ///< When the recording ended, in seconds since 1970.
    /// The traced kernel. Kernel modules need it to tell which list of symbols is theirs.
    const struct module_identity *kernel;

    struct symbol_cache *cache; ///< The kernel and its modules cannot be opened without one.
};

/// A place in the source. Its strings live as long as the module.
struct code_place {
    const char *function;      ///< Demangled.
    const char *function_file; ///< Where it is defined, which tells namesakes apart; or NULL.
    const char *file;          ///< NULL if there is no line information.
    uint32_t line;             ///< 0 if unknown.
    uint32_t column;           ///< Likewise. Only the innermost place has one.
    uint32_t call;             ///< Tells apart the inlined calls in one function.
};

enum {
    INLINE_DEPTH_MAX = 64
};

/// The places at one address: the innermost inlined function first, the real function last.
struct code_places {
    struct code_place items[INLINE_DEPTH_MAX];
    size_t count;       ///< 0 if the address has no name.
    uint64_t into_call; ///< With several places: bytes since this piece of the innermost began.
};

/// One module's files and our indexes over them. It belongs to one thread at a time; different
/// modules may be used at once. It holds no file descriptor between calls.
struct module_symbols;

/// Looks for the module's files. Finding none is no error: the module then names nothing, and
/// symbols_problem() says why. The arguments must outlive the module.
MUST_CHECK struct weft_error *symbols_open(const struct module_identity *identity,
                                           const struct symbol_search *search,
                                           struct module_symbols **ret);

/// Names the code at `offset`. Without `lines` there is at most one place, and it has no line.
/// It fails only when memory runs out.
MUST_CHECK struct weft_error *symbols_find(struct module_symbols *module, uint64_t offset,
                                           bool lines, struct code_places *ret);

/// A JIT compiler reuses addresses. This tells apart the functions that have lain at `offset`:
/// 0 is the last of them, and the only one in other modules. `time_ns` is a time of
/// CLOCK_MONOTONIC, or UNKNOWN if the trace has another clock.
uint32_t symbols_generation(const struct module_symbols *module, uint64_t offset, uint64_t time_ns);

/// As symbols_find(), which names generation 0.
MUST_CHECK struct weft_error *symbols_find_generation(struct module_symbols *module,
                                                      uint64_t offset, uint32_t generation,
                                                      bool lines, struct code_places *ret);

/// Offsets from `start` up to, but not including, `end`.
struct code_range {
    uint64_t start, end;
};

/// The code of one function: its body, and then any part that the compiler has set aside as cold.
struct code_extent {
    struct code_range parts[2];
    size_t count; ///< 0 if the address has no name.
};

/// The extent of the real, not inlined, function at `offset`. It fails only when memory runs out.
MUST_CHECK struct weft_error *symbols_extent(struct module_symbols *module, uint64_t offset,
                                             struct code_extent *ret);

/// The symbol that covers an offset in an ELF file, as the file spells it.
struct raw_symbol {
    const char *name;        ///< NULL if there is none. It lives as long as the module.
    struct code_range range; ///< Link-time addresses.
};

/// It fails only when memory runs out.
MUST_CHECK struct weft_error *symbols_find_raw(struct module_symbols *module, uint64_t offset,
                                               struct raw_symbol *ret);

/// How an ELF file is loaded. Addresses are link-time ones.
struct image_layout {
    struct code_range code; ///< Its executable sections.
    uint64_t base;          ///< Of its first segment.
    uint64_t text_base;     ///< Where the mapping of its first executable segment starts.
    uint64_t entry;
    const char *interpreter; ///< Its run-time linker: NULL if it has none, "" if that is unnamed.
    bool fixed;              ///< It runs only at the addresses that it was linked for.
};

/// False if no ELF file with code was found.
bool symbols_image_layout(const struct module_symbols *module, struct image_layout *ret);

/// The code from `offset` on, as far as it is known; none if only names were found.
/// It lives as long as the module.
struct cursor symbols_code(const struct module_symbols *module, uint64_t offset);

enum code_machine {
    MACHINE_UNKNOWN, ///< Or none of those below.
    MACHINE_X86,
    MACHINE_X86_64,
    MACHINE_ARM,
    MACHINE_ARM64,
};

enum code_machine symbols_machine(const struct module_symbols *module);

/// The address that the linker gave to `offset`, as a disassembler shows it; or UNKNOWN.
uint64_t symbols_link_address(const struct module_symbols *module, uint64_t offset);

/// When the binary was last written, in seconds since 1970; or UNKNOWN.
uint64_t symbols_modified_at(const struct module_symbols *module);

enum symbols_state {
    SYMBOLS_FOUND,
    SYMBOLS_UNVERIFIED, ///< Found by path alone, and nothing proves it is the traced file.
    SYMBOLS_STRIPPED,   ///< Only exported functions have names.
    SYMBOLS_CORRUPT,    ///< Some or all of the file could not be used.
    SYMBOLS_MISMATCHED, ///< The only file found is not the traced one, and was not used.
    SYMBOLS_MISSING,
};

enum symbols_state symbols_state(const struct module_symbols *module);

/// What the user should be told about this module so far, or NULL: which file is missing or
/// wrong, and which flag supplies it. Borrowed. Its code is WEFT_ERROR_SYMBOLS. A graver problem
/// may replace it at a later look-up. With SYMBOLS_FOUND it only says that lines were sought in
/// vain.
const struct weft_error *symbols_problem(const struct module_symbols *module);

/// The path of the file that gives the names, or NULL.
const char *symbols_file(const struct module_symbols *module);

/// Accepts NULL.
void symbols_close(struct module_symbols *module);

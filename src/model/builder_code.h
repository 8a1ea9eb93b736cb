/// The part of model/builder.h about mappings, stacks and the samples that have them.
#pragma once

#include "base/cursor.h"
#include "model/trace.h"
#include "symbols/unwind.h"

struct builder;

struct mapping_event {
    uint32_t thread; ///< Any thread of the process; NO_ID for the kernel.
    uint64_t start, size;
    uint64_t file_offset; ///< For MODULE_FILE.
    /// Its strings come from builder_string(). With no path, the range is unmapped.
    struct module_identity module;
    const char *only_function;
    bool is_data; ///< It is known not to be executable.
};

/// Says that the trace has Intel PT, whose decoding needs every mapping, also the past ones.
/// The time of a mapping or an exec must then be noted before it is reported.
void builder_expect_pt(struct builder *b);

/// The mapping replaces whatever lay in its range.
void builder_map(struct builder *b, const struct mapping_event *event);

/// Reads how the ELF file at `path`, from builder_string(), is loaded. False if it is not found.
bool builder_image_layout(struct builder *b, const char *path, struct image_layout *ret);

/// Maps the code of that file, `slide` above its link-time addresses. `thread` is as in a mapping.
void builder_map_image(struct builder *b, uint32_t thread, const char *path,
                       const struct image_layout *layout, uint64_t slide);

/// Maps the code of an ELF file, a MODULE_IMAGE, whose first segment was loaded at `base`. Of a
/// file that is not found, it maps one byte.
void builder_load_image(struct builder *b, uint32_t thread, const struct module_identity *identity,
                        uint64_t base);

/// Maps a file that was not found from `start` to the next mapping, and marks that as a guess.
void builder_guess_image(struct builder *b, uint32_t thread, const char *path, uint64_t start);

/// Unmaps a range, and what a guess claims beyond it.
void builder_unmap_images(struct builder *b, uint32_t thread, uint64_t start, uint64_t end);

/// Has the user told what is wrong with a module's file, even if no frame comes to lie in it.
void builder_note_problem(struct builder *b, struct module *module,
                          const struct module_symbols *symbols);

/// Whether the kernel has a mapping at the address.
bool builder_in_kernel(const struct builder *b, uint64_t address);

/// The build id of every module at `path`, earlier or later, that comes with none.
void builder_build_id(struct builder *b, const char *path, const struct build_id *id);

/// The file in which the thread's process describes the code that it generates.
void builder_jitdump(struct builder *b, uint32_t thread, const char *path);

/// Addresses that were all executed in one mode. The first is the leaf; the others are return
/// addresses.
struct chain {
    enum mode mode;
    const uint64_t *addresses;
    size_t count;
    bool by_frame_pointer; ///< It is user code, and may lack the caller of its leaf.
};

/// The stack of `chain` called from the stack `outer`, which may be NO_ID.
uint32_t builder_stack(struct builder *b, uint32_t thread, const struct chain *chain,
                       uint32_t outer);

/// What the kernel and the thread's process have mapped now, for addresses that arrive after that
/// may have changed. `thread` may be NO_ID. The same mappings give the same id.
uint32_t builder_view(struct builder *b, uint32_t thread);

/// As builder_stack(), with the mappings of a view.
uint32_t builder_stack_in_view(struct builder *b, uint32_t view, const struct chain *chain,
                               uint32_t outer);

/// The stack of one frame, given by its place in a module, called from `outer`.
uint32_t builder_stack_in_module(struct builder *b, uint32_t module, uint64_t offset,
                                 uint32_t outer);

/// The stack of the frames of `inner` called from `outer`, which may be NO_ID.
uint32_t builder_join_stacks(struct builder *b, uint32_t inner, uint32_t outer);

/// What to use as `outer` when the outermost frames are missing.
uint32_t builder_cut_stack(struct builder *b, enum stack_cut cut);

/// A thread's state in user mode. The program counter and the stack pointer must be known.
struct stack_dump {
    enum code_machine machine; ///< Not MACHINE_UNKNOWN.
    struct registers registers;
    struct cursor stack; ///< From the stack pointer up.
};

enum {
    UNWIND_DEPTH_MAX = 4096,
};

/// Gives the addresses of a chain, at least its leaf, and returns why it ends early or CUT_NONE.
enum stack_cut builder_unwind(struct builder *b, uint32_t thread, const struct stack_dump *dump,
                              uint64_t addresses[UNWIND_DEPTH_MAX], size_t *count);

/// The machine of the file that holds a user address, as far as it can be found.
enum code_machine builder_machine_at(struct builder *b, uint32_t thread, uint64_t address);

/// The return address in arm64's link register, if the code at `leaf` still has it there, so that
/// a walk by frame pointers missed it. Else UNKNOWN.
uint64_t builder_caller_in_link(struct builder *b, uint32_t thread, uint64_t leaf, uint64_t link);

/// `name` may be set later, through builder_trace().
uint32_t builder_add_source(struct builder *b, const struct source *source);

struct sample_event {
    uint64_t time;
    uint32_t cpu, thread, source;
    enum mode mode;
    uint64_t address;
    uint64_t weight;
    uint64_t weight_in_execution; ///< UNKNOWN if it is all of `weight`.
    uint32_t stack;               ///< Whose leaf is `address`; NO_ID for the address alone.
    struct chain innermost;       ///< If it has addresses, `stack` is only what called them.
    bool has_chain;               ///< Also if it was not decoded, because no stacks are wanted.
    bool by_frame_pointer;        ///< As in the chain of its user part.
};

/// Returns an id that holds until the builder finishes.
uint32_t builder_add_sample(struct builder *b, const struct sample_event *event);

/// Gives a sample the outer part of its call chain, which arrived after it.
void builder_extend_sample(struct builder *b, uint32_t sample, uint32_t outer);

/// Gives a sample that has no stack its whole call chain, which starts at the address `leaf`. The
/// sample's own address stays its leaf, unless it has none. `stack` is NO_ID if none are wanted.
void builder_complete_sample(struct builder *b, uint32_t sample, uint64_t leaf, uint32_t stack);

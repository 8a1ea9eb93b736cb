/// Stacks, which come in halves and after their samples.
#pragma once

#include "formats/etl/changes.h"

enum {
    MOST_KERNEL_HALVES = 16, ///< Of one event.
};

enum half_origin {
    HALF_PLAIN,
    HALF_UNDEFINED, ///< Its key has had no definition so far.
    HALF_DEFINED,
    HALF_AFTER_GAP,    ///< Defined after records were lost, perhaps with an earlier definition.
    HALF_CONTRADICTED, ///< By a definition of the other mode, which must be of a later stack.
};

/// The kernel's or the user's part of a stack.
struct half {
    uint64_t leaf;
    uint32_t stack; ///< NO_ID if no stacks are wanted.
    enum half_origin origin;
};

/// A half that waits for the definition of its key.
struct key_use {
    uint32_t half, view;
    enum mode mode;
    uint32_t next; ///< An earlier use of the key.
};

struct thread_stacks {
    VEC(uint32_t) samples;        ///< In time order.
    VEC(uint32_t) waiting;        ///< Those that have a kernel half and no user half.
    struct switch_in last_switch; ///< That brought it in.
    bool switch_is_bare;          ///< It has no stack so far.
    bool leaves_kernel;           ///< A system thread never does, and so has no user halves.
};

struct stacks {
    VEC(struct thread_stacks) threads;
    VEC(struct half) halves;
    struct series times;        ///< By sample. The model keeps them only if they are wanted.
    struct series kernel, user; ///< By sample, its halves.
    struct map further_halves;  ///< (sample, rank from 1) to a kernel half after its first.
    struct map key_ids;
    struct series first_use; ///< By the id of a key.
    VEC(struct key_use) uses;
    uint32_t first_free_use;
    bool has_evictions, has_key_rundown, has_contradictions;
    uint64_t gap_start, gap_end; ///< In ns, around all lost records. Both are 0 if none is lost.
    struct series sampled;       ///< By sample, its address; kept only if evictions may be missing.
    uint32_t switch_source;
    VEC(uint64_t) addresses;
};

// stacks.c
/// Says that records between two times are lost. `until` may be UNKNOWN.
void etl_note_gap(struct etl_reader *r, uint64_t from, uint64_t until);
/// Adds a sample, which later records may give a stack.
MUST_CHECK struct weft_error *etl_add_sample(struct etl_reader *r,
                                             const struct sample_event *event);
/// Says that a stack may follow for this switch.
MUST_CHECK struct weft_error *etl_expect_stack(struct etl_reader *r,
                                               const struct cpu_switch *event);
MUST_CHECK struct weft_error *etl_read_stack(struct etl_reader *r, struct record *record,
                                             uint32_t cpu);

// joining.c
MUST_CHECK struct weft_error *etl_join_stacks(struct etl_reader *r);

// halves.c
/// The half that is the addresses in `frames`, as `view` shows them.
MUST_CHECK struct weft_error *etl_plain_half(struct etl_reader *r, struct cursor frames,
                                             size_t pointer_size, uint32_t view, uint32_t *ret);
/// The half that the next definition of a key will fill in.
MUST_CHECK struct weft_error *etl_keyed_half(struct etl_reader *r, uint64_t key, enum mode mode,
                                             uint32_t view, uint32_t *ret);
MUST_CHECK struct weft_error *etl_define_key(struct etl_reader *r, struct record *record);

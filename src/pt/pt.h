/// A decoded Intel PT trace: its threads, their totals, and the code that they ran.
///
/// Loading decodes every stream once, and keeps only checkpoints. pt/cursor.h gives the items.
/// The raw streams, the CPU and the clock are in `trace->pt`; the switches are the executions.
#pragma once

#include "model/address_space.h"
#include "model/trace.h"

enum {
    PT_EVENT_KINDS = WEFT_EVENT_SYNC_POINT + 1,
};

/// Why instructions are missing.
enum pt_error {
    PT_ERROR_OVERFLOW,        ///< The processor dropped packets.
    PT_ERROR_LOST_DATA,       ///< The recorder dropped packets.
    PT_ERROR_NO_CODE,         ///< Nothing is mapped at the address, or its file is missing.
    PT_ERROR_BAD_INSTRUCTION, ///< The bytes at the address are no instruction.
    PT_ERROR_MISMATCH,        ///< The packets do not fit the code at the address.
    PT_ERROR_BAD_RETURN,      ///< A compressed return whose call was not seen.
    PT_ERROR_ENDLESS_LOOP,    ///< Direct jumps that never reach the next packet.
    PT_ERROR_NOT_ENABLED,     ///< A branch while tracing was off.
    PT_ERROR_BAD_PACKET,
    PT_ERROR_KINDS,
};

/// LLDB's words: "CPU core changed". NULL for WEFT_EVENT_NONE.
const char *pt_event_name(enum weft_event event);

/// Without the address: "no memory mapped at this address".
const char *pt_error_name(enum pt_error error);

/// The totals of one traced thread.
struct pt_thread {
    uint32_t thread; ///< In the model.
    uint64_t items, instructions;
    uint64_t events[PT_EVENT_KINDS], errors[PT_ERROR_KINDS];
    uint64_t executions;   ///< Its continuous executions, with or without instructions.
    uint64_t psb_blocks;   ///< In which it has items.
    uint64_t raw_bytes;    ///< Of its own streams; 0 in a per-CPU trace.
    uint64_t memory;       ///< Bytes kept for it: its checkpoints, and the packets that they cover.
    uint64_t packet_bytes; ///< Those packets alone.
    size_t first_segment, segment_count; ///< For the cursor.
};

struct pt_totals {
    bool per_cpu;
    uint64_t executions; ///< Of every thread, the idle ones too.
    uint64_t psb_blocks;
    uint64_t unattributed_blocks; ///< They begin in no execution, and gave no thread an item.
    uint64_t first_time;          ///< Of the earliest PSB, on the trace's clock; or UNKNOWN.
    uint64_t decoding_ns;         ///< How long the first pass over all streams took.
};

/// Fails, with the reason and a remedy, unless the trace has decoded Intel PT. The functions
/// below need that.
MUST_CHECK struct weft_error *pt_require(const struct weft_trace *trace);

const struct pt_totals *pt_totals(const struct weft_trace *trace);

/// The traced thread at `index`, or NULL past the last. LLDB's `thread #N` is `index` + 1.
const struct pt_thread *pt_thread_at(const struct weft_trace *trace, size_t index);

/// The index of the traced thread with that tid, or NO_ID. Of several, the one with most items.
uint32_t pt_find_thread(const struct weft_trace *trace, uint64_t tid);

/// An image is the code of one process for as long as none of it is replaced, with the kernel's.
/// Gives what holds the address there, or NULL. `address + bias` is the offset that symbols_find()
/// takes.
const struct mapping *pt_find_mapping(const struct weft_trace *trace, uint32_t image,
                                      uint64_t address);

/// The bytes from an address on, for as long as the trace lives; none if they are unknown.
MUST_CHECK struct weft_error *pt_code_at(const struct weft_trace *trace, uint32_t image,
                                         uint64_t address, struct cursor *ret);

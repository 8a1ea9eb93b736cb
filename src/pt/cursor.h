/// Walks the items of one thread, in either direction. The operations that move it, and the plain
/// getters, are the public weft_cursor_*() functions of <weft/weft.h>; this adds what they lack.
#pragma once

#include "pt/pt.h"
#include "symbols/x86.h"

/// `index` is that of pt_thread_at(). The cursor stands on the last item, and moves backwards.
MUST_CHECK struct weft_error *pt_cursor_open(const struct weft_trace *trace, size_t index,
                                             struct weft_cursor **ret);

static inline void pt_cursor_cleanup(struct weft_cursor **cursor) {
    weft_cursor_close(*cursor);
}

/// What the decoder keeps of an instruction, beside its address.
struct pt_opcode {
    uint8_t length;
    uint8_t flow; ///< An enum x86_flow.
};

struct pt_item {
    uint64_t id;
    enum weft_item_kind kind; ///< WEFT_ITEM_NONE if the cursor has no value.
    uint32_t cpu;             ///< Or NO_ID. Of WEFT_EVENT_CPU_CHANGED, the new one.
    uint32_t execution;       ///< Or NO_ID.
    uint64_t tsc;     ///< The last reading of the clock, or UNKNOWN. Of a tick, the new one.
    uint64_t time;    ///< On the trace's clock, interpolated between readings; or UNKNOWN.
    uint64_t address; ///< Of an instruction, and of most errors; else UNKNOWN.
    uint32_t image;   ///< For pt_find_mapping() and pt_code_at().

    struct pt_opcode opcode;   ///< Of an instruction.
    enum code_machine machine; ///< Likewise: MACHINE_X86_64 or MACHINE_X86.
    enum weft_event event;
    uint64_t offset;     ///< Of WEFT_EVENT_SYNC_POINT: where its PSB lies in the stream.
    enum pt_error error; ///< weft_cursor_error() gives the whole text.
};

struct pt_item pt_cursor_item(const struct weft_cursor *cursor);

/// Instructions that ran one after another, with no other item between them. Only the last may
/// be a return or an indirect branch. The arrays are valid until the cursor moves.
struct pt_run {
    const uint64_t *addresses;
    const struct pt_opcode *opcodes;
    size_t count;
    uint64_t first_id;
    uint32_t image;
};

/// The current instruction and those that follow it closely; none on any other item.
/// weft_cursor_seek(cursor, run.count, WEFT_SEEK_CURRENT) then steps over them at little cost.
struct pt_run pt_cursor_run(const struct weft_cursor *cursor);

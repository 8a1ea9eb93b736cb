/// The packets of Intel Processor Trace, as the Intel SDM (volume 3, "Packet Definitions") has
/// them.
#pragma once

#include "base/cursor.h"

enum {
    PSB_SIZE = 16,
    HEADER_MASK = 0x1f, ///< Of the packets that hold an address.
    HEADER_TIP = 0x0d,
    IP_FORM_SHIFT = 5,
};

enum packet_type {
    PACKET_UNKNOWN,
    PACKET_CUT_SHORT,
    PACKET_OTHER,      ///< It says nothing of flow or time.
    PACKET_ANNOTATION, ///< The same, but the next FUP is part of it.
    PACKET_TNT,        ///< `value`: outcomes, as tnt_outcomes() gives them.
    PACKET_TIP,        ///< This and the next three: `value` and `extra` go to expand_address().
    PACKET_ENABLE,
    PACKET_DISABLE,
    PACKET_FUP,
    PACKET_MODE, ///< `value`: an enum code_machine.
    PACKET_ABORT,
    PACKET_PSB_END,
    PACKET_OVERFLOW,
    PACKET_STOP,
    PACKET_BLOCK_BEGIN, ///< `value`: the size of the block's items.
    PACKET_BLOCK_END,   ///< `value`: whether the next FUP is part of it.
    PACKET_TSC,
    PACKET_TMA, ///< `value`: the crystal clock's low bits; `extra`: TSC ticks since its last tick.
    PACKET_MTC,
    PACKET_CYC,
    PACKET_CBR,
};

struct packet {
    enum packet_type type;
    uint32_t extra;
    uint64_t value;
};

/// Reads a packet other than a PSB. `item_size` is that of the open block of PEBS items, or 0.
struct packet packet_read(struct cursor *bytes, unsigned item_size);

/// The size of the items of the block that is open after a packet.
unsigned packet_item_size(const struct packet *packet, unsigned item_size);

/// The offset of the first PSB that starts in [from, end), or `end`.
size_t packet_find_psb(const uint8_t *bytes, size_t from, size_t end);

/// Branch outcomes are kept with the oldest in the top bit, and a 1 after the last.
#define NO_OUTCOMES ((uint64_t)1 << 63)

/// `bits` has a 1 above the outcomes and another below them.
static inline uint64_t tnt_outcomes(uint64_t bits) {
    return bits << __builtin_clzll(bits) << 1;
}

static inline bool is_short_tnt(uint8_t header) {
    return !(header & 1) && header > 2;
}

/// How many bytes of address follow a header. Forms 5 and 7 are reserved.
static inline unsigned address_size(unsigned form) {
    return 0x08066420U >> form * 4 & 15;
}

/// The address in a packet, which mostly holds only the low bytes that differ from the last one.
/// `payload` may have other bytes above those.
static inline uint64_t expand_address(uint64_t last, uint64_t payload, unsigned form) {
    static const uint64_t masks[8] = {0, 0xffff,    0xffffffff, 0xffffffffffff, 0xffffffffffff,
                                      0, UINT64_MAX};
    uint64_t upper = form == 3 ? 0 - (payload >> 47 & 1) : last;
    return (upper & ~masks[form]) | (payload & masks[form]);
}

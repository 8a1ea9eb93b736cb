#include "pt/packet.h"

#include "symbols/symbols.h"

static uint64_t read_bytes(struct cursor *bytes, unsigned count) {
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value |= (uint64_t)cursor_u8(bytes) << i * 8;
    return value;
}

static struct packet with_value(enum packet_type type, struct cursor *bytes, unsigned size) {
    return (struct packet){.type = type, .value = read_bytes(bytes, size)};
}

static struct packet skipped(struct cursor *bytes, unsigned size, bool has_fup) {
    cursor_skip(bytes, size);
    return (struct packet){.type = has_fup ? PACKET_ANNOTATION : PACKET_OTHER};
}

static struct packet read_long_tnt(struct cursor *bytes) {
    uint64_t bits = read_bytes(bytes, 6);
    return bits ? (struct packet){.type = PACKET_TNT, .value = tnt_outcomes(bits << 1 | 1)}
                : (struct packet){.type = PACKET_UNKNOWN};
}

static struct packet read_extended(struct cursor *bytes) {
    uint8_t code = cursor_u8(bytes);
    bool top_bit = code & 0x80;
    switch (code) {
    case 0xa3:
        return read_long_tnt(bytes);
    case 0x23:
        return (struct packet){.type = PACKET_PSB_END};
    case 0xf3:
        return (struct packet){.type = PACKET_OVERFLOW};
    case 0x83:
        return (struct packet){.type = PACKET_STOP};
    case 0x03:
        return (struct packet){.type = PACKET_CBR, .value = cursor_u16(bytes) & 0xffU};
    case 0x73: {
        uint64_t fields = read_bytes(bytes, 5);
        return (struct packet){PACKET_TMA, (uint32_t)(fields >> 24 & 0x1ff), fields & 0xffff};
    }
    case 0x63:
        return (struct packet){.type = PACKET_BLOCK_BEGIN,
                               .value = cursor_u8(bytes) & 0x80 ? 4 : 8};
    case 0x33:
    case 0xb3:
        return (struct packet){.type = PACKET_BLOCK_END, .value = top_bit};
    case 0x12: // PTW
    case 0x92:
    case 0x32:
    case 0xb2:
        return skipped(bytes, code & 0x20 ? 8 : 4, top_bit);
    case 0x62: // EXSTOP
    case 0xe2:
        return skipped(bytes, 0, top_bit);
    case 0x13: // CFE
        return skipped(bytes, 1, (cursor_u8(bytes) & 0x80) != 0);
    case 0x22: // PWRE
        return skipped(bytes, 2, false);
    case 0xa2: // PWRX
    case 0xc8: // VMCS
        return skipped(bytes, 5, false);
    case 0x43: // PIP
        return skipped(bytes, 6, false);
    case 0xc2: // MWAIT
        return skipped(bytes, 8, false);
    case 0xc3: // MNT
    case 0x53: // EVD
        return skipped(bytes, 9, false);
    default:
        return (struct packet){.type = PACKET_UNKNOWN};
    }
}

static struct packet read_cycles(struct cursor *bytes, uint8_t header) {
    struct packet packet = {.type = PACKET_CYC, .value = header >> 3};
    bool more = header & 4;
    for (unsigned shift = 5; more; shift += 7) {
        if (shift >= 64)
            return (struct packet){.type = PACKET_UNKNOWN};
        uint8_t byte = cursor_u8(bytes);
        packet.value |= (uint64_t)(byte >> 1) << shift;
        more = byte & 1;
    }
    return packet;
}

static struct packet read_mode(struct cursor *bytes) {
    static const enum code_machine machines[] = {MACHINE_UNKNOWN, MACHINE_X86_64, MACHINE_X86,
                                                 MACHINE_UNKNOWN};
    uint8_t mode = cursor_u8(bytes);
    if (mode >> 5 == 0)
        return (struct packet){.type = PACKET_MODE, .value = machines[mode & 3]};
    if (mode >> 5 == 1) // A transaction begins, commits or aborts.
        return (struct packet){.type = mode & 2 ? PACKET_ABORT : PACKET_ANNOTATION};
    return (struct packet){.type = PACKET_UNKNOWN};
}

static struct packet read_address(enum packet_type type, struct cursor *bytes, uint8_t header) {
    unsigned form = header >> IP_FORM_SHIFT;
    if (form && !address_size(form))
        return (struct packet){.type = PACKET_UNKNOWN};
    return (struct packet){type, form, read_bytes(bytes, address_size(form))};
}

static struct packet read_trigger(struct cursor *bytes) {
    uint8_t flags = cursor_u8(bytes);
    return skipped(bytes, flags & 0x40 ? 3 : 1, flags & 0x80);
}

static struct packet read_any(struct cursor *bytes, unsigned item_size) {
    uint8_t header = cursor_u8(bytes);
    if (item_size && (header & 7) == 4)
        return skipped(bytes, item_size, false);
    if (is_short_tnt(header))
        return (struct packet){.type = PACKET_TNT, .value = tnt_outcomes(header | 1U)};
    if ((header & 3) == 3)
        return read_cycles(bytes, header);
    switch (header & HEADER_MASK) {
    case HEADER_TIP:
        return read_address(PACKET_TIP, bytes, header);
    case 0x11:
        return read_address(PACKET_ENABLE, bytes, header);
    case 0x01:
        return read_address(PACKET_DISABLE, bytes, header);
    case 0x1d:
        return read_address(PACKET_FUP, bytes, header);
    default:
        break;
    }
    switch (header) {
    case 0x00:
        return (struct packet){.type = PACKET_OTHER};
    case 0x02:
        return read_extended(bytes);
    case 0x19:
        return with_value(PACKET_TSC, bytes, 7);
    case 0x59:
        return with_value(PACKET_MTC, bytes, 1);
    case 0x99:
        return read_mode(bytes);
    case 0xd9:
        return read_trigger(bytes);
    default:
        return (struct packet){.type = PACKET_UNKNOWN};
    }
}

struct packet packet_read(struct cursor *bytes, unsigned item_size) {
    struct packet packet = read_any(bytes, item_size);
    return bytes->overrun ? (struct packet){.type = PACKET_CUT_SHORT} : packet;
}

unsigned packet_item_size(const struct packet *packet, unsigned item_size) {
    if (packet->type == PACKET_BLOCK_BEGIN)
        return (unsigned)packet->value;
    bool may_be_inside = packet->type == PACKET_OTHER || packet->type == PACKET_ANNOTATION ||
                         packet->type == PACKET_FUP || packet->type >= PACKET_TSC;
    return may_be_inside ? item_size : 0;
}

size_t packet_find_psb(const uint8_t *bytes, size_t from, size_t end) {
    static const uint8_t psb[PSB_SIZE] = {2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
                                          2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82};
    const uint8_t *found = from < end ? memmem(bytes + from, end - from, psb, sizeof psb) : NULL;
    if (!found)
        return end;
    // The payload of the packet before may end with the same pair of bytes.
    size_t offset = (size_t)(found - bytes);
    while (end - offset >= PSB_SIZE + 2 && memcmp(bytes + offset + PSB_SIZE, psb, 2) == 0)
        offset += 2;
    return offset;
}

/// What a processor that traces user code would write, packet by packet.
#include "support/pt_writer_state.h"
#include "support/test.h"

#include <intel-pt.h>

#define PACKET(kind, ...) ((struct pt_packet){.type = ppt_##kind, __VA_ARGS__})
#define MTC_TICKS (PTW_TICKS_PER_CTC << PTW_MTC_SHIFT)

static void put(struct ptw_stream *s, struct pt_packet packet) {
    uint8_t bytes[32];
    struct pt_config config = {.size = sizeof config, .begin = bytes, .end = bytes + sizeof bytes};
    struct pt_encoder *encoder = pt_alloc_encoder(&config);
    int size = pt_enc_next(encoder, &packet);
    pt_free_encoder(encoder);
    assert_true(size > 0);
    strbuf_add_bytes(&s->bytes, bytes, (size_t)size);
    assert_true(vec_push(&s->ends, s->bytes.length));
}

static void put_other(struct ptw_stream *s) {
    // Their payloads hold bytes that look like packets of control flow.
    const struct pt_packet others[] = {
        PACKET(pad),
        PACKET(pip, .payload.pip = {.cr3 = 0x6d2d0d000}),
        PACKET(cbr, .payload.cbr = {PTW_BUS_RATIO}),
        PACKET(mnt, .payload.mnt = {0x82020d1d110106fc}),
        PACKET(vmcs, .payload.vmcs = {0x2d0d6000}),
        PACKET(pwre, .payload.pwre = {.state = 1, .sub_state = 1}),
        PACKET(exstop),
        PACKET(pwrx, .payload.pwrx = {.last = 1, .deepest = 1, .interrupt = 1}),
    };
    if (s->options->other_packets)
        put(s, others[s->other_count++ % COUNT_OF(others)]);
}

static void put_cycles(struct ptw_stream *s) {
    if (s->options->cyc && s->tsc > s->last_cyc)
        put(s, PACKET(cyc, .payload.cyc = {s->tsc - s->last_cyc}));
    s->last_cyc = s->tsc;
}

static void flush_outcomes(struct ptw_stream *s) {
    if (!s->outcome_count)
        return;
    put_cycles(s);
    struct pt_packet_tnt tnt = {(uint8_t)s->outcome_count, s->outcomes};
    put(s, s->outcome_count > 6 ? PACKET(tnt_64, .payload.tnt = tnt)
                                : PACKET(tnt_8, .payload.tnt = tnt));
    s->outcomes = s->outcome_count = 0;
}

static void add_outcome(struct ptw_stream *s, bool taken) {
    s->outcomes = s->outcomes << 1 | taken;
    if (++s->outcome_count == (s->options->long_tnt ? 47 : 6)) {
        flush_outcomes(s);
        put_other(s);
    }
}

static void put_address(struct ptw_stream *s, enum pt_packet_type type, uint64_t address) {
    uint64_t changed = address ^ s->last_address;
    enum pt_ip_compression form = s->options->full_addresses ? pt_ipc_full
                                  : !s->last_address         ? pt_ipc_sext_48
                                  : changed >> 16            ? pt_ipc_update_32
                                                             : pt_ipc_update_16;
    put(s, (struct pt_packet){.type = type, .payload.ip = {form, address}});
    s->last_address = address;
}

static void put_target(struct ptw_stream *s, uint64_t address) {
    flush_outcomes(s);
    put_cycles(s);
    put_address(s, ppt_tip, address);
    put_other(s);
}

static void put_time(struct ptw_stream *s) {
    if (!s->options->tsc)
        return;
    put_cycles(s);
    put(s, PACKET(tsc, .payload.tsc = {s->tsc}));
    if (s->options->mtc)
        put(s, PACKET(tma, .payload.tma = {(uint16_t)(s->tsc / PTW_TICKS_PER_CTC),
                                           (uint16_t)(s->tsc % PTW_TICKS_PER_CTC)}));
}

static void put_mode(struct ptw_stream *s, unsigned bits) {
    struct pt_packet_mode mode = {.leaf = pt_mol_exec};
    mode.bits.exec = pt_set_exec_mode(bits == 32 ? ptem_32bit : ptem_64bit);
    put(s, PACKET(mode, .payload.mode = mode));
    s->bits = bits;
}

void ptw_stream_wait(struct ptw_stream *s, uint64_t tsc) {
    if (!s->ends.count)
        s->tsc = s->last_cyc = tsc;
    while (s->options->mtc && s->tsc / MTC_TICKS < tsc / MTC_TICKS) {
        flush_outcomes(s);
        s->tsc += MTC_TICKS - s->tsc % MTC_TICKS;
        put_cycles(s);
        put(s, PACKET(mtc, .payload.mtc = {(uint8_t)(s->tsc / MTC_TICKS)}));
    }
    s->tsc = tsc;
}

void ptw_stream_sync(struct ptw_stream *s, uint64_t address, unsigned bits) {
    flush_outcomes(s);
    s->last_psb = s->bytes.length;
    s->last_address = s->return_count = 0;
    put(s, PACKET(psb));
    put_time(s);
    if (s->options->tsc)
        put(s, PACKET(cbr, .payload.cbr = {PTW_BUS_RATIO}));
    if (s->options->other_packets)
        put(s, PACKET(mode, .payload.mode = {.leaf = pt_mol_tsx}));
    put_mode(s, bits);
    if (s->enabled)
        put_address(s, ppt_fup, address);
    put(s, PACKET(psbend));
}

static void enable(struct ptw_stream *s, uint64_t address, unsigned bits) {
    if (!s->options->tsc_in_psb_only)
        put_time(s);
    put_cycles(s);
    if (bits != s->bits)
        put_mode(s, bits);
    put_address(s, ppt_tip_pge, address);
    s->enabled = true;
}

static void disable(struct ptw_stream *s) {
    put(s, PACKET(tip_pgd, .payload.ip = {pt_ipc_suppressed}));
    s->enabled = false;
    put_other(s);
}

static void push_return(struct ptw_stream *s, uint64_t address) {
    s->returns[s->return_top++ % PTW_RETURNS] = address;
    s->return_count = MIN(s->return_count + 1, PTW_RETURNS);
}

static void put_return(struct ptw_stream *s, uint64_t address) {
    if (!s->options->no_return_compression && s->return_count &&
        s->returns[--s->return_top % PTW_RETURNS] == address) {
        s->return_count--;
        add_outcome(s, true);
    } else {
        // Decoders differ on whether such a return pops their stack. This suits them all.
        s->return_count = 0;
        put_target(s, address);
    }
}

bool ptw_stream_step(struct ptw_stream *s, const struct ptw_step *step, uint64_t next,
                     unsigned bits) {
    if (s->bytes.length - s->last_psb >= s->options->psb_period)
        ptw_stream_sync(s, step->address, bits);
    if (!s->enabled)
        enable(s, step->address, bits);

    switch (step->flow) {
    case PTW_OTHER:
        return false;
    case PTW_CALL:
        if (step->return_address != next)
            push_return(s, step->return_address);
        return false;
    case PTW_TAKEN:
    case PTW_NOT_TAKEN:
        add_outcome(s, step->flow == PTW_TAKEN);
        break;
    case PTW_INDIRECT_CALL:
        push_return(s, step->return_address);
        put_target(s, next);
        break;
    case PTW_INDIRECT_JUMP:
        put_target(s, next);
        break;
    case PTW_RETURN:
        put_return(s, next);
        break;
    case PTW_SYSTEM_CALL:
        flush_outcomes(s);
        put_cycles(s);
        disable(s);
        break;
    }
    return true;
}

void ptw_stream_interrupt(struct ptw_stream *s, uint64_t address) {
    if (!s->enabled)
        return;
    flush_outcomes(s);
    put_cycles(s);
    put_address(s, ppt_fup, address);
    disable(s);
}

void ptw_stream_overflow(struct ptw_stream *s, uint64_t resume_address) {
    flush_outcomes(s);
    put(s, PACKET(ovf));
    s->last_address = s->return_count = 0;
    put_time(s);
    put_address(s, ppt_fup, resume_address);
}

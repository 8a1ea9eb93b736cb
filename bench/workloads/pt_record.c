/// Single-steps a static x86-64 program to its only system call, and writes the Intel PT packets
/// that a processor would have, with return compression. Prints the number of instructions.
///
///     pt-record PROGRAM STREAM
#include <err.h>
#include <intel-pt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PSB_PERIOD = 2048,
    RETURNS = 64,
};

static uint8_t stream[1 << 24];
static struct pt_encoder *encoder;
static struct pt_packet_tnt outcomes;
static uint64_t last_address, last_psb;
static unsigned open_calls;

static uint64_t written(void) {
    uint64_t offset = 0;
    pt_enc_get_offset(encoder, &offset);
    return offset;
}

static void put(struct pt_packet packet) {
    if (pt_enc_next(encoder, &packet) < 0)
        errx(1, "cannot encode a packet");
}

static void flush_outcomes(void) {
    if (outcomes.bit_size)
        put((struct pt_packet){.type = ppt_tnt_8, .payload.tnt = outcomes});
    outcomes = (struct pt_packet_tnt){0};
}

static void put_outcome(bool taken) {
    outcomes.payload = outcomes.payload << 1 | taken;
    if (++outcomes.bit_size == 6)
        flush_outcomes();
}

static void put_address(enum pt_packet_type type, uint64_t address) {
    bool is_near = address >> 16 == last_address >> 16;
    struct pt_packet_ip ip = {is_near ? pt_ipc_update_16 : pt_ipc_sext_48, address};
    flush_outcomes();
    put((struct pt_packet){.type = type, .payload.ip = ip});
    last_address = address;
}

/// An `address` of 0 says that tracing is off.
static void synchronize(uint64_t address) {
    flush_outcomes();
    last_psb = written();
    last_address = open_calls = 0;
    put((struct pt_packet){.type = ppt_psb});
    put((struct pt_packet){.type = ppt_mode, .payload.mode = {pt_mol_exec, {.exec.csl = 1}}});
    if (address)
        put_address(ppt_fup, address);
    put((struct pt_packet){.type = ppt_psbend});
}

/// Traces an instruction that starts with `code`, and which the one at `next` followed.
static void trace(const uint8_t *code, uint64_t address, uint64_t next) {
    bool is_near_condition = code[0] == 0x0f && code[1] >> 4 == 8;
    if (code[0] >> 4 == 7 || is_near_condition) {
        put_outcome(next != address + (is_near_condition ? 6 : 2));
        return;
    }
    code += code[0] >> 4 == 4; // REX
    unsigned group = code[0] == 0xff ? code[1] >> 3 & 7U : 0;
    if (code[0] == 0xe8 || group == 2)
        open_calls += open_calls < RETURNS;
    if (code[0] == 0xc3 && open_calls) {
        open_calls--;
        put_outcome(true);
    } else if (code[0] == 0xc3 || group == 2 || group == 4) {
        put_address(ppt_tip, next);
    }
}

static uint64_t stopped_at(pid_t child) {
    int status = 0;
    struct user_regs_struct registers;
    if (waitpid(child, &status, 0) < 0 || ptrace(PTRACE_GETREGS, child, NULL, &registers) < 0)
        err(1, "cannot step through the program");
    return registers.rip;
}

static uint64_t step_through(pid_t child) {
    uint64_t address = stopped_at(child);
    synchronize(0);
    put_address(ppt_tip_pge, address);
    for (uint64_t count = 1;; count++) {
        long code = ptrace(PTRACE_PEEKTEXT, child, address, NULL);
        if (memcmp(&code, "\x0f\x05", 2) == 0)
            return count;
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
        uint64_t next = stopped_at(child);
        trace((const uint8_t *)&code, address, next);
        if (written() - last_psb >= PSB_PERIOD)
            synchronize(next);
        address = next;
    }
}

int main(int argc, char **argv) {
    struct pt_config config = {.size = sizeof config, stream, stream + sizeof stream};
    if (argc != 3 || !(encoder = pt_alloc_encoder(&config)))
        errx(2, "usage: pt-record PROGRAM STREAM");
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(argv[1], argv[1], NULL);
        err(1, "%s", argv[1]);
    }
    uint64_t count = step_through(child);
    ptrace(PTRACE_DETACH, child, NULL, NULL);
    flush_outcomes();
    put((struct pt_packet){.type = ppt_tip_pgd});

    FILE *file = fopen(argv[2], "wb");
    if (!file || fwrite(stream, written(), 1, file) != 1 || fclose(file) != 0)
        err(1, "%s", argv[2]);
    printf("%llu\n", (unsigned long long)count);
    return 0;
}

/// Builds a program and finds its true sequence of instructions with ptrace.
#include "base/vec.h"
#include "support/pt_writer.h"
#include "support/scratch.h"
#include "support/test.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_STEPS 200000

static const char start_source[] =
    "#ifdef __x86_64__\n"
    "__asm__(\".text; .globl _start, system_call; .type _start, @function\\n\"\n"
    "        \"_start: call main; xor %edi, %edi; mov $60, %eax; syscall\\n\"\n"
    "        \".size _start, . - _start; .type system_call, @function\\n\"\n"
    "        \"system_call: mov %edi, %eax; syscall; ret; .size system_call, . - system_call\");\n"
    "#else\n"
    "__asm__(\".text; .globl _start, system_call; .type _start, @function\\n\"\n"
    "        \"_start: call main; xor %ebx, %ebx; mov $1, %eax; int $0x80\\n\"\n"
    "        \".size _start, . - _start; .type system_call, @function\\n\"\n"
    "        \"system_call: mov 4(%esp), %eax; int $0x80; ret\\n\"\n"
    "        \".size system_call, . - system_call\");\n"
    "#endif\n";

static struct ptw_run runs[32];
static size_t run_count;

static void free_runs(void) {
    for (size_t i = 0; i < run_count; i++)
        free((void *)runs[i].steps);
}

static uint64_t peek(pid_t child, uint64_t address) {
    uint64_t word = 0;
    assert_int_equal(syscall(SYS_ptrace, PTRACE_PEEKDATA, child, address, &word), 0);
    return word;
}

static bool is_prefix(uint8_t byte, unsigned bits) {
    return byte == 0x66 || byte == 0x67 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e ||
           byte == 0x3e || (bits == 64 && byte >> 4 == 4);
}

/// `code` holds the first bytes of the instruction, and `moved` is how far it moved the program.
static enum ptw_flow flow_of(uint64_t code, unsigned bits, uint64_t moved) {
    for (; is_prefix((uint8_t)code, bits); code >>= 8)
        moved--;
    uint8_t first = (uint8_t)code;
    uint8_t second = (uint8_t)(code >> 8);
    if (first >> 4 == 7 || (first >= 0xe0 && first <= 0xe3))
        return moved == 2 ? PTW_NOT_TAKEN : PTW_TAKEN;
    if (first == 0x0f && second >> 4 == 8)
        return moved == 6 ? PTW_NOT_TAKEN : PTW_TAKEN;
    if ((first == 0x0f && second == 0x05) || first == 0xcd)
        return PTW_SYSTEM_CALL;
    if (first == 0xff && (second >> 3 & 7) == 2)
        return PTW_INDIRECT_CALL;
    if (first == 0xff && (second >> 3 & 7) == 4)
        return PTW_INDIRECT_JUMP;
    return first == 0xe8 ? PTW_CALL : first == 0xc2 || first == 0xc3 ? PTW_RETURN : PTW_OTHER;
}

static pid_t start_stopped(const char *path) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
            execl(path, path, NULL);
        _exit(1);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (!WIFSTOPPED(status))
        skip_because("this machine cannot single-step such a program");
    return child;
}

/// False once the program has ended.
static bool step_once(pid_t child, struct user_regs_struct *regs) {
    int status = 0;
    assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (!WIFSTOPPED(status))
        return false;
    assert_int_equal(WSTOPSIG(status), SIGTRAP);
    assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, regs), 0);
    return true;
}

static void step_through(struct ptw_run *run) {
    AUTO_VEC(struct ptw_step) steps = {0};
    struct user_regs_struct regs = {0};
    pid_t child = start_stopped(run->path);
    assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &regs), 0);
    for (bool alive = true; alive;) {
        struct ptw_step step = {.address = regs.rip};
        uint64_t code = peek(child, step.address);
        do // Each round of a string instruction is a step.
            alive = step_once(child, &regs);
        while (alive && regs.rip == step.address && flow_of(code, run->bits, 0) == PTW_OTHER);
        step.flow = flow_of(code, run->bits, regs.rip - step.address);
        if (step.flow == PTW_CALL || step.flow == PTW_INDIRECT_CALL)
            step.return_address = peek(child, regs.rsp) & UINT64_MAX >> (64 - run->bits);
        assert_true(steps.count < MOST_STEPS && vec_push(&steps, step));
    }
    run->count = steps.count;
    run->steps = TAKE(steps.items);
}

const struct ptw_run *ptw_program(const char *name, unsigned bits, const char *flags,
                                  const char *source) {
    for (size_t i = 0; i < run_count; i++)
        if (!strcmp(path_base(runs[i].path), name))
            return &runs[i];
    scratch_write("start.c", start_source, strlen(start_source));
    scratch_write("program.h", "long system_call(long);", 23);
    scratch_write("program.c", source, strlen(source));
    struct shell_result built = scratch_shell(
        "mv program.c %s.c && gcc -m%u -g %s -static -nostdlib -fno-pie -fno-stack-protector "
        "-fcf-protection=none -Wl,-Ttext-segment=%#x,--build-id -include program.h -o %s %s.c "
        "start.c",
        name, bits, flags, PTW_LOAD_ADDRESS, name, name);
    if (built.status)
        fail_msg("%s", built.err);

    struct ptw_run run = {.path = scratch_path("%s", name), .bits = bits};
    step_through(&run);
    assert_true(run_count < COUNT_OF(runs) && (run_count || !atexit(free_runs)));
    runs[run_count] = run;
    return &runs[run_count++];
}

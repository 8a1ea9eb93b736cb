/// The traced code: which image a process had at a time, and the bytes at an address.
/// Threads may share it.
#pragma once

#include "model/pt_images.h"
#include "model/trace.h"
#include "symbols/x86.h"

#include <pthread.h>

struct pt_program {
    const struct weft_trace *trace;
    struct x86_decoder *decoder_32, *decoder_64;
    struct elf_file *kcore; ///< It has the kernel as it patched itself, unlike the kernel's files.
    pthread_mutex_t lock;   ///< Over `modules`.
    struct module_symbols **modules; ///< Each is opened when its code is first needed.
};

/// Without Zydis this is WEFT_ERROR_UNSUPPORTED.
MUST_CHECK struct weft_error *program_create(const struct weft_trace *trace,
                                             struct pt_program **ret);

/// Accepts NULL.
void program_destroy(struct pt_program *program);

/// The image in which a process ran `address` at about `time`, or NO_ID if there is no process.
/// The clock may lag, so an address that was not yet mapped then is sought in later images.
uint32_t program_image(const struct weft_trace *trace, uint32_t process, uint64_t time,
                       uint64_t address);

/// As pt_code_at().
MUST_CHECK struct weft_error *program_code(struct pt_program *program, uint32_t image,
                                           uint64_t address, struct cursor *ret);

static inline bool is_kernel_address(uint64_t address) {
    return address >> 63;
}

/// Intel PT traces whose code and packets are spelled out, and assertions over a thread's items.
/// In a build that cannot decode, the assertions skip the test.
#pragma once

#include "support/pt_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

#define CODE_ADDRESS 0x401000
#define KERNEL_CODE_ADDRESS 0xffffffff81001000

// `at` is one byte: an offset in the code.
#define PSB "\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82"
#define PSB_END "\2\x23"
#define MODE_64 "\x99\1"
#define MODE_32 "\x99\2"
#define USER(at) at "\x10\x40\0\0\0"
#define KERNEL(at) at "\x10\0\x81\xff\xff"
#define TIP(at) "\x6d" USER(at)
#define FUP(at) "\x7d" USER(at)
#define ENABLE(at) "\x71" USER(at)
#define KERNEL_TIP(at) "\x6d" KERNEL(at)
#define DISABLE "\1"
#define TAKEN "\6"
#define NOT_TAKEN "\4"
#define OVERFLOW "\2\xf3"
/// `time` is one byte, and counts units of 256 ticks.
#define TSC(time) "\x19\0" time "\0\0\0\0\0"
#define SYNC_OFF PSB MODE_64 PSB_END
#define SYNC(at) PSB MODE_64 FUP(at) PSB_END

/// Writes an ELF file that has nothing but `code`, which is linked at `address`.
const char *case_program(const char *name, struct pw_bytes code, uint64_t address);

/// Writes a bundle in which thread 1 ran `code`, at CODE_ADDRESS.
const char *case_bundle(struct pw_bytes code, struct pw_bytes packets);

/// A perf.data that has Intel PT, in which a TSC tick is a nanosecond.
struct pw *case_perf(struct pw_options options, bool snapshot);

/// Opens a perf.data, whose host is another, with the files of this machine.
#define open_here(path, ...) open_trace(path, .sysroot = "/", __VA_ARGS__)

/// Maps a case_program() for the process that the fields name, at CODE_ADDRESS.
#define case_map(w, program, ...) pw_mmap(w, program, CODE_ADDRESS - 0x1000, 0x2000, __VA_ARGS__)

/// A piece of the stream of a CPU, or with a `cpu` of -1, of a thread.
void case_piece(struct pw *w, int32_t cpu, int32_t tid, uint64_t position, struct pw_bytes packets);

/// A cursor on the thread's first item, which moves forwards. It is closed by the next call.
struct weft_cursor *first_item(const struct weft_trace *trace, uint64_t tid);

/// The items but for ticks and sync points, until the next call: "0 2 k0 (sw) (hw) (cpu 3)
/// [error]". Addresses are hexadecimal offsets in the code, or after "k", in the kernel's.
const char *items_of(const struct weft_trace *trace, uint64_t tid);

#define assert_decodes(code, packets, expected)                                                    \
    assert_string_equal(items_of(open_trace(case_bundle(BYTES(code), BYTES(packets))), 1), expected)

/// Asserts that the thread has exactly the instructions that it ran, on the CPUs that it ran them
/// on as far as the trace says. Returns how many errors lie between them.
size_t assert_true_instructions(const struct weft_trace *trace, struct ptw *w, int32_t tid);

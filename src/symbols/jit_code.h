/// What a JIT compiler has said about the code that it made, in perf-PID.map or in a jitdump.
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "symbols/mapped_file.h"
#include "symbols/symbols.h"

struct jit_function {
    uint64_t start, size;
    uint64_t time_ns; ///< When it was put there, if the file is `timed`. It never decreases.
    const char *name;
    const uint8_t *code;           ///< `size` bytes, or NULL.
    size_t first_line, line_count; ///< Its part of the file's `lines`.
};

struct jit_line {
    uint64_t offset; ///< From the start of the function.
    const char *file;
    uint32_t line;
};

/// A zeroed one is empty.
struct jit_code {
    VEC(struct jit_function) functions; ///< In the order of the file.
    VEC(struct jit_line) lines;
    bool timed;       ///< Times are those of CLOCK_MONOTONIC.
    uint16_t machine; ///< As in ELF, or 0.
    bool corrupt;     ///< Reading stopped early.

    struct arena names;
    struct mapped_file dump;
};

MUST_CHECK struct weft_error *jit_read_map(int fd, struct jit_code *code);

MUST_CHECK struct weft_error *jit_read_dump(int fd, uint64_t size, struct jit_code *code);

void jit_code_free(struct jit_code *code);

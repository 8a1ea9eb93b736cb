/// The few macros and constants that every file uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/// -1, 0 or 1, for comparison functions.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/// Calls `cleanup(&variable)` when the variable leaves its scope.
#define AUTO(function) __attribute__((cleanup(function)))
/// Frees a pointer from malloc when it leaves its scope.
#define AUTO_FREE AUTO(free_indirect)
/// Moves a pointer out of a variable, so that its guard no longer frees it.
#define TAKE(pointer) ((__typeof__(pointer))take_indirect(&(pointer)))

/// A quantity that the trace does not establish.
#define UNKNOWN UINT64_MAX
/// The absence of a row, where rows are named by 32-bit ids. UNKNOWN narrows to it.
#define NO_ID UINT32_MAX

/// With which some editors start a file in UTF-8.
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline void free_indirect(void *variable) {
    void *pointer = NULL;
    memcpy(&pointer, variable, sizeof pointer);
    free(pointer);
}

static inline void *take_indirect(void *variable) {
    void *pointer = NULL;
    const void *null = NULL;
    memcpy(&pointer, variable, sizeof pointer);
    memcpy(variable, &null, sizeof null);
    return pointer;
}

/// Starts to fetch memory, so that its cache miss overlaps with other work.
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile(""); // Or gcc finds that the caller has no effect, and drops the calls to it.
}

/// The same for an object that may lie in several cache lines. `size` is not 0.
static inline void prefetch_bytes(const void *start, size_t size) {
    for (size_t at = 0; at < size - 1; at += 64)
        prefetch((const char *)start + at);
    prefetch((const char *)start + size - 1);
}

/// A zeroed array. Unlike calloc, NULL always means failure, even for no items.
static inline void *array_new(size_t count, size_t size) {
    return calloc(count ? count : 1, size);
}

/// Adds to a total that may still be UNKNOWN. Sums saturate: counts come from untrusted files.
static inline uint64_t add_known(uint64_t total, uint64_t value) {
    if (LIKELY((total | value) <= INT64_MAX))
        return total + value;
    if (total == UNKNOWN || value == UNKNOWN)
        return MIN(total, value);
    return total < UNKNOWN - value ? total + value : UNKNOWN - 1;
}

/// `value` * `part` / `whole`, rounded, with no overflow on the way. `whole` is not 0.
static inline uint64_t share_of(uint64_t value, uint64_t part, uint64_t whole) {
    __extension__ typedef unsigned __int128 wide;
    wide share = ((wide)value * part + whole / 2) / whole;
    return share < UNKNOWN ? (uint64_t)share : UNKNOWN - 1;
}

/// Unlike isdigit(), it takes any char and has no locale.
static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

/// The part of a path after its last slash.
static inline const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/// The same for a Windows path, whose parts either kind of slash may separate.
static inline const char *windows_path_base(const char *path) {
    const char *backslash = strrchr(path, '\\');
    return path_base(backslash && backslash[1] ? backslash + 1 : path);
}

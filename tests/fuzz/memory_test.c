/// Makes one allocation after another fail, in every parser, analysis and export.
#include "fuzz/replay.h"

#include "base/hash.h"

#include <errno.h>
#include <execinfo.h>

// AddressSanitizer lets a program replace its functions, and keeps them under other names.
#ifdef UNDER_ADDRESS_SANITIZER
#define REAL(name) __asm__("__interceptor_" #name)
#else
#define REAL(name) __asm__("__libc_" #name)
#endif

void *real_malloc(size_t size) REAL(malloc);
void *real_calloc(size_t count, size_t size) REAL(calloc);
void *real_realloc(void *block, size_t size) REAL(realloc);

/// The linker's names for the ends of this program's code.
extern const char code_start __asm__("__executable_start"), code_end __asm__("etext");

enum {
    CALLERS = 8,
    MOST_SITES = 1 << 14,
};

/// An allocation, and how the program came to it.
struct site {
    size_t number; ///< In its run.
    void *callers[CALLERS];
};

static struct {
    size_t count;
    size_t first, last; ///< The allocations with these numbers, and those between, fail.
    bool is_surveying;
    uint64_t seen[4 * MOST_SITES]; ///< A hash set of the callers of all sites.
    struct site sites[MOST_SITES];
    size_t site_count;
} plan = {.first = SIZE_MAX};

/// A loop or another seed that allocates by the same calls would show nothing new.
__attribute__((noinline)) static void note_if_new(size_t number) {
    struct site site = {number};
    backtrace(site.callers, CALLERS);
    uint64_t hash = hash_bytes(1, site.callers, sizeof site.callers) | 1;
    size_t slot = hash % COUNT_OF(plan.seen);
    while (plan.seen[slot] && plan.seen[slot] != hash)
        slot = (slot + 1) % COUNT_OF(plan.seen);
    if (plan.seen[slot] || plan.site_count == MOST_SITES)
        return;
    plan.seen[slot] = hash;
    plan.sites[plan.site_count++] = site;
}

/// Only weft's own allocations fail. Some of the libraries that it uses do not survive that.
__attribute__((noinline, no_sanitize("address", "undefined"))) static bool
fails(const char *caller) {
    if (caller < &code_start || caller >= &code_end)
        return false;
    size_t number = plan.count++;
    if (plan.is_surveying)
        note_if_new(number);
    if (number < plan.first || number > plan.last)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : real_realloc(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    size_t total = 0;
    return fails(__builtin_return_address(0)) || __builtin_mul_overflow(nmemb, size, &total)
               ? NULL
               : real_realloc(ptr, total);
}

char *strdup(const char *s) {
    char *copy = fails(__builtin_return_address(0)) ? NULL : real_malloc(strlen(s) + 1);
    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}

static struct replay run_failing(const struct fuzz_target *target, const struct strbuf *seed,
                                 size_t first, size_t last) {
    plan.count = 0;
    plan.first = first;
    plan.last = last;
    struct replay result = replay(target, job_of(seed));
    plan.first = SIZE_MAX;
    return result;
}

static void report(const struct site *site) {
    print_message("This failure changes the output. To see it: addr2line -fipse PROGRAM");
    for (size_t i = 0; i < CALLERS; i++)
        print_message(" %tx", (const char *)site->callers[i] - &code_start - 1);
    print_message("\n");
}

static void check(const struct fuzz_target *target, const struct strbuf *seed) {
    size_t known = plan.site_count;
    plan.is_surveying = true;
    struct replay sound = run_failing(target, seed, SIZE_MAX, 0);
    plan.is_surveying = false;
    assert_true(plan.count > 0 && run_failing(target, seed, 0, SIZE_MAX).out_of_memory);

    size_t wrong = 0;
    for (size_t i = known; i < plan.site_count; i++) {
        // Mostly one allocation fails, which hides more easily; at times all that follow do too.
        size_t number = plan.sites[i].number;
        struct replay result = run_failing(target, seed, number, i % 4 ? number : SIZE_MAX);
        if (!result.out_of_memory && result.hash != sound.hash) {
            report(&plan.sites[i]);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

int main(void) {
    return check_every_seed("a_failed_allocation_is_an_error_or_changes_nothing", check);
}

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

/// LeakSanitizer knows the dynamic linker's own blocks by the caller of malloc, which is now us.
const char *leaks_to_ignore(void) __asm__("__lsan_default_suppressions");
const char *leaks_to_ignore(void) {
    return "leak:ld-linux";
}

/// The linker's names for the ends of this program's code.
extern const char code_start __asm__("__executable_start"), code_end __asm__("etext");

enum {
    CALLERS = 8,
    MOST_SITES = 1 << 14,
};

/// An allocation, and how the program came to it.
struct site {
    size_t question, number; ///< Allocations are numbered anew for each question.
    void *callers[CALLERS];
};

static struct {
    struct site next;           ///< Without its callers.
    const struct site *failing; ///< Or NULL.
    bool keeps_failing, has_failed, is_surveying;
    uint64_t seen[4 * MOST_SITES]; ///< A hash set of the callers of all sites.
    struct site sites[MOST_SITES];
    size_t site_count;
} plan;

static void begin_question(size_t question) {
    plan.next = (struct site){question};
}

/// A loop or another seed that allocates by the same calls would show nothing new.
__attribute__((noinline)) static void note_if_new(struct site site) {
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
    if (plan.is_surveying)
        note_if_new(plan.next);
    bool is_due = plan.failing && plan.failing->question == plan.next.question &&
                  plan.failing->number == plan.next.number;
    plan.next.number++;
    if (!is_due && !(plan.has_failed && plan.keeps_failing))
        return false;
    errno = ENOMEM;
    return plan.has_failed = true;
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

static struct replay run_failing(const struct fuzz_target *target, struct fuzz_job job,
                                 const struct site *site) {
    job.announce = begin_question;
    begin_question(FUZZ_NO_QUESTION);
    plan.failing = site;
    struct replay result = replay(target, job);
    bool has_failed = plan.has_failed;
    plan.failing = NULL;
    plan.has_failed = false;
    assert_int_equal(has_failed, site != NULL);
    return result;
}

static void report(const struct site *site) {
    print_message("This failure changes the output. To see it: addr2line -fipse PROGRAM");
    for (size_t i = 0; i < CALLERS; i++)
        print_message(" %tx", (const char *)site->callers[i] - &code_start - 1);
    print_message("\n");
}

static void check(const struct fuzz_target *target, const struct strbuf *seed) {
    struct fuzz_job job = job_of(seed);
    size_t known = plan.site_count;
    plan.is_surveying = true;
    struct replay sound = run_failing(target, job, NULL);
    plan.is_surveying = false;

    size_t wrong = 0;
    for (size_t i = known; i < plan.site_count; i++) {
        // A try asks its own question alone, and so need not repeat all that came before.
        if (job.question != plan.sites[i].question) {
            job.question = plan.sites[i].question;
            sound = run_failing(target, job, NULL);
        }
        // One failure hides more easily than many, so mostly the next allocation succeeds.
        plan.keeps_failing = i % 4 == 0;
        struct replay result = run_failing(target, job, &plan.sites[i]);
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

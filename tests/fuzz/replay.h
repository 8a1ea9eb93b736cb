/// Runs fuzz targets inside an ordinary test.
#pragma once

#include "fuzz/fuzz.h"

/// What one run of a target wrote, and whether memory ran out.
struct replay {
    uint64_t hash; ///< Of the output.
    size_t size;
    bool out_of_memory;
};

/// Runs a job, and sets its `out` for the time being.
struct replay replay(const struct fuzz_target *target, struct fuzz_job job);

/// A job that asks every question of a seed, on one thread.
static inline struct fuzz_job job_of(const struct strbuf *seed) {
    return (struct fuzz_job){cursor_over(seed->data, seed->length, false), NULL, 1,
                             FUZZ_EVERY_QUESTION};
}

/// How many times longer than usual to test: WEFT_TEST_EFFORT, or 1.
size_t test_effort(void);

typedef void seed_check(const struct fuzz_target *target, const struct strbuf *seed);

/// Runs a group of tests, one for each target, which checks each of its seeds.
int check_every_seed(const char *behaviour, seed_check *check);

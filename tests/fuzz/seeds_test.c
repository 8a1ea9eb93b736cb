/// Every fuzz target on its seeds, whole and damaged. The damage is the same in each run.
#include "fuzz/replay.h"

#include "support/damage.h"

static void check_jobs(const struct fuzz_target *target, const struct strbuf *seed) {
    struct fuzz_job job = job_of(seed);
    job.is_seed = true;
    struct replay alone = replay(target, job);
    assert_false(alone.out_of_memory);
    job.jobs = 5;
    assert_int_equal(replay(target, job).hash, alone.hash);
    assert_int_not_equal(alone.size, 0);
}

static void check_damage(const struct fuzz_target *target, const struct strbuf *seed) {
    AUTO(strbuf_free) struct strbuf copy = {0};
    uint64_t random = 1;
    for (size_t round = 0; round < 60 * test_effort(); round++) {
        strbuf_truncate(&copy, 0);
        strbuf_add_bytes(&copy, seed->data, seed->length);
        if (round % 4)
            corrupt_bytes(copy.data, copy.length, &random);
        else
            strbuf_truncate(&copy, random_below(&random, copy.length));
        struct fuzz_job job = job_of(&copy);
        job.question = random_below(&random, FUZZ_QUESTIONS);
        assert_false(replay(target, job).out_of_memory);
    }
}

static void check(const struct fuzz_target *target, const struct strbuf *seed) {
    check_jobs(target, seed);
    check_damage(target, seed);
}

int main(void) {
    return check_every_seed("seeds_read_alike_at_any_jobs_and_survive_damage", check);
}

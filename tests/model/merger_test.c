#include "model/merger.h"
#include "support/test.h"

enum {
    RUNS = 300,
};

static void advance_to(struct merger *merger, const void *run, uint64_t from, uint64_t to) {
    assert_ptr_equal(merger_first(merger)->run, run);
    assert_int_equal(merger_first(merger)->time, from);
    merger_advance(merger, to);
}

static void earlier_runs_win_ties(void **state) {
    (void)state;
    char runs[3];
    AUTO(merger_free) struct merger merger = {0};
    assert_null(merger_first(&merger));
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_true(merger_add(&merger, i == 2 ? 5 : 7, &runs[i]));
    assert_int_equal(merger_horizon(&merger), 7);
    advance_to(&merger, &runs[2], 5, 7);
    advance_to(&merger, &runs[0], 7, 9);
    advance_to(&merger, &runs[1], 7, UNKNOWN);
    advance_to(&merger, &runs[2], 7, UNKNOWN);
    assert_int_equal(merger_horizon(&merger), UNKNOWN);

    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        assert_ptr_equal(merger_first(&merger)->run, &runs[i]);
        merger_remove(&merger);
    }
    assert_null(merger_first(&merger));
}

/// The run that is next, by looking at all of them. A time of UNKNOWN is a run that has ended.
static const uint64_t *earliest(const uint64_t *times, size_t count) {
    const uint64_t *best = times;
    for (size_t i = 1; i < count; i++)
        best = times[i] < *best ? &times[i] : best;
    return *best == UNKNOWN ? NULL : best;
}

static void runs_that_come_and_go_stay_in_order(void **state) {
    (void)state;
    uint64_t times[RUNS];
    size_t added = 0;
    AUTO(merger_free) struct merger merger = {0};
    for (uint64_t step = 0; added < RUNS || merger_first(&merger); step++) {
        uint64_t dice = (step * 0x9e3779b97f4a7c15U) >> 40;
        if (added < RUNS && (dice % 7 == 0 || !merger_first(&merger))) {
            times[added] = step / 16 + dice % 5;
            assert_true(merger_add(&merger, times[added], &times[added]));
            added++;
            continue;
        }
        uint64_t *time = merger_first(&merger)->run;
        assert_ptr_equal(time, earliest(times, added));
        *time = dice % 9 ? *time + dice % 3 : UNKNOWN;
        if (*time == UNKNOWN)
            merger_remove(&merger);
        else
            merger_advance(&merger, *time);
    }
    assert_null(earliest(times, RUNS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(earlier_runs_win_ties),
        cmocka_unit_test(runs_that_come_and_go_stay_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

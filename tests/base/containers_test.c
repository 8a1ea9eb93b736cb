#include "base/buckets.h"
#include "base/map.h"
#include "base/series.h"
#include "base/strpool.h"
#include "base/workers.h"
#include "support/test.h"

TEST(map_numbers_keys_in_order_and_tells_subkeys_apart) {
    AUTO(map_free) struct map map = {0};
    assert_int_equal(map_get(&map, 1, 0), NO_ID);
    for (uint32_t i = 0; i < 10000; i++)
        assert_int_equal(map_intern(&map, i / 2, i % 2), i);
    assert_int_equal(map_intern(&map, 21, 1), 43);
    assert_true(map_put(&map, 21, 1, 7));
    assert_int_equal(map_get(&map, 21, 1), 7);
    assert_int_equal(map.count, 10000);
}

TEST(series_keeps_its_values_and_gaps_as_it_widens) {
    AUTO(series_free) struct series series = {0};
    const uint64_t values[] = {0, 254, 255, 65535, UINT32_MAX, UNKNOWN - 1};
    const uint8_t widths[] = {1, 1, 2, 3, 5, 8};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_true(series_set(&series, i * 10, values[i]));
        assert_int_equal(series.width, widths[i]);
    }
    for (size_t row = 0; row < 100; row++)
        assert_int_equal(series_get(&series, row),
                         row % 10 || row > 50 ? UNKNOWN : values[row / 10]);
}

TEST(series_of_unknowns_takes_no_memory) {
    struct series series = {0};
    assert_true(series_set(&series, 1000000, UNKNOWN));
    assert_null(series.data);
}

TEST(equal_strings_share_a_pointer) {
    AUTO(strpool_free) struct strpool pool = {0};
    const char *first = strpool_intern(&pool, (struct text){"worker-1", 6});
    assert_string_equal(first, "worker");
    assert_ptr_not_equal(strpool_intern(&pool, text_of("worker-1")), first);
    assert_ptr_equal(strpool_intern(&pool, text_of("worker")), first);
}

static uint32_t key_in(const void *keys, uint32_t id) {
    return ((const uint32_t *)keys)[id];
}

TEST(buckets_keep_the_order_of_ids_and_leave_out_other_keys) {
    const uint32_t keys[] = {2, 0, NO_ID, 2, 3, 0};
    AUTO(buckets_free) struct buckets buckets = {0};
    assert_null(buckets_init(&buckets, (struct bucket_source){COUNT_OF(keys), 3, key_in, keys},
                             &(struct progress){0}));
    assert_memory_equal(buckets.ids, ((uint32_t[]){1, 5, 0, 3}), 4 * sizeof(uint32_t));
    for (uint32_t key = 0; key < 5; key++) {
        struct bucket ids = ids_of(&buckets, key);
        assert_int_equal(ids.end - ids.at, key == 0 || key == 2 ? 2 : 0);
    }
}

TEST(sums_saturate_and_ignore_unknowns) {
    assert_int_equal(add_known(UNKNOWN, UNKNOWN), UNKNOWN);
    assert_int_equal(add_known(UNKNOWN, 3), 3);
    assert_int_equal(add_known(3, UNKNOWN), 3);
    assert_int_equal(add_known(UNKNOWN - 2, 5), UNKNOWN - 1);
}

static struct weft_error *square(void *squares, size_t task) {
    ((size_t *)squares)[task] = task * task;
    return task == 90 ? error_usage(NULL, "task 90") : NULL;
}

TEST(workers_run_every_task_and_pass_on_a_failure) {
    size_t squares[100] = {0};
    struct work work = {.tasks = 90, .run = square, .context = squares};
    assert_ok(workers_run(&work, 4, &(struct progress){0}));
    for (size_t i = 0; i < 90; i++)
        assert_int_equal(squares[i], i * i);
    work.tasks = 100;
    AUTO(error_cleanup) struct weft_error *err = workers_run(&work, 4, &(struct progress){0});
    assert_string_equal(err->message, "task 90");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_numbers_keys_in_order_and_tells_subkeys_apart),
        cmocka_unit_test(series_keeps_its_values_and_gaps_as_it_widens),
        cmocka_unit_test(series_of_unknowns_takes_no_memory),
        cmocka_unit_test(equal_strings_share_a_pointer),
        cmocka_unit_test(buckets_keep_the_order_of_ids_and_leave_out_other_keys),
        cmocka_unit_test(sums_saturate_and_ignore_unknowns),
        cmocka_unit_test(workers_run_every_task_and_pass_on_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

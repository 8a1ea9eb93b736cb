#include "model/address_space.h"
#include "support/damage.h"
#include "support/test.h"

enum {
    ADDRESSES = 200,
    SPACES = 6,
};

TEST(maps_and_forks_agree_with_an_array_of_every_address) {
    AUTO(mapping_pool_free) struct mapping_pool pool = {0};
    struct address_space spaces[SPACES];
    uint32_t expected[SPACES][ADDRESSES];
    memset(expected, 0xff, sizeof expected);
    for (size_t i = 0; i < SPACES; i++)
        spaces[i] = address_space_empty(&pool);

    uint64_t seed = 1;
    for (uint32_t step = 0; step < 3000; step++) {
        uint64_t which = random_below(&seed, SPACES);
        uint64_t parent = random_below(&seed, SPACES * 8);
        if (parent < SPACES && parent != which) {
            spaces[which] = address_space_fork(&pool, &spaces[parent]);
            memcpy(expected[which], expected[parent], sizeof expected[which]);
        }
        struct mapping mapping = {.start = random_below(&seed, ADDRESSES - 20),
                                  .module = step % 7 ? step : NO_ID};
        mapping.end = mapping.start + 1 + random_below(&seed, 20);
        assert_true(address_space_map(&pool, &spaces[which], &mapping));
        for (uint64_t address = mapping.start; address < mapping.end; address++)
            expected[which][address] = mapping.module;

        for (size_t i = 0; i < (size_t)SPACES * ADDRESSES; i++) {
            const struct mapping *found =
                address_space_find(&pool, &spaces[i / ADDRESSES], i % ADDRESSES);
            assert_int_equal(found ? found->module : NO_ID, expected[i / ADDRESSES][i % ADDRESSES]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_and_forks_agree_with_an_array_of_every_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

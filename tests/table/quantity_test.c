#include "base/hash.h"
#include "table/grid.h"
#include "table/number.h"
#include "table/quantity.h"

TEST(times_are_read_exactly) {
    const struct {
        const char *text;
        uint64_t ns;
    } cases[] = {{"0", 0},
                 {"1.5s", 1500000000},
                 {" 100us ", 100000},
                 {"0.3ms", 300000},
                 {"1700000000.123456789s", 1700000000123456789}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t ns = 1;
        assert_ok(quantity_parse_ns(cases[i].text, &ns));
        assert_int_equal(ns, cases[i].ns);
    }
}

TEST(what_is_no_time_is_refused) {
    const char *const cases[] = {"", "5", "2k", "-1s", "1,5s", "1.5ns", "1s 2s", "99999999999s"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t ns = 0;
        AUTO(error_cleanup) struct weft_error *err = quantity_parse_ns(cases[i], &ns);
        assert_int_equal(err ? err->code : 0, WEFT_ERROR_USAGE);
    }
}

TEST(values_are_scaled_to_three_digits) {
    const struct {
        double value;
        enum unit unit;
        const char *text;
    } cases[] = {
        {0, UNIT_NS, "0ns"},
        {999, UNIT_NS, "999ns"},
        {1250000, UNIT_NS, "1.25ms"},
        {999700, UNIT_NS, "1.00ms"},
        {-99960, UNIT_NS, "-100us"},
        {4e12, UNIT_NS, "4000s"},
        {9999, UNIT_COUNT, "9999"},
        {12.3e6, UNIT_COUNT, "12.3M"},
        {1.8e19, UNIT_COUNT, "18.0E"},
        {1.5e9, UNIT_TIME, "1.500000s"},
        {12.34, UNIT_PERCENT, "12.3%"},
        {0.01, UNIT_PERCENT, "<0.1%"},
        {1.234, UNIT_NONE, "1.23"},
        {0.00123, UNIT_NONE, "0.0012"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(strbuf_free) struct strbuf text = {0};
        quantity_format(&text, cases[i].value, cases[i].unit);
        assert_string_equal(strbuf_text(&text), cases[i].text);
    }
}

TEST(reals_are_written_short) {
    const char *const cases[] = {"0.0", "0.1", "-2.5", "100.0", "0.30000000000000004", "0.000001"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(strbuf_free) struct strbuf text = {0};
        number_add(&text, cell_real(strtod(cases[i], NULL)));
        assert_string_equal(strbuf_text(&text), cases[i]);
    }
}

TEST(reals_read_back_as_they_were) {
    AUTO(strbuf_free) struct strbuf text = {0};
    for (uint64_t i = 0; i < 200000; i++) {
        uint64_t mantissa = i < 1000 ? (UINT64_C(1) << 52) + i % 3 - 1 : hash_pair(i, 1) >> 11;
        double value = ldexp((double)mantissa, (int)(i % 101) - 92);
        strbuf_truncate(&text, 0);
        number_add(&text, cell_real(value));
        if (strtod(strbuf_text(&text), NULL) != value)
            fail_msg("%a was written as %s", value, strbuf_text(&text));
    }
}

TEST(integers_of_every_length_have_the_digits_that_printf_gives) {
    for (uint64_t power = 1, digits = 1; digits <= 20; digits++, power *= 10) {
        for (uint64_t value = power - 1; value <= power + 1; value++) {
            AUTO(strbuf_free) struct strbuf text = {0};
            number_add(&text, cell_uint(value));
            char expected[32];
            snprintf(expected, sizeof expected, "%llu", (unsigned long long)value);
            assert_string_equal(strbuf_text(&text), expected);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_exactly),
        cmocka_unit_test(what_is_no_time_is_refused),
        cmocka_unit_test(values_are_scaled_to_three_digits),
        cmocka_unit_test(reals_are_written_short),
        cmocka_unit_test(reals_read_back_as_they_were),
        cmocka_unit_test(integers_of_every_length_have_the_digits_that_printf_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

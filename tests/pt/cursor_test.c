#include "support/pt_cases.h"

enum {
    ROUNDS = 30000,
    ITEMS = 1 + 2 * (ROUNDS + 1) + 2,
};

/// A sync point, ROUNDS + 1 times the addresses 0 and 1, then 3 and an event: many segments.
static const struct weft_trace *long_loop(void) {
    static char packets[ROUNDS + 64] = SYNC("\0");
    size_t size = sizeof SYNC("\0") - 1;
    memset(packets + size, TAKEN[0], ROUNDS);
    memcpy(packets + size + ROUNDS, NOT_TAKEN DISABLE, sizeof NOT_TAKEN DISABLE);
    return open_trace(
        case_bundle(BYTES("\x90\x74\xfd\x0f\x05"), (struct pw_bytes){packets, size + ROUNDS + 2}));
}

static uint64_t address_of(uint64_t id) {
    if (id == 0 || id == ITEMS - 1)
        return WEFT_UNKNOWN;
    return CODE_ADDRESS + (id == ITEMS - 2 ? 3 : (id - 1) % 2);
}

TEST(a_new_cursor_stands_on_the_last_item_and_moves_backwards) {
    const struct weft_trace *trace = long_loop();
    first_item(trace, 1);
    struct weft_cursor *cursor = NULL;
    assert_ok(weft_cursor_open(trace, 1, &cursor));
    assert_false(weft_cursor_is_forwards(cursor));
    assert_int_equal(weft_cursor_item_count(cursor), ITEMS);
    assert_string_equal(weft_event_name(weft_cursor_event(cursor)), "hardware disabled tracing");
    for (uint64_t id = ITEMS; id-- > 0;) {
        assert_int_equal(weft_cursor_id(cursor), id);
        assert_int_equal(weft_cursor_address(cursor), address_of(id));
        assert_int_equal(weft_cursor_next(cursor), id > 0);
    }
    assert_null(weft_cursor_failure(cursor));
    weft_cursor_close(cursor);
}

TEST(seeking_counts_from_any_origin_and_may_leave_the_trace) {
    struct weft_cursor *c = first_item(long_loop(), 1);
    assert_true(weft_cursor_seek(c, -1, WEFT_SEEK_END));
    assert_int_equal(weft_cursor_id(c), ITEMS - 2);
    assert_true(weft_cursor_seek(c, -40000, WEFT_SEEK_CURRENT));
    assert_int_equal(weft_cursor_id(c), ITEMS - 40002);
    assert_false(weft_cursor_seek(c, 1, WEFT_SEEK_END));
    assert_false(weft_cursor_seek(c, INT64_MAX, WEFT_SEEK_CURRENT));
    assert_false(weft_cursor_seek(c, -1, WEFT_SEEK_BEGINNING));
    assert_false(weft_cursor_has_value(c));
    assert_int_equal(weft_cursor_kind(c), WEFT_ITEM_NONE);
    assert_int_equal(weft_cursor_id(c) & weft_cursor_address(c) & weft_cursor_cpu(c) &
                         weft_cursor_tsc(c) & weft_cursor_time(c),
                     WEFT_UNKNOWN);
    assert_true(weft_cursor_next(c));
    assert_int_equal(weft_cursor_event(c), WEFT_EVENT_SYNC_POINT);
}

TEST(going_to_a_bad_id_does_not_move) {
    struct weft_cursor *c = first_item(long_loop(), 1);
    for (uint64_t i = 0; i < 200; i++) {
        uint64_t id = i * 37813 % ITEMS;
        assert_true(weft_cursor_go_to(c, id));
        assert_int_equal(weft_cursor_address(c), address_of(id));
    }
    assert_true(weft_cursor_go_to(c, 5));
    assert_true(weft_cursor_has_id(c, ITEMS - 1));
    assert_false(weft_cursor_has_id(c, ITEMS));
    assert_false(weft_cursor_go_to(c, ITEMS));
    assert_int_equal(weft_cursor_id(c), 5);
}

TEST(reading_in_bulk_stops_at_other_items_in_both_directions) {
    static uint64_t addresses[5000];
    static const size_t capacities[] = {1, 3, 270, COUNT_OF(addresses)};
    struct weft_cursor *c = first_item(long_loop(), 1);
    assert_int_equal(weft_cursor_read(c, addresses, 10), 0);
    for (size_t i = 0; i < 2 * COUNT_OF(capacities); i++) {
        bool forwards = i % 2;
        uint64_t id = forwards ? 1 : ITEMS - 2;
        weft_cursor_set_forwards(c, forwards);
        weft_cursor_go_to(c, id);
        for (size_t count = 0; (count = weft_cursor_read(c, addresses, capacities[i / 2]));) {
            for (size_t j = 0; j < count; j++, id = forwards ? id + 1 : id - 1)
                assert_int_equal(addresses[j], address_of(id));
            assert_int_equal(weft_cursor_id(c), id);
        }
        assert_int_equal(id, forwards ? ITEMS - 1 : 0);
    }
}

TEST(opening_says_what_is_lacking) {
    const struct weft_trace *trace = long_loop();
    first_item(trace, 1);
    assert_int_equal(weft_trace_traced_tid(trace, 0), 1);
    assert_int_equal(weft_trace_traced_tid(trace, 1), WEFT_UNKNOWN);
    struct weft_cursor *cursor = NULL;
    AUTO(error_cleanup) struct weft_error *no_thread = weft_cursor_open(trace, 2, &cursor);
    assert_problem(no_thread, WEFT_ERROR_NO_DATA, "thread 2 was not traced");

    struct pw *w = pw_new();
    pw_event(w, "cycles");
    AUTO(error_cleanup)
    struct weft_error *no_pt = weft_cursor_open(open_trace(pw_save(w)), 1, &cursor);
    assert_problem(no_pt, WEFT_ERROR_NO_DATA, "intel_pt//u");
}

TEST(a_build_without_zydis_says_so) {
    const struct weft_error *warning = find_warning(long_loop(), WEFT_ERROR_UNSUPPORTED);
#ifdef WEFT_HAVE_ZYDIS
    assert_null(warning);
#else
    assert_problem(warning, WEFT_ERROR_UNSUPPORTED, "built without Zydis");
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_cursor_stands_on_the_last_item_and_moves_backwards),
        cmocka_unit_test(seeking_counts_from_any_origin_and_may_leave_the_trace),
        cmocka_unit_test(going_to_a_bad_id_does_not_move),
        cmocka_unit_test(reading_in_bulk_stops_at_other_items_in_both_directions),
        cmocka_unit_test(opening_says_what_is_lacking),
        cmocka_unit_test(a_build_without_zydis_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

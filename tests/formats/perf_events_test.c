/// What events are called, and which of them a record belongs to.
#include "formats/perf/events.h"
#include "support/perf_writer.h"
#include "support/tables.h"

#define WITH_ID ((PW_BASIC & ~PERF_SAMPLE_IDENTIFIER) | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)

static const char *name_of(struct pw *w) {
    pw_sample(w, .time = 1, .tid = 7);
    return rows_of(open_trace(pw_save(w)), "samples", "source");
}

TEST(an_unnamed_event_gets_its_generic_name_and_modifiers) {
    const struct pw_event events[] = {
        {"cycles", PW_HARDWARE(CPU_CYCLES)},
        {"instructions:u", PW_HARDWARE(INSTRUCTIONS), .flags = PW_EXCLUDE_KERNEL | PW_EXCLUDE_HV},
        {"cache-references:kh", PW_HARDWARE(CACHE_REFERENCES), .flags = PW_EXCLUDE_USER},
        {"cache-misses:ppp", PW_HARDWARE(CACHE_MISSES), .flags = PW_PRECISE(3)},
        {"branches:kup", PW_HARDWARE(BRANCH_INSTRUCTIONS), .flags = PW_EXCLUDE_HV | PW_PRECISE(1)},
        {"branch-misses", PW_HARDWARE(BRANCH_MISSES)},
        {"cpu-clock", PW_SOFTWARE(CPU_CLOCK)},
        {"task-clock", PW_SOFTWARE(TASK_CLOCK)},
        {"page-faults", PW_SOFTWARE(PAGE_FAULTS)},
        {"context-switches", PW_SOFTWARE(CONTEXT_SWITCHES)},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(events); i++) {
        struct pw *w = pw_new(.big_endian = i & 1);
        struct pw_event unnamed = events[i / 2];
        unnamed.name = NULL;
        pw_add_event(w, unnamed);
        assert_string_equal(name_of(w), events[i / 2].name);
    }
}

TEST(a_tracepoint_is_named_by_the_tracing_data) {
    for (int i = 0; i < 4; i++) {
        struct pw *w = pw_new(.pipe = i & 1, .big_endian = i & 2);
        pw_event(w, NULL, .type = PERF_TYPE_TRACEPOINT, .config = 55);
        pw_tracing_data(w, "block", "name: block_rq_issue\nID: 55\nformat:\n");
        assert_string_equal(name_of(w), "block:block_rq_issue");
    }
}

TEST(a_stored_name_wins_over_the_tracing_data_and_an_update_over_both) {
    for (int pipe = 0; pipe < 2; pipe++) {
        struct pw *w = pw_new(.pipe = pipe);
        pw_event(w, "stored", .type = PERF_TYPE_TRACEPOINT, .config = 55);
        pw_tracing_data(w, "block", "name: block_rq_issue\nID: 55\nformat:\n");
        assert_string_equal(name_of(w), "stored");
        pw_rename_event(w, 0, "updated");
        assert_string_equal(name_of(w), "updated | updated");
    }
}

TEST(a_long_name_with_punctuation_is_kept_whole) {
    char name[400];
    snprintf(name, sizeof name, "cpu/event=0x%0300d,umask=0x1/u:P", 3);
    struct pw *w = pw_new();
    pw_event(w, name, .type = PERF_TYPE_RAW);
    assert_string_equal(name_of(w), name);
}

TEST(a_tracepoint_with_no_tracing_data_still_has_samples) {
    struct pw *w = pw_new();
    pw_event(w, "sched:sched_switch", .type = PERF_TYPE_TRACEPOINT, .config = 55);
    assert_string_equal(name_of(w), "sched:sched_switch");
}

TEST(the_dummy_event_is_no_source_but_an_event_without_samples_is) {
    struct pw *w = pw_new();
    pw_event(w, "cpu_atom/cycles/", .config = 8ULL << 32);
    pw_event(w, "cpu_core/cycles/", .config = 4ULL << 32);
    pw_event(w, "dummy:HG", PW_SOFTWARE(DUMMY));
    pw_comm(w, "app", .event = 2, .time = 1, .tid = 7);
    pw_sample(w, .event = 1, .time = 2, .tid = 7, .period = 9);
    assert_rows(open_trace(pw_save(w)), "sources", "name,event,samples,weight",
                "cpu_atom/cycles/,cycles,0,0 | cpu_core/cycles/,cycles,1,9", .sort = "name:asc");
}

TEST(with_one_event_ids_do_not_matter) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    pw_sample(w, .time = 1, .tid = 7, .id = 12345);
    assert_rows(open_trace(pw_save(w)), "samples", "source", "cycles");
}

TEST(without_an_identifier_the_id_is_found_by_the_first_layout) {
    struct pw *w = pw_new();
    pw_event(w, "a", .sample_type = WITH_ID | PERF_SAMPLE_ADDR);
    pw_event(w, "b", .sample_type = WITH_ID | PERF_SAMPLE_ADDR);
    pw_comm(w, "late", .event = 1, .time = 25, .tid = 7, .cpu = 3);
    pw_round(w); // A tool record has no id to look up.
    pw_comm(w, "early", .time = 5, .tid = 7);
    pw_sample(w, .event = 1, .time = 10, .tid = 7, .cpu = 3);
    pw_sample(w, .event = 0, .time = 20, .tid = 7, .cpu = 2);
    pw_sample(w, .event = 1, .time = 30, .tid = 7, .cpu = 0);
    assert_rows(open_trace(pw_save(w), .strict = true), "samples", "source,cpu,comm",
                "b,3,early | a,2,early | b,0,late");
}

TEST(with_an_identifier_events_may_differ_in_layout) {
    struct pw *w = pw_new();
    pw_event(w, "full");
    pw_event(w, "bare", .period = 40,
             .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
    pw_comm(w, "made-up", .made_up = true, .tid = 7);
    pw_sample(w, .time = 10, .tid = 7, .cpu = 2, .ip = 0x10, .period = 5);
    pw_sample(w, .event = 1, .time = 30, .tid = 7);
    pw_comm(w, "renamed", .event = 1, .time = 20, .tid = 7);
    assert_rows(open_trace(pw_save(w)), "samples", "source,time_ns,cpu,address,weight,comm",
                "full,0,2,0x10,5,made-up | bare,20,-,-,40,renamed");
}

TEST(a_sample_with_an_unknown_id_is_counted_and_given_to_no_event) {
    struct pw *w = pw_new();
    pw_event(w, "a");
    pw_event(w, "b");
    pw_sample(w, .time = 1, .tid = 7, .id = 9999);
    pw_sample(w, .event = 1, .time = 2, .tid = 7);
    const struct weft_trace *trace = open_trace(pw_save(w));
    assert_rows(trace, "samples", "source", "b");
    assert_rows(trace, "losses", "count", "1");
}

TEST(ids_are_found_however_far_they_are_from_the_first) {
    const uint64_t ids[] = {1000, 999, 1000 + NEAR_IDS - 1, 1000 + NEAR_IDS, UINT64_MAX, 0};
    AUTO(events_free) struct perf_events events = {0};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        assert_null(events_add(&events, &(struct attr){0},
                               cursor_over(&ids[i], sizeof *ids, HOST_IS_BIG_ENDIAN)));
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        assert_ptr_equal(events_by_id(&events, ids[i]), &events.list.items[i]);
    assert_null(events_by_id(&events, 1001));
    assert_null(events_by_id(&events, 998));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unnamed_event_gets_its_generic_name_and_modifiers),
        cmocka_unit_test(a_tracepoint_is_named_by_the_tracing_data),
        cmocka_unit_test(a_stored_name_wins_over_the_tracing_data_and_an_update_over_both),
        cmocka_unit_test(a_long_name_with_punctuation_is_kept_whole),
        cmocka_unit_test(a_tracepoint_with_no_tracing_data_still_has_samples),
        cmocka_unit_test(the_dummy_event_is_no_source_but_an_event_without_samples_is),
        cmocka_unit_test(with_one_event_ids_do_not_matter),
        cmocka_unit_test(without_an_identifier_the_id_is_found_by_the_first_layout),
        cmocka_unit_test(with_an_identifier_events_may_differ_in_layout),
        cmocka_unit_test(a_sample_with_an_unknown_id_is_counted_and_given_to_no_event),
        cmocka_unit_test(ids_are_found_however_far_they_are_from_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Buffers, clocks, containers and damage.
#include "base/file.h"
#include "support/etl_example.h"
#include "support/shell.h"

static const char *times_of(const char *name) {
    return rows_of(open_trace(scratch_path("%s", name), .strict = true), "samples", "time_ns");
}

TEST(buffers_are_merged_by_time_in_any_order_compressed_or_not) {
    for (int compressed = 0; compressed <= 1; compressed++) {
        WRITER w = {.compressed = compressed};
        // As in a circular file, the newest buffers come first.
        for (uint64_t start = 20, round = 0; round < 2; start = 10, round++) {
            etl_switch_to(etl_at(&w, start, 0), 0, ETL_READY, MAIN);
            etl_switch_to(etl_at(&w, start + 2, 0), MAIN, ETL_WAITING, 0);
            etl_flush(&w);
        }
        etl_switch_to(etl_at(&w, 14, 3), 0, ETL_READY, MAIN);
        etl_switch_to(etl_at(&w, 14, 3), MAIN, ETL_WAITING, 0);
        assert_rows(open_trace(etl_save(&w, "t.etl"), .strict = true), "executions",
                    "cpu,start_ns,end_ns", "0,1000,1200 | 3,1400,1400 | 0,2000,2200");
    }
}

TEST(an_odd_clock_stays_exact_for_days) {
    WRITER w = {.frequency = 2500001};
    etl_sample(etl_at(&w, 2500001ULL * 200000, 0), 0, MAIN, APP);
    etl_save(&w, "t.etl");
    assert_string_equal(times_of("t.etl"), "200000000000000");
}

TEST(longer_versions_are_read_and_short_or_ancient_records_are_counted) {
    WRITER w = {0};
    etl_record(etl_at(&w, 1, 0), 0x0f2e, 9, "puhz", APP, MAIN, 1, 40);
    etl_record(etl_at(&w, 2, 0), 0x0f2e, 2, "p", APP);
    etl_record(etl_at(&w, 3, 0), 0x0f2e, 1, "puhz", APP, MAIN, 1, 2);
    etl_record(&w, ETL_IMAGE_LOAD, 3, "p", APP);
    etl_record(&w, 0x7777, 2, "u", 1);
    const struct weft_trace *trace = open_trace(etl_save(&w, "t.etl"));
    assert_rows(trace, "samples", "time_ns", "100");
    assert_rows(trace, "losses", "cause,count", "malformed_records,2 | unknown_records,1",
                .sort = "count");
    assert_problem(open_error(scratch_path("t.etl"), .strict = true), WEFT_ERROR_DAMAGED, "layout");
}

struct bytes {
    char *data;
    size_t size, second_buffer;
};

static void bytes_free(struct bytes *bytes) {
    free(bytes->data);
}

/// Three buffers with a sample each.
static struct bytes three_buffers(bool compressed) {
    WRITER w = {.compressed = compressed};
    struct bytes bytes = {0};
    for (uint64_t ticks = 1; ticks <= 3; ticks++) {
        etl_example(etl_at(&w, ticks, 0));
        etl_switch_to(&w, WORKER, ETL_WAITING, MAIN);
        etl_sample(&w, 0, MAIN, APP);
        etl_key(&w, ETL_USER_KEY, ticks, MAIN, 77);
        etl_define(&w, ETL_KEY_EVICTED, 77, ETL_LIST(APP, APP + 2));
        size_t offset = etl_flush(&w);
        bytes.second_buffer = ticks == 2 ? offset : bytes.second_buffer;
    }
    assert_ok(file_read_all(etl_save(&w, "t.etl"), SIZE_MAX - 1, &bytes.data, &bytes.size));
    return bytes;
}

TEST(a_damaged_buffer_is_skipped_and_counted_and_the_rest_is_read) {
    static const struct { size_t offset, size; } wounds[] = {{0, 4}, {48, 4}, {0, 100}, {72, 8}};
    for (size_t i = 0; i < 2 * COUNT_OF(wounds); i++) {
        AUTO(bytes_free) struct bytes bytes = three_buffers(i % 2);
        memset(bytes.data + bytes.second_buffer + wounds[i / 2].offset, 0xee, wounds[i / 2].size);
        const char *path = scratch_write("t.etl", bytes.data, bytes.size);
        const struct weft_trace *trace = open_trace(path);
        assert_rows(trace, "samples", "time_ns", "100 | 300");
        assert_rows(trace, "losses", "count", "1", .where = "cause == 'damaged_buffers'");
        assert_int_equal(weft_error_offset(find_warning(trace, WEFT_ERROR_DAMAGED)),
                         bytes.second_buffer);
        assert_problem(open_error(path, .strict = true), WEFT_ERROR_DAMAGED, "was skipped");
    }
}

TEST(a_cut_file_is_damaged_and_unused_space_is_not) {
    AUTO(bytes_free) struct bytes bytes = three_buffers(false);
    const struct weft_trace *trace = open_trace(scratch_write("t.etl", bytes.data, bytes.size - 9));
    assert_rows(trace, "samples", "time_ns", "100 | 200");
    assert_problem(find_warning(trace, WEFT_ERROR_DAMAGED), WEFT_ERROR_DAMAGED, "cut short");
    trace = open_trace(scratch_write("t.etl", bytes.data, bytes.second_buffer));
    assert_problem(find_warning(trace, WEFT_ERROR_DAMAGED), WEFT_ERROR_DAMAGED, "2 of its 4");
    assert_problem(open_error(scratch_write("t.etl", bytes.data, 200)), WEFT_ERROR_DAMAGED,
                   "log header");

    scratch_write("t.etl", bytes.data, bytes.size);
    run("truncate -s +20000 t.etl");
    assert_string_equal(times_of("t.etl"), "100 | 200 | 300");
}

TEST(a_key_takes_no_definition_from_after_a_buffer_that_was_cut_off) {
    WRITER w = {0};
    etl_example(&w);
    etl_sample(etl_at(&w, 10, 0), 0, MAIN, APP + 8);
    etl_key(&w, ETL_USER_KEY, 10, MAIN, 77);
    etl_define(etl_at(&w, 20, 1), ETL_KEY_EVICTED, 77, ETL_LIST(APP + 8, APP + 10));
    etl_define(etl_at(&w, 30, 0), ETL_KEY_EVICTED, 77, ETL_LIST(APP + 1, APP + 3));
    etl_flush(&w);
    const char *path = etl_save(&w, "t.etl");
    assert_string_equal(stacks_of(open_trace(path)), "app.exe+8 app.exe+9");
    run("truncate -s -9 t.etl");
    assert_string_equal(stacks_of(open_trace(scratch_path("t.etl"))), "app.exe+8");
}

TEST(no_changed_byte_costs_more_than_its_buffer) {
    for (int compressed = 0; compressed <= 1; compressed++) {
        AUTO(bytes_free) struct bytes bytes = three_buffers(compressed);
        for (size_t at = 0; at < (compressed ? 400 : 1200); at++) {
            char *byte = &bytes.data[bytes.second_buffer + at];
            *byte = (char)~*byte;
            AUTO(close_trace) struct weft_trace *trace = NULL;
            assert_ok(
                weft_trace_open(scratch_replace("t.etl", bytes.data, bytes.size), NULL, &trace));
            const char *times = rows_of(trace, "samples", "time_ns", .absolute_time = true);
            assert_contains(times, "500000100");
            assert_contains(times, "500000300");
            *byte = (char)~*byte;
        }
    }
}

static void write_part(const char *name, uint64_t start, bool with_samples) {
    WRITER w = {.start_delay = start};
    if (with_samples)
        etl_sample(etl_at(&w, start + 10, 0), 0, MAIN, APP);
    else
        etl_example(etl_at(&w, start, 0));
    etl_save(&w, name);
}

TEST(the_files_of_one_recording_are_read_together_from_a_folder_or_a_zip) {
    write_part("split/a.ETL", 500, false);
    write_part("split/b.1.etl", 0, true);
    write_part("split/b.2.etl", 100, true);
    assert_rows(open_trace(scratch_path("split")), "samples", "time_ns,module",
                "1000,app.exe | 11000,app.exe");
    need_programs("zip");
    run("zip -qr split.etl.zip split");
    assert_string_equal(times_of("split.etl.zip"), "1000 | 11000");
}

TEST(separate_recordings_and_copies_in_one_folder_are_not_mixed) {
    write_part("two/before.etl", 0, true);
    write_part("two/after.etl", 300000000, true);
    assert_contains(weft_error_message(open_error(scratch_path("two"))), "after.etl, before.etl");
    write_part("two/after.etl", 0, true);
    assert_contains(weft_error_message(open_error(scratch_path("two"))), "after.etl, before.etl");
}

TEST(a_diagsession_is_the_files_that_its_metadata_names) {
    static const char metadata[] =
        "<Package><Content>\n<Resource Type=\"DiagnosticsHub.Resource.EtlFile\"\n"
        " Name=\"sc.user_aux.etl\" ResourcePackageUriPrefix=\"A1\"/>"
        "<Resource ResourcePackageUriPrefix='B2' Name='x.etl' "
        "Type='DiagnosticsHub.Resource.EtlFile'/>"
        "<Resource Type=\"Other\" Name=\"y.etl\" "
        "ResourcePackageUriPrefix=\"C3\"/></Content></Package>";
    scratch_write("session/metadata.xml", metadata, sizeof metadata - 1);
    write_part("session/A1/sc.user_aux.etl", 0, true);
    write_part("session/B2/x.etl", 0, false);
    write_part("session/C3/y.etl", 5, true);
    need_programs("zip");
    run("cd session && zip -qr ../s.diagsession .");
    assert_rows(open_trace(scratch_path("s.diagsession")), "samples", "time_ns,module",
                "1000,app.exe");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_are_merged_by_time_in_any_order_compressed_or_not),
        cmocka_unit_test(an_odd_clock_stays_exact_for_days),
        cmocka_unit_test(longer_versions_are_read_and_short_or_ancient_records_are_counted),
        cmocka_unit_test(a_damaged_buffer_is_skipped_and_counted_and_the_rest_is_read),
        cmocka_unit_test(a_cut_file_is_damaged_and_unused_space_is_not),
        cmocka_unit_test(a_key_takes_no_definition_from_after_a_buffer_that_was_cut_off),
        cmocka_unit_test(no_changed_byte_costs_more_than_its_buffer),
        cmocka_unit_test(the_files_of_one_recording_are_read_together_from_a_folder_or_a_zip),
        cmocka_unit_test(separate_recordings_and_copies_in_one_folder_are_not_mixed),
        cmocka_unit_test(a_diagsession_is_the_files_that_its_metadata_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

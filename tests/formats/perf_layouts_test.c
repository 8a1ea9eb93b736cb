/// The same records mean the same in every form of perf.data.
#include "base/cursor.h"
#include "model/trace.h"
#include "support/perf_writer.h"
#include "support/shell.h"
#include "support/tables.h"

#define ALL_COLUMNS "time_ns,cpu,pid,tid,comm,source,weight,mode,address,module"
#define ALL_ROWS                                                                                   \
    "10,1,7,7,app,cycles,500,user,0x1010,app | 20,2,7,8,app,faults,3,user,0x1020,app | "           \
    "30,3,7,7,app,cycles,700,user,0x1030,app"

static struct pw *start(struct pw_options options) {
    struct pw *w = pw_create(options);
    pw_event(w, "cycles", .flags = PW_FREQ);
    pw_event(w, "faults", PW_SOFTWARE(PAGE_FAULTS));
    return w;
}

static void add_process(struct pw *w) {
    pw_comm(w, "app", .time = 100, .tid = 7);
    pw_mmap(w, "/none/app", 0x1000, 0x1000, .time = 101, .tid = 7);
    pw_fork(w, 7, .time = 102, .pid = 7, .tid = 8);
}

static void add_cycles(struct pw *w) {
    pw_sample(w, .time = 110, .tid = 7, .cpu = 1, .ip = 0x1010, .period = 500);
    pw_sample(w, .time = 130, .tid = 7, .cpu = 3, .ip = 0x1030, .period = 700);
}

static void add_fault(struct pw *w) {
    pw_sample(w, .event = 1, .time = 120, .pid = 7, .tid = 8, .cpu = 2, .ip = 0x1020, .period = 3);
}

static struct pw *fill(struct pw *w) {
    add_process(w);
    pw_round(w);
    add_cycles(w);
    add_fault(w);
    pw_round(w);
    return w;
}

static void assert_whole(struct pw *w) {
    const struct weft_trace *trace = open_trace(pw_save(w), .strict = true);
    assert_string_equal(weft_trace_format(trace), "perf");
    assert_rows(trace, "samples", ALL_COLUMNS, ALL_ROWS);
}

TEST(files_and_pipes_are_read_in_both_byte_orders) {
    for (int i = 0; i < 4; i++)
        assert_whole(fill(start((struct pw_options){.pipe = i & 1, .big_endian = i & 2})));
}

TEST(short_attrs_are_padded_and_an_unknown_tail_is_ignored) {
    const uint32_t sizes[] = {64, 72, 80, 96, 112, 136, 144, 256};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++)
        assert_whole(fill(start((struct pw_options){.pipe = i & 1, .attr_size = sizes[i / 2]})));
}

TEST(records_may_be_cut_anywhere_between_compressed_records) {
    const size_t pieces[] = {1, 7, 8, 50, 4096};
    for (size_t i = 0; i < 8 * COUNT_OF(pieces); i++) {
        struct pw *w = start((struct pw_options){.pipe = i & 1, .big_endian = i & 2});
        pw_compress(w, i & 4 ? PW_COMPRESSED2 : PW_COMPRESSED, pieces[i / 8]);
        assert_whole(fill(w));
    }
}

TEST(the_files_of_a_directory_are_merged_by_time) {
    for (int compressed = 0; compressed < 2; compressed++) {
        struct pw *w = start((struct pw_options){0});
        if (compressed)
            pw_compress(w, PW_COMPRESSED, 30);
        add_process(w);
        pw_next_file(w);
        add_cycles(w);
        pw_next_file(w); // A CPU that recorded nothing.
        pw_next_file(w);
        add_fault(w);
        assert_whole(w);
    }
}

TEST(a_directory_with_only_a_data_file_is_that_file) {
    struct pw_bytes file = pw_contents(fill(start((struct pw_options){0})));
    scratch_write("kcore/data", file.data, file.size);
    scratch_write("kcore/kcore_dir/modules", "", 0);
    assert_rows(open_trace(scratch_path("kcore")), "samples", ALL_COLUMNS, ALL_ROWS);
}

TEST(a_file_or_a_directory_in_an_archive_is_found) {
    struct pw_bytes file = pw_contents(fill(start((struct pw_options){0})));
    scratch_write("run/today/perf.data", file.data, file.size);
    struct pw *w = start((struct pw_options){0});
    pw_next_file(w);
    run("zip -qr file.zip run && cp -r '%s' copy && tar czf directory.tgz copy", pw_save(fill(w)));
    for (const char *const *name = LIST("run", "file.zip", "directory.tgz"); *name; name++)
        assert_rows(open_trace(scratch_path("%s", *name)), "samples", ALL_COLUMNS, ALL_ROWS);
}

TEST(an_unfinished_file_is_read_to_its_end_with_generic_names) {
    for (int compressed = 0; compressed < 2; compressed++) {
        struct pw *w = start((struct pw_options){.unfinished = true});
        if (compressed)
            pw_compress(w, PW_COMPRESSED, 64);
        const struct weft_trace *trace = open_trace(pw_save(fill(w)));
        assert_rows(trace, "samples", "source,weight", "cycles,500 | page-faults,3 | cycles,700");
        assert_non_null(find_warning(trace, WEFT_ERROR_DAMAGED));
    }
}

TEST(records_need_not_be_aligned) {
    struct pw *w = start((struct pw_options){0});
    pw_append(w, BYTES("\x48\0\0\0\0\0\x0b\0abc"));
    assert_whole(fill(w));
}

TEST(the_payload_after_an_auxtrace_record_is_not_taken_for_records) {
    struct pw *w = start((struct pw_options){0});
    pw_record(w, PW_AUXTRACE, WORDS(56, 0, 0, 0, 0));
    pw_sample(w, .time = 115, .tid = 99); // 56 bytes.
    assert_whole(fill(w));
}

TEST(records_of_no_interest_are_passed_over) {
    struct pw *w = start((struct pw_options){.pipe = true});
    pw_record(w, PW_EVENT_TYPE, WORDS(0, 'x'));
    pw_record(w, PW_ID_INDEX, WORDS(1, pw_id(0, 0), 0, 0, 7));
    pw_record(w, PW_FEATURE, WORDS(32));
    pw_record(w, PERF_RECORD_NAMESPACES, WORDS(pw_pair(w, 7, 7), 0), .time = 105, .tid = 7);
    assert_whole(fill(w));
}

TEST(an_empty_or_nonsensical_feature_never_fails_the_file) {
    const struct pw_bytes payloads[] = {BYTES(""), BYTES("\0\0\0\0\0\0\0\0"),
                                        BYTES("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")};
    for (unsigned i = 0; i < 2 * COUNT_OF(payloads) * 34; i++) {
        unsigned feature = i / 6 == 33 ? 200 : i / 6;
        if (feature == PW_HAS_DIRECTORY || (i & 1 && feature <= PW_HAS_BUILD_IDS))
            continue; // These say where the records are.
        struct pw *w = start((struct pw_options){.pipe = i & 1});
        pw_feature(w, feature, payloads[i / 2 % 3]);
        assert_rows(open_trace(pw_save(fill(w))), "samples", "weight", "500 | 3 | 700");
    }
}

TEST(the_first_version_of_the_format_is_refused_by_name) {
    char header[104] = "PERFFILE";
    assert_problem(open_error(scratch_write("old", header, sizeof header)), WEFT_ERROR_UNSUPPORTED,
                   "version 1");
}

TEST(the_header_of_a_directory_alone_asks_for_the_folder) {
    struct pw *w = start((struct pw_options){0});
    pw_next_file(w);
    struct pw_bytes file = pw_contents(fill(w));
    assert_problem(open_error(scratch_write("data", file.data, file.size), .strict = true),
                   WEFT_ERROR_DAMAGED, "folder");
}

TEST(the_data_of_hardware_that_is_not_decoded_is_warned_of) {
    struct pw *w = start((struct pw_options){0});
    pw_record(w, PW_AUXTRACE_INFO, WORDS(pw_pair(w, 4, 0), 8, 1));
    assert_null(find_warning(open_trace(pw_save(w)), WEFT_ERROR_UNSUPPORTED));
    pw_record(w, PW_AUXTRACE, WORDS(8, 0, 0, 0, 0));
    pw_append(w, BYTES("12345678"));
    assert_problem(find_warning(open_trace(pw_save(w)), WEFT_ERROR_UNSUPPORTED),
                   WEFT_ERROR_UNSUPPORTED, "Arm SPE is not decoded");
}

TEST(cpus_past_an_offline_one_have_their_place) {
    const uint32_t counts[] = {4, 2};
    const uint32_t topology[] = {0, 0, 5, 0, NO_ID, NO_ID, 6, 1, NO_ID, NO_ID};
    struct pw *w = start((struct pw_options){.big_endian = HOST_IS_BIG_ENDIAN});
    pw_feature(w, PW_HAS_CPU_COUNT, (struct pw_bytes){counts, sizeof counts});
    pw_feature(w, PW_HAS_TOPOLOGY, (struct pw_bytes){topology, sizeof topology});
    const struct machine *machine = &open_trace(pw_save(w))->machine;
    assert_int_equal(machine->cpus, 2);
    assert_int_equal(machine->place_count, 3);
    assert_int_equal(machine->places[2].core, 6);
    assert_int_equal(machine->places[2].package, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_pipes_are_read_in_both_byte_orders),
        cmocka_unit_test(short_attrs_are_padded_and_an_unknown_tail_is_ignored),
        cmocka_unit_test(records_may_be_cut_anywhere_between_compressed_records),
        cmocka_unit_test(the_files_of_a_directory_are_merged_by_time),
        cmocka_unit_test(a_directory_with_only_a_data_file_is_that_file),
        cmocka_unit_test(a_file_or_a_directory_in_an_archive_is_found),
        cmocka_unit_test(an_unfinished_file_is_read_to_its_end_with_generic_names),
        cmocka_unit_test(records_need_not_be_aligned),
        cmocka_unit_test(the_payload_after_an_auxtrace_record_is_not_taken_for_records),
        cmocka_unit_test(records_of_no_interest_are_passed_over),
        cmocka_unit_test(an_empty_or_nonsensical_feature_never_fails_the_file),
        cmocka_unit_test(the_first_version_of_the_format_is_refused_by_name),
        cmocka_unit_test(the_header_of_a_directory_alone_asks_for_the_folder),
        cmocka_unit_test(the_data_of_hardware_that_is_not_decoded_is_warned_of),
        cmocka_unit_test(cpus_past_an_offline_one_have_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

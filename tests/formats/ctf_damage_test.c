/// Streams that are cut, corrupt or foreign.
#include "base/file.h"
#include "model/trace.h"
#include "support/ctf_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

#include <unistd.h>

enum {
    SWITCHES = 9,
    PACKET_START = 80,
    SWITCH_SIZE = 4 + 56,
    PACKET_SIZE = 320, ///< Three switches, and padding.
};

static const char *write_three_packets(struct cw_options options) {
    options.packet_size = PACKET_START + 3 * SWITCH_SIZE;
    struct ctf_writer *w = cw_create_with("trace", options);
    for (int i = 0; i < SWITCHES; i++)
        cw_switch(w, 100 * (uint64_t)(i + 1), i, i + 1, "@callstack_kernel=1,2,3,4");
    return cw_finish(w);
}

static char *read_back(const char *name, size_t *size) {
    char *bytes = NULL;
    assert_ok(file_read_all(scratch_path("%s", name), 1 << 20, &bytes, size));
    return bytes;
}

static void overwrite(size_t offset, char value) {
    size_t size = 0;
    AUTO_FREE char *bytes = read_back("trace/channel0_0", &size);
    bytes[offset] = value;
    scratch_write("trace/channel0_0", bytes, size);
}

TEST(a_cut_stream_gives_what_precedes_the_cut) {
    const char *path = write_three_packets((struct cw_options){0});
    for (size_t size = 3 * PACKET_SIZE; size-- > 1;) {
        assert_int_equal(truncate(scratch_path("trace/channel0_0"), (off_t)size), 0);
        size_t rest = MAX(size % PACKET_SIZE, PACKET_START) - PACKET_START;
        size_t whole = size / PACKET_SIZE * 3 + MIN(rest / SWITCH_SIZE, 3);
        AUTO(close_trace) struct weft_trace *trace = NULL;
        assert_ok(weft_trace_open(path, NULL, &trace));
        assert_int_equal(trace ? trace->executions.count : 99, whole ? whole + 1 : 0);
        assert_int_equal(weft_trace_warning(trace, 0) != NULL, size % PACKET_SIZE != 0);
        assert_null(weft_trace_warning(trace, 1));
    }
}

TEST(a_cut_names_its_file_and_offset_and_fails_when_strict) {
    const char *path = write_three_packets((struct cw_options){0});
    size_t event = PACKET_SIZE + PACKET_START + SWITCH_SIZE;
    assert_int_equal(truncate(scratch_path("trace/channel0_0"), (off_t)event + 7), 0);
    const struct weft_error *error = open_error(path, .strict = true);
    assert_problem(error, WEFT_ERROR_DAMAGED, "cut short");
    assert_string_equal(weft_error_file(error), scratch_path("trace/channel0_0"));
    assert_int_equal(weft_error_offset(error), event);
    assert_int_equal(trace_loss_count(open_trace(path), LOSS_UNREAD_BYTES), 7);
}

TEST(an_unknown_event_costs_the_rest_of_its_packet) {
    const char *path = write_three_packets((struct cw_options){0});
    overwrite(PACKET_SIZE + PACKET_START + SWITCH_SIZE, 20);
    const struct weft_trace *trace = open_trace(path);
    assert_problem(weft_trace_warning(trace, 0), WEFT_ERROR_DAMAGED, "no event with the id 20");
    assert_rows(trace, "executions", "tid", "1 | 2 | 3 | 7 | 8", .where = "span == 'complete'");
    assert_int_equal(trace_loss_count(trace, LOSS_UNREAD_BYTES), 2 * SWITCH_SIZE);
}

TEST(a_bad_packet_says_what_is_wrong_with_it) {
    static const struct {
        size_t offset;
        const char *message;
    } cases[] = {{0, "magic"}, {4, "another trace"}, {20, "stream class"}, {55, "sizes"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = write_three_packets((struct cw_options){0});
        overwrite(PACKET_SIZE + cases[i].offset, 9);
        const struct weft_trace *trace = open_trace(path);
        assert_problem(weft_trace_warning(trace, 0), WEFT_ERROR_DAMAGED, cases[i].message);
        assert_int_equal(weft_error_offset(weft_trace_warning(trace, 0)), PACKET_SIZE);
        assert_rows(trace, "executions", "tid", "1 | 2 | 3");
    }
}

TEST(broken_metadata_beside_a_good_trace_is_a_warning) {
    const char *path = write_three_packets((struct cw_options){0});
    scratch_write("trace/ust/metadata", "", 0);
    assert_problem(weft_trace_warning(open_trace(path), 0), WEFT_ERROR_DAMAGED, "lttng stop");
    assert_problem(open_error(scratch_path("trace/ust")), WEFT_ERROR_DAMAGED, "empty");
}

TEST(a_cut_packet_of_metadata_is_named) {
    const char *path = write_three_packets((struct cw_options){.metadata_packets = true});
    assert_int_equal(truncate(scratch_path("trace/metadata"), 2048 + 100), 0);
    assert_problem(open_error(path), WEFT_ERROR_DAMAGED, "offset 0x800: a packet of metadata");
}

/// Changes a few bytes of a file, many times over. Returns how often the trace still opened.
static size_t corrupt(const char *name, uint64_t *seed) {
    size_t size = 0;
    size_t opened = 0;
    AUTO_FREE char *bytes = read_back(name, &size);
    for (int round = 0; round < 300; round++) {
        AUTO_FREE char *copy = malloc(size);
        assert_non_null(copy);
        memcpy(copy, bytes, size);
        for (int i = 0; i <= round % 3; i++) {
            *seed = hash_pair(*seed, 1);
            char *victim = &copy[(*seed >> 8) % size];
            *victim = (char)(*victim >= '0' && *victim <= '9' ? '0' + *seed % 10 : *seed);
        }
        scratch_replace(name, copy, size);
        AUTO(close_trace) struct weft_trace *trace = NULL;
        AUTO(error_cleanup)
        struct weft_error *error = weft_trace_open(scratch_path("trace"), NULL, &trace);
        assert_true(trace ? trace->executions.count < size : error->code != WEFT_ERROR_NO_MEMORY);
        opened += trace != NULL;
    }
    scratch_write(name, bytes, size);
    return opened;
}

TEST(corruption_never_crashes_or_hangs) {
    uint64_t seed = 1;
    for (unsigned form = 0; form < 4; form++) {
        write_three_packets((struct cw_options){
            .json = form & 1,
            .big_endian = form & 2,
            .aligned = form & 2,
            .metadata_packets = form == 2,
            .contexts = {"stack:callstack_kernel u64:perf_cpu_instructions i32:pid"}});
        assert_int_equal(corrupt("trace/channel0_0", &seed), 300);
        assert_in_range(corrupt("trace/metadata", &seed), 1, 299);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_stream_gives_what_precedes_the_cut),
        cmocka_unit_test(a_cut_names_its_file_and_offset_and_fails_when_strict),
        cmocka_unit_test(an_unknown_event_costs_the_rest_of_its_packet),
        cmocka_unit_test(a_bad_packet_says_what_is_wrong_with_it),
        cmocka_unit_test(broken_metadata_beside_a_good_trace_is_a_warning),
        cmocka_unit_test(a_cut_packet_of_metadata_is_named),
        cmocka_unit_test(corruption_never_crashes_or_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// A cut or corrupt file gives what came before the damage, and says where that is.
#include "support/damage.h"
#include "support/perf_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

#define SAMPLES 6

struct victim {
    struct pw_bytes file;
    size_t offsets[SAMPLES + 1]; ///< Of each sample, and of the end of the last.
};

/// A trace with a bit of everything. Sample N, counted from 1, is at address N.
static struct victim make_victim(struct pw_options options, enum pw_record_type compression) {
    struct pw *w = pw_create(options);
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .flags = PW_SWITCHES);
    struct pw_event leader = {"sched:sched_switch", .sample_type = PW_READS,
                              .read_format = PW_GROUP, .members = 2};
    pw_sched_switch_event(w, leader, 0);
    pw_event(w, "faults", .sample_type = PW_READS, .read_format = PW_GROUP, .counting = true);
    pw_build_id(w, "/none/a", BYTES("12345678"));
    if (compression)
        pw_compress(w, compression, 100);
    pw_exec(w, "app", .time = 1, .tid = 7);
    pw_mmap(w, "/none/a", 0, 0x1000, .time = 2, .tid = 7);
    pw_fork(w, 7, .time = 3, .tid = 8);
    pw_in(w, .time = 4, .tid = 7);
    pw_round(w);

    struct victim victim;
    for (uint64_t n = 1; n <= SAMPLES; n++)
        victim.offsets[n - 1] = pw_sample(w, .time = 10 + n, .tid = 7, .ip = n,
                                          .chain = WORDS(PERF_CONTEXT_USER, n, 0x100));
    victim.offsets[SAMPLES] =
        pw_sched_switch(w, 7, 1, 8, .event = 1, .time = 20, .tid = 7, .values = WORDS(1, 5));
    pw_out(w, .time = 21, .tid = 7);
    pw_exit(w, .time = 22, .tid = 8);
    victim.file = pw_contents(w);
    return victim;
}

/// Opens bytes as a trace. Returns NULL if they are refused, which must be for a fitting reason.
static struct weft_trace *try_open(const void *data, size_t size) {
    struct weft_trace *trace = NULL;
    AUTO(error_cleanup)
    struct weft_error *error =
        weft_trace_open(scratch_replace("victim", data, size), OPEN_OPTIONS(.jobs = 1), &trace);
    if (error && error->code != WEFT_ERROR_DAMAGED && error->code != WEFT_ERROR_UNSUPPORTED &&
        error->code != WEFT_ERROR_LIMIT)
        fail_msg("%s", error->message);
    return trace;
}

/// How many of the numbered samples are there. They must be the first ones.
static size_t count_samples(const struct weft_trace *trace) {
    const char *all = "0x1 | 0x2 | 0x3 | 0x4 | 0x5 | 0x6";
    const char *rows = trace ? rows_of(trace, "samples", "address", .where = "mode == 'user'") : "";
    if (!starts_with(rows, "0x"))
        return 0;
    assert_true(starts_with(all, rows));
    return (strlen(rows) + 3) / 6;
}

static void assert_cut_keeps_whole_samples(const struct victim *victim, size_t size, bool pipe) {
    AUTO(close_trace) struct weft_trace *trace = try_open(victim->file.data, size);
    size_t whole = 0;
    while (whole < SAMPLES && victim->offsets[whole + 1] <= size)
        whole++;
    assert_int_equal(count_samples(trace), whole);

    // A pipe that ends between two records cannot be told from a complete one.
    if (size < victim->offsets[0] + pipe || whole == SAMPLES ||
        (pipe && size == victim->offsets[whole]))
        return;
    const struct weft_error *warning = NULL;
    for (size_t i = 0; (warning = weft_trace_warning(trace, i)); i++)
        if (weft_error_offset(warning) == (int64_t)victim->offsets[whole])
            return;
    fail_msg("no warning has the offset %zu for a cut at %zu", victim->offsets[whole], size);
}

TEST(a_cut_at_any_offset_keeps_every_whole_sample_and_says_where_it_is) {
    for (int pipe = 0; pipe < 2; pipe++) {
        struct victim victim = make_victim((struct pw_options){.pipe = pipe}, 0);
        for (size_t size = 0; size <= victim.file.size; size++)
            assert_cut_keeps_whole_samples(&victim, size, pipe);
    }
}

TEST(a_cut_in_compressed_records_invents_no_samples) {
    struct victim victim = make_victim((struct pw_options){0}, PW_COMPRESSED2);
    size_t before = 0;
    for (size_t size = 0; size <= victim.file.size; size++) {
        AUTO(close_trace) struct weft_trace *trace = try_open(victim.file.data, size);
        size_t count = count_samples(trace);
        assert_true(count >= before);
        before = count;
    }
    assert_int_equal(before, SAMPLES);
}

static void write_every_table(const struct weft_trace *trace, bool compressed, FILE *sink) {
    const char *name = NULL;
    for (size_t i = 0; (name = weft_table_name(i)); i++) {
        AUTO(close_table) struct weft_table *table = NULL;
        AUTO(error_cleanup)
        struct weft_error *error =
            weft_table_open(trace, name, TABLE_OPTIONS(.idle = true), &table);
        if (error)
            assert_true(error->code == WEFT_ERROR_NO_DATA || error->code == WEFT_ERROR_USAGE);
        else
            assert_ok(weft_table_write(table, "json", sink));
        // perf's zstd frame has no checksum, so a corrupt one can repeat records undetectably.
        if (table && !compressed && strcmp(name, "samples") == 0)
            assert_in_range(weft_table_row_count(table), 0, SAMPLES + 8);
    }
}

TEST(corruption_never_crashes_hangs_or_multiplies_samples) {
    FILE *sink = fopen("/dev/null", "w");
    uint64_t seed = 1;
    for (int kind = 0; kind < 8; kind++) {
        struct pw_options options = {.pipe = kind & 1, .big_endian = kind & 2};
        struct pw_bytes file = make_victim(options, kind & 4 ? PW_COMPRESSED : 0).file;
        for (int round = 0; round < 400; round++) {
            uint8_t copy[8192];
            assert_true(file.size <= sizeof copy);
            memcpy(copy, file.data, file.size);
            corrupt_bytes(copy, file.size, &seed);
            AUTO(close_trace) struct weft_trace *trace = try_open(copy, file.size);
            if (trace)
                write_every_table(trace, kind & 4, sink);
        }
    }
    fclose(sink);
}

static struct pw *one_sample(struct pw *w, uint64_t sample_type) {
    pw_event(w, "cycles", .sample_type = sample_type, .read_format = PW_GROUP);
    pw_sample(w, .time = 1, .tid = 7, .values = WORDS(1));
    return w;
}

/// Damage at `offset` is a warning, or an error if the caller is strict.
static void assert_damage(struct pw *w, size_t offset, const char *tids) {
    const char *path = pw_save(w);
    const struct weft_trace *trace = open_trace(path);
    assert_rows(trace, "samples", "tid", tids);
    const struct weft_error *problems[] = {find_warning(trace, WEFT_ERROR_DAMAGED),
                                           open_error(path, .strict = true)};
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        assert_problem(problems[i], WEFT_ERROR_DAMAGED, path);
        assert_int_equal(weft_error_offset(problems[i]), offset);
    }
}

TEST(a_size_below_eight_ends_the_reading_and_the_rest_is_counted) {
    struct pw *w = one_sample(pw_new(), PW_BASIC);
    size_t offset = pw_append(w, BYTES("\x09\0\0\0\0\0\0\0"));
    pw_sample(w, .time = 2, .tid = 8);
    assert_damage(w, offset, "7");
    assert_rows(open_trace(pw_save(w)), "losses", "cause,count", "unread_bytes,64");
}

TEST(a_pipe_may_end_in_perfs_own_messages) {
    struct pw *w = one_sample(pw_new(.pipe = true), PW_BASIC);
    assert_damage(w, pw_append(w, BYTES("[ perf record: Woken up 1 times ]\n")), "7");
}

TEST(bytes_that_are_not_zstd_are_damage) {
    struct pw *w = one_sample(pw_new(), PW_BASIC);
    assert_damage(w, pw_record(w, PW_COMPRESSED, WORDS(1, 2, 3)), "7");
}

TEST(a_sample_with_a_huge_count_is_skipped) {
    const uint64_t fields[] = {PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_READ, PERF_SAMPLE_RAW,
                               PERF_SAMPLE_BRANCH_STACK};
    const uint64_t counts[] = {UINT64_MAX, 1 << 30};
    for (size_t i = 0; i < 2 * COUNT_OF(fields); i++) {
        struct pw *w = one_sample(pw_new(), PERF_SAMPLE_TID | fields[i / 2]);
        // With a sample_type of only TID, the trailer that this adds is one more word.
        size_t offset = pw_record(w, PERF_RECORD_SAMPLE, WORDS(pw_pair(w, 9, 9), counts[i & 1]));
        pw_sample(w, .tid = 8, .values = WORDS(2));
        assert_damage(w, offset, "7 | 8");
    }
}

TEST(huge_sizes_in_the_header_are_refused_before_anything_is_allocated) {
    struct pw_bytes file = pw_contents(one_sample(pw_new(), PW_BASIC));
    const size_t fields[] = {16, 24, 32, 40}; // An attr's size, their place and size, the data.
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint8_t copy[2048];
        memcpy(copy, file.data, file.size);
        memset(copy + fields[i], 0x7f, 8);
        const char *path = scratch_write("huge", copy, file.size);
        assert_problem(open_error(path, .strict = true), WEFT_ERROR_DAMAGED, "offset");
    }
}

TEST(damage_in_one_file_of_a_directory_spares_the_others) {
    struct pw *w = one_sample(pw_new(), PW_BASIC);
    pw_next_file(w);
    pw_sample(w, .time = 2, .tid = 8);
    size_t offset = pw_append(w, BYTES("\x09\0\0"));
    pw_next_file(w);
    pw_sample(w, .time = 3, .tid = 9);
    assert_damage(w, offset, "7 | 8 | 9");
    assert_contains(weft_error_file(open_error(pw_save(w), .strict = true)), "/data.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_offset_keeps_every_whole_sample_and_says_where_it_is),
        cmocka_unit_test(a_cut_in_compressed_records_invents_no_samples),
        cmocka_unit_test(corruption_never_crashes_hangs_or_multiplies_samples),
        cmocka_unit_test(a_size_below_eight_ends_the_reading_and_the_rest_is_counted),
        cmocka_unit_test(a_pipe_may_end_in_perfs_own_messages),
        cmocka_unit_test(bytes_that_are_not_zstd_are_damage),
        cmocka_unit_test(a_sample_with_a_huge_count_is_skipped),
        cmocka_unit_test(huge_sizes_in_the_header_are_refused_before_anything_is_allocated),
        cmocka_unit_test(damage_in_one_file_of_a_directory_spares_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Small files that ask for much memory or time. Each is read, or refused, under a cap on both.
#include "support/capped.h"
#include "support/ctf_writer.h"
#include "support/etl_example.h"
#include "support/perf_writer_example.h"

#include <unistd.h>
#include <zstd.h>

enum {
    CAP_MIB = 400,
};

static struct shell_result run_on(const char *command, const char *path) {
    AUTO(strbuf_free) struct strbuf arguments = {0};
    strbuf_printf(&arguments, "%s --jobs 1 '%s'", command, path);
    return run_capped(CAP_MIB, strbuf_text(&arguments));
}

static void assert_refused(const char *path, const char *message) {
    struct shell_result result = run_on("summary", path);
    assert_contains(result.err, message);
    assert_int_equal(result.status, 1);
}

static void assert_gives(const char *command, const char *path, const char *output) {
    struct shell_result result = run_on(command, path);
    if (result.status)
        fail_msg("%s: status %d: %s", command, result.status, result.err);
    assert_contains(result.out, output);
}

// Events -----------------------------------------------------------------------------------------

/// The group is read before and after one thread has had its executions.
static struct pw *counted_twice(uint32_t counters, uint64_t executions) {
    struct pw *w = pw_new();
    pw_event(w, "cs", PW_SOFTWARE(CONTEXT_SWITCHES), .flags = PW_SWITCHES, .members = counters,
             .sample_type = PW_READS, .read_format = PERF_FORMAT_GROUP);
    for (uint32_t i = 1; i < counters; i++)
        pw_event(w, "r1", .counting = true, .sample_type = PW_READS,
                 .read_format = PERF_FORMAT_GROUP);
    AUTO_FREE uint64_t *values = array_new(counters, sizeof *values);
    for (uint64_t n = 1; values && n <= executions; n++) {
        pw_in(w, .time = 10 * n, .tid = 7);
        for (size_t i = 0; n == executions && i < counters; i++)
            values[i] = (uint64_t)1 << 60;
        if (n == 1 || n == executions)
            pw_sample(w, .time = 10 * n + 1, .tid = 7, .values = {values, counters});
        pw_out(w, .time = 10 * n + 2, .tid = 7);
    }
    return w;
}

TEST(counters_are_limited_and_so_are_the_executions_of_very_many) {
    assert_gives("executions --format csv", pw_save(counted_twice(4096, 100)),
                 ",1152921504606846976,");
    assert_refused(pw_save(counted_twice(4097, 2)), "more than 4096 counters; record fewer");
    assert_refused(pw_save(counted_twice(4096, 30000)),
                   "4096 counters, a trace can have only 8192 exec");
}

TEST(a_table_of_too_many_rows_and_events_is_refused_before_it_is_filled) {
    struct pw *w = counted_twice(256, 2);
    for (int32_t i = 0; i < 2 * 140000; i++) {
        pw_in(w, .time = 100 + 2 * (uint64_t)i, .tid = 10 + i / 2);
        pw_out(w, .time = 101 + 2 * (uint64_t)i, .tid = 10 + i / 2);
    }
    struct shell_result result = run_on("threads --migrations", pw_save(w));
    assert_contains(result.err, "with 257 events, a table can have only 130561 rows");
    assert_int_equal(result.status, 1);
}

TEST(sources_of_samples_are_limited) {
    struct pw *w = pw_new();
    for (int i = 0; i <= 1 << 14; i++)
        pw_event(w, "cycles");
    assert_refused(pw_save(w), "more than 16384 events");

    WRITER etl = {0};
    for (unsigned source = 0; source <= 1 << 14; source++)
        etl_sample(etl_at(&etl, source, 0), source, MAIN, APP);
    assert_refused(etl_save(&etl, "t.etl"), "more than 16384 sources of samples");
}

TEST(the_counters_of_text_and_of_a_ctf_channel_are_limited) {
    scratch_shell("seq -f '1,,event%%g,1,100.00' 4097 >stat.csv");
    assert_refused("stat.csv", "more than 4096 counters");

    AUTO(strbuf_free) struct strbuf context = {0};
    for (int i = 0; i < 257; i++)
        strbuf_printf(&context, "u8:perf_cpu_e%d ", i);
    struct ctf_writer *w = cw_create("trace", .contexts = {context.data});
    cw_switch(w, 100, 0, 7, "");
    assert_refused(cw_finish(w), "a channel has more than 256 counters");
}

// Compression ------------------------------------------------------------------------------------

/// Appends `times` compressed records, each of 8 MiB that repeat one record of zeros.
static void add_repeats(struct pw *w, uint32_t type, uint16_t size, unsigned times) {
    static struct perf_event_header plain[1 << 20];
    memset(plain, 0, sizeof plain);
    for (size_t i = 0; i < COUNT_OF(plain); i += size / sizeof *plain)
        plain[i] = (struct perf_event_header){.type = type, .size = size};
    static uint64_t words[1 << 12];
    size_t packed = ZSTD_compress(words + 1, sizeof words - 8, plain, sizeof plain, 3);
    assert_false(ZSTD_isError(packed));
    words[0] = packed;
    while (times--)
        pw_record(w, PW_COMPRESSED2, ((struct pw_words){words, 1 + (packed + 7) / 8}));
}

static struct pw *bare_samples(void) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PERF_SAMPLE_PERIOD, .no_sample_id_all = true);
    return w;
}

TEST(the_files_of_a_folder_and_layers_of_compression_share_one_allowance) {
    struct pw *w = bare_samples();
    for (int file = 0; file < 3; file++) {
        pw_next_file(w);
        add_repeats(w, PW_EVENT_TYPE, 1 << 15, 50);
    }
    assert_refused(pw_save(w), "unpacks to more than 1024 MiB and 2000 times its size");

    w = bare_samples();
    add_repeats(w, PW_EVENT_TYPE, 1 << 15, 20000);
    scratch_shell("gzip <'%s' >twice.gz", pw_save(w));
    assert_refused("twice.gz", "unpacks to more than 1024 MiB");
}

TEST(millions_of_samples_in_a_few_bytes_are_refused) {
    struct pw *w = bare_samples();
    add_repeats(w, PERF_RECORD_SAMPLE, 16, 10);
    assert_refused(pw_save(w), "more than 4194304 records, and 32 for each byte");
}

/// Each buffer unpacks to 8 MiB, and has two samples that lie `length` ticks apart.
static const char *padded_buffers(uint64_t count, uint64_t length) {
    WRITER w = {.compressed = true, .padding = 8 << 20};
    for (uint64_t i = 0; i < count; i++) {
        etl_sample(etl_at(&w, 2 * i, 0), 0, MAIN, APP);
        etl_sample(etl_at(&w, 2 * i + length, 0), 0, MAIN, APP);
        etl_flush(&w);
    }
    return etl_save(&w, "t.etl");
}

TEST(the_buffers_of_an_etl_file_have_an_allowance_too) {
    assert_refused(padded_buffers(1000, 1), "256 MiB and 500 times");
}

TEST(the_allowance_is_smaller_for_etl_buffers_that_overlap_in_time) {
    const char *path = padded_buffers(60, 1);
    assert_int_equal(truncate(path, 1 << 20), 0);
    assert_gives("threads --columns samples", path, "120");

    assert_int_equal(truncate(padded_buffers(60, 1000), 1 << 20), 0);
    assert_refused(path, "256 MiB and 100 times");
}

TEST(a_compressed_file_of_zeros_is_refused_by_its_start) {
    scratch_shell("head -c 1M /dev/zero | gzip >one; for i in $(seq 2000); do echo one; done | "
                  "xargs cat >zeros.gz");
    assert_refused("zeros.gz", "not a trace");
}

// Bundles ----------------------------------------------------------------------------------------

/// A bundle with `count` threads, each of which has `more` in its object.
static const char *bundle_of_threads(int count, const char *more) {
    AUTO(strbuf_free) struct strbuf json = {0};
    strbuf_add(&json, "{\"type\": \"intel-pt\", \"cpuInfo\": {\"vendor\": \"GenuineIntel\", "
                      "\"family\": 6, \"model\": 85, \"stepping\": 4}, "
                      "\"processes\": [{\"pid\": 1, \"modules\": [], \"threads\": [");
    for (int tid = 1; tid <= count; tid++)
        strbuf_printf(&json, "{\"tid\": %d%s}%s", tid, more, tid < count ? "," : "]}]}");
    return scratch_write("trace.json", json.data, json.length);
}

TEST(a_bundle_may_neither_list_nor_repeat_without_end) {
    assert_refused(bundle_of_threads(600000, ""), "at most 1048576 values");
    scratch_shell("truncate -s 16M stream; mkfifo fifo");
    assert_refused(bundle_of_threads(1000, ", \"iptTrace\": \"stream\""), "256 MiB of files again");
    assert_refused(bundle_of_threads(1, ", \"iptTrace\": \"fifo\""), "fifo: not a regular file");
    assert_refused(bundle_of_threads(1, ", \"iptTrace\": \"/dev/zero\""), "not a regular file");
}

// Nesting ----------------------------------------------------------------------------------------

/// A CTF trace whose metadata is `start`, and then `piece` over and over.
static const char *repeating(const char *start, const char *piece, size_t times) {
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_add(&text, start);
    while (times--)
        strbuf_add(&text, piece);
    scratch_write("nested/metadata", text.data, text.length);
    return "nested";
}

TEST(metadata_may_be_neither_deep_nor_huge) {
    const char *preamble = "\36{\"type\":\"preamble\",\"version\":2,\"attributes\":";
    assert_refused(repeating("/* CTF 1.8 */", "struct {", 1000000), "nest");
    assert_refused(repeating(preamble, "[", 1000000), "nest");
    assert_refused(repeating(preamble, "[{},", 2000000), "JSON is larger than 1 MiB");
    scratch_shell("truncate -s 65M nested/metadata");
    assert_refused("nested", "the metadata is larger than 64 MiB");
}

TEST(an_expression_may_not_be_deep) {
    AUTO(strbuf_free) struct strbuf command = {0};
    strbuf_add(&command, "threads --where '");
    strbuf_repeat(&command, '(', 100000);
    strbuf_add(&command, "'");
    struct shell_result result = run_on(command.data, pw_example());
    assert_contains(result.err, "nested too deeply at character 201");
    assert_int_equal(result.status, 2);
}

// What needs no limit ----------------------------------------------------------------------------

TEST(forks_do_not_copy_mappings) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    for (uint64_t i = 1; i <= 20000; i++)
        pw_mmap(w, "/none/a", i << 16, 4096, .time = 1, .tid = 1);
    for (int32_t pid = 2; pid <= 20000; pid++) {
        pw_fork(w, pid - 1, .time = 2, .tid = pid);
        pw_mmap(w, "/none/b", (uint64_t)pid << 16, 8192, .time = 2, .tid = pid);
    }
    pw_sample(w, .time = 3, .tid = 20000, .ip = 5 << 16);
    assert_gives("report --by module --format csv", pw_save(w), "\nb,");
}

TEST(huge_cpu_numbers_ids_and_times_take_no_room) {
    struct pw *w = pw_new();
    pw_event(w, "cycles", .flags = PW_SWITCHES);
    for (uint32_t i = 0; i < 32; i++) {
        struct pw_fields f = {.time = (uint64_t)1 << 2 * i,
                              .tid = INT32_MAX - (int32_t)i,
                              .cpu = ((uint32_t)2 << i) - 2};
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
        pw_put_sample(w, &f);
        f.misc = PERF_RECORD_MISC_SWITCH_OUT;
        pw_put_record(w, PERF_RECORD_SWITCH, NO_WORDS, &f);
    }
    const char *path = pw_save(w);
    assert_gives("threads --by cpu --format csv", path, "\n65534,");
    assert_gives("summary", path, "2147483647");
}

TEST(a_deep_chain_is_walked_once_for_all_the_samples_that_wait_for_it) {
    static uint64_t chain[8000] = {1, COUNT_OF(chain) - 2};
    for (size_t i = 2; i < COUNT_OF(chain); i++)
        chain[i] = 0x1000 + 8 * i;
    struct pw *w = pw_new();
    pw_event(w, "cycles", .sample_type = PW_CHAINS, .flags = PW_DEFER_CHAIN);
    for (int i = 0; i < 200000; i++)
        pw_sample(w, .time = 1, .tid = 7, .ip = 0x10, .chain = WORDS(PW_CONTEXT_DEFERRED, 1));
    pw_record(w, PW_CALLCHAIN_DEFERRED, ((struct pw_words){chain, COUNT_OF(chain)}), .time = 2,
              .tid = 7);
    assert_gives("report --by module --format csv", pw_save(w), ",200000,200000,200000");
}

TEST(pauses_are_limited) {
    struct ctf_writer *w = cw_create("trace", 0);
    for (int i = 1; i <= 4200; i++) {
        uint64_t time = (uint64_t)i * 1000000;
        cw_event(w, time, "lttng_statedump_start", "%s", "");
        cw_switch(w, time + 1, 0, i, "");
        cw_flush(w, time + 2, 0);
    }
    assert_refused(cw_finish(w), "more than 4096 pauses");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_are_limited_and_so_are_the_executions_of_very_many),
        cmocka_unit_test(a_table_of_too_many_rows_and_events_is_refused_before_it_is_filled),
        cmocka_unit_test(sources_of_samples_are_limited),
        cmocka_unit_test(the_counters_of_text_and_of_a_ctf_channel_are_limited),
        cmocka_unit_test(pauses_are_limited),
        cmocka_unit_test(the_files_of_a_folder_and_layers_of_compression_share_one_allowance),
        cmocka_unit_test(millions_of_samples_in_a_few_bytes_are_refused),
        cmocka_unit_test(the_buffers_of_an_etl_file_have_an_allowance_too),
        cmocka_unit_test(the_allowance_is_smaller_for_etl_buffers_that_overlap_in_time),
        cmocka_unit_test(a_compressed_file_of_zeros_is_refused_by_its_start),
        cmocka_unit_test(a_bundle_may_neither_list_nor_repeat_without_end),
        cmocka_unit_test(metadata_may_be_neither_deep_nor_huge),
        cmocka_unit_test(an_expression_may_not_be_deep),
        cmocka_unit_test(forks_do_not_copy_mappings),
        cmocka_unit_test(huge_cpu_numbers_ids_and_times_take_no_room),
        cmocka_unit_test(a_deep_chain_is_walked_once_for_all_the_samples_that_wait_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

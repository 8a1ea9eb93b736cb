/// One random schedule means the same in every format, and no damage adds to it.
#include "support/damage.h"
#include "support/random_schedule.h"
#include "support/scratch.h"
#include "support/tables.h"

#include <inttypes.h>

struct written {
    const struct random_schedule *schedule;
    const struct schedule_format *format;
    const char *path;
};

static void for_each_trace(uint64_t seeds, void (*check)(const struct written *written)) {
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct random_schedule schedule;
        random_schedule_make(&schedule, seed);
        for (const struct schedule_format *format = schedule_formats; format->name; format++) {
            for (unsigned variant = 0; variant < format->variants; variant++)
                check(&(struct written){&schedule, format, format->write(&schedule, variant)});
        }
    }
}

/// Where the schedule's time 0 lies on the trace's clock.
static uint64_t origin_of(const struct weft_trace *trace, const struct random_schedule *schedule) {
    const struct planned_switch *first = schedule->switches;
    while (!first->previous)
        first++;
    const char *end = rows_of(trace, "executions", "end_ns", .sort = "end_ns:asc", .limit = 1,
                              .absolute_time = true);
    return strtoull(end, NULL, 10) - first->time;
}

/// cmocka shows only the start of two long strings.
static void assert_same(const struct written *written, const char *found, const char *expected) {
    size_t at = 0;
    while (found[at] && found[at] == expected[at])
        at++;
    size_t from = at - MIN(at, 60);
    if (found[at] != expected[at])
        fail_msg("%s gives \"%.120s\" for \"%.120s\"", written->path, found + from,
                 expected + from);
}

static void check_executions(const struct written *written) {
    const struct weft_trace *trace = open_trace(written->path, .strict = true);
    assert_string_equal(weft_trace_format(trace), written->format->name);
    uint64_t origin = origin_of(trace, written->schedule);
    bool has_starts = written->format->has_starts;
    AUTO(strbuf_free) struct strbuf expected = {0};
    for (size_t i = 0; i < written->schedule->count; i++) {
        const struct planned_switch *s = &written->schedule->switches[i];
        if (!s->previous)
            continue;
        strbuf_separate(&expected, " | ");
        strbuf_printf(&expected, "%u,%" PRIu64 ",%" PRIu64 ",exact", s->previous, origin + s->time,
                      s->count);
        if (has_starts)
            strbuf_printf(&expected, ",%u,%" PRIu64 ",%s", s->cpu, s->time - s->start,
                          s->preempted ? "true" : "false");
    }
    const char *columns = has_starts ? "tid,end_ns,instructions,counts,cpu,duration_ns,preempted"
                                     : "tid,end_ns,instructions,counts";
    assert_same(written,
                rows_of(trace, "executions", columns, .sort = "end_ns:asc",
                        .metrics = LIST("preempted = end_state == 'preempted'"),
                        .absolute_time = true),
                strbuf_text(&expected));
}

TEST(every_format_gives_the_executions_of_the_schedule) {
    for_each_trace(8, check_executions);
}

static uint64_t sum_of(const char *rows) {
    uint64_t sum = 0;
    for (char *end = NULL; *(rows += strspn(rows, " |-")); rows = end) {
        sum += strtoull(rows, &end, 10);
        assert_ptr_not_equal(end, rows);
    }
    return sum;
}

static void check_totals(const struct written *written) {
    const struct weft_trace *trace = open_trace(written->path);
    uint64_t total = 0;
    for (size_t i = 0; i < written->schedule->count; i++)
        total += written->schedule->switches[i].previous ? written->schedule->switches[i].count : 0;
    assert_int_equal(sum_of(rows_of(trace, "executions", "instructions")), total);
    static const char *const folds[] = {NULL, "process", "comm", "cpu"};
    for (size_t i = 0; i < COUNT_OF(folds); i++)
        assert_int_equal(sum_of(rows_of(trace, "threads", "instructions", .by = folds[i])), total);

    // What is cut in two at any time adds up again, give or take the rounding on each CPU.
    uint64_t halves = sum_of(rows_of(trace, "threads", "instructions", .time = "..7777777ns")) +
                      sum_of(rows_of(trace, "threads", "instructions", .time = "7777777ns.."));
    assert_in_range(halves, total - SCHEDULE_CPUS, total + SCHEDULE_CPUS);
}

TEST(deltas_add_up_to_the_totals_however_they_are_grouped) {
    for_each_trace(4, check_totals);
}

/// What a trace claims: its samples, and the executions that it says it saw whole.
struct claims {
    const char *samples, *executions;
};

static const char *rows_or_none(const char *rows) {
    return *rows >= '0' && *rows <= '9' ? rows : "";
}

static struct claims claims_of(const char *path) {
    AUTO(close_trace) struct weft_trace *trace = NULL;
    AUTO(error_cleanup) struct weft_error *error = weft_trace_open(path, NULL, &trace);
    if (error) {
        assert_in_range(error->code, WEFT_ERROR_UNSUPPORTED, WEFT_ERROR_LIMIT);
        return (struct claims){"", ""};
    }
    return (struct claims){
        rows_or_none(rows_of(trace, "samples", "tid,time_ns,address", .absolute_time = true)),
        rows_or_none(rows_of(trace, "executions", "tid,start_ns,end_ns", .absolute_time = true,
                             .where = "end_ns is not null"))};
}

static size_t count_rows(const char *rows) {
    size_t count = *rows != '\0';
    for (; (rows = strchr(rows, '|')); rows++)
        count++;
    return count;
}

/// Returns how many rows there are.
static size_t assert_among(const char *rows, const char *all) {
    for (const char *row = rows; *row; row += strspn(row, " |")) {
        size_t length = strcspn(row, " ");
        if (!memmem(all, strlen(all), row, length))
            fail_msg("%.*s is invented", (int)length, row);
        row += length;
    }
    return count_rows(rows);
}

/// Its name in the scratch folder.
static const char *file_to_damage(const struct written *written) {
    const char *stream = written->format->stream;
    const char *path =
        stream ? scratch_path("%s/%s", path_base(written->path), stream) : written->path;
    return path + strlen(scratch_folder()) + 1;
}

static void check_cuts(const struct written *written) {
    struct claims whole = claims_of(written->path);
    assert_true(!written->format->has_samples || *whole.samples);
    const char *file = file_to_damage(written);
    AUTO(strbuf_free) struct strbuf bytes = {0};
    append_file(&bytes, scratch_path("%s", file));
    uint64_t random = bytes.length;
    size_t kept = 0;
    for (int round = 0; round < 60; round++) {
        scratch_replace(file, bytes.data, random_below(&random, bytes.length));
        struct claims cut = claims_of(written->path);
        assert_among(cut.samples, whole.samples);
        kept += assert_among(cut.executions, whole.executions);
    }
    assert_true(kept > 0);
}

TEST(a_cut_leaves_only_what_the_whole_trace_has) {
    for_each_trace(1, check_cuts);
}

static void check_corruption(const struct written *written) {
    // Each of four changes can make one record look like a sample, which has two values at most.
    size_t most = count_rows(claims_of(written->path).samples) + 4 * 2;
    const char *file = file_to_damage(written);
    AUTO(strbuf_free) struct strbuf sound = {0};
    AUTO(strbuf_free) struct strbuf bytes = {0};
    append_file(&sound, scratch_path("%s", file));
    uint64_t random = sound.length;
    for (int round = 0; round < 60; round++) {
        strbuf_truncate(&bytes, 0);
        strbuf_add_bytes(&bytes, sound.data, sound.length);
        corrupt_bytes(bytes.data, bytes.length, &random);
        scratch_replace(file, bytes.data, bytes.length);
        assert_in_range(count_rows(claims_of(written->path).samples), 0, most);
    }
}

TEST(corruption_does_not_multiply_samples) {
    for_each_trace(1, check_corruption);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_executions_of_the_schedule),
        cmocka_unit_test(deltas_add_up_to_the_totals_however_they_are_grouped),
        cmocka_unit_test(a_cut_leaves_only_what_the_whole_trace_has),
        cmocka_unit_test(corruption_does_not_multiply_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

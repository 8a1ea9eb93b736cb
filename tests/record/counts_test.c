/// Real recordings of work whose counts are known.
#include "planted.h"
#include "recording.h"

#include "base/file.h"
#include "record/record.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
};

/// What the kernel counted, and what the recorder made of it.
struct outcome {
    bool recorded;
    enum record_mode mode;
    uint64_t task_clock, page_faults;
    uint64_t threads, executions, lost;
};

static struct outcome record_here(enum record_mode mode, const char *const *command) {
    struct record_options options = {
        .output = "counts.data", .command = command, .mode = mode, .no_cache = true};
    AUTO(record_result_free) struct record_result result = {0};
    AUTO(error_cleanup) struct weft_error *err = record_run(&options, &result);
    struct outcome outcome = {!err && !result.wait_status, result.mode, .threads = result.threads,
                              result.executions, result.lost};
    for (size_t i = 0; i < result.totals.count; i++) {
        if (starts_with(result.totals.items[i].name, "task-clock"))
            outcome.task_clock = result.totals.items[i].value;
        if (starts_with(result.totals.items[i].name, "page-faults"))
            outcome.page_faults = result.totals.items[i].value;
    }
    return outcome;
}

/// Records in a child process, which may first give up root.
static struct outcome record_as(uid_t user, enum record_mode mode, const char *const *command) {
    assert_int_equal(scratch_shell("rm -f counts.data*; chmod 777 . && cp " PLANTED ".").status, 0);
    const char *folder = scratch_path(".");
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct outcome outcome = {0};
    pid_t child = fork();
    if (child == 0) {
        if (chdir(folder) == 0 &&
            (user == getuid() || (setgroups(0, NULL) == 0 && setgid(user) == 0 &&
                                  setuid(user) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0)))
            outcome = record_here(mode, command);
        _exit(!file_write_all(ends[1], &outcome, sizeof outcome));
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &outcome, sizeof outcome), sizeof outcome);
    close(ends[0]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    return outcome;
}

static const struct weft_trace *open_and_compare(const struct outcome *kernel) {
    assert_true(kernel->recorded);
    assert_int_equal(kernel->lost, 0);
    const struct weft_trace *trace = open_trace(scratch_path("counts.data"), .strict = true);
    assert_int_equal(sum_of(trace, "threads", "page_faults", NULL), kernel->page_faults);
    assert_int_equal(sum_of(trace, "threads", "task_clock", NULL), kernel->task_clock);
    assert_int_equal(count_of_rows(trace, "threads", NULL), kernel->threads);
    assert_int_equal(count_of_rows(trace, "executions", NULL), kernel->executions);
    assert_int_equal(count_of_rows(trace, "executions", "counts is null"), 0);
    return trace;
}

/// A round is one execution, unless a busy machine preempts it; then its parts must add up.
static void assert_rounds_are_exact(const struct weft_trace *trace, unsigned thread,
                                    bool last_too) {
    char name[16];
    snprintf(name, sizeof name, "plant-%u", thread);
    AUTO(close_table) struct weft_table *table = NULL;
    assert_ok(weft_table_open(
        trace, "executions",
        TABLE_OPTIONS(.comm = name, .columns = "page_faults,end_state,counts,wait_ns"), &table));
    uint64_t faults[PLANTED_ROUNDS + 1] = {0};
    bool is_exact[PLANTED_ROUNDS + 1] = {0};
    unsigned round = 0; // From 1, after the first sleep.
    for (size_t row = 0; row < weft_table_row_count(table); row++) {
        uint64_t count = weft_table_cell(table, row, 0).natural;
        bool has_slept = row && strcmp(weft_table_cell(table, row - 1, 1).text, "blocked") == 0;
        round += has_slept && (faults[round] >= 100 || !round) && round < PLANTED_ROUNDS;
        faults[round] += count;
        is_exact[round] = strcmp(weft_table_cell(table, row, 2).text, "exact") == 0;
        assert_true(is_exact[round] || row + 1 == weft_table_row_count(table));
    }
    // Some kernels do not read an inherited group at a thread's exit.
    for (round = 0; round < PLANTED_ROUNDS; round++) {
        if (last_too || is_exact[round + 1] || round + 1 < PLANTED_ROUNDS)
            assert_int_equal(faults[round + 1], planted_faults(thread, round));
    }
}

static void assert_mode_is_exact(enum record_mode mode) {
    need_mode(record_mode_name(mode));
    struct outcome kernel = record_as(getuid(), mode, LIST("./planted", "faults"));
    const struct weft_trace *trace = open_and_compare(&kernel);
    assert_int_equal(kernel.threads, PLANTED_THREADS + 1);
    for (unsigned thread = 0; thread < PLANTED_THREADS; thread++)
        assert_rounds_are_exact(trace, thread, mode == RECORD_PTRACE);
    assert_int_equal(count_of_rows(trace, "executions", "span == 'exit'"), PLANTED_THREADS + 1);
    assert_int_equal(count_of_rows(trace, "executions", "duration_ns is null"), 0);
    // On a busy machine a last execution can outlast its counters' clock, and then says so.
    if (mode == RECORD_PTRACE)
        assert_int_equal(
            count_of_rows(
                trace, "executions",
                "counts != 'exact' and not (span == 'exit' and task_clock < duration_ns)"),
            0);
}

TEST(with_inherited_groups_each_execution_has_exactly_its_own_faults) {
    assert_mode_is_exact(RECORD_INHERIT);
}

TEST(under_ptrace_each_execution_has_exactly_its_own_faults) {
    assert_mode_is_exact(RECORD_PTRACE);
}

static void assert_estimates_add_up(const struct outcome *kernel) {
    const struct weft_trace *trace = open_and_compare(kernel);
    assert_int_equal(count_of_rows(trace, "executions", "counts != 'estimated'"), 0);
    assert_true(sum_of(trace, "threads", "page_faults", NULL) > 3300); // That many are planted.
}

TEST(in_user_mode_counts_are_estimates_that_add_up_to_the_kernels) {
    need_mode("user");
    struct outcome kernel = record_as(getuid(), RECORD_USER, LIST("./planted", "faults"));
    assert_estimates_add_up(&kernel);
}

TEST(an_unprivileged_user_gets_the_kernels_totals_too) {
    struct outcome kernel =
        record_as(getuid() ? getuid() : NOBODY, RECORD_AUTO, LIST("./planted", "faults"));
    if (!kernel.mode)
        skip_because("an ordinary user cannot record here; see 'weft events'");
    if (kernel.mode == RECORD_USER)
        assert_estimates_add_up(&kernel);
    else
        open_and_compare(&kernel);
}

TEST(totals_hold_for_many_short_processes_at_once) {
    need_mode("user");
    for (enum record_mode mode = RECORD_INHERIT; mode <= RECORD_USER; mode++) {
        if (!can_record(record_mode_name(mode)))
            continue;
        struct outcome kernel =
            record_as(getuid(), mode,
                      LIST("sh", "-c", "./planted processes 150 & ./planted processes 150; wait"));
        open_and_compare(&kernel);
        assert_in_range(kernel.threads, 302, 303);
    }
}

TEST(totals_hold_when_a_thread_execs_and_takes_the_main_threads_id) {
    need_mode("user");
    for (enum record_mode mode = RECORD_INHERIT; mode <= RECORD_USER; mode++) {
        if (!can_record(record_mode_name(mode)))
            continue;
        struct outcome kernel = record_as(getuid(), mode, LIST("./planted", "exec-in-thread"));
        assert_true(kernel.recorded);
        assert_int_equal(
            sum_of(open_trace(scratch_path("counts.data")), "threads", "page_faults", NULL),
            kernel.page_faults);
    }
}

TEST(two_functions_that_alternate_get_their_own_counts) {
    // Mode `user` takes no samples in the kernel, where the faulting function spends its time.
    if (!can_record("inherit"))
        need_mode("ptrace");
    assert_int_equal(scratch_shell(RECORD "-e task-clock -o two.data " PLANTED "alternate").status,
                     0);
    const struct weft_trace *trace = open_trace(scratch_path("two.data"));
    const char *faulting = "function == 'fault_for_10_ms'";
    const char *computing = "function == 'compute_for_10_ms'";
    // Only the deltas across a change of function can go astray.
    uint64_t faults = sum_of(trace, "threads", "page_faults", NULL);
    assert_true(sum_of(trace, "report", "page_faults_total", faulting) > faults * 7 / 10);
    assert_true(sum_of(trace, "report", "page_faults_total", computing) < faults * 2 / 10);
    uint64_t time = sum_of(trace, "threads", "task_clock", NULL);
    assert_in_range(sum_of(trace, "report", "task_clock_total", computing), time * 3 / 10,
                    time * 7 / 10);
}

static void assert_attaching_finds_late_threads(const char *mode) {
    need_mode(mode);
    struct shell_result result =
        scratch_shell(AWAIT "rm -f go late.data\n" PLANTED "late-faults & target=$!\n"
                            "await grep -q planted /proc/$target/comm\n" RECORD
                            "--mode %s -o late.data -p $target & recorder=$!\n"
                            "has_begun() { test -e late.data || ! kill -0 $recorder; }\n"
                            "await has_begun; touch go; wait $recorder",
                      mode);
    if (strstr(result.err, "with ptrace"))
        skip_because("ptrace may not attach to a running process here");
    assert_int_equal(result.status, 0);
    const struct weft_trace *trace = open_trace(scratch_path("late.data"), .strict = true);
    for (unsigned thread = 0; thread < PLANTED_THREADS; thread++)
        assert_rounds_are_exact(trace, thread, false);
    assert_true(count_of_rows(trace, "report", "function == 'plant'") > 0);
}

TEST(attaching_with_inherited_groups_finds_threads_that_are_born_later) {
    assert_attaching_finds_late_threads("inherit");
}

TEST(attaching_with_ptrace_finds_threads_that_are_born_later) {
    assert_attaching_finds_late_threads("ptrace");
}

TEST(each_further_event_is_a_source_with_its_own_period) {
    need_mode("auto");
    assert_int_equal(scratch_shell(RECORD
                                   "-e task-clock -e page-faults/period=50/ --call-graph none "
                                   "-o more.data " PLANTED "faults")
                         .status,
                     0);
    const struct weft_trace *trace = open_trace(scratch_path("more.data"));
    const char *planted = "function == 'fault'";
    uint64_t samples = sum_of(trace, "report", "page_faults_samples", planted);
    assert_in_range(samples, 3300 / 50 - PLANTED_THREADS * PLANTED_ROUNDS, 3300 / 50 + 3);
    assert_int_equal(sum_of(trace, "report", "page_faults_self", planted), 50 * samples);
}

TEST(ten_thousand_processes_need_few_descriptors) {
    need_mode("auto");
    const char *const modes[] = {"auto", "ptrace"};
    for (size_t i = 0; i < COUNT_OF(modes) && can_record(modes[i]); i++) {
        struct shell_result result = scratch_shell(
            "ulimit -n 1024; " RECORD "--mode %s -o many.data " PLANTED "processes 10000",
            modes[i]);
        assert_contains(result.err, "recorded 10001 threads");
        assert_int_equal(result.status, 0);
        assert_int_equal(
            count_of_rows(open_trace(scratch_path("many.data"), .skip = WEFT_SKIP_CODE), "threads",
                          "page_faults is not null"),
            10001);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_inherited_groups_each_execution_has_exactly_its_own_faults),
        cmocka_unit_test(under_ptrace_each_execution_has_exactly_its_own_faults),
        cmocka_unit_test(in_user_mode_counts_are_estimates_that_add_up_to_the_kernels),
        cmocka_unit_test(an_unprivileged_user_gets_the_kernels_totals_too),
        cmocka_unit_test(totals_hold_for_many_short_processes_at_once),
        cmocka_unit_test(totals_hold_when_a_thread_execs_and_takes_the_main_threads_id),
        cmocka_unit_test(two_functions_that_alternate_get_their_own_counts),
        cmocka_unit_test(attaching_with_inherited_groups_finds_threads_that_are_born_later),
        cmocka_unit_test(attaching_with_ptrace_finds_threads_that_are_born_later),
        cmocka_unit_test(each_further_event_is_a_source_with_its_own_period),
        cmocka_unit_test(ten_thousand_processes_need_few_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

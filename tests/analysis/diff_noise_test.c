/// False alarms and missed regressions, on traces drawn from seeded random workloads.
#include "base/student.h"
#include "support/diffs.h"
#include "support/perf_writer.h"

#include <math.h>
#include <unistd.h>

enum {
    TRIALS = 20,
    MOST_FALSE_ALARMS = TRIALS / 20,
    FEWEST_FOUND = TRIALS * 18 / 20,
    MOST_RECORDINGS = 5,
    FUNCTIONS = 200,
    THREADS = 8,
    PERIOD = 100000,
};

/// SplitMix64, as a number above 0 and below 1.
static double uniform(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return ((double)((z ^ z >> 31) >> 11) + 0.5) / 0x1p53;
}

static double exponential(uint64_t *seed) {
    return -log(uniform(seed));
}

/// A factor near 1, whose logarithm has that standard deviation.
static double jitter(uint64_t *seed, double deviation) {
    double radius = sqrt(2 * exponential(seed));
    return exp(deviation * radius * cos(2 * M_PI * uniform(seed)));
}

struct workload {
    /// Writes one run, in which the first function or thread costs `slowdown` times as much.
    const char *(*write)(const struct workload *, uint64_t *seed, double slowdown, bool is_after);
    const char *by;
    const char *planted; ///< Picks out the row of that function or thread.
    unsigned recordings; ///< On each side.
    double events;       ///< Samples or executions in a run.
    double scatter;      ///< Of their weights or lengths.
    double coarser;      ///< If not 0, the period after is this many times that before.
    double run_jitter;   ///< From run to run, shared by all functions or threads.
    double own_jitter;   ///< From run to run, of each alone.
};

/// Samples come at random. The function of rank N has 1/N of the first one's, which has 17%.
static const char *write_samples(const struct workload *load, uint64_t *seed, double slowdown,
                                 bool is_after) {
    struct pw *w = pw_new();
    pw_event(w, "cycles");
    double coarser = is_after && load->coarser > 0 ? load->coarser : 1;
    double first = 0.17 * load->events / coarser * jitter(seed, load->run_jitter);
    uint64_t time = 0;
    for (uint64_t rank = 1; rank <= FUNCTIONS; rank++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", (unsigned)rank);
        pw_ksymbol(w, name, rank << 12, 0x1000, false, .made_up = true);
        double left = first / (double)rank * jitter(seed, load->own_jitter);
        left *= rank == 1 ? slowdown : 1;
        while ((left -= exponential(seed)) > 0)
            pw_sample(w, .time = ++time, .tid = 7, .ip = rank << 12,
                      .misc = PERF_RECORD_MISC_KERNEL,
                      .period = 1 + (uint64_t)(PERIOD * coarser * jitter(seed, load->scatter)));
    }
    return pw_save(w);
}

/// Half of the threads run a fixed number of times, and the others a random number.
static const char *write_executions(const struct workload *load, uint64_t *seed, double slowdown,
                                    bool is_after) {
    (void)is_after;
    struct pw *w = pw_new();
    pw_event(w, "dummy", PW_SOFTWARE(DUMMY), .flags = PW_SWITCHES);
    double run = PERIOD * jitter(seed, load->run_jitter);
    uint64_t time = 1;
    for (int tid = 1; tid <= THREADS; tid++) {
        pw_comm(w, ((char[]){(char)('a' + tid - 1), 0}), .made_up = true, .tid = tid);
        double length = run * jitter(seed, load->own_jitter) * (tid == 1 ? slowdown : 1);
        double left = load->events / THREADS;
        while ((left -= tid % 2 ? 1 : exponential(seed)) > 0) {
            pw_in(w, .time = time, .tid = tid);
            time += 1 + (uint64_t)(length * jitter(seed, load->scatter));
            pw_out(w, .time = time, .tid = tid);
            time += 1 + (uint64_t)(PERIOD * exponential(seed));
        }
    }
    return pw_save(w);
}

/// Whether any row matches in a diff of new recordings.
static bool flags(const struct workload *load, uint64_t *seed, double slowdown, const char *where) {
    const char *sides[2][MOST_RECORDINGS + 1] = {0};
    for (unsigned i = 0; i < load->recordings; i++) {
        sides[0][i] = load->write(load, seed, 1, false);
        sides[1][i] = load->write(load, seed, slowdown, true);
        pw_free_all();
    }
    const char *rows =
        diff_rows(sides[0], sides[1], "significant", .by = load->by, .where = where, .limit = 1);
    for (unsigned i = 0; i < load->recordings; i++)
        assert_int_equal(unlink(sides[0][i]) | unlink(sides[1][i]), 0);
    if (strcmp(rows, "true") != 0 && strcmp(rows, "-") != 0) // Else it is an error's message.
        assert_string_equal(rows, "false");
    return *rows == 't';
}

static void assert_few_false_alarms(const struct workload *load) {
    uint64_t seed = 1;
    unsigned alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) // A row beyond noise would come first.
        alarms += flags(load, &seed, 1, NULL);
    print_message("false alarms: %u of %d\n", alarms, TRIALS);
    assert_in_range(alarms, 0, MOST_FALSE_ALARMS);
}

static void assert_sound_and_keen(const struct workload *load) {
    assert_few_false_alarms(load);
    uint64_t seed = 2;
    unsigned found = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        found += flags(load, &seed, 1.1, load->planted);
    print_message("regressions found: %u of %d\n", found, TRIALS);
    assert_in_range(found, FEWEST_FOUND, TRIALS);
}

#define SAMPLES(...)                                                                               \
    (&(struct workload){write_samples, "function", "function == 'f1'", __VA_ARGS__})
#define EXECUTIONS(...)                                                                            \
    (&(struct workload){write_executions, "thread", "comm == 'a' and measure == 'on_cpu_ns'",      \
                        __VA_ARGS__})

TEST(functions_with_one_recording_a_side) {
    assert_sound_and_keen(SAMPLES(.recordings = 1, .events = 40000, .scatter = 0.25));
}

TEST(functions_with_five_recordings_a_side) {
    assert_sound_and_keen(SAMPLES(.recordings = 5, .events = 20000, .scatter = 0.25,
                                  .run_jitter = 0.01, .own_jitter = 0.01));
}

TEST(threads_with_one_recording_a_side) {
    assert_sound_and_keen(EXECUTIONS(.recordings = 1, .events = 8000, .scatter = 0.35));
}

TEST(threads_with_five_recordings_a_side) {
    assert_sound_and_keen(EXECUTIONS(.recordings = 5, .events = 8000, .scatter = 0.35,
                                     .run_jitter = 0.01, .own_jitter = 0.005));
}

TEST(weights_that_vary_wildly_raise_no_alarm) {
    assert_few_false_alarms(SAMPLES(.recordings = 1, .events = 5000, .scatter = 2));
    assert_few_false_alarms(EXECUTIONS(.recordings = 1, .events = 2000, .scatter = 2));
}

TEST(a_far_longer_period_raises_no_alarm) {
    assert_few_false_alarms(SAMPLES(.recordings = 1, .events = 10000, .coarser = 50));
}

TEST(runs_that_differ_much_raise_no_alarm) {
    assert_few_false_alarms(SAMPLES(.recordings = 2, .events = 5000, .run_jitter = 0.2));
    assert_few_false_alarms(SAMPLES(.recordings = 3, .events = 5000, .own_jitter = 0.2));
}

TEST(students_distribution_agrees_with_its_closed_forms_and_tables) {
    const double ts[] = {0, 0.3, 1, 4, 1000};
    for (size_t i = 0; i < COUNT_OF(ts); i++) {
        double t = ts[i];
        assert_true(fabs(student_tails(t, 1) - (1 - atan(t) / M_PI_2)) < 1e-10);
        assert_true(fabs(student_tails(-t, 2) - (1 - t / sqrt(2 + t * t))) < 1e-10);
    }
    assert_true(fabs(student_critical(0.05, 8) - 2.306) < 1e-3);
    assert_true(fabs(student_critical(0.001, 30) - 3.646) < 1e-3);
    assert_true(fabs(student_critical(0.05, 90000) - 1.960) < 1e-3);
    assert_true(fabs(student_critical(0.01, INFINITY) - 2.576) < 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_with_one_recording_a_side),
        cmocka_unit_test(functions_with_five_recordings_a_side),
        cmocka_unit_test(threads_with_one_recording_a_side),
        cmocka_unit_test(threads_with_five_recordings_a_side),
        cmocka_unit_test(weights_that_vary_wildly_raise_no_alarm),
        cmocka_unit_test(a_far_longer_period_raises_no_alarm),
        cmocka_unit_test(runs_that_differ_much_raise_no_alarm),
        cmocka_unit_test(students_distribution_agrees_with_its_closed_forms_and_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

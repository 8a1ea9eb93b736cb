#include "support/random_schedule.h"

#include "support/ctf_writer.h"
#include "support/damage.h"
#include "support/etl_example.h"
#include "support/perf_writer.h"
#include "support/pmclog_writer.h"

#include <inttypes.h>

#define EACH_SWITCH(s, schedule)                                                                   \
    for (const struct planned_switch *s = (schedule)->switches;                                    \
         s < (schedule)->switches + (schedule)->count; s++)

static bool is_running(const struct planned_switch *latest, uint32_t tid) {
    for (size_t cpu = 0; cpu < SCHEDULE_CPUS; cpu++) {
        if (latest[cpu].next == tid)
            return true;
    }
    return false;
}

void random_schedule_make(struct random_schedule *schedule, uint64_t seed) {
    struct planned_switch latest[SCHEDULE_CPUS] = {0};
    uint64_t time = 0;
    schedule->count = 0;
    for (uint32_t i = 0; i < COUNT_OF(schedule->switches); i++) {
        bool is_ending = i >= SCHEDULE_SWITCHES;
        uint32_t cpu =
            is_ending ? i - SCHEDULE_SWITCHES : (uint32_t)random_below(&seed, SCHEDULE_CPUS);
        uint32_t next = SCHEDULE_FIRST_TID + (uint32_t)random_below(&seed, SCHEDULE_THREADS);
        next = is_ending || is_running(latest, next) ? 0 : next;
        if (next == latest[cpu].next)
            continue;
        // hwpmc's records of one switch lie microseconds apart, so switches are further apart.
        time += 20000 + 100 * random_below(&seed, 5000);
        struct planned_switch s = {time, cpu, latest[cpu].next, next};
        s.preempted = random_below(&seed, 2);
        s.start = latest[cpu].time ? latest[cpu].time : UNKNOWN;
        s.count = 1 + random_below(&seed, (uint64_t)1 << random_below(&seed, 36));
        s.total = latest[cpu].total + s.count;
        latest[cpu] = schedule->switches[schedule->count++] = s;
    }
}

static uint64_t address_of(const struct planned_switch *s) {
    return APP + s->time / 100 % IMAGE_SIZE;
}

/// Bit 0 of the variant takes the switches from the tracepoint, and not from records.
static const char *write_perf(const struct random_schedule *schedule, unsigned variant) {
    bool by_tracepoint = variant & 1;
    struct pw *w = pw_new(.pipe = variant == 2, .big_endian = variant == 3);
    pw_event(w, "cycles", .flags = by_tracepoint ? 0 : PW_SWITCHES);
    struct pw_event leader = {"cs", PW_SOFTWARE(CONTEXT_SWITCHES), .sample_type = PW_READS,
                              .read_format = PW_GROUP, .members = 2};
    if (by_tracepoint) {
        leader.name = "sched:sched_switch";
        pw_sched_switch_event(w, leader, 0);
    } else {
        pw_add_event(w, leader);
    }
    pw_event(w, "instructions", PW_HARDWARE(INSTRUCTIONS), .sample_type = PW_READS,
             .read_format = PW_GROUP, .counting = true);
    if (variant == 4)
        pw_compress(w, PW_COMPRESSED2, 1000);

    uint64_t switches[SCHEDULE_CPUS] = {0};
    EACH_SWITCH(s, schedule) {
        struct pw_fields f = {
            .time = s->time - 100, .tid = (int32_t)s->previous, .cpu = s->cpu, .ip = address_of(s)};
        if (s->previous)
            pw_put_sample(w, &f);
        const uint64_t values[] = {++switches[s->cpu], s->total};
        f.event = 1;
        f.time = s->time;
        f.misc = PERF_RECORD_MISC_KERNEL;
        f.values = (struct pw_words){values, COUNT_OF(values)};
        if (by_tracepoint) {
            pw_put_sched_switch(w, f.tid, !s->preempted, (int32_t)s->next, &f);
            continue;
        }
        pw_put_sample(w, &f);
        uint16_t out =
            PERF_RECORD_MISC_SWITCH_OUT | (s->preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
        pw_record(w, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(pw_pair(w, s->next, s->next)),
                  .time = s->time, .tid = f.tid, .cpu = s->cpu, .misc = out);
        pw_record(w, PERF_RECORD_SWITCH_CPU_WIDE, WORDS(pw_pair(w, s->previous, s->previous)),
                  .time = s->time, .tid = (int32_t)s->next, .cpu = s->cpu);
    }
    return pw_save(w);
}

static const char *write_ctf(const struct random_schedule *schedule, unsigned variant) {
    struct ctf_writer *w =
        cw_create("schedule", .contexts = {"u64:perf_cpu_instructions"}, .json = variant == 1,
                  .big_endian = variant == 2, .aligned = variant == 2, .packet_size = 512);
    EACH_SWITCH(s, schedule) {
        char more[64];
        snprintf(more, sizeof more, "@perf_cpu_instructions=%" PRIu64 " prev_state=%d", s->total,
                 !s->preempted);
        cw_select(w, 0, s->cpu);
        cw_switch(w, s->time, (int)s->previous, (int)s->next, more);
    }
    return cw_finish(w);
}

static const char *write_etl(const struct random_schedule *schedule, unsigned variant) {
    WRITER w = {.compressed = variant == 1, .narrow = variant == 2};
    etl_thread(&w, ETL_THREAD_RUNDOWN, 0, 0, u"");
    for (unsigned i = 0; i < SCHEDULE_THREADS; i++)
        etl_thread(&w, ETL_THREAD_RUNDOWN, PID, SCHEDULE_FIRST_TID + i, u"");
    etl_record(&w, 0x0f30, 2, "uw", 1, u"InstructionRetired");
    EACH_SWITCH(s, schedule) {
        if (s->previous)
            etl_sample(etl_at(&w, s->time / 100 - 1, s->cpu), 0, s->previous, address_of(s));
        const uint64_t totals[] = {s->total, 0};
        etl_at(&w, s->time / 100, s->cpu)->counters = totals;
        etl_switch_to(&w, s->previous, s->preempted ? ETL_READY : ETL_WAITING, s->next);
        if (s->count % 4 == 0)
            etl_flush(&w);
    }
    return etl_save(&w, "schedule.etl");
}

static const char *write_pmclog(const struct random_schedule *schedule, unsigned variant) {
    struct lw w = {variant ? 'D' : 'C', .is_32_bit = variant == 2, .big_endian = variant == 2};
    lw_start(&w);
    uint32_t sampler = lw_sampler(&w, 1, LW_ANY_CPU, LW_CYCLES, 0);
    uint32_t counter = lw_counter(&w, 2, LW_INSTRUCTIONS);
    EACH_SWITCH(s, schedule) {
        if (!s->previous)
            continue;
        w.time = s->time - 100;
        lw_sample(&w, (struct lw_sample){sampler, PID, s->previous, s->cpu, false,
                                         LW_CHAIN(address_of(s))});
        w.time = s->time;
        lw_switch(&w, counter, PID, s->previous, s->count);
    }
    return lw_save(&w);
}

const struct schedule_format schedule_formats[] = {
    {"perf", write_perf, 5, .has_samples = true, .has_starts = true},
    {"ctf", write_ctf, 3, "channel0_0", .has_starts = true},
    {"etl", write_etl, 3, .has_samples = true, .has_starts = true},
    {"pmclog", write_pmclog, 3, .has_samples = true},
    {0},
};

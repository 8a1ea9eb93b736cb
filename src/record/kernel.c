#include "record/kernel.h"

#include "base/file.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TRIAL_LOOPS = 20000,
    MOST_IN_TRIAL = 128,
};

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader) {
    struct perf_event_attr copy = *attr; // The kernel may write its own size into it.
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static int opens(const struct perf_event_attr *attr, pid_t pid, int cpu) {
    AUTO(fd_cleanup) int fd = event_open(attr, pid, cpu, -1);
    return fd < 0 ? errno : 0;
}

struct trial {
    int fds[MOST_IN_TRIAL];
    size_t count;
    struct cpu_list affinity;
    bool has_moved;
};

static void trial_end(struct trial *trial) {
    while (trial->count)
        close(trial->fds[--trial->count]);
    if (trial->has_moved)
        sched_setaffinity(0, sizeof trial->affinity, (const cpu_set_t *)&trial->affinity);
}

static bool join(struct trial *trial, struct perf_event_attr attr) {
    attr.sample_period = attr.sample_type = 0;
    attr.freq = attr.inherit = false;
    attr.precise_ip = 0;
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.disabled = attr.pinned = !trial->count;
    int fd = event_open(&attr, 0, -1, trial->count ? trial->fds[0] : -1);
    if (fd >= 0)
        trial->fds[trial->count++] = fd;
    return fd >= 0;
}

/// Some hypervisors offer a PMU whose counters never move.
static bool must_grow(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_HARDWARE && !attr->exclude_user && !attr->exclude_host &&
           (uint32_t)attr->config <= PERF_COUNT_HW_INSTRUCTIONS;
}

/// The kernel accepts a group that would fit an empty PMU. Only running it shows whether it fits
/// beside the watchdog and other users.
static bool counts(const struct perf_event_attr *group, size_t count, const struct cpu_list *cpus) {
    AUTO(trial_end) struct trial trial = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_IN_TRIAL || !join(&trial, group[i]))
            return false;
    }
    if (cpus) {
        trial.has_moved =
            sched_getaffinity(0, sizeof trial.affinity, (cpu_set_t *)&trial.affinity) == 0 &&
            sched_setaffinity(0, sizeof *cpus, (const cpu_set_t *)cpus) == 0;
        if (!trial.has_moved)
            return true; // That kind of core is out of reach, so opening is all the proof there is.
    }

    ioctl(trial.fds[0], PERF_EVENT_IOC_ENABLE, 0);
    for (volatile int i = 0; i < TRIAL_LOOPS;)
        i++;
    struct {
        uint64_t count, running, values[MOST_IN_TRIAL];
    } read_back = {0};
    if (read(trial.fds[0], &read_back, sizeof read_back) <= 0 || !read_back.running)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (must_grow(&group[i]) && !read_back.values[i])
            return false;
    }
    return true;
}

const struct prober kernel_prober = {opens, counts};

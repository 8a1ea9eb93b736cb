/// Opening events, and trying whether they work.
#pragma once

#include "record/plan.h"

/// perf_event_open(). Returns a descriptor that closes on exec, or -1 and sets errno.
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader);

/// Asks the running kernel.
extern const struct prober kernel_prober;

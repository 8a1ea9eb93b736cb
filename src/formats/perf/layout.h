/// The numbers of the perf.data format. They are spelled out here because the installed kernel
/// headers may be older than the file.
#pragma once

#include "base/base.h"

#define BIT(n) ((uint64_t)1 << (n))

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    RECORD_HEADER_SIZE = 8,
    AUXTRACE_SIZE = 48,
    FEATURE_BITS = 256,
};

enum record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_UNTHROTTLE = 6,
    RECORD_FORK = 7,
    RECORD_READ = 8,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_AUX = 11,
    RECORD_ITRACE_START = 12,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_LAST_OF_KERNEL = 22,

    // The recorder's own records belong to no event, and have no trailer.
    RECORD_FIRST_OF_TOOL = 64,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_THREAD_MAP = 73,
    RECORD_STAT = 76,
    RECORD_STAT_ROUND = 77,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_OF_TOOL = 86,

    RECORD_TYPE_LIMIT = 1 << 16, ///< Private types stay below this, so more is damage.
};

/// A record header's `misc`. What a bit means depends on the type.
enum {
    MISC_MODE_MASK = 7,
    MISC_MMAP_DATA = 0x2000,
    MISC_COMM_EXEC = 0x2000,
    MISC_FORK_MADE_UP = 0x2000,
    MISC_SWITCH_OUT = 0x2000,
    MISC_SWITCH_PREEMPTED = 0x4000,
    MISC_MMAP_BUILD_ID = 0x4000,
    MISC_BUILD_ID_SIZE = 0x8000,
    MISC_LOST_BY_FILTER = 0x8000,
};

enum event_type {
    TYPE_HARDWARE,
    TYPE_SOFTWARE,
    TYPE_TRACEPOINT,
    TYPE_CACHE,
    TYPE_RAW,
    TYPE_BREAKPOINT,
};

enum {
    SOFTWARE_CONTEXT_SWITCHES = 3,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10,
};

// An attribute's flags.
#define ATTR_INHERIT BIT(1)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HYPERVISOR BIT(6)
#define ATTR_FREQUENCY BIT(10)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_USE_CLOCK_ID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)

enum {
    LINUX_CLOCK_MONOTONIC = 1,
};

/// An attribute's `sample_type`: the fields of its samples.
enum {
    HAS_IP = 1 << 0,
    HAS_TID = 1 << 1,
    HAS_TIME = 1 << 2,
    HAS_ADDR = 1 << 3,
    HAS_READ = 1 << 4,
    HAS_CALLCHAIN = 1 << 5,
    HAS_ID = 1 << 6,
    HAS_CPU = 1 << 7,
    HAS_PERIOD = 1 << 8,
    HAS_STREAM_ID = 1 << 9,
    HAS_RAW = 1 << 10,
    HAS_BRANCH_STACK = 1 << 11,
    HAS_REGS_USER = 1 << 12,
    HAS_STACK_USER = 1 << 13,
    HAS_WEIGHT = 1 << 14,
    HAS_DATA_SRC = 1 << 15,
    HAS_IDENTIFIER = 1 << 16,
    HAS_TRANSACTION = 1 << 17,
    HAS_REGS_INTR = 1 << 18,
    HAS_PHYS_ADDR = 1 << 19,
    HAS_AUX = 1 << 20,
    HAS_CGROUP = 1 << 21,
    HAS_DATA_PAGE_SIZE = 1 << 22,
    HAS_CODE_PAGE_SIZE = 1 << 23,
    HAS_WEIGHT_STRUCT = 1 << 24,
    HAS_KNOWN = (1 << 25) - 1,
};

/// An attribute's `read_format`.
enum {
    READ_ENABLED = 1 << 0,
    READ_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

/// An attribute's `branch_sample_type`.
enum {
    BRANCH_CALL_STACK = 1 << 11,
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    BRANCH_ENTRY_SIZE = 24,
};

/// Entries of a call chain that are no addresses, as signed numbers.
enum chain_marker {
    MARKER_HYPERVISOR = -32,
    MARKER_KERNEL = -128,
    MARKER_USER = -512,
    MARKER_USER_DEFERRED = -640,
    MARKER_GUEST_KERNEL = -2176,
    MARKER_GUEST_USER = -2560,
    MARKER_LOWEST = -4095,
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_NAME = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_TOPOLOGY = 13,
    FEATURE_PMU_NAMES = 16,
    FEATURE_DIRECTORY = 24,
    FEATURE_SIMPLEPERF_INFO = 129,
};

/// The bytes that the 8-byte fields named by `bits` take.
static inline size_t size_of_fields(uint64_t bits) {
    size_t size = 0;
    for (; bits; bits &= bits - 1)
        size += 8;
    return size;
}

#include "record/features.h"

#include "base/file.h"
#include "base/monotonic.h"
#include "formats/perf/layout.h"
#include "pmu/topdown_events.h"
#include "record/bytes.h"
#include "record/kernel.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    FEATURE_COMPRESSION = 27,
    FEATURE_CLOCK = 29,
    LARGEST_UNPACKED = 1 << 20, ///< perf allocates this much for one compressed record.
};

void features_add_attr(struct strbuf *out, const struct plan *plan, size_t event) {
    struct perf_event_attr attr = plan->events.items[event].attr;
    // Under ptrace, too, threads share an id and each has totals of its own. This flag says so.
    attr.inherit = plan->method.follow != FOLLOW_CPUS;
    strbuf_add_bytes(out, &attr, ATTR_SIZE);
}

void features_add_ids(struct strbuf *out, const struct plan *plan, size_t event) {
    for (size_t slot = 0; slot < plan->slots.count; slot++)
        bytes_u64(out, plan_id(plan, event, slot));
}

static void describe_events(struct strbuf *out, const struct plan *plan) {
    bytes_u32(out, (uint32_t)plan->events.count);
    bytes_u32(out, ATTR_SIZE);
    for (size_t i = 0; i < plan->events.count; i++) {
        features_add_attr(out, plan, i);
        bytes_u32(out, (uint32_t)plan->slots.count);
        bytes_string(out, plan->events.items[i].spec.name);
        features_add_ids(out, plan, i);
    }
}

static struct weft_error *add_tracing_file(struct strbuf *out, const struct plan *plan,
                                           const char *folder, const char *name) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_printf(&path, "%s/events/%s/%s", plan->sysfs.tracefs, folder, name);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    TRY(file_read_all(strbuf_text(&path), 1 << 20, &text, &size));
    bytes_u64(out, size);
    strbuf_add_bytes(out, text, size);
    return NULL;
}

static struct weft_error *describe_tracepoints(struct strbuf *out, const struct plan *plan) {
    uint32_t count = 0;
    for (size_t i = 0; i < plan->events.count; i++)
        count += plan->events.items[i].spec.tracepoint != NULL;
    if (!count)
        return NULL;

    static const char magic[] = "\027\010\104tracing0.6";
    strbuf_add_bytes(out, magic, sizeof magic);
    strbuf_add_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    strbuf_add_char(out, sizeof(long));
    bytes_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
    static const char *const headers[] = {"header_page", "header_event"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        strbuf_add_bytes(out, headers[i], strlen(headers[i]) + 1);
        TRY(add_tracing_file(out, plan, ".", headers[i]));
    }
    bytes_u32(out, 0); // ftrace's own formats.
    bytes_u32(out, count);
    for (size_t i = 0; i < plan->events.count; i++) {
        const char *folder = plan->events.items[i].spec.tracepoint;
        if (!folder)
            continue;
        strbuf_add_bytes(out, folder, strcspn(folder, "/"));
        strbuf_add_char(out, '\0');
        bytes_u32(out, 1);
        TRY(add_tracing_file(out, plan, folder, "format"));
    }
    strbuf_repeat(out, '\0', 4 + 4 + 8); // No symbols, printk formats or command names.
    return NULL;
}

/// A value of the first CPU in /proc/cpuinfo, or "".
static struct sysfs_line cpu_field(const struct sysfs_line *info, const char *key) {
    struct sysfs_line value = {0};
    const char *line = strstr(info->text, key);
    const char *colon = line ? strstr(line, ": ") : NULL;
    if (colon)
        memcpy(value.text, colon + 2, strcspn(colon + 2, "\n"));
    return value;
}

static void describe_cpu(struct strbuf *contents) {
    struct sysfs_line info = sysfs_read("/proc/cpuinfo");
    if (*cpu_field(&info, "\nmodel name").text)
        bytes_string(&contents[FEATURE_CPU_NAME], cpu_field(&info, "\nmodel name").text);

    struct sysfs_line id = cpu_id_read("");
    if (*id.text)
        bytes_string(&contents[FEATURE_CPU_ID], id.text);
    bytes_u32(&contents[FEATURE_CPU_COUNT], (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
    bytes_u32(&contents[FEATURE_CPU_COUNT], (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
}

static struct sysfs_line topology_of(uint32_t cpu, const char *name) {
    return sysfs_read("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, name);
}

/// Each set of CPUs is listed once, for the first CPU in it.
static void add_cpu_sets(struct strbuf *out, uint32_t cpus, const char *name) {
    AUTO(strbuf_free) struct strbuf sets = {0};
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        struct sysfs_line set = topology_of(cpu, name);
        if (*set.text && strtoul(set.text, NULL, 10) == cpu) {
            bytes_string(&sets, set.text);
            count++;
        }
    }
    bytes_u32(out, count);
    strbuf_add_bytes(out, strbuf_text(&sets), sets.length);
    out->failed |= sets.failed;
}

/// Top-down needs to know whether SMT was on.
static void describe_topology(struct strbuf *out) {
    uint32_t cpus = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    add_cpu_sets(out, cpus, "core_siblings_list");
    add_cpu_sets(out, cpus, "thread_siblings_list");
    static const char *const ids[] = {"core_id", "physical_package_id"};
    for (uint32_t i = 0; i < cpus * COUNT_OF(ids); i++) {
        struct sysfs_line id = topology_of(i / COUNT_OF(ids), ids[i % COUNT_OF(ids)]);
        bytes_u32(out, *id.text ? (uint32_t)strtol(id.text, NULL, 10) : NO_ID);
    }
}

static void describe_machine(struct strbuf *contents, const struct sysfs *sysfs) {
    struct utsname system = {0};
    uname(&system);
    bytes_string(&contents[FEATURE_HOST], system.nodename);
    bytes_string(&contents[FEATURE_RELEASE], system.release);
    bytes_string(&contents[FEATURE_ARCHITECTURE], system.machine);
    describe_cpu(contents);
    describe_topology(&contents[FEATURE_TOPOLOGY]);

    if (sysfs->pmus.count)
        bytes_u32(&contents[FEATURE_PMU_NAMES], (uint32_t)sysfs->pmus.count);
    for (size_t i = 0; i < sysfs->pmus.count; i++) {
        bytes_u32(&contents[FEATURE_PMU_NAMES], sysfs->pmus.items[i].type);
        bytes_string(&contents[FEATURE_PMU_NAMES], sysfs->pmus.items[i].name);
    }

    struct timespec wall = {0};
    clock_gettime(CLOCK_REALTIME, &wall);
    bytes_u32(&contents[FEATURE_CLOCK], 1); // The version of this layout.
    bytes_u32(&contents[FEATURE_CLOCK], CLOCK_MONOTONIC);
    bytes_u64(&contents[FEATURE_CLOCK],
              (uint64_t)wall.tv_sec * 1000000000 + (uint64_t)wall.tv_nsec);
    bytes_u64(&contents[FEATURE_CLOCK], monotonic_ns());
}

static void describe_recorder(struct strbuf *contents, const struct record_options *options) {
    bytes_string(&contents[FEATURE_VERSION], "weft " WEFT_VERSION);
    uint32_t words = 0;
    while (options->command_line && options->command_line[words])
        words++;
    if (words)
        bytes_u32(&contents[FEATURE_COMMAND_LINE], words);
    for (uint32_t i = 0; i < words; i++)
        bytes_string(&contents[FEATURE_COMMAND_LINE], options->command_line[i]);

    const uint32_t zstd[] = {0, 1, 1, 0, LARGEST_UNPACKED}; // Version, kind, level, ratio, size.
    if (options->compress)
        strbuf_add_bytes(&contents[FEATURE_COMPRESSION], zstd, sizeof zstd);
}

struct weft_error *features_describe(struct features *features, const struct plan *plan) {
    struct strbuf *contents = features->contents;
    describe_machine(contents, &plan->sysfs);
    describe_recorder(contents, plan->options);
    describe_events(&contents[FEATURE_EVENT_NAMES], plan);
    TRY(describe_tracepoints(&contents[FEATURE_TRACING_DATA], plan));
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        TRY_ALLOC(!contents[i].failed);
    return NULL;
}

void features_free(struct features *features) {
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        strbuf_free(&features->contents[i]);
}

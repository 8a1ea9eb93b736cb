#include "record/sites.h"

#include "base/file.h"
#include "base/monotonic.h"
#include "record/kernel.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    CPU_RING_SIZE = 4 << 20,
    ALL_CPU_RINGS_SIZE = 128 << 20,
    THREAD_RING_SIZE = 512 << 10,
    USER_THREAD_RING_SIZE = 64 << 10, ///< An ordinary user may lock little memory.
    EXIT_RING_SIZE = 128 << 10,
    SHARED_EXIT_RING_SIZE = 16 << 10, ///< When each thread of a running process has some.
    SMALLEST_RING_SIZE = 16 << 10,
    DWARF_FACTOR = 4,
};

// Rings ------------------------------------------------------------------------------------------

static size_t wanted_ring_size(const struct plan *plan) {
    size_t size = CPU_RING_SIZE;
    if (plan->options->buffer_bytes) {
        for (size = SMALLEST_RING_SIZE; size < plan->options->buffer_bytes;)
            size *= 2;
        return size;
    }
    if (plan->method.follow == FOLLOW_PTRACE)
        size = plan->method.user_only ? USER_THREAD_RING_SIZE : THREAD_RING_SIZE;
    while (size > THREAD_RING_SIZE && size * plan->slots.count > ALL_CPU_RINGS_SIZE)
        size /= 2;
    return plan->options->call_graph == CALL_GRAPH_DWARF ? size * DWARF_FACTOR : size;
}

static void wake_early(struct perf_event_attr *attr, size_t ring_size) {
    attr->watermark = true;
    attr->wakeup_watermark = (uint32_t)(ring_size / 4);
}

/// Edges only, because the event of a thread that has exited stays ready for ever.
static bool map_and_watch(const struct sites *sites, struct ring *ring, int fd, size_t size) {
    struct epoll_event watch = {.events = EPOLLIN | EPOLLET, .data.fd = -1};
    return ring_map(ring, fd, size) && epoll_ctl(sites->epoll, EPOLL_CTL_ADD, fd, &watch) == 0;
}

static void close_cpu_rings(struct sites *sites) {
    for (; sites->cpu_rings.count; sites->cpu_rings.count--) {
        struct cpu_ring *last = &sites->cpu_rings.items[sites->cpu_rings.count - 1];
        ring_unmap(&last->ring);
        fd_cleanup(&last->fd);
    }
}

/// Sets `*shortage` to an errno if a ring could not be mapped.
static struct weft_error *open_cpu_rings(struct sites *sites, int *shortage) {
    const struct plan *plan = sites->plan;
    struct perf_event_attr attr = plan_fixed_event(plan, ROLE_EXIT_READER).attr;
    attr.inherit = attr.inherit_stat = false;
    attr.disabled = true;
    wake_early(&attr, sites->ring_size);
    TRY_ALLOC(vec_reserve(&sites->cpu_rings, plan->slots.count));
    *shortage = 0;
    for (size_t slot = 0; slot < plan->slots.count && !*shortage; slot++) {
        int fd = event_open(&attr, 0, plan->slots.items[slot].cpu, -1);
        if (fd < 0)
            return host_refusal(&plan->host, errno, method_reach(plan->method), "record");
        struct cpu_ring *added = &sites->cpu_rings.items[sites->cpu_rings.count++];
        *added = (struct cpu_ring){.fd = fd};
        if (!map_and_watch(sites, &added->ring, fd, sites->ring_size))
            *shortage = errno;
    }
    return NULL;
}

struct weft_error *sites_create(struct sites *sites, struct stream *stream, int epoll) {
    const struct plan *plan = stream->plan;
    *sites = (struct sites){plan, stream, epoll, wanted_ring_size(plan)};
    TRY_ALLOC(sites->totals = array_new(plan->events.count, sizeof *sites->totals));
    // An ordinary user's locked memory is limited, and the exit readers' rings need some too. So
    // the size is then half of one that fits.
    bool leaves_room = geteuid() == 0 || plan->method.follow == FOLLOW_CPUS;
    while (plan->method.follow != FOLLOW_PTRACE) {
        int shortage = 0;
        TRY(open_cpu_rings(sites, &shortage));
        if (!shortage && leaves_room)
            break;
        leaves_room |= !shortage;
        if (shortage && sites->ring_size <= SMALLEST_RING_SIZE)
            return host_no_locked_memory(shortage, "map a buffer for each CPU");
        close_cpu_rings(sites);
        sites->ring_size /= 2;
    }
    return NULL;
}

/// Halves the size for as long as locked memory is short.
static struct weft_error *map_own_ring(struct sites *sites, struct ring *ring, int fd,
                                       size_t size) {
    for (; !map_and_watch(sites, ring, fd, size); size /= 2) {
        if (ring->control || size <= SMALLEST_RING_SIZE / 4)
            return host_no_locked_memory(errno, "map a thread's buffer");
    }
    return NULL;
}

// Opening ----------------------------------------------------------------------------------------

static int *fds_of(const struct sites *sites, const struct site *site, size_t slot) {
    return site->fds + slot * sites->plan->events.count;
}

static int leader_of(const struct sites *sites, const struct site *site, size_t slot) {
    const int *fds = fds_of(sites, site, slot);
    for (size_t i = 0; role_is_in_group(sites->plan->events.items[i].role); i++) {
        if (fds[i] >= 0)
            return fds[i];
    }
    return -1;
}

static size_t exit_ring_size(const struct plan *plan) {
    return plan->options->pids ? SHARED_EXIT_RING_SIZE : EXIT_RING_SIZE;
}

/// Sets `*gone` if the thread is.
static struct weft_error *open_slot(struct sites *sites, struct site *site, size_t slot,
                                    bool on_exec, bool *gone) {
    const struct plan *plan = sites->plan;
    for (size_t i = 0; i < plan->events.count && !*gone; i++) {
        const struct planned_event *event = &plan->events.items[i];
        if (!plan_opens(plan, i, slot))
            continue;
        bool in_group = role_is_in_group(event->role);
        int leader = in_group ? leader_of(sites, site, slot) : -1;
        struct perf_event_attr attr = event->attr;
        attr.disabled = leader < 0;
        attr.enable_on_exec = leader < 0 && on_exec;
        attr.pinned = leader < 0 && in_group; // Or else it takes turns, and misses switches.
        wake_early(&attr,
                   event->role == ROLE_EXIT_READER ? exit_ring_size(plan) : sites->ring_size);

        int fd = event_open(&attr, site->tid, plan->slots.items[slot].cpu, leader);
        fds_of(sites, site, slot)[i] = fd;
        *gone = fd < 0 && errno == ESRCH;
        if (fd >= 0) {
            TRY(stream_add_event(sites->stream, fd, plan_id(plan, i, slot)));
        } else if (!*gone) {
            int refusal = errno;
            char what[128];
            snprintf(what, sizeof what, "open the event '%.100s'", event->spec.name);
            return host_refusal(&plan->host, refusal, method_reach(plan->method), what);
        }
    }
    return NULL;
}

/// An exiting thread writes to the exit readers of all CPUs, and a ring takes only one writing
/// CPU at a time. So an exit reader must not share the ring of the other events.
static struct weft_error *connect_slot(struct sites *sites, struct site *site, size_t slot) {
    const struct plan *plan = sites->plan;
    int output = sites->cpu_rings.count ? sites->cpu_rings.items[slot].fd
                                        : site->fds[plan->events.count - 1];
    if (!sites->cpu_rings.count && slot == 0)
        TRY(map_own_ring(sites, &site->rings[0], output, sites->ring_size));
    for (size_t i = 0; i < plan->events.count; i++) {
        int fd = fds_of(sites, site, slot)[i];
        if (fd < 0 || fd == output)
            continue;
        if (plan->events.items[i].role == ROLE_EXIT_READER)
            TRY(map_own_ring(sites, &site->rings[slot], fd, exit_ring_size(plan)));
        else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output) != 0)
            return error_system(errno, NULL, "connect an event to its buffer");
    }
    return NULL;
}

static void remove_site(struct sites *sites, struct site *site) {
    const struct plan *plan = sites->plan;
    for (size_t i = 0; site->rings && i < plan->slots.count; i++)
        ring_unmap(&site->rings[i]);
    for (size_t i = plan->slots.count * plan->events.count; site->fds && i-- > 0;)
        fd_cleanup(&site->fds[i]);
    free(site->rings);
    free(site->fds);
    *site = sites->list.items[--sites->list.count];
}

static struct weft_error *open_site(struct sites *sites, struct site *site, bool on_exec,
                                    bool *gone) {
    size_t slots = sites->plan->slots.count;
    size_t fds = slots * sites->plan->events.count;
    TRY_ALLOC(site->fds = array_new(fds, sizeof *site->fds));
    memset(site->fds, -1, fds * sizeof *site->fds);
    TRY_ALLOC(site->rings = array_new(slots, sizeof *site->rings));
    for (size_t slot = 0; slot < slots && !*gone; slot++)
        TRY(open_slot(sites, site, slot, on_exec, gone));
    for (size_t slot = 0; slot < slots && !*gone; slot++)
        TRY(connect_slot(sites, site, slot));
    return NULL;
}

struct weft_error *sites_add(struct sites *sites, pid_t pid, pid_t tid, bool on_exec) {
    TRY_ALLOC(vec_push(&sites->list, (struct site){pid, tid}));
    struct site *site = &sites->list.items[sites->list.count - 1];
    bool gone = false;
    struct weft_error *err = open_site(sites, site, on_exec, &gone);
    // Recent kernels refuse to map or connect the events of a thread that has exited meanwhile.
    if (err && tid > 0 && kill(tid, 0) != 0 && errno == ESRCH) {
        error_destroy(TAKE(err));
        gone = true;
    }
    if (err || gone)
        remove_site(sites, site);
    return err;
}

struct site *sites_find(const struct sites *sites, pid_t tid) {
    for (size_t i = sites->list.count; i-- > 0;) {
        if (sites->list.items[i].tid == tid)
            return &sites->list.items[i];
    }
    return NULL;
}

// Running and ending -----------------------------------------------------------------------------

/// The tracker is first, so that nothing is counted in an execution that has no records.
static void control(const struct sites *sites, const struct site *site, unsigned long request) {
    const struct plan *plan = sites->plan;
    for (size_t slot = 0; slot < plan->slots.count; slot++) {
        const int *fds = fds_of(sites, site, slot);
        int leader = leader_of(sites, site, slot);
        for (size_t i = plan->events.count; i-- > 0;) {
            if (fds[i] >= 0 && (fds[i] == leader || !role_is_in_group(plan->events.items[i].role)))
                ioctl(fds[i], request, 0);
        }
    }
}

void sites_enable(const struct sites *sites, size_t first) {
    for (size_t i = first; i < sites->list.count; i++)
        control(sites, &sites->list.items[i], PERF_EVENT_IOC_ENABLE);
}

static void drain_site(struct sites *sites, struct site *site) {
    for (size_t slot = 0; slot < sites->plan->slots.count; slot++)
        stream_drain(sites->stream, &site->rings[slot]);
}

void sites_drain(struct sites *sites) {
    for (size_t i = 0; i < sites->cpu_rings.count; i++)
        stream_drain(sites->stream, &sites->cpu_rings.items[i].ring);
    for (size_t i = 0; i < sites->list.count; i++)
        drain_site(sites, &sites->list.items[i]);
}

/// Records the sum of one slot's group over `count` sites, for the thread `tid` or for all.
static struct weft_error *record_values(struct sites *sites, const struct site *first, size_t count,
                                        size_t slot, pid_t tid) {
    const struct plan *plan = sites->plan;
    size_t size = sizeof(struct group_values) + plan->events.count * 2 * sizeof(uint64_t);
    AUTO_FREE struct group_values *sum = calloc(1, size);
    AUTO_FREE struct group_values *part = calloc(1, size);
    TRY_ALLOC(sum && part);
    for (const struct site *site = first; site < first + count; site++) {
        if (read(leader_of(sites, site, slot), part, size) <= 0) {
            sites->lost_the_pmu = true;
            return NULL;
        }
        sum->count = part->count;
        sum->enabled += part->enabled;
        sum->running += part->running;
        for (size_t i = 0; i < part->count; i++) {
            sum->members[i].id = part->members[i].id;
            sum->members[i].value += part->members[i].value;
        }
    }
    if (sum->count)
        stream_add_values(sites->stream, tid < 0 ? -1 : first->pid, tid, first->has_lost_tid, sum);
    for (size_t i = 0; i < sum->count; i++)
        sites->totals[plan_event_of(plan, sum->members[i].id) - plan->events.items] +=
            sum->members[i].value;
    return NULL;
}

struct weft_error *sites_finish_thread(struct sites *sites, struct site *site) {
    drain_site(sites, site);
    for (size_t slot = 0; slot < sites->plan->slots.count; slot++)
        TRY(record_values(sites, site, 1, slot, site->tid));
    remove_site(sites, site);
    return NULL;
}

void sites_discard(struct sites *sites) {
    while (sites->list.count)
        remove_site(sites, &sites->list.items[sites->list.count - 1]);
}

struct weft_error *sites_finish(struct sites *sites) {
    const struct plan *plan = sites->plan;
    sites->stream->until = monotonic_ns();
    for (size_t i = 0; i < sites->list.count; i++)
        control(sites, &sites->list.items[i], PERF_EVENT_IOC_DISABLE);
    sites_drain(sites);

    if (plan->method.follow == FOLLOW_PTRACE) {
        while (sites->list.count)
            TRY(sites_finish_thread(sites, &sites->list.items[sites->list.count - 1]));
    }
    for (size_t slot = 0; slot < plan->slots.count && sites->list.count; slot++)
        TRY(record_values(sites, sites->list.items, sites->list.count, slot, -1));
    for (size_t i = 0; i < plan->events.count; i++) {
        if (plan->events.items[i].role == ROLE_SWITCH && plan->method.follow != FOLLOW_CPUS)
            stream_check_switches(sites->stream, sites->totals[i]);
    }
    sites_discard(sites);
    return NULL;
}

void sites_free(struct sites *sites) {
    sites_discard(sites);
    close_cpu_rings(sites);
    vec_free(&sites->list);
    vec_free(&sites->cpu_rings);
    free(TAKE(sites->totals));
}

#include "record/record.h"

#include "base/file.h"
#include "base/monotonic.h"
#include "record/attach.h"
#include "record/existing.h"
#include "record/kernel.h"
#include "record/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NS_PER_MS = 1000000,
    /// Rings are drained this often even if they are not full, so that the files of short-lived
    /// processes can still be reached.
    DRAIN_NS = 100 * NS_PER_MS,
    COMMIT_NS = 900 * NS_PER_MS,
    LARGEST_BUFFER = 1 << 30,
    LARGEST_STACK = 65528,
};

struct recorder {
    const struct record_options *options;
    struct record_result *result;
    struct surroundings surroundings;
    struct plan plan;
    struct processes processes;
    struct stream stream;
    int epoll;
    struct sites sites;
    struct child child;
    struct tracer tracer;

    bool is_published; ///< The file has its name.
    bool timed_out;
    struct weft_error *error; ///< Of the recording thread.
};

const char *record_mode_name(enum record_mode mode) {
    static const char *const names[] = {"auto", "inherit", "ptrace", "user", "cpus"};
    return names[mode];
}

void record_warn(const struct record_options *options, struct weft_error *warning) {
    if (options->warn)
        options->warn(options->warn_context, warning);
    error_destroy(warning);
}

void record_result_free(struct record_result *result) {
    vec_free(&result->totals);
    arena_free(&result->arena);
}

static bool records_command(const struct record_options *options) {
    return !options->pids && !options->all_cpus && !options->cpus;
}

static struct weft_error *check_options(const struct record_options *options) {
    bool whole_cpus = options->all_cpus || options->cpus;
    if (records_command(options) && !options->command)
        return error_usage("name a command after '--', or give -p PID or -a",
                           "there is nothing to record");
    if (whole_cpus && options->pids)
        return error_usage("give one of them", "-p records processes, and -a and -C whole CPUs");
    if (whole_cpus && options->mode != RECORD_AUTO)
        return error_usage("leave --mode out", "whole CPUs are recorded in only one way");
    if (options->frequency && options->period)
        return error_usage("give one of them, or give each event its own: -e 'cycles/period=1000/'",
                           "-F and -c both say how often to sample");
    if (options->buffer_bytes > LARGEST_BUFFER)
        return error_usage(NULL, "a buffer holds at most %d bytes", LARGEST_BUFFER);
    if (options->stack_bytes > LARGEST_STACK || options->stack_bytes % 8)
        return error_usage(NULL, "the bytes of stack to copy are a multiple of 8, up to %d",
                           LARGEST_STACK);
    return NULL;
}

// Starting ---------------------------------------------------------------------------------------

/// Opens the events that the command will have from its exec on.
static struct weft_error *prepare_command(struct recorder *r) {
    // Opened on this thread, which never execs, the events are inherited even by the command.
    // Only an inherited event is read at its thread's exit.
    if (r->plan.method.follow == FOLLOW_INHERIT)
        TRY(sites_add(&r->sites, getpid(), gettid(), true));
    TRY(child_fork(&r->child, r->options->command, &r->surroundings));
    if (r->plan.method.follow == FOLLOW_PTRACE) {
        TRY(tracer_seize(r->child.pid));
        TRY(sites_add(&r->sites, r->child.pid, r->child.pid, true));
    }
    stream_add_index(&r->stream, r->child.pid);
    return NULL;
}

static struct weft_error *start_running_targets(struct recorder *r) {
    if (r->options->command)
        TRY(child_fork(&r->child, r->options->command, &r->surroundings));
    TRY(r->options->pids ? processes_attach(&r->processes, &r->sites)
                         : sites_add(&r->sites, -1, -1, false));
    sites_enable(&r->sites, 0);
    r->stream.since = monotonic_ns();

    stream_add_index(&r->stream, r->options->pids ? r->processes.pids.items[0] : -1);
    for (size_t i = 0; i < r->processes.pids.count; i++)
        TRY(existing_add_process(&r->stream, r->processes.pids.items[i]));
    return r->options->pids ? NULL : existing_add_all_processes(&r->stream);
}

static struct weft_error *serve_children(struct recorder *r, bool *more) {
    *more = false;
    if (r->plan.method.follow == FOLLOW_PTRACE)
        return tracer_serve(&r->tracer, more);
    child_check(&r->child);
    return NULL;
}

static struct weft_error *start_command(struct recorder *r) {
    child_release(&r->child);
    int *failure = &r->result->start_failure;
    // A tracee stops inside its exec, and must be resumed before that can end.
    for (bool more = false; !child_has_started(&r->child, failure);) {
        struct pollfd fds[] = {{r->child.line, POLLIN}, {r->surroundings.signals, POLLIN}};
        poll(fds, COUNT_OF(fds), more ? 0 : -1);
        child_relay_signals(&r->child, r->surroundings.signals);
        TRY(serve_children(r, &more));
    }
    return *failure ? error_system(*failure, r->options->command[0], "start the command") : NULL;
}

static struct weft_error *start(struct recorder *r) {
    const struct record_options *options = r->options;
    TRY(plan_make(&r->plan, options, &kernel_prober, ""));
    r->result->mode = plan_mode(&r->plan);
    if (options->pids)
        TRY(processes_parse(&r->processes, &r->plan.host, options->pids));
    r->epoll = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event watch = {.events = EPOLLIN, .data.fd = r->surroundings.signals};
    if (r->epoll < 0 || epoll_ctl(r->epoll, EPOLL_CTL_ADD, watch.data.fd, &watch) != 0)
        return error_system(errno, NULL, "watch for signals");

    TRY(stream_open(&r->stream, &r->plan));
    TRY(sites_create(&r->sites, &r->stream, r->epoll));
    if (!r->plan.method.user_only)
        existing_add_kernel(&r->stream);
    TRY(records_command(options) ? prepare_command(r) : start_running_targets(r));
    // Each thread's exit wakes the tracer. Before Linux 6.2, preempting the thread then would
    // split its last execution.
    if (r->plan.method.follow == FOLLOW_PTRACE && sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    if (options->command)
        TRY(start_command(r));
    TRY(writer_publish(&r->stream.writer));
    r->is_published = true;

    sites_drain(&r->sites);
    if (records_command(options))
        stream_start_command(&r->stream);
    stream_end_round(&r->stream);
    return NULL;
}

// Recording --------------------------------------------------------------------------------------

/// Returns whether a ring is filling.
static bool wait_for_news(const struct recorder *r, uint64_t until) {
    uint64_t now = monotonic_ns();
    int timeout = until > now ? (int)((until - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
    struct epoll_event ready[64];
    bool is_filling = false;
    for (int i = epoll_wait(r->epoll, ready, COUNT_OF(ready), timeout); i-- > 0;)
        is_filling |= ready[i].data.fd < 0 && !(ready[i].events & EPOLLHUP);
    return is_filling;
}

static struct weft_error *keep_recording(struct recorder *r) {
    uint64_t now = monotonic_ns();
    uint64_t deadline = r->options->duration_ns ? add_known(now, r->options->duration_ns) : UNKNOWN;
    uint64_t next_drain = now + DRAIN_NS;
    uint64_t next_commit = now + COMMIT_NS;
    for (bool more = true; !r->child.has_ended && !r->timed_out;) {
        bool is_filling = wait_for_news(r, more ? 0 : MIN(next_drain, deadline));
        // With a command, it is for the command to end, or not.
        if (child_relay_signals(&r->child, r->surroundings.signals) && !r->child.pid)
            break;
        TRY(serve_children(r, &more));
        now = monotonic_ns();
        r->timed_out = now >= deadline && !r->child.has_ended;
        if (!is_filling && now < next_drain)
            continue;

        sites_drain(&r->sites);
        stream_end_round(&r->stream);
        TRY_ALLOC(!r->stream.out_of_memory);
        if (now >= next_commit || r->stream.writer.failure) {
            TRY(writer_commit(&r->stream.writer, NULL));
            next_commit = now + COMMIT_NS;
        }
        if (now >= next_drain) {
            next_drain = now + DRAIN_NS;
            if (r->options->pids && !processes_live(&r->processes))
                break;
        }
    }
    return NULL;
}

// Finishing --------------------------------------------------------------------------------------

static void warn_of_gaps(const struct recorder *r) {
    if (r->tracer.missed)
        record_warn(r->options,
                    error_create(WEFT_ERROR_INEXACT,
                                 &(struct error_context){.remedy = r->tracer.refusal->remedy},
                                 "%" PRIu64 " threads were not recorded: %s", r->tracer.missed,
                                 r->tracer.refusal->cause));
    if (r->sites.lost_the_pmu)
        record_warn(
            r->options,
            error_create(WEFT_ERROR_INEXACT,
                         &(struct error_context){.remedy = "stop it, or use fewer counters"},
                         "another user of the PMU pushed the counters off it, so some "
                         "executions have no counts"));
    if (r->stream.lost)
        record_warn(r->options,
                    error_create(WEFT_ERROR_INEXACT,
                                 &(struct error_context){.remedy = "raise --buffer, or lower -F"},
                                 "%" PRIu64 " records came faster than they could be written",
                                 r->stream.lost));
}

static struct weft_error *report_totals(const struct recorder *r) {
    struct record_result *result = r->result;
    for (size_t i = 0; r->plan.events.items[i].role == ROLE_COUNTER; i++) {
        const char *name = r->plan.events.items[i].spec.name;
        struct record_total total = {arena_copy(&result->arena, name, strlen(name)),
                                     r->sites.lost_the_pmu ? UNKNOWN : r->sites.totals[i]};
        TRY_ALLOC(total.name && vec_push(&result->totals, total));
    }
    return NULL;
}

static struct weft_error *finish(struct recorder *r) {
    TRY(sites_finish(&r->sites));
    TRY_ALLOC(!r->stream.out_of_memory);
    // Which files a copied stack goes through shows only when it is unwound.
    AUTO(strbuf_free) struct strbuf build_ids = {0};
    TRY(modules_list_sampled(&r->stream.modules, r->options->call_graph == CALL_GRAPH_DWARF,
                             &build_ids));
    TRY(writer_commit(&r->stream.writer, &build_ids));
    stream_summarize(&r->stream, r->result);
    warn_of_gaps(r);
    return report_totals(r);
}

/// When this thread exits, the kernel lets go of whatever it traces, in whatever state.
static void *recording_thread(void *recorder) {
    struct recorder *r = recorder;
    r->error = start(r);
    if (!r->error)
        r->error = keep_recording(r);
    if (!r->error)
        r->error = finish(r);
    sites_free(&r->sites);
    return NULL;
}

static void fill_cache(const struct recorder *r) {
    AUTO(error_cleanup) struct weft_error *err = modules_cache_sampled(&r->stream.modules);
    if (!err)
        return;
    struct error_context context = {
        .file = err->file,
        .remedy = "to keep names after a rebuild, set PERF_BUILDID_DIR to a folder of yours"};
    record_warn(r->options, error_create(err->code, &context, "%s", err->cause));
}

/// A failure of the recorder's is no reason to end a command that has begun its work.
static void await_command(struct recorder *r) {
    struct child *child = &r->child;
    child_check(child);
    bool is_running = child->pid && !child->has_ended;
    if (is_running && r->error && r->is_published)
        record_warn(r->options, error_create(WEFT_ERROR_INEXACT, NULL,
                                             "the recording has stopped, and the command goes on"));
    // Its time is up, or it only stood for the length of processes that have ended.
    bool is_ended = is_running && !r->error;
    if (is_ended) {
        kill(child->pid, SIGTERM);
        kill(child->pid, SIGCONT); // One that is stopped would never get to it.
    }
    child_wait(child, r->surroundings.signals);
    if (!is_ended || !WIFSIGNALED(child->wait_status) || WTERMSIG(child->wait_status) != SIGTERM)
        r->result->wait_status = child->wait_status;
}

static void recorder_free(struct recorder *r) {
    tracer_free(&r->tracer);
    fd_cleanup(&r->epoll);
    stream_close(&r->stream);
    vec_free(&r->processes.pids);
    plan_free(&r->plan);
    surroundings_restore(&r->surroundings);
}

struct weft_error *record_run(const struct record_options *options, struct record_result *result) {
    *result = (struct record_result){0};
    TRY(check_options(options));
    AUTO(recorder_free)
    struct recorder r = {.options = options, .result = result, .epoll = -1, .child.line = -1};
    r.tracer = (struct tracer){.sites = &r.sites, .child = &r.child};
    TRY(surroundings_take_over(&r.surroundings));

    pthread_t thread;
    int failure = pthread_create(&thread, NULL, recording_thread, &r);
    if (failure)
        return error_system(failure, NULL, "start a thread");
    pthread_join(thread, NULL);
    if (!r.error && !options->no_cache)
        fill_cache(&r);
    await_command(&r);
    return r.error;
}

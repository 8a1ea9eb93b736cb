/// Schedules the threads' runs over the CPUs.
#include "support/pt_writer_state.h"
#include "support/test.h"

enum {
    INSTRUCTION_TICKS = 2,
    SWITCH_TICKS = 2 * PTW_SWITCH_NS,
    IDLE_TICKS = 200,
};

static struct ptw *newest;

static void free_writers(void) {
    while (newest) {
        struct ptw *w = newest;
        newest = w->older;
        for (size_t i = 0; i < w->thread_count; i++)
            vec_free(&w->threads[i].truth);
        for (size_t i = 0; i < w->stream_count; i++) {
            strbuf_free(&w->streams[i].bytes);
            vec_free(&w->streams[i].ends);
        }
        vec_free(&w->switches);
        free(w);
    }
}

struct ptw *ptw_create(struct ptw_options options) {
#ifndef WEFT_HAVE_ZYDIS
    skip_because("decoding Intel PT takes Zydis");
#endif
    if (!newest)
        assert_int_equal(atexit(free_writers), 0);
    struct ptw *w = calloc(1, sizeof *w);
    if (!w)
        abort();
    w->older = newest;
    newest = w;

    options.tsc |= options.per_cpu || options.mtc || options.cyc;
    options.psb_period = options.psb_period ? options.psb_period : 2048;
    w->options = options;
    for (size_t i = 0; i < PW_CPUS; i++)
        w->cpu_free_tsc[i] = PTW_FIRST_TSC;
    return w;
}

void ptw_thread(struct ptw *w, int32_t pid, int32_t tid, const struct ptw_run *run) {
    assert_true(w->thread_count < COUNT_OF(w->threads));
    w->threads[w->thread_count++] = (struct ptw_thread){.pid = pid, .tid = tid, .run = run};
}

static struct ptw_thread *find_thread(struct ptw *w, int32_t tid) {
    for (size_t i = 0; i < w->thread_count; i++)
        if (w->threads[i].tid == tid)
            return &w->threads[i];
    return NULL;
}

static struct ptw_thread *known_thread(struct ptw *w, int32_t tid) {
    struct ptw_thread *thread = find_thread(w, tid);
    if (!thread)
        abort();
    return thread;
}

static struct ptw_stream *stream_of(struct ptw *w, uint32_t id) {
    for (size_t i = 0; i < w->stream_count; i++)
        if (w->streams[i].id == id)
            return &w->streams[i];
    assert_true(w->stream_count < COUNT_OF(w->streams));
    w->streams[w->stream_count] = (struct ptw_stream){.id = id, .options = &w->options};
    return &w->streams[w->stream_count++];
}

static uint64_t next_address(const struct ptw_thread *thread) {
    return thread->done < thread->run->count ? thread->run->steps[thread->done].address : 0;
}

static void lose_steps(struct ptw_thread *thread, struct ptw_stream *s) {
    size_t lost = thread->overflow_lost;
    assert_true(lost < thread->run->count - thread->done);
    thread->done += lost;
    thread->overflow_lost = 0;
    s->tsc += lost * INSTRUCTION_TICKS;
    ptw_stream_overflow(s, next_address(thread));
}

static void trace_steps(struct ptw_thread *thread, struct ptw_stream *s, uint32_t cpu,
                        size_t count) {
    const struct ptw_run *run = thread->run;
    size_t period = s->options->interrupt_every;
    for (size_t i = 0; i < count && thread->done < run->count; i++) {
        if (period && thread->done % period == period - 1)
            ptw_stream_interrupt(s, next_address(thread));
        const struct ptw_step *step = &run->steps[thread->done++];
        assert_true(vec_push(&thread->truth, (struct ptw_instruction){step->address, s->tsc, cpu}));
        bool packet = ptw_stream_step(s, step, next_address(thread), run->bits);
        ptw_stream_wait(s, s->tsc + INSTRUCTION_TICKS);
        // Anywhere else, no decoder could tell how far the program had come.
        if (packet && s->enabled && thread->overflow_lost && thread->done > thread->overflow_at)
            lose_steps(thread, s);
    }
    ptw_stream_interrupt(s, next_address(thread));
}

/// Returns the time of the switch-out.
static uint64_t trace_execution(struct ptw *w, struct ptw_thread *thread, uint32_t cpu,
                                uint64_t start, size_t count) {
    struct ptw_stream *s = stream_of(w, w->options.per_cpu ? cpu : (uint32_t)thread->tid);
    ptw_stream_wait(s, start + SWITCH_TICKS);
    if (!s->ends.count || w->options.psb_at_switch)
        ptw_stream_sync(s, 0, thread->run->bits);
    trace_steps(thread, s, cpu, count);
    return thread->free_tsc = s->tsc + SWITCH_TICKS;
}

void ptw_execute(struct ptw *w, int32_t tid, uint32_t cpu, size_t count) {
    assert_true(cpu < PW_CPUS);
    struct ptw_thread *thread = find_thread(w, tid);
    struct ptw_switch change = {.cpu = cpu, .pid = thread ? thread->pid : tid, .tid = tid};
    change.tsc = MAX(w->cpu_free_tsc[cpu], thread ? thread->free_tsc : 0) + IDLE_TICKS;
    assert_true(vec_push(&w->switches, change));

    change.out = true;
    change.tsc = thread ? trace_execution(w, thread, cpu, change.tsc, count)
                        : change.tsc + count * INSTRUCTION_TICKS + 2 * SWITCH_TICKS;
    assert_true(vec_push(&w->switches, change));
    w->cpu_free_tsc[cpu] = change.tsc;
}

void ptw_overflow(struct ptw *w, int32_t tid, size_t at, size_t lost) {
    struct ptw_thread *thread = known_thread(w, tid);
    thread->overflow_at = at;
    thread->overflow_lost = lost;
}

struct ptw_truth ptw_truth(struct ptw *w, int32_t tid) {
    const struct ptw_thread *thread = known_thread(w, tid);
    return (struct ptw_truth){thread->truth.items, thread->truth.count};
}

struct pw_bytes ptw_packets(struct ptw *w, uint32_t id) {
    const struct strbuf *bytes = &stream_of(w, id)->bytes;
    return (struct pw_bytes){bytes->data, bytes->length};
}

void ptw_append(struct ptw *w, uint32_t id, struct pw_bytes bytes) {
    strbuf_add_bytes(&stream_of(w, id)->bytes, bytes.data, bytes.size);
}

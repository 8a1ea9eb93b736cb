/// The calls of an Intel PT trace, as slices on a lane of each thread.
#include "analysis/call_walk.h"
#include "export/perfetto/writer.h"

struct call_writer {
    struct perfetto *p;
    struct traced_threads threads;
    struct traced_code code;
    VEC(uint32_t) names; ///< By scope; 0 until it is needed.
    uint32_t instructions_key;
    uint64_t track, time;
};

static void call_writer_free(struct call_writer *w) {
    traced_threads_free(&w->threads);
    traced_code_free(&w->code);
    vec_free(&w->names);
}

/// Slices must nest, so time never goes back, and stands still where it is unknown.
static uint64_t advance(struct call_writer *w, uint64_t time) {
    w->p->timeline.lacks_times |= time == UNKNOWN;
    return w->time = time == UNKNOWN ? w->time : MAX(w->time, time);
}

static struct weft_error *begin_call(void *context, const struct traced_call *call) {
    struct call_writer *w = context;
    TRY_ALLOC(vec_extend(&w->names, w->code.scopes.count));
    uint32_t *name = &w->names.items[call->scope];
    const struct scope *scope = &w->code.scopes.items[call->scope];
    if (!*name)
        *name = names_of_code(&w->p->names, scope->name,
                              module_name(&w->p->trace->code, scope->module));
    const struct pt_thread *thread = pt_thread_at(w->p->trace, call->index);
    if (!w->track)
        w->track = perfetto_thread_lane(w->p, thread->thread, "calls");
    perfetto_begin(w->p, w->track, advance(w, call->time), *name);
    return outstream_step(&w->p->stream, call->first_id, thread->items);
}

static struct weft_error *end_call(void *context, const struct traced_call *call) {
    struct call_writer *w = context;
    struct perfetto_packet marks =
        perfetto_open_event(w->p, PERFETTO_END, w->track, advance(w, call->time), 0);
    perfetto_add_argument(w->p, w->instructions_key, cell_uint(call->instructions));
    perfetto_close(w->p, marks);
    return NULL;
}

struct weft_error *perfetto_write_calls(struct perfetto *p) {
    if (!pt_thread_at(p->trace, 0))
        return NULL;
    if (!p->trace->pt.conversion.mult)
        return warnings_add(
            &p->job->warnings,
            error_create(WEFT_ERROR_NO_DATA,
                         &(struct error_context){.remedy = "'weft calls' lists them"},
                         "the traced calls are left out, since the trace has no clock"));
    AUTO(call_writer_free) struct call_writer w = {p, .code = traced_code_of(p->trace)};
    TRY(traced_threads_init(&w.threads, p->trace, p->job->options));
    w.instructions_key = names_add(&p->names, "instructions");
    struct call_visitor visitor = {begin_call, end_call, .context = &w, .wants_times = true};
    for (size_t i = 0; i < w.threads.indexes.count; i++) {
        w.track = 0;
        w.time = p->timeline.start;
        TRY(call_walk(&w.threads, w.threads.indexes.items[i], &w.code, &visitor));
    }
    return NULL;
}

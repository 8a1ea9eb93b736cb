/// Samples as Perfetto's own profiler writes them: a sequence for each event, in which a sample
/// has its CPU's running total of the weights.
#include "export/perfetto/writer.h"
#include "export/walk.h"
#include "symbols/build_id.h"

struct sampler {
    struct perfetto *p;
    struct sample_walk walk;
    struct steps steps;
    struct map cpus;      ///< Numbers them.
    VEC(uint64_t) totals; ///< By that number.
    uint32_t *first;      ///< By event: its first selected sample, or NO_ID.
    uint32_t *next;       ///< By sample: the next of the same event.
    size_t count;         ///< Of the selected samples.
};

static void sampler_free(struct sampler *s) {
    sample_walk_free(&s->walk);
    steps_free(&s->steps);
    map_free(&s->cpus);
    vec_free(&s->totals);
    free(s->first);
    free(s->next);
}

/// What an id of the model is interned as. NO_ID has an entry too, and none may be 0.
static uint64_t entry_of(uint32_t id) {
    return id == NO_ID ? 1 : (uint64_t)id + 2;
}

/// Code that is in no module gets a mapping too.
static uint64_t intern_mapping(struct perfetto *p, uint32_t id) {
    uint64_t mapping = entry_of(id);
    if (!perfetto_is_new(p, INTERNED_MAPPINGS, mapping))
        return mapping;
    const struct module *module = id == NO_ID ? NULL : p->trace->code.modules.items[id];
    struct build_id build_id =
        module ? build_id_trim(&module->identity.build_id) : (struct build_id){0};
    size_t entry = pb_open(&p->interned, INTERNED_BUILD_IDS);
    pb_uint(&p->interned, ENTRY_ID, mapping);
    pb_bytes(&p->interned, ENTRY_TEXT, build_id.bytes, build_id.size);
    pb_close(&p->interned, entry);
    uint64_t path =
        perfetto_intern_name(p, INTERNED_MAPPING_PATHS,
                             names_add(&p->names, module ? module->identity.path : UNKNOWN_NAME));

    entry = pb_open(&p->interned, INTERNED_MAPPINGS);
    pb_uint(&p->interned, ENTRY_ID, mapping);
    pb_uint(&p->interned, MAPPING_BUILD_ID, mapping);
    pb_uint(&p->interned, MAPPING_PATH, path);
    pb_close(&p->interned, entry);
    return mapping;
}

/// A frame of Perfetto's is a place of the model, so an inlined function has its own.
static void intern_frame(struct perfetto *p, struct step step) {
    const struct code *code = &p->trace->code;
    const struct frame *frame = &code->frames.items[step.frame];
    const struct place *place = &code->places.items[step.place];
    uint64_t mapping = intern_mapping(p, frame->module);
    uint64_t function = perfetto_intern_name(p, INTERNED_FUNCTION_NAMES,
                                             names_of_function(&p->names, code, place->function));
    uint64_t source = place->file ? perfetto_intern_name(p, INTERNED_SOURCE_PATHS,
                                                         names_add(&p->names, place->file))
                                  : 0;
    size_t entry = pb_open(&p->interned, INTERNED_FRAMES);
    pb_uint(&p->interned, ENTRY_ID, step.place + 1);
    pb_uint(&p->interned, FRAME_FUNCTION, function);
    pb_uint(&p->interned, FRAME_MAPPING, mapping);
    if (frame->offset != UNKNOWN)
        pb_uint(&p->interned, FRAME_OFFSET, frame->offset);
    if (source)
        pb_uint(&p->interned, FRAME_SOURCE, source);
    if (place->line)
        pb_uint(&p->interned, FRAME_LINE, place->line);
    pb_close(&p->interned, entry);
}

static struct weft_error *intern_stack(struct sampler *s, uint32_t stack) {
    struct perfetto *p = s->p;
    if (!perfetto_is_new(p, INTERNED_CALLSTACKS, entry_of(stack)))
        return NULL;
    TRY_ALLOC(steps_read(&s->steps, &p->trace->code, stack, NO_ID));
    const struct step *steps = s->steps.list.items;
    for (size_t i = 0; i < s->steps.list.count; i++) {
        if (perfetto_is_new(p, INTERNED_FRAMES, steps[i].place + 1))
            intern_frame(p, steps[i]);
    }
    size_t entry = pb_open(&p->interned, INTERNED_CALLSTACKS);
    pb_uint(&p->interned, ENTRY_ID, entry_of(stack));
    for (size_t i = s->steps.list.count; i-- > 0;)
        pb_uint(&p->interned, CALLSTACK_FRAMES, steps[i].place + 1);
    pb_close(&p->interned, entry);
    return NULL;
}

static struct weft_error *write_sample(struct sampler *s, uint32_t id,
                                       struct walked_sample sample) {
    struct perfetto *p = s->p;
    const struct samples *all = &p->trace->samples;
    uint32_t cpu = sample_cpu(p->trace, id);
    // Perfetto counts what has no CPU with CPU 0.
    uint32_t index = map_intern(&s->cpus, cpu == NO_ID ? 0 : cpu, sample.event);
    TRY_ALLOC(index != NO_ID && vec_extend(&s->totals, s->cpus.count));
    perfetto_thread_track(p, sample.thread); // It gives the thread its name.
    TRY(intern_stack(s, sample.stack));

    struct perfetto_packet marks = perfetto_open(p, series_get(&all->time, id), PACKET_PERF_SAMPLE);
    if (cpu != NO_ID)
        pb_uint(p->out, SAMPLE_CPU, cpu);
    pb_uint(p->out, SAMPLE_PID, perfetto_pid(p->trace, sample.thread));
    pb_uint(p->out, SAMPLE_TID, perfetto_tid(p->trace, sample.thread));
    pb_uint(p->out, SAMPLE_CALLSTACK, entry_of(sample.stack));
    pb_uint(p->out, SAMPLE_CPU_MODE, sample_mode(all, id)); // Both number them as Linux does.
    if (sample.weight != UNKNOWN) {
        s->totals.items[index] = add_known(s->totals.items[index], sample.weight);
        pb_uint(p->out, SAMPLE_TIMEBASE_COUNT, s->totals.items[index]);
    }
    perfetto_close(p, marks);
    p->has_events = true;
    return NULL;
}

static void start_event(struct perfetto *p, const struct event *event) {
    perfetto_start_sequence(p);
    struct perfetto_packet marks = perfetto_open(p, p->timeline.start, PACKET_DEFAULTS);
    size_t defaults = pb_open(p->out, DEFAULTS_PERF_SAMPLE);
    size_t timebase = pb_open(p->out, SAMPLE_DEFAULTS_TIMEBASE);
    pb_string(p->out, TIMEBASE_NAME, event->name);
    pb_close(p->out, timebase);
    pb_close(p->out, defaults);
    perfetto_close(p, marks);
}

/// A trace may have hundreds of events, too many to read all samples for each.
static struct weft_error *link_samples(struct sampler *s) {
    uint32_t count = (uint32_t)s->p->trace->samples.count;
    TRY_ALLOC(s->first = array_new(s->walk.events.count, sizeof *s->first));
    TRY_ALLOC(s->next = array_new(count, sizeof *s->next));
    memset(s->first, 0xff, s->walk.events.count * sizeof *s->first);
    for (uint32_t id = count; id-- > 0;) {
        TRY(progress_step(&s->p->job->progress, "sorting by event", count - id, count));
        if (!selection_has_sample(s->walk.selection, id))
            continue;
        uint32_t *first = &s->first[sample_walk_read(&s->walk, id).event];
        s->next[id] = *first;
        *first = id;
        s->count++;
    }
    return NULL;
}

struct weft_error *perfetto_write_samples(struct perfetto *p) {
    AUTO(sampler_free) struct sampler s = {.p = p};
    TRY(sample_walk_init(&s.walk, p->job, WALK_ALL_EVENTS));
    TRY(link_samples(&s));
    size_t done = 0;
    for (size_t event = 0; event < s.walk.events.count; event++) {
        start_event(p, s.walk.events.items[event].event);
        for (uint32_t id = s.first[event]; id != NO_ID; id = s.next[id]) {
            TRY(write_sample(&s, id, sample_walk_read(&s.walk, id)));
            TRY(outstream_step(&p->stream, done++, s.count));
        }
    }
    return NULL;
}

/// A first look at the sched_switch samples, for two things that the header does not say.
///
/// Did they cover every task? And was the recorder in a pid namespace? Then records carry the
/// namespace's ids, and tracepoint fields the kernel's. Each switch pairs the two for one thread,
/// but only when that thread leaves its CPU, which is after the records that need the pair.
#include "base/bisect.h"
#include "formats/perf/reader.h"

enum {
    /// Outside a namespace, this many switches answer both questions.
    ENOUGH_SWITCHES = 2000,
};

/// What is known of the thread on one CPU.
struct cpu_look {
    uint32_t global; ///< As the last switch named it.
    uint32_t local;  ///< As any record has named it since.
};

struct look {
    struct perf_reader *reader;
    struct map pair_ids, cpu_ids;
    VEC(struct cpu_look) cpus;
    size_t switches;
    bool idle_left, chain_broke, records_lost;
};

static void look_free(struct look *look) {
    map_free(&look->pair_ids);
    map_free(&look->cpu_ids);
    vec_free(&look->cpus);
}

/// NULL if memory ran out.
static struct cpu_look *find_cpu(struct look *look, uint32_t cpu) {
    uint32_t index = map_intern(&look->cpu_ids, cpu, 0);
    bool found = index < look->cpus.count ||
                 (index != NO_ID && vec_push(&look->cpus, (struct cpu_look){NO_ID, NO_ID}));
    return found ? &look->cpus.items[index] : NULL;
}

static struct weft_error *note_pair(struct look *look, struct id_pair pair) {
    struct survey *survey = &look->reader->survey;
    if (pair.local == NO_ID || pair.local == 0 || pair.global == NO_ID || pair.global == 0)
        return NULL;
    uint32_t index = map_intern(&look->pair_ids, pair.local, pair.global);
    TRY_ALLOC(index != NO_ID && vec_extend(&survey->pairs, (size_t)index + 1));
    pair.last_time = MAX(pair.last_time, survey->pairs.items[index].last_time);
    survey->pairs.items[index] = pair;
    return NULL;
}

static struct weft_error *look_at_switch(struct look *look, const struct tracepoint *tracepoint,
                                         const struct perf_sample *sample) {
    uint32_t previous = (uint32_t)tracepoint_number(tracepoint, FIELD_PREV_PID, sample->raw);
    uint32_t next = (uint32_t)tracepoint_number(tracepoint, FIELD_NEXT_PID, sample->raw);
    struct cpu_look *cpu = find_cpu(look, sample->stamp.cpu);
    TRY_ALLOC(cpu);
    if (previous == NO_ID || next == NO_ID)
        return NULL;

    look->switches++;
    look->idle_left |= previous == 0;
    look->chain_broke |= cpu->global != NO_ID && cpu->global != previous && !look->records_lost;
    // A dead thread has lost its local id by its last switch, but earlier records have it.
    uint32_t local = sample->stamp.tid;
    if (local == NO_ID)
        local = cpu->local;
    else
        look->reader->survey.in_namespace |= local != previous;
    *cpu = (struct cpu_look){.global = next, .local = NO_ID};
    return note_pair(look, (struct id_pair){local, previous, sample->stamp.time});
}

static struct weft_error *look_at(struct look *look, struct record *record) {
    look->records_lost |= record->type == RECORD_LOST;
    const struct perf_event *event = record->type == RECORD_SAMPLE || record->type == RECORD_EXIT
                                         ? events_find(&look->reader->events, record)
                                         : NULL;
    if (!event)
        return NULL;
    struct perf_sample sample;
    if (record->type == RECORD_EXIT)
        sample.stamp = decode_trailer(event, &record->body);
    else if (decode_sample(event, record, &sample) == FIT_NONE)
        return NULL;
    else if (event->tracepoint && event->tracepoint->kind == TRACEPOINT_SWITCH)
        return look_at_switch(look, event->tracepoint, &sample);

    struct cpu_look *cpu = find_cpu(look, sample.stamp.cpu);
    TRY_ALLOC(cpu);
    if (sample.stamp.tid != NO_ID)
        cpu->local = sample.stamp.tid;
    return NULL;
}

static struct weft_error *look_through(struct look *look, const struct stream *stream) {
    struct perf_reader *r = look->reader;
    AUTO(scanner_free) struct scanner scanner = {.stream = *stream, .store = &r->store};
    while (r->survey.in_namespace || look->switches < ENOUGH_SWITCHES) {
        struct record record;
        AUTO(error_cleanup) struct weft_error *err = scanner_next(&scanner, &record);
        if (err) // The main pass reports damage.
            return err->code == WEFT_ERROR_DAMAGED ? NULL : TAKE(err);
        if (!record.chunk)
            break;
        if (record.position == 0)
            TRY(builder_progress(r->builder, 0, stream->input->size));
        TRY(look_at(look, &record));
    }
    return NULL;
}

static int compare_pairs(const void *left, const void *right) {
    const struct id_pair *a = left;
    const struct id_pair *b = right;
    if (a->local != b->local)
        return COMPARE(a->local, b->local);
    return a->last_time != b->last_time ? COMPARE(a->last_time, b->last_time)
                                        : COMPARE(a->global, b->global);
}

struct weft_error *perf_survey(struct perf_reader *r) {
    AUTO(look_free) struct look look = {.reader = r};
    uint64_t decompressed = r->store.decompressed; // Each pass has the whole allowance.
    r->store.decompressed = 0;
    for (size_t i = 0; i < r->streams.count; i++)
        TRY(look_through(&look, &r->streams.items[i]));
    r->store.decompressed = decompressed;
    r->survey.done = true;
    r->survey.per_task =
        !r->known_cpu_wide && !look.idle_left && (look.chain_broke || r->known_per_task);
    // The threads that were still running at the end.
    for (size_t i = 0; i < look.cpus.count && !r->survey.per_task; i++)
        TRY(note_pair(
            &look, (struct id_pair){look.cpus.items[i].local, look.cpus.items[i].global, UNKNOWN}));
    vec_sort(&r->survey.pairs, compare_pairs);
    return NULL;
}

uint64_t perf_global_id(const struct survey *survey, uint32_t id, uint64_t time) {
    if (id == 0 || id == NO_ID)
        return UNKNOWN;
    // A reused id means the first of its threads that has not yet left a CPU for the last time.
    struct id_pair wanted = {.local = id, .last_time = time == UNKNOWN ? 0 : time};
    size_t low =
        BISECT(i, 0, survey->pairs.count, compare_pairs(&survey->pairs.items[i], &wanted) < 0);
    if (low < survey->pairs.count && survey->pairs.items[low].local == id)
        return survey->pairs.items[low].global;
    if (low > 0 && survey->pairs.items[low - 1].local == id)
        return survey->pairs.items[low - 1].global;
    return id | LOCAL_ID;
}

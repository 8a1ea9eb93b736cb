/// The second pass: merges the runs by time, and reports their events.
///
/// A run is loaded only when its first event is due, so about one buffer for each CPU is in memory,
/// however the file orders them.
#include "formats/etl/compact.h"
#include "formats/etl/reader.h"
#include "model/merger.h"

/// Buffers that overlap in time are all in memory, so less is allowed of them than may be unpacked.
static const struct expansion overlap = {256, 100, "record it again without compression"};

/// A run that is being read.
struct reel {
    const struct run *run;
    struct buffer_memory memory;
    struct cursor records;
    uint64_t ticks;       ///< Of the event at hand,
    struct record record; ///< which is this one in an ordinary run,
    struct packet packet; ///< and this one among compact switches.
    struct batch batch;
    struct reel *next_spare;
};

struct replay {
    struct etl_reader *r;
    struct merger merger;
    size_t next_run, next_change;
    VEC(struct reel *) reels;
    struct reel *spare;
    uint64_t memory; ///< The bytes that all reels hold.
};

static void replay_free(struct replay *p) {
    for (size_t i = 0; i < p->reels.count; i++) {
        buffer_memory_free(&p->reels.items[i]->memory);
        free(p->reels.items[i]);
    }
    vec_free(&p->reels);
    merger_free(&p->merger);
}

static int compare_runs(const void *left, const void *right) {
    const struct run *a = left;
    const struct run *b = right;
    if (a->first_ticks != b->first_ticks)
        return COMPARE(a->first_ticks, b->first_ticks);
    if (a->compact != b->compact)
        return COMPARE(b->compact, a->compact);
    if (a->buffer.file != b->buffer.file)
        return COMPARE(a->buffer.file, b->buffer.file);
    if (a->buffer.sequence != b->buffer.sequence)
        return COMPARE(a->buffer.sequence, b->buffer.sequence);
    return COMPARE(a->buffer.offset, b->buffer.offset);
}

/// The thread that a run's last compact switch brings in is named by the CPU's next one.
static struct weft_error *link_compact_runs(struct etl_reader *r) {
    AUTO(series_free) struct series following = {0};
    for (size_t i = r->runs.count; i-- > 0;) {
        struct run *run = &r->runs.items[i];
        if (!run->compact)
            continue;
        uint64_t next = series_get(&following, run->buffer.cpu);
        run->next_tid = next == UNKNOWN ? NO_ID : r->runs.items[next].first_tid;
        run->next_priority = next == UNKNOWN ? 0 : r->runs.items[next].first_priority;
        TRY_ALLOC(series_set(&following, run->buffer.cpu, run->buffer.after_loss ? UNKNOWN : i));
    }
    return NULL;
}

static bool next_kernel_record(struct reel *reel) {
    while (record_next(&reel->records, &reel->record) == RECORD_FOUND) {
        if (reel->record.hook < HOOK_CLASSIC && reel->record.version >= FIRST_VERSION) {
            reel->ticks = reel->record.ticks;
            return true;
        }
    }
    return false;
}

static bool next_packet(struct reel *reel) {
    while (!batch_next(&reel->batch, &reel->packet)) {
        if (!next_kernel_record(reel))
            return false;
        if (reel->record.hook == HOOK_COMPACT_SWITCHES)
            reel->batch = batch_open(reel->record.payload, reel->run->buffer.file->build);
    }
    reel->ticks = reel->packet.ticks;
    return true;
}

/// NULL if memory ran out.
static struct reel *take_reel(struct replay *p) {
    struct reel *reel = p->spare;
    if (reel)
        p->spare = reel->next_spare;
    else if (vec_reserve(&p->reels, p->reels.count + 1) && (reel = calloc(1, sizeof *reel)))
        p->reels.items[p->reels.count++] = reel;
    return reel;
}

static void put_reel_back(struct replay *p, struct reel *reel) {
    reel->next_spare = p->spare;
    p->spare = reel;
}

static struct weft_error *start_run(struct replay *p, const struct run *run) {
    struct etl_reader *r = p->r;
    r->bytes_done = MIN(r->bytes_done + run->buffer.size, r->bytes_total);
    TRY(builder_progress(r->builder, r->bytes_done, r->bytes_total));
    if (run->buffer.after_loss)
        builder_may_miss_switches(r->builder, run->buffer.cpu);

    struct reel *reel = take_reel(p);
    TRY_ALLOC(reel);
    *reel = (struct reel){.run = run, .memory = reel->memory};
    p->memory -= reel->memory.capacity;
    TRY(buffer_load(&run->buffer, &reel->memory, &reel->records));
    p->memory += reel->memory.capacity;
    TRY(input_check_expansion(run->buffer.file->input, p->memory, &overlap));
    if (run->compact ? next_packet(reel) : next_kernel_record(reel))
        TRY_ALLOC(merger_add(&p->merger, reel->ticks, reel));
    else
        put_reel_back(p, reel);
    return NULL;
}

static struct weft_error *start_due_runs(struct replay *p) {
    for (; p->next_run < p->r->runs.count; p->next_run++) {
        const struct run *run = &p->r->runs.items[p->next_run];
        const struct merger_entry *first = merger_first(&p->merger);
        if (first && first->time < run->first_ticks)
            break;
        TRY(start_run(p, run));
    }
    return NULL;
}

static void make_change(struct etl_reader *r, const struct change *change) {
    switch (change->kind) {
    case CHANGE_BEGIN:
    case CHANGE_RENAME:
    case CHANGE_EXIT:
        etl_change_task(r, change);
        break;
    case CHANGE_MAP:
    case CHANGE_UNMAP:
        etl_change_image(r, change);
        break;
    case CHANGE_WEIGHT:
        r->sources.list.items[change->subject].weight = change->weight;
        break;
    case CHANGE_COUNTERS_CORRUPT:
    case CHANGE_COUNTERS_SOUND:
        etl_change_counters(r, change);
    }
}

static void make_due_changes(struct replay *p, uint64_t ticks) {
    struct etl_reader *r = p->r;
    while (p->next_change < r->changes.count && r->changes.items[p->next_change].at.ticks <= ticks)
        make_change(r, &r->changes.items[p->next_change++]);
}

static struct weft_error *read_event(struct etl_reader *r, struct record *record, uint32_t cpu) {
    struct thread_switch event;
    switch (record->hook) {
    case HOOK_TIMER_SAMPLE:
    case HOOK_PMC_SAMPLE:
        return etl_read_sample(r, record, cpu);
    case HOOK_STACK:
    case HOOK_KERNEL_KEY:
    case HOOK_USER_KEY:
        return etl_read_stack(r, record, cpu);
    case HOOK_KEY_EVICTED:
    case HOOK_KEY_AT_END:
        return etl_define_key(r, record);
    case HOOK_SWITCH:
        return etl_decode_switch(record, &event) ? etl_switch(r, &event, record->counters, cpu)
                                                 : NULL;
    case HOOK_READY:
        etl_read_ready(r, record, cpu);
        return NULL;
    default:
        return NULL;
    }
}

static struct weft_error *play_record(struct etl_reader *r, struct reel *reel, bool *more) {
    bool reported = reel->record.payload.overrun; // By the survey.
    TRY(read_event(r, &reel->record, reel->run->buffer.cpu));
    if (UNLIKELY(reel->record.payload.overrun && !reported))
        TRY(etl_malformed(r, &reel->run->buffer, &reel->record));
    *more = next_kernel_record(reel);
    return NULL;
}

static struct weft_error *play_packet(struct etl_reader *r, struct reel *reel, bool *more) {
    struct thread_switch event = {
        .ticks = reel->packet.ticks, .old_tid = reel->packet.tid, .state = reel->packet.state};
    *more = next_packet(reel);
    event.new_tid = *more ? reel->packet.tid : reel->run->next_tid;
    event.priority = *more ? reel->packet.priority : reel->run->next_priority;
    return etl_switch(r, &event, cursor_over(NULL, 0, false), reel->run->buffer.cpu);
}

struct weft_error *etl_replay(struct etl_reader *r) {
    vec_sort(&r->runs, compare_runs);
    vec_sort(&r->changes, etl_compare_moments);
    TRY(link_compact_runs(r));

    AUTO(replay_free) struct replay p = {.r = r};
    TRY(start_due_runs(&p));
    for (const struct merger_entry *first = NULL; (first = merger_first(&p.merger)) != NULL;) {
        struct reel *reel = first->run;
        make_due_changes(&p, reel->ticks);
        bool more = false;
        TRY(reel->run->compact ? play_packet(r, reel, &more) : play_record(r, reel, &more));
        if (more) {
            merger_advance(&p.merger, reel->ticks);
        } else {
            merger_remove(&p.merger);
            put_reel_back(&p, reel);
        }
        TRY(start_due_runs(&p));
    }
    make_due_changes(&p, UNKNOWN);
    return NULL;
}

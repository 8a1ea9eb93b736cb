#include "record/stream.h"

#include "base/monotonic.h"
#include "formats/perf/layout.h"
#include "record/bytes.h"
#include "record/kernel.h"

#include <errno.h>
#include <sys/ioctl.h>

struct weft_error *stream_open(struct stream *s, const struct plan *plan) {
    *s = (struct stream){.plan = plan, .until = UNKNOWN, .earliest.time = UNKNOWN};
    return writer_open(&s->writer, plan);
}

void stream_close(struct stream *s) {
    writer_close(&s->writer);
    modules_free(&s->modules);
    map_free(&s->file_ids);
    map_free(&s->tid_ids);
    vec_free(&s->tids);
}

struct weft_error *stream_add_event(struct stream *s, int fd, uint64_t id) {
    uint64_t kernel_id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &kernel_id) != 0)
        return error_system(errno, NULL, "get an event's id");
    TRY_ALLOC(map_put(&s->file_ids, kernel_id, 0, (uint32_t)id));
    return NULL;
}

/// False if no event has the id.
static bool translate(const struct stream *s, uint64_t *id) {
    *id = map_get(&s->file_ids, *id, 0);
    return *id != NO_ID;
}

/// Returns the word after the values, or NULL if they do not fit before `end`.
static uint64_t *translate_values(const struct stream *s, uint64_t *word, const uint64_t *end) {
    struct group_values *values = (struct group_values *)word;
    if (end - word < 3 || values->count > (uint64_t)(end - word - 3) / 2)
        return NULL;
    for (size_t i = 0; i < values->count; i++)
        translate(s, &values->members[i].id);
    return word + 3 + 2 * values->count;
}

// Counting threads and executions ----------------------------------------------------------------

/// NULL for the idle task, for one that is gone, and if memory ran out.
static struct tid_tally *tally_of(struct stream *s, uint32_t tid) {
    if (tid == 0 || tid == NO_ID)
        return NULL;
    uint32_t id = map_intern(&s->tid_ids, tid, 0);
    struct tid_tally fresh = {.first_start = UNKNOWN, .first_end = UNKNOWN};
    s->out_of_memory |= id == NO_ID || (id == s->tids.count && !vec_push(&s->tids, fresh));
    return s->out_of_memory ? NULL : &s->tids.items[id];
}

static void count_switch(struct stream *s, const struct trailer *trailer, bool is_start) {
    struct tid_tally *tally = tally_of(s, trailer->tid);
    if (!tally)
        return;
    uint64_t *first = is_start ? &tally->first_start : &tally->first_end;
    *first = MIN(*first, trailer->time);
    tally->starts += is_start;
}

void stream_summarize(const struct stream *s, struct record_result *result) {
    for (size_t i = 0; i < s->tids.count; i++) {
        const struct tid_tally *tally = &s->tids.items[i];
        result->threads += MAX(tally->births, 1);
        result->executions += tally->starts + (tally->first_end < tally->first_start);
    }
    result->samples = s->samples;
    result->lost = s->lost;
    result->bytes = s->writer.size;
}

// The kernel's records ---------------------------------------------------------------------------

static void note_time(struct stream *s, const struct trailer *trailer, bool is_switch_in) {
    if (UNLIKELY(trailer->time < s->earliest.time)) {
        s->earliest = *trailer;
        s->earliest_is_switch_in = is_switch_in;
    }
}

/// Returns whether the sample belongs in the file.
static bool take_sample(struct stream *s, uint64_t *word, const uint64_t *end) {
    if (!translate(s, word))
        return false;
    const struct planned_event *event = plan_event_of(s->plan, *word++);
    uint64_t fields = event->attr.sample_type;
    if (fields & PERF_SAMPLE_IP)
        modules_note_addresses(&s->modules, word++, 1);
    struct trailer stamp = {0};
    memcpy(&stamp, word, offsetof(struct trailer, id));
    word += fields & PERF_SAMPLE_PERIOD ? 4 : 3;
    if (fields & PERF_SAMPLE_READ)
        word = translate_values(s, word, end);
    s->switch_samples += event->role == ROLE_SWITCH;
    if (!word || word > end || stamp.time > s->until)
        return false;

    if ((fields & PERF_SAMPLE_CALLCHAIN) && *word < (uint64_t)(end - word))
        modules_note_addresses(&s->modules, word + 1, *word);
    if (event->role == ROLE_COUNTER || event->role == ROLE_SAMPLER) {
        s->samples++;
        tally_of(s, stamp.tid);
    }
    note_time(s, &stamp, false);
    return true;
}

static void take_fork(struct stream *s, const uint64_t *body) {
    uint32_t ids[4]; // The child's pid, the parent's, the child's tid, the parent's.
    memcpy(ids, body, sizeof ids);
    struct tid_tally *tally = tally_of(s, ids[2]);
    if (tally)
        tally->births++;
}

static void take_exit(struct stream *s, const struct trailer *trailer) {
    count_switch(s, trailer, false);
    struct tid_tally *tally = tally_of(s, trailer->tid);
    if (tally)
        tally->last_exit = trailer->time;
}

/// Returns whether the record belongs in the file.
static bool take_side_record(struct stream *s, struct perf_event_header header, uint64_t *body,
                             uint64_t *end) {
    struct trailer trailer;
    end -= sizeof trailer / sizeof *end;
    if (end < body || !translate(s, end + offsetof(struct trailer, id) / sizeof *end))
        return false;
    memcpy(&trailer, end, sizeof trailer);
    if (trailer.time > s->until && header.type != PERF_RECORD_LOST)
        return false;

    bool is_start = false;
    switch (header.type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        is_start = !(header.misc & PERF_RECORD_MISC_SWITCH_OUT);
        if (is_start && trailer.time < s->since)
            return false; // The counters missed the start of this execution.
        count_switch(s, &trailer, is_start);
        break;
    case PERF_RECORD_EXIT:
        take_exit(s, &trailer);
        break;
    case PERF_RECORD_FORK:
        take_fork(s, body);
        break;
    case PERF_RECORD_MMAP2:
        modules_note_record(&s->modules, header.misc, body);
        break;
    case PERF_RECORD_READ:
        return translate_values(s, body + 1, end);
    case PERF_RECORD_LOST:
        translate(s, body);
        s->lost += body[1];
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        translate(s, body + 1);
        break;
    default:
        break;
    }
    note_time(s, &trailer, is_start);
    return true;
}

static void add_loss(struct stream *s, uint64_t count) {
    AUTO(strbuf_free) struct strbuf body = {0};
    bytes_u64(&body, plan_tracker_id(s->plan));
    bytes_u64(&body, count);
    // Readers must know of it before they share out the final totals.
    struct trailer nobody = {NO_ID, NO_ID, MIN(monotonic_ns(), s->until - 1), NO_ID};
    stream_make_up(s, PERF_RECORD_LOST, 0, &body, nobody);
    s->lost += count;
}

void stream_drain(struct stream *s, struct ring *ring) {
    uint64_t broken = 0;
    ring_refresh(ring);
    for (size_t size; (size = ring_peek(ring, &broken));) {
        uint64_t *record = writer_room(&s->writer);
        uint64_t *end = record + size / sizeof *record;
        ring_take(ring, record, size);
        struct perf_event_header header;
        memcpy(&header, record, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE ? take_sample(s, record + 1, end)
                                              : take_side_record(s, header, record + 1, end))
            writer_keep(&s->writer, size);
        s->has_news = true;
    }
    if (broken)
        add_loss(s, broken);
    s->out_of_memory |= s->modules.out_of_memory;
}

void stream_end_round(struct stream *s) {
    if (s->has_news)
        writer_end_round(&s->writer);
    s->has_news = false;
}

// Records that are made up -----------------------------------------------------------------------

void stream_make_up(struct stream *s, uint32_t type, uint16_t misc, const struct strbuf *body,
                    struct trailer trailer) {
    if (!trailer.id)
        trailer.id = plan_tracker_id(s->plan);
    AUTO(strbuf_free) struct strbuf record = {.failed = body->failed};
    bytes_header(&record, type, misc, RECORD_HEADER_SIZE + body->length + sizeof trailer);
    strbuf_add_bytes(&record, strbuf_text(body), body->length);
    strbuf_add_bytes(&record, &trailer, sizeof trailer);
    writer_add(&s->writer, &record);
    s->has_news = true;
}

void stream_add_index(struct stream *s, pid_t pid) {
    enum {
        ENTRY_SIZE = 32,
    };
    const struct plan *plan = s->plan;
    AUTO(strbuf_free) struct strbuf record = {0};
    for (size_t slot = 0; slot < plan->slots.count; slot++) {
        strbuf_truncate(&record, 0);
        bytes_header(&record, RECORD_ID_INDEX, 0, 16 + plan->events.count * ENTRY_SIZE);
        bytes_u64(&record, plan->events.count);
        for (size_t event = 0; event < plan->events.count; event++) {
            bytes_u64(&record, plan_id(plan, event, slot));
            bytes_u64(&record, slot);
            bytes_u64(&record, (uint64_t)plan->slots.items[slot].cpu);
            bytes_u64(&record, (uint64_t)pid);
        }
        writer_add(&s->writer, &record);
    }
}

void stream_start_command(struct stream *s) {
    if (s->earliest.time == UNKNOWN || s->earliest_is_switch_in)
        return;
    struct trailer start = s->earliest;
    start.time--; // Readers keep records of equal time in the file's order.
    start.id = 0;
    stream_make_up(s, PERF_RECORD_SWITCH, 0, &(struct strbuf){0}, start);
    count_switch(s, &start, true);
}

void stream_add_values(struct stream *s, pid_t pid, pid_t tid, bool at_exit,
                       struct group_values *values) {
    for (size_t i = 0; i < values->count; i++)
        translate(s, &values->members[i].id);
    AUTO(strbuf_free) struct strbuf body = {0};
    bytes_u32(&body, (uint32_t)pid);
    bytes_u32(&body, (uint32_t)tid);
    strbuf_add_bytes(&body, values, sizeof *values + values->count * sizeof *values->members);
    struct trailer trailer = {.pid = (uint32_t)pid,
                              .tid = (uint32_t)tid,
                              .time = MIN(monotonic_ns(), s->until),
                              .cpu = NO_ID,
                              .id = values->members[0].id};
    const struct tid_tally *tally = at_exit ? tally_of(s, trailer.tid) : NULL;
    if (tally && tally->last_exit)
        trailer.time = tally->last_exit;
    stream_make_up(s, PERF_RECORD_READ, 0, &body, trailer);
}

void stream_check_switches(struct stream *s, uint64_t switches) {
    if (switches > s->switch_samples + s->lost)
        add_loss(s, switches - s->switch_samples - s->lost);
}

/// The first pass: finds the buffers that are whole, and notes all records but the events.
#include "formats/etl/compact.h"
#include "formats/etl/reader.h"

#include <inttypes.h>

enum {
    MOST_FALSE_HEADERS = 1000, ///< Each costs a buffer's worth of reading.
};

#define OWN_GAP (UNKNOWN - 1)

static const struct expansion expansion = {256, 500, "record it again without compression"};

struct survey {
    struct etl_reader *r;
    struct log_file *file;
    struct buffer_memory memory;
    uint64_t buffers, damaged, false_headers;
    uint64_t gaps;             ///< Damaged buffers whose CPU is unknown, and so may be any.
    struct series gaps_seen;   ///< By CPU, at its latest buffer; OWN_GAP if that was damaged.
    struct series unmarked[2]; ///< By kind of run and CPU, 1 if no run has followed a loss yet.
    struct series latest_run;  ///< By CPU, when its latest ordinary run starts.
    uint64_t last_ticks;
    struct run ordinary, compact; ///< Of the buffer at hand.
};

static void survey_free(struct survey *s) {
    buffer_memory_free(&s->memory);
    series_free(&s->gaps_seen);
    series_free(&s->unmarked[0]);
    series_free(&s->unmarked[1]);
    series_free(&s->latest_run);
}

static void count_event(struct log_file *file, uint64_t ticks) {
    file->events++;
    file->first_event = MIN(file->first_event, ticks);
    file->last_event = MAX(file->last_event, ticks);
}

static struct weft_error *note_switch(struct survey *s, struct record *record) {
    struct thread_switch event;
    struct record copy = *record; // The second pass reports it if it is malformed.
    return etl_decode_switch(&copy, &event) ? etl_note_switch(s->r, &event) : NULL;
}

static struct weft_error *note_batch(struct survey *s, struct record *record) {
    struct batch batch = batch_open(record->payload, s->file->build);
    struct packet packet;
    for (uint32_t earlier = NO_ID; batch_next(&batch, &packet); earlier = packet.tid) {
        if (s->compact.first_ticks == UNKNOWN) {
            s->compact.first_ticks = packet.ticks;
            s->compact.first_tid = packet.tid;
            s->compact.first_priority = packet.priority;
        }
        count_event(s->file, packet.ticks);
        if (earlier != NO_ID)
            TRY(etl_note_switch(
                s->r, &(struct thread_switch){.old_tid = earlier, .new_tid = packet.tid}));
    }
    record->payload.overrun = batch.packets.overrun;
    return NULL;
}

static enum phase phase_of(enum hook hook) {
    switch (hook) {
    case HOOK_PROCESS_START:
    case HOOK_THREAD_START:
    case HOOK_IMAGE_LOAD:
        return PHASE_START;
    case HOOK_PROCESS_END:
    case HOOK_THREAD_END:
    case HOOK_IMAGE_UNLOAD:
        return PHASE_END;
    case HOOK_THREAD_NAME:
        return PHASE_RENAME;
    default:
        return PHASE_ALIVE;
    }
}

static struct weft_error *note_kernel_record(struct survey *s, struct record *record) {
    switch (record->hook) {
    case HOOK_TIMER_SAMPLE:
    case HOOK_PMC_SAMPLE:
    case HOOK_SWITCH:
        count_event(s->file, record->ticks);
        s->ordinary.first_ticks = MIN(s->ordinary.first_ticks, record->ticks);
        return record->hook == HOOK_SWITCH ? note_switch(s, record) : NULL;
    case HOOK_READY:
    case HOOK_STACK:
    case HOOK_KEY_EVICTED:
    case HOOK_KEY_AT_END:
    case HOOK_KERNEL_KEY:
    case HOOK_USER_KEY:
        s->r->stacks.has_evictions |= record->hook == HOOK_KEY_EVICTED;
        s->r->stacks.has_key_rundown |= record->hook == HOOK_KEY_AT_END;
        s->ordinary.first_ticks = MIN(s->ordinary.first_ticks, record->ticks);
        return NULL;
    case HOOK_COMPACT_SWITCHES:
        return note_batch(s, record);
    case HOOK_PROCESS_START:
    case HOOK_PROCESS_END:
    case HOOK_PROCESS_AT_START:
    case HOOK_PROCESS_AT_END:
    case HOOK_PROCESS_DEFUNCT:
        return etl_note_process(s->r, record, phase_of(record->hook));
    case HOOK_THREAD_START:
    case HOOK_THREAD_END:
    case HOOK_THREAD_AT_START:
    case HOOK_THREAD_AT_END:
    case HOOK_THREAD_NAME:
        return etl_note_thread(s->r, record, phase_of(record->hook));
    case HOOK_IMAGE_LOAD:
    case HOOK_IMAGE_UNLOAD:
    case HOOK_IMAGE_AT_START:
    case HOOK_IMAGE_AT_END:
        return etl_note_image(s->r, record, phase_of(record->hook));
    case HOOK_SOURCE_INTERVAL:
    case HOOK_SOURCE_START:
    case HOOK_SOURCE_END:
        return etl_note_source(s->r, record);
    case HOOK_COUNTER_LIST:
        return etl_note_counter_list(s->r, record);
    case HOOK_COUNTERS_CORRUPTED:
        return etl_note_corruption(s->r, record);
    case HOOK_MACHINE:
        return etl_note_machine(s->r, record);
    default:
        return NULL;
    }
}

static struct weft_error *note_record(struct survey *s, const struct buffer *buffer,
                                      struct record *record) {
    if (record->hook == HOOK_OPAQUE)
        return NULL;
    if (record->hook != HOOK_CLASSIC) // Merging adds those, long after the recording.
        s->last_ticks = MAX(s->last_ticks, record->ticks);
    if (record->hook >= HOOK_CLASSIC)
        TRY(etl_note_named(s->r, record));
    else if (LIKELY(record->version >= FIRST_VERSION))
        TRY(note_kernel_record(s, record));
    else if (record->hook != HOOK_LOG_HEADER)
        etl_count_loss(s->r, LOSS_UNKNOWN_RECORD, 1, buffer);
    return UNLIKELY(record->payload.overrun) ? etl_malformed(s->r, buffer, record) : NULL;
}

/// Whether a damaged buffer since the CPU's latest whole one may have been its own.
static bool follows_damage(const struct survey *s, size_t cpu) {
    uint64_t seen = series_get(&s->gaps_seen, cpu);
    return s->gaps != (seen == UNKNOWN ? 0 : seen);
}

static void note_gap(struct survey *s, size_t cpu, uint64_t until) {
    uint64_t from = series_get(&s->latest_run, cpu);
    etl_note_gap(s->r, from == UNKNOWN ? 0 : from, until);
}

/// A run with no events is dropped, and leaves the mark of a loss to the CPU's next of its kind.
static struct weft_error *keep_run(struct survey *s, struct run *run) {
    struct buffer *buffer = &run->buffer;
    struct series *unmarked = &s->unmarked[run->compact];
    bool is_empty = run->first_ticks == UNKNOWN;
    buffer->after_loss |= series_get(unmarked, buffer->cpu) == 1;
    TRY_ALLOC(series_set(unmarked, buffer->cpu, is_empty && buffer->after_loss));
    if (is_empty)
        return NULL;
    TRY_ALLOC(vec_push(&s->r->runs, *run));
    if (run->compact)
        return NULL;
    if (buffer->after_loss)
        note_gap(s, buffer->cpu, run->first_ticks);
    TRY_ALLOC(series_set(&s->latest_run, buffer->cpu, run->first_ticks));
    return NULL;
}

/// Notes the losses that no run follows.
static void note_last_gaps(struct survey *s, bool is_short) {
    // One stands for all of the CPUs that are past the last with a buffer.
    size_t cpus = s->gaps_seen.count + (s->file->cpus > s->gaps_seen.count);
    for (size_t cpu = 0; cpu < cpus; cpu++) {
        if (is_short || (s->damaged && follows_damage(s, cpu)) ||
            series_get(&s->unmarked[0], cpu) == 1)
            note_gap(s, cpu, UNKNOWN);
    }
}

static struct weft_error *note_buffer(struct survey *s, struct buffer buffer,
                                      struct cursor records) {
    buffer.after_loss |= follows_damage(s, buffer.cpu);
    TRY_ALLOC(series_set(&s->gaps_seen, buffer.cpu, s->gaps));
    s->buffers++;
    s->r->has_compressed |= buffer.compressed;

    s->ordinary = (struct run){.buffer = buffer, .first_ticks = UNKNOWN};
    s->compact = (struct run){.buffer = buffer, .first_ticks = UNKNOWN, .compact = true};
    for (struct record record; record_next(&records, &record) == RECORD_FOUND;)
        TRY(note_record(s, &buffer, &record));
    TRY(keep_run(s, &s->compact));
    return keep_run(s, &s->ordinary);
}

/// Notes the buffer at `offset`, or else gives what is wrong with it. `*size` is 0 if even its
/// header is of no use.
static struct weft_error *try_buffer(struct survey *s, uint64_t offset, uint32_t *size,
                                     const char **flaw) {
    struct buffer buffer;
    bool found = false;
    TRY(buffer_open(s->file, offset, &buffer, &found));
    *size = found ? buffer.size : 0;
    if (MAX(*size, BUFFER_HEADER_SIZE) > s->file->input->size - offset) {
        *flaw = "is cut short";
        return NULL;
    }
    if (!found) {
        *flaw = "has an impossible header";
        return NULL;
    }
    s->r->bytes_unpacked += buffer.compressed ? buffer.filled : 0;
    TRY(input_check_expansion(s->file->input, s->r->bytes_unpacked, &expansion));
    struct cursor records;
    TRY(buffer_load(&buffer, &s->memory, &records));
    if (records.overrun)
        *flaw = "does not decompress";
    else if (!records_are_whole(records))
        *flaw = "has a broken record";
    else
        return note_buffer(s, buffer, records);
    TRY_ALLOC(series_set(&s->gaps_seen, buffer.cpu, OWN_GAP));
    return NULL;
}

static struct weft_error *report_damage(struct survey *s, uint64_t offset, const char *flaw) {
    s->damaged++;
    etl_count_loss(s->r, LOSS_DAMAGED_BUFFER, 1, &(struct buffer){.offset = offset});
    return builder_damage(
        s->r->builder, input_damage(s->file->input, offset, "a buffer %s, and was skipped", flaw));
}

/// Moves `*offset` from a damaged buffer to where the next one seems to start. `*due` says
/// whether a buffer has to be at `*offset`, or was only looked for there.
static struct weft_error *skip_damage(struct survey *s, uint32_t size, const char *flaw,
                                      uint64_t *offset, bool *due) {
    uint64_t start = *offset;
    uint64_t end = s->file->input->size;
    bool was_due = *due;
    bool blank = false;
    struct buffer next;
    *due = false;
    *offset += size;
    if (was_due && size)
        TRY(buffer_open(s->file, *offset, &next, due));
    if (!*due)
        TRY(buffer_search(s->file, start + (size != 0), offset, &blank));

    if (!was_due && ++s->false_headers > MOST_FALSE_HEADERS) {
        etl_count_loss(s->r, LOSS_UNREAD_BYTES, end - start, &(struct buffer){.offset = start});
        *offset = end;
    }
    s->gaps += !*due;
    bool is_unused_space = !size && blank && *offset == end;
    return was_due && !is_unused_space ? report_damage(s, start, flaw) : NULL;
}

static struct weft_error *survey_buffers(struct survey *s) {
    bool due = true;
    for (uint64_t offset = 0; offset < s->file->input->size;) {
        TRY(builder_progress(s->r->builder, s->r->bytes_done + offset, s->r->bytes_total));
        uint32_t size = 0;
        const char *flaw = NULL;
        TRY(try_buffer(s, offset, &size, &flaw));
        if (flaw) {
            TRY(skip_damage(s, size, flaw, &offset, &due));
        } else {
            offset += size;
            due = true;
        }
    }
    s->r->bytes_done += s->file->input->size;
    return NULL;
}

struct weft_error *etl_survey(struct etl_reader *r, struct log_file *file) {
    AUTO(survey_free) struct survey s = {.r = r, .file = file, .last_ticks = file->start_ticks};
    TRY(survey_buffers(&s));
    builder_note_time(r->builder, etl_time(r, MIN(file->start_ticks, file->first_event)));
    builder_note_time(r->builder, etl_time(r, MAX(s.last_ticks, file->last_event)));
    etl_count_loss(r, LOSS_RECORDS, file->events_lost, NULL);
    etl_count_loss(r, LOSS_BUFFERS, file->buffers_lost, NULL);
    bool is_short = s.buffers + s.damaged < file->buffers_expected;
    note_last_gaps(&s, is_short);
    if (s.damaged || !is_short)
        return NULL;
    return builder_damage(r->builder,
                          input_damage(file->input, file->input->size,
                                       "the file ends after %" PRIu64 " of its %" PRIu32 " buffers",
                                       s.buffers, file->buffers_expected));
}

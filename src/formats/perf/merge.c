/// Records are lined up a batch at a time before any is applied, so that the cache misses for their
/// bytes and their threads overlap.
#include "formats/perf/merge.h"

#include "formats/perf/clock.h"

enum {
    BATCH_SIZE = 64,
    READ_AHEAD = 2048, ///< Bytes.
};

/// Each part is of one run. Where CPUs take turns, it is mostly a single record.
struct batch {
    struct run parts[BATCH_SIZE];
    size_t count;
    bool ends_run; ///< Its last record is the last of the merger's first run.
};

struct weft_error *merge_report_progress(const struct merge *merge) {
    uint64_t done = merge->scanned - MIN(merge->waiting / 2, merge->scanned);
    return builder_progress(merge->reader->builder, done, merge->total);
}

struct weft_error *merge_add(struct merge *merge, uint64_t time, struct run run) {
    merge->waiting += run.end - run.position;
    return runs_add(&merge->merger, time, run);
}

/// A chunk that was put aside is read again, and the file may have been changed meanwhile.
static inline size_t record_end(const struct record *record) {
    return record->position + MAX(record->size, RECORD_HEADER_SIZE);
}

/// Where the run's next record ends, or the last after it that is before `horizon`. Unless that is
/// the end of the run, the merger is told the time of the record that starts there.
ALWAYS_INLINE size_t pass_records(struct merger *merger, struct clock clock, uint64_t horizon) {
    struct merger_entry first = *merger_first(merger);
    const struct run *run = first.run;
    if (run->last_time < horizon)
        return run->end;
    struct record record;
    record_at(run->chunk, run->position, clock.big_endian, &record);
    for (size_t at = 0; (at = record_end(&record)) < run->end;) {
        record_at(run->chunk, at, clock.big_endian, &record);
        first.time = sort_time(clock, &record, first.time);
        if (first.time >= horizon) {
            // Runs take turns, which hides from the processor that each is read in order.
            prefetch_bytes(run->chunk->data + MIN(record_end(&record), CHUNK_SIZE - 128), 128);
            merger_advance(merger, first.time);
            return at;
        }
    }
    return run->end;
}

ALWAYS_INLINE struct weft_error *line_up(struct merge *merge, uint64_t limit, bool plain,
                                         struct batch *batch) {
    struct clock clock = clock_of(merge->reader, plain);
    const struct merger_entry *first = merger_first(&merge->merger);
    const struct run *previous = first->run;
    batch->count = 0;
    do {
        struct run *run = first->run;
        if (UNLIKELY(!run->chunk->data)) {
            TRY(chunk_restore(&merge->reader->store, run->chunk));
            TRY(merge_report_progress(merge));
        }
        // A run that is first again may well stay so, and then the merger need not hear of each
        // of its records.
        uint64_t horizon =
            run == previous ? MIN(merger_horizon(&merge->merger), limit + (limit != UNKNOWN)) : 0;
        previous = run;
        size_t end = pass_records(&merge->merger, clock, horizon);
        batch->parts[batch->count++] = (struct run){run->chunk, run->position, end};
        batch->ends_run = end == run->end;
        merge->waiting -= end - run->position;
        run->position = end;
    } while (!batch->ends_run && batch->count < BATCH_SIZE && first->time <= limit);
    return NULL;
}

/// It is only a hint, so every record is taken to have the first event's layout.
static void prefetch_threads(struct perf_reader *r, const struct batch *batch) {
    const struct perf_event *event = r->events.list.items;
    uint32_t tids[BATCH_SIZE];
    for (size_t i = 0; i < batch->count; i++) {
        struct record record;
        record_at(batch->parts[i].chunk, batch->parts[i].position, r->big_endian, &record);
        if (record.type == RECORD_SAMPLE)
            tids[i] = decode_stamp(&event->sample, &record.body).tid;
        else
            tids[i] = decode_trailer(event, &record.body).tid;
    }
    builder_prefetch_threads(r->builder, tids, batch->count);
}

/// Records of varying size hide from the processor that they are read in order.
ALWAYS_INLINE void read_ahead(const struct run *part, size_t size) {
    size_t end = MIN(part->position + READ_AHEAD, part->end);
    for (size_t at = part->position + READ_AHEAD - MIN(size, 512); at < end; at += 64)
        prefetch(part->chunk->data + at);
}

ALWAYS_INLINE struct weft_error *apply(struct perf_reader *r, struct batch *batch, bool plain) {
    if (r->trace->threads.count > CACHED_THREADS && r->events.list.count)
        prefetch_threads(r, batch);
    const struct run *end = batch->parts + batch->count;
    for (struct run *part = batch->parts; part < end; part += part->position >= part->end) {
        struct record record;
        record_at(part->chunk, part->position, plain ? HOST_IS_BIG_ENDIAN : r->big_endian, &record);
        if (plain && record.type != RECORD_SAMPLE &&
            perf_switch_records(r, record.type, &part, end))
            continue;
        part->position = record_end(&record);
        read_ahead(part, record.size);
        TRY(record.type == RECORD_SAMPLE ? perf_sample_record(r, &record)
                                         : perf_kernel_record(r, &record));
    }
    return NULL;
}

ALWAYS_INLINE struct weft_error *take_batch(struct merge *merge, uint64_t limit, bool plain) {
    struct batch batch;
    TRY(line_up(merge, limit, plain, &batch));
    TRY(apply(merge->reader, &batch, plain));
    if (batch.ends_run)
        runs_drop_first(&merge->merger, &merge->reader->store);
    return NULL;
}

struct weft_error *merge_until(struct merge *merge, uint64_t limit) {
    const struct merger_entry *first = merger_first(&merge->merger);
    if (first && first->time <= limit)
        TRY(perf_prepare(merge->reader));
    while ((first = merger_first(&merge->merger)) && first->time <= limit)
        TRY(is_plain(merge->reader) ? take_batch(merge, limit, true)
                                    : take_batch(merge, limit, false));
    return NULL;
}

void merge_free(struct merge *merge) {
    runs_free(&merge->merger, &merge->reader->store);
}

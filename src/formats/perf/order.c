/// Takes the records of all streams in time order.
///
/// A file holds the contents of per-CPU buffers as they were drained, so it is a row of runs that
/// are each in order. Scanning finds the runs, and merging applies their records. A
/// FINISHED_ROUND lets the merge catch up with the scan; without those, it starts at the end.
#include "formats/perf/reader.h"
#include "model/runs.h"

enum {
    /// Staying this many chunks behind costs little, and forgives records that break the promise
    /// of their round.
    MERGE_LAG = 4,
    READ_AHEAD = 2048, ///< Bytes.
};

struct order {
    struct perf_reader *reader;
    struct merger merger;
    uint64_t last_time;               ///< Of the last record scanned.
    uint64_t newest;                  ///< Of all records scanned.
    uint64_t last_round;              ///< What `newest` was at the last FINISHED_ROUND.
    uint64_t settled;                 ///< No record that is yet to be scanned is older.
    uint64_t scanned, total, waiting; ///< Bytes, for the progress bar.
};

static void order_free(struct order *order) {
    runs_free(&order->merger, &order->reader->store);
}

/// How to find the times of records. The two loops that see every record are compiled twice, and
/// for a `plain` file they need no byte swaps and no look-up of the record's event.
struct clock {
    const struct perf_events *events;
    struct time_place place; ///< If all events have the same.
    bool big_endian, mixed;
};

static bool is_plain(const struct perf_reader *r) {
    return r->big_endian == HOST_IS_BIG_ENDIAN && !r->events.mixed_layouts;
}

ALWAYS_INLINE struct clock clock_of(const struct perf_reader *r, bool plain) {
    return (struct clock){&r->events,
                          event_time_place(r->events.unordered ? NULL : r->events.list.items),
                          plain ? HOST_IS_BIG_ENDIAN : r->big_endian,
                          !plain && r->events.mixed_layouts && !r->events.unordered};
}

/// A record with no time stays behind the one before it.
ALWAYS_INLINE uint64_t sort_time(struct clock clock, const struct record *record,
                                 uint64_t previous) {
    uint64_t time = record_time(
        record, clock.mixed ? event_time_place(events_find(clock.events, record)) : clock.place);
    return time == UNKNOWN ? previous : time;
}

static struct weft_error *report_progress(const struct order *order) {
    uint64_t done = order->scanned - MIN(order->waiting / 2, order->scanned);
    return builder_progress(order->reader->builder, done, order->total);
}

/// Records of varying size hide from the processor that they are read in order.
ALWAYS_INLINE void read_ahead(const struct run *run, size_t position, size_t size) {
    size_t end = MIN(position + READ_AHEAD, run->end);
    for (size_t at = position + READ_AHEAD - MIN(size, 512); at < end; at += 64)
        prefetch(run->chunk->data + at);
}

/// Applies the first run's records for as long as they come first, and are not after `limit`.
ALWAYS_INLINE struct weft_error *take_from_first_run(struct order *order, uint64_t limit,
                                                     bool plain) {
    struct perf_reader *r = order->reader;
    struct merger_entry first = *merger_first(&order->merger);
    struct run *run = first.run;
    if (UNLIKELY(!run->chunk->data)) {
        TRY(chunk_restore(&r->store, run->chunk));
        TRY(report_progress(order));
    }

    // The merger need not hear of each record, only of the first that another run may precede.
    uint64_t horizon = MIN(merger_horizon(&order->merger), limit + (limit != UNKNOWN));
    struct clock clock = clock_of(r, plain);
    size_t start = run->position;
    for (size_t position = start; position < run->end;) {
        struct record record;
        record_at(run->chunk, position, clock.big_endian, &record);
        first.time = sort_time(clock, &record, first.time);
        if (first.time >= horizon && position != start) {
            order->waiting -= position - start;
            run->position = position;
            merger_advance(&order->merger, first.time);
            return NULL;
        }
        position += MAX(record.size, RECORD_HEADER_SIZE); // The file may have been changed.
        if (record.type == RECORD_SAMPLE) {
            read_ahead(run, position, record.size);
            TRY(perf_sample_record(r, &record));
            continue;
        }
        TRY(perf_kernel_record(r, &record));
        if (plain && position < run->end) {
            struct cursor rest =
                cursor_over(run->chunk->data + position, run->end - position, HOST_IS_BIG_ENDIAN);
            perf_switch_records(r, &rest, horizon);
            position = run->end - cursor_left(&rest);
        }
    }
    order->waiting -= run->end - start;
    runs_drop_first(&order->merger, &r->store);
    return NULL;
}

static struct weft_error *merge_until(struct order *order, uint64_t limit) {
    const struct merger_entry *first = merger_first(&order->merger);
    if (first && first->time <= limit)
        TRY(perf_prepare(order->reader));
    while ((first = merger_first(&order->merger)) && first->time <= limit)
        TRY(is_plain(order->reader) ? take_from_first_run(order, limit, true)
                                    : take_from_first_run(order, limit, false));
    return NULL;
}

/// Finds where the run that starts with a record ends: at a record that is older than the one
/// before it, that is not the kernel's, or that is not whole in this chunk.
ALWAYS_INLINE size_t find_run_end(struct order *order, const struct record *first, bool plain) {
    struct perf_reader *r = order->reader;
    struct clock clock = clock_of(r, plain);
    uint64_t types = 0;
    uint64_t last_time = order->last_time;
    size_t position = first->position;
    for (;;) {
        struct record record;
        record_at(first->chunk, position, clock.big_endian, &record);
        if (record.body.overrun || record.type - 1 >= RECORD_FIRST_OF_TOOL - 1)
            break;
        uint64_t time = sort_time(clock, &record, last_time);
        if (time < last_time)
            break;
        types |= BIT(record.type);
        last_time = time;
        position += record.size;
    }
    r->has_switch_records |= (types & (BIT(RECORD_SWITCH) | BIT(RECORD_SWITCH_CPU_WIDE))) != 0;
    order->last_time = last_time;
    order->newest = MAX(order->newest, last_time);
    return position;
}

static struct weft_error *add_run(struct order *order, struct scanner *scanner,
                                  const struct record *first) {
    // The scanner's own hold keeps the record's chunk in memory meanwhile.
    if (order->reader->store.resident > MERGE_LAG)
        TRY(merge_until(order, order->settled));
    TRY(report_progress(order));

    order->last_time = sort_time(clock_of(order->reader, false), first, order->last_time);
    uint64_t time = order->last_time;
    size_t end = is_plain(order->reader) ? find_run_end(order, first, true)
                                         : find_run_end(order, first, false);
    TRY(runs_add(&order->merger, time, (struct run){first->chunk, first->position, end}));
    order->waiting += end - first->position;
    scanner_skip(scanner, first->chunk, end - first->position - first->size);
    return NULL;
}

/// A buffer may have been drained just before a record reached it, so a round settles only what
/// the round before had seen.
static void finish_round(struct order *order) {
    if (!order->reader->no_rounds && !order->reader->events.overwritten)
        order->settled = order->last_round;
    order->last_round = order->newest;
}

static struct weft_error *stop_at_damage(struct perf_reader *r, const struct scanner *scanner,
                                         struct weft_error *damage) {
    uint64_t end = MIN(scanner->stream.end, scanner->stream.input->size);
    uint64_t offset = MIN((uint64_t)damage->offset, end);
    builder_loss(r->builder, &(struct loss_event){.cause = LOSS_UNREAD_BYTES,
                                                  .count = end - offset,
                                                  .time = UNKNOWN,
                                                  .cpu = NO_ID,
                                                  .source = NO_ID,
                                                  .offset = offset});
    return builder_damage(r->builder, damage);
}

static struct weft_error *scan(struct order *order, const struct stream *stream) {
    struct perf_reader *r = order->reader;
    AUTO(scanner_free) struct scanner scanner = {.stream = *stream, .store = &r->store};
    uint64_t earlier_streams = order->scanned;
    order->last_time = 0;
    for (;;) {
        struct record record;
        struct weft_error *err = scanner_next(&scanner, &record);
        r->has_zstd |= scanner.unpacker != NULL;
        order->scanned = earlier_streams + scanner.offset;
        if (UNLIKELY(err || !record.chunk))
            return err ? stop_at_damage(r, &scanner, err) : NULL;
        if (LIKELY(record.type < RECORD_FIRST_OF_TOOL)) {
            TRY(add_run(order, &scanner, &record));
        } else if (record.type == RECORD_FINISHED_ROUND) {
            finish_round(order);
        } else {
            TRY(perf_tool_record(r, &record));
            TRY(report_progress(order));
        }
    }
}

struct weft_error *perf_read_records(struct perf_reader *r) {
    AUTO(order_free) struct order order = {.reader = r};
    for (size_t i = 0; i < r->streams.count; i++)
        order.total += r->streams.items[i].input->size;
    for (size_t i = 0; i < r->streams.count; i++)
        TRY(scan(&order, &r->streams.items[i]));
    TRY(merge_until(&order, UNKNOWN));
    return perf_prepare(r);
}

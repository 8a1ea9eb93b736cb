/// Takes the records of all streams in time order.
///
/// A file holds the contents of per-CPU buffers as they were drained, so it is a row of runs that
/// are each in order. Scanning finds the runs, and merging applies their records. A
/// FINISHED_ROUND lets the merge catch up with the scan; without those, it starts at the end.
#include "formats/perf/clock.h"
#include "formats/perf/merge.h"

enum {
    /// Staying this many chunks behind costs little, and forgives records that break the promise
    /// of their round.
    MERGE_LAG = 4,
};

struct order {
    struct merge *merge;
    uint64_t last_time;  ///< Of the last record scanned.
    uint64_t newest;     ///< Of all records scanned.
    uint64_t last_round; ///< What `newest` was at the last FINISHED_ROUND.
    uint64_t settled;    ///< No record that is yet to be scanned is older.
};

/// Passes the records that follow a side record in order and have its type and size, and returns
/// where they end. Switches come by the million, and this way none waits for the size of the last.
ALWAYS_INLINE size_t pass_alike(struct clock clock, const struct record *first, uint64_t *time) {
    size_t position = first->position + first->size;
    if (clock.place.from_end > cursor_left(&first->body))
        return position;
    for (; position + first->size <= first->chunk->size; position += first->size) {
        const uint8_t *end = first->chunk->data + position + first->size;
        struct cursor header = {end - first->size, end - first->size + RECORD_HEADER_SIZE};
        uint32_t type = cursor_u32(&header);
        cursor_skip(&header, sizeof first->misc);
        struct cursor stamp = {end - clock.place.from_end, end - clock.place.from_end + 8};
        uint64_t next = cursor_u64(&stamp);
        if (type != first->type || cursor_u16(&header) != first->size || next < *time ||
            next == UNKNOWN)
            break;
        *time = next;
    }
    return position;
}

/// Finds where the run that starts with a record ends: at a record that is older than the one
/// before it, that is not the kernel's, or that is not whole in this chunk.
ALWAYS_INLINE size_t find_run_end(struct order *order, const struct record *first, bool plain) {
    struct perf_reader *r = order->merge->reader;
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
        if (plain && record.type != RECORD_SAMPLE)
            position = pass_alike(clock, &record, &last_time);
    }
    r->has_switch_records |= (types & (BIT(RECORD_SWITCH) | BIT(RECORD_SWITCH_CPU_WIDE))) != 0;
    order->last_time = last_time;
    order->newest = MAX(order->newest, last_time);
    return position;
}

static struct weft_error *add_run(struct order *order, struct scanner *scanner,
                                  const struct record *first) {
    const struct perf_reader *r = order->merge->reader;
    // The scanner's own hold keeps the record's chunk in memory meanwhile.
    if (r->store.resident > MERGE_LAG)
        TRY(merge_until(order->merge, order->settled));
    TRY(merge_report_progress(order->merge));

    order->last_time = sort_time(clock_of(r, false), first, order->last_time);
    uint64_t time = order->last_time;
    size_t end = is_plain(r) ? find_run_end(order, first, true) : find_run_end(order, first, false);
    TRY(merge_add(order->merge, time,
                  (struct run){first->chunk, first->position, end, order->last_time}));
    scanner_skip(scanner, first->chunk, end - first->position - first->size);
    return NULL;
}

/// A buffer may have been drained just before a record reached it, so a round settles only what
/// the round before had seen.
static void finish_round(struct order *order) {
    const struct perf_reader *r = order->merge->reader;
    if (!r->no_rounds && !r->events.overwritten)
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
    struct perf_reader *r = order->merge->reader;
    AUTO(scanner_free) struct scanner scanner = {.stream = *stream, .store = &r->store};
    uint64_t earlier_streams = order->merge->scanned;
    order->last_time = 0;
    for (;;) {
        struct record record;
        struct weft_error *err = scanner_next(&scanner, &record);
        r->has_zstd |= scanner.unpacker != NULL;
        order->merge->scanned = earlier_streams + scanner.offset;
        if (UNLIKELY(err || !record.chunk))
            return err ? stop_at_damage(r, &scanner, err) : NULL;
        if (LIKELY(record.type < RECORD_FIRST_OF_TOOL)) {
            TRY(add_run(order, &scanner, &record));
        } else if (record.type == RECORD_FINISHED_ROUND) {
            finish_round(order);
        } else {
            TRY(perf_tool_record(r, &record));
            TRY(merge_report_progress(order->merge));
        }
    }
}

struct weft_error *perf_read_records(struct perf_reader *r) {
    AUTO(merge_free) struct merge merge = {.reader = r};
    struct order order = {.merge = &merge};
    for (size_t i = 0; i < r->streams.count; i++)
        merge.total += r->streams.items[i].input->size;
    for (size_t i = 0; i < r->streams.count; i++)
        TRY(scan(&order, &r->streams.items[i]));
    TRY(merge_until(&merge, UNKNOWN));
    return perf_prepare(r);
}

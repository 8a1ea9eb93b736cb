/// Gathers the Intel PT data, which follows AUXTRACE records in pieces, into one stream for each
/// of the recorder's buffers.
#include "base/bisect.h"
#include "formats/perf/reader.h"

enum {
    KIND_INTEL_PT = 1,
    AUX_TRUNCATED = 1,
    MOST_PADDING = 7, ///< A piece's size is rounded up to 8 bytes.
    MOST_OVERLAP_TRIES = 64,
};

/// The fields of an AUXTRACE_INFO. Older recorders write fewer.
enum info_field {
    INFO_PMU_TYPE,
    INFO_TIME_SHIFT,
    INFO_TIME_MULT,
    INFO_TIME_ZERO,
    INFO_HAS_TIME_ZERO,
    INFO_SNAPSHOT = 8,
    INFO_MTC_PERIOD_MASK = 11,
    INFO_CTC_NUMERATOR,
    INFO_CTC_DENOMINATOR,
    INFO_NON_TURBO_RATIO = 15,
    INFO_FIELDS,
};

/// The hardware that writes each of the other kinds of data.
static const char *const other_kinds[] = {
    [2] = "Intel BTS", "Arm CoreSight", "Arm SPE", "the s390 sampling facility", "HiSilicon PTT",
};

void perf_auxtrace_info(struct perf_reader *r, struct cursor *body) {
    struct pt_recording *pt = &r->trace->pt;
    r->aux.kind = cursor_u32(body);
    if (r->aux.kind != KIND_INTEL_PT)
        return;
    cursor_skip(body, 4);
    uint64_t fields[INFO_FIELDS] = {0};
    for (size_t i = 0; i < INFO_FIELDS && (i <= INFO_SNAPSHOT || cursor_left(body)); i++)
        fields[i] = cursor_u64(body);
    body->overrun |= fields[INFO_TIME_SHIFT] >= 64;
    if (body->overrun)
        return;

    r->aux.is_pt = true;
    r->aux.is_snapshot = fields[INFO_SNAPSHOT];
    r->aux.pmu_type = fields[INFO_PMU_TYPE];
    r->aux.mtc_period_mask = fields[INFO_MTC_PERIOD_MASK];
    if (fields[INFO_HAS_TIME_ZERO])
        pt->conversion =
            (struct tsc_conversion){fields[INFO_TIME_ZERO], (uint32_t)fields[INFO_TIME_MULT],
                                    (uint16_t)fields[INFO_TIME_SHIFT]};
    pt->rates = (struct pt_rates){.ctc_numerator = (uint32_t)fields[INFO_CTC_NUMERATOR],
                                  .ctc_denominator = (uint32_t)fields[INFO_CTC_DENOMINATOR],
                                  .non_turbo_ratio = (uint8_t)fields[INFO_NON_TURBO_RATIO]};
    builder_expect_pt(r->builder);
}

/// The index of the stream of a CPU, or with no CPU, of a thread. It is made if there is none.
static struct weft_error *find_stream(struct perf_reader *r, uint32_t cpu, uint32_t tid,
                                      uint32_t *ret) {
    struct pt_recording *pt = &r->trace->pt;
    *ret = map_intern(&r->aux.stream_ids, cpu, cpu == NO_ID ? tid : NO_ID);
    if (*ret < pt->streams.count)
        return NULL;
    struct pt_stream stream = {.cpu = cpu, .thread = NO_ID, .reference = UNKNOWN};
    TRY_ALLOC(*ret != NO_ID && vec_push(&r->aux.buffers, (struct aux_buffer){.tid = tid}) &&
              vec_push(&pt->streams, stream));
    return NULL;
}

static const uint8_t *find_psb(const uint8_t *from, const uint8_t *end) {
    static const char psb[] = "\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82";
    return memmem(from, (size_t)(end - from), psb, sizeof psb - 1);
}

/// A snapshot may repeat the end of the one before, from `last` on, and offsets do not show that.
/// Moves the piece at `start` over what it repeats. False if it repeats nothing.
static bool merge_overlap(struct pt_stream *stream, size_t last, size_t start) {
    uint8_t *bytes = stream->bytes.items;
    const uint8_t *end = bytes + stream->bytes.count;
    const uint8_t *first = find_psb(bytes + start, end);
    size_t old_end = start;
    while (old_end > last && start - old_end < MOST_PADDING && !bytes[old_end - 1])
        old_end--;
    size_t tries = 0;
    for (const uint8_t *old = bytes + last;
         first && tries < MOST_OVERLAP_TRIES && (old = find_psb(old, bytes + old_end)); old += 2) {
        size_t length = (size_t)(bytes + old_end - old);
        if (length > (size_t)(end - first) || memcmp(old, first, MIN(length, 256)) != 0)
            continue;
        tries++;
        if (memcmp(old, first, length) == 0) {
            memmove(bytes + (old - bytes), first, (size_t)(end - first));
            stream->bytes.count -= (size_t)(first - old);
            return true;
        }
    }
    return false;
}

/// Appends a piece that lay at `position` of all that went through its buffer.
static struct weft_error *add_piece(struct perf_reader *r, uint32_t index,
                                    const struct record *record, uint64_t position) {
    struct pt_stream *stream = &r->trace->pt.streams.items[index];
    struct aux_buffer *buffer = &r->aux.buffers.items[index];
    struct aux_piece last = {0};
    if (buffer->pieces.count)
        last = buffer->pieces.items[buffer->pieces.count - 1];
    size_t last_size = stream->bytes.count - last.offset;
    bool follows = !buffer->pieces.count;
    if (!follows && !r->aux.is_snapshot && position > last.position &&
        position - last.position <= last_size) {
        stream->bytes.count = last.offset + (size_t)(position - last.position);
        follows = true;
    }

    size_t start = stream->bytes.count;
    size_t got = 0;
    TRY_ALLOC(record->extra_size < SIZE_MAX - start &&
              vec_reserve(&stream->bytes, start + (size_t)record->extra_size));
    TRY(input_read(record->chunk->input, record->extra_offset, stream->bytes.items + start,
                   (size_t)record->extra_size, &got));
    stream->bytes.count += got;
    if (!follows && merge_overlap(stream, last.offset, start))
        start = stream->bytes.count - MIN(got, stream->bytes.count - last.offset);
    else if (!follows)
        TRY_ALLOC(vec_push(&stream->gaps, start));
    TRY_ALLOC(vec_push(&buffer->pieces, (struct aux_piece){position, start}));
    return NULL;
}

struct weft_error *perf_auxtrace_record(struct perf_reader *r, struct record *record) {
    struct cursor *body = &record->body;
    body->overrun = record->size != AUXTRACE_SIZE;
    if (body->overrun || !record->extra_size)
        return NULL;
    if (!r->aux.is_pt) {
        r->aux.has_undecoded = true;
        return NULL;
    }
    cursor_skip(body, 8);
    uint64_t position = cursor_u64(body);
    uint64_t reference = cursor_u64(body);
    cursor_skip(body, 4);
    uint32_t tid = cursor_u32(body);
    uint32_t index = NO_ID;
    TRY(find_stream(r, cursor_u32(body), tid, &index));
    if (reference)
        r->trace->pt.streams.items[index].reference = reference;
    return add_piece(r, index, record, position);
}

struct weft_error *perf_aux_record(struct perf_reader *r, struct record *record,
                                   const struct stamp *stamp) {
    struct aux_notice notice = {.cpu = stamp->cpu, .tid = stamp->tid, .thread = NO_ID};
    if (record->type == RECORD_ITRACE_START) {
        uint32_t pid = cursor_u32(&record->body);
        notice.tid = cursor_u32(&record->body);
        if (!r->aux.is_pt || record->body.overrun)
            return NULL;
        notice.thread = perf_thread(r, pid, notice.tid, stamp);
        notice.value = stamp->time;
        TRY_ALLOC(notice.thread != NO_ID);
        builder_note_running(r->builder, stamp->time, stamp->cpu, notice.thread);
    } else {
        notice.value = cursor_u64(&record->body);
        notice.value += cursor_u64(&record->body);
        if (!(cursor_u64(&record->body) & AUX_TRUNCATED) || !r->aux.is_pt || r->aux.is_snapshot)
            return NULL;
    }
    TRY_ALLOC(vec_push(&r->aux.notices, notice));
    return NULL;
}

/// The offset in its stream at which a position of the buffer ended up, or SIZE_MAX.
static size_t stream_offset(const struct aux_buffer *buffer, const struct pt_stream *stream,
                            uint64_t position) {
    const struct aux_piece *pieces = buffer->pieces.items;
    size_t low = BISECT(i, 1, buffer->pieces.count, pieces[i].position < position) - 1;
    size_t end = low + 1 < buffer->pieces.count ? pieces[low + 1].offset : stream->bytes.count;
    uint64_t into = position - pieces[low].position;
    return into <= end - pieces[low].offset ? pieces[low].offset + (size_t)into : SIZE_MAX;
}

static struct weft_error *apply_notice(struct perf_reader *r, const struct aux_notice *notice) {
    uint32_t index = notice->cpu == NO_ID ? NO_ID : map_get(&r->aux.stream_ids, notice->cpu, NO_ID);
    if (index == NO_ID && (index = map_get(&r->aux.stream_ids, NO_ID, notice->tid)) == NO_ID)
        return NULL;
    struct pt_stream *stream = &r->trace->pt.streams.items[index];
    if (notice->thread == NO_ID) {
        size_t offset = stream_offset(&r->aux.buffers.items[index], stream, notice->value);
        TRY_ALLOC(offset == SIZE_MAX || vec_push(&stream->gaps, offset));
    } else if (stream->cpu == NO_ID) {
        stream->thread = notice->thread;
    } else {
        struct pt_start start = {notice->value == UNKNOWN ? 0 : notice->value, notice->thread};
        TRY_ALLOC(vec_push(&stream->starts, start));
    }
    return NULL;
}

static int compare_offsets(const void *left, const void *right) {
    return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

static struct weft_error *finish_stream(struct perf_reader *r, struct pt_stream *stream,
                                        uint32_t tid) {
    vec_sort(&stream->gaps, compare_offsets);
    if (stream->cpu != NO_ID)
        return NULL;
    if (stream->thread == NO_ID)
        stream->thread = builder_thread(r->builder, perf_task(r, NO_ID, tid, UNKNOWN));
    TRY_ALLOC(stream->thread != NO_ID && vec_push(&r->trace->pt.threads, stream->thread));
    return NULL;
}

/// From "GenuineIntel,6,78,3".
static struct pt_cpu_info cpu_info_of(const char *id) {
    static const char vendor[] = "GenuineIntel";
    if (!id || !starts_with(id, vendor))
        return (struct pt_cpu_info){0};
    uint32_t numbers[3] = {0};
    char *rest = strpbrk(id, ",-");
    for (size_t i = 0; i < COUNT_OF(numbers) && rest && *rest; i++)
        numbers[i] = (uint32_t)strtoul(rest + 1, &rest, i > 0 && *rest == '-' ? 16 : 10);
    return (struct pt_cpu_info){true, true, numbers[0], numbers[1], numbers[2]};
}

static struct weft_error *warn_of_undecoded(struct perf_reader *r) {
    const char *kind = r->aux.kind < COUNT_OF(other_kinds) ? other_kinds[r->aux.kind] : NULL;
    struct error_context context = {
        .file = r->input->path,
        .remedy = "turn it into samples with 'perf inject --itrace', and read the result"};
    return builder_warn(r->builder, error_create(WEFT_ERROR_UNSUPPORTED, &context,
                                                 "the data from %s is not decoded",
                                                 kind ? kind : "its tracing hardware"));
}

struct weft_error *perf_finish_auxtrace(struct perf_reader *r) {
    struct pt_recording *pt = &r->trace->pt;
    if (r->aux.has_undecoded)
        TRY(warn_of_undecoded(r));
    if (!pt->streams.count)
        return NULL;
    for (size_t i = 0; i < r->aux.notices.count; i++)
        TRY(apply_notice(r, &r->aux.notices.items[i]));
    for (size_t i = 0; i < pt->streams.count; i++)
        TRY(finish_stream(r, &pt->streams.items[i], r->aux.buffers.items[i].tid));

    uint64_t mask = r->aux.mtc_period_mask;
    for (size_t i = 0; mask && i < r->events.list.count; i++) {
        const struct attr *attr = &r->events.list.items[i].attr;
        if (attr->type == r->aux.pmu_type)
            pt->rates.mtc_shift = (attr->config & mask) >> __builtin_ctzll(mask) & 15;
    }
    pt->cpu_info = cpu_info_of(r->trace->machine.cpu_id);
    return NULL;
}

void aux_state_free(struct aux_state *aux) {
    for (size_t i = 0; i < aux->buffers.count; i++)
        vec_free(&aux->buffers.items[i].pieces);
    vec_free(&aux->buffers);
    vec_free(&aux->notices);
    map_free(&aux->stream_ids);
}

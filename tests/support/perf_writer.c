/// The containers: file, pipe and directory, and compression.
#include "support/perf_writer_state.h"
#include "support/scratch.h"
#include "support/test.h"

#define HEADER_SIZE 104
#define MAGIC 0x32454c4946524550 // "PERFILE2"
#define SAMPLE_ID_ALL (1ULL << 18)
#define USE_CLOCK_ID (1ULL << 25)

static struct pw *newest;

void pw_free_all(void) {
    while (newest) {
        struct pw *w = newest;
        newest = w->older;
        for (size_t i = 0; i < COUNT_OF(w->features); i++)
            pw_buffer_free(&w->features[i]);
        for (size_t i = 0; i < COUNT_OF(w->files); i++)
            pw_buffer_free(&w->files[i]);
        pw_buffer_free(&w->whole);
        strbuf_free(&w->pending);
        ZSTD_freeCStream(w->stream);
        free(w->events);
        free(w);
    }
}

struct pw *pw_create(struct pw_options options) {
    if (!newest)
        assert_int_equal(atexit(pw_free_all), 0);
    struct pw *w = calloc(1, sizeof *w);
    if (!w)
        abort();
    w->older = newest;
    newest = w;

    w->options = options;
    w->options.attr_size = options.attr_size ? options.attr_size : 128;
    w->whole.big_endian = options.big_endian;
    for (size_t i = 0; i < COUNT_OF(w->features); i++)
        w->features[i].big_endian = options.big_endian;
    for (size_t i = 0; i < COUNT_OF(w->files); i++)
        w->files[i].big_endian = options.big_endian;
    pw_string_feature(w, PW_HAS_HOST, "testhost");
    pw_string_feature(w, PW_HAS_RELEASE, "6.8.0-test");
    pw_string_feature(w, PW_HAS_ARCH, options.arch ? options.arch : "x86_64");
    return w;
}

void pw_add_event(struct pw *w, struct pw_event event) {
    assert_false(w->data_offset);
    if (w->event_count == w->event_capacity)
        assert_true(vec_grow(&w->events, &w->event_capacity, w->event_count + 1, sizeof event));
    event.sample_type = event.sample_type ? event.sample_type : PW_BASIC;
    event.period = event.period || event.counting ? event.period : 1;
    w->events[w->event_count++] = event;
}

void pw_add_attr(const struct pw *w, struct pw_buffer *out, const struct pw_event *event) {
    size_t start = out->bytes.length;
    pw_int(out, event->type, 4);
    pw_int(out, w->options.attr_size, 4);
    pw_words(out, WORDS(event->config, event->period, event->sample_type, event->read_format));

    // The flags are a C bit field, which a big-endian compiler fills from the top.
    uint64_t flags = event->flags | (event->no_sample_id_all ? 0 : SAMPLE_ID_ALL) |
                     (event->monotonic ? USE_CLOCK_ID : 0);
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        reversed |= (flags >> bit & 1) << (63 - bit);
    pw_words(out, WORDS(out->big_endian ? reversed : flags, 0, 0, 0, event->branch_type,
                        event->user_regs, pw_pair(w, event->user_stack, event->monotonic),
                        event->intr_regs));
    pw_int(out, 0, 4);
    pw_int(out, event->max_stack, 2);
    pw_zeros(out, 34);
    strbuf_repeat(&out->bytes, 'Z', w->options.attr_size);
    strbuf_truncate(&out->bytes, start + w->options.attr_size);
}

void pw_add_ids(struct pw_buffer *out, size_t event) {
    for (uint32_t cpu = 0; cpu < PW_CPUS; cpu++)
        pw_int(out, pw_id(event, cpu), 8);
}

void pw_frame(struct pw_buffer *out, uint32_t type, uint16_t misc, struct pw_bytes body) {
    assert_true(body.size <= UINT16_MAX - 8);
    pw_int(out, type, 4);
    pw_int(out, misc, 2);
    pw_int(out, 8 + body.size, 2);
    pw_add(out, body);
}

static void add_pipe_feature(struct pw *w, struct pw_buffer *out, unsigned feature) {
    PW_BUFFER(body, w);
    struct pw_bytes payload = pw_view(&w->features[feature]);
    size_t padding = -payload.size % 8;
    if (feature == PW_HAS_BUILD_IDS) { // Already records.
        pw_add(out, payload);
    } else if (feature == PW_HAS_TRACING_DATA) {
        pw_words(&body, WORDS(pw_pair(w, (uint32_t)(payload.size + padding), 0)));
        pw_frame(out, PW_TRACING_DATA, 0, pw_view(&body));
        pw_add(out, payload);
        pw_zeros(out, padding);
    } else {
        pw_int(&body, feature, 8);
        pw_add(&body, payload);
        pw_frame(out, PW_FEATURE, 0, pw_view(&body));
    }
}

static void start_pipe(struct pw *w, struct pw_buffer *out) {
    pw_words(out, WORDS(MAGIC, 16));
    for (size_t i = 0; i < w->event_count; i++) {
        PW_BUFFER(body, w);
        pw_add_attr(w, &body, &w->events[i]);
        pw_add_ids(&body, i);
        pw_frame(out, PW_ATTR, 0, pw_view(&body));
    }
    for (unsigned feature = 0; feature < PW_FEATURES; feature++)
        if (w->has_feature[feature])
            add_pipe_feature(w, out, feature);
}

static void start_file(struct pw *w, struct pw_buffer *out) {
    pw_zeros(out, HEADER_SIZE);
    for (size_t i = 0; i < w->event_count; i++)
        pw_add_ids(out, i);
    for (size_t i = 0; i < w->event_count; i++) {
        pw_add_attr(w, out, &w->events[i]);
        pw_words(out, WORDS(HEADER_SIZE + i * PW_CPUS * 8, PW_CPUS * 8));
    }
}

static void start(struct pw *w) {
    if (w->data_offset)
        return;
    pw_describe_events(w);
    (w->options.pipe ? start_pipe : start_file)(w, &w->files[0]);
    w->data_offset = w->files[0].bytes.length;
}

/// The stream is flushed after each piece, but its frame is never closed.
static void compress_piece(struct pw *w, const char *data, size_t size) {
    uint8_t packed[UINT16_MAX - 32];
    ZSTD_inBuffer in = {data, size, 0};
    ZSTD_outBuffer out = {packed, sizeof packed, 0};
    assert_int_equal(ZSTD_compressStream2(w->stream, &out, &in, ZSTD_e_flush), 0);

    PW_BUFFER(body, w);
    bool counted = w->compressed_type == PW_COMPRESSED2;
    if (counted)
        pw_int(&body, out.pos, 8);
    pw_add(&body, (struct pw_bytes){packed, out.pos});
    pw_zeros(&body, counted ? -out.pos % 8 : 0);
    pw_frame(&w->files[w->current], w->compressed_type, 0, pw_view(&body));
}

static void flush(struct pw *w) {
    start(w);
    if (w->pending.length && !w->stream)
        w->stream = ZSTD_createCStream();
    for (size_t done = 0; done < w->pending.length; done += w->piece)
        compress_piece(w, w->pending.data + done, MIN(w->piece, w->pending.length - done));
    strbuf_truncate(&w->pending, 0);
}

void pw_compress(struct pw *w, enum pw_record_type type, size_t piece) {
    PW_BUFFER(feature, w);
    pw_words(&feature, WORDS(pw_pair(w, 0, 1), pw_pair(w, 1, 1)));
    pw_int(&feature, 1 << 19, 4);
    pw_feature(w, PW_HAS_COMPRESSION, pw_view(&feature));
    w->compressed_type = type;
    w->piece = piece;
}

size_t pw_append(struct pw *w, struct pw_bytes bytes) {
    start(w);
    struct strbuf *file = &w->files[w->current].bytes;
    size_t offset = file->length;
    strbuf_add_bytes(w->compressed_type ? &w->pending : file, bytes.data, bytes.size);
    return offset;
}

size_t pw_emit(struct pw *w, uint32_t type, uint16_t misc, struct pw_bytes body) {
    PW_BUFFER(record, w);
    pw_frame(&record, type, misc, body);
    return pw_append(w, pw_view(&record));
}

size_t pw_round(struct pw *w) {
    flush(w);
    size_t offset = w->files[w->current].bytes.length;
    pw_frame(&w->files[w->current], PW_FINISHED_ROUND, 0, BYTES(""));
    return offset;
}

void pw_next_file(struct pw *w) {
    flush(w);
    ZSTD_freeCStream(TAKE(w->stream));
    assert_true(++w->current < COUNT_OF(w->files));
    PW_BUFFER(version, w);
    pw_int(&version, 1, 8);
    pw_feature(w, PW_HAS_DIRECTORY, pw_view(&version));
}

static void add_header(const struct pw *w, struct pw_buffer *out) {
    uint64_t entry = w->options.attr_size + 16;
    uint64_t attrs = entry * w->event_count;
    uint64_t data = w->options.unfinished ? 0 : w->files[0].bytes.length - w->data_offset;
    pw_words(out, WORDS(MAGIC, HEADER_SIZE, entry, w->data_offset - attrs, attrs, w->data_offset,
                        data, 0, 0));
    uint64_t bits[PW_FEATURES / 64] = {0};
    for (unsigned feature = 0; feature < PW_FEATURES; feature++)
        bits[feature / 64] |= (uint64_t)w->has_feature[feature] << feature % 64;
    pw_words(out, (struct pw_words){bits, COUNT_OF(bits)});
}

static void add_features(const struct pw *w, struct pw_buffer *out) {
    uint64_t offset = out->bytes.length;
    for (unsigned feature = 0; feature < PW_FEATURES; feature++)
        offset += w->has_feature[feature] ? 16 : 0;
    for (unsigned feature = 0; feature < PW_FEATURES; feature++) {
        if (w->has_feature[feature])
            pw_words(out, WORDS(offset, w->features[feature].bytes.length));
        offset += w->features[feature].bytes.length;
    }
    for (unsigned feature = 0; feature < PW_FEATURES; feature++)
        pw_add(out, pw_view(&w->features[feature]));
}

struct pw_bytes pw_contents(struct pw *w) {
    flush(w);
    const struct strbuf *file = &w->files[0].bytes;
    if (w->options.pipe)
        return pw_view(&w->files[0]);
    strbuf_truncate(&w->whole.bytes, 0);
    add_header(w, &w->whole);
    pw_add(&w->whole, (struct pw_bytes){file->data + HEADER_SIZE, file->length - HEADER_SIZE});
    if (!w->options.unfinished)
        add_features(w, &w->whole);
    return pw_view(&w->whole);
}

const char *pw_save(struct pw *w) {
    static unsigned saved;
    char name[64];
    struct pw_bytes contents = pw_contents(w);
    snprintf(name, sizeof name, "%u.data%s", ++saved, w->current ? "/data" : "");
    scratch_write(name, contents.data, contents.size);
    for (size_t i = 1; i <= w->current; i++) {
        snprintf(name, sizeof name, "%u.data/data.%zu", saved, i - 1);
        scratch_write(name, w->files[i].bytes.data, w->files[i].bytes.length);
    }
    return scratch_path("%u.data", saved);
}

#include "support/ctf_writer_state.h"
#include "support/shell.h"

enum {
    METADATA_PER_PACKET = 1000,
    METADATA_HEADER_SIZE = 37,
    CONTEXT_OFFSET = 32,
};

/// Bytes that are written bit by bit.
struct bits {
    struct strbuf bytes;
    size_t position;
    bool big_endian;
};

struct cw_stream {
    struct strbuf file;
    struct bits packet; ///< Empty unless a packet is open.
    uint64_t begin, time, sequence, discarded;
};

struct ctf_writer {
    struct cw_options options;
    const char *folder;
    unsigned channel, cpu;
    struct cw_stream streams[CW_CHANNELS][CW_CPUS];
};

static void align_to(struct bits *out, unsigned align) {
    out->position = (out->position + align - 1) / align * align;
    if (out->position / 8 > out->bytes.length)
        strbuf_repeat(&out->bytes, 0, out->position / 8 - out->bytes.length);
}

static void put_bits(struct bits *out, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++, out->position++) {
        if (out->position / 8 == out->bytes.length)
            strbuf_add_char(&out->bytes, 0);
        unsigned bit = value >> (out->big_endian ? size - 1 - i : i) & 1;
        unsigned place = out->big_endian ? 7 - out->position % 8 : out->position % 8;
        ((uint8_t *)out->bytes.data)[out->position / 8] |= (uint8_t)(bit << place);
    }
}

static struct cw_stream *current(struct ctf_writer *w) {
    return &w->streams[w->channel][w->cpu];
}

static void put(struct ctf_writer *w, uint64_t value, unsigned size) {
    align_to(&current(w)->packet, cw_alignment(&w->options, size));
    put_bits(&current(w)->packet, value, size);
}

static void put_uuid(struct bits *out, uint8_t first) {
    for (unsigned i = 0; i < 16; i++)
        put_bits(out, i ? 0 : first, 8);
}

struct ctf_writer *cw_create_with(const char *folder, struct cw_options options) {
    struct ctf_writer *w = calloc(1, sizeof *w);
    assert_non_null(w);
    w->options = options;
    w->options.packet_size = options.packet_size ? options.packet_size : 4096;
    w->folder = folder;
    run("rm -rf '%s'", folder);
    return w;
}

void cw_select(struct ctf_writer *w, unsigned channel, unsigned cpu) {
    assert_true(channel < CW_CHANNELS && cpu < CW_CPUS);
    w->channel = channel;
    w->cpu = cpu;
}

/// The context is left zero until the packet is closed.
static void open_packet(struct ctf_writer *w, uint64_t time) {
    struct cw_stream *s = current(w);
    s->packet.big_endian = w->options.big_endian;
    s->begin = s->time = time;
    put(w, 0xc1fc1fc1, 32);
    put_uuid(&s->packet, w->options.uuid);
    put(w, w->channel, 32);
    put(w, w->cpu, 64);
    for (int i = 0; i < 5; i++)
        put(w, 0, 64);
    put(w, 0, 32);
    if (!w->options.perf)
        put(w, w->cpu, 32);
}

void cw_lose_packet(struct ctf_writer *w) {
    struct cw_stream *s = current(w);
    strbuf_free(&s->packet.bytes);
    s->packet = (struct bits){0};
    s->sequence++;
}

void cw_flush(struct ctf_writer *w, uint64_t time, uint64_t discarded) {
    struct cw_stream *s = current(w);
    if (!s->packet.position)
        open_packet(w, time);
    size_t content = s->packet.position;
    align_to(&s->packet, 512);
    const uint64_t context[] = {s->begin, time, content, s->packet.position, s->sequence};
    s->packet.position = CONTEXT_OFFSET * 8;
    for (size_t i = 0; i < COUNT_OF(context); i++)
        put(w, context[i], 64);
    put(w, s->discarded += discarded, 32);
    strbuf_add_bytes(&s->file, s->packet.bytes.data, s->packet.bytes.length);
    cw_lose_packet(w);
}

static void put_header(struct ctf_writer *w, unsigned id, uint64_t time) {
    struct cw_stream *s = current(w);
    unsigned id_bits = w->options.large_headers ? 16 : 5;
    unsigned time_bits = w->options.large_headers ? 32 : 27;
    unsigned extended = (1U << id_bits) - 1;
    align_to(&s->packet, w->options.aligned ? 32 : 8);
    if (id < extended && (time - s->time) >> time_bits == 0) {
        put(w, id, id_bits);
        put(w, time, time_bits);
    } else {
        put(w, extended, id_bits);
        align_to(&s->packet, cw_alignment(&w->options, 64));
        put(w, id, 32);
        put(w, time, 64);
    }
    s->time = time;
}

/// The last value that is given for a name.
static struct text value_of(const char *values, const char *sigil, const char *name) {
    AUTO(strbuf_free) struct strbuf key = {0};
    strbuf_printf(&key, " %s%s=", sigil, name);
    const char *value = "";
    for (const char *at = values; (at = strstr(at, key.data)); at++)
        value = at + key.length;
    return (struct text){value, strcspn(value, " ")};
}

static void put_stack(struct ctf_writer *w, struct text value) {
    size_t count = value.length > 0;
    for (size_t i = 0; i < value.length; i++)
        count += value.data[i] == ',';
    put(w, count, 32);
    align_to(&current(w)->packet, cw_alignment(&w->options, 64));
    for (const char *at = value.data; count--;) {
        char *end = NULL;
        put(w, strtoull(at, &end, 0), 64);
        at = end + 1;
    }
}

static void put_text(struct ctf_writer *w, struct text value, size_t size) {
    for (size_t i = 0; i < size; i++) // The kernel leaves junk after a name.
        put(w, i < value.length ? (uint8_t)value.data[i] : i == value.length ? 0 : '#', 8);
}

static void put_fields(struct ctf_writer *w, const char *fields, const char *sigil,
                       const char *values) {
    struct cw_field f;
    unsigned widest = 8;
    for (const char *rest = fields; cw_next_field(&rest, &f);)
        widest = MAX(widest, strcmp(f.type, "stack") ? f.bits : 64);
    if (fields && *fields)
        align_to(&current(w)->packet, cw_alignment(&w->options, widest));
    while (cw_next_field(&fields, &f)) {
        struct text value = value_of(values, sigil, f.name);
        if (f.bits)
            put(w, strtoull(value.data, NULL, 0), f.bits);
        else if (!strcmp(f.type, "stack"))
            put_stack(w, value);
        else
            put_text(w, value, strcmp(f.type, "comm") ? value.length + 1 : 16);
    }
}

void cw_event(struct ctf_writer *w, uint64_t time, const char *name, const char *values, ...) {
    AUTO(strbuf_free) struct strbuf text = {0};
    strbuf_add(&text, " ");
    va_list args;
    va_start(args, values);
    strbuf_vprintf(&text, values, args);
    va_end(args);

    const struct cw_class *kind = cw_classes(&w->options);
    while (kind->name && strcmp(kind->name, name) != 0)
        kind++;
    assert_non_null(kind->name);
    if (current(w)->packet.bytes.length >= w->options.packet_size)
        cw_flush(w, time, 0);
    if (!current(w)->packet.position)
        open_packet(w, time);
    put_header(w, kind->id, time);
    put_fields(w, w->options.contexts[w->channel], "@", text.data);
    put_fields(w, kind->fields, "", text.data);
}

void cw_switch(struct ctf_writer *w, uint64_t time, int previous, int next, const char *more) {
    cw_event(w, time, "sched_switch",
             "prev_comm=t%d prev_tid=%d prev_state=1 next_comm=t%d next_tid=%d next_prio=20 %s",
             previous, previous, next, next, more);
}

static void save(const struct ctf_writer *w, const char *name, struct strbuf *bytes) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_printf(&path, "%s/%s", w->folder, name);
    scratch_write(path.data, bytes->data, bytes->length);
    strbuf_free(bytes);
}

void cw_rotate(struct ctf_writer *w, const char *name) {
    save(w, name, &current(w)->file);
}

static void cut_into_packets(const struct cw_options *options, struct strbuf *text) {
    struct bits out = {.big_endian = options->big_endian};
    for (size_t at = 0; at < text->length; at += METADATA_PER_PACKET) {
        size_t size = MIN(METADATA_PER_PACKET, text->length - at);
        put_bits(&out, 0x75d11d57, 32);
        put_uuid(&out, options->uuid);
        put_bits(&out, 0, 32);
        put_bits(&out, 8 * (METADATA_HEADER_SIZE + size), 32);
        put_bits(&out, 8 * 2048, 32);
        put_bits(&out, 0, 24);
        put_bits(&out, options->json ? 2 : 1, 8);
        put_bits(&out, options->json ? 0 : 8, 8);
        for (size_t i = 0; i < size; i++)
            put_bits(&out, (uint8_t)text->data[at + i], 8);
        align_to(&out, 8 * 2048);
    }
    strbuf_free(text);
    *text = out.bytes;
}

const char *cw_finish(struct ctf_writer *w) {
    for (unsigned i = 0; i < CW_CHANNELS * CW_CPUS; i++) {
        cw_select(w, i / CW_CPUS, i % CW_CPUS);
        if (current(w)->packet.position)
            cw_flush(w, current(w)->time, 0);
        AUTO(strbuf_free) struct strbuf name = {0};
        strbuf_printf(&name, "channel%u_%u", w->channel, w->cpu);
        if (current(w)->file.length)
            cw_rotate(w, name.data);
    }
    struct strbuf text = {0};
    cw_describe(&w->options, &text);
    if (w->options.metadata_packets)
        cut_into_packets(&w->options, &text);
    save(w, "metadata", &text);
    const char *path = scratch_path("%s", w->folder);
    free(w);
    return path;
}

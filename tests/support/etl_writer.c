#include "support/etl_writer.h"

#include "support/scratch.h"
#include "support/test.h"

enum {
    HEADER_SIZE = 72,
    FIRST_BUFFER_SIZE = 512,
};

static void add_number(struct strbuf *out, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        strbuf_add_char(out, (char)(value >> 8 * i));
}

static void add_guid(struct strbuf *out, const char *text) {
    static const uint8_t places[] = {6, 4, 2, 0, 11, 9, 16, 14, 19, 21, 24, 26, 28, 30, 32, 34};
    for (size_t i = 0; i < sizeof places; i++)
        add_number(out, strtoul((char[]){text[places[i]], text[places[i] + 1], 0}, NULL, 16), 1);
}

static void add_field(const struct etl_writer *w, struct strbuf *out, char letter, va_list *args) {
    size_t pointer_size = w->narrow ? 4 : 8;
    if (strchr("bhu", letter)) {
        add_number(out, va_arg(*args, unsigned), letter == 'b' ? 1 : letter == 'h' ? 2 : 4);
    } else if (strchr("qp", letter)) {
        add_number(out, va_arg(*args, uint64_t), letter == 'q' ? 8 : pointer_size);
    } else if (letter == 'P') {
        for (const uint64_t *item = va_arg(*args, const uint64_t *); *item; item++)
            add_number(out, *item, pointer_size);
    } else if (letter == 'w') {
        for (const char16_t *unit = va_arg(*args, const char16_t *); *unit; unit++)
            add_number(out, *unit, 2);
        add_number(out, 0, 2);
    } else if (letter == 's') {
        strbuf_add(out, va_arg(*args, const char *));
        add_number(out, 0, 1);
    } else if (letter == 'g') {
        add_guid(out, va_arg(*args, const char *));
    } else {
        strbuf_repeat(out, 0, va_arg(*args, unsigned));
    }
}

static void add_fields(const struct etl_writer *w, struct strbuf *out, const char *layout, ...) {
    va_list args;
    va_start(args, layout);
    for (; *layout; layout++)
        add_field(w, out, *layout, &args);
    va_end(args);
}

/// Finishes a record whose header is in `record`, and has its size at `size_offset`.
static void add_record(struct etl_writer *w, struct strbuf *record, size_t size_offset,
                       const char *layout, va_list *args) {
    for (; *layout; layout++)
        add_field(w, record, *layout, args);
    assert_false(record->failed);
    record->data[size_offset] = (char)record->length;
    record->data[size_offset + 1] = (char)(record->length >> 8);
    strbuf_repeat(record, 0, -record->length % 8);
    if (HEADER_SIZE + w->records[w->cpu].length + record->length > ETL_BUFFER_SIZE)
        etl_flush(w);
    strbuf_add_bytes(&w->records[w->cpu], record->data, record->length);
    strbuf_free(record);
}

void etl_record(struct etl_writer *w, unsigned hook, unsigned version, const char *layout, ...) {
    unsigned counters = 0;
    while (w->counters && w->counters[counters])
        counters++;
    struct strbuf record = {0};
    add_fields(w, &record, "bbbbhhq", version, counters, w->narrow ? 16 : 17, 0xc0, 0, hook,
               ETL_START + w->ticks);
    for (size_t i = 0; i < counters; i++)
        add_number(&record, w->counters[i], 8);
    w->counters = NULL;
    va_list args;
    va_start(args, layout);
    add_record(w, &record, 4, layout, &args);
    va_end(args);
}

void etl_classic(struct etl_writer *w, const char *guid, unsigned type, const char *layout, ...) {
    struct strbuf record = {0};
    add_fields(w, &record, "hbbbzqgz", 0, w->narrow ? 10 : 20, 0xc0, type, 11, ETL_START + w->ticks,
               guid, 8);
    va_list args;
    va_start(args, layout);
    add_record(w, &record, 0, layout, &args);
    va_end(args);
}

void etl_event(struct etl_writer *w, const char *guid, unsigned id, const char *layout, ...) {
    struct strbuf record = {0};
    add_fields(w, &record, "hbbhzqghz", 0, w->narrow ? 18 : 19, 0xc0, 1, 10, ETL_START + w->ticks,
               guid, id, 38);
    add_fields(w, &record, "hhhhq", 16, 12, 0, 8, UINT64_MAX);
    va_list args;
    va_start(args, layout);
    add_record(w, &record, 0, layout, &args);
    va_end(args);
}

/// The longest match, of at most nine bytes, with what lies 1 to 64 bytes back.
static size_t find_match(const struct strbuf *plain, size_t at, size_t *distance) {
    size_t best = 0;
    for (size_t back = 1; back <= MIN(at, 64); back++) {
        size_t length = 0;
        while (length < 9 && at + length < plain->length &&
               plain->data[at + length] == plain->data[at + length - back])
            length++;
        if (length > best) {
            best = length;
            *distance = back;
        }
    }
    return best;
}

/// `padding` bytes of 0xff follow `plain`. All but the first are one match, of the longest kind.
static void compress(const struct strbuf *plain, uint32_t padding, struct strbuf *packed) {
    size_t end = plain->length + padding;
    for (size_t at = 0; at < end;) {
        AUTO(strbuf_free) struct strbuf items = {0};
        uint32_t flags = UINT32_MAX;
        for (uint32_t bit = 1U << 31; bit && at < end; bit >>= 1) {
            size_t distance = 0;
            size_t length = find_match(plain, at, &distance);
            if (at > plain->length) {
                strbuf_add_bytes(&items, "\x07\0\x0f\xff\0\0", 6);
                add_number(&items, end - at - 3, 4);
                at = end;
            } else if (length < 3) {
                flags &= ~bit;
                add_number(&items, at < plain->length ? (uint8_t)plain->data[at] : 0xff, 1);
                at++;
            } else {
                add_number(&items, (distance - 1) << 3 | (length - 3), 2);
                at += length;
            }
        }
        add_number(packed, flags, 4);
        strbuf_add_bytes(packed, items.data, items.length);
    }
}

static void add_buffer(struct etl_writer *w, struct strbuf *out, const struct strbuf *records,
                       bool first) {
    AUTO(strbuf_free) struct strbuf body = {0};
    bool compressed = w->compressed && !first;
    uint32_t padding = compressed ? w->padding : 0;
    if (compressed) {
        compress(records, padding, &body);
    } else {
        size_t size = first ? FIRST_BUFFER_SIZE : ETL_BUFFER_SIZE;
        strbuf_add_bytes(&body, records->data, records->length);
        strbuf_repeat(&body, (char)0xff, size - HEADER_SIZE - records->length);
    }
    // The CPU takes one byte, and the next one is not zero, as on older systems.
    add_fields(w, out, "uzqzbbzuhhz", (unsigned)(HEADER_SIZE + body.length), 20,
               (uint64_t)w->buffer_count++, 8, w->cpu, 8, 6,
               (unsigned)(HEADER_SIZE + records->length + padding),
               w->buffer_flags | (compressed ? 0x40 : 0), first ? 4 : 0, 16);
    strbuf_add_bytes(out, body.data, body.length);
    w->buffer_flags = 0;
}

size_t etl_flush(struct etl_writer *w) {
    size_t offset = FIRST_BUFFER_SIZE + w->buffers.length;
    if (w->records[w->cpu].length)
        add_buffer(w, &w->buffers, &w->records[w->cpu], false);
    strbuf_truncate(&w->records[w->cpu], 0);
    return offset;
}

const char *etl_save(struct etl_writer *w, const char *name) {
    for (unsigned cpu = ETL_CPUS; cpu-- > 0;)
        etl_flush(etl_at(w, w->ticks, cpu));
    const uint64_t date = 133000000000000000 + w->start_delay;
    AUTO(strbuf_free) struct strbuf header = {0};
    add_fields(w, &header, "hbbhhzqz", 2, w->narrow ? 1 : 2, 0xc0, w->narrow ? 312 : 320, 0, 8,
               ETL_START + w->start_delay, 8);
    add_fields(w, &header, "ubbhuuqzuuzuuu", ETL_BUFFER_SIZE + w->padding, 10, 0, 0,
               w->build ? w->build : 22631, ETL_CPUS, date, 8, 1, w->buffer_count + 1, 4,
               w->narrow ? 4 : 8, w->events_lost, 3000);
    add_fields(w, &header, "zqquuz", w->narrow ? 192 : 200, w->frequency ? w->frequency : 10000000,
               date, 1, w->buffers_lost, 8);

    AUTO(strbuf_free) struct strbuf file = {0};
    add_buffer(w, &file, &header, true);
    w->buffer_count--;
    strbuf_add_bytes(&file, strbuf_text(&w->buffers), w->buffers.length);
    assert_false(file.failed);
    return scratch_write(name, file.data, file.length);
}

void etl_writer_free(struct etl_writer *w) {
    for (size_t cpu = 0; cpu < ETL_CPUS; cpu++)
        strbuf_free(&w->records[cpu]);
    strbuf_free(&w->buffers);
}

struct etl_writer *etl_at(struct etl_writer *w, uint64_t ticks, unsigned cpu) {
    w->ticks = ticks;
    w->cpu = cpu;
    return w;
}

void etl_process(struct etl_writer *w, unsigned hook, unsigned pid, unsigned parent,
                 const char *name, const char16_t *command_line) {
    const uint64_t pointer = 0x1234;
    etl_record(w, hook, 4, "puuzpuppbbzswww", pointer, pid, parent, 8, pointer, 0, pointer, pointer,
               1, 2, 6 + 2 * 4, name, command_line, u"", u"");
}

void etl_thread(struct etl_writer *w, unsigned hook, unsigned pid, unsigned tid,
                const char16_t *name) {
    etl_record(w, hook, 3, "uuPuuw", pid, tid, ETL_LIST(1, 2, 3, 4, 5, 6, 7), 8, 9, name);
}

void etl_image(struct etl_writer *w, unsigned hook, unsigned pid, uint64_t base, uint64_t size,
               const char16_t *path) {
    etl_record(w, hook, 3, "ppuzpzw", base, size, pid, 12, base, 16, path);
}

void etl_source(struct etl_writer *w, unsigned number, unsigned interval, const char16_t *name) {
    etl_record(w, 0x0f49, 3, "uuuw", number, interval, interval, name);
}

void etl_sample(struct etl_writer *w, unsigned source, unsigned tid, uint64_t address) {
    etl_record(w, source ? 0x0f2f : 0x0f2e, 2, "puhh", address, tid, source ? source : 1, 0);
}

void etl_switch_to(struct etl_writer *w, unsigned old_tid, unsigned old_state, unsigned new_tid) {
    etl_record(w, 0x0524, 5, "uubzbz", new_tid, old_tid, 9, 5, old_state, 13);
}

void etl_stack(struct etl_writer *w, uint64_t owner_ticks, unsigned tid, const uint64_t *frames) {
    etl_record(w, 0x1820, 2, "quuP", ETL_START + owner_ticks, 0, tid, frames);
}

void etl_key(struct etl_writer *w, unsigned hook, uint64_t owner_ticks, unsigned tid,
             uint64_t key) {
    etl_record(w, hook, 2, "quup", ETL_START + owner_ticks, 0, tid, key);
}

void etl_define(struct etl_writer *w, unsigned hook, uint64_t key, const uint64_t *frames) {
    etl_record(w, hook, 2, "pP", key, frames);
}

/// Reads a metadata file, and ties together what its parser found.
#include "formats/ctf/parse.h"

#include <inttypes.h>

enum {
    PACKET_MAGIC = 0x75d11d57,
    PACKET_HEADER_SIZE = 37,
    SPARE_IDS = 256,
};

static bool has_magic(const struct input *file, bool big_endian) {
    struct cursor head = input_head(file, big_endian);
    return cursor_u32(&head) == PACKET_MAGIC;
}

static bool is_in_packets(const struct input *file) {
    return has_magic(file, false) || has_magic(file, true);
}

bool ctf_is_metadata(const struct input *file) {
    static const char *const signs[] = {"CTF 1.", "typealias", "byte_order", "\"preamble\""};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (memmem(file->head, file->head_size, signs[i], strlen(signs[i])))
            return true;
    }
    return is_in_packets(file);
}

/// Moves the text of all packets to the front of `bytes`.
static struct weft_error *join_packets(const struct input *file, uint8_t *bytes, size_t *size) {
    struct cursor rest = cursor_over(bytes, *size, has_magic(file, true));
    *size = 0;
    while (cursor_left(&rest)) {
        size_t offset = (size_t)(rest.at - bytes);
        struct cursor header = cursor_take(&rest, PACKET_HEADER_SIZE);
        uint32_t magic = cursor_u32(&header);
        cursor_skip(&header, CTF_UUID_SIZE + sizeof(uint32_t)); // And a checksum.
        uint32_t content_size = cursor_u32(&header) / 8;
        uint32_t packet_size = cursor_u32(&header) / 8;
        bool is_encoded = cursor_u16(&header) != 0; // Compressed or encrypted.
        cursor_skip(&header, 1);
        size_t reserved = cursor_u8(&header) == 2 ? 7 : 0;
        if (!header.overrun && (magic != PACKET_MAGIC || is_encoded ||
                                content_size < PACKET_HEADER_SIZE || packet_size < content_size))
            return input_damage(file, offset, "a packet of metadata has a corrupt header");

        struct cursor text = cursor_take(&rest, content_size - PACKET_HEADER_SIZE);
        if (rest.overrun)
            return input_damage(file, offset, "a packet of metadata is cut short");
        // CTF 2 pads the header with zeros, which no JSON text holds.
        for (; reserved && cursor_left(&text) && !*text.at; reserved--)
            cursor_skip(&text, 1);
        memmove(bytes + *size, text.at, cursor_left(&text));
        *size += cursor_left(&text);
        cursor_skip(&rest, packet_size - content_size);
    }
    return NULL;
}

/// `text` has room for the file and a NUL.
static struct weft_error *read_text(const struct input *file, uint8_t *text, size_t *size) {
    TRY(input_read(file, 0, text, file->size, size));
    if (is_in_packets(file))
        TRY(join_packets(file, text, size));
    text[*size] = '\0';
    struct error_context context = {.file = file->path,
                                    .remedy = "run 'lttng stop' first, which writes it"};
    return *size ? NULL : error_create(WEFT_ERROR_DAMAGED, &context, "the metadata is empty");
}

static int compare_channels(const void *left, const void *right) {
    const struct ctf_channel *a = left;
    const struct ctf_channel *b = right;
    return COMPARE(a->id, b->id);
}

static int compare_events(const void *left, const void *right) {
    const struct ctf_event_class *a = left;
    const struct ctf_event_class *b = right;
    return a->channel != b->channel ? COMPARE(a->channel, b->channel) : COMPARE(a->id, b->id);
}

struct ctf_channel *ctf_find_channel(const struct ctf_metadata *metadata, uint64_t id) {
    struct ctf_channel key = {.id = id};
    return bsearch(&key, metadata->channels.items, metadata->channels.count, sizeof key,
                   compare_channels);
}

struct ctf_event_class *ctf_find_event_class(const struct ctf_channel *channel, uint64_t id) {
    if (LIKELY(id < channel->by_id_count))
        return channel->by_id[id];
    struct ctf_event_class key = {.id = id, .channel = channel->id};
    return channel->events
               ? bsearch(&key, channel->events, channel->event_count, sizeof key, compare_events)
               : NULL;
}

static struct ctf_clock clock_of(struct ctf_parse *p, const struct ctf_channel *channel) {
    const struct ctf_metadata *metadata = p->metadata;
    for (size_t i = 0; i < metadata->clocks.count; i++) {
        if (!channel->clock_name || metadata->clocks.items[i].name == channel->clock_name)
            return metadata->clocks.items[i];
    }
    if (channel->clock_name)
        ctf_fail(p, "the clock '%s' is not declared", channel->clock_name);
    return (struct ctf_clock){.frequency = NS_PER_SECOND};
}

static void index_events(struct ctf_parse *p, struct ctf_channel *channel) {
    size_t count = 4 * channel->event_count + SPARE_IDS;
    if (!channel->event_count)
        return;
    channel->by_id = arena_alloc(&p->metadata->arena, count * sizeof *channel->by_id);
    channel->passed_bits = arena_alloc(&p->metadata->arena, count * sizeof *channel->passed_bits);
    ctf_check(p, channel->by_id && channel->passed_bits);
    if (!channel->by_id || !channel->passed_bits)
        return;
    channel->by_id_count = count;
    for (size_t i = 0; i < channel->event_count && channel->events[i].id < count; i++)
        channel->by_id[channel->events[i].id] = &channel->events[i];
}

static void link_events(struct ctf_parse *p) {
    struct ctf_metadata *metadata = p->metadata;
    vec_sort(&metadata->events, compare_events);
    for (size_t i = 0; i < metadata->events.count && !p->error; i++) {
        struct ctf_event_class *event = &metadata->events.items[i];
        struct ctf_channel *channel = ctf_find_channel(metadata, event->channel);
        p->line = event->line;
        if (!channel) {
            ctf_fail(p, "the stream class %" PRIu64 " is not declared", event->channel);
        } else if (i && !compare_events(event - 1, event)) {
            p->line = MAX(event->line, event[-1].line);
            ctf_fail(p, "two events have the id %" PRIu64, event->id);
        } else if (!channel->event_count++) {
            channel->events = event;
        }
    }
}

static void link_classes(struct ctf_parse *p) {
    struct ctf_metadata *metadata = p->metadata;
    if (!metadata->channels.count) // A trace with one class of streams need not declare it.
        ctf_check(p, vec_push(&metadata->channels, (struct ctf_channel){0}));
    vec_sort(&metadata->channels, compare_channels);
    link_events(p);
    for (size_t i = 0; i < metadata->channels.count && !p->error; i++) {
        struct ctf_channel *channel = &metadata->channels.items[i];
        p->line = channel->line;
        if (i && channel[-1].id == channel->id)
            ctf_fail(p, "two stream classes have the id %" PRIu64, channel->id);
        channel->clock = clock_of(p, channel);
        index_events(p, channel);
    }
}

struct weft_error *ctf_metadata_read(const struct input *file, struct ctf_metadata **ret) {
    if (file->size > (uint64_t)CTF_MOST_METADATA_MIB << 20)
        return error_create(WEFT_ERROR_LIMIT, &(struct error_context){.file = file->path},
                            "the metadata is larger than %d MiB", CTF_MOST_METADATA_MIB);
    AUTO_FREE uint8_t *text = malloc(file->size + 1);
    TRY_ALLOC(text);
    size_t size = 0;
    TRY(read_text(file, text, &size));

    AUTO(ctf_parse_free) struct ctf_parse p = {.line = 1};
    TRY_ALLOC(p.metadata = calloc(1, sizeof *p.metadata));
    p.metadata->path = ctf_intern(&p, text_of(file->path));
    const char *start = (const char *)text;
    const char *end = start + size;
    start += starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    p.metadata->version = *start == CTF_FRAGMENT_MARK ? 2 : 1;
    (p.metadata->version == 2 ? ctf_parse_json : ctf_parse_tsdl)(&p, start, (size_t)(end - start));
    link_classes(&p);
    TRY(TAKE(p.error));
    *ret = TAKE(p.metadata);
    return NULL;
}

void ctf_metadata_destroy(struct ctf_metadata *metadata) {
    if (!metadata)
        return;
    vec_free(&metadata->environment);
    vec_free(&metadata->clocks);
    vec_free(&metadata->channels);
    vec_free(&metadata->events);
    strpool_free(&metadata->strings);
    arena_free(&metadata->arena);
    free(metadata);
}

const char *ctf_setting(const struct ctf_metadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->environment.count; i++) {
        if (strcmp(metadata->environment.items[i].name, name) == 0)
            return metadata->environment.items[i].value;
    }
    return NULL;
}

uint64_t ctf_clock_time(const struct ctf_clock *clock, uint64_t cycles) {
    __extension__ typedef __int128 wide;
    wide time = (wide)clock->offset_cycles + cycles;
    if (UNLIKELY(clock->frequency != NS_PER_SECOND))
        time = time * NS_PER_SECOND / clock->frequency;
    time += (wide)clock->offset_seconds * NS_PER_SECOND;
    return time < 0 ? 0 : (uint64_t)MIN(time, INT64_MAX);
}

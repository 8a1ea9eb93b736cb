/// Parses the blocks of TSDL: `trace`, `env`, `clock`, `stream` and `event`.
#include "formats/ctf/tsdl.h"

#include <inttypes.h>

/// `name = value;` or `name := type;`
struct entry {
    const char *name;
    struct tsdl_value value;
    const struct ctf_type *type;
};

/// Takes the next entry of a block. Returns false at its end.
static bool next_entry(struct tsdl *t, struct entry *entry) {
    if (entry->name) // Left until now, so that a complaint about the entry names its own line.
        tsdl_expect(t, ";");
    for (; tsdl_in_block(t); tsdl_expect(t, ";")) {
        if (tsdl_accept_alias(t))
            continue;
        if (tsdl_sees(t, "struct") || tsdl_sees(t, "variant") || tsdl_sees(t, "enum")) {
            tsdl_type(t);
            continue;
        }
        *entry = (struct entry){.name = tsdl_dotted_name(t)};
        if (tsdl_accept(t, ":="))
            entry->type = tsdl_type(t);
        else
            entry->value = tsdl_value(t);
        return true;
    }
    return false;
}

static bool is(const struct entry *entry, const char *name) {
    return strcmp(entry->name, name) == 0;
}

static uint64_t number_of(struct tsdl *t, const struct entry *entry) {
    return tsdl_number(t, entry->name, entry->value);
}

static void parse_uuid(struct tsdl *t, const char *text) {
    static const char digits[] = "0123456789abcdef";
    struct ctf_metadata *metadata = t->parse->metadata;
    size_t count = 0;
    for (; text && *text && count < 2 * CTF_UUID_SIZE; text++) {
        const char *digit = strchr(digits, *text | ('a' - 'A'));
        if (digit) {
            uint8_t *byte = &metadata->uuid[count++ / 2];
            *byte = (uint8_t)(*byte << 4 | (digit - digits));
        }
    }
    if (count < 2 * CTF_UUID_SIZE)
        ctf_fail(t->parse, "'uuid' must have 32 hexadecimal digits");
    metadata->has_uuid = true;
}

static void parse_trace(struct tsdl *t) {
    struct ctf_metadata *metadata = t->parse->metadata;
    enum ctf_order order = ORDER_OF_TRACE;
    for (struct entry entry = {0}; next_entry(t, &entry);) {
        if (is(&entry, "byte_order"))
            order = tsdl_byte_order(t, entry.value);
        else if (is(&entry, "uuid"))
            parse_uuid(t, entry.value.text);
        else if (is(&entry, "packet.header"))
            metadata->packet_header = entry.type;
    }
    if (order == ORDER_OF_TRACE)
        ctf_fail(t->parse, "the trace block has no 'byte_order'");
    metadata->big_endian = order == ORDER_BIG;
}

static void parse_environment(struct tsdl *t) {
    struct ctf_metadata *metadata = t->parse->metadata;
    for (struct entry entry = {0}; next_entry(t, &entry);) {
        struct ctf_setting setting = {entry.name, entry.value.text};
        if (!setting.value)
            setting.value = arena_printf(&metadata->arena, "%" PRId64, (int64_t)entry.value.number);
        ctf_check(t->parse, setting.value && vec_push(&metadata->environment, setting));
    }
}

static void parse_clock(struct tsdl *t) {
    struct ctf_clock clock = {.frequency = NS_PER_SECOND};
    for (struct entry entry = {0}; next_entry(t, &entry);) {
        if (is(&entry, "name"))
            clock.name = entry.value.text;
        else if (is(&entry, "uuid"))
            clock.uuid = entry.value.text;
        else if (is(&entry, "freq"))
            clock.frequency = number_of(t, &entry);
        else if (is(&entry, "offset_s"))
            clock.offset_seconds = (int64_t)number_of(t, &entry);
        else if (is(&entry, "offset"))
            clock.offset_cycles = (int64_t)number_of(t, &entry);
        if (!clock.frequency)
            ctf_fail(t->parse, "a clock has a frequency of 0");
    }
    ctf_check(t->parse, vec_push(&t->parse->metadata->clocks, clock));
}

static void parse_stream(struct tsdl *t) {
    struct ctf_channel channel = {.line = t->parse->line};
    for (struct entry entry = {0}; next_entry(t, &entry);) {
        if (is(&entry, "id"))
            channel.id = number_of(t, &entry);
        else if (is(&entry, "packet.context"))
            channel.packet_context = entry.type;
        else if (is(&entry, "event.header"))
            channel.event_header = entry.type;
        else if (is(&entry, "event.context"))
            channel.common_context = entry.type;
    }
    channel.clock_name = channel.event_header ? channel.event_header->clock : NULL;
    ctf_check(t->parse, vec_push(&t->parse->metadata->channels, channel));
}

static void parse_event(struct tsdl *t) {
    struct ctf_metadata *metadata = t->parse->metadata;
    struct ctf_event_class event = {.name = "", .line = t->parse->line};
    if (metadata->channels.count == 1)
        event.channel = metadata->channels.items[0].id;
    for (struct entry entry = {0}; next_entry(t, &entry);) {
        if (is(&entry, "name") && entry.value.text)
            event.name = entry.value.text;
        else if (is(&entry, "id"))
            event.id = number_of(t, &entry);
        else if (is(&entry, "stream_id"))
            event.channel = number_of(t, &entry);
        else if (is(&entry, "context"))
            event.context = entry.type;
        else if (is(&entry, "fields"))
            event.payload = entry.type;
    }
    ctf_check(t->parse, vec_push(&metadata->events, event));
}

static void skip_block(struct tsdl *t) {
    for (struct entry entry = {0}; next_entry(t, &entry);)
        continue;
}

static const struct {
    const char *keyword;
    void (*parse)(struct tsdl *t);
} blocks[] = {
    {"event", parse_event},     {"stream", parse_stream}, {"trace", parse_trace},
    {"env", parse_environment}, {"clock", parse_clock},   {"callsite", skip_block},
};

static bool accept_block(struct tsdl *t) {
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        if (!tsdl_accept(t, blocks[i].keyword))
            continue;
        size_t scope = t->hidden.count;
        tsdl_expect(t, "{");
        blocks[i].parse(t);
        tsdl_leave_scope(t, scope);
        return true;
    }
    return false;
}

void ctf_parse_tsdl(struct ctf_parse *p, const char *text, size_t size) {
    struct tsdl t = {.parse = p, .at = text, .end = text + size};
    bool has_trace = false;
    for (tsdl_take(&t); t.token.kind != TOKEN_END; tsdl_expect(&t, ";")) {
        has_trace |= tsdl_sees(&t, "trace");
        if (!accept_block(&t) && !tsdl_accept_alias(&t))
            tsdl_type(&t);
    }
    if (!has_trace)
        ctf_fail(p, "the metadata has no trace block");
    vec_free(&t.hidden);
}

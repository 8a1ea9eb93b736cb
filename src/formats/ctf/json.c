/// Parses the metadata of CTF 2: JSON objects, each after a record separator.
#include "formats/ctf/parse.h"

#include "base/headroom.h"

#include <json.h>

enum {
    DEEPEST_JSON = 4 * CTF_DEEPEST_TYPE, ///< A level of types takes three of JSON.
    LARGEST_FRAGMENT_MIB = 1,
};

static const char *const origins[SCOPES] = {
    "packet-header",
    "packet-context",
    "event-record-header",
    "event-record-common-context",
    "event-record-specific-context",
    "event-record-payload",
};

/// A property, or NULL if it is absent.
static json_object *property(struct ctf_parse *p, json_object *object, const char *key,
                             json_type type) {
    json_object *value = json_object_object_get(object, key);
    if (!value || json_object_is_type(value, type))
        return value;
    ctf_fail(p, "'%s' must be of type %s", key, json_type_to_name(type));
    return NULL;
}

static json_object *required(struct ctf_parse *p, json_object *object, const char *key,
                             json_type type) {
    json_object *value = property(p, object, key, type);
    if (!value)
        ctf_fail(p, "'%s' is missing", key);
    return value;
}

/// A negative one in two's complement; 0 for NULL.
static uint64_t as_number(json_object *value) {
    int64_t number = json_object_get_int64(value);
    return number < 0 ? (uint64_t)number : json_object_get_uint64(value);
}

static const char *as_text(struct ctf_parse *p, json_object *value) {
    const char *text = json_object_get_string(value);
    return text ? ctf_intern(p, text_of(text)) : NULL;
}

static uint64_t number_or(struct ctf_parse *p, json_object *object, const char *key,
                          uint64_t fallback) {
    json_object *value = property(p, object, key, json_type_int);
    return value ? as_number(value) : fallback;
}

static const char *text_or(struct ctf_parse *p, json_object *object, const char *key,
                           const char *fallback) {
    const char *text = as_text(p, property(p, object, key, json_type_string));
    return text ? text : fallback;
}

static size_t length_of(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static struct ctf_path parse_location(struct ctf_parse *p, json_object *owner, const char *key) {
    json_object *location = required(p, owner, key, json_type_object);
    const char *origin = text_or(p, location, "origin", "");
    struct ctf_path path = {0};
    while (path.origin < SCOPES && strcmp(origin, origins[path.origin]) != 0)
        path.origin++;
    json_object *names = required(p, location, "path", json_type_array);
    if ((*origin && path.origin == SCOPES) || !length_of(names))
        ctf_fail(p, "'%s' names no field", key);

    AUTO_VEC(const char *) parts = {0};
    for (size_t i = 0; i < length_of(names); i++)
        ctf_check(p, vec_push(&parts, as_text(p, json_object_array_get_idx(names, i))));
    path.parts = ctf_keep(p, parts.items, parts.count, sizeof *parts.items);
    path.count = parts.count;
    return path;
}

static const struct ctf_type *parse_type(struct ctf_parse *p, json_object *owner, const char *key);

/// The parts of a type while it is being read.
struct parts {
    VEC(struct ctf_member) members;
    VEC(struct ctf_range) ranges;
};

static void parts_free(struct parts *parts) {
    vec_free(&parts->members);
    vec_free(&parts->ranges);
}

static void add_range(struct ctf_parse *p, struct parts *parts, uint64_t low, uint64_t high) {
    struct ctf_range range = {.low = low, .high = high, .option = parts->members.count};
    ctf_check(p, vec_push(&parts->ranges, range));
}

/// Adds a member or an option, with the values that select it.
static void add_member(struct ctf_parse *p, struct parts *parts, json_object *object) {
    json_object *ranges = property(p, object, "selector-field-ranges", json_type_array);
    for (size_t i = 0; i < length_of(ranges); i++) {
        json_object *range = json_object_array_get_idx(ranges, i);
        if (length_of(range) == 2)
            add_range(p, parts, as_number(json_object_array_get_idx(range, 0)),
                      as_number(json_object_array_get_idx(range, 1)));
        else
            ctf_fail(p, "a range must be two numbers");
    }
    struct ctf_member member = {text_or(p, object, "name", ""),
                                parse_type(p, object, "field-class")};
    ctf_check(p, vec_push(&parts->members, member));
}

/// An optional field is a variant whose other option is empty.
static void add_optional(struct ctf_parse *p, struct parts *parts, json_object *object) {
    if (!json_object_object_get(object, "selector-field-ranges"))
        add_range(p, parts, 1, UINT64_MAX);
    add_member(p, parts, object);
    add_range(p, parts, 0, UINT64_MAX);
    ctf_check(p, vec_push(&parts->members, (struct ctf_member){"", &ctf_empty_type}));
}

static const struct ctf_type *parse_compound(struct ctf_parse *p, json_object *object,
                                             const char *kind) {
    AUTO(parts_free) struct parts parts = {0};
    struct ctf_type type = {.kind = KIND_VARIANT, .align = 1};
    json_object *list = NULL;
    if (!strcmp(kind, "structure")) {
        type = (struct ctf_type){KIND_STRUCT, number_or(p, object, "minimum-alignment", 1)};
        list = property(p, object, "member-classes", json_type_array);
    } else {
        type.path = parse_location(p, object, "selector-field-location");
        if (!strcmp(kind, "optional"))
            add_optional(p, &parts, object);
        else
            list = required(p, object, "options", json_type_array);
    }
    for (size_t i = 0; i < length_of(list) && !p->error; i++)
        add_member(p, &parts, json_object_array_get_idx(list, i));
    type.members = parts.members.items;
    type.member_count = parts.members.count;
    type.ranges = parts.ranges.items;
    type.range_count = parts.ranges.count;
    return ctf_make_type(p, type);
}

static const char *role_of(struct ctf_parse *p, json_object *object) {
    json_object *roles = property(p, object, "roles", json_type_array);
    return length_of(roles) ? as_text(p, json_object_array_get_idx(roles, 0)) : NULL;
}

static const struct ctf_type *parse_fixed(struct ctf_parse *p, json_object *object,
                                          const char *kind) {
    struct ctf_type type = {.kind = ends_with(kind, "-number") ? KIND_OPAQUE : KIND_INTEGER,
                            .is_signed = ends_with(kind, "-signed-integer")};
    type.bits = as_number(required(p, object, "length", json_type_int));
    type.align = number_or(p, object, "alignment", 1);
    type.role = role_of(p, object);
    const char *order = text_or(p, object, "byte-order", "");
    type.order = strcmp(order, "big-endian") ? ORDER_LITTLE : ORDER_BIG;
    if (type.order == ORDER_LITTLE && strcmp(order, "little-endian") != 0)
        ctf_fail(p, "'byte-order' must be little-endian or big-endian");
    const char *usual = type.order == ORDER_BIG ? "last-to-first" : "first-to-last";
    if (strcmp(text_or(p, object, "bit-order", usual), usual) != 0)
        type.kind = KIND_OPAQUE;
    return ctf_make_type(p, type);
}

/// An array, or a string or blob that has a length, which is an array of bytes.
static const struct ctf_type *parse_array(struct ctf_parse *p, json_object *object,
                                          const char *kind) {
    static const struct ctf_type byte = {
        .kind = KIND_INTEGER, .align = 8, .bits = 8, .depth = 1, .fields = 1};
    struct ctf_path path = {0};
    uint64_t count = 0;
    if (starts_with(kind, "dynamic-"))
        path = parse_location(p, object, "length-field-location");
    else
        count = as_number(required(p, object, "length", json_type_int));
    const struct ctf_type *element =
        ends_with(kind, "-array") ? parse_type(p, object, "element-field-class") : &byte;
    struct ctf_type type =
        *ctf_make_array(p, element, count, path, number_or(p, object, "minimum-alignment", 1));
    type.role = role_of(p, object);
    return ctf_make_type(p, type);
}

static const struct ctf_type *parse_string(struct ctf_parse *p, json_object *object) {
    const char *encoding = text_or(p, object, "encoding", "utf-8");
    uint64_t unit = starts_with(encoding, "utf-32") ? 4 : starts_with(encoding, "utf-16") ? 2 : 1;
    return ctf_make_type(p, (struct ctf_type){.kind = KIND_STRING, .align = 8, .count = unit});
}

static const struct ctf_type *parse_type(struct ctf_parse *p, json_object *owner, const char *key) {
    if (json_object_is_type(json_object_object_get(owner, key), json_type_string)) {
        const char *name = text_or(p, owner, key, "");
        const struct ctf_type *type = ctf_lookup(p, name, 0);
        if (!type)
            ctf_fail(p, "the field class '%s' is not declared", name);
        return type ? type : &ctf_empty_type;
    }
    json_object *object = required(p, owner, key, json_type_object);
    const char *kind = text_or(p, object, "type", "");
    if (starts_with(kind, "fixed-length-"))
        return parse_fixed(p, object, kind);
    if (starts_with(kind, "static-length-") || starts_with(kind, "dynamic-length-"))
        return parse_array(p, object, kind);
    if (starts_with(kind, "variable-length-"))
        return ctf_make_type(p, (struct ctf_type){.kind = KIND_VARINT, .align = 8});
    if (!strcmp(kind, "null-terminated-string"))
        return parse_string(p, object);
    if (!strcmp(kind, "structure") || !strcmp(kind, "variant") || !strcmp(kind, "optional"))
        return parse_compound(p, object, kind);
    ctf_fail(p, "'%s' is no type of field class", kind);
    return &ctf_empty_type;
}

static const struct ctf_type *parse_scope(struct ctf_parse *p, json_object *fragment,
                                          const char *key) {
    return json_object_object_get(fragment, key) ? parse_type(p, fragment, key) : NULL;
}

static void parse_preamble(struct ctf_parse *p, json_object *fragment) {
    if (number_or(p, fragment, "version", 0) != 2)
        ctf_fail(p, "the version of CTF is not 2");
    json_object *extensions = property(p, fragment, "extensions", json_type_object);
    if (extensions && json_object_object_length(extensions))
        ctf_fail(p, "the trace needs an extension of CTF 2, and weft knows none");
    json_object *uuid = property(p, fragment, "uuid", json_type_array);
    p->metadata->has_uuid = length_of(uuid) == CTF_UUID_SIZE;
    for (size_t i = 0; p->metadata->has_uuid && i < CTF_UUID_SIZE; i++)
        p->metadata->uuid[i] = (uint8_t)as_number(json_object_array_get_idx(uuid, i));
}

static void parse_alias(struct ctf_parse *p, json_object *fragment) {
    const char *name = as_text(p, required(p, fragment, "name", json_type_string));
    ctf_define(p, name, 0, parse_type(p, fragment, "field-class"));
}

static void parse_trace(struct ctf_parse *p, json_object *fragment) {
    p->metadata->packet_header = parse_scope(p, fragment, "packet-header-field-class");
    json_object *environment = property(p, fragment, "environment", json_type_object);
    if (!environment)
        return;
    struct json_object_iterator end = json_object_iter_end(environment);
    for (struct json_object_iterator at = json_object_iter_begin(environment);
         !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
        struct ctf_setting setting = {ctf_intern(p, text_of(json_object_iter_peek_name(&at))),
                                      as_text(p, json_object_iter_peek_value(&at))};
        ctf_check(p, vec_push(&p->metadata->environment, setting));
    }
}

static void parse_clock(struct ctf_parse *p, json_object *fragment) {
    json_object *offset = property(p, fragment, "offset-from-origin", json_type_object);
    struct ctf_clock clock = {.name = text_or(p, fragment, "id", NULL)};
    clock.uuid = text_or(p, fragment, "uid", NULL);
    clock.frequency = number_or(p, fragment, "frequency", 0);
    clock.offset_seconds = (int64_t)number_or(p, offset, "seconds", 0);
    clock.offset_cycles = (int64_t)number_or(p, offset, "cycles", 0);
    if (!clock.frequency)
        ctf_fail(p, "a clock has no frequency");
    ctf_check(p, vec_push(&p->metadata->clocks, clock));
}

static void parse_channel(struct ctf_parse *p, json_object *fragment) {
    struct ctf_channel channel = {.id = number_or(p, fragment, "id", 0), .line = p->line};
    channel.clock_name = text_or(p, fragment, "default-clock-class-id", NULL);
    channel.packet_context = parse_scope(p, fragment, "packet-context-field-class");
    channel.event_header = parse_scope(p, fragment, "event-record-header-field-class");
    channel.common_context = parse_scope(p, fragment, "event-record-common-context-field-class");
    ctf_check(p, vec_push(&p->metadata->channels, channel));
}

static void parse_event(struct ctf_parse *p, json_object *fragment) {
    struct ctf_event_class event = {.name = text_or(p, fragment, "name", ""), .line = p->line};
    event.id = number_or(p, fragment, "id", 0);
    event.channel = number_or(p, fragment, "data-stream-class-id", 0);
    event.context = parse_scope(p, fragment, "specific-context-field-class");
    event.payload = parse_scope(p, fragment, "payload-field-class");
    ctf_check(p, vec_push(&p->metadata->events, event));
}

static const struct {
    const char *type;
    void (*parse)(struct ctf_parse *p, json_object *fragment);
} fragments[] = {
    {"event-record-class", parse_event},  {"field-class-alias", parse_alias},
    {"data-stream-class", parse_channel}, {"clock-class", parse_clock},
    {"trace-class", parse_trace},         {"preamble", parse_preamble},
};

static void parse_fragment(struct ctf_parse *p, json_object *fragment) {
    const char *type = text_or(p, fragment, "type", "");
    for (size_t i = 0; i < COUNT_OF(fragments); i++) {
        if (!strcmp(type, fragments[i].type)) {
            fragments[i].parse(p, fragment);
            return;
        }
    }
    ctf_fail(p, "'%s' is no type of fragment", type);
}

static size_t count_lines(const char *text, size_t size) {
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

static void read_fragment(struct ctf_parse *p, json_tokener *tokener, const char *text,
                          size_t size) {
    json_tokener_reset(tokener);
    json_object *fragment = json_tokener_parse_ex(tokener, text, (int)size);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t used = MIN(json_tokener_get_parse_end(tokener), size);
    if (status == json_tokener_success && used == size) {
        parse_fragment(p, fragment);
    } else {
        p->line += count_lines(text, used);
        if (status == json_tokener_error_depth)
            ctf_fail_limit(p, "types are nested more than %d deep", CTF_DEEPEST_TYPE);
        else if (status == json_tokener_continue)
            ctf_fail(p, "a fragment of JSON is cut short");
        else
            ctf_fail(p, "bad JSON: %s",
                     status ? json_tokener_error_desc(status) : "text follows a fragment");
    }
    json_object_put(fragment);
}

/// json-c takes up to 300 bytes for each byte of text, and crashes if it cannot have them.
static bool has_room_for(struct ctf_parse *p, size_t length) {
    if (length >> 20 < LARGEST_FRAGMENT_MIB)
        return ctf_check(p, has_headroom(1 + (length * 300 >> 20)));
    ctf_fail_limit(p, "a fragment of JSON is larger than %d MiB", LARGEST_FRAGMENT_MIB);
    return false;
}

void ctf_parse_json(struct ctf_parse *p, const char *text, size_t size) {
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
    if (!ctf_check(p, tokener != NULL))
        return;
    for (const char *end = text + size; text < end && !p->error;) {
        const char *next = memchr(text, CTF_FRAGMENT_MARK, (size_t)(end - text));
        size_t length = (size_t)((next ? next : end) - text);
        if (strspn(text, " \t\r\n") < length && has_room_for(p, length))
            read_fragment(p, tokener, text, length);
        p->line += count_lines(text, length);
        text += length + 1;
    }
    json_tokener_free(tokener);
}

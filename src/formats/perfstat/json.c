/// The objects of `perf stat -j`.
#include "formats/perfstat/line.h"

#include "base/headroom.h"

#include <json.h>

enum {
    LONGEST_OBJECT = 1 << 16,
};

/// Follows whether the character at `*at` is inside a string, and steps over an escape.
static bool in_string(struct text text, size_t *at, bool inside) {
    if (inside && text.data[*at] == '\\' && *at + 1 < text.length) {
        ++*at;
        return true;
    }
    return text.data[*at] != '\n' && inside != (text.data[*at] == '"');
}

struct text stat_json_next(struct text *rest) {
    const char *start = memchr(rest->data, '{', rest->length);
    *rest = text_after(*rest, start ? (size_t)(start - rest->data) : rest->length);
    size_t end = MIN(1, rest->length);
    for (bool inside = false, closed = false; end < rest->length && !closed; end++) {
        inside = in_string(*rest, &end, inside);
        if (!inside && rest->data[end] == '{')
            break;
        closed = !inside && rest->data[end] == '}';
    }
    struct text object = {rest->data, end};
    *rest = text_after(*rest, end);
    return object;
}

/// In some locales perf prints decimal commas, which are not JSON.
static void mend_decimal_commas(char *copy, size_t length) {
    bool inside = false;
    for (size_t at = 1; at + 1 < length; at++) {
        inside = in_string((struct text){copy, length}, &at, inside);
        if (!inside && copy[at] == ',' && is_digit(copy[at - 1]) && is_digit(copy[at + 1]))
            copy[at] = '.';
    }
}

/// A number gives the text that it was parsed from.
static struct text member(struct json_object *object, const char *key) {
    const char *text = json_object_get_string(json_object_object_get(object, key));
    return text_of(text ? text : "");
}

struct weft_error *stat_json_parse(struct text text, struct json_object **object,
                                   enum line_kind *kind, struct stat_line *ret) {
    AUTO_FREE char *copy = strndup(text.data, MIN(text.length, LONGEST_OBJECT));
    TRY_ALLOC(copy);
    mend_decimal_commas(copy, strlen(copy));
    *object = json_tokener_parse(copy);
    TRY_ALLOC(*object || has_headroom(1));
    *kind = LINE_OTHER;
    if (!json_object_is_type(*object, json_type_object))
        return NULL;
    *ret = (struct stat_line){.time = member(*object, "interval"),
                              .cpu = member(*object, "cpu"),
                              .thread = member(*object, "thread"),
                              .cgroup = member(*object, "cgroup"),
                              .value = member(*object, "counter-value"),
                              .unit = member(*object, "unit"),
                              .event = member(*object, "event"),
                              .running = member(*object, "pcnt-running")};
    static const char *const places[] = {"core", "cache", "cluster", "die", "socket", "node"};
    for (size_t i = 0; i < COUNT_OF(places) && !ret->place.length; i++)
        ret->place = member(*object, places[i]);
    if (ret->event.length)
        *kind = LINE_COUNT;
    else if (!ret->value.length)
        *kind = LINE_METRIC;
    return NULL;
}

void stat_json_cleanup(struct json_object **object) {
    json_object_put(*object);
}

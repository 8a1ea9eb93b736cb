#include "formats/ptbundle/values.h"

#include "base/strbuf.h"

#include <errno.h>
#include <inttypes.h>
#include <json.h>

enum {
    DEEPEST_VALUE = 8,
};

struct value value_member(const struct value *parent, const char *key) {
    return (struct value){json_object_object_get(parent->json, key), parent, key};
}

struct value value_item(const struct value *parent, size_t index) {
    return (struct value){json_object_array_get_idx(parent->json, index), parent, NULL, index};
}

struct weft_error *value_fault(const struct value *value, const char *what) {
    const struct value *path[DEEPEST_VALUE];
    size_t depth = 0;
    for (; value->parent && depth < DEEPEST_VALUE; value = value->parent)
        path[depth++] = value;
    AUTO(strbuf_free) struct strbuf place = {0};
    while (depth-- > 0) {
        if (path[depth]->key)
            strbuf_printf(&place, ".%s", path[depth]->key);
        else
            strbuf_printf(&place, "[%zu]", path[depth]->index);
    }
    TRY_ALLOC(!place.failed);
    struct error_context context = {.file = value->key,
                                    .remedy = "LLDB's 'trace schema intel-pt' shows the form"};
    return error_create(WEFT_ERROR_DAMAGED, &context, "%s at traceBundle%s", what,
                        strbuf_text(&place));
}

static struct weft_error *expect(const struct value *value, enum json_type type,
                                 const char *complaint) {
    if (!value->json)
        return value_fault(value, "missing value");
    return json_object_is_type(value->json, type) ? NULL : value_fault(value, complaint);
}

struct weft_error *value_object(const struct value *value) {
    return expect(value, json_type_object, "expected object");
}

struct weft_error *value_array(const struct value *value, size_t *count) {
    TRY(expect(value, json_type_array, "expected array"));
    *count = json_object_array_length(value->json);
    return NULL;
}

struct weft_error *value_string(const struct value *parent, const char *key, bool optional,
                                const char **ret) {
    struct value value = value_member(parent, key);
    if (optional && !value.json)
        return NULL;
    TRY(expect(&value, json_type_string, "expected string"));
    const char *text = json_object_get_string(value.json);
    if (strlen(text) != (size_t)json_object_get_string_len(value.json))
        return value_fault(&value, "expected string without NUL");
    *ret = text;
    return NULL;
}

/// The parser gives the largest number for any that is larger, so that one is refused too.
static struct weft_error *read_natural(const struct value *value, uint64_t most, uint64_t *ret) {
    TRY(expect(value, json_type_int, "expected integer"));
    *ret = json_object_get_uint64(value->json);
    if (json_object_get_int64(value->json) >= 0 && *ret <= most)
        return NULL;
    char complaint[64];
    snprintf(complaint, sizeof complaint, "expected integer from 0 to %" PRIu64, most);
    return value_fault(value, complaint);
}

struct weft_error *value_id(const struct value *parent, const char *key, uint32_t most,
                            uint32_t *ret) {
    struct value value = value_member(parent, key);
    uint64_t number = 0;
    TRY(read_natural(&value, most, &number));
    *ret = (uint32_t)number;
    return NULL;
}

struct weft_error *value_wide(const struct value *parent, const char *key, uint64_t *ret) {
    struct value value = value_member(parent, key);
    if (!json_object_is_type(value.json, json_type_string))
        return read_natural(&value, UINT64_MAX - 1, ret);
    const char *text = json_object_get_string(value.json);
    bool is_hex = starts_with(text, "0x") || starts_with(text, "0X");
    const char *digits = is_hex ? text + 2 : text;
    errno = 0;
    *ret = strtoull(digits, NULL, is_hex ? 16 : 10);
    bool is_number =
        *digits && !digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")];
    return is_number && !errno ? NULL : value_fault(&value, "expected a number of 64 bits");
}

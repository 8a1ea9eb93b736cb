/// Values of a JSON document that know their place in it, so that an error can name it.
#pragma once

#include "base/error.h"

struct value {
    struct json_object *json; ///< NULL if it is absent or null.
    const struct value *parent;
    const char *key; ///< NULL in an array. Of the root, the document's path.
    size_t index;
};

/// These must not outlive `parent`.
struct value value_member(const struct value *parent, const char *key);
struct value value_item(const struct value *parent, size_t index);

/// "WHAT at traceBundle.processes[1].pid".
ERROR_RESULT struct weft_error *value_fault(const struct value *value, const char *what);

MUST_CHECK struct weft_error *value_object(const struct value *value);
MUST_CHECK struct weft_error *value_array(const struct value *value, size_t *count);

/// The member `key`, which is a string. If it is `optional` and absent, `*ret` stays as it is.
MUST_CHECK struct weft_error *value_string(const struct value *parent, const char *key,
                                           bool optional, const char **ret);

/// The member `key`, which is an integer from 0 to `most`.
MUST_CHECK struct weft_error *value_id(const struct value *parent, const char *key, uint32_t most,
                                       uint32_t *ret);

/// The member `key`, of 64 bits: an integer, or a string that has one in decimal or after "0x".
MUST_CHECK struct weft_error *value_wide(const struct value *parent, const char *key,
                                         uint64_t *ret);

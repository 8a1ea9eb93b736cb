/// What the two parsers of metadata share.
///
/// The first failure sticks, and functions then give harmless values, so a parser checks only
/// where it loops.
#pragma once

#include "formats/ctf/metadata.h"

enum {
    CTF_FRAGMENT_MARK = 0x1e, ///< Starts each JSON object of CTF 2.
};

struct ctf_parse {
    struct ctf_metadata *metadata;
    size_t line;
    struct weft_error *error;

    struct map alias_ids; ///< (name, family) to an index in `aliases`.
    VEC(const struct ctf_type *) aliases;
};

/// A structure with no fields. It also stands in for a type that failed.
extern const struct ctf_type ctf_empty_type;

/// Fail with a message that names the current line.
PRINTF_LIKE(2, 3) void ctf_fail(struct ctf_parse *p, const char *format, ...);
PRINTF_LIKE(2, 3) void ctf_fail_limit(struct ctf_parse *p, const char *format, ...);

/// Notes a failed allocation. Returns whether the parser may go on.
bool ctf_check(struct ctf_parse *p, bool allocated);

/// A copy that lives as long as the metadata. Equal names have equal pointers.
const char *ctf_intern(struct ctf_parse *p, struct text text);

/// Copies `count` items of `size` bytes into the metadata. NULL after a failure.
const void *ctf_keep(struct ctf_parse *p, const void *items, size_t count, size_t size);

/// Checks a type against the limits, works out its size and alignment, and keeps it with its
/// members and ranges.
const struct ctf_type *ctf_make_type(struct ctf_parse *p, struct ctf_type type);

/// An array of `count` elements, or of as many as `path` says if it has parts.
const struct ctf_type *ctf_make_array(struct ctf_parse *p, const struct ctf_type *element,
                                      uint64_t count, struct ctf_path path, uint64_t align);

/// Gives a type an interned name. Each `family` has names of its own. A NULL type takes it back.
void ctf_define(struct ctf_parse *p, const char *name, uint32_t family,
                const struct ctf_type *type);

/// The type that has that name, or NULL.
const struct ctf_type *ctf_lookup(const struct ctf_parse *p, const char *name, uint32_t family);

void ctf_parse_free(struct ctf_parse *p);

/// CTF 1.8's language. The text has a NUL after it.
void ctf_parse_tsdl(struct ctf_parse *p, const char *text, size_t size);

/// CTF 2's sequence of JSON fragments.
void ctf_parse_json(struct ctf_parse *p, const char *text, size_t size);

#include "formats/ctf/parse.h"

#include "base/strbuf.h"

#include <inttypes.h>

/// Sizes stay far below where a sum of them could wrap.
#define MOST_TYPE_BITS ((uint64_t)1 << 40)

const struct ctf_type ctf_empty_type = {.kind = KIND_STRUCT, .align = 1, .fields = 1};

PRINTF_LIKE(3, 0)
static void fail(struct ctf_parse *p, enum weft_error_code code, const char *format, va_list args) {
    if (p->error)
        return;
    AUTO(strbuf_free) struct strbuf cause = {0};
    strbuf_vprintf(&cause, format, args);
    struct error_context context = {.file = p->metadata->path,
                                    .remedy = code == WEFT_ERROR_LIMIT
                                                  ? "record without the events that need this"
                                                  : "copy the trace again after 'lttng destroy'"};
    p->error = cause.failed
                   ? error_no_memory()
                   : error_create(code, &context, "line %zu: %s", p->line, strbuf_text(&cause));
}

void ctf_fail(struct ctf_parse *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail(p, WEFT_ERROR_DAMAGED, format, args);
    va_end(args);
}

void ctf_fail_limit(struct ctf_parse *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail(p, WEFT_ERROR_LIMIT, format, args);
    va_end(args);
}

bool ctf_check(struct ctf_parse *p, bool allocated) {
    if (!allocated && !p->error)
        p->error = error_no_memory();
    return allocated && !p->error;
}

const char *ctf_intern(struct ctf_parse *p, struct text text) {
    const char *copy = strpool_intern(&p->metadata->strings, text);
    return ctf_check(p, copy != NULL) ? copy : "";
}

const void *ctf_keep(struct ctf_parse *p, const void *items, size_t count, size_t size) {
    void *copy = count ? arena_alloc(&p->metadata->arena, count * size) : NULL;
    return count && ctf_check(p, copy != NULL) ? memcpy(copy, items, count * size) : NULL;
}

static uint64_t struct_bits(const struct ctf_type *type) {
    uint64_t bits = 0;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct ctf_type *member = type->members[i].type;
        if (member->bits == UNKNOWN)
            return UNKNOWN;
        bits = ctf_align(bits, member->align) + member->bits;
    }
    return bits;
}

static uint64_t array_bits(const struct ctf_type *type) {
    const struct ctf_type *element = type->members[0].type;
    if (type->path.count || element->bits == UNKNOWN)
        return UNKNOWN;
    uint64_t stride = ctf_align(element->bits, element->align);
    if (stride && type->count > MOST_TYPE_BITS / stride)
        return MOST_TYPE_BITS + 1;
    return type->count ? (type->count - 1) * stride + element->bits : 0;
}

static uint64_t type_bits(const struct ctf_type *type) {
    switch (type->kind) {
    case KIND_STRUCT:
        return struct_bits(type);
    case KIND_ARRAY:
        return array_bits(type);
    case KIND_INTEGER:
    case KIND_OPAQUE:
        return MIN(type->bits, MOST_TYPE_BITS + 1);
    default:
        return UNKNOWN;
    }
}

static void check_limits(struct ctf_parse *p, const struct ctf_type *type) {
    if (type->align > CTF_WIDEST_ALIGNMENT)
        ctf_fail_limit(p, "an alignment is over %d bits", CTF_WIDEST_ALIGNMENT);
    if (type->depth > CTF_DEEPEST_TYPE)
        ctf_fail_limit(p, "types are nested more than %d deep", CTF_DEEPEST_TYPE);
    if (type->fields > CTF_MOST_FIELDS)
        ctf_fail_limit(p, "a type has more than %d fields", CTF_MOST_FIELDS);
    if (type->bits != UNKNOWN && type->bits > MOST_TYPE_BITS)
        ctf_fail_limit(p, "a type is larger than %" PRIu64 " GiB", MOST_TYPE_BITS >> 33);
}

const struct ctf_type *ctf_make_type(struct ctf_parse *p, struct ctf_type type) {
    if (!type.align || (type.align & (type.align - 1)))
        ctf_fail(p, "an alignment of %" PRIu64 " is no power of two", type.align);
    if (type.kind == KIND_INTEGER && !type.bits)
        ctf_fail(p, "an integer has no size");
    if (type.kind == KIND_INTEGER && type.bits > 64)
        type.kind = KIND_OPAQUE;
    type.line = p->line;
    type.depth = type.fields = 1;
    for (size_t i = 0; i < type.member_count; i++) {
        const struct ctf_type *member = type.members[i].type;
        type.depth = MAX(type.depth, member->depth + 1);
        type.fields += member->fields;
        type.clock = type.clock ? type.clock : member->clock;
        if (type.kind != KIND_VARIANT)
            type.align = MAX(type.align, member->align);
    }
    type.bits = type_bits(&type);
    check_limits(p, &type);

    type.members = ctf_keep(p, type.members, type.member_count, sizeof *type.members);
    type.ranges = ctf_keep(p, type.ranges, type.range_count, sizeof *type.ranges);
    const struct ctf_type *kept = ctf_keep(p, &type, 1, sizeof type);
    return kept ? kept : &ctf_empty_type;
}

const struct ctf_type *ctf_make_array(struct ctf_parse *p, const struct ctf_type *element,
                                      uint64_t count, struct ctf_path path, uint64_t align) {
    return ctf_make_type(p, (struct ctf_type){.kind = KIND_ARRAY,
                                              .align = align,
                                              .count = count,
                                              .path = path,
                                              .members = &(struct ctf_member){"", element},
                                              .member_count = 1});
}

void ctf_define(struct ctf_parse *p, const char *name, uint32_t family,
                const struct ctf_type *type) {
    uint32_t id = (uint32_t)p->aliases.count;
    ctf_check(p,
              vec_push(&p->aliases, type) && map_put(&p->alias_ids, (uintptr_t)name, family, id));
}

const struct ctf_type *ctf_lookup(const struct ctf_parse *p, const char *name, uint32_t family) {
    uint32_t id = map_get(&p->alias_ids, (uintptr_t)name, family);
    return id == NO_ID ? NULL : p->aliases.items[id];
}

void ctf_parse_free(struct ctf_parse *p) {
    map_free(&p->alias_ids);
    vec_free(&p->aliases);
    error_destroy(p->error);
    ctf_metadata_destroy(p->metadata);
}

#include "table/utf8.h"

#include <wchar.h>

uint32_t utf8_next(const char **text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return UTF8_INVALID;

    unsigned more = 1U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x3fU >> more);
    for (unsigned i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UTF8_INVALID;
    *text += more;
    return code;
}

void utf8_add_valid(struct strbuf *out, const char *text) {
    const char *end = text;
    while (*end) {
        if (utf8_next(&end) != UTF8_INVALID)
            continue;
        strbuf_add_bytes(out, text, (size_t)(end - 1 - text));
        strbuf_add(out, "\ufffd");
        text = end;
    }
    strbuf_add_bytes(out, text, (size_t)(end - text));
}

struct utf8_scope utf8_enter(void) {
    locale_t own = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return (struct utf8_scope){.own = own, .previous = own ? uselocale(own) : NULL};
}

void utf8_leave(struct utf8_scope *scope) {
    if (scope->own) {
        uselocale(scope->previous);
        freelocale(scope->own);
    }
}

static size_t next_width(const char **text) {
    if ((unsigned char)**text < 0x80) {
        ++*text;
        return 1;
    }
    uint32_t code = utf8_next(text);
    int width = code == UTF8_INVALID ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t utf8_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += next_width(&text);
    return width;
}

size_t utf8_prefix(const char *text, size_t width) {
    const char *end = text;
    size_t used = 0;
    for (const char *next = text; *next && (used += next_width(&next)) <= width;)
        end = next;
    return (size_t)(end - text);
}

#include "table/escape.h"

#include "table/utf8.h"

/// Whether a character would move the cursor, start a command, or reorder or hide what is shown.
static bool is_unsafe(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200b ||
           code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfeff || code == UTF8_INVALID;
}

/// Appends all up to the first character that is unsafe, `one` or `other`, and returns its place.
static const char *add_safe_run(struct strbuf *out, const char *text, char one, char other) {
    const char *end = text;
    while (*end != one && *end != other) {
        const char *next = end;
        if (*end >= ' ' && *end <= '~')
            next++;
        else if (is_unsafe(utf8_next(&next)))
            break;
        end = next;
    }
    strbuf_add_bytes(out, text, (size_t)(end - text));
    return end;
}

static const char *short_escape(uint32_t code) {
    switch (code) {
    case '\n':
        return "\\n";
    case '\r':
        return "\\r";
    case '\t':
        return "\\t";
    default:
        return NULL;
    }
}

/// Appends a spelling of the character at `*text`, and moves past it.
static void add_visible(struct strbuf *out, const char **text) {
    unsigned char byte = (unsigned char)**text;
    uint32_t code = utf8_next(text);
    if (short_escape(code))
        strbuf_add(out, short_escape(code));
    else if (code < 0x80 || code == UTF8_INVALID)
        strbuf_printf(out, "\\x%02x", byte);
    else
        strbuf_printf(out, "\\u%04x", code);
}

void escape_text(struct strbuf *out, const char *text) {
    while (*(text = add_safe_run(out, text, '\0', '\0')))
        add_visible(out, &text);
}

void escape_json(struct strbuf *out, const char *text) {
    strbuf_add_char(out, '"');
    while (*(text = add_safe_run(out, text, '"', '\\'))) {
        uint32_t code = utf8_next(&text);
        if (code == '"' || code == '\\')
            strbuf_printf(out, "\\%c", (char)code);
        else if (short_escape(code))
            strbuf_add(out, short_escape(code));
        else
            strbuf_printf(out, "\\u%04x", code == UTF8_INVALID ? 0xfffd : code);
    }
    strbuf_add_char(out, '"');
}

/// The length of `text` if none of it needs quotes or escapes in CSV, as with most names; or 0.
static size_t plain_length(const char *text) {
    size_t length = 0;
    for (unsigned char c = 0; (c = (unsigned char)text[length]); length++) {
        if (c < ' ' || c > '~' || c == '"' || c == ',' || c == ';')
            return 0;
    }
    return length;
}

void escape_csv(struct strbuf *out, const char *text) {
    size_t length = *text > '@' ? plain_length(text) : 0; // No formula starts with those above.
    if (length) {
        strbuf_add_bytes(out, text, length);
        return;
    }
    // Empty text is quoted to tell it from null. Some spreadsheets split at semicolons.
    bool quoted = !*text || strpbrk(text, ",;\"\t\r\n");
    if (quoted)
        strbuf_add_char(out, '"');
    const char *first = text;
    while (*first == ' ')
        first++;
    if (*first && strchr("=+-@\t\r", *first))
        strbuf_add_char(out, '\'');
    while (*(text = add_safe_run(out, text, '"', '\0'))) {
        if (*text == '"')
            strbuf_add_char(out, '"');
        if (strchr("\"\t\r\n", *text))
            strbuf_add_char(out, *text++);
        else
            add_visible(out, &text);
    }
    if (quoted)
        strbuf_add_char(out, '"');
}

void escape_shell(struct strbuf *out, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./:=@%-";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    strbuf_add(out, quote);
    for (; *word; word++) {
        if (*word == '\'')
            strbuf_add(out, "'\\''");
        else
            strbuf_add_char(out, *word);
    }
    strbuf_add(out, quote);
}

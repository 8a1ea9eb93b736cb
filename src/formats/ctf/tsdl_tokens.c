#include "base/strbuf.h"
#include "formats/ctf/tsdl.h"

#include <errno.h>

enum {
    LONGEST_QUOTE = 40,
};

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static void move_to(struct tsdl *t, const char *place) {
    for (; t->at < place; t->at++)
        t->parse->line += *t->at == '\n';
}

static void skip_space(struct tsdl *t) {
    while (t->at < t->end) {
        if (*t->at == ' ' || (*t->at >= '\t' && *t->at <= '\r') || !*t->at) {
            move_to(t, t->at + 1);
        } else if (t->at[0] == '/' && t->at[1] == '/') {
            move_to(t, strchrnul(t->at, '\n'));
        } else if (t->at[0] == '/' && t->at[1] == '*') {
            const char *close = strstr(t->at + 2, "*/");
            if (!close)
                ctf_fail(t->parse, "a comment is not closed");
            move_to(t, close ? close + 2 : t->end);
        } else {
            return;
        }
    }
}

static void scan_number(struct tsdl *t) {
    char *end = NULL;
    errno = 0;
    t->token.kind = TOKEN_NUMBER;
    t->token.number = strtoull(t->at, &end, 0);
    if (errno)
        ctf_fail(t->parse, "a number does not fit in 64 bits");
    t->at = end + strspn(end, "uUlL");
}

/// A character constant is only ever the value of an attribute, so it passes for a string.
static void scan_string(struct tsdl *t) {
    const char *start = t->at + 1;
    const char *close = start;
    while (*close && *close != *t->at)
        close += close[0] == '\\' && close[1] ? 2 : 1;
    if (!*close)
        ctf_fail(t->parse, "a string is not closed");
    t->token = (struct token){TOKEN_STRING, {start, (size_t)(close - start)}};
    move_to(t, *close ? close + 1 : t->end);
}

static void scan(struct tsdl *t) {
    skip_space(t);
    const char *start = t->at;
    t->token = (struct token){TOKEN_END, {"", 0}};
    if (start == t->end || t->parse->error)
        return;
    if (*start == '"' || *start == '\'') {
        scan_string(t);
        return;
    }
    if (is_digit(start[*start == '-' || *start == '+'])) {
        scan_number(t);
    } else if (is_letter(*start)) {
        t->token.kind = TOKEN_WORD;
        while (is_letter(*t->at) || is_digit(*t->at))
            t->at++;
    } else {
        t->token.kind = TOKEN_SIGN;
        t->at += starts_with(start, "...") ? 3 : starts_with(start, ":=") ? 2 : 1;
    }
    t->token.text = (struct text){start, (size_t)(t->at - start)};
}

struct token tsdl_take(struct tsdl *t) {
    struct token token = t->token;
    scan(t);
    return token;
}

bool tsdl_sees(const struct tsdl *t, const char *text) {
    return (t->token.kind == TOKEN_WORD || t->token.kind == TOKEN_SIGN) &&
           *t->token.text.data == *text && text_is(t->token.text, text);
}

bool tsdl_accept(struct tsdl *t, const char *text) {
    bool seen = tsdl_sees(t, text);
    if (seen)
        scan(t);
    return seen;
}

static void unexpected(struct tsdl *t, const char *quote, const char *wanted) {
    struct text found = t->token.text;
    if (t->token.kind == TOKEN_END)
        ctf_fail(t->parse, "the metadata ends where %s%s%s should follow", quote, wanted, quote);
    else
        ctf_fail(t->parse, "expected %s%s%s, but found '%.*s'", quote, wanted, quote,
                 (int)MIN(found.length, LONGEST_QUOTE), found.data);
    scan(t);
}

void tsdl_expect(struct tsdl *t, const char *sign) {
    if (!tsdl_accept(t, sign))
        unexpected(t, "'", sign);
}

struct token tsdl_expect_kind(struct tsdl *t, enum token_kind kind, const char *what) {
    if (t->token.kind != kind)
        unexpected(t, "", what);
    return tsdl_take(t);
}

const char *tsdl_dotted_name(struct tsdl *t) {
    struct text word = tsdl_expect_kind(t, TOKEN_WORD, "a name").text;
    if (!tsdl_sees(t, "."))
        return ctf_intern(t->parse, word);
    AUTO(strbuf_free) struct strbuf name = {0};
    strbuf_add_bytes(&name, word.data, word.length);
    while (tsdl_accept(t, ".")) {
        word = tsdl_expect_kind(t, TOKEN_WORD, "a name").text;
        strbuf_printf(&name, ".%.*s", (int)word.length, word.data);
    }
    ctf_check(t->parse, !name.failed);
    return ctf_intern(t->parse, text_of(strbuf_text(&name)));
}

bool tsdl_in_block(struct tsdl *t) {
    if (t->token.kind != TOKEN_END && !t->parse->error && !tsdl_sees(t, "}"))
        return true;
    tsdl_expect(t, "}");
    return false;
}

struct tsdl_value tsdl_value(struct tsdl *t) {
    tsdl_expect(t, "=");
    if (t->token.kind == TOKEN_WORD)
        return (struct tsdl_value){.text = tsdl_dotted_name(t)};
    if (t->token.kind == TOKEN_STRING)
        return (struct tsdl_value){.text = ctf_intern(t->parse, tsdl_take(t).text)};
    return (struct tsdl_value){.number = tsdl_expect_kind(t, TOKEN_NUMBER, "a value").number};
}

uint64_t tsdl_number(struct tsdl *t, const char *name, struct tsdl_value value) {
    if (value.text)
        ctf_fail(t->parse, "'%s' must be a number", name);
    return value.number;
}

enum ctf_order tsdl_byte_order(struct tsdl *t, struct tsdl_value value) {
    const char *word = value.text ? value.text : "";
    if (!strcmp(word, "le"))
        return ORDER_LITTLE;
    if (!strcmp(word, "be") || !strcmp(word, "network"))
        return ORDER_BIG;
    if (strcmp(word, "native") != 0)
        ctf_fail(t->parse, "'byte_order' must be le, be, network or native");
    return ORDER_OF_TRACE;
}

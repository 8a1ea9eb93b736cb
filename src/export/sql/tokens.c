#include "export/sql/tokens.h"

#include <strings.h>

static bool is_in_word(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_blanks(const char *text) {
    for (;;) {
        text += strspn(text, " \t\n\f\r");
        if (starts_with(text, BYTE_ORDER_MARK)) {
            text += strlen(BYTE_ORDER_MARK);
        } else if (starts_with(text, "--")) {
            text += strcspn(text, "\n");
        } else if (starts_with(text, "/*")) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

/// A quote is written twice to stand for itself.
static size_t quoted_length(const char *text) {
    char closing = *text == '[' ? ']' : *text;
    for (size_t at = 1;; at++) {
        if (!text[at])
            return at;
        if (text[at] == closing && (closing == ']' || text[++at] != closing))
            return at + (closing == ']');
    }
}

static size_t word_length(const char *text, bool is_number) {
    size_t length = 0;
    while (is_in_word(text[length]) || (is_number && text[length] == '.'))
        length++;
    return length;
}

struct sql_token sql_first_token(const char *text) {
    const char *at = skip_blanks(text);
    if (!*at)
        return (struct sql_token){SQL_END, at, 0};
    if (strchr("'\"`[", *at))
        return (struct sql_token){*at == '\'' ? SQL_STRING : SQL_QUOTED_NAME, at,
                                  quoted_length(at)};
    if (is_digit(at[*at == '.']))
        return (struct sql_token){SQL_NUMBER, at, word_length(at, true)};
    if (is_in_word(*at))
        return (struct sql_token){SQL_WORD, at, word_length(at, false)};
    bool is_double = strchr("|<>", *at) && at[1] == *at;
    return (struct sql_token){SQL_SIGN, at, is_double ? 2 : 1};
}

bool sql_token_is(struct sql_token token, const char *spelling) {
    size_t quote = token.kind == SQL_QUOTED_NAME;
    size_t length = strlen(spelling);
    return token.kind != SQL_END && token.length == length + 2 * quote &&
           strncasecmp(token.start + quote, spelling, length) == 0;
}

bool sql_token_is_among(struct sql_token token, const char *const *spellings) {
    while (*spellings && !sql_token_is(token, *spellings))
        spellings++;
    return *spellings != NULL;
}

struct sql_token sql_find_token(const char *text, const char *spelling) {
    struct sql_token token = sql_first_token(text);
    while (token.kind != SQL_END && !sql_token_is(token, spelling))
        token = sql_next_token(token);
    return token;
}

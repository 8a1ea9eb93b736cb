/// Splits SQL into tokens as SQLite does, for what is done with a statement before and after it.
#pragma once

#include "base/base.h"

enum sql_token_kind {
    SQL_END,
    SQL_WORD,
    SQL_QUOTED_NAME,
    SQL_STRING,
    SQL_NUMBER, ///< With any letters that follow it.
    SQL_SIGN,
};

struct sql_token {
    enum sql_token_kind kind;
    const char *start;
    size_t length;
};

/// The first token of `text`, after any spaces and comments.
struct sql_token sql_first_token(const char *text);

static inline struct sql_token sql_next_token(struct sql_token token) {
    return sql_first_token(token.start + token.length);
}

/// Whether it is this sign, keyword or name, in any case and with or without quotes.
bool sql_token_is(struct sql_token token, const char *spelling);

/// Likewise for a list that ends with NULL.
bool sql_token_is_among(struct sql_token token, const char *const *spellings);

/// The first token that has this spelling, or the end.
struct sql_token sql_find_token(const char *text, const char *spelling);

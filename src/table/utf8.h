/// Decoding UTF-8, and measuring it in terminal columns.
#pragma once

#include "base/strbuf.h"

#include <locale.h>

/// What utf8_next() gives for a byte that starts no valid character.
#define UTF8_INVALID UINT32_MAX

/// Reads the character at `*text` and moves past it, or past one byte if it is invalid.
uint32_t utf8_next(const char **text);

/// Appends `text`, with U+FFFD for each byte that is not UTF-8.
void utf8_add_valid(struct strbuf *out, const char *text);

/// The locale that knows the widths of characters, in force for this thread until utf8_leave().
/// Outside it, or where the system lacks it, every character is one column wide.
struct utf8_scope {
    locale_t own, previous;
};

struct utf8_scope utf8_enter(void);
void utf8_leave(struct utf8_scope *scope);

/// The columns that escaped text takes.
size_t utf8_width(const char *text);

/// The bytes of the longest start of `text` that takes at most `width` columns.
size_t utf8_prefix(const char *text, size_t width);

/// The user's statement, and what SQLite gets in its place: plain numbers for those with units
/// (100us), and a table's name for a table with an argument (callers('malloc')).
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/strbuf.h"

/// A table that the statement may read.
struct table_use {
    const char *sql_name; ///< As SQLite knows it.
    const char *name;
    const char *argument; ///< May be NULL.
};

/// Two offsets that stand for the same place.
struct text_mark {
    size_t original, rewritten;
};

struct statement {
    const char *original;
    struct strbuf rewritten;
    VEC(struct text_mark) marks; ///< The end of each replacement.
    VEC(struct table_use) uses;
    bool has_star; ///< It asks for all the columns of some table.
    struct arena arena;
};

/// Fails unless `text` is one statement that starts as a query does. The statement is the
/// caller's to free, also on failure.
MUST_CHECK struct weft_error *statement_init(struct statement *statement, const char *text);

void statement_free(struct statement *statement);

/// The place in the original text for an offset in the rewritten one.
const char *statement_place(const struct statement *statement, size_t offset);

/// A usage error that says where in the original text `place` is. That and `remedy` may be NULL.
ERROR_RESULT struct weft_error *statement_error(const struct statement *statement,
                                                const char *place, const char *remedy,
                                                const char *format, ...) PRINTF_LIKE(4, 5);

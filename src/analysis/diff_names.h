/// The names by which the threads, modules and functions of different recordings are matched.
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/strpool.h"

enum name_kind {
    NAME_THREAD,
    NAME_MODULE,
    NAME_FUNCTION,
};

/// Appends what stays of a name when a program is rebuilt, upgraded or run again.
void name_pattern(struct strbuf *out, enum name_kind kind, const char *name);

struct diff_name {
    const char *pattern;
    const char *shown; ///< The one spelling that has been seen, or else the pattern.
};

/// A zeroed one is empty.
struct diff_names {
    bool exact;                 ///< A name is its own pattern.
    const char *const *renames; ///< "OLD=NEW" each; ends with NULL. May be NULL.
    struct strpool strings;
    struct map ids; ///< (pattern, kind) to its index in `list`.
    VEC(struct diff_name) list;
    struct strbuf scratch;
};

/// Fails unless each of the renames has the form "OLD=NEW".
MUST_CHECK struct weft_error *diff_names_check(const struct diff_names *names);

/// Gives the id that all names with the same pattern share; for NULL, NO_ID.
MUST_CHECK struct weft_error *diff_names_find(struct diff_names *names, enum name_kind kind,
                                              const char *name, uint32_t *ret);

/// NULL for NO_ID.
static inline const char *diff_name(const struct diff_names *names, uint32_t id) {
    return id == NO_ID ? NULL : names->list.items[id].shown;
}

void diff_names_free(struct diff_names *names);

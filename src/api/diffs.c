/// The public function for comparing recordings.
#include "analysis/diff.h"
#include "api/options.h"

struct weft_error *weft_diff(const char *const *before, const char *const *after,
                             const struct weft_diff_options *options, struct weft_table **ret) {
    if (!before || !after || !ret)
        return error_usage(NULL, "weft_diff() needs two lists of paths and a place for its result");
    struct weft_diff_options whole;
    struct weft_open_options open;
    struct weft_table_options table;
    TRY(options_copy(options, &whole, sizeof whole));
    TRY(options_copy(whole.open, &open, sizeof open));
    TRY(options_copy(whole.table, &table, sizeof table));
    whole.open = &open;
    whole.table = &table;
    return diff_table(before, after, &whole, ret);
}

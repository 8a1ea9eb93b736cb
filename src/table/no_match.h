/// Explains a filter that matches nothing.
#pragma once

#include "table/expr.h"

/// Warns that no row meets `condition`, spelled `text`, with the values that its columns hold.
MUST_CHECK struct weft_error *warn_of_no_match(struct weft_table *table,
                                               const struct expr *condition, const char *text);

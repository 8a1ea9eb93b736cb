/// The top-down formulas as expressions, which the page can evaluate for any selection.
#pragma once

#include "pmu/topdown.h"
#include "table/table.h"

/// What the formulas call a term.
const char *formula_term_name(enum term term);

/// To a table that has a column for each term, adds `slots`, each share as a percentage under its
/// usual name, and the steps that lead to them.
MUST_CHECK struct weft_error *formulas_add(struct weft_table *table,
                                           const struct topdown_model *model);

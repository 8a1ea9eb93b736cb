/// What the user's terminal can show, and messages to the user.
#pragma once

#include "base/error.h"

/// Whether `file` is a terminal that understands escape sequences.
bool terminal_is_capable(FILE *file);

/// Whether to use colour on `file`: on a capable terminal, unless NO_COLOR is set.
bool terminal_has_colour(FILE *file);

/// COLUMNS if it is set, else the width of the terminal, else 0.
size_t terminal_width(FILE *file);

/// Writes an error to standard error, escaped.
void terminal_error(const struct weft_error *error);

/// Writes a warning to standard error, escaped.
void terminal_warning(const struct weft_error *warning);
void terminal_warnings(const struct warnings *warnings);

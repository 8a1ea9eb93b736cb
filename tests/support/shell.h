/// Making a test's inputs with other programs, in the scratch folder.
#pragma once

#include "support/scratch.h"
#include "support/test.h"

/// Runs a shell command in the scratch folder, and fails the test unless it succeeds.
PRINTF_LIKE(1, 2) const char *run(const char *format, ...);

/// Skips the test unless every program in the list, which is separated by spaces, is installed.
void need_programs(const char *names);

/// Writes a text file in the scratch folder, and returns its path.
const char *write_text(const char *name, const char *text);

/// The same with " for each ', which keeps JSON readable in C.
const char *write_quoted(const char *name, const char *text);

/// Help texts, made from the tables of commands and options.
#pragma once

#include "cli/command.h"

/// Texts that the man pages share with the help.
extern const char help_on_traces[], help_on_columns[];
extern const struct example help_first_steps[];

/// What an exit status means, or NULL past the last one.
const char *help_on_status(size_t status);

/// Writes a command's help to standard output, or with NULL the list of commands.
MUST_CHECK struct weft_error *help_show(const struct command *command);

/// Writes the program's name and version to standard output.
MUST_CHECK struct weft_error *help_show_version(void);

/// Reads a command line by a command's tables.
#pragma once

#include "cli/command.h"

/// Fills in `invocation` from `words`, which end with NULL. Options may come before or after
/// operands, as "--name value" or "--name=value"; all after "--" are operands. The caller frees
/// `invocation`, also on failure.
MUST_CHECK struct weft_error *options_parse(const struct command *command, char *const *words,
                                            struct invocation *invocation);

/// The first of `words` that is no option or value of any command: a command's name, or a trace.
/// It is the final NULL if there is none before "--".
char **options_first_operand(char **words);

/// Whether the option has a short form in this command, which an earlier option has not taken.
bool option_has_letter(const struct command *command, const struct cli_option *option);

void invocation_free(struct invocation *invocation);

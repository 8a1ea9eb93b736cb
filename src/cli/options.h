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

/// The first option with this short form, which hides any later one; or NULL.
const struct cli_option *options_by_letter(const struct command *command, char letter);

void invocation_free(struct invocation *invocation);

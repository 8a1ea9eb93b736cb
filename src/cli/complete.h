/// What may come next on a command line, by the tables of commands and options. The scripts in
/// completion/ ask with `weft __complete WORD...`.
#pragma once

#include "cli/command.h"

/// `words` are those after the program's name, up to the one that is being typed, which may be
/// empty. The first line of the answer on standard output is one of:
///
///     words      each further line is a whole word that fits, a tab, and what it means
///     files      the shell should offer files, after any "--name="
///     folders    likewise, folders
///     command N  another program's command line starts after N of the words
MUST_CHECK struct weft_error *complete_show(char **words);

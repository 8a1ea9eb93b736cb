/// Finds the shell commands of a Markdown page.
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/// A simple command: what stands between the shell's |, ; and &, without a comment.
struct shown_command {
    const char *text;
    const char *place; ///< "FILE:LINE".
    bool is_alone;     ///< Nothing else is on its line.
    bool has_needs;    ///< Its block follows a line "<!-- needs ... -->".
};

struct shown_commands {
    VEC(struct shown_command) list;
    struct arena arena;
};

/// Adds the commands of one line of shell.
void shown_add_line(struct shown_commands *shown, const char *line, const char *place,
                    bool has_needs);

/// Adds those of a page. If lines of a code block start with "$ ", they are its commands. Otherwise
/// all its lines are, if its language is sh, or if it has none and a line starts with weft.
void shown_add_page(struct shown_commands *shown, const char *name, const char *text);

void shown_free(struct shown_commands *shown);

/// What follows "weft" in a command that runs it, also by sudo or from build/. Otherwise NULL.
const char *weft_arguments(const char *command);

/// Ending at once, and tidily, on Ctrl-C or a closed pipe.
///
/// The process dies of the signal itself, so that a shell loop around it stops too. That also
/// works in the parts of a command that never ask whether to go on.
#pragma once

#include "base/base.h"

/// Returns to the start of the line, and empties it.
#define ERASE_LINE "\r\033[K"

/// Installs the handlers.
void interrupt_install(void);

/// Says whether standard error has an unfinished line, to be erased on the way out.
void interrupt_erase_line(bool erase);

/// Names a file to be removed on the way out, or NULL. The last three names are kept, as copies,
/// so no file that is to stay may ever get one of them.
void interrupt_remove_file(const char *path);

/// While this is on, a request to stop waits. Turning it off ends the process if one does.
void interrupt_defer(bool defer);

bool interrupt_is_waiting(void);

/// A progress bar on standard error, which appears only once work has taken a moment.
#pragma once

#include "base/progress.h"

/// A zeroed one has not started.
struct progress_bar {
    uint64_t next_ms; ///< When to draw next.
    bool visible;
};

/// The callback that draws `bar`, or none if the user cannot see a bar or has asked for quiet.
struct progress progress_bar_attach(struct progress_bar *bar, bool quiet);

/// Puts a text in the place of the bar, if that is visible.
void progress_bar_say(const struct progress_bar *bar, const char *text);

/// Erases the bar.
void progress_bar_finish(struct progress_bar *bar);

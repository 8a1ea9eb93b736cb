#include "cli/exporting.h"

#include "cli/interrupt.h"
#include "cli/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

struct watcher {
    struct progress_bar bar;
    struct progress drawing;
};

static bool watch(void *context, const char *stage, uint64_t done, uint64_t total) {
    struct watcher *watcher = context;
    if (interrupt_is_waiting()) {
        progress_bar_say(&watcher->bar, "stopping: removing what was written");
        return false;
    }
    return !watcher->drawing.callback ||
           watcher->drawing.callback(&watcher->bar, stage, done, total);
}

static void warn(void *context, const struct weft_error *warning) {
    progress_bar_finish(&((struct watcher *)context)->bar);
    terminal_warning(warning);
}

/// A write to a pipe or a device can wait for ever, and leaves nothing to remove.
static bool may_block(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode);
}

struct weft_error *exporting_run(struct invocation *invocation, const struct export_format *format,
                                 const char *path, struct weft_export_options how) {
    const struct query_args *args = invocation->args;
    struct watcher watcher = {0};
    how.selection = &args->table;
    how.progress = watch;
    how.warn = args->quiet ? NULL : warn;
    how.context = &watcher;
    TRY(export_check_options(format, &how));
    AUTO(trace_cleanup) struct weft_trace *trace = NULL;
    TRY(query_open(invocation, format->skip, &trace));

    bool is_standard = strcmp(path, "-") == 0;
    bool is_on_screen = is_standard && isatty(STDOUT_FILENO); // A bar would run into the output.
    watcher.drawing = progress_bar_attach(&watcher.bar, args->quiet || is_on_screen);
    // A signal handler cannot remove what is half written, so the export is cancelled first.
    interrupt_defer(!is_standard && !may_block(path));
    struct weft_error *err = export_run(format, trace, path, &how);
    progress_bar_finish(&watcher.bar);
    interrupt_defer(false);
    return err;
}

#include "cli/interrupt.h"

#include "base/file.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_FILES = 3, ///< As many as pmcstat has open at a time.
};

static atomic_bool has_line, has_file[MOST_FILES];
static atomic_bool is_deferred;
static atomic_int waiting_signal;
static char files[MOST_FILES][PATH_MAX];

static void tidy_and_die(int number) {
    if (is_deferred) { // The handler has been reset, so a second request ends the process at once.
        waiting_signal = number;
        return;
    }
    if (has_line)
        file_write_all(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1);
    for (size_t i = 0; i < MOST_FILES; i++) {
        if (has_file[i])
            unlink(files[i]);
    }
    raise(number); // The handler has been reset.
}

void interrupt_install(void) {
    const struct sigaction action = {.sa_handler = tidy_and_die, .sa_flags = (int)SA_RESETHAND};
    const int requests[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sigaction inherited;
        if (sigaction(requests[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(requests[i], &action, NULL); // What nohup ignores stays ignored.
    }
    sigaction(SIGPIPE, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); // Passing a limit on file size is then an ordinary write error.
}

void interrupt_erase_line(bool erase) {
    has_line = erase;
}

void interrupt_remove_file(const char *path) {
    static size_t next;
    if (!path || strlen(path) >= sizeof *files)
        return;
    has_file[next] = false;
    memcpy(files[next], path, strlen(path) + 1);
    has_file[next] = true;
    next = (next + 1) % MOST_FILES;
}

void interrupt_defer(bool defer) {
    is_deferred = defer;
    if (!defer && waiting_signal)
        tidy_and_die(waiting_signal);
}

bool interrupt_is_waiting(void) {
    return waiting_signal != 0;
}

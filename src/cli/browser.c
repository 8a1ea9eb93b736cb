#include "cli/browser.h"

#include "base/base.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/// The program gets a session of its own and no terminal, since it outlives this one.
static bool start(char *program, char *path) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    bool ready = posix_spawnattr_init(&attributes) == 0;
    ready &= posix_spawn_file_actions_init(&actions) == 0;
    ready = ready && posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID) == 0;
    for (int fd = STDIN_FILENO; ready && fd <= STDERR_FILENO; fd++)
        ready = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0) == 0;
    char *arguments[] = {program, path, NULL};
    pid_t pid = 0;
    bool started =
        ready && posix_spawnp(&pid, program, &actions, &attributes, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return started;
}

bool browser_open(const char *path) {
    // An absolute path cannot be taken for an option or for an address on the web.
    AUTO_FREE char *absolute = realpath(path, NULL);
    AUTO_FREE char *choices = strdup(setting("BROWSER") ? setting("BROWSER") : "");
    if (!absolute || !choices)
        return false;
    for (char *rest = choices; rest;) {
        char *program = strsep(&rest, ":");
        if (*program && start(program, absolute))
            return true;
    }
    return (setting("DISPLAY") || setting("WAYLAND_DISPLAY")) &&
           start((char[]){"xdg-open"}, absolute);
}

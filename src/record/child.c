#include "record/child.h"

#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_STARTED_STATUS = 127,
    RECHECK_MS = 100,
};

struct weft_error *surroundings_take_over(struct surroundings *s) {
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGPIPE); // While these two are blocked, a write just fails.
    sigaddset(&taken, SIGXFSZ);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sigaction action;
        if (sigaction(requests[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&taken, requests[i]); // What nohup ignores stays ignored.
    }
    pthread_sigmask(SIG_BLOCK, &taken, &s->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &s->on_child);

    getrlimit(RLIMIT_NOFILE, &s->files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){s->files.rlim_max, s->files.rlim_max});
    s->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    return s->signals < 0 ? error_system(errno, NULL, "watch for signals") : NULL;
}

static void restore_state(const struct surroundings *s) {
    setrlimit(RLIMIT_NOFILE, &s->files);
    sigaction(SIGCHLD, &s->on_child, NULL);
    pthread_sigmask(SIG_SETMASK, &s->mask, NULL);
}

void surroundings_restore(struct surroundings *s) {
    // A second Ctrl-C, while the file was being finished, has been served already.
    child_relay_signals(&(struct child){0}, s->signals);
    fd_cleanup(&s->signals);
    restore_state(s);
}

static _Noreturn void become_command(int line, const char *const *command,
                                     const struct surroundings *surroundings) {
    char go = 0;
    if (read(line, &go, 1) == 1) {
        restore_state(surroundings);
        char *const *words = NULL;
        memcpy(&words, &command, sizeof words);
        execvp(words[0], words);
        int failure = errno;
        send(line, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(NOT_STARTED_STATUS);
}

struct weft_error *child_fork(struct child *child, const char *const *command,
                              const struct surroundings *surroundings) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(errno, command[0], "start the command");
    pid_t pid = fork();
    int failure = errno;
    close(ends[pid != 0]);
    if (pid == 0)
        become_command(ends[1], command, surroundings);
    *child = (struct child){.pid = MAX(pid, 0), .line = ends[0]};
    return pid < 0 ? error_system(failure, command[0], "start the command") : NULL;
}

void child_release(const struct child *child) {
    send(child->line, "", 1, MSG_NOSIGNAL);
}

bool child_has_started(struct child *child, int *failure) {
    *failure = 0;
    if (recv(child->line, failure, sizeof *failure, MSG_DONTWAIT) < 0 && errno == EAGAIN)
        return false;
    fd_cleanup(&child->line);
    return true;
}

/// The command may signal its own group. The terminal's keys signal the whole job, but a command
/// such as timeout(1) leaves that for a group of its own.
static bool has_signal_too(const struct child *child, const struct signalfd_siginfo *info) {
    if (info->ssi_code == SI_KERNEL)
        return info->ssi_signo != SIGHUP && getpgid(child->pid) == getpgrp();
    return (pid_t)info->ssi_pid == child->pid;
}

bool child_relay_signals(const struct child *child, int signals) {
    bool asked_to_end = false;
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
            continue;
        asked_to_end = true;
        if (child->pid && !child->has_ended && !has_signal_too(child, &info))
            kill(child->pid, number);
    }
    return asked_to_end;
}

void child_check(struct child *child) {
    if (!child->pid || child->has_ended)
        return;
    // The tracer can be joined before the kernel has let its tracees go. Until then, any wait
    // reports their stops too, and one that took such a report would swallow the stop's signal.
    siginfo_t news = {0};
    if (waitid(P_PID, (id_t)child->pid, &news, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        (!news.si_pid || news.si_code == CLD_TRAPPED))
        return;
    child->has_ended = waitpid(child->pid, &child->wait_status, WNOHANG) != 0;
}

void child_wait(struct child *child, int signals) {
    fd_cleanup(&child->line); // One that was never released ends at this.
    for (child_check(child); child->pid && !child->has_ended; child_check(child)) {
        poll(&(struct pollfd){.fd = signals, .events = POLLIN}, 1, RECHECK_MS);
        child_relay_signals(child, signals);
    }
}

/// Waiting for the command. It may be traced still, since the tracer's thread can be joined a
/// moment before the kernel lets go of its tracees.
#include "support/test.h"

#include "record/tracer.h"

#include <pthread.h>
#include <sys/wait.h>

static struct child child;
static bool was_stopped;

/// Checks on the child while a signal has stopped it. The thread's exit lets it go.
static void *check_while_traced(void *unused) {
    AUTO(error_cleanup) struct weft_error *refusal = tracer_seize(child.pid);
    siginfo_t stop;
    was_stopped = !refusal && kill(child.pid, SIGALRM) == 0 &&
                  waitid(P_PID, (id_t)child.pid, &stop, WSTOPPED | WNOWAIT) == 0;
    child_check(&child);
    return unused;
}

TEST(a_stop_under_ptrace_is_not_the_end_and_keeps_its_signal) {
    signal(SIGALRM, SIG_DFL);
    struct surroundings surroundings;
    assert_ok(surroundings_take_over(&surroundings));
    assert_ok(child_fork(&child, (const char *[]){"true", NULL}, &surroundings));

    pthread_t tracer;
    assert_int_equal(pthread_create(&tracer, NULL, check_while_traced, NULL), 0);
    assert_int_equal(pthread_join(tracer, NULL), 0);
    bool seemed_to_end = child.has_ended;
    child_wait(&child, surroundings.signals);
    surroundings_restore(&surroundings);
    if (!was_stopped)
        skip_because("ptrace is not allowed here");

    assert_false(seemed_to_end);
    assert_true(WIFSIGNALED(child.wait_status));
    assert_int_equal(WTERMSIG(child.wait_status), SIGALRM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_under_ptrace_is_not_the_end_and_keeps_its_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

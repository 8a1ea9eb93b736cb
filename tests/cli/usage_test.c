/// The command line, as far as it goes without reading a trace.
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/progress_bar.h"
#include "support/scratch.h"
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define WEFT "\"$WEFT_BUILD_DIR/weft\" "

static void assert_fails(const char *arguments, int status, const char *message) {
    struct shell_result result = scratch_shell(WEFT "%s", arguments);
    assert_contains(result.err, message);
    assert_int_equal(result.status, status);
    assert_string_equal(result.out, "");
}

TEST(alone_and_with_no_trace_it_lists_the_commands) {
    struct shell_result result = scratch_shell(WEFT);
    assert_int_equal(result.status, 0);
    for (size_t i = 0; commands[i]; i++)
        assert_contains(result.out, commands[i]->name);
    assert_string_equal(scratch_shell(WEFT "--help").out, result.out);
    assert_string_equal(scratch_shell(WEFT "help").out, result.out);
    assert_string_equal(scratch_shell(WEFT "--version").out, "weft " WEFT_VERSION "\n");
}

TEST(every_command_has_help_that_fits) {
    for (size_t i = 0; commands[i]; i++) {
        const char *name = commands[i]->name;
        struct shell_result result = scratch_shell(WEFT "%s --bogus -h", name);
        assert_int_equal(result.status, 0);
        assert_contains(result.out, "Examples:");
        assert_contains(result.out, commands[i]->groups[0]->options->name);
        assert_string_equal(scratch_shell(WEFT "help %s", name).out, result.out);
        // An example stays on one line, to be copied.
        assert_string_equal(scratch_shell("COLUMNS=80 " WEFT
                                          "help %s | grep -v '^  weft ' | grep '.\\{81\\}'",
                                          name)
                                .out,
                            "");
    }
    assert_contains(scratch_shell(WEFT "help executions").out, "\n  previous_cpu ");
}

TEST(mistyped_names_get_the_nearest) {
    assert_fails("thraeds", 2, "did you mean 'threads'?");
    assert_fails("help reprot", 2, "did you mean 'report'?");
    assert_fails("threads --limt=3", 2, "unknown option '--limt'; did you mean '--limit'?");
    assert_fails("threads -output x", 2, "did you mean '--output'?");
    assert_fails("threads --format jsno", 2, "did you mean 'json'?");
    assert_fails("threads --inverted", 2, "threads has no option '--inverted'; it belongs to tree");
    assert_fails("threads --zzz", 2, "see --help");
}

TEST(wrong_values_and_operands_are_refused) {
    assert_fails("threads --limit -1", 2, "--limit takes a whole number");
    assert_fails("threads --limit 1.5", 2, "--limit takes a whole number");
    assert_fails("threads --jobs 99999999999", 2, "too large");
    assert_fails("threads --sort", 2, "--sort needs a value");
    assert_fails("threads --sort --idle", 2, "--sort needs a value");
    assert_fails("threads --idle=no", 2, "--idle takes no value");
    assert_fails("threads --comm a --comm b", 2, "--comm is given twice");
    assert_fails("threads a b", 2, "unexpected operand 'b'");
    assert_fails("callers", 2, "weft callers [TRACE] FUNCTION");
    assert_fails("callers perf.data", 2, "no function is named");
}

TEST(options_and_operands_come_in_any_order) {
    assert_fails("threads", 1, "there is no perf.data here");
    assert_fails("absent.data", 1, "absent.data: ");
    assert_fails("--tid 1 threads -q -j2 absent --format=csv", 1, "absent: ");
    assert_fails("threads -- --help", 1, "--help: ");
}

TEST(errors_cannot_steer_the_terminal) {
    assert_fails("\"$(printf 'a\\033[2J')\"", 2, "'a\\x1b[2J'");
}

TEST(the_output_never_replaces_the_trace) {
    scratch_write("in/run.data", "precious", 8);
    scratch_shell("ln -s in/run.data alias");
    assert_fails("threads in/run.data -o alias", 2, "would overwrite the trace");
    assert_fails("threads - -o alias < in/run.data", 2, "would overwrite the trace");
    assert_fails("threads in -o alias", 2, "a file in the trace's folder");
    assert_string_equal(scratch_shell("cat in/run.data").out, "precious");
}

TEST(a_failed_command_leaves_the_output_as_it_was) {
    scratch_write("out/old.csv", "old", 3);
    assert_fails("threads absent -o out/old.csv", 1, "absent: ");
    assert_fails("threads absent -o out/new.csv", 1, "absent: ");
    assert_fails("threads absent -o nowhere/new.csv", 1, "nowhere/new.csv: ");
    assert_string_equal(scratch_shell("ls -A out; cat out/old.csv").out, "old.csv\nold");
}

TEST(an_interrupt_ends_a_wait_for_input_and_leaves_no_file) {
    struct shell_result result =
        scratch_shell("mkdir stop && mkfifo stalled && { " WEFT "threads stalled -o stop/out.csv & "
                      "exec 3>stalled; kill $!; wait $!; echo $?; ls -A stop; }");
    assert_string_equal(result.out, "143\n");
}

static int open_terminal(void) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip_because("there are no pseudo-terminals");
    return terminal;
}

TEST(an_interrupt_removes_each_output_that_had_to_have_a_name) {
    const char *const paths[] = {scratch_write("named/dump", "", 0),
                                 scratch_write("named/map", "", 0),
                                 scratch_write("named/graph", "", 0), NULL};
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGTERM, SIG_DFL);
        interrupt_install();
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            interrupt_remove_file(paths[i]);
        raise(SIGTERM);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFSIGNALED(status));
    assert_string_equal(scratch_shell("ls -A named").out, "");
}

TEST(a_terminal_is_no_trace) {
    int terminal = open_terminal();
    struct shell_result result = scratch_shell(WEFT "threads - < %s", ptsname(terminal));
    close(terminal);
    assert_int_equal(result.status, 2);
    assert_contains(result.err, "which is a terminal");
}

TEST(a_terminal_gets_a_bar_that_is_gone_when_its_stage_ends) {
    int terminal = open_terminal();
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    int saved = dup(STDERR_FILENO);
    setenv("TERM", "xterm", 1);
    unsetenv("COLUMNS");
    assert_int_equal(dup2(screen, STDERR_FILENO), STDERR_FILENO);
    struct progress_bar bar = {.next_ms = 1}; // Its delay is over.
    struct progress quiet = progress_bar_attach(&bar, true);
    struct progress progress = progress_bar_attach(&bar, false);
    error_destroy(progress_report(&progress, "sorting", 1, 4));
    progress_bar_say(&bar, "stopping");
    error_destroy(progress_report(&progress, "sorting", 4, 4));
    progress_bar_say(&bar, "unseen");
    fputs("$", stderr);
    dup2(saved, STDERR_FILENO);

    char shown[512] = "";
    while (!strchr(shown, '$'))
        assert_true(read(terminal, shown + strlen(shown), sizeof shown - strlen(shown) - 1) > 0);
    assert_null(quiet.callback);
    assert_true(starts_with(shown, ERASE_LINE " 25% █"));
    assert_true(ends_with(shown, "░ sorting" ERASE_LINE "stopping" ERASE_LINE "$"));
    close(saved);
    close(screen);
    close(terminal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alone_and_with_no_trace_it_lists_the_commands),
        cmocka_unit_test(every_command_has_help_that_fits),
        cmocka_unit_test(mistyped_names_get_the_nearest),
        cmocka_unit_test(wrong_values_and_operands_are_refused),
        cmocka_unit_test(options_and_operands_come_in_any_order),
        cmocka_unit_test(errors_cannot_steer_the_terminal),
        cmocka_unit_test(the_output_never_replaces_the_trace),
        cmocka_unit_test(a_failed_command_leaves_the_output_as_it_was),
        cmocka_unit_test(an_interrupt_ends_a_wait_for_input_and_leaves_no_file),
        cmocka_unit_test(an_interrupt_removes_each_output_that_had_to_have_a_name),
        cmocka_unit_test(a_terminal_is_no_trace),
        cmocka_unit_test(a_terminal_gets_a_bar_that_is_gone_when_its_stage_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

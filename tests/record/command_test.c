/// `weft record` as a wrapper that its command does not notice, and `weft events`.
#include "recording.h"

#include <signal.h>
#include <unistd.h>

static const char *const modes[] = {"auto", "ptrace"};

#define FOR_EACH_MODE(mode)                                                                        \
    need_mode("auto");                                                                             \
    for (const char *const *mode = modes; mode < modes + COUNT_OF(modes) && can_record(*mode);     \
         mode++)

TEST(status_and_streams_pass_through) {
    FOR_EACH_MODE(mode) {
        struct shell_result result = scratch_shell(
            "echo in | " RECORD "-q --mode %s sh -c 'cat; echo err >&2; exit 7'", *mode);
        assert_string_equal(result.out, "in\n");
        assert_string_equal(result.err, "err\n");
        assert_int_equal(result.status, 7);
    }
}

/// The C library keeps signals 32 and 33 to itself, so they are left out.
TEST(the_command_finds_its_signals_limits_and_descriptors_unchanged) {
    const char *look = "sh -c 'grep -E \"^Sig(Blk|Ign):\" /proc/self/status | cut -c 18-; "
                       "grep Cpus_allowed /proc/self/status; ulimit -n; ls /proc/self/fd'";
    const char *setting = "trap '' HUP PIPE XFSZ; ulimit -S -n 500;";
    FOR_EACH_MODE(mode) {
        assert_string_equal(scratch_shell("%s " RECORD "--mode %s %s", setting, *mode, look).out,
                            scratch_shell("%s %s", setting, look).out);
    }
}

TEST(closed_streams_harm_neither_the_status_nor_the_file) {
    need_mode("auto");
    struct shell_result result =
        scratch_shell(AWAIT "rm -f closed; exec 3>&1\n"
                            "(await test -e closed; " RECORD "sh -c 'exit 3'; echo $? >&3) 2>&1 |\n"
                            "(exec <&-; touch closed)");
    assert_string_equal(result.out, "3\n");

    // The cache cannot be made, so there is a warning after the file is finished.
    result = scratch_shell("PERF_BUILDID_DIR=/dev/null/cache \"$WEFT_BUILD_DIR/weft\" record "
                           "-o mute.data true <&- >&- 2>&-");
    assert_int_equal(result.status, 0);
    assert_rows(open_trace(scratch_path("mute.data"), .strict = true), "threads", "comm", "true");
}

TEST(options_after_the_command_are_the_commands) {
    need_mode("auto");
    assert_string_equal(scratch_shell(RECORD "-o x.data printf '%%s ' -h -a -- --help").out,
                        "-h -a -- --help ");
}

TEST(a_signal_that_ends_the_command_ends_the_recorder_after_the_file) {
    FOR_EACH_MODE(mode) {
        struct shell_result result = scratch_shell(
            "export PERF_BUILDID_DIR=$PWD/cache\n"
            "exec \"$WEFT_BUILD_DIR/weft\" record --mode %s -o died.data sh -c 'kill -USR1 $$'",
            *mode);
        assert_int_equal(result.status, 128 + SIGUSR1);
        assert_rows(open_trace(scratch_path("died.data"), .strict = true), "threads", "comm", "sh");
    }
}

TEST(a_signal_to_the_recorder_reaches_the_command) {
    FOR_EACH_MODE(mode) {
        struct shell_result result = scratch_shell(
            AWAIT
            "rm -f ready\n" RECORD
            "--mode %s sh -c 'trap \"exit 9\" TERM; touch ready; while :; do sleep .05; done' &\n"
            "await test -e ready; kill $!; wait $!",
            *mode);
        assert_int_equal(result.status, 9);
        assert_contains(result.err, "next: weft summary\n");
    }
}

/// timeout(1) signals twice, and a shell's child may miss a signal just before its exec. So the
/// trap starts no program, and waits for no long one.
TEST(ctrl_c_reaches_a_command_that_has_a_process_group_of_its_own) {
    need_mode("auto");
    if (!have_program("script"))
        skip_because("script(1), which makes a terminal, is not installed");
    scratch_shell(AWAIT "rm -f ready ended\n"
                        "echo 'trap \": >ended; exit\" INT; : >ready' >job\n"
                        "echo 'while :; do sleep .05; done' >>job\n"
                        "(await test -e ready; printf '\\3'; await test -e ended) |\n"
                        "SHELL=/bin/sh script -qc 'exec env --default-signal=INT " RECORD
                        "timeout 20 sh job' /dev/null");
    assert_int_equal(scratch_shell("test -e ended").status, 0);
}

TEST(a_stopped_command_stays_stopped_until_it_is_continued) {
    FOR_EACH_MODE(mode) {
        struct shell_result result = scratch_shell(
            AWAIT "rm -f pid\n" RECORD
                  "--mode %s sh -c 'echo $$ >pid; kill -STOP $$; echo after' &\n"
                  "await test -s pid; await grep -qi '^State:.t' /proc/$(cat pid)/status\n"
                  "sleep .3; echo before; kill -CONT $(cat pid); wait $!",
            *mode);
        assert_string_equal(result.out, "before\nafter\n");
    }
}

TEST(a_signal_ends_the_recording_of_a_process_and_leaves_it_running) {
    FOR_EACH_MODE(mode) {
        struct shell_result result =
            scratch_shell(AWAIT "rm -f p.data; sleep 100 & target=$!; trap 'kill $target' EXIT\n"
                                "await grep -q sleep /proc/$target/comm\n" RECORD
                                "--mode %s -o p.data -p $target & recorder=$!\n"
                                "has_begun() { test -e p.data || ! kill -0 $recorder; }\n"
                                "await has_begun; kill $recorder; wait $recorder || exit\n"
                                "await grep -q '^State:.S' /proc/$target/status\n"
                                "grep TracerPid /proc/$target/status",
                          *mode);
        if (strstr(result.err, "with ptrace"))
            skip_because("ptrace may not attach to a running process here");
        assert_string_equal(result.out, "TracerPid:\t0\n");
        open_trace(scratch_path("p.data"), .strict = true);
    }
}

TEST(a_duration_ends_the_command_and_is_no_failure) {
    FOR_EACH_MODE(mode) {
        struct shell_result result =
            scratch_shell(RECORD "--mode %s --duration 200ms -o \"it's.data\" sleep 100", *mode);
        assert_int_equal(result.status, 0);
        assert_contains(result.err, "recorded 1 thread, ");
        assert_contains(result.err, "next: weft summary 'it'\\''s.data'\n");
        result = scratch_shell(RECORD "--mode %s --duration 500ms sh -c 'kill -STOP $$'", *mode);
        assert_int_equal(result.status, 0);
    }
}

TEST(a_command_that_cannot_start_leaves_no_file_and_keeps_the_old_one) {
    FOR_EACH_MODE(mode) {
        struct shell_result result =
            scratch_shell("rm -rf empty; mkdir empty; cd empty; echo old >kept\n" RECORD
                          "--mode %s ./absent; echo $?\n" RECORD
                          "--mode %s -o kept ./kept; echo $?; ls; cat kept",
                          *mode, *mode);
        assert_string_equal(result.out, "127\n126\nkept\nold\n");
        assert_contains(result.err, "./absent: cannot start the command");
    }
}

TEST(a_lack_of_descriptors_is_never_an_empty_recording) {
    FOR_EACH_MODE(mode) {
        for (int limit = 8; limit <= 24; limit++) {
            struct shell_result result =
                scratch_shell("export PERF_BUILDID_DIR=$PWD/cache; ulimit -n %d\n"
                              "exec \"$WEFT_BUILD_DIR/weft\" record --mode %s true",
                              limit, *mode);
            assert_contains(result.err, result.status ? " files" : "recorded 1 thread,");
        }
    }
}

/// All of a user's recorders share one allowance, so this user must not be that of another test.
TEST(an_ordinary_user_needs_no_locked_memory_of_their_own) {
    if (geteuid() != 0)
        skip_because("becoming a user with no other recorder needs root");
    const char *user = "setpriv --reuid 65533 --regid 65533 --clear-groups";
    const char *record = "./weft record --no-cache -o /dev/null true";
    if (scratch_shell("chmod 755 . && cp \"$WEFT_BUILD_DIR/weft\" . && %s %s", user, record).status)
        skip_because("an ordinary user cannot record here; see 'weft events'");
    assert_contains(scratch_shell("ulimit -l 0; %s %s", user, record).err, "recorded 1 thread");
}

static void assert_refused(const char *arguments, int status, const char *message) {
    struct shell_result result = scratch_shell(RECORD "%s", arguments);
    assert_contains(result.err, message);
    assert_int_equal(result.status, status);
    assert_string_equal(result.out, "");
}

TEST(wrong_usage_is_explained) {
    assert_refused("", 2, "nothing to record");
    assert_refused("-F 10 -c 10 echo ran", 2, "-F and -c");
    assert_refused("-F 0 echo ran", 2, "at least 1");
    assert_refused("-a -p 1", 2, "give one of them");
    assert_refused("--mode inherti echo ran", 2, "did you mean 'inherit'?");
    assert_refused("--call-graph lbr echo ran", 2, "choose fp, dwarf");
    assert_refused("--call-graph dwarf,100000 echo ran", 2, "up to 65528");
    assert_refused("--duration 5 echo ran", 2, "5");
}

TEST(the_command_does_not_run_if_it_could_not_be_recorded) {
    need_mode("auto");
    assert_refused("-e page-fualts echo ran", 2, "did you mean 'page-faults'?");
    assert_refused("-F 100M echo ran", 2, "perf_event_max_sample_rate");
    assert_refused("-o absent/x.data echo ran", 1, "cannot create the file");
    assert_int_equal(scratch_shell("touch stuck && mkdir stuck.old").status, 0);
    assert_refused("-o stuck echo ran", 1, "stuck.old: cannot keep the previous recording");
    assert_refused("-o . echo ran", 2, "the name of a file");
    assert_refused("-p 2147483647 echo ran", 1, "there is no process");
    assert_refused("-p 12x echo ran", 2, "no list of processes");
}

TEST(user_mode_refuses_what_only_the_kernel_does) {
    need_mode("user");
    struct shell_result result =
        scratch_shell(RECORD "--mode user --counters cpu-migrations echo ran");
    assert_contains(result.err, "cannot count 'cpu-migrations:u'");
    assert_string_equal(result.out, "");
}

TEST(events_lists_what_can_be_counted) {
    need_mode("auto");
    struct shell_result result = scratch_shell("\"$WEFT_BUILD_DIR/weft\" events --format json");
    assert_contains(result.out, "{\"name\":\"task-clock\",\"kind\":\"software\",\"available\":");
    assert_contains(result.out, "\"obstacles\"");
    assert_contains(scratch_shell("\"$WEFT_BUILD_DIR/weft\" events no-such-thing").err,
                    "no event matches");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(status_and_streams_pass_through),
        cmocka_unit_test(the_command_finds_its_signals_limits_and_descriptors_unchanged),
        cmocka_unit_test(closed_streams_harm_neither_the_status_nor_the_file),
        cmocka_unit_test(options_after_the_command_are_the_commands),
        cmocka_unit_test(a_signal_that_ends_the_command_ends_the_recorder_after_the_file),
        cmocka_unit_test(a_signal_to_the_recorder_reaches_the_command),
        cmocka_unit_test(ctrl_c_reaches_a_command_that_has_a_process_group_of_its_own),
        cmocka_unit_test(a_stopped_command_stays_stopped_until_it_is_continued),
        cmocka_unit_test(a_signal_ends_the_recording_of_a_process_and_leaves_it_running),
        cmocka_unit_test(a_duration_ends_the_command_and_is_no_failure),
        cmocka_unit_test(a_command_that_cannot_start_leaves_no_file_and_keeps_the_old_one),
        cmocka_unit_test(a_lack_of_descriptors_is_never_an_empty_recording),
        cmocka_unit_test(an_ordinary_user_needs_no_locked_memory_of_their_own),
        cmocka_unit_test(wrong_usage_is_explained),
        cmocka_unit_test(the_command_does_not_run_if_it_could_not_be_recorded),
        cmocka_unit_test(user_mode_refuses_what_only_the_kernel_does),
        cmocka_unit_test(events_lists_what_can_be_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// What the program offers for a command line, and what the real shells make of it.
#include "base/strbuf.h"
#include "cli/command.h"
#include "support/scratch.h"
#include "support/test.h"
#include "support/topdown_example.h"

/// The answer without the meanings, on one line.
static const char *answer(const char *words) {
    return scratch_shell("\"$WEFT_BUILD_DIR/weft\" __complete %s | cut -f1 | tr '\\n' ' '", words)
        .out;
}

TEST(every_command_and_option_is_offered) {
    for (const struct command *const *command = commands; *command; command++) {
        char text[64];
        snprintf(text, sizeof text, " %s ", (*command)->name);
        assert_contains(answer("''"), text);
        snprintf(text, sizeof text, "%s -", (*command)->name);
        const char *offered = answer(text);
        for (const struct option_group *const *group = (*command)->groups; *group; group++) {
            for (const struct cli_option *option = (*group)->options; option->name; option++) {
                snprintf(text, sizeof text, " %s ", option->name);
                assert_contains(offered, text);
            }
        }
    }
}

TEST(each_place_on_the_line_gets_what_fits_there) {
    static const char *const cases[][2] = {
        {"thr", "words threads "},
        {"--limit 3 thr", "words threads "},
        {"./", "files "},
        {"help thr", "words threads "},
        {"help threads ''", "words "},
        {"--vers", "words --version "},
        {"perf.data --form", "words --format "},
        {"threads ''", "files "},
        {"threads --limit 3 ''", "files "},
        {"threads --limit ''", "words "},
        {"threads perf.data ''", "words "},
        {"threads -- --f", "files "},
        {"threads --nonsense=", "words "},
        {"threads --format ''", "words text csv json jsonl "},
        {"threads --format=js", "words --format=json --format=jsonl "},
        {"threads --by ''", "words thread process comm cpu "},
        {"threads -o", "words -o "},
        {"threads -o ''", "files "},
        {"threads -j ''", "words "},
        {"calls -j", "words -j "},
        {"calls -j ''", "files "},
        {"threads --sysroot=", "folders "},
        {"threads --columns tid,on_c", "words tid,on_cpu_ns "},
        {"threads --sort tid:", "words tid:asc tid:desc "},
        {"threads --where 'tid > 1 and migr'", "words tid > 1 and migrations "},
        {"report --during durat", "words duration_ns "},
        {"report --by thread,mo", "words thread,module "},
        {"summary --sort ''", "words "},
        {"export --format pp", "words pprof "},
        {"topdown --model amd-zen4,arm-v1", "words amd-zen4,arm-v1 "},
        {"diff a b --vs ''", "files "},
        {"events ''", "words "},
        {"pmcstat -R ''", "files "},
        {"record --topdown ''", "command 2 "},
        {"record -o out -- make --by", "command 4 "},
        {"record make -", "command 1 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(answer(cases[i][0]), cases[i][1]);
}

TEST(the_keys_that_are_offered_are_those_that_are_taken) {
    // Each command lists its keys when it gets a wrong one.
    const char *trace = topdown_example(true);
    const char *const names[] = {"threads", "waits", "report", "topdown", "diff"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *second = strcmp(names[i], "diff") == 0 ? trace : "";
        struct shell_result taken =
            scratch_shell("\"$WEFT_BUILD_DIR/weft\" %s %s %s --by zzzzzzzzzz 2>&1 | "
                          "sed 's/.*choose from //' | tr -s ', ' '\\n' | sort",
                          names[i], trace, second);
        struct shell_result offered = scratch_shell(
            "\"$WEFT_BUILD_DIR/weft\" __complete %s --by '' | sed 1d | cut -f1 | sort", names[i]);
        assert_contains(offered.out, "thread\n");
        assert_string_equal(offered.out, taken.out);
    }
}

/// What is typed before Tab, and the words after it.
static const char *const keystrokes[][2] = {
    {"weft thr", "weft|threads|"},
    {"weft threads --migr", "weft|threads|--migrations|"},
    {"weft threads --format c", "weft|threads|--format|csv|"},
    {"weft threads --format=c", "weft|threads|--format=csv|"},
    {"weft threads --sort tid:a", "weft|threads|--sort|tid:asc|"},
    {"weft threads --format=csv --columns=tid,on_c",
     "weft|threads|--format=csv|--columns=tid,on_cpu_ns|"},
    {"weft threads --where 'tid > 1 and migr", "weft|threads|--where|tid > 1 and migrations|"},
    {"weft report --by thread,mo", "weft|report|--by|thread,module|"},
    {"weft report traces/m", "weft|report|traces/my run.data|"},
    {"weft report --output=traces/m", "weft|report|--output=traces/my run.data|"},
    {"weft report --sysroot traces/r\tu", "weft|report|--sysroot|traces/root/usr/|"},
    {"weft report --limit traces/m", "weft|report|--limit|traces/m|"},
    {"weft record --mode=user -- a-long-na", "weft|record|--mode=user|--|a-long-name|"},
};

static void prepare_shell(const char *shell) {
    if (!have_program(shell) || !have_program("script"))
        skip_because("this shell, or script(1), is not installed");
    assert_int_equal(
        scratch_shell("rm -f typed && mkdir -p bin traces/root/usr && "
                      "touch 'traces/my run.data' traces/readme bin/a-long-name && "
                      "chmod +x bin/a-long-name && ln -sf \"$WEFT_BUILD_DIR/weft\" bin")
            .status,
        0);
}

/// Types each line and a Tab into a terminal, and has the shell write down the words.
static void assert_completes(const char *shell, const char *setup) {
    AUTO(strbuf_free) struct strbuf keys = {0};
    AUTO(strbuf_free) struct strbuf expected = {0};
    strbuf_printf(&keys, "%s\nnote() { printf '%%s|' \"$@\"; echo; } >>typed\n", setup);
    for (size_t i = 0; i < COUNT_OF(keystrokes); i++) {
        strbuf_printf(&keys, "%s\t\001note \n", keystrokes[i][0]);
        strbuf_printf(&expected, "%s\n", keystrokes[i][1]);
    }
    strbuf_add(&keys, "exit\n");
    scratch_write("keys", keys.data, keys.length);
    struct shell_result result = scratch_shell(
        "HOME=$PWD PATH=$PWD/bin:$PATH TERM=vt100 timeout 200 script -qc '%s' /dev/null "
        "<keys >screen; sed 's,usr|,usr/|,' typed",
        shell);
    assert_string_equal(result.out, expected.data);
}

#define SCRIPTS "\"$WEFT_SOURCE_DIR\"/completion/"

TEST(bash_completes) {
    prepare_shell("bash");
    assert_completes("bash --norc -i", ". " SCRIPTS "weft.bash");
}

TEST(bash_completes_with_bash_completion) {
    prepare_shell("bash");
    if (scratch_shell("test -f /usr/share/bash-completion/bash_completion").status != 0)
        skip_because("bash-completion is not installed");
    assert_completes("bash --norc -i",
                     ". /usr/share/bash-completion/bash_completion; . " SCRIPTS "weft.bash");
}

TEST(zsh_completes) {
    prepare_shell("zsh");
    assert_completes("zsh -f -i", "cp " SCRIPTS "weft.zsh bin/_weft; fpath=($PWD/bin $fpath); "
                                  "bindkey -e; autoload compinit; compinit -u -D");
}

TEST(fish_completes) {
    static const char *const cases[][2] = {
        {"weft thr", "threads\ttime and counters of each thread\n"},
        {"weft threads --format ", "csv\njson\njsonl\ntext\n"},
        {"weft threads --format=c", "--format=csv\n"},
        {"weft report --by thread,mo", "thread,module\n"},
        {"weft report traces/m", "traces/my run.data\n"},
        {"weft report --output=traces/m", "--output=traces/my run.data\n"},
        {"weft report --sysroot traces/r", "traces/root/\tDirectory\n"},
        {"weft report --limit traces/m", ""},
        {"weft record -- weft threads --by pr", "process\n"},
    };
    prepare_shell("fish");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct shell_result result =
            scratch_shell("HOME=$PWD PATH=$PWD/bin:$PATH fish --no-config -c "
                          "'source " SCRIPTS "weft.fish; complete --do-complete \"%s\"'",
                          cases[i][0]);
        assert_string_equal(result.err, "");
        assert_string_equal(result.out, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_and_option_is_offered),
        cmocka_unit_test(each_place_on_the_line_gets_what_fits_there),
        cmocka_unit_test(the_keys_that_are_offered_are_those_that_are_taken),
        cmocka_unit_test(bash_completes),
        cmocka_unit_test(bash_completes_with_bash_completion),
        cmocka_unit_test(zsh_completes),
        cmocka_unit_test(fish_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/// Runs the commands that the README, the manual and the help show (docs/development.md).
#include "markdown.h"
#include "stand_ins.h"

#include "../record/recording.h"
#include "base/file.h"
#include "cli/help.h"
#include "cli/options.h"

#include <glob.h>

#define SHOWN AUTO(shown_free) struct shown_commands

/// How the commands start that are not run here.
static const char *const foreign[] = {
    // They need root, another system or a PMU, or are interactive.
    "sudo ", "lttng ", "pmcstat ", "perf ", "lldb ",
    // scripts/test-install does as they do.
    "meson ", "ninja ", "git ", "cd ",
    // They are tests themselves.
    "./scripts/", "./bench/", "./.ci/"};

static void add_pages(struct shown_commands *shown, const char *pattern) {
    const char *root = getenv("WEFT_SOURCE_DIR");
    glob_t pages = {0};
    assert_int_equal(glob(arena_printf(&shown->arena, "%s/%s", root, pattern), 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        AUTO_FREE char *text = NULL;
        size_t size = 0;
        assert_ok(file_read_all(pages.gl_pathv[i], 1 << 24, &text, &size));
        // The tutorial's commands build on each other, so it has a test of its own.
        if (!ends_with(pages.gl_pathv[i], "/tutorial.md"))
            shown_add_page(shown, path_base(pages.gl_pathv[i]), text);
    }
    globfree(&pages);
}

static void add_everything(struct shown_commands *shown) {
    add_pages(shown, "README.md");
    add_pages(shown, "docs/*.md");
    assert_true(shown->list.count > 50);
    for (const struct example *example = help_first_steps; example->line; example++)
        shown_add_line(shown, example->line, "--help", false);
    for (const struct command *const *command = commands; *command; command++) {
        for (const struct example *example = (*command)->examples; example->line; example++)
            shown_add_line(shown, example->line, "--help", *command == &record_command);
    }
}

/// Runs it in a new copy of the folder, from which the output that it names is taken away.
/// Examples name folders in /mnt and /srv, which the copy has too.
static struct shell_result run_in(const char *folder, const char *command) {
    scratch_write("command", command, strlen(command));
    return scratch_shell(
        "rm -rf job && cp -r %s job && cd job && "
        "rm -rf \"./$(sed -n 's/.* -o \\([a-z]*\\)\\( .*\\|$\\)/\\1/p' ../command)\""
        " 2>/dev/null; sed -E 's, /(mnt|srv)/, \\1/,g' ../command >../script && "
        "ln -s \"$WEFT_BUILD_DIR/weft\" build && "
        "env -u DISPLAY -u WAYLAND_DISPLAY -u DEBUGINFOD_URLS BROWSER=true "
        "HOME=\"$PWD\" PATH=\"$PWD/build:$PATH\" sh ../script <perf.data",
        folder);
}

static bool has_worked(struct shell_result result) {
    return result.status == STATUS_DONE || result.status == STATUS_LIMIT ||
           (result.status != STATUS_USAGE && strstr(result.err, "weft was built without "));
}

/// Has the shell split the arguments, and the program's parser read them. Nothing is run.
static const char *parse_problem(const char *arguments, struct arena *arena) {
    const char *lines = scratch_shell("set -f; printf '%%s\\n' %s", arguments).out;
    char *rest = arena_copy(arena, lines, strlen(lines));
    char *words[64] = {0};
    for (size_t count = 0; *rest && count + 1 < COUNT_OF(words); count++)
        words[count] = strsep(&rest, "\n");
    const struct command *named = words[0] ? command_find(words[0]) : NULL;
    AUTO(invocation_free) struct invocation invocation = {0};
    AUTO(error_cleanup)
    struct weft_error *err =
        options_parse(named ? named : &summary_command, words + (named != NULL), &invocation);
    return err ? arena_printf(arena, "%s\n", err->message) : NULL;
}

/// Only a program of the test's own is ever recorded.
static bool can_run_record(const struct shown_command *command) {
    static const char *const wider[] = {" -p", " --pid", " -a", " --all-cpus", " -C", " --cpu"};
    for (size_t i = 0; i < COUNT_OF(wider); i++) {
        if (strstr(command->text, wider[i]))
            return false;
    }
    return !command->has_needs && strstr(command->text, " -- ./") && can_record("user");
}

static bool needs_absent_tracepoints(const char *arguments) {
    return starts_with(arguments, " events ") && strchr(arguments, ':') &&
           scratch_shell("\"$WEFT_BUILD_DIR/weft\" events '*:*'").status != 0;
}

static bool is_foreign(const struct shown_command *command) {
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (starts_with(command->text, foreign[i]))
            return true;
    }
    return command->has_needs || !command->is_alone ||
           scratch_shell("command -v '%.*s'", (int)strcspn(command->text, " '"), command->text)
                   .status != 0;
}

/// What is wrong with a command, or NULL. It must work on one of the kinds of trace.
static const char *problem_of(const struct shown_command *command, struct arena *arena) {
    const char *arguments = weft_arguments(command->text);
    if (!arguments && is_foreign(command))
        return NULL;
    if (arguments && (starts_with(command->text, "sudo ") || needs_absent_tracepoints(arguments) ||
                      (starts_with(arguments, " record") && !can_run_record(command))))
        return parse_problem(arguments, arena);
    struct shell_result first = run_in(stand_ins_with_code(), command->text);
    if (has_worked(first))
        return NULL;
    struct shell_result second = run_in(stand_ins_of_each_format(), command->text);
    return has_worked(second) ? NULL : arena_printf(arena, "%s%s", first.err, second.err);
}

static bool is_about_instructions(const struct shown_command *command) {
    const char *arguments = weft_arguments(command->text);
    return arguments && !starts_with(arguments, " record") &&
           !starts_with(command->text, "sudo ") &&
           (starts_with(command->place, "intel-pt.md") || starts_with(arguments, " instructions") ||
            starts_with(arguments, " calls") || starts_with(arguments, " bundle"));
}

static size_t report(const struct shown_command *command, const char *problem) {
    if (problem)
        print_message("%s: %s\n%s\n", command->place, command->text, problem);
    return problem != NULL;
}

TEST(the_commands_that_are_shown_work) {
    SHOWN shown = {0};
    add_everything(&shown);
    size_t failures = 0;
    for (size_t i = 0; i < shown.list.count; i++) {
        const struct shown_command *command = &shown.list.items[i];
        if (!is_about_instructions(command))
            failures += report(command, problem_of(command, &shown.arena));
    }
    assert_int_equal(failures, 0);
}

TEST(those_about_intel_pt_work) {
    const char *folder = stand_ins_with_instructions();
    SHOWN shown = {0};
    add_everything(&shown);
    size_t failures = 0;
    for (size_t i = 0; i < shown.list.count; i++) {
        const struct shown_command *command = &shown.list.items[i];
        if (!is_about_instructions(command))
            continue;
        struct shell_result result = run_in(folder, command->text);
        failures += report(command, has_worked(result) ? NULL : result.err);
    }
    assert_int_equal(failures, 0);
}

TEST(a_wrong_flag_column_or_expression_is_found) {
    static const char page[] = "    weft threads --sort ipcs   # a column\n"
                               "\n```\n$ weft report --during 'ipc <' | head\n"
                               "weft: this is output\n```\n"
                               "```sh\nperf record -o - true | weft samples - \\\n  --limits 3\n"
                               "ls absent\n```\n"
                               "```c\nweft is not run here\n```\n"
                               "<!-- needs root -->\n\n    sudo weft record --all\n    ls absent\n";
    static const char *const expected[][2] = {
        {"page:1", "'ipcs'"},  {"page:4", "ipc <"},    {"page:8", "'--limits'"},
        {"page:10", "absent"}, {"page:17", "'--all'"},
    };
    SHOWN shown = {0};
    shown_add_page(&shown, "page", page);
    size_t found = 0;
    for (size_t i = 0; i < shown.list.count; i++) {
        const char *problem = problem_of(&shown.list.items[i], &shown.arena);
        if (problem && found < COUNT_OF(expected)) {
            assert_string_equal(shown.list.items[i].place, expected[found][0]);
            assert_contains(problem, expected[found][1]);
        }
        found += problem != NULL;
    }
    assert_int_equal(found, COUNT_OF(expected));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_commands_that_are_shown_work),
        cmocka_unit_test(those_about_intel_pt_work),
        cmocka_unit_test(a_wrong_flag_column_or_expression_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

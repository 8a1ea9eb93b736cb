/// The man pages, as a reader sees them.
#include "cli/command.h"
#include "support/scratch.h"
#include "support/test.h"

#define PAGES "\"$WEFT_BUILD_DIR\"/man/"

static void need_mandoc(void) {
    if (!have_program("mandoc"))
        skip_because("mandoc is not installed");
}

/// A page as plain text, with each paragraph on one line.
static const char *render(const char *folder, const char *name) {
    need_mandoc();
    return scratch_shell("mandoc -Tascii -Owidth=999 " PAGES "%s%s.? | "
                         "sed 's/.\\x08//g' | tr -s ' '",
                         folder, name)
        .out;
}

TEST(the_pages_are_well_formed) {
    need_mandoc();
    struct shell_result result =
        scratch_shell("mandoc -Tlint -Wwarning " PAGES "man1/*.1 " PAGES "libweft.3");
    assert_string_equal(result.out, "");
    assert_int_equal(result.status, 0);
}

TEST(each_command_has_a_page_with_its_options_and_examples) {
    const char *overview = render("man1/", "weft");
    for (const struct command *const *command = commands; *command; command++) {
        char name[64];
        snprintf(name, sizeof name, "weft-%s", (*command)->name);
        assert_contains(overview, name);
        const char *page = render("man1/", name);
        assert_contains(page, (*command)->summary);
        for (const struct option_group *const *group = (*command)->groups; *group; group++) {
            for (const struct cli_option *option = (*group)->options; option->name; option++) {
                assert_contains(page, option->name);
                assert_contains(page, option->help);
            }
        }
        for (const struct example *example = (*command)->examples; example->line; example++)
            assert_contains(page, example->line);
    }
    assert_contains(render("man1/", "weft-threads"), "\n on_cpu_ns\n");
    assert_contains(render("man1/", "weft-record"), "\n --topdown[=2]\n");
}

TEST(the_page_of_the_library_has_every_function) {
    const char *page = render("", "libweft");
    assert_contains(page, "\n void weft_trace_close(struct weft_trace *trace);\n Frees the trace");
    scratch_write("page", page, strlen(page));
    struct shell_result missing = scratch_shell(
        "nm -D --defined-only \"$WEFT_BUILD_DIR/libweft.so\" | grep -o 'weft_[a-z_]*' | "
        "while read -r name; do grep -q \"[ *]$name(.*);$\" page || echo $name; done");
    assert_string_equal(missing.out, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pages_are_well_formed),
        cmocka_unit_test(each_command_has_a_page_with_its_options_and_examples),
        cmocka_unit_test(the_page_of_the_library_has_every_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

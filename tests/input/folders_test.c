/// Folders and archives, as the readers see them.
#include "base/strbuf.h"
#include "input/input.h"
#include "load/search.h"
#include "support/shell.h"

#include <sys/resource.h>

#define TREE "a/empty= a/one=1 b/c/two=22 top=333"

static bool is_toy(const struct input *input) {
    return input_starts_with(input, "toy", 3);
}

static struct weft_error *try_open(const char *name, struct input **ret) {
    return input_open(scratch_path("%s", name), &(struct input_options){.is_wanted = is_toy}, ret);
}

static struct input *open_folder(const char *name) {
    struct input *folder = NULL;
    assert_ok(try_open(name, &folder));
    assert_true(folder && folder->is_folder);
    return folder;
}

static void assert_members(const struct input *folder, const char *expected) {
    AUTO(strbuf_free) struct strbuf text = {0};
    for (size_t i = 0; i < folder->member_count; i++) {
        AUTO(input_cleanup) struct input *member = NULL;
        assert_ok(input_open_nth(folder, i, &member));
        strbuf_separate(&text, " ");
        strbuf_printf(&text, "%s=%.*s", input_member_name(folder, i),
                      (int)MIN(member->head_size, 8), member->head);
    }
    assert_string_equal(strbuf_text(&text), expected);
}

static void assert_holds(const char *name, const char *expected) {
    AUTO(input_cleanup) struct input *folder = open_folder(name);
    assert_null(folder->damage);
    assert_members(folder, expected);
}

static int make_tree(void **state __attribute__((unused))) {
    scratch_write("tree/top", "333", 3);
    scratch_write("tree/b/c/two", "22", 2);
    scratch_write("tree/a/one", "1", 1);
    scratch_write("tree/a/empty", "", 0);
    scratch_write("tree/a/.hidden", "4", 1);
    return 0;
}

TEST(a_folder_lists_its_files_in_order_at_any_depth) {
    assert_holds("tree", TREE);
    AUTO(input_cleanup) struct input *folder = open_folder("tree");
    AUTO(input_cleanup) struct input *inner = NULL;
    assert_ok(input_open_parent(folder, 1, &inner));
    assert_string_equal(input_name_in(folder, inner), "a");
    assert_members(inner, "empty= one=1");
}

TEST(archives_look_like_the_folder) {
    static const char *const commands[] = {
        "tar cf ../packed .",
        "tar --format=pax -cf ../packed *",
        "tar czf ../packed .",
        "tar cJf ../packed .",
        "tar c . | zstd >../packed",
        "zip -qr - . | cat >../packed",
        "zip -qr ../p.zip . && mv ../p.zip ../packed",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        run("cd tree && %s", commands[i]);
        assert_holds("packed", TREE);
    }
}

TEST(names_in_an_archive_lead_nowhere_else) {
    run("tar -cPf names.tar -C tree --transform 's,^top,../../escaped,;s,^a/one,/x\\\\y,' "
        "--no-unquote top a/one");
    assert_holds("names.tar", "escaped=333 x/y=1");
    assert_int_not_equal(scratch_shell("test -e ../../escaped").status, 0);
}

TEST(names_need_not_be_ascii) {
    scratch_write("accents/caf\xc3\xa9", "1", 1);
    run("cd accents && LC_ALL=C.UTF-8 zip -qr ../accents.zip .");
    assert_holds("accents.zip", "caf\xc3\xa9=1");
}

TEST(the_later_of_two_entries_holds) {
    run("printf old >f && tar cf twice.tar f && printf new >f && tar rf twice.tar f");
    assert_holds("twice.tar", "f=new");
}

TEST(links_in_a_circle_and_pipes_are_passed_over) {
    run("mkdir -p links/d && cd links && printf 1 >d/f && ln -s .. d/up && ln -s d/f g && "
        "ln -s nowhere h && mkfifo pipe");
    assert_holds("links", "d/f=1 g=1");
}

TEST(a_cut_archive_keeps_what_precedes_the_cut) {
    run("seq 9000 >long && printf 1 >first && tar c first long | head -c 1539 >cut.tar");
    AUTO(input_cleanup) struct input *folder = open_folder("cut.tar");
    assert_members(folder, "first=1 long=1\n2");
    assert_contains(folder->damage->message, "the tar archive cannot be read");
}

TEST(expansion_is_bounded) {
    run("truncate -s 1T hole && tar cSf bomb.tar hole && rm hole");
    AUTO(input_cleanup) struct input *folder = NULL;
    AUTO(error_cleanup) struct weft_error *err = try_open("bomb.tar", &folder);
    assert_contains(err ? err->message : NULL, "more than 256 MiB and 500 times its size");
}

TEST(depth_is_bounded) {
    run("mkdir -p deep/$(seq -s/ 40) && printf 1 >deep/f && printf 2 >deep/$(seq -s/ 40)/f");
    AUTO(input_cleanup) struct input *folder = open_folder("deep");
    assert_members(folder, "f=1");
    assert_contains(folder->damage->message, "too deep");
}

TEST(open_members_take_no_descriptors) {
    run("mkdir many && cd many && seq 100 | xargs touch");
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, before.rlim_max}), 0);
    AUTO(input_cleanup) struct input *folder = open_folder("many");
    struct input *members[100] = {0};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        assert_ok(input_open_nth(folder, i, &members[i]));
    for (size_t i = 0; i < COUNT_OF(members); i++)
        input_close(members[i]);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
}

TEST(one_trace_inside_is_found_and_two_are_named) {
    scratch_write("run/notes", "text", 4);
    scratch_write("run/x/first", "toy", 3);
    run("tar czf run.tgz run");
    AUTO(input_cleanup) struct input *one = open_folder("run.tgz");
    AUTO(input_cleanup) struct input *found = NULL;
    assert_ok(search_for_trace(one, is_toy, &found));
    assert_string_equal(input_name_in(one, found), "run/x/first");

    scratch_write("run/second", "toy", 3);
    AUTO(input_cleanup) struct input *two = open_folder("run");
    AUTO(error_cleanup) struct weft_error *err = search_for_trace(two, is_toy, &found);
    assert_contains(err ? err->message : NULL, "2 separate traces: second, x/first");
}

static size_t folders_asked_about;

static bool is_counted_toy(const struct input *input) {
    folders_asked_about += input->is_folder;
    return is_toy(input);
}

TEST(a_folder_of_many_traces_is_looked_through_once) {
    run("mkdir -p crowd/5x && cd crowd && for i in $(seq 9) 5x/1; do printf toy >$i; done");
    AUTO(input_cleanup) struct input *folder = open_folder("crowd");
    AUTO(input_cleanup) struct input *found = NULL;
    AUTO(error_cleanup) struct weft_error *err = search_for_trace(folder, is_counted_toy, &found);
    assert_contains(err ? err->message : NULL, "10 separate traces: 1, 2, 3, 4, ...");
    assert_int_equal(folders_asked_about, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_lists_its_files_in_order_at_any_depth),
        cmocka_unit_test(archives_look_like_the_folder),
        cmocka_unit_test(names_in_an_archive_lead_nowhere_else),
        cmocka_unit_test(names_need_not_be_ascii),
        cmocka_unit_test(the_later_of_two_entries_holds),
        cmocka_unit_test(links_in_a_circle_and_pipes_are_passed_over),
        cmocka_unit_test(a_cut_archive_keeps_what_precedes_the_cut),
        cmocka_unit_test(expansion_is_bounded),
        cmocka_unit_test(depth_is_bounded),
        cmocka_unit_test(open_members_take_no_descriptors),
        cmocka_unit_test(one_trace_inside_is_found_and_two_are_named),
        cmocka_unit_test(a_folder_of_many_traces_is_looked_through_once),
    };
    return cmocka_run_group_tests(tests, make_tree, NULL);
}

/// A trace may be compressed as a whole, or come on standard input.
#include "support/perf_writer.h"
#include "support/scratch.h"
#include "support/tables.h"

#include <sys/wait.h>
#include <unistd.h>

#define SAMPLES 20000

static const char *const packers[] = {"gzip", "zstd", "xz"};

/// Its addresses are scattered, so that it packs into many blocks.
static const char *make_trace(bool pipe) {
    struct pw *w = pw_new(.pipe = pipe);
    pw_event(w, "my-event");
    for (uint64_t i = 1; i <= SAMPLES; i++)
        pw_sample(w, .time = i, .tid = 7, .ip = i * 0x9e3779b97f4a7c15, .period = 2);
    return pw_save(w);
}

static void need_packers(void) {
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (!have_program(packers[i]))
            skip_because("gzip, zstd or xz is not installed");
}

/// The file's name does not say what it is.
static const char *pack(const char *path, const char *packer) {
    assert_int_equal(scratch_shell("%s -1 <'%s' >packed", packer, path).status, 0);
    return scratch_path("packed");
}

static void assert_whole(const char *path) {
    assert_rows(open_trace(path, .strict = true), "sources", "name,samples,weight",
                "my-event,20000,40000");
}

/// Makes standard input a true pipe that another process fills.
static void assert_whole_through_a_pipe(const char *path) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        execlp("cat", "cat", path, NULL);
        _exit(1);
    }
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    assert_whole("-");
    assert_int_equal(waitpid(child, NULL, 0), child);
}

TEST(both_modes_can_come_on_standard_input) {
    for (int pipe = 0; pipe < 2; pipe++) {
        const char *path = make_trace(pipe);
        assert_whole_through_a_pipe(path);
        assert_non_null(freopen(path, "rb", stdin));
        assert_whole("-");
    }
}

TEST(compression_is_recognised_by_content) {
    need_packers();
    const char *paths[] = {make_trace(false), make_trace(true)};
    for (size_t i = 0; i < 2 * COUNT_OF(packers); i++) {
        const char *packed = pack(paths[i & 1], packers[i / 2]);
        assert_whole(packed);
        assert_whole_through_a_pipe(packed);
    }
}

TEST(concatenated_streams_are_one_file) {
    need_packers();
    const char *path = make_trace(false);
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        scratch_shell("(head -c 5000 '%s' | %s -1; tail -c +5001 '%s' | %s -1) >joined", path,
                      packers[i], path, packers[i]);
        assert_whole(scratch_path("joined"));
    }
}

TEST(cut_compressed_input_gives_what_can_be_unpacked) {
    need_packers();
    const char *path = make_trace(true);
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        scratch_shell("head -c 100000 '%s' >cut", pack(path, packers[i]));
        const struct weft_trace *trace = open_trace(scratch_path("cut"));
        assert_in_range(strtoul(rows_of(trace, "sources", "samples"), NULL, 10), 2000, SAMPLES - 1);
        assert_non_null(find_warning(trace, WEFT_ERROR_DAMAGED));
        assert_problem(open_error(scratch_path("cut"), .strict = true), WEFT_ERROR_DAMAGED, "cut");
    }
}

TEST(a_wrong_checksum_is_damage_though_every_record_is_whole) {
    need_packers();
    scratch_shell("(head -c -8 '%s'; printf 12345678) >bad", pack(make_trace(true), "gzip"));
    assert_non_null(find_warning(open_trace(scratch_path("bad")), WEFT_ERROR_DAMAGED));
}

TEST(a_folder_or_an_archive_may_hold_the_trace_packed) {
    need_packers();
    const char *path = make_trace(false);
    assert_int_equal(
        scratch_shell("mkdir one two && echo hello | tee one/notes >two/notes && "
                      "cp '%s' trace && gzip <trace >one/packed && "
                      "tar cf two/packed trace && tar cf 1.tar one && tar czf 2.tgz two",
                      path)
            .status,
        0);
    static const char *const names[] = {"one", "two", "1.tar", "2.tgz"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_whole(scratch_path("%s", names[i]));

    scratch_shell("tar cf thrice.tar 1.tar && cp 1.tar one");
    assert_problem(open_error(scratch_path("thrice.tar")), WEFT_ERROR_UNSUPPORTED, "no trace");
    assert_problem(open_error(scratch_path("one")), WEFT_ERROR_UNSUPPORTED, "1.tar or packed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_modes_can_come_on_standard_input),
        cmocka_unit_test(compression_is_recognised_by_content),
        cmocka_unit_test(concatenated_streams_are_one_file),
        cmocka_unit_test(cut_compressed_input_gives_what_can_be_unpacked),
        cmocka_unit_test(a_wrong_checksum_is_damage_though_every_record_is_whole),
        cmocka_unit_test(a_folder_or_an_archive_may_hold_the_trace_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/scratch.h"

#include "base/arena.h"
#include "base/file.h"
#include "support/test.h"

#include <ftw.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct arena strings;
static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void scratch_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_folder(void) {
    scratch_remove(folder);
    arena_free(&strings);
}

const char *scratch_folder(void) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = arena_printf(&strings, "%s/weft-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    return folder;
}

const char *scratch_path(const char *format, ...) {
    AUTO(strbuf_free) struct strbuf name = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&name, format, args);
    va_end(args);

    char *path = arena_printf(&strings, "%s/%s", scratch_folder(), strbuf_text(&name));
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

const char *scratch_write(const char *name, const void *data, size_t size) {
    const char *path = scratch_path("%s", name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(size ? fwrite(data, 1, size, file) : 0, size);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *scratch_replace(const char *name, const void *data, size_t size) {
    unlink(scratch_path("%s", name));
    return scratch_write(name, data, size);
}

void append_file(struct strbuf *bytes, const char *path) {
    AUTO_FREE char *data = NULL;
    size_t size = 0;
    assert_ok(file_read_all(path, 1 << 30, &data, &size));
    strbuf_add_bytes(bytes, data, size);
}

static const char *collect(const char *name) {
    AUTO_FREE char *data = NULL;
    size_t size = 0;
    assert_ok(file_read_all(scratch_path("%s", name), 1 << 30, &data, &size));
    return arena_copy(&strings, data, size);
}

struct shell_result scratch_shell(const char *format, ...) {
    AUTO(strbuf_free) struct strbuf script = {0};
    strbuf_printf(&script, "cd '%s' && exec </dev/null >.out 2>.err\n", scratch_folder());
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&script, format, args);
    va_end(args);

    char *argv[] = {"sh", "-c", script.data, NULL};
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&child, argv[0], NULL, NULL, argv, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return (struct shell_result){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = collect(".out"),
        .err = collect(".err"),
    };
}

bool have_program(const char *name) {
    return scratch_shell("command -v %s", name).status == 0;
}

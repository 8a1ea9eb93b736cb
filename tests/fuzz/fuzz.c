#include "fuzz/fuzz.h"

#include "base/file.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <unistd.h>

const struct fuzz_target *const fuzz_targets[] = {
    &perf_target,
    &ctf_streams_target,
    &ctf_metadata_target,
    &etl_target,
    &pmclog_target,
    &perfstat_target,
    &pt_target,
    &flags_target,
    &symbols_target,
    &windows_target,
    NULL,
};

struct strbuf *seed_new(struct fuzz_seeds *seeds) {
    if (!vec_push(&seeds->list, (struct strbuf){0}))
        abort();
    return &seeds->list.items[seeds->list.count - 1];
}

struct strbuf *seed_of_kind(struct fuzz_seeds *seeds, unsigned kind) {
    struct strbuf *seed = seed_new(seeds);
    strbuf_add_char(seed, (char)kind);
    return seed;
}

void fuzz_seeds_free(struct fuzz_seeds *seeds) {
    for (size_t i = 0; i < seeds->list.count; i++)
        strbuf_free(&seeds->list.items[i]);
    vec_free(&seeds->list);
}

struct fuzz_path fuzz_path(const char *format, ...) {
    struct fuzz_path path;
    size_t used = (size_t)snprintf(path.text, sizeof path.text, "%s/", scratch_folder());
    assert_true(used < sizeof path.text / 2);
    va_list args;
    va_start(args, format);
    vsnprintf(path.text + used, sizeof path.text - used, format, args);
    va_end(args);
    return path;
}

void fuzz_write(const char *path, struct cursor bytes) {
    unlink(path); // Some file systems flush a file that is overwritten.
    if (!cursor_left(&bytes))
        return;
    AUTO(fd_cleanup) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(fd >= 0 && file_write_all(fd, bytes.at, cursor_left(&bytes)));
}

struct cursor fuzz_next_part(struct cursor *input) {
    size_t left = cursor_left(input);
    const uint8_t *end =
        left ? memmem(input->at, left, FUZZ_SEPARATOR, strlen(FUZZ_SEPARATOR)) : NULL;
    struct cursor part = cursor_take(input, end ? (size_t)(end - input->at) : left);
    cursor_skip(input, end ? strlen(FUZZ_SEPARATOR) : 0);
    return part;
}

char *fuzz_text(struct cursor bytes) {
    size_t size = cursor_left(&bytes);
    char *text = array_new(size + 1, 1);
    if (text && size)
        memcpy(text, bytes.at, size);
    return text;
}

struct weft_error *fuzz_report(const struct fuzz_job *job, struct weft_error *error) {
    if (!error || error->code == WEFT_ERROR_NO_MEMORY)
        return error;
    if (!*error->cause)
        abort();
    fprintf(job->out, "%s\n", error->message);
    error_destroy(error);
    return NULL;
}

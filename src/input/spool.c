#include "input/spool.h"

#include "base/file.h"
#include "base/strbuf.h"
#include "input/archive.h"
#include "input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1 << 17,
};

static const char *temporary_folder(void) {
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static struct weft_error *spool_failed(int number) {
    char text[128];
    struct error_context context = {.file = temporary_folder(),
                                    .remedy = "set TMPDIR to a folder with room for the trace"};
    return error_create(WEFT_ERROR_SYSTEM, &context, "cannot write a temporary file: %s",
                        strerror_r(number, text, sizeof text));
}

struct weft_error *spool_create(int *ret) {
    AUTO(strbuf_free) struct strbuf path = {0};
    strbuf_printf(&path, "%s/weft-XXXXXX", temporary_folder());
    TRY_ALLOC(!path.failed);
    int fd = mkostemp(path.data, O_CLOEXEC);
    if (fd < 0)
        return spool_failed(errno);
    unlink(path.data);
    *ret = fd;
    return NULL;
}

struct weft_error *spool_write(int fd, const void *data, size_t size) {
    return file_write_all(fd, data, size) ? NULL : spool_failed(errno);
}

struct weft_error *spool_check_expansion(const struct input *input, uint64_t size) {
    // Small traces can be almost all padding.
    static const struct expansion limit = {256, 500, "if you trust it, unpack it yourself"};
    return input_check_expansion(input, size, &limit);
}

struct copy {
    struct input *input;
    const struct input_options *options;
    int source; ///< -1 if the bytes are those of `member`.
    const struct input *member;
    uint64_t source_done, source_size;
    struct unpacker *unpacker;
    bool unwanted;
    uint8_t packed[BLOCK_SIZE], plain[BLOCK_SIZE];
};

static struct weft_error *report_progress(const struct copy *copy) {
    return progress_report(&copy->options->progress, "copying", copy->source_done,
                           MAX(copy->source_size, copy->source_done));
}

static struct weft_error *read_source(struct copy *copy, size_t *size) {
    *size = 0;
    for (ssize_t got = -1; got != 0 && *size < BLOCK_SIZE;) {
        got = read(copy->source, copy->packed + *size, BLOCK_SIZE - *size);
        if (got < 0 && errno != EINTR)
            return error_system(errno, copy->input->path, "read");
        *size += got > 0 ? (size_t)got : 0;
        // A signal may be the user's request to stop waiting for a pipe.
        TRY(report_progress(copy));
    }
    copy->input->stored_size = MAX(copy->source_size, copy->source_done + *size);
    return NULL;
}

/// Fills `packed`, unless the source ends first.
static struct weft_error *read_block(struct copy *copy, size_t *size) {
    TRY(report_progress(copy));
    TRY(copy->member ? input_read(copy->member, copy->source_done, copy->packed, BLOCK_SIZE, size)
                     : read_source(copy, size));
    copy->source_done += *size;
    return NULL;
}

static struct weft_error *keep(struct copy *copy, const uint8_t *data, size_t size) {
    struct input *input = copy->input;
    size_t for_head = MIN(size, sizeof input->head - input->head_size);
    memcpy(input->head + input->head_size, data, for_head);
    input->head_size += for_head;
    if (for_head && input->head_size == sizeof input->head)
        copy->unwanted = !archive_recognise(input) && !copy->options->is_wanted(input);
    input->size += size;
    TRY(spool_check_expansion(input, input->size));
    return spool_write(input->fd, data, size);
}

static struct weft_error *unpack_block(struct copy *copy, size_t size) {
    struct cursor packed = cursor_over(copy->packed, size, false);
    for (size_t got = BLOCK_SIZE; got == BLOCK_SIZE && !copy->unwanted;) {
        got = unpacker_run(copy->unpacker, &packed, copy->plain, BLOCK_SIZE);
        TRY(keep(copy, copy->plain, got));
    }
    return NULL;
}

static struct weft_error *copy_all(struct copy *copy) {
    struct input *input = copy->input;
    size_t size = 0;
    TRY(read_block(copy, &size));
    const struct codec *codec = unpack_recognise(copy->packed, size);
    if (codec) {
        input->compression = codec_name(codec);
        TRY_ALLOC(copy->unpacker = unpacker_create(codec));
    }

    bool corrupt = false;
    while (size && !copy->unwanted && !corrupt) {
        TRY(codec ? unpack_block(copy, size) : keep(copy, copy->packed, size));
        TRY_ALLOC(!codec || unpacker_state(copy->unpacker) != UNPACK_NO_MEMORY);
        corrupt = codec && unpacker_state(copy->unpacker) == UNPACK_CORRUPT;
        TRY(read_block(copy, &size));
    }
    if (codec && !copy->unwanted && unpacker_state(copy->unpacker) != UNPACK_COMPLETE)
        input->damage = input_damage(input, input->size, "the %s data %s", input->compression,
                                     corrupt ? "is corrupt" : "is cut short");
    return NULL;
}

static struct weft_error *spool(struct input *input, int source, const struct input *member,
                                const struct input_options *options) {
    TRY(spool_create(&input->fd));
    AUTO_FREE struct copy *copy = calloc(1, sizeof *copy);
    TRY_ALLOC(copy);
    copy->input = input;
    copy->options = options;
    copy->source = source;
    copy->member = member;
    copy->source_size = member ? member->size : input->size;
    input->size = input->head_size = 0;
    struct weft_error *err = copy_all(copy);
    unpacker_destroy(copy->unpacker);
    return err;
}

struct weft_error *spool_input(struct input *input, const struct input_options *options) {
    AUTO(fd_cleanup) int source = input->fd;
    input->fd = -1;
    return spool(input, source, NULL, options);
}

struct weft_error *spool_member(struct input *input, const struct input *member,
                                const struct input_options *options) {
    return spool(input, -1, member, options);
}

#include "cli/output.h"

#include "cli/interrupt.h"
#include "cli/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

static bool is_inside(const char *path, const char *folder) {
    AUTO_FREE char *inner = realpath(path, NULL);
    AUTO_FREE char *outer = realpath(folder, NULL);
    return inner && outer && starts_with(inner, outer) && inner[strlen(outer)] == '/';
}

struct weft_error *output_protect(const char *path, const char *trace) {
    struct stat output;
    struct stat input;
    if (is_standard(path) || stat(path, &output) != 0 || !S_ISREG(output.st_mode) ||
        (is_standard(trace) ? fstat(STDIN_FILENO, &input) : stat(trace, &input)) != 0)
        return NULL;
    if (input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        return error_usage("give it another name", "the output '%s' would overwrite the trace",
                           path);
    if (S_ISDIR(input.st_mode) && is_inside(path, trace))
        return error_usage("give -o a name outside it",
                           "the output '%s' would overwrite a file in the trace's folder", path);
    return NULL;
}

static enum output_format format_by_ending(const char *path) {
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; dot && output_format_name(i); i++)
        if (strcasecmp(dot + 1, output_format_name(i)) == 0)
            return (enum output_format)i;
    return OUTPUT_TEXT;
}

struct weft_error *output_choose_format(const char *path, const char *format,
                                        enum output_format *ret) {
    *ret = format_by_ending(path);
    return format ? output_format_parse(format, ret) : NULL;
}

struct weft_error *output_open(struct output *output, const char *path, const char *format) {
    *output = (struct output){.file = stdout};
    TRY(output_choose_format(path, format, &output->style.format));
    if (!is_standard(path)) {
        TRY(outfile_open(&output->outfile, path));
        interrupt_remove_file(output->outfile.temporary);
        output->file = output->outfile.file;
    }
    output->style.width = terminal_width(output->file);
    output->style.colour = terminal_has_colour(output->file);
    return NULL;
}

void output_watch(struct output *output, struct progress progress) {
    struct stat status;
    if (fstat(fileno(output->file), &status) == 0 && S_ISREG(status.st_mode))
        output->style.progress = progress;
}

struct weft_error *output_finish(struct output *output, struct weft_error *written) {
    if (!output->outfile.file)
        return written;
    if (!written)
        return outfile_commit(&output->outfile);
    // Writers know only the stream, so the file's name is added here.
    AUTO(error_cleanup) struct weft_error *bare = written;
    struct error_context context = {.file = output->outfile.path, .remedy = bare->remedy};
    return error_create(bare->code, &context, "%s", bare->cause);
}

void output_close(struct output *output) {
    outfile_close(&output->outfile);
}

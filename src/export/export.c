#include "export/export.h"

#include "base/nearest.h"
#include "base/outfile.h"
#include "export/formats.h"
#include "export/html/html.h"
#include "export/otf2/otf2.h"
#include "export/outfolder.h"
#include "export/parquet/parquet.h"
#include "export/sql/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITE_BACK_BYTES = 1 << 25,
};

static const struct export_format *const formats[] = {
    &folded_export, &pprof_export,   &firefox_export, &perfetto_export, &callgrind_export,
    &sqlite_export, &parquet_export, &otf2_export,    &html_export,     NULL,
};

const struct export_format *export_format_at(size_t index) {
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

static struct weft_error *no_such_format(const char *name) {
    struct nearest nearest = {.wanted = name ? name : ""};
    for (const struct export_format *const *format = formats; *format; format++)
        nearest_offer(&nearest, (*format)->name);
    if (name)
        return nearest_error(&nearest, "export format");
    struct weft_error *err =
        error_usage(NULL, "--format is needed, and is one of: %s", strbuf_text(&nearest.choices));
    nearest_free(&nearest);
    return err;
}

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool is_implied(const struct export_format *format, const char *path) {
    for (const char *const *pattern = format->patterns; pattern && *pattern; pattern++) {
        if (fnmatch(*pattern, path_base(path), 0) == 0)
            return true;
    }
    return ends_with(path, format->ending);
}

static struct weft_error *refuse_terminal(const struct export_format *format, FILE *file) {
    if (!format->is_binary || !isatty(fileno(file)))
        return NULL;
    char remedy[128];
    snprintf(remedy, sizeof remedy, "name a file, as in -o trace%s, or redirect the output",
             format->ending);
    return error_usage(remedy, "%s is binary, and the output is a terminal", format->name);
}

/// Tries the file before the trace is read, which may take long. To open and close a FIFO would
/// end its reader.
static struct weft_error *try_file(const struct export_format *format, const char *path) {
    if (is_standard(path))
        return refuse_terminal(format, stdout);
    struct stat found;
    if (stat(path, &found) == 0 && S_ISFIFO(found.st_mode))
        return NULL;
    AUTO(outfile_close) struct outfile file = {0};
    TRY(outfile_open(&file, path));
    return refuse_terminal(format, file.file);
}

struct weft_error *export_prepare(const char *name, const char *path,
                                  const struct export_format **ret) {
    const struct export_format *const *found = formats;
    while (*found && !(name ? strcmp(name, (*found)->name) == 0 : is_implied(*found, path)))
        found++;
    const struct export_format *format = *found;
    if (!format)
        return no_such_format(name);
    if (format->check)
        TRY(format->check());
    if (format->is_folder && is_standard(path))
        return error_usage("name a new one with -o", "%s is written as a folder", format->name);
    if (!format->is_shared)
        TRY(format->is_folder ? outfolder_check(path) : try_file(format, path));
    *ret = format;
    return NULL;
}

struct weft_error *export_check_options(const struct export_format *format,
                                        const struct weft_export_options *options) {
    if (options->waits && !format->has_waits)
        return error_usage("it is for folded, pprof and callgrind", "%s does not take --waits",
                           format->name);
    const char *const *sources = options->selection->sources;
    if (options->waits && sources && *sources)
        return error_usage("leave one of them out",
                           "--waits writes no samples for --source to choose");
    return NULL;
}

struct weft_error *export_write_error(const struct export_job *job, int number) {
    return is_standard(job->path) ? error_system(number, NULL, "write the output")
                                  : error_system(number, job->path, "write the file");
}

struct weft_error *export_write(struct export_job *job, const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, job->file) < size)
        return export_write_error(job, errno);
    // The disk works along, or the commit would wait for all of the file, deaf to a cancellation.
    if (job->file != stdout && job->written % WRITE_BACK_BYTES + size >= WRITE_BACK_BYTES)
        sync_file_range(fileno(job->file), 0, 0, SYNC_FILE_RANGE_WRITE);
    job->written += size;
    return NULL;
}

static struct weft_error *write_folder(const struct export_format *format, struct export_job *job) {
    if (format->is_shared)
        return format->write(job);
    AUTO(outfolder_close) struct outfolder folder = {0};
    TRY(outfolder_open(&folder, job->path));
    job->folder = folder.temporary;
    TRY(format->write(job));
    return outfolder_commit(&folder);
}

static struct weft_error *write_file(const struct export_format *format, struct export_job *job) {
    AUTO(outfile_close) struct outfile file = {0};
    if (!is_standard(job->path))
        TRY(outfile_open(&file, job->path));
    job->file = file.file ? file.file : stdout;
    TRY(format->write(job));
    if (file.file)
        return outfile_commit(&file);
    if (fflush(stdout) != 0)
        return export_write_error(job, errno);
    return ferror(stdout) ? export_write_error(job, EIO) : NULL;
}

static void job_free(struct export_job *job) {
    selection_free(&job->selection);
    warnings_free(&job->warnings);
}

static void pass_on(const struct warnings *warnings, const struct weft_export_options *options) {
    for (size_t i = 0; options->warn && warnings_get(warnings, i); i++)
        options->warn(options->context, warnings_get(warnings, i));
}

struct weft_error *export_run(const struct export_format *format, const struct weft_trace *trace,
                              const char *path, const struct weft_export_options *options) {
    TRY(export_check_options(format, options));
    struct weft_table_options selection = *options->selection;
    selection.progress = options->progress;
    selection.progress_context = options->context;
    AUTO(job_free)
    struct export_job job = {.format = format,
                             .trace = trace,
                             .waits = options->waits,
                             .embed_code = options->embed_code,
                             .options = &selection,
                             .progress = {options->progress, options->context},
                             .path = path};
    TRY(selection_init(&job.selection, trace, job.options));
    TRY(selection_warn_of_cuts(&job.selection, &job.warnings));
    TRY(format->is_folder ? write_folder(format, &job) : write_file(format, &job));
    pass_on(&job.selection.during_warnings, options);
    pass_on(&job.warnings, options);
    return NULL;
}

#include "cli/output.h"
#include "cli/pmcstat_flags.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sysexits.h>

static const struct option_group *const groups[] = {&pmcstat_flags, NULL};

static const struct example examples[] = {
    {"weft pmcstat -R out.pmcstat -L 100102 -z100 -G out.stacks", "write one thread's stacks"},
    {"weft pmcstat -R out.pmcstat -r /mnt/target -F callgrind.out",
     "write a Callgrind file, with names from a copy of the traced system"},
    {0},
};

static struct weft_error *check_folder(const char *path, const char *action) {
    struct stat status;
    if (!path || !*path)
        return NULL;
    if (stat(path, &status) != 0)
        return error_system(errno, path, action);
    return S_ISDIR(status.st_mode) ? NULL : error_system(ENOTDIR, path, action);
}

static struct weft_error *open_output(struct output *output, const char *path, const char *log) {
    TRY(output_protect(path, log));
    return path ? output_open(output, path, "text") : NULL;
}

static bool stat_folder_of(const char *path, struct stat *ret) {
    AUTO_FREE char *copy = strdup(path);
    return copy && stat(dirname(copy), ret) == 0;
}

/// Of two outputs that replace one file, only the last would be kept.
static struct weft_error *check_apart(const struct output *a, const struct output *b) {
    const char *first = a->outfile.target;
    const char *second = b->outfile.target;
    struct stat folders[2];
    if (!first || !second || strcmp(path_base(first), path_base(second)) != 0 ||
        !stat_folder_of(first, &folders[0]) || !stat_folder_of(second, &folders[1]) ||
        folders[0].st_dev != folders[1].st_dev || folders[0].st_ino != folders[1].st_ino)
        return NULL;
    return error_usage("give each its own name", "two outputs would go to '%s'", b->outfile.path);
}

static struct weft_error *open_log(const char *path, struct input **input, struct pmclog *log) {
    TRY(input_open(path, &(struct input_options){.is_wanted = pmclog_recognise}, input));
    if (pmclog_recognise(*input))
        return pmclog_open(*input, log);
    struct error_context context = {
        .file = (*input)->path,
        .remedy = "give a file that pmcstat -O wrote; weft's other commands read other traces"};
    return error_create(WEFT_ERROR_UNSUPPORTED, &context, "not an hwpmc log");
}

static struct weft_error *write_dump(const struct pmclog *log, const struct pmcstat_args *args,
                                     struct output *dump, struct warnings *warnings) {
    AUTO(progress_bar_finish) struct progress_bar bar = {0};
    output_watch(dump, progress_bar_attach(&bar, args->verbosity < 0));
    struct pmcstat_options options = args->options;
    options.progress = dump->style.progress;
    return pmcstat_dump(log, &options, dump->file, warnings);
}

static struct weft_error *analyse(const struct pmclog *log, const struct pmcstat_args *args,
                                  struct output *result, FILE *map, struct warnings *warnings) {
    AUTO(progress_bar_finish) struct progress_bar bar = {0};
    struct pmcstat_options options = args->options;
    options.progress = progress_bar_attach(&bar, args->verbosity < 0);
    if (result->file)
        output_watch(result, options.progress);
    if (pmcstat_is_listing(options.analysis)) // It writes as it reads.
        options.progress = result->style.progress;
    struct pmcstat_files files = {result->file, map, args->verbosity < 0 ? NULL : stdout,
                                  result->style.progress};
    return pmcstat_analyse(log, &options, &files, warnings);
}

static struct weft_error *convert(const struct pmcstat_args *args, struct warnings *warnings) {
    bool analyses = args->options.analysis != PMCSTAT_NONE;
    TRY(check_folder(args->options.root, "use it as -r"));
    TRY(check_folder(args->options.gmon_dir, "use it as -D"));
    AUTO(output_close) struct output dump = {0};
    AUTO(output_close) struct output map = {0};
    AUTO(output_close) struct output result = {0};
    TRY(open_output(&dump, args->dump || analyses ? args->dump : "-", args->log));
    TRY(open_output(&map, args->map, args->log));
    TRY(open_output(&result, args->result, args->log));
    TRY(check_apart(&dump, &map));
    TRY(check_apart(&dump, &result));
    TRY(check_apart(&map, &result));

    AUTO(input_cleanup) struct input *input = NULL;
    struct pmclog log;
    TRY(open_log(args->log, &input, &log));
    if (input->damage)
        TRY(warnings_add(warnings, TAKE(input->damage)));
    AUTO(warnings_free) struct warnings repeated = {0}; // An analysis gives them again.
    if (dump.file)
        TRY(write_dump(&log, args, &dump, analyses ? &repeated : warnings));
    if (analyses)
        TRY(analyse(&log, args, &result, map.file, warnings));
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_system(errno, NULL, "write the output");
    TRY(output_finish(&dump, NULL));
    TRY(output_finish(&map, NULL));
    return output_finish(&result, NULL);
}

static bool is_bad_data(const struct weft_error *err) {
    return err->code == WEFT_ERROR_DAMAGED || err->code == WEFT_ERROR_UNSUPPORTED;
}

/// pmcstat fails on a log that it cannot read whole, so not even -q hides that.
static void show_warnings(const struct warnings *warnings, bool is_quiet) {
    const struct weft_error *warning = NULL;
    for (size_t i = 0; (warning = warnings_get(warnings, i)) != NULL; i++) {
        if (!is_quiet || is_bad_data(warning))
            terminal_warning(warning);
    }
}

/// Scripts know pmcstat's exit statuses.
static struct weft_error *run_pmcstat(struct invocation *invocation) {
    struct pmcstat_args args = {0};
    AUTO(warnings_free) struct warnings warnings = {0};
    struct weft_error *err = pmcstat_parse(invocation, &args);
    if (!err)
        err = convert(&args, &warnings);
    show_warnings(&warnings, args.verbosity < 0);
    if (err && (err->code == WEFT_ERROR_USAGE || err->code == WEFT_ERROR_NO_DATA))
        invocation->status = EX_USAGE;
    else if (err && is_bad_data(err))
        invocation->status = EX_DATAERR;
    return err;
}

const struct command pmcstat_command = {
    .name = "pmcstat",
    .summary = "FreeBSD's pmcstat, for logs that it has recorded",
    .description = "Takes the flags that FreeBSD's pmcstat has for reading a log, and writes its "
                   "layouts, so that existing scripts keep working. With no analysis, it prints "
                   "the records as text. All other commands read these logs too.",
    .operands = "-R FILE",
    .groups = groups,
    .examples = examples,
    .own_syntax = true,
    .run = run_pmcstat,
};

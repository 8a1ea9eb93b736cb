#include "load/load.h"

#include "base/strbuf.h"
#include "formats/ctf/ctf.h"
#include "formats/etl/etl.h"
#include "formats/perf/perf.h"
#include "formats/perfstat/perfstat.h"
#include "formats/pmclog/pmclog.h"
#include "formats/ptbundle/ptbundle.h"
#include "load/archived.h"
#include "load/naming.h"
#include "load/search.h"
#include "pt/load.h"

#include <errno.h>
#include <sys/stat.h>

static const struct format *const formats[] = {
    &perf_format,
    &ctf_format,
    &etl_format,
    &pmclog_format,
    &ptbundle_format,
    &perfstat_format, // Text has no magic number, so it comes last.
    NULL,
};

static const struct format *recognise(const struct input *input) {
    const struct format *const *format = formats;
    while (*format && !(*format)->recognise(input))
        format++;
    return *format;
}

static bool is_trace(const struct input *input) {
    return recognise(input) != NULL;
}

static struct weft_error *not_a_trace(const struct input *input) {
    AUTO(strbuf_free) struct strbuf remedy = {0};
    for (const struct format *const *format = formats; *format; format++)
        strbuf_printf(&remedy, "%s%s", remedy.length ? ", " : "weft reads ", (*format)->title);
    TRY_ALLOC(!remedy.failed);
    struct error_context context = {.file = input->path, .remedy = remedy.data};
    if (input->compression)
        return error_create(WEFT_ERROR_UNSUPPORTED, &context,
                            "not a trace: it looks like %s, compressed with %s",
                            input_describe(input), input->compression);
    return error_create(WEFT_ERROR_UNSUPPORTED, &context, "not a trace: it looks like %s",
                        input_describe(input));
}

/// A mistyped path would otherwise only show as missing names.
static struct weft_error *check_path(const char *path, bool folder, const char *action) {
    struct stat status;
    if (!path)
        return NULL;
    if (stat(path, &status) != 0)
        return error_system(errno, path, action);
    return S_ISDIR(status.st_mode) == folder
               ? NULL
               : error_system(folder ? ENOTDIR : EISDIR, path, action);
}

static struct weft_error *check_options(const struct weft_open_options *options) {
    TRY(check_path(options->sysroot, true, "use it as --sysroot"));
    TRY(check_path(options->kallsyms, false, "use it as --kallsyms"));
    for (const char *const *dir = options->symbol_dirs; dir && *dir; dir++)
        TRY(check_path(*dir, true, "use it as a --symbols folder"));
    for (const char *const *map = options->path_maps; map && *map; map++) {
        if (!strchr(*map, '=') || **map == '=')
            return error_usage("write it as OLD=NEW", "'%s' is no path map", *map);
    }
    return NULL;
}

static const char *copy_string(struct builder *builder, const char *text) {
    return text ? builder_string(builder, text_of(text)) : NULL;
}

static const char **copy_list(struct builder *builder, const char *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    const char **copy = arena_alloc(&builder_trace(builder)->arena, (count + 1) * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = copy_string(builder, list[i]);
    return copy;
}

/// The trace keeps these, so that its modules' files can be found again after loading.
static struct weft_error *set_search(struct builder *builder, const struct input *input,
                                     const struct weft_open_options *options) {
    struct symbol_search *search = &builder_trace(builder)->code.search;
    search->sysroot = copy_string(builder, options->sysroot);
    search->kallsyms = copy_string(builder, options->kallsyms);
    search->debuginfod = options->debuginfod;
    TRY_ALLOC(search->dirs = copy_list(builder, options->symbol_dirs));
    TRY_ALLOC(search->path_maps = copy_list(builder, options->path_maps));
    TRY(symbol_cache_create(&search->cache));

    size_t folder_length = (size_t)(path_base(input->path) - input->path);
    search->trace_dir =
        folder_length ? builder_string(builder, (struct text){input->path, folder_length}) : ".";
    return NULL;
}

/// Sets `*inner` if the trace is only a part of `*input`. A folder that holds no trace gives way to
/// the packed file in it, but only once.
static struct weft_error *find_trace(const struct input_options *options, struct input **input,
                                     struct input **inner) {
    if (!(*input)->is_folder || is_trace(*input))
        return NULL;
    TRY(search_for_trace(*input, is_trace, inner));
    struct input *packed = NULL;
    if (!*inner)
        TRY(input_open_packed(*input, options, &packed));
    if (!packed)
        return NULL;
    if (!packed->damage)
        packed->damage = TAKE((*input)->damage);
    input_close(*input);
    *input = packed;
    return packed->is_folder && !is_trace(packed) ? search_for_trace(packed, is_trace, inner)
                                                  : NULL;
}

static struct weft_error *read_input(const char *path, const struct weft_open_options *options,
                                     struct weft_trace **ret) {
    struct input_options input_options = {is_trace, {options->progress, options->progress_context}};
    AUTO(input_cleanup) struct input *input = NULL;
    TRY(input_open(path, &input_options, &input));
    AUTO(input_cleanup) struct input *inner = NULL;
    TRY(find_trace(&input_options, &input, &inner));
    const struct input *source = inner ? inner : input;
    const struct format *format = recognise(source);
    if (!format)
        return input->damage ? TAKE(input->damage) : not_a_trace(input);

    AUTO(builder_cleanup) struct builder *builder = NULL;
    TRY(builder_create(input->path, options, &builder));
    builder_trace(builder)->format = format->name;
    builder_trace(builder)->advice = &format->advice;
    builder_trace(builder)->compression = input->compression;
    TRY(set_search(builder, source, options));
    TRY(builder_damage(builder, TAKE(input->damage)));
    builder_set_stored_size(builder, input->stored_size);
    TRY(builder_explain(builder, format->read(source, builder)));
    if (input->archive)
        builder_trace(builder)->code.search.archive = archive_of_symbols(TAKE(input));
    TRY(builder_explain(builder, builder_settle(builder)));
    TRY(builder_explain(builder, pt_load(builder, options)));
    return builder_explain(builder, builder_finish(builder, ret));
}

struct weft_error *load_trace(const char *path, const struct weft_open_options *options,
                              struct weft_trace **ret) {
    TRY(check_options(options));
    AUTO(trace_cleanup) struct weft_trace *trace = NULL;
    TRY(read_input(path, options, &trace));
    TRY(name_frames(trace, options));
    TRY(warn_of_symbols(trace));
    *ret = TAKE(trace);
    return NULL;
}

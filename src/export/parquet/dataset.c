/// Adds a trace to a data set: FOLDER/host=HOST/trace=TRACE/TABLE.parquet. One rename puts the
/// trace's folder in place, and nothing that is there is ever changed.
#include "base/digest.h"
#include "base/file.h"
#include "base/outfile.h"
#include "export/catalog.h"
#include "export/outfolder.h"
#include "export/parquet/parquet.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAFE_IN_NAMES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
    LONGEST_HOST = 128,
    BLOCK_SIZE = 1 << 14,
};

// One schema for all traces ----------------------------------------------------------------------

/// The maps that hold the columns which only some traces have.
static const struct parquet_field maps[] = {
    {"events", WEFT_UINT, true},
    {"ratios", WEFT_REAL, true},
};

struct fields {
    VEC(struct parquet_field) list;
};

static void fields_free(struct fields *fields) {
    for (size_t i = 0; i < fields->list.count; i++)
        vec_free(&fields->list.items[i].columns);
    vec_free(&fields->list);
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

static struct parquet_field *find_field(const struct fields *fields, const struct column *column) {
    for (size_t i = 0; i < fields->list.count; i++) {
        struct parquet_field *field = &fields->list.items[i];
        if (field->type == column->type && (field->is_map || !strcmp(field->name, column->name)))
            return field;
    }
    return NULL;
}

/// `common` is the table of no trace, and so has the columns of all.
static struct weft_error *choose_fields(const char *name, const struct weft_table *common,
                                        const struct weft_table *table, struct fields *fields) {
    static const char *const with_events[] = {"threads", "executions", "report",
                                              "tree",    "topdown",    NULL};
    for (size_t i = 0; i < common->shown.count; i++) {
        const struct column *column = &common->columns.items[common->shown.items[i]];
        TRY_ALLOC(vec_push(&fields->list, (struct parquet_field){column->name, column->type}));
    }
    for (size_t i = 0; i < COUNT_OF(maps) && is_among(name, with_events); i++)
        TRY_ALLOC(vec_push(&fields->list, maps[i]));
    for (size_t i = 0; i < table->shown.count; i++) {
        const struct column *column = &table->columns.items[table->shown.items[i]];
        if (!find_field(fields, column))
            TRY_ALLOC(vec_push(&fields->list, (struct parquet_field){column->name, column->type}));
        struct parquet_field *field = find_field(fields, column);
        TRY_ALLOC(vec_push(&field->columns, table->shown.items[i]));
    }
    for (size_t i = 0; i < fields->list.count; i++) { // Readers give that name to the partition.
        if (strcmp(fields->list.items[i].name, "host") == 0)
            fields->list.items[i].name = "host_name";
    }
    return NULL;
}

static struct weft_error *write_table(struct export_job *job, const char *name, const char *path) {
    AUTO(table_cleanup) struct weft_table *common = NULL;
    AUTO(table_cleanup) struct weft_table *table = NULL;
    TRY(catalog_open(NULL, name, NULL, job->options, &common));
    TRY(catalog_open_for_export(job, name, &table));
    AUTO(fields_free) struct fields fields = {0};
    TRY(choose_fields(name, common, table, &fields));

    AUTO(outfile_close) struct outfile file = {0};
    TRY(outfile_open(&file, path));
    file.path = job->path;
    TRY(parquet_write(&(struct parquet_file){table, fields.list.items, fields.list.count, file.file,
                                             job->path, job->progress,
                                             catalog_stage("exporting", name).text}));
    return outfile_commit(&file);
}

// The folders ------------------------------------------------------------------------------------

/// Depends on what was recorded, and not on the file's name, its symbols or the selection.
static uint64_t digest_trace(const struct weft_trace *trace) {
    uint64_t digest = digest_text(digest_text(0, trace->machine.host), trace->machine.command_line);
    digest = digest_word(digest_word(digest, trace->start), trace->end);
    for (size_t i = 0; i < trace->threads.count; i++)
        digest = digest_word(digest, trace->threads.items[i].tid);
    for (size_t i = 0; i < trace->samples.count; i++) {
        digest = digest_word(digest, series_get(&trace->samples.time, i));
        digest = digest_word(digest, series_get(&trace->samples.weight, i));
        digest = digest_word(digest, series_get(&trace->samples.address, i));
    }
    for (size_t i = 0; i < trace->executions.count; i++) {
        digest = digest_word(digest, series_get(&trace->executions.start, i));
        digest = digest_word(digest, series_get(&trace->executions.end, i));
    }
    for (size_t i = 0; i < trace->tallies.count; i++)
        digest = digest_word(digest, trace->tallies.items[i].value);
    for (size_t i = 0; i < trace->pt.streams.count; i++) {
        const struct pt_stream *stream = &trace->pt.streams.items[i];
        digest = digest_bytes(digest, stream->bytes.items, stream->bytes.count);
    }
    return digest;
}

/// Readers disagree on how to decode an escaped name, so an odd one is made plain, and distinct.
static void add_host(struct strbuf *path, const char *host) {
    if (!host || !*host) {
        strbuf_add(path, "unknown");
        return;
    }
    for (size_t i = 0; i < LONGEST_HOST && host[i]; i++)
        strbuf_add_char(path, strchr(SAFE_IN_NAMES, host[i]) ? host[i] : '_');
    bool means_null = strcasecmp(host, "null") == 0 || starts_with(host, "__HIVE");
    if (host[MIN(strspn(host, SAFE_IN_NAMES), LONGEST_HOST)] || means_null)
        strbuf_printf(path, "-%08" PRIx32, (uint32_t)digest_text(0, host));
}

/// A folder that is removed again if it was made for nothing.
struct parent {
    struct strbuf path;
    bool is_new;
};

static void parent_free(struct parent *parent) {
    if (parent->is_new)
        rmdir(parent->path.data);
    strbuf_free(&parent->path);
}

static struct weft_error *make_parent(struct parent *parent) {
    TRY_ALLOC(!parent->path.failed);
    const char *path = strbuf_text(&parent->path);
    parent->is_new = mkdir(path, ACCESSPERMS) == 0;
    return parent->is_new || errno == EEXIST ? NULL
                                             : error_system(errno, path, "create the folder");
}

static bool are_equal_files(const char *first, const char *second) {
    uint64_t sizes[2] = {0};
    AUTO(fd_cleanup) int a = file_open_regular(first, &sizes[0]);
    AUTO(fd_cleanup) int b = file_open_regular(second, &sizes[1]);
    bool equal = a >= 0 && b >= 0 && sizes[0] == sizes[1];
    for (uint64_t at = 0; equal && at < sizes[0]; at += BLOCK_SIZE) {
        char blocks[2][BLOCK_SIZE];
        int64_t size = file_read_at(a, at, blocks[0], BLOCK_SIZE);
        equal = size > 0 && file_read_at(b, at, blocks[1], BLOCK_SIZE) == size &&
                memcmp(blocks[0], blocks[1], (size_t)size) == 0;
    }
    return equal;
}

static const char *table_path(struct arena *arena, const char *folder, const char *name) {
    return arena_printf(arena, "%s/%s.parquet", folder, name);
}

/// Two exports of one trace would count double, and the newer may well be the lesser.
static struct weft_error *keep_earlier(struct export_job *job, const char *earlier,
                                       const char *written) {
    static const char *const with_local_paths[] = {"machine", "modules", NULL};
    AUTO(arena_free) struct arena paths = {0};
    struct error_context context = {.file = earlier, .remedy = "to replace it, remove that folder"};
    const char *name = NULL;
    for (size_t index = 0; (name = catalog_next(&index));) {
        const char *old_file = table_path(&paths, earlier, name);
        const char *new_file = table_path(&paths, written, name);
        TRY_ALLOC(old_file && new_file);
        if (!is_among(name, with_local_paths) && !are_equal_files(old_file, new_file))
            return error_create(WEFT_ERROR_SYSTEM, &context,
                                "the data set has this trace already, but with other %s, as from "
                                "another selection or other symbols",
                                name);
    }
    context.remedy = NULL;
    return warnings_add(&job->warnings,
                        error_create(WEFT_ERROR_USAGE, &context,
                                     "the data set has this trace already, and stays as it is"));
}

static struct weft_error *write_tables(struct export_job *job, const char *folder) {
    AUTO(arena_free) struct arena paths = {0};
    const char *name = NULL;
    for (size_t index = 0; (name = catalog_next(&index));) {
        const char *path = table_path(&paths, folder, name);
        TRY_ALLOC(path);
        TRY(write_table(job, name, path));
    }
    return progress_report(&job->progress, "exporting", 1, 1);
}

static struct weft_error *write_trace(struct export_job *job, const char *host_folder) {
    AUTO(arena_free) struct arena paths = {0};
    const char *path = arena_printf(&paths, "%s/trace=%s-%016" PRIx64, host_folder,
                                    job->trace->format, digest_trace(job->trace));
    TRY_ALLOC(path);
    AUTO(outfolder_close) struct outfolder folder = {0};
    TRY(outfolder_open_beside(&folder, path));
    TRY(write_tables(job, folder.temporary));
    AUTO(error_cleanup) struct weft_error *err = outfolder_commit(&folder);
    return err && access(path, F_OK) == 0 ? keep_earlier(job, path, folder.temporary) : TAKE(err);
}

static struct weft_error *write_parquet(struct export_job *job) {
    AUTO(parent_free) struct parent root = {0};
    strbuf_add(&root.path, job->path);
    TRY(make_parent(&root));
    AUTO(parent_free) struct parent host = {0};
    strbuf_printf(&host.path, "%s%shost=", job->path, ends_with(job->path, "/") ? "" : "/");
    add_host(&host.path, job->trace->machine.host);
    TRY(make_parent(&host));
    TRY(write_trace(job, host.path.data));
    root.is_new = host.is_new = false;
    return NULL;
}

const struct export_format parquet_export = {
    .name = "parquet",
    .ending = ".parquet",
    .is_folder = true,
    .is_shared = true,
    .write = write_parquet,
};

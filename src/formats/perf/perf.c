#include "formats/perf/perf.h"

#include "formats/perf/reader.h"

#include <errno.h>
#include <unistd.h>

static bool has_magic(const struct input *input) {
    return input_starts_with(input, "PERFILE2", 8) || input_starts_with(input, "2ELIFREP", 8) ||
           input_starts_with(input, "PERFFILE", 8) || input_starts_with(input, "ELIFFREP", 8);
}

static bool recognise(const struct input *input) {
    if (!input->is_folder)
        return has_magic(input);
    AUTO(input_cleanup) struct input *data = NULL;
    struct weft_error *err = input_open_member(input, "data", &data);
    error_destroy(err);
    return err || (data && has_magic(data)); // Reading will say why it cannot be opened.
}

static struct weft_error *open_member(struct perf_reader *r, const struct input *folder,
                                      const char *name, const struct input **ret) {
    TRY_ALLOC(vec_reserve(&r->members, r->members.count + 1));
    struct input *member = NULL;
    TRY(input_open_member(folder, name, &member));
    if (!member)
        return error_system(ENOENT, folder->path, "open a file in this folder");
    *ret = r->members.items[r->members.count++] = member;
    return NULL;
}

static bool is_stream_name(const char *name) {
    if (!starts_with(name, "data."))
        return false;
    const char *number = name + strlen("data.");
    return *number && !number[strspn(number, "0123456789")];
}

static struct weft_error *add_stream(struct perf_reader *r, const struct input *folder,
                                     const char *name) {
    struct stream stream = {.big_endian = r->big_endian};
    TRY(open_member(r, folder, name, &stream.input));
    stream.end = r->members.items[r->members.count - 1]->size;
    TRY_ALLOC(vec_push(&r->streams, stream));
    return NULL;
}

/// In a directory, each recording thread wrote a file of bare records.
static struct weft_error *open_streams(struct perf_reader *r, const struct input *folder) {
    for (size_t i = 0; i < folder->member_count; i++) {
        if (!is_stream_name(input_member_name(folder, i)))
            continue;
        TRY(add_stream(r, folder, input_member_name(folder, i)));
        r->no_rounds = true;
    }

    const char *kallsyms = arena_printf(&r->trace->arena, "%s/kcore_dir/kallsyms", folder->path);
    TRY_ALLOC(kallsyms);
    if (access(kallsyms, R_OK) == 0)
        r->trace->code.search.saved_kallsyms = kallsyms;
    TRY_ALLOC(r->trace->pt.kcore =
                  arena_printf(&r->trace->arena, "%s/kcore_dir/kcore", folder->path));
    return NULL;
}

static struct weft_error *warn_of_missing_streams(struct perf_reader *r) {
    struct error_context context = {.file = r->input->path,
                                    .remedy = "give the whole folder, with its data.N files"};
    return builder_damage(r->builder, error_create(WEFT_ERROR_DAMAGED, &context,
                                                   "this is only the header of a directory trace"));
}

static void reader_free(struct perf_reader *r) {
    for (size_t i = 0; i < r->members.count; i++)
        input_close(r->members.items[i]);
    vec_free(&r->members);
    vec_free(&r->streams);
    chunk_store_free(&r->store);
    events_free(&r->events);
    tracepoints_free(&r->tracepoints);
    vec_free(&r->pmus);
    map_free(&r->sampled_codes);
    vec_free(&r->survey.pairs);
    vec_free(&r->chains.addresses);
    vec_free(&r->chains.deferred);
    series_free(&r->chains.first_deferred);
    vec_free(&r->stat.threads);
    map_free(&r->stat.total_ids);
    vec_free(&r->stat.totals);
    vec_free(&r->stat.round);
    aux_state_free(&r->aux);
}

static struct weft_error *describe_variant(struct perf_reader *r) {
    const char *mode = r->is_pipe ? "pipe" : r->streams.count > 1 ? "directory" : "file";
    TRY_ALLOC(r->trace->variant = arena_printf(&r->trace->arena, "%s mode%s%s", mode,
                                               r->big_endian ? ", big-endian" : "",
                                               r->has_zstd ? ", zstd records" : ""));
    return NULL;
}

static struct weft_error *read_trace(const struct input *input, struct builder *builder) {
    AUTO(reader_free) struct perf_reader r = {0};
    r.builder = builder;
    r.trace = builder_trace(builder);
    r.input = input;
    r.chains.first_free = NO_ID;
    r.trace->machine.system = "Linux";

    if (input->is_folder)
        TRY(open_member(&r, input, "data", &r.input));
    r.trace->code.search.recorded_at = r.input->modified;
    TRY(perf_read_header(&r));
    if (input->is_folder)
        TRY(open_streams(&r, input));
    if (r.is_directory && r.streams.count == 1)
        TRY(warn_of_missing_streams(&r));

    TRY(perf_read_records(&r));
    perf_end_stat_round(&r, UNKNOWN);
    if (!r.events.inherited && !r.known_cpu_wide)
        builder_note_no_inheritance(builder);
    TRY(perf_finish_chains(&r));
    TRY(perf_finish_events(&r));
    TRY(perf_finish_auxtrace(&r));
    return describe_variant(&r);
}

const struct format perf_format = {
    .name = "perf",
    .title = "Linux perf.data",
    .advice = {.for_switches = "use 'weft record', or 'perf record --switch-events --sample-cpu'",
               .for_samples =
                   "record with 'weft record' or 'perf record -g', for long enough to be sampled",
               .for_stacks = "record with -g",
               .for_wait_stacks =
                   "use 'weft record', or perf's -g with -e context-switches/period=1/",
               .for_counters = "record a group such as -e '{cs/period=1/,cycles,instructions}:S'",
               .for_cpus = "record with --sample-cpu",
               .for_wakeups =
                   "record as root with tracefs mounted; perf also needs -e sched:sched_waking"},
    .recognise = recognise,
    .read = read_trace,
};
